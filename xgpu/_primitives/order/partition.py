"""Partitions along an axis. A long line is split around the elements at its ranks, not sorted.

Near one end there is a shorter way. The k least elements of a line lie in the k blocks that have
the least minima. So one pass over the line leaves two much shorter ones to select from: the minima,
and the elements of those blocks.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from xgpu._compiler.expression import Node, Position, call, cast, compare, constant, coordinate, put
from xgpu._compiler.sweeps import assign, copy, full, reshape, scatter, stored
from xgpu._compiler.view import View
from xgpu._engine.primitive import primitive
from xgpu._primitives.index.selection import picked
from xgpu._primitives.order.radix import split
from xgpu._primitives.order.ranks import listed, selected_ranks, suits_selection
from xgpu._primitives.order.sort import host_keys, ordinal, sort, sort_with_indices, sorting_order
from xgpu._primitives.reduce.folds import itself, reduce
from xgpu._runtime.dtypes import INT32, INT64, NDArray, Shape

# A line is sorted whole unless it is this long, and this many times what is wanted of it.
_MIN_LENGTH = 256
_MIN_RATIO = 16


def _is_worth_selecting(length: int, count: int) -> bool:
    return length >= max(_MIN_LENGTH, _MIN_RATIO * count)


def _least(x: View, count: int, key: Callable[[Node], Node]) -> View:
    """For each row, the int32 columns of the `count` least keys, in ascending order of those."""
    target, (rows, length) = x.target, x.shape
    if not _is_worth_selecting(length, count):
        assert key is itself
        return sort_with_indices(x, dtype=INT32)[1].slice(1, 0, count)
    bits = ((length // count).bit_length() - 1) // 2  # Blocks of about its square root.
    width, blocks = 1 << bits, length >> bits
    tiles = x.restride((rows, blocks, width), (x.strides[0], width * x.strides[1], x.strides[1]))
    minima = reduce(target, "minimum", key(tiles), tiles.shape, (2,), tiles.strides)
    best = _least(minima, count, itself)

    def column_of(candidate: Node) -> Node:
        """The candidates are the best blocks, and then what is left after the last whole block."""
        turn = call("bitwise_right_shift", candidate, np.int32(bits))
        chosen = picked(best, {1: call("minimum", turn, np.int32(count - 1))})
        block = call(
            "where", compare("less", turn, np.int32(count)), chosen, constant(blocks, INT32)
        )
        within = call("bitwise_and", candidate, np.int32(width - 1))
        return call("mad", block, np.int32(width), within)

    shape = (rows, count * width + length % width)
    candidates = stored(target, key(picked(x, {1: column_of(coordinate(-1))})), shape)
    return stored(target, column_of(_least(candidates, count, itself)), (rows, count))


def _selected(x: View, count: int, descending: bool, from_end: bool, as_indices: bool) -> View:
    """Each row with its extreme elements in order at their end, and those displaced swapped."""
    target, length = x.target, x.shape[1]
    best = _least(x, count, partial(ordinal, descending=descending, from_end=from_end))

    def mirrored(column: Node) -> Node:
        """Between a column and its distance from the end that is filled."""
        return call("subtract", constant(length - 1, INT32), column) if from_end else column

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
    end = out.slice(1, -1, -1 - count, -1) if from_end else out.slice(1, 0, count)
    assign(end, content(best))
    return out


def _split(x: View, ranks: Shape, descending: bool, as_indices: bool) -> View:
    wanted = listed(x.target, [constant(rank, INT32) for rank in ranks], (len(ranks),))
    x = x if x.is_contiguous else copy(x)
    pivots = selected_ranks(x, wanted, descending)
    out = View.empty(x.target, x.shape, INT64 if as_indices else x.dtype)
    split(x.expand(2), pivots, -descending, {"order" if as_indices else "out": out.expand(2)})
    return out


def _can_select(x: View, axis: int, count: int) -> bool:
    return x.size > 0 and x.dtype.kind != "c" and _is_worth_selecting(x.shape[axis], count)


def _by_rows(x: View, axis: int, function: Callable[[View], View]) -> View:
    """A function of the rows of a matrix, applied to the lines along an axis."""
    lines = x.move_axis(axis, -1)
    out = function(reshape(lines, (x.size // x.shape[axis], x.shape[axis])))
    return reshape(out, lines.shape[:-1] + out.shape[1:]).move_axis(-1, axis)


def _partition(x: View, ranks: Shape, axis: int, descending: bool, as_indices: bool) -> View:
    length = x.shape[axis]
    front, back = (ranks[-1] + 1, length - ranks[0]) if ranks else (length, length)
    count = min(front, back)
    if _can_select(x, axis, count):
        return _by_rows(
            x, axis, lambda m: _selected(m, count, descending, back < front, as_indices)
        )
    is_whole = 8 * x.size <= x.target.segment_bytes
    if is_whole and suits_selection(x.move_axis(axis, -1), len(ranks)):
        return _by_rows(x, axis, lambda m: _split(m, ranks, descending, as_indices))
    if as_indices:
        return sorting_order(x, axis, descending)
    return sort(x, axis, descending=descending)


def _host_order(x: NDArray, ranks: Shape, axis: int, descending: bool) -> NDArray:
    return np.argpartition(host_keys(x, descending), np.array(ranks, np.intp), axis)


def _host_partitioned(x: NDArray, ranks: Shape, axis: int, descending: bool) -> NDArray:
    if descending:
        return np.take_along_axis(x, _host_order(x, ranks, axis, descending), axis)
    return np.partition(x, np.array(ranks, np.intp), axis)


@primitive(_host_partitioned)
def partitioned(x: View, ranks: Shape, axis: int, descending: bool) -> View:
    """`ranks` are ascending and within the axis."""
    return _partition(x, ranks, axis, descending, False)


@primitive(_host_order)
def partition_order(x: View, ranks: Shape, axis: int, descending: bool) -> View:
    return _partition(x, ranks, axis, descending, True)


def _host_leading(x: NDArray, count: int, axis: int, descending: bool) -> NDArray:
    chosen = _host_order(x, (count - 1,) if count else (), axis, descending)
    chosen = np.sort(chosen.take(np.arange(count), axis), axis)
    keys = host_keys(np.take_along_axis(x, chosen, axis), descending)
    return np.take_along_axis(chosen, np.argsort(keys, axis, stable=True), axis)


@primitive(_host_leading)
def leading_order(x: View, count: int, axis: int, descending: bool) -> View:
    """The indices of the elements that a sort would put first, in that order."""
    if count and _can_select(x, axis, count):
        key = partial(ordinal, descending=descending)
        best = _by_rows(x, axis, lambda matrix: _least(matrix, count, key))
    else:
        best = sort_with_indices(x, axis, descending=descending, dtype=INT32)[1]
        best = best.slice(axis, 0, count)
    return stored(x.target, cast(best, INT64), best.shape)
