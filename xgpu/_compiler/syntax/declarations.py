"""The declarations of a module, and the members of a struct or of a function's signature."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from xgpu._compiler.syntax.tokens import Token, closing, separated

Attributes: TypeAlias = dict[str, list[list[Token]]]
"""The arguments of each."""

_NAMED = ("fn", "struct", "alias", "const", "override", "var")
_UNNAMED = ("const_assert", "enable", "requires", "diagnostic")


class Member(NamedTuple):
    attributes: Attributes
    name: Token
    type: list[Token]


class Declaration(NamedTuple):
    attributes: Attributes
    tokens: list[Token]
    """From its keyword to its end."""

    @property
    def keyword(self) -> str:
        return self.tokens[0].text

    def find(self, *texts: str) -> int:
        """The position of the first of some tokens, or else of the last token."""
        found = (index for index, token in enumerate(self.tokens) if token.text in texts)
        return next(found, len(self.tokens) - 1)

    @property
    def _name_position(self) -> int:
        qualified = self.keyword == "var" and self.tokens[1].text == "<"
        return min(self.find(">") + 1, len(self.tokens) - 1) if qualified else 1

    @property
    def name(self) -> Token:
        """Its keyword, if it has none."""
        return self.tokens[self._name_position if self.keyword in _NAMED else 0]

    @property
    def space(self) -> list[str]:
        """Of a variable: its address space, and its access mode if that is given."""
        return [token.text for token in self.tokens[2 : self._name_position - 1 : 2]]

    @property
    def type(self) -> list[Token]:
        """That of a variable or a constant, or a function's result; empty if none is written."""
        if self.keyword == "fn":
            return attributed(self.tokens[closing(self.tokens, 2) + 2 : self.find("{")])[1]
        return self.tokens[self._name_position + 2 : self.find("=")]

    @property
    def value(self) -> list[Token]:
        """What follows the `=`."""
        return self.tokens[self.find("=") + 1 : -1]

    @property
    def members(self) -> list[Member]:
        """A struct's fields, or a function's parameters."""
        end = closing(self.tokens, 2) if self.keyword == "fn" else -1
        parts = map(attributed, separated(self.tokens[3:end], types=True))
        return [Member(attributes, rest[0], rest[2:]) for attributes, rest in parts]


def attributed(tokens: Sequence[Token]) -> tuple[Attributes, list[Token]]:
    """The attributes with which some tokens start, and the other tokens."""
    attributes: Attributes = {}
    at = 0
    while at + 2 < len(tokens) and tokens[at].text == "@":
        end = closing(tokens, at + 2) if tokens[at + 2].text == "(" else at + 1
        attributes[tokens[at + 1].text] = separated(tokens[at + 3 : end])
        at = end + 1
    return attributes, list(tokens[at:])


def _declaration(tokens: Sequence[Token]) -> Declaration:
    attributes, rest = attributed(tokens)
    first = (rest or tokens)[0]
    if first.text not in _NAMED + _UNNAMED:
        raise first.error(f"expected a declaration, found `{first.written}`")
    return Declaration(attributes, rest)


def _split_assignments(tokens: Sequence[Token]) -> list[Token]:
    """In `var a: vec2<f32>= ...`, a type ends inside a token."""
    ends = (i for i, token in enumerate(tokens) if token.text in ("=", ">=", ">>=", "{"))
    at = next(ends, 0)
    if not tokens[at].text.startswith(">"):
        return list(tokens)
    return [*tokens[:at], *tokens[at].replaced(" ".join(tokens[at].text)), *tokens[at + 1 :]]


def declarations_of(tokens: Sequence[Token]) -> list[Declaration]:
    declarations, start = [], 0
    braces: list[Token] = []
    for index, token in enumerate(tokens):
        if token.text == "{":
            braces.append(token)
        elif token.text == "}":
            if not braces:
                raise token.error("this `}` closes nothing")
            braces.pop()
        if not braces and token.text in (";", "}"):
            if index > start:
                declarations.append(_declaration(_split_assignments(tokens[start : index + 1])))
            start = index + 1
    if start < len(tokens):
        _declaration(tokens[start:])
        if braces:
            raise braces[-1].error("this `{` is never closed")
        raise tokens[-1].error("the source ends inside a declaration")
    return declarations
