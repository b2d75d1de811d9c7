"""Plans in small steps between a program's stretches, so that the program never pauses for long.

A thread would not do. Planning is Python, and the program would wait for the GIL after each of its
calls of wgpu.
"""

from __future__ import annotations

import gc
from collections.abc import Generator
from time import perf_counter
from typing import Any, Generic, TypeAlias, TypeVar

from xgpu._runtime.errors import Refused

_Result = TypeVar("_Result")
InSteps: TypeAlias = Generator[None, None, _Result]
"""A computation that yields wherever it can be put aside."""

_MAX_SLICE_SECONDS = 0.003


class Planning(Generic[_Result]):
    """Once it is over, it has a result, or was refused, or else was interrupted."""

    def __init__(self, steps: InSteps[_Result], share: float) -> None:
        self._steps: Any = steps
        self.share = share
        """The part of the program's time that it may take."""
        self.result: _Result | None = None
        self.is_refused = False

    @property
    def is_over(self) -> bool:
        return self._steps.gi_frame is None

    @property
    def was_interrupted(self) -> bool:
        return self.is_over and self.result is None and not self.is_refused

    def step(self) -> bool:
        """Runs one step. Gives False if it is over, or if a finalizer has interrupted a step."""
        if self.is_over or self._steps.gi_running:
            return False
        try:
            next(self._steps)
        except StopIteration as stop:
            self.result = self.result or stop.value
        except Refused:
            self.is_refused = True
        return True

    def finish(self) -> None:
        while self.step():
            pass

    def cancel(self) -> None:
        if not self._steps.gi_running:
            self._steps.close()


def _step_until(planning: Planning[Any], deadline: float) -> None:
    while perf_counter() < deadline and planning.step():
        pass


def _run_until(planning: Planning[Any], deadline: float) -> None:
    # Planning makes enough objects to set off a full collection, which takes tens of milliseconds.
    collects = gc.isenabled()
    try:
        gc.disable()
        _step_until(planning, deadline)
        if collects:
            gc.collect(0)
    finally:
        if collects:
            gc.enable()


class Planner:
    """The plans that a device is making. Callers hold its lock."""

    def __init__(self) -> None:
        self.pending: list[Planning[Any]] = []
        self._resumes = 0.0

    def add(self, planning: Planning[Any]) -> None:
        self.pending = sorted([*self.pending, planning], key=lambda other: -other.share)

    def advance(self) -> None:
        """Go on with the most useful plan, if the program has had its share of the time."""
        start = perf_counter()
        if start < self._resumes:
            return
        for planning in self.pending[:1]:
            _run_until(planning, start + _MAX_SLICE_SECONDS)
            self._resumes = start + (perf_counter() - start) / planning.share
        self.pending = [planning for planning in self.pending if not planning.is_over]
