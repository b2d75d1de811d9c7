"""Eigenvalues and vectors of large Hermitian matrices, by way of tridiagonal form."""
