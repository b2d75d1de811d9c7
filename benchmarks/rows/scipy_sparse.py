"""Sparse products, PageRank, assembly and components, with 10^4 entries and with 10^7."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks.row import Row, normal

_ENTRIES = {"small": 10**4, "large": 10**7}
_DEGREE = 10
_DAMPING, _STEPS = 0.85, 30

_Edges = Callable[[int], tuple[int, np.ndarray, np.ndarray]]
"""From a count of entries: the order of a square matrix, and the rows and the columns."""


def _stencil(entries: int) -> tuple[int, np.ndarray, np.ndarray]:
    """Five points on a periodic grid."""
    side = max(3, int(np.ceil((entries / 5) ** 0.5)))
    grid = np.arange(side * side).reshape(side, side)
    around = [grid, *[np.roll(grid, step, axis) for step in (-1, 1) for axis in (0, 1)]]
    return grid.size, grid.ravel().repeat(5), np.stack(around, -1).ravel()


def _uniform(entries: int, degree: int = _DEGREE) -> tuple[int, np.ndarray, np.ndarray]:
    order = max(2, entries // degree)
    rows, cols = np.random.default_rng(0).integers(order, size=(2, entries + entries // 100))
    return order, rows, cols


def _power_law(entries: int) -> tuple[int, np.ndarray, np.ndarray]:
    """The k-th longest row has about 1 / k of the entries of the longest."""
    order, rng = max(2, entries // _DEGREE), np.random.default_rng(0)
    count = entries + entries // 10
    ranks = (order ** rng.random(count)).astype(int) - 1
    return order, rng.permutation(order)[ranks], rng.integers(order, size=count)


def _crowded(entries: int) -> tuple[int, np.ndarray, np.ndarray]:
    """A tenth of the entries, 100 to a row. Its square has as many terms as a uniform one's."""
    return _uniform(entries // 10, 100)


def _triplets(edges: _Edges, entries: int, columns: int, fraction: float) -> list[np.ndarray]:
    """Positive values, their rows and their columns, and a dense operand."""
    order, rows, cols = edges(max(1, round(entries * fraction)))
    x = normal((order, columns) if columns else (order,), seed=1)
    return [abs(normal(rows.shape)) + 1, rows.astype(np.int32), cols.astype(np.int32), x]


def _assembled(xp: Any, sp: Any, values: Any, rows: Any, cols: Any, x: Any) -> tuple[Any, Any]:
    return sp.sparse.coo_matrix((values, (rows, cols)), shape=(len(x), len(x))).tocsr(), x


def _assembly(*arguments: Any) -> Any:
    return _assembled(*arguments)[0].data


def _pagerank(xp: Any, sp: Any, links: Any, x: Any) -> Any:
    """Entry (i, j) is the weight of a link from j to i."""
    order = len(x)
    rank = xp.full(order, 1 / order, dtype=x.dtype)
    leaving = links.T @ xp.ones_like(x)
    is_end = leaving == 0
    share = _DAMPING / xp.where(is_end, 1, leaving)
    for _ in range(_STEPS):
        stranded = xp.sum(rank * is_end)
        rank = links @ (rank * share) + (1 - _DAMPING + _DAMPING * stranded) / order
    return rank


def _components(xp: Any, sp: Any, graph: Any, x: Any) -> Any:
    return getattr(sp, "sparse.csgraph").connected_components(graph)[1]


def _times(xp: Any, sp: Any, a: Any, x: Any) -> Any:
    return a @ x


def _square(xp: Any, sp: Any, a: Any, x: Any) -> Any:
    return (a @ a).data


def _transposed_times(xp: Any, sp: Any, a: Any, x: Any) -> Any:
    return a.T @ x


def _rows(
    family: str, title: str, edges: _Edges, work: Any, target: float, columns: int = 0, **more: Any
) -> list[Row]:
    options: dict[str, Any] = {"prepare": _assembled, "takes_scipy": True} | more
    return [
        Row(
            f"scipy-{family}-{size}",
            f"sparse: {title}, {entries:,} entries",
            partial(_triplets, edges, entries, columns),
            work,
            target,
            **options,
        )
        for size, entries in _ENTRIES.items()
    ]


# One giant component, and many small ones.
_THIN = partial(_uniform, degree=2)
# SciPy leaves the rows of a product unsorted.
_IN_ANY_ORDER: dict[str, Any] = {"summary": lambda values: [np.sort(values)]}

ROWS = [
    *_rows("spmv-stencil", "stencil @ vector", _stencil, _times, 0.9),
    *_rows("spmv-uniform", "uniform @ vector", _uniform, _times, 0.9),
    *_rows("spmv-power", "power law @ vector", _power_law, _times, 0.9),
    *_rows("spmv-transposed", "transposed power law @ vector", _power_law, _transposed_times, 0.9),
    *_rows("spmm-4", "stencil @ 4 columns", _stencil, _times, 0.8, 4),
    *_rows("spmm-64", "power law @ 64 columns", _power_law, _times, 0.8, 64),
    *_rows("spgemm-stencil", "stencil squared", _stencil, _square, 0.5, **_IN_ANY_ORDER),
    *_rows("spgemm-uniform", "uniform squared", _uniform, _square, 0.5, **_IN_ANY_ORDER),
    *_rows("spgemm-power", "power law squared", _power_law, _square, 0.5, **_IN_ANY_ORDER),
    *_rows("spgemm-crowded", "long rows squared", _crowded, _square, 0.5, **_IN_ANY_ORDER),
    *_rows("pagerank", f"PageRank, {_STEPS} steps", _power_law, _pagerank, 2),
    *_rows("coo-to-csr", "COO to CSR", _uniform, _assembly, 0.9, prepare=None),
    # CuPy leaves this to cuGraph.
    *_rows("components", "connected components", _THIN, _components, 1, too_slow=("CuPy",)),
]
