"""What stands in the brackets of `A[...]`, as a selector for the rows and one for the columns."""

import operator
from typing import Any, NamedTuple, TypeAlias

import numpy as np

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.indexing.advanced import checked_indices
from xgpu._api.operands import as_array, leading_array
from xgpu._engine.devices import Device
from xgpu._runtime.dtypes import BOOL, INT32, Shape
from xgpu._scipy.sparse.arguments import from_scipy, is_scipys
from xgpu._scipy.sparse.base import Sparse
from xgpu._scipy.sparse.indices import formula, ramp

Selector: TypeAlias = int | range | Array
"""Within the axis, and never negative. An array is int32."""


class Key(NamedTuple):
    rows: Selector
    cols: Selector
    shape: Shape
    """That which NumPy would give the selection."""

    @property
    def is_pointwise(self) -> bool:
        """Whether it pairs rows with columns. If not, it takes each row with each column."""
        rows, cols = self.rows, self.cols
        if type(rows) is not Array or type(cols) is not Array:
            return False
        return not (rows.shape[1:] == (1,) and cols.shape[:-1] in ((), (1,)))


def as_vector(selector: Selector, device: Device) -> Array:
    if isinstance(selector, Array):
        return selector.reshape(-1)
    span = as_range(selector)
    return ramp(len(span), device) * span.step + span.start


def as_range(selector: int | range) -> range:
    """With a start and a step that fit int32."""
    if isinstance(selector, int):
        return range(selector, selector + 1)
    return selector if len(selector) > 1 else as_range(selector[0]) if selector else range(0)


def _item(part: Any, device: Device) -> Any:
    """None, an ellipsis, a slice, an int, a sparse mask, or an array of either library."""
    if part is None or part is Ellipsis or isinstance(part, slice):
        return part
    if isinstance(part, Sparse) or is_scipys(part):
        if part.dtype != BOOL:
            raise IndexError(f"a sparse index must be a mask, not a matrix of {part.dtype}")
        return part if isinstance(part, Sparse) else from_scipy(part, device)
    try:
        is_ours = type(leading_array(part)) is Array
        x = as_array("getitem", part, device) if is_ours else np.asarray(part)
    except (TypeError, ValueError) as error:
        raise IndexError(f"invalid index: {error}") from None
    if not x.size and x.dtype.kind == "f":
        x = x.astype(INT32)
    if x.dtype.kind not in "biu" or x.ndim > 2:
        raise IndexError(f"an index must be integers or a mask of at most 2 axes, not {part!r}")
    return x if x.ndim else operator.index(int(x))


def _axes_of(item: Any) -> int:
    if item is None or item is Ellipsis:
        return 0
    return item.ndim if getattr(item, "dtype", None) == BOOL else 1


@formula
def _wrapped(indices: Array, extent: int) -> Array:
    x = indices.astype(INT32, copy=False)
    return xp.where(x < 0, x + extent, x)


def _selectors(matrix: Sparse, item: Any, axis: int) -> list[Selector]:
    extent = matrix.shape[axis]
    if isinstance(item, slice):
        return [range(*item.indices(extent))]
    if isinstance(item, int):
        if not -extent <= item < extent:
            raise IndexError(f"index {item} is out of range for axis {axis} of size {extent}")
        return [item % extent]
    if item.dtype != BOOL:
        return [_wrapped(checked_indices("getitem", matrix.data, item, axis, extent), extent)]
    if item.shape != (covered := matrix.shape[axis : axis + item.ndim]):
        raise IndexError(f"a mask of shape {item.shape} does not fit shape {covered}")
    return [as_array("getitem", x, matrix.device).astype(INT32) for x in item.nonzero()]


def parsed(matrix: Sparse, key: Any) -> Key:
    items = [_item(part, matrix.device) for part in (key if isinstance(key, tuple) else (key,))]
    ellipses = [place for place, item in enumerate(items) if item is Ellipsis]
    spare = matrix.ndim - sum(map(_axes_of, items))
    if len(ellipses) > 1:
        raise IndexError("an index can only have a single ellipsis")
    if spare < 0:
        raise IndexError(f"too many indices for a sparse matrix of shape {matrix.shape}")
    place = ellipses[0] if ellipses else len(items)
    items[place : place + 1] = [slice(None)] * spare
    found: list[Selector] = []
    shape: list[int] = []
    first_array = None
    for item in items:
        if item is None:
            shape.append(1)
            continue
        found += _selectors(matrix, item, len(found))
        if isinstance(found[-1], range):
            shape.append(len(found[-1]))
        elif first_array is None and isinstance(found[-1], Array):
            first_array = len(shape)
    if first_array is not None:
        shapes = [x.shape for x in found if isinstance(x, Array)]
        try:
            shape[first_array:first_array] = np.broadcast_shapes(*shapes)
        except ValueError:
            raise IndexError(f"index arrays of shapes {shapes} do not broadcast") from None
    if len(shape) > 2:
        raise IndexError(f"the selection would have shape {tuple(shape)}, with over 2 dimensions")
    return Key(found[0] if len(found) == 2 else 0, found[-1], tuple(shape))
