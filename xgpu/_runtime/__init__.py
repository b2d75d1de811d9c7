"""Adapters, buffers, pipelines, command batches and transfers: the only importer of wgpu."""
