"""Users' own WGSL: a function that joins expressions, or a whole shader."""
