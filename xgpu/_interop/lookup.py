"""Finds xgpu's function for one of NumPy's, by its module and its name."""

import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

# These have no kernel, and unlike the standard's, NumPy's give real results where they can.
_LEFT_TO_NUMPY = (np.linalg.eig, np.linalg.eigvals)


@cache
def counterpart(function: Any) -> Callable[..., Any] | None:
    """What a call of this function of NumPy's runs on the device, if anything."""
    package, *path = (getattr(function, "__module__", None) or "numpy").split(".")
    if package != "numpy" or function in _LEFT_TO_NUMPY:
        return None
    ours: Any = sys.modules["xgpu"]
    for name in (*path, function.__name__):
        ours = getattr(ours, name, None)
    return getattr(ours, "_numpy_form", ours) if callable(ours) else None
