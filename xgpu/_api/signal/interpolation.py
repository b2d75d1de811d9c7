"""Linear interpolation between samples."""

from typing import Any

from numpy.typing import ArrayLike

from xgpu._api.array import Array
from xgpu._api.checks import require_kind
from xgpu._api.creation import from_shape
from xgpu._api.manipulation.concatenation import concat
from xgpu._api.operands import as_array, as_scalar, common_device, compute, converted, promoted
from xgpu._api.ordering import sorting
from xgpu._api.promotion import promote
from xgpu._api.statistics.options import filled, start_of
from xgpu._primitives.order.interpolation import interpolated
from xgpu._runtime.dtypes import FLOAT64, real_dtype

_OP = "interp"


def _wrapped(x: Array, knots: Array, heights: Array, period: Any) -> tuple[Array, Array, Array]:
    """One period, with its knots in order and one more at each end."""
    if period == 0:
        raise ValueError(f"{_OP}: period must not be zero")
    period, real = abs(period), real_dtype(heights.dtype)
    x, knots = (converted(_OP, converted(_OP, v, real) % period, real) for v in (x, knots))
    order = sorting.argsort(knots)
    knots, heights = knots[order], heights[order]
    knots = converted(_OP, concat([knots[-1:] - period, knots, knots[:1] + period]), real)
    return x, knots, concat([heights[-1:], heights, heights[:1]])


def interp(
    x: ArrayLike,
    xp: ArrayLike,
    fp: ArrayLike,
    left: complex | Array | None = None,
    right: complex | Array | None = None,
    period: float | Array | None = None,
) -> Array:
    """At each `x`, the value on the straight lines that join the points (`xp`, `fp`).

    `xp` is an ascending vector, which is not checked. Below it the value is `left`, by default
    `fp[0]`, and above it `right`, by default `fp[-1]`. With a `period`, the coordinates wrap
    around, and may be in any order. The result is shaped as `x`, in the default float or complex.

    >>> print(xp.interp([0.5, 9], [0, 1, 2], [0, 10, 40]))
    [ 5. 40.]
    """
    device = common_device(_OP, x, xp, fp, left, right, period)
    at, knots, heights = (as_array(_OP, value, device) for value in (x, xp, fp))
    if knots.ndim != 1 or knots.shape != heights.shape or (at.size and not knots.size):
        raise ValueError(
            f"{_OP}: xp and fp must be vectors of one length, with elements, "
            f"not shapes {knots.shape} and {heights.shape}"
        )
    at, knots = promoted(_OP, at, knots)
    require_kind(_OP, at.dtype, "biuf")
    dtype = promote(device, FLOAT64, heights.dtype)
    heights = converted(_OP, heights, dtype)
    if at.dtype.kind != "f":
        at, knots = (converted(_OP, v, real_dtype(dtype)) for v in (at, knots))
    if period is not None:
        (at, knots, heights), left, right = _wrapped(at, knots, heights, period), None, None
    if at.size == 0:
        return from_shape.empty(at.shape, dtype=dtype, device=device)
    if knots.size == 1:
        result = from_shape.full(at.shape, heights[0], device=device)
    elif dtype.kind == "c":
        result = from_shape.empty(at.shape, dtype=dtype, device=device)
        result.real[...] = compute(_OP, interpolated, at, knots, heights.real)
        result.imag[...] = compute(_OP, interpolated, at, knots, heights.imag)
    else:
        result = compute(_OP, interpolated, at, knots, heights)
    if left is not None:
        result = filled(result, ~(at < knots[0]), start_of(_OP, at, left, dtype, "left"))
    if right is not None:
        result = filled(result, ~(at > knots[-1]), start_of(_OP, at, right, dtype, "right"))
    return as_scalar(result)
