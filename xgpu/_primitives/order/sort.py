"""Stable sorts along an axis: short lines merge in workgroup memory, long ones go by radix."""

import numpy as np

from xgpu._compiler.draft import THREADS
from xgpu._compiler.expression import Node, call, cast, compare
from xgpu._compiler.launch import launch, reads
from xgpu._compiler.splitting import over_lines
from xgpu._compiler.sweeps import copy, reshape
from xgpu._compiler.view import View, ceil_div
from xgpu._engine.primitive import primitive
from xgpu._primitives.index.selection import select_along
from xgpu._primitives.order.radix import WORKGROUP_WORDS, Outputs, key_constants, radix_sort, stores
from xgpu._runtime.adapters import unrolls_well
from xgpu._runtime.dtypes import INT32, INT64, NAMES, UINT32, DType, NDArray

# From this size, NumPy's unstable sort is quicker even with a check that it changes nothing.
_MIN_UNSTABLE = 512


def _merge_items(dtype: DType) -> int:
    """How many keys a thread can merge. An odd number keeps threads in different memory banks."""
    return WORKGROUP_WORDS // (THREADS * ceil_div(dtype.itemsize, 4)) - 1


def is_short(length: int, dtype: DType) -> bool:
    """Whether lines are sorted in one dispatch."""
    return length <= _merge_items(dtype) * THREADS


def _merge_sort(x: View, flip: int, outs: Outputs) -> None:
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
        {"x": reads(x), **stores(outs)},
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


def _sorted(
    view: View, axis: int, descending: bool, dtypes: dict[str, DType], bits: int = 0
) -> tuple[View, ...]:
    """Those of the sorted values, "out", and their indices, "order", that are given a dtype."""
    x, flip = view.move_axis(axis, -1), -1 if descending else 0
    results = [View.empty(x.target, x.shape, dtype) for dtype in dtypes.values()]

    def sort_rows(rows: View, *parts: View) -> None:
        outs = dict(zip(dtypes, parts, strict=True))
        if is_short(rows.shape[1], x.dtype):
            _merge_sort(rows, flip, outs)
        else:
            radix_sort(rows, flip, bits, outs)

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
    """`sort`, and its indices. `bits` promises integers from 0 up to 2^bits."""
    values, indices = _sorted(view, axis, descending, {"out": view.dtype, "order": dtype}, bits)
    return values, indices


def ordinal(x: Node, descending: bool = False, from_end: bool = False) -> Node:
    """An integer that orders as the sort does, or from its end.

    A minimum of floats would take NaN for the least, and NaN is last in either direction.
    """
    if x.dtype.kind != "f":
        key = cast(x, INT32) if x.dtype.itemsize < 4 else x
        return call("bitwise_invert", key) if descending != from_end else key
    whole = INT32 if x.dtype.itemsize <= 4 else INT64
    key = call("rank", x, dtype=whole)
    key = call("bitwise_invert", key) if descending != from_end else key
    last = whole.type(np.iinfo(whole).min if from_end else np.iinfo(whole).max)
    return call("where", compare("isnan", x), last, key)


def host_keys(x: NDArray, descending: bool) -> NDArray:
    """Values that ascend in the wanted order, with NaN last."""
    return (-x if x.dtype.kind in "fc" else ~x) if descending else x


def host_order(x: NDArray, axis: int, descending: bool, _: int = 0) -> NDArray:
    keys = host_keys(x, descending)
    if x.ndim == 1 and x.size >= _MIN_UNSTABLE and x.itemsize >= 4 and x.dtype.kind != "c":
        if x.dtype.kind != "f":
            least, bits = keys.min(), x.size.bit_length()
            span = int(keys.max()) - int(least)
            if span < 1 << 16:
                # NumPy sorts these by radix.
                return (keys - least).astype(np.uint16).argsort(stable=True)
            if span < 1 << 63 - bits:
                packed = np.subtract(keys, least, dtype=INT64, casting="unsafe") << bits
                packed |= np.arange(x.size)
                packed.sort()
                return packed & (1 << bits) - 1
        order = keys.argsort()
        ascending = keys[order]
        if (ascending[1:] > ascending[:-1]).all():
            return order
    return keys.argsort(axis, stable=True)


def _host_sorted(x: NDArray, axis: int, descending: bool, _: int = 0) -> NDArray:
    if not descending:
        # Of equal values, only zeros and NaNs can be told apart.
        kind = x.dtype.kind
        is_plain = x.size >= _MIN_UNSTABLE and (kind in "iu" or (kind == "f" and abs(x).min() > 0))
        return np.sort(x, axis, stable=not is_plain)
    return np.take_along_axis(x, host_order(x, axis, descending), axis)


@primitive(_host_sorted)
def sorted_values(x: View, axis: int, descending: bool, bits: int = 0) -> View:
    return _sorted(x, axis, descending, {"out": x.dtype}, bits)[0]


@primitive(host_order)
def sorting_order(x: View, axis: int, descending: bool, bits: int = 0) -> View:
    return _sorted(x, axis, descending, {"order": INT64}, bits)[0]


def _host_reordered(x: NDArray, order: NDArray, axis: int, _: int) -> NDArray:
    if x.ndim == 1:
        return order[host_order(x[order], 0, False)]
    turn = host_order(np.take_along_axis(x, order, axis), axis, False)
    return np.take_along_axis(order, turn, axis)


@primitive(_host_reordered)
def reordered(x: View, order: View, axis: int, bits: int) -> View:
    """The indices that sort `x`, with its equal elements as they come in an earlier `order`."""
    length = x.shape[axis]
    if is_short(length, x.dtype) or max(8, x.dtype.itemsize) * x.size > x.target.segment_bytes:
        return select_along(
            order, sorting_order(select_along(x, order, axis), axis, False, bits), axis
        )
    indices = order.move_axis(axis, -1)
    keys = select_along(x.move_axis(axis, -1), indices, x.ndim - 1)
    out = View.empty(x.target, keys.shape, INT64)
    rows, given, result = [
        reshape(own, (x.size // length, length, 1)) for own in (keys, copy(indices, UINT32), out)
    ]
    radix_sort(rows, 0, bits, {"order": result}, given)
    return out.move_axis(-1, axis)
