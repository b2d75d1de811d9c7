"""WGSL's types, and how they lie in memory."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xgpu._compiler.syntax.constants import Finder, integer_of
from xgpu._compiler.syntax.declarations import Declaration, Member
from xgpu._compiler.syntax.tokens import Token, made, separated, text_of
from xgpu._compiler.view import ceil_div
from xgpu._runtime.dtypes import NAMES, DType, real_dtype

_DTYPES = {name: dtype for dtype, name in NAMES.items()}
_DTYPES |= {f"{d.kind}{8 * d.itemsize}": d for d in NAMES if d.kind in "iuf" and d.itemsize >= 4}
_VECTOR_OR_MATRIX = re.compile(r"(?:vec|mat([234])x)([234])([fiu]?)")


class Type(NamedTuple):
    form: str
    """"scalar", "atomic", "vector", "matrix", "array" or "struct"."""
    spelling: str
    size: int
    """With one element in an array whose length is not fixed."""
    alignment: int
    dtype: DType | None = None
    """Of a scalar or an atomic. One that is narrower than a word takes a word."""
    element: Type | None = None
    length: int | None = None
    fields: tuple[tuple[Member, int, Type], ...] = ()
    """With the offset of each."""

    @property
    def stride(self) -> int:
        return ceil_div(self.size, self.alignment) * self.alignment

    def within(self) -> Iterator[Type]:
        """This type, and all that it is made of."""
        yield self
        for inner in [self.element] if self.element else [kind for *_, kind in self.fields]:
            yield from inner.within()

    def growth(self) -> tuple[int, int] | None:
        """The offset and the stride of the array that ends it, if the binding gives its length."""
        if self.fields:
            _, offset, last = self.fields[-1]
            inner = last.growth()
            return inner and (offset + inner[0], inner[1])
        return (0, self.element.stride) if self.element and self.length is None else None

    def is_padded(self) -> bool:
        if self.element:
            return self.element.is_padded() or self.element.size != self.element.stride
        inner = [kind for *_, kind in self.fields]
        return any(map(Type.is_padded, inner)) or 0 < sum([x.size for x in inner]) < self.size


def _vector(spelling: str, element: Type, lanes: int) -> Type:
    alignment = element.size * (2 if lanes == 2 else 4)
    return Type("vector", spelling, element.size * lanes, alignment, None, element, lanes)


def _struct(declaration: Declaration, find: Finder) -> Type:
    fields, end, widest = [], 0, 1
    for member in declaration.members:
        kind = type_of(member.type, find)
        size, alignment = [
            integer_of(member.attributes[name][0], find) if name in member.attributes else own
            for name, own in [("size", kind.size), ("align", kind.alignment)]
        ]
        fields.append((member, ceil_div(end, alignment) * alignment, kind))
        end, widest = fields[-1][1] + size, max(widest, alignment)
    size = ceil_div(end, widest) * widest
    return Type("struct", declaration.name.text, size, widest, fields=tuple(fields))


def _arguments(tokens: Sequence[Token]) -> list[list[Token]]:
    """What stands between a type's angle brackets."""
    inner = [*tokens[2:-1], *made(">" * (tokens[-1].text == ">>"))]
    return separated(inner, types=True)


def type_of(tokens: Sequence[Token], find: Finder) -> Type:
    """The tokens must be valid WGSL. The names of xgpu's dtypes are known."""
    first, spelling = tokens[0], text_of(tokens)
    dtype = _DTYPES.get(first.written if first.text in _DTYPES else first.text)
    if dtype is not None and dtype.kind == "c":
        return _vector(spelling, type_of(made(NAMES[real_dtype(dtype)]), find), 2)
    if dtype is not None:
        return Type("scalar", spelling, max(4, dtype.itemsize), max(4, dtype.itemsize), dtype)
    arguments = _arguments(tokens)
    if shape := _VECTOR_OR_MATRIX.fullmatch(first.text):
        columns, rows, letter = shape.groups()
        scalar = type_of(made(f"{letter}32") if letter else arguments[0], find)
        column = _vector(spelling, scalar, int(rows))
        if not columns:
            return column
        size = int(columns) * column.stride
        return Type("matrix", spelling, size, column.alignment, None, column, int(columns))
    if first.text == "atomic":
        return type_of(arguments[0], find)._replace(form="atomic")
    if first.text == "array":
        element = type_of(arguments[0], find)
        length = integer_of(arguments[1], find) if len(arguments) > 1 else None
        size = element.stride * (length or 1)
        return Type("array", spelling, size, element.alignment, None, element, length)
    declaration = find(first.text)
    if declaration is None:
        raise first.error(f"xgpu has no array or scalar for the type `{first.written}`")
    if declaration.keyword == "struct":
        return _struct(declaration, find)
    return type_of(declaration.value, find)
