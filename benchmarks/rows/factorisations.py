"""LU, Cholesky, norms, and products of small pages."""

from collections.abc import Callable

import numpy as np

from benchmarks.row import Row, arrays

Inputs = Callable[[float], list[np.ndarray]]


def dominant(*shapes: tuple[int, ...], symmetric: bool = False, dtype: str = "float32") -> Inputs:
    """A well-conditioned first input: positive definite, or else in need of row exchanges."""

    def inputs(fraction: float) -> list[np.ndarray]:
        a, *others = arrays(*shapes, dtype=dtype)(fraction)
        n = a.shape[-1]
        diagonal = (12 + 4 * n**0.5) * np.eye(n, dtype=dtype)
        if symmetric:
            return [a + a.conj().mT + diagonal, *others]
        return [a + diagonal[np.random.default_rng(0).permutation(n)], *others]

    return inputs


def row(name: str, title: str, inputs: Inputs, target: float | None = None) -> Row:
    """The name starts with that of the function."""
    function = name.split("-")[0]
    return Row(name, title, inputs, lambda xp, *x: getattr(xp.linalg, function)(*x), target)


def pages_row(name: str, pages: int, n: int, target: float | None = None) -> Row:
    title, inputs = f"matmul of {pages:,} {n} x {n} pages", arrays(*[(pages, n, n)] * 2)
    return Row(name, title, inputs, lambda xp, a, b: a @ b, target, traffic=1.5)


TINY, SMALL, LARGE = (1_000_000, 4, 4), (50_000, 32, 32), (4096, 4096)

ROWS = [
    pages_row("pages-4", 1_000_000, 4, 10),
    pages_row("pages-3", 1_000_000, 3),
    pages_row("pages-32", 50_000, 32, 1),
    pages_row("pages-21", 50_000, 21),
    row("inv-4", "`inv` of 1,000,000 4 x 4 pages", dominant(TINY), 1.5),
    row("det-3", "`det` of 1,000,000 3 x 3 pages", dominant((1_000_000, 3, 3))),
    row("inv-6", "`inv` of 1,000,000 6 x 6 pages", dominant((1_000_000, 6, 6))),
    row("inv-32", "`inv` of 50,000 32 x 32 pages", dominant(SMALL)),
    row("cholesky-32", "`cholesky` of 50,000 32 x 32 pages", dominant(SMALL, symmetric=True)),
    row("cholesky", "`cholesky` 4096", dominant(LARGE, symmetric=True), 0.4),
    row("solve", "`solve` 4096 with 64 columns", dominant(LARGE, (4096, 64)), 0.4),
    row("solve-1024", "`solve` 1024 with one column", dominant((1024, 1024), (1024, 1))),
    row("solve-odd", "`solve` 3001 with one column", dominant((3001, 3001), (3001, 1))),
    row("inv-f64", "`inv` 2048, float64", dominant((2048, 2048), dtype="float64")),
    Row(
        "norm",
        "`vector_norm(a)`",
        arrays((2**26,)),
        lambda xp, a: xp.linalg.vector_norm(a),
        traffic=1,
    ),
]
