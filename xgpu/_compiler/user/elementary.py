"""Sends WGSL's elementary functions of float64 to the library.

naga accepts `exp` of an f64, but no driver has one: the result is garbage or a crash.
"""

from collections.abc import Callable
from itertools import pairwise

from xgpu._compiler.syntax.tokens import Token
from xgpu._compiler.user.module import Module, lowered
from xgpu._compiler.user.operations import ELEMENTARY, MARK, UserOperations


def doubtful_calls(module: Module) -> list[Token]:
    """The calls of such functions, in those parts of a module that use float64."""
    return [
        token
        for declaration in (module.declarations if module.has_float64 else ())
        if module.is_wide(declaration)
        for token, following in pairwise(declaration.tokens)
        if token.text in ELEMENTARY and following.text == "("
    ]


def _changed(module: Module, calls: set[Token], change: Callable[[Token], Token]) -> Module:
    return Module(
        [
            x._replace(tokens=[change(token) if token in calls else token for token in x.tokens])
            for x in module.declarations
        ]
    )


def with_library_calls(module: Module) -> Module:
    """This infers types by lowering the module, and raises what that raises."""
    calls = doubtful_calls(module)
    if not calls:
        return module
    labels, operations = {token: str(n) for n, token in enumerate(calls)}, UserOperations()
    marked = _changed(module, {*calls}, lambda x: x._replace(text=x.text + MARK + labels[x]))
    lowered("", [marked], operations)
    wide = {token for token in calls if labels[token] in operations.wide_labels}
    return _changed(
        module, wide, lambda x: x._replace(text=f"{ELEMENTARY[x.text]}_float64", is_tight=True)
    )
