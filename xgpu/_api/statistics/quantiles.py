"""Medians and quantiles, as NumPy defines them."""

from math import prod
from typing import Any

import numpy as np

from xgpu._api.array import Array
from xgpu._api.checks import Axes, normalize_axes, one_of, require_kind
from xgpu._api.operands import as_array, common_device, compute
from xgpu._api.promotion import floating
from xgpu._api.shaping.manipulation import expand_dims
from xgpu._engine.devices import narrow
from xgpu._primitives.order import quantile as kernels


def _median(op: str, x: Array, axis: Axes, keepdims: bool) -> Array:
    x = as_array(op, x)
    axes, dtype = normalize_axes(op, axis, x.ndim), floating(x.device, x.dtype)

    result: Array = compute(op, kernels.median, x, axes, dtype, op == "nanmedian")
    return expand_dims(result, axes) if keepdims else result


def median(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The middle element over axes, or the mean of the two; NaN if there is one, or no element."""
    return _median("median", x, axis, keepdims)


def nanmedian(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The median of the elements that are not NaN; NaN if there is none."""
    return _median("nanmedian", x, axis, keepdims)


def quantile(
    x: Array, /, q: Any, axis: Axes = None, *, method: Any = "linear", keepdims: bool = False
) -> Array:
    """The quantiles `q` over axes, by one of NumPy's methods. The axes of `q` come first.

    `q` is read on the host, wherever it is.
    """
    op = "quantile"
    x = as_array(op, x, common_device(op, x, q))
    require_kind(op, x.dtype, "iuf")
    one_of(op, "method", method, list(kernels.METHODS))
    axes = normalize_axes(op, axis, x.ndim)
    count = prod(x.shape[a] for a in axes)
    if count == 0:
        raise ValueError(f"{op}: shape {x.shape} has no elements along axis {axis}")
    if type(q) not in (int, float):
        q = np.asarray(q)
        require_kind(op, q.dtype, "biuf")
    levels = np.asarray(q, np.float64)
    if not np.all((levels >= 0) & (levels <= 1)):
        raise ValueError(f"{op}: q must lie between 0 and 1, not {q}")
    dtype = narrow(x.device, np.quantile(np.zeros(1, x.dtype), q, method=method).dtype)

    result: Array = compute(op, kernels.quantile, x, [q], axes, method, dtype)
    return expand_dims(result, tuple(levels.ndim + a for a in axes)) if keepdims else result
