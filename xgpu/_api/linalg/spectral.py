"""Eigenvalues and singular values."""

from typing import Any, NamedTuple

import numpy as np

from xgpu._api.array import Array
from xgpu._api.checks import one_of
from xgpu._api.linalg.matrices import matrices, square_matrices
from xgpu._api.operands import compute
from xgpu._runtime.dtypes import NDArray, complex_dtype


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


def eigh(x: Array, /, UPLO: str = "L") -> EighResult:
    """The ascending eigenvalues of Hermitian matrices, and orthonormal eigenvectors as columns.

    Only the lower triangle is read, or with `UPLO="U"` the upper.
    """
    x = square_matrices("eigh", x)
    one_of("eigh", "UPLO", UPLO, ("L", "U"))
    return EighResult(*compute("eigh", None, lambda a: tuple(np.linalg.eigh(a, UPLO)), x))


def eigvalsh(x: Array, /, UPLO: str = "L") -> Array:
    """The ascending eigenvalues of Hermitian matrices, of which one triangle is read."""
    x = square_matrices("eigvalsh", x)
    one_of("eigvalsh", "UPLO", UPLO, ("L", "U"))
    return compute("eigvalsh", None, lambda a: np.linalg.eigvalsh(a, UPLO), x)


def singular_triplets(op: str, x: Array, full: bool = False) -> SVDResult:
    """`svd` of checked matrices, on behalf of `op`."""
    return SVDResult(*compute(op, None, lambda a: tuple(np.linalg.svd(a, full)), x))


def singular_values(op: str, x: Array) -> Array:
    """`svdvals` of checked matrices, on behalf of `op`."""
    return compute(op, None, np.linalg.svdvals, x)


def svd(x: Array, /, *, full_matrices: bool = True) -> SVDResult:
    """`U`, the descending singular values `S`, and `Vh`; the thin ones give `x = (U * S) @ Vh`."""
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

    return EigResult(*compute("eig", None, host, x))


def eigvals(x: Array, /) -> Array:
    """The complex eigenvalues of square matrices. Like `eig`, it runs on the host."""
    x = square_matrices("eigvals", x)
    return compute(
        "eigvals", None, lambda a: np.linalg.eigvals(a).astype(complex_dtype(a.dtype)), x
    )
