"""A user's declarations as the text that kernels get, on adapters with 64-bit types and without."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache

from xgpu._compiler import library
from xgpu._compiler.lowering.declarations import Lowering
from xgpu._compiler.syntax.declarations import Declaration, declarations_of
from xgpu._compiler.syntax.tokens import Token, closing, made, text_of
from xgpu._compiler.user.adapting import PREFIX, SCALAR_SPACES
from xgpu._compiler.user.operations import UserOperations
from xgpu._runtime.adapters import DeviceInfo

_LAYOUT_ATTRIBUTES = ("size", "align")
_FLOAT64 = re.compile(r"\bf64\b|\dlf\b|\.lf\b")
_INT64 = re.compile(r"\b(?:[iu]|u?int)64\b|\b\d\w*l[iu]\b")


@lru_cache(maxsize=4096)
def _widths(word: str) -> frozenset[str]:
    """The 64-bit kinds, "f" and "i", that a word stands for or needs from the library."""
    declared = None if PREFIX.match(word) else library.declaration(word)
    floats = _FLOAT64.search(library.link(declared, int64=False) if declared else word)
    integers = _INT64.search(declared.partition("{")[0] if declared else word)
    return frozenset("f" * bool(floats) + "i" * bool(integers))


def _bare(tokens: list[Token]) -> Iterator[Token]:
    """Without the attributes that belong to an entry point."""
    at = 0
    while at < len(tokens):
        following = [token.text for token in tokens[at + 1 : at + 3]]
        is_attribute = tokens[at].text == "@" and following[1:] == ["("]
        if is_attribute and following[0] not in _LAYOUT_ATTRIBUTES:
            at = closing(tokens, at + 2)
        else:
            yield tokens[at]
        at += 1


class Module:
    """Equal to another of the same text.

    Storage is bound in the order of its declarations, and uniforms are private variables.
    """

    def __init__(self, declarations: Sequence[Declaration]) -> None:
        self.declarations = declarations
        self._by_name = {declaration.name.text: declaration for declaration in declarations}
        self.storage = self.variables("storage")
        self._tokens = list(map(self._emitted, declarations))
        self._texts = list(map(text_of, self._tokens))
        self.text = "\n".join([*self._texts, ""])

    def __hash__(self) -> int:
        return hash(self.text)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Module) and self.text == other.text

    def variables(self, *spaces: str) -> list[Declaration]:
        return [x for x in self.declarations if x.space and x.space[0] in spaces]

    def _emitted(self, declaration: Declaration) -> list[Token]:
        tokens = list(_bare(declaration.tokens))
        if declaration in self.storage:
            return [*made(f"@group(0) @binding({self.storage.index(declaration)})"), *tokens]
        if declaration.space and declaration.space[0] in SCALAR_SPACES:
            tokens[2] = tokens[2]._replace(text="private")
        return tokens

    @property
    def tokens(self) -> list[Token]:
        """Those of `text`."""
        return [token for tokens in self._tokens for token in tokens]

    def find(self, name: str) -> Declaration | None:
        """The declaration of a name, here or in the library."""
        if name in self._by_name:
            return self._by_name[name]
        declared = library.declaration(name)
        return declarations_of(made(declared))[0] if declared else None

    def extended(self, template: str, **constants: object) -> Module:
        """With the declarations of a template, through which a kernel reaches the user's."""
        text = library.render(template, **constants)
        added = made(text)
        for index, token in enumerate(added[:-1]):
            added[index] = token._replace(is_tight=added[index + 1].text == "(")
        return Module([*self.declarations, *declarations_of(added)])

    def _named_in(self, tokens: Sequence[Token]) -> list[str]:
        return [token.text for token in tokens if token.text in self._by_name]

    @cached_property
    def _widths(self) -> dict[str, frozenset[str]]:
        """The 64-bit kinds that each declaration uses, through others too."""
        found: dict[str, frozenset[str]] = {}

        def widths(name: str) -> frozenset[str]:
            if name not in found:
                found[name], tokens = frozenset(), self._by_name[name].tokens
                own = map(_widths, {token.text for token in tokens} - self._by_name.keys())
                found[name] = frozenset().union(*own, *map(widths, self._named_in(tokens)))
            return found[name]

        return {name: widths(name) for name in self._by_name}

    def is_wide(self, declaration: Declaration) -> bool:
        return declaration.keyword != "const_assert" and bool(self._widths[declaration.name.text])

    @property
    def has_float64(self) -> bool:
        return any("f" in widths for widths in self._widths.values())

    def needs_lowering(self, info: DeviceInfo) -> bool:
        return any(self._widths.values()) and not (info.f64 if self.has_float64 else info.int64)

    @cached_property
    def _for_lowering(self) -> tuple[str, list[str], str]:
        """What is lowered, the functions that are only signatures there, and the rest of the text.

        Lowering knows less WGSL than a user may write, so it gets no more than it has to.
        """
        wanted = [x.name.text for x in self.declarations if self.is_wide(x) or not x.name.line]
        shown: dict[str, list[Token]] = {}
        emitted = {x.name.text: own for x, own in zip(self.declarations, self._tokens, strict=True)}
        stubs = []
        for name in wanted:
            if name not in shown:
                declaration, shown[name] = self._by_name[name], emitted[name]
                if declaration.keyword == "fn" and not self.is_wide(declaration):
                    header = list(_bare(declaration.tokens[: declaration.find("{")]))
                    shown[name] = [*header, *made("{}")]
                    stubs.append(name)
                wanted += self._named_in(shown[name])
        rest = [
            text
            for x, text in zip(self.declarations, self._texts, strict=True)
            if x.keyword != "const_assert" and (x.name.text not in shown or x.name.text in stubs)
        ]
        return "\n".join([*map(text_of, shown.values()), ""]), stubs, "\n".join([*rest, ""])


def linked(kernel: str, modules: Iterable[Module], *, int64: bool) -> str:
    """A kernel's text with users' modules, and what they all need from the library."""
    return library.link("\n".join([*[module.text for module in modules], kernel]), int64=int64)


def lowered(
    kernel: str, modules: Iterable[Module], operations: UserOperations | None = None
) -> str:
    """The same with no 64-bit type. What it then needs from the library is not linked yet."""
    parts = [module._for_lowering for module in modules]
    source = "\n".join([*[shown for shown, *_ in parts], kernel])
    lowering = Lowering(library.link(source, int64=False))
    if parts:
        lowering.operations = operations or UserOperations()
    text = lowering.module()
    for _, stubs, rest in parts:
        for name in stubs:
            text = re.sub(rf"^fn {name}\([^{{]*\{{\s*\}}", "", text, count=1, flags=re.MULTILINE)
        text += rest
    return text
