"""NumPy's forms of what the standard spells differently, or leaves to a few operations."""

from xgpu._api.arithmetic import elementwise
from xgpu._api.array import Array
from xgpu._api.operands import as_array, converted
from xgpu._api.ordering import sorting
from xgpu._api.shaping import manipulation


def along(op: str, x: Array, axis: int | None) -> tuple[Array, int]:
    """An array and an axis of it; with no axis, the flattened array."""
    x = as_array(op, x)
    if axis is None or x.ndim == 0:
        return manipulation.reshape(x, (-1,)), axis or 0
    return x, axis


def argsort(x: Array, /, axis: int | None = -1) -> Array:
    x, axis = along("argsort", x, axis)
    return sorting.argsort(x, axis=axis)


def round_to(x: Array, /, decimals: int = 0) -> Array:
    """Rounded to a number of decimal places, which may be negative; a tie goes to even."""
    x = as_array("round", x)
    if decimals == 0 or (decimals > 0 and x.dtype.kind in "biu"):
        return elementwise.round(x)
    scale = 10.0 ** abs(decimals)
    if decimals > 0:
        return elementwise.round(x * scale) / scale
    return converted("round", elementwise.round(x / scale) * scale, x.dtype)
