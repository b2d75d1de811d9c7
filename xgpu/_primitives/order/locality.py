"""Groups scattered indices by the part of their table that they fall in, with one radix pass.

A write at a random place of a table that is larger than the cache costs a sector read and written.
Once they are grouped, the writes to a sector meet in the cache.
"""

from typing import Any

import numpy as np

from xgpu._compiler.expression import call, cast, compare, constant
from xgpu._compiler.sweeps import contiguous, copy
from xgpu._compiler.view import View
from xgpu._engine.primitive import primitive
from xgpu._primitives.order.radix import as_bits, regroup
from xgpu._primitives.reduce.folds import reduce
from xgpu._runtime.adapters import DeviceInfo
from xgpu._runtime.dtypes import INT32, UINT32, NDArray

# Most GPUs have a smaller cache than this.
MIN_TABLE_BYTES = 48 << 20
# Writes must be at least this close on average, in bytes, for two to meet in a sector.
_MAX_SPACING = 16
SAMPLES = 256


def suits_grouping(info: DeviceInfo, indices: Any, values: Any, table_bytes: int) -> bool:
    """Whether it pays for vectors of indices and of values, if the indices are scattered."""
    return (
        MIN_TABLE_BYTES <= table_bytes <= _MAX_SPACING * indices.size
        and values.shape == indices.shape == (indices.size,)
        and values.dtype.itemsize in (4, 8)
        and 2 * SAMPLES <= indices.size <= info.max_binding_bytes // 8
    )


def _part_bits(extent: int) -> int:
    return max(0, (extent - 1).bit_length() - 8)


def _sample_step(size: int) -> int:
    """An odd one does not keep pace with rows, whose lengths are mostly even."""
    return (size // SAMPLES - 1) | 1


def _host_jumps(indices: NDArray, extent: int) -> Any:
    step = _sample_step(indices.size)
    pair = [indices[start::step][:SAMPLES] >> _part_bits(extent) for start in (0, 1)]
    return np.uint32(np.count_nonzero(pair[0] != pair[1]))


@primitive(_host_jumps)
def jumps(indices: View, extent: int) -> View:
    """Of `SAMPLES` indices from 0 up to an extent, how many are in another part than the next."""
    step, bits = _sample_step(indices.size), constant(_part_bits(extent), UINT32)
    pair = [indices.slice(0, start, start + SAMPLES * step, step) for start in (0, 1)]
    parts = [call("bitwise_right_shift", cast(x, UINT32), bits) for x in pair]
    return reduce(
        indices.target, "add", cast(compare("not_equal", *parts), UINT32), (SAMPLES,), (0,)
    )


@primitive(lambda indices, values, _: (indices.astype(INT32), values.copy()))
def grouped(indices: View, values: View, extent: int) -> tuple[View, View]:
    """Indices from 0 up to an extent, as int32, and their values, both in another order.

    Equal indices keep their order.
    """
    keys = contiguous(indices) if indices.dtype == INT32 else copy(indices, INT32)
    places, moved = [View.empty(x.target, x.shape, x.dtype) for x in (keys, values)]
    outs = {"out": places, "order": as_bits(moved)}
    regroup(keys, _part_bits(extent), as_bits(contiguous(values)), outs)
    return places, moved
