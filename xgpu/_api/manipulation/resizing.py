"""Arrays with elements added, repeated or taken away."""

from collections.abc import Sequence
from math import prod
from typing import Any, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike

from xgpu._api.array import Array
from xgpu._api.checks import Axes, normalize_axes, normalize_shape, require_broadcast_to
from xgpu._api.creation import from_shape
from xgpu._api.creation.from_data import asarray
from xgpu._api.creation.ranges import arange
from xgpu._api.indexing import advanced
from xgpu._api.indexing.advanced import masked
from xgpu._api.indexing.keys import as_index_array, out_of_bounds
from xgpu._api.layouts import ordered_like
from xgpu._api.manipulation import reshaping
from xgpu._api.manipulation.concatenation import concat, joined, stack
from xgpu._api.manipulation.reshaping import c_order_copy, flattened, lines, part
from xgpu._api.operands import as_0d, as_array, bounded, common_device, converted, host_array
from xgpu._api.ordering import searching, sorting
from xgpu._compiler.view import View

__all__ = ["delete", "insert", "resize", "tile", "trim_zeros"]

_Item = TypeVar("_Item")


def values_for(op: str, x: Array, values: Any) -> Array:
    """Values that are to go into `x`, in its dtype and on its device."""
    if isinstance(values, Array):
        common_device(op, x, values)
        return converted(op, values, x.dtype)
    if isinstance(values, list | tuple) and any(isinstance(item, Array) for item in values):
        return asarray(values, dtype=x.dtype, device=x.device)
    return as_array(op, host_array(op, values, x.device, x.dtype), x.device)


def cycled(values: Array, count: int) -> Array:
    """The first `count` elements of a vector that starts again at its end. May be a view."""
    if values.size == 1:
        return reshaping.broadcast_to(values, (count,))
    if values.size < count:
        values = tile(values, -(-count // values.size))
    return values[:count]


def resize(a: ArrayLike, new_shape: Any) -> Array:
    """A new array of `new_shape`, filled with the elements of `a` in C order, again and again.

    An empty `a` gives zeros.

    >>> xp.resize([1, 2, 3], (2, 2)).tolist()
    [[1, 2], [3, 1]]
    """
    x, shape = flattened("resize", a), normalize_shape("resize", new_shape)
    if x.size == 0:
        return from_shape.zeros(shape, dtype=x.dtype, device=x.device)
    if x.size < prod(shape) <= 2 * x.size:
        return reshaping.reshape(concat([x, x[: prod(shape) - x.size]]), shape)
    return reshaping.c_order_copy("resize", cycled(x, prod(shape)), shape)


def _array_and_axis(op: str, arr: Any, axis: int | None, *others: Any) -> tuple[Array, int]:
    return lines(op, as_array(op, arr, common_device(op, arr, *others)), axis)


def delete(arr: ArrayLike, obj: ArrayLike | slice, axis: int | None = None) -> Array:
    """A copy of `arr` without the positions `obj` along `axis`; by default, of the flattened array.

    `obj` is an integer, a slice, an array of integers, or a mask as long as the axis. All but an
    integer and a slice without gaps cost a read of how many are left.

    >>> xp.delete([[1, 2, 3], [4, 5, 6]], [0, 2], axis=1).tolist()
    [[2], [5]]
    """
    op = "delete"
    x, axis = _array_and_axis(op, arr, axis, obj)
    return ordered_like(op, _without(op, x, obj, axis), x)


def _without(op: str, x: Array, obj: Any, axis: int) -> Array:
    extent = x.shape[axis]
    if isinstance(obj, int | np.integer) and not isinstance(obj, bool):
        if not -extent <= obj < extent:
            raise out_of_bounds(op, int(obj), axis, extent)
        obj = slice(int(obj) % extent, int(obj) % extent + 1)
    if isinstance(obj, slice):
        gone = range(extent)[obj]
        if gone.step == 1:
            after = part(x, axis, gone.start + len(gone), None)
            return joined(op, [part(x, axis, 0, gone.start), after], axis)
    else:
        obj = as_index_array(op, obj)
        if obj.dtype.kind != "b":
            obj = advanced.checked_indices(op, x, obj, axis, extent)
        elif obj.shape != (extent,):
            raise ValueError(f"{op}: a mask of shape {obj.shape} for an axis of size {extent}")
    kept = from_shape.ones(extent, dtype=np.dtype(bool), device=x.device)
    kept[obj] = False
    return masked(op, x, axis, kept)


def _insert_at(x: Array, index: int, values: Array, axis: int) -> Array:
    extent = x.shape[axis]
    if not -extent <= index <= extent:
        raise out_of_bounds("insert", index, axis, extent)
    own = values.ndim - x.ndim + axis
    shape = (*x.shape[:axis], values.shape[own], *x.shape[axis + 1 :])
    spread = (1,) * (values.ndim - x.ndim) + shape
    require_broadcast_to("insert", values.shape, spread)
    middle = reshaping.reshape(reshaping.broadcast_to(values, spread), shape)
    return joined("insert", [part(x, axis, 0, index), middle, part(x, axis, index, None)], axis)


def _insert_each(x: Array, indices: Array, values: Array, axis: int) -> Array:
    op, extent, count = "insert", x.shape[axis], indices.size
    if not advanced.all_within([indices], [(-extent, extent + 1)]):
        lowest = int(indices.min())
        raise out_of_bounds(op, lowest if lowest < -extent else int(indices.max()), axis, extent)
    indices, total = indices.astype(np.int64), extent + count
    indices = searching.where(indices < 0, indices + extent, indices)
    order = sorting.argsort(indices)
    slots = bounded(indices[order] + arange(count, device=x.device), 0, total - 1)
    if extent:
        every = arange(total, device=x.device)
        result = advanced.take(x, every - searching.searchsorted(slots, every), axis, mode="clip")
    else:
        shape = (*x.shape[:axis], total, *x.shape[axis + 1 :])
        result = from_shape.empty(shape, dtype=x.dtype, device=x.device)
    try:
        result[*[slice(None)] * axis, slots[sorting.argsort(order)]] = values
    except ValueError as error:
        raise ValueError(str(error).replace("setitem", op)) from None
    return result


def insert(
    arr: ArrayLike, obj: ArrayLike | slice, values: ArrayLike, axis: int | None = None
) -> Array:
    """A copy of `arr` with `values` before the positions `obj` along `axis`.

    Args:
        obj: An integer, a slice, a vector of integers or a mask, all counted in `arr` as it is.
        values: Converted to the dtype of `arr`, and broadcast. At one position there may be
            several: along their first axis if `obj` is an integer, and along `axis` otherwise.
        axis: By default `arr` is flattened.

    >>> xp.insert([1, 2, 3], [1, 3], [10, 20]).tolist()
    [1, 10, 2, 3, 20]
    """
    op = "insert"
    x, axis = _array_and_axis(op, arr, axis, obj, values)
    new = values_for(op, x, values)
    if isinstance(obj, slice):
        obj = np.arange(*obj.indices(x.shape[axis]))
    indices = as_index_array(op, obj)
    is_mask = indices.dtype.kind == "b"
    if indices.ndim > 1 or (is_mask and not indices.ndim):
        raise ValueError(f"{op}: obj must be an integer or a vector, not shape {indices.shape}")
    if is_mask:
        indices = indices.nonzero()[0]
    if indices.size != 1:
        return ordered_like(op, _insert_each(x, as_array(op, indices, x.device), new, axis), x)
    new = reshaping.with_rank(new, x.ndim)
    new = new if indices.ndim else reshaping.moveaxis(new, 0, axis)
    return ordered_like(op, _insert_at(x, indices.item(), new, axis), x)


@overload
def trim_zeros(filt: list[_Item], trim: str = ..., axis: Axes = ...) -> list[_Item]: ...
@overload
def trim_zeros(filt: ArrayLike, trim: str = ..., axis: Axes = ...) -> Array: ...
def trim_zeros(filt: Any, trim: str = "fb", axis: Axes = None) -> Any:
    """The view of `filt` without the slices at its ends that hold only zeros.

    `trim` has "f" for the front, "b" for the back, or both. `axis` limits it to some axes. The
    bounds are read from the device, at once. A flat list or tuple gives a slice of itself.

    >>> xp.trim_zeros(xp.asarray([0, 1, 0, 2, 0])).tolist()
    [1, 0, 2]
    """
    op = "trim_zeros"
    x, ends = as_array(op, filt), trim.lower()
    if ends not in ("fb", "bf", "f", "b"):
        raise ValueError(f"{op}: trim must be 'f', 'b' or 'fb', not {trim!r}")
    axes = normalize_axes(op, axis, x.ndim)
    is_sequence = isinstance(filt, Sequence) and x.ndim == 1
    if not axes:
        return filt if is_sequence or np.isscalar(filt) else x
    margins = [[0, 0, 0]] * len(axes)
    if x.size:
        used = [(x != 0).any(tuple(set(range(x.ndim)) - {own})) for own in axes]
        found = [[line.any(), line.argmax(), line[::-1].argmax()] for line in used]
        margins = stack([stack(three) for three in found]).tolist()
    for own, (any_left, front, back) in zip(axes, margins, strict=True):
        stop = x.shape[own] - back * ("b" in ends) if any_left else 0
        if is_sequence:
            return filt[front * ("f" in ends) : stop]
        x = part(x, own, front * ("f" in ends), stop)
    return x


def tile(A: Any, reps: int | Sequence[int]) -> Array:
    """A new array in which the whole of `A` is repeated `reps[i]` times along axis `i`.

    Whichever of `A.shape` and `reps` is shorter gets ones in front.

    >>> xp.tile([1, 2], (2, 2)).tolist()
    [[1, 2, 1, 2], [1, 2, 1, 2]]
    """
    x, counts = as_array("tile", A), normalize_shape("tile", reps)
    rank = max(x.ndim, len(counts))
    view = x._view.broadcast_to((1,) * (rank - x.ndim) + x.shape)
    counts = (1,) * (rank - len(counts)) + counts
    axes = [
        axis
        for count, extent, stride in zip(counts, view.shape, view.strides, strict=True)
        for axis in ((count, 0), (extent, stride))
        if axis[0] != 1
    ]
    repeated = x._viewed(View.restride, tuple([n for n, _ in axes]), tuple([s for _, s in axes]))
    shape = tuple(count * extent for count, extent in zip(counts, view.shape, strict=True))
    return as_0d(c_order_copy("tile", repeated, shape))
