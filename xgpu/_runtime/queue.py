"""Collects dispatches into batches, and bounds the work in flight."""

import time
from collections.abc import Callable
from typing import Any

from xgpu._runtime.adapters import DeviceInfo
from xgpu._runtime.batches import MAX_BATCH, MAX_IN_FLIGHT, Batch, Copy, Dispatch
from xgpu._runtime.forecast import Forecast
from xgpu._runtime.holding import Held, Redo, must_hold, release
from xgpu._runtime.locks import Lock
from xgpu._runtime.native import NativeDevice
from xgpu._runtime.pace import next_batch
from xgpu._runtime.receipts import SILENT_BACKENDS, Receipts
from xgpu._runtime.submitter import Submitter

# Work of this cost is submitted without waiting for more.
_BATCH_COSTS = {"discrete": 1 << 31, "integrated": 1 << 29, "other": 1 << 29, "software": 1 << 25}
_MAX_GROUPS = 4096
# A blocking wait wakes 0.2 ms late, so short waits spin.
_SPIN_SECONDS = 0.02
_POLL_SECONDS = 50e-6

Submit = Callable[[list[Dispatch], int, Copy | None], Batch]


class Queue:
    def __init__(self, native: NativeDevice, info: DeviceInfo, lock: Lock, redo: Redo) -> None:
        self._native, self.submitter = native, Submitter(native)
        self.lock, self._redo = lock, redo
        self.max_batch_cost = _BATCH_COSTS[info.kind]
        # A software adapter needs the core that spinning would take.
        self._spin_seconds = 0.0 if info.kind == "software" else _SPIN_SECONDS
        self.waiting: list[Dispatch] = []
        """Not submitted yet. Whoever adds to it holds the lock, and then calls `advance`."""
        self.held: list[Held] = []
        """Those of them that wait for a compiler."""
        self._cost = 0
        # An idle device starts at once on work that outlasts the submission itself. Each later
        # batch may be twice the last, which keeps the device busy while the next is recorded.
        self._batch_cost = self._wake_cost = self.max_batch_cost // 2
        self._finished = 0
        self._next_poll = 0.0
        self._forecast = Forecast()
        self._groups: dict[tuple[Any, tuple[Any, ...]], Any] = {}
        self._timed_submit: Submit | None = None
        self._receipts: Receipts | None = None
        if info.backend in SILENT_BACKENDS:
            self._receipts = Receipts(native)
            self.submitter.ending = self._receipts.ending

    def bind(self, layout: Any, buffers: tuple[Any, ...]) -> Any:
        """The bind group of these buffers. The caller holds the lock."""
        group = self._groups.get((layout, buffers))
        if group is None:
            if len(self._groups) >= _MAX_GROUPS:
                self.forget_groups()
            group = self._native.create_group(layout, [(b.handle, b.size) for b in buffers])
            self._groups[layout, buffers] = group
        return group

    def advance(self, cost: int) -> None:
        """Submit what is waiting, if with work of this cost there is now enough of it."""
        cost = self._cost = self._cost + cost
        if len(self.waiting) >= MAX_BATCH or (
            cost >= self._wake_cost and (cost >= self._batch_cost or self._is_idle())
        ):
            self._flush_unless_held()

    def _flush_unless_held(self) -> None:
        if not (self.held and must_hold(self.held, self.waiting)):
            self.flush()

    def _is_idle(self) -> bool:
        """Asking takes as long as a dispatch, so it is not done at each one."""
        now = time.perf_counter()
        if now < self._next_poll:
            return False
        self._next_poll = now + _POLL_SECONDS
        return self.submitter.is_idle()

    def forget_groups(self) -> None:
        """Drop the cached bind groups and commands, which keep their buffers alive."""
        with self.lock:
            self.flush()
            self._groups.clear()
            self._forecast.clear()
            self.submitter.encode_ahead(None)
            self._native.collect()

    def time_with(self, submit: Submit | None) -> None:
        """Leave submitting to a stopwatch, or with None take that back."""
        self._timed_submit = submit
        self._forecast.clear()

    def has_finished(self, submission: int) -> bool:
        """Whether a wait has shown that already."""
        return submission <= self._finished

    @property
    def cached_groups(self) -> int:
        return len(self._groups)

    def holds(self, buffer: object) -> bool:
        """Whether a dispatch that is not submitted yet uses this buffer."""
        return any(buffer in dispatch[5] for dispatch in self.waiting)

    def flush(self) -> None:
        """Submit what is waiting."""
        with self.lock:
            if self.waiting:
                self.submit()

    def catch_up(self) -> int:
        """`submit`, unless there is nothing to. The caller holds the lock."""
        is_behind = self.waiting or self._native.waiting_writes
        return self.submit() if is_behind else self.submitter.submitted

    def submit(self, copy: Copy | None = None) -> int:
        """Submit what is waiting, then a copy, and give the number to `wait` on."""
        with self.lock:
            self._submit_batches(copy)
            self._batch_cost = self._wake_cost
            if 2 * self._cost > self._wake_cost:
                self._batch_cost = min(2 * self._cost, self.max_batch_cost)
            self._cost = 0
            return self.submitter.submitted

    def _submit_batches(self, copy: Copy | None) -> None:
        submitter, waiting, more = self.submitter, self.waiting, True
        while more:
            if self.held:
                release(self.held, self._redo)
            while submitter.submitted - self._finished >= MAX_IN_FLIGHT:
                self.wait(self._finished + 1)
            count, is_timed = next_batch(waiting, MAX_BATCH)
            more = count < len(waiting)
            if is_timed:
                self._submit_timed(None if more else copy)
            elif self._timed_submit is not None:
                self._timed_submit(waiting, count, None if more else copy)
            else:
                self._forecast.note(submitter.submit(waiting, count, None if more else copy))

    def _submit_timed(self, copy: Copy | None) -> None:
        """Run the first dispatch by itself, and tell its kernel how long it took."""
        submitter = self.submitter
        self.wait(submitter.submitted)
        start = time.perf_counter()
        dispatches, _ = (self._timed_submit or submitter.submit)(self.waiting, 1, copy)
        self.wait(submitter.submitted)
        for pipeline, *_, cost in dispatches:
            pipeline.pace.note(cost, time.perf_counter() - start)

    def wait(self, submission: int) -> None:
        """Wait one submission at a time, so that Ctrl-C gets through between them."""
        with self.lock:
            submitter, receipts = self.submitter, self._receipts
            if self._finished < submission == submitter.submitted:
                # The device will be idle until the next submission, and the host is idle now.
                submitter.encode_ahead(self._forecast.next_batch())
                is_done = receipts is None and submitter.spin(self._spin_seconds)
                if is_done and self._finished < submission:
                    self._finished = submission
            while True:
                if (following := self._finished + 1) > submission:
                    break
                if receipts is None:
                    submitter.wait(following)
                else:
                    receipts.check(following, self._spin_seconds)
                self._finished = following if self._finished < following else self._finished
            if self._finished >= submitter.submitted:
                self._batch_cost = self._wake_cost

    def synchronize(self) -> None:
        with self.lock:
            native = self._native
            # Even an empty submission carries queue writes, and follows others' submissions.
            if self.waiting or native.waiting_writes or native.is_polled_by_others:
                self.wait(self.submit())
            else:
                self.submitter.write_ring(b"")  # This reports a device that has been lost.
                self.wait(self.submitter.submitted)
