"""Reductions: the statistical functions, and those of searching and testing."""

import builtins
from math import prod as product
from typing import Any

import numpy as np

from xgpu._api.array import Array
from xgpu._api.checks import Axes, normalize_axes, normalize_axis
from xgpu._api.operands import as_array, bounded, compute
from xgpu._api.promotion import floating
from xgpu._engine.devices import narrow
from xgpu._engine.primitive import Primitive
from xgpu._primitives.reduce import statistics
from xgpu._runtime.dtypes import BOOL, INT64, UINT64, DType, canonical_dtype, real_dtype

_WIDENED = {"b": INT64, "i": INT64, "u": UINT64}


def reduction(
    op: str, primitive: Primitive[..., Any], x: Array, axis: Axes, keepdims: bool, *parameters: Any
) -> Array:
    axes = normalize_axes(op, axis, len(x._layout.shape))
    return compute(op, primitive, x, axes, bool(keepdims), *parameters)


def accumulator_dtype(op: str, x: Array, dtype: DType | None) -> DType:
    """The dtype of a sum or a product: by default, integers widen to 64 bits."""
    if dtype is not None:
        return narrow(x.device, canonical_dtype(op, dtype))
    return _WIDENED.get(x._layout.dtype.kind, x._layout.dtype)


def _accumulate(
    op: str, operation: str, x: Array, axis: Axes, dtype: DType | None, keepdims: bool
) -> Array:
    x = as_array(op, x)
    wide = accumulator_dtype(op, x, dtype)
    return reduction(op, statistics.total, x, axis, keepdims, operation, wide)


def sum(
    x: Array, /, *, axis: Axes = None, dtype: DType | None = None, keepdims: bool = False
) -> Array:
    """The sum over axes, added as a tree so that rounding errors stay small."""
    return _accumulate("sum", "add", x, axis, dtype, keepdims)


def prod(
    x: Array, /, *, axis: Axes = None, dtype: DType | None = None, keepdims: bool = False
) -> Array:
    """The product over axes."""
    return _accumulate("prod", "multiply", x, axis, dtype, keepdims)


def _require_elements(op: str, x: Array, axis: Axes) -> None:
    if 0 in x._layout.shape and builtins.any(
        x.shape[a] == 0 for a in normalize_axes(op, axis, x.ndim)
    ):
        raise ValueError(f"{op}: shape {x.shape} has no elements along axis {axis}")


def _extreme(op: str, operation: str, x: Array, axis: Axes, keepdims: bool) -> Array:
    x = as_array(op, x)
    _require_elements(op, x, axis)
    return reduction(op, statistics.total, x, axis, keepdims, operation, x.dtype)


def max(x: Array, /, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """The greatest element over axes, or NaN if there is one."""
    return _extreme("max", "maximum", x, axis, keepdims)


def min(x: Array, /, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """The least element over axes, or NaN if there is one."""
    return _extreme("min", "minimum", x, axis, keepdims)


def _arg_extreme(op: str, comparison: str, x: Array, axis: int | None, keepdims: bool) -> Array:
    x = as_array(op, x)
    chosen = None if axis is None else normalize_axis(op, axis, x.ndim)
    _require_elements(op, x, chosen)
    found = reduction(op, statistics.best_index, x, chosen, keepdims, comparison)
    return bounded(found, 0, (x.size if chosen is None else x.shape[chosen]) - 1)


def argmax(x: Array, /, *, axis: int | None = None, keepdims: bool = False) -> Array:
    """The index of the first NaN, or else of the first greatest element."""
    return _arg_extreme("argmax", "greater", x, axis, keepdims)


def argmin(x: Array, /, *, axis: int | None = None, keepdims: bool = False) -> Array:
    """The index of the first NaN, or else of the first least element."""
    return _arg_extreme("argmin", "less", x, axis, keepdims)


def all(x: Array, /, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """Whether no element over axes is zero."""
    return reduction("all", statistics.total, as_array("all", x), axis, keepdims, "minimum", BOOL)


def any(x: Array, /, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """Whether some element over axes is not zero."""
    return reduction("any", statistics.total, as_array("any", x), axis, keepdims, "maximum", BOOL)


def count_nonzero(x: Array, /, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """The number of elements over axes that are not zero."""
    x = as_array("count_nonzero", x)
    return reduction("count_nonzero", statistics.nonzero_count, x, axis, keepdims)


def mean(x: Array, /, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """The mean over axes; NaN over no elements."""
    x = as_array("mean", x)
    return reduction("mean", statistics.mean, x, axis, keepdims, floating(x.device, x.dtype))


def _spread(op: str, x: Array, axis: Axes, correction: float, keepdims: bool) -> Array:
    x = as_array(op, x)
    dtype = floating(x.device, x.dtype)
    count = product([x.shape[a] for a in normalize_axes(op, axis, x.ndim)])
    freedom = real_dtype(dtype).type(count - float(correction) if count > correction else np.nan)
    return reduction(op, statistics.spread, x, axis, keepdims, dtype, freedom, op == "std")


def _correction(op: str, correction: float, ddof: float) -> float:
    if correction and ddof:
        raise ValueError(f"{op}: give correction ({correction}) or ddof ({ddof}), not both")
    return correction or ddof


def var(
    x: Array,
    /,
    *,
    axis: Axes = None,
    correction: int | float = 0.0,
    keepdims: bool = False,
    ddof: int | float = 0,
) -> Array:
    """The variance over axes, with `n - correction` as the divisor; NaN unless that is positive.

    `ddof` is NumPy's name for `correction`.
    """
    return _spread("var", x, axis, _correction("var", correction, ddof), keepdims)


def std(
    x: Array,
    /,
    *,
    axis: Axes = None,
    correction: int | float = 0.0,
    keepdims: bool = False,
    ddof: int | float = 0,
) -> Array:
    """The square root of `var`."""
    return _spread("std", x, axis, _correction("std", correction, ddof), keepdims)
