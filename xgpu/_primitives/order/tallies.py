"""How often each integer of a narrow range occurs, which takes one pass where a sort takes many."""

import numpy as np

from xgpu._compiler.expression import Node, Position, call, cast, put
from xgpu._compiler.sweeps import full, reshape, scatter
from xgpu._compiler.view import View
from xgpu._engine.primitive import primitive
from xgpu._primitives.reduce.folds import reduce
from xgpu._runtime.dtypes import INT32, INT64, UINT32, NDArray

# Neighbouring elements count in different tables, so that even equal ones seldom collide.
TABLES = 64


def _host_tally(x: NDArray, least: np.int32, span: int) -> NDArray:
    return np.bincount(x.ravel().astype(np.int32) - least, minlength=span)


@primitive(_host_tally)
def tally(x: View, least: Node, span: int) -> View:
    """The int64 counts of the `span` values from `least`, which is given modulo 2^32."""
    flat = reshape(x, (x.size,))
    counts = full(x.target, (TABLES, span), 0, UINT32)
    table = call("bitwise_and", Position((1,)), np.int32(TABLES - 1))
    cell = call("mad", table, np.int32(span), call("subtract", cast(flat, INT32), least))
    scatter(put(counts, cell, np.uint32(1), method="atomic_add"), flat.shape)
    return reduce(x.target, "add", counts, counts.shape, (0,), finish=lambda n: cast(n, INT64))
