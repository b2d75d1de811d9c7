"""Programs on fluids: two solvers of flow, and an equation of state."""

import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.programs.common import extent, normal

DEGREE = 7


def make_turbulence(scale: float) -> list[np.ndarray]:
    n = 1 << round(math.log2(extent(1024, scale, 2, 16)))
    waves = np.fft.fftfreq(n, 1 / n).astype(np.float32)
    return [normal(np.random.default_rng(0), n, n), waves[:, None], abs(waves[: n // 2 + 1])]


def turbulence(xp: Any, start: Any, ky: Any, kx: Any) -> Any:
    """Vorticity in a periodic square: pseudo-spectral, with the midpoint rule and the 2/3 rule."""
    n, squares = start.shape[0], kx**2 + ky**2
    kept = xp.astype((kx < n / 3) & (xp.abs(ky) < n / 3) & (squares > 0), xp.float32)
    inverse = kept / (squares + 1e-9)
    dt, viscosity = 0.02, 20 / n**2

    def rate(w: Any) -> Any:
        psi = w * inverse
        parts = 1j * ky * psi, -1j * kx * psi, 1j * kx * w, 1j * ky * w
        u, v, wx, wy = (xp.fft.irfftn(part, s=(n, n), axes=(0, 1)) for part in parts)
        return -kept * xp.fft.rfftn(u * wx + v * wy) - viscosity * squares * w

    w = kept * xp.fft.rfftn(start)
    for _ in range(10):
        w = w + dt * rate(w + 0.5 * dt * rate(w))
    return xp.fft.irfftn(w, s=(n, n), axes=(0, 1))


def make_cavity(scale: float) -> list[np.ndarray]:
    n = extent(1024, scale, 2)
    return list(0.1 * normal(np.random.default_rng(0), 2, n, n))


def set_part(a: Any, key: Any, value: Any) -> Any:
    a[key] = value
    return a


def cavity(xp: Any, u: Any, v: Any, store: Callable[[Any, Any, Any], Any] = set_part) -> Any:
    """Flow under a moving lid, on unit cells. Each update ends by writing four borders."""
    at, dt, viscosity = np.s_, 0.1, 0.5
    inside, borders = at[1:-1, 1:-1], (at[:, 0], at[:, -1], at[0, :], at[-1, :])
    beside = at[:, 1], at[:, -2], at[1, :], at[-2, :]

    def dx(a: Any) -> Any:
        return 0.5 * (a[1:-1, 2:] - a[1:-1, :-2])

    def dy(a: Any) -> Any:
        return 0.5 * (a[2:, 1:-1] - a[:-2, 1:-1])

    def around(a: Any) -> Any:
        return a[1:-1, 2:] + a[1:-1, :-2] + a[2:, 1:-1] + a[:-2, 1:-1]

    def moved(a: Any, push: Any) -> Any:
        spread = viscosity * (around(a) - 4 * a[inside])
        return a[inside] + dt * (spread - u[inside] * dx(a) - v[inside] * dy(a) - push)

    u, v, p = u + 0, v + 0, xp.zeros_like(u)
    for _ in range(10):
        source = (dx(u) + dy(v)) / dt - dx(u) ** 2 - 2 * dy(u) * dx(v) - dy(v) ** 2
        for _ in range(10):
            p = store(p, inside, 0.25 * (around(p) - source))
            for border, neighbour in zip(borders, beside, strict=True):
                p = store(p, border, p[neighbour])
        new_u, new_v = moved(u, dx(p)), moved(v, dy(p))
        u, v = store(u, inside, new_u), store(v, inside, new_v)
        for border in borders:
            u, v = store(u, border, float(border is borders[-1])), store(v, border, 0.0)
    return xp.stack([u, v])


def cavity_jax(xp: Any, u: Any, v: Any) -> Any:
    return cavity(xp, u, v, lambda a, key, value: a.at[key].set(value))


def make_seawater(scale: float) -> list[np.ndarray]:
    rng, n = np.random.default_rng(0), extent(1 << 22, scale)
    return [rng.uniform(low, high, n) for low, high in ((30, 40), (0, 30), (0, 5000))]


def seawater(xp: Any, salinity: Any, temperature: Any, pressure: Any) -> Any:
    """A speed of sound from a made-up polynomial for the volume: 700 operations in float64."""
    s, t, p = xp.sqrt(salinity / 40 + 0.6), temperature / 40, pressure / 1e4
    powers = [[1.0, *itertools.accumulate([x] * DEGREE, xp.multiply)] for x in (s, t, p)]
    volume, slope = 1.0, 1.0
    for i, j, k in itertools.product(range(DEGREE + 1), repeat=3):
        if 0 < i + j + k <= DEGREE:
            term = math.cos(i + 2 * j + 3 * k) / 200 * powers[0][i] * powers[1][j]
            volume = volume + term * powers[2][k]
            if k:
                slope = slope + k * term * powers[2][k - 1]
    return volume / xp.sqrt(slope)
