"""An open adapter."""

import atexit
import gc
import os
from functools import cached_property

from xgpu._runtime.adapters import Adapter, adapter_at, driver_is_loaded
from xgpu._runtime.batches import MAX_PARAMETER_BYTES
from xgpu._runtime.errors import DeviceError
from xgpu._runtime.holding import Held
from xgpu._runtime.locks import Lock
from xgpu._runtime.memory import Pool
from xgpu._runtime.pipelines import PipelineCache
from xgpu._runtime.stopwatch import Stopwatch, TimestampStopwatch

_EXIT_WAIT_SECONDS = 5
_FORKED = (
    "a forked process cannot use the GPU that its parent opened; start workers with 'spawn', "
    "as in multiprocessing.get_context('spawn')"
)


class Gpu:
    """Everything that belongs to one wgpu device, under one lock."""

    def __init__(self, adapter: Adapter) -> None:
        # These load wgpu, which `import xgpu` does not.
        from xgpu._runtime import borrowed, native, queue, transfer

        self.info = adapter.info
        self.max_parameter_bytes = MAX_PARAMETER_BYTES
        self.lock = Lock()
        self._has_timestamps = "timestamp-query" in adapter.features
        kind = borrowed.BorrowedDevice if adapter.is_borrowed else native.NativeDevice
        self.native = kind(adapter.handle, adapter.features, adapter.limits)
        self.pipelines = PipelineCache(self.native, self.info, self._limits)
        self.queue = queue.Queue(self.native, self.info, self.lock, self._redo)
        self.pool = Pool(self.native, self.queue, self.info, self)
        self.transfers = transfer.Transfers(self.native, self.queue, self.pool)
        self.loss_was_awaited = False

    def _limits(self) -> object:
        return self.info, self.max_parameter_bytes, self.pool.segment_bytes

    def _redo(self, held: list[Held], refused: Held) -> Exception | None:
        """Take some dispatches out of the queue, and have their work done in their place."""
        waiting, pool, collects = self.queue.waiting, self.pool, gc.isenabled()
        # If a finalizer used arrays now, its work would run before these dispatches.
        gc.disable()
        try:
            is_first = [dispatch is refused.dispatches[0] for dispatch in waiting]
            if not any(is_first):
                return None  # An interrupt kept them from being queued.
            start = is_first.index(True)
            later, others = waiting[start + len(refused.dispatches) :], held[1:]
            del waiting[start:], held[:]
            # Buffers that the pool takes for idle may hold what the later dispatches read.
            self.pool = Pool(self.native, self.queue, self.info, self)
            failure = refused.redo()
            self.pool.empty()
            waiting += later
            held += others
            return failure
        except BaseException as error:
            self.native.lose_by(f"the work of a refused shader could not be redone: {error!r}")
            raise
        finally:
            self.pool = pool
            if collects:
                gc.enable()

    @cached_property
    def stopwatch(self) -> Stopwatch:
        if self._has_timestamps:
            return TimestampStopwatch(self.queue, self.native)
        return Stopwatch(self.queue)


_opening = Lock()
_open: dict[int, Gpu] = {}
_forked = False


def open_gpu(index: int) -> Gpu:
    """The device of an adapter, opened on first use and, unless borrowed, after it is lost."""
    if _forked:
        raise DeviceError(_FORKED)
    with _opening:
        old = _open.get(index)
        if old is None:
            # A finalizer or a signal handler may open it meanwhile.
            _open.setdefault(index, Gpu(adapter_at(index)))
        elif old.native.lost is not None:
            if adapter_at(index).is_borrowed:
                raise DeviceError(old.native.lost)
            old.native.destroy_buffers()
            new = Gpu(adapter_at(index))
            new.pool.limit = old.pool.limit
            if _open[index] is old:
                _open[index] = new
        return _open[index]


def synchronize_gpus() -> None:
    """Wait for every device. A loss is raised once, unless the device has been opened again."""
    for gpu in _open.copy().values():
        if not (gpu.loss_was_awaited or gpu.native.is_destroyed):
            try:
                gpu.queue.synchronize()
            finally:
                gpu.loss_was_awaited = gpu.native.lost is not None


@atexit.register
def _finish() -> None:
    """A driver that is unloaded while it works may crash."""
    for gpu in _open.copy().values():
        if gpu.native.lost is None and gpu.lock.acquire(timeout=_EXIT_WAIT_SECONDS):
            try:
                gpu.queue.wait(gpu.queue.submitter.submitted)
            finally:
                gpu.lock.release()


def _disown() -> None:
    """A forked child has none of the driver's threads, and would wait for them for ever."""
    global _forked
    _forked = driver_is_loaded()
    for gpu in _open.values():
        # A thread that the child does not have may hold the lock.
        gpu.lock = gpu.queue.lock = Lock()
        gpu.native.lose(_FORKED)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown)
