"""The positions at which interpolants are given and evaluated."""

from typing import Any

import numpy as np

from xgpu._api.array import Array
from xgpu._engine.devices import narrow
from xgpu._engine.tensors import SMALL_SIZE
from xgpu._runtime.dtypes import COMPLEX128, FLOAT32, FLOAT64
from xgpu._scipy.operands import host_values, numbers


def doubles(op: str, value: Any, beside: Any = None) -> Array:
    """As float64 or complex128, or what the device's precision makes of those."""
    if type(value) is Array and value.dtype == FLOAT64:
        return value
    x = numbers(op, value, beside)
    dtype = narrow(x.device, COMPLEX128 if x.dtype.kind == "c" else FLOAT64)
    return x if x.dtype == dtype else x.astype(dtype)


def positions(op: str, value: Any, beside: Any = None) -> Array:
    """Real floats. The kernels widen float32 as they read it."""
    x = numbers(op, value, beside)
    if x.dtype.kind == "c":
        raise TypeError(f"{op}: positions must be real, not {x.dtype}")
    return x if x.dtype == FLOAT32 else doubles(op, x)


def readable(knots: Array) -> Array | np.ndarray[Any, Any]:
    """For checks of their order: a few are read at once, and many stay where they are."""
    return host_values(knots) if knots.size <= SMALL_SIZE else knots
