"""Reductions, running totals, quantiles and counts."""
