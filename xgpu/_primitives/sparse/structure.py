"""The index work of sparse matrices. All indices are int32, and none is negative."""

import numpy as np

from xgpu._compiler.draft import THREADS
from xgpu._compiler.expression import call, compare, coordinate, pick
from xgpu._compiler.launch import launch, reads, writes
from xgpu._compiler.splitting import Walk
from xgpu._compiler.sweeps import contiguous, copy, is_packed, stored
from xgpu._compiler.view import View, ceil_div
from xgpu._engine.primitive import c_order_copy, primitive
from xgpu._primitives.index.compact import positions, read_last, tile_ends
from xgpu._primitives.order.search import searchsorted
from xgpu._primitives.order.sort import sort_with_indices
from xgpu._runtime.dtypes import BOOL, INT32, NDArray
from xgpu._runtime.errors import Refused

_OWNERS_TILE = 8 * THREADS


def _ramp(like: View, count: int) -> View:
    return stored(like.target, coordinate(-1), (count,))


@primitive(
    lambda table, values: table.searchsorted(values).astype(np.int32),
    size=lambda table, values: values.size,
)
def count_below(table: View, values: View) -> View:
    """How many elements of an ascending table are less than each value."""
    return searchsorted(table, values, dtype=INT32)


@primitive(
    lambda indptr, count: np.repeat(np.arange(indptr.size - 1, dtype=np.int32), np.diff(indptr)),
    size=lambda indptr, count: max(indptr.size, count),
)
def rows_of(indptr: View, count: int) -> View:
    """The row of each of the `count` entries, from an `indptr` that runs from 0 to that."""
    out = View.empty(indptr.target, (count,), INT32)
    try:
        launch(
            "sparse/owners",
            {},
            {"indptr": reads(contiguous(indptr)), "out": writes(out, wide=True)},
            {"size": count, "rows": indptr.size - 1},
            groups=ceil_div(count, _OWNERS_TILE),
            cost=4 * out.nbytes,
            trusted=True,
            walk=Walk({"out": _OWNERS_TILE}),
        )
    except Refused:
        # The general search takes a table that spans any number of buffers.
        return searchsorted(indptr.slice(0, 1, None), _ramp(indptr, count), right=True, dtype=INT32)
    return out


def _host_indptr(rows: NDArray, extent: int) -> NDArray:
    counts = np.bincount(rows, minlength=extent)
    return np.cumulative_sum(counts, dtype=np.int32, include_initial=True)


@primitive(_host_indptr, size=lambda rows, extent: max(rows.size, extent + 1))
def indptr_of(rows: View, extent: int) -> View:
    """Where each row starts among entries whose rows ascend, and where the last one ends."""
    return searchsorted(rows, _ramp(rows, extent + 1), dtype=INT32)


def _host_locate(rows: NDArray, cols: NDArray, indptr: NDArray, indices: NDArray) -> NDArray:
    low, end = indptr[rows].astype(np.int64), indptr[rows + 1]
    for bit in reversed(range(int((end - low).max()).bit_length())):
        beyond = low + (1 << bit)
        passed = (beyond <= end) & (indices.take(beyond - 1, mode="clip") < cols)
        low = np.where(passed, beyond, low)
    is_found = (low < end) & (indices.take(low, mode="clip") == cols)
    return np.where(is_found, low, ~low).astype(np.int32)


@primitive(_host_locate, size=lambda rows, *_: rows.size)
def locate(rows: View, cols: View, indptr: View, indices: View) -> View:
    """The position of each place among sorted rows, or `~position` for where it would be."""
    rows, cols = [x if x.is_contiguous else copy(x) for x in (rows, cols)]
    out = View.empty(rows.target, rows.shape, INT32)
    given = {"rows": rows, "cols": cols, "indptr": indptr, "indices": indices}
    launch(
        "sparse/locate",
        {},
        {**{name: reads(x) for name, x in given.items()}, "out": writes(out)},
        {"size": out.size},
        groups=ceil_div(out.size, THREADS),
        cost=12 * out.nbytes,
        trusted=True,
        walk=Walk(dict.fromkeys(("rows", "cols", "out"), THREADS)),
    )
    return out


@primitive(
    lambda x, found: np.where(found >= 0, x.take(found, mode="clip"), x.dtype.type(0)),
    size=lambda x, found: found.size,
)
def take_found(x: View, found: View) -> View:
    """The elements of a vector that is not empty, with zero for each negative position."""
    value = pick(x, call("maximum", found, np.int32(0)))
    node = call("where", compare("less", found, np.int32(0)), x.dtype.type(0), value)
    return stored(x.target, node, found.shape)


def _host_ordered(keys: NDArray, bits: int) -> tuple[NDArray, NDArray]:
    order = keys.argsort(stable=True).astype(np.int32)
    return keys[order], order


@primitive(_host_ordered)
def ordered(keys: View, bits: int) -> tuple[View, View]:
    """Keys of at most so many bits in ascending order, and the stable order that gives that."""
    return sort_with_indices(keys, dtype=INT32, bits=bits)


@primitive()
def _positions(mask: View, ends: View, count: int) -> View:
    return positions(mask, ends, count)


@primitive(lambda mask: np.flatnonzero(mask).astype(np.int32), composite=True)
def true_positions(mask: View) -> View:
    """Where a vector of bools holds. The count is read back."""
    mask = mask if is_packed(mask) else c_order_copy(mask, BOOL)
    ends = tile_ends(mask)
    return _positions(mask, ends, read_last(ends))
