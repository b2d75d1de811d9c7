"""Views made by choosing strides."""

from xgpu._api.shaping.rearranging import sliding_window_view

__all__ = ["sliding_window_view"]
