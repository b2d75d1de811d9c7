"""An open device of wgpu-native: its errors and its objects, by wgpu-py's cffi handle.

wgpu-py's object layer costs several times more per dispatch, and polls from a thread of its own.
Nothing here locks: callers hold the device's lock.

wgpu-native aborts the process on any error in a submission, a poll or an access to mapped memory,
so those calls are made only after others, whose errors it does report, have succeeded.
"""

import re
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import wgpu
from wgpu.backends.wgpu_native._ffi import ffi, lib, lib_path, lib_version_info

from xgpu._runtime.batches import Handle
from xgpu._runtime.errors import DeviceError, OutOfMemoryError
from xgpu._runtime.type_parsing import parse_only_named_types

_NATIVE_VERSION = 29
# wgpu-native files both of these under validation errors, so only the text tells them apart.
_LOST = re.compile(r"device (is )?lost", re.IGNORECASE)
_OUT_OF_MEMORY = re.compile(r"not enough memory|out of memory", re.IGNORECASE)
parse_only_named_types(ffi)
# cffi takes a lock when it first looks a function up, which threads that compile must not hold.
_parse, _parse_trusted = lib.wgpuDeviceCreateShaderModule, lib.wgpuDeviceCreateShaderModuleTrusted
_create_pipeline = lib.wgpuDeviceCreateComputePipeline
_release_module, _release_pipeline = lib.wgpuShaderModuleRelease, lib.wgpuComputePipelineRelease

_USAGES = {
    "storage": wgpu.BufferUsage.STORAGE | wgpu.BufferUsage.COPY_SRC | wgpu.BufferUsage.COPY_DST,
    "queries": wgpu.BufferUsage.QUERY_RESOLVE | wgpu.BufferUsage.COPY_SRC,
    "uniform": wgpu.BufferUsage.UNIFORM | wgpu.BufferUsage.COPY_DST,
    "upload": wgpu.BufferUsage.MAP_WRITE | wgpu.BufferUsage.COPY_SRC,
    "download": wgpu.BufferUsage.MAP_READ | wgpu.BufferUsage.COPY_DST,
}
_FEATURES = {
    "shader-f64": lib.WGPUNativeFeature_ShaderF64,
    "shader-int64": lib.WGPUNativeFeature_ShaderInt64,
    "subgroup": lib.WGPUNativeFeature_Subgroup,
    "immediates": lib.WGPUNativeFeature_Immediates,
    "timestamp-query": lib.WGPUFeatureName_TimestampQuery,
    "mappable-primary-buffers": lib.WGPUNativeFeature_MappablePrimaryBuffers,
}


def enumerate_adapters() -> list[Any]:
    # A library that was built without a version gives 0.
    if lib_version_info[0] not in (0, _NATIVE_VERSION):
        raise DeviceError(
            f"xgpu needs wgpu-native {_NATIVE_VERSION}, but {lib_path} is version "
            f"{lib_version_info[0]}; unset WGPU_LIB_PATH to use the one that comes with wgpu"
        )
    return list(wgpu.gpu.enumerate_adapters_sync())


def _text(view: Any) -> str:
    return ffi.unpack(view.data, view.length).decode(errors="replace") if view.data else ""


def _field_name(limit: str) -> str:
    first, *rest = limit.split("-")
    return first + "".join(word.capitalize() for word in rest)


def _create_trusted_module(device: Handle, descriptor: Any) -> Handle:
    return _parse_trusted(device, descriptor, 0)


def _module_descriptor(source: str) -> tuple[Any, ...]:
    """What it points to comes after it, and must be kept as long."""
    code = ffi.new("char[]", source.encode())
    wgsl = ffi.new("WGPUShaderSourceWGSL *")
    wgsl.chain.sType = lib.WGPUSType_ShaderSourceWGSL
    wgsl.code.data, wgsl.code.length = code, len(code) - 1
    descriptor = ffi.new("WGPUShaderModuleDescriptor *")
    descriptor.nextInChain = ffi.addressof(wgsl, "chain")
    return descriptor, wgsl, code


class _Reports(threading.local):
    """What wgpu has reported to a thread. It calls back on the thread whose call failed."""

    def __init__(self) -> None:
        self.errors: list[str | BaseException] = []


class NativeDevice:
    """An open wgpu device and its queue. It is never released: that polls, which may abort."""

    usages = _USAGES
    is_destroyed = False
    """Whether an owner other than xgpu has ended it."""
    compiles_aside = True
    """Whether `prepare_pipeline` may be used."""
    is_polled_by_others = False

    def __init__(self, adapter: Any, features: frozenset[str], limits: dict[str, int]) -> None:
        self.lost: str | None = None
        """Once the device is unusable, the message of every error."""
        self.waiting_writes = 0
        """Calls of `write_buffer` that hold memory until the next submission."""
        self.on_loss: list[Callable[[], None]] = []
        """Called when the device is lost."""
        self.staging_buffers: list[object] = []
        """They are kept for good, because wgpu may still call their callbacks."""
        self.mapped_storage: Any = None
        """The staging buffer that has an array's own mapped, which the queue must not meet."""
        self.reads_storage = "mappable-primary-buffers" in features
        """Whether the host can map storage to read it."""
        # A GPU's memory that the host may write is uncached, which makes reading it very slow.
        self.writes_storage = self.reads_storage and adapter.info["adapter_type"] == "CPU"
        mapping = self.reads_storage * wgpu.BufferUsage.MAP_READ
        mapping |= self.writes_storage * wgpu.BufferUsage.MAP_WRITE
        self.usages = self.usages | {"storage": self.usages["storage"] | mapping}
        self._reports = _Reports()
        self._buffers: set[Handle] = set()
        self._tables: dict[Handle, list[tuple[Handle, int]]] = {}
        self._unused: defaultdict[Any, list[Handle]] = defaultdict(list)
        self._on_error = self._callback("WGPUUncapturedErrorCallback", self._note_error)
        self._on_lost = self._callback("WGPUDeviceLostCallback", self._note_error)
        self.handle = self._request(adapter, features, limits)
        self.queue = lib.wgpuDeviceGetQueue(self.handle)
        uniform = {"type": lib.WGPUBufferBindingType_Uniform, "hasDynamicOffset": True}
        self.ring_layout = self._create_layout([uniform])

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
        reply = self._callback(
            "WGPURequestDeviceCallback",
            lambda _status, device, message, *_: replies.append((device, _text(message))),
        )
        info = {"mode": lib.WGPUCallbackMode_AllowProcessEvents, "callback": reply}
        self.call(lib.wgpuAdapterRequestDevice, adapter._internal, descriptor, info)
        device, message = replies[0]
        if not device:
            raise DeviceError(f"cannot open {adapter.info['device']}: {message}")
        return device

    def _callback(self, signature: str, function: Callable[..., None]) -> Any:
        """An interrupt that lands in the function is raised by `call`."""
        reports = self._reports
        return ffi.callback(
            signature, function, onerror=lambda _, error, __: reports.errors.append(error)
        )

    def _note_error(self, _device: Any, _kind: int, message: Any, *_: Any) -> None:
        self._reports.errors.append(_text(message))

    def lose(self, message: str) -> None:
        """Refuse all further work."""
        if self.lost is None:
            self.lost = message
            for observer in self.on_loss:
                observer()

    def lose_by(self, cause: str) -> None:
        self.lose(
            f"the device was lost, and its arrays with it; new arrays open it again ({cause})"
        )

    def require_open(self) -> None:
        if self.lost is not None:
            raise DeviceError(self.lost)

    def call(self, function: Callable[..., Any], *arguments: Any, fatal: bool = False) -> None:
        """Call into wgpu, and raise what it reports. A `fatal` error ends the device.

        A finalizer or a signal handler may make calls of its own within this one, so each takes
        only its own errors from the list.
        """
        if self.lost is not None:
            raise DeviceError(self.lost)
        errors = self._reports.errors
        earlier = len(errors)
        try:
            function(*arguments)
            if len(errors) > earlier:
                self._raise(errors[earlier:], fatal)
        finally:
            del errors[earlier:]

    def _raise(self, errors: list[str | BaseException], fatal: bool) -> None:
        reports = [str(error).strip() for error in errors]
        if fatal or any(map(_LOST.search, reports)):
            self.lose_by(" ".join(reports[0].split()))
        for error in errors:
            if isinstance(error, BaseException):
                raise error
        self.require_open()
        raise (OutOfMemoryError if _OUT_OF_MEMORY.search(reports[0]) else DeviceError)(reports[0])

    def _create(self, create: Any, release: Any, descriptor: Any) -> Handle:
        made: list[Handle] = []
        try:
            # An interrupt during the call is raised as it returns, before any assignment.
            self.call(made.extend, map(create, [self.handle], [descriptor]))
        except BaseException:
            for handle in made:
                release(handle)
            raise
        return made[0]

    def _create_owned(self, create: Any, release: Any, descriptor: Any) -> Handle:
        """An object that `collect` releases once nothing refers to it."""
        return ffi.gc(self._create(create, release, descriptor), self._unused[release].append)

    def collect(self) -> None:
        """Release what is unused. The garbage collector cannot, as it does not hold the lock."""
        for release, handles in self._unused.copy().items():
            while handles:
                if handles:  # A signal handler may have run since the loop's own test.
                    release(handles.pop())

    def create_buffer(self, size: int, usage: str = "storage") -> Handle:
        descriptor = ffi.new("WGPUBufferDescriptor *", {"usage": self.usages[usage], "size": size})
        buffer = self._create_owned(lib.wgpuDeviceCreateBuffer, lib.wgpuBufferRelease, descriptor)
        self._buffers.add(buffer)
        return buffer

    def release_buffer(self, buffer: Handle) -> None:
        """After `collect`, the memory is freed once no batch or bind group refers to it."""
        self._buffers.discard(buffer)

    def destroy_buffers(self) -> None:
        """Free the memory of a lost device, whatever still refers to it."""
        assert self.lost is not None
        for buffer in self._buffers.copy():
            lib.wgpuBufferDestroy(buffer)

    def create_queries(self, count: int) -> tuple[Handle, float]:
        """A set of timestamp queries, and the seconds in one tick of theirs."""
        fields = {"type": lib.WGPUQueryType_Timestamp, "count": count}
        descriptor = ffi.new("WGPUQuerySetDescriptor *", fields)
        queries = self._create(lib.wgpuDeviceCreateQuerySet, lib.wgpuQuerySetRelease, descriptor)
        return queries, 1e-9 * lib.wgpuQueueGetTimestampPeriod(self.queue)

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
        return self._create(
            lib.wgpuDeviceCreateBindGroupLayout, lib.wgpuBindGroupLayoutRelease, descriptor
        )

    def create_layout(self, writable: Sequence[bool], table: bytes = b"") -> Handle:
        """The layout of one storage binding for each flag. Its groups end with `table`, if any."""
        types = lib.WGPUBufferBindingType_ReadOnlyStorage, lib.WGPUBufferBindingType_Storage
        flags = [*writable, False] if table else writable
        layout = self._create_layout([{"type": types[flag]} for flag in flags])
        if table:
            buffer = self.create_buffer(len(table))
            self.write_buffer(buffer, 0, table)
            self._tables[layout] = [(buffer, len(table))]
        return layout

    def create_group(self, layout: Handle, buffers: Sequence[tuple[Handle, int]]) -> Handle:
        buffers = [*buffers, *self._tables.get(layout, ())]
        entries = ffi.new("WGPUBindGroupEntry[]", len(buffers))
        for index, (buffer, size) in enumerate(buffers):
            entry = entries[index]
            entry.binding, entry.buffer, entry.size = index, buffer, size
        fields = {"layout": layout, "entryCount": len(buffers), "entries": entries}
        descriptor = ffi.new("WGPUBindGroupDescriptor *", fields)
        return self._create_owned(
            lib.wgpuDeviceCreateBindGroup, lib.wgpuBindGroupRelease, descriptor
        )

    def _create_module(self, source: str, trusted: bool) -> Handle:
        descriptor, *_kept = _module_descriptor(source)
        create = _create_trusted_module if trusted else _parse
        return self._create_owned(create, _release_module, descriptor)

    def _pipeline_descriptor(self, layout: Handle, immediate_bytes: int) -> tuple[Any, ...]:
        """With no module yet. What it points to comes after it, and must be kept as long."""
        groups = [layout] if immediate_bytes else [layout, self.ring_layout]
        layouts = ffi.new("WGPUBindGroupLayout[]", groups)
        interface = ffi.new("WGPUPipelineLayoutDescriptor *")
        interface.bindGroupLayoutCount, interface.bindGroupLayouts = len(groups), layouts
        interface.immediateSize = immediate_bytes
        pipeline_layout = self._create_owned(
            lib.wgpuDeviceCreatePipelineLayout, lib.wgpuPipelineLayoutRelease, interface
        )
        entry_point = ffi.new("char[]", b"main")
        descriptor = ffi.new("WGPUComputePipelineDescriptor *")
        descriptor.layout = pipeline_layout
        descriptor.compute.entryPoint = {"data": entry_point, "length": len(entry_point) - 1}
        return descriptor, pipeline_layout, entry_point

    def create_pipeline(
        self, source: str, layout: Handle, immediate_bytes: int, trusted: bool
    ) -> Handle:
        """Compile `main`. With no immediate bytes, its parameters come from the uniform ring."""
        module = self._create_module(source, trusted)
        descriptor, *_kept = self._pipeline_descriptor(layout, immediate_bytes)
        descriptor.compute.module = module
        return self._create_owned(_create_pipeline, _release_pipeline, descriptor)

    def prepare_pipeline(
        self, source: str, layout: Handle, immediate_bytes: int, trusted: bool, parses: bool
    ) -> Callable[[], Handle | None]:
        """`create_pipeline` for a thread without the lock, to which any error gives None.

        With `parses`, the source is parsed and validated now.
        """
        parsed = self._create_module(source, trusted) if parses else None
        code = () if parses else _module_descriptor(source)
        described = self._pipeline_descriptor(layout, immediate_bytes)
        parse = (_parse_trusted, 0) if trusted else (_parse,)

        def create() -> Handle | None:
            module = parsed or self._create_aside(_release_module, parse[0], code[0], *parse[1:])
            if module is None:
                return None
            described[0].compute.module = module
            return self._create_aside(_release_pipeline, _create_pipeline, described[0])

        return create

    def _create_aside(self, release: Any, create: Any, *arguments: Any) -> Handle | None:
        """An error, even one that ends the device, is left for a caller that has the lock."""
        errors = self._reports.errors
        earlier = len(errors)
        handle = ffi.gc(create(self.handle, *arguments), self._unused[release].append)
        has_failed = len(errors) > earlier
        del errors[earlier:]
        return None if has_failed else handle

    def write_buffer(self, buffer: Handle, offset: int, data: Any) -> None:
        """Takes effect before everything that has not been submitted yet."""
        source = ffi.from_buffer(data)
        self.call(self._write, (self.queue, buffer, offset, source, len(source)))

    def _write(self, arguments: tuple[Any, ...]) -> None:
        write = lib.wgpuQueueWriteBuffer
        while (staging := self.mapped_storage) is not None:
            staging.unmap()
        self.waiting_writes += 1
        write(*arguments)
