"""Calls that could not run, for lack of memory or under the fallback policy.

They are taken out of the trace, so that other work goes on as if they had never been made. They
are tried again when something needs their results, or would overwrite their operands.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence

from xgpu._engine.carrying import Rest, rest_of
from xgpu._engine.steps import Step, Thresholds
from xgpu._engine.stretches import calls_of, needed_for, slots_read, slots_written, task_of
from xgpu._engine.tasks import Task
from xgpu._engine.tensors import Contents, liveness


def live_calls(last: Step, live: bytes, without: Step | None = None) -> list[Step]:
    """Those calls of a stretch on which some array depends."""
    calls = [step for step in calls_of(last) if step is not without]
    return needed_for(calls, [slot for slot, is_live in enumerate(live) if is_live])


def first_free(calls: Sequence[Step], failed: Collection[Task]) -> Step | None:
    """The first call whose task has not failed, and that need not wait for one that has."""
    changed, used = set[int](), set[int]()
    for step in calls:
        read, written = slots_read(step), slots_written(step)
        if step.task not in failed and changed.isdisjoint(read) and used.isdisjoint(written):
            return step
        changed.update(written)
        used.update(read)
    return None


class Postponed:
    """A stretch of postponed calls. It depends on no other one, nor on the trace."""

    def __init__(
        self,
        rest: Rest,
        contents: Mapping[int, Contents],
        anchors: Sequence[int],
        variables: Mapping[int, bytes],
        failure: Exception,
    ) -> None:
        """`rest` picks its calls from a stretch that has these contents, anchors and variables."""
        self.last, self.failure = rest.last, failure
        self.contents = {new: contents[old] for new, old in enumerate(rest.slots)}
        self.anchors = [anchors[old] for old in rest.slots]
        self.variables = {new: variables[old] for new, old in enumerate(rest.variables)}
        self._slots = {id(x): slot for slot, x in self.contents.items()}
        self._live = b""

    def blocks(self, used: Iterable[Contents], writes: int = 0) -> bool:
        """Whether it must run before a use of some contents, which writes the first few."""
        slots = [self._slots.get(id(x)) for x in used]
        return any(
            slot is not None and (index < writes or self.last.written >> slot & 1)
            for index, slot in enumerate(slots)
        )

    def narrowed(self, thresholds: Thresholds, withdrawn: Task | None = None) -> Postponed | None:
        """With only the calls that still matter, if any, and not the last one of a task."""
        live = liveness(self.contents, self.last.slots)
        if live == self._live and withdrawn is None:
            return self
        own = [step for step in calls_of(self.last) if task_of(step) is withdrawn]
        calls = live_calls(self.last, live, own[-1] if own else None)
        if len(calls) == self.last.calls:
            self._live = live
            return self
        rest = rest_of(Step(), calls, self.last, thresholds)
        parts = self.contents, self.anchors, self.variables, self.failure
        return Postponed(rest, *parts) if calls else None
