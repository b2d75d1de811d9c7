"""Minimum, maximum, median and the other rank filters."""

import operator
import warnings
from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np

from xgpu._api.array import Array
from xgpu._api.checks import normalize_axis
from xgpu._api.operands import compute, converted
from xgpu._primitives.window.chords import extreme_by_chords, pieces_of
from xgpu._primitives.window.geometry import origins_of
from xgpu._primitives.window.lines import fold_line
from xgpu._primitives.window.ranks import MAX_HELD_BRIEFLY, ranked
from xgpu._runtime.dtypes import (
    BOOL,
    FLOAT16,
    FLOAT32,
    INT32,
    UINT8,
    DType,
    NDArray,
    Shape,
)
from xgpu._scipy.ndimage.windows import (
    border_mode,
    chosen_axes,
    finished,
    holding,
    image_of,
    in_dtype,
    is_sequence,
    lead_of,
    leads_of,
    line_size,
    per_axis,
    slide,
    spread,
    window_shape,
)
from xgpu._scipy.operands import constant_array, host_values, into_output, operands, output_dtype

# Up to this many taps, one pass over a box is quicker than a pass along each of its axes.
_MAX_UNSEPARATED = 9


def _fill(x: Array, mode: str, cval: Any, dtype: DType) -> Any:
    """`cval` in the image's dtype if that changes no result, and otherwise as a float64."""
    if mode != "constant":
        return x.dtype.type(0)
    cval = float(cval)
    held = in_dtype(cval, x.dtype)
    return held if float(held) == cval or x.dtype == dtype == FLOAT32 else np.float64(cval)


def select(
    op: str, x: Array, footprint: NDArray, leads: Shape, rank: int, mode: str, fill: Any
) -> Array:
    """The element of a rank under a footprint of bools. `fill` has the dtype of `x`."""
    if not x.size:
        return x.copy()
    mask = constant_array(op, footprint, x.device, INT32)
    bits, count = footprint.tobytes(), np.count_nonzero(footprint)
    if count <= MAX_HELD_BRIEFLY or 0 < rank < count - 1:
        return compute(op, ranked, x, mask, fill, mode, bits, leads, rank)
    starts, lengths = pieces_of(bits, footprint.shape)
    pieces, operation = constant_array(op, starts, x.device), "maximum" if rank else "minimum"
    return compute(op, extreme_by_chords, x, mask, pieces, fill, mode, operation, leads, lengths)


def _under(
    op: str,
    x: Array,
    footprint: NDArray,
    leads: Shape,
    rank: int,
    mode: Any,
    cval: Any,
    dtype: DType,
) -> Array:
    """Under a footprint, SciPy casts `cval` to the image's dtype, and writes a bool as a byte."""
    mode = border_mode(op, mode)
    fill = in_dtype(float(cval), x.dtype) if mode == "constant" else x.dtype.type(0)
    result = select(op, x, footprint, leads, rank, mode, fill)
    return converted(op, result, UINT8 if dtype == BOOL != x.dtype else dtype)


def _extreme_pass(
    op: str,
    operation: str,
    x: Array,
    axis: int,
    size: Any,
    origin: Any,
    mode: Any,
    cval: Any,
    dtype: DType,
) -> Array:
    taps = line_size(op, size)
    lead, mode = lead_of(op, taps, origin), border_mode(op, mode)
    fill = _fill(x, mode, cval, dtype)
    wide = holding(x, fill.dtype)
    result = slide(op, fold_line, wide, fill, mode, operation, axis, taps, lead, dtype)
    return result if wide is x else result.to_device(x.device)


def over_box(
    op: str,
    operation: str,
    x: Array,
    size: Any,
    mode: Any,
    cval: Any,
    origin: Any,
    axes: Shape,
    dtype: DType,
) -> Array:
    """The "minimum" or the "maximum" over a box. It is `x` itself if the box is one element."""
    settings = [per_axis(op, each, len(axes)) for each in (size, origin, mode)]
    passes = [each for each in zip(axes, *settings, strict=True) if each[1] > 1]
    if len(passes) > 1 and x.dtype == dtype and not is_sequence(mode):
        taps, leads, mode = [1] * x.ndim, [0] * x.ndim, border_mode(op, mode)
        for axis, size, origin, _ in passes:
            taps[axis], leads[axis] = int(size), lead_of(op, int(size), origin)
        count, fill = prod(taps), _fill(x, mode, cval, dtype)
        if count <= _MAX_UNSEPARATED and fill.dtype == dtype:
            rank = 0 if operation == "minimum" else count - 1
            return select(op, x, np.ones(taps, bool), tuple(leads), rank, mode, fill)
    for axis, size, origin, mode in passes:
        x = _extreme_pass(op, operation, x, axis, int(size), origin, mode, cval, dtype)
    return x


def footprint_of(op: str, size: Any, footprint: Any) -> NDArray | None:
    if footprint is None:
        return None
    if size is not None:
        warnings.warn(f"{op}: ignoring size because footprint is set", UserWarning, stacklevel=5)
    return host_values(footprint, bool)


def placed(
    op: str, x: Array, footprint: NDArray, origin: Any, axes: Shape
) -> tuple[NDArray, Shape]:
    """A footprint over some axes as one of the image's rank, and its leads."""
    taps = window_shape(op, "footprint", footprint.shape, axes, x.ndim)
    origins = spread(per_axis(op, origin, len(axes)), axes, x.ndim, 0)
    return footprint.reshape(taps), leads_of(op, taps, origins)


def extreme(
    op: str,
    operation: str,
    x: Array,
    size: Any,
    footprint: NDArray | None,
    mode: Any,
    cval: Any,
    origin: Any,
    axes: Shape,
    dtype: DType,
) -> Array:
    """The "minimum" or the "maximum" under a footprint, or else over a box."""
    if footprint is None:
        if size is None:
            raise RuntimeError(f"{op}: no footprint provided, and no size")
        return over_box(op, operation, x, size, mode, cval, origin, axes, dtype)
    count = int(np.count_nonzero(footprint))
    if not count:
        raise ValueError(f"{op}: All-zero footprint is not supported")
    if count == footprint.size:
        return over_box(op, operation, x, footprint.shape, mode, cval, origin, axes, dtype)
    footprint, leads = placed(op, x, footprint, origin, axes)
    rank = 0 if operation == "minimum" else count - 1
    return _under(op, x, footprint, leads, rank, mode, cval, dtype)


def _extreme_filter(
    operation: str,
    input: Any,
    size: Any,
    footprint: Any,
    output: Any,
    mode: Any,
    cval: Any,
    origin: Any,
    axes: Any,
) -> Array:
    op = f"{operation}_filter"
    footprint = footprint_of(op, size, footprint)
    x, dtype = image_of(op, input, output)
    axes = chosen_axes(op, axes, x.ndim)
    result = extreme(op, operation, x, size, footprint, mode, cval, origin, axes, dtype)
    return finished(op, output, result, x, dtype)


def _extreme_filter1d(
    operation: str, input: Any, size: Any, axis: Any, output: Any, mode: Any, cval: Any, origin: Any
) -> Array:
    op = f"{operation}_filter1d"
    x, dtype = image_of(op, input, output)
    axis = normalize_axis(op, axis, x.ndim)
    result = _extreme_pass(op, operation, x, axis, size, origin, mode, cval, dtype)
    return finished(op, output, result, x, dtype)


def minimum_filter1d(
    input: Any,
    size: int,
    axis: int = -1,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
) -> Array:
    """The least of each window along an axis, at a cost that does not grow with `size`."""
    return _extreme_filter1d("minimum", input, size, axis, output, mode, cval, origin)


def maximum_filter1d(
    input: Any,
    size: int,
    axis: int = -1,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
) -> Array:
    """The greatest of each window along an axis, at a cost that does not grow with `size`."""
    return _extreme_filter1d("maximum", input, size, axis, output, mode, cval, origin)


def minimum_filter(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Array:
    """The least under a footprint, or in a box of any `size` at the same cost."""
    return _extreme_filter("minimum", input, size, footprint, output, mode, cval, origin, axes)


def maximum_filter(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Array:
    """The greatest under a footprint, or in a box of any `size` at the same cost."""
    return _extreme_filter("maximum", input, size, footprint, output, mode, cval, origin, axes)


def _rank_filter(
    op: str,
    input: Any,
    rank_among: Callable[[int], int],
    size: Any,
    footprint: Any,
    output: Any,
    mode: Any,
    cval: Any,
    origin: Any,
    axes: Any,
) -> Array:
    footprint = footprint_of(op, size, footprint)
    (x,) = operands(op, input, beside=output)
    if x.dtype == FLOAT16 and x.ndim == 1:
        dtype, wide = output_dtype(op, output, x, x.shape), converted(op, x, FLOAT32)
        result = _rank_filter(
            op,
            wide,
            rank_among,
            None if footprint is not None else size,
            footprint,
            None,
            mode,
            cval,
            origin,
            axes,
        )
        return into_output(op, output, converted(op, result, dtype))
    x, dtype = image_of(op, x, output)
    axes = chosen_axes(op, axes, x.ndim)
    if footprint is None:
        if size is None:
            raise RuntimeError(f"{op}: no footprint or filter size provided")
        footprint = np.ones(per_axis(op, size, len(axes)), bool)
    window, leads = placed(op, x, footprint, origin, axes)
    count = int(np.count_nonzero(footprint))
    rank = rank_among(count)
    if not -count <= rank < count:
        raise RuntimeError(f"{op}: rank not within filter footprint size: {rank} of {count}")
    rank %= count
    if rank in (0, count - 1):
        operation, every = "maximum" if rank else "minimum", tuple(range(x.ndim))
        mode = spread(per_axis(op, mode, len(axes)), axes, x.ndim, 0) if is_sequence(mode) else mode
        origins = origins_of(window.shape, leads)
        result = extreme(op, operation, x, None, window, mode, cval, origins, every, dtype)
    else:
        result = _under(op, x, window, leads, rank, mode, cval, dtype)
    return finished(op, output, result, x, dtype)


def rank_filter(
    input: Any,
    rank: int,
    size: Any = None,
    footprint: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Array:
    """The element of a rank under a footprint or in a box. A negative rank counts from the top."""
    rank = operator.index(rank)
    return _rank_filter(
        "rank_filter", input, lambda _: rank, size, footprint, output, mode, cval, origin, axes
    )


def median_filter(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Array:
    """The middle element under a footprint or in a box; of two, the greater."""
    return _rank_filter(
        "median_filter",
        input,
        lambda count: count // 2,
        size,
        footprint,
        output,
        mode,
        cval,
        origin,
        axes,
    )


def percentile_filter(
    input: Any,
    percentile: float,
    size: Any = None,
    footprint: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Array:
    """The element at a percentile under a footprint or in a box, with no interpolation."""
    op = "percentile_filter"
    share = float(percentile + 100 if percentile < 0 else percentile)
    if not 0 <= share <= 100:
        raise RuntimeError(f"{op}: invalid percentile: {percentile}")

    def rank_among(count: int) -> int:
        return count - 1 if share == 100 else int(count * share / 100)

    return _rank_filter(op, input, rank_among, size, footprint, output, mode, cval, origin, axes)
