"""The trace of each GPU that the program has used, and what is done to all of them at once."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from xgpu._engine import fallbacks, ledger, profiling
from xgpu._engine.devices import Device, gpu_of
from xgpu._engine.trace import Trace
from xgpu._runtime.gpu import Gpu, synchronize_gpus
from xgpu._runtime.locks import Lock

_traces: dict[Gpu, Trace] = {}
_opening = Lock()


def trace_of(device: Device) -> Trace:
    """The two precisions of an adapter share one."""
    gpu = gpu_of(device)
    trace = _traces.get(gpu)
    if trace is None:
        for lost in [old for old in _traces.copy() if old.native.lost is not None]:
            _traces.pop(lost, None)
        with _opening:
            trace = _traces.get(gpu) or _traces.setdefault(gpu, Trace(gpu, fallbacks.run_late))
        profiling.adjust(trace)
    return trace


def opened_trace(device: Device) -> Trace | None:
    return _traces.get(device._gpu)  # type: ignore[arg-type]


def any_opened() -> bool:
    return bool(_traces)


def open_traces() -> list[Trace]:
    return [trace for trace in _traces.copy().values() if trace.gpu.native.lost is None]


def flush_all(carries: bool) -> None:
    """Queue what every device has recorded. With `carries`, large maps may stay recorded."""
    for trace in open_traces():
        with trace.lock:
            if not carries:
                trace.retry()
            trace.flush(() if carries else None)


def synchronize() -> None:
    """Run all that is recorded or queued on every device, and wait for it."""
    try:
        flush_all(carries=False)
    finally:
        synchronize_gpus()


@contextmanager
def ledger_block() -> Iterator[ledger.Ledger]:
    """Count the dispatches, compiles, transfers and host fallbacks of the calls in a block."""
    flush_all(carries=False)
    with ledger.counting() as counts:
        yield counts
        flush_all(carries=True)
