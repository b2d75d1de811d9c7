"""Sparse matrices: their formats, their arithmetic and their products."""
