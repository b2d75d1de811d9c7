"""The solves that `eigsh` needs for a mass matrix or a shift."""

from typing import Any

import numpy as np

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.linalg.factored_solvers import lu_factor, lu_solve
from xgpu._engine.devices import default_device
from xgpu._engine.ledger import allows_host
from xgpu._runtime.dtypes import DType
from xgpu._scipy.sparse.base import Sparse, class_of
from xgpu._scipy.sparse_linalg.direct import splu
from xgpu._scipy.sparse_linalg.operands import Product, prepared
from xgpu._scipy.sparse_linalg.operators import LinearOperator, MatrixOperator
from xgpu._scipy.sparse_linalg.recurrences import cg, minres

# The orders up to which a sparse matrix is factored as a dense one: where that is a small call,
# and where nothing may leave the device.
_SMALL_ORDER, _DEVICE_ORDER = 128, 4096


def _matrix(A: LinearOperator, dtype: DType) -> Any:
    """None for an operator that is not a matrix."""
    if not isinstance(A, MatrixOperator):
        return None
    is_small = A.shape[0] <= (_SMALL_ORDER if allows_host() else _DEVICE_ORDER)
    is_dense = is_small and isinstance(A.A, Sparse) and default_device().is_gpu
    return (A.A.toarray() if is_dense else A.A).astype(dtype, copy=False)


def _diagonal(values: Array) -> Any:
    return class_of("dia", True)((values, [0]), shape=(values.size,) * 2)


def _factored(matrix: Any) -> Product:
    if isinstance(matrix, Sparse):
        return splu(matrix.tocsc()).solve
    factors = lu_factor(matrix)
    return lambda b: lu_solve(factors, b, check_finite=False)


def _converged(result: tuple[Array, int], name: str) -> Array:
    if result[1]:
        raise ValueError(f"eigsh: an iterative solve did not converge; give its inverse as {name}")
    return result[0]


def mass_inverse(M: LinearOperator, dtype: DType) -> Product:
    """Of a positive definite matrix, which is usually well conditioned."""
    matrix, eps = _matrix(M, dtype), float(np.finfo(dtype).eps)
    if type(matrix) is Array or not (matrix is None or default_device().is_gpu):
        return _factored(matrix)
    jacobi = None if matrix is None else _diagonal(1 / matrix.diagonal())
    given, limit = M if matrix is None else matrix, max(10 * M.shape[0], 1000)
    return lambda b: _converged(cg(given, b, rtol=eps, maxiter=limit, M=jacobi), "Minv")


def shifted_inverse(
    A: LinearOperator, M: LinearOperator | None, sigma: float, dtype: DType
) -> Product:
    """Of `A - sigma * M`, where no `M` is the identity."""
    n, eps = A.shape[0], float(np.finfo(dtype).eps)
    M = MatrixOperator(_diagonal(xp.ones(n, dtype))) if M is None else M
    a, m = _matrix(A, dtype), _matrix(M, dtype)
    if a is not None and m is not None:
        return _factored(a - sigma * m)
    shifted = A - sigma * M
    product = prepared("eigsh", shifted, dtype).product

    def roughly(b: Array) -> Array:
        # The stopping rule of minres is strict only for a `b` that is no longer than the norm of A.
        length = xp.maximum(xp.linalg.vector_norm(b), np.finfo(dtype).tiny)
        gain = xp.linalg.vector_norm(product(unit := b / length))
        result = minres(shifted, gain * unit, rtol=eps, maxiter=max(10 * n, 1000))
        return _converged(result, "OPinv") * xp.where(gain == 0, 0, length / gain)

    def refined(b: Array) -> Array:
        x = roughly(b)
        return x + roughly(b - product(x))

    return refined
