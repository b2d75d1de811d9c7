"""Ragged segments, and the sparse matrices and graphs that are made of them."""
