"""Every call into wgpu-native, made on wgpu-py's cffi handle.

wgpu-py's object layer costs several times more per dispatch, and polls from a thread of its own.
Nothing here locks: callers hold the device's lock.
"""

import time
from collections.abc import Sequence
from typing import Any, TypeAlias

import wgpu
from wgpu.backends.wgpu_native._ffi import ffi, lib

from xgpu._runtime.errors import DeviceError, OutOfMemoryError

Handle: TypeAlias = Any
Dispatch: TypeAlias = tuple[Any, Handle, bytes, int, int, Any]
"""A pipeline, its bind group, its parameters, the grid's two extents, and the bound buffers."""
Copy: TypeAlias = tuple[Handle, int, Handle, int, int]
"""Source, source offset, destination, destination offset and length."""

MAX_PARAMETER_BYTES = 2048
MAX_BATCH = 128
_UNIFORM_ALIGNMENT = 256
_NULL = ffi.NULL

_USAGES = {
    "storage": wgpu.BufferUsage.STORAGE | wgpu.BufferUsage.COPY_SRC | wgpu.BufferUsage.COPY_DST,
    "uniform": wgpu.BufferUsage.UNIFORM | wgpu.BufferUsage.COPY_DST,
    "upload": wgpu.BufferUsage.MAP_WRITE | wgpu.BufferUsage.COPY_SRC,
    "download": wgpu.BufferUsage.MAP_READ | wgpu.BufferUsage.COPY_DST,
}
_FEATURES = {
    "shader-f64": lib.WGPUNativeFeature_ShaderF64,
    "shader-int64": lib.WGPUNativeFeature_ShaderInt64,
    "subgroup": lib.WGPUNativeFeature_Subgroup,
    "immediates": lib.WGPUNativeFeature_Immediates,
}


def enumerate_adapters() -> list[Any]:
    return list(wgpu.gpu.enumerate_adapters_sync())


def _text(view: Any) -> str:
    return ffi.unpack(view.data, view.length).decode() if view.data else ""


def _field_name(limit: str) -> str:
    first, *rest = limit.split("-")
    return first + "".join(word.capitalize() for word in rest)


class NativeDevice:
    """An open wgpu device and its queue."""

    def __init__(self, adapter: Any, features: frozenset[str], limits: dict[str, int]) -> None:
        self.lost: str | None = None
        """Why the device is unusable. Submitting to a lost device would abort the process."""
        self._errors: list[tuple[int, str]] = []
        self._map_statuses: list[int] = []
        self._on_error = ffi.callback("WGPUUncapturedErrorCallback", self._note_error)
        self._on_lost = ffi.callback("WGPUDeviceLostCallback", self._note_loss)
        self._on_mapped = ffi.callback("WGPUBufferMapCallback", self._note_mapped)
        self._map_info = ffi.new(
            "WGPUBufferMapCallbackInfo *",
            {"mode": lib.WGPUCallbackMode_AllowProcessEvents, "callback": self._on_mapped},
        )
        self._device = self._request(adapter, features, limits)
        self._queue = lib.wgpuDeviceGetQueue(self._device)

        self._ring = self.create_buffer(MAX_BATCH * MAX_PARAMETER_BYTES, "uniform")
        uniform = {"type": lib.WGPUBufferBindingType_Uniform, "hasDynamicOffset": True}
        self._ring_layout = self._create_layout([uniform])
        self._ring_group = self.create_group(self._ring_layout, [(self._ring, MAX_PARAMETER_BYTES)])

    def _request(self, adapter: Any, features: frozenset[str], limits: dict[str, int]) -> Handle:
        required = ffi.new("WGPULimits *")
        lib.wgpuAdapterGetLimits(adapter._internal, required)
        for name, value in limits.items():
            setattr(required, _field_name(name), value)
        names = ffi.new("WGPUFeatureName[]", [_FEATURES[name] for name in features])
        descriptor = ffi.new("WGPUDeviceDescriptor *")
        descriptor.requiredFeatureCount, descriptor.requiredFeatures = len(features), names
        descriptor.requiredLimits = required
        descriptor.uncapturedErrorCallbackInfo.callback = self._on_error
        descriptor.deviceLostCallbackInfo.mode = lib.WGPUCallbackMode_AllowSpontaneous
        descriptor.deviceLostCallbackInfo.callback = self._on_lost

        replies = []
        reply = ffi.callback(
            "WGPURequestDeviceCallback",
            lambda _status, device, message, *_: replies.append((device, _text(message))),
        )
        info = {"mode": lib.WGPUCallbackMode_AllowProcessEvents, "callback": reply}
        lib.wgpuAdapterRequestDevice(adapter._internal, descriptor, info)
        device, message = replies[0]
        if not device:
            raise DeviceError(f"cannot open {adapter.info['device']}: {message}")
        return device

    def _note_error(self, _device: Any, kind: int, message: Any, *_: Any) -> None:
        self._errors.append((kind, _text(message)))

    def _note_loss(self, _device: Any, _reason: int, message: Any, *_: Any) -> None:
        self.lost = _text(message) or "the driver gave no reason"

    def _note_mapped(self, status: int, *_: Any) -> None:
        self._map_statuses.append(status)

    def check(self) -> None:
        """Raise what wgpu has reported since the last check."""
        if self.lost is not None:
            raise DeviceError(f"the device is lost: {self.lost}")
        if self._errors:
            (kind, message), self._errors = self._errors[0], []
            out_of_memory = kind == lib.WGPUErrorType_OutOfMemory
            raise (OutOfMemoryError if out_of_memory else DeviceError)(message.strip())

    def _checked(self, handle: Handle, release: Any) -> Handle:
        try:
            self.check()
        except DeviceError:
            release(handle)
            raise
        return handle

    def create_buffer(self, size: int, usage: str = "storage") -> Handle:
        descriptor = ffi.new("WGPUBufferDescriptor *", {"usage": _USAGES[usage], "size": size})
        buffer = lib.wgpuDeviceCreateBuffer(self._device, descriptor)
        return self._checked(buffer, lib.wgpuBufferRelease)

    def release_buffer(self, buffer: Handle) -> None:
        """The memory is freed once no bind group or submission refers to it."""
        lib.wgpuBufferRelease(buffer)

    def _create_layout(self, bindings: list[dict[str, Any]]) -> Handle:
        entries = ffi.new(
            "WGPUBindGroupLayoutEntry[]",
            [
                {"binding": index, "visibility": wgpu.ShaderStage.COMPUTE, "buffer": binding}
                for index, binding in enumerate(bindings)
            ],
        )
        fields = {"entryCount": len(bindings), "entries": entries}
        descriptor = ffi.new("WGPUBindGroupLayoutDescriptor *", fields)
        layout = lib.wgpuDeviceCreateBindGroupLayout(self._device, descriptor)
        return self._checked(layout, lib.wgpuBindGroupLayoutRelease)

    def create_layout(self, writable: Sequence[bool]) -> Handle:
        """The layout of one storage binding for each flag."""
        types = lib.WGPUBufferBindingType_ReadOnlyStorage, lib.WGPUBufferBindingType_Storage
        return self._create_layout([{"type": types[flag]} for flag in writable])

    def create_group(self, layout: Handle, buffers: Sequence[tuple[Handle, int]]) -> Handle:
        entries = ffi.new("WGPUBindGroupEntry[]", len(buffers))
        for index, (buffer, size) in enumerate(buffers):
            entry = entries[index]
            entry.binding, entry.buffer, entry.size = index, buffer, size
        fields = {"layout": layout, "entryCount": len(buffers), "entries": entries}
        group = lib.wgpuDeviceCreateBindGroup(
            self._device, ffi.new("WGPUBindGroupDescriptor *", fields)
        )
        return self._checked(group, lib.wgpuBindGroupRelease)

    def release_group(self, group: Handle) -> None:
        lib.wgpuBindGroupRelease(group)

    def _create_module(self, source: str, trusted: bool) -> Handle:
        code = ffi.new("char[]", source.encode())
        wgsl = ffi.new("WGPUShaderSourceWGSL *")
        wgsl.chain.sType = lib.WGPUSType_ShaderSourceWGSL
        wgsl.code.data, wgsl.code.length = code, len(code) - 1
        descriptor = ffi.new("WGPUShaderModuleDescriptor *")
        descriptor.nextInChain = ffi.addressof(wgsl, "chain")
        if trusted:
            module = lib.wgpuDeviceCreateShaderModuleTrusted(self._device, descriptor, 0)
        else:
            module = lib.wgpuDeviceCreateShaderModule(self._device, descriptor)
        return self._checked(module, lib.wgpuShaderModuleRelease)

    def create_pipeline(
        self, source: str, layout: Handle, immediate_bytes: int, trusted: bool
    ) -> Handle:
        """Compile `main`. With no immediate bytes, its parameters come from the uniform ring."""
        module = self._create_module(source, trusted)
        groups = [layout] if immediate_bytes else [layout, self._ring_layout]
        layouts = ffi.new("WGPUBindGroupLayout[]", groups)
        interface = ffi.new("WGPUPipelineLayoutDescriptor *")
        interface.bindGroupLayoutCount, interface.bindGroupLayouts = len(groups), layouts
        interface.immediateSize = immediate_bytes
        entry_point = ffi.new("char[]", b"main")
        descriptor = ffi.new("WGPUComputePipelineDescriptor *")
        descriptor.layout = lib.wgpuDeviceCreatePipelineLayout(self._device, interface)
        descriptor.compute.module = module
        descriptor.compute.entryPoint = {"data": entry_point, "length": len(entry_point) - 1}
        pipeline = lib.wgpuDeviceCreateComputePipeline(self._device, descriptor)
        lib.wgpuPipelineLayoutRelease(descriptor.layout)
        lib.wgpuShaderModuleRelease(module)
        return self._checked(pipeline, lib.wgpuComputePipelineRelease)

    def release_pipeline(self, pipeline: Handle) -> None:
        lib.wgpuComputePipelineRelease(pipeline)

    def write_buffer(self, buffer: Handle, offset: int, data: Any) -> None:
        """Takes effect before everything that has not been submitted yet."""
        source = ffi.from_buffer(data)
        lib.wgpuQueueWriteBuffer(self._queue, buffer, offset, source, len(source))
        self.check()

    def _encode_pass(self, encoder: Handle, dispatches: Sequence[Dispatch]) -> None:
        set_pipeline = lib.wgpuComputePassEncoderSetPipeline
        set_group = lib.wgpuComputePassEncoderSetBindGroup
        set_immediates = lib.wgpuComputePassEncoderSetImmediates
        dispatch = lib.wgpuComputePassEncoderDispatchWorkgroups
        uniforms = bytearray()
        current = None
        compute = lib.wgpuCommandEncoderBeginComputePass(encoder, _NULL)
        try:
            for pipeline, group, parameters, x, y, _ in dispatches:
                if pipeline is not current:
                    set_pipeline(compute, pipeline.handle)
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
        if uniforms:
            # Queue writes run in order with submissions, so each batch may reuse the whole ring.
            self.write_buffer(self._ring, 0, uniforms)

    def submit(self, dispatches: list[Dispatch], copy: Copy | None) -> int:
        """Submit the dispatches, then the copy, and give the submission's index.

        The list is emptied exactly when they are submitted, so that after an interrupt they run
        neither twice nor never.
        """
        self.check()
        encoder = lib.wgpuDeviceCreateCommandEncoder(self._device, _NULL)
        try:
            if dispatches:
                self._encode_pass(encoder, dispatches)
            if copy is not None:
                lib.wgpuCommandEncoderCopyBufferToBuffer(encoder, *copy)
            commands = lib.wgpuCommandEncoderFinish(encoder, _NULL)
        finally:
            lib.wgpuCommandEncoderRelease(encoder)
        try:
            if self._errors:
                # wgpu discards the whole batch, which leaves its outputs stale.
                self.lost = f"a batch of work failed: {self._errors[0][1]}"
            self.check()
            try:
                return int(lib.wgpuQueueSubmitForIndex(self._queue, 1, [commands]))
            finally:
                del dispatches[:]
        finally:
            lib.wgpuCommandBufferRelease(commands)

    def spin(self, seconds: float) -> bool:
        """Poll until all submissions are done, and say whether that happened in time."""
        self.check()
        deadline = time.perf_counter() + seconds
        while time.perf_counter() < deadline:
            # The header promises 32 bits, but only the low byte of the answer is set.
            if lib.wgpuDevicePoll(self._device, False, _NULL) & 0xFF:
                return True
        return False

    def wait(self, submission: int) -> None:
        self.check()
        lib.wgpuDevicePoll(self._device, True, [submission])
        self.check()

    def map(self, buffer: Handle, size: int, writing: bool) -> Any:
        """The first bytes of a staging buffer that no unfinished submission uses."""
        self.check()
        self._map_statuses.clear()
        mode = wgpu.MapMode.WRITE if writing else wgpu.MapMode.READ
        lib.wgpuBufferMapAsync(buffer, mode, 0, size, self._map_info[0])
        for blocking in (False, True):
            if not self._map_statuses:
                lib.wgpuDevicePoll(self._device, blocking, _NULL)
        self.check()
        # Touching a buffer that is not mapped would abort the process.
        if self._map_statuses != [lib.WGPUMapAsyncStatus_Success]:
            raise DeviceError(f"cannot map a staging buffer (status {self._map_statuses})")
        return ffi.buffer(lib.wgpuBufferGetMappedRange(buffer, 0, size), size)

    def unmap(self, buffer: Handle) -> None:
        lib.wgpuBufferUnmap(buffer)
