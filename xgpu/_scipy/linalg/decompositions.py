"""Factorisations, eigenvalues and singular values, with SciPy's arguments and results."""

from typing import Any

import numpy as np
import scipy.linalg

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.checks import integers, one_of
from xgpu._api.linalg.factored_solvers import solve_triangular
from xgpu._api.linalg.matrices import require_matrices
from xgpu._api.linalg.spectral import adjoint, hermitian_from_lower
from xgpu._api.operands import bounded, compute
from xgpu._primitives.linalg.factors import lu_factors, row_order
from xgpu._scipy.linalg.arguments import floats, require_square
from xgpu._scipy.linalg.solvers import largest
from xgpu._scipy.on_host import falling_back

_host_qr, _host_eig = falling_back(scipy.linalg.qr), falling_back(scipy.linalg.eig)


def cholesky(
    a: Any, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> Array:
    """The upper triangular U with `conj(U).mT @ U == a`, or with `lower` its conjugate transpose.

    Only that triangle of `a` is read. Raises `LinAlgError` unless `a` is positive definite.
    """
    a = xp.atleast_2d(*floats("cholesky", check_finite, a))
    require_square("cholesky", a)
    return xp.linalg.cholesky(a, upper=not lower)


def lu(
    a: Any,
    permute_l: bool = False,
    overwrite_a: bool = False,
    check_finite: bool = True,
    p_indices: bool = False,
) -> tuple[Array, ...]:
    """P, L and U, whose product is each matrix of `a`, by elimination with partial pivoting.

    With `permute_l` it gives `P @ L` and U. With `p_indices`, P is the rows of `L @ U` to take.
    """
    op = "lu"
    (a,) = floats(op, check_finite, a)
    if a.ndim < 2:
        raise ValueError(f"{op}: a must be at least two-dimensional, not of shape {a.shape}")
    m, k = a.shape[-2], min(a.shape[-2:])
    factors, pivots = compute(op, lu_factors, a)
    rows = xp.arange(m, dtype=pivots.dtype, device=a.device)
    if k < m:
        pivots = xp.concat([pivots, xp.broadcast_to(rows[k:], (*a.shape[:-2], m - k))], axis=-1)
    order = bounded(compute(op, row_order, pivots[..., None], True), 0, max(0, m - 1))
    lower = xp.where(rows[:, None] == rows[:k], 1, xp.tril(factors[..., :k]))
    upper = xp.triu(factors[..., :k, :])
    if permute_l:
        return xp.take_along_axis(lower, order, axis=-2), upper
    if not k:
        order, rows = order[..., :0, :], rows[:0]
    return order[..., 0] if p_indices else (order == rows).astype(a.real.dtype), lower, upper


def qr(
    a: Any,
    overwrite_a: bool = False,
    lwork: int | None = None,
    mode: str = "full",
    pivoting: bool = False,
    check_finite: bool = True,
) -> tuple[Any, ...]:
    """Q and R, whose product is each matrix of `a`. Q is square unless `mode` is "economic".

    The mode "r" gives `(R,)`. "raw" and `pivoting` have no kernel, and fall back to the host.
    """
    op = "qr"
    one_of(op, "mode", mode, ("full", "qr", "r", "economic", "raw"))
    (a,) = floats(op, check_finite, a)
    require_matrices(op, a.shape)
    if pivoting or mode == "raw":
        return _host_qr(a, mode=mode, pivoting=pivoting, check_finite=False)
    if mode != "r":
        return tuple(xp.linalg.qr(a, "reduced" if mode == "economic" else "complete"))
    r = xp.linalg.qr(a, "r")
    return (xp.pad(r, [*[(0, 0)] * (a.ndim - 2), (0, a.shape[-2] - r.shape[-2]), (0, 0)]),)


def svd(
    a: Any,
    full_matrices: bool = True,
    compute_uv: bool = True,
    overwrite_a: bool = False,
    check_finite: bool = True,
    lapack_driver: str = "gesdd",
) -> Any:
    """U, the descending singular values and Vh, as by `xgpu.linalg.svd`, for either driver."""
    op = "svd"
    if not isinstance(lapack_driver, str):
        raise TypeError(f"{op}: lapack_driver must be a string, not {lapack_driver!r}")
    one_of(op, "lapack_driver", lapack_driver, ("gesdd", "gesvd"))
    # The factorisation itself raises a ValueError for a matrix that is not finite.
    (a,) = floats(op, False, a)
    return tuple(xp.linalg.svd(a, full_matrices)) if compute_uv else xp.linalg.svdvals(a)


def svdvals(a: Any, overwrite_a: bool = False, check_finite: bool = True) -> Array:
    """The descending singular values of each matrix of `a`."""
    return xp.linalg.svdvals(*floats("svdvals", False, a))


def _rank(op: str, a: Array, values: Array, rcond: float | None) -> int:
    tolerance = max(a.shape[-2:]) * float(np.finfo(values.dtype).eps) if rcond is None else rcond
    ranks = np.unique(np.asarray((values > tolerance * largest(values)).sum(axis=-1)))
    if len(ranks) != 1:
        raise ValueError(f"{op}: the matrices must have one rank, not {ranks.tolist()}")
    return int(ranks[0])


def orth(A: Any, rcond: float | None = None) -> Array:
    """Orthonormal columns that span the range of `A`, to `rcond` of its largest singular value."""
    (a,) = floats("orth", False, A)
    u, values, _ = xp.linalg.svd(a, full_matrices=False)
    return u[..., : _rank("orth", a, values, rcond)]


def null_space(
    A: Any,
    rcond: float | None = None,
    *,
    overwrite_a: bool = False,
    check_finite: bool = True,
    lapack_driver: str = "gesdd",
) -> Array:
    """Orthonormal columns that span the null space of `A`. `rcond` is as in `orth`."""
    (a,) = floats("null_space", False, A)
    _, values, vh = svd(a, lapack_driver=lapack_driver)
    return adjoint(vh[..., _rank("null_space", a, values, rcond) :, :])


def polar(a: Any, side: str = "right") -> tuple[Array, Array]:
    """An orthonormal U and a positive semidefinite P: `a` is `U @ P`, or on the "left" `P @ U`."""
    one_of("polar", "side", side, ("right", "left"))
    u, values, vh = xp.linalg.svd(floats("polar", False, a)[0], full_matrices=False)
    basis = u if side == "left" else adjoint(vh)
    return u @ vh, (basis * values[..., None, :]) @ adjoint(basis)


def _homogeneous(values: Array) -> Array:
    return xp.stack([values, xp.ones_like(values)], axis=-2)


def eig(
    a: Any,
    b: Any = None,
    left: bool = False,
    right: bool = True,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    homogeneous_eigvals: bool = False,
) -> Any:
    """The complex eigenvalues of the square matrices `a`, and their `right` vectors as columns.

    The vectors are real if `a` and all its eigenvalues are. A second matrix `b`, `left` vectors
    and orders above 64 have no kernel, and fall back to the host.
    """
    op = "eig"
    if b is not None or left:
        a = xp.asarray(a)
        return _host_eig(a, b, left, right, False, False, check_finite, homogeneous_eigvals)
    (a,) = floats(op, False, a)
    require_square(op, a)
    values, vectors = xp.linalg.eig(a) if right else (xp.linalg.eigvals(a), None)
    if vectors is not None and a.dtype.kind == "f" and not values.imag.any():
        vectors = vectors.real.copy()
    values = _homogeneous(values) if homogeneous_eigvals else values
    return (values, vectors) if right else values


def eigvals(
    a: Any,
    b: Any = None,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    homogeneous_eigvals: bool = False,
) -> Array:
    """The eigenvalues of `eig` alone."""
    return eig(a, b, False, False, False, False, check_finite, homogeneous_eigvals)


def _subset(op: str, values: Array, by_index: Any, by_value: Any) -> slice:
    n = values.shape[-1]
    if by_index is not None:
        first, last = integers(op, "subset_by_index", by_index)
        if not 0 <= first <= last < n:
            raise ValueError(f"{op}: subset_by_index needs 0 <= start <= end < {n}, not {by_index}")
        return slice(first, last + 1)
    if by_value is None:
        return slice(None)
    low, high = map(float, by_value)
    if not low < high:
        raise ValueError(f"{op}: subset_by_value needs low < high, not {by_value}")
    counts = xp.stack([(values <= end).sum(axis=-1) for end in (low, high)], axis=-1)
    ends = np.unique(np.asarray(counts).reshape(-1, 2), axis=0)
    if len(ends) != 1:
        raise ValueError(f"{op}: subset_by_value must choose the same places in every matrix")
    return slice(*ends[0].tolist())


def _require_driver(op: str, driver: str | None, has_b: bool, has_subset: bool) -> None:
    """Every driver gives the same here, but a program must also run on SciPy."""
    whole, partial = (("gv", "gvd"), ("gvx",)) if has_b else (("ev", "evd"), ("evr", "evx"))
    one_of(op, "driver", driver, (None, *partial, *(() if has_subset else whole)))


def eigh(
    a: Any,
    b: Any = None,
    *,
    lower: bool = True,
    eigvals_only: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    type: int = 1,
    check_finite: bool = True,
    subset_by_index: Any = None,
    subset_by_value: Any = None,
    driver: str | None = None,
) -> Any:
    """The ascending eigenvalues of the Hermitian matrices `a`, and their vectors as columns.

    With a positive definite `b`, the `type` 1 solves `a @ v == w * b @ v`, 2 `a @ b @ v == w * v`
    and 3 `b @ a @ v == w * v`. Only the `lower` triangles are read, or the upper ones. A subset is
    the first and last index to keep, or the values in `(low, high]`; it takes no less time.
    """
    op = "eigh"
    if subset_by_index is not None and subset_by_value is not None:
        raise ValueError(f"{op}: give subset_by_index or subset_by_value, not both")
    has_subset = subset_by_index is not None or subset_by_value is not None
    _require_driver(op, driver, b is not None, has_subset)
    given = floats(op, check_finite, a, *([] if b is None else [b]))
    for x in given:
        require_square(op, x)
    a, *others = [x if lower else adjoint(x) for x in given]
    if others:
        one_of(op, "type", type, (1, 2, 3))
        if others[0].shape[-1] != a.shape[-1]:
            raise ValueError(f"{op}: b has shape {others[0].shape}, and a {a.shape}")
        a, factor = hermitian_from_lower(op, a), xp.linalg.cholesky(others[0])
        for _ in range(2):
            a = adjoint(_divided(factor, a, "N") if type == 1 else adjoint(factor) @ a)
    values, vectors = (xp.linalg.eigvalsh(a), None) if eigvals_only else xp.linalg.eigh(a)
    kept = _subset(op, values, subset_by_index, subset_by_value) if a.size else slice(None)
    if vectors is None:
        return values[..., kept]
    vectors = vectors[..., kept]
    if others:
        vectors = factor @ vectors if type == 3 else _divided(factor, vectors, "C")
    return values[..., kept], vectors


def _divided(factor: Array, x: Array, trans: Any) -> Array:
    return solve_triangular(factor, x, trans, lower=True, check_finite=False)


def eigvalsh(
    a: Any,
    b: Any = None,
    *,
    lower: bool = True,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    type: int = 1,
    check_finite: bool = True,
    subset_by_index: Any = None,
    subset_by_value: Any = None,
    driver: str | None = None,
) -> Array:
    """The eigenvalues of `eigh` alone."""
    return eigh(
        a,
        b,
        lower=lower,
        eigvals_only=True,
        type=type,
        check_finite=check_finite,
        subset_by_index=subset_by_index,
        subset_by_value=subset_by_value,
        driver=driver,
    )
