"""The manipulation functions. They give views wherever strides allow."""

from collections.abc import Sequence
from functools import lru_cache
from math import prod
from typing import Any

import numpy as np

from xgpu._api.array import Array
from xgpu._api.checks import (
    Axes,
    broadcast,
    integers,
    normalize_axes,
    normalize_axis,
    normalize_shape,
    require_broadcast_to,
    require_rank_limit,
)
from xgpu._api.operands import as_array, as_arrays, bounded_like, compute, converted
from xgpu._api.promotion import promote
from xgpu._compiler.view import MAX_ELEMENTS, View
from xgpu._engine import primitive
from xgpu._engine.host import allocated
from xgpu._primitives.index import joins
from xgpu._runtime.dtypes import Shape

# More parts are joined in several calls, whose plans then serve any number of them.
_MAX_JOINED = 16


def broadcast_shapes(*shapes: tuple[int, ...]) -> tuple[int, ...]:
    """The shape that arrays of these shapes broadcast to."""
    op = "broadcast_shapes"
    return broadcast(op, *[normalize_shape(op, shape) for shape in shapes])


def broadcast_to(x: Array, /, shape: tuple[int, ...]) -> Array:
    """A read-only view with axes of extent 1 stretched to `shape`."""
    x, extents = as_array("broadcast_to", x), normalize_shape("broadcast_to", shape)
    require_broadcast_to("broadcast_to", x.shape, extents)
    return x._rearranging(View.broadcast_to, extents)


def broadcast_arrays(*arrays: Array) -> tuple[Array, ...]:
    """Views of the arrays in their common shape."""
    operands = as_arrays("broadcast_arrays", *arrays)
    shape = broadcast("broadcast_arrays", *[x.shape for x in operands])
    return tuple(x._viewing(x._view.broadcast_to(shape)) for x in operands)


def expand_dims(x: Array, /, axis: int | tuple[int, ...] = 0) -> Array:
    """A view with new axes of extent 1 at these positions of the result."""
    x, added = as_array("expand_dims", x), integers("expand_dims", "axis", axis)
    require_rank_limit("expand_dims", x.ndim + len(added))
    view = x._view
    for position in sorted(normalize_axes("expand_dims", added, x.ndim + len(added))):
        view = view.expand(position)
    return x._viewing(view)


def squeeze(x: Array, /, axis: int | tuple[int, ...] | None = None) -> Array:
    """A view without these axes of extent 1; without any, if `axis` is None."""
    x = as_array("squeeze", x)
    units = [a for a, extent in enumerate(x.shape) if extent == 1]
    dropped = units if axis is None else normalize_axes("squeeze", axis, x.ndim)
    if not set(dropped) <= set(units):
        raise ValueError(f"squeeze: axis {axis} of shape {x.shape} does not have extent 1")
    return x._viewing(x._view.permute([a for a in range(x.ndim) if a not in dropped]))


def flip(x: Array, /, *, axis: Axes = None) -> Array:
    """A view with the order along these axes reversed."""
    x = as_array("flip", x)
    view = x._view
    for flipped in normalize_axes("flip", axis, x.ndim):
        view = view.slice(flipped, None, None, -1)
    return x._viewing(view)


def permute_dims(x: Array, /, axes: tuple[int, ...]) -> Array:
    """A view whose axis `i` is axis `axes[i]` of `x`."""
    x = as_array("permute_dims", x)
    order = normalize_axes("permute_dims", integers("permute_dims", "axes", axes), x.ndim)
    if len(order) != x.ndim:
        raise ValueError(f"permute_dims: axes {axes} do not match shape {x.shape}")
    return x._rearranging(View.permute, tuple(order))


def moveaxis(
    x: Array, source: int | tuple[int, ...], destination: int | tuple[int, ...], /
) -> Array:
    """A view with some axes at new positions, and the others in their old order."""
    x = as_array("moveaxis", x)
    moved, places = (normalize_axes("moveaxis", axes, x.ndim) for axes in (source, destination))
    if len(moved) != len(places):
        raise ValueError(
            f"moveaxis: source {source} and destination {destination} differ in length"
        )
    order = [axis for axis in range(x.ndim) if axis not in moved]
    for position, axis in sorted(zip(places, moved, strict=True)):
        order.insert(position, axis)
    return x._rearranging(View.permute, tuple(order))


def unstack(x: Array, /, *, axis: int = 0) -> tuple[Array, ...]:
    """A view for each index along an axis."""
    x = as_array("unstack", x)
    axis = normalize_axis("unstack", axis, x.ndim)
    return tuple(x._viewing(x._view.select(axis, index)) for index in range(x.shape[axis]))


def c_order_copy(op: str, x: Array, shape: Shape) -> Array:
    """The elements of `x` in C order, as a new array of the same size."""
    copied = bounded_like(compute(op, primitive.c_order_copy, x, x.dtype), x)
    return copied._rearranging(View.reshaped, shape)


def reshape(x: Array, /, shape: tuple[int, ...], *, copy: bool | None = None) -> Array:
    """The same elements in C order under another shape, in which one extent may be -1."""
    x, extents = as_array("reshape", x), integers("reshape", "each extent of the shape", shape)
    require_rank_limit("reshape", len(extents))
    known = prod(extent for extent in extents if extent != -1)
    resolved = extents
    if extents.count(-1) == 1 and known > 0:
        resolved = tuple(x.size // known if extent == -1 else extent for extent in extents)
    if prod(resolved) != x.size or min(resolved, default=0) < 0:
        raise ValueError(f"reshape: cannot reshape {x.shape} into {extents}")
    view: Array | None = None if copy else x._rearranging(View.reshaped, resolved)
    if view is not None:
        return view
    if copy is False:
        raise ValueError(
            f"reshape: this view of shape {x.shape} cannot become {extents} without a copy"
        )
    return c_order_copy("reshape", x, resolved)


def _join(op: str, parts: Sequence[Array], axis: int, stacks: bool) -> Array:
    """Arrays whose other extents agree, along one of their axes or a new one."""
    first, lengths = parts[0], [1 if stacks else x.shape[axis] for x in parts]
    dtype = promote(first.device, *{x.dtype for x in parts})
    shape = (*first.shape[:axis], sum(lengths), *first.shape[axis + (not stacks) :])
    if len(parts) <= _MAX_JOINED or any(x._contents.trace is None for x in parts):
        return compute(op, joins.join, shape, dtype, axis, stacks, *parts)
    out, start = Array._of(allocated(first._contents.trace, shape, dtype), first.device), 0
    for index in range(0, len(parts), _MAX_JOINED):
        chunk = slice(index, index + _MAX_JOINED)
        start, region = start + sum(lengths[chunk]), slice(start, start + sum(lengths[chunk]))
        compute(
            op, joins.join_into, out[*[slice(None)] * axis, region], axis, stacks, *parts[chunk]
        )
    return out


def _parts(op: str, arrays: Sequence[Array]) -> list[Array]:
    if len(arrays) == 0:
        raise ValueError(f"{op}: expected at least one array")
    return as_arrays(op, *arrays)


def concat(arrays: Sequence[Array], /, *, axis: int | None = 0) -> Array:
    """The arrays joined along an axis; flattened first if `axis` is None."""
    parts = _parts("concat", arrays)
    if axis is None:
        parts, axis = [reshape(x, (-1,)) for x in parts], 0
    axis = normalize_axis("concat", axis, parts[0].ndim)
    first = parts[0].shape
    for x in parts:
        if (
            x.ndim != len(first)
            or x.shape[:axis] + x.shape[axis + 1 :] != first[:axis] + first[axis + 1 :]
        ):
            raise ValueError(f"concat: shapes {first} and {x.shape} differ off axis {axis}")
    return _join("concat", parts, axis, False)


def stack(arrays: Sequence[Array], /, *, axis: int = 0) -> Array:
    """Arrays of one shape, joined along a new axis."""
    parts = _parts("stack", arrays)
    require_rank_limit("stack", parts[0].ndim + 1)
    axis = normalize_axis("stack", axis, parts[0].ndim + 1)
    for x in parts:
        if x.shape != parts[0].shape:
            raise ValueError(f"stack: shapes {parts[0].shape} and {x.shape} differ")
    return _join("stack", parts, axis, True)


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


def roll(x: Array, /, shift: int | tuple[int, ...], *, axis: Axes = None) -> Array:
    """Elements shifted along axes, wrapping round; along the flattened array if `axis` is None."""
    x = as_array("roll", x)
    if axis is None:
        return reshape(roll(reshape(x, (-1,)), shift, axis=0), x.shape)
    shifts, axes = integers("roll", "shift", shift), integers("roll", "axis", axis)
    rolled, steps = _turns(x._layout.shape, shifts, axes)
    if not rolled:
        return converted("roll", x, x.dtype, copy=True)
    return bounded_like(compute("roll", joins.roll, x, rolled, *steps), x)


def tile(x: Array, repetitions: tuple[int, ...], /) -> Array:
    """`x` repeated whole along each axis."""
    x, counts = as_array("tile", x), normalize_shape("tile", repetitions)
    rank = max(x.ndim, len(counts))
    view = x._view.broadcast_to((1,) * (rank - x.ndim) + x.shape)
    counts = (1,) * (rank - len(counts)) + counts
    axes = [
        axis
        for count, extent, stride in zip(counts, view.shape, view.strides, strict=True)
        for axis in ((count, 0), (extent, stride))
        if axis[0] != 1
    ]
    repeated = view.restride([extent for extent, _ in axes], [stride for _, stride in axes])
    shape = tuple(count * extent for count, extent in zip(counts, view.shape, strict=True))
    return c_order_copy("tile", x._viewing(repeated), shape)
