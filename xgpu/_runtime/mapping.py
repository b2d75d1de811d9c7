"""Maps buffers into the host's memory.

wgpu aborts the process if a buffer is submitted while it is mapped, or read while it is not. So
`is_mapped` changes, or is tested, with no call or allocation between it and wgpu's own call. At
either of those a signal handler or a finalizer could run.
"""

import time
from typing import Any

import numpy as np
from wgpu.backends.wgpu_native._ffi import ffi, lib

from xgpu._runtime.batches import Handle
from xgpu._runtime.dtypes import NDArray
from xgpu._runtime.errors import DeviceError
from xgpu._runtime.native import NativeDevice

# No submission takes a second, so a device that answers nothing for this long never will.
_PATIENCE_SECONDS = 60
_NAP_SECONDS = 200e-6
_SUCCESS = [lib.WGPUMapAsyncStatus_Success]
# cffi looks a function up in Python the first time.
_map, _unmap = lib.wgpuBufferMapAsync, lib.wgpuBufferUnmap


class StagingBuffer:
    """A buffer that can be mapped. It has one user at a time.

    It can also map an array's own buffer in its place. Any other use of the device undoes that,
    so `read`, `read_into` and `write` say whether they were in time.
    """

    def __init__(self, device: NativeDevice, size: int, usage: str) -> None:
        self._device = device
        self.handle = device.create_buffer(size, usage)
        writes = usage == "upload"
        self._mode = lib.WGPUMapMode_Write if writes else lib.WGPUMapMode_Read
        self._range = lib.wgpuBufferGetMappedRange if writes else lib.wgpuBufferGetConstMappedRange
        self.submission = 0
        """The last one that uses it."""
        self.is_mapped = False
        """Whether it is mapped, or about to be."""
        self._target: tuple[Any, ...] = ()
        self._extent: tuple[Any, ...] = ()
        self._statuses: list[int] = []
        # This callback takes the first argument alone, and so is a method with no Python code:
        # cffi would swallow an interrupt that landed in any.
        self._callback = ffi.callback("void(WGPUMapAsyncStatus)", self._statuses.append)
        self._callback_info = ffi.new("WGPUBufferMapCallbackInfo *")
        self._callback_info.mode = lib.WGPUCallbackMode_AllowProcessEvents
        self._callback_info.callback = ffi.cast("WGPUBufferMapCallback", self._callback)
        device.staging_buffers.append(self)

    def request(self, size: int, storage: Handle = None, offset: int = 0) -> None:
        """Ask for bytes of this buffer, or of `storage`, once its last submission is done."""
        handle = self.handle if storage is None else storage
        self._target, self._extent = (handle,), (handle, offset, size)
        self._statuses.clear()
        arguments = handle, self._mode, offset, size, self._callback_info[0]
        self._device.call(self._request, arguments, storage is not None)

    def _request(self, arguments: tuple[Any, ...], is_storage: bool) -> None:
        if is_storage:
            while (other := self._device.mapped_storage) is not None:
                other.unmap()
            self._device.mapped_storage = self
        self.is_mapped = True
        _map(*arguments)

    def wait(self, spin_seconds: float = 0) -> None:
        """Poll until `request` is answered. Ctrl-C ends this wait, and so does time."""
        device, start = self._device, time.perf_counter()
        while not self._statuses:
            device.call(lib.wgpuDevicePoll, device.handle, False, ffi.NULL)
            waited = time.perf_counter() - start
            if not self._statuses and waited >= spin_seconds:
                if waited > _PATIENCE_SECONDS:
                    device.lose_by(f"it has not answered for {_PATIENCE_SECONDS} s")
                time.sleep(_NAP_SECONDS)

    def _bytes(self) -> Any:
        """Those that `request` asked for. They may be touched only while `is_mapped`."""
        if not self._statuses:
            self.wait()
        self._device.require_open()
        if not self.is_mapped:
            return b""
        if self._statuses != _SUCCESS:
            raise DeviceError(f"cannot map a buffer (status {self._statuses})")
        return ffi.buffer(self._range(*self._extent), self._extent[2])

    def read(self, part: slice) -> bytes | None:
        mapped = self._bytes()
        return mapped[part] if self.is_mapped else None

    def read_into(self, result: NDArray, skipped: int = 0) -> bool:
        mapped = np.frombuffer(self._bytes(), np.uint8)[skipped:]
        if self.is_mapped:
            result[...] = mapped
        return self.is_mapped

    def write(self, data: NDArray, skipped: int = 0) -> bool:
        mapped = np.frombuffer(self._bytes(), np.uint8)[skipped : skipped + data.size]
        if self.is_mapped:
            mapped[...] = data
        return self.is_mapped

    def unmap(self) -> None:
        """Also cancels a request."""
        device = self._device
        if self.is_mapped and device.is_polled_by_others:
            # The polling thread may be about to answer, which would be taken for the next answer.
            self.wait()
        is_open = device.lost is None
        if self.is_mapped:
            self.is_mapped = False
            if device.mapped_storage is self:
                device.mapped_storage = None
            if is_open:
                _unmap(*self._target)
