"""The launch of a sweep that has folds, in an order that the shape and the layout fix."""

from math import prod
from typing import NamedTuple

import numpy as np

from xgpu._compiler.draft import THREADS, Launch, Rows, Sweep
from xgpu._compiler.effort import operation_count
from xgpu._compiler.program import Part, Program, Space
from xgpu._compiler.symbols import cached
from xgpu._compiler.view import ceil_div, next_power_of_two
from xgpu._runtime.adapters import DeviceInfo, unrolls_well
from xgpu._runtime.dtypes import Shape

# Enough workgroups to fill a large GPU a few times over.
TARGET_GROUPS = 4096
_FEW_GROUPS = 128
# A thread takes few enough steps that float32 sums stay accurate and lavapipe's loops finish.
MAX_STEPS = 128
MIN_STEPS = 8
UNROLL = 2
_MAX_UNROLLED_STEPS = 12
# A second pass is not worth its dispatch until a thread would take this many steps.
_SPLIT_STEPS = 32
# Short rows keep this many values from one pass to the next, if they take this many instructions.
_MAX_KEPT, _MIN_KEPT_OPERATIONS = 3, 16


class Grid(NamedTuple):
    """Each workgroup has `across` units of one result or four, with `lanes` threads on each."""

    lanes: int
    across: int
    tiles: int
    steps: int
    chunk: int
    splits: int
    """The parts into which each row is cut. With more than one, the results are partial."""


@cached(1024)
def grid_of(shape: Shape, rows: Rows) -> Grid:
    length = prod([shape[axis] for axis in rows.reduced])
    results = prod(shape) // length
    if rows.along:
        units, steps = results, ceil_div(length, 4)
        lanes = min(THREADS, next_power_of_two(ceil_div(steps, MIN_STEPS)))
        # Neighbouring lanes fill whole sectors of memory between them.
        lanes = max(lanes, 4 if steps >= 8 else 2 if steps >= 2 else 1)
        across = THREADS // lanes
    else:
        units, steps = ceil_div(results, 4), length
        # A warp's width of columns reads whole cache lines; the other threads go down the rows.
        widest = max(32, THREADS // next_power_of_two(ceil_div(steps, MIN_STEPS)))
        across = ceil_div(units, ceil_div(units, 64 if widest < units <= 64 else widest))
        lanes = THREADS // across
    tiles = ceil_div(units, across)
    depth = ceil_div(steps, lanes)
    if depth > _SPLIT_STEPS:
        wanted = ceil_div(depth, ceil_div(TARGET_GROUPS, tiles))
        # With little work, more workgroups finish it sooner than longer threads would.
        least = MIN_STEPS if tiles * depth >= _FEW_GROUPS * MIN_STEPS else UNROLL
        depth = min(MAX_STEPS, ceil_div(wanted, least) * least)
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
    keeps: tuple[int, ...]
    """The steps whose values each thread keeps for a later phase."""
    recalls: tuple[int, ...]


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


def _worth_keeping(
    program: Program, results: list[list[int]], held: list[int], int64: bool
) -> list[int]:
    """The costly steps of one pass that a later pass would compute again."""
    kept: list[int] = []
    earlier: set[int] = set()
    for wanted in results:
        own = dict(program.part("", wanted, (), [*held, *kept]).steps)
        again = {x for n, step in own.items() if n not in earlier for x in step.arguments}
        for number in sorted((again | {*wanted}) & earlier, reverse=True):
            steps = program.part("", [number], (), [*held, *kept]).steps
            count = sum([operation_count(s.name, int64) for _, s in steps if s.kind == "call"])
            is_costly = count >= _MIN_KEPT_OPERATIONS or any(s.kind == "user" for _, s in steps)
            # What a user's function returns may be a struct, so only its fields are kept.
            if is_costly and program.steps[number].kind != "user" and len(kept) < _MAX_KEPT:
                kept.append(number)
        earlier |= own.keys()
    return kept


def _phases(
    program: Program, rows: Rows, stores: list[tuple[str, int]], info: DeviceInfo, is_short: bool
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
    results = [
        [x for n in folds if depths[n] == d for x in steps[n].arguments] for d in range(count)
    ]
    results[-1] += [number for _, number in stores]
    kept = _worth_keeping(program, results, held + hoisted, info.int64) if is_short else []
    phases, made = [], list[int]()
    for depth in range(count):
        ready = [number for number in hoisted if depths[number] == depth]
        lanes = 1 if rows.along else 4
        before = program.part(f"before{depth}", ready, (), held, lanes) if ready else None
        held += ready
        own = [number for number in folds if depths[number] == depth]
        needed = dict(program.part("", results[depth], (), held + made).steps)
        keeps = [number for number in kept if number in needed and number not in made]
        own_stores = stores if depth == count - 1 else ()
        during = program.part(f"during{depth}", results[depth] + keeps, own_stores, held + made)
        recalls = [number for number in made if number in needed]
        made += keeps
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
        # Unrolling hides memory latency.
        unrolls = len(during.steps) <= _MAX_UNROLLED_STEPS and not kept
        unrolls &= all(unrolls_well(info, np.dtype(step.dtype)) for _, step in during.steps)
        phases.append(
            Phase(
                before, during, reductions, UNROLL if unrolls else 1, tuple(keeps), tuple(recalls)
            )
        )
    return phases, held + made


def _rings(program: Program, phases: list[Phase]) -> dict[int, int]:
    """For each kept step, the step whose registers hold it: itself, or one that is done with."""
    rings: dict[int, int] = {}
    for depth, phase in enumerate(phases):
        later = {number for other in phases[depth + 1 :] for number in other.recalls}
        free = {program.steps[n].dtype: rings[n] for n in phase.recalls if n not in later}
        rings |= {n: free.pop(program.steps[n].dtype, n) for n in phase.keeps}
    return rings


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
    each = [store for store in program.stores if store[0] not in of_rows]
    phases, held = _phases(
        program, rows, each, sweep.stores[0][0].target.info, grid.chunk <= MIN_STEPS * grid.lanes
    )
    once = [store for store in program.stores if store[0] in of_rows]
    finish = program.part("finish", (), once, held, 1 if rows.along else 4) if once else None
    constants = {
        "phases": tuple(phases),
        "finish": finish,
        "held": tuple([(number, program.steps[number].dtype) for number in held]),
        "along_rows": rows.along,
        "kept_steps": MIN_STEPS,
        "rings": tuple(_rings(program, phases).items()),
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
