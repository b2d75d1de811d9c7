"""WGSL's comments and tokens, and edits to its text."""

import re
from collections.abc import Iterable
from itertools import accumulate
from typing import TypeAlias

from xgpu._runtime.errors import KernelError

LINE_BREAKS = "\n\v\f\r\x85\u2028\u2029"
BLANKS = f"{LINE_BREAKS} \t\u200e\u200f"
# A name may hold any character beyond ASCII here. wgpu knows which of those are letters.
NAME = rf"[^\x00-/:-@\[-^`{{-\x7f\ud800-\udfff{BLANKS}]+"
TOKEN = re.compile(
    r"([(),;{}:]|0[xX][0-9a-fA-F.]*(?:[pP][-+]?[0-9]+)?[a-z]*"
    r"|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?[a-z]*"
    rf"|{NAME}|->|\+\+|--|&&|\|\||(?:<<|>>|[-+*/%&|^<>=!])=?|[^{BLANKS}])"
)
OPEN, CLOSE = "template <", "template >"
"""Stand for the angle brackets of a template list, as in `vec2<f32>`, among the tokens."""

_COMMENT = re.compile(rf"/(?:/[^{LINE_BREAKS}]*|\*)")
_COMMENT_MARK = re.compile(r"/\*|\*/")
_CLOSERS = (">", ">>", ">=", ">>=")
_MARKS = frozenset(["<", "(", "[", ")", "]", "&&", "||", ";", "{", ":", "=", *_CLOSERS])

Edit: TypeAlias = tuple[int, int, str]
"""The start and the end of a part of a text, and what replaces it."""


class SourceError(KernelError):
    """A mistake at an offset of the text that was being read."""

    def __init__(self, reason: str, at: int = 0) -> None:
        super().__init__(reason)
        self.at = at


def without_comments(source: str, *, keep_offsets: bool = False) -> str:
    pieces, at = list[str](), 0
    while comment := _COMMENT.search(source, at):
        start, end = comment.span()
        depth = int(comment[0] == "/*")
        while depth:
            mark = _COMMENT_MARK.search(source, end)
            if mark is None:
                raise SourceError("this comment is never closed", start)
            depth, end = depth + (1 if mark[0] == "/*" else -1), mark.end()
        pieces += source[at:start], " " * (end - start if keep_offsets else 1)
        at = end
    return "".join([*pieces, source[at:]])


def tokens_of(source: str) -> tuple[list[str], list[int], list[int]]:
    """The tokens of a source with no comments, and their starts and ends. The last is empty."""
    pieces = TOKEN.split(source)
    offsets = list(accumulate(map(len, pieces)))
    tokens, starts, ends = [*pieces[1::2], ""], offsets[::2], [*offsets[1::2], len(source)]
    # This is the specification's discovery of template lists.
    pending: list[tuple[int, int]] = []
    depth = 0
    for index, token in enumerate(tokens):
        if token not in _MARKS:
            continue
        if token == "<":
            if tokens[index - 1].isidentifier():
                pending.append((index, depth))
        elif token in "([":
            depth += 1
        elif token in ";{:=":
            pending.clear()
        elif token not in _CLOSERS:
            while pending and pending[-1][1] >= depth:
                pending.pop()
            depth -= token in ")]"
        elif pending and pending[-1][1] == depth:
            tokens[pending.pop()[0]], tokens[index] = OPEN, CLOSE
            if token != ">":
                tokens.insert(index + 1, token[1:])
                starts.insert(index + 1, starts[index] + 1)
                ends.insert(index, starts[index] + 1)
    return tokens, starts, ends


def ordered(edits: Iterable[Edit]) -> list[Edit]:
    """The edits sorted by position. One that lies inside another is dropped."""
    kept: list[Edit] = []
    for edit in sorted(edits, key=lambda x: (x[0], x[1] > x[0], -x[1])):
        if not kept or edit[0] >= kept[-1][1]:
            kept.append(edit)
    return kept


def edited(text: str, edits: Iterable[Edit], start: int = 0, end: int | None = None) -> str:
    """`text[start:end]`, with some edits."""
    pieces: list[str] = []
    for first, last, replacement in ordered(edits):
        pieces += text[start:first], replacement
        start = last
    return "".join([*pieces, text[start:end]])
