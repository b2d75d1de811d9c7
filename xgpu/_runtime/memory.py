"""Pooled buffers, and the storage that is made of them."""

from __future__ import annotations

import gc
import itertools
import os
from bisect import insort
from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, Any, TypeVar

from xgpu._runtime.adapters import DeviceInfo
from xgpu._runtime.errors import OutOfMemoryError

if TYPE_CHECKING:
    from xgpu._runtime.borrowed import SharedBuffer
    from xgpu._runtime.native import NativeDevice
    from xgpu._runtime.queue import Queue

# Kernels may read the whole of the last four elements, whatever their size.
_GRANULE = 256
_MIN_IDLE_BYTES = 256 << 20
_MAX_IDLE_BUFFERS = 4096
# Larger uploads are queued behind all other work in any case.
_MAX_PASSED_BYTES = 256 << 10

_serials = itertools.count()
_Made = TypeVar("_Made")


class Buffer(int):
    """Its value is its serial number.

    Shelves are kept in that order, so a loop takes the same buffers at each turn, in whatever
    order it freed them, and finds their bind groups in the cache.
    """

    handle: Any
    size: int
    shelf: list[Buffer]
    alone: tuple[Buffer]
    give_back: Callable[[], None]
    shared: SharedBuffer
    """Only one that other code uses too has this, which keeps its handle valid."""


class Storage:
    """Bytes on a device, which go back to its pool when nothing refers to them.

    Storage larger than one binding is a row of buffers of `Pool.segment_bytes` each.
    """

    # With no slots, storage that is interrupted before it has buffers still has a finalizer.
    _release: Callable[[], object] = tuple
    buffers: tuple[Buffer, ...]
    gpu: Any
    """The owner of its pool."""
    shared: SharedBuffer | None = None

    # The collector may run this anywhere, so it takes no lock and calls nothing in wgpu. Nor does
    # it run Python code, in which an interrupt would be swallowed.
    __del__ = property(attrgetter("_release"))


def default_limit(info: DeviceInfo) -> int | None:
    """An adapter that shares the host's memory needs a limit, or it could exhaust the system's."""
    is_unified = info.backend == "Metal" and info.kind != "discrete"
    if not (is_unified or info.kind == "software") or not hasattr(os, "sysconf"):
        return None
    nbytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    # Metal cannot page out what a batch uses, and fails the batch well short of all the memory.
    return nbytes * 2 // 3 if is_unified else nbytes


class Pool:
    """Keeps freed buffers for reuse, on one shelf per size. They come back dirty.

    A buffer changes owner with no call, loop or allocation in between. So an interrupt loses none,
    and a finalizer never takes the same one.
    """

    def __init__(self, native: NativeDevice, queue: Queue, info: DeviceInfo, owner: object) -> None:
        self._native, self._queue, self._name, self._owner = native, queue, info.name, owner
        self._shelves: dict[int, list[Buffer]] = {}
        self._freed: list[Buffer] = []
        """Not shelved yet. Work that still uses a buffer is queued ahead of its next owner's."""
        self._retired: list[Buffer] = []
        """The shelf of shared buffers. Other code may still use them, so they are never reused."""
        self._largest = min(info.max_binding_bytes, info.max_buffer_bytes) & -_GRANULE
        self.segment_bytes = 1 << (self._largest.bit_length() - 1)
        self.limit = default_limit(info)
        self.reserved_bytes = 0
        self.peak_bytes = 0
        """The most that has been in use at once."""
        self._used_bytes = 0
        self._trimmed_sizes: set[int] = set()
        self._regretted_bytes = 0
        """Of the buffers that were made again after their like had been given back."""

    def _shelve(self) -> None:
        freed = self._freed
        while True:
            # Python may run a signal handler between the test of a `while` and its body.
            if not freed:
                return
            buffer = freed[0]
            del freed[0]
            self._used_bytes -= buffer.size
            insort(buffer.shelf, buffer)

    def _release_retired(self) -> None:
        retired = self._retired
        while True:
            if not retired:
                break
            buffer = retired[-1]
            del retired[-1]
            self.reserved_bytes -= buffer.size
            self._native.release_buffer(buffer.handle)
            del buffer.handle, buffer.shared
        self._queue.forget_groups()

    def idle(self) -> tuple[int, int]:
        """The number of buffers that wait for reuse, and their bytes."""
        with self._queue.lock:
            self._shelve()
            if self._retired:
                self._release_retired()
            shelves = self._shelves.copy().items()
            nbytes = sum([size * len(shelf) for size, shelf in shelves])
            return sum([len(shelf) for _, shelf in shelves]), nbytes

    @property
    def used_bytes(self) -> int:
        with self._queue.lock:
            idle_bytes = self.idle()[1]
            return self.reserved_bytes - idle_bytes

    def segments(self, nbytes: int) -> int:
        """The number of buffers behind storage of a size."""
        return 1 if nbytes <= self._largest else -(-nbytes // self.segment_bytes)

    def take(self, nbytes: int) -> Storage:
        """Storage with arbitrary contents. The caller holds the lock."""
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
        storage = Storage()
        storage.gpu = self._owner
        if self._freed:
            self._shelve()
        shelf = self._shelves.get(size)
        while not shelf:
            shelf = self._stock(size)
        buffer = shelf[-1]
        del shelf[-1]
        storage._release, storage.buffers = buffer.give_back, buffer.alone
        used = self._used_bytes = self._used_bytes + size
        if used > self.peak_bytes:
            self.peak_bytes = used
        return storage

    def take_for_upload(self, nbytes: int) -> Storage:
        """An upload to a buffer that held work still uses would have to wait for its compiler."""
        storage, queue = self.take(nbytes), self._queue
        if queue.held and nbytes <= _MAX_PASSED_BYTES:
            used = {buffer for dispatch in queue.waiting for buffer in dispatch[5]}
            passed, peak = [], self.peak_bytes
            try:
                while True:
                    if storage.buffers[0] not in used:
                        break
                    passed.append(storage)
                    storage = self.take(nbytes)
            except OutOfMemoryError:
                pass  # Waiting is better than failing.
            finally:
                passed.clear()
                self.peak_bytes = peak
        return storage

    def _take_segments(self, nbytes: int) -> Storage:
        parts: list[Storage] = []
        peak = self.peak_bytes
        try:
            for start in range(0, nbytes, self.segment_bytes):
                parts.append(self.take(min(self.segment_bytes, nbytes - start)))
        except OutOfMemoryError:
            parts.clear()
            self.peak_bytes = peak
            # wgpu itself cannot survive running out, so leave it some room.
            self.empty()
            raise self._out_of_memory(nbytes) from None
        storage = Storage()
        storage.gpu, storage._release = self._owner, parts.clear
        storage.buffers = tuple([part.buffers[0] for part in parts])
        return storage

    def _stock(self, size: int) -> list[Buffer]:
        """The shelf of a size, with a new buffer on it."""
        self._bound(size)
        shelf = self._shelves.setdefault(size, [])
        buffer = self._new_buffer(size, shelf)
        buffer.handle = self.obtain(size, self._create_within_limit)
        self.reserved_bytes += size
        shelf += buffer.alone
        return shelf

    def _new_buffer(self, size: int, shelf: list[Buffer]) -> Buffer:
        buffer = Buffer(next(_serials))
        buffer.size, buffer.shelf, buffer.alone = size, shelf, (buffer,)
        buffer.give_back = partial(self._freed.append, buffer)
        return buffer

    def lend(self, storage: Storage, shared: SharedBuffer) -> None:
        """Mark storage of one buffer as shared, for good. The caller holds the lock."""
        (buffer,) = storage.buffers
        buffer.shelf, buffer.shared, storage.shared = self._retired, shared, shared

    def adopt(self, shared: SharedBuffer) -> Storage:
        """Storage in another's buffer, as far as one binding reaches. The caller holds the lock."""
        self.idle()  # A loop that allocates nothing must still let go of its earlier buffers.
        size = min(shared.buffer.size & -4, self._largest)
        buffer, storage = self._new_buffer(size, self._retired), Storage()
        buffer.handle, buffer.shared = shared.handle, shared
        storage.gpu, storage.buffers, storage.shared = self._owner, buffer.alone, shared
        storage._release = buffer.give_back
        self.reserved_bytes += size
        self._used_bytes += size
        self.peak_bytes = max(self.peak_bytes, self._used_bytes)
        return storage

    def has_room(self, nbytes: int) -> bool:
        """Whether so many more bytes would be within the limit."""
        limit = self.limit
        return (
            limit is None
            or self.reserved_bytes + nbytes <= limit
            or self.used_bytes + nbytes <= limit
        )

    def _create_within_limit(self, size: int) -> Any:
        if self.limit is not None and self.reserved_bytes + size > self.limit:
            room = self.limit - self.used_bytes - size
            if room < 0:
                raise OutOfMemoryError
            self.trim(room // 2)
        return self._native.create_buffer(size)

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
            f"out of memory on {self._name}: asked for {nbytes:,} bytes "
            f"with {self.used_bytes:,} in use{limit}"
        )

    def _bound(self, growth: int) -> None:
        """Idle memory stays within the most that was in use at once, or up to three times that.

        A loop whose steps use different sizes needs the larger bound. It would otherwise make its
        largest buffers anew at each turn, which takes far longer than filling them.
        """
        count, idle_bytes = self.idle()
        most = max(self.peak_bytes, self._used_bytes + growth)
        if growth in self._trimmed_sizes:
            self._regretted_bytes += growth
        limit = max(_MIN_IDLE_BYTES, most + min(self._regretted_bytes, 2 * most))
        if count > _MAX_IDLE_BUFFERS:
            self.trim(0)
        elif idle_bytes > limit:
            self.trim(limit // 2)

    def set_limit(self, limit: int | None) -> None:
        with self._queue.lock:
            self.limit = limit
            if limit is not None and self.reserved_bytes > limit:
                self.empty()

    def empty(self) -> None:
        """Give every idle buffer back, and wait until the driver has its memory."""
        with self._queue.lock:
            self.trim(0)
            self._trimmed_sizes, self._regretted_bytes = set(), 0
            self._queue.wait(self._queue.submit())

    def trim(self, keep_bytes: int) -> None:
        """Give idle buffers back to the driver, largest first, down to `keep_bytes`."""
        with self._queue.lock:
            self._queue.forget_groups()
            self._release(self.idle()[1] - keep_bytes)
            self._native.collect()

    def _release(self, excess: int) -> None:
        for size, shelf in sorted(self._shelves.copy().items(), reverse=True):
            while excess > 0:
                if not shelf:
                    break
                buffer = shelf[-1]
                del shelf[-1]
                self.reserved_bytes -= size
                excess -= size
                self._native.release_buffer(buffer.handle)
                del buffer.handle  # It refers to itself, so it would wait for the collector.
                self._trimmed_sizes.add(size)
