"""Partitions along an axis. A few elements near one end are selected; the rest is sorted.

The k least elements of a line lie in the k blocks that have the least minima. So one pass over the
line leaves two much shorter ones to select from: the minima, and the elements of those blocks.
"""

from collections.abc import Callable
from math import isqrt

import numpy as np

from xgpu._compiler.expression import Node, Position, call, cast, compare, coordinate, put
from xgpu._compiler.sweeps import assign, copy, full, reshape, scatter, stored
from xgpu._compiler.view import View
from xgpu._engine.primitive import primitive
from xgpu._primitives.index.selection import picked
from xgpu._primitives.order.sort import sort, sort_with_indices, sorting_order
from xgpu._primitives.reduce.folds import reduce
from xgpu._runtime.dtypes import INT32, INT64, NDArray, Shape

# A line is sorted whole unless it is this long, and this many times what is wanted of it.
_MIN_LENGTH = 256
_MIN_RATIO = 16


def _is_worth_selecting(length: int, count: int) -> bool:
    return length >= max(_MIN_LENGTH, _MIN_RATIO * count)


def _itself(x: Node) -> Node:
    return x


def _ascending_key(x: Node) -> Node:
    """An integer that orders as the sort does. A minimum of floats would take NaN for least."""
    if x.dtype.kind != "f":
        return cast(x, INT32) if x.dtype.itemsize < 4 else x
    whole = INT32 if x.dtype.itemsize <= 4 else INT64
    last = whole.type(np.iinfo(whole).max)
    return call("where", compare("isnan", x), last, call("rank", x, dtype=whole))


def _descending_key(x: Node) -> Node:
    return call("bitwise_invert", _ascending_key(x))


def _least(x: View, count: int, key: Callable[[Node], Node]) -> View:
    """For each row, the int32 columns of the `count` least keys, in ascending order of those."""
    target, (rows, length) = x.target, x.shape
    if not _is_worth_selecting(length, count):
        assert key is _itself
        return sort_with_indices(x, dtype=INT32)[1].slice(1, 0, count)
    bits = isqrt(length // count).bit_length() - 1
    width, blocks = 1 << bits, length >> bits
    tiles = x.restride((rows, blocks, width), (x.strides[0], width * x.strides[1], x.strides[1]))
    minima = reduce(target, "minimum", key(tiles), tiles.shape, (2,), tiles.strides)
    best = _least(minima, count, _itself)

    def column_of(candidate: Node) -> Node:
        """The candidates are the best blocks, and then what is left after the last whole block."""
        turn = call("bitwise_right_shift", candidate, np.int32(bits))
        listed = picked(best, {1: call("minimum", turn, np.int32(count - 1))})
        block = call("where", compare("less", turn, np.int32(count)), listed, np.int32(blocks))
        within = call("bitwise_and", candidate, np.int32(width - 1))
        return call("mad", block, np.int32(width), within)

    shape = (rows, count * width + length % width)
    candidates = stored(target, key(picked(x, {1: column_of(coordinate(-1))})), shape)
    return stored(target, column_of(_least(candidates, count, _itself)), (rows, count))


def _selected(x: View, count: int, greatest: bool, as_indices: bool) -> View:
    """Each row with its extreme elements in order at their end, and those displaced swapped."""
    target, length = x.target, x.shape[1]
    best = _least(x, count, _descending_key if greatest else _ascending_key)

    def mirrored(column: Node) -> Node:
        """Between a column and its distance from the end that is filled."""
        return call("subtract", np.int32(length - 1), column) if greatest else column

    def content(column: Node) -> Node:
        return cast(column, INT64) if as_indices else picked(x, {1: column})

    # Both lists start with the chosen elements that are within the end already. After those, one
    # has the places that the other chosen ones leave, and the other the elements that they evict.
    sources = sort(stored(target, mirrored(best), best.shape))
    evicted = full(target, best.shape, 1, INT32)
    inside = compare("less", sources, np.int32(count))
    scatter(
        put(evicted, call("add", Position((count, 0)), sources), np.int32(0), inside), best.shape
    )
    movers = sort_with_indices(evicted, dtype=INT32)[1]

    out = stored(target, content(coordinate(-1)), x.shape) if as_indices else copy(x)
    places = call("add", Position((length, 0)), mirrored(sources))
    scatter(put(out, places, stored(target, content(mirrored(movers)), best.shape)), best.shape)
    end = out.slice(1, -1, -1 - count, -1) if greatest else out.slice(1, 0, count)
    assign(end, content(best))
    return out


def _partition(x: View, ranks: Shape, axis: int, as_indices: bool) -> View:
    length = x.shape[axis]
    least, greatest = (ranks[-1] + 1, length - ranks[0]) if ranks else (length, length)
    has_key = x.dtype.kind != "c"
    if not (has_key and _is_worth_selecting(length, min(least, greatest))):
        return sorting_order(x, axis, False) if as_indices else sort(x, axis)
    lines = x.move_axis(axis, -1)
    matrix = reshape(lines, (x.size // length, length))
    out = _selected(matrix, min(least, greatest), greatest < least, as_indices)
    return reshape(out, lines.shape).move_axis(-1, axis)


def _host_partitioned(x: NDArray, ranks: Shape, axis: int) -> NDArray:
    return np.partition(x, np.array(ranks, np.intp), axis)


def _host_order(x: NDArray, ranks: Shape, axis: int) -> NDArray:
    return np.argpartition(x, np.array(ranks, np.intp), axis)


@primitive(_host_partitioned)
def partitioned(x: View, ranks: Shape, axis: int) -> View:
    """`ranks` are ascending and within the axis."""
    return _partition(x, ranks, axis, False)


@primitive(_host_order)
def partition_order(x: View, ranks: Shape, axis: int) -> View:
    return _partition(x, ranks, axis, True)
