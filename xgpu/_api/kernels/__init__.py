"""Users' own WGSL, as functions of arrays."""
