"""Gives a launch its bindings, its parameters and its pipeline."""

from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from xgpu._compiler import library
from xgpu._compiler.bytecode import interpreted
from xgpu._compiler.draft import Access, Launch, Region
from xgpu._compiler.effort import emulated_steps
from xgpu._compiler.footprint import workgroup_bytes
from xgpu._compiler.lowering import lower
from xgpu._compiler.symbols import packed
from xgpu._compiler.user.backends import for_backend, is_interpretable
from xgpu._compiler.user.module import joined
from xgpu._compiler.view import View, ceil_div
from xgpu._runtime.adapters import DeviceInfo, divides_int64, uses_fxc
from xgpu._runtime.dtypes import NAMES
from xgpu._runtime.errors import KernelError, Refusal, Refused
from xgpu._runtime.gpu import Gpu
from xgpu._runtime.pipelines import Pipeline, Shader

# Kernels with more steps of software float64 are interpreted. FXC takes 10 s to compile about 20,
# and NVIDIA's compiler 6 s for 100 and 30 s for 500. Interpreted, they take up to 3 times as long.
_MAX_FXC_STEPS, _MAX_STEPS = 14, 100
# Interpreted, these can pass lavapipe's limit on a thread's loops. Compiled, they take minutes.
_TOO_MANY_TURNS = ("gamma_root_float64", "beta_root_float64", "leg_integral_float64")


class Bound(NamedTuple):
    """A launch that needs only its storage, the anchors of its offsets, and its variables."""

    pipeline: Pipeline
    buffers: list[tuple[Region, int]]
    """The region and the segment of each binding."""
    words: bytes
    """The range of its workgroups, each access's offset, and its parameters."""
    floating: list[tuple[int, int, int]]
    """For each offset that floats: its word, its region's position and the size of its elements."""
    scalars: list[bytes | int]
    """The bytes of each constant, and the number of each variable."""
    groups: int
    cost: int
    parameter_bytes: int
    lengths: Sequence[int] = ()
    """The bytes that are bound of each buffer, unless that is all of it."""


def segments_of(views: Sequence[View]) -> range:
    """The buffers that views of one region touch."""
    region = views[0].base
    if region.segments == 1:
        return range(1)
    size, spans = region.target.segment_bytes, [view.byte_span() for view in views]
    first = max(0, min(start for start, _ in spans)) // size
    return range(first, max(first + 1, ceil_div(max(stop for _, stop in spans), size)))


def bindings_of(views: Iterable[View]) -> int:
    """How many buffers a kernel binds to reach some views."""
    by_region: dict[Region, list[View]] = {}
    for view in views:
        by_region.setdefault(view.base, []).append(view)
    return sum(map(len, map(segments_of, by_region.values())))


def require_bindings(views: Sequence[View]) -> None:
    """Refuse views that one kernel cannot bind together."""
    count, target = bindings_of(views), views[0].target
    if count > target.info.max_storage_buffers:
        raise Refused(
            Refusal.TOO_LARGE,
            f"the operands span {count} buffers of up to {target.segment_bytes:,} bytes, "
            f"and {target.info.name} binds at most {target.info.max_storage_buffers} at once",
        )


def _cell_words(access: Access) -> int:
    if access.view.base.is_shared:
        return 1
    size = access.view.dtype.itemsize
    return min(4, size if access.wide else max(1, size // 4))


def _sharing(accesses: Sequence[Access], limit: int) -> list[list[int]]:
    """The accesses that share each binding.

    wgpu cannot bind a buffer both read-only and writable. Wide and narrow reads of one region are
    bound apart where there is room, since the narrowest sets the width of a binding's cells.
    """
    written = {access.view.base for access in accesses if access.mode != "read"}
    for apart in (True, False):
        groups: dict[Hashable, list[int]] = {}
        for index, access in enumerate(accesses):
            region = access.view.base
            width = _cell_words(access) if apart and region not in written else 0
            groups.setdefault((region, width), []).append(index)
        if sum(region.segments for region, _ in groups) <= limit:  # type: ignore[misc,has-type]
            break
    return list(groups.values())


def _buffers(accesses: Sequence[Access]) -> list[tuple[Region, int]]:
    """An accessor sends any position outside the bound segments to the last one."""
    view, window = accesses[0].view, accesses[0].window
    if window is not None:
        return [*[(view.base, segment) for segment in window[0]], (window[1].base, 0)]
    return [(view.base, segment) for segment in segments_of([a.part or a.view for a in accesses])]


def bind(gpu: Gpu, launch: Launch) -> Bound:
    """Compiles the launch's kernel, if it is new."""
    names, listed = list(launch.accesses), list(launch.accesses.values())
    direct = [access.view for access in listed if launch.binds_itself]
    listed = listed[len(direct) :]
    buffers: list[tuple[Region, int]] = [(view.base, 0) for view in direct]
    bindings, floating = [], []
    accessors: list[Any] = [None] * len(listed)
    words = [launch.first_group, launch.first_group + launch.groups, *[0] * len(listed)]
    for number, members in enumerate(_sharing(listed, gpu.info.max_storage_buffers)):
        shared = [listed[index] for index in members]
        own = _buffers(shared)
        buffers += own
        writable = any(access.mode != "read" for access in shared)
        # Plain stores to packed elements would race with their neighbours'.
        atomic = any(
            mode == "atomic" or (mode == "write" and view.dtype.itemsize < 4 and not wide)
            for view, mode, wide, *_ in shared
        )
        bindings.append((len(own), min(map(_cell_words, shared)), writable, atomic))
        for index, (view, mode, wide, *_) in zip(members, shared, strict=True):
            assert not (wide and view.offset % 4), f"{launch.template}: {names[index]} is unaligned"
            size = view.dtype.itemsize
            accessors[index] = (names[index], NAMES[view.dtype], size, mode, wide, number)
            words[2 + index] = view.offset - own[0][1] * gpu.pool.segment_bytes // size
            if view.base.floats:
                floating.append((2 + index, view.base.given, size))

    fields: list[tuple[str, int | None]] = []
    for name, value in launch.parameters.items():
        if isinstance(value, int):
            fields.append((name, None))
            words.append(value)
        else:
            fields.append((name, len(value)))
            words.extend(value)
    typed = [(n, NAMES[x.dtype], ceil_div(x.dtype.itemsize, 4)) for n, x in launch.scalars.items()]
    interface = tuple(bindings), tuple(accessors), tuple(fields), tuple(typed)
    nbytes = 4 * (len(words) + sum([count for _, _, count in typed]))
    if any(access.view.base.is_shared for access in listed):
        launch.trusted = False  # A wide read may pass the buffer's end.
    key = launch.template, *launch.constants.items(), interface, launch.threads, launch.trusted
    return Bound(
        gpu.pipelines.get(key, lambda: _generate(gpu, launch, interface, nbytes)),
        buffers,
        packed(words),
        floating,
        [
            x.tobytes().ljust(4, b"\0") if isinstance(x, np.generic) else x.number
            for x in launch.scalars.values()
        ],
        launch.groups,
        launch.cost,
        nbytes,
        [view.nbytes for view in direct],
    )


def interprets(info: DeviceInfo, template: str, steps: float) -> bool:
    """Whether a kernel with this many steps of software float64 would take too long to compile."""
    if uses_fxc(info):
        return steps > _MAX_FXC_STEPS
    # Each instruction is a turn of a loop, and lavapipe allows too few for a kernel that has loops.
    return steps > _MAX_STEPS and (info.kind != "software" or template == "elementwise/map")


def body_of(launch: Launch, info: DeviceInfo, lowered: bool = False) -> str:
    """The launch's template, as an adapter gets it. One to be `lowered` is kept short."""
    int64, fxc = info.int64 and not lowered, uses_fxc(info) or lowered
    always = {"int64": int64, "fxc": fxc, "threads": launch.threads}
    return library.render(launch.template, **always, **launch.constants)


def _generate(
    gpu: Gpu, launch: Launch, interface: tuple[Any, Any, Any, Any], parameter_bytes: int
) -> Shader:
    info, template = gpu.info, launch.template
    bindings, accessors, fields, scalars = interface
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
        threads=launch.threads,
        segment_bytes=gpu.pool.segment_bytes,
    )
    modules: Any = launch.constants.get("modules", ())
    source = joined(f"{prelude}\n{body_of(launch, info)}", modules)
    try:
        source = library.link(source, int64=info.int64, entry="main")
    except Refused:
        if info.f64:
            raise
        # Some math for software float64 calls what only the library of pairs has.
        source = library.link(source, int64=False, entry="main")
    float64 = library.uses_float64(source)
    writable = tuple(flag for segments, _, flag, _ in bindings for _ in range(segments))
    if launch.binds_itself:
        writable = tuple([access.mode != "read" for access in launch.accesses.values()])
    table = b""
    lacks_division = info.int64 and not divides_int64(info) and library.uses_wide_division(source)
    if (
        (float64 and not info.f64)
        or lacks_division
        or any(module.needs_lowering(info) for module in modules)
    ):
        source = lower(joined(f"{prelude}\n{body_of(launch, info, lowered=True)}", modules), "main")
        is_plain = all(is_interpretable(module, info) for module in modules)
        if is_plain and interprets(info, template, emulated_steps(source)):
            if info.kind == "software" and any(name in source for name in _TOO_MANY_TURNS):
                raise Refused(
                    Refusal.TOO_LARGE,
                    f"in software float64 it takes more steps than {info.name} allows a thread",
                )
            with suppress(*(KernelError, RecursionError) if modules else ()):
                short, code = interpreted(source, len(writable))
                has_room = len(writable) < info.max_storage_buffers
                if has_room and workgroup_bytes(short) <= info.max_workgroup_bytes:
                    source, table = short, code
    if (shared_bytes := workgroup_bytes(source)) > info.max_workgroup_bytes:
        raise Refused(
            Refusal.TOO_LARGE,
            f"the {template} kernel needs {shared_bytes:,} bytes of workgroup memory, "
            f"and {info.name} has {info.max_workgroup_bytes:,}",
        )
    immediate_bytes = parameter_bytes if immediates else 0
    source, trusted = (for_backend(source, info), False) if modules else (source, launch.trusted)
    return Shader(template, source, writable, immediate_bytes, trusted, float64, table)
