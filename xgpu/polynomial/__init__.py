"""A part of `numpy.polynomial`: functions of power series. It has no classes and no other bases."""

from xgpu.polynomial import polynomial, polyutils

__all__ = ["polynomial", "polyutils"]
