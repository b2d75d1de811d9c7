"""Medians and quantiles, as NumPy defines them."""

from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np

from xgpu._api.array import Array
from xgpu._api.checks import Axes, normalize_axes, one_of, require_kind
from xgpu._api.operands import as_array, common_device, compute, floating
from xgpu._api.shaping.manipulation import expand_dims
from xgpu._compiler.view import View, require_dtype
from xgpu._engine.devices import narrow
from xgpu._engine.host import upload
from xgpu._primitives.order import quantile as kernels
from xgpu._runtime.dtypes import NDArray

_Rank = Callable[[int, NDArray], NDArray]


def _midway(low: NDArray, high: NDArray) -> NDArray:
    return (low + high) / 2


def _plotting(alpha: float, beta: float) -> _Rank:
    """Hyndman and Fan's family, where element k of n is at (k - alpha) / (n + 1 - alpha - beta)."""
    return lambda n, q: q * (n + 1 - alpha - beta) + alpha - 1


# Where the quantile q lies among n sorted elements, counting from 0.
_PICKING: dict[str, _Rank] = {
    "lower": lambda n, q: np.floor(q * (n - 1)),
    "higher": lambda n, q: np.ceil(q * (n - 1)),
    "nearest": lambda n, q: np.rint(q * (n - 1)),
    "inverted_cdf": lambda n, q: np.ceil(q * n) - 1,
    "closest_observation": lambda n, q: np.rint(q * n) - 1,
}
_INTERPOLATING: dict[str, _Rank] = {
    "linear": lambda n, q: q * (n - 1),
    "midpoint": lambda n, q: _midway(np.floor(q * (n - 1)), np.ceil(q * (n - 1))),
    "averaged_inverted_cdf": lambda n, q: _midway(np.ceil(q * n) - 1, np.floor(q * n)),
    "interpolated_inverted_cdf": _plotting(0, 1),
    "hazen": _plotting(1 / 2, 1 / 2),
    "weibull": _plotting(0, 0),
    "median_unbiased": _plotting(1 / 3, 1 / 3),
    "normal_unbiased": _plotting(3 / 8, 3 / 8),
}
_METHODS = _INTERPOLATING | _PICKING


def _median(op: str, x: Array, axis: Axes, keepdims: bool) -> Array:
    x = as_array(op, x)
    axes, dtype = normalize_axes(op, axis, x.ndim), floating(x.device, x.dtype)

    def kernel(view: View) -> View:
        return kernels.median(view, axes, dtype, skip_nan=op == "nanmedian")

    def host(array: Any) -> Any:
        if array.size == 0:
            return np.full(array.sum(axes).shape, np.nan, dtype)
        return getattr(np, op)(array, axes)

    result: Array = compute(op, kernel, host, x)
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
    one_of(op, "method", method, list(_METHODS))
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

    def kernel(view: View) -> View:
        rank = np.clip(_METHODS[method](count, levels), 0, count - 1)
        # Starting from the nearer element keeps the result between the two.
        near = np.floor(rank + 0.5)
        far = np.where(near > rank, near - 1, np.minimum(near + 1, count - 1))
        ranks = upload(x.device, np.array([near, far], np.int32))
        if method in _PICKING or dtype.kind != "f":
            return kernels.quantile(view, axes, ranks)
        require_dtype(view.gpu, dtype)
        weights = upload(x.device, np.asarray(abs(rank - near), dtype))
        return kernels.quantile(view, axes, ranks, weights)

    result: Array = compute(op, kernel, lambda a: np.quantile(a, q, axes, method=method), x)
    return expand_dims(result, tuple(levels.ndim + a for a in axes)) if keepdims else result
