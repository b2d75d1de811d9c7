"""An open adapter."""

import atexit
import os
import threading
from functools import cached_property

from xgpu._runtime.adapters import Adapter, adapter_at, driver_is_loaded
from xgpu._runtime.errors import DeviceError
from xgpu._runtime.memory import Pool
from xgpu._runtime.pipelines import PipelineCache
from xgpu._runtime.queue import Queue
from xgpu._runtime.stopwatch import Stopwatch, TimestampStopwatch
from xgpu._runtime.transfer import Transfers

_EXIT_WAIT_SECONDS = 5
_FORKED = (
    "a forked process cannot use the GPU that its parent opened; start workers with 'spawn', "
    "as in multiprocessing.get_context('spawn')"
)


class Gpu:
    """Everything that belongs to one wgpu device, under one lock."""

    def __init__(self, adapter: Adapter) -> None:
        from xgpu._runtime import borrowed, native

        self.info = adapter.info
        self.max_parameter_bytes = native.MAX_PARAMETER_BYTES
        self.lock = threading.RLock()
        self._has_timestamps = "timestamp-query" in adapter.features
        kind = borrowed.BorrowedDevice if adapter.is_borrowed else native.NativeDevice
        self.native = kind(adapter.handle, adapter.features, adapter.limits)
        self.pipelines = PipelineCache(self.native, self.info, self._limits)
        self.queue = Queue(self, native.MAX_BATCH)
        self.pool = Pool(self)
        self.transfers = Transfers(self)
        self.loss_was_awaited = False

    def _limits(self) -> object:
        return self.info, self.max_parameter_bytes, self.pool.segment_bytes

    @cached_property
    def stopwatch(self) -> Stopwatch:
        return TimestampStopwatch(self) if self._has_timestamps else Stopwatch(self)


_opening = threading.RLock()
_open: dict[int, Gpu] = {}
_forked = False


def open_gpu(index: int) -> Gpu:
    """The device of an adapter, opened on first use and, unless borrowed, after it is lost."""
    if _forked:
        raise DeviceError(_FORKED)
    with _opening:
        old = _open.get(index)
        if old is None:
            _open[index] = Gpu(adapter_at(index))
        elif old.native.lost is not None:
            if adapter_at(index).is_borrowed:
                raise DeviceError(old.native.lost)
            old.native.destroy_buffers()
            new = _open[index] = Gpu(adapter_at(index))
            new.pool.limit = old.pool.limit
        return _open[index]


def synchronize_gpus() -> None:
    """Wait for every device. A loss is raised once, unless the device has been opened again."""
    for gpu in list(_open.values()):
        if not (gpu.loss_was_awaited or gpu.native.is_destroyed):
            try:
                gpu.queue.synchronize()
            finally:
                gpu.loss_was_awaited = gpu.native.lost is not None


@atexit.register
def _finish() -> None:
    """A driver that is unloaded while it works may crash."""
    for gpu in list(_open.values()):
        if gpu.native.lost is None and gpu.lock.acquire(timeout=_EXIT_WAIT_SECONDS):
            try:
                gpu.queue.wait(gpu.native.submitted)
            finally:
                gpu.lock.release()


def _disown() -> None:
    """A forked child has none of the driver's threads, and would wait for them for ever."""
    global _forked
    _forked = driver_is_loaded()
    for gpu in _open.values():
        # A thread that the child does not have may hold the lock.
        gpu.lock = gpu.queue.lock = threading.RLock()
        gpu.native.lose(_FORKED)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown)
