"""The primitives of linear algebra: each kernel over a stack of any size, beside LAPACK's."""

from collections.abc import Callable
from functools import partial
from math import prod
from typing import Any

import numpy as np

from xgpu._compiler.sweeps import assign, full
from xgpu._compiler.view import View, common_shape
from xgpu._engine.primitive import primitive
from xgpu._primitives.linalg import cholesky, jacobi, lu, schur, svd
from xgpu._primitives.linalg.batches import in_parts
from xgpu._primitives.linalg.failures import on_host, spared, watched
from xgpu._primitives.linalg.tall import factor_any
from xgpu._primitives.linalg.tridiagonal.eigenpairs import by_reduction
from xgpu._runtime.dtypes import NDArray, complex_dtype
from xgpu._runtime.errors import Refusal, Refused


def _host_solution(a: NDArray, b: NDArray, spares: bool) -> Any:
    return on_host(np.linalg.solve, np.linalg.inv, spares, a, b)


def _solution_size(a: Any, b: Any, _: bool) -> int:
    batch = prod(common_shape(a.shape[:-2], b.shape[:-2]))
    return batch * max(prod(a.shape[-2:]), prod(b.shape[-2:]))


def _factor_size(a: Any, mode: str | bool) -> int:
    """A complete factor is square, however thin the matrix is."""
    is_complete = mode in (True, "complete")
    return prod(a.shape[:-2]) * max(a.shape[-2:]) ** 2 if is_complete else a.size


@primitive(_host_solution, blas=True, size=_solution_size)
def solution(a: View, b: View, spares: bool) -> Any:
    return spared(lu.solve, a, b) if spares else watched(lu.solve, a, b)


@primitive(lambda a, spares: on_host(np.linalg.inv, np.linalg.inv, spares, a), blas=True)
def inverse(a: View, spares: bool) -> Any:
    return spared(lu.inverse, a) if spares else watched(lu.inverse, a)


def _host_cholesky(a: NDArray, upper: bool, spares: bool) -> Any:
    factor = partial(np.linalg.cholesky, upper=upper)
    return on_host(factor, factor, spares, a)


@primitive(_host_cholesky, blas=True)
def cholesky_factor(a: View, upper: bool, spares: bool) -> Any:
    return (spared if spares else watched)(partial(cholesky.cholesky, upper=upper), a)


def _host_general_eigenpairs(a: NDArray, vectors: bool, spares: bool) -> Any:
    def function(batch: NDArray) -> tuple[NDArray, ...]:
        results = np.linalg.eig(batch) if vectors else (np.linalg.eigvals(batch),)
        return tuple(x.astype(complex_dtype(a.dtype), copy=False) for x in results)

    return on_host(function, function, spares, a)


@primitive(_host_general_eigenpairs, blas=True)
def general_eigenpairs(a: View, vectors: bool, spares: bool) -> tuple[View, ...]:
    if a.size and a.shape[-1] > schur.MAX_ORDER:
        raise Refused(Refusal.UNSUPPORTED, f"xgpu has no kernel above order {schur.MAX_ORDER}")
    results = watched(partial(schur.eigenpairs, vectors=vectors), a, growth=3)
    return results[:-1] if spares else results


@primitive(
    lambda a, logarithmic: np.linalg.slogdet(a) if logarithmic else (np.linalg.det(a),), blas=True
)
def determinant(a: View, logarithmic: bool) -> tuple[View, ...]:
    return in_parts(partial(lu.determinant, logarithmic=logarithmic), a)


@primitive(
    lambda a, mode: np.linalg.qr(a, "r") if mode == "r" else tuple(np.linalg.qr(a, mode)),
    blas=True,
    size=_factor_size,
)
def qr_factors(a: View, mode: str) -> View | tuple[View, View]:
    def factored(part: View) -> View | tuple[View, View]:
        factors = factor_any(part, mode == "complete")
        r = factors.r
        if mode == "r":
            return r
        if mode == "complete" and r.shape != part.shape:
            r = full(part.target, part.shape, 0, part.dtype)
            assign(r.slice(-2, None, part.shape[-1]), factors.r)
        return factors.q(mode == "complete"), r

    return in_parts(factored, a)


def _nan_unless_finite(function: Callable[[NDArray], Any], a: NDArray) -> Any:
    """As the kernels do. LAPACK may raise instead, or never return."""
    finite = np.isfinite(a).all(axis=(-2, -1))
    results = function(a if finite.all() else np.where(np.expand_dims(finite, (-2, -1)), a, 0))
    for result in results if isinstance(results, tuple) else (results,):
        result[~finite] = np.nan
    return results


def _host_eigenpairs(a: NDArray, vectors: bool) -> Any:
    function = np.linalg.eigh if vectors else lambda lower: (np.linalg.eigvalsh(lower),)
    return _nan_unless_finite(function, np.tril(a))


@primitive(_host_eigenpairs, composite=True, blas=True)
def eigenpairs(a: View, vectors: bool) -> tuple[View, ...]:
    # Rotations are faster while they need no dispatch for each step, as the reduction does.
    if jacobi.fits_workgroups(a, hermitian=True, vectors=vectors):
        return jacobi.diagonalize(a, hermitian=True, vectors=vectors)
    return by_reduction(a, vectors)


def _host_triplets(a: NDArray, complete: bool) -> Any:
    return _nan_unless_finite(lambda finite: np.linalg.svd(finite, complete), a)


@primitive(_host_triplets, composite=True, blas=True, size=_factor_size)
def singular_triplets(a: View, complete: bool) -> tuple[View, ...]:
    return in_parts(lambda part: svd.svd(part, complete), a)


@primitive(partial(_nan_unless_finite, np.linalg.svdvals), composite=True, blas=True)
def singular_values(a: View) -> View:
    return in_parts(svd.svdvals, a)
