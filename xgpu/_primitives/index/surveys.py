"""Facts about integer arrays that are not empty, each in one pass."""

import numpy as np

from xgpu._compiler.expression import call, cast, put
from xgpu._compiler.sweeps import assign, full, scatter
from xgpu._compiler.view import View
from xgpu._engine.primitive import primitive
from xgpu._primitives.reduce.folds import reduce, reduce_each
from xgpu._runtime.dtypes import INT32, INT64, UINT8, UINT32, DType, NDArray


def _widened(dtype: DType) -> DType:
    return INT32 if dtype.itemsize < 4 else dtype


def _host_extremes(*arrays: NDArray) -> NDArray:
    pairs = [np.array([x.min(), x.max()], _widened(x.dtype)) for x in arrays]
    for pair in pairs:
        pair[0] = ~pair[0]
    return np.array([pair.astype(INT64) for pair in pairs] if pairs[1:] else pairs)


@primitive(_host_extremes)
def extremes(*arrays: View) -> View:
    """For each array, the complement of its least element, and its greatest.

    Those of several arrays are wrapped to int64.
    """
    pairs = []
    for x in arrays:
        values = cast(x, _widened(x.dtype))
        pairs.append(reduce_each("maximum", [call("bitwise_invert", values), values], x))
    if len(pairs) == 1:
        return pairs[0].expand(0)
    out = View.empty(arrays[0].target, (len(pairs), 2), INT64)
    for row, pair in enumerate(pairs):
        assign(out.select(0, row), cast(pair, INT64))
    return out


@primitive(lambda x, words: np.uint32(np.unique(x).size))
def distinct_count(x: View, words: int) -> View:
    """Of values from 0 up to 32 times `words`."""
    seen, values = full(x.target, (words,), 0, UINT32), cast(x, UINT32)
    word = cast(call("bitwise_right_shift", values, np.uint32(5)), INT32)
    bit = call("bitwise_left_shift", np.uint32(1), call("bitwise_and", values, np.uint32(31)))
    scatter(put(seen, word, bit, method="atomic_or"), x.shape)
    ones = cast(call("bitwise_count", seen, dtype=UINT8), UINT32)
    return reduce(x.target, "add", ones, seen.shape, (0,))
