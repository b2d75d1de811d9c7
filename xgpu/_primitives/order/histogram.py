"""Which bin each value falls in.

Bin `k` is from edge `k` up to edge `k + 1`, which only the last bin includes. A value in none gets
the number after the last bin's.
"""

import numpy as np

from xgpu._compiler.expression import Node, call, cast, compare, pick
from xgpu._compiler.sweeps import copy, stored
from xgpu._compiler.view import View
from xgpu._engine.primitive import primitive
from xgpu._primitives.order.search import searchsorted
from xgpu._runtime.dtypes import INT32, DType, NDArray


def _host_numbers(x: NDArray, edges: NDArray, dtype: DType, *_: object) -> NDArray:
    bins = edges.size - 1
    found = np.minimum(np.searchsorted(edges, x, "right") - 1, bins - 1)
    return np.where((x >= edges[0]) & (x <= edges[-1]), found, bins).astype(dtype)


def _unless_outside(x: View, value: Node, edges: View, number: Node, dtype: DType) -> View:
    bins = edges.size - 1
    inside = call(
        "logical_and",
        compare("greater_equal", value, edges.select(0, 0)),
        compare("less_equal", value, edges.select(0, bins)),
    )
    number = call("where", inside, call("minimum", number, np.int32(bins - 1)), np.int32(bins))
    return stored(x.target, cast(number, dtype), x.shape)


@primitive(_host_numbers)
def searched_numbers(x: View, edges: View, dtype: DType) -> View:
    """By a binary search of edges in the dtype that values are compared in."""
    values = x if x.dtype == edges.dtype else copy(x, edges.dtype)
    passed = searchsorted(edges, values, right=True, dtype=INT32)
    return _unless_outside(x, values, edges, call("subtract", passed, np.int32(1)), dtype)


@primitive(_host_numbers)
def even_numbers(x: View, edges: View, dtype: DType, per_unit: Node) -> View:
    """For evenly spaced edges, `per_unit` bins to a unit: a guess, which its two edges correct."""
    value, last = cast(x, edges.dtype), edges.size - 2
    place = call("multiply", call("subtract", value, edges.select(0, 0)), per_unit)
    guess = call("minimum", call("maximum", cast(place, INT32), np.int32(0)), np.int32(last))
    below = compare("less", value, pick(edges, guess))
    above = compare("greater_equal", value, pick(edges.slice(0, 1, None), guess))
    number = call("add", guess, call("subtract", cast(above, INT32), cast(below, INT32)))
    return _unless_outside(x, value, edges, number, dtype)
