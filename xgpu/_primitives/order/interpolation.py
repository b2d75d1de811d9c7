"""Piecewise linear interpolation."""

import numpy as np

from xgpu._compiler.expression import Node, call, cast, compare, constant, pick
from xgpu._compiler.sweeps import copy, stored
from xgpu._compiler.view import View
from xgpu._engine.primitive import primitive
from xgpu._primitives.order.search import searchsorted
from xgpu._runtime.dtypes import INT32


def _slope(x0: Node, x1: Node, y0: Node, y1: Node) -> Node:
    return call("divide", call("subtract", y1, y0), call("subtract", x1, x0))


@primitive(lambda x, knots, heights: np.interp(x, knots, heights).astype(heights.dtype))
def interpolated(x: View, knots: View, heights: View) -> View:
    """At each `x`, the line through two or more ascending knots; level beyond their ends.

    `x` and `knots` share a dtype, in which they are searched. The result has that of `heights`.
    """
    target, dtype, count = x.target, heights.dtype, knots.size
    passed = searchsorted(knots, x, right=True, dtype=INT32)
    index = call("maximum", call("subtract", passed, np.int32(1)), np.int32(0))
    index = call("minimum", index, constant(count - 2, INT32))
    knots = knots if knots.dtype == dtype else copy(knots, dtype)
    tables = [t.slice(0, start, start + count - 1) for t in (knots, heights) for start in (0, 1)]
    x0, x1, y0, y1 = [pick(table, index) for table in tables]
    if count <= x.size:
        slope: Node = pick(stored(target, _slope(*tables), (count - 1,)), index)
    else:
        slope = _slope(x0, x1, y0, y1)
    at = cast(x, dtype)

    def line(start: Node, height: Node) -> Node:
        return call("add", call("multiply", slope, call("subtract", at, start)), height)

    # With an infinite knot or height, the line from one end is NaN. That from the other may not be.
    result = line(x0, y0)
    result = call("where", compare("isnan", result), line(x1, y1), result)
    level = call("logical_and", compare("isnan", result), compare("equal", y0, y1))
    result = call("where", call("logical_or", level, compare("less_equal", at, x0)), y0, result)
    result = call("where", compare("greater_equal", at, x1), y1, result)
    return stored(target, call("where", compare("isnan", at), at, result), x.shape)
