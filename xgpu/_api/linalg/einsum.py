"""Einstein summation, as a sequence of matrix products.

All that follows from the subscripts and the shapes is worked out once, and kept as a function of
the operands.
"""

from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from math import prod
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from xgpu._api.array import Array
from xgpu._api.checks import Casting, integers, require_cast, require_casting
from xgpu._api.layouts import checked_order, in_order
from xgpu._api.linalg.products import matmul
from xgpu._api.linalg.subscripts import LETTERS, Label, extents_of, from_sublists, labels_of
from xgpu._api.manipulation.reshaping import c_order_copy
from xgpu._api.operands import as_arrays, converted, widened
from xgpu._api.outputs import into
from xgpu._api.promotion import promote
from xgpu._api.statistics import reductions
from xgpu._compiler.view import View
from xgpu._engine.devices import narrow
from xgpu._runtime.dtypes import FLOAT16, DType, Shape, canonical_dtype

Optimize: TypeAlias = bool | str | Sequence[Any] | None
_Maker: TypeAlias = Callable[[Sequence[Array]], Array]
_Path: TypeAlias = tuple[tuple[int, ...], ...]
# A search of NumPy's, and its limit on the size of a partial result if that is not the default.
_Search: TypeAlias = str | tuple[str, int]

_UNLIMITED = ("greedy", 1 << 62)
_shape_of, _dtype_of = attrgetter("_layout.shape"), attrgetter("_layout.dtype")


class _Term(NamedTuple):
    """An operand, or a partial result."""

    make: _Maker
    shape: Shape
    axes: dict[Label, tuple[int, ...]]
    """A label of several axes stands for their diagonal. Axes of extent 1 have none."""


def _term(make: _Maker, labels: Sequence[Label], shape: Shape) -> _Term:
    axes: dict[Label, tuple[int, ...]] = {}
    for axis, label in enumerate(labels):
        if shape[axis] != 1:
            axes[label] = (*axes.get(label, ()), axis)
    return _Term(make, shape, axes)


def _regrouped(view: View, groups: tuple[tuple[int, ...], ...]) -> View:
    """An axis for each group: the diagonal of the group's axes, or a new one if it is empty."""
    shape = [view.shape[group[0]] if group else 1 for group in groups]
    return view.restride(shape, [sum(view.strides[axis] for axis in group) for group in groups])


def _arranged(term: _Term, labels: Sequence[Label]) -> _Maker:
    """With its axes in this order, and extent 1 for the labels that it lacks."""
    make, groups = term.make, tuple([term.axes.get(label, ()) for label in labels])
    if groups == tuple([() if n == 1 else (axis,) for axis, n in enumerate(term.shape)]):
        return make
    return lambda arrays: make(arrays)._viewed(_regrouped, groups)


def _reshaped(make: _Maker, shape: Shape, wanted: Shape) -> _Maker:
    def reshaped(arrays: Sequence[Array]) -> Array:
        x = make(arrays)
        view: Array | None = x._viewed(View.reshaped, wanted)
        return c_order_copy("einsum", x, wanted) if view is None else view

    return make if shape == wanted else reshaped


class _Planner:
    def __init__(self, extents: dict[Label, int]) -> None:
        self._extents = extents

    def _shape(self, labels: Collection[Label]) -> Shape:
        return tuple([self._extents[label] for label in labels])

    def summed(self, term: _Term, kept: Collection[Label]) -> _Term:
        axes = tuple([axis for axis, label in enumerate(term.axes) if label not in kept])
        if not axes:
            return term
        make, labels = _arranged(term, list(term.axes)), [x for x in term.axes if x in kept]

        def total(arrays: Sequence[Array]) -> Array:
            x = make(arrays)
            return reductions.sum(x, axis=axes, dtype=x._layout.dtype)

        return _term(total, labels, self._shape(labels))

    def _matrices(self, term: _Term, batch: list[Label], *sides: list[Label]) -> _Maker:
        labels = [*batch, *sides[0], *sides[1]]
        wanted = (*self._shape(batch), *[prod(self._shape(side)) for side in sides])
        return _reshaped(_arranged(term, labels), self._shape(labels), wanted)

    def _product(self, a: _Term, b: _Term, kept: set[Label]) -> _Term:
        a, b = self.summed(a, {*kept, *b.axes}), self.summed(b, {*kept, *a.axes})
        rows = [label for label in a.axes if label not in b.axes]
        columns = [label for label in b.axes if label not in a.axes]
        batch = [label for label in a.axes if label in b.axes and label in kept]
        inner = [label for label in a.axes if label in b.axes and label not in kept]
        if not inner or not (rows or columns):
            labels = [*a.axes, *columns]
            x, y = _arranged(a, labels), _arranged(b, labels)
            products = _term(lambda arrays: x(arrays) * y(arrays), labels, self._shape(labels))
            return self.summed(products, kept)
        # A product reads C-ordered factors faster than transposed ones.
        if [*a.axes][-1] in rows and [*b.axes][-1] in inner:
            a, b, rows, columns = b, a, columns, rows
        x, y = self._matrices(a, batch, rows, inner), self._matrices(b, batch, inner, columns)
        labels = batch + rows + columns
        shape = (*self._shape(batch), prod(self._shape(rows)), prod(self._shape(columns)))
        make = _reshaped(lambda arrays: matmul(x(arrays), y(arrays)), shape, self._shape(labels))
        return _term(make, labels, self._shape(labels))

    def _all_at_once(self, terms: list[_Term], kept: set[Label]) -> _Term:
        """Multiplies in pairs the terms that NumPy's path leaves in a single step."""
        if len(terms) > 2:
            inputs = [list(term.axes) for term in terms]
            output = [label for label in self._extents if any(label in x for x in inputs)]
            shapes = list(map(self._shape, inputs))
            path = _searched(inputs, shapes, [x for x in output if x in kept], _UNLIMITED)
            if len(path) == 1:
                terms = sorted(terms, key=lambda term: prod(term.shape))
                path = ((0, 1), *[(last, 0) for last in range(len(terms) - 2, 0, -1)])
            return self.along(path, terms, kept)
        return self._product(terms[0], terms[1], kept) if terms[1:] else self.summed(terms[0], kept)

    def along(self, path: _Path, terms: list[_Term], output: Collection[Label]) -> _Term:
        """Each step of the path names terms by position, and puts their product last."""
        for step in path:
            if len(set(step)) < len(step) or not set(step) <= set(range(len(terms))) or not step:
                raise ValueError(
                    f"einsum: the path's step {step} does not fit {len(terms)} operands"
                )
            others = [term for index, term in enumerate(terms) if index not in step]
            kept = set(output).union(*[term.axes for term in others])
            terms = [*others, self._all_at_once([terms[index] for index in step], kept)]
        if len(terms) > 1:
            raise RuntimeError(f"einsum: the path leaves {len(terms)} operands, and not one")
        return self.summed(terms[0], output)


def _searched(
    inputs: Sequence[list[Label]], shapes: Sequence[Shape], output: list[Label], search: _Search
) -> _Path:
    if len(inputs) <= 2:
        return (tuple(range(len(inputs))),)
    distinct = dict.fromkeys([label for labels in inputs for label in labels])
    if len(distinct) > len(LETTERS):
        raise ValueError(f"einsum: {len(distinct)} distinct axes; the limit is {len(LETTERS)}")
    letters = dict(zip(distinct, LETTERS, strict=False))
    *left, right = ["".join([letters[label] for label in labels]) for labels in (*inputs, output)]
    operands = [np.broadcast_to(False, shape) for shape in shapes]
    path, _ = np.einsum_path(f"{','.join(left)}->{right}", *operands, optimize=search)
    return tuple(path[1:])


@lru_cache(maxsize=512)
def _plan(subscripts: str, search: _Search, path: _Path | None, *shapes: Shape) -> _Maker:
    inputs, output = labels_of(subscripts, shapes)
    planner = _Planner(extents_of(inputs, shapes))
    terms = [_term(itemgetter(n), inputs[n], shape) for n, shape in enumerate(shapes)]
    if path is None:
        path = _searched(inputs, shapes, output, search)
    return _arranged(planner.along(path, terms, output), output)


def _search_or_path(optimize: Optimize) -> tuple[_Search, _Path | None]:
    match optimize:
        case None | bool():
            return "greedy", None
        case ["einsum_path", *steps]:
            return "greedy", tuple([integers("einsum", "each step", step) for step in steps])
        case str(name):
            search: _Search = name
        case [str(name), int(limit) | float(limit)]:
            search = name, int(limit)
        case _:
            raise TypeError(
                f"einsum: optimize must be a bool, a search or a path, not {optimize!r}"
            )
    if name not in ("greedy", "optimal"):
        raise KeyError(f"einsum: optimize must be 'greedy' or 'optimal', not {name!r}")
    return search, None


def _cast(
    arrays: Sequence[Array], dtype: DTypeLike | None, out: object, casting: Casting
) -> tuple[list[Array], DType]:
    """The operands as they are multiplied, and the dtype of the result."""
    require_casting("einsum", casting)
    device = arrays[0].device
    if dtype is None:
        written = (
            [canonical_dtype("einsum", out.dtype)] if isinstance(out, Array | np.ndarray) else []
        )
        dtype = promote(device, *{x.dtype for x in arrays}, *written)
    wanted = narrow(device, canonical_dtype("einsum", dtype))
    for x in arrays:
        require_cast("einsum", x.dtype, wanted, casting)
    cast = [converted("einsum", x, wanted) for x in arrays]
    return [widened("einsum", x) for x in cast] if len(cast) > 1 else cast, wanted


def einsum(
    *operands: Any,
    out: Array | None = None,
    dtype: DTypeLike | None = None,
    order: str | None = "K",
    casting: Casting = "unsafe",
    optimize: Optimize = True,
) -> Array:
    """Einstein summation: subscripts such as "ij,jk->ik", and then the arrays that they label.

    Labels that the output lacks are summed over. With no "->", the output has those that occur
    once, in alphabetical order. Each array may instead be followed by a list of integer labels.
    It is computed in `dtype`, by default one that holds the arrays and `out`, which takes the
    result. `casting` is the rule for both, and unlike NumPy's allows any cast by default. `order`
    is the layout of the result.

    Arrays are contracted in pairs, in the order that `einsum_path` finds by the search `optimize`,
    or along a path that it gave. Unlike in NumPy, False too means the search "greedy".

    >>> print(xp.einsum("ij,j->i", [[1, 2], [3, 4]], [10, 1]))
    [12 34]
    """
    if not operands[1:]:
        raise ValueError("einsum: expected subscripts and at least one operand")
    is_text = isinstance(operands[0], str)
    subscripts, arrays = (operands[0], operands[1:]) if is_text else from_sublists(operands)
    if {*map(type, arrays)} != {Array}:
        arrays = as_arrays("einsum", *arrays)
    search, path = ("greedy", None) if optimize is True else _search_or_path(optimize)
    make = _plan(subscripts, search, path, *map(_shape_of, arrays))
    wanted = arrays[0]._layout.dtype
    is_plain = out is None and dtype is None and casting == "unsafe" and wanted != FLOAT16
    if is_plain and {*map(_dtype_of, arrays)} == {wanted}:
        result = make(arrays)
    else:
        arrays, wanted = _cast(arrays, dtype, out, casting)
        result = converted("einsum", make(arrays), wanted)
    if not result._layout.shape:
        result = result if result._layout.is_scalar else result[()]
    elif result is arrays[0]:
        result = result[...]
    if order != "K":
        letter = checked_order("einsum", order)
        if letter == "A":
            letter = "F" if all(x.flags.f_contiguous for x in arrays) else "C"
        result = in_order("einsum", result, letter)
    return result if out is None else into("einsum", out, result, casting)


def einsum_path(*operands: Any, optimize: Optimize = "greedy") -> tuple[list[Any], str]:
    """An order of contraction for `einsum(*operands, optimize=path)`, and a report of its cost.

    `optimize` is "greedy" or "optimal". It is NumPy's search, which looks only at the shapes.
    """
    shaped = [np.broadcast_to(False, x.shape) if isinstance(x, Array) else x for x in operands]
    return np.einsum_path(*shaped, optimize=optimize)
