"""Programs on two-dimensional grids."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.programs.common import device_of, extent, normal, uniform


def make_heat(scale: float) -> list[np.ndarray]:
    n = extent(2048, scale, 2)
    return [uniform(np.random.default_rng(0), 0, 1, n, n)]


def laplacian(u: Any) -> Any:
    return u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4.0 * u[1:-1, 1:-1]


def heat(xp: Any, start: Any) -> Any:
    u = xp.asarray(start, copy=True)
    for _ in range(100):
        lap = laplacian(u)
        u[1:-1, 1:-1] += 0.2 * lap
    return u - 0.5


def heat_jax(xp: Any, u: Any) -> Any:
    for _ in range(100):
        u = u.at[1:-1, 1:-1].add(0.2 * laplacian(u))
    return u - 0.5


def make_lattice_boltzmann(scale: float) -> list[np.ndarray]:
    n = extent(1024, scale, 2)
    y, x = np.mgrid[:n, :n] / n
    solid = ((x - 0.3) ** 2 + (y - 0.5) ** 2 < 0.01).astype(np.int32)
    return [(0.05 + 0.02 * np.sin(2 * np.pi * y)).astype(np.float32), solid]


def set_plane(f: Any, i: int, plane: Any) -> Any:
    f[i, ...] = plane
    return f


def lattice_boltzmann(
    xp: Any, speed: Any, solid: Any, store: Callable[[Any, int, Any], Any] = set_plane
) -> Any:
    """D2Q9, periodic, with bounce-back on a cylinder."""
    ex, ey = [0, 1, 0, -1, 0, 1, -1, -1, 1], [0, 0, 1, 0, -1, 1, 1, -1, -1]
    weights = [4 / 9] + [1 / 9] * 4 + [1 / 36] * 4
    cx, cy, w = (
        xp.asarray(c, dtype=xp.float32, device=device_of(speed))[:, None, None]
        for c in (ex, ey, weights)
    )
    opposite = xp.asarray([0, 3, 4, 1, 2, 7, 8, 5, 6], dtype=xp.int64, device=device_of(speed))
    wall = solid == 1

    def equilibrium(rho: Any, ux: Any, uy: Any) -> Any:
        cu = cx * ux + cy * uy
        return rho * w * (1 + 3 * cu + 4.5 * cu**2 - 1.5 * (ux**2 + uy**2))

    f = equilibrium(xp.ones_like(speed), speed, xp.zeros_like(speed))
    for _ in range(30):
        rho = xp.sum(f, axis=0)
        ux, uy = xp.sum(f * cx, axis=0) / rho, xp.sum(f * cy, axis=0) / rho
        f = xp.where(wall, xp.take(f, opposite, axis=0), f + (equilibrium(rho, ux, uy) - f) / 0.8)
        for i in range(9):
            f = store(f, i, xp.roll(f[i, ...], (ey[i], ex[i]), axis=(0, 1)))
    return xp.stack([ux, uy])


def lattice_boltzmann_jax(xp: Any, speed: Any, solid: Any) -> Any:
    return lattice_boltzmann(xp, speed, solid, lambda f, i, plane: f.at[i].set(plane))


def make_conjugate_gradient(scale: float) -> list[np.ndarray]:
    n = extent(2048, scale, 2)
    return [normal(np.random.default_rng(0), n, n)]


def conjugate_gradient(xp: Any, b: Any) -> Any:
    """A matrix-free screened Poisson solve, which reads the residual in every iteration."""

    def apply(a: Any) -> Any:
        out = 4.05 * a
        out[1:, :] -= a[:-1, :]
        out[:-1, :] -= a[1:, :]
        out[:, 1:] -= a[:, :-1]
        out[:, :-1] -= a[:, 1:]
        return out

    x, r, p = xp.zeros_like(b), xp.asarray(b, copy=True), xp.asarray(b, copy=True)
    rr = xp.sum(r * r)
    goal = 1e-10 * float(rr)
    for _ in range(300):
        ap = apply(p)
        alpha = rr / xp.sum(p * ap)
        x += alpha * p
        r -= alpha * ap
        new = xp.sum(r * r)
        if float(new) < goal:
            break
        p = r + (new / rr) * p
        rr = new
    return x


def make_mandelbrot(scale: float) -> list[np.ndarray]:
    n = extent(2048, scale, 2)
    return [np.linspace(-2, 0.6, n, dtype=np.float32), np.linspace(-1.3, 1.3, n, dtype=np.float32)]


def mandelbrot(xp: Any, xs: Any, ys: Any) -> Any:
    cr, ci = xp.meshgrid(xs, ys)
    zr, zi = xp.zeros_like(cr), xp.zeros_like(ci)
    count = xp.zeros(cr.shape, dtype=xp.int32, device=device_of(xs))
    for _ in range(50):
        inside = zr * zr + zi * zi <= 4.0
        zr, zi = (
            xp.where(inside, zr * zr - zi * zi + cr, zr),
            xp.where(inside, 2 * zr * zi + ci, zi),
        )
        count += xp.astype(inside, xp.int32)
    return xp.astype(count, xp.float32)


def make_image_pipeline(scale: float) -> list[np.ndarray]:
    n, rng = extent(2048, scale, 2, 32), np.random.default_rng(0)
    y, x = np.mgrid[:n, :n].astype(np.float32)
    pattern = 110 + 80 * np.sin(x / 7) * np.cos(y / 5)
    return [(pattern[..., None] + uniform(rng, 0, 50, n, n, 3)).astype(np.uint8)]


def image_pipeline(xp: Any, rgb: Any) -> Any:
    """Grey, 3 x 3 median, Gaussian blur, Sobel and a Harris response."""
    luma = xp.asarray([0.299, 0.587, 0.114], dtype=xp.float32, device=device_of(rgb))
    grey = xp.sum(xp.astype(rgb, xp.float32) / 255 * luma, axis=-1)
    rows, cols = grey.shape
    window = [grey[i : rows - 2 + i, j : cols - 2 + j] for i in range(3) for j in range(3)]
    median = xp.sort(xp.stack(window, axis=-1), axis=-1)[..., 4]
    taps = [math.comb(6, i) / 64 for i in range(7)]

    def blur(a: Any) -> Any:
        a = sum(t * a[i : a.shape[0] - 6 + i, :] for i, t in enumerate(taps))
        return sum(t * a[:, i : a.shape[1] - 6 + i] for i, t in enumerate(taps))

    g = blur(median)
    across, down = g[:, 2:] - g[:, :-2], g[2:, :] - g[:-2, :]
    gx = across[:-2, :] + 2 * across[1:-1, :] + across[2:, :]
    gy = down[:, :-2] + 2 * down[:, 1:-1] + down[:, 2:]
    xx, yy, xy = blur(gx * gx), blur(gy * gy), blur(gx * gy)
    return xx * yy - xy**2 - 0.05 * (xx + yy) ** 2
