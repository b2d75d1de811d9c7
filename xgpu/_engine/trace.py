"""The calls that a device has recorded and not yet queued, and how they come to be queued.

Python looks for signals only at calls and at the ends of loops, and a finalizer or a signal
handler may use arrays at any of those. So each change is prepared on the side, checked against
the trace's present state, and made by statements that contain neither.
"""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from itertools import chain, repeat
from math import inf
from typing import TYPE_CHECKING, Any

from xgpu._engine.cache import Cache
from xgpu._engine.carrying import Rest, rest_of
from xgpu._engine.fusion.background import Planner
from xgpu._engine.fusion.costs import LAUNCH
from xgpu._engine.ledger import FallbackError, is_counting
from xgpu._engine.refusals import Redo
from xgpu._engine.residence import Streak
from xgpu._engine.schedules import Schedule, run_each
from xgpu._engine.steps import MAX_CALLS, Step, Thresholds
from xgpu._engine.stretches import needed_for, slots_read, slots_written, task_of
from xgpu._engine.tensors import Contents
from xgpu._runtime.counters import totals
from xgpu._runtime.errors import DeviceError, OutOfMemoryError, Refused
from xgpu._runtime.gpu import Gpu
from xgpu._runtime.holding import Held, lacks_pipelines
from xgpu._runtime.memory import Storage
from xgpu._runtime.settings import setting

if TYPE_CHECKING:
    from xgpu._engine.profiling import Observer
    from xgpu._runtime.batches import Dispatch

_FUSED_SIZES = {"auto": 1 << 20, "always": 1, "off": inf}
# A shared buffer may be seen as several dtypes, and this suits the wide accesses of all.
_SHARED_GRAIN = 64
# The inputs that a trace with no calls may keep alive, while others run ahead of it.
_MAX_IDLE_SLOTS = 4
_STORAGE, _VERSION, _ON_HOST, _NONE, _FALSE = map(
    repeat, ("storage", "version", "on_host", None, False)
)
_consume = deque[Any](maxlen=0).extend

HostRunner = Callable[["Trace", Step, Refused], dict[int, Storage]]


def _counts(contents: dict[int, Any]) -> Iterable[int]:
    return map(sys.getrefcount, contents.values())


# Contents that only the trace refers to are dead, and need not be stored.
_is_live = next(iter(_counts({0: object()}))).__lt__


class Trace:
    """Callers hold `lock`."""

    def __init__(self, gpu: Gpu, run_on_host: HostRunner) -> None:
        self.gpu = gpu
        self.lock = gpu.lock
        self.run_on_host = run_on_host
        self.observer: Observer | None = None
        """Set while a profile is taken."""
        self.forget()
        gpu.native.on_loss.append(self._abandon)

    def forget(self) -> None:
        """Start with nothing recorded and no plans."""
        self.cache, self.planner, self.streak = Cache(), Planner(), Streak()
        ripe_cost = max(1 << 30, 2 * self.gpu.queue.max_batch_cost)
        self.thresholds = Thresholds(ripe_cost, *[_FUSED_SIZES[setting("XGPU_FUSION")]] * 2)
        self.root = self.last = Step()
        self.epoch = object()
        self.contents: dict[int, Contents] = {}
        self.variables: dict[int, bytes] = {}
        self.is_stuck = False
        """Whether some recorded call has been tried, and could not run."""
        self._allocations = 0
        self._steady_cost = 0
        """Of the work since a stretch was last seen for the first time."""

    def _abandon(self) -> None:
        """With no steps, each call takes the long way, which reports the loss."""
        self.forget()
        self.lock = self.gpu.lock

    def require_open(self) -> None:
        if self.gpu.native.lost is not None:
            raise DeviceError(self.gpu.native.lost)

    def allocate(self, nbytes: int) -> Contents:
        """Contents that exist at once, with arbitrary values."""
        self.require_open()
        self._allocations += 1
        try:
            storage = self.gpu.pool.take_for_upload(nbytes)
        except OutOfMemoryError:
            if self.last is self.root and not self.gpu.queue.held:
                raise
            self.flush(None)  # That lets go of the inputs that only the trace keeps.
            storage = self.gpu.pool.take(nbytes)
        return Contents.of(nbytes, storage, None, self)

    def enter(self, contents: Contents, offset: int, grain: int) -> None:
        """Give a slot to contents that exist already, and that are first used at `offset`.

        Later offsets count from near this one, so a loop over rows repeats its stretches.
        """
        last, epoch, nbytes = self.last, self.epoch, contents.nbytes
        storage: Storage = contents.storage  # type: ignore[assignment]
        if storage.shared is None:
            step = last.following.get(nbytes) or last.with_input(nbytes, False)
        else:
            step, grain = last.with_input(nbytes, True), _SHARED_GRAIN
        whole = len(storage.buffers) == 1
        if self.last is last and self.epoch is epoch and contents.epoch is not epoch:
            self.contents[step.slot] = contents
            contents.slot, contents.anchor = step.slot, offset - offset % grain if whole else 0
            contents.epoch, self.last = epoch, step

    def is_pending(self, contents: Contents) -> bool:
        return contents.epoch is self.epoch and bool(self.last.written >> contents.slot & 1)

    def flush(self, wanted: Collection[Contents] | None = (), is_cut: bool = False) -> None:
        """Queue what is recorded. Unless `wanted` is None, large maps outside it may stay.

        A call that finds no memory stays too, with what depends on it; that is an error only if
        it is wanted.
        """
        self.is_stuck = False
        try:
            while self.last is not self.root and not self._run_stretch(wanted, is_cut):
                pass
            return
        except (OutOfMemoryError, Refused):
            pass
        self._run_what_can_be(wanted or ())

    def let_go(self, used: Iterable[Contents]) -> None:
        """Queue every recorded call that reads or writes some contents, or fail."""
        entered = [contents for contents in used if contents.epoch is self.epoch]
        if entered:
            self.flush(None)
        if any(contents.epoch is self.epoch for contents in entered):
            self.flush(list(self.contents.values()))

    def make_way(self, used: list[Contents], writes: int) -> tuple[Step, object, int]:
        """Queue what a call that is not recorded depends on. It writes the first of `used`.

        Gives the state for `commit_ahead`.
        """
        while True:
            state = last, epoch, _ = self.last, self.epoch, self._allocations
            if not last.calls:
                if last.slots <= _MAX_IDLE_SLOTS:
                    return state
                self.flush()
                continue
            for index, contents in enumerate(used):
                if contents.epoch is epoch and last.written >> contents.slot & 1:
                    self.flush(used, is_cut=True)
                    break
                if contents.epoch is epoch and index < writes:
                    self.let_go(used[:writes])
                    break
            else:
                return state

    def commit_ahead(
        self,
        state: tuple[Step, object, int],
        dispatches: list[Dispatch],
        cost: int,
        written: list[Contents],
    ) -> bool:
        """Queue a call ahead of those that are recorded, unless the trace has changed meanwhile."""
        count, queue = len(dispatches), self.gpu.queue
        changes = written and chain(
            map(setattr, written, _VERSION, _NONE), map(setattr, written, _ON_HOST, _FALSE)
        )
        if self.last is not state[0] or self.epoch is not state[1] or self._allocations != state[2]:
            return False
        queue.waiting += dispatches
        totals.dispatches += count
        self._allocations += 1
        if changes:
            _consume(changes)
        queue.advance(cost)
        return True

    def _run_stretch(self, wanted: Collection[Contents] | None, is_cut: bool) -> bool:
        """Says whether it did, which it does not if the trace changed meanwhile."""
        state = last, epoch, _ = self.last, self.epoch, self._allocations
        contents, variables, gpu = self.contents, self.variables, self.gpu
        live = bytes(map(_is_live, _counts(contents)))
        slots = None if wanted is None else tuple([x.slot for x in wanted if x.epoch is epoch])
        key: tuple[Any, ...] = last, live, slots, is_cut
        for slot in last.pinned:
            key += (contents[slot].anchor,)
        schedule: Schedule | None = self.cache.get(key)
        if schedule is None:
            schedule = Schedule(
                last, [slot for slot in range(last.slots) if live[slot]], self.thresholds.fused_size
            )
            self.cache.put(key, schedule)
            self._steady_cost = 0
        if schedule.may_fuse and schedule.is_due(self.thresholds, self._steady_cost):
            # Counts and profiles must not depend on the clock.
            planner = None if is_counting() or self.observer else self.planner
            schedule.fuse(gpu, self.root, contents, self.thresholds, slots, is_cut, planner)
            self.cache.put(key, schedule)
        if self.planner.pending and not (is_counting() or self.observer):
            self.planner.advance()
        if self.epoch is not epoch:
            return False
        dispatches: list[Dispatch] = []
        made, storages = schedule.run(gpu, contents, variables, dispatches)
        self._steady_cost += schedule.cost + LAUNCH * len(dispatches)
        if self.observer is not None:
            self.observer.label(dispatches, schedule.origins(), schedule.rest)
        if gpu.pipelines.unfinished and gpu.pipelines.sweep() and lacks_pipelines(dispatches):
            redo = Redo(last, contents, variables, schedule.calls(), made, storages)
            gpu.queue.held.append(Held(dispatches, partial(redo.run, self)))
        return self._commit(state, made, storages, dispatches, schedule.cost, schedule.rest)

    def _commit(
        self,
        state: tuple[Step, object, int],
        made: Iterable[int],
        storages: Iterable[Storage],
        dispatches: list[Dispatch],
        cost: int,
        rest: Rest | None,
    ) -> bool:
        old, old_variables, epoch = self.contents, self.variables, object()
        if self.epoch is not state[1]:
            return False
        # These run within one call of C code, which nothing can interrupt.
        changes: Iterable[None] = map(setattr, map(old.__getitem__, made), _STORAGE, storages)
        contents, variables, last = {}, {}, self.root
        if rest is not None:
            kept = [old[slot] for slot in rest.slots]
            contents, last = dict(enumerate(kept)), rest.last
            variables = dict(enumerate([old_variables[number] for number in rest.variables]))
            slots = map(setattr, kept, repeat("slot"), contents)
            changes = chain(changes, slots, map(setattr, kept, repeat("epoch"), repeat(epoch)))
        count, queue = len(dispatches), self.gpu.queue
        if self.last is not state[0] or self.epoch is not state[1] or self._allocations != state[2]:
            return False
        queue.waiting += dispatches
        totals.dispatches += count
        self.contents, self.variables, self.last, self.epoch = contents, variables, last, epoch
        _consume(changes)
        queue.advance(cost)
        return True

    def check_each_call(self) -> None:
        """From now on each call compiles its own shader, and so hears of a refusal itself."""
        self.thresholds = self.thresholds._replace(unchecked_size=inf)
        self.root.following, self.cache = {}, Cache()
        self.gpu.pipelines.uses_threads = False

    def _calls(self) -> list[Step]:
        return [step for step in self.last.path() if step.task is not None]

    def _keep_only(self, calls: Sequence[Step], run: Step | None = None) -> None:
        """Run one call or none, and leave these others recorded."""
        state = self.last, self.epoch, self._allocations
        dispatches: list[Dispatch] = []
        made: dict[int, Storage] = {}
        if run is not None:
            try:
                each = [(run, ())]
                made = run_each(self.gpu, each, self.contents, self.variables, dispatches)
                for dispatch in dispatches:
                    dispatch[0].finish()
            except Refused as refused:
                dispatches.clear()
                self.check_each_call()
                made = self.run_on_host(self, run, refused)
                state = state[0], state[1], self._allocations
        rest = rest_of(self.root, calls, state[0], self.thresholds)
        if self.observer is not None:
            self.observer.label(dispatches, [(len(dispatches), (run,))] if run else [], rest)
        self._commit(state, made, made.values(), dispatches, task_of(run).cost if run else 0, rest)
        if rest.last is not self.last:
            rest.last.prune()
        state[0].prune()

    def _run_what_can_be(self, wanted: Collection[Contents]) -> None:
        """Run the calls one at a time, passing over those that fail and all that waits on them."""
        live = [slot for slot, count in enumerate(_counts(self.contents)) if _is_live(count)]
        self._keep_only(needed_for(self._calls(), live))
        stuck, failure = 0, None
        while stuck < len(calls := self._calls()):
            step = calls[stuck]
            changed = {slot for earlier in calls[:stuck] for slot in slots_written(earlier)}
            used = {slot for earlier in calls[:stuck] for slot in slots_read(earlier)}
            try:
                if changed.isdisjoint(slots_read(step)) and used.isdisjoint(slots_written(step)):
                    self._keep_only([*calls[:stuck], *calls[stuck + 1 :]], step)
                    continue
            except (OutOfMemoryError, FallbackError) as error:
                failure = failure or error.with_traceback(None)
            stuck += 1
        self.is_stuck = failure is not None
        if failure is not None and (stuck >= MAX_CALLS // 2 or any(map(self.is_pending, wanted))):
            try:
                raise failure
            finally:
                del failure  # Its traceback would keep this frame's arrays alive.
