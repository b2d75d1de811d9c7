"""Folds over axes, and the statistics and norms made of them."""
