"""Einstein summation, as a sequence of matrix products."""

import itertools
import re
import string
from collections import Counter
from collections.abc import Sequence
from math import prod
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from xgpu._api.array import Array
from xgpu._api.checks import integer, one_of
from xgpu._api.linalg import products
from xgpu._api.operands import as_arrays, widened
from xgpu._api.outputs import into
from xgpu._api.promotion import promote
from xgpu._api.statistics import reductions
from xgpu._runtime.dtypes import FLOAT16

# A letter, or the negative position of an axis under the ellipsis.
_Label: TypeAlias = str | int
_LETTERS = string.ascii_uppercase + string.ascii_lowercase
_SUBSCRIPTS = re.compile(r"([A-Za-z]*)(\.\.\.)?([A-Za-z]*)")


class _Term(NamedTuple):
    array: Array
    labels: list[_Label]

    def arranged(self, labels: Sequence[_Label]) -> Array:
        """A view with its axes in this order, and extent 1 for the labels that it lacks."""
        view = self.array._view
        axes = dict(zip(self.labels, zip(view.shape, view.strides, strict=True), strict=True))
        chosen = [axes.get(label, (1, 0)) for label in labels]
        return self.array._viewing(view.restride([n for n, _ in chosen], [s for _, s in chosen]))


def _from_sublists(arguments: Sequence[Any]) -> tuple[str, Sequence[Any]]:
    """The subscripts and operands of the form `einsum(a, [0, 1], b, [1, 2], [0, 2])`."""

    def letter(item: Any) -> str:
        if item is Ellipsis:
            return "..."
        if not 0 <= integer("einsum", "a subscript", item) < len(_LETTERS):
            raise ValueError(f"einsum: subscript {item} is not from 0 to {len(_LETTERS) - 1}")
        return _LETTERS[item]

    text = ",".join("".join(map(letter, sublist)) for sublist in arguments[1::2])
    if len(arguments) % 2:
        text += "->" + "".join(map(letter, arguments[-1]))
    return text, arguments[: len(arguments) // 2 * 2 : 2]


def _split(text: str) -> tuple[str, bool, str]:
    match = _SUBSCRIPTS.fullmatch(text)
    if match is None:
        raise ValueError(f"einsum: {text!r} is not letters with at most one '...'")
    return match[1], bool(match[2]), match[3]


def _input_labels(text: str, x: Array) -> list[_Label]:
    before, ellipsis, after = _split(text)
    spare = x.ndim - len(before) - len(after)
    if spare < 0 or (spare and not ellipsis):
        raise ValueError(f"einsum: subscripts {text!r} do not match shape {x.shape}")
    return [*before, *range(-spare, 0), *after]


def _output_labels(text: str | None, inputs: list[list[_Label]]) -> list[_Label]:
    counts = Counter(itertools.chain(*inputs))
    unnamed = sorted(label for label in counts if isinstance(label, int))
    if text is None:
        return [*unnamed, *sorted(c for c in counts if isinstance(c, str) and counts[c] == 1)]
    before, ellipsis, after = _split(text)
    if unnamed and not ellipsis:
        raise ValueError(f"einsum: the output {text!r} needs '...' for the unnamed axes")
    labels: list[_Label] = [*before, *unnamed, *after]
    if len(set(labels)) < len(labels) or not counts.keys() >= set(labels):
        raise ValueError(f"einsum: the output {text!r} must have distinct letters of the inputs")
    return labels


def _extents(terms: Sequence[_Term]) -> dict[_Label, int]:
    extents: dict[_Label, int] = {}
    for x, labels in terms:
        own: dict[_Label, int] = {}
        for label, extent in zip(labels, x.shape, strict=True):
            known = extents.get(label, 1)
            if own.setdefault(label, extent) != extent or (
                known != extent and 1 not in (known, extent)
            ):
                name = label if isinstance(label, str) else "..."
                raise ValueError(f"einsum: subscript {name!r} has extents {known} and {extent}")
            extents[label] = extent if known == 1 else known
    return extents


def _distinct(term: _Term) -> _Term:
    """The diagonal along each repeated label, without the axes of extent 1, which broadcast."""
    view = term.array._view
    extents: dict[_Label, int] = {}
    strides: Counter[_Label] = Counter()
    for label, extent, stride in zip(term.labels, view.shape, view.strides, strict=True):
        if extent != 1:
            extents[label] = extent
            strides[label] += stride
    diagonal = view.restride(extents.values(), strides.values())
    return _Term(term.array._viewing(diagonal), list(extents))


def _summed(term: _Term, kept: set[_Label]) -> _Term:
    axes = [axis for axis, label in enumerate(term.labels) if label not in kept]
    if not axes:
        return term
    total = reductions.sum(term.array, axis=axes, dtype=term.array.dtype)
    return _Term(total, [label for label in term.labels if label in kept])


def _contracted(a: _Term, b: _Term, kept: set[_Label], extents: dict[_Label, int]) -> _Term:
    a, b = _summed(a, kept | set(b.labels)), _summed(b, kept | set(a.labels))
    rows = [label for label in a.labels if label not in b.labels]
    columns = [label for label in b.labels if label not in a.labels]
    batch = [label for label in a.labels if label in b.labels and label in kept]
    inner = [label for label in a.labels if label in b.labels and label not in kept]
    if not inner or not (rows or columns):
        labels = a.labels + columns
        return _summed(_Term(a.arranged(labels) * b.arranged(labels), labels), kept)

    def matrices(term: _Term, *groups: list[_Label]) -> Array:
        shape = [extents[label] for label in batch]
        shape += [prod(extents[label] for label in group) for group in groups]
        return term.arranged([*batch, *itertools.chain(*groups)]).reshape(shape)

    labels = batch + rows + columns
    product = products.matmul(matrices(a, rows, inner), matrices(b, inner, columns))
    return _Term(product.reshape([extents[label] for label in labels]), labels)


def _contract_cheapest(
    terms: list[_Term], output: list[_Label], extents: dict[_Label, int]
) -> list[_Term]:
    """Replace the pair whose product takes the fewest operations by that product."""

    def cost(pair: tuple[int, int]) -> tuple[bool, int]:
        first, second = (set(terms[index].labels) for index in pair)
        is_outer = bool(first and second and not first & second)
        return is_outer, prod(extents[label] for label in first | second)

    pair = min(itertools.combinations(range(len(terms)), 2), key=cost)
    others = [term for index, term in enumerate(terms) if index not in pair]
    kept = set(output).union(*[term.labels for term in others])
    return [*others, _contracted(terms[pair[0]], terms[pair[1]], kept, extents)]


def _contract_along(
    path: Sequence[Any], terms: list[_Term], output: list[_Label], extents: dict[_Label, int]
) -> list[_Term]:
    """Each step of the path names terms by position, and puts their product last."""
    for step in path:
        if len(set(step)) < len(step) or not set(step) <= set(range(len(terms))) or not step:
            raise ValueError(f"einsum: the path's step {step} does not fit {len(terms)} operands")
        chosen = [terms[index] for index in step]
        terms = [term for index, term in enumerate(terms) if index not in step]
        needed = [*output, *itertools.chain(*[term.labels for term in terms])]
        while len(chosen) > 1:
            chosen = _contract_cheapest(chosen, needed, extents)
        terms += chosen
    return terms


def einsum(
    *operands: Any,
    out: Any = None,
    dtype: Any = None,
    order: Any = "K",
    casting: Any = "unsafe",
    optimize: Any = True,
) -> Array:
    """Einstein summation: subscripts such as "ij,jk->ik", and then the arrays that they label.

    Labels that the output lacks are summed over. With no "->", the output has those that occur
    once, in alphabetical order. Each array may instead be followed by a list of integer labels.
    It is computed in `dtype`, by default one that holds the arrays and `out`, which takes the
    result. `casting` is the rule for both.

    Unlike NumPy, it allows any cast by default, and chooses the layout whatever `order` is. Arrays
    are contracted in pairs, the cheapest first, unless `optimize` is a path from `einsum_path`.

    >>> print(xp.einsum("ij,j->i", [[1, 2], [3, 4]], [10, 1]))
    [12 34]
    """
    if len(operands) < 2:
        raise ValueError("einsum: expected subscripts and at least one operand")
    one_of("einsum", "order", order, ("K", "C", "F", "A", None))
    is_text = isinstance(operands[0], str)
    subscripts, given = (operands[0], operands[1:]) if is_text else _from_sublists(operands)
    arrays = as_arrays("einsum", *given)
    left, arrow, right = subscripts.replace(" ", "").partition("->")
    if left.count(",") + 1 != len(arrays):
        raise ValueError(f"einsum: subscripts {subscripts!r} do not match {len(arrays)} operands")
    inputs = list(map(_input_labels, left.split(","), arrays))
    output = _output_labels(right if arrow else None, inputs)
    extents = _extents(list(map(_Term, arrays, inputs)))

    if dtype is None:
        written = [out.dtype] if isinstance(out, Array | np.ndarray) else []
        dtype = promote(arrays[0].device, *{x.dtype for x in arrays}, *written)
    if any(x.dtype != dtype for x in arrays):
        arrays = products.cast_operands("einsum", arrays, dtype, casting)
    is_half_product = len(arrays) > 1 and arrays[0].dtype == FLOAT16
    if is_half_product:
        arrays = [widened("einsum", x) for x in arrays]
    terms = list(map(_distinct, map(_Term, arrays, inputs)))
    if isinstance(optimize, list | tuple) and optimize[0] == "einsum_path":
        terms = _contract_along(optimize[1:], terms, output, extents)
    while len(terms) > 1:
        terms = _contract_cheapest(terms, output, extents)
    result = _summed(terms[0], set(output)).arranged(output)
    return into("einsum", out, result.astype(FLOAT16) if is_half_product else result, casting)


def einsum_path(*operands: Any, optimize: Any = "greedy") -> tuple[list[Any], str]:
    """An order of contraction for `einsum(*operands, optimize=path)`, and a report of its cost.

    `optimize` is "greedy" or "optimal". It is NumPy's search, which looks only at the shapes.
    """
    shaped = [np.broadcast_to(False, x.shape) if isinstance(x, Array) else x for x in operands]
    return np.einsum_path(*shaped, optimize=optimize)
