"""Cuts long chains of operators and of `else if`s, which compilers take for deep nesting."""

from collections.abc import Iterator
from functools import cache

from xgpu._compiler.syntax.builtins import BARRIERS, is_constant
from xgpu._compiler.syntax.tokens import Edit, edited
from xgpu._compiler.syntax.tree import NOTHING, Node
from xgpu._compiler.user.limits import chained
from xgpu._compiler.user.module import Module

# FXC nests 64 branches. DXC nests 256 brackets, and naga gives it up to three for an operator.
_LONGEST = 48
_ACTING_BUILTINS = ("atomic", "subgroup", "quad", *BARRIERS)
_EVALUATING = ("let", "var", "assign", "evaluate", "return", "break")


def with_short_chains(module: Module) -> Module:
    """A valid module with the same meaning, or the module itself if it has nothing to cut."""
    functions = [x for x in module.declarations if x.kind == "fn"]
    long = [x for x in functions if any(depth > _LONGEST for _, depth in chained([x]))]
    return module.edited([edit for x in long for edit in _Cutter(module, x).edits()])


class _Cutter:
    def __init__(self, module: Module, function: Node) -> None:
        self._module, self._function = module, module.typed(function)
        declared = [*module.declarations, *function.walk()]
        self._variables = {x.text for x in declared if x.kind == "var"}
        self._may_act = cache(self._call_may_act)

    def edits(self) -> Iterator[Edit]:
        for block in [x for x in self._function.walk() if x.kind == "block"]:
            for statement in block.parts:
                yield from self._statement(statement)
        # Branches that all return no longer show it once they are cut apart.
        if (result := self._function.parts[1]) is not NOTHING:
            closing = self._function.end - 1
            yield closing, closing, f"return {self._module.text_of(result)}();"

    def _statement(self, statement: Node) -> Iterator[Edit]:
        first = statement.parts[0] if statement.kind in ("if", "loop", "switch") else statement
        if statement.kind == "if":
            yield from self._later_branches(statement)
            first = first.parts[0]
        elif first is statement and statement.kind not in _EVALUATING:
            return
        lets, uses = self._named(first)
        if lets:
            yield from [(statement.at, statement.at, lets), *uses]
        if statement.kind == "loop":
            _, condition, _, body = statement.parts
            lets, uses = self._named(condition)
            if lets:
                test = edited(self._module.text, uses, condition.at, condition.end)
                yield condition.at, condition.end, "true"
                yield body.at + 1, body.at + 1, f"{lets} if !({test}) {{ break; }}"

    def _later_branches(self, statement: Node) -> Iterator[Edit]:
        """Each stretch of branches ends in an `else` that sets a flag, which opens the next."""
        flag, closing, last = f"undecided_{statement.at}", "", 0
        for index, branch in enumerate(statement.parts[1:], 1):
            lets, uses = self._named(branch.parts[0])
            if lets or index - last == _LONGEST:
                between = f"else {{ {flag} = true; }} {closing} if {flag} {{ {flag} = false; {lets}"
                yield from [(branch.at, branch.at + len("else"), between), *uses]
                closing, last = "}", index
        if closing:
            yield statement.at, statement.at, f"var {flag} = false;"
            yield statement.end, statement.end, closing

    def _named(self, whole: Node) -> tuple[str, list[Edit]]:
        """The `let`s that go before a statement or a condition, and the edits that use them."""
        nodes = list(whole.walk())
        fence, heights, cuts = self._fence(whole, nodes), dict[Node, int](), []
        for node in reversed(nodes):
            is_link = node.kind == "binary" and not is_constant(node)
            heights[node] = is_link + max([heights.get(x, 0) for x in node.parts], default=0)
            if is_link and heights[node] >= _LONGEST and node.at < fence:
                heights[node] = 0
                cuts.append(node)
        lets, uses = "", list[Edit]()
        for node in sorted(cuts, key=lambda x: x.end):
            name, inner = f"chain_{node.at}_{node.end}", [x for x in uses if x[0] >= node.at]
            lets += f"let {name} = {edited(self._module.text, inner, node.at, node.end)}; "
            uses[len(uses) - len(inner) :] = [(node.at, node.end, name)]
        return lets, uses

    def _fence(self, whole: Node, nodes: list[Node]) -> int:
        """What starts before this offset may be evaluated first.

        Order matters only beside a call that may act. Then nothing may pass a read of memory, a
        call or a short circuit.
        """
        ends = [whole.end]
        if any(x.kind == "call" and self._may_act(x.text) for x in nodes):
            is_store = whole.kind == "var" or (whole.kind, whole.text) == ("assign", "=")
            target = whole.parts[0].at if is_store else None
            for x in nodes:
                is_read = x.at != target and (x.text in self._variables or x.type.form == "pointer")
                is_own = x.text in self._module.named
                if is_read or (x.kind == "call" and (is_own or self._may_act(x.text))):
                    ends.append(x.end)
                elif x.text in ("&&", "||"):
                    ends.append(x.parts[0].end)
        return min(ends)

    def _call_may_act(self, name: str) -> bool:
        """Whether it might write, involve other threads, or never return."""
        if name not in self._module.named:
            return name.startswith(_ACTING_BUILTINS)
        return any(
            x.kind in ("assign", "loop") or (x.kind == "call" and self._may_act(x.text))
            for x in self._module.named[name].walk()
        )
