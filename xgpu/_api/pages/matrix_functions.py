"""MATLAB's matrix functions, over the last two axes. Every result is a new stack of matrices.

The required parameters are arrays whose page axes broadcast; the others are MATLAB's options.
"""

from collections.abc import Callable
from math import inf
from typing import Any

from xgpu._api.array import Array
from xgpu._api.checks import integer, one_of
from xgpu._api.linalg import (
    blas,
    factorisations,
    least_squares,
    norms,
    numpy_products,
    products,
    spectral,
)
from xgpu._api.linalg.matrices import floating_arrays
from xgpu._api.linalg.qr import qr as linalg_qr
from xgpu._api.making import creation
from xgpu._api.operands import compute, converted, promoted
from xgpu._api.shaping import manipulation
from xgpu._api.shaping.rearranging import transpose as reverse_axes
from xgpu._primitives.product import interleaved
from xgpu._runtime.dtypes import FLOAT16


def _is_scalar(x: Array) -> bool:
    return x.shape[-2:] == (1, 1)


class MismatchError(Exception):
    """The matrices do not suit the function. `pagefun` adds the shapes as the caller gave them."""


def _square(a: Array) -> Array:
    if a.shape[-1] != a.shape[-2]:
        raise MismatchError("expected square matrices")
    return a


def _is_economy(op: str, size: Any) -> bool:
    one_of(f"pagefun: {op}", "the option", size, (None, "econ"))
    return size is not None


def mtimes(a: Array, b: Array, /) -> Array:
    if _is_scalar(a) or _is_scalar(b):
        return a * b
    if a.shape[-1] != b.shape[-2]:
        raise MismatchError("inner dimensions differ")
    a, b = promoted("mtimes", a, b)
    # The kernel for interleaved pages adds in the dtype of its operands.
    return a @ b if a.dtype == FLOAT16 else compute("mtimes", interleaved.matmul, a, b)


def _solution(op: str, a: Array, b: Array) -> Array:
    a, b = floating_arrays(op, a, b)
    if _is_scalar(a):
        return b / a
    if a.shape[-1] == a.shape[-2]:
        return factorisations.solve(a, b)
    return least_squares.left_divided(op, a, b)


def mldivide(a: Array, b: Array, /) -> Array:
    if a.shape[-2] != b.shape[-2] and not _is_scalar(a):
        raise MismatchError("the numbers of rows differ")
    return _solution("mldivide", a, b)


def mrdivide(b: Array, a: Array, /) -> Array:
    if a.shape[-1] != b.shape[-1] and not _is_scalar(a):
        raise MismatchError("the numbers of columns differ")
    return _solution("mrdivide", a.mT, b.mT).mT


def inv(a: Array, /) -> Array:
    return factorisations.inv(_square(a))


def pinv(a: Array, /) -> Array:
    return least_squares.pinv(a)


def det(a: Array, /) -> Array:
    return factorisations.det(_square(a))[..., None, None]


def trace(a: Array, /) -> Array:
    return products.trace(_square(a))[..., None, None]


def chol(a: Array, /, triangle: str = "upper") -> Array:
    one_of("pagefun: chol", "the option", triangle, ("upper", "lower"))
    return factorisations.cholesky(_square(a), upper=triangle == "upper")


def qr(a: Array, /, size: str | None = None) -> tuple[Array, ...]:
    return tuple(linalg_qr(a, mode="reduced" if _is_economy("qr", size) else "complete"))


def svd(a: Array, /, size: str | None = None) -> tuple[Array, ...]:
    u, values, vh = spectral.svd(a, full_matrices=not _is_economy("svd", size))
    shape = (*a.shape[:-2], u.shape[-1], vh.shape[-2])
    s = creation.zeros(shape, dtype=values.dtype, device=a.device)
    products.diagonal(s)[...] = values
    return u, s, spectral.adjoint(vh)


def svdvals(a: Array, /) -> Array:
    return spectral.svdvals(a)[..., None]


def norm(a: Array, /, p: Any = 2) -> Array:
    if 1 in a.shape[-2:] and not isinstance(p, str):
        return norms.vector_norm(a, axis=(-2, -1), keepdims=True, ord=p)
    one_of("pagefun: norm", "p", p, (1, 2, inf, "fro"))
    return norms.matrix_norm(a, keepdims=True, ord=p)


def _copied(op: str, x: Array) -> Array:
    """MATLAB's values never share memory, as views would."""
    return converted(op, x, x.dtype, copy=True)


def transpose(a: Array, /) -> Array:
    return _copied("transpose", a.mT)


def ctranspose(a: Array, /) -> Array:
    return blas.conj_transpose(a)


def tril(a: Array, /, k: int = 0) -> Array:
    return creation.tril(a, k=k)


def triu(a: Array, /, k: int = 0) -> Array:
    return creation.triu(a, k=k)


def fliplr(a: Array, /) -> Array:
    return _copied("fliplr", manipulation.flip(a, axis=-1))


def flipud(a: Array, /) -> Array:
    return _copied("flipud", manipulation.flip(a, axis=-2))


def rot90(a: Array, /, k: int = 1) -> Array:
    for _ in range(integer("pagefun: rot90", "k", k) % 4):
        a = manipulation.flip(a.mT, axis=-2)
    return _copied("rot90", a)


_NAMESPACE_FUNCTIONS: dict[Callable[..., Any], list[Callable[..., Any]]] = {
    mtimes: [products.matmul],
    mldivide: [factorisations.solve],
    mrdivide: [],
    inv: [factorisations.inv],
    pinv: [least_squares.pinv],
    det: [factorisations.det],
    trace: [products.trace, numpy_products.trace],
    chol: [factorisations.cholesky],
    qr: [linalg_qr],
    svd: [spectral.svd],
    svdvals: [spectral.svdvals],
    norm: [norms.norm],
    transpose: [products.matrix_transpose, reverse_axes],
    ctranspose: [blas.conj_transpose],
    tril: [creation.tril],
    triu: [creation.triu],
    fliplr: [],
    flipud: [],
    rot90: [],
}

BY_NAME = {function.__name__: function for function in _NAMESPACE_FUNCTIONS}
NAME_OF = {
    alias: function.__name__
    for function, aliases in _NAMESPACE_FUNCTIONS.items()
    for alias in aliases
}
"""The MATLAB name that each of xgpu's functions stands for."""
