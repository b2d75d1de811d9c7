"""Where the interpreter keeps values, and the instructions that read and write them.

A value's `held` is the mark of its register, a list of its members, or a `Local`. With none, its
text says how to compute it or where it is in memory.
"""

import struct
from collections.abc import Callable
from typing import NamedTuple

from xgpu._compiler.bytecode.assembler import Assembler, cell
from xgpu._compiler.lowering.values import (
    CONCRETE,
    Sequence,
    Type,
    Value,
    Vector,
    lanes_of,
    scalar_of,
    shaped,
    spelt,
)


class Local(NamedTuple):
    """A variable or a part of one: a cell, the mark of a distance from it, and that of a lane."""

    first: int
    distance: str | None = None
    lane: str | None = None


def in_register(mark: str, kind: Type) -> Value:
    words, bits = f"{mark}.{'xyzw'[: lanes_of(kind)]}", spelt(shaped("u32", lanes_of(kind)))
    forms = {"u32": words, "bool": f"({words} != {bits}(0u))"}
    return Value(forms.get(scalar_of(kind), f"bitcast<{spelt(kind)}>({words})"), kind, held=mark)


def _as_words(value: Value) -> str:
    lanes, text = lanes_of(value.kind), f"{spelt(value.kind)}({value.text})"
    bits = spelt(shaped("u32", lanes))
    text = (
        f"{bits}({text})"
        if scalar_of(value.kind) in ("u32", "bool")
        else f"bitcast<{bits}>({text})"
    )
    return text + {2: ".xyxy", 3: ".xyzz"}[lanes] if lanes in (2, 3) else f"vec4u({text})"


class Storage:
    def __init__(self, code: Assembler, fields_of: Callable[[Type], dict[str, Type]]) -> None:
        self.code, self._fields_of = code, fields_of

    def members(self, kind: Type) -> list[tuple[str, Type]]:
        """How each part of an array or a struct is spelt, and its type. Others have none."""
        if isinstance(kind, Sequence):
            return [(f"[{index}]", kind.element) for index in range(kind.length or 0)]
        return [(f".{name}", own) for name, own in self._fields_of(kind).items()]

    def size(self, kind: Type) -> int:
        return sum([self.size(own) for _, own in self.members(kind)]) or 1

    def number(self, number: int) -> str:
        return self.code.constant(number)

    def zero(self, kind: Type) -> Value:
        parts = [self.zero(own) for _, own in self.members(kind)]
        return Value("", kind, held=parts) if parts else in_register(self.number(0), kind)

    def variable(self, value: Value) -> Value:
        made = Value("", value.kind, held=Local(self.code.cells(self.size(value.kind))))
        self.store(made, value)
        return made

    def part(self, value: Value, index: int) -> Value:
        members = self.members(value.kind)
        suffix, kind = members[index]
        if isinstance(value.held, list):
            return value.held[index]
        if value.held is None:
            return Value(value.text + suffix, kind)
        first = value.held.first + sum([self.size(own) for _, own in members[:index]])
        return Value("", kind, held=value.held._replace(first=first))

    def element(self, value: Value, index: Value) -> Value:
        """Of an array or a vector."""
        if index.constant is not None and value.held is not None and self.members(value.kind):
            return self.part(value, index.constant)
        mark, kind = (
            self.loaded(index._replace(kind="u32") if index.kind == "int" else index, True).held,
            value.kind[0],
        )
        if isinstance(value.held, list):
            value = self.variable(value)
        if not isinstance(value.held, Local):
            return (
                Value(f"{value.text}[{mark}.x]", kind)
                if value.held is None
                else self._lane(value.held, mark, kind)
            )
        if isinstance(value.kind, Vector):
            return Value("", kind, held=value.held._replace(lane=mark))
        start, stride = value.held.distance or self.number(0), self.number(self.size(kind))
        distance = self._computed(f"vec4u({start}.x + {mark}.x * {stride}.x)")
        return Value("", kind, held=value.held._replace(distance=distance))

    def _computed(self, words: str, out: str | None = None) -> str:
        out = out or self.code.temporary()
        self.code.emit(f"result = {words};", out)
        return out

    def _lane(self, vector: str, lane: str, kind: Type) -> Value:
        return in_register(self._computed(f"vec4u({vector}[{lane}.x])"), kind)

    def _register_of(self, local: Local) -> str:
        return f"registers[{self.number(local.first)}.x + {local.distance}.x]"

    def _read(self, local: Local) -> str:
        return self._computed(self._register_of(local)) if local.distance else cell(local.first)

    def loaded(self, value: Value, lasting: bool = False) -> Value:
        """In registers, unless abstract; with `lasting`, in ones that no assignment changes."""
        kind, held = value.kind, value.held
        if members := self.members(kind):
            parts = [self.loaded(self.part(value, i), lasting) for i in range(len(members))]
            return Value("", kind, held=parts)
        if isinstance(kind, Sequence) or scalar_of(kind) in CONCRETE:
            return value
        if isinstance(held, Local):
            if held.lane:
                return self._lane(self._read(held), held.lane, kind)
            held = self._read(held)
        elif held is None and isinstance(value.constant, int | float):
            bits = (
                struct.unpack("I", struct.pack("f", value.constant))[0]
                if kind == "f32"
                else value.constant
            )
            held = self.number(int(bits) & 0xFFFFFFFF)
        elif held is None:
            held = self._computed(_as_words(value))
        held = self.code.moved(held) if lasting and held.startswith("$c") else held
        return in_register(held, kind)._replace(constant=value.constant)

    def store(self, target: Value, value: Value) -> None:
        """The members of `value` must not be variables that this overwrites."""
        local = target.held
        if members := self.members(target.kind):
            for index in range(len(members)):
                self.store(self.part(target, index), self.part(value, index))
            return
        value = self.loaded(value)
        if local is None:
            self.code.emit(f"{target.text} = {value.text};")
        elif isinstance(local, str):
            self.code.moved(value.held, local)
        else:
            mark = value.held
            if local.lane:
                chosen = f"vec4u(0u, 1u, 2u, 3u) == {local.lane}.xxxx"
                mark = self._computed(f"select({self._read(local)}, {mark}.xxxx, {chosen})")
            if local.distance:
                self.code.emit(f"{self._register_of(local)} = {mark};")
            else:
                self.code.moved(mark, cell(local.first))

    def temporaries(self, kind: Type) -> Value:
        """For a value that several branches store."""
        parts = [self.temporaries(own) for _, own in self.members(kind)]
        return Value("", kind, held=parts) if parts else in_register(self.code.temporary(), kind)
