"""The profiler: where the GPU's time went, by operation and by line."""

from __future__ import annotations

import inspect
import json
import os
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from types import FunctionType
from typing import NamedTuple

from xgpu._api.control import reports
from xgpu._engine import device_traces, profiling
from xgpu._engine.callers import Call

__all__ = ["Profile", "ProfileKernel", "ProfileRow", "profile"]


class ProfileRow(NamedTuple):
    """The time of some calls."""

    name: str
    """The function that was called, or the operation of an operator."""
    calls: int
    seconds: float
    line: str
    """Where it was called from, as "path:number"."""
    nbytes: int = 0
    """What an upload or a download moved."""
    fused: bool = False
    """Whether it shared a kernel with another row, so that its part of the time is an estimate."""


@dataclass(frozen=True)
class ProfileKernel:
    """A kernel that ran, and why it was not fused with its neighbour."""

    name: str
    """The calls whose work it does, as "divide + exp"."""
    line: str
    """Where the first of them was called from."""
    neighbour: str
    """The name of the kernel that reads its result, or else of the next one."""
    reason: str
    """A name, such as "TOO_SMALL"."""
    explanation: str
    wgsl: str = field(repr=False)
    dispatches: int = 0

    def __str__(self) -> str:
        return f"{self.name} | {self.neighbour or 'the end'}: {self.reason}, {self.explanation}"


def _public_names() -> dict[int, str]:
    """The public functions and methods, by the identity of their code."""
    values = [
        vars(module).get(name)
        for path, module in list(sys.modules.items())
        if path.partition(".")[0] == "xgpu" and "._" not in path
        for name in vars(module).get("__all__", ())
    ]
    classes = [x for x in values if isinstance(x, type) and x.__module__.startswith("xgpu")]
    values += [method for kind in classes for method in vars(kind).values()]
    return {
        id(function.__code__): function.__name__.strip("_")
        for function in (inspect.unwrap(x) for x in values if isinstance(x, FunctionType))
        # Closures share one code object, which could not name each of them.
        if "<locals>" not in function.__code__.co_qualname
        and (function.__name__[0] != "_" or function.__name__ in ("__getitem__", "__setitem__"))
    }


def _merged(rows: Iterable[ProfileRow], key: Callable[[ProfileRow], Hashable]) -> list[ProfileRow]:
    """One row for each key, the slowest first, with the line of its slowest part."""
    groups: defaultdict[Hashable, list[ProfileRow]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: -row.seconds):
        groups[key(row)].append(row)
    merged = [
        ProfileRow(
            ", ".join(dict.fromkeys([row.name for row in group])),
            sum([row.calls for row in group]),
            sum([row.seconds for row in group]),
            group[0].line,
            sum([row.nbytes for row in group]),
            any(row.fused for row in group),
        )
        for group in groups.values()
    ]
    return sorted(merged, key=lambda row: -row.seconds)


def _place(row: ProfileRow | Call) -> tuple[str, str]:
    return row.name, row.line


class Profile:
    """What every device has done inside a `profile()` block. Print it, after the block."""

    def __init__(self) -> None:
        self._timeline: profiling.Timeline | None = None

    def __enter__(self) -> Profile:
        if self._timeline is not None:
            raise RuntimeError("profile: each block takes a profile() of its own")
        device_traces.synchronize()
        self._timeline = profiling.begin(device_traces.open_traces, _public_names())
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        assert self._timeline is not None
        try:
            if kind is None:
                device_traces.synchronize()
        finally:
            profiling.end(device_traces.open_traces, self._timeline)

    @property
    def _has_ended(self) -> bool:
        return self._timeline is not None and self._timeline.stop is not None

    @property
    def _ended(self) -> profiling.Timeline:
        if self._timeline is None or not self._has_ended:
            raise RuntimeError("profile: its results are ready when its `with` block has ended")
        return self._timeline

    @cached_property
    def _rows(self) -> list[ProfileRow]:
        seconds: defaultdict[Call, float] = defaultdict(float)
        fused: set[Call] = set()
        for track in self._ended.tracks.values():
            for lap in track.laps:
                for call, share in lap.label:
                    seconds[call] += share * lap.seconds
                if len({_place(call) for call, _ in lap.label}) > 1:
                    fused.update([call for call, _ in lap.label])
        rows = [ProfileRow(c.name, 1, own, c.line, 0, c in fused) for c, own in seconds.items()]
        return _merged(rows, _place)

    @property
    def rows(self) -> list[ProfileRow]:
        """The time on the GPU of each operation on each line, the slowest first."""
        return list(self._rows)

    @property
    def by_name(self) -> list[ProfileRow]:
        """`rows`, summed for each operation. The line is the one that took longest."""
        return _merged(self._rows, lambda row: row.name)

    @property
    def by_line(self) -> list[ProfileRow]:
        """`rows`, summed for each line. The name lists its operations."""
        return _merged(self._rows, lambda row: row.line)

    @property
    def host_rows(self) -> list[ProfileRow]:
        """The host's time in each "compile", "upload", "download", "wait" and "fallback".

        There is a row for each line. No time counts twice: a download's is without its wait.
        """
        rows = [
            ProfileRow(span.kind, 1, span.seconds - span.nested_seconds, span.line, span.nbytes)
            for span in self._ended.spans
        ]
        return _merged(rows, _place)

    @property
    def kernels(self) -> list[ProfileKernel]:
        """Each kernel with its WGSL, in the order in which they first ran on each device."""
        counts = Counter[ProfileKernel]()
        for _, runs in self._ended.tracks.values():
            for run, following in zip(runs, [*[x.label for x in runs[1:]], ()], strict=True):
                name, neighbour = map(reports.name_of, (run.label, run.neighbour or following))
                why = neighbour, run.reason.name, run.reason.value
                kernel = ProfileKernel(name, run.label[0][0].line, *why, run.source)
                counts[kernel] += run.dispatches
        return [replace(kernel, dispatches=count) for kernel, count in counts.items()]

    @property
    def gpu_seconds(self) -> float:
        """The sum of `rows`."""
        return sum([row.seconds for row in self._rows], 0.0)

    @property
    def wall_seconds(self) -> float:
        """How long the block took, until all its work was done."""
        timeline = self._ended
        return (timeline.stop or 0.0) - timeline.start

    @property
    def uses_timestamps(self) -> bool:
        """False if a device has no timestamp queries, so that its kernels were timed by waiting."""
        return all(gpu.stopwatch.uses_timestamps for gpu in self._ended.tracks)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the timeline to `path` in Chrome's trace format, for Perfetto to show."""
        Path(path).write_text(json.dumps(reports.chrome_trace(self._ended)), encoding="utf-8")

    def __repr__(self) -> str:
        return reports.text(self) if self._has_ended else "Profile(not ended)"

    def _repr_html_(self) -> str | None:
        return reports.html(self) if self._has_ended else None


def profile() -> Profile:
    """A context manager that times the GPU work of its block, on every thread and device.

    It gives a `Profile`, to be read after the block. The block starts and ends with `synchronize`.

    >>> with ext.profile() as profile:
    ...     y = xp.sort(xp.ones(1000))
    >>> profile.gpu_seconds <= profile.wall_seconds
    True
    """
    return Profile()
