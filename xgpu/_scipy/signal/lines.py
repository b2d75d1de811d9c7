"""What the functions on signals share: slices along an axis, dtypes, and extension at the ends."""

from typing import Any

import numpy as np

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.operands import converted
from xgpu._engine.devices import narrow
from xgpu._runtime.dtypes import FLOAT32, FLOAT64, DType, Shape, canonical_dtype
from xgpu._scipy.operands import constant_array


def part(x: Array, axis: int, start: int | None, stop: int | None, step: int = 1) -> Array:
    """A slice along a non-negative axis."""
    return x[(*[slice(None)] * axis, slice(start, stop, step))]


def backwards(x: Array, axis: int) -> Array:
    return part(x, axis, None, None, -1)


def resized(shape: Shape, axis: int, extent: int) -> Shape:
    return (*shape[:axis], extent, *shape[axis + 1 :])


def along(vector: Array, x: Array, axis: int) -> Array:
    """A vector that broadcasts along a non-negative axis of `x`."""
    return vector if axis == x.ndim - 1 else vector.reshape(-1, *[1] * (x.ndim - 1 - axis))


def typed(op: str, x: Array, dtype: Any) -> Array:
    """In that dtype, or the nearest that its device has."""
    if x.dtype == dtype:
        return x
    return converted(op, x, narrow(x.device, canonical_dtype(op, np.dtype(dtype))))


def transform_dtype(dtype: DType) -> DType:
    """What SciPy's Fourier transforms work in."""
    return np.promote_types(dtype, FLOAT32) if dtype.kind in "fc" else FLOAT64


def real_dtype(dtype: DType) -> DType:
    return np.finfo(dtype).dtype


def weights(op: str, values: Any, x: Array) -> Array:
    """Host values on the device of `x` and in its precision, real if they are."""
    real = real_dtype(x.dtype)
    dtype = np.promote_types(real, np.complex64) if np.iscomplexobj(values) else real
    return constant_array(op, values, x.device, dtype)


def padded(
    x: Array, axis: int, before: int, after: int, mode: Any = "constant", **how: Any
) -> Array:
    """`pad` along one axis."""
    if not before and not after:
        return x
    widths = [(before, after) if a == axis else (0, 0) for a in range(x.ndim)]
    return xp.pad(x, widths, mode, **how)


def extended(x: Array, axis: int, width: int, kind: str) -> Array:
    """With `width` more samples at each end, which must be fewer than it has, unless constant."""
    if kind in ("zeros", "constant") or not width:
        return padded(x, axis, width, width, "constant" if kind == "zeros" else "edge")
    head, tail = part(x, axis, width, 0, -1), part(x, axis, -2, -width - 2, -1)
    if kind == "odd":
        head, tail = 2 * part(x, axis, 0, 1) - head, 2 * part(x, axis, -1, None) - tail
    return xp.concat([head, x, tail], axis=axis)
