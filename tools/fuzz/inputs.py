"""The functions that the written programs call."""

from typing import Any

import numpy as np

Shape = tuple[int, ...]


def data(seed: int, shape: Shape, dtype: str, special: bool = False) -> np.ndarray:
    """Small whole numbers, whose sums are exact. `special` adds a few extreme values."""
    rng, kind = np.random.default_rng(seed), np.dtype(dtype).kind
    a = rng.integers(0 if kind in "ub" else -4, 2 if kind == "b" else 5, shape)
    a = np.array(a + 1j * rng.integers(-3, 4, shape) if kind == "c" else a).astype(dtype)
    if special and kind in "fiu" and a.size:
        if kind == "f":
            odd = np.array([np.nan, np.inf, -np.inf, -0.0, 0.5], dtype)
        else:
            info = np.iinfo(dtype)
            odd = np.array([info.min, info.max, info.max - 1], dtype)
        a.reshape(-1)[rng.integers(0, a.size, 3)] = odd[rng.integers(0, len(odd), 3)]
    return a


def index(seed: int, shape: Shape, extent: int, dtype: str) -> np.ndarray:
    least = 0 if dtype.startswith("u") else -extent
    return np.random.default_rng(seed).integers(least, extent, shape).astype(dtype)


def pages(seed: int, shape: Shape, dtype: str, singular: bool) -> np.ndarray:
    """Positive definite matrices. `singular` makes one of them zero."""
    a, n = data(seed, shape, dtype), shape[-1]
    a = a @ a.conj().mT + 8 * n * np.eye(n, dtype=dtype)
    if singular:
        a.reshape(-1, n, n)[seed % max(1, a.size // n**2)] = 0
    return a


def stencil(y: Any, shifts: list[int]) -> Any:
    for k in shifts:
        y = y[k:] - y[:-k]
    return y


def visit(x: Any, times: int, writes: bool) -> None:
    """A loop over elements, which is long enough to move them to the host. It swaps, or reads."""
    for turn in range(times):
        i, j = (tuple([(turn + k) * 7 % n for n in x.shape]) for k in (0, 1))
        first, second = x[i], x[j]
        if writes:
            x[i], x[j] = second, first
