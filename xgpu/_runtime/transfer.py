"""Moves bytes between the host and storage through staging buffers that are kept."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from xgpu._runtime.counters import totals
from xgpu._runtime.dtypes import NDArray

if TYPE_CHECKING:
    from xgpu._runtime.gpu import Gpu
    from xgpu._runtime.memory import Buffer, Storage

_CHUNK_BYTES = 8 << 20
# Below this, wgpu's own queue write is cheaper than a submission.
_DIRECT_WRITE_BYTES = 256 << 10
_STAGES = 2
_WORD = 4


@dataclass
class _Stage:
    handle: Any
    submission: int = 0


class Transfers:
    """The host fills or drains one staging buffer while the device works on the other."""

    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self._stages: dict[str, deque[_Stage]] = {"upload": deque(), "download": deque()}

    def _chunks(self, storage: Storage, start: int, stop: int) -> Iterator[tuple[Buffer, int, int]]:
        """The buffer, offset and length of each piece of a range of bytes."""
        segment = self._gpu.pool.segment_bytes if len(storage.buffers) > 1 else 1 << 62
        while start < stop:
            index, offset = divmod(start, segment)
            length = min(stop - start, _CHUNK_BYTES, segment - offset)
            yield storage.buffers[index], offset, length
            start += length

    def _take_stage(self, usage: str) -> _Stage:
        """A stage returns only after a clean use: an interrupted one may still be mapped."""
        stages = self._stages[usage]
        return stages.popleft() if stages else self._new_stage(usage)

    def _new_stage(self, usage: str) -> _Stage:
        return _Stage(self._gpu.native.create_buffer(_CHUNK_BYTES, usage))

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
                if gpu.queue.holds(buffer):
                    # A queue write would overtake the recorded work of the buffer's last owner.
                    gpu.queue.flush()
                gpu.native.write_buffer(buffer.handle, offset, piece.tobytes() + bytes(padding))

    def _upload_staged(self, buffer: Buffer, offset: int, piece: NDArray, length: int) -> None:
        gpu, stages = self._gpu, self._stages["upload"]
        stage = stages.popleft() if len(stages) >= _STAGES else self._new_stage("upload")
        gpu.queue.wait(stage.submission)
        mapped = gpu.native.map(stage.handle, length, writing=True)
        np.frombuffer(mapped, np.uint8, piece.size)[:] = piece
        gpu.native.unmap(stage.handle)
        stage.submission = gpu.queue.submit((stage.handle, 0, buffer.handle, offset, length))
        stages.append(stage)

    def download(self, storage: Storage, start: int, stop: int) -> NDArray:
        """The bytes from `start` to `stop`, once all queued work on them is done."""
        gpu = self._gpu
        first, last = start & -_WORD, (stop + _WORD - 1) & -_WORD
        result = np.empty(last - first, np.uint8)
        with gpu.lock:
            totals.bytes_downloaded += stop - start
            underway: deque[tuple[_Stage, NDArray]] = deque()
            done = 0
            for buffer, offset, length in self._chunks(storage, first, last):
                if len(underway) == _STAGES:
                    self._drain(*underway.popleft())
                stage = self._take_stage("download")
                stage.submission = gpu.queue.submit(
                    (buffer.handle, offset, stage.handle, 0, length)
                )
                underway.append((stage, result[done : done + length]))
                done += length
            while underway:
                self._drain(*underway.popleft())
        return result[start - first : stop - first]

    def _drain(self, stage: _Stage, into: NDArray) -> None:
        gpu = self._gpu
        gpu.queue.wait(stage.submission)
        into[:] = np.frombuffer(gpu.native.map(stage.handle, into.size, writing=False), np.uint8)
        gpu.native.unmap(stage.handle)
        self._stages["download"].append(stage)
