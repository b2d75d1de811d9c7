"""What follows from the singular values: rank, condition, pseudoinverse and least squares."""

from numbers import Real
from typing import Any

import numpy as np

from xgpu._api.arithmetic import elementwise
from xgpu._api.array import Array
from xgpu._api.checks import broadcast, one_of, require_kind
from xgpu._api.linalg.factorisations import inv, slogdet
from xgpu._api.linalg.matrices import floating_arrays, matrices, require_matrices, square_matrices
from xgpu._api.linalg.norms import matrix_norm
from xgpu._api.linalg.spectral import adjoint, singular_triplets, singular_values
from xgpu._api.making import creation
from xgpu._api.operands import as_arrays, converted
from xgpu._api.ordering.searching import where
from xgpu._api.statistics import reductions
from xgpu._runtime.dtypes import real_dtype

_ORDERS = (None, "fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf)


def _tolerance(op: str, name: str, value: Any, x: Array) -> Array | float:
    """A relative tolerance that broadcasts against the singular values of `x`."""
    if value is None:
        return max(x.shape[-2:]) * float(np.finfo(x.dtype).eps)
    if isinstance(value, Real):
        return float(value)
    tolerance = as_arrays(op, x, value)[1]
    require_kind(f"{op}: {name}", tolerance.dtype, "iuf")
    broadcast(f"{op}: {name}", tolerance.shape, x.shape[:-2])
    return converted(op, tolerance, real_dtype(x.dtype))[..., None]


def _rank(s: Array, tolerance: Array | float) -> Array:
    return reductions.count_nonzero(s > tolerance * s[..., :1], axis=-1)


def _scaled_right_vectors(s: Array, vh: Array, tolerance: Array | float) -> Array:
    """`V / S`, with zeros for the columns whose singular values are negligible."""
    divisors = where(s <= tolerance * s[..., :1], np.inf, s)
    return adjoint(vh) / divisors[..., None, :]


def matrix_rank(x: Array, /, *, rtol: float | Array | None = None) -> Array:
    """How many singular values exceed `rtol` times the largest; by default `max(M, N) * eps`."""
    x = matrices("matrix_rank", x)
    tolerance = _tolerance("matrix_rank", "rtol", rtol, x)
    return _rank(singular_values("matrix_rank", x), tolerance)


def pinv(x: Array, /, *, rtol: float | Array | None = None) -> Array:
    """The Moore-Penrose pseudoinverse. `rtol` says what counts as zero, as in `matrix_rank`."""
    x = matrices("pinv", x)
    tolerance = _tolerance("pinv", "rtol", rtol, x)
    u, s, vh = singular_triplets("pinv", x)
    return _scaled_right_vectors(s, vh, tolerance) @ adjoint(u)


def least_squares(op: str, a: Array, b: Array, rcond: Any = None) -> tuple[Array, Array, Array]:
    """The solution, rank and singular values for matrices `a` and `b` of one floating dtype."""
    tolerance = _tolerance(op, "rcond", rcond, a)
    u, s, vh = singular_triplets(op, a)
    projected = adjoint(adjoint(b) @ u)
    return _scaled_right_vectors(s, vh, tolerance) @ projected, _rank(s, tolerance), s


def lstsq(
    a: Array, b: Array, rcond: float | Array | None = None
) -> tuple[Array, Array, Array, Array]:
    """The shortest `x` that minimises `|a @ x - b|`, the residuals, the rank and `svdvals(a)`.

    `b` is one vector or a stack of matrices, and batches broadcast. The residuals are the squared
    norms of the columns of `a @ x - b`; as in NumPy, they are empty unless every matrix has full
    rank and more rows than columns. `rcond` is the `rtol` of `matrix_rank`; if negative, `eps`.
    """
    a, b = floating_arrays("lstsq", a, b)
    require_matrices("lstsq", a.shape)
    m, n = a.shape[-2:]
    if b.ndim == 0 or b.shape[-min(2, b.ndim)] != m:
        raise ValueError(f"lstsq: a and b need equally many rows, not shapes {a.shape}, {b.shape}")
    broadcast("lstsq", a.shape[:-2], b.shape[:-2])
    if isinstance(rcond, Real) and rcond < 0:
        rcond = float(np.finfo(a.dtype).eps)
    columns = b[:, None] if b.ndim == 1 else b
    x, rank, s = least_squares("lstsq", a, columns, rcond)
    if m > n and reductions.all(rank == n):
        residuals = reductions.sum(elementwise.abs(a @ x - columns) ** 2, axis=-2)
    else:
        residuals = creation.empty((*x.shape[:-2], 0), dtype=s.dtype, device=a.device)
    return x[..., 0] if b.ndim == 1 else x, residuals, rank, s


def cond(x: Array, p: float | str | None = None) -> Array:
    """The condition number in the norm `p` of `matrix_norm`, 2 by default; infinite if singular."""
    one_of("cond", "p", p, _ORDERS)
    x = (matrices if p in (None, 2, -2) else square_matrices)("cond", x)
    if 0 in x.shape[-2:]:
        raise np.linalg.LinAlgError(f"cond: not defined for empty matrices, shape {x.shape}")
    if p in (None, 2, -2):
        s = singular_values("cond", x)
        ratio = s[..., -1] / s[..., 0] if p == -2 else s[..., 0] / s[..., -1]
    else:
        ratio = _norm_product(x, p)
    has_nan = reductions.any(elementwise.isnan(x), axis=(-2, -1))
    return where(elementwise.isnan(ratio) & ~has_nan, np.inf, ratio)


def _norm_product(x: Array, p: Any) -> Array:
    singular = slogdet(x).sign == 0
    identity = creation.eye(x.shape[-1], dtype=x.dtype, device=x.device)
    inverse = inv(where(singular[..., None, None], identity, x))
    return where(singular, np.inf, matrix_norm(x, ord=p) * matrix_norm(inverse, ord=p))
