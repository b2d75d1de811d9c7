"""Checks, with no Mac, the kernels that Apple silicon would get."""
