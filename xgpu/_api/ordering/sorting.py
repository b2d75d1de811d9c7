"""The sorting functions. Every sort is stable, and puts NaN last in either direction."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from xgpu._api.array import Array
from xgpu._api.checks import integer, integers, normalize_axis, one_of
from xgpu._api.creation import from_shape
from xgpu._api.creation.ranges import arange
from xgpu._api.indexing import advanced
from xgpu._api.indexing.facts import distinct
from xgpu._api.manipulation import reshaping
from xgpu._api.operands import (
    as_array,
    as_arrays,
    as_scalar,
    bounded,
    bounded_like,
    bounds_of,
    compute,
    converted,
)
from xgpu._compiler.view import ceil_div
from xgpu._engine.devices import narrow
from xgpu._primitives.order import partition as partitions
from xgpu._primitives.order import sort as sorts
from xgpu._runtime.dtypes import COMPLEX64, COMPLEX128, INT64, Shape

__all__ = ["argpartition", "argsort", "lexsort", "partition", "sort", "sort_complex", "top_k"]

_KINDS = (None, "quicksort", "mergesort", "heapsort", "stable")
_SELECTIONS = (None, "introselect")
# More keys than this are first merged into fewer, which takes less than a sort for each.
_MAX_SEPARATE_KEYS = 8


def _check_method(op: str, kind: Any, kinds: tuple[Any, ...], order: Any) -> None:
    # NumPy goes by the first letter of a sort's kind.
    if kind is not None and not any(known and known[0] == str(kind)[:1].lower() for known in kinds):
        one_of(op, "kind", kind, kinds)
    if order is not None:
        raise ValueError(f"{op}: order names fields of records, which xgpu's arrays do not have")


def _known_bits(x: Array) -> int:
    """The bits, in whole bytes, of integers that are known not to be negative; otherwise 0."""
    bounds = x._contents.version and bounds_of(x)
    if not bounds or bounds[0] < 0:
        return 0
    return 8 * min(x.itemsize, ceil_div((bounds[1] | 1).bit_length(), 8))


def sort(
    a: ArrayLike,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    descending: bool | None = False,
    stable: bool | None = True,
) -> Array:
    """A copy of `a` that is sorted along `axis`; with None, of the flattened array.

    Equal elements, such as -0.0 and 0.0, keep their order whatever `kind` and `stable` are. NaN
    goes last, also when `descending`. `order` is for records, and must be None.

    >>> xp.sort([3, 1, 2]).tolist()
    [1, 2, 3]
    """
    _check_method("sort", kind, _KINDS, order)
    x, axis = reshaping.lines("sort", a, axis)
    values = compute("sort", sorts.sorted_values, x, axis, bool(descending), _known_bits(x))
    return bounded_like(values, x)


def argsort(
    a: ArrayLike,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    descending: bool | None = False,
    stable: bool | None = True,
) -> Array:
    """The int64 indices along `axis` that put `a` in the order of `sort`, with its arguments.

    >>> xp.argsort([3, 1, 2]).tolist()
    [1, 2, 0]
    """
    op = "argsort"
    _check_method(op, kind, _KINDS, order)
    x, axis = reshaping.lines(op, reshaping.with_rank(as_array(op, a), 1), axis)
    indices = compute(op, sorts.sorting_order, x, axis, bool(descending), _known_bits(x))
    return distinct(bounded(indices, 0, x.shape[axis] - 1))


def sort_complex(a: ArrayLike) -> Array:
    """A complex copy of `a`, sorted along the last axis by real and then by imaginary part."""
    x, _ = reshaping.lines("sort_complex", a, -1)
    if x.dtype.kind == "c":
        return sort(x)
    short = x.dtype.kind in "iu" and x.itemsize <= 2
    return converted("sort_complex", sort(x), COMPLEX64 if short else narrow(x.device, COMPLEX128))


def _dense_ranks(keys: Array) -> Array:
    """For each element, how many distinct values of its line are less. NaNs are all equal."""
    order = argsort(keys)
    ordered = advanced.take_along_axis(keys, order)
    steps = from_shape.zeros(keys.shape, dtype=INT64, device=keys.device)
    earlier = ordered[..., :-1]
    steps[..., 1:] = (ordered[..., 1:] != earlier) & (earlier == earlier)
    ranks = from_shape.empty_like(steps)
    advanced.put_along_axis(ranks, order, steps.cumsum(-1), -1)
    return ranks


def _fewer_keys(keys: Array) -> Array:
    """Keys along the first axis that give the same order: the ranks of several share an int64."""
    bits = keys.shape[-1].bit_length()
    while len(keys) > _MAX_SEPARATE_KEYS:
        ranks, sharing = _dense_ranks(keys), 63 // bits
        groups, rest = -(-len(keys) // sharing), keys.shape[1:]
        digits = from_shape.zeros((groups * sharing, *rest), dtype=INT64, device=keys.device)
        digits[: len(keys)] = ranks
        shifts = arange(0, sharing * bits, bits, device=keys.device)
        digits = reshaping.reshape(digits, (groups, sharing, *rest))
        keys = (digits << reshaping.with_rank(shifts, keys.ndim, 0)).sum(1)
    return keys


def lexsort(keys: Any, axis: int = -1) -> Array:
    """The int64 indices along `axis` that sort by several `keys`, of which the last decides first.

    `keys` is a sequence of arrays of one shape, or an array whose first axis counts them.

    >>> xp.lexsort(([9, 8, 7], [1, 0, 1])).tolist()
    [1, 2, 0]
    """
    op = "lexsort"
    whole = as_array(op, keys) if isinstance(keys, Array | np.ndarray) else None
    if np.isscalar(keys) or getattr(keys, "ndim", 1) == 0 or len(keys) == 0:
        raise TypeError(f"{op}: expected a sequence of at least one key")
    arrays = as_arrays(op, *keys) if whole is None else [whole[0]]
    shape = arrays[0].shape
    if any(key.shape != shape for key in arrays):
        raise ValueError(f"{op}: the keys have different shapes, {[key.shape for key in arrays]}")
    axis = normalize_axis(op, axis, max(1, len(shape)))
    if not shape or 0 in shape:
        return as_scalar(from_shape.zeros(shape, dtype=INT64, device=arrays[0].device))
    if whole is not None:
        if whole.dtype.kind != "c":
            fewer = _fewer_keys(reshaping.moveaxis(whole, axis + 1, -1))
            whole = reshaping.moveaxis(fewer, -1, axis + 1)
        arrays = list(whole)
    order = argsort(arrays[0], axis)
    for key in arrays[1:]:
        order = compute(op, sorts.reordered, key, order, axis, _known_bits(key))
    return distinct(bounded(order, 0, shape[axis] - 1))


def _ranks(op: str, x: Array, kth: ArrayLike, axis: int) -> Shape:
    """The distinct places that `kth` names along the axis, from the first."""
    given = np.asarray(kth) if isinstance(kth, Array) else kth
    if np.asarray(given).dtype.kind == "b":
        raise ValueError(f"{op}: kth must be integers, not bools")
    length, places = x.shape[axis], integers(op, "kth", given)
    if not x.size:
        return ()
    for place in places:
        if not -length <= place < length:
            raise ValueError(f"{op}: kth {place} is out of bounds for axis {axis} of {x.shape}")
    return tuple(sorted({place % length for place in places}))


def partition(
    a: ArrayLike,
    kth: ArrayLike,
    axis: int | None = -1,
    kind: str | None = "introselect",
    order: None = None,
    descending: bool | None = False,
) -> Array:
    """A copy of `a` in which element `kth` along `axis` is the one that a sort would put there.

    None before it is greater, and none after it is less. Their order is otherwise unspecified, and
    is not NumPy's. Along a long axis it costs less than a sort, and least near either end.

    Args:
        kth: An integer, or several.
        axis: With None, `a` is flattened.
        kind, order: Only their defaults are accepted.
        descending: The greater elements come first. NaN still goes last.

    >>> xp.partition([9, 1, 5, 3], 1)[:2].tolist()
    [1, 3]
    """
    op = "partition"
    _check_method(op, kind, _SELECTIONS, order)
    x, axis = reshaping.lines(op, a, axis)
    ranks = _ranks(op, x, kth, axis)
    return bounded_like(compute(op, partitions.partitioned, x, ranks, axis, bool(descending)), x)


def argpartition(
    a: ArrayLike,
    kth: ArrayLike,
    axis: int | None = -1,
    kind: str | None = "introselect",
    order: None = None,
    descending: bool | None = False,
) -> Array:
    """The int64 indices along `axis` that arrange `a` as `partition` does, with its arguments.

    >>> xp.argpartition([9, 1, 5, 3], -1)[-1].tolist()
    0
    """
    op = "argpartition"
    _check_method(op, kind, _SELECTIONS, order)
    x, axis = reshaping.lines(op, reshaping.with_rank(as_array(op, a), 1), axis)
    ranks = _ranks(op, x, kth, axis)
    indices = compute(op, partitions.partition_order, x, ranks, axis, bool(descending))
    return bounded(indices, 0, x.shape[axis] - 1)


def top_k(
    a: ArrayLike,
    k: int,
    /,
    *,
    axis: int | None = -1,
    mode: Literal["largest", "smallest"] = "largest",
    sorted: bool = True,
) -> tuple[Array, Array]:
    """The `k` largest or smallest elements of `a` along `axis`, and their int64 indices.

    The most extreme comes first, whatever `sorted` is. NaN is taken last in either `mode`, and
    which of equal elements are taken is unspecified. With `axis=None`, `a` is flattened. It costs
    much less than a sort when `k` is a small part of a long axis.

    >>> [part.tolist() for part in xp.top_k([4, 9, 1, 7], 2)]
    [[9, 7], [1, 3]]
    """
    op = "top_k"
    one_of(op, "mode", mode, ("largest", "smallest"))
    x, axis = reshaping.lines(op, a, axis)
    count, length = integer(op, "k", k), x.shape[axis]
    if count < 0 or (count > length and x.size):
        raise ValueError(f"{op}: k must be from 0 to {length} for axis {axis}, not {count}")
    indices = compute(op, partitions.leading_order, x, min(count, length), axis, mode == "largest")
    return advanced.take_along_axis(x, bounded(indices, 0, length - 1), axis), indices
