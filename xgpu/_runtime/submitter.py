"""Encodes batches, submits them and waits for them. Callers hold the device's lock."""

import time
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from wgpu.backends.wgpu_native._ffi import ffi, lib

from xgpu._runtime.batches import MAX_BATCH, MAX_PARAMETER_BYTES, Batch, Copy, Dispatch, Handle
from xgpu._runtime.native import NativeDevice
from xgpu._runtime.timestamps import TimedPasses

_Encoded: TypeAlias = tuple[Batch, Handle, bytearray]
"""A batch, its encoder, and what it needs in the uniform ring.

wgpu never frees a command buffer that is not submitted, nor the buffers that it uses. So an encoder
is finished only as it is submitted.
"""

_UNIFORM_ALIGNMENT = 256
# More than are ever in flight.
_KEPT_INDICES = 16
_NULL = ffi.NULL
_NO_DESCRIPTOR = (_NULL,)
# The header promises that a poll gives 32 bits, but only the low byte is set.
_IDLE = 0xFF
# cffi looks a function up in Python the first time, where an interrupt could land.
_submit, _finish = lib.wgpuQueueSubmitForIndex, lib.wgpuCommandEncoderFinish


class Submitter:
    def __init__(self, device: NativeDevice) -> None:
        self._device = device
        self.submitted = 0
        """The number of the last submission, counting xgpu's alone and from 1."""
        self._indices: list[int | None] = [None] * _KEPT_INDICES
        """What wgpu, which counts those of every user of the queue, calls the latest."""
        self.ending: Callable[[int], tuple[Dispatch, Copy]] | None = None
        """Gives what each submission does last, from its number."""
        self._ahead: _Encoded | None = None
        self._ring = device.create_buffer((MAX_BATCH + 1) * MAX_PARAMETER_BYTES, "uniform")
        bound = [(self._ring, MAX_PARAMETER_BYTES)]
        self._ring_group = device.create_group(device.ring_layout, bound)

    def _encode_pass(
        self,
        encoder: Handle,
        dispatches: Sequence[Dispatch],
        descriptor: Any = _NULL,
        earlier: bytes = b"",
    ) -> bytes:
        """Gives what the uniform ring must hold, after that of the `earlier` passes."""
        set_pipeline = lib.wgpuComputePassEncoderSetPipeline
        set_group = lib.wgpuComputePassEncoderSetBindGroup
        set_immediates = lib.wgpuComputePassEncoderSetImmediates
        dispatch = lib.wgpuComputePassEncoderDispatchWorkgroups
        uniforms = bytearray(earlier)
        current = None
        compute = lib.wgpuCommandEncoderBeginComputePass(encoder, descriptor)
        try:
            for pipeline, group, parameters, x, y, _, _ in dispatches:
                if pipeline is not current:
                    set_pipeline(compute, pipeline.handle or pipeline.finish())
                    current = pipeline
                set_group(compute, 0, group, 0, _NULL)
                if pipeline.immediates:
                    set_immediates(compute, 0, parameters, len(parameters))
                else:
                    set_group(compute, 1, self._ring_group, 1, [len(uniforms)])
                    uniforms += parameters + bytes(-len(parameters) % _UNIFORM_ALIGNMENT)
                dispatch(compute, x, y, 1)
            lib.wgpuComputePassEncoderEnd(compute)
        finally:
            lib.wgpuComputePassEncoderRelease(compute)
        return bytes(uniforms)

    def _encode(self, batch: Batch, timed: TimedPasses | None, made: list[_Encoded]) -> None:
        """Adds to `made`, whose encoders the caller releases."""
        dispatches, copies = batch[0], [] if batch[1] is None else [batch[1]]
        if self.ending is not None:
            last_dispatch, last_copy = self.ending(self.submitted + 1)
            dispatches, copies = [*dispatches, last_dispatch], [*copies, last_copy]
        uniforms = bytearray()
        encoder = lib.wgpuDeviceCreateCommandEncoder(self._device.handle, _NULL)
        made.append((batch, encoder, uniforms))
        if timed is not None:
            uniforms += timed.encode(encoder, dispatches, self._encode_pass)
        elif dispatches:
            uniforms += self._encode_pass(encoder, dispatches)
        for copy in copies:
            lib.wgpuCommandEncoderCopyBufferToBuffer(encoder, *copy)

    def write_ring(self, uniforms: bytes) -> None:
        """Queue writes run in order with submissions, so each batch may reuse the whole ring."""
        device = self._device
        device.call(lib.wgpuQueueWriteBuffer, device.queue, self._ring, 0, uniforms, len(uniforms))

    def encode_ahead(self, batch: Batch | None) -> None:
        """Encode what the next submission will probably be, in place of an earlier guess."""
        previous, made = self.submitted, list[Any]()
        try:
            if batch is None:
                made.append(None)
            else:
                self._device.call(self._encode, batch, None, made, fatal=True)
            if self.submitted == previous:
                made[0], self._ahead = self._ahead, made[0]
        finally:
            if made and made[0] is not None:
                lib.wgpuCommandEncoderRelease(made[0][1])

    def submit(
        self,
        dispatches: list[Dispatch],
        count: int,
        copy: Copy | None,
        timed: TimedPasses | None = None,
    ) -> Batch:
        """Submit so many of the first dispatches, then the copy.

        They leave the list exactly when they are submitted, so that after an interrupt they run
        neither twice nor never.
        """
        device = self._device
        while True:
            if device.mapped_storage is not None:
                device.mapped_storage.unmap()
            previous, batch = self.submitted, (dispatches[:count], copy)
            taken = slice(len(batch[0]))
            guess, self._ahead = self._ahead, None
            made = [] if guess is None else [guess]
            finished: list[Handle] = []
            try:
                if guess is None or timed is not None or guess[0] != batch:
                    device.call(self._encode, batch, timed, made, fatal=True)
                _, encoder, uniforms = made[-1]
                if uniforms:
                    self.write_ring(bytes(uniforms))
                # wgpu discards the whole of a batch that fails, which leaves its outputs stale.
                device.call(finished.extend, map(_finish, (encoder,), _NO_DESCRIPTOR), fatal=True)
                arguments = device.queue, 1, finished
                # A finalizer or a signal handler may have submitted the same work meanwhile.
                if self.submitted == previous and device.mapped_storage is None:
                    # Neither can run between these statements, which call and allocate nothing.
                    del dispatches[taken]
                    self.submitted, device.waiting_writes = previous + 1, 0
                    place = self.submitted % _KEPT_INDICES
                    self._indices[place] = None
                    index = _submit(*arguments)
                    if self.submitted == previous + 1:
                        self._indices[place] = index
                    return batch
            finally:
                if finished:
                    lib.wgpuCommandBufferRelease(finished[0])
                for _, encoder, _ in made:
                    lib.wgpuCommandEncoderRelease(encoder)

    def is_idle(self) -> bool:
        self._device.require_open()
        return bool(lib.wgpuDevicePoll(self._device.handle, False, _NULL) & _IDLE)

    def spin(self, seconds: float) -> bool:
        """Poll until all submissions are done, and say whether that happened in time."""
        device, poll, now = self._device, lib.wgpuDevicePoll, time.perf_counter
        deadline = now() + seconds
        while now() < deadline and device.lost is None:
            if poll(device.handle, False, _NULL) & _IDLE:
                return True
        return False

    def wait(self, submission: int) -> None:
        self._device.require_open()
        index = self._indices[submission % _KEPT_INDICES]
        # After an interrupt the submission's index may be missing. Then wait for all work.
        lib.wgpuDevicePoll(self._device.handle, True, _NULL if index is None else [index])
