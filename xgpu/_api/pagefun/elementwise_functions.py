"""MATLAB's elementwise functions. Those that differ from the standard's are written out."""

from collections.abc import Callable
from typing import Any

from xgpu._api.arithmetic import elementwise, formulas
from xgpu._api.arithmetic.operations import OPERATIONS
from xgpu._api.array import Array
from xgpu._api.operands import converted
from xgpu._api.ordering.searching import where

_SAME_NAMES = (
    "abs acos acosh asin asinh atan atan2 atanh ceil conj cos cosh exp expm1 floor hypot isfinite "
    "isinf isnan log log10 log1p log2 sign sin sinh sqrt tan tanh"
)
_OTHER_NAMES = {
    "plus": "add",
    "minus": "subtract",
    "times": "multiply",
    "rdivide": "divide",
    "power": "pow",
    "uplus": "positive",
    "uminus": "negative",
    "eq": "equal",
    "ne": "not_equal",
    "lt": "less",
    "le": "less_equal",
    "gt": "greater",
    "ge": "greater_equal",
    "and": "logical_and",
    "or": "logical_or",
    "xor": "logical_xor",
    "not": "logical_not",
    "bitand": "bitwise_and",
    "bitor": "bitwise_or",
    "bitxor": "bitwise_xor",
    "fix": "trunc",
}


def _ldivide(a: Any, b: Any, /) -> Array:
    return elementwise.divide(b, a)


def _real(x: Array, /) -> Array:
    part = formulas.real(x)
    return converted("real", part, part.dtype, copy=True)


def _imag(x: Array, /) -> Array:
    return _real(formulas.imag(x))


def _angle(x: Array, /) -> Array:
    return elementwise.atan2(formulas.imag(x), formulas.real(x))


def _round(x: Array, /) -> Array:
    """A tie goes away from zero."""
    if x.dtype.kind == "c":
        result = elementwise.positive(x)
        result.real[...], result.imag[...] = _round(x.real), _round(x.imag)
        return result
    if x.dtype.kind != "f":
        return formulas.round(x)
    whole = elementwise.trunc(x)
    return where(abs(x - whole) >= 0.5, whole + elementwise.sign(x), whole)


def _mod(a: Any, b: Any, /) -> Array:
    """It has the sign of `b`, and `mod(a, 0)` is `a`."""
    return where(b == 0, a, elementwise.remainder(a, b))


def _rem(a: Any, b: Any, /) -> Array:
    """It has the sign of `a`."""
    size = elementwise.remainder(abs(a), abs(b))
    return where(a < 0, -size, size)


def _extreme(beats: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Array]:
    """NaN loses to every number, and complex numbers compare by magnitude."""

    def choose(a: Any, b: Any, /) -> Array:
        is_complex = any(
            x.dtype.kind == "c" if isinstance(x, Array) else isinstance(x, complex) for x in (a, b)
        )
        wins = beats(abs(b), abs(a)) if is_complex else beats(b, a)
        return where(wins | (a != a), b, a)

    return choose


BY_NAME: dict[str, Callable[..., Array]] = {
    **{name: getattr(elementwise, name) for name in _SAME_NAMES.split()},
    **{name: getattr(elementwise, standard) for name, standard in _OTHER_NAMES.items()},
    "ldivide": _ldivide,
    "real": _real,
    "imag": _imag,
    "angle": _angle,
    "round": _round,
    "mod": _mod,
    "rem": _rem,
    "max": _extreme(elementwise.greater),
    "min": _extreme(elementwise.less),
}

NAMESPACE_FUNCTIONS: dict[Callable[..., Array], Callable[..., Array]] = {
    **{f: f for name, f in vars(elementwise).items() if name in OPERATIONS},
    where: where,
    formulas.clip: formulas.clip,
    formulas.round: formulas.round,
    formulas.real: _real,
    formulas.imag: _imag,
}
"""xgpu's own elementwise functions keep their meaning, and need no loop over the pages."""
