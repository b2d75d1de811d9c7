"""What the calls of a stretch read and write."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from xgpu._engine.steps import Step
from xgpu._engine.tasks import Task


class Stretch(NamedTuple):
    """A stretch, as far as its results need it."""

    last: Step
    calls: Sequence[Step]
    """Those that the live slots depend on."""
    live: set[int]
    """The slots that it must compute."""
    held: set[int]
    """The slots that arrays still refer to, its inputs among them."""


def task_of(step: Step) -> Task:
    assert step.task is not None
    return step.task


def calls_of(last: Step) -> list[Step]:
    return [step for step in last.path() if step.task]


def slots_read(step: Step) -> list[int]:
    return [slot for slot, _ in step.operands]


def slots_written(step: Step) -> list[int]:
    return [*slots_read(step)[: task_of(step).primitive.writes], *range(step.slot, step.slots)]


def needed_for(calls: Sequence[Step], slots: Iterable[int]) -> list[Step]:
    """The calls on which the last contents of some slots depend."""
    needed, found = set(slots), []
    for step in reversed(calls):
        if not needed.isdisjoint(slots_written(step)):
            needed.update(slots_read(step))
            found.append(step)
    return found[::-1]


def sizes_of(last: Step) -> list[int]:
    """The bytes of each slot."""
    sizes = []
    for step in last.path():
        sizes += [result.nbytes for result in step.task.results] if step.task else [step.nbytes]
    return sizes


def stretch_of(last: Step, held: Collection[int], fused_size: float) -> Stretch:
    live = {slot for slot in held if last.written >> slot & 1}
    calls = calls_of(last)
    # An unused result is still computed, since the user may be timing it. A large map is not.
    unread = set(range(last.slots)) - {slot for step in calls for slot in slots_read(step)}
    for step in calls:
        task, results = task_of(step), range(step.slot, step.slots)
        if unread.issuperset(results) and not (task.is_map and task.size >= fused_size):
            live.update(results)
    return Stretch(last, needed_for(calls, live), live, set(held))
