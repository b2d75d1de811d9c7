"""Reads and writes at positions that integer arrays give. Negative indices count from the end."""

from collections.abc import Sequence
from math import prod

import numpy as np

from xgpu._compiler import map as maps
from xgpu._compiler.expression import Gather, Node, Position, Scatter, call, cast, compare
from xgpu._compiler.reduce import reduce
from xgpu._compiler.view import View, common_shape, contiguous_strides
from xgpu._runtime.dtypes import INT32, UINT32, Shape

# More index arrays than this are first summed into one, to stay within the bindings.
_MAX_FUSED_INDICES = 3


def any_outside(indices: View, extent: int) -> View:
    """Whether some index is out of range, as a 0-d view."""
    limits, scalar = np.iinfo(indices.dtype), indices.dtype.type
    outside: Node = np.True_
    if extent:
        below = compare("less", indices, scalar(max(-extent, limits.min)))
        above = compare("greater", indices, scalar(min(extent - 1, limits.max)))
        outside = call("logical_or", below, above)
    return reduce(indices.gpu, "maximum", outside, indices.shape, range(indices.ndim))


def _offsets(indices: Sequence[View], extents: Shape, strides: Shape) -> Node:
    """The sum of each index times its stride."""
    shape = common_shape(*[index.shape for index in indices])
    total: Node = np.int32(0)
    for count, (index, extent, stride) in enumerate(zip(indices, extents, strides, strict=True)):
        if count and count % _MAX_FUSED_INDICES == 0:
            total = maps.evaluate(index.gpu, total, shape)
        wrapped = call("wrap_index", cast(index, INT32), np.int32(extent))
        total = call("mad", wrapped, np.int64(stride).astype(INT32), total)
    return total


class _Selection:
    """What index arrays select from the axes of a view that start at `first`."""

    def __init__(self, view: View, first: int, indices: Sequence[View]) -> None:
        last = first + len(indices)
        self.after = (1,) * (view.ndim - last)
        self.common = common_shape(*[index.shape for index in indices])
        self.shape = view.shape[:first] + self.common + view.shape[last:]
        self.extents = view.shape[first:last]
        self.indices = [
            index.restride(index.shape + self.after, index.strides + self.after)
            for index in indices
        ]
        others = view.strides[:first] + (0,) * len(self.common) + view.strides[last:]
        offsets = _offsets(self.indices, self.extents, view.strides[first:last])
        self.position = call("add", Position(others), offsets)


def gather(view: View, first: int, indices: Sequence[View]) -> View:
    selection = _Selection(view, first, indices)
    return maps.evaluate(view.gpu, Gather(view, selection.position), selection.shape)


def _apart(operand: View | np.generic, target: View) -> View | np.generic:
    shares = isinstance(operand, View) and operand.storage is target.storage
    return maps.copy(operand) if shares and isinstance(operand, View) else operand


def scatter_in_order(
    target: View, position: Node, values: Node, shape: Shape, slot: Node, slots: int, turn: Node
) -> None:
    """Of the elements that share a `slot`, only those with the greatest int32 `turn` write."""
    winners = maps.full(target.gpu, (slots,), 0, UINT32)
    rank = cast(turn, UINT32)
    maps.scatter(Scatter(winners, slot, rank, method="atomic_max"), shape)
    wins = compare("equal", Gather(winners, slot), rank)
    maps.scatter(Scatter(target, position, values, wins), shape)


def scatter(
    view: View,
    first: int,
    indices: Sequence[View],
    values: View | np.generic,
    distinct: bool = False,
) -> None:
    """Assign to what `gather` would select. Of repeated indices, the last wins.

    `distinct` promises that none is repeated.
    """
    own = [maps.copy(index) if index.storage is view.storage else index for index in indices]
    selection = _Selection(view, first, own)
    source = cast(_apart(values, view), view.dtype)
    if distinct or values.size == 1 or prod(selection.common) == 1:
        maps.scatter(Scatter(view, selection.position, source), selection.shape)
        return
    extents = selection.extents
    slot = _offsets(selection.indices, extents, contiguous_strides(extents))
    slot = maps.evaluate(view.gpu, slot, selection.common + selection.after)
    turn = Position(contiguous_strides(selection.common) + (0,) * len(selection.after))
    scatter_in_order(view, selection.position, source, selection.shape, slot, prod(extents), turn)


def position_along_axis(view: View, indices: View, axis: int) -> Node:
    """Where in `view` each element of `take_along_axis` lies."""
    steps = zip(view.shape, view.strides, strict=True)
    others = tuple(0 if a == axis or n == 1 else stride for a, (n, stride) in enumerate(steps))
    offsets = _offsets([indices], (view.shape[axis],), (view.strides[axis],))
    return call("add", Position(others), offsets)


def take_along_axis(view: View, indices: View, axis: int) -> View:
    lines = (*view.shape[:axis], 1, *view.shape[axis + 1 :])
    shape = common_shape(lines, indices.shape)
    return maps.evaluate(view.gpu, Gather(view, position_along_axis(view, indices, axis)), shape)
