"""Sums, extremes, means and variances. Each takes the array, its axes, and whether they stay."""

from typing import Any

import numpy as np

from xgpu._compiler.expression import Fold, Node, call, cast, compare, constant
from xgpu._compiler.sweeps import copy, stored
from xgpu._compiler.view import View, ceil_div
from xgpu._engine.primitive import cast_host, primitive
from xgpu._primitives.half import in_float32
from xgpu._primitives.reduce.folds import (
    Finish,
    arg_reduce,
    count_over,
    fold,
    host_sum,
    reduce,
    with_axes,
)
from xgpu._runtime.adapters import emulates
from xgpu._runtime.dtypes import BOOL, COMPLEX128, FLOAT64, INT64, DType, NDArray, Shape, real_dtype

# In software, merging moments is slow. From this size, a mean is first estimated from one part.
_MIN_ESTIMATED = 1 << 16
_ESTIMATED_FROM = 8

_UFUNCS = {name: getattr(np, name) for name in ("add", "multiply", "maximum", "minimum")}
_LOGICAL: dict[str, Any] = {
    name: np.logical_or if name in ("add", "maximum") else np.logical_and for name in _UFUNCS
}


def _host_total(x: NDArray, axes: Shape, keepdims: bool, operation: str, dtype: DType) -> Any:
    if dtype.kind == "b":
        return _LOGICAL[operation].reduce(x, axes, dtype, None, keepdims)
    if operation == "add":
        return host_sum(cast_host(x, dtype), axes, keepdims, dtype)
    return _UFUNCS[operation].reduce(cast_host(x, dtype), axes, dtype, None, keepdims)


@in_float32
@primitive(_host_total)
def total(x: View, axes: Shape, keepdims: bool, operation: str, dtype: DType) -> View:
    """The fold of "add", "multiply", "maximum" or "minimum", in a dtype."""
    found = reduce(x.target, operation, cast(x, dtype), x.shape, axes, x.strides)
    return with_axes(found, axes, keepdims)


def _host_count(x: NDArray, axes: Shape, keepdims: bool) -> Any:
    if len(axes) == x.ndim and not keepdims:
        return np.int64(np.count_nonzero(x))
    return np.count_nonzero(x, axes, keepdims=keepdims)


@primitive(_host_count)
def nonzero_count(x: View, axes: Shape, keepdims: bool) -> View:
    found = reduce(x.target, "add", cast(cast(x, BOOL), INT64), x.shape, axes, x.strides)
    return with_axes(found, axes, keepdims)


def _host_best(x: NDArray, axes: Shape, keepdims: bool, comparison: str) -> Any:
    find: Any = x.argmax if comparison == "greater" else x.argmin
    return find(axes[0] if len(axes) == 1 else None, keepdims=keepdims)


@primitive(_host_best)
def best_index(x: View, axes: Shape, keepdims: bool, comparison: str) -> View:
    """Over one axis or all."""
    return with_axes(arg_reduce(comparison, x, axes), axes, keepdims)


def _parts(z: Node) -> list[Node]:
    real = real_dtype(z.dtype)
    return [z] if z.dtype == real else [call(part, z, dtype=real) for part in ("real", "imag")]


def _host_mean(x: NDArray, axes: Shape, keepdims: bool, dtype: DType) -> Any:
    summed = host_sum(x, axes, keepdims, dtype)
    count = x.size // summed.size if summed.size else 1
    if dtype.kind != "c":
        return summed / count
    result = np.asarray(summed)
    result.real /= count
    result.imag /= count
    return result


@in_float32
@primitive(_host_mean)
def mean(x: View, axes: Shape, keepdims: bool, dtype: DType) -> View:
    def divided(summed: Node) -> Node:
        """A complex sum is divided part by part, so that an infinite part spares the other."""
        count = constant(count_over(x, axes), real_dtype(dtype))
        parts = [call("divide", part, count) for part in _parts(cast(summed, dtype))]
        return call("complex", *parts, dtype=dtype) if dtype.kind == "c" else parts[0]

    # Narrow integers add up exactly, and most GPUs add doubles slowly.
    is_whole = x.dtype.kind in "biu" and x.dtype.itemsize <= 4 and dtype == FLOAT64
    terms = cast(x, INT64 if is_whole else dtype)
    found = reduce(x.target, "add", terms, x.shape, axes, x.strides, divided)
    return with_axes(found, axes, keepdims)


def _host_spread(
    x: NDArray, axes: Shape, keepdims: bool, dtype: DType, freedom: Any, root: bool
) -> Any:
    first = tuple([slice(1 if axis in axes else None) for axis in range(x.ndim)])
    shifted = np.subtract(x, x[first], dtype=dtype)
    deviation = shifted - _host_mean(shifted, axes, True, dtype)
    squares = (deviation * deviation.conj()).real if dtype.kind == "c" else deviation * deviation
    variance = host_sum(squares, axes, keepdims, squares.dtype) / freedom
    return np.sqrt(variance) if root else variance


def _squares_about_estimate(x: View, axes: Shape, first: View, finish: Finish) -> View:
    """The sum of squared deviations in software float64, with no rounding and no division.

    They are taken from the mean of a part, and corrected. The mean of one part in k is within
    sqrt(k) standard deviations of that of the whole, which bounds what the correction cancels.
    """
    target, longest = x.target, max(axes, key=x.shape.__getitem__)
    part = x.slice(longest, 0, ceil_div(x.shape[longest], _ESTIMATED_FROM))
    shifted = call("subtract", cast(part, FLOAT64), cast(first, FLOAT64))
    sums = reduce(target, "add", shifted, part.shape, axes, x.strides)
    step = call("divide", with_axes(sums, axes), constant(count_over(part, axes), FLOAT64))
    centre = stored(target, call("add", cast(first, FLOAT64), step), first.shape)
    deviation = call("unrounded_subtract", cast(x, FLOAT64), centre, dtype=COMPLEX128)

    def corrected(*sums: Node) -> Node:
        total, squares = [call("rounded", each, dtype=FLOAT64) for each in sums]
        offset = call("divide", total, constant(count_over(x, axes), FLOAT64))
        less = call("subtract", squares, call("multiply", total, offset))
        overflows = call("logical_and", compare("isinf", squares), compare("isfinite", total))
        return finish(call("where", overflows, squares, less))

    folds = [Fold("unrounded_add", (d,)) for d in (deviation, call("unrounded_square", deviation))]
    return fold(target, folds, x.shape, axes, x.strides, corrected)


@in_float32
@primitive(_host_spread)
def spread(x: View, axes: Shape, keepdims: bool, dtype: DType, freedom: Node, root: bool) -> View:
    """The squared deviations from the mean over `freedom`, or the root of that, in one pass.

    Each element is taken relative to the first of its row, so a large mean costs no digits.
    """
    first = x
    for axis in axes:
        first = first.slice(axis, 0, 1)
    if x.base.segments > 1:
        # A kernel would bind every buffer from the first row to its own.
        first = copy(first)
    real = real_dtype(dtype)
    shifted = _parts(call("subtract", cast(x, dtype), cast(first, dtype)))
    folds = [Fold("moments", (d, real.type(0), real.type(1))) for d in shifted]
    # A lone element's deviation is zero if it is finite, and otherwise NaN.
    lone = count_over(x, axes) == 1

    def squares(*fields: Node) -> Node:
        first, *others = fields[0::3] if lone else fields[1::3]
        return call("add", first, *others) if others else first

    def finish(total: Node) -> Node:
        variance = call("divide", total, freedom)
        return call("sqrt", variance) if root else variance

    is_long = x.size >= _MIN_ESTIMATED and not lone
    if dtype == FLOAT64 and emulates(x.target.info, dtype) and is_long:
        result = _squares_about_estimate(x, axes, first, finish)
    # A pass of a long reduction binds each field twice, as its operand and as its result.
    elif len(folds) > 1 and 2 * 3 * len(folds) > x.target.info.max_storage_buffers:
        parts = [fold(x.target, [one], x.shape, axes, x.strides, squares) for one in folds]
        result = stored(x.target, finish(call("add", *parts)), parts[0].shape)
    else:
        result = fold(x.target, folds, x.shape, axes, x.strides, lambda *f: finish(squares(*f)))
    return with_axes(result, axes, keepdims)


@in_float32
@primitive(lambda a, b, dtype: np.vecdot(a, b, dtype=dtype))
def vector_dot(a: View, b: View, dtype: DType) -> View:
    """Over the last axis of views of one shape."""
    left = call("conj", cast(a, dtype)) if dtype.kind == "c" else cast(a, dtype)
    strides = (b if a.is_broadcast else a).strides
    terms = call("multiply", left, cast(b, dtype))
    return reduce(a.target, "add", terms, a.shape, (a.ndim - 1,), strides)
