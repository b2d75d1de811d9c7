"""Runs a template of wgsl/ over views: binds them, packs the parameters, and lays out the grid.

A template defines `fn run(group: u32, thread: u32)`. wgsl/prelude.wgsl gives it, for an operand
`x`, the accessors `x_load`, `x_store` and so on, and each parameter as `p.name`.
"""

import copy
import re
import struct
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from xgpu._compiler import library
from xgpu._compiler.passes import in_passes
from xgpu._compiler.view import View, no_f64
from xgpu._runtime.dtypes import NAMES
from xgpu._runtime.errors import DeviceError, Refusal, Refused
from xgpu._runtime.gpu import Gpu
from xgpu._runtime.memory import Buffer, Storage
from xgpu._runtime.pipelines import Pipeline, Shader

Parameter: TypeAlias = int | Sequence[int]

THREADS = 256
_MAX_GROUPS_PER_AXIS = 65535
_F64 = re.compile(r"\bf64\b")
# NVIDIA gives a bool one byte of workgroup memory, and then stores four.
_SHARED_BOOL = re.compile(r"var<workgroup>[^;]*\bbool")


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def next_power_of_two(n: int) -> int:
    return 1 << max(n - 1, 0).bit_length()


class Operand(NamedTuple):
    view: View
    access: str
    wide: bool


def reads(view: View, *, wide: bool = False) -> Operand:
    """Gives `x_load(i)`, where `i` counts elements from the view's offset and wraps when negative.

    `wide` adds `x_load4(i)`, for which the offset and `i` are multiples of 4.
    """
    return Operand(view, "read", wide)


def writes(view: View, *, wide: bool = False) -> Operand:
    """Gives the loads, and `x_store(i, value)`.

    `wide` adds `x_store4(i, values)`; each aligned group of four then belongs to one thread.
    """
    return Operand(view, "write", wide)


def atomics(view: View) -> Operand:
    """For uint32: also `x_atomic_add(i, value)`, which gives the old value; max, min, or, and."""
    return Operand(view, "atomic", False)


class _Binding(NamedTuple):
    """A window of one storage's buffers, declared as arrays of `words` words per element."""

    first: int
    segments: int
    words: int
    writable: bool
    atomic: bool


def _bind(operands: Sequence[Operand]) -> _Binding:
    storage = operands[0].view.storage
    first, segments = 0, 1
    if len(storage.buffers) > 1:
        segment = storage.gpu.pool.segment_bytes
        spans = [operand.view.byte_span() for operand in operands]
        first = max(0, min(start for start, _ in spans)) // segment
        segments = max(1, ceil_div(max(stop for _, stop in spans), segment) - first)
    words, writable, atomic = 4, False, False
    for view, access, wide in operands:
        size = view.dtype.itemsize
        words = min(words, size if wide else max(1, size // 4))
        writable |= access != "read"
        # Plain stores to packed elements would race with their neighbours'.
        atomic |= access == "atomic" or (access == "write" and size < 4 and not wide)
    return _Binding(first, segments, words, writable, atomic)


def pack_scalars(scalars: Sequence[np.generic]) -> bytes:
    return b"".join([scalar.tobytes().ljust(4, b"\0") for scalar in scalars])


class Launch:
    """A prepared kernel call, which can be repeated on other storage of the same sizes."""

    __slots__ = ("_gpu", "_grids", "_pipeline", "_windows")

    def __init__(
        self,
        gpu: Gpu,
        pipeline: Pipeline,
        windows: list[tuple[int, slice]],
        words: list[int],
        groups: int,
        cost: int,
    ) -> None:
        self._gpu = gpu
        self._pipeline = pipeline
        self._windows = windows
        self._grids = []
        body = struct.pack(f"{len(words)}I", *[word & 0xFFFFFFFF for word in words])
        step = max(1, ceil_div(groups, max(1, ceil_div(cost, gpu.queue.max_dispatch_cost))))
        for start in range(0, groups, step):
            count = min(step, groups - start)
            rows = ceil_div(count, _MAX_GROUPS_PER_AXIS)
            parameters = struct.pack("2I", start, start + count) + body
            self._grids.append((parameters, ceil_div(count, rows), rows, cost * count // groups))

    def reordered(self, order: Sequence[int]) -> "Launch":
        """The same call, taking the storage of operand `i` from position `order[i]`."""
        other = copy.copy(self)
        other._windows = [(order[index], window) for index, window in self._windows]
        return other

    def run(
        self, storages: Sequence[Storage], scalars: bytes = b"", sources: Sequence[np.generic] = ()
    ) -> None:
        """`storages` follow the order of the operands. `scalars` is packed from `sources`."""
        gpu = self._gpu
        if (tape := gpu.tape) is not None:
            tape.note_launch(self, storages, scalars, sources)
        buffers: tuple[Buffer, ...] = ()
        for index, window in self._windows:
            storage = storages[index]
            if storage.gpu is not gpu:
                raise DeviceError("an operand belongs to a device that was lost")
            buffers += storage.buffers[window]
        for parameters, x, y, cost in self._grids:
            gpu.queue.dispatch(self._pipeline, buffers, parameters + scalars, x, y, cost)


def prepare(
    template: str,
    constants: Mapping[str, Hashable],
    operands: Mapping[str, Operand],
    parameters: Mapping[str, Parameter],
    *,
    groups: int,
    threads: int = THREADS,
    scalars: Mapping[str, np.generic] | None = None,
    cost: int | None = None,
    trusted: bool = False,
) -> Launch:
    """Compile wgsl/`template`.wgsl if it is new, and lay out a call of `groups` workgroups.

    `constants` are the template's variables, and so part of the cache key; `int64` and
    `threads` are always among them. An int parameter is the u32 `p.name`; a sequence is
    `p.name0`, `p.name1` and so on. A scalar is the function `name()`, of its dtype. `cost` is
    about the bytes moved plus a tenth of the arithmetic, and by default the operands' bytes:
    a costly call is split into several submissions. `trusted` drops the compiler's bounds
    checks, for kernels whose indices are proven in range.
    """
    listed = list(operands.values())
    gpu = listed[0].view.gpu

    # wgpu cannot bind a buffer both read-only and writable, so such operands share a binding.
    written = {id(o.view.storage) for o in listed if o.access != "read"}
    sharing: dict[Hashable, list[int]] = {}
    for index, operand in enumerate(listed):
        identity = id(operand.view.storage)
        sharing.setdefault(identity if identity in written else -1 - index, []).append(index)

    bindings, windows = [], []
    accessors: list[Any] = [None] * len(listed)
    words = [0] * len(listed)
    names = list(operands)
    for slot, members in enumerate(sharing.values()):
        binding = _bind([listed[index] for index in members])
        bindings.append(binding[1:])
        windows.append((members[0], slice(binding.first, binding.first + binding.segments)))
        for index in members:
            view, access, wide = listed[index]
            if wide and view.offset % 4:
                raise ValueError(f"{template}: {names[index]} is not aligned for wide access")
            size = view.dtype.itemsize
            accessors[index] = (names[index], NAMES[view.dtype], size, access, wide, slot)
            words[index] = view.offset - binding.first * gpu.pool.segment_bytes // size

    fields: list[tuple[str, int | None]] = []
    for name, value in parameters.items():
        if isinstance(value, int):
            fields.append((name, None))
            words.append(value)
        else:
            fields.append((name, len(value)))
            words.extend(value)

    typed = [(name, NAMES[s.dtype], ceil_div(s.itemsize, 4)) for name, s in (scalars or {}).items()]
    interface = tuple(bindings), tuple(accessors), tuple(fields), tuple(typed)

    def generate() -> Shader:
        nbytes = 4 * (2 + len(words) + sum(count for _, _, count in typed))
        return _generate(gpu, template, constants, interface, nbytes, threads, trusted)

    with gpu.lock:
        key = template, tuple(constants.items()), interface, threads, trusted
        pipeline = gpu.pipelines.get(key, generate)
    if cost is None:
        cost = sum([operand.view.nbytes for operand in listed])
    return Launch(gpu, pipeline, windows, words, groups, cost)


def launch(
    template: str,
    constants: Mapping[str, Hashable],
    operands: Mapping[str, Operand],
    parameters: Mapping[str, Parameter],
    *,
    groups: int,
    scalars: Mapping[str, np.generic] | None = None,
    **options: Any,
) -> None:
    """Prepare a call and queue it."""
    if not groups:
        return
    options |= {"groups": groups, "scalars": scalars}
    try:
        call = prepare(template, constants, operands, parameters, **options)
    except Refused as refused:
        if refused.refusal is not Refusal.TOO_LARGE:
            raise
        info, threads = next(iter(operands.values())).view.gpu.info, options.get("threads", THREADS)
        source = library.render(template, int64=info.int64, threads=threads, **constants)
        for part in in_passes(refused, source, operands):
            launch(template, constants, part, parameters, **options)
        return
    storages = [operand.view.storage for operand in operands.values()]
    sources = list(scalars.values()) if scalars else []
    call.run(storages, pack_scalars(sources), sources)


def _generate(
    gpu: Gpu,
    template: str,
    constants: Mapping[str, Hashable],
    interface: tuple[Any, Any, Any, Any],
    parameter_bytes: int,
    threads: int,
    trusted: bool,
) -> Shader:
    info = gpu.info
    bindings, accessors, fields, scalars = interface
    writable = tuple(flag for segments, _, flag, _ in bindings for _ in range(segments))
    if len(writable) > info.max_storage_buffers:
        raise Refused(
            Refusal.TOO_LARGE,
            f"the operands span {len(writable)} buffers of up to {gpu.pool.segment_bytes:,} "
            f"bytes, and {info.name} binds at most {info.max_storage_buffers} at once",
        )
    if parameter_bytes > gpu.max_parameter_bytes:
        raise Refused(Refusal.TOO_LARGE, "the operands have too many axes that cannot be merged")

    immediates = parameter_bytes <= info.max_immediate_bytes
    prelude = library.render(
        "prelude",
        bindings=bindings,
        accessors=accessors,
        fields=fields,
        scalars=scalars,
        immediates=immediates,
        threads=threads,
        segment_bytes=gpu.pool.segment_bytes,
    )
    body = library.render(template, int64=info.int64, threads=threads, **constants)
    source = library.link(f"{prelude}\n{body}", int64=info.int64)
    assert not _SHARED_BOOL.search(source), f"{template}: keep bools in workgroup memory as u32"
    if not info.f64 and _F64.search(source):
        raise no_f64(gpu)
    return Shader(template, source, writable, parameter_bytes if immediates else 0, trusted)
