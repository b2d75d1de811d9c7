"""Moves bytes between the host and storage through staging buffers that are kept."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from xgpu._runtime.counters import totals
from xgpu._runtime.dtypes import NDArray

if TYPE_CHECKING:
    from xgpu._runtime.gpu import Gpu
    from xgpu._runtime.memory import Buffer, Storage
    from xgpu._runtime.native import StagingBuffer

# Large enough that a submission and its wait are lost beside the copy of one chunk. Two
# must leave room in wgpu's 64 MiB block, or each queue write allocates a block of its own.
_CHUNK_BYTES = 28 << 20
# Below this, wgpu's own queue write is cheaper than a submission.
_DIRECT_WRITE_BYTES = 256 << 10
_MAX_WAITING_WRITES = 64
_STAGES = 2
_WORD = 4
_SHORT_BYTES = 32 << 10


class Transfers:
    """The host fills or drains one staging buffer while the device works on the other."""

    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self._uploading: deque[StagingBuffer] = deque()
        # These are made now, so that arrays can still be read when memory has run out.
        self._downloading = deque(
            gpu.native.create_stage(_CHUNK_BYTES, "download") for _ in range(_STAGES)
        )
        self._short = deque(
            gpu.native.create_stage(_SHORT_BYTES, "download") for _ in range(_STAGES)
        )

    def _chunks(self, storage: Storage, start: int, stop: int) -> Iterator[tuple[Buffer, int, int]]:
        """The buffer, offset and length of each piece of a range of bytes."""
        segment = self._gpu.pool.segment_bytes if len(storage.buffers) > 1 else 1 << 62
        while start < stop:
            index, offset = divmod(start, segment)
            length = min(stop - start, _CHUNK_BYTES, segment - offset)
            yield storage.buffers[index], offset, length
            start += length

    def _take_stage(self, idle: deque[StagingBuffer], enough: int) -> StagingBuffer:
        """The stage that has been idle longest, or a new one if fewer than `enough` are idle."""
        native = self._gpu.native
        if len(idle) < enough:
            usage = "upload" if idle is self._uploading else "download"
            nbytes = _SHORT_BYTES if idle is self._short else _CHUNK_BYTES
            return self._gpu.pool.obtain(nbytes, lambda n: native.create_stage(n, usage))
        if idle[0].mapped:
            # Its last use was interrupted, and submitting a mapped buffer aborts.
            native.unmap(idle[0])
        return idle.popleft()

    def upload(self, storage: Storage, start: int, data: NDArray) -> None:
        """Write the bytes `data` from the word-aligned byte `start`, padding the last word."""
        gpu = self._gpu
        with gpu.lock:
            totals.bytes_uploaded += data.size
            done = 0
            for buffer, offset, length in self._chunks(storage, start, start + data.size):
                piece = data[done : done + length]
                done += length
                padding = -length % _WORD
                if length > _DIRECT_WRITE_BYTES:
                    self._upload_staged(buffer, offset, piece, length + padding)
                    continue
                # A queue write would overtake the waiting work of the buffer's last owner.
                if gpu.queue.holds(buffer) or gpu.native.waiting_writes >= _MAX_WAITING_WRITES:
                    gpu.queue.submit()
                gpu.native.write_buffer(buffer.handle, offset, piece.tobytes() + bytes(padding))

    def _upload_staged(self, buffer: Buffer, offset: int, piece: NDArray, length: int) -> None:
        gpu = self._gpu
        stage = self._take_stage(self._uploading, _STAGES)
        try:
            gpu.native.request_map(stage, length)
            gpu.queue.wait(stage.submission)
            np.frombuffer(gpu.native.mapped(stage, length), np.uint8, piece.size)[:] = piece
            gpu.native.unmap(stage)
            stage.submission = gpu.queue.submit((stage.handle, 0, buffer.handle, offset, length))
        finally:
            self._uploading.append(stage)

    def download(self, storage: Storage, start: int, stop: int) -> NDArray:
        """The bytes from `start` to `stop`, once all queued work on them is done."""
        if 0 < stop - start <= _SHORT_BYTES - 2 * _WORD and len(storage.buffers) == 1:
            return np.frombuffer(bytearray(self.read_short(storage, start, stop - start)), np.uint8)
        gpu = self._gpu
        first, last = start & -_WORD, (stop + _WORD - 1) & -_WORD
        result = np.empty(last - first, np.uint8)
        with gpu.lock:
            totals.bytes_downloaded += stop - start
            underway: deque[tuple[StagingBuffer, NDArray]] = deque()
            done = 0
            try:
                for buffer, offset, length in self._chunks(storage, first, last):
                    if len(underway) == _STAGES:
                        self._drain(underway)
                    stage = self._take_stage(self._downloading, 1)
                    underway.append((stage, result[done : done + length]))
                    copy = buffer.handle, offset, stage.handle, 0, length
                    stage.submission = gpu.queue.submit(copy)
                    gpu.native.request_map(stage, length)
                    done += length
                while underway:
                    self._drain(underway)
            finally:
                for stage, _ in underway:
                    self._downloading.append(stage)
        return result[start - first : stop - first]

    def read_short(self, storage: Storage, start: int, size: int) -> bytes:
        """`download` for a few bytes of one buffer, with as little delay as can be."""
        gpu, stages = self._gpu, self._short
        native, buffers, skipped = gpu.native, storage.buffers, start % _WORD
        index, offset = divmod(start, gpu.pool.segment_bytes) if len(buffers) > 1 else (0, start)
        length = (skipped + size + _WORD - 1) & -_WORD
        with gpu.lock:
            stage = self._take_stage(stages, 1)
            try:
                copy = buffers[index].handle, offset - skipped, stage.handle, 0, length
                submission = gpu.queue.submit(copy)
                native.request_map(stage, length)
                # The stages take turns, so that each is unmapped while the device works.
                if stages and stages[0].mapped:
                    native.unmap(stages[0])
                totals.bytes_downloaded += size
                gpu.queue.wait(submission)
                return native.mapped(stage, length)[skipped : skipped + size]
            finally:
                stages.append(stage)

    def _drain(self, underway: deque[tuple[StagingBuffer, NDArray]]) -> None:
        gpu, (stage, into) = self._gpu, underway[0]
        gpu.queue.wait(stage.submission)
        into[:] = np.frombuffer(gpu.native.mapped(stage, into.size), np.uint8)
        gpu.native.unmap(stage)
        del underway[0]
        self._downloading.append(stage)
