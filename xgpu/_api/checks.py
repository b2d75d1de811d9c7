"""Argument checks. Each error names the function and the offending value."""

import operator
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import repeat, zip_longest
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from xgpu._compiler.symbols import cached
from xgpu._compiler.view import MAX_RANK
from xgpu._runtime.dtypes import DType, Shape

Axes: TypeAlias = int | Sequence[int] | None
Casting: TypeAlias = Literal["no", "equiv", "safe", "same_kind", "unsafe"]

_CASTINGS = get_args(Casting)
_KIND_NAMES = {"b": "bool", "i": "integer", "u": "integer", "f": "real floating", "c": "complex"}


def refusing(message: str) -> Callable[[Any], Any]:
    """A function of one argument that raises `TypeError`, with no Python code.

    It is for a method whose errors NumPy discards, and with them a Ctrl-C that landed in it.
    """
    finished = (None for _ in ())
    finished.close()
    return partial(next, map(finished.throw, map(TypeError, repeat(message))))


def integer(op: str, name: str, value: Any) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"{op}: {name} must be an integer, not {value!r}") from None


def not_negative(op: str, name: str, value: Any) -> int:
    if (number := integer(op, name, value)) < 0:
        raise ValueError(f"{op}: {name} must not be negative, not {number}")
    return number


def integers(op: str, name: str, value: Any) -> tuple[int, ...]:
    """One integer, or a sequence of them."""
    if type(value) is int:
        return (value,)
    if type(value) is tuple and {*map(type, value)} == {int}:
        return value
    many = isinstance(value, tuple | list | range) or getattr(value, "ndim", 0) == 1
    return tuple([integer(op, name, item) for item in (value if many else (value,))])


def normalize_shape(op: str, shape: Any) -> Shape:
    """It uses up an iterator, so call it once for an argument."""
    if type(shape) is int and shape >= 0:
        return (shape,)
    if type(shape) is tuple and len(shape) <= MAX_RANK:
        for extent in shape:
            if type(extent) is not int or extent < 0:
                break
        else:
            return shape
    if type(shape) is not tuple and isinstance(shape, Iterator):
        shape = tuple(shape)
    extents = integers(op, "each extent of the shape", shape)
    if extents and min(extents) < 0:
        raise ValueError(f"{op}: negative extent in shape {extents}")
    if extents[MAX_RANK:]:
        require_rank_limit(op, len(extents))
    return extents


def require_rank_limit(op: str, ndim: int) -> None:
    if ndim > MAX_RANK:
        raise ValueError(f"{op}: {ndim} dimensions; the limit is {MAX_RANK}")


def normalize_axis(op: str, axis: Any, ndim: int) -> int:
    index = integer(op, "axis", axis)
    if not -ndim <= index < ndim:
        raise np.exceptions.AxisError(index, ndim, op)
    return index % ndim


def normalize_axes(op: str, axes: Axes, ndim: int) -> tuple[int, ...]:
    """Distinct non-negative axes in the order given; None means all."""
    if axes is None:
        return tuple(range(ndim))
    if type(axes) is int and -ndim <= axes < ndim:
        return (axes % ndim,)
    result = tuple([normalize_axis(op, axis, ndim) for axis in integers(op, "axis", axes)])
    if len(set(result)) != len(result):
        raise ValueError(f"{op}: repeated axis in {axes}")
    return result


@cached(1024)
def _common_shape(first: Shape, second: Shape) -> Shape | None:
    pairs = list(zip_longest(first[::-1], second[::-1], fillvalue=1))
    if any(a != b and a != 1 and b != 1 for a, b in pairs):
        return None
    return tuple([b if a == 1 else a for a, b in pairs[::-1]])


def broadcast(op: str, *shapes: Shape) -> Shape:
    result = shapes[0] if shapes else ()
    for shape in shapes:
        if shape == result or not shape:
            continue
        if (common := _common_shape(result, shape)) is None:
            listed = " and ".join(map(str, shapes))
            raise ValueError(f"{op}: shapes {listed} cannot be broadcast")
        result = common
    return result


def require_broadcast_to(op: str, shape: Shape, target: Shape) -> None:
    aligned = zip(reversed(shape), reversed(target), strict=False)
    if len(shape) > len(target) or any(have not in (1, want) for have, want in aligned):
        raise ValueError(f"{op}: cannot broadcast shape {shape} to {target}")


def require_kind(op: str, dtype: DType, kinds: str) -> None:
    """`kinds` holds NumPy's letters: b, i, u, f and c."""
    if dtype.kind not in kinds:
        allowed = " or ".join(dict.fromkeys(_KIND_NAMES[kind] for kind in kinds))
        raise TypeError(f"{op}: expected {allowed} dtypes, not {dtype}")


def require_casting(op: str, casting: object) -> None:
    if casting not in _CASTINGS:
        if not isinstance(casting, str):
            raise TypeError(f"{op}: casting must be the name of a rule, not {casting!r}")
        one_of(op, "casting", casting, _CASTINGS)


def require_rank(op: str, shape: Shape, least: int) -> None:
    if len(shape) < least:
        raise ValueError(f"{op}: expected at least {least} dimensions, not shape {shape}")


def require_vector(op: str, name: str, shape: Shape) -> None:
    if len(shape) != 1:
        raise ValueError(f"{op}: {name} must have one dimension, not shape {shape}")


def require_cast(op: str, source: DType, target: Any, casting: Casting) -> None:
    if not np.can_cast(source, target, casting):
        raise TypeError(f"{op}: cannot cast {source} to {target} by the rule {casting!r}")


def named_mode(op: str, mode: str | int, names: Sequence[str]) -> str:
    """One of `names`, which NumPy also takes by its position there."""
    if isinstance(mode, int | np.integer) and not isinstance(mode, bool) and 0 <= mode < len(names):
        return names[mode]
    if not isinstance(mode, str | int | np.integer):
        raise TypeError(f"{op}: mode must be a name or a number, not {mode!r}")
    one_of(op, "mode", mode, names)
    return str(mode)


def one_of(op: str, name: str, value: Any, choices: Sequence[Any]) -> None:
    if value not in choices:
        listed = ", ".join(map(repr, choices))
        raise ValueError(f"{op}: {name} must be one of {listed}, not {value!r}")
