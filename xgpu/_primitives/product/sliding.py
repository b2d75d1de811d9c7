"""The sums of products of one vector with each window of another."""

import numpy as np

from xgpu._compiler.expression import Node, Position, call, cast, compare, constant, lookup
from xgpu._compiler.sweeps import assign, contiguous
from xgpu._compiler.view import MAX_ELEMENTS, View
from xgpu._engine.primitive import primitive
from xgpu._primitives.reduce.folds import reduce
from xgpu._runtime.dtypes import UINT32, NDArray


def _host_sliding(signal: NDArray, taps: NDArray, lead: int, count: int) -> NDArray:
    if not lead and 0 < count <= signal.size - taps.size + 1:
        return np.convolve(signal, taps[::-1], "valid")[:count]
    start = taps.size - 1 - lead
    return np.convolve(signal, taps[::-1])[start : start + count]


@primitive(
    _host_sliding, size=lambda signal, taps, _, count: max(signal.size, count * taps.size // 64)
)
def sliding_sums(signal: View, taps: View, lead: int, count: int) -> View:
    """Element `i` of `count` is the sum over `k` of `signal[i + k - lead] * taps[k]`.

    Terms beyond the signal's ends are left out, rather than multiplied by zero.
    """
    signal, step = contiguous(signal), MAX_ELEMENTS // taps.size

    def part(start: int) -> View:
        shape = taps.size, min(step, count - start)
        position = Position((1, 1), start - lead)
        term: Node = call("multiply", lookup(signal, position), taps.expand(1))
        if count + taps.size - 1 > signal.size:
            # A negative position is a huge one when unsigned.
            inside = compare("less", cast(position, UINT32), constant(signal.size, UINT32))
            term = call("where", inside, term, signal.dtype.type(0))
        return reduce(signal.target, "add", term, shape, (0,))

    if count <= step:
        return part(0)
    out = View.empty(signal.target, (count,), signal.dtype)
    for start in range(0, count, step):
        assign(out.slice(0, start, start + step), part(start))
    return out
