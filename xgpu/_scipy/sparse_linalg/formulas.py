"""The values in which a solver's step is written. Arithmetic on them only notes what to do."""

from __future__ import annotations

from functools import reduce
from typing import Any

import numpy as np

from xgpu._runtime.dtypes import BOOL, DType, real_dtype

_COMPARISONS = ("less", "less_equal", "equal", "isfinite")


class Value:
    """A vector or a scalar. A quotient by zero is zero, so that a breakdown makes no NaN."""

    def __init__(
        self, notes: Notes, operation: str, dtype: DType, is_vector: bool, *arguments: Value
    ) -> None:
        self.notes, self.operation, self.dtype = notes, operation, dtype
        self.is_vector, self.arguments = is_vector, arguments
        self.label: Any = None
        """A constant's number, or the name of a variable or of an operator."""
        self.ready: int = max([x.ready for x in arguments], default=0)
        """The first pass in which it can be used."""
        if is_vector or operation in ("dot", "norm"):
            self.ready = max(self.ready, notes.first_pass) + (not is_vector)

    def __add__(self, other: Any) -> Value:
        return _call("add", self, other)

    def __sub__(self, other: Any) -> Value:
        return _call("subtract", self, other)

    def __mul__(self, other: Any) -> Value:
        return _call("multiply", self, other)

    def __truediv__(self, other: Any) -> Value:
        return self * _call("divide", 1, other) if self.is_vector else _call("divide", self, other)

    def __rtruediv__(self, other: Any) -> Value:
        return _call("divide", other, self)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Value:
        return _call("negative", self)

    def __abs__(self) -> Value:
        return self.notes.value("abs", real_dtype(self.dtype), self.is_vector, self)

    def __lt__(self, other: Any) -> Value:
        return _call("less", self, other)

    def __le__(self, other: Any) -> Value:
        return _call("less_equal", self, other)

    def __ge__(self, other: Any) -> Value:
        return _call("less_equal", other, self)

    def __and__(self, other: Value) -> Value:
        return _call("logical_and", self, other)

    def __or__(self, other: Value) -> Value:
        return _call("logical_or", self, other)

    def __invert__(self) -> Value:
        return _call("logical_not", self)

    @property
    def real(self) -> Value:
        if self.dtype.kind != "c":
            return self
        return self.notes.value("real", real_dtype(self.dtype), self.is_vector, self)


class Notes:
    """Makes the values of one function, each of them once."""

    def __init__(self, dtype: DType) -> None:
        self.dtype, self.real = dtype, real_dtype(dtype)
        self.first_pass = 0
        """The one that follows the last product."""
        self.products: list[Value] = []
        self._known: dict[tuple[Any, ...], Value] = {}

    def value(
        self, operation: str, dtype: DType, is_vector: bool, *arguments: Value, label: Any = None
    ) -> Value:
        key = operation, dtype, arguments, label
        if key not in self._known:
            self._known[key] = Value(self, operation, dtype, is_vector, *arguments)
            self._known[key].label = label
        return self._known[key]

    def cast(self, x: Any, dtype: DType) -> Value:
        """From a value or a number."""
        if not isinstance(x, Value):
            return self.value("constant", dtype, False, label=float(x))
        return x if x.dtype == dtype else self.value("cast", dtype, x.is_vector, x)

    def product(self, name: str, x: Value) -> Value:
        """An operator's product with a vector. The vectors that were written before come first."""
        self.first_pass = 1 + max([x.ready for x in self._known.values()])
        self.products.append(self.value("product", self.dtype, True, x, label=name))
        return self.products[-1]


def _call(operation: str, *operands: Any, condition: Value | None = None) -> Value:
    values = [x for x in operands if isinstance(x, Value)]
    notes = (condition or values[0]).notes
    dtype = np.result_type(*[x.dtype for x in values] or [notes.real])
    arguments = [*filter(None, [condition]), *[notes.cast(x, dtype) for x in operands]]
    result = BOOL if operation in _COMPARISONS else dtype
    return notes.value(operation, result, any(x.is_vector for x in values), *arguments)


def dot(a: Value, b: Value) -> Value:
    """With `a` conjugated."""
    return a.notes.value("dot", a.dtype, False, a, b)


def norm(x: Value) -> Value:
    """The length of a vector. Its squares may be out of range."""
    return x.notes.value("norm", x.notes.real, False, x)


def sqrt(x: Value) -> Value:
    return _call("sqrt", x)


def hypot(*sides: Value) -> Value:
    return reduce(lambda a, b: _call("hypot", a, b), sides)


def minimum(a: Value, b: Any) -> Value:
    return _call("minimum", a, b)


def maximum(a: Value, b: Any) -> Value:
    return _call("maximum", a, b)


def is_zero(x: Value) -> Value:
    return _call("equal", x, 0)


def is_finite(x: Value) -> Value:
    return _call("isfinite", x)


def power_of_two(x: Value) -> Value:
    """One near `x` whose reciprocal is not subnormal, to scale by; or zero if `x` is."""
    return minimum(x / (2 * _call("frexp_mantissa", x)), 1 / float(np.finfo(x.dtype).tiny))


def epsilon(x: Value) -> float:
    return float(np.finfo(x.dtype).eps)


def where(condition: Value, a: Any, b: Any) -> Value:
    """The condition is a scalar."""
    return _call("where", a, b, condition=condition)


def mask(condition: Value, x: Value) -> Value:
    """The vector, or else zeros."""
    return _call("mask", x, condition=condition)


def first_of(*cases: tuple[Value, int]) -> Value:
    """The number beside the first condition that holds, or 0."""
    (condition, number), *rest = cases
    return where(condition, number, first_of(*rest) if rest else 0)
