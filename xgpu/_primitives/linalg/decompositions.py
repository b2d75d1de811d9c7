"""The primitives of linear algebra: each kernel over a stack of any size, beside LAPACK's."""

from collections.abc import Callable
from functools import partial
from math import prod
from typing import Any

import numpy as np

from xgpu._compiler.expression import call, compare
from xgpu._compiler.sweeps import assign, full, stored
from xgpu._compiler.view import View
from xgpu._engine.primitive import primitive
from xgpu._primitives.linalg import cholesky, eigh, lu, qr, svd
from xgpu._primitives.linalg.stacks import in_parts
from xgpu._runtime.dtypes import UINT32, NDArray


def _watched(kernel: Callable[..., View], a: View, *others: View) -> tuple[View, View]:
    """`kernel(flag, a, *others)`, and a word that `first_failure` reads if it is not zero."""
    word: View | None = None
    done = 0

    def part(*views: View) -> View:
        nonlocal word, done
        flag = full(a.target, (), 0, UINT32)
        result = kernel(flag, *views)
        if word is not None:
            first = call(
                "where", compare("iszero", flag), flag, call("subtract", flag, np.uint32(done))
            )
            flag = stored(a.target, call("maximum", word, first), ())
        word, done = flag, done + prod(views[0].shape[:-2])
        return result

    result = in_parts(part, a, *others)
    assert word is not None
    return result, word


def first_failure(word: int) -> int:
    """The page of `a`, counted in C order, that a raised flag names."""
    return word ^ 0xFFFFFFFF


class PageError(np.linalg.LinAlgError):
    """NumPy's error, with the number of the first page that fails."""


def _located(
    function: Callable[..., NDArray], probe: Callable[..., Any], a: NDArray, *others: NDArray
) -> NDArray:
    """NumPy does not say which page failed, so `probe` is tried on halves of the stack."""
    try:
        return function(a, *others)
    except np.linalg.LinAlgError:
        pages = a.reshape(-1, *a.shape[-2:])
    low, high = 0, len(pages)
    while high - low > 1:
        middle = (low + high) // 2
        try:
            probe(pages[low:middle])
            low = middle
        except np.linalg.LinAlgError:
            high = middle
    raise PageError(low)


@primitive(partial(_located, np.linalg.solve, np.linalg.inv), blas=True)
def solution(a: View, b: View) -> tuple[View, View]:
    return _watched(lu.solve, a, b)


@primitive(partial(_located, np.linalg.inv, np.linalg.inv), blas=True)
def inverse(a: View) -> tuple[View, View]:
    return _watched(lu.inverse, a)


def _host_cholesky(a: NDArray, upper: bool) -> NDArray:
    factor = partial(np.linalg.cholesky, upper=upper)
    return _located(factor, factor, a)


@primitive(_host_cholesky, blas=True)
def cholesky_factor(a: View, upper: bool) -> tuple[View, View]:
    return _watched(partial(cholesky.cholesky, upper=upper), a)


@primitive(
    lambda a, logarithmic: np.linalg.slogdet(a) if logarithmic else (np.linalg.det(a),), blas=True
)
def determinant(a: View, logarithmic: bool) -> tuple[View, ...]:
    return in_parts(partial(lu.determinant, logarithmic=logarithmic), a)


@primitive(
    lambda a, mode: np.linalg.qr(a, "r") if mode == "r" else tuple(np.linalg.qr(a, mode)), blas=True
)
def qr_factors(a: View, mode: str) -> View | tuple[View, View]:
    def kernel(part: View) -> View | tuple[View, View]:
        factors = qr.factor(part)
        r = factors.r
        if mode == "r":
            return r
        if mode == "complete" and r.shape != part.shape:
            r = full(part.target, part.shape, 0, part.dtype)
            assign(r.slice(-2, None, part.shape[-1]), factors.r)
        return factors.q(mode == "complete"), r

    return in_parts(kernel, a)


def _nan_unless_finite(function: Callable[[NDArray], Any], a: NDArray) -> Any:
    """As the kernels do. LAPACK may raise instead, or never return."""
    finite = np.isfinite(a).all(axis=(-2, -1))
    results = function(a if finite.all() else np.where(np.expand_dims(finite, (-2, -1)), a, 0))
    for result in results if isinstance(results, tuple) else (results,):
        result[~finite] = np.nan
    return results


def _host_eigenpairs(a: NDArray, vectors: bool) -> Any:
    function = np.linalg.eigh if vectors else lambda lower: (np.linalg.eigvalsh(lower),)
    return _nan_unless_finite(function, np.tril(a))


@primitive(_host_eigenpairs, in_stages=True, blas=True)
def eigenpairs(a: View, vectors: bool) -> tuple[View, ...]:
    return eigh.eigh(a, vectors)


def _host_triplets(a: NDArray, complete: bool) -> Any:
    return _nan_unless_finite(lambda finite: np.linalg.svd(finite, complete), a)


@primitive(_host_triplets, in_stages=True, blas=True)
def singular_triplets(a: View, complete: bool) -> tuple[View, ...]:
    return in_parts(lambda part: svd.svd(part, complete), a)


@primitive(partial(_nan_unless_finite, np.linalg.svdvals), in_stages=True, blas=True)
def singular_values(a: View) -> View:
    return in_parts(svd.svdvals, a)
