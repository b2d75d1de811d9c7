"""What a device holds in memory, and control over it. The precisions of an adapter share it."""

from typing import NamedTuple

from xgpu._api.checks import not_negative
from xgpu._engine.device_traces import trace_of
from xgpu._engine.devices import DeviceLike, resolve_device
from xgpu._engine.trace import Trace
from xgpu._runtime.memory import default_limit

__all__ = ["MemoryStats", "empty_pool", "memory_stats", "reset_peak_memory", "set_memory_limit"]


class MemoryStats(NamedTuple):
    """Bytes of a device's memory, and the entries in its caches."""

    in_use: int = 0
    """Held by arrays, each rounded up by at most an eighth. One not yet computed holds none."""
    pooled: int = 0
    """Freed, and kept for reuse."""
    peak: int = 0
    """The most in use at once since the device was opened, or since `reset_peak_memory`."""
    limit: int | None = None
    """The most that may be in use and pooled together."""
    pooled_buffers: int = 0
    pipelines: int = 0
    bind_groups: int = 0
    plans: int = 0


def _trace(device: DeviceLike) -> Trace | None:
    """The device's trace, with its recorded calls queued so that their results count."""
    resolved = resolve_device(device)
    if not resolved.is_gpu:
        return None
    trace = trace_of(resolved)
    with trace.lock:
        trace.flush()
    return trace


def memory_stats(device: DeviceLike = None) -> MemoryStats:
    """The memory of a device, by default the current one. All is zero for the cpu."""
    trace = _trace(device)
    if trace is None:
        return MemoryStats()
    gpu = trace.gpu
    with gpu.lock:
        pool = gpu.pool
        count, pooled = pool.idle()
        return MemoryStats(
            in_use=pool.reserved_bytes - pooled,
            pooled=pooled,
            peak=pool.peak_bytes,
            limit=pool.limit,
            pooled_buffers=count,
            pipelines=len(gpu.pipelines),
            bind_groups=gpu.queue.cached_groups,
            plans=len(trace.cache),
        )


def reset_peak_memory(device: DeviceLike = None) -> None:
    """Start the peak again from what is in use now."""
    if trace := _trace(device):
        trace.gpu.pool.peak_bytes = trace.gpu.pool.used_bytes


def empty_pool(device: DeviceLike = None) -> None:
    """Wait for queued work, and give the pooled memory back to the driver."""
    if trace := _trace(device):
        trace.gpu.pool.empty()


def set_memory_limit(nbytes: int | None, device: DeviceLike = None) -> None:
    """Raise `MemoryError` for any array that would take a device past `nbytes`.

    Existing arrays are kept, whatever their size. None restores the default: the machine's
    memory for a software adapter, two thirds of it where Metal shares it, and otherwise no limit.
    """
    limit = None if nbytes is None else not_negative("set_memory_limit", "nbytes", nbytes)
    trace = _trace(device)
    if trace is None:
        raise ValueError("set_memory_limit: the cpu device has no memory of its own to limit")
    with trace.lock:
        trace.gpu.pool.set_limit(default_limit(trace.gpu.info) if limit is None else limit)
        trace.watch()
        trace.retry()
