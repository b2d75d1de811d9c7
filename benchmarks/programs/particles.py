"""Programs that follow many bodies or paths."""

import math
from typing import Any

import numpy as np

from benchmarks.programs.common import extent, normal, uniform


def make_nbody(scale: float) -> list[np.ndarray]:
    n, rng = extent(4096, scale, 2), np.random.default_rng(0)
    return [normal(rng, n, 3), 0.1 * normal(rng, n, 3), uniform(rng, 0.5 / n, 1.5 / n, n)]


def nbody(xp: Any, pos: Any, vel: Any, mass: Any) -> Any:
    for _ in range(10):
        d = pos[None, :, :] - pos[:, None, :]
        inverse_cube = (xp.sum(d**2, axis=-1) + 0.01) ** -1.5
        acc = xp.sum(d * (mass * inverse_cube)[:, :, None], axis=1)
        vel = vel + 0.05 * acc
        pos = pos + 0.05 * vel
    return vel


def make_monte_carlo(scale: float) -> list[np.ndarray]:
    return [
        normal(np.random.default_rng(0), extent(250_000, scale, least=64), 252),
        np.linspace(80, 120, 21, dtype=np.float32),
    ]


def monte_carlo(xp: Any, shocks: Any, strikes: Any) -> Any:
    """Asian and lookback options over geometric Brownian paths."""
    dt, rate, results = 1 / shocks.shape[1], 0.03, []
    for vol in (0.1, 0.2, 0.3, 0.4):
        steps = (rate - 0.5 * vol**2) * dt + vol * math.sqrt(dt) * shocks
        paths = 100 * xp.exp(xp.cumulative_sum(steps, axis=1))
        for level in (xp.mean(paths, axis=1), xp.max(paths, axis=1), 200 - xp.min(paths, axis=1)):
            payoff = xp.clip(level[:, None] - strikes, min=0.0)
            results.append(math.exp(-rate) * xp.mean(payoff, axis=0))
    return xp.stack(results)
