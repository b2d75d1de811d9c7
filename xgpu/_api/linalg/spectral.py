"""Eigenvalues and singular values."""

from typing import Any, NamedTuple

import numpy as np

from xgpu._api.arithmetic.elementwise import conj
from xgpu._api.array import Array
from xgpu._api.checks import one_of
from xgpu._api.linalg.matrices import matrices, square_matrices
from xgpu._api.operands import compute, compute_on_host
from xgpu._primitives.linalg import decompositions as kernels
from xgpu._runtime.dtypes import FLOAT64, NDArray, complex_dtype

# On an H100 the host is quicker, transfers included, only for one float64 `eigh` of these orders.
_HOST_ORDERS = range(64, 201)


class EighResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class EigResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class SVDResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array


def _hermitian(op: str, x: Array, triangle: str, *, vectors: bool) -> Any:
    x = square_matrices(op, x)
    one_of(op, "UPLO", triangle, ("L", "U"))
    if triangle == "U":
        x = adjoint(x)
    n = x.shape[-1]
    small = x.dtype == FLOAT64 and x.size == n * n and n in _HOST_ORDERS
    return compute(op, kernels.eigenpairs, x, vectors, small=small)


def adjoint(x: Array) -> Array:
    return (conj(x) if x.dtype.kind == "c" else x).mT


def eigh(x: Array, /, UPLO: str = "L") -> EighResult:
    """The ascending eigenvalues of Hermitian matrices, and orthonormal eigenvectors as columns.

    Only the lower triangle is read, or with `UPLO="U"` the upper. A matrix that is not finite
    gives NaN.
    """
    return EighResult(*_hermitian("eigh", x, UPLO, vectors=True))


def eigvalsh(x: Array, /, UPLO: str = "L") -> Array:
    """The eigenvalues of `eigh` alone."""
    return _hermitian("eigvalsh", x, UPLO, vectors=False)[0]


def singular_triplets(op: str, x: Array, full: bool = False) -> SVDResult:
    """`svd` of checked matrices, on behalf of `op`."""
    return SVDResult(*compute(op, kernels.singular_triplets, x, full))


def singular_values(op: str, x: Array) -> Array:
    """`svdvals` of checked matrices, on behalf of `op`."""
    return compute(op, kernels.singular_values, x)


def svd(x: Array, /, *, full_matrices: bool = True) -> SVDResult:
    """`U`, the descending singular values `S`, and `Vh`; the thin ones give `x = (U * S) @ Vh`.

    A matrix that is not finite gives NaN.
    """
    return singular_triplets("svd", matrices("svd", x), bool(full_matrices))


def svdvals(x: Array, /) -> Array:
    """The descending singular values of each matrix."""
    return singular_values("svdvals", matrices("svdvals", x))


def eig(x: Array, /) -> EigResult:
    """The complex eigenvalues of square matrices, and unit eigenvectors as columns.

    It runs on the host, and enters the ledger as `UNSUPPORTED`.
    """
    x = square_matrices("eig", x)

    def host(a: NDArray) -> tuple[Any, ...]:
        return tuple(part.astype(complex_dtype(a.dtype)) for part in np.linalg.eig(a))

    return EigResult(*compute_on_host("eig", host, x))


def eigvals(x: Array, /) -> Array:
    """The complex eigenvalues of square matrices. Like `eig`, it runs on the host."""
    x = square_matrices("eigvals", x)
    return compute_on_host(
        "eigvals", lambda a: np.linalg.eigvals(a).astype(complex_dtype(a.dtype)), x
    )
