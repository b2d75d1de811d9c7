"""Pooled buffers, and the storage that arrays share."""

from __future__ import annotations

import gc
from typing import TYPE_CHECKING, Any

from xgpu._runtime.dtypes import NDArray
from xgpu._runtime.errors import OutOfMemoryError

if TYPE_CHECKING:
    from xgpu._runtime.gpu import Gpu

# Kernels may read the whole of the last four elements, whatever their size.
_GRANULE = 256
_MIN_IDLE_BYTES = 256 << 20
_MAX_IDLE_BUFFERS = 4096


class Buffer:
    __slots__ = ("handle", "shelf", "size")

    def __init__(self, handle: Any, size: int, shelf: list[Buffer]) -> None:
        self.handle = handle
        self.size = size
        self.shelf = shelf


class Storage:
    """The bytes behind an array and its views.

    Storage larger than one binding is a row of buffers of `Pool.segment_bytes` each.
    """

    __slots__ = ("__weakref__", "buffers", "gpu", "nbytes", "pending", "readers")
    on_host = False

    def __init__(self, gpu: Gpu, nbytes: int, pending: Any = None) -> None:
        self.buffers: tuple[Buffer, ...] = ()
        self.gpu = gpu
        self.nbytes = nbytes
        self.pending = pending
        """The engine's deferred expression for the contents. There are no buffers until it runs."""
        self.readers: Any = None
        """The engine's deferred storages that read this one."""
        if pending is None:
            self.buffers = gpu.pool.take(nbytes)

    def __del__(self) -> None:
        # The collector may run this anywhere, so it takes no lock and calls nothing in wgpu.
        # Work that still uses a buffer is queued ahead of its next owner's.
        for buffer in self.buffers:
            buffer.shelf.append(buffer)


class HostStorage(Storage):
    """Storage in host memory: on the cpu device, and for float64 on an adapter without it."""

    __slots__ = ("memory",)
    on_host = True

    def __init__(self, memory: NDArray) -> None:
        self.buffers = ()
        self.nbytes = memory.nbytes
        self.pending = self.readers = None
        self.memory = memory

    @property
    def writable(self) -> bool:
        return self.memory.flags.writeable


class Pool:
    """Keeps freed buffers for reuse, on one shelf per size. They come back dirty."""

    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self._shelves: dict[int, list[Buffer]] = {}
        self._largest = min(gpu.info.max_binding_bytes, gpu.info.max_buffer_bytes) & -_GRANULE
        self.segment_bytes = 1 << (self._largest.bit_length() - 1)
        self.reserved_bytes = 0
        self._peak_used_bytes = 0

    @property
    def idle_bytes(self) -> int:
        return sum(size * len(shelf) for size, shelf in self._shelves.items())

    def take(self, nbytes: int) -> tuple[Buffer, ...]:
        if nbytes <= _GRANULE:
            size = _GRANULE
        elif nbytes <= self._largest:
            # Eight sizes per doubling waste at most an eighth.
            step = 1 << (nbytes.bit_length() - 4) if nbytes > 8 * _GRANULE else _GRANULE
            size = (nbytes + step - 1) & -step
            if size > self._largest:
                size = self._largest
        else:
            return self._take_segments(nbytes)
        try:
            return (self._shelves[size].pop(),)
        except LookupError:
            return (self._create(size),)

    def _take_segments(self, nbytes: int) -> tuple[Buffer, ...]:
        buffers: list[Buffer] = []
        try:
            for start in range(0, nbytes, self.segment_bytes):
                buffers += self.take(min(self.segment_bytes, nbytes - start))
        except BaseException:
            for buffer in buffers:
                buffer.shelf.append(buffer)
            raise
        return tuple(buffers)

    def _create(self, size: int) -> Buffer:
        with self._gpu.lock:
            self._bound(size)
            try:
                handle = self._gpu.native.create_buffer(size)
            except OutOfMemoryError:
                handle = self._create_after_freeing(size)
            self.reserved_bytes += size
            return Buffer(handle, size, self._shelves.setdefault(size, []))

    def _create_after_freeing(self, size: int) -> Any:
        gc.collect()
        self.trim(0)
        self._gpu.queue.synchronize()
        try:
            return self._gpu.native.create_buffer(size)
        except OutOfMemoryError:
            raise OutOfMemoryError(
                f"out of memory on {self._gpu.info.name}: asked for {size:,} bytes "
                f"with {self.reserved_bytes:,} in use"
            ) from None

    def _bound(self, growth: int) -> None:
        """Idle memory never stays above the most that was in use at once."""
        idle = self.idle_bytes
        self._peak_used_bytes = max(self._peak_used_bytes, self.reserved_bytes - idle + growth)
        limit = max(_MIN_IDLE_BYTES, self._peak_used_bytes)
        if sum(map(len, self._shelves.values())) > _MAX_IDLE_BUFFERS:
            self.trim(0)
        elif idle > limit:
            self.trim(limit // 2)

    def trim(self, keep_bytes: int) -> None:
        """Give idle buffers back to the driver, largest first, down to `keep_bytes`."""
        with self._gpu.lock:
            self._gpu.queue.forget_groups()
            excess = self.idle_bytes - keep_bytes
            for size, shelf in sorted(self._shelves.items(), reverse=True):
                while excess > 0:
                    try:
                        buffer = shelf.pop()
                    except IndexError:
                        break
                    self.reserved_bytes -= size
                    excess -= size
                    self._gpu.native.release_buffer(buffer.handle)
