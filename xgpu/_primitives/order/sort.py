"""Stable sorts along an axis: short lines merge in workgroup memory, long ones go by radix."""

from collections.abc import Hashable

import numpy as np

from xgpu._compiler.draft import THREADS, Access
from xgpu._compiler.launch import launch, reads, writes
from xgpu._compiler.splitting import Walk, over_lines
from xgpu._compiler.sweeps import copy, reshape
from xgpu._compiler.view import View, ceil_div
from xgpu._engine.primitive import primitive
from xgpu._primitives.order.scan import scan
from xgpu._runtime.adapters import unrolls_well
from xgpu._runtime.dtypes import INT64, NAMES, UINT32, DType, NDArray
from xgpu._runtime.errors import Refused

# The words of workgroup memory that every adapter has.
_WORKGROUP_WORDS = 4096
_DIGITS = 256
# A tile and its digits' destinations fill the workgroup's memory.
_RADIX_ITEMS = (_WORKGROUP_WORDS - _DIGITS) // THREADS
# A workgroup takes several tiles once there are this many, which leaves fewer counts to scan.
_TARGET_GROUPS = 4096
_MAX_TURNS = 2
# From this size, NumPy's unstable sort is quicker even with a check that it changes nothing.
_MIN_UNSTABLE = 512

# The sorted values as "out", their indices as "order", or both.
_Outputs = dict[str, View]


def key_constants(dtype: DType) -> dict[str, Hashable]:
    """What wgsl/order/key.wgsl needs."""
    return {"T": NAMES[dtype], "words": ceil_div(dtype.itemsize, 4)}


def _stores(outs: _Outputs) -> dict[str, Access]:
    return {name: writes(view) for name, view in outs.items()}


def _merge_items(dtype: DType) -> int:
    """How many keys a thread can merge. An odd number keeps threads in different memory banks."""
    return _WORKGROUP_WORDS // (THREADS * ceil_div(dtype.itemsize, 4)) - 1


def _merge_sort(x: View, flip: int, outs: _Outputs) -> None:
    rows, length, _ = x.shape
    items = _merge_items(x.dtype)
    lanes = ceil_div(length, items)
    rows_per_group = THREADS // lanes
    constants = {
        "items": items,
        "stores_values": "out" in outs,
        "I": NAMES[outs["order"].dtype] if "order" in outs else None,
        "unrolled": unrolls_well(x.target.info, UINT32),
    }
    launch(
        "order/merge",
        key_constants(x.dtype) | constants,
        {"x": reads(x), **_stores(outs)},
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


def _radix_pass(x: View, indices: View | None, flip: int, shift: int, outs: _Outputs) -> None:
    """Order each line by one digit. `indices` travel with the elements; None means positions."""
    (rows, length, _), tile = x.shape, _RADIX_ITEMS * THREADS
    turns = min(_MAX_TURNS, ceil_div(rows * ceil_div(length, tile), _TARGET_GROUPS))
    block = turns * tile
    blocks = ceil_div(length, block)
    groups = rows * blocks
    unrolled = unrolls_well(x.target.info, UINT32)
    constants = key_constants(x.dtype) | {"items": _RADIX_ITEMS, "unrolled": unrolled}
    parameters = {
        "flip": flip,
        "shift": shift,
        "length": length,
        "blocks": blocks,
        "block_size": block,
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
        walk=Walk({"x": block, "counts": _DIGITS}) if rows == 1 else None,
    )
    ends = scan("add", counts, 1) if blocks > 1 else counts

    def move(wanted: _Outputs) -> None:
        variant = constants | {"stores_values": "out" in wanted, "index_from": None}
        operands = {"x": reads(x), "ends": reads(ends), **_stores(wanted)}
        if "order" in wanted:
            variant |= {"I": NAMES[wanted["order"].dtype], "index_from": "position"}
            if indices is not None:
                variant["index_from"], operands["indices"] = "indices", reads(indices)
        launch(
            "order/radix_move",
            variant,
            operands,
            parameters,
            groups=groups,
            cost=x.size * (32 + 4 * x.dtype.itemsize),
            trusted=True,
            walk=Walk({"x": block, "indices": block}, backwards=True) if rows == 1 else None,
        )

    try:
        move(outs)
    except Refused:
        if rows > 1:
            raise
        # Moved in separate launches, the values and the indices can each use more bindings.
        for name, view in outs.items():
            move({name: view})


def _radix_sort(x: View, flip: int, bits: int, outs: _Outputs) -> None:
    *early, last = range(0, bits, 8)
    indices = None
    for shift in early:
        moved = {"out": View.empty(x.target, x.shape, x.dtype)}
        if "order" in outs:
            moved["order"] = View.empty(x.target, x.shape, UINT32)
        _radix_pass(x, indices, flip, shift, moved)
        x, indices = moved["out"], moved.get("order")
    _radix_pass(x, indices, flip, last, outs)


def _sorted(
    view: View, axis: int, descending: bool, dtypes: dict[str, DType], bits: int = 0
) -> tuple[View, ...]:
    """Those of the sorted values, "out", and their indices, "order", that are given a dtype."""
    x, flip = view.move_axis(axis, -1), -1 if descending else 0
    results = [View.empty(x.target, x.shape, dtype) for dtype in dtypes.values()]

    def sort_rows(rows: View, *parts: View) -> None:
        outs = dict(zip(dtypes, parts, strict=True))
        if rows.shape[1] <= _merge_items(x.dtype) * THREADS:
            _merge_sort(rows, flip, outs)
        else:
            _radix_sort(rows, flip, bits or 8 * x.dtype.itemsize, outs)

    if x.size:
        length, views = x.shape[-1], [x if x.is_contiguous else copy(x), *results]
        line_bytes = length * max([own.dtype.itemsize for own in views])
        lines = [reshape(own, (x.size // length, length, 1)) for own in views]
        over_lines(sort_rows, line_bytes, *lines)
    return tuple(result.move_axis(-1, axis) for result in results)


def sort(view: View, axis: int = -1, *, descending: bool = False) -> View:
    """A sorted copy, in which the sorted axis is the contiguous one. NaN goes last either way."""
    return _sorted(view, axis, descending, {"out": view.dtype})[0]


def sort_with_indices(
    view: View, axis: int = -1, *, descending: bool = False, dtype: DType = INT64, bits: int = 0
) -> tuple[View, View]:
    """`sort`, and its indices. `bits` promises that unsigned values need no more than that."""
    values, indices = _sorted(view, axis, descending, {"out": view.dtype, "order": dtype}, bits)
    return values, indices


def host_keys(x: NDArray, descending: bool) -> NDArray:
    """Values that ascend in the wanted order, with NaN last."""
    return (-x if x.dtype.kind in "fc" else ~x) if descending else x


def _host_order(x: NDArray, axis: int, descending: bool) -> NDArray:
    keys = host_keys(x, descending)
    if x.ndim == 1 and x.size >= _MIN_UNSTABLE and x.itemsize >= 4 and x.dtype.kind != "c":
        order = keys.argsort()
        ascending = keys[order]
        if (ascending[1:] > ascending[:-1]).all():
            return order
    return keys.argsort(axis, stable=True)


def _host_sorted(x: NDArray, axis: int, descending: bool) -> NDArray:
    if not descending:
        # Of equal values, only zeros and NaNs can be told apart.
        kind = x.dtype.kind
        is_plain = x.size >= _MIN_UNSTABLE and (kind in "iu" or (kind == "f" and abs(x).min() > 0))
        return np.sort(x, axis, stable=not is_plain)
    return np.take_along_axis(x, _host_order(x, axis, descending), axis)


@primitive(_host_sorted)
def sorted_values(x: View, axis: int, descending: bool) -> View:
    return sort(x, axis, descending=descending)


@primitive(_host_order)
def sorting_order(x: View, axis: int, descending: bool) -> View:
    return _sorted(x, axis, descending, {"order": INT64})[0]
