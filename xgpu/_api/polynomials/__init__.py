"""Polynomials, as vectors of coefficients from the highest power down."""
