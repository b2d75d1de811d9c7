"""Medians and quantiles, read from sorted lines."""

from math import prod

import numpy as np

from xgpu._compiler.expression import Gather, Node, Position, call, cast, compare
from xgpu._compiler.map import evaluate, full, reshape
from xgpu._compiler.reduce import reduce
from xgpu._compiler.tape import replayed
from xgpu._compiler.view import View
from xgpu._primitives.order.sort import sort
from xgpu._runtime.dtypes import INT32, DType, Shape


def _sorted_lines(view: View, axes: Shape) -> View:
    """The other axes, and then all of `axes` as one, sorted."""
    kept = [axis for axis in range(view.ndim) if axis not in axes]
    shape = (*[view.shape[a] for a in kept], prod(view.shape[a] for a in axes))
    return sort(reshape(view.permute([*kept, *axes]), shape))


def _element(lines: View, rank: Node, dtype: DType) -> Node:
    return cast(Gather(lines, call("add", Position(lines.strides[:-1]), rank)), dtype)


def _unless_nan(lines: View, result: Node) -> Node:
    """NaN for a line that holds one, which is then its last element."""
    last = cast(lines.select(lines.ndim - 1, lines.shape[-1] - 1), result.dtype)
    return call("where", compare("isnan", last), last, result)


@replayed
def median(view: View, axes: Shape, dtype: DType, *, skip_nan: bool) -> View:
    gpu, lines = view.gpu, _sorted_lines(view, axes)
    shape = lines.shape[:-1]
    if lines.size == 0:
        return full(gpu, shape, np.nan, dtype)
    count: Node = np.int32(lines.shape[-1])
    if skip_nan:
        numbers = cast(call("logical_not", compare("isnan", lines)), INT32)
        # A line of nothing but NaN gives its first element.
        count = call("maximum", reduce(gpu, "add", numbers, lines.shape, [len(shape)]), np.int32(1))
    high = call("bitwise_right_shift", count, np.int32(1))
    low = call("subtract", call("subtract", count, high), np.int32(1))
    a, b = _element(lines, low, dtype), _element(lines, high, dtype)
    mean = call("multiply", call("add", a, b), dtype.type(0.5))
    middle = call("where", compare("equal", low, high), a, mean)
    return evaluate(gpu, middle if skip_nan else _unless_nan(lines, middle), shape)


@replayed
def quantile(view: View, axes: Shape, ranks: View, weights: View | None = None) -> View:
    """The elements of each line at the int32 `ranks[0]`, moved by `weights` towards `ranks[1]`.

    The axes of `ranks[0]` come first in the result.
    """
    lines = _sorted_lines(view, axes)

    def per_line(table: View) -> View:
        rank = lines.ndim - 1
        return table.restride(table.shape + (1,) * rank, table.strides + (0,) * rank)

    dtype = view.dtype if weights is None else weights.dtype
    result = near = _element(lines, per_line(ranks.select(0, 0)), dtype)
    if weights is not None:
        gap = call("subtract", _element(lines, per_line(ranks.select(0, 1)), dtype), near)
        result = call("add", near, call("multiply", gap, per_line(weights)))
    return evaluate(view.gpu, _unless_nan(lines, result), ranks.shape[1:] + lines.shape[:-1])
