"""The set functions. Unique values come sorted, and each NaN is distinct."""

from typing import Any, NamedTuple

import numpy as np

from xgpu._api.array import Array
from xgpu._api.operands import as_array, as_arrays, compute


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

    return compute(op, None, host, as_array(op, x))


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
    elements, members = as_arrays("isin", x1, x2)
    return compute("isin", None, lambda a, b: np.isin(a, b, invert=invert), elements, members)
