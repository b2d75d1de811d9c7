"""What follows from the LU and Cholesky factorisations."""

from functools import partial
from typing import NamedTuple

import numpy as np

from xgpu._api.array import Array
from xgpu._api.checks import broadcast, integer
from xgpu._api.linalg.fallible import Fallible
from xgpu._api.linalg.matrices import floating_arrays, require_square, square_matrices
from xgpu._api.linalg.products import matmul
from xgpu._api.making import creation
from xgpu._api.operands import as_array, compute
from xgpu._api.shaping import manipulation
from xgpu._primitives.linalg import lu
from xgpu._primitives.linalg.cholesky import cholesky as cholesky_kernel
from xgpu._primitives.linalg.stacks import in_parts

_SOLVE = Fallible("is singular", lu.solve, np.linalg.solve, np.linalg.inv)
_INVERSE = Fallible("is singular", lu.inverse, np.linalg.inv)
_CHOLESKY = {
    upper: Fallible(
        "is not positive definite",
        partial(cholesky_kernel, upper=upper),
        partial(np.linalg.cholesky, upper=upper),
    )
    for upper in (False, True)
}


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


def cholesky(x: Array, /, *, upper: bool = False) -> Array:
    """The lower triangular L with `L @ conj(L).mT == x`, or with `upper` its conjugate transpose.

    Only that triangle of `x` is read. Raises `LinAlgError` unless `x` is positive definite.
    """
    op, task = "cholesky", _CHOLESKY[bool(upper)]
    result = task.repeat(op, x)
    return task.run(op, square_matrices(op, x)) if result is None else result


def solve(x1: Array, x2: Array, /) -> Array:
    """The solution of `x1 @ x == x2`, by LU with partial pivoting.

    `x2` is one vector, or a stack of matrices that broadcasts against `x1`. Raises `LinAlgError`
    if a pivot is zero.
    """
    op = "solve"
    if (result := _SOLVE.repeat(op, x1, x2)) is not None:
        return result
    a, b = floating_arrays(op, x1, x2)
    require_square(op, a.shape)
    if b.ndim == 0 or b.shape[-min(2, b.ndim)] != a.shape[-1]:
        raise ValueError(f"{op}: matrices {a.shape} do not match right-hand sides {b.shape}")
    try:
        broadcast(op, a.shape[:-2], b.shape[:-2])
    except ValueError:
        raise ValueError(
            f"{op}: batch dimensions do not broadcast: {a.shape} and {b.shape}"
        ) from None
    return _SOLVE.run(op, a, b)


def inv(x: Array, /) -> Array:
    """The inverse of each matrix. Raises `LinAlgError` if a pivot is zero."""
    result = _INVERSE.repeat("inv", x)
    return _INVERSE.run("inv", square_matrices("inv", x)) if result is None else result


def det(x: Array, /) -> Array:
    """The determinant of each matrix."""
    x = square_matrices("det", x)
    kernel = partial(in_parts, lambda a: lu.determinant(a, logarithmic=False)[0])
    return compute("det", kernel, np.linalg.det, x)


def slogdet(x: Array, /) -> SlogdetResult:
    """The sign of each determinant and the log of its magnitude: (0, -inf) if it is singular."""
    x = square_matrices("slogdet", x)
    kernel = partial(in_parts, partial(lu.determinant, logarithmic=True))
    return SlogdetResult(*compute("slogdet", kernel, np.linalg.slogdet, x))


def matrix_power(x: Array, n: int, /) -> Array:
    """Each matrix to an integer power, by repeated squaring. A negative one inverts it first."""
    op = "matrix_power"
    x, n = as_array(op, x), integer(op, "n", n)
    require_square(op, x.shape)
    if n in (0, 1):
        base = x if n else creation.eye(x.shape[-1], dtype=x.dtype, device=x.device)
        return creation.asarray(manipulation.broadcast_to(base, x.shape), copy=True)
    base = result = _INVERSE.run(op, square_matrices(op, x)) if n < 0 else x
    for digit in f"{abs(n):b}"[1:]:
        result = matmul(result, result)
        if digit == "1":
            result = matmul(result, base)
    return result
