"""A user's whole compute shader: what it binds, what it takes by name, and how it is entered."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from math import prod
from operator import mul
from typing import NamedTuple

from xgpu._compiler.footprint import bytes_of, holds_bool
from xgpu._compiler.syntax.constants import integer_of
from xgpu._compiler.syntax.declarations import Declaration, Member
from xgpu._compiler.syntax.tokens import Token
from xgpu._compiler.syntax.types import Type, type_of
from xgpu._compiler.user.adapting import SCALAR_SPACES, adapted, prefix_of
from xgpu._compiler.user.checking import checked
from xgpu._compiler.user.effort import Effort, effort_of
from xgpu._compiler.user.module import Module
from xgpu._runtime.dtypes import BOOL, FLOAT32, INT32, UINT32, DType
from xgpu._runtime.errors import KernelError
from xgpu._runtime.gpu import Gpu

_BUILTINS = {
    **{"global_invocation_id": 3, "local_invocation_id": 3, "local_invocation_index": None},
    **{"workgroup_id": 3, "num_workgroups": 3},
}
"""The lanes of each."""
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
    name: Token
    module: Module
    size: tuple[int, ...]
    """Of a workgroup."""
    bindings: list[Binding]
    """In the order of their groups and numbers."""
    uniforms: list[Uniform]
    overrides: dict[str, Override]
    effort: Effort
    measures_pointers: bool
    """Whether it takes the length of an array that it does not name there."""


def _entry(module: Module) -> Declaration:
    entries = [x for x in module.declarations if x.keyword == "fn" and "compute" in x.attributes]
    if not entries:
        raise KernelError("the source has no function that is marked @compute")
    if len(entries) > 1:
        raise entries[1].name.error("a Kernel has one @compute function, and this is a second")
    if entries[0].type:
        raise entries[0].type[0].error("a @compute function returns nothing")
    return entries[0]


def _size(gpu: Gpu, module: Module, entry: Declaration) -> tuple[int, ...]:
    given = entry.attributes.get("workgroup_size", [])
    if not 1 <= len(given) <= 3:
        raise entry.name.error(
            "a @compute function needs a @workgroup_size of one to three extents"
        )
    size = (*[integer_of(tokens, module.find) for tokens in given], 1, 1)[:3]
    most = gpu.info.max_workgroup_invocations
    if min(size) < 1 or prod(size) > most:
        raise given[0][0].error(f"a workgroup on {gpu.info.name} has 1 to {most} threads: {size}")
    return size


def _argument(module: Module, member: Member) -> str:
    """What wgsl/user/entry.wgsl passes for a parameter of the entry point."""
    kind = type_of(member.type, module.find)
    if kind.fields:
        return f"{kind.spelling}({', '.join([_argument(module, x) for x, *_ in kind.fields])})"
    builtin = (member.attributes.get("builtin") or [[member.name]])[0][0]
    if "builtin" not in member.attributes or builtin.text not in _BUILTINS:
        raise builtin.error(f"an entry point takes only these builtins: {', '.join(_BUILTINS)}")
    lanes = _BUILTINS[builtin.text]
    if kind.length != lanes or (kind.element or kind).dtype != UINT32:
        raise member.type[0].error(f"`{builtin.text}` is a {'vec3u' if lanes else 'u32'}")
    return builtin.text


def _bindings(gpu: Gpu, module: Module) -> list[Binding]:
    info, found = gpu.info, dict[tuple[int, ...], Binding]()
    for position, variable in enumerate(module.storage):
        name, kind = variable.name, type_of(variable.type, module.find)
        if not (variable.attributes.get("group") and variable.attributes.get("binding")):
            raise name.error("a storage variable needs a @group and a @binding")
        place = [integer_of(variable.attributes[a][0], module.find) for a in ("group", "binding")]
        if tuple(place) in found:
            raise name.error(f"`{found[tuple(place)].name}` has this binding already")
        if position == info.max_storage_buffers:
            raise name.error(f"{info.name} binds at most {position} arrays at once")
        has_wide_vector = any(
            x.form == "vector" and x.size > 4 * (x.length or 0) for x in kind.within()
        )
        if has_wide_vector and kind.is_padded() and module.needs_lowering(info):
            raise name.error(
                f"{info.name} has 64-bit types in software, where their vectors are not padded; "
                "use a type with no padding, such as vec4 for vec3"
            )
        found[tuple(place)] = Binding(name.written, kind, "read_write" in variable.space, position)
    return [found[place] for place in sorted(found)]


def _numbers(path: str, kind: Type) -> Iterator[tuple[str, DType]]:
    if kind.dtype is not None:
        yield path, kind.dtype
    for member, _, inner in kind.fields:
        yield from _numbers(f"{path}.{member.name.text}", inner)
    if kind.element and kind.length:
        for index in range(kind.length):
            yield from _numbers(f"{path}[{index}]", kind.element)


def _uniforms(gpu: Gpu, module: Module) -> tuple[list[Uniform], list[str]]:
    """A struct's fields are passed by their own names. Also gives where each number goes."""
    uniforms, paths = list[Uniform](), list[str]()
    room = gpu.max_parameter_bytes - _OWN_PARAMETER_BYTES
    for variable in module.variables(*SCALAR_SPACES):
        kind, whole = type_of(variable.type, module.find), variable.name
        fields = [(x.name, f"{whole.text}.{x.name.text}", inner) for x, _, inner in kind.fields]
        for name, path, inner in fields or [(whole, whole.text, kind)]:
            if name.written == "workgroups":
                raise name.error("`workgroups` names the grid in a call, and cannot name a scalar")
            if (room := room - inner.size) < 0:
                raise name.error("the uniforms take more than 2,000 bytes; use a storage array")
            own, dtypes = zip(*_numbers(path, inner), strict=True)
            uniforms.append(Uniform(name.written, dtypes))
            paths += own
    return uniforms, paths


def _override_dtype(tokens: list[Token]) -> DType:
    """That of an override with no type, from the literals of its default."""
    texts = [token.text for token in tokens]
    numbers = [text for text in texts if text[0].isdigit() and "x" not in text]
    if {"true", "false"} & {*texts}:
        return BOOL
    if "f32" in texts or any({*".ef"} & {*number} for number in numbers):
        return FLOAT32
    return (
        UINT32 if "u32" in texts or any(x[0].isdigit() and x[-1] == "u" for x in texts) else INT32
    )


def _overrides(module: Module) -> dict[str, Override]:
    overrides = {}
    for x in module.declarations:
        if "override" in x.attributes:
            default, written = x.attributes["override"]
            dtype = type_of(written, module.find).dtype if written else _override_dtype(default)
            if dtype is None:
                raise written[0].error("an override is a scalar")
            overrides[x.name.written] = Override(dtype, bool(default))
    return overrides


def _cells(path: str, lengths: list[int], kind: Type) -> Iterator[Cells]:
    if kind.form == "array" and kind.element and kind.length:
        yield from _cells(f"{path}[i{len(lengths)}]", [*lengths, kind.length], kind.element)
    elif kind.fields:
        for member, _, inner in kind.fields:
            yield from _cells(f"{path}.{member.name.text}", lengths, inner)
    else:
        count, *divisors = [*accumulate(lengths[::-1], mul, initial=1)][::-1]
        yield Cells(path, list(zip(divisors, lengths, strict=True)), count, kind)


def _shared(gpu: Gpu, module: Module) -> list[Cells]:
    kinds, cells = list[Type](), list[Cells]()
    for variable in module.variables("workgroup"):
        kinds.append(type_of(variable.type, module.find))
        if holds_bool(kinds[-1]):
            raise variable.name.error(
                "NVIDIA's driver corrupts workgroup memory that holds a bool; use a u32"
            )
        if bytes_of(kinds) > gpu.info.max_workgroup_bytes:
            raise variable.name.error(
                f"workgroup memory comes to {bytes_of(kinds):,} bytes here, "
                f"and {gpu.info.name} has {gpu.info.max_workgroup_bytes:,}"
            )
        cells += _cells(variable.name.text, [], kinds[-1])
    return cells


def _measures_pointers(module: Module) -> bool:
    texts = [token.text for token in module.tokens]
    names = {variable.name.text for variable in module.storage}
    calls = [texts[at + 2 : at + 4] for at, text in enumerate(texts) if text == "arrayLength"]
    return any(symbol != "&" or name not in names for symbol, name in calls)


@lru_cache(maxsize=256)
def shader_of(
    gpu: Gpu, source: str, overrides: tuple[tuple[str, str], ...] = (), empty: tuple[str, ...] = ()
) -> Shader:
    """Raises `KernelError` unless the adapter can run it. `adapted` describes the options."""
    module = Module(adapted(source, prefix_of(source), dict(overrides), empty))
    for declaration in module.declarations:
        if declaration.keyword == "var" and not declaration.space:
            raise declaration.name.error("a Kernel binds arrays, and no textures or samplers")
    module = checked(gpu, module)
    entry = _entry(module)
    size, (uniforms, paths) = _size(gpu, module, entry), _uniforms(gpu, module)
    whole = module.extended(
        "user/entry",
        function=entry.name.text,
        arguments=[_argument(module, member) for member in entry.members],
        size=size,
        threads=prod(size),
        scalars=paths,
        shared=_shared(gpu, module),
    )
    return Shader(
        entry.name,
        whole,
        size,
        _bindings(gpu, module),
        uniforms,
        _overrides(module),
        effort_of(module, entry.name.text),
        _measures_pointers(module),
    )
