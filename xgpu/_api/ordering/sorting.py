"""The sorting functions. Every sort is stable, and puts NaN last in either direction."""

from xgpu._api.array import Array
from xgpu._api.checks import normalize_axis
from xgpu._api.operands import as_array, bounded, bounded_like, compute
from xgpu._api.shaping.manipulation import reshape
from xgpu._primitives.order import sort as sorts


def _lines(op: str, x: Array, axis: int | None) -> tuple[Array, int]:
    x = as_array(op, x)
    return (reshape(x, (-1,)), 0) if axis is None else (x, normalize_axis(op, axis, x.ndim))


def sort(x: Array, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Array:
    """A sorted copy. Equal elements, such as -0.0 and 0.0, keep their order; NaN goes last."""
    x, axis = _lines("sort", x, axis)
    return bounded_like(compute("sort", sorts.sorted_values, x, axis, bool(descending)), x)


def argsort(x: Array, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Array:
    """The indices that sort along an axis. Equal elements keep their order; NaN goes last."""
    x, axis = _lines("argsort", x, axis)
    order = compute("argsort", sorts.sorting_order, x, axis, bool(descending))
    return bounded(order, 0, x.shape[axis] - 1)
