"""A `wgpu.GPUDevice` that the caller owns, and the buffers that xgpu shares with its other users.

Its errors go to wgpu-py's callback, others submit to its queue, a thread of wgpu-py's polls it,
and its owner may destroy it, or a buffer, at any time between two of xgpu's calls.
"""

from collections.abc import Callable
from typing import Any

import wgpu
from wgpu.backends.wgpu_native import _api
from wgpu.backends.wgpu_native._ffi import ffi, lib

from xgpu._runtime.batches import Handle
from xgpu._runtime.errors import DeviceError
from xgpu._runtime.native import NativeDevice

_Usage = wgpu.BufferUsage
_DRAWING = _Usage.VERTEX | _Usage.INDEX | _Usage.UNIFORM | _Usage.INDIRECT


class _ErrorSlot:
    """wgpu-py leaves an error in the slot that is on top of the calling thread's stack."""

    def __init__(self, errors: list[Any]) -> None:
        self._errors = errors

    @property
    def message(self) -> None:
        return None

    @message.setter
    def message(self, text: str) -> None:
        self._errors.append(text)


class BorrowedDevice(NativeDevice):
    usages = NativeDevice.usages | {"storage": NativeDevice.usages["storage"] | _DRAWING}
    # An error scope of the owner's covers every thread, and would take the error of a compile.
    compiles_aside = False
    is_polled_by_others = True

    def __init__(self, device: Any, features: frozenset[str], limits: dict[str, int]) -> None:
        self.owner = device
        super().__init__(device, features, limits)
        self.probe_layout = self.create_layout([False])

    def _request(self, adapter: Any, features: frozenset[str], limits: dict[str, int]) -> Handle:
        lib.wgpuDeviceAddRef(self.owner._internal)
        return self.owner._internal

    @property
    def is_destroyed(self) -> bool:  # type: ignore[override]
        """The only sign that the owner has called `destroy` is that the polling thread is gone."""
        return self.owner._poller is None

    @property
    def lost(self) -> str | None:
        if self._loss is None and self.is_destroyed:
            return "the wgpu device was destroyed by its owner, and its arrays with it"
        return self._loss

    @lost.setter
    def lost(self, message: str | None) -> None:
        self._loss = message

    def lose_by(self, cause: str) -> None:
        self.lose(f"the wgpu device was lost, and its arrays with it ({cause})")

    def call(self, function: Callable[..., Any], *arguments: Any, fatal: bool = False) -> None:
        stack, slots = _api.error_handler._get_proxy_stack(), (_ErrorSlot(self._reports.errors),)
        try:
            stack += slots  # With no call, so that no interrupt comes before it.
            super().call(function, *arguments, fatal=fatal)
        finally:
            del stack[-1]

    def share(self, buffer: Any) -> "SharedBuffer":
        return SharedBuffer(self, buffer)

    def wrap(self, handle: Handle, nbytes: int) -> "SharedBuffer":
        """One of xgpu's buffers as a `wgpu.GPUBuffer`, which keeps its memory alive too."""
        lib.wgpuBufferAddRef(handle)
        # The handle that was given is one that releases the buffer when it is dropped.
        plain = ffi.cast("WGPUBuffer", handle)
        usage, state = self.usages["storage"], wgpu.BufferMapState.unmapped
        return self.share(_api.GPUBuffer("xgpu", plain, self.owner, nbytes, usage, state))


class SharedBuffer:
    """A `wgpu.GPUBuffer` that holds arrays."""

    def __init__(self, device: BorrowedDevice, buffer: Any) -> None:
        self._device, self.buffer, self.handle = device, buffer, buffer._internal
        self.copies_out = bool(buffer.usage & _Usage.COPY_SRC)

    def require_usable(self, op: str, *usages: str) -> None:
        """A submission that used a mapped or a destroyed buffer would abort the process.

        `usages` are needed beside STORAGE. The caller holds the device's lock.
        """
        buffer, device = self.buffer, self._device
        for usage in ("STORAGE", *usages):
            if not buffer.usage & getattr(_Usage, usage):
                raise ValueError(f"{op}: the shared buffer was created without the usage {usage}")
        if buffer.map_state != wgpu.BufferMapState.unmapped:
            raise ValueError(f"{op}: the shared buffer is mapped; unmap it first")
        try:
            # wgpu has no way to ask, but it refuses to bind a buffer that has been destroyed.
            device.create_group(device.probe_layout, [(self.handle, 4)])
        except DeviceError as error:
            if device.lost is not None or isinstance(error, MemoryError):
                raise
            raise DeviceError(f"{op}: the shared buffer has been destroyed") from None
        device.collect()
