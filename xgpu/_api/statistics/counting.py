"""Between elements and their counts: `repeat` expands counts, and `bincount` collects them."""

from typing import Any

import numpy as np

from xgpu._api.array import Array
from xgpu._api.checks import integer, normalize_axis, require_kind
from xgpu._api.operands import as_array, common_device, compute, converted
from xgpu._api.shaping.manipulation import c_order_copy, reshape
from xgpu._compiler.expression import Node, Position, call, cast
from xgpu._compiler.map import copy, evaluate
from xgpu._compiler.reduce import reduce
from xgpu._compiler.view import MAX_ELEMENTS, View
from xgpu._engine.devices import narrow
from xgpu._primitives.index.compact import read_integer
from xgpu._primitives.index.gather import gather
from xgpu._primitives.order.bins import count_bins, sum_bins
from xgpu._primitives.order.scan import scan
from xgpu._primitives.order.search import searchsorted
from xgpu._runtime.dtypes import FLOAT64, INT32, UINT64


def _capped(counts: View) -> Node:
    """Counts as uint64, where a negative or huge one is just past what an array can hold.

    One read of their sum or their maximum then gives a shape, and checks them too.
    """
    return call("minimum", cast(counts, UINT64), np.uint64(MAX_ELEMENTS + 1))


def _require_non_negative(op: str, name: str, values: Any) -> None:
    if values.size and (least := int(values.min())) < 0:
        raise ValueError(f"{op}: {name} must not be negative, not {least}")


def _repeat_each(x: Array, count: int, axis: int) -> Array:
    if count < 0:
        raise ValueError(f"repeat: repeats must not be negative, not {count}")
    before, after = x.shape[: axis + 1], x.shape[axis + 1 :]
    stretched = x._view.expand(axis + 1).broadcast_to((*before, count, *after))
    return c_order_copy("repeat", x._viewing(stretched), (*before[:-1], before[-1] * count, *after))


def repeat(x: Array, repeats: int | Array, /, *, axis: int | None = None) -> Array:
    """Each element along an axis, `repeats` times over; of the flattened array by default."""
    op = "repeat"
    x = as_array(op, x, common_device(op, x, repeats))
    if axis is None or x.ndim == 0:
        x, axis = reshape(x, (-1,)), axis or 0
    along = normalize_axis(op, axis, x.ndim)
    if isinstance(repeats, int | np.integer):
        return _repeat_each(x, int(repeats), along)
    counts = as_array(op, repeats, x.device)
    if counts.size:
        require_kind(op, counts.dtype, "biu")
    if counts.shape in ((), (1,)):
        return _repeat_each(x, int(reshape(counts, ())), along)
    if counts.shape != (x.shape[along],):
        raise ValueError(
            f"{op}: repeats of shape {counts.shape} do not match axis {along} of shape {x.shape}"
        )

    def kernel(view: View, times: View) -> View:
        ends = scan("add", evaluate(view.gpu, _capped(times), times.shape), 0)
        total = read_integer(ends.select(0, ends.size - 1)) if ends.size else 0
        if total > MAX_ELEMENTS:
            _require_non_negative(op, "repeats", counts)
            raise ValueError(f"{op}: the repeats add up to more than {MAX_ELEMENTS:,}")
        slots = evaluate(view.gpu, Position((1,)), (total,))
        sources = searchsorted(copy(ends, INT32), slots, right=True, dtype=INT32)
        return gather(view, along, [sources])

    def host(array: Any, times: Any) -> Any:
        _require_non_negative(op, "repeats", times)
        # NumPy writes out of bounds if their sum wraps around.
        if times.sum(dtype=np.float64) >= 2**62:
            raise ValueError(f"{op}: the repeats add up to more than {2**62:,}")
        return np.repeat(array, times.astype(np.int64), along)

    return compute(op, kernel, host, x, counts)


def bincount(x: Array, /, weights: Array | None = None, minlength: int = 0) -> Array:
    """How often each non-negative integer occurs, or the sum of its weights."""
    op = "bincount"
    x = as_array(op, x, common_device(op, x, weights))
    least = integer(op, "minlength", minlength)
    if least < 0:
        raise ValueError(f"{op}: minlength must not be negative, not {least}")
    if x.ndim != 1:
        raise ValueError(f"{op}: expected one dimension, not shape {x.shape}")
    if x.size:
        require_kind(op, x.dtype, "biu")
    operands = [x]
    if weights is not None:
        weights = as_array(op, weights, x.device)
        require_kind(op, weights.dtype, "biuf")
        if weights.shape != x.shape:
            raise ValueError(f"{op}: weights of shape {weights.shape} do not match {x.shape}")
        operands.append(converted(op, weights, narrow(x.device, FLOAT64)))

    def kernel(view: View, amounts: View | None = None) -> View:
        bins = least
        if view.size:
            greatest = read_integer(reduce(view.gpu, "maximum", _capped(view), view.shape, (0,)))
            if greatest >= MAX_ELEMENTS:
                _require_non_negative(op, "x", x)
                raise ValueError(f"{op}: x needs more than {MAX_ELEMENTS:,} bins")
            bins = max(least, greatest + 1)
        return count_bins(view, bins) if amounts is None else sum_bins(view, amounts, bins)

    def host(array: Any, amounts: Any = None) -> Any:
        _require_non_negative(op, "x", array)
        counts = np.bincount(array.astype(np.int64), amounts, least)
        return counts if amounts is None else counts.astype(amounts.dtype)

    return compute(op, kernel, host, *operands)
