"""The elementwise kernel, and the copies and fills that are expressions too."""

from dataclasses import replace
from typing import Any

from xgpu._compiler import pieces
from xgpu._compiler.expression import Node, Program, Scatter, call, cast
from xgpu._compiler.launch import THREADS, Launch, ceil_div, prepare
from xgpu._compiler.space import Space, run_program
from xgpu._compiler.view import View, checked_size, memory_order
from xgpu._runtime.dtypes import DType, Shape
from xgpu._runtime.errors import Refused
from xgpu._runtime.gpu import Gpu

# Rows and quads of a workgroup's tile, and the rows of a patch of neighbouring threads.
WIDE_TILE = (32, 8, 16)
SPREAD_TILE = (16, 16, 2)
_MIN_TRANSPOSED_EXTENT = 16


def evaluate(gpu: Gpu, node: Node, shape: Shape) -> View:
    """An expression as a new C-contiguous view."""
    out = View.empty(gpu, shape, node.dtype)
    assign(out, node)
    return out


def assign(out: View, node: Node) -> None:
    """Store an expression of the same dtype.

    It may read `out` itself, or parts of the storage that `out` does not cover.
    """
    if 0 in out.shape:
        return
    try:
        run_map(Program(node, out.shape), out)
    except Refused as refused:
        for part, applies in pieces.windows(refused, node):
            assign(out, call("where", applies, part, out))


def scatter(node: Scatter, shape: Shape) -> None:
    if not checked_size(shape):
        return
    try:
        run_map(Program(node, shape), None)
    except Refused as refused:
        for part, applies in pieces.windows(refused, node):
            assert isinstance(part, Scatter)
            scatter(replace(part, condition=call("logical_and", applies, part.condition)), shape)


def copy(view: View, dtype: DType | None = None) -> View:
    return evaluate(view.gpu, view if dtype is None else cast(view, dtype), view.shape)


def contiguous(view: View) -> View:
    """The view itself if it is C-contiguous and aligned for wide access; otherwise a copy."""
    return view if view.is_contiguous and view.offset % 4 == 0 else copy(view)


def reshape(view: View, shape: Shape) -> View:
    """A view where the strides allow one; otherwise a copy."""
    reshaped = view.reshaped(shape)
    return reshape(copy(view), shape) if reshaped is None else reshaped


def full(gpu: Gpu, shape: Shape, value: Any, dtype: DType) -> View:
    return evaluate(gpu, dtype.type(value), shape)


def run_map(program: Program, out: View | None) -> Launch | None:
    """Queue a program over a shape that is not empty. Gives the launch, if one was enough."""
    try:
        outputs = () if out is None else (out,)
        return run_program(program, outputs, "map", lambda: _plan(program, out))
    except Refused as refused:
        parts = _halved(refused, program, out)
    # Every part has compiled by now, so that a refusal leaves nothing half written.
    for part, part_out in parts:
        run_map(part, part_out)
    return None


def _halved(
    refused: Refused, program: Program, out: View | None
) -> list[tuple[Program, View | None]]:
    """Parts of a program that each bind few enough buffers."""
    axis, halves = pieces.halve(refused, program.shape, (*program.leaves.values(), out))
    parts = []
    for start, stop in halves:
        part = program.sliced(axis, start, stop), out and out.slice(axis, start, stop)
        try:
            _plan(*part)
            parts.append(part)
        except Refused as again:
            parts += _halved(again, *part)
    return parts


def _transposed_axis(program: Program, order: list[int]) -> int | None:
    """An axis along which some input runs, when it does not run along the output's last."""
    shape = program.shape
    if len(order) < 2 or shape[order[-1]] < _MIN_TRANSPOSED_EXTENT:
        return None
    for leaf in program.leaves.values():
        if isinstance(leaf, View) and abs(leaf.strides[order[-1]]) >= _MIN_TRANSPOSED_EXTENT:
            for axis in order[:-1]:
                if abs(leaf.strides[axis]) in (1, 2) and shape[axis] >= _MIN_TRANSPOSED_EXTENT:
                    return axis
    return None


def _plan(program: Program, out: View | None) -> Launch:
    order = [axis for axis, extent in enumerate(program.shape) if extent > 1]
    if out is not None:
        order = memory_order(out.strides, order)
    across = _transposed_axis(program, order)
    # One access moves at most 16 bytes. Where four neighbours do not fit one, it is neighbouring
    # threads that take neighbouring elements, so that their stores still fill whole sectors.
    narrow = out is not None and out.dtype.itemsize <= 4
    if across is None:
        space = Space(program, [], order, out, 1 if narrow else THREADS)
        tile = None
        groups = ceil_div(space.fast_count, 4 * THREADS)
    else:
        slow = [*[axis for axis in order[:-1] if axis != across], across]
        space, tile = Space(program, slow, order[-1:], out), WIDE_TILE
        if not (narrow and space.operands["out"].wide):
            tile = SPREAD_TILE
            space = Space(program, slow, order[-1:], out, tile[1])
        tiles_across = space.parameters["tiles_across"] = ceil_div(space.fast_count, 4 * tile[1])
        groups = tiles_across * ceil_div(space.slow_count, tile[0])
    return prepare(
        "elementwise/map",
        {**space.constants, "stores": out is not None, "tile": tile},
        space.operands,
        space.parameters,
        scalars=program.scalars,
        groups=groups,
        cost=space.cost,
        # Gathered and scattered positions come from data.
        trusted=not program.tables,
    )
