"""The set functions. Unique values come sorted, and each NaN is distinct."""

from typing import Any, NamedTuple

import numpy as np

from xgpu._api.array import Array
from xgpu._api.operands import as_array, compute, converted, promote
from xgpu._api.ordering.searching import comparable
from xgpu._compiler.expression import Node, call, compare
from xgpu._compiler.map import evaluate, reshape
from xgpu._compiler.view import View
from xgpu._primitives.order.search import contains
from xgpu._primitives.order.sort import sort
from xgpu._primitives.order.unique import unique
from xgpu._runtime.dtypes import INT64


class UniqueAllResult(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCountsResult(NamedTuple):
    values: Array
    counts: Array


class UniqueInverseResult(NamedTuple):
    values: Array
    inverse_indices: Array


def _unique(op: str, x: Array, fields: tuple[str, ...]) -> tuple[Array, ...]:
    def host(array: Any) -> tuple[Any, ...]:
        found = np.unique_all(array)
        return tuple(getattr(found, field) for field in fields)

    return compute(op, lambda view: unique(view, fields), host, as_array(op, x))


def unique_all(x: Array, /) -> UniqueAllResult:
    """The distinct values, where each first occurs, which one each element is, and their counts."""
    return UniqueAllResult(*_unique("unique_all", x, UniqueAllResult._fields))


def unique_counts(x: Array, /) -> UniqueCountsResult:
    """The distinct values, and how often each occurs."""
    return UniqueCountsResult(*_unique("unique_counts", x, UniqueCountsResult._fields))


def unique_inverse(x: Array, /) -> UniqueInverseResult:
    """The distinct values, and the indices into them that rebuild `x`."""
    return UniqueInverseResult(*_unique("unique_inverse", x, UniqueInverseResult._fields))


def unique_values(x: Array, /) -> Array:
    """The distinct values."""
    return _unique("unique_values", x, ("values",))[0]


def isin(x1: Array | int, x2: Array | int, /, *, invert: bool = False) -> Array:
    """Whether each element of `x1` equals some element of `x2`; with `invert`, none."""
    elements, members = comparable("isin", x1, x2)
    dtype = promote(elements.device, elements.dtype, members.dtype)
    # Signed integers and uint64 have no exact common dtype, but agree only below 2^63.
    across_signs = dtype.kind == "f" and {elements.dtype.kind, members.dtype.kind} == {"i", "u"}
    dtype = INT64 if across_signs else dtype

    def kernel(values: View, others: View) -> View:
        found: Node = contains(sort(reshape(others, (others.size,))), values)
        if across_signs:
            found = call("logical_and", found, compare("greater_equal", values, np.int64(0)))
        if invert:
            found = call("logical_not", found)
        return found if isinstance(found, View) else evaluate(values.gpu, found, values.shape)

    def host(values: Any, others: Any) -> Any:
        return np.isin(values, others[others >= 0] if across_signs else others, invert=invert)

    return compute(
        "isin", kernel, host, *[converted("isin", x, dtype) for x in (elements, members)]
    )
