"""The tree of the stretches that have been recorded, and where a long one is cut.

A stretch is a path from the root, so the step at its end names all its calls, their layouts, and
which values they pass to each other.
"""

from __future__ import annotations

from collections.abc import Hashable
from functools import lru_cache
from math import inf
from typing import Any, NamedTuple

from xgpu._engine.tasks import Task

# From this many calls a stretch ends with the next turn of its loop, and else at the most.
FLUSH_CALLS, MAX_CALLS = 96, 256
# It goes on while more than a few large results are alive, up to so many calls, unless it has
# repeated a run of some length.
_FEW_ALIVE, _MAX_FORMULA_CALLS, _LEAST_RUN = 8, 1000, 32
_MAX_SLOTS = 1024
# A stretch keeps its inputs alive: at most so many bytes, or four times the largest.
_MAX_RETAINED_BYTES = 512 << 20
# A result of this size is allocated at its call, so that a lack of memory is reported there.
PROMPT_BYTES = 256 << 20
_WATCHED_BYTES = 1 << 20
# The pool rounds a size up by at most an eighth, or to this.
_LEAST_BYTES = 256
STEP_BYTES, OPERAND_BYTES = 800, 100


@lru_cache(maxsize=4096)
def _shared(operand: tuple[int, int]) -> tuple[int, int]:
    return operand


def _ends_in_repetition(tasks: list[Task], least: int) -> bool:
    """Whether they end in two like runs of at least so many calls."""
    text = "".join([chr(task.serial & 0xFFFF) for task in tasks])
    tail, end = text[-least:], len(text) - least
    while (start := text.rfind(tail, 0, max(end, 0))) >= 0:
        end = start + least
        if text.endswith(text[end:], 0, end):
            return True
        end -= 1
    return False


class Thresholds(NamedTuple):
    flush_cost: int
    """Work of about this cost is worth starting."""
    fused_size: float
    """Work on this many elements is fused the first time that it is seen."""
    unchecked_size: float
    """From this size a call does not compile its own shader, which may never be needed."""
    watched_bytes: float
    """A write is checked for memory if its stretch may allocate this much first. At 0, all are."""


class Step:
    """A call, or with no task the first use of some contents that exist already.

    Contents are numbered in slots, and scalars as variables, in the order in which they appear.
    """

    __slots__ = (  # noqa: RUF023
        "parent", "key", "following", "schedules", "task", "operands", "age", "nbytes", "layout",
        "pack", "slot", "slots", "variable", "variables", "calls", "cost", "retained", "largest",
        "inputs", "shared", "written", "pinned", "marker", "is_full", "is_urgent", "is_watched",
        "small_cost", "allocated", "promised", "needs", "only_needs_room",
    )  # fmt: skip
    slots: int
    variables: int
    layout: Any
    pack: Any

    def __init__(self, parent: Step | None = None, key: Hashable = None) -> None:
        self.parent, self.key = parent, key
        self.following: dict[Hashable, Step] = {}
        self.schedules = 0
        """How many entries of the cache end here."""
        self.task: Task | None = None
        self.operands: tuple[tuple[int, int], ...] = ()
        """The slot of each array, and its offset in bytes from that slot's anchor."""
        self.age = self.nbytes = 0
        self.small_cost = 0
        """What the call adds to its device's `Streak`; 0 if it is large, and so ends that."""
        self.is_urgent = self.is_watched = False
        self.slot: int = parent.slots if parent else 0
        self.variable: int = parent.variables if parent else 0
        self.slots, self.variables = self.slot, self.variable
        self.calls: int = parent.calls if parent else 0
        self.cost: int = parent.cost if parent else 0
        self.retained: int = parent.retained if parent else 0
        self.largest: int = parent.largest if parent else 0
        self.allocated: int = parent.allocated if parent else 0
        """About the most that the calls so far take, if none is fused and nothing is freed."""
        self.promised: int = parent.promised if parent else 0
        """`allocated` at the last write. Without that memory, the written array would be lost."""
        self.needs = 0
        """The call runs at once, unless there is room for so many bytes."""
        self.inputs: int = parent.inputs if parent else 0
        """A bit for each slot that existed already."""
        self.shared: int = parent.shared if parent else 0
        """A bit for each of those whose buffer other code uses too."""
        self.written: int = parent.written if parent else 0
        """A bit for each slot that the stretch makes or changes."""
        self.pinned: tuple[int, ...] = parent.pinned if parent else ()
        """The inputs that are largely overwritten, whose anchors a schedule may depend on."""
        self.marker: Task | None = parent.marker if parent else None
        self.is_full: bool = parent.is_full if parent else False

    def path(self) -> list[Step]:
        steps, step = [], self
        while step.parent is not None:
            steps.append(step)
            step = step.parent
        return steps[::-1]

    def shares(self, slot: int) -> bool:
        return bool(self.shared >> slot & 1)

    @property
    def uses_shared(self) -> bool:
        return self.shared != 0 and any(self.shares(slot) for slot, _ in self.operands)

    def with_input(self, nbytes: int, is_shared: bool) -> Step:
        key = ~nbytes if is_shared else nbytes
        step = self.following.get(key)
        if step is None:
            step = Step(self, key)
            step.nbytes, step.slots = nbytes, self.slots + 1
            step.inputs |= 1 << step.slot
            step.shared |= is_shared << step.slot
            step.retained, step.largest = self.retained + nbytes, max(self.largest, nbytes)
            # Calls that raise enter their operands too, and have no step to say this.
            step.is_full |= step._holds_too_much()
            self.following[key] = step
        return step

    def with_call(
        self,
        key: Hashable,
        task: Task,
        operands: tuple[tuple[int, int], ...],
        sizes: list[int],
        thresholds: Thresholds,
        age: int = 0,
    ) -> Step:
        """`sizes` are the bytes of the operands' contents."""
        step = Step(self, key)
        step.task, step.operands, step.age = task, tuple(map(_shared, operands)), age
        step.slots += len(task.results)
        step.variables += len(task.packers)
        step.calls += 1
        step.cost += 0 if age else task.cost
        step.written |= (1 << step.slots) - (1 << step.slot)
        scratch = 0 if task.is_map and task.work_count < 2 else sum(sizes) + task.result_bytes
        if task.primitive.writes and not task.primitive.needs_copies:
            scratch = task.operands[-1].layout.nbytes
        step.allocated += (task.result_bytes + scratch) * 9 // 8 + _LEAST_BYTES * len(task.results)
        for index in range(task.primitive.writes):
            step.promised = step.allocated
            slot = operands[index][0]
            step.written |= 1 << slot
            largely = 2 * task.operands[index].layout.nbytes >= sizes[index]
            # Fusion may move pinned contents to other storage, which shared ones must keep.
            if largely and (step.inputs & ~step.shared) >> slot & 1 and slot not in step.pinned:
                step.pinned += (slot,)
        # What the quickest way of recording needs, with no further lookup.
        if task.results:
            step.layout, step.nbytes = task.results[0].layout, task.results[0].nbytes
        step.pack = task.packers[0] if task.packers else None
        if age:
            step.is_full = False
        else:
            step._decide(task, thresholds)
        self.following[key] = step
        return step

    def _decide(self, task: Task, thresholds: Thresholds) -> None:
        """Whether the stretch runs at once, or before the next call."""
        # A map of arrays may be fused away, and never need its memory.
        allocates = 0 if task.is_map and task.operands else task.result_bytes
        self.is_urgent = (
            task.stands_alone
            or task.fixed_cost >= thresholds.flush_cost
            or allocates >= PROMPT_BYTES
            or thresholds.fused_size == inf
        )
        if task.primitive.writes:
            self.needs = self.promised
        elif allocates >= _WATCHED_BYTES:
            self.needs = allocates
        self._decide_watched(thresholds)
        is_long = self.calls >= FLUSH_CALLS or self.cost >= thresholds.flush_cost
        if is_long and self.marker is None and self.calls % 4 == 0:
            self.marker = self._turn_marker()
        self.is_full = (
            task is self.marker
            or self.calls >= MAX_CALLS
            or (self.cost >= 4 * thresholds.flush_cost and self.calls >= 16)
            or self._holds_too_much()
        )

    def put_off_cut(self, live: bytes, least_size: float) -> None:
        """A cut stores each result that is alive, so a formula with many goes on to its end."""
        if live.count(1) <= _FEW_ALIVE or self.calls >= _MAX_FORMULA_CALLS:
            return
        calls = [(step.slot, step.task) for step in self.path() if step.task]
        alive = [task for slot, task in calls[:-1] if task.results and live[slot]]
        if sum([task.is_map and task.size >= least_size for task in alive]) > _FEW_ALIVE:
            is_loop = _ends_in_repetition([task for _, task in calls], _LEAST_RUN)
            self.is_full = is_loop or self._holds_too_much()

    def leaves_loop(self) -> bool:
        """Whether the stretch so far has only repeated some calls, of which this is none.

        After a cut here, all turns of an outer loop have the same stretches.
        """
        if not _LEAST_RUN < self.calls <= MAX_CALLS:
            return False
        *tasks, own = [step.task for step in self.path() if step.task and not step.age]
        is_one_loop = own not in tasks and {*tasks} == {*tasks[len(tasks) // 2 :]}
        return is_one_loop and _ends_in_repetition(tasks, _LEAST_RUN // 2)

    def _holds_too_much(self) -> bool:
        most_bytes = max(_MAX_RETAINED_BYTES, 4 * self.largest)
        return self.slots >= _MAX_SLOTS or self.retained > most_bytes

    def _decide_watched(self, thresholds: Thresholds) -> None:
        writes = self.task is not None and self.task.primitive.writes
        least = thresholds.watched_bytes if writes or not thresholds.watched_bytes else 1
        self.is_watched = self.is_urgent or self.uses_shared or self.needs >= least
        self.only_needs_room = thresholds.watched_bytes > 0 and not (
            self.is_urgent or self.uses_shared
        )
        """If it is watched: whether it may take the fast path while there is free memory."""

    def rewatch(self, thresholds: Thresholds) -> None:
        """Decide anew which calls are watched, from this step on."""
        steps = [self]
        while steps:
            step = steps.pop()
            step._decide_watched(thresholds)
            steps += step.following.copy().values()

    def _turn_marker(self) -> Task | None:
        """A call that comes once in each turn of the loop that the stretch ends in.

        The choice does not depend on where the stretch began, so all later stretches of a long
        loop are alike. Few temporaries are alive after a write, or after a small result.
        """
        latest: dict[Task, int] = {}
        gaps: dict[Task, int] = {}
        for step in self.path():
            if step.task is not None:
                if step.task in latest:
                    gap = step.calls - latest[step.task]
                    gaps[step.task] = min(gap, gaps.get(step.task, gap))
                latest[step.task] = step.calls
        current = [task for task, gap in gaps.items() if self.calls - latest[task] < gap]
        return min(
            current, key=lambda task: (-gaps[task], task.result_bytes, task.serial), default=None
        )

    def prune(self) -> None:
        """Take this step out of the tree, and those before it, as far as nothing else uses them."""
        step = self
        while not (step.following or step.schedules) and (parent := step.parent) is not None:
            if parent.following.get(step.key) is step:
                parent.following.pop(step.key, None)
            step = parent
