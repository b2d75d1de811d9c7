"""Compute passes that note the device's clock as they start and as they end."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from wgpu.backends.wgpu_native._ffi import ffi, lib

from xgpu._runtime.batches import MAX_BATCH, Dispatch, Handle
from xgpu._runtime.native import NativeDevice

PASS_BYTES = 16
"""Two timestamps."""


class Queries:
    """Enough for a pass to each dispatch of a batch. Every batch uses the same ones."""

    def __init__(self, native: NativeDevice, log_bytes: int) -> None:
        self.handle, self.tick_seconds = native.create_queries(2 * MAX_BATCH)
        self.resolved = native.create_buffer(MAX_BATCH * PASS_BYTES, "queries")
        self.log = native.create_buffer(log_bytes)


class TimedPasses(NamedTuple):
    """How to cut a batch into passes, and where in the log their timestamps go."""

    queries: Queries
    lengths: Sequence[int]
    offset: int

    def encode(
        self, encoder: Handle, dispatches: Sequence[Dispatch], encode_pass: Callable[..., bytes]
    ) -> bytes:
        """Dispatches beyond the `lengths` are not timed. Gives what the uniform ring must hold."""
        queries, count = self.queries, len(self.lengths)
        writes = ffi.new("WGPUPassTimestampWrites *", {"querySet": queries.handle})
        descriptor = ffi.new("WGPUComputePassDescriptor *", {"timestampWrites": writes})
        start, uniforms = 0, b""
        for number, length in enumerate(self.lengths):
            writes.beginningOfPassWriteIndex = 2 * number
            writes.endOfPassWriteIndex = 2 * number + 1
            uniforms = encode_pass(
                encoder, dispatches[start : start + length], descriptor, uniforms
            )
            start += length
        if start < len(dispatches):
            uniforms = encode_pass(encoder, dispatches[start:], ffi.NULL, uniforms)
        # Resolving a query that was never written can hang the device, so it is done in this batch.
        resolved = queries.resolved
        lib.wgpuCommandEncoderResolveQuerySet(encoder, queries.handle, 0, 2 * count, resolved, 0)
        lib.wgpuCommandEncoderCopyBufferToBuffer(
            encoder, resolved, 0, queries.log, self.offset, count * PASS_BYTES
        )
        return uniforms
