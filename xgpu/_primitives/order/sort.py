"""Stable sorts along an axis: short lines merge in workgroup memory, long ones go by radix."""

import numpy as np

from xgpu._compiler.draft import THREADS
from xgpu._compiler.expression import call, cast
from xgpu._compiler.launch import launch, reads, writes
from xgpu._compiler.splitting import over_lines
from xgpu._compiler.sweeps import copy, reshape, stored
from xgpu._compiler.view import View, ceil_div
from xgpu._engine.primitive import primitive
from xgpu._primitives.order.radix import WORKGROUP_WORDS, Outputs, key_constants, radix_sort, stores
from xgpu._runtime.adapters import unrolls_well
from xgpu._runtime.dtypes import INT64, NAMES, UINT32, DType, NDArray

# From this size, NumPy's unstable sort is quicker even with a check that it changes nothing.
_MIN_UNSTABLE = 512
# Of random keys, one in 2^6 at most ties with another in the bits that are sorted.
_SPARE_BITS = 6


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
            radix_sort(rows, flip, bits or 8 * x.dtype.itemsize, outs)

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


def host_keys(x: NDArray, descending: bool) -> NDArray:
    """Values that ascend in the wanted order, with NaN last."""
    return (-x if x.dtype.kind in "fc" else ~x) if descending else x


def _host_order(x: NDArray, axis: int, descending: bool, _: int = 0) -> NDArray:
    keys = host_keys(x, descending)
    if x.ndim == 1 and x.size >= _MIN_UNSTABLE and x.itemsize >= 4 and x.dtype.kind != "c":
        if x.dtype.kind != "f" and int(keys.max()) - int(least := keys.min()) < 1 << 16:
            # NumPy sorts these by radix.
            return (keys - least).astype(np.uint16).argsort(stable=True)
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
    return np.take_along_axis(x, _host_order(x, axis, descending), axis)


@primitive(_host_sorted)
def sorted_values(x: View, axis: int, descending: bool, bits: int = 0) -> View:
    return _sorted(x, axis, descending, {"out": x.dtype}, bits)[0]


@primitive(_host_order)
def sorting_order(x: View, axis: int, descending: bool, bits: int = 0) -> View:
    return _sorted(x, axis, descending, {"order": INT64}, bits)[0]


@primitive(lambda keys, axis: _host_order(keys, axis, False))
def random_order(keys: View, axis: int) -> View:
    """`sorting_order` of uniformly random uint64, which their leading bits all but decide."""
    length = keys.shape[axis]
    if is_short(length, keys.dtype) or keys.base.segments > 1 or not keys.size:
        return sorting_order(keys, axis, False)
    lines = keys.move_axis(axis, -1)
    lines = lines if lines.is_contiguous else copy(lines)
    bits = min(32, 8 * ceil_div(length.bit_length() + _SPARE_BITS, 8))
    leading = cast(call("bitwise_right_shift", lines, np.uint64(64 - bits)), UINT32)
    ordered, order = sort_with_indices(
        stored(keys.target, leading, lines.shape), dtype=UINT32, bits=bits
    )
    out = View.empty(keys.target, lines.shape, INT64)
    launch(
        "order/ties",
        {},
        {
            "keys": reads(lines),
            "leading": reads(ordered),
            "order": reads(order),
            "out": writes(out),
        },
        {"size": out.size, "length": length},
        groups=ceil_div(out.size, THREADS),
        trusted=True,
    )
    return out.move_axis(-1, axis)
