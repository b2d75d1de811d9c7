"""Filters that multiply the Fourier transform of an image by their own."""

from collections.abc import Callable, Iterator
from math import factorial, pi
from typing import Any

import numpy as np
import scipy.special

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.checks import normalize_axis
from xgpu._api.operands import converted
from xgpu._runtime.dtypes import COMPLEX128, FLOAT32, FLOAT64, DType
from xgpu._scipy.ndimage.windows import finished, per_axis, require_supported, spread
from xgpu._scipy.on_host import falling_back
from xgpu._scipy.operands import operands, output_dtype

# Below this radius the transform of a ball loses digits to cancellation, and takes its series.
_SMALL_RADIUS = 1.0
_BALL_SERIES = [3 * (-1) ** k * (2 * k + 2) / factorial(2 * k + 3) for k in reversed(range(9))]


def _spectrum(op: str, input: Any, output: Any, is_shift: bool = False) -> tuple[Array, DType]:
    """The input, and the dtype of the result."""
    (x,) = operands(op, input, beside=output)
    require_supported(op, x.dtype)
    is_complex = is_shift or x.dtype.kind == "c"
    if output is None:
        is_kept = x.dtype.kind == "c" or (x.dtype == FLOAT32 and not is_shift)
        output = x.dtype if is_kept else COMPLEX128 if is_shift else FLOAT64
    dtype = output_dtype(op, output, x, x.shape)
    if dtype.char not in ("FD" if is_complex else "fdFD"):
        raise RuntimeError(f"{op}: output type not supported: {dtype}")
    return x, dtype


def _frequencies(
    op: str, x: Array, widths: Any, n: int, axis: int
) -> Iterator[tuple[float, Array]]:
    """Each axis's width, and its frequencies in float64, to broadcast against `x`.

    If `n` is not negative, `axis` holds the transform of `n` real values.
    """
    axis, device = normalize_axis(op, axis, x.ndim), x.device.with_precision("f64")
    for each, width in enumerate(map(float, per_axis(op, widths, x.ndim))):
        extent, is_real = x.shape[each], each == axis and n >= 0
        if extent > 1:
            k = xp.arange(extent, dtype=FLOAT64, device=device)
            k = k if is_real else xp.where(k < extent / 2, k, k - extent)
            cycles = k / (n if is_real else extent)
            yield width, cycles.reshape(spread([extent], [each], x.ndim, 1))


def _scaled(op: str, x: Array, gains: list[Array], output: Any, dtype: DType) -> Array:
    """The gains are rounded to the result's precision, in which the products are taken."""
    part, result = np.finfo(dtype).dtype, x
    if x.dtype.kind not in "fc":
        result = converted(op, x, part)
    for gain in gains:
        result = result * converted(op, gain, dtype if gain.dtype.kind == "c" else part).to_device(
            x.device
        )
    return finished(op, output, result, x, dtype)


def fourier_gaussian(
    input: Any, sigma: Any, n: int = -1, axis: int = -1, output: Any = None
) -> Array:
    """A transform times that of a Gaussian. With `n`, `axis` is of a real transform that long."""
    op = "fourier_gaussian"
    x, dtype = _spectrum(op, input, output)
    gains = [
        xp.exp(-2 * (pi * width) ** 2 * (f * f)) for width, f in _frequencies(op, x, sigma, n, axis)
    ]
    return _scaled(op, x, gains, output, dtype)


def fourier_uniform(
    input: Any, size: Any = None, n: int = -1, axis: int = -1, output: Any = None
) -> Array:
    """A transform times that of a box. `n` and `axis` are as in `fourier_gaussian`."""
    op = "fourier_uniform"
    x, dtype = _spectrum(op, input, output)
    # As in SciPy, a box with no width keeps only the mean.
    gains = [
        xp.sinc(width * f) if width > 0 else f == 0
        for width, f in _frequencies(op, x, size, n, axis)
    ]
    return _scaled(op, x, gains, output, dtype)


def _of_segment(radius: Array) -> Array:
    return xp.sin(radius) / radius


def _of_disc(radius: Array) -> Array:
    return 2 * falling_back(scipy.special.j1)(radius) / radius


def _of_ball(radius: Array) -> Array:
    square, series = radius * radius, _BALL_SERIES[0]
    for coefficient in _BALL_SERIES[1:]:
        series = series * square + coefficient
    whole = 3 * (xp.sin(radius) - radius * xp.cos(radius)) / (square * radius)
    return xp.where(radius < _SMALL_RADIUS, series, whole)


_OF_RANK: dict[int, Callable[[Array], Array]] = {1: _of_segment, 2: _of_disc, 3: _of_ball}


def fourier_ellipsoid(
    input: Any, size: Any = None, n: int = -1, axis: int = -1, output: Any = None
) -> Array:
    """A transform of 1 to 3 axes times that of an ellipsoid. See `fourier_gaussian` for `n`."""
    op = "fourier_ellipsoid"
    x, dtype = _spectrum(op, input, output)
    if x.ndim > 3:
        raise NotImplementedError(f"{op}: only 1, 2 or 3 axes are supported, not {x.ndim}")
    part, gains = np.finfo(dtype).dtype, []
    squares = [
        converted(op, (pi * width * f) ** 2, part)
        for width, f in _frequencies(op, x, size, n, axis)
    ]
    if squares:
        radius = xp.sqrt(sum(squares[1:], squares[0]))
        gains = [xp.where(radius > 0, _OF_RANK[x.ndim](radius), 1)]
    return _scaled(op, x, gains, output, dtype)


def fourier_shift(input: Any, shift: Any, n: int = -1, axis: int = -1, output: Any = None) -> Array:
    """The transform of the shifted image. `n` and `axis` are as in `fourier_gaussian`."""
    op = "fourier_shift"
    x, dtype = _spectrum(op, input, output, is_shift=True)
    gains = [xp.exp(-2j * pi * width * f) for width, f in _frequencies(op, x, shift, n, axis)]
    return _scaled(op, x, gains, output, dtype)
