"""Filters that multiply the Fourier transform of an image by their own."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from math import factorial, pi, prod
from typing import Any, TypeAlias

import numpy as np

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.checks import normalize_axis
from xgpu._api.operands import converted
from xgpu._engine.devices import Device
from xgpu._engine.ledger import allows_host
from xgpu._runtime.dtypes import COMPLEX128, FLOAT32, FLOAT64, DType, Shape
from xgpu._scipy.ndimage.windows import finished, per_axis, require_supported, spread
from xgpu._scipy.operands import operands, output_dtype

_Formula: TypeAlias = Callable[[Array, float], Array]
"""Takes frequencies, in cycles for each element, and the width of a filter."""

_MAX_REMEMBERED = 1 << 16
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


def _gaussian(cycles: Array, sigma: float) -> Array:
    return xp.exp(-2 * (pi * sigma) ** 2 * (cycles * cycles))


def _box(cycles: Array, size: float) -> Array:
    """As in SciPy, a box with no width keeps only the mean."""
    return xp.sinc(size * cycles) if size > 0 else cycles == 0


def _squared_radius(cycles: Array, size: float) -> Array:
    return (pi * size * cycles) ** 2


def _turn(cycles: Array, shift: float) -> Array:
    return xp.exp(-2j * pi * shift * cycles)


def _along(
    formula: _Formula, width: float, shape: Shape, n: int, dtype: DType, device: Device, *_: object
) -> Array:
    """A formula of the frequencies along the one long axis of a shape, worked out in float64."""
    extent = prod(shape)
    k = xp.arange(extent, dtype=FLOAT64, device=device.with_precision("f64"))
    cycles = k / n if n >= 0 else xp.where(k < extent / 2, k, k - extent) / extent
    return xp.asarray(formula(cycles, width).reshape(shape), dtype=dtype, device=device)


_remembered = lru_cache(maxsize=32)(_along)


def _per_axis(
    op: str, formula: _Formula, x: Array, widths: Any, n: int, axis: int, dtype: DType
) -> Iterator[Array]:
    """The formula along each axis. If `n` is not negative, `axis` is of a real transform."""
    axis, device = normalize_axis(op, axis, x.ndim), x.device
    # Values are lost with their device, and their last bits depend on where they are computed.
    place = device, device._gpu, allows_host()
    for each, width in enumerate(map(float, per_axis(op, widths, x.ndim))):
        if (extent := x.shape[each]) > 1:
            along = _remembered if extent <= _MAX_REMEMBERED else _along
            shape = spread([extent], [each], x.ndim, 1)
            yield along(formula, width, shape, n if each == axis else -1, dtype, *place)


def _scaled(op: str, x: Array, gains: Iterable[Array], output: Any, dtype: DType) -> Array:
    result = x if x.dtype.kind in "fc" else converted(op, x, np.finfo(dtype).dtype)
    for gain in gains:
        result = result * gain
    return finished(op, output, result, x, dtype)


def fourier_gaussian(
    input: Any, sigma: Any, n: int = -1, axis: int = -1, output: Any = None
) -> Array:
    """A transform times that of a Gaussian. With `n`, `axis` is of a real transform that long."""
    op = "fourier_gaussian"
    x, dtype = _spectrum(op, input, output)
    gains = _per_axis(op, _gaussian, x, sigma, n, axis, np.finfo(dtype).dtype)
    return _scaled(op, x, gains, output, dtype)


def fourier_uniform(
    input: Any, size: Any = None, n: int = -1, axis: int = -1, output: Any = None
) -> Array:
    """A transform times that of a box. `n` and `axis` are as in `fourier_gaussian`."""
    op = "fourier_uniform"
    x, dtype = _spectrum(op, input, output)
    gains = _per_axis(op, _box, x, size, n, axis, np.finfo(dtype).dtype)
    return _scaled(op, x, gains, output, dtype)


def _of_segment(radius: Array) -> Array:
    return xp.sin(radius) / radius


def _of_disc(radius: Array) -> Array:
    return 2 * xp.special.j1(radius) / radius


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
    squares, gains = [*_per_axis(op, _squared_radius, x, size, n, axis, np.finfo(dtype).dtype)], []
    if squares:
        radius = xp.sqrt(sum(squares[1:], squares[0]))
        gains = [xp.where(radius > 0, _OF_RANK[x.ndim](radius), 1)]
    return _scaled(op, x, gains, output, dtype)


def fourier_shift(input: Any, shift: Any, n: int = -1, axis: int = -1, output: Any = None) -> Array:
    """The transform of the shifted image. `n` and `axis` are as in `fourier_gaussian`."""
    op = "fourier_shift"
    x, dtype = _spectrum(op, input, output, is_shift=True)
    gains = _per_axis(op, _turn, x, shift, n, axis, dtype)
    return _scaled(op, x, gains, output, dtype)
