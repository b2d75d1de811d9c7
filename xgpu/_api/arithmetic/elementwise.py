"""The elementwise functions. Operands broadcast, and promote as in NumPy."""

import numpy as np

from xgpu._api.arithmetic.operations import OPERATIONS
from xgpu._api.arithmetic.operators import apply, power
from xgpu._api.array import Array
from xgpu._api.checks import broadcast
from xgpu._api.operands import Scalar, as_array, common_device, constant, converted
from xgpu._runtime.dtypes import real_dtype


def abs(x: Array, /) -> Array:
    """The absolute value; for a complex number, its magnitude."""
    return apply(OPERATIONS["abs"], x)


def acos(x: Array, /) -> Array:
    """The inverse cosine, in radians."""
    return apply(OPERATIONS["acos"], x)


def acosh(x: Array, /) -> Array:
    """The inverse hyperbolic cosine."""
    return apply(OPERATIONS["acosh"], x)


def add(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`x1 + x2`. Integers wrap around."""
    return apply(OPERATIONS["add"], x1, x2)


def asin(x: Array, /) -> Array:
    """The inverse sine, in radians."""
    return apply(OPERATIONS["asin"], x)


def asinh(x: Array, /) -> Array:
    """The inverse hyperbolic sine."""
    return apply(OPERATIONS["asinh"], x)


def atan(x: Array, /) -> Array:
    """The inverse tangent, in radians."""
    return apply(OPERATIONS["atan"], x)


def atan2(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """The angle of the point (x2, x1), between -pi and pi."""
    return apply(OPERATIONS["atan2"], x1, x2)


def atanh(x: Array, /) -> Array:
    """The inverse hyperbolic tangent."""
    return apply(OPERATIONS["atanh"], x)


def bitwise_and(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`x1 & x2`."""
    return apply(OPERATIONS["bitwise_and"], x1, x2)


def bitwise_invert(x: Array, /) -> Array:
    """Every bit flipped; for bool, the negation."""
    return apply(OPERATIONS["bitwise_invert"], x)


def bitwise_left_shift(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`x1 << x2`. A count past the width gives 0."""
    return apply(OPERATIONS["bitwise_left_shift"], x1, x2)


def bitwise_or(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`x1 | x2`."""
    return apply(OPERATIONS["bitwise_or"], x1, x2)


def bitwise_right_shift(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`x1 >> x2`, keeping the sign. A count past the width gives 0 or -1."""
    return apply(OPERATIONS["bitwise_right_shift"], x1, x2)


def bitwise_xor(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`x1 ^ x2`."""
    return apply(OPERATIONS["bitwise_xor"], x1, x2)


def ceil(x: Array, /) -> Array:
    """The least integer that is not below `x`."""
    return apply(OPERATIONS["ceil"], x)


def clip(
    x: Array, /, min: Array | int | float | None = None, max: Array | int | float | None = None
) -> Array:
    """`x` limited to the range from `min` to `max`. NaN in any of them gives NaN.

    The result has the dtype of `x`, unless `x` holds integers and a bound does not.
    """
    result = x = as_array("clip", x, common_device("clip", x, min, max))
    broadcast("clip", *[getattr(operand, "shape", ()) for operand in (x, min, max)])
    for name, bound in (("maximum", min), ("minimum", max)):
        if isinstance(bound, int) and x.dtype.kind in "iu":
            limits = np.iinfo(x.dtype)
            if bound < limits.min if name == "maximum" else bound > limits.max:
                continue
        if bound is not None:
            result = apply(OPERATIONS[name], result, bound)
    same_kind = (result.dtype.kind in "iu") == (x.dtype.kind in "iu") and x.dtype.kind != "b"
    return converted("clip", result, x.dtype if same_kind else result.dtype, copy=result is x)


def conj(x: Array, /) -> Array:
    """The complex conjugate."""
    return apply(OPERATIONS["conj"], x)


def copysign(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """The magnitude of `x1` with the sign of `x2`."""
    return apply(OPERATIONS["copysign"], x1, x2)


def cos(x: Array, /) -> Array:
    """The cosine of an angle in radians."""
    return apply(OPERATIONS["cos"], x)


def cosh(x: Array, /) -> Array:
    """The hyperbolic cosine."""
    return apply(OPERATIONS["cosh"], x)


def divide(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`x1 / x2`. Integers give the default floating-point dtype."""
    return apply(OPERATIONS["divide"], x1, x2)


def equal(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`x1 == x2`. NaN equals nothing."""
    return apply(OPERATIONS["equal"], x1, x2)


def exp(x: Array, /) -> Array:
    """e to the power `x`."""
    return apply(OPERATIONS["exp"], x)


def expm1(x: Array, /) -> Array:
    """`exp(x) - 1`, accurate near zero."""
    return apply(OPERATIONS["expm1"], x)


def floor(x: Array, /) -> Array:
    """The greatest integer that is not above `x`."""
    return apply(OPERATIONS["floor"], x)


def floor_divide(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`x1 // x2`, rounded down. An integer divided by zero gives 0."""
    return apply(OPERATIONS["floor_divide"], x1, x2)


def greater(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`x1 > x2`."""
    return apply(OPERATIONS["greater"], x1, x2)


def greater_equal(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`x1 >= x2`."""
    return apply(OPERATIONS["greater_equal"], x1, x2)


def hypot(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`sqrt(x1**2 + x2**2)`, without overflow or underflow on the way."""
    return apply(OPERATIONS["hypot"], x1, x2)


def imag(x: Array, /) -> Array:
    """The imaginary part, as a view; zeros for a real array."""
    x = as_array("imag", x)
    if x.dtype.kind == "c":
        return x._viewing(x._view.component(real_dtype(x.dtype), 1))
    return constant(x.device, x.dtype.type(0), x.shape, "imag")


def isfinite(x: Array, /) -> Array:
    """Whether `x` is neither infinite nor NaN."""
    return apply(OPERATIONS["isfinite"], x)


def isinf(x: Array, /) -> Array:
    """Whether `x`, or either part of it, is infinite."""
    return apply(OPERATIONS["isinf"], x)


def isnan(x: Array, /) -> Array:
    """Whether `x`, or either part of it, is NaN."""
    return apply(OPERATIONS["isnan"], x)


def less(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`x1 < x2`."""
    return apply(OPERATIONS["less"], x1, x2)


def less_equal(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`x1 <= x2`."""
    return apply(OPERATIONS["less_equal"], x1, x2)


def log(x: Array, /) -> Array:
    """The natural logarithm."""
    return apply(OPERATIONS["log"], x)


def log10(x: Array, /) -> Array:
    """The logarithm to base 10."""
    return apply(OPERATIONS["log10"], x)


def log1p(x: Array, /) -> Array:
    """`log(1 + x)`, accurate near zero."""
    return apply(OPERATIONS["log1p"], x)


def log2(x: Array, /) -> Array:
    """The logarithm to base 2."""
    return apply(OPERATIONS["log2"], x)


def logaddexp(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`log(exp(x1) + exp(x2))`, without overflow on the way."""
    return apply(OPERATIONS["logaddexp"], x1, x2)


def logical_and(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """Whether both are true."""
    return apply(OPERATIONS["logical_and"], x1, x2)


def logical_not(x: Array, /) -> Array:
    """Whether `x` is false or zero."""
    return apply(OPERATIONS["logical_not"], x)


def logical_or(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """Whether either is true."""
    return apply(OPERATIONS["logical_or"], x1, x2)


def logical_xor(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """Whether exactly one is true."""
    return apply(OPERATIONS["logical_xor"], x1, x2)


def maximum(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """The greater of the two, or NaN if either is."""
    return apply(OPERATIONS["maximum"], x1, x2)


def minimum(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """The lesser of the two, or NaN if either is."""
    return apply(OPERATIONS["minimum"], x1, x2)


def multiply(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`x1 * x2`. Integers wrap around."""
    return apply(OPERATIONS["multiply"], x1, x2)


def negative(x: Array, /) -> Array:
    """`-x`."""
    return apply(OPERATIONS["negative"], x)


def nextafter(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """The next floating-point number after `x1` towards `x2`."""
    return apply(OPERATIONS["nextafter"], x1, x2)


def not_equal(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`x1 != x2`. NaN differs from everything."""
    return apply(OPERATIONS["not_equal"], x1, x2)


def positive(x: Array, /) -> Array:
    """A copy of a numeric array."""
    return apply(OPERATIONS["positive"], x)


def pow(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`x1 ** x2`. Integer powers are exact, and wrap around."""
    return power(x1, x2)


def real(x: Array, /) -> Array:
    """The real part, as a view."""
    x = as_array("real", x)
    return x._viewing(x._view.component(real_dtype(x.dtype), 0)) if x.dtype.kind == "c" else x


def reciprocal(x: Array, /) -> Array:
    """`1 / x`."""
    return apply(OPERATIONS["reciprocal"], x)


def remainder(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`x1 % x2`, exact, with the sign of `x2`. An integer modulo zero gives 0."""
    return apply(OPERATIONS["remainder"], x1, x2)


def round(x: Array, /) -> Array:
    """The nearest integer; a tie goes to the even one."""
    return apply(OPERATIONS["round"], x)


def sign(x: Array, /) -> Array:
    """-1, 0 or 1; for a complex number, `x / abs(x)`."""
    return apply(OPERATIONS["sign"], x)


def signbit(x: Array, /) -> Array:
    """Whether the sign bit is set, as it is for -0.0."""
    return apply(OPERATIONS["signbit"], x)


def sin(x: Array, /) -> Array:
    """The sine of an angle in radians."""
    return apply(OPERATIONS["sin"], x)


def sinh(x: Array, /) -> Array:
    """The hyperbolic sine."""
    return apply(OPERATIONS["sinh"], x)


def sqrt(x: Array, /) -> Array:
    """The principal square root."""
    return apply(OPERATIONS["sqrt"], x)


def square(x: Array, /) -> Array:
    """`x * x`."""
    return apply(OPERATIONS["square"], x)


def subtract(x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`x1 - x2`. Integers wrap around."""
    return apply(OPERATIONS["subtract"], x1, x2)


def tan(x: Array, /) -> Array:
    """The tangent of an angle in radians."""
    return apply(OPERATIONS["tan"], x)


def tanh(x: Array, /) -> Array:
    """The hyperbolic tangent."""
    return apply(OPERATIONS["tanh"], x)


def trunc(x: Array, /) -> Array:
    """`x` rounded towards zero."""
    return apply(OPERATIONS["trunc"], x)
