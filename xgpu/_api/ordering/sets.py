"""The distinct values of an array, which come sorted, and membership."""

from typing import Any, Literal, NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike

from xgpu._api.array import Array
from xgpu._api.checks import normalize_axis, one_of
from xgpu._api.creation import from_shape
from xgpu._api.creation.ranges import arange
from xgpu._api.indexing import advanced
from xgpu._api.indexing.facts import extremes_of
from xgpu._api.manipulation import reshaping
from xgpu._api.operands import as_0d, as_array, bounded, bounded_like, bounds_of, compute, converted
from xgpu._api.ordering import sorting
from xgpu._api.ordering.searching import comparable, flatnonzero
from xgpu._api.promotion import promote
from xgpu._compiler.view import next_power_of_two
from xgpu._primitives.order import unique as runs
from xgpu._primitives.order.search import membership, membership_by_table
from xgpu._runtime.dtypes import BOOL, INT64, UINT64

__all__ = ["isin", "unique", "unique_all", "unique_counts", "unique_inverse", "unique_values"]

# Below this size, reading the range of some integers costs more than counting them would save.
_MIN_COUNTED_SIZE = 1 << 16
# Their bits fit the smallest binding.
_MAX_FLAGS = 1 << 30


class UniqueAllResult(NamedTuple):
    """What `unique_all` gives."""

    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCountsResult(NamedTuple):
    """What `unique_counts` gives."""

    values: Array
    counts: Array


class UniqueInverseResult(NamedTuple):
    """What `unique_inverse` gives."""

    values: Array
    inverse_indices: Array


def _narrow_range(op: str, x: Array, limit: int) -> tuple[int, int] | None:
    """The start and the length of a range that holds all of `x`, if it is within a limit."""
    if x.size < _MIN_COUNTED_SIZE or x.dtype.kind not in "iu" or not x.device.is_gpu:
        return None
    bounds = (np.iinfo(x.dtype).min, np.iinfo(x.dtype).max) if x.itemsize == 1 else None
    bounds = bounds or bounds_of(x)
    if bounds is None or bounds[1] - bounds[0] >= limit:
        [bounds] = extremes_of(op, [x])
    span = bounds[1] - bounds[0] + 1
    # Rounding it up lets a few plans serve all data.
    return (bounds[0], next_power_of_two(span)) if span <= limit else None


def _distinct(
    op: str, x: Array, fields: tuple[str, ...], equal_nan: bool = False
) -> dict[str, Array]:
    """At least these fields of `UniqueAllResult`."""
    # The values alone need only a flag for each integer of the range.
    limit = x.size // 4 if fields[1:] else min(4 * x.size, _MAX_FLAGS)
    counted = None if "indices" in fields else _narrow_range(op, x, limit)
    kernel = runs.unique_by_counting if counted else runs.unique
    found = dict(zip(fields, compute(op, kernel, x, fields, *counted or (equal_nan,)), strict=True))
    for field, count in (("indices", x.size), ("inverse_indices", found["values"].size)):
        if field in found:
            bounded(found[field], 0, count - 1)
    bounded_like(found["values"], x)
    if "inverse_indices" in found:
        as_0d(found["inverse_indices"])
    return found


def _fields(op: str, x: Any, fields: tuple[str, ...]) -> list[Array]:
    found = _distinct(op, as_array(op, x), fields)
    return [found[field] for field in fields]


def unique_all(x: ArrayLike, /) -> UniqueAllResult:
    """The sorted distinct `values` of `x`, of which each NaN is one, in a named tuple.

    It also has the `indices` of their first places in the flattened `x`, the `inverse_indices`
    into the values that rebuild `x`, and the `counts` of how often each occurs.
    """
    return UniqueAllResult(*_fields("unique_all", x, UniqueAllResult._fields))


def unique_counts(x: ArrayLike, /) -> UniqueCountsResult:
    """The `values` and the `counts` of `unique_all(x)`, in a named tuple.

    >>> xp.unique_counts([7, 3, 7]).counts.tolist()
    [1, 2]
    """
    return UniqueCountsResult(*_fields("unique_counts", x, UniqueCountsResult._fields))


def unique_inverse(x: ArrayLike, /) -> UniqueInverseResult:
    """The `values` and the `inverse_indices` of `unique_all(x)`, in a named tuple."""
    return UniqueInverseResult(*_fields("unique_inverse", x, UniqueInverseResult._fields))


def unique_values(x: ArrayLike, /) -> Array:
    """The distinct values of `x`, of which each NaN is one. Unlike NumPy's, they come sorted."""
    return _fields("unique_values", x, ("values",))[0]


def _distinct_slices(x: Array, axis: int, fields: tuple[str, ...]) -> dict[str, Array]:
    count, device = x.shape[axis], x.device
    rows = reshaping.reshape(reshaping.moveaxis(x, axis, 0), (count, x.size // (count or 1)))
    order = sorting.lexsort(rows.T[::-1]) if x.size else arange(count, device=device)
    ordered = rows[order]
    # The end counts as the start of one more run.
    is_start = from_shape.ones(count + 1, dtype=BOOL, device=device)
    is_start[1:count] = (ordered[1:] != ordered[:-1]).any(1)
    edges = flatnonzero(is_start)
    first = order[bounded(edges[:-1].copy(), 0, count - 1)]
    found = {"values": advanced.take(x, first, axis), "indices": first}
    if "counts" in fields:
        found["counts"] = edges[1:] - edges[:-1]
    if "inverse_indices" in fields:
        inverse = from_shape.empty(count, dtype=INT64, device=device)
        inverse[order] = is_start[:count].cumsum() - 1
        found["inverse_indices"] = bounded(inverse, 0, first.size - 1)
    return found


@overload
def unique(
    ar: ArrayLike,
    return_index: Literal[False] = ...,
    return_inverse: Literal[False] = ...,
    return_counts: Literal[False] = ...,
    axis: int | None = ...,
    *,
    equal_nan: bool = ...,
    sorted: bool = ...,
) -> Array: ...
@overload
def unique(
    ar: ArrayLike,
    return_index: bool = ...,
    return_inverse: bool = ...,
    return_counts: bool = ...,
    axis: int | None = ...,
    *,
    equal_nan: bool = ...,
    sorted: bool = ...,
) -> tuple[Array, ...]: ...
def unique(
    ar: ArrayLike,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Array | tuple[Array, ...]:
    """The sorted distinct values of `ar`; or a tuple of them and whatever else is asked for.

    Args:
        return_index: Also the index of the first place of each.
        return_inverse: Also the indices into the values that rebuild `ar`.
        return_counts: Also how often each occurs.
        axis: The values are then whole slices along it, ordered by their first difference.
        equal_nan: Whether all NaNs are one value. Slices that hold one are always distinct.
        sorted: The values are sorted either way.

    >>> [part.tolist() for part in xp.unique([7, 3, 7], return_counts=True)]
    [[3, 7], [1, 2]]
    """
    op = "unique"
    x = as_array(op, ar)
    wanted = (True, return_index, return_inverse, return_counts)
    fields = tuple([f for f, flag in zip(UniqueAllResult._fields, wanted, strict=True) if flag])
    along = None if axis is None else normalize_axis(op, axis, x.ndim)
    if along is not None and x.ndim > 1:
        found = _distinct_slices(x, along, fields)
    else:
        found = _distinct(op, x, fields, bool(equal_nan) and x.dtype.kind in "fc")
    return tuple([found[field] for field in fields]) if fields[1:] else found["values"]


def differ_in_sign(x1: Array, x2: Array) -> bool:
    """Whether one is signed and the other uint64, so that no integer dtype holds both."""
    kinds = {x1.dtype.kind, x2.dtype.kind}
    return kinds == {"i", "u"} and UINT64 in (x1.dtype, x2.dtype)


def isin(
    element: ArrayLike,
    test_elements: ArrayLike,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: str | None = None,
) -> Array:
    """A mask of the shape of `element`: whether each equals one of `test_elements`.

    With `invert`, whether it equals none. It chooses its own method, so NumPy's hints
    `assume_unique` and `kind` have no effect.

    >>> xp.isin([1, 2, 3], [3, 1]).tolist()
    [True, False, True]
    """
    one_of("isin", "kind", kind, (None, "sort", "table"))
    elements, members = comparable("isin", element, test_elements)
    if kind == "table" and not {elements.dtype.kind, members.dtype.kind} <= set("biu"):
        raise ValueError("isin: kind 'table' is only for integers and bools")
    across_signs = differ_in_sign(elements, members)
    # Such integers can agree only below 2^63.
    dtype = INT64 if across_signs else promote(elements.device, elements.dtype, members.dtype)
    arrays = [converted("isin", x, dtype) for x in (elements, members)]
    limit = min(16 * members.size, _MAX_FLAGS)
    if not across_signs and (counted := _narrow_range("isin", arrays[1], limit)):
        least, span = counted
        table = span, dtype.type(least), np.uint32(least % 2**32)
        return as_0d(compute("isin", membership_by_table, *arrays, bool(invert), *table))
    return as_0d(compute("isin", membership, *arrays, across_signs, bool(invert)))
