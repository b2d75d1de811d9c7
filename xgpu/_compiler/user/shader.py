"""A user's whole compute shader: what it binds, what it takes by name, and how it is entered."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from math import prod
from operator import mul
from typing import NamedTuple

from xgpu._compiler.effort import Effort
from xgpu._compiler.footprint import bytes_of, holds_bool
from xgpu._compiler.syntax.tree import NOTHING, Node
from xgpu._compiler.syntax.types import Type
from xgpu._compiler.user.adapting import measured_arrays, module_of, with_no_length, with_overrides
from xgpu._compiler.user.checking import checked
from xgpu._compiler.user.limits import bounded_effort
from xgpu._compiler.user.module import SCALAR_SPACES, Module, Place
from xgpu._runtime.dtypes import UINT32, DType
from xgpu._runtime.errors import KernelError
from xgpu._runtime.gpu import Gpu

_BUILTINS = {
    **{"global_invocation_id": 3, "local_invocation_id": 3, "local_invocation_index": None},
    **{"workgroup_id": 3, "num_workgroups": 3},
}
"""The builtins that an entry point may take, and the lanes of each. None is a scalar."""
# The range of workgroups and the grid come before the scalars.
_OWN_PARAMETER_BYTES = 20


class Binding(NamedTuple):
    name: str
    type: Type
    is_written: bool
    position: int
    """Among the declarations of storage."""


class Uniform(NamedTuple):
    name: str
    dtypes: tuple[DType, ...]
    """One for each number in it."""


class Override(NamedTuple):
    dtype: DType
    has_default: bool


class Cells(NamedTuple):
    """Parts of a workgroup variable, each of which one store can clear."""

    path: str
    indices: list[tuple[int, int]]
    """The divisor and the length of each of `i0`, `i1` and so on in the path."""
    number: int
    type: Type


@dataclass(frozen=True, eq=False)
class Shader:
    name: Place
    module: Module
    size: tuple[int, ...]
    """Of a workgroup. It is empty if the shader cannot run until its overrides are given."""
    bindings: list[Binding]
    """In the order of their groups and numbers."""
    uniforms: list[Uniform]
    overrides: dict[str, Override]
    effort: Effort
    measures_pointers: bool
    """Whether it calls `arrayLength` through a pointer whose array is not known."""


def _entry(module: Module) -> Node:
    entries = [x for x in module.declarations if x.kind == "fn" and x.attribute("compute") == []]
    if not entries:
        raise KernelError("the source has no function that is marked @compute")
    if len(entries) > 1:
        raise module.place(entries[1]).error(
            "a Kernel has one @compute function, and this is a second"
        )
    if entries[0].parts[1] is not NOTHING:
        raise module.place(entries[0].parts[1]).error("a @compute function returns nothing")
    return entries[0]


def _size(gpu: Gpu, module: Module, entry: Node) -> tuple[int, ...]:
    given = entry.attribute("workgroup_size") or []
    if not 1 <= len(given) <= 3:
        raise module.place(entry).error(
            "a @compute function needs a @workgroup_size of one to three extents"
        )
    size, most = (*map(module.integer_of, given), 1, 1)[:3], gpu.info.max_workgroup_invocations
    if min(size) < 1 or prod(size) > most:
        raise module.place(given[0]).error(
            f"a workgroup on {gpu.info.name} has 1 to {most} threads: {size}"
        )
    return size


def _argument(module: Module, member: Node) -> str:
    """What wgsl/user/entry.wgsl passes for a parameter of the entry point."""
    kind, marked = module.type_of(member.parts[1]), member.attribute("builtin")
    if fields := module.fields_of(kind):
        return f"{kind.spelling}({', '.join([_argument(module, x) for x in fields])})"
    builtin = marked[0] if marked else member
    if not marked or builtin.text not in _BUILTINS:
        raise module.place(builtin).error(
            f"an entry point takes only these builtins: {', '.join(_BUILTINS)}"
        )
    lanes = _BUILTINS[builtin.text]
    if kind.length != lanes or (kind.element or kind).dtype != UINT32:
        wanted = "vec3u" if lanes else "u32"
        raise module.place(member.parts[1]).error(f"`{builtin.text}` is a {wanted}")
    return builtin.text


def _bindings(gpu: Gpu, module: Module) -> list[Binding]:
    info, found = gpu.info, dict[tuple[int, ...], Binding]()
    for position, variable in enumerate(module.variables("storage")):
        name, kind = module.place(variable), module.type_of(variable)
        group, binding = variable.attribute("group"), variable.attribute("binding")
        if not (group and binding):
            raise name.error("a storage variable needs a @group and a @binding")
        place = module.integer_of(group[0]), module.integer_of(binding[0])
        if place in found:
            raise name.error(f"`{found[place].name}` has this binding already")
        if position == info.max_storage_buffers:
            raise name.error(f"{info.name} binds at most {position} arrays at once")
        has_wide_vector = any(x.form == "vector" and x.has_wide for x in kind.within())
        if has_wide_vector and kind.is_padded() and module.needs_lowering(info):
            raise name.error(
                f"{info.name} has 64-bit types in software, where their vectors are not padded; "
                "use a type with no padding, such as vec4 for vec3"
            )
        found[place] = Binding(name.written, kind, "read_write" in variable.space, position)
    return [found[place] for place in sorted(found)]


def _numbers(path: str, kind: Type) -> Iterator[tuple[str, DType]]:
    if kind.dtype is not None:
        yield path, kind.dtype
    for field in kind.fields:
        yield from _numbers(f"{path}.{field.name}", field.type)
    if kind.element and kind.length:
        for index in range(kind.length):
            yield from _numbers(f"{path}[{index}]", kind.element)


def _uniforms(gpu: Gpu, module: Module) -> tuple[list[Uniform], list[str]]:
    """A struct's fields are passed by their own names. Also gives where each number goes."""
    uniforms, paths = list[Uniform](), list[str]()
    room = gpu.max_parameter_bytes - _OWN_PARAMETER_BYTES
    for variable in module.variables(*SCALAR_SPACES):
        fields = module.fields_of(module.type_of(variable))
        for node in fields or [variable]:
            name, inner = module.place(node), module.type_of(node.parts[1])
            path = f"{variable.text}.{node.text}" if fields else variable.text
            if name.written == "workgroups":
                raise name.error("`workgroups` names the grid in a call, and cannot name a scalar")
            if (room := room - inner.size) < 0:
                raise name.error("the uniforms take more than 2,000 bytes; use a storage array")
            own, dtypes = zip(*_numbers(path, inner), strict=True)
            uniforms.append(Uniform(name.written, dtypes))
            paths += own
    return uniforms, paths


def _overrides(module: Module) -> dict[str, Override]:
    overrides = {}
    for x in [x for x in module.declarations if x.kind == "override"]:
        if (dtype := module.type_of(x).dtype) is None:
            raise module.place(x).error("an override is a scalar")
        overrides[module.place(x).written] = Override(dtype, x.parts[2] is not NOTHING)
    return overrides


def _cells(path: str, lengths: list[int], kind: Type) -> Iterator[Cells]:
    if kind.form == "array" and kind.element and kind.length:
        yield from _cells(f"{path}[i{len(lengths)}]", [*lengths, kind.length], kind.element)
    elif kind.fields:
        for field in kind.fields:
            yield from _cells(f"{path}.{field.name}", lengths, field.type)
    else:
        count, *divisors = [*accumulate(lengths[::-1], mul, initial=1)][::-1]
        yield Cells(path, list(zip(divisors, lengths, strict=True)), count, kind)


def _shared(gpu: Gpu, module: Module) -> list[Cells]:
    kinds, cells = list[Type](), list[Cells]()
    for variable in module.variables("workgroup"):
        kinds.append(module.type_of(variable))
        if holds_bool(kinds[-1]):
            raise module.place(variable).error(
                "NVIDIA's driver corrupts workgroup memory that holds a bool; use a u32"
            )
        if bytes_of(kinds) > gpu.info.max_workgroup_bytes:
            raise module.place(variable).error(
                f"workgroup memory comes to {bytes_of(kinds):,} bytes here, "
                f"and {gpu.info.name} has {gpu.info.max_workgroup_bytes:,}"
            )
        cells += _cells(variable.text, [], kinds[-1])
    return cells


def _shader(gpu: Gpu, module: Module, overrides: dict[str, Override], can_run: bool) -> Shader:
    module = checked(gpu, module)
    entry = _entry(module)
    size, (uniforms, paths) = _size(gpu, module, entry) if can_run else (), _uniforms(gpu, module)
    arguments = [_argument(module, parameter) for parameter in entry.parts[3:]]
    whole = module
    if can_run:
        whole = module.extended(
            "user/entry",
            function=entry.text,
            arguments=arguments,
            size=size,
            threads=prod(size),
            scalars=paths,
            shared=_shared(gpu, module),
        )
    return Shader(
        module.place(entry),
        whole,
        size,
        _bindings(gpu, module),
        uniforms,
        overrides,
        bounded_effort(module, entry),
        not all(name for _, name in measured_arrays(module)),
    )


@lru_cache(maxsize=256)
def shader_of(
    gpu: Gpu,
    source: str,
    values: tuple[tuple[str, str], ...] | None = None,
    empty: tuple[str, ...] = (),
) -> Shader:
    """Raises `KernelError` unless the adapter can run it, or might with the right overrides.

    A call gives the `values` of its overrides, as WGSL, and the names of its `empty` arrays.
    """
    module = module_of(source)
    for x in module.declarations:
        if x.kind == "var" and not x.space:
            raise module.place(x).error("a Kernel binds arrays, and no textures or samplers")
    overrides = _overrides(module)
    try:
        fixed = with_overrides(module, dict(values or ()))
        return _shader(gpu, with_no_length(fixed, empty) if empty else fixed, overrides, True)
    except KernelError:
        if values is not None or not overrides:
            raise
    return _shader(gpu, module, overrides, False)
