"""The record of what ran where, and the policy for work that leaves the GPU."""

import dataclasses
import inspect
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from types import SimpleNamespace
from typing import NamedTuple

from xgpu._runtime.counters import Counters, totals
from xgpu._runtime.errors import Refusal
from xgpu._runtime.settings import setting


class FallbackWarning(RuntimeWarning):
    """Work meant for a GPU ran on the host."""


class FallbackError(RuntimeError):
    """Work meant for a GPU would have run on the host, under `fallback("error")`."""


class Placement(NamedTuple):
    """One operation that ran on the host, and why."""

    op: str
    refusal: Refusal
    reason: str


class Ledger:
    """What the whole process, on every thread, has done inside a `record()` block."""

    def __init__(self) -> None:
        self.fallbacks: list[Placement] = []
        self._start = dataclasses.replace(totals)
        self._end: Counters = totals

    @property
    def dispatches(self) -> int:
        return self._end.dispatches - self._start.dispatches

    @property
    def host_calls(self) -> int:
        """Calls that NumPy computed because they were small, or were on the `cpu` device."""
        return self._end.host_calls - self._start.host_calls

    @property
    def compiles(self) -> int:
        return self._end.compiles - self._start.compiles

    @property
    def bytes_uploaded(self) -> int:
        return self._end.bytes_uploaded - self._start.bytes_uploaded

    @property
    def bytes_downloaded(self) -> int:
        return self._end.bytes_downloaded - self._start.bytes_downloaded

    def __getstate__(self) -> dict[str, object]:
        """With plain counts, so that a pickle names no private module."""
        names = [field.name for field in dataclasses.fields(Counters)]
        start, end = [
            SimpleNamespace(**{name: getattr(counts, name) for name in names})
            for counts in (self._start, self._end)
        ]
        return vars(self) | {"_start": start, "_end": end}

    def __repr__(self) -> str:
        return (
            f"Ledger(dispatches={self.dispatches}, compiles={self.compiles}, "
            f"bytes_uploaded={self.bytes_uploaded}, bytes_downloaded={self.bytes_downloaded}, "
            f"host_calls={self.host_calls}, fallbacks={len(self.fallbacks)})"
        )


_LIBRARIES = ("xgpu.", "numpy.", "scipy.")
_recording: list[Ledger] = []
_mode: ContextVar[str | None] = ContextVar("xgpu_fallback", default=None)
_warned: set[tuple[str, Refusal]] = set()


@contextmanager
def counting() -> Iterator[Ledger]:
    ledger = Ledger()
    _recording.append(ledger)
    try:
        yield ledger
    finally:
        _recording.remove(ledger)
        ledger._end = dataclasses.replace(totals)


def is_counting() -> bool:
    return bool(_recording)


@contextmanager
def fallback(mode: str) -> Iterator[None]:
    """Choose what happens, in this thread or task, when work cannot run on the GPU.

    "warn" runs it on the host and warns once per operation and refusal; "allow" does so
    silently; "error" raises `FallbackError`, and keeps even small calls on the GPU.
    """
    if mode not in ("warn", "allow", "error"):
        raise ValueError(f"fallback: mode must be 'warn', 'allow' or 'error', not {mode!r}")
    token = _mode.set(mode)
    try:
        yield
    finally:
        _mode.reset(token)


chosen_mode = _mode.get
"""That of the innermost `fallback` block, or None."""


@cache
def _default_mode() -> str:
    return setting("XGPU_FALLBACK")


def fallback_mode() -> str:
    return _mode.get() or _default_mode()


def allows_host() -> bool:
    """Whether work may run on the host merely because it is faster there."""
    return (_mode.get() or _default_mode()) != "error"


def warn_at_caller(warning: Warning) -> None:
    """Warn, naming the first line outside xgpu, NumPy and SciPy."""
    level, frame = 1, inspect.currentframe()
    while frame is not None and frame.f_globals.get("__name__", "").startswith(_LIBRARIES):
        level, frame = level + 1, frame.f_back
    warnings.warn(warning, stacklevel=level)


def report(op: str, refusal: Refusal, reason: str) -> None:
    """Apply the policy to work that is about to run on the host, and enter it in the ledgers."""
    mode = fallback_mode()
    if mode == "error":
        raise FallbackError(f"{op} cannot run on the GPU ({refusal.name}): {reason}")
    for ledger in tuple(_recording):
        ledger.fallbacks.append(Placement(op, refusal, reason))
    subject = "" if refusal is Refusal.NO_F64 else op, refusal
    if mode == "warn" and refusal is not Refusal.TOO_SMALL and subject not in _warned:
        _warned.add(subject)
        warn_at_caller(FallbackWarning(f"{op} runs on the host ({refusal.name}): {reason}"))
