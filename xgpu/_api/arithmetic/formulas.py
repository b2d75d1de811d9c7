"""Elementwise functions that are no ufuncs: views, and short formulas of the ufuncs."""

import math
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from xgpu._api.arithmetic import elementwise
from xgpu._api.arithmetic.operations import OPERATIONS, REAL_FLOATING, Operation
from xgpu._api.arithmetic.operators import apply, operand_of
from xgpu._api.arithmetic.ufuncs import Options
from xgpu._api.array import Array
from xgpu._api.checks import broadcast, integer, require_kind
from xgpu._api.operands import (
    as_0d,
    as_array,
    as_floats,
    as_scalar,
    common_device,
    constant,
    converted,
)
from xgpu._api.outputs import into
from xgpu._api.promotion import dtype_or_weak, promote
from xgpu._compiler.view import View
from xgpu._runtime.dtypes import FLOAT64, NDArray, real_dtype

__all__ = ["angle", "around", "clip", "fix", "i0", "imag", "nan_to_num", "real", "round", "sinc"]

_WHERE = OPERATIONS["where"]
# By the bytes of a float: where the host's `i0` passes from its power series to the asymptotic one,
# and the terms of each that reach full precision there.
_BESSEL_SERIES = {4: (9.0, 16, 12), 8: (20.0, 35, 24)}
_NEAR_TERMS = [np.array(1 / math.factorial(k) ** 2) for k in range(36)]
_FAR_TERMS = [np.array(math.comb(2 * k, k) ** 2 * math.factorial(k) / 4**k) for k in range(25)]
_NUMBERS_OR_NONE = frozenset({int, float, type(None)})


def real(val: Any) -> Array:
    """The real part of `val`, as a view; a real array itself."""
    x = as_array("real", val)
    return x._viewed(View.component, real_dtype(x.dtype), 0) if x.dtype.kind == "c" else x


def imag(val: Any) -> Array:
    """The imaginary part of `val`, as a view; zeros for a real array."""
    x = as_array("imag", val)
    if x.dtype.kind == "c":
        return x._viewed(View.component, real_dtype(x.dtype), 1)
    zeros = constant(x.device, x.dtype.type(0), x.shape, "imag")
    return as_scalar(zeros) if x._layout.is_scalar else zeros


def round(a: Any, decimals: int = 0, out: Any = None) -> Array:
    """`a` rounded to `decimals` places, which may be negative; a tie goes to the even digit.

    The result has the dtype of `a`, bool included, and is written to `out` if that is given.

    >>> xp.round(xp.asarray([0.5, 1.5, 2.75])).tolist()
    [0.0, 2.0, 3.0]
    """
    x, places = as_array("round", a), integer("round", "decimals", decimals)
    whole = OPERATIONS["round"]
    if places == 0 or (places > 0 and x.dtype.kind in "biu"):
        return into("round", out, apply(whole, x))
    if x.dtype.kind == "c":
        result = converted("round", x, x.dtype, copy=True)
        for part in (real, imag):
            round(part(x), places, part(result))
        return into("round", out, result)
    if places > 0:
        return into("round", out, apply(whole, x * 10.0**places) / 10.0**places)
    scale = 10.0**-places
    return into("round", out, converted("round", apply(whole, x / scale) * scale, x.dtype))


around = round


def clip(
    a: ArrayLike,
    min: ArrayLike | None = None,
    max: ArrayLike | None = None,
    out: Array | None = None,
    *,
    a_min: ArrayLike | None = None,
    a_max: ArrayLike | None = None,
    **options: Unpack[Options],
) -> Array:
    """`a` limited to the range from `min` to `max`, either of which may be None.

    The result is in the dtype that the three promote to, and NaN in any of them gives NaN. `a_min`
    and `a_max` are other names of the bounds. `out` and the options are those of a ufunc.

    >>> xp.clip(xp.arange(5), 1, 3).tolist()
    [1, 1, 2, 3, 3]
    """
    op = "clip"
    if (min is not None and a_min is not None) or (max is not None and a_max is not None):
        raise ValueError(f"{op}: give each bound once, as min and max or as a_min and a_max")
    least, greatest = a_min if min is None else min, a_max if max is None else max
    x = as_array(op, a, common_device(op, a, least, greatest))
    if x.dtype.kind in "iu":
        limits = np.iinfo(x.dtype)
        least = None if isinstance(least, int) and least < limits.min else least
        greatest = None if isinstance(greatest, int) and greatest > limits.max else greatest
    if not _NUMBERS_OR_NONE.issuperset((type(least), type(greatest))) or x.dtype.kind != "f":
        bounds = [None if y is None else operand_of(op, y, x.device) for y in (least, greatest)]
        given = [y for y in (x, *bounds) if y is not None]
        broadcast(op, *[getattr(y, "shape", ()) for y in given])
        # Promote all three at once: in pairs, a bound might be rounded to too narrow a dtype.
        x = converted(op, x, promote(x.device, *map(dtype_or_weak, given)))
        least, greatest = bounds
    if greatest is None:
        return elementwise.maximum(x, x if least is None else least, out=out, **options)
    x = x if least is None else elementwise.maximum(x, least)
    return elementwise.minimum(x, greatest, out=out, **options)


def fix(x: Any, out: Any = None) -> Array:
    """`x` rounded towards zero, as a new array or in `out`. It is `trunc`."""
    return elementwise.trunc(x, out=out)


def angle(z: Any, deg: bool = False) -> Array:
    """The argument of each complex number in `z`, from -pi to pi; in degrees with `deg`."""
    z = as_array("angle", z)
    turn = elementwise.atan2(z.imag if z.dtype.kind == "c" else 0, z.real)
    return turn * (180 / math.pi) if deg else turn


def sinc(x: Any) -> Array:
    """`sin(pi * x) / (pi * x)`, and 1 at zero, as a floating-point array."""
    turn = as_floats("sinc", x) * math.pi
    return apply(_WHERE, turn == 0, 1, elementwise.sin(turn) / turn)


def _series(terms: list[NDArray], x: NDArray) -> NDArray:
    total = np.full(x.shape, terms[-1])
    for term in terms[-2::-1]:
        total *= x
        total += term
    return total


def _host_i0(x: NDArray) -> NDArray:
    """For an `x` that is not negative. NumPy's own is slower, and overflows too soon."""
    edge, near_terms, far_terms = _BESSEL_SERIES.get(x.dtype.itemsize, _BESSEL_SERIES[4])
    size = np.asarray(x, FLOAT64)
    result = _series(_NEAR_TERMS[: near_terms + 1], size * size * 0.25)
    if np.count_nonzero(is_far := size >= edge):
        size = size[is_far]
        factor = _series(_FAR_TERMS[: far_terms + 1], 0.125 / size) / np.sqrt(size * math.tau)
        # In two halves, since `exp` overflows before the result does.
        growth = np.exp(size * 0.5)
        result[is_far] = growth * factor * growth
    return result.astype(x.dtype, copy=False)


_I0 = Operation("i0", REAL_FLOATING, _host_i0)


def i0(x: Any) -> Array:
    """The modified Bessel function of the first kind and order zero, of a real `x`."""
    x = as_floats("i0", x)
    require_kind("i0", x.dtype, "f")
    # Every dtype has overflowed by then. The kernel, like SciPy, gives NaN for an infinity.
    return as_0d(apply(_I0, elementwise.minimum(abs(x), 1000.0)))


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

    def mended(part: Array) -> Array:
        largest = float(np.finfo(x.dtype).max)
        finite = apply(_WHERE, part == np.inf, largest if posinf is None else posinf, part)
        finite = apply(_WHERE, part == -np.inf, -largest if neginf is None else neginf, finite)
        return apply(_WHERE, elementwise.isnan(part), nan, finite)

    if is_new and x.dtype.kind == "f" and {*map(type, (nan, posinf, neginf))} <= _NUMBERS_OR_NONE:
        return mended(x)
    result = as_0d(converted(op, x, x.dtype, copy=is_new))
    if x.dtype.kind in "fc":
        for part in (result.real, result.imag) if x.dtype.kind == "c" else (result,):
            part[...] = mended(part)
    return as_scalar(result) if is_new else result
