"""Views made by choosing strides."""

from xgpu._api.manipulation.strides import as_strided, sliding_window_view

__all__ = ["as_strided", "sliding_window_view"]
