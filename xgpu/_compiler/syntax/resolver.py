"""Gives each node of a tree its type and, if it is a constant expression, its value."""

from __future__ import annotations

import re
from collections.abc import Callable

from xgpu._compiler.syntax import builtins, constants, types
from xgpu._compiler.syntax.builtins import converted, is_constant, unified
from xgpu._compiler.syntax.tokens import SourceError
from xgpu._compiler.syntax.tree import NOTHING, Node
from xgpu._compiler.syntax.types import ABSTRACT, SCALARS, VOID, Type

_SHAPE = re.compile(r"(?:vec|mat([234])x)([234])([fiu]?)")
_LANES = {letter: index % 4 for index, letter in enumerate("xyzwrgba")}


def lanes_of(swizzle: str) -> list[int]:
    return [_LANES.get(letter, 4) for letter in swizzle]


class Scope:
    """A module's declarations, each of which is typed when it is first needed."""

    def __init__(self, find: Callable[[str], Node | None], outer: Scope | None = None) -> None:
        self._find, self._outer = find, outer
        self._meanings: dict[str, Node] = {}

    def meaning(self, name: str) -> Node | None:
        """The typed declaration of a name. A function has no block, and its result's type."""
        if name in self._meanings:
            return self._meanings[name]
        if (tree := self._find(name)) is None:
            return self._outer.meaning(name) if self._outer else None
        # What it depends on goes first, so that a long chain of constants needs no recursion.
        pending = [tree]
        while pending:
            uses = pending[-1].uses() if pending[-1].kind != "fn" else ()
            unread = [self._find(used) for used in uses if used not in self._meanings]
            if following := next((x for x in unread if x and x not in pending), None):
                pending.append(following)
            else:
                tree = pending.pop()
                self._meanings[tree.text] = _Resolver(self).header(tree)
        return self._meanings[name]

    def typed(self, tree: Node) -> Node:
        """Types a whole declaration of this module, or an expression with no local names."""
        return _Resolver(self).visit(tree)


class _Resolver:
    def __init__(self, scope: Scope) -> None:
        self._scope, self._result = scope, VOID
        self._locals: dict[str, Node] = {}

    def visit(self, node: Node) -> Node:
        return _RULES.get(node.kind, _Resolver._each_part)(self, node)

    def _each_part(self, node: Node) -> Node:
        return node.typed(list(map(self.visit, node.parts))) if node.parts else node

    def _value(self, node: Node) -> Node:
        node = _RULES.get(node.kind, _Resolver._each_part)(self, node)
        if node.kind == "type" or node.type is VOID:
            raise SourceError("expected a value", node.at)
        return node

    def _type(self, node: Node) -> Node:
        node = self.visit(node)
        if node.kind != "type" and node is not NOTHING:
            raise SourceError("expected a type", node.at)
        return node

    def header(self, node: Node) -> Node:
        if node.kind != "fn":
            return self.visit(node)
        name, result, _, *parameters = node.parts
        result = self._type(result)
        return node.typed([name, result, NOTHING, *map(self._member_of, parameters)], result.type)

    def _fn(self, node: Node) -> Node:
        name, result, _, *parameters = self.header(node).parts
        self._result, self._locals = result.type, {x.text: x for x in parameters}
        return node.typed([name, result, self.visit(node.parts[2]), *parameters], result.type)

    def _member_of(self, node: Node) -> Node:
        written = self._type(node.parts[1])
        return node.typed([node.parts[0], written], written.type)

    def _layout(self, field: Node, attribute: str, default: int) -> int:
        for argument in field.attribute(attribute) or ():
            if not (default := self._count(argument)):
                raise SourceError("xgpu cannot work this number out", argument.at)
        return default

    def _count(self, node: Node) -> int:
        """The value of a constant positive integer, or 0 for any other expression."""
        typed = self._value(node)
        is_known = typed.value is not None and typed.type.form == "scalar"
        return max(0, int(typed.value)) if is_known and typed.value.dtype.kind in "iu" else 0

    def _struct(self, node: Node) -> Node:
        name, *written = node.parts
        fields, members = list(map(self._member_of, written)), []
        for field, kind in zip(written, [x.type for x in fields], strict=True):
            size = self._layout(field, "size", kind.size)
            members.append((field.text, kind, size, self._layout(field, "align", kind.alignment)))
        return node.typed([name, *fields], types.struct(node.text, members))

    def _alias(self, node: Node) -> Node:
        named = self._type(node.parts[2])
        kind, dtype = named.type, types.DTYPE_ALIASES.get(node.text)
        if dtype is not None and kind.form == "scalar":
            kind = types.stored_as(kind.scalar, dtype)
        return node.typed([*node.parts[:2], named], kind)

    def _variable(self, node: Node) -> Node:
        name, written, value, *space = node.parts
        written = self._type(written)
        if value is not NOTHING:
            value = self._value(value)
            if written is not NOTHING or node.kind != "const":
                value = converted(value, written.type.scalar)
        kind = value.type if written is NOTHING or value.type.form == "pointer" else written.type
        constant = value.value if node.kind == "const" else None
        self._locals[node.text] = node.typed([name, written, value, *space], kind, constant)
        return self._locals[node.text]

    def _block(self, node: Node) -> Node:
        outer, self._locals = self._locals, dict(self._locals)
        node, self._locals = self._each_part(node), outer
        return node

    def _return(self, node: Node) -> Node:
        return node.typed([converted(self.visit(node.parts[0]), self._result.scalar)])

    def _switch(self, node: Node) -> Node:
        selector, *cases = map(self.visit, node.parts)
        listed = [x for case in cases for x in case.parts[1:] if x is not NOTHING]
        selector = unified([selector, *listed], stays_abstract=False)[0]
        for index, case in enumerate(cases):
            own = [converted(x, selector.type.scalar) for x in case.parts[1:]]
            cases[index] = case.typed([case.parts[0], *own])
        return node.typed([selector, *cases])

    def _assign(self, node: Node) -> Node:
        """`++` becomes `+=`, and its value is a 1 that has no text."""
        target, value = self._value(node.parts[0]), node.parts[1]
        if value is NOTHING:
            node = Node("assign", f"{node.text[0]}=", (), node.at, node.end)
            value = Node("literal", "1", (), node.end, node.end)
        value = self._value(value)
        if node.text == "=":
            return node.typed([target, converted(value, target.type.scalar)])
        return node.typed(builtins.binary(node, node.text[:-1], target, value).parts)

    def _literal(self, node: Node) -> Node:
        try:
            return node.typed((), *constants.literal(node.text))
        except (ValueError, OverflowError):
            raise SourceError(f"`{node.text}` is not a number of its type", node.at) from None

    def _local(self, node: Node) -> Node:
        declared = self._locals[node.text]
        return node.typed((), declared.type, declared.value)

    def _name(self, node: Node) -> Node:
        declared = self._scope.meaning(node.text)
        if declared is None:
            parts = list(map(self.visit, node.parts))
            return node.typed(parts, self._predeclared(node, parts), kind="type")
        if declared.kind == "fn" or node.parts:
            raise SourceError("expected a type or a value", node.at)
        kind = "type" if declared.kind in ("struct", "alias") else "name"
        return node.typed((), declared.type, declared.value, kind)

    def _predeclared(self, node: Node, parts: list[Node]) -> Type:
        name = node.text
        if name in SCALARS and name not in ABSTRACT:
            return SCALARS[name]
        shape = _SHAPE.fullmatch(name)
        if not (shape or name in ("array", "atomic", "ptr")):
            raise SourceError(f"no definition in scope for identifier: `{name}`", node.at)
        given = [part.type for part in parts if part.kind == "type"]
        given += [SCALARS[f"{shape[3]}32"]] if shape and shape[3] else []
        if len(given) != 1 or (given[0].form != "scalar" and name not in ("array", "ptr")):
            raise SourceError(f"`{name}` needs the type of its elements", node.at)
        if shape:
            return _shaped(shape, given[0])
        if name == "array":
            return types.array(given[0], self._count(node.parts[1]) if parts[1:] else None)
        return types.holder("pointer" if name == "ptr" else name, given[0])

    def _parentheses(self, node: Node) -> Node:
        inner = self._value(node.parts[0])
        return node.typed([inner], inner.type, inner.value)

    def _unary(self, node: Node) -> Node:
        x = self._value(node.parts[0])
        if node.text == "&":
            return node.typed([x], types.holder("pointer", x.type, _root(x)))
        if node.text == "*":
            return node.typed([x], x.type.pointee)
        return node.typed([x], x.type, constants.folded(f"unary {node.text}", [x.value], x.type))

    def _binary(self, node: Node) -> Node:
        # A long sum nests to the left, too deeply for recursion.
        chain = [node]
        while chain[-1].parts[0].kind == "binary":
            chain.append(chain[-1].parts[0])
        left = self._value(chain[-1].parts[0])
        for link in reversed(chain):
            left = builtins.binary(link, link.text, left, self._value(link.parts[1]))
        return left

    def _index(self, node: Node) -> Node:
        whole, index = self._value(node.parts[0]), converted(self._value(node.parts[1]))
        whole = whole if is_constant(index) else converted(whole)
        element, value = whole.type.pointee.element, None
        if element is None or index.type.form != "scalar" or index.type.scalar[0] not in "iu":
            raise SourceError("this cannot be indexed so", node.at)
        if index.value is not None:
            if not 0 <= index.value < (whole.type.pointee.length or 2**32):
                raise SourceError(f"the index {index.value} is out of bounds", index.at)
            value = None if whole.value is None else whole.value[index.value]
        return node.typed([whole, index], element, value)

    def _member(self, node: Node) -> Node:
        whole = self._value(node.parts[0])
        kind, value, lanes = whole.type.pointee, whole.value, lanes_of(node.text)
        for index, field in enumerate(kind.fields):
            if field.name == node.text:
                return node.typed([whole], field.type, value and value[index])
        if kind.form != "vector" or max(lanes) >= kind.lanes or len(lanes) > 4:
            raise SourceError(f"this has no member `{node.text}`", node.at)
        value = None if value is None else value[lanes if lanes[1:] else lanes[0]]
        return node.typed([whole], types.vector(SCALARS[kind.scalar], len(lanes)), value)

    def _call(self, node: Node) -> Node:
        callee, arguments = node.parts[0], list(map(self._value, node.parts[1:]))
        name, declared = node.text, self._scope.meaning(node.text)
        if declared is not None and declared.kind == "fn":
            wanted = [parameter.type.scalar for parameter in declared.parts[3:]]
            if len(wanted) != len(arguments):
                raise SourceError(f"`{name}` takes {len(wanted)} arguments", node.at)
            return node.typed([callee, *map(converted, arguments, wanted)], declared.type)
        if declared is None and name == "bitcast" and len(callee.parts) == len(arguments) == 1:
            callee = callee.typed([self._type(callee.parts[0])], kind="builtin")
            return builtins.bitcast(node, callee, arguments[0])
        shape = _SHAPE.fullmatch(name)
        if declared or callee.parts or name in SCALARS or (shape and shape[3]):
            return builtins.constructed(node, self._type(callee), arguments)
        if not (shape or (name == "array" and arguments)):
            return builtins.builtin(node, arguments)
        # The type of its elements is left out.
        arguments = unified(arguments, least="float" if shape and shape[1] else "int")
        element = arguments[0].type if arguments else SCALARS["int"]
        if shape:
            kind = _shaped(shape, SCALARS.get(element.scalar, VOID))
        else:
            kind = types.array(element, len(arguments))
        return builtins.constructed(node, callee.typed((), kind, kind="type"), arguments)


def _shaped(shape: re.Match[str], scalar: Type) -> Type:
    column = types.vector(scalar, int(shape[2]))
    return types.matrix(column, int(shape[1])) if shape[1] else column


def _root(place: Node) -> str:
    """The name of the module's variable that a reference lies in, or "" if it is unknown."""
    while place.type.form != "pointer" and place.parts:
        place = place.parts[0]
    if place.type.form == "pointer":
        return place.type.name
    return place.text if place.kind == "name" else ""


_RULES: dict[str, Callable[[_Resolver, Node], Node]] = {
    **dict.fromkeys(["var", "let", "const", "override"], _Resolver._variable),
    **dict.fromkeys(["block", "loop"], _Resolver._block),
    **{"fn": _Resolver._fn, "struct": _Resolver._struct, "alias": _Resolver._alias},
    **{"return": _Resolver._return, "switch": _Resolver._switch, "assign": _Resolver._assign},
    **{"literal": _Resolver._literal, "local": _Resolver._local, "name": _Resolver._name},
    **{"unary": _Resolver._unary, "binary": _Resolver._binary, "call": _Resolver._call},
    **{"index": _Resolver._index, "member": _Resolver._member},
    "parentheses": _Resolver._parentheses,
}
