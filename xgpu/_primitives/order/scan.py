"""Running sums and products along an axis, in an order fixed by the shape and the layout."""

from collections.abc import Hashable
from functools import partial
from math import prod
from typing import NamedTuple

import numpy as np

from xgpu._compiler.draft import THREADS, Access, Ends
from xgpu._compiler.ends import joined
from xgpu._compiler.launch import launch, reads, writes
from xgpu._compiler.splitting import Walk, over_lines
from xgpu._compiler.sweeps import assign, copy, reshape
from xgpu._compiler.view import View, ceil_div, memory_order
from xgpu._engine.primitive import cast_host, primitive
from xgpu._primitives.half import in_float32
from xgpu._primitives.reduce.folds import DOUBLED, MAX_PLAIN_TERMS
from xgpu._runtime.adapters import compiles_slowly, unrolls_well
from xgpu._runtime.dtypes import BOOL, INT32, NAMES, UINT32, DType, NDArray

# The totals of a line's chunks form a tree with 32 children to a node; five levels cover any line.
_LEVEL_BITS = 5
_LEVELS = 5
# Lines that are closer than this pass through workgroup memory, to be moved in whole cache lines.
_MAX_STAGED_INNER = 16
_WIDTH = 64
_WORKGROUP_BYTES = 16 << 10
_MIN_WIDE_LENGTH = 3072
_QUADS = 4
# Tiles are added one after another, so their number bounds the rounding error.
_MAX_TURNS = 32
# About as many workgroups as a large GPU runs at once.
_MIN_WHOLE_ROWS = 512


class _Grid(NamedTuple):
    """A workgroup has `stacks` of `width` neighbouring lines, with `lanes` threads on each."""

    lines: int
    length: int
    inner: int
    stacks: int
    width: int
    lanes: int
    run: int
    tiles: int
    chunks: int


def _grid(outer: int, length: int, inner: int, items: int) -> _Grid:
    lines, staged = outer * inner, inner <= _MAX_STAGED_INNER
    wanted_lanes = ceil_div(length, items)
    width = inner if staged else max(_WIDTH, THREADS // wanted_lanes // 32 * 32)
    if lines < 4 * width:
        width = ceil_div(lines, ceil_div(lines, width))
    lanes = min(wanted_lanes, THREADS // width)
    chunks = ceil_div(wanted_lanes, lanes)
    # An odd run keeps neighbouring threads in different banks of workgroup memory.
    run = min(items, ceil_div(length, lanes * chunks) | 1)
    stacks = THREADS // (width * lanes) if staged else 1
    tiles = ceil_div(lines, stacks * width)
    return _Grid(
        lines, length, inner, stacks, width, lanes, run, tiles, ceil_div(length, lanes * run)
    )


class _Plan(NamedTuple):
    template: str
    constants: dict[str, Hashable]
    parameters: dict[str, int]
    tiles: int
    """The workgroups that it takes to do one chunk of every line."""
    chunks: int
    chunk_length: int


def _plan_rows(rows: int, length: int, running_bytes: int) -> _Plan:
    quads = _QUADS if running_bytes <= 8 else 1
    tile = 4 * quads * THREADS
    turns = ceil_div(length, tile)
    # A row that one workgroup takes whole is read only once.
    if turns > _MAX_TURNS or (rows < _MIN_WHOLE_ROWS and turns > 2):
        turns = 1
    chunks = ceil_div(length, turns * tile)
    parameters = {"length": length, "chunk_size": turns * tile, "groups": rows * chunks}
    return _Plan("scan_rows", {"quads": quads}, parameters, rows, chunks, turns * tile)


def _plan_lines(outer: int, length: int, inner: int, size: int, running_bytes: int) -> _Plan:
    # Workgroup memory holds each thread's elements and its total.
    items = ((_WORKGROUP_BYTES // THREADS - running_bytes) // size - 1) | 1
    grid = _grid(outer, length, inner, items)
    constants: dict[str, Hashable] = {"items": items, "staged": inner <= _MAX_STAGED_INNER}
    return _Plan("scan", constants, grid._asdict(), grid.tiles, grid.chunks, grid.lanes * grid.run)


def _scan_totals(
    constants: dict[str, Hashable], totals: dict[str, Access], lines: int, inner: int, count: int
) -> None:
    pitch = 1
    while count // pitch > 1:
        launch(
            "order/carries",
            constants | {"phase": "carries"},
            totals,
            {"lines": lines, "inner": inner, "count": count, "pitch": pitch},
            groups=ceil_div(lines * ceil_div(count // pitch, 1 << _LEVEL_BITS), THREADS),
            trusted=True,
        )
        pitch <<= _LEVEL_BITS


def _ends(x: View, out: View, plan: _Plan) -> Ends | None:
    """For lines that one pass reads and writes an element at a time."""
    info, items = x.target.info, plan.constants["items"]
    if compiles_slowly(info, x.dtype) or compiles_slowly(info, out.dtype):
        return None
    assert isinstance(items, int)
    return Ends(joined, x.dtype, out.dtype if out.nbytes == out.base.nbytes else None, None, items)


def _scan_contiguous(operation: str, x: View, out: View) -> None:
    """Along the middle of three axes. A lone row may overwrite the three elements after it."""
    target, dtype, (outer, length, inner) = x.target, out.dtype, x.shape
    scaled = operation == "multiply" and dtype.kind in "fc"
    size = max(4, dtype.itemsize)
    running_bytes = 2 * size if scaled else size
    aligned = (x.offset | out.offset | (length if outer > 1 else 0)) % 4 == 0
    wide = aligned and inner == 1 and length >= _MIN_WIDE_LENGTH
    if wide:
        plan = _plan_rows(outer, length, running_bytes)
    else:
        plan = _plan_lines(outer, length, inner, size, running_bytes)
    common: dict[str, Hashable] = {
        "T": NAMES[dtype],
        "operation": operation,
        "scaled": scaled,
        "level_bits": _LEVEL_BITS,
        "levels": _LEVELS,
        "unrolled": unrolls_well(target.info, dtype),
    }

    def run(phase: str, chunks: int, ends: Ends | None = None, /, **operands: Access) -> None:
        steps = dict.fromkeys(("x", "out"), plan.chunk_length * inner)
        launch(
            f"order/{plan.template}",
            common | plan.constants | {"S": NAMES[x.dtype], "phase": phase},
            {"x": reads(x, wide=wide), **operands},
            plan.parameters | {"launched_chunks": chunks},
            groups=plan.tiles * chunks,
            trusted=True,
            ends=ends,
            walk=Walk(steps, plan.tiles, backwards=phase == "finish") if outer == 1 else None,
        )

    if plan.chunks == 1:
        run("whole", 1, None if wide else _ends(x, out, plan), out=writes(out, wide=wide))
        return
    lines, count = outer * inner, plan.chunks - 1
    kept = {"totals": dtype, "exponents": INT32} if scaled else {"totals": dtype}
    totals = {name: View.empty(target, (lines * count,), kind) for name, kind in kept.items()}
    written = {name: writes(view) for name, view in totals.items()}
    run("totals", count, **written)
    _scan_totals(common, written, lines, inner, count)
    carries = {name: reads(view) for name, view in totals.items()}
    run("finish", plan.chunks, out=writes(out, wide=wide), **carries)


def scan(
    operation: str, view: View, axis: int, dtype: DType | None = None, *, initial: bool = False
) -> View:
    """The running "add" or "multiply" along a non-negative axis, laid out in memory as `view` is.

    `initial` puts the operation's identity before each line.
    """
    dtype = view.dtype if dtype is None else dtype
    if dtype == BOOL:
        # Workgroup memory cannot hold bools on every driver.
        return copy(scan(operation, copy(view, BOOL), axis, UINT32, initial=initial), BOOL)
    order = list(range(view.ndim))
    if not view.is_contiguous:
        order = memory_order(view.strides, order)
    x, along = view.permute(order), order.index(axis)
    shape = [extent + (initial and a == along) for a, extent in enumerate(x.shape)]
    out = body = View.empty(view.target, tuple(shape), dtype)
    if initial:
        assign(out.slice(along, 0, 1), dtype.type(operation == "multiply"))
        body = out.slice(along, 1, None)
    if x.size and body.is_contiguous:
        lines = prod(x.shape[:along]), x.shape[along], prod(x.shape[along + 1 :])
        over_lines(
            partial(_scan_contiguous, operation),
            x.shape[along] * max(x.dtype.itemsize, dtype.itemsize),
            reshape(x if x.is_contiguous else copy(x), lines),
            reshape(body, lines),
        )
    elif x.size:
        assign(body, scan(operation, x, along, dtype))
    return out.permute([order.index(a) for a in range(view.ndim)])


def _host_running(x: NDArray, operation: str, axis: int, dtype: DType, initial: bool) -> NDArray:
    # NumPy goes term by term, which in single precision loses far more than the kernel's tree.
    is_long = operation == "add" and x.shape[axis] > MAX_PLAIN_TERMS
    x, wide = cast_host(x, dtype), DOUBLED.get(dtype, dtype) if is_long else dtype
    if initial:
        function = np.cumulative_sum if operation == "add" else np.cumulative_prod
        result = function(x, axis=axis, dtype=wide, include_initial=True)
    else:
        result = (np.add if operation == "add" else np.multiply).accumulate(x, axis, wide)
    return result.astype(dtype, copy=False)


@in_float32
@primitive(_host_running)
def running(x: View, operation: str, axis: int, dtype: DType, initial: bool) -> View:
    return scan(operation, x, axis, dtype, initial=initial)
