"""NumPy functions that the namespace lacks, composed of those it has.

Each takes NumPy's arguments, or some of them, and gives NotImplemented for a case it leaves out.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from xgpu._api.arithmetic import elementwise
from xgpu._api.array import Array
from xgpu._api.making import creation
from xgpu._api.making.creation import asarray
from xgpu._api.operands import as_array, as_arrays, common_device
from xgpu._api.ordering.searching import where
from xgpu._api.promotion import floating


def filled_like(fill: Any) -> Callable[..., Any]:
    def like(a: Any, dtype: Any = None, order: Any = "K", *, shape: Any = None) -> Any:
        return full_like(a, fill, dtype, shape=shape)

    return like


def full_like(
    a: Any, fill_value: Any, dtype: Any = None, order: Any = "K", *, shape: Any = None
) -> Array:
    a = asarray(a)
    shape, dtype = a.shape if shape is None else shape, a.dtype if dtype is None else dtype
    return creation.full(shape, fill_value, dtype=dtype, device=a.device)


def at_least(ndim: int, x: Any) -> Array:
    """With axes of extent 1 put first, up to this many."""
    x = asarray(x)
    return x.reshape((1,) * (ndim - x.ndim) + x.shape)


def isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> Array:
    device = common_device("isclose", a, b)
    a, b = (x if isinstance(x, int | float) else as_array("isclose", x, device) for x in (a, b))
    b = b.astype(floating(device, b.dtype), copy=False) if isinstance(b, Array) else float(b)
    close = (abs(a - b) <= atol + rtol * abs(b)) & elementwise.isfinite(b) | (a == b)
    return close | (elementwise.isnan(a) & elementwise.isnan(b)) if equal_nan else close


def allclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> bool:
    return bool(isclose(a, b, rtol, atol, equal_nan).all())


def array_equal(a1: Any, a2: Any, equal_nan: bool = False) -> Any:
    if not all(isinstance(x, Array | np.ndarray) for x in (a1, a2)):
        return NotImplemented
    a, b = as_arrays("array_equal", a1, a2)
    if a.shape != b.shape:
        return False
    same = (a == b) | (elementwise.isnan(a) & elementwise.isnan(b)) if equal_nan else a == b
    return bool(same.all())


def nan_to_num(x: Array, *, nan: float = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    if x.dtype.kind != "f":
        return NotImplemented if x.dtype.kind == "c" else x.copy()
    largest = float(np.finfo(x.dtype).max)
    result = where(x == np.inf, largest if posinf is None else posinf, x)
    result = where(x == -np.inf, -largest if neginf is None else neginf, result)
    return where(elementwise.isnan(x), nan, result).astype(x.dtype, copy=False)


def ignoring_nan(choose: Callable[..., Array]) -> Callable[..., Array]:
    """`fmax` from `maximum`, or `fmin` from `minimum`."""

    def function(x1: Any, x2: Any, /) -> Array:
        chosen = choose(x1, x2)
        if chosen.dtype.kind not in "fc":
            return chosen
        return where(elementwise.isnan(x1), x2, where(elementwise.isnan(x2), x1, chosen)).astype(
            chosen.dtype, copy=False
        )

    return function


def outer_of(function: Callable[..., Any]) -> Callable[..., Any]:
    def outer(a: Any, b: Any, /) -> Any:
        a, b = as_arrays("outer", a, b)
        return function(a.reshape(a.shape + (1,) * b.ndim), b)

    return outer


def floats_only(function: Callable[[Array], Array]) -> Callable[..., Any]:
    """For a ufunc whose meaning or dtype for integers is NumPy's own."""
    return lambda x, /: function(x) if x.dtype.kind == "f" else NotImplemented
