"""WGSL's types, and how they lie in memory."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from xgpu._compiler.view import ceil_div
from xgpu._runtime.dtypes import FLOAT16, NAMES, DType

WIDE = frozenset(["f64", "u64", "i64"])
ABSTRACT = {"int": "i32", "float": "f32"}
"""The types of numbers with no suffix, and what each becomes if nothing else decides."""
SUFFIXES = {"u": "u32", "i": "i32", "f": "f32", "lu": "u64", "li": "i64", "lf": "f64"}
DTYPE_ALIASES = {name: dtype for dtype, name in NAMES.items()} | {"float16_value": FLOAT16}
"""The library's aliases that say how a scalar is stored in an array."""


class Field(NamedTuple):
    name: str
    offset: int
    type: Type


@dataclass(frozen=True, eq=False, repr=False)
class Type:
    form: str
    """"scalar", "vector", "matrix", "atomic", "array", "struct", "pointer" or "void"."""
    scalar: str = ""
    """The name of its scalar type. Empty for a struct, and for an array of structs."""
    size: int = 0
    """In bytes. A runtime-sized array counts as one element."""
    alignment: int = 1
    has_wide: bool = False
    element: Type | None = None
    length: int | None = None
    """None for a runtime-sized array, and 0 for one whose length could not be worked out."""
    fields: tuple[Field, ...] = ()
    name: str = ""
    """A struct's name. For a pointer, that of the module's variable it points into, if known."""
    dtype: DType | None = None
    """How a scalar is stored in an array. In WGSL a narrow one still takes a word."""

    @property
    def stride(self) -> int:
        return ceil_div(self.size, self.alignment) * self.alignment

    @property
    def lanes(self) -> int:
        return self.length or 1 if self.form == "vector" else 1

    @property
    def is_numeric(self) -> bool:
        """Whether it is a scalar or a vector."""
        return self.form in ("scalar", "vector")

    @property
    def pointee(self) -> Type:
        """The type that a pointer points at. Any other type gives itself."""
        return self.element if self.element and self.form == "pointer" else self

    @property
    def spelling(self) -> str:
        if self.element is None:
            return self.name or self.scalar
        if self.form == "array":
            return f"array<{self.element.spelling}, {self.length}>"
        if self.form == "matrix":
            return f"mat{self.length}x{self.element.length}<{self.scalar}>"
        if self.form == "vector" and self.scalar.endswith("32"):
            return f"vec{self.length}{self.scalar[0]}"
        return f"{f'vec{self.length}' if self.length else self.form}<{self.element.spelling}>"

    def of(self, scalar: str) -> Type:
        """The same shape, of another scalar."""
        if self.element is None:
            return SCALARS[scalar]
        inner, length = self.element.of(scalar), self.length or 0
        return vector(inner, length) if self.form == "vector" else array(inner, length, self.form)

    def within(self) -> Iterator[Type]:
        """This type, and each that it is made of."""
        found = [self]
        for kind in found:
            inner = [kind.element] if kind.element else [field.type for field in kind.fields]
            found += [x for x in dict.fromkeys(inner) if x not in found]
            yield kind

    def growth(self) -> tuple[int, int] | None:
        """The offset and the stride of the runtime-sized array at its end, if it has one."""
        if self.fields:
            _, offset, last = self.fields[-1]
            inner = last.growth()
            return inner and (offset + inner[0], inner[1])
        is_open = self.form == "array" and self.length is None
        return (0, self.element.stride) if self.element and is_open else None

    def is_padded(self) -> bool:
        return any(
            (kind.element and kind.element.size != kind.element.stride)
            or 0 < sum([field.type.size for field in kind.fields]) < kind.size
            for kind in self.within()
        )


def _scalar(name: str, stored: str) -> Type:
    size = 8 if "64" in stored else 4
    return Type("scalar", name, size, size, name in WIDE, dtype=DTYPE_ALIASES[stored])


VOID = Type("void")
SCALARS = {
    name: _scalar(name, stored)
    for name, stored in {
        **{"bool": "bool", "i32": "int32", "u32": "uint32", "f32": "float32"},
        **{"i64": "int64", "u64": "uint64", "f64": "float64", "int": "int64", "float": "float64"},
    }.items()
}


@cache
def stored_as(scalar: str, dtype: DType) -> Type:
    return replace(SCALARS[scalar], dtype=dtype)


def holder(form: str, element: Type, name: str = "") -> Type:
    """An atomic or a pointer."""
    return replace(
        element, form=form, element=element, length=None, fields=(), name=name, dtype=None
    )


def array(element: Type, length: int | None, form: str = "array") -> Type:
    size = element.stride * (length or 1)
    return Type(form, element.scalar, size, element.alignment, element.has_wide, element, length)


def matrix(column: Type, columns: int) -> Type:
    return array(column, columns, "matrix")


@cache
def vector(element: Type, lanes: int) -> Type:
    """A vector type. One lane gives the scalar type itself."""
    whole = replace(array(element, lanes, "vector"), alignment=element.size * (lanes + lanes % 2))
    return element if lanes == 1 else whole


def struct(name: str, members: Sequence[tuple[str, Type, int, int]]) -> Type:
    """Each member has a name, a type, a size and an alignment."""
    fields, end, widest = [], 0, 1
    for member, kind, size, alignment in members:
        fields.append(Field(member, ceil_div(end, alignment) * alignment, kind))
        end, widest = fields[-1].offset + size, max(widest, alignment)
    size, has_wide = ceil_div(end, widest) * widest, any(x.type.has_wide for x in fields)
    return Type("struct", "", size, widest, has_wide, fields=tuple(fields), name=name)
