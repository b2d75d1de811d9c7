"""Elementwise functions that are short formulas of the others."""

import math
from typing import Any

import numpy as np

from xgpu._api.arithmetic import elementwise
from xgpu._api.arithmetic.operations import OPERATIONS
from xgpu._api.arithmetic.operators import apply
from xgpu._api.array import Array
from xgpu._api.checks import require_kind
from xgpu._api.operands import as_0d, as_array, as_scalar, common_device, converted, widened
from xgpu._api.promotion import floating
from xgpu._runtime.dtypes import FLOAT16

_WHERE = OPERATIONS["where"]
# By the bytes of a float: where `i0` passes from its power series to the asymptotic one, and the
# terms of each that reach full precision there.
_BESSEL_SERIES = {4: (9.0, 16, 12), 8: (20.0, 35, 24)}


def fix(x: Any, out: Any = None) -> Array:
    """`x` rounded towards zero, as a new array or in `out`. It is `trunc`."""
    return elementwise.trunc(x, out=out)


def angle(z: Any, deg: bool = False) -> Array:
    """The argument of each complex number in `z`, from -pi to pi; in degrees with `deg`."""
    z = as_array("angle", z)
    turn = elementwise.atan2(z.imag if z.dtype.kind == "c" else 0, z.real)
    return turn * (180 / math.pi) if deg else turn


def _as_floats(op: str, x: Any) -> Array:
    x = as_array(op, x)
    return converted(op, x, floating(x.device, x.dtype))


def sinc(x: Any) -> Array:
    """`sin(pi * x) / (pi * x)`, and 1 at zero, as a floating-point array."""
    turn = _as_floats("sinc", x) * math.pi
    return apply(_WHERE, turn == 0, 1, elementwise.sin(turn) / turn)


def i0(x: Any) -> Array:
    """The modified Bessel function of the first kind and order zero, of a real `x`."""
    x = _as_floats("i0", x)
    require_kind("i0", x.dtype, "f")
    if x.dtype == FLOAT16:
        return converted("i0", i0(widened("i0", x)), FLOAT16)
    edge, near_terms, far_terms = _BESSEL_SERIES[x.dtype.itemsize]
    size = abs(x)
    quarter_square, eighth_inverse = size * size * 0.25, 0.125 / size
    near: Any = 1.0
    for k in range(near_terms, 0, -1):
        near = near * quarter_square * (1 / k**2) + 1
    far: Any = 1.0
    for k in range(far_terms, 0, -1):
        far = far * eighth_inverse * ((2 * k - 1) ** 2 / k) + 1
    # In two halves, since `exp` overflows before the result does.
    growth = elementwise.exp(size * 0.5)
    far = growth * (far / elementwise.sqrt(size * math.tau)) * growth
    return as_0d(apply(_WHERE, size < edge, near, apply(_WHERE, growth == math.inf, growth, far)))


def nan_to_num(
    x: Any, copy: bool | None = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None
) -> Array:
    """`x` with `nan`, `posinf` and `neginf` in place of those values, in each part of a number.

    The infinities become the extreme floats by default. Without `copy`, `x` itself is changed.

    >>> xp.nan_to_num(xp.asarray([1.0, xp.nan])).tolist()
    [1.0, 0.0]
    """
    op = "nan_to_num"
    if copy is False and not isinstance(x, Array):
        raise ValueError(f"{op}: can change only an xgpu array in place, not a {type(x).__name__}")
    x = as_array(op, x, common_device(op, x, nan, posinf, neginf))
    # A scalar never changes, and its parts are copies, so the work is done in a 0-d array.
    is_new = bool(copy) or x._layout.is_scalar
    result = as_0d(converted(op, x, x.dtype, copy=is_new))
    if x.dtype.kind in "fc":
        largest = float(np.finfo(x.dtype).max)
        for part in (result.real, result.imag) if x.dtype.kind == "c" else (result,):
            mended = apply(_WHERE, part == np.inf, largest if posinf is None else posinf, part)
            mended = apply(_WHERE, part == -np.inf, -largest if neginf is None else neginf, mended)
            part[...] = apply(_WHERE, elementwise.isnan(part), nan, mended)
    return as_scalar(result) if is_new else result
