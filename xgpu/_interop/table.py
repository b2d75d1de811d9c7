"""NumPy's functions and ufuncs that run on the device.

A key is a function, a ufunc, or a ufunc and the name of its method. An entry's parameters say which
of NumPy's arguments it takes; a call with any other runs on the host, as does one for which it
gives NotImplemented.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from xgpu._api.arithmetic import elementwise
from xgpu._api.arithmetic.operations import OPERATIONS
from xgpu._api.array import Array
from xgpu._api.linalg import (
    products,
)
from xgpu._api.making import creation
from xgpu._api.making.creation import asarray
from xgpu._api.statistics import cumulative, nan_reductions, reductions
from xgpu._interop import composed

_Entry = Callable[..., Any]


def _same_names(numpy_module: Any, module: Any, names: str) -> dict[Any, _Entry]:
    """Functions whose arguments, as far as they go, mean what NumPy's do."""
    return {getattr(numpy_module, name): getattr(module, name) for name in names.split()}


def _method(name: str) -> _Entry:
    method = getattr(Array, name)

    @functools.wraps(method)
    def function(x: Any, /, *arguments: Any, **options: Any) -> Any:
        return method(asarray(x), *arguments, **options)

    return function


def _reduce(function: _Entry) -> _Entry:
    return lambda a, axis=0, *, keepdims=False: function(a, axis=axis, keepdims=keepdims)


def _reduce_in_dtype(function: _Entry) -> _Entry:
    return lambda a, axis=0, dtype=None, *, keepdims=False: function(
        a, axis=axis, dtype=dtype, keepdims=keepdims
    )


def _accumulate(function: _Entry) -> _Entry:
    return lambda a, axis=0, dtype=None: function(a, axis=axis, dtype=dtype)


def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    bounds = min if a_min is None else a_min, max if a_max is None else a_max
    result = elementwise.clip(a, *bounds)
    # NumPy's result takes the bounds' dtype too.
    dtype = np.result_type(result.dtype, *[b.dtype for b in bounds if hasattr(b, "dtype")])
    return result if dtype == result.dtype else elementwise.clip(asarray(a).astype(dtype), *bounds)


STANDARD_UFUNCS: dict[Any, _Entry] = {
    getattr(np, name): getattr(elementwise, name)
    for name in OPERATIONS.keys() - {"reciprocal"}
    if isinstance(getattr(np, name, None), np.ufunc) and hasattr(elementwise, name)
}
"""Those that mean what the standard's function does, for every dtype."""

_CALLS: dict[Any, _Entry] = {
    **STANDARD_UFUNCS,
    np.deg2rad: composed.floats_only(lambda x: x * (math.pi / 180)),
    np.degrees: composed.floats_only(lambda x: x * (180 / math.pi)),
    np.divmod: lambda a, b, /: (elementwise.floor_divide(a, b), elementwise.remainder(a, b)),
    np.exp2: composed.floats_only(lambda x: 2.0**x),
    np.fabs: composed.floats_only(elementwise.abs),
    np.fmax: composed.ignoring_nan(elementwise.maximum),
    np.fmin: composed.ignoring_nan(elementwise.minimum),
    np.rad2deg: composed.floats_only(lambda x: x * (180 / math.pi)),
    np.radians: composed.floats_only(lambda x: x * (math.pi / 180)),
    np.reciprocal: lambda x, /: NotImplemented if x.dtype.kind in "biu" else 1 / x,
    np.rint: composed.floats_only(elementwise.round),
}

_UFUNCS: dict[Any, _Entry] = {
    **_CALLS,
    **{(ufunc, "outer"): composed.outer_of(f) for ufunc, f in _CALLS.items() if ufunc.nin == 2},
    np.matmul: products.matmul,
    np.vecdot: products.vecdot,
    (np.add, "accumulate"): _accumulate(cumulative.cumulative_sum),
    (np.add, "reduce"): _reduce_in_dtype(reductions.sum),
    (np.fmax, "reduce"): _reduce(nan_reductions.nanmax),
    (np.fmin, "reduce"): _reduce(nan_reductions.nanmin),
    (np.logical_and, "reduce"): _reduce(reductions.all),
    (np.logical_or, "reduce"): _reduce(reductions.any),
    (np.maximum, "reduce"): _reduce(reductions.max),
    (np.minimum, "reduce"): _reduce(reductions.min),
    (np.multiply, "accumulate"): _accumulate(cumulative.cumulative_prod),
    (np.multiply, "reduce"): _reduce_in_dtype(reductions.prod),
}

# NumPy hands these over when they are called with `like=`, or with an array to imitate.
_CREATION: dict[Any, _Entry] = {
    np.arange: lambda *bounds, dtype=None: creation.arange(*bounds, dtype=dtype),
    np.array: lambda a, dtype=None, *, copy=True, ndmin=0: composed.at_least(
        ndmin, asarray(a, dtype=dtype, copy=copy)
    ),
    np.asanyarray: lambda a, dtype=None: asarray(a, dtype=dtype),
    np.asarray: lambda a, dtype=None: asarray(a, dtype=dtype),
    np.copy: lambda a, order="K": a.copy(),
    np.empty: lambda shape, dtype=None: creation.empty(shape, dtype=dtype),
    np.empty_like: composed.filled_like(0),
    np.eye: lambda N, M=None, k=0, dtype=None: creation.eye(N, M, k=k, dtype=dtype),
    np.full: lambda shape, fill_value, dtype=None: creation.full(shape, fill_value, dtype=dtype),
    np.full_like: composed.full_like,
    np.meshgrid: creation.meshgrid,
    np.ones: lambda shape, dtype=None: creation.ones(shape, dtype=dtype),
    np.ones_like: composed.filled_like(1),
    np.tril: lambda m, k=0: creation.tril(m, k=k) if m.ndim > 1 else NotImplemented,
    np.triu: lambda m, k=0: creation.triu(m, k=k) if m.ndim > 1 else NotImplemented,
    np.zeros: lambda shape, dtype=None: creation.zeros(shape, dtype=dtype),
    np.zeros_like: composed.filled_like(0),
}

_METHODS = "round"
_COMPOSED = """allclose array_equal isclose nan_to_num"""

_FUNCTIONS: dict[Any, _Entry] = {
    **{getattr(np, name): _method(name) for name in _METHODS.split()},
    **_same_names(np, composed, _COMPOSED),
    **_same_names(np, elementwise, "imag real"),
    np.around: _method("round"),
    np.astype: lambda x, dtype, /, *, copy=True: x.astype(dtype, copy=copy),
    np.clip: _clip,
}

TABLE = _UFUNCS | _CREATION | _FUNCTIONS
