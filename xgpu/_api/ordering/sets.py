"""The set functions. Unique values come sorted, and each NaN is distinct."""

from typing import NamedTuple

from xgpu._api.array import Array
from xgpu._api.operands import as_array, bounded, bounded_like, compute, converted
from xgpu._api.ordering.searching import comparable
from xgpu._api.promotion import promote
from xgpu._primitives.order.search import membership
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
    x = as_array(op, x)
    found = dict(zip(fields, compute(op, unique, x, fields), strict=True))
    for field, count in (("indices", x.size), ("inverse_indices", found["values"].size)):
        if field in found:
            bounded(found[field], 0, count - 1)
    bounded_like(found["values"], x)
    return tuple(found.values())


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
    arrays = [converted("isin", x, dtype) for x in (elements, members)]
    return compute("isin", membership, *arrays, across_signs, bool(invert))
