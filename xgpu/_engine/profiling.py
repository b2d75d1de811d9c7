"""Gathers what a profile shows: each kernel with the calls behind it, and what held up the host."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from math import inf
from time import perf_counter
from typing import Any, NamedTuple, TypeAlias

from xgpu._engine.callers import Call, Callers, calling_line
from xgpu._engine.carrying import Rest
from xgpu._engine.fusion.planning import Origin
from xgpu._engine.fusion.reasons import Reason
from xgpu._engine.schedules import Schedule
from xgpu._engine.steps import Step
from xgpu._engine.stretches import task_of
from xgpu._engine.trace import Trace
from xgpu._runtime.batches import Dispatch
from xgpu._runtime.counters import totals
from xgpu._runtime.gpu import Gpu
from xgpu._runtime.stopwatch import Lap, labelled

Label: TypeAlias = tuple[tuple[Call, float], ...]
"""The calls whose work a kernel does, each with its share."""


@dataclass(slots=True)
class Span:
    """Time that a thread spent on a compile, an upload, a download, a wait or a fallback."""

    kind: str
    nbytes: int
    start: float
    seconds: float = 0.0
    nested_seconds: float = 0.0
    """Of the spans inside it."""
    line: str = ""
    thread: str = ""


class KernelRun(NamedTuple):
    label: Label
    source: str
    dispatches: int
    reason: Reason
    neighbour: Label | None
    """None stands for the next kernel."""


class Track(NamedTuple):
    """What one device has run. The label of each lap is a `Label`."""

    laps: list[Lap]
    kernels: list[KernelRun]


@dataclass(eq=False)
class Timeline:
    callers: Callers
    start: float = field(default_factory=perf_counter)
    stop: float | None = None
    tracks: dict[Gpu, Track] = field(default_factory=dict)
    spans: list[Span] = field(default_factory=list)


class _OpenSpans(threading.local):
    innermost: Span | None = None


_running: list[Timeline] = []
_open = _OpenSpans()


@contextmanager
def span(kind: str, nbytes: int = 0, happened: Callable[[], bool] = lambda: True) -> Iterator[None]:
    """Enter the time of a block in the running profiles, if by its end it has `happened`."""
    if not _running:
        yield
        return
    outer, own = _open.innermost, Span(kind, nbytes, perf_counter())
    try:
        _open.innermost = own
        yield
    finally:
        _open.innermost = outer
        if happened():
            own.seconds = perf_counter() - own.start
            own.line, own.thread = calling_line(), threading.current_thread().name
            if outer is not None:
                outer.nested_seconds += own.seconds
            for timeline in tuple(_running):
                timeline.spans.append(own)


def _timed_methods(gpu: Gpu) -> list[tuple[object, str, Callable[..., Any]]]:
    """The runtime's methods that take the host's time, each with a stand-in that notes it."""
    pipelines, queue, transfers = gpu.pipelines, gpu.queue, gpu.transfers
    get, wait = pipelines.get, queue.wait

    def compiling(*arguments: Any) -> Any:
        before = totals.compiles
        with span("compile", happened=lambda: totals.compiles != before):
            pipeline = get(*arguments)
            pipeline.finish()  # Here, so that the time goes to the line that needs the kernel.
            return pipeline

    def waiting(submission: int) -> None:
        is_needed = not queue.has_finished(submission)
        with span("wait", happened=lambda: is_needed):
            wait(submission)

    def moving(kind: str, name: str, nbytes: Callable[..., int]) -> tuple[object, str, Any]:
        method = getattr(transfers, name)

        def timed(*arguments: Any) -> Any:
            if _open.innermost is not None and _open.innermost.kind == kind:
                return method(*arguments)  # A short download, by way of a general one.
            with span(kind, nbytes(*arguments)):
                return method(*arguments)

        return transfers, name, timed

    return [
        (pipelines, "get", compiling),
        (queue, "wait", waiting),
        moving("upload", "upload", lambda _storage, _start, data: data.size),
        moving("download", "download", lambda _storage, start, stop: stop - start),
        moving("download", "read_short", lambda _storage, _start, size: size),
    ]


class Observer:
    """Follows one device while any profile runs. Callers hold its lock."""

    def __init__(self, trace: Trace, callers: Callers) -> None:
        self._trace, self._callers, gpu = trace, callers, trace.gpu
        self.kernels: list[KernelRun] = []
        self._calls: dict[Step, Call] = {}
        """The latest call that was recorded at each step."""
        gpu.queue.time_with(gpu.stopwatch.submit)
        # The methods are replaced only during a profile, so timing costs nothing otherwise.
        self._methods = _timed_methods(gpu)
        for owner, name, method in self._methods:
            setattr(owner, name, method)

    def leave(self) -> None:
        self._trace.gpu.queue.time_with(None)
        for owner, name, _ in self._methods:
            delattr(owner, name)

    def note(self, step: Step) -> None:
        """A call is being recorded as this step."""
        self._calls[step] = self._callers.current(task_of(step).op)

    def _call_at(self, step: Step) -> Call:
        """Another thread may have recorded it before the profile began."""
        return self._calls.get(step) or Call(task_of(step).op, "")

    def _label(self, steps: Sequence[Step]) -> Label:
        costs = Counter[Call]()
        for step in steps:
            costs[self._call_at(step)] += max(1, task_of(step).cost)
        total = costs.total()
        return tuple([(call, cost / total) for call, cost in costs.items()])

    def label_stretch(self, dispatches: list[Dispatch], schedule: Schedule, is_cut: bool) -> None:
        end = Reason.COSTLY if self._trace.last.is_urgent else Reason.CUT if is_cut else Reason.READ
        end = Reason.OFF if self._trace.thresholds.fused_size == inf else end
        origins = schedule.origins()
        # A call on empty arrays has no dispatch.
        last = max([n for n, origin in enumerate(origins) if origin.dispatches], default=0)
        origins = [x._replace(reason=end) if n == last else x for n, x in enumerate(origins)]
        self._label_all(dispatches, origins, schedule.rest)

    def label_call(self, dispatches: list[Dispatch], step: Step, rest: Rest) -> None:
        """For a call that runs alone, since its stretch has failed as a whole."""
        self._label_all(dispatches, [Origin(len(dispatches), (step,), Reason.FAILED)], rest)

    def _label_all(
        self, dispatches: list[Dispatch], origins: Sequence[Origin], rest: Rest | None
    ) -> None:
        """Label the dispatches, in their list, and follow the calls that stay recorded."""
        stop, labels = 0, [self._label(origin.calls) for origin in origins]
        for (count, _, reason, position), label in zip(origins, labels, strict=True):
            start, stop = stop, stop + count
            own = dispatches[start:stop] = [labelled(x, label) for x in dispatches[start:stop]]
            neighbour = None if position is None else labels[position]
            for pipeline, times in Counter([dispatch[0] for dispatch in own]).items():
                why = (reason, neighbour) if pipeline is own[-1][0] else (Reason.PASSES, label)
                self.kernels.append(KernelRun(label, pipeline.source, times, *why))
        if rest is not None:
            moved = [step for step in rest.last.path() if step.task]
            self._calls |= dict(zip(moved, map(self._call_at, rest.calls), strict=True))


def _collect(trace: Trace) -> None:
    """Hand the device's laps so far to the profiles that are running."""
    gpu = trace.gpu
    with trace.lock:
        if trace.observer is not None and gpu.native.lost is None:
            laps = list(filter(lambda lap: lap.label, gpu.stopwatch.read()))
            kernels, trace.observer.kernels = trace.observer.kernels, []
            for timeline in tuple(_running) if laps else ():
                track = timeline.tracks.setdefault(gpu, Track([], []))
                track.laps.extend(laps)
                track.kernels.extend(kernels)


def adjust(trace: Trace) -> None:
    """Observe a device exactly while a profile runs."""
    with trace.lock:
        running = tuple(_running)
        if running and trace.observer is None:
            trace.observer = Observer(trace, running[0].callers)
        elif not running and trace.observer is not None:
            observer, trace.observer = trace.observer, None
            observer.leave()


def begin(traces: Callable[[], list[Trace]], names: Mapping[int, str]) -> Timeline:
    """`traces` gives those of the open devices, which are idle."""
    for trace in traces():
        _collect(trace)
    timeline = Timeline(Callers(names))
    try:
        _running.append(timeline)
        for trace in traces():
            adjust(trace)
    except BaseException:
        end(traces, timeline)
        raise
    timeline.start = perf_counter()
    return timeline


def end(traces: Callable[[], list[Trace]], timeline: Timeline) -> None:
    timeline.stop, spans = perf_counter(), len(timeline.spans)
    try:
        for trace in traces():
            _collect(trace)
    finally:
        _running.remove(timeline)
        del timeline.spans[spans:]  # Leave out the profiler's own wait for the timestamps.
        for trace in traces():
            adjust(trace)
