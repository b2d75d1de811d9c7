"""What follows from the LU and Cholesky factorisations."""

from typing import Any, NamedTuple

from xgpu._api.array import Array
from xgpu._api.checks import broadcast, integer
from xgpu._api.creation.from_data import asarray
from xgpu._api.creation.matrices import eye
from xgpu._api.linalg.failures import checked
from xgpu._api.linalg.matrices import floating_arrays, require_square, square_matrices
from xgpu._api.linalg.products import matmul
from xgpu._api.manipulation import reshaping
from xgpu._api.operands import as_array, compute
from xgpu._engine.primitive import Primitive
from xgpu._primitives.linalg import decompositions as kernels

__all__ = ["SlogdetResult", "cholesky", "det", "inv", "matrix_power", "slogdet", "solve"]

# Up to this order, one matrix is done sooner on the host, with the transfers both ways.
_HOST_ORDER = 64


def _checked(
    op: str, problem: str, primitive: Primitive[..., Any], a: Array, *others: Any
) -> Array:
    arrays = [a, *[x for x in others if isinstance(x, Array)]]
    small = 0 < a.size == a.shape[-1] ** 2 and all(x.size <= _HOST_ORDER**2 for x in arrays)
    return checked(op, problem, primitive, a, *others, small=small)[0]


def _inverse(op: str, x: Array) -> Array:
    return _checked(op, "is singular", kernels.inverse, square_matrices(op, x))


class SlogdetResult(NamedTuple):
    """What `slogdet` gives: the determinant is `sign * exp(logabsdet)`."""

    sign: Array
    logabsdet: Array


def cholesky(x: Any, /, *, upper: bool = False) -> Array:
    """The lower triangular L with `L @ conj(L).mT == x`, or with `upper` its conjugate transpose.

    Only that triangle of `x` is read. Raises `LinAlgError` unless `x` is positive definite.
    """
    x = square_matrices("cholesky", x)
    return _checked("cholesky", "is not positive definite", kernels.cholesky_factor, x, bool(upper))


def solve(a: Any, b: Any) -> Array:
    """The solution of `a @ x == b` for square matrices `a`, by LU with partial pivoting.

    `b` is one vector, or a stack of matrices that broadcasts against `a`. Raises `LinAlgError` if
    a pivot is zero. Unlike NumPy, it factors float32 in float32.

    >>> print(xp.linalg.solve([[2, 0], [1, 1]], [4, 5]))
    [2. 3.]
    """
    op = "solve"
    a, b = floating_arrays(op, a, b)
    require_square(op, a.shape)
    if b.ndim == 0 or b.shape[-min(2, b.ndim)] != a.shape[-1]:
        raise ValueError(f"{op}: matrices {a.shape} do not match right-hand sides {b.shape}")
    try:
        broadcast(op, a.shape[:-2], b.shape[:-2])
    except ValueError:
        raise ValueError(
            f"{op}: batch dimensions do not broadcast: {a.shape} and {b.shape}"
        ) from None
    return _checked(op, "is singular", kernels.solution, a, b)


def inv(a: Any) -> Array:
    """The inverse of each square matrix of `a`. Raises `LinAlgError` if a pivot is zero.

    >>> print(xp.linalg.inv([[1, 1], [1, 2]]))
    [[ 2. -1.]
     [-1.  1.]]
    """
    return _inverse("inv", a)


def det(a: Any) -> Array:
    """The determinant of each square matrix of `a`, in a floating dtype."""
    return compute("det", kernels.determinant, square_matrices("det", a), False)[0]


def slogdet(a: Any) -> SlogdetResult:
    """The sign of each determinant of `a`, and the log of its magnitude; (0, -inf) if singular."""
    x = square_matrices("slogdet", a)
    return SlogdetResult(*compute("slogdet", kernels.determinant, x, True))


def matrix_power(a: Any, n: int) -> Array:
    """Each square matrix of `a` to the integer power `n`, as a new array, by repeated squaring.

    A negative power inverts it first, and only then do integers become floats.
    """
    op = "matrix_power"
    x, n = as_array(op, a), integer(op, "n", n)
    require_square(op, x.shape)
    if n in (0, 1):
        base = x if n else eye(x.shape[-1], dtype=x.dtype, device=x.device)
        return asarray(reshaping.broadcast_to(base, x.shape), copy=True)
    base = result = _inverse(op, x) if n < 0 else x
    for digit in f"{abs(n):b}"[1:]:
        result = matmul(result, result)
        if digit == "1":
            result = matmul(result, base)
    return result
