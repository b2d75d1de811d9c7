"""Plans a stretch as a whole."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from xgpu._compiler.draft import Draft, Region
from xgpu._compiler.plan import Plan, bound_launches
from xgpu._compiler.view import View
from xgpu._engine.fusion import stored
from xgpu._engine.fusion.assembly import fuse
from xgpu._engine.fusion.background import InSteps
from xgpu._engine.fusion.reasons import Reason
from xgpu._engine.steps import Step
from xgpu._engine.stretches import Stretch, needed_for, sizes_of, slots_read, slots_written, task_of
from xgpu._runtime.gpu import Gpu


class Origin(NamedTuple):
    dispatches: int
    """How many in a row come from these calls."""
    calls: Sequence[Step]
    reason: Reason
    """Why they were not fused with their neighbour."""
    neighbour: int | None = None
    """Its position among the stretch's origins. None stands for whatever runs next."""


class Fused(NamedTuple):
    plan: Plan
    inputs: list[int]
    """The slots that the plan is given."""
    outputs: list[int]
    """The slots that get its results."""
    origins: list[Origin]
    is_thorough: bool
    calls: list[Step]
    """The calls whose work it does."""
    carried: list[Step]
    """The calls that it leaves out, which stay recorded."""


def _draft(
    gpu: Gpu, stretch: Stretch, anchors: Mapping[int, int]
) -> InSteps[tuple[Draft, dict[int, Region], list[int], list[int]]]:
    """Also gives the position of the call behind each piece of the draft's work."""
    last, sizes = stretch.last, sizes_of(stretch.last)
    draft, regions, inputs, authors = Draft(gpu), dict[int, Region](), list[int](), list[int]()
    for position, step in enumerate(stretch.calls):
        task, views = task_of(step), []
        for (number, offset), (layout, *_) in zip(step.operands, task.operands, strict=True):
            if number not in regions:
                regions[number] = draft.give(sizes[number], number not in anchors)
                regions[number].is_shared = last.shares(number)
                inputs.append(number)
            offset = (offset + anchors.get(number, 0)) // layout.dtype.itemsize
            views.append(View(regions[number], layout.dtype, layout.shape, layout.strides, offset))
        regions.update(enumerate(task.write(draft, views, step.variable), step.slot))
        authors += [position] * (len(draft.work) - len(authors))
        yield
    return draft, regions, inputs, authors


def _read_and_written(calls: Iterable[Step]) -> tuple[set[int], set[int]]:
    read, written = set[int](), set[int]()
    for step in calls:
        read.update(slots_read(step))
        written.update(slots_written(step))
    return read, written


def _outline(gpu: Gpu, request: stored.Request, in_background: bool) -> InSteps[stored.Outline]:
    stretch, anchors, recipes, carries_all, thorough = request
    sources, made = _read_and_written([step for recipe in recipes.values() for step in recipe])
    needed = sorted((stretch.live - recipes.keys()) | (sources - made))
    draft, regions, inputs, authors = yield from _draft(gpu, stretch, anchors)
    wanted = [regions[n] for n in needed]
    optional = [regions[n] for n in recipes if not carries_all]
    work, homes, is_thorough = yield from fuse(draft, wanted, optional, thorough)
    launches, origins = [], []
    positions: dict[object, int] = {kernel: position for position, kernel in enumerate(work)}
    for kernel, piece in work.items():
        calls = {authors[item.origin] for item in (*kernel.members, kernel.opaque) if item}
        origins.append((sorted(calls), kernel.reason.name, positions.get(kernel.neighbour)))
        try:
            gpu.pipelines.parses_at_once = not in_background
            launches.append(bound_launches(gpu, piece))
        finally:
            gpu.pipelines.parses_at_once = True
        yield
    carried = {step for n, recipe in recipes.items() if regions[n] not in homes for step in recipe}
    outputs = [n for n in _kept(stretch, carried) if homes[regions[n]].given is None]
    return stored.Outline(
        launches,
        draft.given,
        [homes[regions[n]] for n in outputs],
        inputs,
        outputs,
        origins,
        [position for position, step in enumerate(stretch.calls) if step in carried],
        is_thorough,
    )


def _kept(stretch: Stretch, carried: Iterable[Step]) -> list[int]:
    """The slots that must be stored, if these calls stay recorded."""
    sources, again = _read_and_written(carried)
    return sorted((stretch.live | sources) - again)


def plan_fused(gpu: Gpu, request: stored.Request, in_background: bool) -> InSteps[Fused]:
    """May raise `Refused`."""
    stretch, key = request.stretch, stored.key_of(gpu, request)
    outline = yield from stored.load(gpu, key)
    if outline is None:
        outline = yield from _outline(gpu, request, in_background)
        stored.store(key, outline)
    plan = Plan(gpu, outline.launches, outline.given, outline.results)
    origins = [
        Origin(len(launches), [stretch.calls[n] for n in own], Reason[reason], neighbour)
        for launches, (own, reason, neighbour) in zip(
            outline.launches, outline.origins, strict=True
        )
    ]
    carried = [stretch.calls[position] for position in outline.carried]
    calls = needed_for(stretch.calls, _kept(stretch, carried))
    return Fused(
        plan, outline.inputs, outline.outputs, origins, outline.is_thorough, calls, carried
    )
