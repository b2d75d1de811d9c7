"""Parses WGSL's types and expressions, and gives each with its lowered text."""

import re
from collections import ChainMap
from typing import NamedTuple

from xgpu._compiler.lowering.operations import Operations, called
from xgpu._compiler.lowering.values import (
    NAMES,
    WIDE,
    Sequence,
    Type,
    Value,
    Vector,
    coerced,
    common,
    concrete,
    is_wide,
    literal,
    scalar_of,
    spelt,
)

_TOKEN = re.compile(
    r"0x[0-9a-fA-F]+\w*|(?:\d+\.\d*|\d+)(?:e[-+]?\d+)?\w*|\w+"
    r"|->|\+\+|--(?= *[;)])|&&|\|\||(?:<<|>>|[-+*/%&|^<>=!])=?|\S"
)
_NUMBER = re.compile(r"(0x[0-9a-fA-F]+|[\d.]+(?:e[-+]?\d+)?)(\w*)")
_SUFFIXES = {"u": "u32", "i": "i32", "f": "f32", "lu": "u64", "li": "i64", "lf": "f64"}
_VECTOR = re.compile(r"vec([234])([fiu]?)")
_CONTAINERS = ("array", "atomic", "ptr")
_LEVELS = ["||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %"]
_PRECEDENCE = {symbol: level for level, own in enumerate(_LEVELS) for symbol in own.split()}


def tokens_of(source: str) -> list[str]:
    return _TOKEN.findall(source)


class Signature(NamedTuple):
    """Of a function, or of a struct as its constructor."""

    parameters: dict[str, Type]
    result: Type


class Expressions:
    """Reads `tokens` from `at`. Declarations may come in any order, so each is read when needed."""

    def __init__(self, source: str) -> None:
        self.tokens: list[str] = [*tokens_of(source), ""]
        self.at = 0
        self.operations = Operations()
        self.locals: ChainMap[str, Value] = ChainMap()

    def declared(self, name: str) -> Value | Signature | Type | None:
        """What a name means in the module: a value, a signature, or for an alias a type."""
        raise NotImplementedError

    def take(self) -> str:
        self.at += 1
        return self.tokens[self.at - 1]

    def skip(self, token: str) -> bool:
        found = self.tokens[self.at] == token
        self.at += found
        return found

    def expect(self, token: str) -> None:
        found = self.tokens[self.at]
        if token == ">" and found in (">>", ">="):
            self.tokens[self.at : self.at + 1] = found
        assert self.skip(token), f"no {token} at {' '.join(self.tokens[self.at :][:12])}"

    def type(self) -> tuple[str, Type]:
        name = self.take()
        vector = _VECTOR.fullmatch(name)
        if vector and vector[2]:
            return name, Vector(f"{vector[2]}32", int(vector[1]))
        if name in NAMES:
            return spelt(name), name
        if not (vector or name in _CONTAINERS):
            meaning = self.declared(name)
            assert meaning is not None and not isinstance(meaning, Value), f"{name} is no type"
            return name, meaning.result if isinstance(meaning, Signature) else meaning
        self.expect("<")
        space = f"{self.take()}{self.take()} " if name == "ptr" else ""
        inner, element = self.type()
        length = self.expression(_PRECEDENCE["+"]) if self.skip(",") else None
        count = f", {length.text}" if length else ""
        self.expect(">")
        kind = (
            Vector(scalar_of(element), int(vector[1]))
            if vector
            else Sequence(element, length and length.constant)
        )
        return spelt(kind) if is_wide(kind) else f"{name}<{space}{inner}{count}>", kind

    def expression(self, least: int = 0) -> Value:
        left = self._unary()
        while (level := _PRECEDENCE.get(self.tokens[self.at], -1)) >= least:
            left = self.operations.binary(self.take(), left, self.expression(level + 1))
        return left

    def _unary(self) -> Value:
        if self.tokens[self.at] in ("-", "!", "~", "&", "*"):
            return self.operations.unary(self.take(), self._unary())
        value = self._primary()
        while True:
            if self.skip("["):
                value = self._element(value, self.expression())
                self.expect("]")
            elif self.skip("."):
                value = self._member(value, self.take())
            else:
                return value

    def _element(self, value: Value, index: Value) -> Value:
        return Value(f"{value.text}[{index.text}]", value.kind[0])

    def _composed(self, text: str, arguments: list[Value], kind: Type) -> Value:
        """An array or a struct."""
        return called(text, arguments, kind)

    def _called(self, name: str, arguments: list[Value], kind: Type) -> Value:
        """A function of the module."""
        return called(name, arguments, kind)

    def _member(self, value: Value, name: str) -> Value:
        if isinstance(value.kind, Vector):
            return self.operations.swizzle(value, name)
        struct = self.declared(scalar_of(value.kind))
        assert isinstance(struct, Signature), f"{value.text} has no member {name}"
        return Value(f"{value.text}.{name}", struct.parameters[name])

    def _arguments(self) -> list[Value]:
        self.expect("(")
        arguments = []
        while not self.skip(")"):
            arguments.append(self.expression())
            self.skip(",")
        return arguments

    def _primary(self) -> Value:
        name = self.take()
        if name == "(":
            value = self.expression()
            self.expect(")")
            return value._replace(text=f"({value.text})")
        if name[0].isdigit():
            return _number(name)
        if name in ("true", "false"):
            return Value(name, "bool", int(name == "true"))
        following = self.tokens[self.at]
        if name == "bitcast":
            self.expect("<")
            text, kind = self.type()
            self.expect(">")
            return self.operations.bitcast(text, kind, *self._arguments())
        is_generic = name in _CONTAINERS or name in ("vec2", "vec3", "vec4")
        if following == "(" or (following == "<" and is_generic):
            return self._call(name, is_generic and following == "(")
        found = self.locals.get(name) or self.declared(name)
        assert isinstance(found, Value), f"{name} is not a value"
        return found

    def _call(self, name: str, is_inferred: bool) -> Value:
        if is_inferred:
            arguments = self._arguments()
            element = common(arguments)
            if name == "array":
                arguments = [coerced(x, element) if is_wide(element) else x for x in arguments]
                return self._composed(name, arguments, Sequence(concrete(element), len(arguments)))
            return self.operations.construct(
                name, Vector(scalar_of(element), int(name[3])), arguments
            )
        meaning = self.declared(name)
        if isinstance(meaning, Signature):
            arguments = list(map(coerced, self._arguments(), meaning.parameters.values()))
            build = self._composed if meaning.result == name else self._called
            return build(name, arguments, meaning.result)
        if meaning is None and not (name in NAMES or name == "array" or _VECTOR.fullmatch(name)):
            return self.operations.builtin(name, self._arguments())
        self.at -= 1
        text, kind = self.type()
        if isinstance(kind, Sequence):
            return self._composed(text, [coerced(x, kind.element) for x in self._arguments()], kind)
        if isinstance(struct := self.declared(scalar_of(kind)), Signature):
            return self._composed(
                text, list(map(coerced, self._arguments(), struct.parameters.values())), kind
            )
        return self.operations.construct(text, kind, self._arguments())


def _number(token: str) -> Value:
    digits, suffix = _NUMBER.fullmatch(token).groups()  # type: ignore[union-attr]
    is_whole = digits.isdigit() or digits.startswith("0x")
    number = int(digits, 0) if is_whole else float(digits)
    if not suffix:
        return Value(token, "int" if is_whole else "float", number)
    scalar = _SUFFIXES[suffix]
    return literal(number, scalar) if scalar in WIDE else Value(token, scalar, number)
