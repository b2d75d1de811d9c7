"""The searching functions that are not reductions."""

from typing import Any, Literal, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike

from xgpu._api.arithmetic.operations import OPERATIONS
from xgpu._api.arithmetic.operators import apply
from xgpu._api.array import Array
from xgpu._api.checks import one_of, require_kind, require_vector
from xgpu._api.indexing import advanced
from xgpu._api.indexing.advanced import true_indices
from xgpu._api.indexing.facts import turns_of
from xgpu._api.manipulation import reshaping
from xgpu._api.numpy_forms import numpy_form_of
from xgpu._api.operands import as_0d, as_array, as_arrays, bounded, common_device, compute, promoted
from xgpu._api.promotion import dtype_or_weak, promote
from xgpu._engine.tasks import scalar_of
from xgpu._primitives.index import compact
from xgpu._primitives.order import search

__all__ = ["argwhere", "digitize", "flatnonzero", "nonzero", "searchsorted", "where"]

Side: TypeAlias = Literal["left", "right"]


@overload
def where(condition: ArrayLike, /) -> tuple[Array, ...]: ...
@overload
def where(condition: ArrayLike, x: ArrayLike, y: ArrayLike, /) -> Array: ...
def where(condition: Any, x: Any = None, y: Any = None, /) -> Any:
    """A new array of `x` where the `condition` holds and `y` elsewhere, all three broadcast.

    With the condition alone, it is `nonzero(condition)`.

    >>> xp.where([True, False], 1, [10, 20]).tolist()
    [1, 20]
    """
    if x is not None and y is not None:
        return as_0d(apply(OPERATIONS["where"], condition, x, y))
    if x is not None or y is not None:
        raise ValueError("where: give both x and y, or neither")
    return true_indices("where", condition)


def nonzero(a: ArrayLike) -> tuple[Array, ...]:
    """For each axis of `a`, the int64 indices of the elements that are not zero, in C order.

    Their number decides the shape, so it is read from the device.

    >>> [along.tolist() for along in xp.nonzero([[0, 5], [7, 0]])]
    [[0, 1], [1, 0]]
    """
    return true_indices("nonzero", a)


def flatnonzero(a: ArrayLike) -> Array:
    """The indices of the elements of the flattened `a` that are not zero."""
    return true_indices("flatnonzero", reshaping.flattened("flatnonzero", a))[0]


def argwhere(a: ArrayLike) -> Array:
    """A matrix with a row of indices for each element of `a` that is not zero, in C order.

    >>> xp.argwhere([[0, 5], [7, 0]]).tolist()
    [[0, 1], [1, 0]]
    """
    x = as_array("argwhere", a)
    found = compute("argwhere", compact.argwhere, reshaping.with_rank(x, 1))
    return bounded(found, 0, max(x.shape) - 1) if x.ndim else found[:, :0]


def _beside(op: str, value: ArrayLike, other: Array) -> Array:
    """A Python number as an array. It takes the dtype of the other operand, if that holds it."""
    if isinstance(value, int | float | complex) and not isinstance(value, np.generic):
        dtype = promote(other.device, other.dtype, dtype_or_weak(value))
        if dtype.kind not in "iu" or np.iinfo(dtype).min <= value.real <= np.iinfo(dtype).max:
            value = scalar_of(op, value, dtype)
    return as_array(op, value, common_device(op, other, value))


def comparable(op: str, x1: ArrayLike, x2: ArrayLike) -> list[Array]:
    """Two arrays on one device. A Python number keeps its value: it is never rounded to fit."""
    # As int64, a Python integer would meet uint64 in float64.
    if type(x1) is int and isinstance(x2, Array) and x2.dtype.kind in "iu":
        x1 = _beside(op, x1, x2)
    elif type(x2) is int and isinstance(x1, Array) and x1.dtype.kind in "iu":
        x2 = _beside(op, x2, x1)
    return as_arrays(op, x1, x2)


def _in_order(op: str, x: Array, sorter: ArrayLike) -> Array:
    order = as_array(op, sorter, common_device(op, x, sorter))
    require_kind(op, order.dtype, "iu")
    if order.shape != x.shape:
        raise ValueError(f"{op}: sorter of shape {order.shape} does not match {x.shape}")
    if not advanced.all_within([order], [(0, x.size)]):
        raise ValueError(f"{op}: sorter holds an index outside 0 to {x.size - 1}")
    return advanced.selected(op, x, 0, [order])


def searchsorted(
    a: ArrayLike, v: ArrayLike, side: Side = "left", sorter: ArrayLike | None = None
) -> Array:
    """For each element of `v`, the index at which it would go into the ascending vector `a`.

    As the standard says, a Python number `v` takes the dtype of an array `a`, as it does in
    `a < v`. In the method, and through NumPy, it is not rounded.

    Args:
        side: "left" puts it before its equals, and "right" after them.
        sorter: The indices that sort `a`, if it is not sorted itself.

    >>> xp.searchsorted([1, 3, 3, 5], [3, 4], side="right").tolist()
    [3, 3]
    """
    values = _beside("searchsorted", v, a) if isinstance(a, Array) else v
    return numpy_searchsorted(a, values, side, sorter)


@numpy_form_of(searchsorted)
def numpy_searchsorted(
    a: ArrayLike, v: ArrayLike, side: Side = "left", sorter: ArrayLike | None = None
) -> Array:
    """`searchsorted`, in which a Python number `v` is not rounded to the dtype of `a`."""
    op = "searchsorted"
    one_of(op, "side", side, ("left", "right"))
    table, values = promoted(op, *comparable(op, a, v))
    require_vector(op, "the sorted array", table.shape)
    ascending = table if sorter is None else _in_order(op, table, sorter)
    return bounded(compute(op, search.insertion_points, ascending, values, side), 0, table.size)


def digitize(x: ArrayLike, bins: ArrayLike, right: bool = False) -> Array:
    """For each element of `x`, the number of its interval among the edges `bins`.

    The edges rise or fall, and an element before the first is in interval 0. An interval includes
    its lower edge, or with `right` its upper one. Edges on the device cost a read when first used.

    >>> xp.digitize([-1, 0, 7, 10], [0, 5, 10]).tolist()
    [0, 1, 2, 3]
    """
    op = "digitize"
    edges: Any = bins if isinstance(bins, Array) else np.asarray(bins)
    values, table = comparable(op, x, edges)
    require_kind(op, values.dtype, "biuf")
    require_kind(op, table.dtype, "biuf")
    require_vector(op, "bins", table.shape)
    falls, rises = turns_of(op, edges)
    if falls and rises:
        raise ValueError(f"{op}: bins must only rise or only fall, and hold no NaN")
    side: Side = "left" if right else "right"
    if falls:
        return bounded(table.size - searchsorted(table[::-1], values, side), 0, table.size)
    return searchsorted(table, values, side)
