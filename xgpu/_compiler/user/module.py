"""A user's source as a module that can share a kernel with xgpu's code and with other users'."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property

from xgpu._compiler import library
from xgpu._compiler.syntax.declarations import declarations_of
from xgpu._compiler.syntax.parser import parse
from xgpu._compiler.syntax.resolver import Scope
from xgpu._compiler.syntax.tokens import (
    LINE_BREAKS,
    TOKEN,
    Edit,
    SourceError,
    edited,
    ordered,
    without_comments,
)
from xgpu._compiler.syntax.tree import Node
from xgpu._compiler.syntax.types import Type
from xgpu._runtime.adapters import DeviceInfo, divides_int64
from xgpu._runtime.errors import KernelError

PREFIX = re.compile(r"user[0-9a-f]{12}_")
SCALAR_SPACES = ("uniform", "immediate", "push_constant")
_DIVISIONS = ("/", "%", "/=", "%=")
TOO_DEEP = "this nests too deeply; give some of its parts names"


class Place:
    """Where a token is in a user's source."""

    def __init__(self, source: str, at: int) -> None:
        token = TOKEN.match(source, at)
        self.written, self._source, self.at = token[0] if token else " ", source, at

    def error(self, reason: str) -> KernelError:
        lines = re.split(rf"\r\n|[{LINE_BREAKS}]", self._source[: self.at])
        line, column, lead = len(lines), len(lines[-1]) + 1, lines[-1].lstrip()[-200:]
        rest = re.split(f"[{LINE_BREAKS}]", self._source[self.at :][:200])[0].rstrip()
        mark = re.sub(r"\S", " ", lead) + "^" * len(self.written)
        message = f"line {line}, column {column}: {PREFIX.sub('', reason)}"
        return KernelError(f"{message}\n    {lead}{rest}\n    {mark}", line, column)


class Module:
    """A user's source after some edits. Modules are equal if their texts are."""

    def __init__(self, source: str, text: str, origins: Sequence[int]) -> None:
        self.source, self.text, self._origins = source, text, origins
        """For each character of the text, and for its end, the offset in the source."""

    def __hash__(self) -> int:
        return hash(self.text)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Module) and self.text == other.text

    def edited(self, edits: Iterable[Edit]) -> Module:
        edits, origins, at = ordered(edits), list[int](), 0
        for start, end, replacement in edits:
            origins += [*self._origins[at:start], *[self._origins[start]] * len(replacement)]
            at = end
        origins += self._origins[at:]
        return Module(self.source, edited(self.text, edits), origins) if edits else self

    def place(self, node: Node | int) -> Place:
        """Where a node or an offset of the text is in the source. A declaration is at its name."""
        if isinstance(node, Node):
            node = node.parts[0].at if node.text and node in self.declarations else node.at
        return Place(self.source, self._origins[min(node, len(self.text))])

    @contextmanager
    def reading(self, node: Node | int = 0) -> Iterator[None]:
        """Gives a mistake in the text its place in the source."""
        try:
            yield
        except SourceError as error:
            raise self.place(error.at).error(str(error)) from None
        except RecursionError:
            raise self.place(node).error(TOO_DEEP) from None

    @cached_property
    def declarations(self) -> list[Node]:
        with self.reading():
            return parse(self.text)

    @cached_property
    def named(self) -> dict[str, Node]:
        return {x.text: x for x in self.declarations if x.text and x.kind != "directive"}

    @cached_property
    def scope(self) -> Scope:
        return Scope(self.named.get, library.scope(True))

    def variables(self, *spaces: str) -> list[Node]:
        return [x for x in self.declarations if x.space and x.space[0] in spaces]

    def fields_of(self, kind: Type) -> Sequence[Node]:
        """The fields of a struct that the module declares; none for any other type."""
        return self.named[kind.name].parts[1:] if kind.fields and kind.name in self.named else ()

    def text_of(self, node: Node) -> str:
        return self.text[node.at : node.end]

    def typed(self, node: Node) -> Node:
        with self.reading(node):
            return self.scope.typed(node)

    def type_of(self, node: Node) -> Type:
        kind = self.typed(node).type
        if any(inner.length == 0 for inner in kind.within()):
            raise self.place(node).error("xgpu cannot work out the length of an array in this")
        return kind

    def integer_of(self, node: Node) -> int:
        try:
            typed = self.typed(node)
        except KernelError:
            typed = node
        if typed.value is None or typed.type.form != "scalar" or typed.type.scalar[0] not in "iu":
            raise self.place(node).error(
                "xgpu cannot work this number out; write it as integer arithmetic on constants"
            )
        return int(typed.value)

    @cached_property
    def emitted(self) -> Module:
        """As a kernel gets it: with no entry point, and with its uniforms as private variables.

        Storage is bound in the order of its declarations.
        """
        edits = [
            (x.at, x.end, " ")
            for declaration in self.declarations
            for x in declaration.walk()
            if x.kind == "directive" or (x.kind == "attribute" and x.text not in ("size", "align"))
        ]
        for position, variable in enumerate(self.variables("storage")):
            edits.append((variable.at, variable.at, f"@group(0) @binding({position}) "))
        edits += [
            (x.parts[3].at, x.parts[3].end, "private") for x in self.variables(*SCALAR_SPACES)
        ]
        return self.edited(edits)

    def extended(self, template: str, **constants: object) -> Module:
        """Appends a template, whose functions a kernel calls to reach the user's."""
        added, end = without_comments(library.render(template, **constants)), len(self.text)
        return self.edited([(end, end, f"\n{added}")])

    @cached_property
    def has_float64(self) -> bool:
        return library.uses_float64(library.link(self.text, int64=False))

    @cached_property
    def has_wide_types(self) -> bool:
        """Whether it has a 64-bit type of its own, or calls a library function that needs one."""
        own = declarations_of(self.text).values()
        calls = {name for found in own for name in found.calls} - self.named.keys()
        return self.has_float64 or any(x.wide for x in own) or any("int64" in x for x in calls)

    @cached_property
    def has_wide_division(self) -> bool:
        for function in [x for x in self.declarations if x.kind == "fn"]:
            # Only those that `extended` adds fail, since they call into the kernel.
            with suppress(KernelError):
                if any(x.has_wide and x.text in _DIVISIONS for x in self.typed(function).walk()):
                    return True
        return library.uses_wide_division(library.link(self.text, int64=True))

    def needs_lowering(self, info: DeviceInfo) -> bool:
        if not self.has_wide_types:
            return False
        if not (info.f64 if self.has_float64 else info.int64):
            return True
        return not divides_int64(info) and self.has_wide_division


def joined(kernel: str, modules: Iterable[Module]) -> str:
    return "\n".join([*[module.emitted.text for module in modules], kernel])
