"""Cuts a module into its declarations, each of which is read no further than it is needed.

Kernels share most of their declarations, so those of recent texts are kept.
"""

import re
from collections.abc import Mapping
from functools import cached_property, lru_cache
from itertools import pairwise

from xgpu._compiler.syntax.parser import parse
from xgpu._compiler.syntax.resolver import Scope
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
        suffixes = {SUFFIXES.get(token[-2:]) for token in distinct if token[0] <= "9"}
        self.wide = WIDE & {*distinct, *suffixes}
        """The 64-bit types that it spells out."""

    @cached_property
    def tree(self) -> Node:
        return parse(self.text)[0]

    @cached_property
    def header(self) -> Node:
        """The tree without a function's body, which is quicker to parse."""
        return parse(self.text.partition("{")[0] + "{}")[0] if "fn" in self.names else self.tree


declaration_of = lru_cache(maxsize=2048)(Declaration)


@lru_cache(maxsize=32)
def texts_of(source: str) -> Mapping[str, str]:
    """The text of each declaration, by its name. One that has no name is its own key.

    A declaration ends at a `;` outside all braces, or where its braces close.
    """
    texts, pending, depth = list[str](), "", 0
    for piece in without_comments(source).split("}"):
        if not depth and ";" in (head := piece.partition("{")[0]):
            texts += [f"{text.lstrip()};" for text in head.split(";")[:-1] if text.strip()]
            piece = piece[head.rindex(";") + 1 :]
        pending += piece + "}"
        depth += piece.count("{") - 1
        if not depth:
            texts.append(pending.lstrip())
            pending = ""
    texts += [pending[:-1]] if pending[:-1].strip() else []
    return {found[1] if (found := _HEAD.search(text)) else text: text for text in texts}


def declarations_of(source: str) -> dict[str, Declaration]:
    return {name: declaration_of(text) for name, text in texts_of(source).items()}


def scope_of(declarations: Mapping[str, Declaration], outer: Scope | None = None) -> Scope:
    return Scope(lambda name: declarations[name].header if name in declarations else None, outer)
