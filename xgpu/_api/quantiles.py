"""Medians and quantiles, as NumPy defines them."""

from typing import Any

import numpy as np

from xgpu._api.array import Array
from xgpu._api.checks import Axes, normalize_axes, require_kind
from xgpu._api.operands import as_array, compute


def _median(op: str, x: Array, axis: Axes, keepdims: bool) -> Array:
    x = as_array(op, x)
    axes = normalize_axes(op, axis, x.ndim)
    return compute(op, None, lambda a: getattr(np, op)(a, axes, keepdims=keepdims), x)


def median(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The middle element over axes, or the mean of the two; NaN if there is one, or no element."""
    return _median("median", x, axis, keepdims)


def nanmedian(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The median of the elements that are not NaN; NaN if there is none."""
    return _median("nanmedian", x, axis, keepdims)


def quantile(
    x: Array, /, q: Any, axis: Axes = None, *, method: Any = "linear", keepdims: bool = False
) -> Array:
    """The quantiles `q` over axes, by one of NumPy's methods. The axes of `q` come first."""
    x = as_array("quantile", x)
    require_kind("quantile", x.dtype, "iuf")
    axes = normalize_axes("quantile", axis, x.ndim)
    levels = np.asarray(q) if isinstance(q, Array) else q
    return compute(
        "quantile",
        None,
        lambda a: np.quantile(a, levels, axes, method=method, keepdims=keepdims),
        x,
    )
