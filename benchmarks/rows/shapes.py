"""Loops whose arrays have a new shape at each turn."""

from typing import Any

from benchmarks.row import Row, arrays


def covariance(xp: Any, data: Any) -> Any:
    count = data.shape[1]
    result = xp.zeros((count, count), dtype=data.dtype)
    for i in range(count):
        result[i:, i] = result[i, i:] = data[:, i] @ data[:, i:] / data.shape[0]
    return result


def substitution(xp: Any, lower: Any, b: Any) -> Any:
    count = b.shape[0]
    x = xp.zeros_like(b)
    for i in range(count):
        x[i] = (b[i] - lower[i, :i] @ x[:i]) / count
    return x


def ragged_batches(xp: Any, x: Any, weights: Any) -> Any:
    total = xp.zeros_like(weights)
    for turn in range(500):
        batch = x[: 1 + turn * 7919 % x.shape[0]]
        total += xp.mean(xp.tanh(batch * weights + 1), axis=0)
    return total


def survivors(xp: Any, x: Any) -> Any:
    for turn in range(200):
        x = x[xp.abs(x) > turn / 200]
        x = xp.concat([x[1:], x[:1]])
    return xp.cumulative_sum(xp.abs(x))


ROWS = [
    Row(
        "shapes-covariance",
        "a covariance column by column, 1,800 x 1,400",
        arrays((1800, 1400)),
        covariance,
        target=1,
    ),
    Row(
        "shapes-substitution",
        "forward substitution, 4,000 rows",
        arrays((4000, 4000), (4000,)),
        substitution,
        target=1,
    ),
    Row(
        "shapes-ragged",
        "500 batches of up to 20,000 x 64, each of its own length",
        arrays((20_000, 64), (64,)),
        ragged_batches,
        target=1,
    ),
    Row(
        "shapes-survivors",
        "200 selections from an array that shrinks, of 1,000,000",
        arrays((1_000_000,)),
        survivors,
    ),
]
