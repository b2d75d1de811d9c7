"""The calls that a device has recorded and not yet queued, and how they come to be queued.

A signal handler may run at any call and at each turn of a loop, and a finalizer at any allocation
too. Either may use arrays. So each change is prepared on the side, checked against the trace's
present state, and made by statements that contain none of those.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from itertools import chain, repeat
from math import inf
from typing import TYPE_CHECKING, Any, TypeAlias

from xgpu._engine.cache import Cache
from xgpu._engine.carrying import Rest, rest_of
from xgpu._engine.fusion.background import Planner
from xgpu._engine.fusion.costs import LAUNCH
from xgpu._engine.ledger import FallbackError, is_counting
from xgpu._engine.postponed import Postponed, first_free, live_calls
from xgpu._engine.refusals import Redo
from xgpu._engine.residence import Streak
from xgpu._engine.schedules import Schedule, run_each
from xgpu._engine.steps import Step, Thresholds
from xgpu._engine.stretches import task_of
from xgpu._engine.tasks import Task
from xgpu._engine.tensors import Contents, liveness
from xgpu._runtime.counters import totals
from xgpu._runtime.errors import DeviceError, OutOfMemoryError, Refused
from xgpu._runtime.gpu import Gpu
from xgpu._runtime.holding import Held, lacks_pipelines
from xgpu._runtime.memory import Storage, default_limit
from xgpu._runtime.settings import setting

if TYPE_CHECKING:
    from xgpu._engine.profiling import Observer
    from xgpu._runtime.batches import Dispatch

_FUSED_SIZES = {"auto": 1 << 20, "always": 1, "off": inf}
# How many inputs an empty trace may keep alive while generic plans run other calls.
_MAX_IDLE_SLOTS = 4
_STORAGE, _VERSION, _ON_HOST = repeat("storage"), repeat("version"), repeat("on_host")
_NONE, _FALSE = repeat(None), repeat(False)
# Under the default limit only this much is checked, since filling it takes far longer.
_WATCHED_BYTES = 32 << 20
# With so many calls postponed, each further one runs at once or raises.
_MAX_POSTPONED_CALLS = 1024
_consume = deque[Any](maxlen=0).extend

HostRunner = Callable[["Trace", Step, Refused], dict[int, Storage]]
State: TypeAlias = tuple[Step, object, int]
"""The last step, the epoch and the count of allocations, from which a change was prepared."""


def _entering(contents: dict[int, Contents], epoch: object) -> Iterable[None]:
    """Gives each its slot in an epoch, as it is consumed."""
    kept = list(contents.values())
    slots = map(setattr, kept, repeat("slot"), range(len(kept)))
    return chain(slots, map(setattr, kept, repeat("epoch"), repeat(epoch)))


def _untraced(error: Exception) -> Exception:
    """A copy with no traceback, which would keep arrays alive. Dask makes `copy` keep that."""
    return type(error)(*error.args)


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
        flush_cost = max(1 << 30, 2 * self.gpu.queue.max_batch_cost)
        fused_size = _FUSED_SIZES[setting("XGPU_FUSION")]
        self.thresholds = Thresholds(flush_cost, fused_size, fused_size, inf)
        self.root = self.last = Step()
        self.epoch = object()
        self.contents: dict[int, Contents] = {}
        self.variables: dict[int, bytes] = {}
        self.postponed: list[Postponed] = []
        """It is replaced, and never changed."""
        self.follows_cut = False
        """Whether the last stretch ended for its length, and so perhaps within a loop."""
        self._allocations = 0
        self._steady_cost = 0
        """Of the work since a stretch was last seen for the first time."""
        self.watch()

    def watch(self, all_calls: bool = False) -> None:
        """Choose which calls are watched: they take the slow path, which checks for free memory."""
        limit = self.gpu.pool.limit
        if all_calls or self.postponed:
            least: float = 0
        elif limit is None:
            least = inf
        else:
            least = _WATCHED_BYTES if limit == default_limit(self.gpu.info) else 1
        if least != self.thresholds.watched_bytes:
            self.thresholds = self.thresholds._replace(watched_bytes=least)
            for step in self.root, *self.last.path()[:1]:
                step.rewatch(self.thresholds)

    def has_room_for(self, step: Step) -> bool:
        """Whether a call that is watched may be recorded with no further check."""
        return step.only_needs_room and self.gpu.pool.has_room(step.needs)

    def admits(self, step: Step) -> bool:
        """Whether a call that repeats a step may skip `place`. If so, this takes note of it."""
        streak = self.streak
        if step.is_watched and not self.has_room_for(step):
            return False
        if step.small_cost:
            if streak.cost >= streak.review:
                return False
            streak.cost += step.small_cost
        elif streak.cost:
            streak.end()
        if self.observer is not None:
            self.observer.note(step)
        return True

    @property
    def is_tight(self) -> bool:
        """Whether calls are postponed, or a recorded write counts on the memory that is free."""
        return self.last.promised >= self.thresholds.watched_bytes

    @property
    def is_overdue(self) -> bool:
        return sum([stretch.last.calls for stretch in self.postponed]) >= _MAX_POSTPONED_CALLS

    def _abandon(self) -> None:
        """With no steps, each call takes the slow path, which reports that the device is lost."""
        self.forget()
        self.lock = self.gpu.lock

    def require_open(self) -> None:
        if self.gpu.native.lost is not None:
            raise DeviceError(self.gpu.native.lost)

    def allocate(self, nbytes: int) -> Contents:
        """Contents that exist at once, with arbitrary values."""
        self.require_open()
        promised = self.last.promised
        if promised and not self.gpu.pool.has_room(promised + nbytes):
            self.flush()
        try:
            storage = self.gpu.pool.take_for_upload(nbytes)
        except OutOfMemoryError:
            if self.last is self.root and not self.postponed:
                raise
            self.flush(None)  # That lets go of the inputs that only the trace keeps.
            storage = self.gpu.pool.take(nbytes)
        self._allocations += 1
        return Contents.of(nbytes, storage, None, self)

    def is_pending(self, contents: Contents) -> bool:
        if contents.epoch is self.epoch and self.last.written >> contents.slot & 1:
            return True
        return bool(self.postponed) and bool(self.blocking([contents]))

    def blocking(self, used: Collection[Contents], writes: int = 0) -> list[Postponed]:
        """The postponed calls that a use of some contents must follow. It writes the first few."""
        return [stretch for stretch in self.postponed if stretch.blocks(used, writes)]

    def flush(self, wanted: Collection[Contents] | None = (), is_cut: bool = False) -> None:
        """Queue what is recorded. Unless `wanted` is None, large maps outside it may stay.

        A call that cannot run is postponed, with what depends on it; that is an error only if it
        is wanted.
        """
        self.follows_cut = is_cut
        if self.postponed:
            self.catch_up(wanted or ())
        self._run(wanted, is_cut)
        if self.postponed:
            self._require_unblocked(wanted or (), 0)

    def let_go(self, used: Collection[Contents]) -> None:
        """Queue every call that reads or writes some contents, or fail."""
        self.catch_up(used, len(used))
        if any(contents.epoch is self.epoch for contents in used):
            self._run(None, False)
        self._require_unblocked(used, len(used))

    def catch_up(self, used: Collection[Contents], writes: int = 0) -> None:
        """Try the calls that are `blocking` again, and raise if they are postponed again."""
        self._narrow()
        for stretch in self.blocking(used, writes):
            self._resume(stretch, used)
        self._require_unblocked(used, writes)

    def retry(self) -> None:
        """Try all that is postponed again."""
        self._narrow()
        for stretch in self.postponed:
            self._resume(stretch, ())

    def withdraw(self, task: Task, written: Collection[Contents]) -> None:
        """Forget the last call of a task, which has raised, if it is postponed."""
        self._narrow(lambda stretch: task if stretch.blocks(written) else None)

    def _require_unblocked(self, used: Collection[Contents], writes: int) -> None:
        for stretch in self.blocking(used, writes):
            raise _untraced(stretch.failure)

    def _narrow(self, withdrawn: Callable[[Postponed], Task | None] = lambda _: None) -> None:
        """Drop the postponed calls on which no array depends."""
        while old := self.postponed:
            each = [stretch.narrowed(self.thresholds, withdrawn(stretch)) for stretch in old]
            new = [stretch for stretch in each if stretch is not None]
            if self.postponed is old:
                self.postponed = new
                return self.watch()

    def _resume(self, stretch: Postponed, wanted: Collection[Contents]) -> None:
        """Make it the trace, and run that."""
        while stretch in (old := self.postponed):
            others, epoch = [other for other in old if other is not stretch], object()
            changes = chain(
                _entering(stretch.contents, epoch),
                map(setattr, stretch.contents.values(), repeat("anchor"), stretch.anchors),
            )
            if self.last is not self.root:
                self._run(None, False)
            elif self.postponed is old:
                self.contents, self.variables = stretch.contents, stretch.variables
                self.last, self.epoch, self.postponed = stretch.last, epoch, others
                _consume(changes)
                self._run(wanted, False)
                self.watch()

    def _run(self, wanted: Collection[Contents] | None, is_cut: bool) -> None:
        try:
            while self.last is not self.root and not self._run_stretch(wanted, is_cut):
                pass
            return
        except (OutOfMemoryError, Refused):
            pass
        self._run_one_by_one()

    def make_way(self, used: list[Contents], writes: int) -> State:
        """Queue what a call that is not recorded depends on. It writes the first of `used`.

        Gives the state for `commit_ahead`.
        """
        while True:
            state = last, epoch, _ = self.last, self.epoch, self._allocations
            if self.postponed and self.blocking(used, writes):
                self.catch_up(used, writes)
                continue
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
        self, state: State, dispatches: list[Dispatch], cost: int, written: list[Contents]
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
        last, epoch = self.last, self.epoch
        contents, variables, gpu = self.contents, self.variables, self.gpu
        state = last, epoch, self._allocations
        live = liveness(contents, last.slots)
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
            anchors = dict(zip(last.pinned, key[4:], strict=True))
            schedule.fuse(gpu, self.root, anchors, self.thresholds, slots, is_cut, planner)
            self.cache.put(key, schedule)
        if self.planner.pending and not (is_counting() or self.observer):
            self.planner.advance()
        if self.epoch is not epoch:
            return False
        dispatches: list[Dispatch] = []
        made, storages = schedule.run(gpu, contents, variables, dispatches)
        self._steady_cost += schedule.cost + LAUNCH * len(dispatches)
        if self.observer is not None:
            self.observer.label_stretch(dispatches, schedule, is_cut)
        if gpu.pipelines.unfinished and gpu.pipelines.sweep() and lacks_pipelines(dispatches):
            redo = Redo(last, contents, variables, schedule.calls(), made, storages)
            gpu.queue.held.append(Held(dispatches, partial(redo.run, self)))
        return self._commit(state, made, storages, dispatches, schedule.cost, schedule.rest)

    def _commit(
        self,
        state: State,
        made: Iterable[int],
        storages: Iterable[Storage],
        dispatches: list[Dispatch],
        cost: int,
        rest: Rest | None,
    ) -> bool:
        epoch = object()
        old, old_variables = self.contents, self.variables
        if self.epoch is not state[1]:
            return False
        # These run within one call of C code, which nothing can interrupt.
        changes: Iterable[None] = map(setattr, map(old.__getitem__, made), _STORAGE, storages)
        contents, variables, last = {}, {}, self.root
        if rest is not None:
            contents, last = dict(enumerate([old[slot] for slot in rest.slots])), rest.last
            variables = dict(enumerate([old_variables[number] for number in rest.variables]))
            changes = chain(changes, _entering(contents, epoch))
        count, queue = len(dispatches), self.gpu.queue
        if self.last is not state[0] or self.epoch is not state[1] or self._allocations != state[2]:
            return False
        queue.waiting += dispatches
        totals.dispatches += count
        # Assigning all four in one statement would allocate a tuple, and so could run a finalizer.
        self.contents, self.variables = contents, variables
        self.last, self.epoch = last, epoch
        _consume(changes)
        queue.advance(cost)
        return True

    def check_each_call(self) -> None:
        """From now on each call compiles its own shader, and so hears of a refusal itself."""
        self.thresholds = self.thresholds._replace(unchecked_size=inf)
        self.root.following, self.cache = {}, Cache()
        self.gpu.pipelines.uses_threads = False

    def _run_one_by_one(self) -> None:
        """Run the calls that can be, and postpone those that fail and all that waits on them."""
        failures: dict[Task, Exception] = {}
        while self.last is not self.root:
            last, epoch = self.last, self.epoch
            contents, variables = self.contents, self.variables
            state = last, epoch, self._allocations
            calls = live_calls(last, liveness(contents, last.slots))
            if (step := first_free(calls, failures)) is not None:
                try:
                    self._run_alone(state, step, [other for other in calls if other is not step])
                except (OutOfMemoryError, FallbackError) as error:
                    failures[task_of(step)] = _untraced(error)
            elif calls:
                anchors = [contents[slot].anchor for slot in range(last.slots)]
                rest, failure = rest_of(Step(), calls, last, self.thresholds), task_of(calls[0])
                self._postpone(
                    state, Postponed(rest, contents, anchors, variables, failures[failure])
                )
            else:
                self._commit(state, (), (), [], 0, None)
            last.prune()

    def _run_alone(self, state: State, step: Step, others: Sequence[Step]) -> None:
        """Run one call, and leave the others recorded."""
        dispatches: list[Dispatch] = []
        contents, variables = self.contents, self.variables
        if self.epoch is not state[1]:
            return
        try:
            made = run_each(self.gpu, [(step, ())], contents, variables, dispatches)
            for dispatch in dispatches:
                dispatch[0].finish()
        except Refused as refused:
            dispatches.clear()
            self.check_each_call()
            if self.epoch is not state[1]:
                return
            made = self.run_on_host(self, step, refused)
            state = state[0], state[1], self._allocations
        rest = rest_of(self.root, others, state[0], self.thresholds)
        if self.observer is not None:
            self.observer.label_call(dispatches, step, rest)
        self._commit(state, made, made.values(), dispatches, task_of(step).cost, rest)

    def _postpone(self, state: State, stretch: Postponed) -> None:
        """Empty the trace, all of whose calls are in `stretch`."""
        self.watch(all_calls=True)
        old = self.postponed
        postponed, epoch = [*old, stretch], object()
        contents: dict[int, Contents] = {}
        variables: dict[int, bytes] = {}
        is_watched = not self.thresholds.watched_bytes
        if (
            self.last is state[0]
            and self.epoch is state[1]
            and self.postponed is old
            and is_watched
        ):
            self.contents, self.variables = contents, variables
            self.last, self.epoch, self.postponed = self.root, epoch, postponed
