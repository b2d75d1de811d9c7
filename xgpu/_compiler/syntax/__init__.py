"""Reads WGSL as far as xgpu needs it: tokens, declarations, constants and the layout of types."""
