"""The functions of `scipy.signal` that work on arrays."""
