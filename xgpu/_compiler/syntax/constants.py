"""Works out the constant expressions that give sizes: of arrays, of workgroups, of bindings."""

import ast
import math
import operator
import re
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from xgpu._compiler.syntax.declarations import Declaration
from xgpu._compiler.syntax.tokens import Token

Finder: TypeAlias = Callable[[str], Declaration | None]
"""Gives the declaration of a name in a module."""

_SUFFIX = re.compile(r"(?<=[\d.])l?f$|l?[iu]$")
_VECTOR = re.compile(r"vec([234])[fiu]?")
_OPERATORS: dict[type, Callable[..., Any]] = {
    **{ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Mod: operator.mod},
    **{ast.LShift: operator.lshift, ast.RShift: operator.rshift},
    **{ast.BitAnd: operator.and_, ast.BitOr: operator.or_, ast.BitXor: operator.xor},
    ast.USub: operator.neg,
    ast.Div: lambda a, b: a // b if type(a) is type(b) is int else a / b,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{"u32": int, "i32": int, "f32": float, "min": min, "max": max, "abs": abs},
    **{"ceil": math.ceil, "floor": math.floor, "sqrt": math.sqrt, "log2": math.log2},
    "clamp": lambda x, low, high: min(max(x, low), high),
}


def _python(token: Token) -> str:
    """WGSL has parentheses wherever its precedence could differ from Python's."""
    if not token.text[0].isdigit():
        return token.text
    return token.text.rstrip("liu") if "x" in token.text.lower() else _SUFFIX.sub("", token.text)


def _evaluated(tokens: Sequence[Token], find: Finder) -> Any:
    def value(node: ast.expr) -> Any:
        match node:
            case ast.Constant(number):
                return number
            case ast.BinOp(left, symbol, right):
                return _OPERATORS[type(symbol)](value(left), value(right))
            case ast.UnaryOp(symbol, operand):
                return _OPERATORS[type(symbol)](value(operand))
            case ast.Attribute(vector, letter):
                return value(vector)["xyzw".index(letter)]
            case ast.Call(ast.Name(name), arguments):
                given = list(map(value, arguments))
                lanes = _VECTOR.fullmatch(name)
                return given * (int(lanes[1]) // len(given)) if lanes else _FUNCTIONS[name](*given)
            case ast.Name(name) if (declaration := find(name)) is not None:
                return _evaluated(declaration.value, find)
        raise ValueError

    text = re.sub(r"(vec[234]) < \w+ >", r"\1", " ".join(map(_python, tokens)))
    return value(ast.parse(text, mode="eval").body)


def integer_of(tokens: Sequence[Token], find: Finder) -> int:
    try:
        return operator.index(_evaluated(tokens, find))
    except (ArithmeticError, LookupError, RecursionError, SyntaxError, TypeError, ValueError):
        raise tokens[0].error(
            "xgpu cannot work this number out; write it as integer arithmetic on constants"
        ) from None
