"""The launch of a sweep that has folds, in an order that the shape and the layout fix."""

from functools import lru_cache
from math import prod
from typing import NamedTuple

from xgpu._compiler.draft import THREADS, Launch, Rows, Sweep
from xgpu._compiler.program import Part, Program, Space
from xgpu._compiler.view import ceil_div, next_power_of_two
from xgpu._runtime.dtypes import Shape

# Enough workgroups to fill a large GPU a few times over.
TARGET_GROUPS = 4096
# A thread takes few enough steps that float32 sums stay accurate and lavapipe's loops finish.
MAX_STEPS = 128
MIN_STEPS = 8
UNROLL = 2
_MAX_UNROLLED_STEPS = 12
# A second stage is not worth its dispatch until a thread would take this many steps.
_SPLIT_STEPS = 32


class Grid(NamedTuple):
    """Each workgroup has `across` slots of results, with `lanes` threads on each."""

    lanes: int
    across: int
    tiles: int
    steps: int
    chunk: int
    splits: int
    """The parts into which each row is cut. With more than one, the results are partial."""


@lru_cache(maxsize=1024)
def grid_of(shape: Shape, rows: Rows) -> Grid:
    length = prod([shape[axis] for axis in rows.reduced])
    results = prod(shape) // length
    if rows.along:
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
    return Grid(lanes, across, tiles, steps, depth * lanes, ceil_div(steps, depth * lanes))


class Reduction(NamedTuple):
    number: int
    operation: str
    fields: tuple[tuple[str, int, int | None], ...]
    """The dtype of each, the step that gives it, and the step that stands for its result."""


class Phase(NamedTuple):
    """One pass over each row, after the values that are the same all along it."""

    before: Part | None
    during: Part
    folds: tuple[Reduction, ...]
    unroll: int


def _classify(program: Program, rows: Rows) -> tuple[list[int], list[bool]]:
    """For each step, the passes that must come before it, and whether it varies along a row."""
    depths: list[int] = []
    varies: list[bool] = []
    for kind, _, name, arguments in program.steps:
        depths.append(max([depths[x] for x in arguments], default=0) + (kind == "field"))
        if kind in ("load", "position"):
            varies.append(any(program.leaves[name].strides[axis] for axis in rows.reduced))
        else:
            varies.append(kind != "field" and any(varies[x] for x in arguments))
    return depths, varies


def _phases(
    program: Program, rows: Rows, stores: list[tuple[str, int]], unrolls: bool
) -> tuple[list[Phase], list[int]]:
    """The passes, of which the last makes the stores, and the steps that are held between them."""
    steps, (depths, varies) = program.steps, _classify(program, rows)
    folds = [number for number, step in enumerate(steps) if step.kind == "fold"]
    fields = {(s.arguments[0], int(s.name)): n for n, s in enumerate(steps) if s.kind == "field"}
    held = list(fields.values())
    used = [x for n, step in enumerate(steps) if varies[n] or n in folds for x in step.arguments]
    used += [number for _, number in stores]
    hoisted = [
        n for n in sorted(set(used)) if not varies[n] and steps[n].kind in ("call", "lookup")
    ]
    count = 1 + max([depths[n] for n in (*folds, *[number for _, number in stores])])
    phases = []
    for depth in range(count):
        ready = [number for number in hoisted if depths[number] == depth]
        lanes = 1 if rows.along else 4
        before = program.part(f"before{depth}", ready, (), held, lanes) if ready else None
        held += ready
        own = [number for number in folds if depths[number] == depth]
        inputs = [x for number in own for x in steps[number].arguments]
        during = program.part(f"during{depth}", inputs, stores if depth == count - 1 else (), held)
        reductions = tuple(
            Reduction(
                number,
                steps[number].name,
                tuple(
                    (steps[x].dtype, x, fields.get((number, index)))
                    for index, x in enumerate(steps[number].arguments)
                ),
            )
            for number in own
        )
        unroll = UNROLL if unrolls and len(during.steps) <= _MAX_UNROLLED_STEPS else 1
        phases.append(Phase(before, during, reductions, unroll))
    return phases, held


def rows_launch(sweep: Sweep) -> Launch:
    program, rows = Program(sweep), sweep.rows
    assert rows is not None
    grid = grid_of(sweep.shape, rows)
    kept = [axis for axis in range(len(sweep.shape)) if axis not in rows.reduced]
    of_rows = [
        n for n, out in program.outs.items() if not any(out.strides[a] for a in rows.reduced)
    ]
    slow, fast = (kept, rows.reduced) if rows.along else (rows.reduced, kept)
    space = Space(program, slow, fast, narrow=of_rows)
    # Unrolling hides memory latency on hardware; in software it only slows the compiler.
    unrolls = sweep.stores[0][0].target.info.kind != "software"
    each = [store for store in program.stores if store[0] not in of_rows]
    phases, held = _phases(program, rows, each, unrolls)
    once = [store for store in program.stores if store[0] in of_rows]
    finish = program.part("finish", (), once, held, 1 if rows.along else 4) if once else None
    constants = {
        "phases": tuple(phases),
        "finish": finish,
        "held": tuple([(number, program.steps[number].dtype) for number in held]),
        "along_rows": rows.along,
    }
    return Launch(
        "reduce/rows",
        space.constants | constants,
        space.accesses,
        {**space.parameters, **grid._asdict(), "first_gap": next_power_of_two(grid.lanes) // 2},
        grid.tiles * grid.splits,
        space.cost,
        scalars=program.scalars,
        trusted=True,
    )
