"""Cuts long chains of operators and of `else if`s, which compilers take for deep nesting."""

from collections.abc import Iterator

from xgpu._compiler.syntax.builtins import BARRIERS, is_constant
from xgpu._compiler.syntax.tokens import Edit, edited
from xgpu._compiler.syntax.tree import NOTHING, Node
from xgpu._compiler.user.adapting import prefix_of
from xgpu._compiler.user.limits import chained
from xgpu._compiler.user.module import Module

# A sum of 100 integers overflows the stack on Direct3D 12, where naga brackets each operator twice.
_LONGEST = 32
_SHARED_BUILTINS = ("atomic", "subgroup", "quad", *BARRIERS)


def with_short_chains(module: Module) -> Module:
    """A valid module with the same meaning, or the module itself if it has nothing to cut."""
    functions = [x for x in module.declarations if x.kind == "fn"]
    long = [x for x in functions if any(depth > _LONGEST for _, depth in chained([x]))]
    return module.edited([edit for x in long for edit in _edits(module, module.typed(x))])


def _edits(module: Module, function: Node) -> Iterator[Edit]:
    _, result, body, *_ = function.parts
    for statement in [x for block in body.walk() if block.kind == "block" for x in block.parts]:
        if statement.kind == "if":
            yield from _flattened(statement)
            first, *later = [branch.parts[0] for branch in statement.parts]
        elif statement.kind in ("loop", "switch"):
            first, *later = statement.parts[: 3 if statement.kind == "loop" else 1]
        elif statement.kind not in ("block", "continuing"):
            first, later = statement, []
        else:
            continue
        if any(x.kind == "call" and _may_act(module, x.text) for x in first.walk()):
            later.append(first)
        else:
            yield from _named(module, _cuts(first), statement.at)
        for part in later:
            yield from _passed_on(module, _cuts(part))
    # Branches that all return no longer show it once they are flattened.
    if result is not NOTHING and body.parts[-1].kind != "return":
        yield body.end - 1, body.end - 1, f"return {module.text_of(result)}();"


def _may_act(module: Module, function: str) -> bool:
    """Whether it could matter when, or whether, the function is called."""
    return function in module.named or function.startswith(_SHARED_BUILTINS)


def _cuts(whole: Node) -> list[Node]:
    """The operations at which to cut, each after those inside it."""
    heights, cuts = dict[Node, int](), list[Node]()
    for node in reversed([*whole.walk()]):
        is_link = node.kind == "binary" and not is_constant(node)
        heights[node] = is_link + max([heights[x] for x in node.parts], default=0)
        if heights[node] == _LONGEST:
            heights[node] = 0
            cuts.append(node)
    return sorted(cuts, key=lambda x: x.end)


def _named(module: Module, cuts: list[Node], at: int) -> Iterator[Edit]:
    """Moves each operation into a `let` at an offset."""
    uses = list[Edit]()
    for node in cuts:
        name, inner = f"chain_{node.at}_{node.end}", [x for x in uses if x[0] >= node.at]
        yield at, at, f"let {name} = {edited(module.text, inner, node.at, node.end)}; "
        uses[len(uses) - len(inner) :] = [(node.at, node.end, f" {name} ")]
    yield from uses


def _passed_on(module: Module, cuts: list[Node]) -> Iterator[Edit]:
    """Passes each through a function where it stands. naga gives a call's result a name."""
    for node in reversed(cuts):
        name, kind = f"{prefix_of(module.source)}{node.at}_{node.end}", node.type.spelling
        yield 0, 0, f"fn {name}(x: {kind}) -> {kind} {{ return x; }} "
        yield from [(node.at, node.at, f" {name}("), (node.end, node.end, ")")]


def _flattened(statement: Node) -> Iterator[Edit]:
    """Each stretch of branches ends in an `else` that sets a flag, which opens the next."""
    flag, closing = f"undecided_{statement.at}", ""
    for branch in statement.parts[_LONGEST::_LONGEST]:
        between = f"else {{ {flag} = true; }} {closing} if {flag} {{ {flag} = false;"
        yield branch.at, branch.at + len("else"), between
        closing = "}"
    if closing:
        yield statement.at, statement.at, f"var {flag} = false; "
        yield statement.end, statement.end, closing
