"""Reads the subscripts of `einsum`, and checks them against the operands' shapes."""

import itertools
import re
import string
from collections import Counter
from collections.abc import Sequence
from typing import Any, TypeAlias

from xgpu._api.checks import integer
from xgpu._runtime.dtypes import Shape

# A letter, or the negative position of an axis under the ellipsis.
Label: TypeAlias = str | int
LETTERS = string.ascii_uppercase + string.ascii_lowercase
_SUBSCRIPTS = re.compile(r"([A-Za-z]*)(\.\.\.)?([A-Za-z]*)")


def from_sublists(arguments: Sequence[Any]) -> tuple[str, Sequence[Any]]:
    """The subscripts and operands of the form `einsum(a, [0, 1], b, [1, 2], [0, 2])`."""

    def letter(item: Any) -> str:
        if item is Ellipsis:
            return "..."
        if not 0 <= integer("einsum", "a subscript", item) < len(LETTERS):
            raise ValueError(f"einsum: subscript {item} is not from 0 to {len(LETTERS) - 1}")
        return LETTERS[item]

    text = ",".join("".join(map(letter, sublist)) for sublist in arguments[1::2])
    if len(arguments) % 2:
        text += "->" + "".join(map(letter, arguments[-1]))
    return text, arguments[: len(arguments) // 2 * 2 : 2]


def _split(text: str) -> tuple[str, bool, str]:
    match = _SUBSCRIPTS.fullmatch(text)
    if match is None:
        raise ValueError(f"einsum: {text!r} is not letters with at most one '...'")
    return match[1], bool(match[2]), match[3]


def _input_labels(text: str, shape: Shape) -> list[Label]:
    before, ellipsis, after = _split(text)
    spare = len(shape) - len(before) - len(after)
    if spare < 0 or (spare and not ellipsis):
        raise ValueError(f"einsum: subscripts {text!r} do not match shape {shape}")
    return [*before, *range(-spare, 0), *after]


def _output_labels(text: str | None, inputs: list[list[Label]]) -> list[Label]:
    counts = Counter(itertools.chain(*inputs))
    unnamed = sorted(label for label in counts if isinstance(label, int))
    if text is None:
        return [*unnamed, *sorted(c for c in counts if isinstance(c, str) and counts[c] == 1)]
    before, ellipsis, after = _split(text)
    if unnamed and not ellipsis:
        raise ValueError(f"einsum: the output {text!r} needs '...' for the unnamed axes")
    labels: list[Label] = [*before, *unnamed, *after]
    if len(set(labels)) < len(labels) or not counts.keys() >= set(labels):
        raise ValueError(f"einsum: the output {text!r} must have distinct letters of the inputs")
    return labels


def labels_of(subscripts: str, shapes: Sequence[Shape]) -> tuple[list[list[Label]], list[Label]]:
    """The label of each axis of each operand, and of the result."""
    left, arrow, right = subscripts.replace(" ", "").partition("->")
    if left.count(",") + 1 != len(shapes):
        raise ValueError(f"einsum: subscripts {subscripts!r} do not match {len(shapes)} operands")
    inputs = list(map(_input_labels, left.split(","), shapes))
    return inputs, _output_labels(right if arrow else None, inputs)


def extents_of(inputs: Sequence[list[Label]], shapes: Sequence[Shape]) -> dict[Label, int]:
    extents: dict[Label, int] = {}
    for labels, shape in zip(inputs, shapes, strict=True):
        own: dict[Label, int] = {}
        for label, extent in zip(labels, shape, strict=True):
            known = extents.get(label, 1)
            if own.setdefault(label, extent) != extent or (
                known != extent and 1 not in (known, extent)
            ):
                name = label if isinstance(label, str) else "..."
                raise ValueError(f"einsum: subscript {name!r} has extents {known} and {extent}")
            extents[label] = extent if known == 1 else known
    return extents
