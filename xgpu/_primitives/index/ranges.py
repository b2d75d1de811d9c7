"""The ranges of `reduceat`, and the tree that folds those that overlap.

Level k of the tree holds the folds of 2^k rows each.
"""

from enum import IntEnum
from typing import Any

import numpy as np

from xgpu._compiler.expression import (
    Node,
    Position,
    call,
    cast,
    compare,
    constant,
    coordinate,
    lookup,
)
from xgpu._compiler.sweeps import stored
from xgpu._compiler.view import View
from xgpu._engine.primitive import primitive
from xgpu._primitives.elementwise.maps import Formula
from xgpu._primitives.index.selection import picked
from xgpu._primitives.reduce.folds import reduce
from xgpu._runtime.dtypes import BOOL, INT32, INT64, UINT64, NDArray


class Starts(IntEnum):
    """The worst that the start of some range does."""

    RISE = 0
    REPEAT = 1
    FALL = 2
    OUTSIDE = 3


def host_edges(starts: NDArray, extent: int) -> tuple[NDArray, NDArray]:
    edges = np.append(starts.astype(INT32), np.int32(extent))
    worst = np.where(starts.astype(UINT64) < extent, 1 - np.sign(np.diff(edges)), Starts.OUTSIDE)
    return edges, np.asarray(worst.max(initial=0), INT32)


@primitive(host_edges)
def edges_of(starts: View, extent: int) -> tuple[View, View]:
    """One start or more and then the extent, as int32; and the `Starts` that they are."""
    start = cast(lookup(starts, Position(starts.strides)), INT32)
    is_start = compare("less", coordinate(-1), constant(starts.size, INT32))
    edge = call("where", is_start, start, constant(extent, INT32))
    edges = stored(starts.target, edge, (starts.size + 1,))
    steps = call("subtract", edges.slice(0, 1, None), edges.slice(0, 0, -1))
    is_inside = compare("less", cast(cast(starts, INT64), UINT64), constant(extent, UINT64))
    order = call("subtract", np.int32(1), call("sign", steps))
    worst = call("where", is_inside, order, np.int32(Starts.OUTSIDE))
    return edges, reduce(starts.target, "maximum", worst, starts.shape, (0,))


def _host_with_ends(
    result: NDArray, rows: NDArray, start: NDArray, stop: NDArray, level: Any, formula: Formula
) -> NDArray:
    low, high = ((start - 1) >> level) + 1, stop >> level
    for end, index in ((low, low), (high, high - 1)):
        takes = (low < high) & (end & 1 == 1)
        row = rows[np.where(takes, index, 0).ravel()]
        result = np.where(takes, formula.on_host((result, row)), result)
    return result


@primitive(_host_with_ends)
def with_ends(
    result: View, rows: View, start: View, stop: View, level: Node, formula: Formula
) -> View:
    """Each row of `result`, folded with the `rows` of its range that the next level leaves out.

    The int32 ranges count rows of level 0, and broadcast against `result`.
    """
    one = np.int32(1)
    low = call("add", call("bitwise_right_shift", call("subtract", start, one), level), one)
    high = call("bitwise_right_shift", stop, level)
    is_left = call("less", low, high, dtype=BOOL)
    node: Node = result
    for end, index in ((low, low), (high, call("subtract", high, one))):
        takes = call("logical_and", is_left, cast(call("bitwise_and", end, one), BOOL))
        row = picked(rows, {0: call("where", takes, index, np.int32(0))})
        node = call("where", takes, formula.node((node, row)), node)
    return stored(result.target, node, result.shape)
