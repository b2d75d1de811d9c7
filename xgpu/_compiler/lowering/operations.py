"""What operators, builtins and constructors give. On 64-bit values they become calls."""

import operator
from collections.abc import Callable
from typing import Any

from xgpu._compiler.lowering.values import (
    CONCRETE,
    NAMES,
    Sequence,
    Type,
    Value,
    coerced,
    common,
    concrete,
    is_wide,
    lanes_of,
    scalar_of,
    shaped,
    spelt,
)

_COMPARISONS = {
    **{"==": "equal", "!=": "not_equal", "<": "less", "<=": "less_equal"},
    **{">": "greater", ">=": "greater_equal"},
}
_OPERATORS = _COMPARISONS | {
    **{"+": "add", "-": "subtract", "*": "multiply", "/": "quotient"},
    **{"&": "bitwise_and", "|": "bitwise_or", "^": "bitwise_xor"},
    **{"<<": "shift_left", ">>": "shift_right"},
}
_FOLDS: dict[str, Callable[[Any, Any], Any]] = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul},
    **{"<<": operator.lshift, ">>": operator.rshift, "&": operator.and_, "|": operator.or_},
}
_BUILTINS = {"min": "minimum", "max": "maximum", "fma": "mad"}
_RESULTS: dict[str, Type] = {
    **{"all": "bool", "any": "bool", "arrayLength": "u32", "pack2x16float": "u32"},
    **{"unpack2x16float": shaped("f32", 2), "atomicStore": "void"},
}


def called(name: str, arguments: list[Value], kind: Type) -> Value:
    return Value(f"{name}({', '.join([argument.text for argument in arguments])})", kind)


def _lanes(name: str, kind: Type) -> list[str]:
    count = lanes_of(kind)
    return [name] if count == 1 else [f"{name}[{lane}]" for lane in range(count)]


class Operations:
    """Vectors of pairs are arrays, so each operation on them gets a function that is made here."""

    def __init__(self) -> None:
        self.helpers: dict[str, str] = {}
        """The name of each, by what follows its name."""

    def _built(self, kind: Type, arguments: list[Value], parts: Callable[..., list[str]]) -> Value:
        """A vector of `parts`, which gets the lanes of each argument. Each is evaluated once."""
        kinds = {f"a{index}": concrete(value.kind) for index, value in enumerate(arguments)}
        parameters = ", ".join([f"{name}: {spelt(own)}" for name, own in kinds.items()])
        lanes = ", ".join(parts(*[_lanes(name, own) for name, own in kinds.items()]))
        text = f"({parameters}) -> {spelt(kind)} {{ return {spelt(kind)}({lanes}); }}"
        return called(self.helpers.setdefault(text, f"lanes{len(self.helpers)}"), arguments, kind)

    def each(self, function: str, arguments: list[Value], scalar: str) -> Value:
        """A function of scalars, for each lane. A scalar argument stands for all."""
        count = max([lanes_of(value.kind) for value in arguments])
        if count == 1:
            return called(function, arguments, scalar)

        def parts(*lanes: list[str]) -> list[str]:
            chosen = [[own[lane % len(own)] for own in lanes] for lane in range(count)]
            return [f"{function}({', '.join(names)})" for names in chosen]

        return self._built(shaped(scalar, count), arguments, parts)

    def unary(self, symbol: str, x: Value) -> Value:
        if symbol in "&*":
            kind = Sequence(x.kind) if symbol == "&" else x.kind[0]
            return Value(f"{symbol}{x.text}", kind)
        if is_wide(x.kind):
            name, scalar = "negative" if symbol == "-" else "bitwise_invert", scalar_of(x.kind)
            return self.each(f"{name}_{NAMES[scalar]}", [x], scalar)
        is_number = isinstance(x.constant, int | float) and x.kind not in ("u32", "bool")
        constant = (-x.constant if symbol == "-" else ~x.constant) if is_number else None
        return Value(f"{symbol} {x.text}", x.kind, constant)

    def binary(self, symbol: str, a: Value, b: Value) -> Value:
        is_shift = symbol in ("<<", ">>")
        kind = a.kind if is_shift else common([a, b])
        scalar = "bool" if symbol in _COMPARISONS else scalar_of(kind)
        if is_wide(kind):
            operands = [coerced(a, kind), coerced(b, "u32" if is_shift else kind)]
            return self.each(f"{_OPERATORS[symbol]}_{NAMES[scalar_of(kind)]}", operands, scalar)
        text, constant = f"{a.text} {symbol} {b.text}", None
        if scalar_of(b.kind) not in CONCRETE:
            scalar = CONCRETE.get(scalar, scalar)
        are_numbers = isinstance(a.constant, int | float) and isinstance(b.constant, int | float)
        if are_numbers and scalar != "f32":
            fold = operator.truediv if (symbol, scalar) == ("/", "float") else _FOLDS.get(symbol)
            constant = fold and fold(a.constant, b.constant)
        return Value(text, shaped(scalar, lanes_of(kind)), constant)

    def swizzle(self, x: Value, letters: str) -> Value:
        lanes = ["xyzw".index(letter) for letter in letters]
        kind = shaped(scalar_of(x.kind), len(lanes))
        if not is_wide(kind):
            return Value(f"{x.text}.{letters}", kind)
        if len(lanes) == 1:
            return Value(f"{x.text}[{lanes[0]}]", kind)
        return self._built(kind, [x], lambda own: [own[lane] for lane in lanes])

    def construct(self, text: str, kind: Type, arguments: list[Value]) -> Value:
        """A scalar or a vector, by conversion or from its parts."""
        scalar, count = scalar_of(kind), lanes_of(kind)
        if scalar in CONCRETE:
            numbers = tuple([value.constant for value in arguments])
            constant = numbers * (count // len(numbers)) if None not in numbers else None
            return called(text, arguments, kind)._replace(constant=constant)
        arguments = [coerced(value, kind) if is_wide(kind) else value for value in arguments]
        if not (is_wide(kind) or any(is_wide(value.kind) for value in arguments)):
            return called(text, arguments, kind)
        if len(arguments) == 1 and lanes_of(arguments[0].kind) == count:
            source = scalar_of(arguments[0].kind)
            if source == scalar:
                return Value(f"({arguments[0].text})", kind)
            return self.each(f"{NAMES[scalar]}_from_{NAMES[source]}", arguments, scalar)
        if len(arguments) in (0, count):
            return called(spelt(kind), arguments, kind)
        repeats = count if len(arguments) == 1 else 1
        return self._built(kind, arguments, lambda *own: [x for y in own for x in y] * repeats)

    def bitcast(self, text: str, kind: Type, x: Value) -> Value:
        if is_wide(kind) or is_wide(x.kind):
            assert spelt(kind) == spelt(x.kind), f"cannot lower a bitcast of {x.kind} to {kind}"
            return Value(f"({x.text})", kind)
        return called(f"bitcast<{text}>", [x], kind)

    def builtin(self, name: str, arguments: list[Value]) -> Value:
        if not arguments or name in _RESULTS:
            return called(name, arguments, _RESULTS.get(name, "void"))
        if isinstance(kind := arguments[0].kind, Sequence):
            while name.startswith("atomic") and isinstance(kind.element, Sequence):
                kind = kind.element
            return called(name, arguments, kind.element)
        operands = arguments[:2] if name == "select" else arguments
        kind = common(arguments[:1] if name.endswith("Bits") or name == "ldexp" else operands)
        scalar = scalar_of(kind)
        if not is_wide(kind):
            return called(name, arguments, scalar if name == "dot" else concrete(kind))
        arguments = [coerced(value, kind) for value in operands] + arguments[len(operands) :]
        if name == "select":
            return self.each(name, arguments, scalar)
        if name == "dot":
            return called(f"dot{lanes_of(kind)}_{NAMES[scalar]}", arguments, scalar)
        return self.each(f"{_BUILTINS.get(name, name)}_{NAMES[scalar]}", arguments, scalar)
