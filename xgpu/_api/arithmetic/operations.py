"""The table of elementwise operations. A row `name` runs the WGSL function `name_<dtype>`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from xgpu._api.arithmetic.resolution import resolve, resolve_in_place, resolve_into
from xgpu._api.arithmetic.shortcuts import shortcut, shortcut_in_place, shortcut_into
from xgpu._engine.pairs import repeater
from xgpu._engine.primitive import Primitive, broadcast_size
from xgpu._primitives.elementwise import maps

ALL, NUMERIC, REAL, INTEGER = "biufc", "iufc", "iuf", "iu"
BITS, FLOATING, REAL_FLOATING = "biu", "fc", "f"


@dataclass(frozen=True, eq=False)
class Operation:
    name: str
    kinds: str
    """The kinds of dtype it computes in. As in NumPy, a floating-point operation takes integers
    as floats, and an integer one takes bool as int8."""
    host: Callable[..., Any]
    result: str = "same"
    """"same", "real" for the dtype of the real part, or the name of a dtype."""
    function: str = ""
    """The WGSL function, if it has another name."""
    takes_float16: bool = True
    """If not, it takes it as float32."""

    def _primitive(self, kernel: Any, host: Any, writes: int, resolver: Any, quick: Any) -> Any:
        return Primitive(
            kernel,
            host,
            writes=writes,
            resolve=partial(resolver, self),
            size=broadcast_size,
            shortcut=quick,
            takes_scalars=True,
            name=self.name,
        )

    @cached_property
    def new(self) -> Primitive[..., Any]:
        return self._primitive(maps.mapped, maps.host_mapped, 0, resolve, shortcut)

    @cached_property
    def in_place(self) -> Primitive[..., Any]:
        functions = maps.map_in_place, maps.host_map_in_place
        return self._primitive(*functions, 1, resolve_in_place, shortcut_in_place)

    @cached_property
    def into(self) -> Primitive[..., Any]:
        """Takes the destination, a mask or None, the rule for casting, and then the operands."""
        return self._primitive(maps.map_into, maps.host_map_into, 1, resolve_into, shortcut_into)

    @cached_property
    def recorders(self) -> list[Callable[[Any, Any], Any]]:
        """For an array on the left, and on the right. They give None for a call that is new."""
        return [repeater(self.new, reflected=reflected) for reflected in (False, True)]

    @property
    def takes_bool(self) -> bool:
        """NumPy refuses bool where it is usually a mistake for ^ or ~."""
        return self.name not in ("subtract", "negative", "sign", "gcd", "lcm")


# NumPy departs from the standard, which the kernels follow, in special cases of these four.
def _expm1(x: Any) -> Any:
    if x.dtype.kind != "c":
        return np.expm1(x)
    # Adding this zero clears the sign of a zero real part alone.
    return np.where(np.isfinite(x), np.expm1(x) + complex(0.0, -0.0), np.exp(x) - 1)


def _tanh(x: Any) -> Any:
    result = np.asarray(np.tanh(x))
    if x.dtype.kind == "c":
        np.copysign(result.imag, x.imag, out=result.imag, where=np.isinf(x.real))
    return result


def _floor_divide(a: Any, b: Any) -> Any:
    result = np.asarray(np.floor_divide(a, b))
    if result.dtype.kind == "f" and np.count_nonzero(is_infinite := np.isinf(a) | np.isinf(b)):
        np.divide(a, b, out=result, where=is_infinite)
    return result


def _nextafter(a: Any, b: Any) -> Any:
    # Before 2.5, NumPy gives the first of two float16 zeros.
    result = np.nextafter(a, b)
    return np.where(a == b, b, result) if result.dtype == np.float16 else result


def _round(x: Any) -> Any:
    return x if x.dtype.kind in "biu" else np.rint(x)


def _pow(base: Any, exponent: Any) -> Any:
    if base.dtype.kind != "i":
        return np.power(base, exponent)
    # NumPy refuses negative exponents; the kernel truncates the true power.
    power = np.power(base, np.where(exponent < 0, exponent & 1, exponent))
    return np.where((exponent < 0) & (np.abs(base) != 1), 0, power)


def _whole_reciprocal(x: Any) -> Any:
    return x * (np.abs(x) == 1)


def _ldexp(x: Any, exponent: Any) -> Any:
    return np.ldexp(x, np.clip(exponent, -1e4, 1e4).astype(np.int32))


_ROWS = [
    Operation("abs", ALL, np.abs, "real"),
    Operation("acos", FLOATING, np.acos),
    Operation("acosh", FLOATING, np.acosh),
    Operation("add", ALL, np.add),
    Operation("asin", FLOATING, np.asin),
    Operation("asinh", FLOATING, np.asinh),
    Operation("atan", FLOATING, np.atan),
    Operation("atan2", REAL_FLOATING, np.atan2),
    Operation("atanh", FLOATING, np.atanh),
    Operation("bitwise_and", BITS, np.bitwise_and),
    Operation("bitwise_count", INTEGER, np.bitwise_count, "uint8"),
    Operation("bitwise_invert", BITS, np.bitwise_invert),
    Operation("bitwise_left_shift", INTEGER, np.bitwise_left_shift),
    Operation("bitwise_or", BITS, np.bitwise_or),
    Operation("bitwise_right_shift", INTEGER, np.bitwise_right_shift),
    Operation("bitwise_xor", BITS, np.bitwise_xor),
    Operation("cbrt", REAL_FLOATING, np.cbrt),
    Operation("ceil", "biuf", np.ceil),
    Operation("conj", ALL, lambda x: x.conj()),
    Operation("copysign", REAL_FLOATING, np.copysign),
    Operation("cos", FLOATING, np.cos),
    Operation("cosh", FLOATING, np.cosh),
    Operation("deg2rad", REAL_FLOATING, np.deg2rad),
    Operation("divide", FLOATING, np.divide),
    Operation("equal", ALL, np.equal, "bool"),
    Operation("exp", FLOATING, np.exp),
    Operation("exp2", FLOATING, np.exp2),
    Operation("expm1", FLOATING, _expm1),
    Operation("fabs", REAL_FLOATING, np.fabs, function="abs"),
    Operation("float_power", FLOATING, np.power, function="pow"),
    Operation("floor", "biuf", np.floor),
    Operation("floor_divide", REAL, _floor_divide),
    Operation("fmax", ALL, np.fmax),
    Operation("fmin", ALL, np.fmin),
    Operation("fmod", REAL, np.fmod),
    Operation("gcd", INTEGER, np.gcd),
    Operation("greater", ALL, np.greater, "bool"),
    Operation("greater_equal", ALL, np.greater_equal, "bool"),
    Operation("heaviside", REAL_FLOATING, np.heaviside),
    Operation("hypot", REAL_FLOATING, np.hypot),
    Operation("isfinite", ALL, np.isfinite, "bool"),
    Operation("isinf", ALL, np.isinf, "bool"),
    Operation("isnan", ALL, np.isnan, "bool"),
    Operation("lcm", INTEGER, np.lcm),
    # Its second operand is an integer, and takes no part in promotion.
    Operation("ldexp", REAL_FLOATING, _ldexp),
    Operation("less", ALL, np.less, "bool"),
    Operation("less_equal", ALL, np.less_equal, "bool"),
    Operation("log", FLOATING, np.log),
    Operation("log10", FLOATING, np.log10),
    Operation("log1p", FLOATING, np.log1p),
    Operation("log2", FLOATING, np.log2),
    Operation("logaddexp", REAL_FLOATING, np.logaddexp),
    Operation("logaddexp2", REAL_FLOATING, np.logaddexp2),
    Operation("logical_and", "b", np.logical_and),
    Operation("logical_not", "b", np.logical_not),
    Operation("logical_or", "b", np.logical_or),
    Operation("logical_xor", "b", np.logical_xor),
    Operation("maximum", ALL, np.maximum),
    Operation("minimum", ALL, np.minimum),
    Operation("multiply", ALL, np.multiply),
    Operation("negative", NUMERIC, np.negative),
    Operation("nextafter", REAL_FLOATING, _nextafter),
    Operation("not_equal", ALL, np.not_equal, "bool"),
    Operation("positive", ALL, np.copy),
    Operation("pow", NUMERIC, _pow),
    Operation("rad2deg", REAL_FLOATING, np.rad2deg),
    Operation("reciprocal", FLOATING, np.reciprocal),
    Operation("remainder", REAL, np.remainder),
    Operation("rint", FLOATING, np.rint, function="round"),
    Operation("round", ALL, _round),
    Operation("sign", NUMERIC, np.sign),
    Operation("signbit", REAL, np.signbit, "bool"),
    Operation("sin", FLOATING, np.sin),
    Operation("sinh", FLOATING, np.sinh),
    Operation("spacing", REAL_FLOATING, np.spacing),
    Operation("sqrt", FLOATING, np.sqrt),
    Operation("square", NUMERIC, np.square),
    Operation("subtract", NUMERIC, np.subtract),
    Operation("tan", FLOATING, np.tan),
    Operation("tanh", FLOATING, _tanh),
    Operation("trunc", "biuf", np.trunc),
    # Its first operand is a condition, and takes no part in promotion.
    Operation("where", ALL, np.where),
]

OPERATIONS = {row.name: row for row in _ROWS}

# The functions of two results have a row for each.
DIVMOD = (
    Operation("divmod", REAL, _floor_divide, function="floor_divide"),
    Operation("divmod", REAL, np.remainder, function="remainder"),
)
FREXP = (
    Operation("frexp", REAL_FLOATING, lambda x: np.frexp(x)[0], function="frexp_mantissa"),
    Operation("frexp", REAL_FLOATING, lambda x: np.frexp(x)[1], "int32", "frexp_exponent"),
)
MODF = (
    Operation("modf", REAL_FLOATING, lambda x: np.modf(x)[0], function="fractional_part"),
    Operation("modf", REAL_FLOATING, np.trunc, function="trunc"),
)
WHOLE_RECIPROCAL = Operation("reciprocal", INTEGER, _whole_reciprocal, function="whole_reciprocal")
