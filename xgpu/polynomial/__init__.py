"""A part of `numpy.polynomial`: functions of power series. It has no classes and no other bases."""

from xgpu._api import publishing as _publishing
from xgpu.polynomial import polynomial, polyutils

__all__ = ["polynomial", "polyutils"]

_publishing.back_with("numpy", polynomial, polyutils)
_publishing.publish(polynomial, polyutils)
