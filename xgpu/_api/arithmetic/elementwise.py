"""The ufuncs, each public by its name here. Operands broadcast, and promote as in NumPy."""

from xgpu._api.arithmetic import operations as _operations
from xgpu._api.arithmetic import ufuncs as _ufuncs
from xgpu._api.arithmetic.ufuncs import ufunc as _ufunc
from xgpu._api.numpy_forms import numpy_form_of as _numpy_form_of

abs = _ufunc("abs", "The absolute value; for a complex number, its magnitude.")
acos = _ufunc("acos", "The inverse cosine, in radians.")
acosh = _ufunc("acosh", "The inverse hyperbolic cosine.")
add = _ufunc("add", "`x1 + x2`. Integers wrap around.")
asin = _ufunc("asin", "The inverse sine, in radians.")
asinh = _ufunc("asinh", "The inverse hyperbolic sine.")
atan = _ufunc("atan", "The inverse tangent, in radians.")
atan2 = _ufunc("atan2", "The angle of the point (x2, x1), between -pi and pi.")
atanh = _ufunc("atanh", "The inverse hyperbolic tangent.")
bitwise_and = _ufunc("bitwise_and", "`x1 & x2`.")
bitwise_count = _ufunc(
    "bitwise_count", "The number of bits that are set in the absolute value, as uint8."
)
bitwise_invert = _ufunc("bitwise_invert", "Every bit flipped; for bool, the negation.")
bitwise_left_shift = _ufunc("bitwise_left_shift", "`x1 << x2`. A count past the width gives 0.")
bitwise_or = _ufunc("bitwise_or", "`x1 | x2`.")
bitwise_right_shift = _ufunc(
    "bitwise_right_shift", "`x1 >> x2`, keeping the sign. A count past the width gives 0 or -1."
)
bitwise_xor = _ufunc("bitwise_xor", "`x1 ^ x2`.")
cbrt = _ufunc("cbrt", "The real cube root.")
ceil = _ufunc("ceil", "The least integer that is not below `x`.")
conj = _ufunc("conj", "The complex conjugate.")
copysign = _ufunc("copysign", "The magnitude of `x1` with the sign of `x2`.")
cos = _ufunc("cos", "The cosine of an angle in radians.")
cosh = _ufunc("cosh", "The hyperbolic cosine.")
deg2rad = _ufunc("deg2rad", "An angle in degrees, in radians.")
divide = _ufunc("divide", "`x1 / x2`. Integers give the default floating-point dtype.")
equal = _ufunc("equal", "`x1 == x2`. NaN equals nothing.")
exp = _ufunc("exp", "e to the power `x`.")
exp2 = _ufunc("exp2", "2 to the power `x`.")
expm1 = _ufunc("expm1", "`exp(x) - 1`, accurate near zero.")
fabs = _ufunc("fabs", "The absolute value of a real number, as a float.")
float_power = _ufunc("float_power", "`x1 ** x2`, computed in the widest floating-point dtype.")
floor = _ufunc("floor", "The greatest integer that is not above `x`.")
floor_divide = _ufunc(
    "floor_divide", "`x1 // x2`, rounded down. An integer divided by zero gives 0."
)
fmax = _ufunc("fmax", "The greater of the two, or the one that is not NaN.")
fmin = _ufunc("fmin", "The lesser of the two, or the one that is not NaN.")
fmod = _ufunc("fmod", "The exact remainder of `x1 / x2`, with the sign of `x1`.")
gcd = _ufunc("gcd", "The greatest common divisor of two integers.")
greater = _ufunc("greater", "`x1 > x2`.")
greater_equal = _ufunc("greater_equal", "`x1 >= x2`.")
heaviside = _ufunc("heaviside", "0 where `x1` is negative, 1 where positive, and `x2` at zero.")
hypot = _ufunc("hypot", "`sqrt(x1**2 + x2**2)`, without overflow or underflow on the way.")
isfinite = _ufunc("isfinite", "Whether `x` is neither infinite nor NaN.")
isinf = _ufunc("isinf", "Whether `x`, or either part of it, is infinite.")
isnan = _ufunc("isnan", "Whether `x`, or either part of it, is NaN.")
lcm = _ufunc("lcm", "The least common multiple of two integers.")
ldexp = _ufunc("ldexp", "`x1 * 2**x2`, for an integer `x2`.")
less = _ufunc("less", "`x1 < x2`.")
less_equal = _ufunc("less_equal", "`x1 <= x2`.")
log = _ufunc("log", "The natural logarithm.")
log10 = _ufunc("log10", "The logarithm to base 10.")
log1p = _ufunc("log1p", "`log(1 + x)`, accurate near zero.")
log2 = _ufunc("log2", "The logarithm to base 2.")
logaddexp = _ufunc("logaddexp", "`log(exp(x1) + exp(x2))`, without overflow on the way.")
logaddexp2 = _ufunc("logaddexp2", "`log2(2**x1 + 2**x2)`, without overflow on the way.")
logical_and = _ufunc("logical_and", "Whether both are true.")
logical_not = _ufunc("logical_not", "Whether `x` is false or zero.")
logical_or = _ufunc("logical_or", "Whether either is true.")
logical_xor = _ufunc("logical_xor", "Whether exactly one is true.")
maximum = _ufunc("maximum", "The greater of the two, or NaN if either is.")
minimum = _ufunc("minimum", "The lesser of the two, or NaN if either is.")
multiply = _ufunc("multiply", "`x1 * x2`. Integers wrap around.")
negative = _ufunc("negative", "`-x`.")
nextafter = _ufunc("nextafter", "The next floating-point number after `x1` towards `x2`.")
not_equal = _ufunc("not_equal", "`x1 != x2`. NaN differs from everything.")
positive = _ufunc("positive", "`+x`, which is a copy.")
pow = _ufuncs.Power(
    "pow", "`x1 ** x2`. Integer powers wrap around; an array of negative ones truncates."
)
rad2deg = _ufunc("rad2deg", "An angle in radians, in degrees.")
reciprocal = _ufunc(
    "reciprocal", "`1 / x`. Of integers it gives floats, unless it is called through NumPy."
)
remainder = _ufunc(
    "remainder", "`x1 % x2`, exact, with the sign of `x2`. An integer modulo zero gives 0."
)
rint = _ufunc("rint", "The nearest whole number, as a float; a tie goes to the even one.")
sign = _ufunc("sign", "-1, 0 or 1; for a complex number, `x / abs(x)`.")
signbit = _ufunc("signbit", "Whether the sign bit is set, as it is for -0.0.")
sin = _ufunc("sin", "The sine of an angle in radians.")
sinh = _ufunc("sinh", "The hyperbolic sine.")
spacing = _ufunc("spacing", "The step from `x` to the next float away from zero.")
sqrt = _ufunc("sqrt", "The principal square root.")
square = _ufunc("square", "`x * x`.")
subtract = _ufunc("subtract", "`x1 - x2`. Integers wrap around.")
tan = _ufunc("tan", "The tangent of an angle in radians.")
tanh = _ufunc("tanh", "The hyperbolic tangent.")
trunc = _ufunc("trunc", "`x` rounded towards zero.")

divmod = _ufuncs.Paired(_operations.DIVMOD, "`x1 // x2` and `x1 % x2`.")
frexp = _ufuncs.Paired(
    _operations.FREXP, "A mantissa from 0.5 up to 1, and the int32 power of two it lacks."
)
modf = _ufuncs.Paired(
    _operations.MODF, "The fractional part and the whole part, each with the sign of `x`."
)
_numpy_form_of(reciprocal)(
    _ufuncs.WholeReciprocal("reciprocal", "`1 / x`, truncated for integers.")
)

# NumPy's names for the same functions.
absolute, conjugate, mod, power, true_divide = abs, conj, remainder, pow, divide
arccos, arcsin, arctan, arctan2 = acos, asin, atan, atan2
arccosh, arcsinh, arctanh = acosh, asinh, atanh
bitwise_not = invert = bitwise_invert
left_shift, right_shift = bitwise_left_shift, bitwise_right_shift
degrees, radians = rad2deg, deg2rad
