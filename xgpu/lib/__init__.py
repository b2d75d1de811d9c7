"""The part of `numpy.lib` that works on numbers."""

from xgpu.lib import stride_tricks

__all__ = ["stride_tricks"]
