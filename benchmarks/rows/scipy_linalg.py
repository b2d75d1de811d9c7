"""SciPy's linear algebra, each family at a small and a large size."""

from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.row import Row, arrays, normal


def _system(n: int) -> Callable[[float], list[np.ndarray]]:
    def inputs(fraction: float) -> list[np.ndarray]:
        (a,) = arrays((n, n))(fraction)
        return [a + len(a) * np.eye(len(a), dtype=a.dtype), normal((len(a), 8))]

    return inputs


def _tridiagonal(n: int) -> Callable[[float], list[np.ndarray]]:
    def inputs(fraction: float) -> list[np.ndarray]:
        ab, b = arrays((3, n), (n,))(fraction)
        return [ab + np.float32([[0], [10], [0]]), b]

    return inputs


def _lu(xp: Any, sp: Any, a: Any, b: Any) -> Any:
    return sp.linalg.lu(a, permute_l=True)


def _lu_solve(xp: Any, sp: Any, a: Any, b: Any) -> Any:
    return sp.linalg.lu_solve(sp.linalg.lu_factor(a), b)


def _toeplitz(xp: Any, sp: Any, c: Any) -> Any:
    return sp.linalg.toeplitz(c)


def _solve_banded(xp: Any, sp: Any, ab: Any, b: Any) -> Any:
    return sp.linalg.solve_banded((1, 1), ab, b)


def _row(work: Callable[..., Any], size: str, n: int, inputs: Any, *left_out: str) -> Row:
    name = work.__name__[1:]
    title = f"scipy.linalg.{name}, order {n:,}"
    return Row(
        f"scipy-{name}-{size}", title, inputs, work, 0.5, too_slow=left_out, takes_scipy=True
    )


ROWS = [
    row
    for size, n, length in [("small", 256, 1 << 15), ("large", 4096, 1 << 22)]
    for row in [
        _row(_lu, size, n, _system(n)),
        _row(_lu_solve, size, n, _system(n)),
        _row(_toeplitz, size, n, arrays((n,))),
        # CuPy has no banded solver.
        _row(_solve_banded, size, length, _tridiagonal(length), "CuPy"),
    ]
]
