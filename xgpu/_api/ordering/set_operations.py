"""NumPy's operations on two arrays as sets of their elements. NaN equals nothing."""

from typing import Literal, overload

from numpy.typing import ArrayLike

from xgpu._api.array import Array
from xgpu._api.indexing.advanced import take
from xgpu._api.manipulation.concatenation import joined
from xgpu._api.manipulation.reshaping import flattened
from xgpu._api.operands import as_arrays, converted, promoted
from xgpu._api.ordering.searching import flatnonzero, searchsorted
from xgpu._api.ordering.sets import differ_in_sign, isin, unique
from xgpu._api.ordering.sorting import sort
from xgpu._runtime.dtypes import INT64

__all__ = ["in1d", "intersect1d", "setdiff1d", "setxor1d", "union1d"]


def _as_set(op: str, x: Array, assume_unique: bool) -> Array:
    return flattened(op, x) if assume_unique else unique(x)


def in1d(
    ar1: ArrayLike,
    ar2: ArrayLike,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: str | None = None,
) -> Array:
    """The flattened mask of `isin`, with its arguments. NumPy had it until version 2.4."""
    return flattened("in1d", isin(ar1, ar2, assume_unique, invert, kind=kind))


def union1d(ar1: ArrayLike, ar2: ArrayLike) -> Array:
    """The sorted distinct values that are in `ar1` or in `ar2`."""
    return unique(joined("union1d", [ar1, ar2], None))


@overload
def intersect1d(
    ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = ..., return_indices: Literal[False] = ...
) -> Array: ...
@overload
def intersect1d(
    ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = ..., return_indices: Literal[True] = ...
) -> tuple[Array, Array, Array]: ...
def intersect1d(
    ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False, return_indices: bool = False
) -> Array | tuple[Array, Array, Array]:
    """The sorted distinct values that are both in `ar1` and in `ar2`.

    With `return_indices`, a tuple of those and their first places in each flattened array. The
    hint `assume_unique` has no effect. Signed integers and uint64 are compared exactly, and give
    int64.

    >>> xp.intersect1d([3, 1, 3, 2], [2, 3, 4]).tolist()
    [2, 3]
    """
    op = "intersect1d"
    first, second = as_arrays(op, ar1, ar2)
    across_signs = differ_in_sign(first, second)
    if across_signs:
        first, second = (converted(op, x, INT64) for x in (first, second))
    first, second = promoted(op, first, second)

    def shared(values: Array, others: Array) -> Array:
        found = isin(values, others)
        # A uint64 from 2^63 has become negative, and equals nothing.
        return found & (values >= 0) if across_signs else found

    if not return_indices:
        values = unique(first)
        return values[shared(values, second)]
    (values, places), (others, other_places) = unique(first, True), unique(second, True)
    kept = flatnonzero(shared(values, others))
    common = values[kept]
    return common, places[kept], take(other_places, searchsorted(others, common), mode="clip")


def setdiff1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Array:
    """The sorted distinct values of `ar1` that are not in `ar2`.

    With `assume_unique`, the elements of `ar1` are kept as they come.

    >>> xp.setdiff1d([3, 1, 3, 2], [2]).tolist()
    [1, 3]
    """
    first, second = as_arrays("setdiff1d", ar1, ar2)
    values = _as_set("setdiff1d", first, assume_unique)
    return values[isin(values, second, invert=True)]


def setxor1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Array:
    """The sorted distinct values that are in just one of `ar1` and `ar2`.

    `assume_unique` promises that neither repeats a value, which saves two sorts.
    """
    op = "setxor1d"
    both = sort(joined(op, [_as_set(op, x, assume_unique) for x in as_arrays(op, ar1, ar2)], 0))
    if not both.size:
        return both
    differs = joined(op, [True, both[1:] != both[:-1], True], None)
    return both[differs[1:] & differs[:-1]]
