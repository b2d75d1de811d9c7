"""Reading and writing by any index, arrays and masks included, and `take` and its like."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from xgpu._api.array import Array
from xgpu._api.checks import (
    broadcast,
    named_mode,
    normalize_axis,
    require_broadcast_to,
    require_rank,
    require_rank_limit,
)
from xgpu._api.creation import from_shape
from xgpu._api.creation.ranges import arange
from xgpu._api.indexing.facts import (
    are_distinct,
    are_scattered,
    distinct,
    extremes_of,
    known_extremes,
)
from xgpu._api.indexing.keys import (
    Selection,
    as_index_array,
    out_of_bounds,
    require_index_rank,
    select,
)
from xgpu._api.layouts import is_contiguous
from xgpu._api.manipulation import reshaping
from xgpu._api.operands import (
    as_0d,
    as_array,
    as_scalar,
    bounded,
    bounded_like,
    bounds_of,
    common_device,
    compute,
    converted,
    host_array,
)
from xgpu._api.outputs import into
from xgpu._compiler.view import View
from xgpu._engine.devices import Device
from xgpu._engine.forms import SCALARS
from xgpu._engine.pairs import repeater
from xgpu._engine.primitive import Primitive, c_order_copy
from xgpu._engine.tasks import scalar_of
from xgpu._engine.tensors import Layout
from xgpu._primitives.elementwise import maps
from xgpu._primitives.index import compact
from xgpu._primitives.index import selection as kernels
from xgpu._primitives.order import locality
from xgpu._runtime.dtypes import INT32, INT64, DType, NDArray, NumPyOnly, Shape

__all__ = ["put_along_axis", "take", "take_along_axis"]

MODES = ("clip", "wrap", "raise")


def true_indices(op: str, a: Any) -> tuple[Array, ...]:
    x = as_array(op, a)
    require_rank(op, x.shape, 1)
    found = compute(op, compact.nonzero, x)
    if x.ndim == 1:
        return (distinct(bounded(found[0], 0, x.size - 1)),)
    return tuple(
        [bounded(along, 0, extent - 1) for along, extent in zip(found, x.shape, strict=True)]
    )


def masked(op: str, x: Array, first: int, mask: Array) -> Array:
    """What a bool mask selects from as many axes of `x`, starting at `first`."""
    return bounded_like(compute(op, compact.masked, x, first, mask), x)


def _checked(op: str, x: Array, wanted: Sequence[tuple[Any, int, int]]) -> list[Array]:
    """`checked_indices` for several, each with its axis and extent, in one read at most."""
    found, unknown, arrays = [], [], []
    for indices, axis, extent in wanted:
        common_device(op, x, indices)
        if not isinstance(indices, Array):
            if indices.size:
                found.append(((int(indices.min()), int(indices.max())), axis, extent))
            indices = as_array(op, indices.astype(INT32 if x.device.is_gpu else INT64), x.device)
        elif indices.size and not _known_within(indices, extent):
            unknown.append((indices, axis, extent))
        arrays.append(indices)
    if unknown:
        given, axes, extents = zip(*unknown, strict=True)
        found += zip(extremes_of(op, given), axes, extents, strict=True)
    for ends, axis, extent in found:
        for index in ends:
            if not -extent <= index < extent:
                raise out_of_bounds(op, index, axis, extent)
    return arrays


def checked_indices(op: str, x: Array, indices: Array | NDArray, axis: int, extent: int) -> Array:
    """Integer indices on the device of `x`, all within an extent.

    Indices that are on a GPU cost one small read, unless their bounds are known.
    """
    if type(indices) is Array and indices._layout.device is x._layout.device and indices.size:
        if _known_within(indices, extent):
            return indices
        if indices._contents.trace is None and _is_within(known_extremes(indices), extent):
            return indices
    return _checked(op, x, [(indices, axis, extent)])[0]


def _known_within(indices: Array, extent: int) -> bool:
    return _is_within(bounds_of(indices), extent)


def _is_within(bounds: tuple[int, int] | None, extent: int) -> bool:
    return bounds is not None and -extent <= bounds[0] and bounds[1] < extent


def all_within(indices: Sequence[Array], ranges: Sequence[tuple[int, int]]) -> bool:
    """Whether each integer array is in its half-open range: one read, unless bounds are known."""
    outside: Any = False
    for x, (start, stop) in zip(indices, ranges, strict=True):
        bounds = bounds_of(x)
        if x.size and not (bounds and start <= bounds[0] and bounds[1] < stop):
            outside = ((x < start) | (x >= stop)).any() | outside
    return not outside


def confined(indices: Array, extent: int, mode: str) -> Array:
    """Int64 indices, brought within an extent that is not zero by the mode "wrap" or "clip"."""
    wide = indices.astype(np.int64, copy=False)
    return bounded(wide % extent if mode == "wrap" else wide.clip(0, extent - 1), 0, extent - 1)


def indices_by_mode(op: str, x: Array, indices: Any, axis: int, extent: int, mode: str) -> Array:
    """`checked_indices` by one of `MODES`. Bools are numbers here, and not a mask."""
    values = as_index_array(op, indices)
    if values.dtype.kind == "b":
        values = values.astype(np.int64)
    if mode != "raise" and (mode := named_mode(op, mode, MODES)) != "raise" and extent:
        return confined(as_array(op, values, common_device(op, x, values)), extent, mode)
    return checked_indices(op, x, values, axis, extent)


def _used(indices: Array | NDArray, common: Shape) -> Array | NDArray:
    """Indices that broadcast to nothing select nothing, and so cannot be out of bounds."""
    return np.empty(common, np.int64) if 0 in common and indices.ndim else indices


def _resolve(op: str, x: Array, selection: Selection) -> tuple[list[Array], Shape]:
    """One integer array for each indexed axis, and the shape of what they select."""
    view, indexers, first, _ = selection
    values, axis = indexers[0]
    if len(indexers) == 1 and type(values) is Array and values._layout.dtype.kind != "b":
        extents = view._layout.shape
        checked = checked_indices(op, x, values, axis, extents[first])
        shape = extents[:first] + values._layout.shape + extents[first + 1 :]
        require_index_rank(op, len(shape))
        return [checked], shape
    given: list[tuple[Any, int]] = []
    for values, axis in indexers:
        if values.dtype.kind != "b":
            given.append((values, axis))
        else:
            mask = as_array(op, values, common_device(op, x, values))
            given += [(found, axis) for found in true_indices("nonzero", mask)]
    try:
        common = broadcast(op, *[values.shape for values, _ in given])
    except ValueError as error:
        raise IndexError(f"{error}, as index arrays must") from None
    extents = view.shape[first:]
    wanted = [(_used(v, common), own, n) for (v, own), n in zip(given, extents, strict=False)]
    arrays = _checked(op, x, wanted)
    shape = view.shape[:first] + common + view.shape[first + len(arrays) :]
    require_index_rank(op, len(shape))
    return arrays, shape


def selected(op: str, x: Array, first: int, indices: Sequence[Array]) -> Array:
    """`x` with its axes from `first` indexed by integer arrays that are known to be in range."""
    rank = max([len(index._layout.shape) for index in indices])
    require_rank_limit(op, len(x._layout.shape) - len(indices) + rank)
    return bounded_like(compute(op, kernels.select, x, first, *indices), x)


def get_item(x: Array, key: Any) -> Array:
    """For any key. `subscripts.py` has quicker ways for the common ones."""
    selection = select("getitem", x, key)
    result = selection.view
    if not selection.indexers:
        is_element = selection.is_element or (type(key) is tuple and not key and not x.shape)
        if x._layout.is_scalar and not result.shape and not is_element:
            return as_0d(x.copy())
        return as_scalar(converted("getitem", result, x.dtype, copy=True)) if is_element else result
    mask = selection.indexers[0].values
    if len(selection.indexers) == 1 and mask.dtype.kind == "b" and mask.size:
        mask = as_array("getitem", mask, common_device("getitem", x, mask))
        return masked("getitem", result, selection.first, mask)
    return selected("getitem", result, selection.first, _resolve("getitem", x, selection)[0])


def _source(op: str, x: Array, value: Any) -> Any:
    """The value to assign to part of `x`: an array, or a scalar of its dtype."""
    if isinstance(value, Array):
        common_device(op, x, value)
        return value
    if isinstance(value, int | float | complex) and not isinstance(value, np.generic):
        return scalar_of(op, value, x.dtype)
    values = host_array(op, value, x.device, x.dtype)
    return values.flat[0] if values.ndim == 0 else as_array(op, values, x.device)


def _fitted_shape(op: str, source: Shape, shape: Shape) -> Shape:
    """A source's shape without the leading axes of extent 1 that it has too many of."""
    while len(source) > len(shape) and source[0] == 1:
        source = source[1:]
    require_broadcast_to(op, source, shape)
    return source


def _fitted(op: str, source: Any, shape: Shape) -> Any:
    fitted = _fitted_shape(op, source.shape, shape)
    return source if fitted == source.shape else reshaping.reshape(source, fitted)


def _resolve_write(_: Device, target: Layout, source: Any) -> tuple[tuple[()], list[DType]]:
    if isinstance(source, Layout):
        _fitted_shape("setitem", source.shape, target.shape)
    return (), [target.dtype] * 2


_WRITE = Primitive(
    maps.write.implementation, maps.write.host, writes=1, resolve=_resolve_write, name="setitem"
)
_write_again = repeater(_WRITE)


def _write_within(out: View, source: View, /) -> None:
    maps.write(out, c_order_copy(source, source.dtype))


_WRITE_WITHIN = Primitive(
    _write_within, maps.write.host, writes=1, resolve=_resolve_write, reads_first=True
)
_write_within_again = repeater(_WRITE_WITHIN, partial(compute, "setitem", _WRITE_WITHIN))


def write(target: Array, value: Any) -> None:
    if type(value) is Array and value._contents is target._contents:
        # `x[key] += y` ends by assigning a view to itself.
        same = value._layout is target._layout and value._offset == target._start
        if same and target._layout.writable:
            return
        if not value._contents.on_host:
            # The engine would record a copy as well, and only after a lookup that fails.
            _write_within_again(target, value)
            return
    elif _write_again(target, value) is not None:
        return
    elif (
        type(value) is Array
        and type(value._values) in SCALARS
        and value._layout.table is target._layout.table
    ):
        return write(target, value._values)
    source = value if type(value) in SCALARS else _source("setitem", target, value)
    compute("setitem", _WRITE, target, source)


def _fill_masked(target: Array, first: int, mask: Array, source: Any) -> None:
    """Writes one value wherever a mask holds. That needs no count, and so no wait."""
    condition = reshaping.with_rank(mask, target.ndim - first, 0)
    compute("setitem", maps.write_where, target, condition, source)


def _can_expand(x: Array, mask: Any, source: Any) -> bool:
    """Whether a write through a mask needs no indices."""
    if type(mask) is not Array or type(source) is not Array or x._contents.on_host:
        return False
    are_apart = x._contents is not mask._contents and x._contents is not source._contents
    fits = max(x._layout.nbytes, source._layout.nbytes) <= x.device.info.max_binding_bytes // 2
    is_plain = mask.shape == x.shape and source.ndim == 1 and source.size > 1
    return are_apart and fits and is_plain and is_contiguous(x)


def for_locality(op: str, x: Array, indices: list[Array], values: Any) -> tuple[list[Array], Any]:
    """Checked indices and the values to write there, in an order that is quicker to write.

    Equal indices keep their order.
    """
    if x._layout.nbytes < locality.MIN_TABLE_BYTES or x.ndim > 1 or not isinstance(values, Array):
        return indices, values
    bounds = bounds_of(indices[0])
    if not bounds or bounds[0] < 0 or not x.device.is_gpu:
        return indices, values
    extent = bounds[1] + 1
    suits = locality.suits_grouping(x.device.info, indices[0], values, extent * x.itemsize)
    if not suits or not are_scattered(op, indices[0], extent):
        return indices, values
    numbers, values = compute(op, locality.grouped, indices[0], values, extent)
    return [numbers], values


def set_item(x: Array, key: Any, value: Any) -> None:
    op = "setitem"
    # A view of a scalar would be a copy, so the write goes to a 0-d array on its contents.
    selection = select(op, as_0d(x._viewed(View.on, None)) if x._layout.is_scalar else x, key)
    target, first = selection.view, selection.first
    if not selection.indexers:
        write(target, value)
        return
    mask, source = selection.indexers[0].values, _source(op, x, value)
    one_mask = len(selection.indexers) == 1 and mask.dtype.kind == "b"
    if one_mask and mask.size and source.ndim == 0:
        _fill_masked(target, first, as_array(op, mask, common_device(op, x, mask)), source)
        return
    if one_mask and _can_expand(target, mask, source):
        compute(op, compact.write_masked, target, source, mask)
        return
    indices, shape = _resolve(op, x, selection)
    source = _fitted(op, source, shape)
    at_once = one_mask or (source.size > 1 and are_distinct(op, indices))
    if not one_mask:
        indices, source = for_locality(op, target, indices, source)
    compute(op, kernels.write_selected, target, source, first, at_once, *indices)


def write_where(op: str, x: Array, mask: Array, value: Any) -> None:
    """Assign where a bool mask holds. It and the value are broadcast to the shape of `x`."""
    require_broadcast_to(op, mask.shape, x.shape)
    compute(op, maps.write_where, x, mask, _fitted(op, _source(op, x, value), x.shape))


def _flat(x: Array) -> Array:
    return x if len(x._layout.shape) == 1 else reshaping.reshape(x, (-1,))


def write_flat(op: str, x: Array, indices: Array, value: Any) -> None:
    """Assign at checked positions of the flattened array. Of repeated ones, the last wins."""
    flat = _flat(x)
    source = _fitted(op, _source(op, x, value), indices.shape)
    at_once = are_distinct(op, [indices])
    places, source = for_locality(op, flat, [indices], source)
    compute(op, kernels.write_selected, flat, source, 0, at_once, *places)
    if flat._contents is not x._contents:
        compute(op, _WRITE, x, reshaping.reshape(flat, x.shape))


def destination(op: str, x: Any) -> Array:
    if not isinstance(x, Array):
        kind = NumPyOnly if isinstance(x, np.ndarray) else TypeError
        raise kind(f"{op}: can only write to an xgpu array, not a {type(x).__name__}")
    return x


def _integer_indices(op: str, indices: Any) -> Array | NDArray:
    values = as_index_array(op, indices)
    if values.dtype.kind == "b":
        raise IndexError(f"{op}: indices must be integers, not bool")
    return values


def take(
    a: Any, indices: Any, axis: int | None = None, out: Any = None, mode: str = "raise"
) -> Array:
    """A new array of the elements of `a` at `indices`, whose axes replace `axis`.

    Args:
        axis: With None, `a` is flattened first.
        out: An array to write the result to, and to return.
        mode: What an index outside the axis does. "raise" is an `IndexError`, and costs a small
            read if the indices were computed on the device. "wrap" wraps round, and "clip" takes
            the nearer end, which for a negative index is the first element.

    >>> xp.take([10, 20, 30], [2, 0, 4], mode="wrap").tolist()
    [30, 10, 20]
    """
    x = as_array("take", a, common_device("take", a, indices))
    if axis is None or not x._layout.shape:
        x, axis = _flat(x), axis or 0
    axis = normalize_axis("take", axis, x.ndim)
    if 0 in x.shape[:axis] and mode == "raise":
        # The array is empty, so no index is used and none can be out of bounds.
        shape = (*x.shape[:axis], *as_index_array("take", indices).shape, *x.shape[axis + 1 :])
        return into("take", out, from_shape.empty(shape, x.dtype, device=x.device))
    checked = indices_by_mode("take", x, indices, axis, x.shape[axis], mode)
    result = selected("take", x, axis, [checked])
    return result if out is None else into("take", out, result)


def along_axis(op: str, x: Array, indices: Any, axis: int) -> tuple[Array, int, Shape]:
    """The checked indices and axis of `take_along_axis` or its inverse, and the selected shape."""
    axis, values = normalize_axis(op, axis, x.ndim), _integer_indices(op, indices)
    if values.ndim != x.ndim:
        raise ValueError(f"{op}: indices of shape {values.shape} need the rank of {x.shape}")
    shape = broadcast(op, (*x.shape[:axis], 1, *x.shape[axis + 1 :]), values.shape)
    return checked_indices(op, x, _used(values, shape), axis, x.shape[axis]), axis, shape


def put_along_axis(arr: Array, indices: Any, values: Any, axis: int | None) -> None:
    """Write `values` to the elements that `take_along_axis(arr, indices, axis)` would read.

    `values` is broadcast. Of repeated indices, the last wins.
    """
    op = "put_along_axis"
    x = destination(op, arr)
    if axis is None:
        checked = checked_indices(op, x, _integer_indices(op, indices), 0, x.size)
        if checked.ndim != 1:
            raise ValueError(
                f"{op}: with no axis, indices need a single dimension: {checked.shape}"
            )
        write_flat(op, x, checked, values)
        return
    checked, axis, shape = along_axis(op, x, indices, axis)
    source = _fitted(op, _source(op, x, values), shape)
    grids = [
        checked
        if own == axis
        else arange(extent, device=x.device).reshape(extent, *[1] * (x.ndim - 1 - own))
        for own, extent in enumerate(x.shape)
    ]
    compute(op, kernels.write_selected, x, source, 0, False, *grids)


def take_along_axis(arr: Any, indices: Any, axis: int | None = -1) -> Array:
    """From each line of `arr` along `axis`, the elements that the same line of `indices` names.

    The two have one rank, and their other axes are broadcast. With None, `arr` is flattened.

    >>> xp.take_along_axis([[1, 2], [3, 4]], [[1], [0]], axis=1).tolist()
    [[2], [3]]
    """
    op = "take_along_axis"
    x = as_array(op, arr, common_device(op, arr, indices))
    if axis is None:
        x, axis = reshaping.reshape(x, (-1,)), 0
    checked, axis, _ = along_axis(op, x, indices, axis)
    return bounded_like(compute(op, kernels.select_along, x, checked, axis), x)
