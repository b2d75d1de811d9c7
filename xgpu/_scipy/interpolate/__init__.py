"""Interpolation on grids, and splines of one variable."""
