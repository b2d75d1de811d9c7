"""Reads and writes at positions that integer arrays give. Negative indices count from the end."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from xgpu._compiler import sweeps
from xgpu._compiler.expression import (
    Node,
    Position,
    call,
    cast,
    compare,
    constant,
    lookup,
    pick,
    put,
    stepped,
)
from xgpu._compiler.view import View, common_shape, contiguous_strides
from xgpu._engine.primitive import cast_host, primitive
from xgpu._primitives.elementwise.maps import apart
from xgpu._runtime.dtypes import INT32, UINT32, NDArray, Shape

# More index arrays than this are first summed into one, to stay within the bindings.
_MAX_FUSED_INDICES = 3
# Clearing single words beats clearing a table that has this many times more.
_SPARSE = 64


def _wrapped(index: View, extent: int) -> Node:
    return call("wrap_index", cast(index, INT32), constant(extent, INT32))


def _offsets(indices: Sequence[View], extents: Shape, strides: Shape) -> Node:
    """The sum of each index times its stride."""
    shape = common_shape(*[index.shape for index in indices])
    total: Node = np.int32(0)
    for count, (index, extent, stride) in enumerate(zip(indices, extents, strides, strict=True)):
        if count and count % _MAX_FUSED_INDICES == 0:
            total = sweeps.stored(index.target, total, shape)
        total = stepped(total, [_wrapped(index, extent)], [stride])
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
        self.others = view.strides[:first] + (0,) * len(self.common) + view.strides[last:]
        self.steps = view.strides[first:last]

    def position(self) -> Node:
        return call("add", Position(self.others), _offsets(self.indices, self.extents, self.steps))


def _key(first: int, indices: Sequence[NDArray]) -> tuple[Any, ...]:
    return (*[slice(None)] * first, *indices)


def _selected_size(x: Any, first: int, *indices: Any) -> int:
    others = x.shape[:first] + x.shape[first + len(indices) :]
    return prod(common_shape(*[index.shape for index in indices])) * prod(others)


@primitive(lambda x, first, *indices: x[_key(first, indices)], size=_selected_size)
def select(x: View, first: int, *indices: View) -> View:
    """`x` with its axes from `first` indexed by arrays that are known to be in range."""
    chosen = _Selection(x, first, indices)
    node: Node
    if len(indices) > _MAX_FUSED_INDICES:
        node = lookup(x, chosen.position())
    else:
        walked = [n if stride else 1 for n, stride in zip(chosen.shape, chosen.others, strict=True)]
        table = x.restride((*walked, *chosen.extents), chosen.others + chosen.steps)
        node = pick(table, *map(_wrapped, chosen.indices, chosen.extents))
    return sweeps.stored(x.target, node, chosen.shape)


def _apart(operand: Any, out: View) -> Any:
    return (
        sweeps.copy(operand) if isinstance(operand, View) and operand.base is out.base else operand
    )


def _scatter_in_order(
    out: View, position: Node, values: Node, shape: Shape, key: View, keys: int, turn: Node
) -> None:
    """Of the elements that share a `key`, only those with the greatest int32 `turn` write."""
    winners = View.empty(out.target, (keys,), UINT32)
    if keys > _SPARSE * key.size:
        sweeps.scatter(put(winners, key, np.uint32(0)), key.shape)
    else:
        sweeps.assign(winners, np.uint32(0))
    rank = cast(turn, UINT32)
    sweeps.scatter(put(winners, key, rank, method="atomic_max"), key.shape)
    wins = compare("equal", lookup(winners, key), rank)
    sweeps.scatter(put(out, position, values, wins), shape)


def _host_place(x: NDArray, values: Any, first: int, _: bool, *indices: NDArray) -> None:
    x[_key(first, [apart(x, index) for index in indices])] = apart(x, cast_host(values, x.dtype))


@primitive(
    _host_place,
    writes=1,
    size=lambda x, values, first, _, *indices: _selected_size(x, first, *indices),
)
def write_selected(x: View, values: Node, first: int, distinct: bool, *indices: View) -> None:
    """Assign to what `select` would give. Of repeated indices, the last wins.

    `distinct` promises that none is repeated.
    """
    chosen = _Selection(x, first, [_apart(index, x) for index in indices])
    source, position = cast(_apart(values, x), x.dtype), chosen.position()
    if distinct or not isinstance(values, View) or values.size == 1 or prod(chosen.common) == 1:
        sweeps.scatter(put(x, position, source), chosen.shape)
        return
    extents = chosen.extents
    key = _offsets(chosen.indices, extents, contiguous_strides(extents))
    key = sweeps.stored(x.target, key, chosen.common + chosen.after)
    turn = Position(contiguous_strides(chosen.common) + (0,) * len(chosen.after))
    _scatter_in_order(x, position, source, chosen.shape, key, prod(extents), turn)


def picked(x: View, indices: dict[int, Node]) -> Node:
    """`x` with some axes at int32 indices that are in range, and the others broadcast."""
    walked = [1 if axis in indices else extent for axis, extent in enumerate(x.shape)]
    extents, strides = [x.shape[a] for a in indices], [x.strides[a] for a in indices]
    return pick(x.restride([*walked, *extents], [*x.strides, *strides]), *indices.values())


def one_of(nodes: Sequence[Node], number: Node) -> Node:
    """The one of a few expressions that an int32 numbers."""
    chosen = nodes[0]
    for index, node in enumerate(nodes[1:], 1):
        chosen = call("where", compare("equal", number, np.int32(index)), node, chosen)
    return chosen


def _shape_along(x: Any, indices: Any, axis: int) -> Shape:
    return common_shape((*x.shape[:axis], 1, *x.shape[axis + 1 :]), indices.shape)


@primitive(
    lambda x, indices, axis: np.take_along_axis(x, indices.astype(np.int64), axis),
    size=lambda x, indices, axis: prod(_shape_along(x, indices, axis)),
)
def select_along(x: View, indices: View, axis: int) -> View:
    shape = _shape_along(x, indices, axis)
    return sweeps.stored(x.target, picked(x, {axis: _wrapped(indices, x.shape[axis])}), shape)
