"""NumPy's reductions that leave NaN out. Each masks its input, which fuses into the reduction."""

from math import inf, nan
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from xgpu._api.array import Array
from xgpu._api.checks import Axes
from xgpu._api.operands import as_array
from xgpu._api.outputs import Out, into
from xgpu._api.statistics import reductions
from xgpu._api.statistics.cumulative import running_flat
from xgpu._api.statistics.options import Initial, filled, spread_mask

__all__ = [
    "nanargmax", "nanargmin", "nancumprod", "nancumsum", "nanmax", "nanmean", "nanmin", "nanprod",
    "nanstd", "nansum", "nanvar",
]  # fmt: skip


def _numbers(op: str, x: Array, where: Any = True) -> Array | None:
    """The mask of the elements that `where` selects and that are not NaN; None for all."""
    mask = spread_mask(op, x, where)
    if x.dtype.kind not in "fc":
        return mask
    return x == x if mask is None else mask & (x == x)


def _without_nan(op: str, a: Any, value: float) -> Array:
    x = as_array(op, a)
    return filled(x, _numbers(op, x), value)


def nansum(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Initial = None,
    where: ArrayLike = True,
) -> Array:
    """`sum`, with its arguments, and with NaN taken as 0.

    >>> print(xp.nansum([1, xp.nan, 2]))
    3.0
    """
    x = _without_nan("nansum", a, 0)
    return reductions.accumulated("nansum", "add", x, axis, dtype, out, keepdims, initial, where)


def nanprod(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Initial = None,
    where: ArrayLike = True,
) -> Array:
    """`prod`, with its arguments, and with NaN taken as 1."""
    op, x = "nanprod", _without_nan("nanprod", a, 1)
    return reductions.accumulated(op, "multiply", x, axis, dtype, out, keepdims, initial, where)


def nancumsum(
    a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None, out: Out = None
) -> Array:
    """`cumsum`, with its arguments, and with NaN taken as 0."""
    return running_flat("nancumsum", "add", _without_nan("nancumsum", a, 0), axis, dtype, out)


def nancumprod(
    a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None, out: Out = None
) -> Array:
    """`cumprod`, with its arguments, and with NaN taken as 1."""
    x = _without_nan("nancumprod", a, 1)
    return running_flat("nancumprod", "multiply", x, axis, dtype, out)


def _extreme(
    op: str, a: Any, axis: Axes, out: Any, keepdims: bool, initial: Any, where: Any
) -> Array:
    operation, loser = ("maximum", -inf) if op == "nanmax" else ("minimum", inf)
    x = as_array(op, a)
    starts_as_nan = initial is not None and bool(initial != initial)
    if x.dtype.kind not in "fc" or not (initial is None or starts_as_nan):
        x = _without_nan(op, x, loser)
        return reductions.extreme(op, operation, x, axis, out, keepdims, initial, where)
    start = loser if starts_as_nan else None
    numbers = _without_nan(op, x, loser)
    found = reductions.extreme(op, operation, numbers, axis, None, keepdims, start, where)
    some = reductions.any(x == x, axis, keepdims=keepdims, where=where)
    return into(op, out, filled(found, some, nan), "unsafe")


def nanmax(
    a: ArrayLike,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Initial = None,
    where: ArrayLike = True,
) -> Array:
    """`max` of the elements that are not NaN; NaN if there is none, without NumPy's warning."""
    return _extreme("nanmax", a, axis, out, keepdims, initial, where)


def nanmin(
    a: ArrayLike,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Initial = None,
    where: ArrayLike = True,
) -> Array:
    """`min` of the elements that are not NaN; NaN if there is none, without NumPy's warning."""
    return _extreme("nanmin", a, axis, out, keepdims, initial, where)


def _arg_extreme(op: str, a: Any, axis: int | None, out: Any, keepdims: bool) -> Array:
    comparison, loser = ("greater", -inf) if op == "nanargmax" else ("less", inf)
    x = as_array(op, a)
    numbers = _numbers(op, x)
    found = reductions.arg_extreme(op, comparison, filled(x, numbers, loser), axis, None, keepdims)
    # A line of only NaN gives its first place, so a lone line seldom needs a second pass.
    if numbers is None or (found.size == 1 and found != 0):
        return into(op, out, found, "unsafe")
    if not reductions.all(reductions.any(numbers, axis)):
        raise ValueError(f"{op}: All-NaN slice encountered along axis {axis} of shape {x.shape}")
    return into(op, out, found, "unsafe")


def nanargmax(
    a: ArrayLike, axis: int | None = None, out: Out = None, *, keepdims: bool = False
) -> Array:
    """`argmax`, with NaN taken as -inf. It waits for the device, to refuse a line of only NaN."""
    return _arg_extreme("nanargmax", a, axis, out, keepdims)


def nanargmin(
    a: ArrayLike, axis: int | None = None, out: Out = None, *, keepdims: bool = False
) -> Array:
    """`argmin`, with NaN taken as inf. It waits for the device, to refuse a line of only NaN."""
    return _arg_extreme("nanargmin", a, axis, out, keepdims)


def _averaged(op: str, a: Any, dtype: DTypeLike | None, out: Out) -> Array:
    """The operand of a mean or a variance, whose result must be able to hold a NaN of its own."""
    x = as_array(op, a)
    for name, wanted in (("dtype", dtype), ("out", getattr(out, "dtype", None))):
        if x.dtype.kind in "fc" and wanted is not None and np.dtype(wanted).kind not in "fc":
            raise TypeError(f"{op}: of {x.dtype}, {name} must be floating, not {np.dtype(wanted)}")
    return x


def nanmean(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Array:
    """`mean` of the elements that are not NaN; NaN if there is none, without NumPy's warning.

    >>> print(xp.nanmean([1, xp.nan, 2]))
    1.5
    """
    op, x = "nanmean", _averaged("nanmean", a, dtype, out)
    return reductions.mean_of(op, x, _numbers(op, x, where), axis, dtype, out, keepdims)


def nanvar(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    mean: ArrayLike | None = None,
    correction: float | None = None,
) -> Array:
    """`var` of the elements that are not NaN, with its arguments."""
    op, x = "nanvar", _averaged("nanvar", a, dtype, out)
    mask = _numbers(op, x, where)
    return reductions.spread_of(op, x, mask, axis, dtype, out, ddof, keepdims, mean, correction)


def nanstd(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    mean: ArrayLike | None = None,
    correction: float | None = None,
) -> Array:
    """`std` of the elements that are not NaN, with its arguments."""
    op, x = "nanstd", _averaged("nanstd", a, dtype, out)
    mask = _numbers(op, x, where)
    return reductions.spread_of(op, x, mask, axis, dtype, out, ddof, keepdims, mean, correction)
