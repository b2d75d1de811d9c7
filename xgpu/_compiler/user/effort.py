"""Estimates what a user's function takes, for fusion and for the pace of submissions."""

import re
from functools import cache
from typing import NamedTuple

from xgpu._compiler import library
from xgpu._compiler.user.module import Module

_ARITHMETIC = re.compile(r"[-+*/%&|^(\[]|<<|>>|[<>=!]=")
LOOPS = ("for", "while", "loop")
# A guess at a loop's turns. One that is too high costs only the timing of a first dispatch.
_TURNS, _MOST_TURNS = 64, 1024


class Effort(NamedTuple):
    code: int
    """Instructions, once every call is inlined."""
    operations: int
    """Those that one call runs."""
    loops: bool


def effort_of(module: Module, function: str) -> Effort:
    functions = {x.name.text: x for x in module.declarations if x.keyword == "fn"}

    @cache
    def effort(name: str) -> Effort:
        if name not in functions:
            count = library.operation_count(name, True)
            return Effort(count, count, library.has_loop(name))
        code, operations, loops = 0, 0, False
        turns, is_opening_loop = [1], False
        for token in functions[name].tokens[functions[name].find("{") :]:
            count = 1 if _ARITHMETIC.match(token.text) else 0
            own = Effort(count, count, token.text in LOOPS)
            if token.is_tight or (token.text in functions and token.text != name):
                own = effort(token.text)
            code, operations = code + own.code, operations + own.operations * turns[-1]
            loops, is_opening_loop = loops or own.loops, is_opening_loop or token.text in LOOPS
            if token.text == "{":
                turns.append(min(_MOST_TURNS, turns[-1] * (_TURNS if is_opening_loop else 1)))
                is_opening_loop = False
            elif token.text == "}":
                turns.pop()
        return Effort(code, operations, loops)

    return effort(function)
