"""Random orders: those that sort the uint64 of a stream, as their leading bits all but do."""

from math import prod
from typing import Any

import numpy as np

from xgpu._compiler.expression import Scalar
from xgpu._compiler.sweeps import contiguous, reshape
from xgpu._compiler.view import Target, View, ceil_div
from xgpu._engine.primitive import primitive
from xgpu._primitives.order.radix import radix_sort, settle_ties, temporaries
from xgpu._primitives.order.sort import host_order, is_short, sorting_order
from xgpu._primitives.random import draws, philox
from xgpu._runtime.dtypes import INT64, UINT32, UINT64, NDArray, Shape

_WHOLE_RANGE = np.uint64(0), np.uint64(2**64 - 1)


def _host_random_order(_: Any, key: Any, stream: Any, shape: Shape, axis: int) -> NDArray:
    keys = philox.integers(int(key), int(stream), shape, UINT64, *_WHOLE_RANGE)
    return host_order(keys, axis, False)


@primitive(_host_random_order, size=draws.drawn_size)
def random_order(target: Target, key: Scalar, stream: Scalar, shape: Shape, axis: int) -> View:
    """The indices along an axis, in a random order for each line."""
    length, size = shape[axis], prod(shape)
    if is_short(length, UINT64) or not 0 < 8 * size <= target.segment_bytes:
        keys = draws.integers(target, key, stream, shape, UINT64, *_WHOLE_RANGE, True)
        return sorting_order(keys, axis, False)
    words = View.empty(target, shape, UINT32)
    lines = draws.generate(words, key, stream, {"distribution": "high_words"}).move_axis(axis, -1)
    out = View.empty(target, lines.shape, INT64)
    rows, order = [reshape(x, (size // length, length, 1)) for x in (contiguous(lines), out)]
    # On average, at most two keys tie in these bits.
    shift = 32 - 8 * ceil_div((length - 1).bit_length() - 1, 8)
    moved = temporaries(rows, {"order": order})
    radix_sort(rows, 0, 32, moved, start=shift)
    parameters = {"flip": 0, "shift": shift, "inner": prod(shape[axis + 1 :])}
    streams = {"given_key": key, "given_stream": stream}
    settle_ties(moved, {"order": order}, parameters, streams=streams)
    return out.move_axis(-1, axis)
