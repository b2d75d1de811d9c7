"""`bincount`, and `repeat`, whose counts are read back to give the shape and to be checked."""

from typing import Any

import numpy as np

from xgpu._compiler.expression import Node, Position, call, cast
from xgpu._compiler.sweeps import copy, stored
from xgpu._compiler.view import MAX_ELEMENTS, View
from xgpu._engine.composites import read_item
from xgpu._engine.primitive import primitive
from xgpu._primitives.index.compact import read_last
from xgpu._primitives.index.selection import select
from xgpu._primitives.order.bins import sum_bins
from xgpu._primitives.order.scan import scan
from xgpu._primitives.order.search import searchsorted
from xgpu._primitives.order.tallies import count_bins
from xgpu._primitives.reduce.statistics import total
from xgpu._runtime.dtypes import INT32, UINT64, NDArray


def _capped(counts: View) -> Node:
    """Counts as uint64, where a negative or huge one is just past what an array can hold."""
    return call("minimum", cast(counts, UINT64), np.uint64(MAX_ELEMENTS + 1))


def _require_non_negative(name: str, counts: Any) -> None:
    if counts.size:
        on_device = isinstance(counts, View)
        least = (
            read_item(total(counts, (0,), False, "minimum", counts.dtype))
            if on_device
            else counts.min()
        )
        if least < 0:
            raise ValueError(f"{name} must not be negative, not {least}")


@primitive()
def _ends(times: View) -> View:
    return scan("add", stored(times.target, _capped(times), times.shape), 0)


@primitive()
def _repeated(x: View, ends: View, axis: int, count: int) -> View:
    places = stored(x.target, Position((1,)), (count,))
    return select(x, axis, searchsorted(copy(ends, INT32), places, right=True, dtype=INT32))


def _host_repeat(x: NDArray, times: NDArray, axis: int) -> NDArray:
    _require_non_negative("repeat: repeats", times)
    # NumPy writes out of bounds if their sum wraps around.
    if times.sum(dtype=np.float64) >= 2**62:
        raise ValueError(f"repeat: the repeats add up to more than {2**62:,}")
    return np.repeat(x, times.astype(np.int64), axis)


@primitive(_host_repeat, composite=True)
def repeat(x: View, times: View, axis: int) -> View:
    ends = _ends(times)
    count = read_last(ends)
    if count > MAX_ELEMENTS:
        _require_non_negative("repeat: repeats", times)
        raise ValueError(f"repeat: the repeats add up to more than {MAX_ELEMENTS:,}")
    return _repeated(x, ends, axis, count)


def _host_bincount(x: NDArray, bins: int, weights: NDArray | None = None) -> NDArray:
    counts = np.bincount(x.astype(np.int64, copy=False), weights, bins)
    return counts if weights is None else counts.astype(weights.dtype, copy=False)


@primitive(_host_bincount, size=lambda x, bins, *_: max(x.size, bins))
def bincount(x: View, bins: int, weights: View | None = None) -> View:
    """Each element of `x` is known to be a bin's number."""
    return count_bins(x, bins) if weights is None else sum_bins(x, weights, bins)
