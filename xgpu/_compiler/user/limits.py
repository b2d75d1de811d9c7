"""The limits on a user's source, past which compilers overflow their stacks or never finish."""

from collections.abc import Iterable, Iterator
from graphlib import CycleError, TopologicalSorter

from xgpu._compiler.effort import Effort, effort_of
from xgpu._compiler.syntax.parser import MAX_NESTING
from xgpu._compiler.syntax.tree import Node
from xgpu._compiler.user.module import Module

MAX_CHARACTERS = 1_000_000
MAX_CHAIN = 1000
"""The longest chain of operators, as in `a + b + ...`, or of `else if`s."""
MAX_INLINED = 1_000_000
"""Operations, once every call is inlined."""


def chained(declarations: Iterable[Node]) -> Iterator[tuple[Node, int]]:
    """Each node, and the number of operators and `else`s that it lies under."""
    pending = [(declaration, 0) for declaration in declarations]
    for node, depth in pending:
        yield node, depth
        is_link = node.kind in ("binary", "index", "member")
        for index, part in enumerate([*node.parts, *node.attributes]):
            pending.append((part, depth + (index if node.kind == "if" else is_link)))


def check_structure(module: Module) -> None:
    for node, depth in chained(module.declarations):
        if depth > MAX_CHAIN:
            raise module.place(node).error(f"this chains more than {MAX_CHAIN:,} operations")
    for x in module.declarations:
        if x.kind != "directive" and module.named.get(x.text, x) is not x:
            raise module.place(module.named[x.text]).error(f"redefinition of `{x.text}`")
    uses = {name: [y for y in x.uses() if y in module.named] for name, x in module.named.items()}
    depths: dict[str, int] = {}
    try:
        for name in TopologicalSorter(uses).static_order():
            depths[name] = max([depths[used] + 1 for used in uses[name]], default=0)
            if depths[name] > MAX_NESTING:
                reason = f"this depends on a chain of more than {MAX_NESTING} declarations"
                raise module.place(module.named[name]).error(reason)
    except CycleError as error:
        name = error.args[1][0]
        raise module.place(module.named[name]).error(f"`{name}` is recursive") from None


def bounded_effort(module: Module, function: Node) -> Effort:
    effort = effort_of(module.named, function.text)
    if effort.code > MAX_INLINED:
        raise module.place(function).error(
            f"this has more than {MAX_INLINED:,} operations once its calls are inlined"
        )
    return effort
