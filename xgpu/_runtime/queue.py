"""Collects dispatches into batches, and bounds the work in flight."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING, Any

from xgpu._runtime.forecast import Forecast
from xgpu._runtime.holding import Held, must_hold, release
from xgpu._runtime.pace import next_batch
from xgpu._runtime.receipts import SILENT_BACKENDS, Receipts

if TYPE_CHECKING:
    from xgpu._runtime.gpu import Gpu
    from xgpu._runtime.memory import Buffer
    from xgpu._runtime.native import Copy, Dispatch
    from xgpu._runtime.stopwatch import Stopwatch

# Work of this cost is submitted without waiting for more.
_BATCH_COSTS = {"discrete": 1 << 31, "integrated": 1 << 29, "other": 1 << 29, "software": 1 << 25}
_MAX_IN_FLIGHT = 8
_MAX_GROUPS = 4096
# A blocking wait wakes a fifth of a millisecond late, which only a long one can ignore.
_SPIN_SECONDS = 0.02
_POLL_SECONDS = 50e-6


class Queue:
    def __init__(self, gpu: Gpu, max_batch: int) -> None:
        self._gpu, self._native = gpu, gpu.native
        self.lock = gpu.lock
        self._max_batch = max_batch
        self.max_batch_cost = _BATCH_COSTS[gpu.info.kind]
        # A software adapter needs the core that spinning would take.
        self._spin_seconds = 0.0 if gpu.info.kind == "software" else _SPIN_SECONDS
        self.waiting: list[Dispatch] = []
        """Not submitted yet. Whoever adds to it holds the lock, and then calls `advance`."""
        self.held: list[Held] = []
        """Those of them that wait for a compiler."""
        self._cost = 0
        # An idle device starts at once on work that outlasts the submission itself. Each later
        # batch may be twice its forerunner, which keeps the device busy while it is recorded.
        self._batch_cost = self._wake_cost = self.max_batch_cost // 2
        self._finished = 0
        self._next_poll = 0.0
        self._forecast = Forecast()
        self._groups: dict[tuple[Any, tuple[Buffer, ...]], Any] = {}
        self._stopwatch: Stopwatch | None = None
        self._receipts: Receipts | None = None
        if gpu.info.backend in SILENT_BACKENDS:
            self._receipts = Receipts(gpu.native, _MAX_IN_FLIGHT)
            gpu.native.ending = self._receipts.ending

    def bind(self, layout: Any, buffers: tuple[Buffer, ...]) -> Any:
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
        if len(self.waiting) >= self._max_batch or (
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
        return self._native.is_idle()

    def forget_groups(self) -> None:
        """Drop the cached bind groups and commands, which keep their buffers alive."""
        with self.lock:
            self.flush()
            self._groups.clear()
            self._forecast.clear()
            self._native.encode_ahead(None)
            self._native.collect()

    def time_with(self, stopwatch: Stopwatch | None) -> None:
        """Leave submitting to a stopwatch, or with None take that back."""
        self._stopwatch = stopwatch
        self._forecast.clear()

    def has_finished(self, submission: int) -> bool:
        """Whether a wait has shown that already."""
        return submission <= self._finished

    @property
    def cached_groups(self) -> int:
        return len(self._groups)

    def holds(self, buffer: Buffer) -> bool:
        """Whether a dispatch that is not submitted yet uses this buffer."""
        return any(buffer in dispatch[5] for dispatch in self.waiting)

    def flush(self) -> None:
        """Submit what is waiting."""
        with self.lock:
            if self.waiting:
                self.submit()

    def submit(self, copy: Copy | None = None) -> int:
        """Submit what is waiting, then a copy, and give the number to `wait` on."""
        with self.lock:
            native, waiting, more = self._native, self.waiting, True
            while more:
                if self.held:
                    release(self._gpu, self.held)
                if native.submitted - self._finished >= _MAX_IN_FLIGHT:
                    self.wait(self._finished + 1)
                count, is_timed = next_batch(waiting, self._max_batch)
                more = count < len(waiting)
                if is_timed:
                    self._submit_timed(None if more else copy)
                elif self._stopwatch is not None:
                    self._stopwatch.submit(waiting, count, None if more else copy)
                else:
                    self._forecast.note(native.submit(waiting, count, None if more else copy))
            self._batch_cost = min(max(self._wake_cost, 2 * self._cost), self.max_batch_cost)
            self._cost = 0
            return self._native.submitted

    def _submit_timed(self, copy: Copy | None) -> None:
        """Run the first dispatch by itself, and tell its kernel how long it took."""
        native = self._native
        self.wait(native.submitted)
        start = time.perf_counter()
        dispatches, _ = (self._stopwatch or native).submit(self.waiting, 1, copy)
        self.wait(native.submitted)
        for pipeline, *_, cost in dispatches:
            pipeline.pace.note(cost, time.perf_counter() - start)

    def wait(self, submission: int) -> None:
        """Wait one submission at a time, so that Ctrl-C gets through between them."""
        with self.lock:
            native, receipts = self._native, self._receipts
            if self._finished < submission == native.submitted:
                # The device will be idle until the next submission, and the host is idle now.
                native.encode_ahead(self._forecast.next_batch())
                if receipts is None and native.spin(self._spin_seconds):
                    self._finished = submission
            while (following := self._finished + 1) <= submission:
                if receipts is None:
                    native.wait(following)
                else:
                    receipts.check(following, self._spin_seconds)
                self._finished = following
            if self._finished >= native.submitted:
                self._batch_cost = self._wake_cost

    def synchronize(self) -> None:
        with self.lock:
            # Even an empty submission carries the queue writes that are waiting for one.
            self.wait(self.submit())
