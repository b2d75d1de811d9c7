"""Eigenvalues of Hermitian matrices, and singular values."""

from typing import Any, Literal, NamedTuple, overload

from numpy.typing import ArrayLike

from xgpu._api.arithmetic.elementwise import conj
from xgpu._api.array import Array
from xgpu._api.checks import one_of
from xgpu._api.creation.matrices import tril, triu
from xgpu._api.linalg.failures import require_finite
from xgpu._api.linalg.matrices import matrices, require_square, square_matrices
from xgpu._api.operands import compute
from xgpu._primitives.linalg import decompositions as kernels
from xgpu._runtime.dtypes import FLOAT64

__all__ = ["EighResult", "SVDResult", "eigh", "eigvalsh", "svd", "svdvals"]

# On an H100 the host is quicker, transfers included, only for one float64 `eigh` of these orders.
_HOST_ORDERS = range(64, 201)


class EighResult(NamedTuple):
    """What `eigh` gives: real `eigenvalues`, and `eigenvectors` as columns."""

    eigenvalues: Array
    eigenvectors: Array


class SVDResult(NamedTuple):
    """What `svd` gives: the left vectors `U`, the values `S`, and the right vectors' adjoint."""

    U: Array
    S: Array
    Vh: Array


def _hermitian(op: str, x: ArrayLike, triangle: str, *, vectors: bool) -> Any:
    x = square_matrices(op, x)
    one_of(op, "UPLO", triangle, ("L", "U", "l", "u"))
    if triangle in "Uu":
        x = adjoint(x)
    n = x.shape[-1]
    small = x.dtype == FLOAT64 and x.size == n * n and n in _HOST_ORDERS
    return compute(op, kernels.eigenpairs, x, vectors, small=small)


def adjoint(x: Array) -> Array:
    return (conj(x) if x.dtype.kind == "c" else x).mT


def hermitian_from_lower(op: str, x: Array) -> Array:
    """The Hermitian matrices that have the lower triangles of `x`."""
    require_square(op, x.shape)
    below = tril(x, k=-1)
    return below + adjoint(below) + triu(tril(x.real))


def eigh(a: ArrayLike, UPLO: str = "L") -> EighResult:
    """The ascending eigenvalues of the Hermitian matrices `a`, and orthonormal eigenvectors.

    The vectors are columns. Only the lower triangle is read, or with `UPLO="U"` the upper. The
    vectors' signs may differ from NumPy's, and a matrix that is not finite gives NaN.

    >>> print(xp.round(xp.linalg.eigh([[2, 1], [1, 2]]).eigenvalues))
    [1. 3.]
    """
    return EighResult(*_hermitian("eigh", a, UPLO, vectors=True))


def eigvalsh(a: ArrayLike, UPLO: str = "L") -> Array:
    """The eigenvalues of `eigh` alone, with its arguments."""
    return _hermitian("eigvalsh", a, UPLO, vectors=False)[0]


def singular_triplets(op: str, x: Array, full: bool = False) -> SVDResult:
    """`svd` of checked matrices, on behalf of `op`."""
    result = SVDResult(*compute(op, kernels.singular_triplets, x, full))
    require_finite(op, result.S)
    return result


def singular_values(op: str, x: Array) -> Array:
    """`svdvals` of checked matrices, on behalf of `op`."""
    values: Array = compute(op, kernels.singular_values, x)
    require_finite(op, values)
    return values


@overload
def svd(
    a: ArrayLike,
    full_matrices: bool = True,
    compute_uv: Literal[True] = True,
    hermitian: bool = False,
) -> SVDResult: ...
@overload
def svd(
    a: ArrayLike, full_matrices: bool = True, *, compute_uv: Literal[False], hermitian: bool = False
) -> Array: ...


def svd(
    a: ArrayLike, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> SVDResult | Array:
    """`U`, the descending singular values `S`, and `Vh`, of each matrix (..., M, N) of `a`.

    `U` and `Vh` are square, or without `full_matrices` have min(M, N) columns and rows, so that
    `a = (U * S) @ Vh`. Without `compute_uv`, the result is `S` alone. With `hermitian`, only the
    lower triangle is read. The vectors' signs may differ from NumPy's. Raises `LinAlgError` if a
    matrix is not finite, and so waits for the device.
    """
    x = matrices("svd", a)
    x = hermitian_from_lower("svd", x) if hermitian else x
    if not compute_uv:
        return singular_values("svd", x)
    return singular_triplets("svd", x, bool(full_matrices))


def svdvals(x: ArrayLike, /) -> Array:
    """The descending singular values of each matrix (..., M, N) of `x`: (..., min(M, N))."""
    return singular_values("svdvals", matrices("svdvals", x))
