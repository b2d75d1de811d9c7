"""Times each run of dispatches that bear one label: on the device's clock, or by waiting."""

from __future__ import annotations

from functools import partial
from itertools import groupby
from statistics import median
from time import perf_counter
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from xgpu._runtime.batches import Batch, Copy, Dispatch

if TYPE_CHECKING:
    from xgpu._runtime.native import NativeDevice
    from xgpu._runtime.queue import Queue

_LOG_PASSES = 8192
_REHEARSALS = 7
# No dispatch takes less, however the delay varies.
_LEAST_SECONDS = 1e-6

_Logged = tuple[int, float, list[tuple[Any, int]]]
"""A batch in the log: its first pass there, when it was submitted, and its runs."""


class Lap(NamedTuple):
    label: Any
    start: float
    """On the clock of `perf_counter`."""
    seconds: float
    dispatches: int


class _Labelled(tuple[Any, ...]):
    """A dispatch's buffers, with a label. They stay with each piece of one that is cut."""

    label: Any


def labelled(dispatch: Dispatch, label: Any) -> Dispatch:
    buffers = _Labelled(dispatch[5])
    buffers.label = label
    return *dispatch[:5], buffers, *dispatch[6:]


def _runs(dispatches: list[Dispatch]) -> list[tuple[Any, int]]:
    """The label and the length of each."""
    labels = [getattr(dispatch[5], "label", None) for dispatch in dispatches]
    return [(label, len(list(run))) for label, run in groupby(labels)]


class Stopwatch:
    """Submits each run by itself, and waits for it. Callers hold the device's lock."""

    uses_timestamps = False

    def __init__(self, queue: Queue) -> None:
        self._queue, self._submitter = queue, queue.submitter
        self._laps: list[Lap] = []
        self._delays: dict[int, float] = {}

    def _finish(self) -> None:
        self._queue.wait(self._submitter.submitted)

    def _time(self, waiting: list[Dispatch], count: int) -> float:
        self._finish()
        start = perf_counter()
        self._submitter.submit(waiting, count, None)
        self._finish()
        return perf_counter() - start

    def _delay(self, run: list[Dispatch]) -> float:
        """What submitting and waiting add to so many dispatches: their time with no workgroups."""
        if len(run) not in self._delays:
            idle: list[Dispatch] = [(*dispatch[:3], 0, 0, *dispatch[5:]) for dispatch in run]
            times = [self._time(idle.copy(), len(run)) for _ in range(_REHEARSALS)]
            self._delays[len(run)] = median(times)
        return self._delays[len(run)]

    def submit(self, waiting: list[Dispatch], count: int, copy: Copy | None) -> Batch:
        """In place of the submitter's own `submit`."""
        dispatches = waiting[:count]
        for label, length in _runs(dispatches):
            delay = self._delay(waiting[:length])
            seconds = max(_LEAST_SECONDS, self._time(waiting, length) - delay)
            self._laps.append(Lap(label, perf_counter() - seconds, seconds, length))
        if copy is not None or not dispatches:
            self._submitter.submit(waiting, 0, copy)
        return dispatches, copy

    def read(self) -> list[Lap]:
        """The laps of all that has been submitted since the last reading."""
        laps, self._laps, self._delays = self._laps, [], {}
        return laps


class TimestampStopwatch(Stopwatch):
    """Gives each run a pass of its own. Their times gather in a log on the device."""

    uses_timestamps = True

    def __init__(self, queue: Queue, native: NativeDevice) -> None:
        from xgpu._runtime import mapping, timestamps

        super().__init__(queue)
        self._pass_bytes, self._passes = timestamps.PASS_BYTES, timestamps.TimedPasses
        nbytes = _LOG_PASSES * self._pass_bytes
        self._queries = timestamps.Queries(native, nbytes)
        self._new_staging = partial(mapping.StagingBuffer, native, nbytes, "download")
        self._stagings = [self._new_staging()]
        self._logged = 0
        self._batches: list[_Logged] = []

    def submit(self, waiting: list[Dispatch], count: int, copy: Copy | None) -> Batch:
        runs = _runs(waiting[:count])
        if not runs:
            return self._submitter.submit(waiting, 0, copy)
        if self._logged + len(runs) > _LOG_PASSES:
            self._empty_log()
        first, self._logged = self._logged, self._logged + len(runs)
        passes = self._passes(self._queries, [n for _, n in runs], first * self._pass_bytes)
        submitted = perf_counter()
        batch = self._submitter.submit(waiting, count, copy, passes)
        self._batches.append((first, submitted, runs))
        return batch

    def _empty_log(self) -> None:
        stagings = self._stagings
        while not stagings:
            stagings.append(self._new_staging())
        staging = stagings[-1]
        del stagings[-1]
        try:
            staging.unmap()
            self._finish()
            # A finalizer or a signal handler may add to the log, or empty it, while it is read.
            while True:
                batches, submitted = self._batches, self._submitter.submitted
                if not batches:
                    break
                nbytes = self._logged * self._pass_bytes
                self._submitter.submit([], 0, (self._queries.log, 0, staging.handle, 0, nbytes))
                staging.request(nbytes)
                self._finish()
                ticks, fresh = np.empty((nbytes // self._pass_bytes, 2), np.uint64), list[Any]()
                staging.read_into(ticks.reshape(-1).view(np.uint8))
                staging.unmap()
                if self._submitter.submitted != submitted + 1:
                    continue
                self._batches, self._logged = fresh, 0
                self._add_laps(batches, ticks.tolist())
                return
            self._logged = 0
        finally:
            stagings.append(staging)

    def _add_laps(self, batches: list[_Logged], ticks: list[list[int]]) -> None:
        period, zero = self._queries.tick_seconds, ticks[batches[0][0]][0]
        # The two clocks have no common zero, but no batch starts before it is submitted.
        shift = max([when - (ticks[first][0] - zero) * period for first, when, _ in batches])
        latest = zero
        for first, _, runs in batches:
            for number, (label, length) in enumerate(runs, first):
                # Independent passes may overlap, and that time counts once.
                start = max(latest, ticks[number][0])
                latest = max(start, ticks[number][1])
                seconds = (latest - start) * period
                self._laps.append(Lap(label, shift + (start - zero) * period, seconds, length))

    def read(self) -> list[Lap]:
        self._empty_log()
        return super().read()
