"""Lets a kernel hand its results to a sweep, in place of storing them."""

from dataclasses import replace

from xgpu._compiler.draft import Ends, Launch, Sweep
from xgpu._compiler.program import Program, Space
from xgpu._compiler.view import View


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
        scalars={**launch.scalars, **program.scalars},
        cost=launch.cost + space.cost,
        ends=None,
    )


def _joined(launch: Launch, _: Sweep | None, after: Sweep | None) -> Launch:
    assert after is not None
    return ended(launch, after)


def ends_of(out: View) -> Ends | None:
    """Those of a product that stores `out`."""
    if not (out.is_contiguous and out.nbytes == out.base.nbytes):
        return None
    return Ends(_joined, None, out.dtype, tuple([n for n in out.shape if n > 1]), 4)
