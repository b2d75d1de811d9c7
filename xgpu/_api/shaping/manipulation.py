"""The manipulation functions. They give views wherever strides allow."""

from collections.abc import Sequence
from functools import lru_cache
from math import prod
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from xgpu._api.array import Array
from xgpu._api.checks import (
    Axes,
    Casting,
    broadcast,
    integers,
    normalize_axes,
    normalize_axis,
    normalize_shape,
    one_of,
    require_broadcast_to,
    require_rank_limit,
)
from xgpu._api.operands import (
    as_0d,
    as_array,
    as_arrays,
    bounded_like,
    common_device,
    compute,
    converted,
    is_small_on_host,
)
from xgpu._api.outputs import check_out, into
from xgpu._api.promotion import dtype_or_weak, number_as, promote
from xgpu._compiler.view import MAX_ELEMENTS, View
from xgpu._engine import primitive
from xgpu._engine.devices import narrow
from xgpu._engine.host import allocated
from xgpu._engine.placement import trace_of
from xgpu._engine.tasks import scalar_of
from xgpu._engine.tensors import Layout
from xgpu._primitives.index import joins
from xgpu._runtime.dtypes import DType, Shape, canonical_dtype

_layout_of = attrgetter("_layout")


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
    if x._layout.is_scalar and not extents:
        return as_0d(x.copy())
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
    if not x.ndim and axis in (0, -1):
        axis = None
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
    if extents is not shape and isinstance(shape, list | tuple) and bool in map(type, shape):
        raise TypeError(f"reshape: an extent of shape {shape} is a bool")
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


def parts_of(op: str, arrays: Sequence[ArrayLike]) -> list[Array]:
    if not hasattr(arrays, "__len__"):
        raise TypeError(f"{op}: expected a sequence of arrays, not a {type(arrays).__name__}")
    if len(arrays) == 0:
        raise ValueError(f"{op}: expected at least one array")
    return as_arrays(op, *arrays)


def _outline(op: str, axis: int, stacks: bool, *parts: Layout) -> tuple[Shape, DType, int]:
    """The shape and dtype of what the parts make, and the checked axis."""
    first = parts[0].shape
    require_rank_limit(op, len(first) + stacks)
    axis = normalize_axis(op, axis, len(first) + stacks)
    before, after = first[:axis], first[axis + (not stacks) :]
    for x in parts:
        if stacks and x.shape != first:
            raise ValueError(f"{op}: shapes {first} and {x.shape} differ")
        if len(x.shape) != len(first) or (
            not stacks and (x.shape[:axis], x.shape[axis + 1 :]) != (before, after)
        ):
            raise ValueError(f"{op}: shapes {first} and {x.shape} differ off axis {axis}")
    length = len(parts) if stacks else sum([x.shape[axis] for x in parts])
    return (*before, length, *after), promote(parts[0].device, *{x.dtype for x in parts}), axis


_known_outline = lru_cache(maxsize=1024)(_outline)


def _cast_parts(
    op: str, parts: list[Array], out: Array | None, dtype: DTypeLike | None, casting: Casting
) -> list[Array]:
    """In the dtype of the result, by NumPy's choice of it."""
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
    return [converted(op, x, narrow(device, wanted)) for x in parts]


def _join(
    op: str,
    arrays: Sequence[Any],
    axis: int,
    stacks: bool,
    out: Array | None,
    dtype: DTypeLike | None,
    casting: Casting,
) -> Array:
    """Arrays whose other extents agree, along one of their axes or a new one."""
    if out is not None or dtype is not None or casting != "same_kind":
        cast = _cast_parts(op, parts_of(op, arrays), out, dtype, casting)
        return into(op, out, _join(op, cast, axis, stacks, None, None, "same_kind"))
    are_arrays = type(arrays) in (list, tuple) and {*map(type, arrays)} == {Array}
    parts = arrays if are_arrays else parts_of(op, arrays)
    is_short = len(parts) <= joins.MAX_JOINED
    outline = _known_outline if is_short and type(axis) is int else _outline
    shape, common, axis = outline(op, axis, stacks, *map(_layout_of, parts))
    if is_short or not parts[0].device.is_gpu or all(map(is_small_on_host, parts)):
        return compute(op, joins.join, shape, common, axis, stacks, *parts)
    device = common_device(op, *parts)
    result, start = Array._of(allocated(trace_of(device), shape, common), device), 0
    for index in range(0, len(parts), joins.MAX_JOINED):
        chunk = parts[index : index + joins.MAX_JOINED]
        stop = start + (len(chunk) if stacks else sum([x.shape[axis] for x in chunk]))
        compute(op, joins.join_into, part(result, axis, start, stop), axis, stacks, *chunk)
        start = stop
    return result


def _numbers_cast(
    op: str, values: Sequence[Any], dtype: DTypeLike | None, casting: Casting
) -> Sequence[ArrayLike]:
    """With Python's numbers in `dtype`, which is by default that of the arrays that they meet."""
    weak = (int, float, complex)
    if not any(type(x) in weak for x in values):
        return values
    device = common_device(op, *values)
    given: list[Any] = [x if type(x) in weak else as_array(op, x, device) for x in values]
    wanted = promote(device, *set(map(dtype_or_weak, given))) if dtype is None else dtype
    held = canonical_dtype(op, wanted)
    return [number_as(op, x, held, casting) if type(x) in weak else x for x in given]


def joined(
    op: str,
    arrays: Sequence[Any],
    axis: int | None,
    out: Array | None = None,
    dtype: DTypeLike | None = None,
    casting: Casting = "same_kind",
) -> Array:
    """`concat`, under the name `op`."""
    if axis is None:
        if isinstance(arrays, list | tuple):
            arrays = _numbers_cast(op, arrays, getattr(out, "dtype", dtype), casting)
        arrays, axis = [reshape(x, (-1,)) for x in parts_of(op, arrays)], 0
    return _join(op, arrays, axis, False, out, dtype, casting)


def concat(
    arrays: Sequence[ArrayLike],
    /,
    axis: int | None = 0,
    out: Array | None = None,
    *,
    dtype: DTypeLike | None = None,
    casting: Casting = "same_kind",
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
    arrays: Sequence[ArrayLike],
    axis: int = 0,
    out: Array | None = None,
    *,
    dtype: DTypeLike | None = None,
    casting: Casting = "same_kind",
) -> Array:
    """A new array of the `arrays`, which have one shape, along a new axis at position `axis`.

    `out`, `dtype` and `casting` are as in `concat`.

    >>> xp.stack([[1, 2], [3, 4]], axis=1).tolist()
    [[1, 3], [2, 4]]
    """
    return _join("stack", arrays, axis, True, out, dtype, casting)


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
    return as_0d(c_order_copy("tile", x._viewing(repeated), shape))
