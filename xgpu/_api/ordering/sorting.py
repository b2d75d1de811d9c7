"""The sorting functions. Every sort is stable, and puts NaN last in either direction."""

from typing import Any

import numpy as np

from xgpu._api.array import Array
from xgpu._api.checks import normalize_axis
from xgpu._api.operands import as_array, compute
from xgpu._api.shaping.manipulation import reshape
from xgpu._primitives.order import sort as sorts


def _lines(op: str, x: Array, axis: int | None) -> tuple[Array, int]:
    x = as_array(op, x)
    return (reshape(x, (-1,)), 0) if axis is None else (x, normalize_axis(op, axis, x.ndim))


def _host_order(array: Any, axis: int, descending: bool) -> Any:
    if descending:
        array = -array if array.dtype.kind in "fc" else ~array
    return np.argsort(array, axis, stable=True)


def sort(x: Array, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Array:
    """A sorted copy. Equal elements, such as -0.0 and 0.0, keep their order; NaN goes last."""
    x, axis = _lines("sort", x, axis)

    def host(array: Any) -> Any:
        if not descending:
            return np.sort(array, axis, stable=True)
        return np.take_along_axis(array, _host_order(array, axis, descending), axis)

    return compute("sort", lambda view: sorts.sort(view, axis, descending=descending), host, x)


def argsort(x: Array, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Array:
    """The indices that sort along an axis. Equal elements keep their order; NaN goes last."""
    x, axis = _lines("argsort", x, axis)
    return compute(
        "argsort",
        lambda view: sorts.argsort(view, axis, descending=descending),
        lambda array: _host_order(array, axis, descending),
        x,
    )
