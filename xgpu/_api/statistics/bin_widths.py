"""The rules by which a histogram chooses the width of its bins. Each reads one number."""

from collections.abc import Callable
from math import log2, pi, sqrt
from typing import TypeAlias

from xgpu._api.array import Array
from xgpu._api.manipulation.concatenation import stack
from xgpu._api.statistics import reductions
from xgpu._api.statistics.quantiles import percentile

Counter: TypeAlias = Callable[[int], Array]
"""From a number of even bins to the counts in them."""


def _span(x: Array) -> float:
    low, high = stack([reductions.min(x), reductions.max(x)]).tolist()
    return float(high - low)


def _freedman_diaconis(x: Array, _: Counter) -> float:
    low, high = percentile(x, [25, 75]).tolist()
    return 2 * (high - low) * x.size ** (-1 / 3)


def _automatic(x: Array, counts: Counter) -> float:
    """Outliers would make Freedman and Diaconis's bins countless, so their width has a floor."""
    span = _span(x)
    robust = max(_freedman_diaconis(x, counts), span / sqrt(x.size) / 2)
    return min(robust, span / (log2(x.size) + 1))


def _doane(x: Array, _: Counter) -> float:
    n = x.size
    if n <= 2 or not (sigma := float(reductions.std(x))) > 0:
        return 0.0
    skewness = float(reductions.mean(((x - reductions.mean(x)) / sigma) ** 3))
    noise = sqrt(6 * (n - 2) / ((n + 1) * (n + 3)))
    return _span(x) / (1 + log2(n) + log2(1 + abs(skewness) / noise))


def _stone(x: Array, counts: Counter) -> float:
    """The width with the least cross-validated error, among up to max(100, sqrt(n)) bins."""
    n, span = x.size, _span(x)
    if n <= 1 or span == 0:
        return 0.0
    tried = range(1, max(100, int(sqrt(n))) + 1)
    squares = stack([reductions.sum(counts(bins) ** 2) for bins in tried]).tolist()
    return span / min(tried, key=lambda bins: (2 - (n + 1) * squares[bins - 1] / n**2) * bins)


RULES: dict[str, Callable[[Array, Counter], float]] = {
    "auto": _automatic,
    "doane": _doane,
    "fd": _freedman_diaconis,
    "rice": lambda x, _: _span(x) / (2 * x.size ** (1 / 3)),
    "scott": lambda x, _: (24 * sqrt(pi) / x.size) ** (1 / 3) * float(reductions.std(x)),
    "sqrt": lambda x, _: _span(x) / sqrt(x.size),
    "stone": _stone,
    "sturges": lambda x, _: _span(x) / (log2(x.size) + 1),
}
