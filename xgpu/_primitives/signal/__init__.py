"""Recursive filters, direct convolution, and the search around peaks."""
