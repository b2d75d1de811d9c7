"""Pooled buffers, and the storage that arrays share."""

from __future__ import annotations

import gc
import os
from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from xgpu._runtime.dtypes import NDArray
from xgpu._runtime.errors import OutOfMemoryError

if TYPE_CHECKING:
    from xgpu._runtime.gpu import Gpu

# Kernels may read the whole of the last four elements, whatever their size.
_GRANULE = 256
_MIN_IDLE_BYTES = 256 << 20
_MAX_IDLE_BUFFERS = 4096

_Made = TypeVar("_Made")


class Buffer:
    __slots__ = ("handle", "loan", "shelf", "size")

    def __init__(self, handle: Any, size: int, shelf: list[Buffer], freed: list[Buffer]) -> None:
        self.handle = handle
        self.size = size
        self.shelf = shelf
        self.loan: Loan = (self,), partial(freed.append, self)


Loan: TypeAlias = tuple[tuple[Buffer, ...], Callable[[], None]]
"""Buffers, and the call that gives them back."""


class Storage:
    """The bytes behind an array and its views.

    Storage larger than one binding is a row of buffers of `Pool.segment_bytes` each.
    """

    __slots__ = (
        "__weakref__",
        "_release",
        "age",
        "buffers",
        "gpu",
        "memory",
        "nbytes",
        "pending",
        "readers",
        "token",
    )
    on_host = False
    memory: NDArray
    """The bytes of storage that is on the host."""

    def __init__(self, gpu: Gpu, nbytes: int, pending: Any = None) -> None:
        self.gpu = gpu
        self.nbytes = nbytes
        self.pending = pending
        """The engine's deferred expression for the contents. There are no buffers until it runs."""
        self.readers: Any = None
        """The engine's deferred storages that read this one."""
        self.token: str | None = None
        """Names the present contents, once something has asked for a name. A write clears it."""
        self._release: Callable[[], object]
        self.buffers: tuple[Buffer, ...]
        if pending is None:
            self.buffers, self._release = gpu.pool.take(nbytes)
        else:
            self.buffers, self._release = (), tuple

    # The collector may run this anywhere, so it takes no lock and calls nothing in wgpu. Nor does
    # it run Python code, in which an interrupt would be swallowed.
    __del__ = property(attrgetter("_release"))

    def adopt(self, other: Storage) -> None:
        """Take the buffers of storage that nothing else uses, in place of a deferred result."""
        self._release, other._release = other._release, tuple
        self.buffers, other.buffers, self.pending = other.buffers, (), None


class FixedStorage(Storage):
    """A buffer that is not the pool's, and that lives as long as its device."""

    __slots__ = ()

    def __init__(self, gpu: Gpu, handle: Any, nbytes: int) -> None:
        self._release = tuple
        self.gpu = gpu
        self.buffers = (Buffer(handle, nbytes, [], []),)
        self.nbytes = nbytes
        self.pending = self.readers = self.token = None


class HostStorage(Storage):
    """Storage in host memory: on the cpu device, and for float64 on an adapter without it."""

    __slots__ = ()
    on_host = True

    def __init__(self, memory: NDArray) -> None:
        self._release = tuple
        self.buffers = ()
        self.nbytes = memory.nbytes
        self.pending = self.readers = self.token = None
        self.memory = memory

    @property
    def writable(self) -> bool:
        return self.memory.flags.writeable


class HeldStorage(HostStorage):
    """A mask or integers that float64 work left on the host, until a kernel needs them."""

    __slots__ = ()
    age: int
    """The operations in a row behind it that had no float64 operand."""

    def move_to(self, gpu: Gpu) -> None:
        """Become ordinary storage, for every view at once. The caller holds the lock."""
        stored = Storage(gpu, self.nbytes)
        gpu.transfers.upload(stored, 0, self.memory)
        self.gpu = gpu
        self.adopt(stored)
        self.__class__, self.memory = Storage, None  # type: ignore[assignment]


def default_limit(kind: str) -> int | None:
    """A software adapter is granted any amount, and killed by the system when it uses it."""
    if kind != "software" or not hasattr(os, "sysconf"):
        return None
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


class Pool:
    """Keeps freed buffers for reuse, on one shelf per size. They come back dirty."""

    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self._shelves: dict[int, list[Buffer]] = {}
        self._freed: list[Buffer] = []
        """Not shelved yet. Work that still uses a buffer is queued ahead of its next owner's."""
        self._largest = min(gpu.info.max_binding_bytes, gpu.info.max_buffer_bytes) & -_GRANULE
        self.segment_bytes = 1 << (self._largest.bit_length() - 1)
        self.limit = default_limit(gpu.info.kind)
        self.reserved_bytes = 0
        self.peak_bytes = 0
        """The most that has been in use at once."""
        self._used_bytes = 0

    def _shelve(self) -> None:
        freed = self._freed
        try:
            while freed:
                buffer = freed.pop()
                self._used_bytes -= buffer.size
                buffer.shelf.append(buffer)
        except IndexError:
            pass  # Another thread took the last.

    def idle(self) -> tuple[int, int]:
        """The number of buffers that wait for reuse, and their bytes."""
        with self._gpu.lock:
            self._shelve()
            shelves = list(self._shelves.items())
            nbytes = sum([size * len(shelf) for size, shelf in shelves])
            # The running count is kept without the lock, and may drift.
            self._used_bytes = self.reserved_bytes - nbytes
            return sum([len(shelf) for _, shelf in shelves]), nbytes

    @property
    def used_bytes(self) -> int:
        with self._gpu.lock:
            idle_bytes = self.idle()[1]
            return self.reserved_bytes - idle_bytes

    def take(self, nbytes: int) -> Loan:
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
        freed = self._freed
        try:
            if freed:
                buffer = freed.pop()
                if buffer.size == size and not freed:
                    return buffer.loan  # As in most loops. The bytes in use have not changed.
                freed.append(buffer)
        except IndexError:
            pass  # Another thread took the last.
        return self._take_from_shelf(size)

    def _take_from_shelf(self, size: int) -> Loan:
        self._shelve()
        try:
            buffer = self._shelves[size].pop()
        except LookupError:
            buffer = None
        if buffer is None:
            buffer = self._create(size)
        used = self._used_bytes = self._used_bytes + size
        if used > self.peak_bytes:
            self.peak_bytes = used
        return buffer.loan

    def _take_segments(self, nbytes: int) -> Loan:
        buffers: list[Buffer] = []
        with self._gpu.lock:
            peak = self.peak_bytes
            try:
                for start in range(0, nbytes, self.segment_bytes):
                    buffers += self.take(min(self.segment_bytes, nbytes - start))[0]
            except BaseException as error:
                self._freed += buffers
                self.peak_bytes = peak
                if not isinstance(error, OutOfMemoryError):
                    raise
                # wgpu itself cannot survive running out, so leave it some room.
                self.empty()
                raise self._out_of_memory(nbytes) from None
        return tuple(buffers), partial(self._freed.extend, buffers)

    def _create(self, size: int) -> Buffer:
        with self._gpu.lock:
            self._bound(size)
            handle = self.obtain(size, self._create_within_limit)
            self.reserved_bytes += size
            return Buffer(handle, size, self._shelves.setdefault(size, []), self._freed)

    def _create_within_limit(self, size: int) -> Any:
        if self.limit is not None and self.reserved_bytes + size > self.limit:
            room = self.limit - self.used_bytes - size
            if room < 0:
                raise OutOfMemoryError
            self.trim(room // 2)
        return self._gpu.native.create_buffer(size)

    def obtain(self, size: int, create: Callable[[int], _Made]) -> _Made:
        """`create(size)`; if memory runs out, once more after freeing all that can be freed."""
        try:
            return create(size)
        except OutOfMemoryError:
            gc.collect()
            self.empty()
        try:
            return create(size)
        except OutOfMemoryError:
            raise self._out_of_memory(size) from None

    def _out_of_memory(self, nbytes: int) -> OutOfMemoryError:
        limit = "" if self.limit is None else f" and a limit of {self.limit:,}"
        return OutOfMemoryError(
            f"out of memory on {self._gpu.info.name}: asked for {nbytes:,} bytes "
            f"with {self.used_bytes:,} in use{limit}"
        )

    def _bound(self, growth: int) -> None:
        """Idle memory never stays above the most that was in use at once."""
        count, idle_bytes = self.idle()
        limit = max(_MIN_IDLE_BYTES, self.peak_bytes, self._used_bytes + growth)
        if count > _MAX_IDLE_BUFFERS:
            self.trim(0)
        elif idle_bytes > limit:
            self.trim(limit // 2)

    def set_limit(self, limit: int | None) -> None:
        with self._gpu.lock:
            self.limit = limit
            if limit is not None and self.reserved_bytes > limit:
                self.empty()

    def empty(self) -> None:
        """Give every idle buffer back, and wait until the driver has its memory."""
        with self._gpu.lock:
            self.trim(0)
            self._gpu.queue.synchronize()

    def trim(self, keep_bytes: int) -> None:
        """Give idle buffers back to the driver, largest first, down to `keep_bytes`."""
        with self._gpu.lock:
            self._gpu.queue.forget_groups()
            excess = self.idle()[1] - keep_bytes
            for size, shelf in sorted(self._shelves.items(), reverse=True):
                while excess > 0:
                    try:
                        buffer = shelf.pop()
                    except IndexError:
                        break
                    self.reserved_bytes -= size
                    excess -= size
                    self._gpu.native.release_buffer(buffer.handle)
                    del buffer.handle  # Its loan refers to it, so it would wait for the collector.
            self._gpu.native.collect()
