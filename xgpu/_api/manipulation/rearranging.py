"""Turns, mirrors, rolls and flattens an array, and gives it more axes."""

import warnings
from collections.abc import Sequence
from functools import lru_cache
from math import prod
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from xgpu._api.array import Array
from xgpu._api.checks import (
    Axes,
    integer,
    integers,
    normalize_axes,
    normalize_axis,
    one_of,
    require_rank,
)
from xgpu._api.layouts import is_contiguous
from xgpu._api.manipulation import reshaping
from xgpu._api.manipulation.reshaping import reshape
from xgpu._api.operands import as_array, bounded_like, compute, converted
from xgpu._compiler.view import MAX_ELEMENTS, View
from xgpu._primitives.index import joins
from xgpu._runtime.dtypes import Shape

__all__ = [
    "atleast_1d", "atleast_2d", "atleast_3d", "fliplr", "flipud", "ravel", "roll", "rollaxis",
    "rot90", "swapaxes", "transpose",
]  # fmt: skip


def swapaxes(a: ArrayLike, axis1: int, axis2: int) -> Array:
    """A view of `a` with `axis1` and `axis2` exchanged."""
    x = as_array("swapaxes", a)
    first, second = (normalize_axis("swapaxes", axis, x.ndim) for axis in (axis1, axis2))
    order = list(range(x.ndim))
    order[first], order[second] = second, first
    return x._viewed(View.permute, tuple(order))


def transpose(a: ArrayLike, axes: Sequence[int] | None = None) -> Array:
    """A view whose axis `i` is axis `axes[i]` of `a`. By default the axes are reversed.

    >>> xp.transpose([[1, 2, 3]]).tolist()
    [[1], [2], [3]]
    """
    return reshaping.permuted("transpose", a, axes)


def rollaxis(a: ArrayLike, axis: int, start: int = 0) -> Array:
    """A view of `a` with `axis` moved to just before the axis that is now at `start`."""
    x, place = as_array("rollaxis", a), integer("rollaxis", "start", start)
    axis = normalize_axis("rollaxis", axis, x.ndim)
    if not -x.ndim <= place <= x.ndim:
        raise np.exceptions.AxisError(f"rollaxis: start {start} is outside shape {x.shape}")
    place += x.ndim if place < 0 else 0
    return reshaping.moveaxis(x, axis, place - (axis < place))


def fliplr(m: ArrayLike) -> Array:
    """A view of `m` with its columns, which are along axis 1, in reverse order."""
    x = as_array("fliplr", m)
    require_rank("fliplr", x.shape, 2)
    return x[:, ::-1]


def flipud(m: ArrayLike) -> Array:
    """A view of `m` with its rows, which are along axis 0, in reverse order."""
    x = as_array("flipud", m)
    require_rank("flipud", x.shape, 1)
    return x[::-1]


def rot90(m: ArrayLike, k: float = 1, axes: Sequence[int] = (0, 1)) -> Array:
    """A view of `m` after `k` quarter turns, from the first of two `axes` towards the second.

    >>> xp.rot90([[1, 2], [3, 4]]).tolist()
    [[2, 4], [1, 3]]
    """
    x = as_array("rot90", m)
    plane = normalize_axes("rot90", axes, x.ndim)
    if len(plane) != 2:
        raise ValueError(f"rot90: expected two axes, not {axes}")
    # A count that was computed, as by `angle / 90`, may be a float.
    if (turns := int(k)) != k:
        message = f"rot90: k is truncated from {k} to {turns}; a fraction is deprecated"
        warnings.warn(message, DeprecationWarning, stacklevel=2)
    return x._viewed(_turned, plane, turns % 4)


def _turned(view: View, plane: tuple[int, ...], turns: int) -> View:
    for axis in [(), plane[1:], plane, plane[:1]][turns]:
        view = view.slice(axis, None, None, -1)
    swapped = dict(zip(plane, plane[::-1], strict=True)) if turns % 2 else {}
    return view.permute([swapped.get(axis, axis) for axis in range(view.ndim)])


def _as_in_memory(x: Array) -> Array:
    """With its axes from the longest stride to the shortest. Broadcast ones keep their places."""
    strides = x._view.strides
    moving = [axis for axis in range(x.ndim) if strides[axis]]
    ranked = iter(sorted(moving, key=lambda axis: -abs(strides[axis])))
    return transpose(x, [next(ranked) if strides[axis] else axis for axis in range(x.ndim)])


def ravel(a: ArrayLike, order: str | None = "C") -> Array:
    """The elements of `a` as a contiguous vector: a view if they lie so already, or else a copy.

    `order` is "C", "F" or "A" as in `reshape`, or "K" for the order of the axes in memory.

    >>> xp.ravel([[1, 2], [3, 4]], "F").tolist()
    [1, 3, 2, 4]
    """
    # An upload need not keep the layout.
    x = as_array("ravel", a.ravel("K") if order in ("K", "k") and type(a) is np.ndarray else a)
    if order != "C":
        one_of("ravel", "order", order and order.upper(), ("C", "F", "A", "K", None))
        if order in ("K", "k"):
            x = _as_in_memory(x)
        elif reshaping.reads_by_columns("ravel", a, order):
            x = x.T
    if is_contiguous(x):
        return x._viewed(View.reshaped, (x._layout.size,))
    return reshaping.c_order_copy("ravel", x, (x.size,))


def as_volume(x: Array) -> Array:
    """A view with at least three axes. A vector of n becomes (1, n, 1)."""
    return reshaping.with_rank(reshaping.with_rank(x, 2), 3, 0)


def _one_or_all(arrays: list[Array]) -> Any:
    return arrays[0] if len(arrays) == 1 else tuple(arrays)


@overload
def atleast_1d(a: ArrayLike, /) -> Array: ...
@overload
def atleast_1d(a: ArrayLike, b: ArrayLike, /, *arys: ArrayLike) -> tuple[Array, ...]: ...
def atleast_1d(*arys: Any) -> Any:
    """Each of `arys`, with a 0-d one viewed as a vector. Several give a tuple."""
    return _one_or_all([reshaping.with_rank(as_array("atleast_1d", x), 1) for x in arys])


@overload
def atleast_2d(a: ArrayLike, /) -> Array: ...
@overload
def atleast_2d(a: ArrayLike, b: ArrayLike, /, *arys: ArrayLike) -> tuple[Array, ...]: ...
def atleast_2d(*arys: Any) -> Any:
    """Each of `arys`, with a scalar or a vector viewed as one row. Several give a tuple."""
    return _one_or_all([reshaping.with_rank(as_array("atleast_2d", x), 2) for x in arys])


@overload
def atleast_3d(a: ArrayLike, /) -> Array: ...
@overload
def atleast_3d(a: ArrayLike, b: ArrayLike, /, *arys: ArrayLike) -> tuple[Array, ...]: ...
def atleast_3d(*arys: Any) -> Any:
    """Each of `arys`, viewed with at least three axes. Several give a tuple.

    Shape (n,) becomes (1, n, 1), and (m, n) becomes (m, n, 1).
    """
    return _one_or_all([as_volume(as_array("atleast_3d", x)) for x in arys])


@lru_cache(maxsize=1024)
def _turns(shape: Shape, shifts: Shape, given: Shape) -> tuple[Shape, list[Any]]:
    """The distinct axes that are rolled, and by how much each."""
    axes = [normalize_axis("roll", axis, len(shape)) for axis in given]
    if len(shifts) != len(axes) and 1 not in (len(shifts), len(axes)):
        raise ValueError(f"roll: shift {shifts} and axis {given} differ in length")
    totals: dict[int, int] = {}
    for index in range(max(len(shifts), len(axes)) if shifts and axes and 0 not in shape else 0):
        axis = axes[index % len(axes)]
        totals[axis] = totals.get(axis, 0) + shifts[index % len(shifts)]
    kind = np.int32 if prod(shape) <= MAX_ELEMENTS else np.int64
    return tuple(totals), [kind(total % shape[axis]) for axis, total in totals.items()]


def roll(a: Any, shift: int | Sequence[int], axis: Axes = None) -> Array:
    """A copy of `a` with its elements moved on by `shift` places, wrapping round at the end.

    `shift` and `axis` may be sequences. With no `axis`, the flattened array is rolled.

    >>> xp.roll([1, 2, 3, 4], 1).tolist()
    [4, 1, 2, 3]
    """
    x = as_array("roll", a)
    if axis is None and x.ndim == 1:
        axis = 0
    if axis is None:
        return reshape(roll(reshape(x, (-1,)), shift, axis=0), x.shape)
    shifts, axes = integers("roll", "shift", shift), integers("roll", "axis", axis)
    rolled, steps = _turns(x._layout.shape, shifts, axes)
    if not rolled:
        return converted("roll", x, x.dtype, copy=True)
    return bounded_like(compute("roll", joins.roll, x, rolled, *steps), x)
