"""Estimates the work and the code of WGSL functions, for fusion, compiling and pacing."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from xgpu._compiler import library
from xgpu._compiler.syntax.declarations import declarations_of
from xgpu._compiler.syntax.tree import Node

EMULATED_OPERATIONS = 32
"""What an operation on float64 counts for in software. Most are on its bits, and cheap."""

EMULATED_STEPS = {
    "add_binary64": 1,
    "multiply_binary64": 1,
    "quotient_binary64": 2,
    "sqrt_binary64": 2,
    "fixed_from_binary64": 0.5,
    "mad_fixed": 0.25,
    "binary64_from_fixed": 0.5,
}
_ARITHMETIC_BUILTINS = ("select", "fma", "min", "max", "clamp", "round")
# A guess at a loop's turns. One that is too high costs only the timing of a first dispatch.
_TURNS, _MOST_TURNS = 64, 1024


class Effort(NamedTuple):
    code: int
    """Instructions, once every call is inlined."""
    operations: int
    """Those that one call runs."""
    loops: bool


def _statements(function: str, int64: bool) -> list[Node]:
    found = library.declaration(function, int64)
    return list(found.tree.parts[2].parts) if found and found.tree.kind == "fn" else []


@cache
def operation_count(function: str, int64: bool, rare: bool = False) -> int:
    """About the instructions that a library function runs.

    The first branch of each outermost `if` is taken to be rare, and counts only with `rare`.
    """
    count = 0
    for statement in _statements(function, int64):
        parts = statement.parts[1:] if statement.kind == "if" and not rare else [statement]
        for node in [node for part in parts for node in part.walk()]:
            if node.kind == "call" and "_" in node.text:
                count += operation_count(node.text, int64, rare)
            elif node.kind == "call":
                count += node.text in _ARITHMETIC_BUILTINS
            elif node.kind == "binary":
                count += node.text not in ("&&", "||")
    return count


@cache
def has_loop(function: str) -> bool:
    nodes = [node for statement in _statements(function, True) for node in statement.walk()]
    return any(x.kind == "loop" or (x.kind == "call" and has_loop(x.text)) for x in nodes)


def effort_of(declarations: Mapping[str, Node], function: str) -> Effort:
    """The effort of a user's function, given the declarations of its module."""

    @cache
    def effort(name: str) -> Effort:
        if name not in declarations or declarations[name].kind != "fn":
            count = operation_count(name, True) or 1
            return Effort(count, count, has_loop(name))
        code, operations, loops = 0, 0, False
        pending = [(declarations[name].parts[2], 1)]
        for node, turns in pending:
            count = int(node.kind in ("binary", "unary", "index", "assign") and node.text != "=")
            own = effort(node.text) if node.kind == "call" else Effort(count, count, False)
            code, operations = code + own.code, operations + own.operations * turns
            loops |= own.loops or node.kind == "loop"
            turns = min(_MOST_TURNS, turns * _TURNS) if node.kind == "loop" else turns
            pending += [(part, turns) for part in node.parts]
        return Effort(code, operations, loops)

    return effort(function)


def emulated_steps(source: str) -> float:
    """The sums and products of software float64 in a linked kernel, once every call is inlined."""
    declarations = declarations_of(source)

    @cache
    def steps(name: str) -> float:
        if name in EMULATED_STEPS:
            return EMULATED_STEPS[name]
        return sum([steps(x) for x in declarations[name].calls if x in declarations and x != name])

    return steps("run")
