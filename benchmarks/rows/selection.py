"""The few smallest elements of each row."""

from typing import Any

import numpy as np

from benchmarks.row import Row, arrays

COUNT = 10


def smallest(xp: Any, a: Any) -> tuple[Any, Any]:
    """The input, for the summary, and the columns. PyTorch has `topk` in place of a partition."""
    if hasattr(a, "topk"):
        return a, a.topk(COUNT, dim=1, largest=False, sorted=False).indices
    return a, xp.argpartition(a, COUNT - 1, axis=1)[:, :COUNT]


def chosen_values(a: np.ndarray, columns: np.ndarray) -> list[np.ndarray]:
    """The order of the columns is free, and so is the choice among equal elements."""
    return [np.sort(np.take_along_axis(a, columns, 1), 1)]


def row(name: str, shape: tuple[int, int], target: float | None = None) -> Row:
    title = f"`argpartition`, the {COUNT} smallest in {shape[0]:,} rows of {shape[1]:,}"
    return Row(name, title, arrays(shape), smallest, target, summary=chosen_values)


ROWS = [
    row("argpartition", (50_000, 1000), 0.8),
    row("argpartition-long", (1000, 50_000), 0.8),
    row("argpartition-short", (1_000_000, 100)),
]
