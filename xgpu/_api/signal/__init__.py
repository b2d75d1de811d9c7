"""Fourier transforms, convolution, interpolation and windows."""
