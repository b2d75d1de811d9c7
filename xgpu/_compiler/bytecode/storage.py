"""Where the interpreter keeps values, and the instructions that read and write them."""

from typing import Any, NamedTuple

from xgpu._compiler.bytecode.assembler import Assembler, cell
from xgpu._compiler.syntax.tokens import SourceError
from xgpu._compiler.syntax.types import SCALARS, Type

_MAX_VALUE_BYTES = 16384


class Value(NamedTuple):
    text: str
    type: Type
    held: Any = None
    """The mark of its register, a list of its members, a `Local`, or what a pointer points at.

    With none, its text says how to compute it or where it is in memory.
    """


class Local(NamedTuple):
    """A variable or a part of one. A run-time index adds the marks of a cell offset and a lane."""

    first: int
    distance: str | None = None
    lane: str | None = None


def in_register(mark: str, kind: Type) -> Value:
    words = f"{mark}.{'xyzw'[: kind.lanes]}"
    if kind.scalar == "bool":
        return Value(f"({words} != {kind.of('u32').spelling}(0u))", kind, mark)
    return Value(
        words if kind.scalar == "u32" else f"bitcast<{kind.spelling}>({words})", kind, mark
    )


def _as_words(value: Value) -> str:
    kind, bits = value.type, value.type.of("u32").spelling
    bits = bits if kind.scalar in ("u32", "bool") else f"bitcast<{bits}>"
    text = f"{bits}({kind.spelling}({value.text}))"
    return text + {2: ".xyxy", 3: ".xyzz"}[kind.lanes] if kind.lanes in (2, 3) else f"vec4u({text})"


def members(kind: Type) -> list[tuple[str, Type]]:
    """How each part of an array or a struct is spelt, and its type. Others have none."""
    if kind.form == "matrix" or kind.length == 0:
        raise SourceError(f"the interpreter cannot hold {kind.spelling}")
    if kind.element and kind.form == "array" and kind.size <= _MAX_VALUE_BYTES:
        return [(f"[{index}]", kind.element) for index in range(kind.length or 0)]
    if kind.form == "array":
        raise SourceError("this array is too large for the interpreter's registers")
    return [(f".{field.name}", field.type) for field in kind.fields]


def _cells(kind: Type) -> int:
    return sum([_cells(own) for _, own in members(kind)]) or 1


class Storage:
    def __init__(self, code: Assembler) -> None:
        self.code = code

    def constant(self, kind: Type, value: Any = None) -> Value:
        """A constant in registers. With no value, it is zero."""
        parts = [
            self.constant(own, value and value[index])
            for index, (_, own) in enumerate(members(kind))
        ]
        if parts:
            return Value("", kind, parts)
        if value is None:
            return in_register(self.code.constant(0), kind)
        words = value.ravel().astype("u4") if kind.scalar == "bool" else value.ravel().view("u4")
        return in_register(self.code.constant(*words.tolist()), kind)

    def variable(self, value: Value) -> Value:
        made = Value("", value.type, Local(self.code.cells(_cells(value.type))))
        self.store(made, value)
        return made

    def part(self, value: Value, index: int) -> Value:
        """The member of an array or a struct at a constant index."""
        held, element, fields = value.held, value.type.element, value.type.fields
        if isinstance(held, list):
            return held[index]
        kind = element or fields[index].type
        if held is None:
            return Value(value.text + (f"[{index}]" if element else f".{fields[index].name}"), kind)
        before = index * _cells(kind) if element else sum([_cells(x.type) for x in fields[:index]])
        return Value("", kind, held._replace(first=held.first + before))

    def element(self, value: Value, index: Value) -> Value:
        """The element of an array or a vector at an index that is known only at run time."""
        mark = self.loaded(index, lasting=True).held
        kind = value.type.element or SCALARS[value.type.scalar]
        if isinstance(value.held, list):
            value = self.variable(value)
        if value.held is None:
            return Value(f"{value.text}[{mark}.x]", kind)
        if not isinstance(value.held, Local):
            return self._lane(value.held, mark, kind)
        if value.type.form == "vector":
            return Value("", kind, value.held._replace(lane=mark))
        start, stride = (
            value.held.distance or self.code.constant(0),
            self.code.constant(_cells(kind)),
        )
        distance = self._computed(f"vec4u({start}.x + {mark}.x * {stride}.x)")
        return Value("", kind, value.held._replace(distance=distance))

    def _computed(self, words: str) -> str:
        out = self.code.temporary()
        self.code.emit(f"result = {words};", out)
        return out

    def _lane(self, vector: str, lane: str, kind: Type) -> Value:
        return in_register(self._computed(f"vec4u({vector}[{lane}.x])"), kind)

    def _register_of(self, local: Local) -> str:
        return f"registers[{self.code.constant(local.first)}.x + {local.distance}.x]"

    def _read(self, local: Local) -> str:
        return self._computed(self._register_of(local)) if local.distance else cell(local.first)

    def loaded(self, value: Value, lasting: bool = False) -> Value:
        """The value in registers. With `lasting`, no later assignment can change those."""
        kind, held = value.type, value.held
        if count := len(members(kind)):
            return Value(
                "", kind, [self.loaded(self.part(value, i), lasting) for i in range(count)]
            )
        if not kind.is_numeric:
            return value
        if isinstance(held, Local):
            if held.lane:
                return self._lane(self._read(held), held.lane, kind)
            held = self._read(held)
        elif held is None:
            held = self._computed(_as_words(value))
        return in_register(self.code.moved(held) if lasting and held[1] == "c" else held, kind)

    def store(self, target: Value, value: Value) -> None:
        """The members of `value` must not be variables that this overwrites."""
        local = target.held
        if count := len(members(target.type)):
            for index in range(count):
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
        """New registers for a value that several branches store."""
        parts = [self.temporaries(own) for _, own in members(kind)]
        return Value("", kind, parts) if parts else in_register(self.code.temporary(), kind)
