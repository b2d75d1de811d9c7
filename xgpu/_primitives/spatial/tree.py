"""A balanced k-d tree with no pointers, built from the points in their order along each axis."""

from collections.abc import Hashable
from math import inf

import numpy as np

from xgpu._compiler.draft import THREADS, Access
from xgpu._compiler.expression import Position, cast, lookup, stepped
from xgpu._compiler.launch import launch, reads, writes
from xgpu._compiler.sweeps import contiguous, copy, stored
from xgpu._compiler.view import View, ceil_div
from xgpu._engine.primitive import primitive
from xgpu._primitives.order.scan import scan
from xgpu._primitives.order.sort import sort_with_indices
from xgpu._runtime.dtypes import INT32, NAMES, UINT32, DType, NDArray

# A node above the leaves holds whole words of marks, so this is at least 4.
_LEAF_BITS = 4
LEAF_SIZE = 1 << _LEAF_BITS


def _levels(count: int) -> int:
    """Those above the leaves."""
    return ((count - 1) >> _LEAF_BITS).bit_length()


def _launch(
    constants: dict[str, Hashable], parameters: dict[str, int], items: int, **accesses: Access
) -> None:
    every = parameters | {"items": items}
    launch("spatial/tree", constants, accesses, every, groups=ceil_div(items, THREADS))


def _host_tree(data: NDArray, key_dtype: DType) -> tuple[NDArray, NDArray, NDArray]:
    (count, dimensions), levels = data.shape, _levels(len(data))
    order, nodes = np.arange(count), np.zeros((2 << levels, 2 * dimensions + 2), data.dtype)
    for level in range(levels + 1):
        size, points = LEAF_SIZE << (levels - level), data[order]
        starts, owners = np.arange(0, count, size), np.arange(count) // size
        lows, highs = np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)
        axes = (highs - lows).argmax(1)
        order = order[np.lexsort((data[order, axes[owners]], owners))]
        middles = starts + size // 2
        medians = np.where(middles < count, data[order.take(middles, mode="clip"), axes], inf)
        nodes[1 << level :][: len(starts)] = np.column_stack([lows, highs, medians, axes])
    return data[order], order.astype(UINT32), nodes


@primitive(_host_tree, size=lambda *_: inf)
def kd_tree(data: View, key_dtype: DType) -> tuple[View, View, View]:
    """The finite rows of `data` in the order of the leaves, their indices, and the nodes.

    `key_dtype` holds the coordinates exactly. wgsl/spatial/tree.wgsl describes the nodes.
    """
    target, (count, dimensions), levels = data.target, data.shape, _levels(data.shape[0])
    keys = copy(data.mT, key_dtype)
    lists = sort_with_indices(keys, dtype=UINT32)[1]
    nodes = View.empty(target, (2 << levels, 2 * dimensions + 2), data.dtype)
    types: dict[str, Hashable] = {"T": NAMES[data.dtype], "K": NAMES[key_dtype]}
    for level in range(levels + 1):
        shift = _LEAF_BITS + levels - level
        width, words = ceil_div(count, 1 << shift), 1 << shift >> 5
        sizes = {"count": count, "dimensions": dimensions, "pitch": width * words}
        sizes |= {"shift": shift, "first_node": 1 << level}
        given = {"keys": reads(keys), "lists": reads(lists), "nodes": writes(nodes)}
        if level == levels:
            _launch(types | {"phase": "leaves"}, sizes, width, **given)
            break
        bits, counts = [View.empty(target, (dimensions * width, words), UINT32) for _ in range(2)]
        given |= {"bits": writes(bits), "counts": writes(counts)}
        _launch(types | {"phase": "mark"}, sizes, bits.size, **given)
        ends = scan("add", counts, 1) if words > 1 else counts
        moved = View.empty(target, lists.shape, UINT32)
        given = {"lists": reads(lists), "bits": reads(bits), "ends": reads(ends)}
        _launch({"phase": "move"}, sizes, lists.size, **given, out=writes(moved))
        lists = moved
    order = copy(lists.select(0, 0))
    at = stepped(Position(data.strides[1:]), [cast(order.expand(1), INT32)], data.strides[:1])
    return stored(target, lookup(data, at), data.shape), order, nodes


def coherent_order(nodes: View, queries: View) -> View:
    """The indices of the queries by the leaves that they fall in, so that neighbours walk alike."""
    (count, dimensions), leaves = queries.shape, nodes.shape[0] // 2
    found = View.empty(nodes.target, (count,), UINT32)
    given = {"nodes": reads(nodes), "queries": reads(contiguous(queries)), "out": writes(found)}
    _launch({"phase": "locate"}, {"dimensions": dimensions, "first_node": leaves}, count, **given)
    bits = max(1, leaves.bit_length() - 1)
    return sort_with_indices(found, dtype=UINT32, bits=bits)[1]
