"""Words that kernels raise to report a failure, and that the host reads with little delay."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from xgpu._runtime.counters import totals
from xgpu._runtime.memory import FixedStorage, Storage

if TYPE_CHECKING:
    from xgpu._runtime.gpu import Gpu
    from xgpu._runtime.native import Copy

_WORD = 4
# Kernels may bind four words at a time.
_BYTES = 16

_Result = TypeVar("_Result")


class _Flag:
    """Kernels write to the staging buffer itself where they can, which spares a copy."""

    __slots__ = ("copy", "is_clear", "stage", "storage")

    def __init__(self, gpu: Gpu) -> None:
        native, obtain = gpu.native, gpu.pool.obtain
        usage = "flag" if native.binds_stages else "download"
        self.stage = obtain(_BYTES, lambda size: native.create_stage(size, usage))
        handle = self.stage.handle
        self.copy: Copy | None = None
        if not native.binds_stages:
            handle = obtain(_BYTES, native.create_buffer)
            self.copy = handle, 0, self.stage.handle, 0, _WORD
        self.storage = FixedStorage(gpu, handle, _BYTES)
        self.is_clear = True


class Flags:
    """Two take turns, so that each is unmapped while the device works on the other."""

    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self._idle: deque[_Flag] = deque()

    def watch(self, work: Callable[[Storage], _Result]) -> tuple[_Result, int]:
        """`work(storage)` of one word that is zero, and that word once the device is done."""
        gpu, idle = self._gpu, self._idle
        native, queue = gpu.native, gpu.queue
        with gpu.lock:
            flag = idle.popleft() if len(idle) > 1 else _Flag(gpu)
            try:
                stage = flag.stage
                if stage.mapped or not flag.is_clear:
                    self._clear(flag)
                flag.is_clear = False
                result = work(flag.storage)
                submission = queue.submit(flag.copy)
                native.request_map(stage, _WORD)
                if idle and idle[0].stage.mapped:
                    native.unmap(idle[0].stage)
                totals.bytes_downloaded += _WORD
                queue.wait(submission)
                word = int.from_bytes(native.mapped(stage, _WORD), "little")
                flag.is_clear = not word
                return result, word
            finally:
                idle.append(flag)

    def _clear(self, flag: _Flag) -> None:
        """After a failure or an interrupt. Submitting a mapped buffer would abort."""
        native = self._gpu.native
        native.unmap(flag.stage)
        # The write would overtake recorded work, which may yet raise the flag.
        self._gpu.queue.flush()
        native.write_buffer(flag.storage.buffers[0].handle, 0, bytes(_WORD))
