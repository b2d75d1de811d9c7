"""Filters that fit each window: by its median, its variance, or a polynomial."""

import math
import warnings
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.polynomial import legendre
from scipy import signal

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.checks import normalize_axis, one_of
from xgpu._api.operands import compute
from xgpu._primitives.signal.direct import correlated
from xgpu._runtime.dtypes import FLOAT16, FLOAT64, NDArray, Shape
from xgpu._scipy.ndimage.ranks import median_filter
from xgpu._scipy.operands import host_values, operands
from xgpu._scipy.signal.lines import padded, part, resized, typed, weights

_PAD_MODES = {"mirror": "reflect", "nearest": "edge", "wrap": "wrap", "constant": "constant"}


def _window_shape(op: str, size: Any, x: Array) -> Shape:
    sizes = host_values(3 if size is None else size)
    if sizes.shape not in ((), (x.ndim,)):
        raise ValueError(f"{op}: the window needs a size for each of {x.ndim} axes, not {size}")
    return tuple(map(int, np.broadcast_to(sizes, x.ndim)))


def _median(op: str, x: Array, kernel_size: Any) -> Array:
    if x.dtype.kind not in "iuf" or x.dtype == FLOAT16:
        raise ValueError(f"dtype={x.dtype} is not supported by {op}")
    shape = _window_shape(op, kernel_size, x)
    if any(n % 2 != 1 for n in shape):
        raise ValueError(f"{op}: Each element of kernel_size should be odd, not {shape}")
    if any(m > n for m, n in zip(shape, x.shape, strict=True)) and op == "medfilt":
        message = "kernel_size exceeds volume extent: the volume will be zero-padded."
        warnings.warn(message, stacklevel=4)
    return median_filter(x, size=shape, mode="constant")


def medfilt(volume: Any, kernel_size: Any = None) -> Array:
    """The median of a window of odd sizes about each element, with zeros beyond the edges."""
    (x,) = operands("medfilt", volume)
    return _median("medfilt", xp.atleast_1d(x), kernel_size)


def medfilt2d(input: Any, kernel_size: Any = 3) -> Array:
    """`medfilt` of a matrix."""
    (x,) = operands("medfilt2d", input)
    if x.ndim != 2:
        raise ValueError(f"medfilt2d: the input must be 2-D, not of shape {x.shape}")
    return _median("medfilt2d", x, kernel_size)


def _local_means(x: Array, shape: Shape) -> Array:
    for axis, n in enumerate(shape):
        if n > 1:
            ones = xp.ones(resized((1,) * x.ndim, axis, n), dtype=x.dtype, device=x.device)
            leads = resized((0,) * x.ndim, axis, n // 2)
            x = compute("wiener", correlated, x, ones, leads, x.shape)
    return x / math.prod(shape)


def wiener(im: Any, mysize: Any = None, noise: Any = None) -> Array:
    """Each element drawn to the mean of its window, the more the nearer its variance is to `noise`.

    That is by default the mean of the variances. The result has double precision.
    """
    op = "wiener"
    x, noise = operands(op, im, noise)
    shape = _window_shape(op, mysize, x)
    if not x.size or min(shape, default=1) < 1:
        raise ValueError(f"{op}: neither im, {x.shape}, nor its window, {shape}, can be empty")
    x = typed(op, x, np.promote_types(x.dtype, FLOAT64))
    mean = _local_means(x, shape)
    variance = _local_means(x * x, shape) - mean * mean
    noise = variance.mean() if noise is None else noise
    return xp.where(variance < noise, mean, mean + (x - mean) * (1 - noise / variance))


@lru_cache(maxsize=32)
def _savgol_taps(length: int, order: int, deriv: int, delta: float) -> NDArray:
    return signal.savgol_coeffs(length, order, deriv, delta, use="dot")


@lru_cache(maxsize=32)
def _savgol_fit(length: int, order: int, deriv: int, delta: float) -> tuple[NDArray, NDArray]:
    """Matrices from a window to its polynomial, and from that to its derivative at each sample."""
    points = np.linspace(-1, 1, length)
    derivatives = legendre.legder(np.eye(order + 1), deriv, 2 / (length - 1) / delta)
    return np.linalg.pinv(legendre.legvander(points, order)).T, legendre.legval(points, derivatives)


def savgol_filter(
    x: Any,
    window_length: int,
    polyorder: int,
    deriv: int = 0,
    delta: float = 1.0,
    axis: int = -1,
    mode: str = "interp",
    cval: float = 0.0,
) -> Array:
    """At each sample, a derivative of the polynomial that best fits the window about it.

    `mode` "interp" takes the ends from the first and last windows. The others extend the signal.
    """
    op = "savgol_filter"
    one_of(op, "mode", mode, (*_PAD_MODES, "interp"))
    (x,) = operands(op, x)
    x, axis = x if x.dtype.char == "f" else typed(op, x, FLOAT64), normalize_axis(op, axis, x.ndim)
    design = int(window_length), int(polyorder), int(deriv), float(delta)
    length, half, n = design[0], design[0] // 2, x.shape[axis]
    taps = weights(op, _savgol_taps(*design).reshape(resized((1,) * x.ndim, axis, -1)), x)
    if mode == "interp" and length > n:
        raise ValueError(
            f"{op}: If mode is 'interp', window_length must be less than or equal to the size of "
            f"x, but {length} > {n}"
        )
    if not x.size:
        return x.copy()
    source = x
    if mode != "interp":
        how = {"constant_values": cval} if mode == "constant" else {}
        source = padded(x, axis, length - 1 - half, half, _PAD_MODES[mode], **how)
    counts = resized(x.shape, axis, source.shape[axis] - length + 1)
    y: Array = compute(op, correlated, source, taps, (0,) * x.ndim, counts)
    if mode != "interp" or not half:
        return y
    fit, values = (weights(op, matrix, x) for matrix in _savgol_fit(*design))
    lines = xp.moveaxis(x, axis, -1)
    head = xp.moveaxis(lines[..., :length] @ fit @ values[:, :half], -1, axis)
    tail = xp.moveaxis(lines[..., -length:] @ fit @ values[:, -half:], -1, axis)
    return xp.concat([head, part(y, axis, 1 - length % 2, None), tail], axis=axis)
