"""Scans, sorts, and what is built on them."""

from typing import Any

import numpy as np

from benchmarks.row import Row, arrays, normal

N = (2**26,)
X = (1_000_000, 100)


def labels(fraction: float) -> list[np.ndarray]:
    """2^24 integers with a few thousand distinct values."""
    return [np.abs(normal((max(1, round(2**24 * fraction)),)) * 1000).astype(np.int32)]


def sum_row(name: str, title: str, shape: tuple[int, ...], axis: int, target: float | None) -> Row:
    def work(xp: Any, a: Any) -> Any:
        return xp.cumulative_sum(a, axis=axis)

    # NumPy adds float32 one element after another, and drifts.
    return Row(name, title, arrays(shape), work, target, tolerance=1e-3, traffic=2)


def sort(xp: Any, a: Any) -> Any:
    return xp.sort(a, stable=True)


def unique_counts(xp: Any, a: Any) -> Any:
    return xp.unique_counts(a)


def argsort(xp: Any, a: Any) -> Any:
    return xp.argsort(a, stable=True)


ROWS = [
    sum_row("cumsum", "`cumulative_sum`, 2^26", N, 0, 0.8),
    sum_row("cumsum-axis0", "`cumulative_sum` of X over axis 0", X, 0, None),
    sum_row("cumsum-axis1", "`cumulative_sum` of X over axis 1", X, 1, None),
    Row("sort", "`sort`, 2^26", arrays(N), sort, 0.5),
    Row("sort-f64", "`sort`, 2^24, float64", arrays((2**24,), dtype="float64"), sort),
    Row("sort-small", "`sort`, 100,003", arrays((100_003,)), sort),
    Row("sort-rows", "`sort` of the rows of X", arrays(X), sort),
    Row("sort-rows-1000", "`sort`, 50,000 rows of 1,000", arrays((50_000, 1000)), sort),
    Row("argsort", "`argsort`, 2^26", arrays(N), argsort),
    # Under the baseline profile, these span more buffers than a kernel can bind.
    Row("argsort-rows", "`argsort`, 2,048 rows of 20,000", arrays((2048, 20_000)), argsort),
    Row("mask", "`a[a > 0]`, 2^26", arrays(N), lambda xp, a: a[a > 0]),
    Row("unique", "`unique_counts`, 2^24 int32", labels, unique_counts, 0.8),
    Row("unique-floats", "`unique_counts`, 2^24 float32", arrays((2**24,)), unique_counts),
]
