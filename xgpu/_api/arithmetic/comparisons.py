"""Comparisons of whole arrays, and tests of what kind of number an element is."""

from functools import partial
from typing import Any

import numpy as np

from xgpu._api.arithmetic import elementwise
from xgpu._api.arithmetic.operators import operand_of
from xgpu._api.array import Array
from xgpu._api.checks import broadcast, require_kind
from xgpu._api.operands import (
    as_array,
    as_arrays,
    as_scalar,
    common_device,
    constant,
    converted,
    leading_array,
    unless_scalar,
)
from xgpu._api.promotion import floating
from xgpu._engine.replay import replaying

__all__ = [
    "allclose", "array_equal", "array_equiv", "isclose", "iscomplex", "isneginf", "isposinf",
    "isreal", "real_if_close",
]  # fmt: skip


def isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> Array:
    """A bool array: where `a` is within `atol + rtol * abs(b)` of `b`.

    An infinity is close only to itself, and NaN to NaN only with `equal_nan`.

    >>> xp.isclose([1.0, 2.0], [1.000001, 2.1]).tolist()
    [True, False]
    """
    op = "isclose"
    device = common_device(op, a, b, rtol, atol)
    a, b, rtol, atol = [operand_of(op, x, device) for x in (a, b, rtol, atol)]
    broadcast(op, *[getattr(x, "shape", ()) for x in (a, b, rtol, atol)])
    if isinstance(b, Array | np.generic) or not isinstance(a, Array):
        b = as_array(op, b, device)
        b = converted(op, b, floating(device, b.dtype))
        is_finite = elementwise.isfinite(b)
    else:
        b = float(b) if isinstance(b, int) else b
        is_finite = np.isfinite(b)
    close = (abs(a - b) <= atol + rtol * abs(b)) & is_finite | (a == b)
    return close | ((a != a) & (b != b)) if equal_nan else close


@partial(replaying, kind=Array)
def _all_close(*arguments: Any) -> Array:
    return isclose(*arguments).all()


def allclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> bool:
    """Whether `isclose` holds everywhere, as a Python bool. It waits for the device."""
    return bool(_all_close(a, b, rtol, atol, equal_nan))


def _holds_numbers(value: Any) -> bool:
    try:
        return isinstance(leading_array(value), Array) or np.asarray(value).dtype.kind in "biufc"
    except ValueError:  # A ragged list equals no array.
        return False


def array_equal(a1: Any, a2: Any, equal_nan: bool = False) -> bool:
    """Whether `a1` and `a2` have one shape and equal elements; NaN is equal only with `equal_nan`.

    The result is a Python bool, so it waits for the device.
    """
    if not (_holds_numbers(a1) and _holds_numbers(a2)):
        has_array = any(isinstance(leading_array(x), Array) for x in (a1, a2))
        return not has_array and np.array_equal(a1, a2, equal_nan)
    a, b = as_arrays("array_equal", a1, a2)
    if a.shape != b.shape:
        return False
    return bool(((a == b) | ((a != a) & (b != b)) if equal_nan else a == b).all())


def array_equiv(a1: Any, a2: Any) -> bool:
    """Whether `a1` and `a2` broadcast together and are then equal, as a Python bool."""
    a, b = as_arrays("array_equiv", a1, a2)
    try:
        broadcast("array_equiv", a.shape, b.shape)
    except ValueError:
        return False
    return bool((a == b).all())


def _everywhere(op: str, x: Array, value: np.bool) -> Array:
    return as_scalar(constant(x.device, value, x.shape, op))


def isreal(x: Any) -> Array:
    """A bool array: where the imaginary part of `x` is zero."""
    x = as_array("isreal", x)
    return x.imag == 0 if x.dtype.kind == "c" else _everywhere("isreal", x, np.True_)


def iscomplex(x: Any) -> Array:
    """A bool array: where the imaginary part of `x` is not zero."""
    x = as_array("iscomplex", x)
    return x.imag != 0 if x.dtype.kind == "c" else _everywhere("iscomplex", x, np.False_)


def _is_infinity(op: str, x: Any, infinity: float, out: Any) -> Array:
    x = as_array(op, x, common_device(op, x, out))
    require_kind(op, x.dtype, "biuf")
    return elementwise.equal(x, infinity, out=out)


def isposinf(x: Any, out: Any = None) -> Array:
    """A bool array, or `out`: where the real `x` is positive infinity."""
    return _is_infinity("isposinf", x, np.inf, out)


def isneginf(x: Any, out: Any = None) -> Array:
    """A bool array, or `out`: where the real `x` is negative infinity."""
    return _is_infinity("isneginf", x, -np.inf, out)


def real_if_close(a: Any, tol: float = 100) -> Array:
    """The real part of `a` if every imaginary part is below `tol`, and otherwise `a`.

    A `tol` above 1 counts the dtype's epsilons. For a complex array it waits for the device.
    """
    x = unless_scalar(as_array("real_if_close", a))
    if x.dtype.kind != "c":
        return x
    limit = float(np.finfo(x.dtype).eps) * tol if tol > 1 else tol
    return x.real if (abs(x.imag) < limit).all() else x
