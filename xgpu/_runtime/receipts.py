"""Proof that a submission ran to its end, for a backend that does not say when one fails.

On Metal, a command buffer that fails or that the watchdog ends makes wgpu's blocking wait hang,
and its polls report success. So each submission ends by sending its own number to the host.
"""

from __future__ import annotations

import struct
from typing import TYPE_CHECKING

from xgpu._runtime.errors import DeviceError
from xgpu._runtime.pace import Pace
from xgpu._runtime.pipelines import WGSL, Pipeline

if TYPE_CHECKING:
    from xgpu._runtime.native import Copy, Dispatch, NativeDevice

SILENT_BACKENDS = {"Metal"}
_WORD = 4


def _word(submission: int) -> bytes:
    return struct.pack("I", submission & 0xFFFFFFFF)


class Receipts:
    """Callers hold the device's lock, and check every submission, in order."""

    def __init__(self, native: NativeDevice, max_in_flight: int) -> None:
        self._native = native
        self._checked = 0
        self._finished = native.create_buffer(_WORD)
        self._stages = [native.create_stage(_WORD, "download") for _ in range(max_in_flight + 1)]
        layout, source = native.create_layout([True]), (WGSL / "receipt.wgsl").read_text("utf-8")
        handle = native.create_pipeline(source, layout, immediate_bytes=0, trusted=False)
        self._pipeline = Pipeline(handle, layout, False, Pace("other", float64=False))
        self._group = native.create_group(layout, [(self._finished, _WORD)])

    def ending(self, submission: int) -> tuple[Dispatch, Copy]:
        """What follows a submission's own dispatches, and its own copy."""
        stage = self._stages[submission % len(self._stages)]
        dispatch = self._pipeline, self._group, _word(submission), 1, 1, (), 0
        return dispatch, (self._finished, 0, stage.handle, 0, _WORD)

    def check(self, submission: int, spin_seconds: float) -> None:
        """Wait for a submission. One that did not finish ends the device."""
        native, stage = self._native, self._stages[submission % len(self._stages)]
        if self._checked < submission:
            if stage.mapped:
                native.unmap(stage)  # The last check of it was interrupted.
            native.request_map(stage, _WORD)
            native.await_map(stage, spin_seconds)
        # A finalizer or a signal handler may have checked it meanwhile.
        if self._checked < submission:
            if native.mapped(stage, _WORD)[:] != _word(submission):
                native.lose_by("a batch of work did not finish; a watchdog may have ended it")
                raise DeviceError(native.lost)
            native.unmap(stage)
            self._checked = submission
