"""Stable sorts along an axis: short lines merge in workgroup memory, long ones go by radix."""

from collections.abc import Hashable

import numpy as np

from xgpu._compiler.draft import THREADS, Access
from xgpu._compiler.launch import launch, reads, writes
from xgpu._compiler.sweeps import copy
from xgpu._compiler.view import View, ceil_div
from xgpu._engine.primitive import primitive
from xgpu._primitives.order.scan import scan, unrolls
from xgpu._runtime.dtypes import INT64, NAMES, UINT32, DType, NDArray

# The words of workgroup memory that every adapter has.
_WORKGROUP_WORDS = 4096
_DIGITS = 256
# A tile and its digits' destinations fill the workgroup's memory.
_RADIX_ITEMS = (_WORKGROUP_WORDS - _DIGITS) // THREADS
# A workgroup takes several tiles once there are this many, which leaves fewer counts to scan.
_TARGET_GROUPS = 4096
_MAX_TURNS = 2

_Results = tuple[View | None, View | None]


def key_constants(dtype: DType) -> dict[str, Hashable]:
    """What wgsl/order/key.wgsl needs."""
    return {"T": NAMES[dtype], "words": ceil_div(dtype.itemsize, 4)}


def _outputs(
    x: View, values: bool, index_dtype: DType | None
) -> tuple[_Results, dict[str, Access]]:
    out = View.empty(x.target, x.shape, x.dtype) if values else None
    order = None if index_dtype is None else View.empty(x.target, x.shape, index_dtype)
    named = {"out": out, "order": order}
    return (out, order), {name: writes(view) for name, view in named.items() if view is not None}


def _merge_items(dtype: DType) -> int:
    """How many keys a thread can merge. An odd number keeps threads in different memory banks."""
    return _WORKGROUP_WORDS // (THREADS * ceil_div(dtype.itemsize, 4)) - 1


def _merge_sort(x: View, flip: int, values: bool, index_dtype: DType | None) -> _Results:
    length = x.shape[-1]
    rows = x.size // length
    items = _merge_items(x.dtype)
    lanes = ceil_div(length, items)
    rows_per_group = THREADS // lanes
    results, operands = _outputs(x, values, index_dtype)
    constants = {
        "items": items,
        "stores_values": values,
        "I": None if index_dtype is None else NAMES[index_dtype],
        "unrolled": unrolls(x.target),
    }
    launch(
        "order/merge",
        key_constants(x.dtype) | constants,
        {"x": reads(x), **operands},
        {
            "flip": flip,
            "length": length,
            "rows": rows,
            "lanes": lanes,
            "rows_per_group": rows_per_group,
        },
        groups=ceil_div(rows, rows_per_group),
        cost=x.nbytes * 4 * length.bit_length(),
        trusted=True,
    )
    return results


def _radix_pass(
    x: View, indices: View | None, flip: int, shift: int, values: bool, index_dtype: DType | None
) -> _Results:
    """Order each line by one digit. `indices` travel with the elements; None means positions."""
    length = x.shape[-1]
    rows, tile = x.size // length, _RADIX_ITEMS * THREADS
    turns = min(_MAX_TURNS, ceil_div(rows * ceil_div(length, tile), _TARGET_GROUPS))
    blocks = ceil_div(length, turns * tile)
    groups = rows * blocks
    constants = key_constants(x.dtype) | {"items": _RADIX_ITEMS, "unrolled": unrolls(x.target)}
    parameters = {
        "flip": flip,
        "shift": shift,
        "length": length,
        "blocks": blocks,
        "block_size": turns * tile,
        "groups": groups,
    }
    counts = View.empty(x.target, (rows, blocks, _DIGITS), UINT32)
    launch(
        "order/radix_count",
        constants,
        {"x": reads(x), "counts": writes(counts)},
        parameters,
        groups=groups,
        trusted=True,
    )
    results, operands = _outputs(x, values, index_dtype)
    constants |= {"stores_values": values, "index_from": None}
    if index_dtype is not None:
        constants |= {"I": NAMES[index_dtype], "index_from": "position"}
    if indices is not None:
        constants["index_from"], operands["indices"] = "indices", reads(indices)
    launch(
        "order/radix_move",
        constants,
        {
            "x": reads(x),
            "ends": reads(scan("add", counts, 1) if blocks > 1 else counts),
            **operands,
        },
        parameters,
        groups=groups,
        cost=x.size * (32 + 4 * x.dtype.itemsize),
        trusted=True,
    )
    return results


def _radix_sort(x: View, flip: int, bits: int, values: bool, index_dtype: DType | None) -> _Results:
    *early, last = range(0, bits, 8)
    indices = None
    for shift in early:
        carried = None if index_dtype is None else UINT32
        moved, indices = _radix_pass(x, indices, flip, shift, True, carried)
        assert moved is not None
        x = moved
    return _radix_pass(x, indices, flip, last, values, index_dtype)


def _sorted(
    view: View, axis: int, descending: bool, values: bool, index_dtype: DType | None, bits: int = 0
) -> tuple[View, ...]:
    """The sorted values, if wanted, and then their indices, if those have a dtype."""
    x, flip = view.move_axis(axis, -1), -1 if descending else 0
    if x.size == 0:
        results, _ = _outputs(x, values, index_dtype)
    else:
        x = x if x.is_contiguous else copy(x)
        if x.shape[-1] <= _merge_items(x.dtype) * THREADS:
            results = _merge_sort(x, flip, values, index_dtype)
        else:
            results = _radix_sort(x, flip, bits or 8 * x.dtype.itemsize, values, index_dtype)
    return tuple(result.move_axis(-1, axis) for result in results if result is not None)


def sort(view: View, axis: int = -1, *, descending: bool = False) -> View:
    """A sorted copy, in which the sorted axis is the contiguous one. NaN goes last either way."""
    return _sorted(view, axis, descending, True, None)[0]


def sort_with_indices(
    view: View, axis: int = -1, *, descending: bool = False, dtype: DType = INT64, bits: int = 0
) -> tuple[View, View]:
    """`sort`, and its indices. `bits` promises that unsigned values need no more than that."""
    values, indices = _sorted(view, axis, descending, True, dtype, bits)
    return values, indices


def _host_order(x: NDArray, axis: int, descending: bool) -> NDArray:
    if descending:
        x = -x if x.dtype.kind in "fc" else ~x
    return np.argsort(x, axis, stable=True)


def _host_sorted(x: NDArray, axis: int, descending: bool) -> NDArray:
    if not descending:
        return np.sort(x, axis, stable=True)
    return np.take_along_axis(x, _host_order(x, axis, descending), axis)


@primitive(_host_sorted)
def sorted_values(x: View, axis: int, descending: bool) -> View:
    return sort(x, axis, descending=descending)


@primitive(_host_order)
def sorting_order(x: View, axis: int, descending: bool) -> View:
    return _sorted(x, axis, descending, False, INT64)[0]
