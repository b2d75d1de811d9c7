"""Dense systems, inverses, determinants and least squares."""

from functools import lru_cache
from typing import Any

import numpy as np
from scipy.linalg import LinAlgWarning

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.checks import one_of
from xgpu._api.linalg.factored_solvers import cho_solve, solve_triangular
from xgpu._api.linalg.failures import failed_pages_as_nan
from xgpu._api.linalg.matrices import LinAlgError, require_matrices
from xgpu._api.linalg.spectral import adjoint, hermitian_from_lower
from xgpu._api.operands import compute, converted
from xgpu._api.promotion import promote, widest_float
from xgpu._engine.ledger import warn_at_caller
from xgpu._primitives.linalg.factors import lu_factors
from xgpu._runtime.dtypes import DType, NDArray
from xgpu._scipy.linalg.arguments import (
    as_columns,
    floats,
    one_norm,
    require_finite,
    require_square,
)
from xgpu._scipy.operands import constant_array

_STRUCTURES: dict[str | None, str] = {
    None: "gen", "general": "gen", "banded": "gen", "symmetric": "sym", "hermitian": "her",
    "positive definite": "pos", "lower triangular": "lower", "upper triangular": "upper",
    **{name: name for name in ("gen", "sym", "her", "pos", "diagonal", "tridiagonal")},
}  # fmt: skip


def _structure(op: str, assume_a: str | None) -> str:
    one_of(op, "assume_a", assume_a, list(_STRUCTURES))
    return _STRUCTURES[assume_a]


def _as_assumed(op: str, a: Array, structure: str, lower: bool) -> Array:
    """The matrices that have this structure, from the part of `a` that it says to read."""
    if structure in ("her", "pos"):
        return hermitian_from_lower(op, a if lower else adjoint(a))
    if structure == "sym":
        half = a if lower else a.mT
        return xp.tril(half) + xp.tril(half, -1).mT
    reach = int(structure == "tridiagonal")
    if structure in ("lower", "diagonal", "tridiagonal"):
        a = xp.tril(a, reach)
    return xp.triu(a, -reach) if structure in ("upper", "diagonal", "tridiagonal") else a


def _solved(op: str, a: Array, b: Array | None, structure: str) -> Array:
    """With no `b`, the inverse."""
    if structure not in ("pos", "lower", "upper", "diagonal"):
        return xp.linalg.inv(a) if b is None else xp.linalg.solve(a, b)
    b = xp.eye(a.shape[-1], dtype=a.dtype, device=a.device) if b is None else b
    if structure != "pos":
        return solve_triangular(a, b, lower=structure == "lower", check_finite=False)
    try:
        return cho_solve((xp.linalg.cholesky(a), True), b, check_finite=False)
    except LinAlgError as error:
        raise LinAlgError(f"{op}{str(error).removeprefix('cholesky')}, or is singular") from None


def warn_if_ill_conditioned(op: str, condition: float, dtype: DType) -> None:
    if condition * float(np.finfo(dtype).eps) > 2:
        message = f"An ill-conditioned matrix (rcond is at most {1 / condition:.3g})"
        warn_at_caller(LinAlgWarning(f"{op}: {message}: the result may be inaccurate"))


@lru_cache(maxsize=16)
def _probe(n: int) -> NDArray:
    """A column of 1-norm 1 that no structure makes special."""
    values = np.random.default_rng(0).standard_normal((n, 1))
    return values / abs(values).sum()


def _checked_solution(
    op: str, given: list[Array], a: Array, b: Array | None, structure: str, check_finite: bool
) -> Array:
    """A sound system costs one wait, for the estimate of its condition, which any fault spoils.

    The estimate is a lower bound, from one more right-hand side.
    """
    sides = b
    if b is not None:
        probe = constant_array(op, _probe(a.shape[-1]), a.device, a.dtype)
        sides = xp.concat([b, xp.broadcast_to(probe, (*b.shape[:-1], 1))], axis=-1)
    with failed_pages_as_nan():
        x = _solved(op, a, sides, structure)
    estimate = (one_norm(a) * one_norm(x if b is None else x[..., -1:])).max()
    for each in given if check_finite else ():
        estimate = xp.where(xp.isfinite(each).all(), estimate, np.nan)
    condition = float(estimate)
    if not condition < np.inf:
        if check_finite:
            require_finite(op, *given)
        _solved(op, a, sides, structure)  # It raises for a pivot of zero.
    warn_if_ill_conditioned(op, condition, a.dtype)
    return x if b is None else x[..., :-1].copy()


def solve(
    a: Any,
    b: Any,
    lower: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    assume_a: str | None = None,
    transposed: bool = False,
) -> Array:
    """The solution of `a @ x == b`, or with `transposed` of `a.mT @ x == b`.

    `assume_a` names a structure, such as "pos" or "upper triangular", and only that part of `a` is
    read: of a symmetric one, the upper triangle or the `lower`. A singular matrix raises
    `LinAlgError`, and one that is found to be ill-conditioned gives a `LinAlgWarning`.
    """
    op = "solve"
    structure = _structure(op, assume_a)
    a, b = floats(op, False, a, b)
    a, b = xp.atleast_2d(a), xp.atleast_1d(b)
    require_square(op, a)
    if transposed and a.dtype.kind == "c":
        raise NotImplementedError("scipy.linalg.solve can currently transpose only real matrices")
    is_row = a.shape == (1, 1) and b.ndim == 1 and b.size > 0
    columns = b[None] if is_row else as_columns(op, a.shape[:-2], a.shape[-1], b)
    matrix = _as_assumed(op, a, structure, lower)
    if transposed:
        matrix, structure = (
            matrix.mT,
            {"lower": "upper", "upper": "lower"}.get(structure, structure),
        )
    if a.size and b.size:
        x = _checked_solution(op, [a, b], matrix, columns, structure, check_finite)
    else:
        x = matrix @ columns
    return x[0] if is_row else x[..., 0] if b.ndim == 1 else x


def inv(
    a: Any,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    assume_a: str | None = None,
    lower: bool = False,
) -> Array:
    """The inverse of each square matrix of `a`. The options and errors are those of `solve`."""
    op = "inv"
    structure = _structure(op, assume_a)
    (a,) = floats(op, False, a)
    require_square(op, a)
    if not a.size:
        return xp.empty_like(a)
    matrix = _as_assumed(op, a, structure, lower)
    return _checked_solution(op, [a], matrix, None, structure, check_finite)


def det(a: Any, overwrite_a: bool = False, check_finite: bool = True) -> Array:
    """The determinant of each square matrix of `a`, in double precision so as not to overflow."""
    op = "det"
    (a,) = floats(op, check_finite, a)
    if a.ndim < 2:
        raise ValueError(f"{op}: a must be at least two-dimensional, not of shape {a.shape}")
    if a.shape[-1] != a.shape[-2]:
        raise ValueError(f"{op}: Last 2 dimensions must be equal, not shape {a.shape}")
    wide = promote(a.device, a.dtype, widest_float(a.device))
    if wide == a.dtype or not a.size:
        return converted(op, xp.linalg.det(a), wide)
    factors, pivots = compute(op, lu_factors, a)
    diagonal = converted(op, xp.linalg.diagonal(factors), wide)
    stays = pivots == xp.arange(a.shape[-1], dtype=pivots.dtype, device=a.device)
    return xp.where(stays, diagonal, -diagonal).prod(axis=-1)


def _reciprocals(values: Array, cutoff: Array) -> tuple[Array, Array]:
    """Those of the values above the cutoff, with zeros for the rest, and how many there are."""
    counts = xp.abs(values) > cutoff
    return xp.where(counts, 1 / values, 0), counts.sum(axis=-1)


def largest(values: Array) -> Array:
    """The greatest magnitude of each line, or 0 of an empty one."""
    return xp.abs(values).max(axis=-1, keepdims=True, initial=0)


def lstsq(
    a: Any,
    b: Any,
    cond: float | None = None,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    lapack_driver: str | None = None,
) -> tuple[Array, Array, Array, Array | None]:
    """The shortest `x` that minimises `|a @ x - b|`, the residuals, the rank and `svdvals(a)`.

    Singular values up to `cond` times the largest count as zero; the default is the dtype's eps.
    The residuals are empty unless `a` is tall, and NaN if its rank is not full. Every
    `lapack_driver` takes an SVD, but "gelsy" gives neither residuals nor singular values.
    """
    op = "lstsq"
    if lapack_driver not in (None, "gelsd", "gelss", "gelsy"):
        raise ValueError(f"{op}: there is no LAPACK driver {lapack_driver!r}")
    a, b = floats(op, check_finite, a, b)
    if a.ndim < 2:
        raise ValueError(f"{op}: Input array a must hold matrices, not shape {a.shape}")
    m, n = a.shape[-2:]
    columns = as_columns(op, a.shape[:-2], m, b)
    u, s, vh = xp.linalg.svd(a, full_matrices=False)
    tolerance = float(np.finfo(a.dtype).eps) if cond is None or cond < 0 else cond
    inverses, rank = _reciprocals(s, tolerance * largest(s))
    x = adjoint(vh) @ (inverses[..., None] * (adjoint(u) @ columns))
    if m > n and lapack_driver != "gelsy":
        squares = (xp.abs(a @ x - columns) ** 2).sum(axis=-2)
        residuals = xp.where((rank == n)[..., None], squares, np.nan)
        residuals = residuals[..., 0] if b.ndim == 1 else residuals
    else:
        residuals = xp.empty((*x.shape[:-2], 0), dtype=s.dtype, device=a.device)
    values = None if lapack_driver == "gelsy" else s
    return x[..., 0] if b.ndim == 1 else x, residuals, rank, values


def _cutoff(op: str, a: Array, values: Array, atol: float | None, rtol: float | None) -> Array:
    atol = 0.0 if atol is None else atol
    rtol = max(a.shape[-2:]) * float(np.finfo(a.dtype).eps) if rtol is None else rtol
    if atol < 0 or rtol < 0:
        raise ValueError(f"{op}: atol and rtol must not be negative, but are {atol} and {rtol}")
    return atol + rtol * largest(values)


def pinv(
    a: Any,
    *,
    atol: float | None = None,
    rtol: float | None = None,
    return_rank: bool = False,
    check_finite: bool = True,
) -> Any:
    """The pseudoinverse of each matrix of `a`, and with `return_rank` its rank.

    Singular values up to `atol + rtol * largest` count as zero. `rtol` is by default
    `max(M, N) * eps`.
    """
    op = "pinv"
    (a,) = floats(op, check_finite, a)
    require_matrices(op, a.shape)
    u, s, vh = xp.linalg.svd(a, full_matrices=False)
    inverses, rank = _reciprocals(s, _cutoff(op, a, s, atol, rtol))
    inverse = (adjoint(vh) * inverses[..., None, :]) @ adjoint(u)
    return (inverse, rank) if return_rank else inverse


def pinvh(
    a: Any,
    atol: float | None = None,
    rtol: float | None = None,
    lower: bool = True,
    return_rank: bool = False,
    check_finite: bool = True,
) -> Any:
    """`pinv` of Hermitian matrices, from their `lower` triangles or their upper ones."""
    op = "pinvh"
    (a,) = floats(op, check_finite, a)
    require_square(op, a)
    values, vectors = xp.linalg.eigh(a, "L" if lower else "U")
    inverses, rank = _reciprocals(values, _cutoff(op, a, values, atol, rtol))
    inverse = (vectors * inverses[..., None, :]) @ adjoint(vectors)
    return (inverse, rank) if return_rank else inverse


def norm(
    a: Any, ord: Any = None, axis: Any = None, keepdims: bool = False, check_finite: bool = True
) -> Array:
    """`xgpu.linalg.norm`, after a check that `a` is finite."""
    a = xp.asarray(a)
    if check_finite:
        require_finite("norm", a)
    return xp.linalg.norm(a, ord, axis, keepdims)
