"""Sorts of particular keys, selection, searches, indices, counts at random, and thin products."""

from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.libraries import Library
from benchmarks.row import Row, arrays, normal
from benchmarks.rows import draws
from benchmarks.rows.statistics import native

N = 2**24


def operands(names: str) -> Callable[[float], list[np.ndarray]]:
    """v: float32. s: the same, sorted. d: float64. i: int64 below 1,000. p: a permutation."""

    def inputs(fraction: float) -> list[np.ndarray]:
        n, rng = max(1, round(N * fraction)), np.random.default_rng(0)
        makers: dict[str, Callable[[], np.ndarray]] = {
            "v": lambda: normal((n,)),
            "s": lambda: np.sort(normal((n,), seed=1)),
            "d": lambda: normal((n,), "float64"),
            "i": lambda: rng.integers(0, 1000, n),
            "p": lambda: rng.permutation(n),
        }
        return [makers[name]() for name in names]

    return inputs


def row(name: str, title: str, names: str, work: Callable[..., Any]) -> Row:
    """PyTorch spells these differently, so it is left out."""

    def natively(xp: Any, *given: Any) -> Any:
        return work(native(xp), *given)

    return Row(name, f"{title}, 2^24", operands(names), natively, too_slow=("PyTorch",))


def written(xp: Any, v: Any, p: Any) -> Any:
    out = xp.empty_like(v)
    out[p] = v
    return out


def added(xp: Any, v: Any, p: Any) -> Any:
    out = xp.zeros_like(v)
    xp.add.at(out, p, v)
    return out


def middle(xp: Any, v: Any) -> Any:
    return xp.partition(v, len(v) // 2)[len(v) // 2 :][:1]


def draw_row(name: str, *parameters: float) -> Row:
    def work(library: Library, count: np.ndarray) -> Any:
        return getattr(native(library.xp).random, name)(*parameters, int(count))

    return Row(
        f"random-{name}",
        f"`random.{name}`, 2^24",
        lambda fraction: [np.array(max(draws.LEAST_COUNT, round(N * fraction)))],
        work,
        summary=draws.moments,
        tolerance=2e-2,
        takes_library=True,
        too_slow=("PyTorch",),
    )


def product_row(name: str, a: tuple[int, int], b: tuple[int, int]) -> Row:
    title = f"matmul {a[0]} x {a[1]} x {b[1]}"
    return Row(f"matmul-{name}", title, arrays(a, b), lambda xp, a, b: a @ b)


ROWS = [
    # Adding 0 hides their range from xgpu, which would otherwise remember it.
    row("sort-narrow", "`sort` of int64 below 1,000", "i", lambda xp, i: xp.sort(i + 0)),
    row("lexsort", "`lexsort` of two int64 keys", "ip", lambda xp, *k: xp.lexsort(xp.stack(k))),
    row("isin", "`isin` of a narrow range", "p", lambda xp, p: xp.isin(p, p[::2])),
    row("median", "`median`", "v", lambda xp, v: xp.median(v)),
    row("median-f64", "`median`, float64", "d", lambda xp, d: xp.median(d)),
    row("percentile", "two percentiles", "v", lambda xp, v: xp.percentile(v, [25, 75])),
    row("partition-middle", "`partition` at the middle", "v", middle),
    row("searchsorted", "`searchsorted` in as many", "sv", lambda xp, s, v: xp.searchsorted(s, v)),
    row("gather", "`v[p]` for new indices", "vp", lambda xp, v, p: v[p + 0]),
    row("gather-wrapped", "`v[(p + 1) % n]`", "vp", lambda xp, v, p: v[(p + 1) % len(v)]),
    row("scatter", "`x[p] = v`", "vp", written),
    row("add-at-distinct", "`add.at` at distinct places", "vp", added),
    row("bincount", "`bincount` of 1,000 values", "i", lambda xp, i: xp.bincount(i)),
    draw_row("poisson", 4.0),
    draw_row("binomial", 20, 0.3),
    draw_row("beta", 2.0, 3.0),
    draw_row("permutation"),
    product_row("8-rows", (8, 4096), (4096, 4096)),
    product_row("16-columns", (2**20, 16), (16, 16)),
]
