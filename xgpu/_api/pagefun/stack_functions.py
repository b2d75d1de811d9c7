"""xgpu's functions that need no loop: on a stack, they give each page what it would get alone."""

import inspect
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from xgpu._api.creation.matrices import tril, triu
from xgpu._api.linalg import eigenvalues, least_squares, norms, products, rank, solvers, spectral
from xgpu._api.linalg.qr import qr
from xgpu._api.ordering import sorting
from xgpu._api.publishing import unpublished
from xgpu._api.signal import fourier
from xgpu._api.statistics import reductions

# By default these would reduce over the page axes too.
_REDUCTIONS: list[Callable[..., Any]] = [
    *(reductions.sum, reductions.prod, reductions.mean, reductions.std, reductions.var),
    *(reductions.max, reductions.min, reductions.all, reductions.any, reductions.count_nonzero),
    norms.vector_norm,
]
_OF_ONE_STACK: list[Callable[..., Any]] = [
    *(eigenvalues.eig, eigenvalues.eigvals, spectral.eigh, spectral.eigvalsh, spectral.svd, qr),
    *(solvers.cholesky, solvers.slogdet, solvers.matrix_power),
    *(least_squares.pinv, rank.matrix_rank, rank.cond, norms.matrix_norm),
    *(products.diagonal, products.trace, tril, triu),
    *(sorting.sort, sorting.argsort),
    *(fourier.fft, fourier.ifft, fourier.rfft, fourier.irfft, fourier.hfft, fourier.ihfft),
    *(fourier.fft2, fourier.ifft2, fourier.rfft2, fourier.irfft2),
    *_REDUCTIONS,
]
_OF_TWO_STACKS: list[Callable[..., Any]] = [least_squares.lstsq, products.vecdot, products.cross]
_STACKS = dict.fromkeys(_OF_ONE_STACK, 1) | dict.fromkeys(_OF_TWO_STACKS, 2)
# These would mean something else to a stack than to a page.
_ABOUT_THE_AXES = {"axis", "axes", "out"}


def form_for_stacks(func: Any, arguments: Sequence[Any]) -> tuple[Callable[..., Any], int] | None:
    """`func` as a function of whole stacks, and how many of `arguments` are those; or None.

    The arguments after them, and the keywords of a `partial`, are options for every page.
    """
    keywords = {}
    if isinstance(func, partial) and not func.args:
        func, keywords = func.func, func.keywords
    if not inspect.isfunction(func) or (func := unpublished(func)) not in _STACKS:
        return None
    count = _STACKS[func]
    options = dict(zip(inspect.signature(func).parameters, arguments, strict=False)) | keywords
    if (
        len(arguments) < count
        or _ABOUT_THE_AXES & options.keys()
        or any(np.ndim(option) for option in [*options.values()][count:])
    ):
        return None
    if func in _REDUCTIONS:
        keywords = keywords | {"axis": (-2, -1)}
    return lambda *stacks: func(*stacks, *arguments[count:], **keywords), count
