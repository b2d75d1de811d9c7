"""Medians and quantiles, selected from long lines and read from the others once they are sorted."""

from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np

from xgpu._compiler.binding import bindings_of
from xgpu._compiler.expression import (
    Node,
    Position,
    Scalar,
    call,
    cast,
    compare,
    constant,
    coordinate,
    lookup,
)
from xgpu._compiler.sweeps import assign, contiguous, full, reshape, stored
from xgpu._compiler.view import View
from xgpu._engine.primitive import primitive
from xgpu._engine.tensors import SMALL_SIZE
from xgpu._primitives.half import in_float32
from xgpu._primitives.order.ranks import listed, selected_ranks, suits_selection
from xgpu._primitives.order.sort import sort
from xgpu._primitives.reduce.folds import reduce
from xgpu._runtime.dtypes import FLOAT16, FLOAT32, FLOAT64, INT32, DType, NDArray, Shape

_Rank = Callable[[Any, Any], Any]


def _midway(low: NDArray, high: NDArray) -> NDArray:
    return (low + high) / 2


def _plotting(alpha: float, beta: float) -> _Rank:
    """Hyndman and Fan's family, where element k of n is at (k - alpha) / (n + 1 - alpha - beta)."""
    return lambda n, q: q * n + (q * (1 - alpha - beta) + alpha) - 1


# Where the quantile q lies among n sorted elements, counting from 0.
_PICKING: dict[str, _Rank] = {
    "lower": lambda n, q: np.floor(q * (n - 1)),
    "higher": lambda n, q: np.ceil(q * (n - 1)),
    "nearest": lambda n, q: np.rint(q * (n - 1)),
    "inverted_cdf": lambda n, q: np.ceil(q * n) - 1,
    "closest_observation": lambda n, q: np.rint(q * n) - 1,
}
_INTERPOLATING: dict[str, _Rank] = {
    "linear": lambda n, q: q * (n - 1),
    "midpoint": lambda n, q: _midway(np.floor(q * (n - 1)), np.ceil(q * (n - 1))),
    "averaged_inverted_cdf": lambda n, q: _midway(np.ceil(q * n) - 1, np.floor(q * n)),
    "interpolated_inverted_cdf": _plotting(0, 1),
    "hazen": _plotting(1 / 2, 1 / 2),
    "weibull": _plotting(0, 0),
    "median_unbiased": _plotting(1 / 3, 1 / 3),
    "normal_unbiased": _plotting(3 / 8, 3 / 8),
}
METHODS = _INTERPOLATING | _PICKING
"""They take numbers, or arrays on the device, which NumPy's functions hand back to xgpu."""


# Their results jump from one element to the next, so the rounding of a rank matters.
_STEPPING = {*_PICKING, "midpoint", "averaged_inverted_cdf"}


def rank_dtype(q: Any, method: str, count: int) -> DType:
    """NumPy finds ranks in the precision of `q`, in which a float32 0.3 of 10 is exactly 3."""
    is_single = getattr(q, "dtype", None) == FLOAT32
    return FLOAT32 if is_single and method in _STEPPING and count <= 1 << 24 else FLOAT64


def interpolates(method: str, dtype: DType) -> bool:
    return method not in _PICKING and dtype.kind == "f"


def _lines(view: View, axes: Shape) -> View:
    """The other axes, and then all of `axes` as one."""
    kept = [axis for axis in range(view.ndim) if axis not in axes]
    shape = (*[view.shape[a] for a in kept], prod(view.shape[a] for a in axes))
    return reshape(view.permute([*kept, *axes]), shape)


def _host_lines(x: NDArray, axes: Shape) -> NDArray:
    kept = [axis for axis in range(x.ndim) if axis not in axes]
    shape = (*[x.shape[a] for a in kept], prod([x.shape[a] for a in axes]))
    return x.transpose(*kept, *axes).reshape(shape)


def _element(lines: View, rank: Node, dtype: DType, shape: Shape) -> Node:
    element: Node = lookup(lines, call("add", Position(lines.strides[:-1]), rank))
    # A kernel can read a segmented table in windows only if it looks it up just once.
    if 2 * bindings_of([lines]) > lines.target.info.max_storage_buffers:
        element = stored(lines.target, element, shape)
    return cast(element, dtype)


def _unless_nan(lines: View, result: Node) -> Node:
    """NaN for a line that holds one, which is then its last element."""
    last = cast(lines.select(lines.ndim - 1, lines.shape[-1] - 1), result.dtype)
    return call("where", compare("isnan", last), last, result)


def _host_median(x: NDArray, axes: Shape, dtype: DType, skip_nan: bool) -> Any:
    if x.size == 0:
        return np.full(x.sum(axes).shape, np.nan, dtype)
    if x.size > SMALL_SIZE or x.dtype.kind == "c" or x.dtype == FLOAT16:
        return (np.nanmedian if skip_nan else np.median)(x, axes)
    # On few elements, a sort takes less time than NumPy's own functions take to set out.
    lines = np.sort(_host_lines(x, axes))
    length, last = lines.shape[-1], lines[..., -1]
    has_nan = x.dtype.kind == "f" and np.count_nonzero(last != last)
    if has_nan and skip_nan:
        count = np.maximum((lines == lines).sum(-1, keepdims=True), 1)
        a, b = [np.take_along_axis(lines, rank // 2, -1)[..., 0] for rank in (count - 1, count)]
        return np.where(count[..., 0] % 2, a, (a + b) * dtype.type(0.5))
    middle = lines[..., length // 2].astype(dtype)
    if length % 2 == 0:
        middle = (lines[..., length // 2 - 1].astype(dtype) + middle) * dtype.type(0.5)
    return np.where(last != last, last, middle) if has_nan else middle


@in_float32
@primitive(_host_median)
def median(view: View, axes: Shape, dtype: DType, skip_nan: bool) -> View:
    target, lines = view.target, _lines(view, axes)
    shape = lines.shape[:-1]
    if lines.size == 0:
        return full(target, shape, np.nan, dtype)
    selects = suits_selection(lines, 3)
    lines = contiguous(lines) if selects else sort(lines)
    count: Node = constant(lines.shape[-1], INT32)
    if skip_nan:
        numbers = cast(call("logical_not", compare("isnan", lines)), INT32)
        # A line of nothing but NaN gives its first element.
        count = call(
            "maximum", reduce(target, "add", numbers, lines.shape, [len(shape)]), np.int32(1)
        )
    high = call("bitwise_right_shift", count, np.int32(1))
    low = call("subtract", call("subtract", count, high), np.int32(1))
    if selects:
        ranks = View.empty(target, (*shape, 3), INT32)
        # The three as one expression, over the other axes and then the choice among them.
        which = Position((1,) + (0,) * len(shape))
        ends = call("where", compare("iszero", which), low, high)
        last = constant(lines.shape[-1] - 1, INT32)
        assign(
            ranks.move_axis(-1, 0), call("where", compare("less", which, np.int32(2)), ends, last)
        )
        lines = selected_ranks(lines, ranks)
        a, b = [cast(lines.select(len(shape), index), dtype) for index in range(2)]
    else:
        a, b = _element(lines, low, dtype, shape), _element(lines, high, dtype, shape)
    mean = call("multiply", call("add", a, b), dtype.type(0.5))
    middle = call("where", compare("equal", low, high), a, mean)
    return stored(target, middle if skip_nan else _unless_nan(lines, middle), shape)


def _evaluate(name: str, *operands: Node) -> Node:
    return (compare if name in ("equal", "isfinite") else call)(name, *operands)


def between(near: Any, far: Any, weight: Any, apply: Callable[..., Any] | None = None) -> Any:
    """`near`, moved by a weight of at most a half towards `far`.

    `apply(name, *operands)` runs one of NumPy's functions, by default NumPy's own.
    """
    run = apply or (lambda name, *operands: getattr(np, name)(*operands))
    gap = run("subtract", far, near)
    moved = run("add", near, run("multiply", gap, weight))
    # Beside an infinity, or if the gap overflows, each end is weighted on its own.
    rest = run("subtract", weight.dtype.type(1), weight)
    blend = run("add", run("multiply", near, rest), run("multiply", far, weight))
    result = run("where", run("isfinite", gap), moved, blend)
    return run("where", run("equal", weight, weight.dtype.type(0)), near, result)


def _host_at_ranks(x: NDArray, axes: Shape, ranks: NDArray, weights: Any = None) -> NDArray:
    """NumPy's `quantile` gives NaN beside an infinity, and wraps the gap between two integers."""
    lines = _host_lines(x, axes)
    if x.size <= SMALL_SIZE:
        lines = np.sort(lines)
    else:
        lines = np.partition(lines, np.unique([*ranks.flat, lines.shape[-1] - 1]))
    lines = lines.transpose(-1, *range(lines.ndim - 1))
    result, far = lines[ranks].astype(x.dtype if weights is None else weights.dtype)
    if weights is not None:
        weights = weights.reshape(weights.shape + (1,) * (lines.ndim - 1))
        gap = far - result
        is_plain = np.count_nonzero(np.isfinite(gap)) == gap.size and weights.all()
        result = result + gap * weights if is_plain else between(result, far, weights)
    last = lines[-1]
    has_nan = np.count_nonzero(last != last)
    return np.where(last != last, last.astype(result.dtype), result) if has_nan else result


def _ranked_size(x: Any, axes: Shape, ranks: Any, *_: Any) -> int:
    lines = prod([extent for axis, extent in enumerate(x.shape) if axis not in axes])
    return max(x.size, lines * ranks.size)


@primitive(_host_at_ranks, size=_ranked_size)
def at_ranks(view: View, axes: Shape, ranks: View, weights: View | None = None) -> View:
    """The elements of each line at the int32 `ranks[0]`, moved by `weights` towards `ranks[1]`.

    The axes of `ranks[0]` come first in the result.
    """
    lines = _lines(view, axes)
    shape = ranks.shape[1:] + lines.shape[:-1]
    ranks = ranks if weights is not None else ranks.slice(0, 0, 1)
    if suits_selection(lines, ranks.size + 1):
        # The last element comes too, since it shows whether there is a NaN.
        given = lookup(contiguous(ranks), coordinate(-1))
        is_listed = compare("less", coordinate(-1), constant(ranks.size, INT32))
        wanted = call("where", is_listed, given, constant(lines.shape[-1] - 1, INT32))
        lines = selected_ranks(lines, stored(view.target, wanted, (ranks.size + 1,)))
        ranks = reshape(stored(view.target, coordinate(-1), (ranks.size,)), ranks.shape)
    else:
        lines = sort(lines)

    def per_line(table: View) -> View:
        rank = lines.ndim - 1
        return table.restride(table.shape + (1,) * rank, table.strides + (0,) * rank)

    dtype = view.dtype if weights is None else weights.dtype
    result = near = _element(lines, per_line(ranks.select(0, 0)), dtype, shape)
    if weights is not None:
        far, weight = _element(lines, per_line(ranks.select(0, 1)), dtype, shape), per_line(weights)
        result = between(near, far, weight, _evaluate)
    return stored(view.target, _unless_nan(lines, result), shape)


def _host_at_levels(x: NDArray, axes: Shape, shape: Shape, *levels: Any) -> NDArray:
    count = 2 * prod(shape)
    ranks, weights = np.array(levels[:count]).reshape(2, *shape), levels[count:]
    return _host_at_ranks(x, axes, ranks, np.array(weights).reshape(shape) if weights else None)


@primitive(
    _host_at_levels,
    size=lambda x, axes, shape, *_: _ranked_size(x, axes, np.empty((2, *shape))),
)
def at_levels(view: View, axes: Shape, shape: Shape, *levels: Scalar) -> View:
    """`at_ranks` for a few levels of a shape, which come as scalars, and so need no upload.

    They are the elements of `ranks`, and then any of `weights`.
    """
    count = 2 * prod(shape)
    ranks = listed(view.target, levels[:count], (2, *shape))
    weights = listed(view.target, levels[count:], shape) if levels[count:] else None
    return at_ranks(view, axes, ranks, weights)


def neighbours(q: Any, method: str, count: int, dtype: DType) -> tuple[NDArray, NDArray | None]:
    """The nearer and the farther rank of each level, stacked; and the weights of the farther."""
    levels = np.asarray(q, rank_dtype(q, method, count))
    rank = np.clip(METHODS[method](count, levels), 0, count - 1).astype(np.float64)
    # Starting from the nearer element keeps the result between the two.
    near = np.floor(rank + 0.5)
    far = np.where(near > rank, near - 1, np.minimum(near + 1, count - 1))
    weights = np.asarray(abs(rank - near), dtype) if interpolates(method, dtype) else None
    return np.array([near, far], np.int32 if count < 1 << 31 else np.int64), weights
