"""Folds ragged segments. Their terms are given, or are those of a CSR matrix times a dense one.

The work is cut into tiles that hold equally many rows and entries together, so its balance does not
depend on the lengths of the rows. docs/internals/sparse.md explains the kernels.
"""

from collections.abc import Hashable
from copy import copy as shallow_copy
from functools import lru_cache
from math import prod
from typing import Any, NamedTuple

import numpy as np

from xgpu._compiler.binding import bindings_of
from xgpu._compiler.draft import THREADS, Access, Parameter
from xgpu._compiler.expression import Node, call, cast, compare, constant
from xgpu._compiler.launch import launch, reads, writes
from xgpu._compiler.splitting import halves, runs
from xgpu._compiler.sweeps import assign, copy, full, is_packed, stored
from xgpu._compiler.view import View, ceil_div, next_power_of_two
from xgpu._engine.primitive import cast_host, primitive
from xgpu._engine.tensors import Layout
from xgpu._primitives.index.selection import select
from xgpu._runtime.adapters import compiles_slowly, unrolls_well
from xgpu._runtime.dtypes import INT32, NAMES, UINT32, DType, NDArray
from xgpu._runtime.errors import Refusal, Refused

# The bytes of terms that each thread of staged.wgsl puts in workgroup memory.
_STAGED_BYTES = 32
_MAX_STAGED_WIDTH = 2
# Longer rows repay the folding of blocks.
_MAX_PLAIN_ROW = 32
# The columns that neighbouring threads of walked.wgsl take, unless the tiles are few.
_SLAB = 64
_WALKED_TILES = 32, 1024
# Walked tiles grow until they have about this many columns between them.
_WALKED_COLUMNS = 1 << 23
# The columns that fill a sector of memory, and the most tails that a thread then joins.
_CARRY_LANES, _MAX_CARRY_STEPS = 8, 256
# On the host, NumPy has done with this many terms before SciPy has made its matrix.
_MAX_NUMPY_TERMS = 4096


class Tiling(NamedTuple):
    tile: int
    """The rows and entries in a tile."""
    slack: int
    """A row with no more entries than this is never cut."""
    is_staged: bool


def tiling_of(items: int, width: int, dtype: DType) -> Tiling:
    """For rows and entries that number `items` together, and results of `width` columns."""
    if width <= _MAX_STAGED_WIDTH:
        capacity = THREADS * _STAGED_BYTES // max(4, dtype.itemsize)
        return Tiling(capacity - capacity // 8, capacity // 8, True)
    tile, most = _WALKED_TILES
    while tile < most and items * width > tile * _WALKED_COLUMNS:
        tile *= 2
    return Tiling(tile, tile, False)


def length_class(longest: int, tiling: Tiling) -> int:
    """A bound on the rows' lengths that leads to the same kernels, and that many matrices share."""
    short = min(_MAX_PLAIN_ROW, tiling.slack)
    return short if longest <= short else next_power_of_two(longest)


def _line(x: View, dtype: DType) -> View:
    return x if x.dtype == dtype and x.is_contiguous else copy(x, dtype)


def _host_partition(indptr: NDArray, entries: int, tiling: Tiling) -> NDArray:
    rows = indptr.size - 1
    place = np.append(np.arange(0, rows + entries, tiling.tile), rows + entries)
    row = np.searchsorted(indptr[1:] + np.arange(rows), place)
    entry, start, stop = place - row, indptr[row], indptr[np.minimum(row + 1, rows)]
    is_inside = (place > 0) & (row < rows)
    has_ended = is_inside & (entry == stop)
    is_moved = is_inside & ~has_ended & (stop - start <= tiling.slack)
    entry = np.where(is_moved, np.minimum(entry, start), entry)
    return np.stack([row + has_ended, entry], 1).astype(UINT32)


@primitive(_host_partition)
def partition(indptr: View, entries: int, tiling: Tiling) -> View:
    """The row and the entry at which each tile starts, and then those at which the last ends."""
    rows = indptr.size - 1
    tiles = ceil_div(rows + entries, tiling.tile)
    bounds = View.empty(indptr.target, (tiles + 1, 2), UINT32)
    launch(
        "sparse/partition",
        {},
        {"indptr": reads(_line(indptr, INT32)), "bounds": writes(bounds)},
        {"rows": rows, "entries": entries, "tiles": tiles}
        | {"tile": tiling.tile, "slack": tiling.slack},
        groups=ceil_div(tiles + 1, THREADS),
        cost=bounds.nbytes * 128,
        trusted=True,
    )
    return bounds


class _Segments(NamedTuple):
    """Term `e` is row `e` of `x`; or, with `entries`, `data[e]` times row `indices[e]` of it."""

    operation: str
    indptr: View
    x: View
    entries: dict[str, View]
    tiling: Tiling
    longest: int

    @property
    def along(self) -> list[View]:
        """The views that have a row for each term."""
        return [*self.entries.values()] or [self.x]


def _launch(s: _Segments, bounds: View, out: View) -> None:
    x, info, dtype, (rows, width) = s.x, out.target.info, out.dtype, out.shape
    tiles, terms = bounds.shape[0] - 1, s.along[0].shape[0]
    has_pieces = tiles > 1 and s.longest > s.tiling.slack
    common: dict[str, Hashable] = {"T": NAMES[dtype], "operation": s.operation}
    constants = common | {"X": NAMES[x.dtype], "has_pieces": has_pieces}
    constants["A"] = NAMES[s.entries["data"].dtype] if s.entries else None
    extents: dict[str, Parameter] = {"rows": rows, "width": width, "tiles": tiles}
    extents["out_strides"] = out.strides
    structure = {"indptr": reads(s.indptr), "bounds": reads(bounds)}
    accesses: dict[str, Access] = {name: reads(view) for name, view in s.entries.items()}
    if has_pieces:
        pieces = View.empty(out.target, (tiles, 2, width), dtype)
        accesses["pieces"] = writes(pieces)
    if s.tiling.is_staged:
        template, wide, groups, grid = "staged", False, tiles * width, {}
        constants["items"] = (s.tiling.tile + s.tiling.slack) // THREADS
        constants["levels"] = 2 if s.longest > _MAX_PLAIN_ROW else 0
        constants["unrolled"] = unrolls_well(info, dtype)
    else:
        span = 1 if compiles_slowly(info, dtype) else 4
        wide = span == 4 and x.strides[1] == 1 and (x.offset | x.strides[0] | width) % 4 == 0
        lanes = min(max(_SLAB // span, THREADS // tiles), ceil_div(width, span))
        grid = {"lanes": lanes, "slab_groups": ceil_div(tiles * lanes, THREADS)}
        template, groups = "walked", grid["slab_groups"] * ceil_div(width, lanes * span)
        by_quads = span == 4 and bool(s.entries) and all(map(is_packed, s.entries.values()))
        constants |= {"span": span, "wide": wide, "by_quads": by_quads}
        accesses |= {name: reads(view, wide=by_quads) for name, view in s.entries.items()}
    launch(
        f"sparse/{template}",
        constants,
        accesses | structure | {"x": reads(x, wide=wide), "out": writes(out, wide=wide)},
        extents | grid | {"x_strides": x.strides},
        groups=groups,
        cost=terms * width * x.dtype.itemsize
        + sum([view.nbytes for view in (s.indptr, out, *s.entries.values())]),
        trusted=True,
    )
    if has_pieces:
        steps = s.longest // s.tiling.tile * _CARRY_LANES // THREADS
        is_wide = not s.tiling.is_staged and steps <= _MAX_CARRY_STEPS
        lanes = max(_CARRY_LANES, THREADS // next_power_of_two(tiles)) if is_wide else 1
        slabs = ceil_div(width, lanes)
        launch(
            "sparse/carries",
            common,
            structure | {"pieces": reads(pieces), "out": writes(out)},
            extents | {"tile": s.tiling.tile, "lanes": lanes, "slabs": slabs},
            groups=ceil_div(tiles * lanes, THREADS) * slabs,
            cost=pieces.nbytes,
            trusted=True,
        )


def _by_columns(s: _Segments, out: View) -> None:
    middle = out.shape[1] // 2
    for start, stop in ((0, middle), (middle, out.shape[1])):
        part = View.empty(out.target, (out.shape[0], stop - start), out.dtype)
        _fold(s._replace(x=copy(s.x.slice(1, start, stop))), part)
        assign(out.slice(1, start, stop), part)


def _by_terms(s: _Segments, ranges: list[tuple[int, int]], out: View) -> None:
    parts = [View.empty(out.target, out.shape, out.dtype) for _ in ranges]
    is_empty: list[Node] = []
    for part, (start, stop) in zip(parts, ranges, strict=True):
        low, high = constant(start, INT32), constant(stop, INT32)
        within = call("minimum", call("maximum", s.indptr, low), high)
        indptr = stored(out.target, call("subtract", within, low), s.indptr.shape)
        entries = {name: view.slice(0, start, stop) for name, view in s.entries.items()}
        x = s.x if entries else s.x.slice(0, start, stop)
        _fold(s._replace(indptr=indptr, x=x, entries=entries), part)
        column = indptr.expand(1)
        is_empty.append(compare("equal", column.slice(0, 1, None), column.slice(0, 0, -1)))
    both = call("where", is_empty[1], parts[0], call(s.operation, *parts))
    assign(out, call("where", is_empty[0], parts[1], both))


def _halves(refused: Refused, views: list[View]) -> list[tuple[int, int]]:
    """Of their first axis. The cut is between two buffers, for views that start with one."""
    count, lines = views[0].shape[0], [view.permute([0]) for view in views]
    ranges = runs(views[0].target, count, max([view.dtype.itemsize for view in views]))
    middle = ranges[len(ranges) // 2][0]
    return [(0, middle), (middle, count)] if middle else halves(refused, (count,), lines)[1]


def _in_parts(refused: Refused, s: _Segments, out: View) -> None:
    """Halves whichever operands span the most buffers."""
    by_row, by_term = bindings_of([s.indptr, out]), bindings_of(s.along)
    if out.shape[1] > 1 and max(out.base.segments, s.x.base.segments) > 1:
        _by_columns(s, out)
    elif s.entries and bindings_of([s.x]) > 1:
        gathered = select(s.x, 0, s.entries["indices"])
        factors = [cast(x, out.dtype) for x in (s.entries["data"].expand(1), gathered)]
        terms = stored(out.target, call("multiply", *factors), gathered.shape)
        _fold(s._replace(x=terms, entries={}), out)
        assign(out, call("add", out, out.dtype.type(0)))
    elif by_row - 2 > by_term - len(s.along):
        for start, stop in _halves(refused, [out, s.indptr.slice(0, 1, None)]):
            _fold(s._replace(indptr=s.indptr.slice(0, start, stop + 1)), out.slice(0, start, stop))
    else:
        _by_terms(s, _halves(refused, s.along), out)


def _fold(s: _Segments, out: View, bounds: View | None = None) -> None:
    try:
        _launch(s, bounds or partition(s.indptr, s.along[0].shape[0], s.tiling), out)
    except Refused as refused:
        if refused.refusal is not Refusal.TOO_LARGE:
            raise
        _in_parts(refused, s, out)


def _columns(x: View) -> View:
    return x if x.ndim == 2 else x.expand(1)


def host_segments(values: NDArray, indptr: NDArray, operation: str, dtype: DType) -> NDArray:
    out = np.zeros((indptr.size - 1, *values.shape[1:]), dtype)
    (filled,) = (indptr[1:] > indptr[:-1]).nonzero()
    if filled.size:
        terms, starts = cast_host(values[: indptr[-1]], dtype), indptr[filled].astype(np.intp)
        out[filled] = getattr(np, operation).reduceat(terms, starts, 0, dtype)
    return out


def _segments_size(values: Layout, indptr: Layout, *_: Any) -> float:
    return max(values.size, indptr.size * prod(values.shape[1:]))


@primitive(host_segments, size=_segments_size)
def reduce_segments(values: View, indptr: View, operation: str, dtype: DType) -> View:
    """The fold of `values[indptr[i]:indptr[i + 1]]` for each `i`, or zero if that is empty.

    `values` has one axis or two, and `indptr` ascends within its length. `operation` names a ufunc
    that may be regrouped, and `dtype` is not float16.
    """
    x, rows = _columns(values), indptr.size - 1
    (terms, width), target = x.shape, x.target
    if not (rows and x.size):
        return full(target, (rows, *values.shape[1:]), 0, dtype)
    is_by_columns = abs(x.strides[0]) < abs(x.strides[1]) and terms >= THREADS
    tiling = tiling_of(rows + terms, 1 if is_by_columns else width, dtype)
    shape = (width, rows) if is_by_columns else (rows, width)
    out = View.empty(target, shape, dtype)
    out, indptr = out.mT if is_by_columns else out, _line(indptr, INT32)
    _fold(_Segments(operation, indptr, x, {}, tiling, terms), out)
    return out if values.ndim == 2 else out.select(1, 0)


@lru_cache(maxsize=16)
def _blank(shape: tuple[int, int]) -> Any:
    from scipy.sparse import csr_array

    matrix = csr_array(shape)
    matrix.indptr = None
    return matrix


def _host_product(
    data: NDArray, indices: NDArray, indptr: NDArray, _: Any, x: NDArray, dtype: DType, *__: Any
) -> NDArray:
    data, x = cast_host(data, dtype), cast_host(x, dtype)
    if data.size * prod(x.shape[1:]) <= _MAX_NUMPY_TERMS:
        terms = x.take(indices, 0) * (data if x.ndim == 1 else data[:, None])
        return host_segments(terms, indptr, "add", dtype) + dtype.type(0)
    # SciPy's constructor would check the structure again, which takes longer than the product.
    matrix = shallow_copy(_blank((indptr.size - 1, len(x))))
    matrix.data, matrix.indices, matrix.indptr = data, indices, indptr
    return matrix @ x


def _product_size(data: Layout, _: Any, indptr: Layout, __: Any, x: Layout, *___: Any) -> float:
    return max(data.size, x.size, indptr.size * prod(x.shape[1:]))


@primitive(_host_product, size=_product_size)
def csr_product(
    data: View,
    indices: View,
    indptr: View,
    bounds: View,
    x: View,
    dtype: DType,
    tiling: Tiling,
    longest: int,
) -> View:
    """A well-formed CSR matrix times `x`, which has one axis or two.

    `bounds` is its `partition` by this tiling, and no row is longer than `longest`.
    """
    shape = (indptr.size - 1, *x.shape[1:])
    if not (data.size and prod(shape)):
        return full(x.target, shape, 0, dtype)
    out = View.empty(x.target, shape, dtype)
    if not tiling.is_staged and x.strides[1] != 1:
        x = copy(x)
    entries = {"data": _line(data, data.dtype), "indices": _line(indices, INT32)}
    segments = _Segments("add", _line(indptr, INT32), _columns(x), entries, tiling, longest)
    _fold(segments, _columns(out), bounds)
    return out
