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
from xgpu._api.operands import as_array, compute, compute_on_host, converted, host_array
from xgpu._api.shaping import manipulation
from xgpu._api.statistics import reductions
from xgpu._compiler.view import checked_size
from xgpu._primitives.index import joins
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

    It is read-only if the windows overlap.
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
    view = x._view.restride([*shape, *window], [*strides, *[strides[a] for a in axes]])
    return Array._of(view, x.device, x._layout.writable and view.size <= x.size)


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
    pairs = tuple([(before, after) for before, after in widths.astype(np.int64).tolist()])
    if not any(map(any, pairs)):
        return converted("pad", x, x.dtype, copy=True)
    if mode in ("constant", "empty") and options.keys() <= {"constant_values"}:
        constants = _pairs("constant_values", options.get("constant_values", 0), x)
        values = host_array("pad", constants, x.device, x.dtype)
        same = values.tobytes() == values.flat[0].tobytes() * values.size
        return compute("pad", joins.pad_with, x, pairs, *values.flat[: 1 if same else None])
    if mode in _REPEATING_MODES and options in ({}, {"reflect_type": "even"}):
        for axis, pair in enumerate(pairs):
            if any(pair) and not x.shape[axis]:
                raise ValueError(f"pad: mode {mode!r} cannot extend axis {axis} of shape {x.shape}")
        return compute("pad", joins.pad_by_repeating, x, pairs, mode)
    if x.device.is_gpu:
        checked_size(joins.padded_shape(x.shape, pairs))
    numpy_pad: Any = np.pad
    return compute_on_host("pad", lambda array: numpy_pad(array, pairs, mode, **options), x)
