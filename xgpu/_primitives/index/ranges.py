"""Folds ranges of rows as a tree, a level at a time. Level k holds the folds of 2^k rows each."""

from typing import Any

import numpy as np

from xgpu._compiler.expression import Node, call, cast
from xgpu._compiler.sweeps import stored
from xgpu._compiler.view import View
from xgpu._engine.primitive import primitive
from xgpu._primitives.elementwise.maps import Formula
from xgpu._primitives.index.selection import picked
from xgpu._runtime.dtypes import BOOL, NDArray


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
