"""What follows from the LU and Cholesky factorisations."""

from collections.abc import Callable
from functools import partial
from math import prod
from typing import Any, NamedTuple

import numpy as np

from xgpu._api import creation, manipulation
from xgpu._api.array import Array
from xgpu._api.checks import broadcast, integer
from xgpu._api.linalg.matrices import (
    LinAlgError,
    floating_arrays,
    page_error,
    require_square,
    square_matrices,
)
from xgpu._api.operands import as_array, compute
from xgpu._api.products import matmul
from xgpu._kernels.linalg import lu
from xgpu._kernels.linalg.cholesky import cholesky as cholesky_kernel
from xgpu._kernels.linalg.elimination import checking
from xgpu._kernels.linalg.stacks import in_parts
from xgpu._kernels.view import View
from xgpu._runtime.dtypes import NDArray

_SINGULAR = "is singular"
_INDEFINITE = "is not positive definite"
# Up to this order, one matrix is done sooner on the host, with the transfers both ways.
_HOST_ORDER = 64


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


def _naming_pages(
    op: str, problem: str, host: Callable[..., Any], probe: Callable[[NDArray], Any] | None = None
) -> Callable[..., Any]:
    """NumPy does not say which page failed, so `probe` is tried on halves of the stack."""

    def named(a: NDArray, *others: NDArray) -> Any:
        try:
            return host(a, *others)
        except LinAlgError:
            pages = a.reshape(-1, *a.shape[-2:])
        low, high = 0, len(pages)
        while high - low > 1:
            middle = (low + high) // 2
            try:
                (probe or host)(pages[low:middle])
                low = middle
            except LinAlgError:
                high = middle
        raise page_error(op, a.shape[:-2], low, problem)

    return named


def _is_small(a: Array, *others: Array) -> bool:
    single = 0 < a.size == a.shape[-1] ** 2
    return single and all(x.size <= _HOST_ORDER**2 for x in (a, *others))


def _checked(op: str, problem: str, kernel: Callable[..., View], a: View, *others: View) -> View:
    """The kernel's result, after a small read shows that no page of `a` failed."""
    done = 0

    def checked(part: View, *rest: View) -> View:
        nonlocal done
        result, page = checking(kernel, part, *rest)
        if page is not None:
            raise page_error(op, a.shape[:-2], done + page, problem)
        done += prod(part.shape[:-2])
        return result

    return in_parts(checked, a, *others)


def cholesky(x: Array, /, *, upper: bool = False) -> Array:
    """The lower triangular L with `L @ conj(L).mT == x`, or with `upper` its conjugate transpose.

    Only that triangle of `x` is read. Raises `LinAlgError` unless `x` is positive definite.
    """
    op = "cholesky"
    x, upper = square_matrices(op, x), bool(upper)

    def kernel(a: View) -> View:
        return _checked(op, _INDEFINITE, partial(cholesky_kernel, upper=upper), a)

    host = _naming_pages(op, _INDEFINITE, lambda a: np.linalg.cholesky(a, upper=upper))
    return compute(op, kernel, host, x, small=_is_small(x))


def solve(x1: Array, x2: Array, /) -> Array:
    """The solution of `x1 @ x == x2`, by LU with partial pivoting.

    `x2` is one vector, or a stack of matrices that broadcasts against `x1`. Raises `LinAlgError`
    if a pivot is zero.
    """
    op = "solve"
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

    def kernel(a: View, b: View) -> View:
        x = _checked(op, _SINGULAR, lu.solve, a, b.expand(1) if b.ndim == 1 else b)
        return x.select(-1, 0) if b.ndim == 1 else x

    host = _naming_pages(op, _SINGULAR, np.linalg.solve, np.linalg.inv)
    return compute(op, kernel, host, a, b, small=_is_small(a, b))


def _inverse(op: str, x: Array) -> Array:
    x = square_matrices(op, x)

    def kernel(a: View) -> View:
        return _checked(op, _SINGULAR, lu.inverse, a)

    host = _naming_pages(op, _SINGULAR, np.linalg.inv)
    return compute(op, kernel, host, x, small=_is_small(x))


def inv(x: Array, /) -> Array:
    """The inverse of each matrix. Raises `LinAlgError` if a pivot is zero."""
    return _inverse("inv", x)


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
    base = result = _inverse(op, x) if n < 0 else x
    for digit in f"{abs(n):b}"[1:]:
        result = matmul(result, result)
        if digit == "1":
            result = matmul(result, base)
    return result
