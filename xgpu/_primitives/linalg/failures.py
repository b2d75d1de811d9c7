"""Matrices that a factorisation fails on: finding the first, or sparing the others.

Kernels call `report_failure` of elimination.wgsl on `failed`: one zero, or one for each matrix.
"""

from collections.abc import Callable, Iterator
from math import prod
from typing import Any

import numpy as np

from xgpu._compiler.expression import call, compare
from xgpu._compiler.sweeps import full, reshape, stored
from xgpu._compiler.view import View
from xgpu._primitives.linalg.batches import in_parts
from xgpu._runtime.dtypes import UINT32, NDArray


class MatrixError(np.linalg.LinAlgError):
    """NumPy's error, with the number of the first matrix that fails."""


def first_failure(word: int) -> int:
    """The matrix of `a`, counted in C order, that a raised flag names."""
    return word ^ 0xFFFFFFFF


def watched(
    function: Callable[..., Any], a: View, *others: View, growth: int = 1
) -> tuple[View, ...]:
    """The results of `function(failed, a, *others)`, and a word for `first_failure`, or 0."""
    word: View | None = None
    done = 0

    def part(*views: View) -> Any:
        nonlocal word, done
        flag = full(a.target, (), 0, UINT32)
        result = function(flag, *views)
        if word is not None:
            first = call(
                "where", compare("iszero", flag), flag, call("subtract", flag, np.uint32(done))
            )
            flag = stored(a.target, call("maximum", word, first), ())
        word, done = flag, done + prod(views[0].shape[:-2])
        return result

    results = in_parts(part, a, *others, growth=growth)
    assert word is not None
    return (results, word) if isinstance(results, View) else (*results, word)


def spared(function: Callable[..., View], a: View, *others: View) -> View:
    """The result of `function(failed, a, *others)`, with NaN for each matrix of `a` that fails."""

    def part(batch: View, *views: View) -> View:
        marks = full(a.target, (prod(batch.shape[:-2]),), 0, UINT32)
        result = function(marks, batch, *views)
        ones = (1, 1) if result.ndim >= batch.ndim else (1,)
        good = compare("iszero", reshape(marks, (*batch.shape[:-2], *ones)))
        return stored(a.target, call("where", good, result, _nan(result.dtype)), result.shape)

    return in_parts(part, a, *others)


def _nan(dtype: np.dtype[Any]) -> Any:
    return dtype.type(complex(np.nan, np.nan) if dtype.kind == "c" else np.nan)


def _failing(probe: Callable[[NDArray], Any], batch: NDArray, start: int = 0) -> Iterator[int]:
    """NumPy does not say which matrices fail, so `probe` is tried on halves of the stack."""
    try:
        probe(batch)
        return
    except np.linalg.LinAlgError:
        middle = len(batch) // 2
    if middle:
        yield from _failing(probe, batch[:middle], start)
        yield from _failing(probe, batch[middle:], start + middle)
    else:
        yield start


def on_host(
    function: Callable[..., Any],
    probe: Callable[[NDArray], Any],
    spares: bool,
    a: NDArray,
    *others: NDArray,
) -> Any:
    """`function(a, *others)`. The first matrix that fails raises `MatrixError`, unless it `spares`.

    `probe` fails on the same matrices of `a` as `function`.
    """
    try:
        return function(a, *others)
    except np.linalg.LinAlgError:
        failing = _failing(probe, a.reshape(prod(a.shape[:-2]), *a.shape[-2:]))
    if not spares:
        raise MatrixError(next(failing, 0))
    marks = np.zeros((*a.shape[:-2], 1, 1), bool)
    marks.flat[list(failing)] = True
    results = function(np.where(marks, np.eye(a.shape[-1], dtype=a.dtype), a), *others)

    def filled(x: NDArray) -> NDArray:
        return np.where(marks if x.ndim >= a.ndim else marks[..., 0], _nan(x.dtype), x)

    return tuple(map(filled, results)) if isinstance(results, tuple) else filled(results)
