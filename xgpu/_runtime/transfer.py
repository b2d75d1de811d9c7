"""Moves bytes between the host and storage.

Where the adapter shares the host's memory, storage is mapped and copied once. Elsewhere the host
fills or drains one staging buffer while the device works on another.
"""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import filterfalse
from typing import Any, TypeVar

import numpy as np

from xgpu._runtime.counters import totals
from xgpu._runtime.dtypes import NDArray
from xgpu._runtime.mapping import StagingBuffer
from xgpu._runtime.memory import Buffer, Pool, Storage
from xgpu._runtime.native import NativeDevice
from xgpu._runtime.queue import Queue

# Large enough that a submission and its wait cost little beside the copy of one chunk. Two
# must leave room in wgpu's 64 MiB block, or each queue write allocates a block of its own.
_CHUNK_BYTES = 28 << 20
# Below this, wgpu's own queue write is cheaper than a submission.
_DIRECT_WRITE_BYTES = 256 << 10
_MAX_WAITING_WRITES = 64
_RING_BUFFERS = 2
_WORD = 4
_MAP_ALIGNMENT = 8
_SHORT_BYTES = 32 << 10

_Result = TypeVar("_Result")
_Chunk = tuple[Buffer, int, NDArray]
"""A buffer, an offset in it, and the host's bytes that correspond."""


class _Ring:
    """Staging buffers of one size, which take turns."""

    def __init__(self, native: NativeDevice, pool: Pool, nbytes: int, usage: str) -> None:
        self._pool, self._nbytes = pool, nbytes
        self._create = lambda size: StagingBuffer(native, size, usage)
        self.idle: deque[StagingBuffer] = deque()

    def stock(self, count: int) -> None:
        while len(self.idle) < count:
            self.idle.append(self._pool.obtain(self._nbytes, self._create))

    def lend(self, use: Callable[..., _Result], *arguments: Any) -> _Result:
        """`use(buffer, *arguments)`. A finalizer or signal handler meanwhile gets another."""
        idle = self.idle
        while not idle:
            self.stock(1)
        staging = idle[0]
        del idle[0]
        try:
            staging.unmap()
            return use(staging, *arguments)
        finally:
            idle.append(staging)


class Transfers:
    def __init__(self, native: NativeDevice, queue: Queue, pool: Pool) -> None:
        self._native, self._queue, self._segment_bytes = native, queue, pool.segment_bytes
        self._uploading = _Ring(native, pool, _CHUNK_BYTES, "upload")
        self._downloading = _Ring(native, pool, _CHUNK_BYTES, "download")
        self._short = _Ring(native, pool, _SHORT_BYTES, "download")
        self._writing = _Ring(native, pool, _WORD, "upload")
        """These only ever map storage."""
        # These are made now, so that arrays can still be read when memory has run out.
        self._short.stock(_RING_BUFFERS)
        self._downloading.stock(0 if native.reads_storage else _RING_BUFFERS)

    def _chunks(self, storage: Storage, start: int, data: NDArray) -> Iterator[_Chunk]:
        """The pieces of bytes that lie from `start`."""
        segment = self._segment_bytes if len(storage.buffers) > 1 else 1 << 62
        done = 0
        while done < data.size:
            index, offset = divmod(start + done, segment)
            length = min(_CHUNK_BYTES, segment - offset)
            yield storage.buffers[index], offset, data[done : done + length]
            done += length

    def upload(self, storage: Storage, start: int, data: NDArray) -> None:
        """Write the bytes `data` from the word-aligned byte `start`, padding the last word."""
        with self._queue.lock:
            totals.bytes_uploaded += data.size
            for chunk in self._chunks(storage, start, data):
                self._upload_chunk(*chunk)

    def _upload_chunk(self, buffer: Buffer, offset: int, piece: NDArray) -> None:
        native, queue, chunk = self._native, self._queue, (buffer, offset, piece)
        if piece.size <= _DIRECT_WRITE_BYTES:
            # A queue write would overtake the waiting work of the buffer's last owner.
            if queue.holds(buffer) or native.waiting_writes >= _MAX_WAITING_WRITES:
                queue.submit()
            native.write_buffer(buffer.handle, offset, piece.tobytes() + bytes(-piece.size % _WORD))
        elif not (native.writes_storage and self._writing.lend(self._write, *chunk)):
            self._uploading.stock(_RING_BUFFERS)
            self._uploading.lend(self._write_staged, *chunk)

    def _write(self, staging: StagingBuffer, buffer: Buffer, offset: int, piece: NDArray) -> bool:
        self._queue.catch_up()
        skipped = offset % _MAP_ALIGNMENT
        staging.request(
            (skipped + piece.size + _WORD - 1) & -_WORD, buffer.handle, offset - skipped
        )
        is_done = staging.write(piece, skipped)
        staging.unmap()
        return is_done

    def _write_staged(
        self, staging: StagingBuffer, buffer: Buffer, offset: int, piece: NDArray
    ) -> None:
        length = (piece.size + _WORD - 1) & -_WORD
        staging.request(length)
        self._queue.wait(staging.submission)
        staging.write(piece)
        staging.unmap()
        staging.submission = self._queue.submit((staging.handle, 0, buffer.handle, offset, length))

    def download(self, storage: Storage, start: int, stop: int) -> NDArray:
        """The bytes from `start` to `stop`, once all queued work on them is done."""
        if 0 < stop - start <= _SHORT_BYTES - 2 * _MAP_ALIGNMENT and len(storage.buffers) == 1:
            return np.frombuffer(bytearray(self.read_short(storage, start, stop - start)), np.uint8)
        first, last = start & -_WORD, (stop + _WORD - 1) & -_WORD
        result = np.empty(last - first, np.uint8)
        with self._queue.lock:
            totals.bytes_downloaded += stop - start
            chunks = list(self._chunks(storage, first, result))
            if self._native.reads_storage:
                chunks = list(filterfalse(lambda x: self._short.lend(self._read, *x), chunks))
            if len(chunks) > 1:
                self._downloading.lend(lambda a: self._downloading.lend(self._relay, a, chunks))
            elif chunks:
                self._downloading.lend(lambda staging: self._relay(staging, staging, chunks))
        return result[start - first : stop - first]

    def _read(self, staging: StagingBuffer, buffer: Buffer, offset: int, piece: NDArray) -> bool:
        skipped, submission = offset % _MAP_ALIGNMENT, self._queue.catch_up()
        staging.request(skipped + piece.size, buffer.handle, offset - skipped)
        self._queue.wait(submission)
        is_done = staging.read_into(piece, skipped)
        staging.unmap()
        return is_done

    def _relay(self, staging: StagingBuffer, other: StagingBuffer, chunks: list[_Chunk]) -> None:
        """The device copies the next chunk while the host reads this one."""
        for number in range(len(chunks) + 1):
            if number < len(chunks):
                buffer, offset, piece = chunks[number]
                copy = buffer.handle, offset, staging.handle, 0, piece.size
                staging.submission = self._queue.submit(copy)
                staging.request(piece.size)
            if number:
                self._queue.wait(other.submission)
                other.read_into(chunks[number - 1][2])
                other.unmap()
            staging, other = other, staging

    def read_short(self, storage: Storage, start: int, size: int) -> bytes:
        """`download` for a few bytes of one buffer, with as little delay as can be."""
        buffers = storage.buffers
        index, offset = divmod(start, self._segment_bytes) if len(buffers) > 1 else (0, start)
        with self._queue.lock:
            totals.bytes_downloaded += size
            return self._short.lend(self._read_short, buffers[index], offset, size)

    def _read_short(self, staging: StagingBuffer, buffer: Buffer, offset: int, size: int) -> bytes:
        queue, idle = self._queue, self._short.idle
        if self._native.reads_storage:
            skipped, submission = offset % _MAP_ALIGNMENT, queue.catch_up()
            staging.request((skipped + size + _WORD - 1) & -_WORD, buffer.handle, offset - skipped)
            queue.wait(submission)
            data = staging.read(slice(skipped, skipped + size))
            staging.unmap()
            if data is not None:
                return data
        skipped = offset % _WORD
        length = (skipped + size + _WORD - 1) & -_WORD
        submission = queue.submit((buffer.handle, offset - skipped, staging.handle, 0, length))
        staging.request(length)
        # The buffers take turns, so that each is unmapped while the device works.
        if idle:
            idle[0].unmap()
        queue.wait(submission)
        return staging.read(slice(skipped, skipped + size))  # type: ignore[return-value]
