"""The values of constant expressions, by WGSL's rules. None is a value that is not known."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from xgpu._compiler.syntax.types import SCALARS, SUFFIXES, Type

_NUMBER = re.compile(
    r"(?P<whole>0[xX][0-9a-fA-F]+|0|[1-9]\d{0,30})(l?[iu]|)"
    r"|(?P<hex>0[xX][0-9a-fA-F.]+(?:[pP][-+]?\d+)?)(l?f|)|([\d.]+(?:[eE][-+]?\d+)?)(l?f|)"
)
_MAX_ZERO_BYTES = 4096


def _divide(a: Any, b: Any) -> Any:
    if a.dtype.kind == "f":
        return a / b
    return (a - np.fmod(a, b)) // b if b.all() else None


def _remainder(a: Any, b: Any) -> Any:
    return np.fmod(a, b) if b.all() else None


def _shift(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x, count: function(x, (count % (8 * x.itemsize)).astype(x.dtype))


def _on_bits(function: Callable[[str], int]) -> Callable[..., Any]:
    """Makes an elementwise function from one that takes a number's bits as a string."""

    def each(x: Any) -> Any:
        digits = [np.binary_repr(n, 8 * x.itemsize) for n in x.ravel().tolist()]
        return np.array([function(own) % 2**64 for own in digits], np.uint64).reshape(x.shape)

    return each


def _first_leading_bit(x: Any) -> Any:
    return _on_bits(lambda bits: len(bits.lstrip("0")) - 1)(np.where(x < 0, ~x, x))


def _smoothstep(low: Any, high: Any, x: Any) -> Any:
    t = np.clip((x - low) / (high - low), 0, 1)
    return t * t * (3 - 2 * t)


def _length(x: Any) -> Any:
    return np.sqrt(np.sum(x * x))


_NUMPYS = "abs all any ceil cos cosh cross degrees dot exp exp2 floor ldexp log log2 radians sign"
_FOLDS: dict[str, Callable[..., Any]] = {
    **{"+": np.add, "-": np.subtract, "*": np.multiply, "/": _divide, "%": _remainder},
    **{"&": np.bitwise_and, "|": np.bitwise_or, "^": np.bitwise_xor},
    **{"&&": np.logical_and, "||": np.logical_or},
    **{"<<": _shift(np.left_shift), ">>": _shift(np.right_shift)},
    **{"==": np.equal, "!=": np.not_equal, "<": np.less, "<=": np.less_equal},
    **{">": np.greater, ">=": np.greater_equal},
    **{"unary -": np.negative, "unary ~": np.invert, "unary !": np.invert},
    **{name: getattr(np, name) for name in f"{_NUMPYS} sin sinh sqrt tan tanh trunc".split()},
    **{"acos": np.acos, "acosh": np.acosh, "asin": np.asin, "asinh": np.asinh, "atan": np.atan},
    **{"atanh": np.atanh, "atan2": np.atan2, "pow": np.pow, "round": np.rint},
    **{"min": np.minimum, "max": np.maximum, "clamp": np.clip, "transpose": np.transpose},
    **{"length": _length, "smoothstep": _smoothstep, "firstLeadingBit": _first_leading_bit},
    "matrix *": lambda a, b: b @ a,
    "countLeadingZeros": _on_bits(lambda bits: (bits + "1").find("1")),
    "countOneBits": _on_bits(lambda bits: bits.count("1")),
    "countTrailingZeros": _on_bits(lambda bits: (bits[::-1] + "1").find("1")),
    "firstTrailingBit": _on_bits(lambda bits: bits[::-1].find("1")),
    "reverseBits": _on_bits(lambda bits: int(bits[::-1], 2)),
    "distance": lambda a, b: _length(a - b),
    "fma": lambda a, b, c: a * b + c,
    "fract": lambda x: x - np.floor(x),
    "inverseSqrt": lambda x: 1 / np.sqrt(x),
    "mix": lambda a, b, t: a * (1 - t) + b * t,
    "normalize": lambda x: x / _length(x),
    "saturate": lambda x: np.clip(x, 0, 1),
    "select": lambda no, yes, condition: np.where(condition, yes, no),
    "step": np.less_equal,
}


@lru_cache(maxsize=4096)
def literal(text: str) -> tuple[Type, Any]:
    """Raises `ValueError` or `OverflowError` for what is no number of WGSL."""
    if text in ("true", "false"):
        return SCALARS["bool"], np.bool(text == "true")
    found = _NUMBER.fullmatch(text)
    if found is None:
        raise ValueError(text)
    digits, suffix = [group for group in found.groups() if group is not None]
    kind = SCALARS[SUFFIXES.get(suffix, "int" if found["whole"] else "float")]
    if found["whole"]:
        return kind, np.array(int(digits, 0), kind.dtype)[()]
    return kind, cast(np.float64(float.fromhex(digits) if found["hex"] else digits), kind.scalar)


def cast(value: Any, scalar: str) -> Any:
    """Integers wrap, and floats that become integers saturate."""
    if value is None or type(value) is tuple:
        return value and tuple([cast(part, scalar) for part in value])
    dtype: Any = SCALARS[scalar].dtype
    if value.dtype.kind == "f" and dtype.kind in "iu":
        limits = np.iinfo(dtype)
        given = np.nan_to_num(value).ravel().tolist()
        numbers = [min(max(int(x), limits.min), limits.max) for x in given]
        return np.array(numbers, dtype).reshape(value.shape)[()]
    if scalar != "f32":
        return value.astype(dtype)[()]
    with np.errstate(all="ignore"):
        return value.astype(dtype)[()]


def folded(name: str, values: Sequence[Any], result: Type) -> Any:
    """What an operator or a builtin gives."""
    if name not in _FOLDS or any(value is None for value in values):
        return None
    try:
        with np.errstate(all="ignore"):
            return cast(_FOLDS[name](*values), result.scalar)
    except (TypeError, ValueError):
        return None  # The operands do not suit it, which wgpu will report.


def zero(kind: Type) -> Any:
    if kind.size > _MAX_ZERO_BYTES or kind.length == 0:
        return None
    if kind.element is None:
        return tuple([zero(x.type) for x in kind.fields]) or np.zeros((), kind.dtype)[()]
    parts = (zero(kind.element),) * (kind.length or 1)
    return parts if kind.form == "array" else np.array(parts)


def composed(kind: Type, values: Sequence[Any]) -> Any:
    """What the constructor of a type gives."""
    if any(value is None for value in values):
        return None
    if not values or kind.form in ("array", "struct"):
        return tuple(values) or zero(kind)
    numbers = np.concatenate([cast(value, kind.scalar).ravel() for value in values])
    if kind.element and kind.form == "matrix":
        return np.resize(numbers, (kind.length or 0, kind.element.lanes))
    numbers = numbers if len(numbers) == kind.lanes else np.resize(numbers, kind.lanes)
    return numbers if kind.element else numbers[0]
