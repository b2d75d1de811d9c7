"""Reductions: the statistical functions, and those of searching and testing."""

import builtins
from collections.abc import Callable, Hashable
from math import prod as product
from typing import Any

import numpy as np

from xgpu._api.array import Array
from xgpu._api.checks import Axes, normalize_axes, normalize_axis
from xgpu._api.operands import as_array, cast_host, compute, floating
from xgpu._compiler.expression import Node, call, cast
from xgpu._compiler.map import evaluate
from xgpu._compiler.reduce import arg_reduce, reduce
from xgpu._compiler.view import View
from xgpu._engine.deferred import fuse
from xgpu._engine.devices import narrow
from xgpu._runtime.dtypes import BOOL, INT64, UINT64, DType, Shape, canonical_dtype, real_dtype

_Kernel = Callable[[View, Shape], View]


def reduction(
    op: str,
    x: Array,
    axis: Axes,
    keepdims: bool,
    kernel: _Kernel,
    host: Callable[..., Any],
    variant: Hashable = None,
) -> Array:
    """`kernel(view, axes)` and `host(ndarray, axes)` drop the axes. The view may be deferred.

    `variant` is whatever else the kernel depends on, if it can be replayed.
    """
    axes = normalize_axes(op, axis, x.ndim)
    result: Array = compute(
        op,
        lambda v: kernel(v, axes),
        lambda a: host(a, axes),
        x,
        fuses=True,
        variant=None if variant is None else (axes, variant),
    )
    return result._viewing(_with_axes(result._view, axes)) if keepdims else result


def _with_axes(view: View, axes: Shape) -> View:
    for axis in sorted(axes):
        view = view.expand(axis)
    return view


def fold(operation: str, node: Node, view: View, axes: Shape) -> View:
    """Reduce an expression of `view`, reading along the view's layout."""
    return reduce(view.gpu, operation, node, view.shape, axes, view.strides)


def _folding(operation: str, dtype: DType) -> _Kernel:
    return lambda view, axes: fold(operation, cast(fuse(view), dtype), view, axes)


def accumulator_dtype(op: str, x: Array, dtype: DType | None) -> DType:
    """The dtype of a sum or a product: by default, integers widen to 64 bits."""
    if dtype is not None:
        return narrow(x.device, canonical_dtype(op, dtype))
    return {"b": INT64, "i": INT64, "u": UINT64}.get(x.dtype.kind, x.dtype)


def _accumulate(
    op: str, ufunc: np.ufunc, x: Array, axis: Axes, dtype: DType | None, keepdims: bool
) -> Array:
    x = as_array(op, x)
    wide = accumulator_dtype(op, x, dtype)

    def host(array: Any, axes: Shape) -> Any:
        return ufunc.reduce(cast_host(array, wide), axes, wide)

    return reduction(op, x, axis, keepdims, _folding(ufunc.__name__, wide), host, wide)


def sum(
    x: Array, /, *, axis: Axes = None, dtype: DType | None = None, keepdims: bool = False
) -> Array:
    """The sum over axes, added as a tree so that rounding errors stay small."""
    return _accumulate("sum", np.add, x, axis, dtype, keepdims)


def prod(
    x: Array, /, *, axis: Axes = None, dtype: DType | None = None, keepdims: bool = False
) -> Array:
    """The product over axes."""
    return _accumulate("prod", np.multiply, x, axis, dtype, keepdims)


def _require_elements(op: str, x: Array, axis: Axes) -> None:
    if 0 in x.shape and builtins.any(x.shape[a] == 0 for a in normalize_axes(op, axis, x.ndim)):
        raise ValueError(f"{op}: shape {x.shape} has no elements along axis {axis}")


def _extreme(op: str, ufunc: np.ufunc, x: Array, axis: Axes, keepdims: bool) -> Array:
    x = as_array(op, x)
    _require_elements(op, x, axis)
    return reduction(op, x, axis, keepdims, _folding(ufunc.__name__, x.dtype), ufunc.reduce, ())


def max(x: Array, /, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """The greatest element over axes, or NaN if there is one."""
    return _extreme("max", np.maximum, x, axis, keepdims)


def min(x: Array, /, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """The least element over axes, or NaN if there is one."""
    return _extreme("min", np.minimum, x, axis, keepdims)


def _arg_extreme(op: str, comparison: str, x: Array, axis: int | None, keepdims: bool) -> Array:
    x = as_array(op, x)
    chosen = None if axis is None else normalize_axis(op, axis, x.ndim)
    _require_elements(op, x, chosen)

    def kernel(view: View, axes: Shape) -> View:
        return arg_reduce(view.gpu, comparison, fuse(view), view.shape, axes, view.strides)

    return reduction(op, x, chosen, keepdims, kernel, lambda a, _: getattr(np, op)(a, chosen), ())


def argmax(x: Array, /, *, axis: int | None = None, keepdims: bool = False) -> Array:
    """The index of the first NaN, or else of the first greatest element."""
    return _arg_extreme("argmax", "greater", x, axis, keepdims)


def argmin(x: Array, /, *, axis: int | None = None, keepdims: bool = False) -> Array:
    """The index of the first NaN, or else of the first least element."""
    return _arg_extreme("argmin", "less", x, axis, keepdims)


def all(x: Array, /, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """Whether no element over axes is zero."""
    return reduction(
        "all", as_array("all", x), axis, keepdims, _folding("minimum", BOOL), np.all, ()
    )


def any(x: Array, /, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """Whether some element over axes is not zero."""
    return reduction(
        "any", as_array("any", x), axis, keepdims, _folding("maximum", BOOL), np.any, ()
    )


def count_nonzero(x: Array, /, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """The number of elements over axes that are not zero."""

    def kernel(view: View, axes: Shape) -> View:
        return fold("add", cast(cast(fuse(view), BOOL), INT64), view, axes)

    x = as_array("count_nonzero", x)
    return reduction("count_nonzero", x, axis, keepdims, kernel, np.count_nonzero, ())


def _divided(total: View, count: float) -> Node:
    """A complex total is divided part by part, so that an infinite part spares the other."""
    real = real_dtype(total.dtype)
    if total.dtype == real:
        return call("divide", total, real.type(count))
    parts = [_divided(total.component(real, index), count) for index in (0, 1)]
    return call("complex", *parts, dtype=total.dtype)


def _mean(node: Node, view: View, axes: Shape) -> View:
    total = fold("add", node, view, axes)
    return evaluate(view.gpu, _divided(total, product(view.shape[a] for a in axes)), total.shape)


def mean(x: Array, /, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """The mean over axes; NaN over no elements."""
    x = as_array("mean", x)
    dtype = floating(x.device, x.dtype)

    def host(array: Any, axes: Shape) -> Any:
        return np.sum(array, axes, dtype) / dtype.type(product(x.shape[a] for a in axes))

    return reduction(
        "mean", x, axis, keepdims, lambda v, axes: _mean(cast(fuse(v), dtype), v, axes), host, dtype
    )


def squared_magnitude(node: Node) -> Node:
    product = call("multiply", node, call("conj", node))
    return call("real", product, dtype=real_dtype(node.dtype))


def _spread(op: str, x: Array, axis: Axes, correction: float, keepdims: bool) -> Array:
    """Deviations are taken from the mean before they are squared, so a large mean costs nothing."""
    x = as_array(op, x)
    dtype = floating(x.device, x.dtype)
    count = product(x.shape[a] for a in normalize_axes(op, axis, x.ndim))
    freedom = count - float(correction) if count > correction else np.nan

    def kernel(view: View, axes: Shape) -> View:
        values = cast(fuse(view), dtype)
        deviation = call("subtract", values, _with_axes(_mean(values, view, axes), axes))
        total = fold("add", squared_magnitude(deviation), view, axes)
        variance = _divided(total, freedom)
        return evaluate(view.gpu, call("sqrt", variance) if op == "std" else variance, total.shape)

    def host(array: Any, axes: Shape) -> Any:
        deviation = array - np.sum(array, axes, dtype, keepdims=True) / dtype.type(count)
        total = np.sum((deviation * deviation.conj()).real, axes)
        variance = total / total.dtype.type(freedom)
        return np.sqrt(variance) if op == "std" else variance

    return reduction(op, x, axis, keepdims, kernel, host, (dtype, freedom))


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
