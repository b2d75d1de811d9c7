"""A folder to a family: each primitive's kernel, its grid and its NumPy equivalent."""
