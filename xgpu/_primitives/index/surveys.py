"""Facts about arrays that are not empty, each in one pass."""

import numpy as np

from xgpu._compiler.draft import THREADS
from xgpu._compiler.expression import Scalar, call, cast, compare
from xgpu._compiler.launch import atomics, launch, reads
from xgpu._compiler.splitting import Walk
from xgpu._compiler.sweeps import assign, contiguous, full
from xgpu._compiler.view import View, ceil_div
from xgpu._engine.primitive import primitive
from xgpu._primitives.reduce.folds import reduce, reduce_each
from xgpu._runtime.dtypes import INT32, INT64, NAMES, UINT8, UINT32, DType, NDArray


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


def marks(x: View, words: int, least: Scalar) -> View:
    """A bit for each of some integers from the uint32 `least`: whether it is in `x`."""
    seen = full(x.target, (words,), 0, UINT32)
    launch(
        "index/marks",
        {"T": NAMES[x.dtype]},
        {"x": reads(contiguous(x), wide=True), "marks": atomics(seen)},
        {"size": x.size},
        groups=ceil_div(x.size, 4 * THREADS),
        scalars={"least": least},
        walk=Walk({"x": 4 * THREADS}),
    )
    return seen


@primitive(lambda x, words: np.uint32(np.unique(x).size))
def distinct_count(x: View, words: int) -> View:
    """Of values from 0 up to 32 times `words`."""
    ones = cast(call("bitwise_count", marks(x, words, np.uint32(0)), dtype=UINT8), UINT32)
    return reduce(x.target, "add", ones, (words,), (0,))


def host_turns(x: NDArray) -> NDArray:
    earlier, later = x[:-1], x[1:]
    counts = np.count_nonzero(earlier <= later), np.count_nonzero(earlier >= later)
    return np.array([count < later.size for count in counts], UINT32)


@primitive(host_turns)
def turns(x: View) -> View:
    """Whether a real vector of two or more ever falls, and whether it ever rises. NaN does both."""
    earlier, later = x.slice(0, 0, -1), x.slice(0, 1, None)
    keeps = [compare(name, earlier, later) for name in ("less_equal", "greater_equal")]
    return reduce_each("maximum", [cast(call("logical_not", own), UINT32) for own in keeps], later)
