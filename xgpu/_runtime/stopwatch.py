"""Times each run of dispatches that bear one label: on the device's clock, or by waiting."""

from __future__ import annotations

from itertools import groupby
from statistics import median
from time import perf_counter
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from xgpu._runtime.gpu import Gpu
    from xgpu._runtime.native import Batch, Copy, Dispatch

_LOG_PASSES = 8192
_REHEARSALS = 7
# No dispatch takes less, however the delay varies.
_LEAST_SECONDS = 1e-6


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

    def __init__(self, gpu: Gpu) -> None:
        self._native, self._queue = gpu.native, gpu.queue
        self._laps: list[Lap] = []
        self._delays: dict[int, float] = {}

    def _finish(self) -> None:
        self._queue.wait(self._native.submitted)

    def _time(self, waiting: list[Dispatch], count: int) -> float:
        self._finish()
        start = perf_counter()
        self._native.submit(waiting, count, None)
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
        """In place of the device's own `submit`."""
        dispatches = waiting[:count]
        for label, length in _runs(dispatches):
            delay = self._delay(waiting[:length])
            seconds = max(_LEAST_SECONDS, self._time(waiting, length) - delay)
            self._laps.append(Lap(label, perf_counter() - seconds, seconds, length))
        if copy is not None or not dispatches:
            self._native.submit(waiting, 0, copy)
        return dispatches, copy

    def read(self) -> list[Lap]:
        """The laps of all that has been submitted since the last reading."""
        laps, self._laps, self._delays = self._laps, [], {}
        return laps


class TimestampStopwatch(Stopwatch):
    """Gives each run a pass of its own. Their times gather in a log on the device."""

    uses_timestamps = True

    def __init__(self, gpu: Gpu) -> None:
        from xgpu._runtime import timestamps

        super().__init__(gpu)
        self._pass_bytes, self._passes = timestamps.PASS_BYTES, timestamps.TimedPasses
        nbytes = _LOG_PASSES * self._pass_bytes
        self._queries = timestamps.Queries(gpu.native, nbytes)
        self._stage = gpu.native.create_stage(nbytes, "download")
        self._logged = 0
        self._batches: list[tuple[int, float, list[tuple[Any, int]]]] = []
        """For each in the log: its first pass there, when it was submitted, and its runs."""

    def submit(self, waiting: list[Dispatch], count: int, copy: Copy | None) -> Batch:
        runs = _runs(waiting[:count])
        if not runs:
            return self._native.submit(waiting, 0, copy)
        if self._logged + len(runs) > _LOG_PASSES:
            self._empty_log()
        first, self._logged = self._logged, self._logged + len(runs)
        passes = self._passes(self._queries, [n for _, n in runs], first * self._pass_bytes)
        submitted = perf_counter()
        batch = self._native.submit(waiting, count, copy, passes)
        self._batches.append((first, submitted, runs))
        return batch

    def _download(self, passes: int) -> list[list[int]]:
        native, stage, nbytes = self._native, self._stage, passes * self._pass_bytes
        if stage.mapped:
            native.unmap(stage)
        self._finish()
        native.submit([], 0, (self._queries.log, 0, stage.handle, 0, nbytes))
        native.request_map(stage, nbytes)
        self._finish()
        return np.frombuffer(native.mapped(stage, nbytes), np.uint64).reshape(-1, 2).tolist()

    def _empty_log(self) -> None:
        ticks = self._download(self._logged) if self._batches else []
        batches, self._batches, self._logged = self._batches, [], 0
        if not batches:
            return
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
