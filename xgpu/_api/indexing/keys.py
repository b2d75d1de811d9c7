"""Reads an index expression: its basic part gives a view, and index arrays are left over."""

import operator
from typing import Any, NamedTuple

import numpy as np

from xgpu._compiler.view import MAX_RANK, View
from xgpu._engine.tensors import Layout, Tensor


class Indexer(NamedTuple):
    """An integer array for one axis, or a boolean mask for as many axes as it has."""

    values: Any
    axis: int
    """In the indexed array, for error messages."""


class Selection(NamedTuple):
    view: Any
    """The basic part applied, with the axes of the indexers next to each other."""
    indexers: list[Indexer]
    first: int
    """The first axis of `view` that an indexer takes."""
    is_element: bool
    """Whether integers alone picked one element, of which NumPy gives a copy."""


def out_of_bounds(op: str, index: int, axis: int, extent: int) -> IndexError:
    return IndexError(f"{op}: index {index} is out of bounds for axis {axis} with size {extent}")


def require_index_rank(op: str, ndim: int) -> None:
    if ndim > MAX_RANK:
        raise IndexError(f"{op}: the index gives {ndim} dimensions; the limit is {MAX_RANK}")


def as_index_array(op: str, item: Any) -> Any:
    values: Any = item if isinstance(item, Tensor) else np.asarray(item)
    if isinstance(item, list | tuple | range) and values.size == 0:
        return np.zeros(values.shape, np.int64)
    if values.dtype.kind not in "biu":
        shown = f"an array of {values.dtype}" if values.ndim else repr(item)
        raise IndexError(
            f"{op}: an index is an integer, a slice, ..., None, or an integer or boolean array, "
            f"not {shown}"
        )
    return values


def _classify(op: str, item: Any) -> Any:
    if item is None or item is Ellipsis or type(item) in (int, slice):
        return item
    if hasattr(item, "__index__") and not isinstance(item, Tensor | np.ndarray | bool | np.bool_):
        return operator.index(item)
    return as_index_array(op, item)


def _axes_taken(item: Any) -> int:
    if hasattr(item, "dtype") and item.dtype.kind == "b":
        return item.ndim
    return 0 if item is None or item is Ellipsis else 1


def _takes_leading_axes(key: Layout, x: Layout) -> bool:
    """Whether one array is a valid index as it is, and so needs no view."""
    if key.dtype.kind == "b":
        return bool(key.shape) and key.shape == x.shape[: len(key.shape)]
    return key.dtype.kind in "iu" and bool(x.shape)


def select(op: str, x: Tensor, key: Any) -> Selection:
    layout, ndim = x._layout, len(x._layout.shape)
    if type(key) is type(x) and _takes_leading_axes(key._layout, layout):
        return Selection(x, [Indexer(key, 0)], 0, False)
    items = [_classify(op, item) for item in (key if isinstance(key, tuple) else (key,))]
    ellipses = sum(item is Ellipsis for item in items)
    spare = ndim - sum(map(_axes_taken, items))
    if ellipses > 1:
        raise IndexError(f"{op}: an index can have only one ellipsis")
    if spare < 0:
        raise IndexError(f"{op}: {ndim - spare} indices are too many for shape {layout.shape}")
    # Beside an index array, an integer counts as one in deciding where the new axes go.
    advanced = [n for n, item in enumerate(items) if isinstance(item, int | Tensor | np.ndarray)]

    shape: list[int] = []
    strides: list[int] = []
    indexers: list[Indexer] = []
    taken: list[int] = []
    shift = axis = 0

    def keep(count: int) -> None:
        shape.extend(layout.shape[axis : axis + count])
        strides.extend(layout.strides[axis : axis + count])

    for item in items if ellipses else (*items, Ellipsis):
        count = spare if item is Ellipsis else _axes_taken(item)
        if item is None:
            shape.append(1)
            strides.append(0)
        elif item is Ellipsis:
            keep(count)
        elif isinstance(item, slice):
            try:
                chosen = range(*item.indices(layout.shape[axis]))
            except (TypeError, ValueError) as error:
                raise type(error)(f"{op}: {item}: {error}") from None
            shape.append(len(chosen))
            strides.append(layout.strides[axis] * (chosen.step if len(chosen) > 1 else 1))
            shift += layout.strides[axis] * chosen.start if chosen else 0
        elif isinstance(item, int):
            extent = layout.shape[axis]
            if not -extent <= item < extent:
                raise out_of_bounds(op, item, axis, extent)
            shift += layout.strides[axis] * (item % extent)
        else:
            covered = layout.shape[axis : axis + count]
            if item.dtype.kind == "b" and any(
                n not in (0, m) for n, m in zip(item.shape, covered, strict=True)
            ):
                raise IndexError(
                    f"{op}: a mask of shape {item.shape} does not match {covered}, "
                    f"from axis {axis} of shape {layout.shape}"
                )
            taken.extend(range(len(shape), len(shape) + max(1, count)))
            keep(count)
            if count == 0:
                # A 0-d mask indexes a new axis of extent 1.
                shape.append(1)
                strides.append(0)
                item = item[None]
            indexers.append(Indexer(item, axis))
        axis += count

    require_index_rank(op, len(shape))
    result = x._viewed(View.restride, tuple(shape), tuple(strides), shift)
    if not indexers:
        return Selection(result, [], 0, not shape and not ellipses and bool(items))
    if advanced[-1] - advanced[0] < len(advanced):
        return Selection(result, indexers, taken[0], False)
    others = [a for a in range(len(shape)) if a not in taken]
    return Selection(result._viewed(View.permute, (*taken, *others)), indexers, 0, False)
