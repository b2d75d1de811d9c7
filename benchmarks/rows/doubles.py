"""Float64, for `benchmarks.software` to time with and without the adapter's own."""

from typing import Any

from benchmarks.row import Row, arrays
from benchmarks.rows.factorisations import dominant

N = (2**25,)


def solve(xp: Any, a: Any, b: Any) -> Any:
    return xp.linalg.solve(a, b)


def row(name: str, title: str, inputs: Any, work: Any, traffic: float | None = None) -> Row:
    return Row(f"{name}-f64", f"{title}, float64", inputs, work, tolerance=1e-12, traffic=traffic)


def solve_row(pages: int, n: int) -> Row:
    inputs = dominant((pages, n, n), (pages, n, 1), dtype="float64")
    return row(f"solve-pages-{n}", f"`solve` of {pages:,} {n} x {n} pages", inputs, solve)


ROWS = [
    row("add", "`a + b`, 2^25", arrays(N, N, dtype="float64"), lambda xp, a, b: a + b, 1.5),
    row("sum", "`sum(a)`, 2^25", arrays(N, dtype="float64"), lambda xp, a: xp.sum(a), 1),
    row("exp", "`exp(a)`, 2^25", arrays(N, dtype="float64"), lambda xp, a: xp.exp(a), 2),
    row(
        "std",
        "`std` of the columns of 1,000,000 x 32",
        arrays((1_000_000, 32), dtype="float64"),
        lambda xp, a: xp.std(a, axis=0),
        1,
    ),
    solve_row(500_000, 4),
    solve_row(50_000, 16),
]
