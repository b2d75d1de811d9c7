"""Gaussian and uniform filters, which take one pass for each axis."""

from functools import lru_cache
from numbers import Integral
from typing import Any

import numpy as np
import scipy.ndimage

from xgpu._api.array import Array
from xgpu._api.checks import normalize_axis
from xgpu._primitives.window.lines import fold_line
from xgpu._runtime.dtypes import INT32, DType, NDArray
from xgpu._scipy.ndimage.correlation import along_axis
from xgpu._scipy.ndimage.windows import (
    border_mode,
    by_parts,
    chosen_axes,
    finished,
    holding,
    image_of,
    lead_of,
    line_size,
    per_axis,
    slide,
    sum_dtype,
)

_LEAST_SIGMA = 1e-15
# Sums of so many 16-bit integers fit in 32 bits.
_MAX_INTEGER_TAPS = 1 << 15


@lru_cache(maxsize=256, typed=True)
def _gaussian_weights(sigma: float, order: int, radius: int) -> NDArray:
    """SciPy's own weights to the last bit, from its response to an impulse."""
    impulse = np.zeros(radius + 1)
    impulse[0] = 1
    half = scipy.ndimage.gaussian_filter1d(
        impulse, sigma, order=order, mode="constant", radius=radius
    )
    return np.concatenate([half[::-1], -half[1:] if order % 2 else half[1:]])


def _gaussian_pass(
    op: str,
    x: Array,
    axis: int,
    sigma: Any,
    order: Any,
    radius: Any,
    truncate: float,
    mode: Any,
    cval: Any,
    dtype: DType,
) -> Array:
    sigma = sigma if isinstance(sigma, np.generic) else float(sigma)
    radius = int(truncate * float(sigma) + 0.5) if radius is None else radius
    if not isinstance(radius, Integral) or radius < 0:
        raise ValueError(f"{op}: Radius must be a nonnegative integer, not {radius!r}")
    weights = _gaussian_weights(sigma, order, int(radius))
    return along_axis(op, x, weights, axis, int(radius), border_mode(op, mode), cval, dtype)


def gaussian_filter1d(
    input: Any,
    sigma: Any,
    axis: int = -1,
    order: Any = 0,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    truncate: float = 4.0,
    *,
    radius: Any = None,
) -> Array:
    """The convolution along an axis with a Gaussian, or with its derivative of some order."""
    op = "gaussian_filter1d"
    x, dtype = image_of(op, input, output, takes_complex=True)
    axis = normalize_axis(op, axis, x.ndim)
    result = _gaussian_pass(op, x, axis, sigma, order, radius, truncate, mode, cval, dtype)
    return finished(op, output, result, x, dtype)


def gaussian_filter(
    input: Any,
    sigma: Any,
    order: Any = 0,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    truncate: float = 4.0,
    *,
    radius: Any = None,
    axes: Any = None,
) -> Array:
    """`gaussian_filter1d` along each axis in turn. Each pass is rounded to the result's dtype."""
    op = "gaussian_filter"
    x, dtype = image_of(op, input, output, takes_complex=True)
    axes, result = chosen_axes(op, axes, x.ndim), x
    settings = [per_axis(op, each, len(axes)) for each in (sigma, order, radius, mode)]
    for axis, sigma, order, radius, mode in zip(axes, *settings, strict=True):
        if sigma > _LEAST_SIGMA:
            result = _gaussian_pass(
                op, result, axis, sigma, order, radius, truncate, mode, cval, dtype
            )
    return finished(op, output, result, x, dtype)


def _uniform_pass(
    op: str, x: Array, axis: int, size: Any, origin: Any, mode: Any, cval: Any, dtype: DType
) -> Array:
    taps = line_size(op, size)
    lead, mode = lead_of(op, taps, origin), border_mode(op, mode)

    def of_real(x: Array, cval: float, dtype: DType) -> Array:
        cval = cval if mode == "constant" else 0.0
        is_short = x.dtype.itemsize < 4 and cval.is_integer() and abs(cval) < 1 << 16
        is_whole = is_short and dtype.kind in "biu" and taps <= _MAX_INTEGER_TAPS
        work = INT32 if is_whole else sum_dtype(x, dtype, cval)
        wide = holding(x, work)
        result = slide(
            op, fold_line, wide, work.type(cval), mode, "uniform", axis, taps, lead, dtype
        )
        return result if wide is x else result.to_device(x.device)

    return by_parts(x, cval, dtype, of_real)


def uniform_filter1d(
    input: Any,
    size: int,
    axis: int = -1,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
) -> Array:
    """The mean of each window along an axis, at a cost that does not grow with `size`."""
    op = "uniform_filter1d"
    x, dtype = image_of(op, input, output, takes_complex=True)
    axis = normalize_axis(op, axis, x.ndim)
    result = _uniform_pass(op, x, axis, size, origin, mode, cval, dtype)
    return finished(op, output, result, x, dtype)


def uniform_filter(
    input: Any,
    size: Any = 3,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Array:
    """`uniform_filter1d` along each axis in turn. Each pass is rounded to the result's dtype."""
    op = "uniform_filter"
    x, dtype = image_of(op, input, output, takes_complex=True)
    axes, result = chosen_axes(op, axes, x.ndim), x
    settings = [per_axis(op, each, len(axes)) for each in (size, origin, mode)]
    for axis, size, origin, mode in zip(axes, *settings, strict=True):
        if size > 1:
            result = _uniform_pass(op, result, axis, int(size), origin, mode, cval, dtype)
    return finished(op, output, result, x, dtype)
