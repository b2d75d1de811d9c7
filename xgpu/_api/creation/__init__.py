"""New arrays: from a shape, from data, and as ranges."""
