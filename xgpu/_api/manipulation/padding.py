"""Extends an array at the ends of its axes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from xgpu._api.arithmetic import elementwise, formulas
from xgpu._api.array import Array
from xgpu._api.checks import normalize_axis, one_of
from xgpu._api.creation.ranges import arange
from xgpu._api.layouts import ordered_like
from xgpu._api.manipulation import reshaping
from xgpu._api.manipulation.concatenation import joined
from xgpu._api.manipulation.reshaping import part
from xgpu._api.operands import as_0d, as_array, as_floats, compute, converted, widened
from xgpu._api.ordering import searching
from xgpu._api.statistics import quantiles
from xgpu._compiler.view import MAX_ELEMENTS, checked_size
from xgpu._primitives.index import joins
from xgpu._runtime.dtypes import NDArray

_STATISTICS = {"maximum": "max", "mean": "mean", "median": "median", "minimum": "min"}
# Each mode, with the keyword that it takes.
_OPTIONS = {
    "constant": "constant_values",
    "edge": None,
    "empty": None,
    "linear_ramp": "end_values",
    "reflect": "reflect_type",
    "symmetric": "reflect_type",
    "wrap": None,
    **dict.fromkeys(_STATISTICS, "stat_length"),
}

_Margin = Callable[[Array, int, int, str, Any], Array]
"""What goes before the start of an axis, from the array, axis, width, mode and its option."""


def _pairs(name: str, value: Any, x: Array) -> NDArray:
    """A (before, after) for each axis."""
    try:
        return np.broadcast_to(np.asarray(value), (x.ndim, 2))
    except ValueError:
        raise ValueError(
            f"pad: {name} {value!r} is not a number, a pair, or a pair for each axis of {x.shape}"
        ) from None


def _widths(x: Array, pad_width: Any) -> joins.Widths:
    if type(pad_width) is int and 0 <= pad_width <= MAX_ELEMENTS:
        return ((pad_width, pad_width),) * x.ndim
    if isinstance(pad_width, dict):
        named = {normalize_axis("pad", axis, x.ndim): pair for axis, pair in pad_width.items()}
        pad_width = [np.broadcast_to(named.get(axis, 0), 2) for axis in range(x.ndim)]
    widths = _pairs("pad_width", pad_width, x)
    if widths.size and widths.dtype.kind not in "iu":
        raise TypeError(f"pad: pad_width must be integers, not {pad_width!r}")
    if np.any(widths < 0):
        raise ValueError(f"pad: pad_width must not be negative, but is {pad_width!r}")
    return tuple([(before, after) for before, after in widths.astype(np.int64).tolist()])


def _with_constants(x: Array, widths: joins.Widths, constants: Any) -> Array:
    if not any(map(any, widths)):
        return converted("pad", x, x.dtype, copy=True)
    if type(constants) is int and constants == 0:
        return compute("pad", joins.pad_with, x, widths, x.dtype.type(0))
    pairs, values = _pairs("constant_values", constants, x), np.empty(2 * x.ndim, x.dtype)
    try:
        # One at a time, since a cast of them all would wrap those that do not fit.
        with np.errstate(over="ignore"):
            for index, value in enumerate(pairs.flat):
                values[index] = value
    except (OverflowError, TypeError, ValueError) as error:
        raise type(error)(f"pad: constant_values {constants!r} for {x.dtype}: {error}") from None
    same = values.tobytes() == values.flat[0].tobytes() * values.size
    return compute("pad", joins.pad_with, x, widths, *values.flat[: 1 if same else None])


def _stat_lengths(x: Array, mode: str, given: Any) -> NDArray:
    lengths = _pairs("stat_length", given, x)
    for length in lengths.flat:
        if length is not None and round(length) < (mode in ("maximum", "minimum")):
            raise ValueError(f"pad: mode {mode!r} cannot use a stat_length of {length}")
    return lengths


def _statistic(x: Array, axis: int, width: int, mode: str, length: Any) -> Array:
    near = part(x, axis, 0, None if length is None else round(length))
    if mode == "median":
        value = quantiles.median(near, axis, keepdims=True)
    else:
        value = getattr(near, _STATISTICS[mode])(axis, keepdims=True)
    if x.dtype.kind in "iu":
        value = formulas.round(value)
    shape = (*x.shape[:axis], width, *x.shape[axis + 1 :])
    return reshaping.broadcast_to(converted("pad", value, x.dtype), shape)


def _ramp(x: Array, axis: int, width: int, mode: str, end: Any) -> Array:
    edge = as_floats("pad", part(x, axis, 0, 1))
    rise = widened("pad", edge) - end
    places = arange(width, dtype=rise.real.dtype, device=x.device)
    places, step = reshaping.with_rank(places, x.ndim - axis, 0), rise / width
    if x.dtype.kind not in "iu":
        return places * step + end
    # Flooring can turn a rounding error into a whole unit, so follow NumPy's order of operations.
    climbed = searching.where((step == 0).any(), places / width * rise, places * step)
    return elementwise.floor(climbed + end)


def _odd_mirror(x: Array, axis: int, width: int, mode: str, _: Any) -> Array:
    """Each pass mirrors everything so far, which doubles the length, so few passes are needed."""
    extent, skipped = x.shape[axis], int(mode == "reflect")
    if extent == 1:
        return reshaping.broadcast_to(x, (*x.shape[:axis], width, *x.shape[axis + 1 :]))
    while (missing := width + extent - x.shape[axis]) > 0:
        mirrored = reshaping.flip(part(x, axis, skipped, skipped + missing), axis)
        margin = converted("pad", 2 * part(x, axis, 0, 1) - mirrored, x.dtype)
        x = joined("pad", [margin, x], axis)
    return part(x, axis, 0, width)


def _axis_by_axis(
    x: Array, widths: joins.Widths, margin: _Margin, mode: str, options: NDArray
) -> Array:
    """As in NumPy, later axes fill the corners from what earlier ones added."""
    if not any(map(any, widths)):
        return converted("pad", x, x.dtype, copy=True)
    for axis, ((before, after), (first, last)) in enumerate(
        zip(widths, options.tolist(), strict=True)
    ):
        parts = [margin(x, axis, before, mode, first), x] if before else [x]
        if after:
            mirrored = margin(reshaping.flip(x, axis), axis, after, mode, last)
            parts.append(reshaping.flip(mirrored, axis))
        if before or after:
            x = joined("pad", parts, axis, None, x.dtype, "unsafe")
    return x


def _by_function(
    x: Array, widths: joins.Widths, fill: Callable[..., Any], options: dict[str, Any]
) -> Array:
    padded = _with_constants(x, widths, 0)
    for axis, pair in enumerate(widths):
        lines = reshaping.moveaxis(padded, axis, -1)
        for index in np.ndindex(lines.shape[:-1]):
            fill(lines[index], pair, axis, options)
    return padded


def pad(
    array: ArrayLike,
    pad_width: ArrayLike | dict[int, Any],
    mode: str | Callable[..., object] = "constant",
    **options: Any,
) -> Array:
    """A copy of `array` that is extended at both ends of each axis.

    Args:
        pad_width: A number, a (before, after) pair, a pair for each axis, or a dictionary from
            axes to either of the first two.
        mode: What the new elements are. Values and lengths among the `options` may be pairs too.

            - "constant": `constant_values`, by default 0. "empty" gives zeros as well.
            - "edge": the nearest element. "wrap": those from the other end.
            - "reflect" and "symmetric": a mirror image, without and with the edge element.
              `reflect_type="odd"` also mirrors the values about that of the edge.
            - "linear_ramp": a straight line from the edge to `end_values`, by default 0.
            - "maximum", "minimum", "mean" and "median": of the nearest `stat_length` elements, by
              default all.
            - A function, which is called as `mode(line, (before, after), axis, options)` for each
              line of each axis, and writes to it.

    >>> xp.pad([1, 2, 3], (2, 1), "reflect").tolist()
    [3, 2, 1, 2, 3, 2]
    """
    x = as_array("pad", array)
    return ordered_like("pad", as_0d(_padded(x, _widths(x, pad_width), mode, options)), x)


def _padded(
    x: Array, widths: joins.Widths, mode: str | Callable[..., object], options: dict[str, Any]
) -> Array:
    if callable(mode):
        return _by_function(x, widths, mode, options)
    one_of("pad", "mode", mode, tuple(_OPTIONS))
    if unknown := options.keys() - {_OPTIONS[mode]}:
        raise ValueError(f"pad: mode {mode!r} does not take {', '.join(sorted(unknown))}")
    if mode in ("constant", "empty"):
        return _with_constants(x, widths, options.get("constant_values", 0))
    for axis, pair in enumerate(widths):
        if any(pair) and not x.shape[axis]:
            raise ValueError(f"pad: mode {mode!r} cannot extend axis {axis} of shape {x.shape}")
    if not x.size:
        return _with_constants(x, widths, 0)
    if x.device.is_gpu:
        checked_size(joins.padded_shape(x.shape, widths))
    if mode in _STATISTICS:
        lengths = _stat_lengths(x, mode, options.get("stat_length"))
        return _axis_by_axis(x, widths, _statistic, mode, lengths)
    if mode == "linear_ramp":
        ends = _pairs("end_values", options.get("end_values", 0), x)
        if ends.dtype.kind not in "biufc":
            raise np.exceptions.DTypePromotionError(
                f"pad: end_values are {ends.dtype}, not numbers"
            )
        return _axis_by_axis(x, widths, _ramp, mode, ends)
    reflection = options.get("reflect_type", "even")
    one_of("pad", "reflect_type", reflection, ("even", "odd"))
    if not any(map(any, widths)):
        return converted("pad", x, x.dtype, copy=True)
    if reflection == "odd":
        return _axis_by_axis(x, widths, _odd_mirror, mode, _pairs("reflect_type", None, x))
    return compute("pad", joins.pad_by_repeating, x, widths, mode)
