"""`eigsh`: the problem that Lanczos is given in each mode, and the order of the results."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse.linalg import ArpackNoConvergence

from xgpu._api.array import Array
from xgpu._api.checks import one_of
from xgpu._api.operands import as_array, converted
from xgpu._engine.ledger import warn_at_caller
from xgpu._runtime.dtypes import DType, NDArray, real_dtype
from xgpu._scipy.linalg.decompositions import eigh
from xgpu._scipy.sparse.base import Sparse
from xgpu._scipy.sparse_linalg.inverses import mass_inverse, shifted_inverse
from xgpu._scipy.sparse_linalg.lanczos import SCORES, Lanczos, Problem, random_block
from xgpu._scipy.sparse_linalg.operands import (
    Operand,
    device_of,
    limit_of,
    operator_of,
    prepared,
    vector_of,
    working_dtype,
)
from xgpu._scipy.sparse_linalg.operators import LinearOperator, MatrixOperator

_OP = "eigsh"
# More than ARPACK takes, since each restart is a wait.
_SPARE_VECTORS = 22
# From the operator's eigenvalues and the shift, to those that were asked for.
_UNSHIFTED: dict[str, Callable[[NDArray, float], NDArray]] = {
    "normal": lambda values, sigma: sigma + 1 / values,
    "buckling": lambda values, sigma: sigma * values / (values - 1),
    "cayley": lambda values, sigma: sigma * (values + 1) / (values - 1),
}
# How SciPy sorts eigenvalues that come with no vectors and no shift. All others ascend.
_ORDERS: dict[str, Any] = {"LM": np.abs, "SM": lambda values: -np.abs(values), "SA": np.negative}


def eigenpairs(
    op: str,
    problem: Problem,
    start: Array,
    ncv: int | None,
    maxiter: int | None,
    unshifted: Callable[[NDArray], NDArray] = np.positive,
) -> tuple[NDArray, Array]:
    """Ascending values, and their vectors as columns. Raises if some do not converge."""
    n, k = start.size, problem.k
    size = min(n, limit_of(op, "ncv", ncv, max(2 * k + 1, k + _SPARE_VECTORS)))
    if size <= k < n:
        raise ValueError(f"{op}: ncv must be greater than k, {k}, and is {size}")
    if (limit := limit_of(op, "maxiter", maxiter, 10 * n)) <= 0:
        raise ValueError(f"{op}: maxiter must be positive, not {limit}")
    values, rows = Lanczos(op, problem, size, start).run(limit)
    with np.errstate(divide="ignore"):
        values = unshifted(values)
    order = np.argsort(values, kind="stable")
    values, vectors = values[order].astype(real_dtype(start.dtype)), rows[order].T
    if len(values) < k:
        message = f"No convergence ({limit} iterations, {len(values)}/{k} eigenvectors converged)"
        raise ArpackNoConvergence(message, as_array(op, values), vectors)
    return values, vectors


def _all_of_dense(A: LinearOperator, M: Any, has_vectors: bool, given: tuple[Any, Any]) -> Any:
    """For a `k` that asks for the whole spectrum."""
    message = f"{_OP}: k >= N for an N * N matrix, so it takes the dense linalg.eigh instead"
    warn_at_caller(RuntimeWarning(message))
    is_dense = isinstance(given[0], Array | np.ndarray) and isinstance(A, MatrixOperator)
    if not is_dense or hasattr(given[1], "matvec"):
        raise TypeError(f"{_OP}: with k >= N, A must be dense, and M no LinearOperator; reduce k")
    mass = M and (M.A.toarray() if isinstance(M.A, Sparse) else M.A)
    return eigh(vars(A)["A"], mass, eigvals_only=not has_vectors)


def _operator(A: Any, M: Any, inverse: Any, sigma: Any, mode: str, dtype: DType) -> tuple[Any, Any]:
    """The operator whose eigenvalues are found, and the matrix of its inner product."""
    stiffness, mass = prepared(_OP, A, dtype), prepared(_OP, M, dtype)
    if M is None and sigma is None:
        return stiffness, None
    if inverse is not None:
        solve = prepared(_OP, inverse, dtype).product
    else:
        solve = mass_inverse(M, dtype) if sigma is None else shifted_inverse(A, M, sigma, dtype)

    def product(x: Array) -> Array:
        if sigma is None or mode == "buckling":
            return solve(stiffness.product(x))
        y = mass.product(x)
        return solve(y if mode == "normal" else stiffness.product(x) + sigma * y)

    is_buckling = sigma is not None and mode == "buckling"
    return Operand(product), stiffness.product if is_buckling else M and mass.product


def eigsh(
    A: Any,
    k: int = 6,
    M: Any = None,
    sigma: float | None = None,
    which: str = "LM",
    v0: Any = None,
    ncv: int | None = None,
    maxiter: int | None = None,
    tol: float = 0,
    return_eigenvectors: bool = True,
    Minv: Any = None,
    OPinv: Any = None,
    mode: str = "normal",
    rng: Any = None,
) -> Array | tuple[Array, Array]:
    """`k` eigenvalues of a Hermitian `A`, or of `A @ v == w * M @ v`, and their vectors as columns.

    `which` picks the largest or the smallest, by magnitude ("LM", "SM") or by value ("LA", "SA"),
    or both ends ("BE"). With `sigma` it picks among the values `1 / (w - sigma)`, or those of the
    `mode` "buckling" or "cayley". `Minv` and `OPinv` are the inverses of `M` and of
    `A - sigma * M`; without the latter, a large sparse matrix is factored on the host.

    It takes at most `maxiter` cycles with `ncv` vectors, from `v0` or a vector drawn by `rng`.
    The default `ncv` is `max(2 * k + 1, k + 22)`. `tol` is relative, and 0 is the precision of the
    dtype. `ArpackNoConvergence` holds the pairs that did converge.
    """
    with device_of(_OP, A, M, v0, Minv, OPinv) as device:
        given, A = (A, M), operator_of(_OP, "A", A, -1)
        n, k = A.shape[0], limit_of(_OP, "k", k, 6)
        names = {"M": M, "Minv": Minv, "OPinv": OPinv}
        M, Minv, OPinv = [
            x if x is None else operator_of(_OP, key, x, n) for key, x in names.items()
        ]
        if k <= 0:
            raise ValueError(f"{_OP}: k must be greater than 0, not {k}")
        if k >= n:
            return _all_of_dense(A, M, return_eigenvectors, given)
        one_of(_OP, "which", which, tuple(SCORES))
        one_of(_OP, "mode", mode, tuple(_UNSHIFTED))
        if Minv is not None and (M is None or sigma is not None):
            raise ValueError(f"{_OP}: Minv should not be specified with sigma, or without M")
        if OPinv is not None and sigma is None:
            raise ValueError(f"{_OP}: OPinv should not be specified without sigma")
        shift = math.nan if sigma is None else float(sigma)
        dtype = working_dtype(device, A, others=(M, Minv, OPinv))
        start = random_block(rng, (n,), dtype) if v0 is None else vector_of(_OP, "v0", v0, n)
        parts = _operator(A, M, Minv or OPinv, None if sigma is None else shift, mode, dtype)
        problem = Problem(*parts, k, which, max(float(tol), 0), sigma is not None)

        def unshifted(values: NDArray) -> NDArray:
            return values if sigma is None else _UNSHIFTED[mode](values, shift)

        start = converted(_OP, start, dtype)
        values, vectors = eigenpairs(_OP, problem, start, ncv, maxiter, unshifted)
        if return_eigenvectors:
            return as_array(_OP, values), vectors
        if sigma is None and which in _ORDERS:
            values = values[np.argsort(_ORDERS[which](values), kind="stable")]
        return as_array(_OP, values)
