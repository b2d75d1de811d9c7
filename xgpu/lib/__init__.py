"""The part of `numpy.lib` that xarray looks up."""

from xgpu.lib import stride_tricks

__all__ = ["stride_tricks"]
