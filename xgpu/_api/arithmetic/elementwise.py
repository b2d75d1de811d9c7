"""The elementwise functions. Operands broadcast, and promote as in NumPy."""

from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from xgpu._api.arithmetic import operations
from xgpu._api.arithmetic.operators import apply, operand_of
from xgpu._api.arithmetic.ufuncs import Options, Paired, Power, WholeReciprocal, ufunc
from xgpu._api.array import Array
from xgpu._api.checks import broadcast, integer
from xgpu._api.numpy_forms import numpy_form_of
from xgpu._api.operands import as_array, as_scalar, common_device, constant, converted
from xgpu._api.outputs import into
from xgpu._api.promotion import dtype_or_weak, promote
from xgpu._compiler.view import View
from xgpu._runtime.dtypes import real_dtype

_NUMBERS_OR_NONE = frozenset({int, float, type(None)})

abs = ufunc("abs", "The absolute value; for a complex number, its magnitude.")
acos = ufunc("acos", "The inverse cosine, in radians.")
acosh = ufunc("acosh", "The inverse hyperbolic cosine.")
add = ufunc("add", "`x1 + x2`. Integers wrap around.")
asin = ufunc("asin", "The inverse sine, in radians.")
asinh = ufunc("asinh", "The inverse hyperbolic sine.")
atan = ufunc("atan", "The inverse tangent, in radians.")
atan2 = ufunc("atan2", "The angle of the point (x2, x1), between -pi and pi.")
atanh = ufunc("atanh", "The inverse hyperbolic tangent.")
bitwise_and = ufunc("bitwise_and", "`x1 & x2`.")
bitwise_count = ufunc(
    "bitwise_count", "The number of bits that are set in the absolute value, as uint8."
)
bitwise_invert = ufunc("bitwise_invert", "Every bit flipped; for bool, the negation.")
bitwise_left_shift = ufunc("bitwise_left_shift", "`x1 << x2`. A count past the width gives 0.")
bitwise_or = ufunc("bitwise_or", "`x1 | x2`.")
bitwise_right_shift = ufunc(
    "bitwise_right_shift", "`x1 >> x2`, keeping the sign. A count past the width gives 0 or -1."
)
bitwise_xor = ufunc("bitwise_xor", "`x1 ^ x2`.")
cbrt = ufunc("cbrt", "The real cube root.")
ceil = ufunc("ceil", "The least integer that is not below `x`.")
conj = ufunc("conj", "The complex conjugate.")
copysign = ufunc("copysign", "The magnitude of `x1` with the sign of `x2`.")
cos = ufunc("cos", "The cosine of an angle in radians.")
cosh = ufunc("cosh", "The hyperbolic cosine.")
deg2rad = ufunc("deg2rad", "An angle in degrees, in radians.")
divide = ufunc("divide", "`x1 / x2`. Integers give the default floating-point dtype.")
equal = ufunc("equal", "`x1 == x2`. NaN equals nothing.")
exp = ufunc("exp", "e to the power `x`.")
exp2 = ufunc("exp2", "2 to the power `x`.")
expm1 = ufunc("expm1", "`exp(x) - 1`, accurate near zero.")
fabs = ufunc("fabs", "The absolute value of a real number, as a float.")
float_power = ufunc("float_power", "`x1 ** x2`, computed in the widest floating-point dtype.")
floor = ufunc("floor", "The greatest integer that is not above `x`.")
floor_divide = ufunc(
    "floor_divide", "`x1 // x2`, rounded down. An integer divided by zero gives 0."
)
fmax = ufunc("fmax", "The greater of the two, or the one that is not NaN.")
fmin = ufunc("fmin", "The lesser of the two, or the one that is not NaN.")
fmod = ufunc("fmod", "The exact remainder of `x1 / x2`, with the sign of `x1`.")
gcd = ufunc("gcd", "The greatest common divisor of two integers.")
greater = ufunc("greater", "`x1 > x2`.")
greater_equal = ufunc("greater_equal", "`x1 >= x2`.")
heaviside = ufunc("heaviside", "0 where `x1` is negative, 1 where positive, and `x2` at zero.")
hypot = ufunc("hypot", "`sqrt(x1**2 + x2**2)`, without overflow or underflow on the way.")
isfinite = ufunc("isfinite", "Whether `x` is neither infinite nor NaN.")
isinf = ufunc("isinf", "Whether `x`, or either part of it, is infinite.")
isnan = ufunc("isnan", "Whether `x`, or either part of it, is NaN.")
lcm = ufunc("lcm", "The least common multiple of two integers.")
ldexp = ufunc("ldexp", "`x1 * 2**x2`, for an integer `x2`.")
less = ufunc("less", "`x1 < x2`.")
less_equal = ufunc("less_equal", "`x1 <= x2`.")
log = ufunc("log", "The natural logarithm.")
log10 = ufunc("log10", "The logarithm to base 10.")
log1p = ufunc("log1p", "`log(1 + x)`, accurate near zero.")
log2 = ufunc("log2", "The logarithm to base 2.")
logaddexp = ufunc("logaddexp", "`log(exp(x1) + exp(x2))`, without overflow on the way.")
logaddexp2 = ufunc("logaddexp2", "`log2(2**x1 + 2**x2)`, without overflow on the way.")
logical_and = ufunc("logical_and", "Whether both are true.")
logical_not = ufunc("logical_not", "Whether `x` is false or zero.")
logical_or = ufunc("logical_or", "Whether either is true.")
logical_xor = ufunc("logical_xor", "Whether exactly one is true.")
maximum = ufunc("maximum", "The greater of the two, or NaN if either is.")
minimum = ufunc("minimum", "The lesser of the two, or NaN if either is.")
multiply = ufunc("multiply", "`x1 * x2`. Integers wrap around.")
negative = ufunc("negative", "`-x`.")
nextafter = ufunc("nextafter", "The next floating-point number after `x1` towards `x2`.")
not_equal = ufunc("not_equal", "`x1 != x2`. NaN differs from everything.")
positive = ufunc("positive", "`+x`, which is a copy.")
pow = Power("pow", "`x1 ** x2`. Integer powers wrap around; an array of negative ones truncates.")
rad2deg = ufunc("rad2deg", "An angle in radians, in degrees.")
reciprocal = ufunc(
    "reciprocal", "`1 / x`. Of integers it gives floats, unless it is called through NumPy."
)
remainder = ufunc(
    "remainder", "`x1 % x2`, exact, with the sign of `x2`. An integer modulo zero gives 0."
)
rint = ufunc("rint", "The nearest whole number, as a float; a tie goes to the even one.")
sign = ufunc("sign", "-1, 0 or 1; for a complex number, `x / abs(x)`.")
signbit = ufunc("signbit", "Whether the sign bit is set, as it is for -0.0.")
sin = ufunc("sin", "The sine of an angle in radians.")
sinh = ufunc("sinh", "The hyperbolic sine.")
spacing = ufunc("spacing", "The step from `x` to the next float away from zero.")
sqrt = ufunc("sqrt", "The principal square root.")
square = ufunc("square", "`x * x`.")
subtract = ufunc("subtract", "`x1 - x2`. Integers wrap around.")
tan = ufunc("tan", "The tangent of an angle in radians.")
tanh = ufunc("tanh", "The hyperbolic tangent.")
trunc = ufunc("trunc", "`x` rounded towards zero.")

divmod = Paired(operations.DIVMOD, "`x1 // x2` and `x1 % x2`.")
frexp = Paired(
    operations.FREXP, "A mantissa from 0.5 up to 1, and the int32 power of two it lacks."
)
modf = Paired(operations.MODF, "The fractional part and the whole part, each with the sign of `x`.")
numpy_form_of(reciprocal)(WholeReciprocal("reciprocal", "`1 / x`, truncated for integers."))

# NumPy's names for the same functions.
absolute, conjugate, mod, power, true_divide = abs, conj, remainder, pow, divide
arccos, arcsin, arctan, arctan2 = acos, asin, atan, atan2
arccosh, arcsinh, arctanh = acosh, asinh, atanh
bitwise_not = invert = bitwise_invert
left_shift, right_shift = bitwise_left_shift, bitwise_right_shift
degrees, radians = rad2deg, deg2rad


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
    whole = operations.OPERATIONS["round"]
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
        return maximum(x, x if least is None else least, out=out, **options)
    return minimum(x if least is None else maximum(x, least), greatest, out=out, **options)
