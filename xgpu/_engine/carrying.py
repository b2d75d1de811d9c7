"""Which calls stay recorded when a stretch runs, so that a later reader can fuse with them."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from xgpu._engine.steps import Step, Thresholds
from xgpu._engine.stretches import Stretch, sizes_of, slots_read, slots_written, task_of

# A large map that nothing needs yet may stay recorded: so many calls, for so many stretches.
_MAX_CARRIED_CALLS, _MAX_AGE = 24, 6


class Rest(NamedTuple):
    """Calls that stay recorded, as the start of the next stretch."""

    last: Step
    slots: list[int]
    """The old number of each of its slots."""
    variables: list[int]
    calls: Sequence[Step]
    """Their old steps."""


def rest_of(root: Step, calls: Sequence[Step], old: Step, thresholds: Thresholds) -> Rest:
    """`old` ends the stretch that the calls are in now."""
    last, numbers, variables, sizes = root, dict[int, int](), list[int](), sizes_of(old)
    for step in calls:
        for slot in slots_read(step):
            if slot not in numbers:
                numbers[slot], last = last.slots, last.with_input(sizes[slot], old.shares(slot))
        operands = tuple([(numbers[slot], offset) for slot, offset in step.operands])
        numbers |= zip(
            range(step.slot, step.slots), range(last.slots, last.slots + step.slots), strict=False
        )
        variables += range(step.variable, step.variables)
        key, own = (step.task, operands, step.age), [sizes[slot] for slot in slots_read(step)]
        last = last.following.get(key) or last.with_call(
            key, task_of(step), operands, own, thresholds, step.age + 1
        )
    return Rest(last, list(numbers), variables, calls)


def _recipe(
    stretch: Stretch, slot: int, stops: Collection[int], sizes: Sequence[int], is_cut: bool
) -> list[Step]:
    """The maps that would make a slot again in the next stretch; none if that costs more."""
    needed, leaves, changed, recipe = {slot}, set[int](), set[int](), list[Step]()
    for step in reversed(stretch.calls):
        if not needed.isdisjoint(slots_written(step)):
            task = task_of(step)
            if not task.is_map or len(task.results) > 1 or step.age >= _MAX_AGE:
                return []
            recipe.append(step)
            for source in slots_read(step):
                is_kept = source in stops or source in stretch.held
                if source != slot and source in changed and is_kept:
                    return []
                (leaves if source in stops else needed).add(source)
        changed.update(slots_written(step))
    # Deferring keeps the operands alive. If a dead one is as large as the result, that pays only
    # when the next stretch follows at once.
    dead = sum([sizes[leaf] for leaf in leaves - stretch.held])
    alone = sum([sizes[leaf] for leaf in leaves]) <= 1.25 * sizes[slot]
    cheap = 8 * dead <= sizes[slot] or (is_cut and alone)
    return recipe[::-1] if cheap and len(recipe) <= _MAX_CARRIED_CALLS else []


def recipes_of(
    stretch: Stretch, wanted: Collection[int], least_size: float, is_cut: bool
) -> dict[int, list[Step]]:
    """For each live slot that need not be computed yet, the calls that would stay recorded."""
    sizes = sizes_of(stretch.last)
    large = {
        slot
        for step in stretch.calls
        if task_of(step).size >= least_size
        for slot in range(step.slot, step.slots)
    }
    stored = {slot for slot in range(len(sizes)) if stretch.last.inputs >> slot & 1}
    for step in stretch.calls:
        task = task_of(step)
        stored.update(
            [] if task.is_map else slots_written(step), slots_read(step) if task.launches else []
        )
    candidates = sorted(stretch.live & large - stored - {*wanted})
    stops = stored | stretch.live - {*candidates}
    recipes: dict[int, list[Step]] = {}
    for slot in candidates[-_MAX_CARRIED_CALLS:]:
        if recipe := _recipe(stretch, slot, stops, sizes, is_cut):
            recipes[slot] = recipe
        else:
            stops.add(slot)
    return recipes
