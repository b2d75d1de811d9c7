"""Searches for neighbours with the building of their tree, distances, and interpolation."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks.row import Row


def _points(count: int, dimensions: int, seed: int = 0) -> np.ndarray:
    return np.random.default_rng(seed).random((max(32, count), dimensions))


def _clouds(dimensions: int, count: int) -> list[np.ndarray]:
    return [_points(count, dimensions, seed) for seed in (0, 1)]


def _clusters(count: int) -> list[np.ndarray]:
    centres = _points(100, 3, 2)
    return [np.resize(centres, x.shape) + x / 1000 for x in _clouds(3, count)]


def _sides(dimensions: int, count: int) -> list[np.ndarray]:
    """Their distances are a hundred for each of `count`."""
    return _clouds(dimensions, round(10 * count**0.5))


def _volume(count: int) -> list[np.ndarray]:
    side = max(2, round(count ** (1 / 3)))
    return [
        np.linspace(0, 1, side) ** 2,
        _points(side**2, side)[: side**2].reshape((side,) * 3),
        _points(10 * count, 3),
    ]


def _curve(count: int) -> list[np.ndarray]:
    x = np.linspace(0, 1, max(8, count // 1000)) ** 2
    return [x, np.sin(20 * x), _points(10 * count, 1)[:, 0]]


def _nearest(xp: Any, sp: Any, data: Any, queries: Any) -> Any:
    return sp.spatial.KDTree(data).query(queries, 8)[0]


def _within(xp: Any, sp: Any, data: Any, queries: Any) -> Any:
    radius = (8 / len(data)) ** (1 / 3)
    return sp.spatial.KDTree(data).query_ball_point(queries, radius, return_length=True)


def _cdist(xp: Any, sp: Any, a: Any, b: Any) -> Any:
    return sp.spatial.distance.cdist(a, b)


def _on_grid(method: str, xp: Any, sp: Any, axis: Any, values: Any, at: Any) -> Any:
    return sp.interpolate.RegularGridInterpolator((axis,) * 3, values, method, bounds_error=False)(
        at
    )


def _spline(name: str, xp: Any, sp: Any, x: Any, y: Any, at: Any) -> Any:
    return getattr(sp.interpolate, name)(x, y)(at)


_Family = tuple[str, Callable[[int], list[np.ndarray]], Callable[..., Any], float]
_FAMILIES: dict[str, _Family] = {
    "neighbours": ("8 neighbours in 3 dimensions", partial(_clouds, 3), _nearest, 2),
    "neighbours-plane": ("8 neighbours in 2 dimensions", partial(_clouds, 2), _nearest, 2),
    "neighbours-clusters": ("8 neighbours in clusters", _clusters, _nearest, 2),
    "neighbours-scan": ("8 neighbours in 64 dimensions", partial(_sides, 64), _nearest, 2),
    "ball": ("counts of neighbours in a ball", partial(_clouds, 3), _within, 2),
    "cdist": ("cdist in 3 dimensions", partial(_sides, 3), _cdist, 0.9),
    "cdist-deep": ("cdist in 128 dimensions", partial(_sides, 128), _cdist, 0.5),
    "grid-linear": ("linear interpolation in a volume", _volume, partial(_on_grid, "linear"), 1),
    "grid-nearest": ("nearest values in a volume", _volume, partial(_on_grid, "nearest"), 1),
    "cubic-spline": (
        "CubicSpline, fitted and evaluated",
        _curve,
        partial(_spline, "CubicSpline"),
        1,
    ),
    "bspline": (
        "a cubic B-spline, fitted and evaluated",
        _curve,
        partial(_spline, "make_interp_spline"),
        1,
    ),
}


def _inputs(
    make: Callable[[int], list[np.ndarray]], count: int, fraction: float
) -> list[np.ndarray]:
    return make(max(1, round(count * fraction)))


ROWS = [
    Row(
        f"scipy-{family}-{size}",
        f"{title}, {size}",
        partial(_inputs, make, count),
        work,
        target,
        tolerance=1e-5,
        # CuPy has `cdist` only through cuVS, which is not among the peers.
        too_slow=("CuPy",) * family.startswith("cdist"),
        takes_scipy=True,
    )
    for family, (title, make, work, target) in _FAMILIES.items()
    for size, count in {"small": 10_000, "large": 1_000_000}.items()
]
