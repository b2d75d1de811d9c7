"""Fourier transforms and convolution."""
