"""The coefficients of B-splines, and the checks that all interpolation shares."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from xgpu._api.array import Array
from xgpu._api.checks import integer, normalize_axis
from xgpu._api.operands import compute, converted
from xgpu._engine.devices import narrow
from xgpu._engine.tensors import Layout
from xgpu._primitives.splines.prefilter import MAX_DENSE, prefilter_weights, prefiltered
from xgpu._runtime.dtypes import COMPLEX64, FLOAT32, FLOAT64, DType
from xgpu._scipy.ndimage.windows import complex_of, require_supported
from xgpu._scipy.operands import constant_array, into_output, operands, output_dtype

_MODES = {mode: mode for mode in ["constant", "nearest", "mirror", "reflect", "wrap"]}
_MODES |= {"grid-constant": "grid-constant", "grid-wrap": "grid-wrap", "grid-mirror": "reflect"}
_SINGLE = (FLOAT32, COMPLEX64)


def checked_mode(op: str, mode: str) -> str:
    if not isinstance(mode, str) or mode not in _MODES:
        raise RuntimeError(f"{op}: boundary mode not supported: {mode!r}")
    return _MODES[mode]


def checked_order(op: str, order: int, least: int = 0) -> int:
    if not least <= order <= 5:
        raise RuntimeError(f"{op}: spline order not supported: {order} is not from {least} to 5")
    return order if type(order) is int else integer(op, "order", order)


def working_dtype(op: str, x: Layout, result: DType) -> DType:
    """float32 between single-precision arrays, and otherwise float64, as in SciPy."""
    require_supported(op, x.dtype, result)
    return FLOAT32 if x.dtype in _SINGLE and result in _SINGLE else narrow(x.device, FLOAT64)


def coefficients(op: str, x: Array, order: int, axes: Iterable[int], mode: str) -> Array:
    """Of the spline through a real float array, along some axes."""
    for axis in axes:
        if order > 1 and x.size and x.shape[axis] > 1:
            length = min(x.shape[axis], MAX_DENSE + 1)
            weights = constant_array(op, prefilter_weights(order, mode, length, x.dtype), x.device)
            x = compute(op, prefiltered, x, weights, order, axis, mode)
    return x


def _filter(op: str, x: Array, order: int, axes: Iterable[int], output: Any, mode: str) -> Array:
    dtype = output_dtype(op, output, x, x.shape, x.dtype.kind == "c")
    working, mode, result = working_dtype(op, x._layout, dtype), checked_mode(op, mode), x
    # Each axis is stored in the result's dtype before the next, which matters for integers.
    for axis in axes if order > 1 else ():
        real, *imaginary = [
            coefficients(op, converted(op, part, working), order, (axis,), mode)
            for part in ((result.real, result.imag) if x.dtype.kind == "c" else (result,))
        ]
        result = complex_of(real, imaginary[0], dtype) if imaginary else converted(op, real, dtype)
    shares = result._contents is x._contents
    return into_output(op, output, converted(op, result, dtype, copy=shares))


def spline_filter1d(
    input: ArrayLike,
    order: int = 3,
    axis: int = -1,
    output: Array | DTypeLike = np.float64,
    mode: str = "mirror",
) -> Array:
    """The coefficients of the spline of an order from 0 to 5 through each line along `axis`."""
    op = "spline_filter1d"
    order, (x,) = checked_order(op, order), operands(op, input, beside=output)
    axes = (normalize_axis(op, axis, x.ndim),) if order > 1 else ()
    return _filter(op, x, order, axes, output, mode)


def spline_filter(
    input: ArrayLike, order: int = 3, output: Array | DTypeLike = np.float64, mode: str = "mirror"
) -> Array:
    """The coefficients of the spline of an order from 2 to 5 through all the elements."""
    op = "spline_filter"
    order, (x,) = checked_order(op, order, 2), operands(op, input, beside=output)
    return _filter(op, x, order, range(x.ndim), output, mode)
