"""An open device of wgpu-native, whose calls are made on wgpu-py's cffi handle.

wgpu-py's object layer costs several times more per dispatch, and polls from a thread of its own.
Nothing here locks: callers hold the device's lock.

wgpu-native aborts the process on any error in a submission, a poll or an access to mapped memory,
so those calls are made only after others, whose errors it does report, have succeeded.
"""

import re
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from operator import call
from threading import get_ident
from typing import TYPE_CHECKING, Any, TypeAlias

import wgpu
from wgpu.backends.wgpu_native._ffi import ffi, lib, lib_path, lib_version_info

from xgpu._runtime.errors import DeviceError, OutOfMemoryError
from xgpu._runtime.type_parsing import parse_only_named_types

if TYPE_CHECKING:
    from xgpu._runtime.timestamps import TimedPasses

Handle: TypeAlias = Any
Dispatch: TypeAlias = tuple[Any, Handle, bytes, int, int, Any, int]
"""A pipeline, its bind group, its parameters, the grid's two extents, its buffers and its cost."""
Copy: TypeAlias = tuple[Handle, int, Handle, int, int]
"""Source, source offset, destination, destination offset and length."""
Batch: TypeAlias = tuple[list[Dispatch], Copy | None]
"""What one submission does: the dispatches, and then the copy."""
_Encoded: TypeAlias = tuple[Batch, Handle, bytes]
"""A batch, its command buffer, and what it needs in the uniform ring."""

MAX_PARAMETER_BYTES = 2048
MAX_BATCH = 128
_NATIVE_VERSION = 29
_UNIFORM_ALIGNMENT = 256
# More than are ever in flight.
_KEPT_INDICES = 16
_NULL = ffi.NULL
# No submission takes a second, so a device that answers nothing for this long never will.
_PATIENCE_SECONDS = 60
_NAP_SECONDS = 200e-6
# The header promises that a poll gives 32 bits, but only the low byte is set.
_IDLE = 0xFF
# wgpu-native files both of these under validation errors, so only the text tells them apart.
_LOST = re.compile(r"device (is )?lost", re.IGNORECASE)
_OUT_OF_MEMORY = re.compile(r"not enough memory|out of memory", re.IGNORECASE)
parse_only_named_types(ffi)
# cffi looks a function up in Python the first time, where an interrupt could land.
_submit = lib.wgpuQueueSubmitForIndex
# It also takes a lock then, which the threads that compile must not hold.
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


class StagingBuffer:
    """A staging buffer. It is kept for good, because wgpu may still call its callback."""

    def __init__(self, handle: Handle, writing: bool) -> None:
        self.handle = handle
        self.writing = writing
        self.submission = 0
        """The last one that uses it."""
        self.mapped = False
        """Whether it may be mapped, or about to be."""
        self.statuses: list[int] = []
        # This callback takes the first argument alone, and so is a method with no Python code:
        # cffi would swallow an interrupt that landed in any.
        self._callback = ffi.callback("void(WGPUMapAsyncStatus)", self.statuses.append)
        self.callback_info = ffi.new("WGPUBufferMapCallbackInfo *")
        self.callback_info.mode = lib.WGPUCallbackMode_AllowProcessEvents
        self.callback_info.callback = ffi.cast("WGPUBufferMapCallback", self._callback)


class NativeDevice:
    """An open wgpu device and its queue. It is never released: that polls, which may abort."""

    usages = _USAGES
    is_destroyed = False
    """Whether an owner other than xgpu has ended it."""
    compiles_aside = True
    """Whether `prepare_pipeline` may be used."""

    def __init__(self, adapter: Any, features: frozenset[str], limits: dict[str, int]) -> None:
        self.lost: str | None = None
        """Once the device is unusable, the message of every error."""
        self.submitted = 0
        """The number of the last submission, counting xgpu's alone and from 1."""
        self._indices: list[int | None] = [None] * _KEPT_INDICES
        """What wgpu, which counts those of every user of the queue, calls the latest."""
        self.waiting_writes = 0
        """Calls of `write_buffer` that hold memory until the next submission."""
        self.on_loss: list[Callable[[], None]] = []
        """Called when the device is lost."""
        self.ending: Callable[[int], tuple[Dispatch, Copy]] | None = None
        """Gives what each submission does last, from its number."""
        self._errors: list[str | BaseException] = []
        self._errors_aside: dict[int, list[Any]] = {}
        """Those of each thread that is compiling."""
        self._buffers: set[Handle] = set()
        self._tables: dict[Handle, list[tuple[Handle, int]]] = {}
        self._stages: list[StagingBuffer] = []
        self._ahead: _Encoded | None = None
        self._unused: defaultdict[Any, list[Handle]] = defaultdict(list)
        self._on_error = self._callback("WGPUUncapturedErrorCallback", self._note_error)
        self._on_lost = self._callback("WGPUDeviceLostCallback", self._note_loss)
        self._device = self._request(adapter, features, limits)
        self._queue = lib.wgpuDeviceGetQueue(self._device)

        self._ring = self.create_buffer((MAX_BATCH + 1) * MAX_PARAMETER_BYTES, "uniform")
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
        reply = self._callback(
            "WGPURequestDeviceCallback",
            lambda _status, device, message, *_: replies.append((device, _text(message))),
        )
        info = {"mode": lib.WGPUCallbackMode_AllowProcessEvents, "callback": reply}
        lib.wgpuAdapterRequestDevice(adapter._internal, descriptor, info)
        self._check()
        device, message = replies[0]
        if not device:
            raise DeviceError(f"cannot open {adapter.info['device']}: {message}")
        return device

    def _callback(self, signature: str, function: Callable[..., None]) -> Any:
        """An interrupt that lands in the function is raised by the next check."""
        errors = self._errors
        return ffi.callback(signature, function, onerror=lambda _, error, __: errors.append(error))

    def _note_error(self, _device: Any, _kind: int, message: Any, *_: Any) -> None:
        self._errors_aside.get(get_ident(), self._errors).append(_text(message))

    def _note_loss(self, _device: Any, _kind: int, message: Any, *_: Any) -> None:
        self._errors.append(_text(message))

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

    def _begin(self) -> None:
        """Refuse a lost device, and forget the errors of a call that was interrupted."""
        if self.lost is not None:
            raise DeviceError(self.lost)
        self._errors.clear()

    def _check(self, fatal: bool = False) -> None:
        """Raise what wgpu has reported since `_begin`. A `fatal` error ends the device."""
        if not self._errors:
            return
        reports = [str(error).strip() for error in self._errors]
        if fatal or any(map(_LOST.search, reports)):
            self.lose_by(" ".join(reports[0].split()))
        for error in self._errors:
            if isinstance(error, BaseException):
                raise error
        if self.lost is not None:
            raise DeviceError(self.lost)
        raise (OutOfMemoryError if _OUT_OF_MEMORY.search(reports[0]) else DeviceError)(reports[0])

    def _create(self, create: Any, release: Any, descriptor: Any) -> Handle:
        self._begin()
        made: list[Handle] = []
        try:
            # An interrupt during the call is raised as it returns, before any assignment.
            made.extend(map(create, [self._device], [descriptor]))
            self._check()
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
        for release, handles in list(self._unused.items()):
            while handles:
                release(handles.pop())

    def create_buffer(self, size: int, usage: str = "storage") -> Handle:
        descriptor = ffi.new("WGPUBufferDescriptor *", {"usage": self.usages[usage], "size": size})
        buffer = self._create_owned(lib.wgpuDeviceCreateBuffer, lib.wgpuBufferRelease, descriptor)
        self._buffers.add(buffer)
        return buffer

    def create_stage(self, size: int, usage: str) -> StagingBuffer:
        stage = StagingBuffer(self.create_buffer(size, usage), writing=usage == "upload")
        self._stages.append(stage)
        return stage

    def release_buffer(self, buffer: Handle) -> None:
        """After `collect`, the memory is freed once no batch or bind group refers to it."""
        self._buffers.discard(buffer)

    def destroy_buffers(self) -> None:
        """Free the memory of a lost device, whatever still refers to it."""
        assert self.lost is not None
        for buffer in self._buffers:
            lib.wgpuBufferDestroy(buffer)

    def create_queries(self, count: int) -> tuple[Handle, float]:
        """A set of timestamp queries, and the seconds in one tick of theirs."""
        fields = {"type": lib.WGPUQueryType_Timestamp, "count": count}
        descriptor = ffi.new("WGPUQuerySetDescriptor *", fields)
        queries = self._create(lib.wgpuDeviceCreateQuerySet, lib.wgpuQuerySetRelease, descriptor)
        return queries, 1e-9 * lib.wgpuQueueGetTimestampPeriod(self._queue)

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
        groups = [layout] if immediate_bytes else [layout, self._ring_layout]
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
        """wgpu reports an error on the thread that caused it, which keeps it from the others."""
        thread, errors = get_ident(), list[Any]()
        # One call of C code runs all three, so no finalizer's error can be taken for this call's.
        steps = (
            partial(self._errors_aside.__setitem__, thread, errors),
            partial(create, self._device, *arguments),
            partial(self._errors_aside.pop, thread),
        )
        _, handle, _ = map(call, steps)
        handle = ffi.gc(handle, self._unused[release].append)
        return None if errors else handle

    def write_buffer(self, buffer: Handle, offset: int, data: Any) -> None:
        """Takes effect before everything that has not been submitted yet."""
        self._begin()
        source = ffi.from_buffer(data)
        self.waiting_writes += 1
        lib.wgpuQueueWriteBuffer(self._queue, buffer, offset, source, len(source))
        self._check()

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

    def _encode(self, batch: Batch, timed: "TimedPasses | None" = None) -> _Encoded:
        """The caller checks for errors, and releases the command buffer."""
        self._begin()
        dispatches, copies = batch[0], [] if batch[1] is None else [batch[1]]
        if self.ending is not None:
            last_dispatch, last_copy = self.ending(self.submitted + 1)
            dispatches, copies = [*dispatches, last_dispatch], [*copies, last_copy]
        encoder = lib.wgpuDeviceCreateCommandEncoder(self._device, _NULL)
        try:
            if timed is not None:
                uniforms = timed.encode(encoder, dispatches, self._encode_pass)
            else:
                uniforms = self._encode_pass(encoder, dispatches) if dispatches else b""
            for copy in copies:
                lib.wgpuCommandEncoderCopyBufferToBuffer(encoder, *copy)
            return batch, lib.wgpuCommandEncoderFinish(encoder, _NULL), uniforms
        finally:
            lib.wgpuCommandEncoderRelease(encoder)

    def encode_ahead(self, batch: Batch | None) -> None:
        """Encode what the next submission will probably be, in place of an earlier guess."""
        previous = self.submitted
        spare = None if batch is None else self._encode(batch)
        try:
            if spare is not None:
                self._check(fatal=True)
            if self.submitted == previous:
                spare, self._ahead = self._ahead, spare
        finally:
            if spare is not None:
                lib.wgpuCommandBufferRelease(spare[1])

    def submit(
        self,
        dispatches: list[Dispatch],
        count: int,
        copy: Copy | None,
        timed: "TimedPasses | None" = None,
    ) -> Batch:
        """Submit so many of the first dispatches, then the copy.

        They leave the list exactly when they are submitted, so that after an interrupt they run
        neither twice nor never.
        """
        while True:
            previous, batch = self.submitted, (dispatches[:count], copy)
            taken = slice(len(batch[0]))
            guess, self._ahead = self._ahead, None
            fresh = None
            try:
                if guess is not None and timed is None and guess[0] == batch:
                    self._begin()
                    _, commands, uniforms = guess
                else:
                    _, commands, uniforms = fresh = self._encode(batch, timed)
                    # wgpu discards the whole of a batch that fails, which leaves its outputs stale.
                    self._check(fatal=True)
                # Queue writes run in order with submissions, so each batch may reuse the whole
                # ring. Even an empty one reports a device that was lost since the guess.
                if uniforms or fresh is None:
                    lib.wgpuQueueWriteBuffer(self._queue, self._ring, 0, uniforms, len(uniforms))
                    self._check()
                # A finalizer or a signal handler may have submitted the same work meanwhile.
                if self.submitted == previous:
                    # Python looks for signals after calls, so none can part these statements.
                    del dispatches[taken]
                    self.submitted, self.waiting_writes = previous + 1, 0
                    place = self.submitted % _KEPT_INDICES
                    self._indices[place] = None
                    self._indices[place] = _submit(self._queue, 1, [commands])
                    return batch
            finally:
                for spent in (guess, fresh):
                    if spent is not None:
                        lib.wgpuCommandBufferRelease(spent[1])

    def is_idle(self) -> bool:
        self._begin()
        return bool(lib.wgpuDevicePoll(self._device, False, _NULL) & _IDLE)

    def spin(self, seconds: float) -> bool:
        """Poll until all submissions are done, and say whether that happened in time."""
        self._begin()
        poll, now = lib.wgpuDevicePoll, time.perf_counter
        deadline = now() + seconds
        while now() < deadline and self.lost is None:
            if poll(self._device, False, _NULL) & _IDLE:
                return True
        return False

    def wait(self, submission: int) -> None:
        self._begin()
        index = self._indices[submission % _KEPT_INDICES]
        # An interrupt may have kept the index from being noted. With none, all work is awaited.
        lib.wgpuDevicePoll(self._device, True, _NULL if index is None else [index])

    def request_map(self, stage: StagingBuffer, size: int) -> None:
        """Ask for the first bytes of a staging buffer, once its last submission is done."""
        self._begin()
        stage.statuses.clear()
        stage.mapped = True
        mode = wgpu.MapMode.WRITE if stage.writing else wgpu.MapMode.READ
        lib.wgpuBufferMapAsync(stage.handle, mode, 0, size, stage.callback_info[0])
        self._check()

    def await_map(self, stage: StagingBuffer, spin_seconds: float = 0) -> None:
        """Poll until `request_map` is answered. Ctrl-C ends this wait, and so does time."""
        self._begin()
        start = time.perf_counter()
        while not stage.statuses:
            lib.wgpuDevicePoll(self._device, False, _NULL)
            self._check()
            waited = time.perf_counter() - start
            if not stage.statuses and waited >= spin_seconds:
                if waited > _PATIENCE_SECONDS:
                    self.lose_by(f"it has not answered for {_PATIENCE_SECONDS} s")
                time.sleep(_NAP_SECONDS)
            self._begin()

    def mapped(self, stage: StagingBuffer, size: int) -> Any:
        """The bytes that `request_map` asked for."""
        self._begin()
        if not stage.statuses:
            self.await_map(stage)
        if stage.statuses != [lib.WGPUMapAsyncStatus_Success]:
            raise DeviceError(f"cannot map a staging buffer (status {stage.statuses})")
        at = lib.wgpuBufferGetMappedRange if stage.writing else lib.wgpuBufferGetConstMappedRange
        return ffi.buffer(at(stage.handle, 0, size), size)

    def unmap(self, stage: StagingBuffer) -> None:
        """Also cancels a request to map. If there is neither, the error is harmless."""
        lib.wgpuBufferUnmap(stage.handle)
        stage.mapped = False
