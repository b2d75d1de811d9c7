"""Steps on vectors of int32 indices that are known to be in range, and so take no check."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.operands import compute
from xgpu._compiler.view import checked_size
from xgpu._engine.devices import Device
from xgpu._engine.replay import replaying_on_device
from xgpu._primitives.index.selection import select, write_selected
from xgpu._primitives.sparse import structure
from xgpu._primitives.sparse.segments import reduce_segments
from xgpu._runtime.dtypes import INT32, INT64

OP = "sparse"
"""The name under which these steps show in a profile."""

_Function = TypeVar("_Function", bound=Callable[..., Any])


def formula(function: _Function) -> _Function:
    """For a function of arrays and numbers with no state. A repeated call skips its Python."""
    return replaying_on_device(function, Array)


def ramp(count: int, device: Device) -> Array:
    checked_size((count,))
    return xp.arange(count, dtype=INT32, device=device)


def zeros(count: int, device: Device, dtype: Any = INT32) -> Array:
    checked_size((count,))
    return xp.zeros(count, dtype=dtype, device=device)


def take(x: Array, *indices: Array) -> Array:
    """`x` with its first axes indexed."""
    if not indices[0].size:
        shape = np.broadcast_shapes(*[each.shape for each in indices]) + x.shape[len(indices) :]
        return xp.zeros(shape, dtype=x.dtype, device=x.device)
    return compute(OP, select, x, 0, *indices)


def take_found(x: Array, positions: Array) -> Array:
    """The elements of a vector, with zero for each negative position."""
    if not x.size or not positions.size:
        return xp.zeros(positions.shape, dtype=x.dtype, device=x.device)
    return compute(OP, structure.take_found, x, positions)


def put(x: Array, values: Any, *indices: Array) -> Array:
    """`x`, after a write to places that all differ, or of one NumPy scalar."""
    if indices[0].size:
        compute(OP, write_selected, x, values, 0, True, *indices)
    return x


def fold_rows(data: Array, indptr: Array, operation: str, dtype: Any = None) -> Array:
    """Each row's values combined in a fixed order, or zero if it has none."""
    dtype = data.dtype if dtype is None else dtype
    if not data.size or indptr.size == 1:
        return zeros(indptr.size - 1, data.device, dtype)
    return compute(OP, reduce_segments, data, indptr, operation, dtype)


def true_positions(mask: Array) -> Array:
    """Where a vector of bools holds. This waits for the device."""
    return compute(OP, structure.true_positions, mask) if mask.size else zeros(0, mask.device)


def count_below(table: Array, values: Array) -> Array:
    """How many elements of an ascending table are less than each value."""
    if not table.size or not values.size:
        return xp.zeros_like(values)
    return compute(OP, structure.count_below, table, values)


def rows_of(indptr: Array, count: int) -> Array:
    """The row of each of the `count` entries."""
    checked_size((count,))
    return compute(OP, structure.rows_of, indptr, count) if count else zeros(0, indptr.device)


def indptr_of(rows: Array, extent: int) -> Array:
    """Where each row starts among entries whose rows ascend, and where the last one ends."""
    checked_size((extent + 1,))
    if not rows.size:
        return zeros(extent + 1, rows.device)
    return compute(OP, structure.indptr_of, rows, extent)


@formula
def _laid_out(starts: Array, stops: Array) -> tuple[Array, Array, Array]:
    """Where each range goes, how far that is from where it starts, and their total length."""
    lengths = stops - starts
    indptr = xp.cumulative_sum(lengths, dtype=INT32, include_initial=True)
    return indptr, starts - indptr[:-1], lengths.sum(dtype=INT64)


@formula
def _members(indptr: Array, shifts: Array, count: int) -> tuple[Array, Array]:
    owners = rows_of(indptr, count)
    return owners, ramp(count, indptr.device) + take(shifts, owners)


def concatenated_ranges(starts: Array, stops: Array) -> tuple[Array, Array, Array]:
    """Where each range starts in their concatenation, each element's range, and the elements.

    Their count is read, and held to the limit.
    """
    indptr, shifts, count = _laid_out(starts, stops)
    return indptr, *_members(indptr, shifts, checked_size((int(count),)))


@formula
def spans(indptr: Array, rows: Array) -> tuple[Array, Array]:
    """Where each of some rows starts and stops."""
    return take(indptr, rows), take(indptr[1:], rows)


def ordered(keys: Array, extent: int) -> tuple[Array, Array]:
    """Keys below an extent in ascending order, and the stable order that gives that."""
    if not keys.size:
        return keys, keys
    bits = max((extent - 1).bit_length(), 1)
    return compute(OP, structure.ordered, keys, bits + -bits % 8)


@formula
def ordered_pairs(rows: Array, cols: Array, shape: tuple[int, int]) -> tuple[Array, Array, Array]:
    """The rows and the columns in a stable order by row and then by column, and that order.

    A sort takes a pass for each byte, so the row's low bits fill up the column's last byte. That
    makes five passes over 32-bit keys for a million rows and columns.
    """
    row_bits, col_bits = [(extent - 1).bit_length() for extent in shape]
    room = 31 - col_bits
    spare = row_bits if row_bits <= room else min(-col_bits % 8, room)
    low, order = ordered((rows & ((1 << spare) - 1)) << col_bits | cols, 1 << (spare + col_bits))
    high: Any = 0
    if spare < row_bits:
        high, again = ordered(take(rows, order) >> spare, 1 << (row_bits - spare))
        low, order = take(low, again), take(order, again)
    return high << spare | low >> col_bits, low & ((1 << col_bits) - 1), order
