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
    one_of,
    require_broadcast_to,
    require_rank_limit,
)
from xgpu._api.operands import as_array, as_arrays, bounded_like, common_device, compute, converted
from xgpu._api.outputs import check_out, into
from xgpu._api.promotion import dtype_or_weak, promote
from xgpu._compiler.view import MAX_ELEMENTS, View
from xgpu._engine import primitive
from xgpu._engine.devices import narrow
from xgpu._engine.host import allocated
from xgpu._engine.placement import is_small, trace_of
from xgpu._engine.tasks import scalar_of
from xgpu._primitives.index import joins
from xgpu._runtime.dtypes import Shape, canonical_dtype

# More parts are joined in several calls, whose plans then serve any number of them.
_MAX_JOINED = 16


def broadcast_shapes(*shapes: int | Sequence[int]) -> tuple[int, ...]:
    """The shape, as a tuple, that arrays of all these `shapes` broadcast to."""
    op = "broadcast_shapes"
    return broadcast(op, *[normalize_shape(op, shape) for shape in shapes])


def broadcast_to(array: Any, shape: int | Sequence[int], subok: bool = False) -> Array:
    """A view of `array` with its axes of extent 1 stretched to `shape`.

    It is read-only if it repeats an element; NumPy's always is. `subok` has no effect.

    >>> xp.broadcast_to([1, 2], (2, 2)).tolist()
    [[1, 2], [1, 2]]
    """
    x, extents = as_array("broadcast_to", array), normalize_shape("broadcast_to", shape)
    require_broadcast_to("broadcast_to", x.shape, extents)
    return x._rearranging(View.broadcast_to, extents)


def broadcast_arrays(*arrays: Any, subok: bool = False) -> tuple[Array, ...]:
    """A tuple of views of the `arrays`, in their common shape.

    One that repeats an element is read-only. `subok` has no effect.
    """
    operands = as_arrays("broadcast_arrays", *arrays)
    shape = broadcast("broadcast_arrays", *[x.shape for x in operands])
    return tuple(x._viewing(x._view.broadcast_to(shape)) for x in operands)


def expand_dims(a: Any, axis: int | Sequence[int] = 0) -> Array:
    """A view of `a` with a new axis of extent 1 at each position `axis` of the result.

    >>> xp.expand_dims([1, 2, 3], (0, 2)).shape
    (1, 3, 1)
    """
    x, added = as_array("expand_dims", a), integers("expand_dims", "axis", axis)
    require_rank_limit("expand_dims", x.ndim + len(added))
    view = x._view
    for position in sorted(normalize_axes("expand_dims", added, x.ndim + len(added))):
        view = view.expand(position)
    return x._viewing(view)


def squeeze(a: Any, axis: Axes = None) -> Array:
    """A view of `a` without the axes `axis`, which have extent 1; by default, without all such.

    >>> xp.squeeze([[1], [2]]).tolist()
    [1, 2]
    """
    x = as_array("squeeze", a)
    units = [n for n, extent in enumerate(x.shape) if extent == 1]
    dropped = units if axis is None else normalize_axes("squeeze", axis, x.ndim)
    if not set(dropped) <= set(units):
        raise ValueError(f"squeeze: axis {axis} of shape {x.shape} does not have extent 1")
    return x._viewing(x._view.permute([n for n in range(x.ndim) if n not in dropped]))


def flip(m: Any, axis: Axes = None) -> Array:
    """A view of `m` in reverse order along `axis`: one axis, several, or by default all.

    >>> xp.flip([[1, 2], [3, 4]], 1).tolist()
    [[2, 1], [4, 3]]
    """
    x = as_array("flip", m)
    view = x._view
    for flipped in normalize_axes("flip", axis, x.ndim):
        view = view.slice(flipped, None, None, -1)
    return x._viewing(view)


def permuted(op: str, a: Any, axes: Sequence[int] | None) -> Array:
    x = as_array(op, a)
    if axes is None:
        return x.T
    order = normalize_axes(op, integers(op, "axes", axes), x.ndim)
    if len(order) != x.ndim:
        raise ValueError(f"{op}: axes {axes} do not match shape {x.shape}")
    return x._rearranging(View.permute, tuple(order))


def permute_dims(a: Any, axes: Sequence[int] | None = None) -> Array:
    """A view whose axis `i` is axis `axes[i]` of `a`. By default the axes are reversed."""
    return permuted("permute_dims", a, axes)


def moveaxis(a: Any, source: int | Sequence[int], destination: int | Sequence[int]) -> Array:
    """A view of `a` with the axes `source` at the positions `destination`, and the rest in order.

    >>> xp.moveaxis(xp.zeros((2, 3, 4)), 0, -1).shape
    (3, 4, 2)
    """
    x = as_array("moveaxis", a)
    moved, places = (normalize_axes("moveaxis", axes, x.ndim) for axes in (source, destination))
    if len(moved) != len(places):
        raise ValueError(
            f"moveaxis: source {source} and destination {destination} differ in length"
        )
    order = [axis for axis in range(x.ndim) if axis not in moved]
    for position, axis in sorted(zip(places, moved, strict=True)):
        order.insert(position, axis)
    return x._rearranging(View.permute, tuple(order))


def unstack(x: Any, /, *, axis: int = 0) -> tuple[Array, ...]:
    """A tuple with a view of `x` for each index along `axis`, which the views lack."""
    x = as_array("unstack", x)
    axis = normalize_axis("unstack", axis, x.ndim)
    return tuple(x._viewing(x._view.select(axis, index)) for index in range(x.shape[axis]))


def c_order_copy(op: str, x: Array, shape: Shape) -> Array:
    """The elements of `x` in C order, as a new array of the same size."""
    copied = bounded_like(compute(op, primitive.c_order_copy, x, x.dtype), x)
    return copied._rearranging(View.reshaped, shape)


def reads_by_columns(op: str, a: Any, order: str | None) -> bool:
    """Whether the order "C", "F" or "A" means that the first index changes fastest."""
    one_of(op, "order", order, ("C", "F", "A", "c", "f", "a", None))
    if order in ("A", "a"):
        if isinstance(a, Array):
            return a.T._view.is_contiguous and not a._view.is_contiguous
        return isinstance(a, np.ndarray) and a.flags.fnc
    return order in ("F", "f")


def reshape(
    a: Any, /, shape: int | Sequence[int], order: str | None = "C", *, copy: bool | None = None
) -> Array:
    """The elements of `a` under another shape: a view if the strides allow, or else a copy.

    Args:
        shape: One of its extents may be -1, which stands for whatever is left.
        order: Elements are read and placed with the last index changing fastest ("C"), or the
            first ("F"). "A" is "F" for an array that lies in memory that way.
        copy: True always copies. False makes a copy an error.

    >>> xp.reshape(xp.arange(6), (2, -1), order="F").tolist()
    [[0, 2, 4], [1, 3, 5]]
    """
    x, extents = as_array("reshape", a), integers("reshape", "each extent of the shape", shape)
    require_rank_limit("reshape", len(extents))
    known = prod(extent for extent in extents if extent != -1)
    resolved = extents
    if extents.count(-1) == 1 and known > 0:
        resolved = tuple(x.size // known if extent == -1 else extent for extent in extents)
    if prod(resolved) != x.size or min(resolved, default=0) < 0:
        raise ValueError(f"reshape: cannot reshape {x.shape} into {extents}")
    if order != "C" and reads_by_columns("reshape", a, order):
        return reshape(x.T, resolved[::-1], copy=copy).T
    view: Array | None = None if copy else x._rearranging(View.reshaped, resolved)
    if view is not None:
        return view
    if copy is False:
        raise ValueError(
            f"reshape: this view of shape {x.shape} cannot become {extents} without a copy"
        )
    return c_order_copy("reshape", x, resolved)


def flattened(op: str, a: Any) -> Array:
    """The elements in C order, as a view where strides allow."""
    return reshape(as_array(op, a), (-1,))


def lines(op: str, a: Any, axis: int | None) -> tuple[Array, int]:
    """An array and a checked axis of it; with no axis, the flattened array."""
    x = as_array(op, a)
    return (reshape(x, (-1,)), 0) if axis is None else (x, normalize_axis(op, axis, x.ndim))


def part(x: Array, axis: int, start: int | None, stop: int | None, step: int = 1) -> Array:
    """A slice of one axis."""
    return x._viewing(x._view.slice(axis, start, stop, step))


def with_rank(x: Array, ndim: int, first: int | None = None) -> Array:
    """A view of at least `ndim` axes, in which those of `x` start at `first` or else come last."""
    added = ndim - x.ndim
    if added <= 0:
        return x
    before = added if first is None else first
    return reshape(x, (1,) * before + x.shape + (1,) * (added - before))


def in_common_dtype(op: str, values: Sequence[Any]) -> list[Array]:
    """Arrays of one dtype on one device. Python's numbers take the precision of the others."""
    device = common_device(op, *values)
    weak = (bool, int, float, complex)
    operands: list[Any] = [x if type(x) in weak else as_array(op, x, device) for x in values]
    dtype = promote(device, *set(map(dtype_or_weak, operands)))
    return [
        as_array(op, scalar_of(op, x, dtype), device)
        if type(x) in weak
        else converted(op, x, dtype)
        for x in operands
    ]


def _join(op: str, parts: Sequence[Array], axis: int, stacks: bool) -> Array:
    """Arrays whose other extents agree, along one of their axes or a new one."""
    first, lengths = parts[0], [1 if stacks else x.shape[axis] for x in parts]
    dtype = promote(first.device, *{x.dtype for x in parts})
    shape = (*first.shape[:axis], sum(lengths), *first.shape[axis + (not stacks) :])
    if (
        len(parts) <= _MAX_JOINED
        or not first.device.is_gpu
        or (is_small(shape) and all(x._contents.on_host for x in parts))
    ):
        return compute(op, joins.join, shape, dtype, axis, stacks, *parts)
    out, start = Array._of(allocated(trace_of(first.device), shape, dtype), first.device), 0
    for index in range(0, len(parts), _MAX_JOINED):
        chunk = slice(index, index + _MAX_JOINED)
        start, region = start + sum(lengths[chunk]), slice(start, start + sum(lengths[chunk]))
        compute(
            op, joins.join_into, out[*[slice(None)] * axis, region], axis, stacks, *parts[chunk]
        )
    return out


def parts_of(op: str, arrays: Sequence[Any]) -> list[Array]:
    if not hasattr(arrays, "__len__"):
        raise TypeError(f"{op}: expected a sequence of arrays, not a {type(arrays).__name__}")
    if len(arrays) == 0:
        raise ValueError(f"{op}: expected at least one array")
    return as_arrays(op, *arrays)


def _join_as(
    op: str, parts: Sequence[Array], axis: int, stacks: bool, out: Any, dtype: Any, casting: Any
) -> Array:
    """`_join`, with NumPy's choice of the result's dtype."""
    if out is None and dtype is None and casting == "same_kind":
        return _join(op, parts, axis, stacks)
    device = parts[0].device
    if out is not None:
        if dtype is not None:
            raise TypeError(f"{op}: give out or dtype, not both")
        check_out(op, out, np.shape(out), parts[0].dtype, "unsafe")
        dtype = out.dtype
    elif dtype is None:
        dtype = promote(device, *{x.dtype for x in parts})
    wanted = canonical_dtype(op, dtype)
    for x in parts:
        if not np.can_cast(x.dtype, wanted, casting):
            raise TypeError(f"{op}: cannot cast {x.dtype} to {wanted} by the rule {casting!r}")
    cast = [converted(op, x, narrow(device, wanted)) for x in parts]
    return into(op, out, _join(op, cast, axis, stacks))


def joined(
    op: str,
    arrays: Sequence[Any],
    axis: int | None,
    out: Any = None,
    dtype: Any = None,
    casting: str = "same_kind",
) -> Array:
    """`concat`, under the name `op`."""
    parts = parts_of(op, arrays)
    if axis is None:
        if dtype is None and out is None:
            given = zip(arrays, parts, strict=True)
            parts = in_common_dtype(op, [a if np.isscalar(a) else x for a, x in given])
        parts, axis = [reshape(x, (-1,)) for x in parts], 0
    axis = normalize_axis(op, axis, parts[0].ndim)
    first = parts[0].shape
    for x in parts:
        if (
            x.ndim != len(first)
            or x.shape[:axis] + x.shape[axis + 1 :] != first[:axis] + first[axis + 1 :]
        ):
            raise ValueError(f"{op}: shapes {first} and {x.shape} differ off axis {axis}")
    return _join_as(op, parts, axis, False, out, dtype, casting)


def concat(
    arrays: Sequence[Any],
    /,
    axis: int | None = 0,
    out: Any = None,
    *,
    dtype: Any = None,
    casting: str = "same_kind",
) -> Array:
    """A new array of the `arrays`, one after another along an axis that they have.

    Args:
        axis: Their other extents must agree. With None, they are flattened first.
        out: An array to write the result to, and to return.
        dtype: Of the result; by default, that of `out` or the arrays' common one.
        casting: NumPy's rule for which conversions to that dtype are allowed.

    >>> xp.concat([[1, 2], [3]]).tolist()
    [1, 2, 3]
    """
    return joined("concat", arrays, axis, out, dtype, casting)


def stack(
    arrays: Sequence[Any],
    axis: int = 0,
    out: Any = None,
    *,
    dtype: Any = None,
    casting: str = "same_kind",
) -> Array:
    """A new array of the `arrays`, which have one shape, along a new axis at position `axis`.

    `out`, `dtype` and `casting` are as in `concat`.

    >>> xp.stack([[1, 2], [3, 4]], axis=1).tolist()
    [[1, 3], [2, 4]]
    """
    parts = parts_of("stack", arrays)
    require_rank_limit("stack", parts[0].ndim + 1)
    axis = normalize_axis("stack", axis, parts[0].ndim + 1)
    for x in parts:
        if x.shape != parts[0].shape:
            raise ValueError(f"stack: shapes {parts[0].shape} and {x.shape} differ")
    return _join_as("stack", parts, axis, True, out, dtype, casting)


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
    if axis is None:
        return reshape(roll(reshape(x, (-1,)), shift, axis=0), x.shape)
    shifts, axes = integers("roll", "shift", shift), integers("roll", "axis", axis)
    rolled, steps = _turns(x._layout.shape, shifts, axes)
    if not rolled:
        return converted("roll", x, x.dtype, copy=True)
    return bounded_like(compute("roll", joins.roll, x, rolled, *steps), x)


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
    repeated = view.restride([extent for extent, _ in axes], [stride for _, stride in axes])
    shape = tuple(count * extent for count, extent in zip(counts, view.shape, strict=True))
    return c_order_copy("tile", x._viewing(repeated), shape)
