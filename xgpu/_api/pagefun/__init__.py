"""`pagefun`, and the MATLAB functions that it knows by name."""
