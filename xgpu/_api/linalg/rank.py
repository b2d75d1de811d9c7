"""What follows from the singular values: the rank and the condition number."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from xgpu._api.arithmetic import elementwise
from xgpu._api.array import Array
from xgpu._api.checks import broadcast, one_of, require_kind
from xgpu._api.linalg.failures import failed_pages_as_nan
from xgpu._api.linalg.matrices import floating_arrays, matrices, square_matrices
from xgpu._api.linalg.norms import MatrixOrder, matrix_norm
from xgpu._api.linalg.solvers import inv
from xgpu._api.linalg.spectral import hermitian_from_lower, singular_values
from xgpu._api.operands import as_array, as_arrays, as_scalar, converted
from xgpu._api.ordering.searching import where
from xgpu._api.statistics import reductions
from xgpu._runtime.dtypes import real_dtype

_ORDERS = (None, "fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf)


def noise_of(x: Array) -> float:
    """The rounding error of the singular values of `x`, relative to the largest."""
    return max(x.shape[-2:]) * float(np.finfo(x.dtype).eps)


def tolerance_of(op: str, name: str, value: Any, x: Array) -> Array | float:
    """A relative tolerance that broadcasts against the singular values of `x`."""
    if value is None:
        return noise_of(x)
    if isinstance(value, Real):
        return float(value)
    tolerance = as_arrays(op, x, value)[1]
    require_kind(f"{op}: {name}", tolerance.dtype, "iuf")
    broadcast(f"{op}: {name}", tolerance.shape, x.shape[:-2])
    return converted(op, tolerance, real_dtype(x.dtype))[..., None]


def rank_of(s: Array, tolerance: Array | float) -> Array:
    return reductions.count_nonzero(s > tolerance * s[..., :1], axis=-1)


def matrix_rank(
    A: ArrayLike,
    tol: ArrayLike | None = None,
    hermitian: bool = False,
    *,
    rtol: ArrayLike | None = None,
) -> Array:
    """How many singular values of each matrix (..., M, N) of `A` exceed a cutoff, as int64.

    The cutoff is `tol`, or `rtol` times the largest value, by default `max(M, N) * eps`. Either may
    be an array over the matrices. With `hermitian`, only the lower triangle is read. A vector has
    rank 1 unless it is zero. Raises `LinAlgError` if a matrix is not finite.
    """
    op = "matrix_rank"
    if tol is not None and rtol is not None:
        raise ValueError(f"{op}: give tol or rtol, not both")
    x = as_array(op, A)
    if x.ndim < 2:
        return reductions.count_nonzero(reductions.any(x))
    (x,) = floating_arrays(op, x)
    tolerance = tolerance_of(op, *(("rtol", rtol) if tol is None else ("tol", tol)), x)
    s = singular_values(op, hermitian_from_lower(op, x) if hermitian else x)
    return rank_of(s, tolerance) if tol is None else reductions.count_nonzero(s > tolerance, -1)


def cond(x: ArrayLike, p: MatrixOrder = None) -> Array:
    """The condition number of each matrix of `x`, which is infinite for a singular one.

    `p` is an `ord` of `matrix_norm`, by default 2. Any but 2 and -2 needs square matrices.
    """
    one_of("cond", "p", p, _ORDERS)
    x = (matrices if p in (None, 2, -2) else square_matrices)("cond", x)
    if 0 in x.shape[-2:]:
        raise np.linalg.LinAlgError(f"cond: not defined for empty matrices, shape {x.shape}")
    with failed_pages_as_nan():
        if p in (None, 2, -2):
            s = singular_values("cond", x)
            ratio = s[..., -1] / s[..., 0] if p == -2 else s[..., 0] / s[..., -1]
        else:
            ratio = matrix_norm(x, ord=p) * matrix_norm(inv(x), ord=p)
    has_nan = reductions.any(elementwise.isnan(x), axis=(-2, -1))
    return as_scalar(where(elementwise.isnan(ratio) & ~has_nan, np.inf, ratio))
