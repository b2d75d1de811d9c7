"""How a stretch runs: call by call at first, and fused once it is hot or large."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from math import inf
from typing import TYPE_CHECKING

from xgpu._engine.cache import Cached
from xgpu._engine.carrying import Rest, recipes_of, rest_of
from xgpu._engine.fusion.background import Planner, Planning
from xgpu._engine.fusion.planning import Fused, Origin, plan_fused
from xgpu._engine.fusion.reasons import Reason
from xgpu._engine.fusion.stored import Request
from xgpu._engine.steps import OPERAND_BYTES, STEP_BYTES, Step, Thresholds
from xgpu._engine.stretches import slots_read, slots_written, stretch_of, task_of
from xgpu._engine.tensors import Contents
from xgpu._runtime.errors import Refused
from xgpu._runtime.gpu import Gpu
from xgpu._runtime.memory import Storage

if TYPE_CHECKING:
    from xgpu._runtime.batches import Dispatch

# Small work is fused once it has run this often, and has taken this many launches in all.
HOT_RUNS, HOT_LAUNCHES = 2, 200
# Large work is fused at once. It is fused thoroughly once the program has done work of this cost,
# some tens of milliseconds, with no new stretch.
STEADY_COST = 1 << 36
# The part of a running program's time that goes to a first fusion, and to a thorough one after it.
_FIRST_SHARE, _LATER_SHARE = 0.4, 0.2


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

    def __init__(self, last: Step, held: Collection[int], fused_size: float) -> None:
        self._last = last
        stretch = self._stretch = stretch_of(last, held, fused_size)
        self._each: list[tuple[Step, Sequence[int]]] = []
        seen = set(stretch.live)
        for step in reversed(stretch.calls):
            own = {*slots_read(step), *slots_written(step)} - seen
            self._each.append((step, [slot for slot in own if not last.inputs >> slot & 1]))
            seen |= own
        self._each.reverse()
        tasks = list(map(task_of, stretch.calls))
        self._launches = sum([task.work_count for task in tasks])
        self._size = max([task.size for task in tasks], default=0)
        self.may_fuse = bool(tasks) and not any(task.stands_alone for task in tasks)
        self.runs = 0
        self.cost = 3 * sum([task.cost for task in tasks])
        self.rest: Rest | None = None
        self._fused: Fused | None = None
        self._planning: Planning[Fused] | None = None
        steps = last.path()
        operands = sum([len(step.operands) for step in steps])
        self.nbytes = STEP_BYTES * (1 + len(steps)) + OPERAND_BYTES * operands
        last.schedules += 1

    def evicted(self) -> None:
        if self._planning is not None:
            self._planning.cancel()
        self._last.schedules -= 1
        self._last.prune()
        if self.rest is not None:
            self.rest.last.prune()

    def is_due(self, thresholds: Thresholds, steady_cost: int) -> bool:
        """Whether to plan the stretch as a whole, for the first time or thoroughly."""
        if self._planning is not None:
            return True
        if self._fused is not None:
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
        if (fused := self._fused) is None:
            made = run_each(gpu, self._each, contents, variables, dispatches)
            return made, made.values()
        given, anchors = [], []
        for slot in fused.inputs:
            own = contents[slot]
            given.append(own.storage)
            anchors.append(own.anchor)
        return fused.outputs, fused.plan.run(gpu, given, anchors, variables, dispatches)

    def calls(self) -> Sequence[Step]:
        """Those whose work `run` does."""
        return self._stretch.calls if self._fused is None else self._fused.calls

    def origins(self) -> list[Origin]:
        """Of the dispatches that `run` has just added."""
        if self._fused is not None:
            return self._fused.origins
        plans = [(task_of(step).plan, step) for step in self._stretch.calls]
        never = Reason.CUT if any(task_of(x).stands_alone for _, x in plans) else Reason.FAILED
        reason = (Reason.TOO_SMALL if self._size else Reason.TEMPLATE) if self.may_fuse else never
        return [Origin(plan.dispatch_count, (x,), reason) for plan, x in plans if plan]

    def fuse(
        self,
        gpu: Gpu,
        root: Step,
        anchors: dict[int, int],
        thresholds: Thresholds,
        wanted: Collection[int] | None,
        is_cut: bool,
        planner: Planner | None,
    ) -> None:
        """Plan the stretch as a whole. With `wanted`, large maps outside it may stay recorded.

        A stretch that has run before goes on as it is, while `planner` makes the new plan and that
        compiles: the bits are the same. A large one is fused before it first runs, since its calls
        by themselves would take more kernels and far more memory.
        """
        stretch, least_size, planning = self._stretch, thresholds.fused_size, self._planning
        thorough = self.runs > 0 or least_size == 1
        planner = planner if self.runs else None
        if planning is None or planning.was_interrupted:
            recipes = {} if wanted is None else recipes_of(stretch, wanted, least_size, is_cut)
            if (earlier := self._fused) is not None:
                # Carrying other calls would make the next stretch a new one, and pause to plan it.
                recipes = {n: own for n, own in recipes.items() if {*own} <= {*earlier.carried}}
            request = Request(stretch, anchors, recipes, earlier is not None, thorough)
            steps = plan_fused(gpu, request, planner is not None)
            share = _FIRST_SHARE if earlier is None else _LATER_SHARE
            planning = self._planning = Planning(steps, share)
            if planner is not None:
                planner.add(planning)
        if planner is None:
            planning.finish()
        if not planning.is_over:
            return
        if (fused := planning.result) is None:
            self._planning, self.may_fuse = None, not planning.is_refused
            return
        if planner is not None:
            if any(pipeline.is_compiling for pipeline in fused.plan.pipelines):
                return
            try:
                for pipeline in fused.plan.pipelines:
                    pipeline.finish()
            except Refused:
                self._planning, self.may_fuse = None, False
                return
        rest = rest_of(root, fused.carried, self._last, thresholds) if fused.carried else None
        self._fused, self.rest, self.cost = fused, rest, fused.plan.cost
        self._planning, self.may_fuse = None, not fused.is_thorough
        self.nbytes += fused.plan.nbytes
