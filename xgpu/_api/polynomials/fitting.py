"""Vandermonde matrices, and the least-squares fit that is made of one."""

from typing import Literal, overload

import numpy as np
from numpy.typing import ArrayLike

from xgpu._api.arithmetic import elementwise
from xgpu._api.array import Array
from xgpu._api.checks import not_negative, require_vector
from xgpu._api.linalg.least_squares import lstsq
from xgpu._api.linalg.norms import vector_norm
from xgpu._api.linalg.solvers import inv
from xgpu._api.manipulation.reshaping import broadcast_to
from xgpu._api.operands import as_array, as_scalar, common_device
from xgpu._api.promotion import floating, promote
from xgpu._api.statistics.cumulative import cumulative_prod
from xgpu._engine.ledger import warn_at_caller
from xgpu._runtime.dtypes import INT32, INT64


def vander(x: ArrayLike, N: int | None = None, increasing: bool = False) -> Array:
    """A row for each element of the vector `x`: its powers from `N - 1` down to 0.

    `N` is by default the length of `x`, and `increasing` reverses the columns. The dtype holds
    both `x` and int64, so float32 gives the default float.

    >>> print(xp.vander([2, 3], 3))
    [[4 2 1]
     [9 3 1]]
    """
    x = as_array("vander", x)
    require_vector("vander", "x", x.shape)
    count = x.size if N is None else not_negative("vander", "N", N)
    factors = broadcast_to(x[:, None], (x.size, max(count - 1, 0))).copy()
    dtype = promote(x.device, x.dtype, INT64)
    powers = cumulative_prod(factors, axis=1, dtype=dtype, include_initial=count > 0)
    return powers if increasing else powers[:, ::-1].copy()


@overload
def polyfit(
    x: ArrayLike,
    y: ArrayLike,
    deg: int,
    rcond: float | None = ...,
    full: Literal[False] = ...,
    w: ArrayLike | None = ...,
    cov: Literal[False] = ...,
) -> Array: ...
@overload
def polyfit(
    x: ArrayLike,
    y: ArrayLike,
    deg: int,
    rcond: float | None = ...,
    full: bool = ...,
    w: ArrayLike | None = ...,
    cov: bool | Literal["unscaled"] = ...,
) -> tuple[Array, ...]: ...
def polyfit(
    x: ArrayLike,
    y: ArrayLike,
    deg: int,
    rcond: float | None = None,
    full: bool = False,
    w: ArrayLike | None = None,
    cov: bool | Literal["unscaled"] = False,
) -> Array | tuple[Array, ...]:
    """The coefficients, highest first, of the polynomial of degree `deg` nearest to (`x`, `y`).

    `x` is a vector, and `y` a vector or a column for each fit. The squares of the residuals times
    the weights `w` are minimised. `rcond` is that of `lstsq`, by default `len(x) * eps`, and a fit
    that it truncates gives NumPy's `RankWarning`.

    With `full`, the result is the coefficients, residuals, rank, singular values and `rcond`, with
    no warning. Otherwise, with `cov`, it is the coefficients and their covariance matrix, which is
    scaled by the residuals unless `cov` is "unscaled".

    >>> print(xp.round(xp.polyfit([0, 1, 2], [1, 3, 5], 1)))
    [2. 1.]
    """
    op = "polyfit"
    device, count = common_device(op, x, y, w), int(deg) + 1
    x, y = as_array(op, x, device), as_array(op, y, device)
    if count < 1:
        raise ValueError(f"{op}: deg must not be negative, not {deg}")
    if x.ndim != 1 or x.size == 0 or y.ndim > 2 or y.shape[:1] != x.shape:
        raise TypeError(f"{op}: expected a vector x and a row of y for each: {x.shape}, {y.shape}")
    x = x.astype(floating(device, x.dtype), copy=False)
    rcond = x.size * np.finfo(x.dtype).eps if rcond is None else rcond
    basis, per_fit = vander(x, count), (..., *[None] * (y.ndim - 1))
    if w is not None:
        w = as_array(op, w, device)
        if w.shape != x.shape:
            raise TypeError(f"{op}: w of shape {w.shape} for x of shape {x.shape}")
        basis, y = basis * w[:, None], y * w[per_fit]
    lengths = vector_norm(basis, axis=0)
    basis = basis / lengths
    if not elementwise.isfinite(basis).all():
        raise np.linalg.LinAlgError(f"{op}: x and w must be finite, and neither all zero")
    solution, residuals, rank, singular = lstsq(basis, y, rcond)
    solution = solution / lengths[per_fit]
    if full:
        cutoff = as_scalar(as_array(op, rcond, device).copy())
        return solution, residuals, rank.astype(INT32), singular, cutoff
    if rank != count:
        message = f"{op}: the points fix only {rank} of {count} coefficients"
        warn_at_caller(np.exceptions.RankWarning(message))
    if not cov:
        return solution
    covariance = (inv(basis.T @ basis) / lengths[:, None] / lengths)[per_fit]
    if cov == "unscaled":
        return solution, covariance
    if x.size <= count:
        raise ValueError(f"{op}: a scaled covariance needs more than {count} points")
    return solution, covariance * (residuals / (x.size - count))
