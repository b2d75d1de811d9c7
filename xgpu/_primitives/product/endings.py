"""Lets a kernel hand its results to a sweep, in place of storing them."""

from dataclasses import replace

from xgpu._compiler.draft import Launch, Sweep
from xgpu._compiler.program import Program, Space


def ended(launch: Launch, sweep: Sweep, slow_rank: int = -1, lanes: int = 4) -> Launch:
    """The launch with the sweep in place of its "out".

    Its template sets `lanes` neighbours of `handed`, and calls `quad_all` with their place among
    the sweep's first `slow_rank` axes and among the others.
    """
    program, axes = Program(sweep), range(len(sweep.shape))
    narrow = [] if lanes == 4 else [*program.leaves, *program.outs]
    space = Space(program, axes[:slow_rank], axes[slow_rank:], narrow=narrow)
    parts = (program.part("all", program.roots, program.stores, lanes=lanes),)
    operands = {name: access for name, access in launch.accesses.items() if name != "out"}
    return replace(
        launch,
        constants={**launch.constants, **space.constants, "parts": parts},
        accesses=operands | space.accesses,
        parameters={**launch.parameters, **space.parameters},
        scalars=program.scalars,
        cost=launch.cost + space.cost,
        ending=None,
    )
