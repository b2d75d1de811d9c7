"""The nodes of a module's tree.

| kind                              | text       | parts                                       |
|-----------------------------------|------------|---------------------------------------------|
| fn                                | its name   | name, result type, block, each parameter    |
| struct                            | its name   | name, each field                            |
| parameter, field                  | its name   | name, type                                  |
| var, let, const, override, alias  | its name   | name, type, value, words of `var<...>`      |
| directive, attribute              | its name   | each argument                               |
| block                             |            | each statement                              |
| if                                |            | each branch: condition, block               |
| loop (`for` and `while` too)      |            | start, condition, update, block             |
| switch                            |            | selector, each case: block, each selector   |
| continuing                        |            | block                                       |
| return, break, continue, discard  |            | value, or the condition of `break if`       |
| const_assert, evaluate            |            | expression                                  |
| assign                            | `=`, `+=`  | target, value; `++` and `--` have no value  |
| name (of the module's, or WGSL's) | the name   | each argument in its angle brackets         |
| local, word, literal              | as written |                                             |
| call                              | the name   | name, each argument                         |
| unary, binary                     | operator   | each operand                                |
| member                            | its name   | operand                                     |
| index, parentheses                |            | each operand                                |

A part that the source leaves out is `NOTHING`. In a typed tree, a name that is a `type` or a
`builtin` function has that kind, and a `convert` wraps each abstract value that becomes concrete.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from xgpu._compiler.syntax.types import VOID, Type


class Node:
    """Trees are shared among kernels and threads, so a finished node is never changed."""

    __slots__ = ("at", "attributes", "end", "has_wide", "kind", "parts", "text", "type", "value")

    def __init__(self, kind: str, text: str, parts: Sequence[Node], at: int, end: int) -> None:
        self.kind, self.text, self.parts = kind, text, parts
        self.at, self.end = at, end
        """Offsets in the source. Its attributes come before `at`."""
        self.attributes: Sequence[Node] = ()
        self.type = VOID
        self.value: Any = None
        """A constant's value: a tuple for an array or a struct, and otherwise NumPy's."""
        self.has_wide = False
        """Whether it or any node below it has a 64-bit type."""

    def typed(
        self, parts: Sequence[Node], type: Type = VOID, value: Any = None, kind: str = ""
    ) -> Node:
        node = Node(kind or self.kind, self.text, parts, self.at, self.end)
        node.type, node.value, node.has_wide = type, value, type.has_wide
        for part in parts:
            node.has_wide |= part.has_wide
        return node

    def attribute(self, name: str) -> Sequence[Node] | None:
        """The arguments of one of its attributes."""
        return next((x.parts for x in self.attributes if x.text == name), None)

    def walk(self) -> Iterator[Node]:
        """This node, and all below it."""
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            stack += node.parts[::-1]
            stack += node.attributes

    def uses(self) -> list[str]:
        """The module's and WGSL's names that a declaration uses, apart from its own name."""
        own = self.parts[:1] if self.text else ()
        return [*{x.text: None for x in self.walk() if x.kind == "name" and x not in own}]

    @property
    def space(self) -> list[str]:
        """A variable's address space, and its access mode if that is given."""
        return [word.text for word in self.parts[3:]] if self.kind == "var" else []


NOTHING = Node("nothing", "", (), 0, 0)
