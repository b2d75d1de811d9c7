"""Cuts a module into its declarations, each of which is read no further than it is needed.

Kernels share most of their declarations, so those of recent texts are kept.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import pairwise

from xgpu._compiler.syntax.parser import parse
from xgpu._compiler.syntax.tokens import NAME, TOKEN, without_comments
from xgpu._compiler.syntax.tree import Node
from xgpu._compiler.syntax.types import SUFFIXES, WIDE

_HEAD = re.compile(rf"\b(?:(?:fn|struct|alias|const|override|var)\s|var\s*<[^>]*>)\s*({NAME})")


class Declaration:
    """Its `names` and `calls` come from its tokens alone, so they may include local names."""

    def __init__(self, text: str) -> None:
        tokens = TOKEN.findall(text)
        distinct = dict.fromkeys(tokens)
        self.text = text
        self.names = [token for token in distinct if token.isidentifier()]
        self.calls = [name for name, following in pairwise(tokens) if following == "("]
        suffixes = {SUFFIXES.get(token[-2:]) for token in distinct if token[0] in "0123456789."}
        self.wide = {scalar for scalar in WIDE if scalar in distinct or scalar in suffixes}
        """The 64-bit types that it spells out."""

    @cached_property
    def tree(self) -> Node:
        return parse(self.text)[0]


declaration_of = lru_cache(maxsize=2048)(Declaration)


def _texts(source: str) -> Iterator[str]:
    """A declaration ends at a `;` outside all braces, or where its braces close."""
    pending, depth = [], 0
    for piece in source.split("}"):
        if not depth:
            head, brace, rest = piece.partition("{")
            *simple, head = head.split(";")
            yield from [f"{text.lstrip()};" for text in simple if text.strip()]
            piece = head.lstrip() + brace + rest
        pending.append(piece)
        depth += piece.count("{") - 1
        if not depth:
            yield "}".join([*pending, ""])
            pending.clear()
    if rest := "}".join(pending):
        yield rest


@lru_cache(maxsize=32)
def texts_of(source: str) -> Mapping[str, str]:
    """The text of each declaration, by its name. One that has no name is its own key."""
    texts = _texts(without_comments(source))
    return {head[1] if (head := _HEAD.search(text)) else text: text for text in texts}


def declarations_of(source: str) -> dict[str, Declaration]:
    return {name: declaration_of(text) for name, text in texts_of(source).items()}
