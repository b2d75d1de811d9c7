"""MATLAB's matrix functions, over the last two axes. Every result is a new stack of matrices.

The required parameters are arrays whose page axes broadcast; the others are MATLAB's options.
"""

from collections.abc import Callable
from math import inf
from typing import Any

from xgpu._api.arithmetic.elementwise import isnan
from xgpu._api.array import Array
from xgpu._api.checks import integer, one_of
from xgpu._api.creation import from_shape, matrices
from xgpu._api.linalg import (
    blas,
    dot_products,
    eigenvalues,
    least_squares,
    norms,
    products,
    solvers,
    spectral,
)
from xgpu._api.linalg.matrices import floating_arrays
from xgpu._api.linalg.qr import qr as linalg_qr
from xgpu._api.manipulation import reshaping
from xgpu._api.manipulation.rearranging import transpose as reverse_axes
from xgpu._api.operands import compute, converted, promoted
from xgpu._api.ordering.searching import where
from xgpu._primitives.product import interleaved
from xgpu._runtime.dtypes import FLOAT16

_SIZES = ("econ", 0)
_FORMS = ("matrix", "vector")


def _is_scalar(x: Array) -> bool:
    return x.shape[-2:] == (1, 1)


class MismatchError(Exception):
    """The matrices do not suit the function. `pagefun` adds the shapes as the caller gave them."""


def _square(a: Array) -> Array:
    if a.shape[-1] != a.shape[-2]:
        raise MismatchError("expected square matrices")
    return a


def _chosen(op: str, options: tuple[Any, ...], *groups: tuple[Any, ...]) -> list[Any]:
    """The option that is given from each group, in whatever order, or else None."""
    given = [option for option in options if option is not None]
    for option in given:
        one_of(f"pagefun: {op}", "an option", option, sum(groups, ()))
    choices = [[option for option in given if option in group] or [None] for group in groups]
    if any(len(choice) > 1 for choice in choices):
        raise ValueError(f"pagefun: {op}: the options {given} exclude each other")
    return [choice[0] for choice in choices]


def _on_diagonal(values: Array, rows: int, columns: int) -> Array:
    shape = (*values.shape[:-1], rows, columns)
    pages = from_shape.zeros(shape, dtype=values.dtype, device=values.device)
    products.diagonal(pages)[...] = values
    return pages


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
        return solvers.solve(a, b)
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
    return solvers.inv(_square(a))


def pinv(a: Array, /) -> Array:
    return least_squares.pinv(a)


def det(a: Array, /) -> Array:
    return solvers.det(_square(a))[..., None, None]


def trace(a: Array, /) -> Array:
    return products.trace(_square(a))[..., None, None]


def chol(a: Array, /, triangle: str = "upper") -> Array:
    one_of("pagefun: chol", "the option", triangle, ("upper", "lower"))
    return solvers.cholesky(_square(a), upper=triangle == "upper")


def qr(a: Array, /, size: Any = None) -> tuple[Array, ...]:
    _chosen("qr", (size,), _SIZES)
    return tuple(linalg_qr(a, mode="complete" if size is None else "reduced"))


def svd(a: Array, /, option: Any = None, other: Any = None) -> tuple[Array, ...]:
    size, form = _chosen("svd", (option, other), _SIZES, _FORMS)
    # Unlike "econ", 0 leaves the factors of a wide page whole.
    is_full = size is None or (size == 0 and a.shape[-2] <= a.shape[-1])
    u, values, vh = spectral.svd(a, full_matrices=is_full)
    s = values[..., None] if form == "vector" else _on_diagonal(values, u.shape[-1], vh.shape[-2])
    return u, s, spectral.adjoint(vh)


def svdvals(a: Array, /) -> Array:
    return spectral.svdvals(a)[..., None]


def eig(a: Array, /, option: Any = None, other: Any = None) -> tuple[Array, ...]:
    form, _ = _chosen("eig", (option, other), _FORMS, ("balance",))
    values, vectors = eigenvalues.eig(_square(a))
    if form == "vector":
        return vectors, values[..., None]
    # The zeros of a failed page turn NaN too.
    diagonal = _on_diagonal(values, *a.shape[-2:])
    return vectors, where(isnan(values[..., None]), values[..., None], diagonal)


def eigvals(a: Array, /) -> Array:
    return eigenvalues.eigvals(_square(a))[..., None]


def norm(a: Array, /, p: Any = 2) -> Array:
    p = {"inf": inf, "-inf": -inf}.get(p, p) if isinstance(p, str) else p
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
    return matrices.tril(a, k=k)


def triu(a: Array, /, k: int = 0) -> Array:
    return matrices.triu(a, k=k)


def fliplr(a: Array, /) -> Array:
    return _copied("fliplr", reshaping.flip(a, axis=-1))


def flipud(a: Array, /) -> Array:
    return _copied("flipud", reshaping.flip(a, axis=-2))


def rot90(a: Array, /, k: int = 1) -> Array:
    for _ in range(integer("pagefun: rot90", "k", k) % 4):
        a = reshaping.flip(a.mT, axis=-2)
    return _copied("rot90", a)


TRANSPOSING: dict[str, Callable[[Array], Array]] = {
    "none": lambda a: a,
    "transpose": products.matrix_transpose,
    "ctranspose": spectral.adjoint,
}
"""The flags that may follow each array of a function of two, and what they make of it."""

_NAMESPACE_FUNCTIONS: dict[Callable[..., Any], list[Callable[..., Any]]] = {
    mtimes: [products.matmul],
    mldivide: [solvers.solve],
    mrdivide: [],
    inv: [solvers.inv],
    pinv: [least_squares.pinv],
    det: [solvers.det],
    trace: [products.trace, dot_products.trace],
    chol: [solvers.cholesky],
    qr: [linalg_qr],
    svd: [spectral.svd],
    svdvals: [spectral.svdvals],
    eig: [],
    eigvals: [],
    norm: [norms.norm],
    transpose: [products.matrix_transpose, reverse_axes],
    ctranspose: [blas.conj_transpose],
    tril: [matrices.tril],
    triu: [matrices.triu],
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
