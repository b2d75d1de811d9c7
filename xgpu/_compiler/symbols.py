"""Integers that record what is done with them, so that planning can be replayed for other values.

A `Symbol` has the value that it is being traced with. Arithmetic adds a line to its `Tape`, and a
comparison adds a guard that its outcome is the same. Any other use pins it, with a guard that its
value is the same. So wherever the guards hold, the traced code would take the same branches, and
its results are what the lines compute.

A symbol is not an `int`, so no C code can read its value unseen. Nor can it be hashed, so no cache
can keep it beyond its tape.
"""

from __future__ import annotations

import operator
import struct
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, wraps
from math import inf
from typing import Any, TypeVar

import numpy as np

_Function = TypeVar("_Function", bound=Callable[..., Any])
_WORD = 0xFFFFFFFF
_MAX_LINES = 2000
_FORGET = "{} = None"


class Untraceable(Exception):
    """The traced code did something that a tape cannot record."""


class Line:
    """A name in the generated function, and how it is computed from earlier ones."""

    __slots__ = ("formula", "guards", "name", "operands", "tape")

    def __init__(self, tape: Tape, formula: str, operands: Sequence[Any]) -> None:
        if len(tape.lines) >= _MAX_LINES:
            raise Untraceable("the tape is full")
        self.tape, self.formula, self.operands = tape, formula, operands
        self.name = f"v{len(tape.lines)}"
        self.guards: dict[str, Symbol] = {}
        """Each comparison with an earlier symbol that would be false, and that symbol."""
        tape.lines.append(self)

    def sources(self) -> list[Line]:
        return _lines_in([self.operands, *self.guards.values()])


def _arithmetic(sign: str, function: Callable[[Any, Any], Any]) -> tuple[Any, Any]:
    def forward(x: Symbol, y: Any) -> Any:
        return x.tape.computed(sign, function, _known(x), _known(y))

    def reflected(y: Symbol, x: Any) -> Any:
        return y.tape.computed(sign, function, _known(x), _known(y))

    return forward, reflected


def _pinning(function: Callable[..., Any]) -> Any:
    return lambda *operands, **options: function(*map(pinned, operands), **options)


class Symbol(Line):
    """An integer that is guarded to lie from `least` to `most`."""

    __slots__ = ("least", "most", "value")

    def __init__(self, tape: Tape, formula: str, operands: Sequence[Any], value: int) -> None:
        super().__init__(tape, formula, operands)
        self.value = value
        self.least: float = -inf
        self.most: float = inf

    __add__, __radd__ = _arithmetic("+", operator.add)
    __sub__, __rsub__ = _arithmetic("-", operator.sub)
    __mul__, __rmul__ = _arithmetic("*", operator.mul)
    __floordiv__, __rfloordiv__ = _arithmetic("//", operator.floordiv)
    __mod__, __rmod__ = _arithmetic("%", operator.mod)
    __and__, __rand__ = _arithmetic("&", operator.and_)
    __or__, __ror__ = _arithmetic("|", operator.or_)
    __lshift__, __rlshift__ = _arithmetic("<<", operator.lshift)
    __rshift__, __rrshift__ = _arithmetic(">>", operator.rshift)

    def __neg__(self) -> Any:
        return 0 - self

    def __abs__(self) -> Any:
        return -self if self < 0 else self

    def __divmod__(self, other: Any) -> tuple[Any, Any]:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> tuple[Any, Any]:
        return other // self, other % self

    def bit_length(self) -> Any:
        return self.tape.symbol("{}.bit_length()", (self,), self.value.bit_length())

    def _is_below(self, other: Any, or_equal: bool) -> bool:
        other = _known(other)
        if other is self:
            return or_equal
        if type(other) is Symbol:
            outcome = self.value < other.value + or_equal
            sign = ("<", "<=", ">=", ">")[2 * outcome + or_equal]
            self._guard(sign, other)
            return outcome
        if not isinstance(other, int):
            return bool(pinned(self) <= other if or_equal else pinned(self) < other)
        bound = other + or_equal
        if self.value < bound:
            self.most = min(self.most, bound - 1)
        else:
            self.least = max(self.least, bound)
        return self.value < bound

    def _guard(self, failing_sign: str, other: Symbol) -> None:
        later, earlier = sorted((self, other), key=lambda x: -int(x.name[1:]))
        later.guards[f"{self.name} {failing_sign} {other.name}"] = earlier

    def __lt__(self, other: Any) -> bool:
        return self._is_below(other, False)

    def __le__(self, other: Any) -> bool:
        return self._is_below(other, True)

    def __gt__(self, other: Any) -> bool:
        return not self._is_below(other, True)

    def __ge__(self, other: Any) -> bool:
        return not self._is_below(other, False)

    def __eq__(self, other: object) -> bool:
        other = _known(other)
        if type(other) is Symbol and other is not self:
            self._guard("!=" if self.value == other.value else "==", other)
            return self.value == other.value
        if isinstance(other, int | float | np.number):
            return self <= other and self >= other
        return other is not None and bool(pinned(self) == other)

    def __bool__(self) -> bool:
        return self != 0

    def __hash__(self) -> int:
        raise Untraceable("an extent was hashed")

    __index__ = __int__ = __round__ = __ceil__ = __floor__ = _pinning(int)
    __float__, __repr__, __format__ = _pinning(float), _pinning(repr), _pinning(format)
    __truediv__, __rtruediv__ = _pinning(operator.truediv), _pinning(lambda y, x: x / y)
    __pow__, __rpow__ = _pinning(pow), _pinning(lambda y, x: x**y)
    __array__ = _pinning(np.array)
    __array_ufunc__ = None

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """For `isinstance`."""
        return int


def _known(x: Any) -> Any:
    return x.value if type(x) is Symbol and x.least == x.most else x


def pinned(x: Any) -> Any:
    """A value or a tuple with each symbol replaced by its value, and guarded to keep that."""
    if type(x) is Symbol:
        x.least = x.most = x.value
        return x.value
    if isinstance(x, tuple) and _holds_lines(x):
        return tuple.__new__(type(x), map(pinned, x))
    return x


def _holds_lines(x: Any) -> bool:
    return any(map(_holds_lines, x)) if isinstance(x, tuple | list) else isinstance(x, Line)


def cached(size: int) -> Callable[[_Function], _Function]:
    """`lru_cache`, for a function that is run itself when its arguments hold symbols."""

    def decorate(function: Any) -> Any:
        remembered = lru_cache(size)(function)

        @wraps(function)
        def either(*arguments: Any) -> Any:
            try:
                return remembered(*arguments)
            except Untraceable:
                return function(*arguments)

        return either

    return decorate


def packed(words: Sequence[int]) -> bytes:
    """Integers as 32-bit words, modulo 2^32."""
    pack = struct.Struct(f"{len(words)}I").pack
    masked: list[Any] = [word & _WORD for word in words]
    if Symbol not in map(type, masked):
        return pack(*masked)
    tape: Any = next(x for x in masked if type(x) is Symbol).tape
    return tape.line("{}(" + "{}, " * len(words) + ")", pack, *masked)


def _span(x: Any, spans: dict[str, tuple[float, float]]) -> tuple[float, float]:
    return spans[x.name] if type(x) is Symbol else (x, x)


def _implied_span(symbol: Symbol, spans: dict[str, tuple[float, float]]) -> tuple[float, float]:
    """Bounds that follow from those of its operands, and so need no guard."""
    if len(symbol.operands) != 2:
        return (0 if symbol.operands else -inf), inf
    (a, b), (c, d) = [_span(x, spans) for x in symbol.operands]
    match symbol.formula.split()[1]:
        case "+":
            return a + c, b + d
        case "-":
            return a - d, b - c
        case "*" if a > 0 and c > 0:
            return a * c, b * d
        case "//" if 0 < c <= d < inf:
            low = min(a // c, a // d) if a > -inf else a
            return low, max(b // c, b // d) if b < inf else b
        case "%" if c > 0:
            return 0, d - 1
    return -inf, inf


class Tape:
    """What has been done with some symbols."""

    def __init__(self) -> None:
        self.lines: list[Line] = []
        self.scalars: list[Line] = []
        """The bytes of the kernels' scalars that depend on symbols. See `expression.constant`."""
        self._symbols: dict[str, Symbol] = {}
        self._constants: dict[str, Any] = {}

    def symbol(self, formula: str, operands: Sequence[Any], value: int) -> Symbol:
        """`formula` is Python, with `{}` for each operand. Equal formulas are one symbol."""
        text = formula.format(*map(self._text, operands))
        if text not in self._symbols:
            self._symbols[text] = Symbol(self, formula, operands, value)
        return self._symbols[text]

    def computed(self, sign: str, function: Callable[[Any, Any], Any], x: Any, y: Any) -> Any:
        kinds = {type(x), type(y)}
        if Symbol not in kinds or not kinds <= {Symbol, int, bool}:
            return function(pinned(x), pinned(y))
        if sign in ("+", "*") and (type(x) is not Symbol or (len(kinds) == 1 and x.name > y.name)):
            x, y = y, x
        if type(y) is not Symbol:
            if y == (1 if sign in ("*", "//") else 0) and sign not in ("%", "&"):
                return x
            if (sign, y) in (("*", 0), ("%", 1)):
                return 0
        # A symbol's guards come before its uses, so this keeps the generated code from raising.
        elif sign in ("//", "%", "<<", ">>") and y < (sign in ("//", "%")):
            return function(pinned(x), pinned(y))
        value = function(*[z.value if type(z) is Symbol else z for z in (x, y)])
        return self.symbol(f"{{}} {sign} {{}}", (x, y), value)

    def line(self, formula: str, *operands: Any) -> Line:
        """Stands for any value. It is computed here if the result depends on it."""
        return Line(self, formula, operands)

    def forget(self, line: Line) -> None:
        """Let go of a line's value here."""
        Line(self, _FORGET, (line,))

    def _text(self, x: Any) -> str:
        """Python for a value. Lists and tuples that hold no line are shared among all calls."""
        if isinstance(x, Line):
            if x.tape is not self:
                raise Untraceable("a symbol has outlived its tape")
            return x.name
        if type(x) is int:
            return f"({x})"
        if type(x) in (tuple, list) and _holds_lines(x):
            items = "".join([f"{self._text(item)}, " for item in x])
            return f"({items})" if type(x) is tuple else f"[{items}]"
        if _holds_lines(x):
            return f"{self._text(type(x))}(*{self._text(tuple(x))})"
        name = f"c{id(x)}"
        self._constants[name] = x
        return name

    def function(self, parameters: Iterable[str], result: Any) -> Callable[..., Any]:
        """Python that gives `result` for other inputs, or None if a guard fails.

        The symbols and all guards come first, and then the other lines, in their order.
        """
        spans: dict[str, tuple[float, float]] = {}
        failures: dict[str, list[str]] = {}
        depths: dict[str, int] = {}
        for line in self.lines:
            tests = failures[line.name] = list(line.guards)
            depths[line.name] = 1 + max([depths[x.name] for x in line.sources()], default=0)
            if type(line) is Symbol:
                least, most = _implied_span(line, spans)
                tests += [f"{line.name} < {line.least}"] if line.least > least else []
                tests += [f"{line.name} > {line.most}"] if line.most < most else []
                spans[line.name] = max(least, line.least), min(most, line.most)

        # Each line that is needed gets a rank, so that the guards which take least work fail first.
        ranks = {line.name: inf for line in _lines_in(result)}
        for line in reversed(self.lines):
            if failures[line.name]:
                ranks[line.name] = min(depths[line.name], ranks.get(line.name, inf))
            if line.formula == _FORGET:
                ranks[line.name] = inf
            for source in line.sources() if line.name in ranks else ():
                ranks[source.name] = min(ranks[line.name], ranks.get(source.name, inf))

        body = [f"def replay({', '.join(parameters)}):"]
        needed = [line for line in self.lines if line.name in ranks]
        for line in sorted(needed, key=lambda x: (ranks[x.name], type(x) is not Symbol)):
            formula, operands = line.formula, list(map(self._text, line.operands))
            if formula == "{} & {}" and operands[1] == self._text(_WORD):
                least, most = _span(line.operands[0], spans)
                formula = "{}" if least >= 0 and most <= _WORD else formula
            body.append(f"{line.name} = {formula.format(*operands)}")
            if tests := failures[line.name]:
                body.append(f"if {' or '.join(tests)}: return None")
        body.append(f"return {self._text(result)}")
        scope = dict(self._constants)
        exec("\n    ".join(body), scope)
        return scope["replay"]


def _lines_in(x: Any) -> list[Line]:
    if isinstance(x, tuple | list):
        return [line for item in x for line in _lines_in(item)]
    return [x] if isinstance(x, Line) else []
