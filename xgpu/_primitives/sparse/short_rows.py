"""The product of two sparse matrices, for rows whose terms fit in workgroup memory.

One kernel sums the terms of each row, and counts its entries. It stores them with room for every
term, and a second kernel closes the gaps. Where that room is too much, the first runs twice.
"""

from typing import Any, NamedTuple

import numpy as np

from xgpu._compiler.draft import THREADS, Access
from xgpu._compiler.expression import call, cast, constant, coordinate
from xgpu._compiler.launch import launch, reads, writes
from xgpu._compiler.sweeps import assign, contiguous, copy, full, stored
from xgpu._compiler.view import View, ceil_div
from xgpu._engine.primitive import cast_host, primitive
from xgpu._engine.tensors import Layout
from xgpu._primitives.index.compact import read_last
from xgpu._primitives.order.scan import scan
from xgpu._primitives.order.search import searchsorted
from xgpu._runtime.adapters import DeviceInfo, unrolls_well
from xgpu._runtime.dtypes import INT32, NAMES, DType, NDArray
from xgpu._runtime.errors import Refusal, Refused

# The terms of a thread: where all rows are very short, and at most.
_FEW_ITEMS, _MAX_ITEMS = 4, 8
# Blocks of this many terms are sorted by counting, and then merged.
_BLOCK = 32
_MAX_SPARE_BYTES = 1 << 29


def _max_items(info: DeviceInfo, dtype: DType) -> int:
    each = THREADS * (4 + max(4, dtype.itemsize)) + THREADS // 8
    return min(_MAX_ITEMS, info.max_workgroup_bytes // each)


def max_row(info: DeviceInfo, dtype: DType) -> int:
    """The most terms of a short row."""
    return _max_items(info, dtype) * THREADS * 3 // 4


class _Tiles(NamedTuple):
    """A tile has the rows whose first term is among the next `step`."""

    rows: int
    entries: int
    terms: int
    longest: int
    items: int

    @property
    def step(self) -> int:
        return self.items * THREADS + 1 - self.longest

    @property
    def number(self) -> int:
        return ceil_div(self.terms, self.step)

    @property
    def parts(self) -> dict[str, int]:
        """The lengths of the index arrays. They share a table, and so take one binding."""
        by_row = dict.fromkeys(("starts", "by_row"), self.rows + 1)
        return (
            by_row
            | dict.fromkeys(("by_entry", "shifts"), self.entries)
            | {"bounds": self.number + 1}
        )

    def split(self, table: View) -> dict[str, View]:
        views, start = {}, 0
        for name, length in self.parts.items():
            views[name] = table.slice(0, start, start + length)
            start += length + -length % 4
        return views


@primitive()
def _table(tiles: _Tiles, starts: View, by_row: View, by_entry: View, sources: View) -> View:
    size = sum([length + -length % 4 for length in tiles.parts.values()])
    table = View.empty(starts.target, (size,), INT32)
    parts, firsts = tiles.split(table), cast(by_entry.slice(0, 0, -1), INT32)
    cuts = call("multiply", cast(coordinate(-1), by_row.dtype), constant(tiles.step, by_row.dtype))
    cuts = call("minimum", cuts, constant(tiles.terms, by_row.dtype))
    bounds = searchsorted(by_row, stored(starts.target, cuts, (tiles.number + 1,)), dtype=INT32)
    assign(parts["starts"], starts)
    assign(parts["by_row"], cast(by_row, INT32))
    assign(parts["by_entry"], firsts)
    assign(parts["shifts"], call("subtract", sources, firsts))
    assign(parts["bounds"], bounds)
    return table


def _launch(phase: str, tiles: _Tiles, dtype: DType, given: list[View], **own: Access) -> None:
    table, a, b, indices = map(contiguous, given)
    operands = tiles.split(table) | {"a": a, "b": b, "indices": indices}
    launch(
        "sparse/short_rows",
        {"phase": phase, "T": NAMES[dtype], "A": NAMES[a.dtype], "B": NAMES[b.dtype]}
        | {"items": tiles.items, "block": _BLOCK}
        | {"unrolled": unrolls_well(table.target.info, dtype)},
        {name: reads(view) for name, view in operands.items()} | own,
        {"longest": tiles.longest},
        groups=tiles.number,
        cost=tiles.terms * 64,
        trusted=True,
    )


def _outputs(like: View, count: int, dtype: DType) -> dict[str, View]:
    kinds = {"out": dtype, "out_indices": INT32}
    return {name: View.empty(like.target, (count,), each) for name, each in kinds.items()}


@primitive()
def _counted(
    tiles: _Tiles, dtype: DType, keeps: bool, others: View | None, *given: View
) -> tuple[View, ...]:
    """The `indptr`; and if it `keeps` them, the values and the indices with gaps."""
    counts = full(given[0].target, (tiles.rows,), 0, INT32) if others is None else copy(others)
    kept = _outputs(counts, tiles.terms, dtype) if keeps else {}
    own = {name: writes(view) for name, view in kept.items()}
    _launch("both" if keeps else "count", tiles, dtype, [*given], counts=writes(counts), **own)
    return scan("add", counts, 0, initial=True), *kept.values()


@primitive()
def _entries(
    tiles: _Tiles, dtype: DType, indptr: View, count: int, *given: View
) -> tuple[View, ...]:
    outs = _outputs(indptr, count, dtype)
    if count:
        own = {name: writes(view) for name, view in outs.items()}
        _launch("store", tiles, dtype, [*given], indptr=reads(indptr), **own)
    return (*outs.values(),)


@primitive()
def _closed(
    tiles: _Tiles, table: View, indptr: View, count: int, values: View, indices: View
) -> tuple[View, ...]:
    parts, outs = tiles.split(table), _outputs(indptr, count, values.dtype)
    given = {name: parts[name] for name in ("by_row", "bounds")}
    given |= {"indptr": indptr, "values": values, "indices": indices}
    launch(
        "sparse/closing",
        {},
        {name: reads(view) for name, view in given.items()}
        | {name: writes(view) for name, view in outs.items()},
        {},
        groups=tiles.number if count else 0,
        trusted=True,
    )
    return (*outs.values(),)


def _on_host(
    a: NDArray,
    starts: NDArray,
    b: NDArray,
    indices: NDArray,
    by_row: NDArray,
    by_entry: NDArray,
    sources: NDArray,
    terms: int,
    longest: int,
    others: NDArray | None,
    dtype: DType,
) -> tuple[NDArray, ...]:
    counts, height = np.diff(by_entry), by_row.size - 1
    places = (sources - by_entry[:-1]).repeat(counts) + np.arange(terms)
    values = cast_host(a, dtype).repeat(counts) * cast_host(b, dtype)[places]
    rows, cols = np.arange(height).repeat(np.diff(by_row)), indices[places]
    order = (rows << 32 | cols).argsort(stable=True)
    cols = cols[order]
    (firsts,) = (np.diff(cols, prepend=-1) | np.diff(rows, prepend=-1)).nonzero()
    sums = np.add.reduceat(values[order], firsts, dtype=dtype)
    firsts, sums = firsts[sums != 0], sums[sums != 0]
    gaps = np.zeros(height, INT32) if others is None else others
    lengths = np.bincount(rows[firsts], minlength=height) + gaps
    indptr = np.cumulative_sum(lengths, dtype=INT32, include_initial=True)
    out, out_indices = np.zeros(indptr[-1], dtype), np.zeros(indptr[-1], INT32)
    places = np.arange(sums.size) + gaps.cumsum()[rows[firsts]]
    out[places], out_indices[places] = sums, cols[firsts]
    return out, indptr, out_indices


def _size(*forms: Any) -> float:
    return max([form.size if type(form) is Layout else form for form in forms[:8]])


@primitive(_on_host, composite=True, size=_size)
def short_product(
    a: View,
    starts: View,
    b: View,
    indices: View,
    by_row: View,
    by_entry: View,
    sources: View,
    terms: int,
    longest: int,
    others: View | None,
    dtype: DType,
) -> tuple[View, ...]:
    """The values, the `indptr` and the indices of a canonical product with no zeros.

    `starts` is the `indptr` of the left matrix, and `indices` are those of the right one. `by_row`
    and `by_entry` count the terms before each row and entry on the left, whose first term is with
    the entry `sources` on the right. A row with no terms gets room for `others` entries, which the
    caller writes. It gives nothing if the arrays span more buffers than a kernel can bind.
    """
    items = _max_items(a.target.info, dtype)
    if 3 * longest <= _FEW_ITEMS * THREADS:
        items = min(items, _FEW_ITEMS)
    tiles = _Tiles(starts.size - 1, a.size, terms, longest, items)
    try:
        given = _table(tiles, starts, by_row, by_entry, sources), a, b, indices
        spare = terms * (dtype.itemsize + INT32.itemsize)
        keeps = spare <= min(_MAX_SPARE_BYTES, a.target.segment_bytes)
        indptr, *kept = _counted(tiles, dtype, keeps, others, *given)
        count = read_last(indptr)
        if not keeps:
            out, out_indices = _entries(tiles, dtype, indptr, count, *given)
        elif count == terms and others is None:
            out, out_indices = kept
        else:
            out, out_indices = _closed(tiles, given[0], indptr, count, *kept)
    except Refused as refused:
        if refused.refusal is not Refusal.TOO_LARGE:
            raise
        return ()
    return out, indptr, out_indices
