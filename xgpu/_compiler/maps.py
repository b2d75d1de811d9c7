"""The launch of a sweep that has no folds."""

from xgpu._compiler.draft import THREADS, Launch, Sweep
from xgpu._compiler.effort import operation_count
from xgpu._compiler.program import Program, Space
from xgpu._compiler.view import ceil_div, memory_order
from xgpu._runtime.adapters import DeviceInfo, uses_fxc

# Rows and quads of a workgroup's tile, and the rows of a patch of neighbouring threads.
WIDE_TILE = (32, 8, 16)
SPREAD_TILE = (16, 16, 2)
_MIN_TRANSPOSED_EXTENT = 16
_MAX_FXC_OPERATIONS = 1500


def _transposed_axis(program: Program, order: list[int]) -> int | None:
    """An axis along which some input runs, when it does not run along the output's last."""
    shape = program.shape
    if len(order) < 2 or shape[order[-1]] < _MIN_TRANSPOSED_EXTENT:
        return None
    for view, strides, _, _ in program.leaves.values():
        if view is not None and abs(strides[order[-1]]) >= _MIN_TRANSPOSED_EXTENT:
            for axis in order[:-1]:
                if abs(strides[axis]) in (1, 2) and shape[axis] >= _MIN_TRANSPOSED_EXTENT:
                    return axis
    return None


def _is_slow_to_compile(program: Program, info: DeviceInfo) -> bool:
    """Whether it calls a function so long that FXC cannot afford a loop over four lanes."""
    return uses_fxc(info) and any(
        step.kind == "call" and operation_count(step.name, False, True) > _MAX_FXC_OPERATIONS
        for step in program.steps
    )


def map_launch(sweep: Sweep) -> Launch:
    program = Program(sweep)
    outs = list(program.outs.values())
    order = [axis for axis, extent in enumerate(sweep.shape) if extent > 1]
    if outs:
        order = memory_order(outs[0].strides, order)
    across = _transposed_axis(program, order)
    # One access moves at most 16 bytes. Where four neighbours do not fit one, it is neighbouring
    # threads that take neighbouring elements, so that their stores still fill whole sectors.
    narrow = 0 < max([out.dtype.itemsize for out in outs], default=0) <= 4
    lanes = 1 if outs and _is_slow_to_compile(program, outs[0].target.info) else 4
    if lanes == 1:
        space, tile = Space(program, [], order, THREADS), None
        groups = ceil_div(space.fast_count, THREADS)
    elif across is None:
        space, tile = Space(program, [], order, 1 if narrow else THREADS), None
        groups = ceil_div(space.fast_count, 4 * THREADS)
    else:
        slow = [*[axis for axis in order[:-1] if axis != across], across]
        space, tile = Space(program, slow, order[-1:]), WIDE_TILE
        if not (narrow and space.accesses["y0"].wide):
            tile = SPREAD_TILE
            space = Space(program, slow, order[-1:], tile[1])
        tiles_across = space.parameters["tiles_across"] = ceil_div(space.fast_count, 4 * tile[1])
        groups = tiles_across * ceil_div(space.slow_count, tile[0])
    parts = (program.part("all", program.roots, program.stores, lanes=lanes),)
    return Launch(
        "elementwise/map",
        {**space.constants, "parts": parts, "tile": tile},
        space.accesses,
        space.parameters,
        groups,
        space.cost,
        scalars=program.scalars,
        # Scattered positions come from data.
        trusted=sweep.scatter is None,
    )
