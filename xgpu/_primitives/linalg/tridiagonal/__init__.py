"""Eigenvalues and vectors of large Hermitian pages, by way of tridiagonal form."""
