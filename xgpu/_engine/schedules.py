"""How a stretch runs: call by call at first, and fused once it is hot or large."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from math import inf
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from xgpu._compiler.draft import Draft, Slot
from xgpu._compiler.plan import Plan
from xgpu._compiler.view import View
from xgpu._engine.cache import Cached
from xgpu._engine.fusion.assembly import fuse
from xgpu._engine.steps import OPERAND_BYTES, STEP_BYTES, Step, Thresholds
from xgpu._engine.tasks import Task
from xgpu._engine.tensors import Contents
from xgpu._runtime.errors import Refused
from xgpu._runtime.gpu import Gpu
from xgpu._runtime.memory import Storage

if TYPE_CHECKING:
    from xgpu._runtime.native import Dispatch

# Small work is fused once it has run this often, and has taken this many launches in all.
HOT_RUNS, HOT_LAUNCHES = 2, 200
# Large work is fused at once. It is fused thoroughly when the program has run for this cost, some
# tens of milliseconds, since it last came to anything new.
STEADY_COST = 1 << 36
# A large map that nothing needs yet stays recorded, if it takes few calls, for a few stretches.
_MAX_CARRIED_CALLS, _MAX_AGE = 24, 6

Origin: TypeAlias = tuple[int, Sequence[Step]]
"""A number of dispatches in a row, and the calls whose work they do."""


def task_of(step: Step) -> Task:
    assert step.task is not None
    return step.task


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


def sizes_of(last: Step) -> list[int]:
    """The bytes of each slot."""
    sizes = []
    for step in last.path():
        sizes += [result.nbytes for result in step.task.results] if step.task else [step.nbytes]
    return sizes


def run_each(
    gpu: Gpu,
    calls: Sequence[tuple[Step, Sequence[int]]],
    contents: dict[int, Contents],
    variables: dict[int, bytes],
    dispatches: list[Dispatch],
) -> dict[int, Storage]:
    """Run each call's own plan, and then let go of the slots beside it. Gives the new storage."""
    made: dict[int, Storage] = {}
    for step, releases in calls:
        task = task_of(step)
        given, anchors = [], []
        for (slot, offset), operand in zip(step.operands, task.operands, strict=True):
            own = contents[slot]
            given.append(made.get(slot) or own.storage)
            anchors.append(own.anchor + offset - operand.offset * operand.layout.dtype.itemsize)
        scalars = [variables[number] for number in range(step.variable, step.variables)]
        plan = task.plan or task.own_plan(gpu)
        made.update(enumerate(plan.run(gpu, given, anchors, scalars, dispatches), step.slot))
        for slot in releases:
            del made[slot]
    return made


class Schedule(Cached):
    """For one stretch, and one set of its slots that arrays still refer to."""

    def __init__(self, last: Step, live: Collection[int], fused_size: float) -> None:
        self._last = last
        steps = last.path()
        self._live = {slot for slot in live if last.written >> slot & 1}
        self._held = set(live)
        calls = [step for step in steps if step.task]
        # A call whose result was thrown away may be being timed, so only a large map is left out.
        unread = set(range(last.slots)) - {slot for step in calls for slot in slots_read(step)}
        for step in calls:
            task, results = task_of(step), range(step.slot, step.slots)
            if unread.issuperset(results) and not (task.is_map and task.size >= fused_size):
                self._live.update(results)
        self._calls = needed_for(calls, self._live)
        self._each: list[tuple[Step, Sequence[int]]] = []
        seen = set(self._live)
        for step in reversed(self._calls):
            own = {*slots_read(step), *slots_written(step)} - seen
            self._each.append((step, [slot for slot in own if not last.inputs >> slot & 1]))
            seen |= own
        self._each.reverse()
        tasks = list(map(task_of, self._calls))
        self._launches = sum([task.work_count for task in tasks])
        self._size = max([task.size for task in tasks], default=0)
        self.may_fuse = bool(tasks) and not any(task.stands_alone for task in tasks)
        self.runs = 0
        self.cost = 3 * sum([task.cost for task in tasks])
        self.rest: Rest | None = None
        self._plan: Plan | None = None
        self._inputs: list[int] = []
        self._outputs: list[int] = []
        self._origins: list[Origin] = []
        self.nbytes = STEP_BYTES * (1 + len(steps)) + OPERAND_BYTES * sum(
            [len(s.operands) for s in calls]
        )
        last.schedules += 1

    def evicted(self) -> None:
        self._last.schedules -= 1
        self._last.prune()
        if self.rest is not None:
            self.rest.last.prune()

    def is_due(self, thresholds: Thresholds, steady_cost: int) -> bool:
        """Whether to plan the stretch as a whole, for the first time or thoroughly."""
        if self._plan is not None:
            return self.runs >= HOT_RUNS and steady_cost >= STEADY_COST
        launches = self._launches
        is_hot = launches > 1 and self.runs >= HOT_RUNS and self.runs * launches >= HOT_LAUNCHES
        return self._size >= thresholds.fused_size or (is_hot and thresholds.fused_size < inf)

    def run(
        self,
        gpu: Gpu,
        contents: dict[int, Contents],
        variables: dict[int, bytes],
        dispatches: list[Dispatch],
    ) -> tuple[Iterable[int], Iterable[Storage]]:
        """Add to `dispatches`, and give the slots that then have new storage, and that storage."""
        self.runs += 1
        if self._plan is None:
            made = run_each(gpu, self._each, contents, variables, dispatches)
            return made, made.values()
        given, anchors = [], []
        for slot in self._inputs:
            own = contents[slot]
            given.append(own.storage)
            anchors.append(own.anchor)
        return self._outputs, self._plan.run(gpu, given, anchors, variables, dispatches)

    def origins(self) -> list[Origin]:
        """Of the dispatches that `run` has just added."""
        if self._plan is not None:
            return self._origins
        plans = [(task_of(step).plan, step) for step in self._calls]
        return [(sum(plan.dispatch_counts), (step,)) for plan, step in plans if plan]

    def _recipe(
        self, slot: int, stops: Collection[int], sizes: Sequence[int], is_cut: bool
    ) -> list[Step]:
        """The maps that would make a slot again in the next stretch; none if that costs more."""
        needed, leaves, changed, recipe = {slot}, set[int](), set[int](), list[Step]()
        for step in reversed(self._calls):
            if not needed.isdisjoint(slots_written(step)):
                task = task_of(step)
                if not task.is_map or len(task.results) > 1 or step.age >= _MAX_AGE:
                    return []
                recipe.append(step)
                for source in slots_read(step):
                    if (
                        source != slot
                        and source in changed
                        and (source in stops or source in self._held)
                    ):
                        return []
                    (leaves if source in stops else needed).add(source)
            changed.update(slots_written(step))
        # Keeping a dead operand as large as the result gains only if the program goes straight on.
        dead = sum([sizes[leaf] for leaf in leaves - self._held])
        alone = sum([sizes[leaf] for leaf in leaves]) <= 1.25 * sizes[slot]
        cheap = 8 * dead <= sizes[slot] or (is_cut and alone)
        return recipe[::-1] if cheap and len(recipe) <= _MAX_CARRIED_CALLS else []

    def _recipes(
        self, sizes: Sequence[int], wanted: Collection[int], least_size: float, is_cut: bool
    ) -> dict[int, list[Step]]:
        """For each live slot that need not be computed yet, the calls that would stay recorded."""
        large = {
            slot
            for step in self._calls
            if task_of(step).size >= least_size
            for slot in range(step.slot, step.slots)
        }
        solid = {slot for slot in range(len(sizes)) if self._last.inputs >> slot & 1}
        for step in self._calls:
            task = task_of(step)
            solid.update(
                [] if task.is_map else slots_written(step),
                slots_read(step) if task.launches else [],
            )
        candidates = sorted(self._live & large - solid - {*wanted})
        stops = solid | self._live - {*candidates}
        recipes: dict[int, list[Step]] = {}
        for slot in candidates[-_MAX_CARRIED_CALLS:]:
            if recipe := self._recipe(slot, stops, sizes, is_cut):
                recipes[slot] = recipe
            else:
                stops.add(slot)
        return recipes

    def _draft(
        self, gpu: Gpu, sizes: Sequence[int], contents: dict[int, Contents]
    ) -> tuple[Draft, dict[int, Slot], list[int], list[Step]]:
        """Also gives the call behind each piece of the draft's work."""
        draft, slots, inputs, authors = Draft(gpu), dict[int, Slot](), list[int](), list[Step]()
        for step in self._calls:
            task, views = task_of(step), []
            for (number, offset), (layout, *_) in zip(step.operands, task.operands, strict=True):
                if number not in slots:
                    slots[number] = draft.give(sizes[number], number not in self._last.pinned)
                    slots[number].is_shared = self._last.shares(number)
                    inputs.append(number)
                if number in self._last.pinned:
                    offset += contents[number].anchor
                offset //= layout.dtype.itemsize
                views.append(
                    View(slots[number], layout.dtype, layout.shape, layout.strides, offset)
                )
            slots.update(enumerate(task.write(draft, views, step.variable), step.slot))
            authors += [step] * (len(draft.work) - len(authors))
        return draft, slots, inputs, authors

    def fuse(
        self,
        gpu: Gpu,
        root: Step,
        contents: dict[int, Contents],
        thresholds: Thresholds,
        wanted: Collection[int] | None,
        is_cut: bool,
    ) -> None:
        """Plan the stretch as a whole. With `wanted`, large maps outside it may stay recorded."""
        sizes, thorough = sizes_of(self._last), self.runs > 0 or thresholds.fused_size == 1
        recipes = (
            {} if wanted is None else self._recipes(sizes, wanted, thresholds.fused_size, is_cut)
        )
        made = {
            slot for recipe in recipes.values() for step in recipe for slot in slots_written(step)
        }
        sources = {
            slot for recipe in recipes.values() for step in recipe for slot in slots_read(step)
        }
        needed = sorted((self._live - recipes.keys()) | (sources - made))
        draft, slots, inputs, authors = self._draft(gpu, sizes, contents)
        try:
            work, homes, parts = fuse(
                draft, [slots[n] for n in needed], [slots[n] for n in recipes], thorough
            )
            carried: set[Any] = set()
            for number, recipe in recipes.items():
                carried.update([] if slots[number] in homes else recipe)
            again = {slot for step in carried for slot in slots_written(step)}
            kept = self._live | {slot for step in carried for slot in slots_read(step)}
            outputs = [n for n in sorted(kept - again) if homes[slots[n]].given is None]
            plan = Plan(gpu, work, draft.given, [homes[slots[n]] for n in outputs])
        except Refused:
            self.may_fuse = False
            return
        rest = [step for step in self._calls if step in carried]
        self.rest = rest_of(root, rest, self._last, thresholds) if rest else None
        self._inputs, self._outputs = inputs, outputs
        self._origins = [
            (count, tuple(dict.fromkeys([authors[position] for position in own])))
            for count, own in zip(plan.dispatch_counts, parts, strict=True)
        ]
        self._plan, self.cost, self.may_fuse = plan, plan.cost, not thorough
        self.nbytes += plan.nbytes
