"""Running sums and products along an axis, in an order fixed by the shape and the layout."""

from functools import lru_cache
from math import prod
from typing import NamedTuple

from xgpu._kernels.launch import THREADS, Operand, ceil_div, launch, reads, writes
from xgpu._kernels.map import assign, copy
from xgpu._kernels.view import View, memory_order
from xgpu._runtime.dtypes import INT32, NAMES, DType
from xgpu._runtime.gpu import Gpu

# The totals of a line's chunks form a tree with 32 children to a node; five levels cover any line.
_LEVEL_BITS = 5
_LEVELS = 5
# Lines that are closer than this pass through workgroup memory, to be moved in whole cache lines.
_MAX_STAGED_INNER = 16
_WIDTH = 64
_WORKGROUP_BYTES = 16 << 10


def unrolls(gpu: Gpu) -> bool:
    """Unrolling keeps arrays in registers on hardware; in software it only slows the compiler."""
    return gpu.info.kind != "software"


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


@lru_cache(maxsize=1024)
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


def _scan_contiguous(operation: str, x: View, out: View, axis: int) -> None:
    gpu, dtype = x.gpu, out.dtype
    scaled = operation == "multiply" and dtype.kind in "fc"
    size = max(4, dtype.itemsize)
    # Workgroup memory holds each thread's elements, and its total: with an exponent, twice as wide.
    items = (_WORKGROUP_BYTES // (THREADS * size) - (2 if scaled else 1) - 1) | 1
    grid = _grid(prod(x.shape[:axis]), x.shape[axis], prod(x.shape[axis + 1 :]), items)
    running = {
        "T": NAMES[dtype],
        "operation": operation,
        "scaled": scaled,
        "level_bits": _LEVEL_BITS,
        "unrolled": unrolls(gpu),
    }
    constants = running | {
        "S": NAMES[x.dtype],
        "items": items,
        "staged": grid.inner <= _MAX_STAGED_INNER,
        "levels": _LEVELS,
    }

    def run(stage: str, chunks: int, **operands: Operand) -> None:
        launch(
            "ordering/scan",
            constants | {"stage": stage},
            {"x": reads(x), **operands},
            grid._asdict(),
            groups=grid.tiles * chunks,
            trusted=True,
        )

    if grid.chunks == 1:
        run("whole", 1, out=writes(out))
        return
    count = grid.chunks - 1
    kept = {"totals": dtype, "exponents": INT32} if scaled else {"totals": dtype}
    totals = {name: View.empty(gpu, (grid.lines * count,), kind) for name, kind in kept.items()}
    written = {name: writes(view) for name, view in totals.items()}
    run("totals", count, **written)
    pitch = 1
    while count // pitch > 1:
        launch(
            "ordering/carries",
            running | {"stage": "carries"},
            written,
            {"lines": grid.lines, "inner": grid.inner, "count": count, "pitch": pitch},
            groups=ceil_div(grid.lines * ceil_div(count // pitch, 1 << _LEVEL_BITS), THREADS),
            trusted=True,
        )
        pitch <<= _LEVEL_BITS
    run("finish", grid.chunks, out=writes(out), **{n: reads(view) for n, view in totals.items()})


def scan(
    operation: str, view: View, axis: int, dtype: DType | None = None, *, initial: bool = False
) -> View:
    """The running "add" or "multiply" along a non-negative axis, laid out in memory as `view` is.

    `initial` puts the operation's identity before each line.
    """
    dtype = view.dtype if dtype is None else dtype
    order = list(range(view.ndim))
    if not view.is_contiguous:
        order = memory_order(view.strides, order)
    x, along = view.permute(order), order.index(axis)
    shape = [extent + (initial and a == along) for a, extent in enumerate(x.shape)]
    out = body = View.empty(view.gpu, tuple(shape), dtype)
    if initial:
        assign(out.slice(along, 0, 1), dtype.type(operation == "multiply"))
        body = out.slice(along, 1, None)
    if x.size and body.is_contiguous:
        _scan_contiguous(operation, x if x.is_contiguous else copy(x), body, along)
    elif x.size:
        assign(body, scan(operation, x, along, dtype))
    return out.permute([order.index(a) for a in range(view.ndim)])
