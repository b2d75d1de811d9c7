"""Proof that a submission ran to its end, for a backend that does not say when one fails.

On Metal, a command buffer that fails or that the watchdog ends makes wgpu's blocking wait hang,
and its polls report success. So each submission ends by adding one to a count on the device, and
sending that to the host. A receipt thus vouches for all earlier submissions too.
"""

import struct

from xgpu._runtime.batches import MAX_IN_FLIGHT, Copy, Dispatch
from xgpu._runtime.mapping import StagingBuffer
from xgpu._runtime.native import NativeDevice
from xgpu._runtime.pace import Pace
from xgpu._runtime.pipelines import WGSL, Pipeline

SILENT_BACKENDS = {"Metal"}
_WORD = 4
# Finalizers and signal handlers can each add a submission beyond the usual bound.
_PLACES = 2 * MAX_IN_FLIGHT


class Receipts:
    """Callers hold the device's lock, and check every submission, in order."""

    def __init__(self, native: NativeDevice) -> None:
        self._native = native
        self._checked = 0
        self._count = native.create_buffer(_WORD)
        native.write_buffer(self._count, 0, bytes(_WORD))  # Under Wine, a new buffer may be dirty.
        self._stagings = [StagingBuffer(native, _WORD, "download") for _ in range(_PLACES)]
        self._spares: list[StagingBuffer] = []
        layout, source = native.create_layout([True]), (WGSL / "receipt.wgsl").read_text("utf-8")
        handle = native.create_pipeline(source, layout, immediate_bytes=0, trusted=False)
        pipeline = Pipeline(handle, layout, False, Pace("other", float64=False))
        group = native.create_group(layout, [(self._count, _WORD)])
        # With no parameters, it needs no write to the uniform ring.
        self._dispatch: Dispatch = pipeline, group, b"", 1, 1, (), 0

    def ending(self, submission: int) -> tuple[Dispatch, Copy]:
        """What follows a submission's own dispatches, and its own copy."""
        staging = self._stagings[submission % _PLACES]
        return self._dispatch, (self._count, 0, staging.handle, 0, _WORD)

    def check(self, submission: int, spin_seconds: float) -> None:
        """Wait for a submission. One that did not finish ends the device.

        If another check is under way, this one is skipped: a later receipt covers it.
        """
        native, spares, place = self._native, self._spares, submission % _PLACES
        while not spares:
            spares.append(StagingBuffer(native, _WORD, "download"))
        if self._checked >= submission:
            return
        # A finalizer or a signal handler may submit while this is mapped, so another stands in.
        staging, self._stagings[place] = self._stagings[place], spares[-1]
        del spares[-1]
        self._checked = submission
        staging.request(_WORD)
        staging.wait(spin_seconds)
        if staging.read(slice(_WORD)) != struct.pack("I", submission & 0xFFFFFFFF):
            native.lose_by("a batch of work did not finish; a watchdog may have ended it")
        native.require_open()
        staging.unmap()
        spares.append(staging)
