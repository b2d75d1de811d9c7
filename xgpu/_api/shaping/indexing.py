"""Reading and writing by index, and the indexing functions."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from xgpu._api.arithmetic.operators import scalar_of
from xgpu._api.array import Array
from xgpu._api.checks import broadcast, normalize_axis, require_broadcast_to, require_rank_limit
from xgpu._api.making import creation
from xgpu._api.operands import (
    as_array,
    cast_formula,
    cast_host,
    common_device,
    compute,
    converted,
    host_array,
)
from xgpu._api.ordering import searching
from xgpu._api.shaping import manipulation
from xgpu._api.shaping.keys import Selection, as_index_array, out_of_bounds, select
from xgpu._api.statistics import reductions
from xgpu._compiler.expression import Gather, call, cast
from xgpu._compiler.map import evaluate
from xgpu._compiler.view import View
from xgpu._engine.deferred import Formula, Operand, replay_fused
from xgpu._engine.elementwise import map_into
from xgpu._engine.host import hold
from xgpu._engine.placement import mutate, values_of
from xgpu._primitives.index import gather
from xgpu._runtime.dtypes import DType, NDArray, Shape


def checked_indices(op: str, x: Array, indices: Array | NDArray, axis: int, extent: int) -> Array:
    """Integer indices on the device of `x`, all within an extent.

    Indices that are on a GPU already cost one small read.
    """
    common_device(op, x, indices)
    if isinstance(indices, Array) and indices._view.storage.on_host:
        indices = values_of(indices._view)
    if indices.size:
        if not isinstance(indices, Array):
            extremes = [int(indices.min()), int(indices.max())]
        elif compute(
            op,
            lambda v: gather.any_outside(v, extent),
            _outside(extent),
            indices,
            variant=("outside", extent),
        ):
            extremes = [int(reductions.min(indices)), int(reductions.max(indices))]
        else:
            extremes = []
        for index in extremes:
            if not -extent <= index < extent:
                raise out_of_bounds(op, index, axis, extent)
    if isinstance(indices, Array):
        return indices
    if x.device.is_gpu and x._view.storage.on_host:
        return x._viewing(hold(indices.astype(np.int64)))
    return as_array(op, indices.astype(np.int32 if x.device.is_gpu else np.int64), x.device)


def _outside(extent: int) -> Any:
    return lambda indices: np.any((indices < -extent) | (indices >= extent))


def _resolve(op: str, x: Array, selection: Selection) -> tuple[list[Array], Shape]:
    """One integer array for each indexed axis, and the shape of what they select."""
    view, indexers, first, _ = selection
    arrays: list[Array] = []
    for values, axis in indexers:
        if values.dtype.kind != "b":
            arrays.append(checked_indices(op, x, values, axis, view.shape[first + len(arrays)]))
        else:
            arrays += searching.nonzero(as_array(op, values, common_device(op, x, values)))
    try:
        common = broadcast(op, *[indices.shape for indices in arrays])
    except ValueError as error:
        raise IndexError(f"{error}, as index arrays must") from None
    return arrays, view.shape[:first] + common + view.shape[first + len(arrays) :]


def _host_key(first: int, indices: Sequence[NDArray]) -> tuple[Any, ...]:
    return (*[slice(None)] * first, *indices)


def gathered(op: str, x: Array, first: int, indices: Sequence[Array]) -> Array:
    """`x` with its axes from `first` indexed by integer arrays that are known to be in range."""
    require_rank_limit(op, x.ndim - len(indices) + max(index.ndim for index in indices))
    return compute(
        op,
        lambda view, *views: gather.gather(view, first, views),
        lambda array, *arrays: array[_host_key(first, arrays)],
        x,
        *indices,
        variant=first,
    )


def _element(view: View) -> View:
    """A copy of a 0-d view. Its position is a scalar, so that one tape serves a whole loop."""
    storage, gpu, position = view.storage, view.gpu, np.int32(view.offset)
    whole = View(storage, view.dtype, (storage.nbytes // view.dtype.itemsize,), (1,))
    return replay_fused(
        gpu, "element", (whole, position), lambda: evaluate(gpu, Gather(whole, position), ())
    )


def get_item(x: Array, key: Any) -> Array:
    selection = select("getitem", x._view, key)
    result = x._viewing(selection.view)
    if selection.is_element and len(x._view.storage.buffers) == 1:
        return compute("getitem", _element, np.copy, result)
    if not selection.indexers:
        return converted("getitem", result, x.dtype, copy=selection.is_element)
    mask = selection.indexers[0].values
    if len(selection.indexers) == 1 and mask.dtype.kind == "b" and mask.size:
        mask = as_array("getitem", mask, common_device("getitem", x, mask))
        return searching.masked("getitem", result, selection.first, mask)
    return gathered("getitem", result, selection.first, _resolve("getitem", x, selection)[0])


def _source(op: str, x: Array, value: Any) -> Operand:
    """The value to assign to part of `x`."""
    if isinstance(value, Array):
        common_device(op, x, value)
        return value._view
    if isinstance(value, int | float | complex) and not isinstance(value, np.generic):
        return scalar_of(op, value, x.dtype)
    values = host_array(op, value, x.device, x.dtype)
    return values.flat[0] if values.ndim == 0 else as_array(op, values, x.device)._view


def _fitted(op: str, source: Operand, shape: Shape) -> Operand:
    if not isinstance(source, View):
        return source
    while source.ndim > len(shape) and source.shape[0] == 1:
        source = source.select(0, 0)
    require_broadcast_to(op, source.shape, shape)
    return source


@cache
def _masked_formula(dtype: DType) -> Formula:
    return Formula(
        "setitem",
        dtype,
        lambda chosen, new, old: call("where", chosen, cast(new, dtype), old),
        lambda chosen, new, old: np.where(chosen, cast_host(new, dtype), old),
    )


def _fill_masked(x: Array, selection: Selection, mask: Array, source: Operand) -> None:
    """One value wherever a mask holds needs no count, and so no read."""
    view = selection.view
    condition = mask._view
    for _ in range(view.ndim - selection.first - mask.ndim):
        condition = condition.expand(-1)
    map_into(x.device, _masked_formula(x.dtype), [condition, source, view], view)


def scatter(
    op: str, x: Array, first: int, indices: Sequence[Array], source: Operand, distinct: bool = False
) -> None:
    """Assign to what `gathered` would select. Of repeated indices, the last wins."""

    def host(array: NDArray, values: Any, *arrays: NDArray) -> None:
        array[_host_key(first, arrays)] = cast_host(values, x.dtype)

    def kernel(view: View, values: Operand, *views: View) -> None:
        replay_fused(
            view.gpu,
            ("scatter", first, distinct),
            (view, values, *views),
            lambda: gather.scatter(view, first, views, values, distinct),
        )

    mutate(op, x.device, kernel, host, x._view, [source, *[index._view for index in indices]])


def set_item(x: Array, key: Any, value: Any) -> None:
    op = "setitem"
    selection = select(op, x._view, key)
    view, source = selection.view, _source(op, x, value)
    if not selection.indexers:
        source = _fitted(op, source, view.shape)
        # `x[key] += y` ends by assigning a view to itself.
        if not (
            isinstance(source, View)
            and source.storage is view.storage
            and source.layout == view.layout
        ):
            map_into(x.device, cast_formula(op, x.dtype), [source], view)
        return
    mask = selection.indexers[0].values
    if len(selection.indexers) == 1 and mask.dtype.kind == "b" and mask.size and source.ndim == 0:
        _fill_masked(x, selection, as_array(op, mask, common_device(op, x, mask)), source)
        return
    indices, shape = _resolve(op, x, selection)
    one_mask = len(selection.indexers) == 1 and mask.dtype.kind == "b"
    scatter(op, x._viewing(view), selection.first, indices, _fitted(op, source, shape), one_mask)


def _integer_indices(op: str, indices: Any) -> Array | NDArray:
    values = as_index_array(op, indices)
    if values.dtype.kind == "b":
        raise IndexError(f"{op}: indices must be integers, not bool")
    return values


def take(x: Array, indices: Array, /, *, axis: int | None = None) -> Array:
    """The elements at `indices` along an axis; of the flattened array if `axis` is None."""
    x = as_array("take", x, common_device("take", x, indices))
    if axis is None:
        x, axis = manipulation.reshape(x, (-1,)), 0
    axis = normalize_axis("take", axis, x.ndim)
    checked = checked_indices("take", x, _integer_indices("take", indices), axis, x.shape[axis])
    return gathered("take", x, axis, [checked])


def along_axis(op: str, x: Array, indices: Any, axis: int) -> tuple[Array, int, Shape]:
    """The checked indices and axis of `take_along_axis` or its inverse, and the selected shape."""
    axis, values = normalize_axis(op, axis, x.ndim), _integer_indices(op, indices)
    if values.ndim != x.ndim:
        raise ValueError(f"{op}: indices of shape {values.shape} need the rank of {x.shape}")
    shape = broadcast(op, (*x.shape[:axis], 1, *x.shape[axis + 1 :]), values.shape)
    return checked_indices(op, x, values, axis, x.shape[axis]), axis, shape


def put_along_axis(x: Array, /, indices: Array, values: Any, axis: int | None) -> None:
    """Assign to what `take_along_axis` would select. Of repeated indices, the last wins."""
    op = "put_along_axis"
    if not isinstance(x, Array):
        raise TypeError(f"{op}: can only write to an xgpu array, not a {type(x).__name__}")
    if axis is None:
        flat = manipulation.reshape(x, (-1,))
        put_along_axis(flat, indices, values, 0)
        if flat._view.storage is not x._view.storage:
            set_item(x, ..., manipulation.reshape(flat, x.shape))
        return
    checked, axis, shape = along_axis(op, x, indices, axis)
    source = _fitted(op, _source(op, x, values), shape)
    grids = [
        checked
        if own == axis
        else creation.arange(extent, device=x.device).reshape(extent, *[1] * (x.ndim - 1 - own))
        for own, extent in enumerate(x.shape)
    ]
    scatter(op, x, 0, grids, source)


def take_along_axis(x: Array, indices: Array, /, *, axis: int = -1) -> Array:
    """From each line of `x` along an axis, the elements named by that line of `indices`."""
    op = "take_along_axis"
    x = as_array(op, x, common_device(op, x, indices))
    if axis is None:
        x, axis = manipulation.reshape(x, (-1,)), 0
    checked, axis, _ = along_axis(op, x, indices, axis)
    return compute(
        op,
        lambda view, chosen: gather.take_along_axis(view, chosen, axis),
        lambda array, chosen: np.take_along_axis(array, chosen.astype(np.int64), axis),
        x,
        checked,
        variant=axis,
    )
