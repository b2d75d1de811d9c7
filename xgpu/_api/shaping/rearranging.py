"""NumPy's ways to rearrange an array that the standard lacks and other libraries look up."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from xgpu._api.array import Array
from xgpu._api.checks import (
    Axes,
    integers,
    normalize_axis,
    normalize_shape,
    one_of,
    require_kind,
    require_rank_limit,
)
from xgpu._api.making import creation
from xgpu._api.operands import as_array, compute, converted
from xgpu._api.shaping import indexing, manipulation
from xgpu._api.statistics import reductions
from xgpu._runtime.dtypes import INT64, NDArray

_REPEATING_MODES = ("edge", "reflect", "symmetric", "wrap")
_HOST_MODES = ("linear_ramp", "maximum", "mean", "median", "minimum")


def swapaxes(x: Array, /, axis1: int, axis2: int) -> Array:
    """A view with two axes exchanged."""
    x = as_array("swapaxes", x)
    first, second = (normalize_axis("swapaxes", axis, x.ndim) for axis in (axis1, axis2))
    order = list(range(x.ndim))
    order[first], order[second] = second, first
    return x._viewing(x._view.permute(order))


def transpose(x: Array, /, axes: Sequence[int] | None = None) -> Array:
    """`permute_dims`; with no `axes`, a view with the axes reversed."""
    x = as_array("transpose", x)
    if axes is None:
        return x.T
    return manipulation.permute_dims(x, integers("transpose", "axes", axes))


def sliding_window_view(x: Array, /, window_shape: int | Sequence[int], axis: Axes = None) -> Array:
    """A view of every window along these axes, with the windows' own axes last.

    The windows overlap, so do not write to it.
    """
    op = "sliding_window_view"
    x, window = as_array(op, x), normalize_shape(op, window_shape)
    given = range(x.ndim) if axis is None else integers(op, "axis", axis)
    axes = [normalize_axis(op, one, x.ndim) for one in given]
    if len(axes) != len(window):
        raise ValueError(f"{op}: a window of shape {window} does not match axes {tuple(axes)}")
    require_rank_limit(op, x.ndim + len(window))
    shape, strides = list(x.shape), x._view.strides
    for slid, extent in zip(axes, window, strict=True):
        if extent > shape[slid]:
            raise ValueError(f"{op}: a window of shape {window} does not fit in {x.shape}")
        shape[slid] -= extent - 1
    return x._viewing(x._view.restride([*shape, *window], [*strides, *[strides[a] for a in axes]]))


def unravel_index(
    indices: Array, /, shape: int | Sequence[int], order: str = "C"
) -> tuple[Array, ...]:
    """For each axis of `shape`, the coordinates of these positions in the flattened array."""
    op = "unravel_index"
    indices, extents = as_array(op, indices), normalize_shape(op, shape)
    require_kind(op, indices.dtype, "iu")
    one_of(op, "order", order, ("C", "F"))
    size = prod(extents)
    if reductions.any((indices < 0) | (indices >= size)):
        lowest = int(reductions.min(indices))
        index = lowest if lowest < 0 else int(reductions.max(indices))
        raise ValueError(f"{op}: index {index} is out of bounds for shape {extents}")
    flat = converted(op, indices, INT64)
    return tuple(
        flat // prod(extents[axis + 1 :] if order == "C" else extents[:axis]) % extent
        for axis, extent in enumerate(extents)
    )


def _pairs(name: str, value: Any, x: Array) -> NDArray:
    """A (before, after) for each axis."""
    try:
        return np.broadcast_to(np.asarray(value), (x.ndim, 2))
    except ValueError:
        raise ValueError(
            f"pad: {name} {value!r} is not a number, a pair, or a pair for each axis of {x.shape}"
        ) from None


def _repeated_positions(mode: str, positions: NDArray, extent: int) -> NDArray:
    """Which elements of an axis appear at positions outside it."""
    if mode == "edge" or extent == 1:
        return np.clip(positions, 0, extent - 1)
    if mode == "wrap":
        return positions % extent
    period = 2 * extent - 2 if mode == "reflect" else 2 * extent
    phase = positions % period
    return np.minimum(phase, period - phase - (mode == "symmetric"))


def _pad_by_repeating(x: Array, widths: NDArray, mode: str) -> Array:
    result = x
    for axis, (extent, (before, after)) in enumerate(zip(x.shape, widths, strict=True)):
        if not before + after:
            continue
        if not extent:
            raise ValueError(f"pad: mode {mode!r} cannot extend axis {axis} of shape {x.shape}")
        low, high = (
            indexing.take(result, _repeated_positions(mode, side, extent), axis=axis)  # type: ignore[arg-type]
            for side in (np.arange(-before, 0), np.arange(extent, extent + after))
        )
        result = manipulation.concat([low, result, high], axis=axis)
    return converted("pad", result, x.dtype, copy=result is x)


def _pad_with_constants(x: Array, widths: NDArray, constants: NDArray) -> Array:
    shape = [extent + int(sum(pair)) for extent, pair in zip(x.shape, widths, strict=True)]
    result = creation.empty(shape, dtype=x.dtype, device=x.device)
    inside = [
        slice(int(pair[0]), int(pair[0]) + n) for n, pair in zip(x.shape, widths, strict=True)
    ]
    result[tuple(inside)] = x
    # As in NumPy, the later axis fills the corners.
    for axis, (low, high) in enumerate(constants):
        whole = (slice(None),) * axis
        result[*whole, : inside[axis].start] = low
        result[*whole, inside[axis].stop :] = high
    return result


def pad(x: Array, /, pad_width: Any, mode: str = "constant", **options: Any) -> Array:
    """`x` extended by `pad_width`: a number, a (before, after) pair, or a pair for each axis.

    The modes "constant" (with `constant_values`), "edge", "reflect", "symmetric" and "wrap" run on
    the device. NumPy's other modes, and odd reflection, fall back to the host.
    """
    x = as_array("pad", x)
    one_of("pad", "mode", mode, ("constant", "empty", *_REPEATING_MODES, *_HOST_MODES))
    if isinstance(pad_width, dict):
        named = {normalize_axis("pad", axis, x.ndim): pair for axis, pair in pad_width.items()}
        pad_width = [np.broadcast_to(named.get(axis, 0), 2) for axis in range(x.ndim)]
    widths = _pairs("pad_width", pad_width, x)
    if widths.size and widths.dtype.kind not in "iu":
        raise TypeError(f"pad: pad_width must be integers, not {pad_width!r}")
    if np.any(widths < 0):
        raise ValueError(f"pad: pad_width must not be negative, but is {pad_width!r}")
    widths = widths.astype(np.int64)
    if mode in ("constant", "empty") and options.keys() <= {"constant_values"}:
        constants = _pairs("constant_values", options.get("constant_values", 0), x)
        return _pad_with_constants(x, widths, constants)
    if mode in _REPEATING_MODES and options in ({}, {"reflect_type": "even"}):
        return _pad_by_repeating(x, widths, mode)
    numpy_pad: Any = np.pad
    return compute("pad", None, lambda array: numpy_pad(array, widths, mode, **options), x)
