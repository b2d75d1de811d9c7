"""Changes of shape and of the order of axes. They give views wherever strides allow."""

from collections.abc import Iterator, Sequence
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
from xgpu._api.operands import as_array, as_arrays, bounded_like, compute, unless_scalar
from xgpu._compiler.view import View
from xgpu._engine import primitive
from xgpu._engine.tensors import new
from xgpu._runtime.dtypes import Shape

__all__ = [
    "broadcast_arrays", "broadcast_shapes", "broadcast_to", "expand_dims", "flip", "moveaxis",
    "permute_dims", "reshape", "squeeze", "unstack",
]  # fmt: skip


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
    return unless_scalar(x)._viewed(View.broadcast_to, extents)


def broadcast_arrays(*arrays: Any, subok: bool = False) -> tuple[Array, ...]:
    """A tuple of views of the `arrays`, in their common shape.

    One that repeats an element is read-only. `subok` has no effect.
    """
    operands = as_arrays("broadcast_arrays", *arrays)
    shape = broadcast("broadcast_arrays", *[x._layout.shape for x in operands])
    return tuple([unless_scalar(x)._viewed(View.broadcast_to, shape) for x in operands])


def expand_dims(a: Any, axis: int | Sequence[int] = 0) -> Array:
    """A view of `a` with a new axis of extent 1 at each position `axis` of the result.

    >>> xp.expand_dims([1, 2, 3], (0, 2)).shape
    (1, 3, 1)
    """
    x, added = as_array("expand_dims", a), integers("expand_dims", "axis", axis)
    require_rank_limit("expand_dims", x.ndim + len(added))
    for position in sorted(normalize_axes("expand_dims", added, x.ndim + len(added))):
        x = x._viewed(View.expand, position)
    return x if added else unless_scalar(x)[...]


def _squeezed(view: View, axis: Axes) -> View:
    if not view.ndim and axis in (0, -1):
        axis = None
    units = [n for n, extent in enumerate(view.shape) if extent == 1]
    dropped = units if axis is None else normalize_axes("squeeze", axis, view.ndim)
    if not set(dropped) <= set(units):
        raise ValueError(f"squeeze: axis {axis} of shape {view.shape} does not have extent 1")
    return view.permute([n for n in range(view.ndim) if n not in dropped])


def squeeze(a: Any, axis: Axes = None) -> Array:
    """A view of `a` without the axes `axis`, which have extent 1; by default, without all such.

    >>> xp.squeeze([[1], [2]]).tolist()
    [1, 2]
    """
    x = as_array("squeeze", a)
    if axis is not None and type(axis) is not int:
        axis = normalize_axes("squeeze", axis, x.ndim) if x.ndim or axis not in (0, -1) else None
    return x._viewed(_squeezed, axis)


@lru_cache(maxsize=256)
def _reversing(axes: tuple[int, ...]) -> tuple[slice, ...]:
    return tuple(
        [slice(None, None, -1 if n in axes else 1) for n in range(max(axes, default=-1) + 1)]
    )


def flip(m: Any, axis: Axes = None) -> Array:
    """A view of `m` in reverse order along `axis`: one axis, several, or by default all.

    >>> xp.flip([[1, 2], [3, 4]], 1).tolist()
    [[2, 1], [4, 3]]
    """
    x = as_array("flip", m)
    return x[_reversing(normalize_axes("flip", axis, len(x._layout.shape)))]


def permuted(op: str, a: Any, axes: Sequence[int] | None) -> Array:
    x = as_array(op, a)
    if axes is None:
        return x.T
    order = normalize_axes(op, integers(op, "axes", axes), x.ndim)
    if len(order) != x.ndim:
        raise ValueError(f"{op}: axes {axes} do not match shape {x.shape}")
    return x._viewed(View.permute, tuple(order))


def permute_dims(a: Any, axes: Sequence[int] | None = None) -> Array:
    """A view whose axis `i` is axis `axes[i]` of `a`. By default the axes are reversed."""
    return permuted("permute_dims", a, axes)


def _with_axes_moved(view: View, source: Axes, destination: Axes) -> View:
    moved, places = (normalize_axes("moveaxis", axes, view.ndim) for axes in (source, destination))
    if len(moved) != len(places):
        raise ValueError(
            f"moveaxis: source {source} and destination {destination} differ in length"
        )
    order = [axis for axis in range(view.ndim) if axis not in moved]
    for position, axis in sorted(zip(places, moved, strict=True)):
        order.insert(position, axis)
    return view.permute(order)


def moveaxis(a: Any, source: int | Sequence[int], destination: int | Sequence[int]) -> Array:
    """A view of `a` with the axes `source` at the positions `destination`, and the rest in order.

    >>> xp.moveaxis(xp.zeros((2, 3, 4)), 0, -1).shape
    (3, 4, 2)
    """
    x = as_array("moveaxis", a)
    if type(source) is int is type(destination):
        return x._viewed(_with_axes_moved, source, destination)
    given = [integers("moveaxis", "axis", axes) for axes in (source, destination)]
    return x._viewed(_with_axes_moved, *given)


def unstack(x: Any, /, *, axis: int = 0) -> tuple[Array, ...]:
    """A tuple with a view of `x` for each index along `axis`, which the views lack.

    A vector gives its elements.
    """
    x = as_array("unstack", x)
    axis = normalize_axis("unstack", axis, x.ndim)
    if x.ndim == 1:
        return tuple(x)
    return tuple(slices_along(x, axis))


def slices_along(x: Array, axis: int) -> Iterator[Array]:
    """The view at each index along one of several axes. All have one layout."""
    if count := x.shape[axis]:
        first = x._viewed(View.select, axis, 0)
        contents, layout, start = first._contents, first._layout, first._start
        pitch = x._layout.strides[axis] * x.itemsize
        for index in range(count):
            view = new(Array)
            view._contents, view._layout = contents, layout
            view._start, view._values = start + index * pitch, None
            yield view


def c_order_copy(op: str, x: Array, shape: Shape) -> Array:
    """The elements of `x` in C order, as a new array of the same size."""
    copied = bounded_like(compute(op, primitive.c_order_copy, x, x.dtype), x)
    return copied._viewed(View.reshaped, shape)


def reads_by_columns(op: str, a: Any, order: str | None) -> bool:
    """Whether the order "C", "F" or "A" means that the first index changes fastest."""
    one_of(op, "order", order, ("C", "F", "A", "c", "f", "a", None))
    if order in ("A", "a"):
        return isinstance(a, Array | np.ndarray) and a.flags.fnc
    return order in ("F", "f")


@lru_cache(maxsize=1024)
def _resolved(shape: Shape, extents: Shape) -> Shape:
    """The new extents, with the one that is -1 worked out."""
    require_rank_limit("reshape", len(extents))
    size, known = prod(shape), prod(extent for extent in extents if extent != -1)
    resolved = extents
    if extents.count(-1) == 1 and known > 0:
        resolved = tuple(size // known if extent == -1 else extent for extent in extents)
    if prod(resolved) != size or min(resolved, default=0) < 0:
        raise ValueError(f"reshape: cannot reshape {shape} into {extents}")
    return resolved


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
    resolved = _resolved(x._layout.shape, extents)
    if order != "C" and reads_by_columns("reshape", a, order):
        return reshape(x.T, resolved[::-1], copy=copy).T
    view: Array | None = None if copy else x._viewed(View.reshaped, resolved)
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
    return x._viewed(View.slice, axis, start, stop, step)


def with_rank(x: Array, ndim: int, first: int | None = None) -> Array:
    """A view of at least `ndim` axes, in which those of `x` start at `first` or else come last."""
    shape = x._layout.shape
    if (added := ndim - len(shape)) <= 0:
        return x
    require_rank_limit("reshape", ndim)
    before = added if first is None else first
    return x._viewed(View.reshaped, (1,) * before + shape + (1,) * (added - before))
