"""What the programs share: their sizes, their random inputs and their device."""

from typing import Any

import numpy as np


def extent(full: int, scale: float, dims: int = 1, least: int = 8) -> int:
    """One of `dims` extents that together shrink the data to `scale`."""
    return max(least, round(full * scale ** (1 / dims)))


def normal(rng: np.random.Generator, *shape: int) -> np.ndarray:
    return rng.standard_normal(shape, dtype=np.float32)


def uniform(rng: np.random.Generator, low: float, high: float, *shape: int) -> np.ndarray:
    return rng.random(shape, dtype=np.float32) * np.float32(high - low) + np.float32(low)


def device_of(x: Any) -> Any:
    """An array that `jax.jit` is tracing has no device."""
    return getattr(x, "device", None)
