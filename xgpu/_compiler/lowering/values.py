"""WGSL's types, and expressions that are already lowered."""

from __future__ import annotations

import struct
from typing import Any, NamedTuple, TypeAlias

from xgpu._runtime.dtypes import FLOAT64


class Vector(NamedTuple):
    scalar: str
    lanes: int


class Sequence(NamedTuple):
    """An array; or a pointer or an atomic, which for this purpose have one element."""

    element: Any
    length: int | None = None


Type: TypeAlias = str | Vector | Sequence
"""A scalar or a struct is its name. Abstract numbers are "int" and "float"."""

WIDE = {"f64": "binary64", "u64": "uint64", "i64": "int64"}
NAMES = WIDE | {"f32": "float32", "u32": "uint32", "i32": "int32", "bool": "bool"}
"""Each scalar, as the library's functions name it."""
CONCRETE = {"int": "i32", "float": "f32"}


class Value(NamedTuple):
    text: str
    kind: Type
    constant: Any = None
    """Of an integer or an abstract type: a number, or a tuple of them."""
    held: Any = None
    """Where an interpreter keeps it."""


def scalar_of(kind: Type) -> Any:
    return kind.scalar if isinstance(kind, Vector) else kind


def lanes_of(kind: Type) -> int:
    return kind.lanes if isinstance(kind, Vector) else 1


def shaped(scalar: str, lanes: int) -> Type:
    return scalar if lanes == 1 else Vector(scalar, lanes)


def is_wide(kind: Type) -> bool:
    return scalar_of(kind) in WIDE


def spelt(kind: Type) -> str:
    """The lowered name of a scalar or a vector."""
    scalar, lanes = scalar_of(kind), lanes_of(kind)
    if scalar in WIDE:
        return "vec2u" if lanes == 1 else f"pairs{lanes}"
    if lanes == 1:
        return scalar
    return f"vec{lanes}<bool>" if scalar == "bool" else f"vec{lanes}{scalar[0]}"


def common(values: list[Value]) -> Type:
    """The type that some operands take together: the first that is not abstract, at the widest."""
    scalars = [scalar_of(value.kind) for value in values]
    abstract = "float" if "float" in scalars else "int"
    scalar = next((scalar for scalar in scalars if scalar not in CONCRETE), abstract)
    return shaped(scalar, max([lanes_of(value.kind) for value in values]))


def concrete(kind: Type) -> Type:
    scalar = scalar_of(kind)
    return shaped(CONCRETE[scalar], lanes_of(kind)) if scalar in CONCRETE else kind


def literal(number: Any, scalar: str) -> Value:
    is_float = scalar == "f64"
    bits = FLOAT64.type(number).tobytes() if is_float else struct.pack("Q", number % 2**64)
    return Value("vec2u({:#x}u, {:#x}u)".format(*struct.unpack("2I", bits)), scalar)


def coerced(value: Value, wanted: Type) -> Value:
    """A value where one with the scalars of `wanted` is expected. Only an abstract one changes."""
    scalar = scalar_of(wanted)
    if scalar_of(value.kind) not in CONCRETE or scalar in CONCRETE:
        return value
    kind = shaped(scalar, lanes_of(value.kind))
    if scalar not in WIDE:
        return Value(value.text, kind, value.constant)
    assert value.constant is not None, f"cannot fold {value.text}"
    if not isinstance(value.constant, tuple):
        return literal(value.constant, scalar)
    parts = [literal(number, scalar).text for number in value.constant]
    return Value(f"{spelt(kind)}({', '.join(parts)})", kind)
