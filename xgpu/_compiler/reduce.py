"""Reductions of an expression over any axes, in an order fixed by the shape and the layout."""

from collections.abc import Sequence
from functools import lru_cache
from math import prod
from typing import NamedTuple

import numpy as np

from xgpu._compiler import pieces
from xgpu._compiler.expression import Gather, Node, Position, Program, call, cast, compare
from xgpu._compiler.launch import THREADS, Launch, ceil_div, next_power_of_two, prepare, writes
from xgpu._compiler.map import assign, evaluate, full
from xgpu._compiler.space import Space, run_program
from xgpu._compiler.view import View, checked_size, contiguous_strides, memory_order
from xgpu._runtime.dtypes import BOOL, INT32, INT64, UINT8, Shape
from xgpu._runtime.errors import Refusal, Refused
from xgpu._runtime.gpu import Gpu

_IDENTITIES = {
    "add": "zero",
    "scaled_add": "zero",
    "multiply": "one",
    "maximum": "lowest",
    "minimum": "highest",
    "greater": "lowest",
    "less": "highest",
}
# Enough workgroups to fill a large GPU a few times over.
TARGET_GROUPS = 4096
# A thread takes few enough steps that float32 sums stay accurate and lavapipe's loops finish.
MAX_STEPS = 128
MIN_STEPS = 8
UNROLL = 2
_MAX_UNROLLED_PROGRAM = 12
# A second stage is not worth its dispatch until a thread would take this many steps.
_SPLIT_STEPS = 32


class _Grid(NamedTuple):
    """Each workgroup has `across` slots of results, with `lanes` threads on each."""

    lanes: int
    across: int
    tiles: int
    steps: int
    chunk: int
    splits: int


@lru_cache(maxsize=1024)
def _grid(results: int, length: int, along_rows: bool) -> _Grid:
    if along_rows:
        slots, steps = results, ceil_div(length, 4)
        lanes = min(THREADS, next_power_of_two(ceil_div(steps, MIN_STEPS)))
        across = THREADS // lanes
    else:
        slots, steps = ceil_div(results, 4), length
        # A warp's width of columns reads whole cache lines; the other threads go down the rows.
        widest = max(32, THREADS // next_power_of_two(ceil_div(steps, MIN_STEPS)))
        across = ceil_div(slots, ceil_div(slots, 64 if widest < slots <= 64 else widest))
        lanes = THREADS // across
    tiles = ceil_div(slots, across)
    depth = ceil_div(steps, lanes)
    if depth > _SPLIT_STEPS:
        wanted = ceil_div(depth, ceil_div(TARGET_GROUPS, tiles))
        depth = min(MAX_STEPS, ceil_div(wanted, MIN_STEPS) * MIN_STEPS)
    return _Grid(lanes, across, tiles, steps, depth * lanes, ceil_div(steps, depth * lanes))


def _stage(
    gpu: Gpu, operation: str, node: Node, shape: Shape, axes: Sequence[int], strides: Shape
) -> list[View]:
    """The partial results, and their indices for a comparison, as (splits, *kept axes)."""
    indexed = operation in ("greater", "less")
    checked_size(shape)
    kept = [axis for axis in range(len(shape)) if axis not in axes]
    reduced = sorted(axes) if indexed else memory_order(strides, axes)
    innermost = memory_order(strides, [axis for axis, n in enumerate(shape) if n > 1])[-1:]
    along_rows = not innermost or innermost[0] in axes
    kept_shape = tuple(shape[axis] for axis in kept)
    grid = _grid(prod(kept_shape), prod(shape[axis] for axis in axes), along_rows)
    dtypes = (node.dtype, INT64) if indexed else (node.dtype,)
    outputs = [View.empty(gpu, (grid.splits, *kept_shape), dtype) for dtype in dtypes]
    program = Program(node, shape)

    def plan() -> Launch:
        space = Space(program, kept, reduced) if along_rows else Space(program, reduced, kept)
        # Unrolling hides memory latency on hardware; in software it only slows the compiler.
        unrolled = gpu.info.kind != "software" and len(program.steps) <= _MAX_UNROLLED_PROGRAM
        constants = {
            "operation": operation,
            "identity": _IDENTITIES[operation],
            "indexed": indexed,
            "along_rows": along_rows,
            "unroll": UNROLL if unrolled else 1,
        }
        return prepare(
            "reduce/reduce",
            space.constants | constants,
            space.operands | dict(zip(("out", "indices"), map(writes, outputs), strict=False)),
            {**space.parameters, **grid._asdict(), "first_gap": next_power_of_two(grid.lanes) // 2},
            scalars=program.scalars,
            groups=grid.tiles * grid.splits,
            cost=space.cost,
            trusted=not program.tables,
        )

    run_program(program, outputs, (operation, along_rows, tuple(reduced)), plan)
    return outputs


def _layout(node: Node, shape: Shape, strides: Shape | None) -> Shape:
    if strides is not None:
        return strides
    return node.broadcast_to(shape).strides if isinstance(node, View) else contiguous_strides(shape)


def reduce(
    gpu: Gpu,
    operation: str,
    node: Node,
    shape: Shape,
    axes: Sequence[int],
    strides: Shape | None = None,
) -> View:
    """Fold "add", "multiply", "maximum" or "minimum" over non-negative `axes`, which are dropped.

    `strides` is the layout to read along: by default that of a view, or else C order.
    Over no elements, "multiply" and "minimum" give 1 and the others 0, as `all` and `any` do.
    """
    if 0 in shape:
        kept = tuple(extent for axis, extent in enumerate(shape) if axis not in axes)
        return full(gpu, kept, operation in ("multiply", "minimum"), node.dtype)
    strides = _layout(node, shape, strides)
    if node.dtype == BOOL:
        # Workgroup memory cannot hold bool; its sums and products are extremes of 0 and 1.
        extreme = "maximum" if operation in ("add", "maximum") else "minimum"
        found = reduce(gpu, extreme, cast(node, UINT8), shape, axes, strides)
        return View(found.storage, BOOL, found.shape, found.strides, found.offset)
    try:
        (partials,) = _stage(gpu, operation, node, shape, axes, strides)
    except Refused as refused:
        axis, halves = pieces.halve(refused, shape, pieces.nodes_of(node))
        parts = [pieces.sliced(node, shape, axis, *half) for half in halves]
        results = [reduce(gpu, operation, *part, axes, strides) for part in parts]
        if axis in axes:
            return evaluate(gpu, call(operation, *results), results[0].shape)
        kept = tuple(a for a in range(len(shape)) if a not in axes)
        out = View.empty(gpu, tuple(shape[a] for a in kept), node.dtype)
        for half, result in zip(halves, results, strict=True):
            assign(out.slice(kept.index(axis), *half), result)
        return out
    if partials.shape[0] == 1:
        return partials.select(0, 0)
    return reduce(gpu, operation, partials, partials.shape, (0,))


def arg_reduce(
    gpu: Gpu,
    comparison: str,
    node: Node,
    shape: Shape,
    axes: Sequence[int],
    strides: Shape | None = None,
) -> View:
    """The int64 index over `axes` of the first NaN, else of the first "greater" or "less"."""
    if 0 in shape:
        return View.empty(gpu, tuple(n for a, n in enumerate(shape) if a not in axes), INT64)
    strides = _layout(node, shape, strides)
    node = cast(node, UINT8) if node.dtype == BOOL else node
    try:
        values, indices = _stage(gpu, comparison, node, shape, axes, strides)
    except Refused as refused:
        if refused.refusal is not Refusal.TOO_LARGE:
            raise
        return _arg_in_two_passes(gpu, comparison, node, shape, sorted(axes), strides)
    if values.shape[0] == 1:
        return indices.select(0, 0)
    split = cast(arg_reduce(gpu, comparison, values, values.shape, (0,)), INT32)
    row = call("multiply", split, np.int32(indices.strides[0]))
    position = call("add", row, Position(indices.strides[1:]))
    return evaluate(gpu, Gather(indices, position), indices.shape[1:])


def _arg_in_two_passes(
    gpu: Gpu, comparison: str, node: Node, shape: Shape, axes: list[int], strides: Shape
) -> View:
    """The extreme, then the least index that holds it: plain reductions, which can be cut up."""
    operation = "maximum" if comparison == "greater" else "minimum"
    best = reduce(gpu, operation, node, shape, axes, strides)
    for axis in axes:
        best = best.expand(axis)
    found = call("logical_or", compare("equal", node, best), compare("isnan", node))
    steps = dict(zip(axes, contiguous_strides(tuple(shape[a] for a in axes)), strict=True))
    index = Position(tuple(steps.get(axis, 0) for axis in range(len(shape))))
    candidates = call("where", found, index, np.int32(np.iinfo(INT32).max))
    first = reduce(gpu, "minimum", candidates, shape, axes, strides)
    return evaluate(gpu, cast(first, INT64), first.shape)
