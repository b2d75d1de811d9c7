"""Edge detectors, Laplacians and the magnitudes of gradients."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from xgpu._api.arithmetic.elementwise import sqrt
from xgpu._api.array import Array
from xgpu._api.checks import normalize_axis
from xgpu._api.creation.from_shape import zeros
from xgpu._api.operands import as_array, converted
from xgpu._runtime.dtypes import DType, NDArray
from xgpu._scipy.ndimage.correlation import along_axis
from xgpu._scipy.ndimage.smoothing import gaussian_filter
from xgpu._scipy.ndimage.windows import (
    border_mode,
    chosen_axes,
    finished,
    image_of,
    per_axis,
    spread,
)
from xgpu._scipy.operands import operands

_Derivative: TypeAlias = Callable[[Array, int, DType, Any], Array]
"""Takes an image, an axis, the dtype of the result and a mode."""

_DIFFERENCE, _SECOND_DIFFERENCE = np.array([-1.0, 0, 1]), np.array([1.0, -2, 1])
_FLAT, _PEAKED = np.array([1.0, 1, 1]), np.array([1.0, 2, 1])


def _edges(
    op: str, input: Any, axis: Any, output: Any, mode: Any, cval: Any, smoothing: NDArray
) -> Array:
    x, dtype = image_of(op, input, output, takes_complex=True)
    axis = normalize_axis(op, axis, x.ndim)
    modes = [border_mode(op, each) for each in per_axis(op, mode, x.ndim)]
    result = along_axis(op, x, _DIFFERENCE, axis, 1, modes[axis], cval, dtype)
    for other in range(x.ndim):
        if other != axis:
            result = along_axis(op, result, smoothing, other, 1, modes[other], cval, dtype)
    return finished(op, output, result, x, dtype)


def prewitt(
    input: Any, axis: int = -1, output: Any = None, mode: Any = "reflect", cval: Any = 0.0
) -> Array:
    """The central difference along an axis, summed over three elements along each other."""
    return _edges("prewitt", input, axis, output, mode, cval, _FLAT)


def sobel(
    input: Any, axis: int = -1, output: Any = None, mode: Any = "reflect", cval: Any = 0.0
) -> Array:
    """The central difference along an axis, smoothed by (1, 2, 1) along each other."""
    return _edges("sobel", input, axis, output, mode, cval, _PEAKED)


def _over_axes(
    op: str, input: Any, derivative: _Derivative, output: Any, mode: Any, axes: Any, is_norm: bool
) -> Array:
    """The sum of the derivatives, or the root of that of their squares, in the result's dtype."""
    x, dtype = image_of(op, input, output, takes_complex=True)
    axes, total = chosen_axes(op, axes, x.ndim), x
    for axis, each in zip(axes, per_axis(op, mode, len(axes)) if axes else (), strict=True):
        term = converted(op, derivative(x, axis, dtype, each), dtype)
        term = term * term if is_norm else term
        total = term if axis == axes[0] else total + term
    return finished(op, output, sqrt(total) if is_norm and axes else total, x, dtype)


def _calling(
    op: str,
    function: Callable[..., Any],
    cval: Any,
    arguments: Sequence[Any],
    options: Mapping[str, Any] | None,
) -> _Derivative:
    """A user's derivative may write the output that it is given, or return its result."""

    def derivative(x: Array, axis: int, dtype: DType, mode: Any) -> Array:
        out = zeros(x.shape, dtype=dtype, device=x.device)
        result = function(x, axis, out, mode, cval, *arguments, **options or {})
        if result is None or result is out:
            return out
        return converted(op, as_array(op, result, x.device), dtype, copy=True)

    return derivative


def _gaussian(sigma: Any, order: int, cval: Any, options: Mapping[str, Any]) -> _Derivative:
    def derivative(x: Array, axis: int, dtype: DType, mode: Any) -> Array:
        orders = [order * (other == axis) for other in range(x.ndim)]
        return gaussian_filter(x, sigma, orders, dtype, mode, cval, **options)

    return derivative


def generic_laplace(
    input: Any,
    derivative2: Callable[..., Any],
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    extra_arguments: Sequence[Any] = (),
    extra_keywords: Mapping[str, Any] | None = None,
    *,
    axes: Any = None,
) -> Array:
    """The sum over the axes of `derivative2(input, axis, output, mode, cval, ...)`.

    The function is given xgpu arrays.
    """
    op = "generic_laplace"
    derivative = _calling(op, derivative2, cval, extra_arguments, extra_keywords)
    return _over_axes(op, input, derivative, output, mode, axes, is_norm=False)


def laplace(
    input: Any, output: Any = None, mode: Any = "reflect", cval: Any = 0.0, *, axes: Any = None
) -> Array:
    """The sum over the axes of the second differences."""
    op = "laplace"

    def derivative(x: Array, axis: int, dtype: DType, mode: Any) -> Array:
        return along_axis(op, x, _SECOND_DIFFERENCE, axis, 1, border_mode(op, mode), cval, dtype)

    return _over_axes(op, input, derivative, output, mode, axes, is_norm=False)


def gaussian_laplace(
    input: Any,
    sigma: Any,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    *,
    axes: Any = None,
    **kwargs: Any,
) -> Array:
    """The sum over the axes of the second derivatives of `gaussian_filter`, which gets `kwargs`."""
    op = "gaussian_laplace"
    (x,) = operands(op, input, beside=output)
    axes = chosen_axes(op, axes, x.ndim)
    sigmas = spread(per_axis(op, sigma, len(axes)), axes, x.ndim, 0)
    derivative = _gaussian(sigmas, 2, cval, kwargs)
    return _over_axes(op, x, derivative, output, mode, axes, is_norm=False)


def generic_gradient_magnitude(
    input: Any,
    derivative: Callable[..., Any],
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    extra_arguments: Sequence[Any] = (),
    extra_keywords: Mapping[str, Any] | None = None,
    *,
    axes: Any = None,
) -> Array:
    """The norm over the axes of `derivative(input, axis, output, mode, cval, ...)`.

    The function is given xgpu arrays. `sobel` and `prewitt` are two such.
    """
    op = "generic_gradient_magnitude"
    each = _calling(op, derivative, cval, extra_arguments, extra_keywords)
    return _over_axes(op, input, each, output, mode, axes, is_norm=True)


def gaussian_gradient_magnitude(
    input: Any,
    sigma: Any,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    *,
    axes: Any = None,
    **kwargs: Any,
) -> Array:
    """The norm over the axes of the derivatives of `gaussian_filter`, which gets `kwargs`.

    As in SciPy, it smooths along every axis, also those that `axes` leaves out.
    """
    op = "gaussian_gradient_magnitude"
    derivative = _gaussian(sigma, 1, cval, kwargs)
    return _over_axes(op, input, derivative, output, mode, axes, is_norm=True)
