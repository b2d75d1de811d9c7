"""The structure and the products of sparse matrices."""
