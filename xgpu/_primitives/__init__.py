"""A folder to a family: each primitive's implementation and its NumPy equivalent."""
