"""Views made by choosing strides."""

from xgpu._api.rearranging import sliding_window_view

__all__ = ["sliding_window_view"]
