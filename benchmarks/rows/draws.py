"""Random numbers. No two libraries share a stream, so what must agree is the sample's moments."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from benchmarks.libraries import Library
from benchmarks.row import Row

COUNT = 2**26
# Fewer would leave the moments further apart than the tolerance.
LEAST_COUNT = 2**18


@cache
def generator(library: Library) -> Any:
    return library.xp.random.default_rng(0)


@cache
def torch_scalar(library: Library, value: float, dtype: str) -> Any:
    return library.put(np.full(1, value, dtype))


def normal(library: Library, count: int, dtype: str) -> Any:
    if library.name == "PyTorch":
        return torch_scalar(library, 0, dtype).new_empty(count).normal_()
    return generator(library).standard_normal(count, dtype=dtype)


def gamma(shape: float) -> Callable[[Library, int, str], Any]:
    def draw(library: Library, count: int, dtype: str) -> Any:
        if library.name == "PyTorch":
            import torch

            # What `torch.distributions.Gamma` calls, without its pass to scale the values.
            return torch._standard_gamma(torch_scalar(library, shape, dtype).expand(count))
        return generator(library).standard_gamma(shape, count, dtype=dtype)

    return draw


def moments(values: np.ndarray) -> list[np.ndarray]:
    return [np.array([values.mean(dtype=np.float64), values.std(dtype=np.float64)])]


def row(name: str, title: str, draw: Callable[..., Any], dtype: str, target: float | None) -> Row:
    return Row(
        name,
        f"{title}, 2^26, {dtype}",
        lambda fraction: [np.array(max(LEAST_COUNT, round(COUNT * fraction)))],
        lambda library, count: draw(library, int(count), dtype),
        target,
        summary=moments,
        tolerance=2e-2,
        takes_library=True,
    )


ROWS = [
    row("normal", "`standard_normal`", normal, "float32", 0.8),
    row("normal-f64", "`standard_normal`", normal, "float64", None),
    row("gamma", "`standard_gamma(2.5)`", gamma(2.5), "float32", 0.8),
    row("gamma-small", "`standard_gamma(0.5)`", gamma(0.5), "float32", None),
    row("gamma-f64", "`standard_gamma(2.5)`", gamma(2.5), "float64", None),
]
