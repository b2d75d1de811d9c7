"""The iterative solvers, each to its default tolerance, with 10^4 unknowns and with 10^6."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks.row import Row, normal

_UNKNOWNS = {"small": 10**4, "large": 10**6}
_PAIRS = 6


def _diffusion(unknowns: int, drift: float, fraction: float) -> list[np.ndarray]:
    """The CSR arrays of five points on a periodic grid, and a right side of length 1.

    A few heavy nodes set the largest eigenvalues apart, so that all libraries find the same ones.
    """
    side = max(8, round((unknowns * fraction) ** 0.5))
    grid, n = np.arange(side * side).reshape(side, side), side * side
    columns = np.stack([grid, *[np.roll(grid, s, axis) for s in (-1, 1) for axis in (0, 1)]], -1)
    values = np.tile(np.float32([4.1, -1 - drift, -1, -1 + drift, -1]), (n, 1))
    values[:, 0] += abs(normal((n,), seed=2)) / 4
    values[:: n // 12, 0] += np.linspace(4, 7, len(values[:: n // 12]))
    order = np.argsort(columns := columns.reshape(n, 5))
    data, indices = [np.take_along_axis(x, order, 1).ravel() for x in (values, columns)]
    b = normal((n,), seed=1)
    return [data, indices.astype(np.int32), np.arange(n + 1, dtype=np.int32) * 5, b / n**0.5]


def _assembled(xp: Any, sp: Any, data: Any, indices: Any, indptr: Any, b: Any) -> tuple[Any, ...]:
    matrix = sp.sparse.csr_matrix((data, indices, indptr), shape=(len(b), len(b)))
    return getattr(sp, "sparse.linalg"), matrix, b


def _solution(xp: Any, sp: Any, linalg: Any, a: Any, b: Any, name: str) -> Any:
    return getattr(linalg, name)(a, b)[0].astype(b.dtype, copy=False)


def _eigenvalues(xp: Any, sp: Any, linalg: Any, a: Any, b: Any) -> Any:
    return xp.sort(linalg.eigsh(a, _PAIRS, which="LA")[0])


def _singular_values(xp: Any, sp: Any, linalg: Any, a: Any, b: Any) -> Any:
    return xp.sort(linalg.svds(a, _PAIRS)[1])


def _by_blocks(xp: Any, sp: Any, linalg: Any, a: Any, b: Any) -> Any:
    guesses = xp.stack([xp.roll(b, 7 * shift) for shift in range(_PAIRS)], axis=1)
    return xp.sort(linalg.lobpcg(a, guesses, tol=1e-3, maxiter=200)[0])


def _rows(name: str, work: Callable[..., Any], drift: float = 0, **options: Any) -> list[Row]:
    """The libraries may stop at different steps, and so agree only to the solver's tolerance."""
    options |= {"tolerance": 1e-2, "takes_scipy": True, "prepare": _assembled}
    return [
        Row(
            f"scipy-{name}-{size}",
            f"sparse: {name}, {unknowns:,} unknowns",
            partial(_diffusion, unknowns, drift),
            work,
            1,
            **options,
        )
        for size, unknowns in _UNKNOWNS.items()
    ]


ROWS = [
    *_rows("cg", partial(_solution, name="cg")),
    *_rows("minres", partial(_solution, name="minres")),
    *_rows("gmres", partial(_solution, name="gmres"), 0.3),
    *_rows("lsmr", partial(_solution, name="lsmr"), 0.3),
    # Not every release of CuPy has the first, and its function of the second name is a direct one.
    *_rows("bicgstab", partial(_solution, name="bicgstab"), 0.3, too_slow=("CuPy",)),
    *_rows("lsqr", partial(_solution, name="lsqr"), 0.3, too_slow=("CuPy",)),
    *_rows("eigsh", _eigenvalues),
    *_rows("svds", _singular_values, 0.3),
    *_rows("lobpcg", _by_blocks),
]
