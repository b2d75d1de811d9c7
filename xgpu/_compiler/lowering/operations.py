"""The text of a typed tree, with each operation on a 64-bit type as a call of the library."""

import hashlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from xgpu._compiler import library
from xgpu._compiler.syntax.resolver import lanes_of
from xgpu._compiler.syntax.tokens import SourceError, edited
from xgpu._compiler.syntax.tree import Node
from xgpu._compiler.syntax.types import ABSTRACT, SCALARS, Type

_NAMES = {
    **{"f64": "binary64", "u64": "uint64", "i64": "int64"},
    **{"f32": "float32", "u32": "uint32", "i32": "int32", "bool": "bool"},
}
"""Each scalar, as the library's functions name it."""
_FUNCTIONS = {
    **{"==": "equal", "!=": "not_equal", "<": "less", "<=": "less_equal"},
    **{">": "greater", ">=": "greater_equal", "+": "add", "-": "subtract", "*": "multiply"},
    **{"/": "truncated_quotient", "%": "truncated_remainder"},
    **{"&": "bitwise_and", "|": "bitwise_or", "^": "bitwise_xor"},
    **{"<<": "shift_left", ">>": "shift_right", "min": "minimum", "max": "maximum", "fma": "mad"},
}
_RUN = 32


class _Operand(NamedTuple):
    text: str
    type: Type


def _spelt(kind: Type) -> str:
    """A type's lowered name. A 64-bit scalar is a `vec2u`, and a vector of them an array."""
    if kind.element and kind.form == "array":
        return f"array<{_spelt(kind.element)}, {kind.length}>"
    if kind.has_wide and kind.is_numeric:
        return "vec2u" if kind.lanes == 1 else f"pairs{kind.lanes}"
    return kind.spelling


def _call(function: str, operands: Sequence[_Operand]) -> str:
    return f"{function}({', '.join([operand.text for operand in operands])})"


def literal(kind: Type, value: Any, spelt: Callable[[Type], str] = _spelt) -> str:
    """The WGSL of a constant of any type but a struct."""
    if kind.element:
        name = f"vec{kind.length}" if kind.scalar in ABSTRACT else spelt(kind)
        return f"{name}({', '.join([literal(kind.element, part, spelt) for part in value])})"
    if spelt(kind) == "vec2u":
        return "vec2u({:#x}u, {:#x}u)".format(*value.ravel().view("u4").tolist())
    return f"{spelt(kind) * (kind.scalar not in ABSTRACT)}({str(value.item()).lower()})"


class Lowering:
    """Lowers the nodes of one declaration, whose text is `source`."""

    def __init__(self, source: str) -> None:
        self._source = source
        self.helpers: dict[str, str] = {}
        """The functions that it has made, each under a name that follows from its text."""

    def text(self, whole: Node) -> str:
        edits, pending = [], [whole]
        for node in pending:
            if node.has_wide and (text := self._rewritten(node)):
                edits.append((node.at, node.end, text))
            elif node.has_wide:
                pending += node.parts
        return edited(self._source, edits, whole.at, whole.end)

    def _rewritten(self, node: Node) -> str | None:
        """The node's lowered text, or None if only its parts need lowering."""
        if node.kind == "convert" and node.type.has_wide and node.value is None:
            raise SourceError("xgpu cannot work out this constant in 64 bits", node.at)
        is_constant = node.kind != "const" and node.value is not None
        if is_constant and (node.type.is_numeric or node.kind == "convert"):
            # A call is not a constant expression, so constants are folded here.
            return literal(node.type, node.value)
        if node.type.form in ("matrix", "atomic") and node.type.has_wide:
            raise SourceError(f"xgpu has no {node.type.form} of {node.type.scalar}", node.at)
        return _RULES[node.kind](self, node) if node.kind in _RULES else None

    def _operand(self, node: Node) -> _Operand:
        while node.kind == "parentheses":
            node = node.parts[0]
        return _Operand(self.text(node), node.type)

    def _helper(self, kind: Type, given: Sequence[_Operand], result: str) -> str:
        """A call of a function of `a0`, `a1` and so on, so that each operand is evaluated once."""
        parameters = ", ".join([f"a{n}: {_spelt(x.type)}" for n, x in enumerate(given)])
        text = f"({parameters}) -> {_spelt(kind)} {{ return {result}; }}"
        name = f"helper{hashlib.sha256(text.encode()).hexdigest()[:12]}"
        self.helpers[name] = f"fn {name}{text}"
        return _call(name, given)

    def _built(self, kind: Type, given: Sequence[_Operand], parts: Callable[..., list[str]]) -> str:
        """Builds a vector. `parts` gives its elements from the lanes of each operand."""
        lanes = [
            [f"a{n}[{lane}]" for lane in range(x.type.lanes)] if x.type.element else [f"a{n}"]
            for n, x in enumerate(given)
        ]
        return self._helper(kind, given, f"{_spelt(kind)}({', '.join(parts(*lanes))})")

    def _each(self, function: str, given: Sequence[_Operand], result: Type) -> str:
        """Applies a function of scalars to each lane. A scalar operand is broadcast."""
        if function != "select" and library.declaration(function, False) is None:
            raise SourceError(f"no WGSL function {function.replace('binary64', 'float64')}")
        if result.lanes == 1:
            return _call(function, given)

        def parts(*lanes: list[str]) -> list[str]:
            chosen = [[own[lane % len(own)] for own in lanes] for lane in range(result.lanes)]
            return [f"{function}({', '.join(names)})" for names in chosen]

        return self._built(result, given, parts)

    def _type(self, node: Node) -> str | None:
        is_alias = not node.parts and node.text not in SCALARS
        return _spelt(node.type) if node.type.is_numeric and not is_alias else None

    def _unary(self, node: Node) -> str | None:
        if node.text not in "-~" or not node.type.has_wide:
            return None
        name = "negative" if node.text == "-" else "bitwise_invert"
        operands = [self._operand(node.parts[0])]
        return self._each(f"{name}_{_NAMES[node.type.scalar]}", operands, node.type)

    def _operation(self, symbol: str, a: _Operand, b: _Operand, node: Node) -> _Operand:
        """`node` is a binary operation, or an assignment that has one."""
        name, count = f"{_FUNCTIONS.get(symbol)}_{_NAMES.get(a.type.scalar)}", node.parts[1].value
        if symbol in ("<<", ">>") and (count is None or (count > 63).any()):
            name = f"wrapped_{name}"
        name = name.replace("truncated_quotient_binary64", "quotient_binary64")
        kind = node.type if node.kind == "binary" else a.type
        return _Operand(self._each(name, [a, b], kind), kind)

    def _binary(self, node: Node) -> str | None:
        """A long sum would nest too deeply as calls, so each run of its terms gets a helper."""
        if not node.parts[0].type.has_wide:
            return None
        chain = [node]
        while (left := chain[0].parts[0]).kind == "binary" and left.value is None:
            chain.insert(0, left)
        result, is_long = self._operand(left), len(chain) > _RUN
        for run in [chain[start : start + _RUN] for start in range(0, len(chain), _RUN)]:
            given = [result, *[self._operand(link.parts[1]) for link in run]]
            result, *terms = [
                _Operand(f"a{n}", x.type) if is_long else x for n, x in enumerate(given)
            ]
            for link, term in zip(run, terms, strict=True):
                result = self._operation(link.text, result, term, link)
            if is_long:
                result = _Operand(self._helper(result.type, given, result.text), result.type)
        return result.text

    def _assign(self, node: Node) -> str | None:
        target, value = node.parts
        if node.text == "=" or not target.type.has_wide:
            return None
        calls = [x for x in target.walk() if x.kind == "call"]
        has_call = any(x.parts[0].kind == "name" or "atomic" in x.text for x in calls)
        place = "*assigned" if has_call else self.text(target)
        old = _Operand(place, target.type)
        result = self._operation(node.text[:-1], old, self._operand(value), node).text
        is_statement = self._source[node.end - 1] == ";"
        if not has_call:
            return f"{place} = {result}{';' * is_statement}"
        if not is_statement:
            raise SourceError("xgpu cannot lower this update; move it into the loop", node.at)
        # The call must be made only once.
        return f"{{ let assigned = &({self.text(target)}); {place} = {result}; }}"

    def _member(self, node: Node) -> str | None:
        whole, lanes = node.parts[0], lanes_of(node.text)
        kind = whole.type.pointee
        if not (kind.form == "vector" and kind.has_wide):
            return None
        if len(lanes) == 1:
            return f"{self.text(whole)}[{lanes[0]}]"
        operand = _Operand("*" * (kind is not whole.type) + self.text(whole), kind)
        return self._built(node.type, [operand], lambda own: [own[lane] for lane in lanes])

    def _call(self, node: Node) -> str | None:
        callee, *arguments = node.parts
        has_operands = any(x.type.has_wide and x.type.is_numeric for x in [node, *arguments])
        if callee.kind == "name" or not (has_operands and node.type.is_numeric):
            if callee.kind == "builtin" and has_operands:
                raise SourceError(f"xgpu has no `{node.text}` of 64-bit types", node.at)
            return None
        operands = list(map(self._operand, arguments))
        if callee.kind == "type":
            return self._constructed(node.type, operands)
        first, suffix = operands[0], _NAMES.get(operands[0].type.scalar)
        if first.type.form == "pointer":
            return None
        if node.text == "bitcast":
            if _spelt(node.type) != _spelt(first.type):
                raise SourceError(f"cannot bitcast {first.type.spelling} to this type", node.at)
            return f"({first.text})"
        if node.text in ("dot", "length", "distance"):
            return self._each(f"{node.text}{first.type.lanes}_{suffix}", operands, node.type)
        name = f"{_FUNCTIONS.get(node.text, node.text)}_{suffix}"
        return self._each("select" if node.text == "select" else name, operands, node.type)

    def _constructed(self, kind: Type, operands: list[_Operand]) -> str:
        """A scalar or a vector, by conversion or from its parts."""
        if len(operands) == 1 and operands[0].type.lanes == kind.lanes:
            source = operands[0].type.scalar
            if source == kind.scalar:
                return f"({operands[0].text})"
            name = f"{_NAMES[kind.scalar]}_from_{_NAMES.get(source)}"
            saturates = source == "f32" and kind.scalar != "f64"
            return self._each("saturated_" * saturates + name, operands, kind)
        if len(operands) == kind.lanes:
            return _call(_spelt(kind), operands)
        repeats = kind.lanes if len(operands) == 1 else 1
        return self._built(kind, operands, lambda *own: [x for y in own for x in y] * repeats)


_RULES: dict[str, Callable[[Lowering, Node], str | None]] = {
    **{"type": Lowering._type, "unary": Lowering._unary, "binary": Lowering._binary},
    **{"assign": Lowering._assign, "member": Lowering._member, "call": Lowering._call},
}
