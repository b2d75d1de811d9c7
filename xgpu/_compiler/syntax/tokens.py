"""WGSL as tokens that remember where they were written."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xgpu._runtime.errors import KernelError

_LEXEME = re.compile(
    r"(?P<blank>\s+|//.*)|/\*"
    r"|0[xX][0-9a-fA-F.]*(?:[pP][-+]?\d+)?\w*"
    r"|(?P<decimal>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?\w*)"
    r"|\w+|->|\+\+|--|&&|\|\||(?:<<|>>|[-+*/%&|^<>=!])=?|\S"
)
_COMMENT_MARK = re.compile(r"/\*|\*/")
_TIGHT_BEFORE, _TIGHT_AFTER = frozenset(",;:.)][<>"), frozenset("([.@<")
_NESTING = {"(": 1, "[": 1, ")": -1, "]": -1}


class Token(NamedTuple):
    text: str
    written: str = ""
    """As the source has it."""
    line: int = 0
    """From 1, as is the column. It is 0 for a token that xgpu made."""
    column: int = 0
    context: str = ""
    """The whole of that line."""
    is_tight: bool = False
    """Whether the next token follows it with no space."""

    def error(self, reason: str) -> KernelError:
        if not self.line:
            return KernelError(reason)
        context = self.context.rstrip()
        lead = self.context[: self.column - 1].lstrip()
        mark = re.sub(r"\S", " ", lead) + "^" * len(self.written)
        place = f"line {self.line}, column {self.column}"
        message = f"{place}: {reason}\n    {context.lstrip()}\n    {mark}"
        return KernelError(message, self.line, self.column)

    def replaced(self, text: str) -> list["Token"]:
        """Other tokens in the place of this one."""
        return [self._replace(text=part.text) for part in tokens_of(text)]


def tokens_of(source: str) -> list[Token]:
    """Without the comments."""
    tokens: list[Token] = []
    comments: list[Token] = []
    for number, line in enumerate(source.split("\n"), 1):
        at = 0
        while found := (_COMMENT_MARK if comments else _LEXEME).search(line, at):
            text, at = found[0], found.end()
            token = Token(text, text, number, found.start() + 1, line)
            if text == "/*":
                comments.append(token)
            elif comments:
                comments.pop()
            elif found.lastgroup == "decimal":
                tokens.append(token._replace(text="0" * (text[0] == ".") + text.replace("E", "e")))
            elif found.lastgroup != "blank":
                tokens.append(token)
    if comments:
        raise comments[0].error("this comment is never closed")
    return tokens


def made(text: str) -> list[Token]:
    """Tokens that belong to no line of a user's."""
    return [token._replace(line=0) for token in tokens_of(text)]


def placed(tokens: Sequence[Token]) -> Iterator[tuple[str, Token]]:
    """Each token, with the space that goes before it. Each statement gets a line of its own."""
    depth, last = 0, None
    for token in tokens:
        depth -= token.text == "}"
        if last is None:
            yield "", token
        elif last.text in (";", "{", "}"):
            yield "\n" + " " * min(depth, 1), token
        else:
            tight = last.is_tight or last.text in _TIGHT_AFTER or token.text in _TIGHT_BEFORE
            yield "" if tight else " ", token
        depth, last = depth + (token.text == "{"), token


def text_of(tokens: Sequence[Token]) -> str:
    return "".join([space + token.text for space, token in placed(tokens)])


def closing(tokens: Sequence[Token], start: int) -> int:
    """Where the bracket at `start` is closed."""
    depth = 0
    for index in range(start, len(tokens)):
        depth += _NESTING.get(tokens[index].text, 0)
        if depth == 0:
            return index
    raise tokens[start].error(f"this `{tokens[start].text}` is never closed")


def separated(tokens: Sequence[Token], *, types: bool = False) -> list[list[Token]]:
    """The parts between the outermost commas. Among `types`, angle brackets nest too."""
    parts: list[list[Token]] = [[]]
    depth = angles = 0
    for token in tokens:
        depth += _NESTING.get(token.text, 0)
        if types and depth == 0:
            angles += {"<": 1, ">": -1, ">>": -2}.get(token.text, 0)
        if token.text == "," and depth == angles == 0:
            parts.append([])
        else:
            parts[-1].append(token)
    return [part for part in parts if part]
