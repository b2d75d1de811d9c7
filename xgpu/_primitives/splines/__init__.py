"""B-splines through the elements of an array: their coefficients, and their values."""
