"""NumPy's histograms, interpolation, convolution, covariance and `add.at`.

PyTorch spells some of them differently, and composes `interp`, which it lacks.
"""

import importlib
from typing import Any

import numpy as np

from benchmarks.row import Row, arrays, normal

N = (2**24,)
KNOTS = 1000
SLOTS = 4096


def native(xp: Any) -> Any:
    """The library itself, behind a namespace of array-api-compat."""
    return importlib.import_module(xp.__name__.removeprefix("array_api_compat."))


def histogram(xp: Any, a: Any) -> Any:
    library = native(xp)
    if library.__name__ == "torch":
        return library.histc(a, 128, -4, 4)
    return library.histogram(a, 128, (-4, 4))[0]


def samples(fraction: float) -> list[np.ndarray]:
    """In float64, which is what NumPy and CuPy give whatever they get."""
    knots = np.sinh(np.linspace(-2.5, 2.5, KNOTS))
    return [*arrays(N, dtype="float64")(fraction), knots, normal((KNOTS,), "float64", 1)]


def interp(xp: Any, x: Any, knots: Any, heights: Any) -> Any:
    library = native(xp)
    if library.__name__ != "torch":
        return library.interp(x, knots, heights)
    index = (library.searchsorted(knots, x) - 1).clamp(0, KNOTS - 2)
    share = ((x - knots[index]) / knots.diff()[index]).clamp(0, 1)
    return library.lerp(heights[index], heights[index + 1], share)


def convolve(xp: Any, a: Any, v: Any) -> Any:
    library = native(xp)
    if library.__name__ != "torch":
        return library.convolve(a, v)
    # Unlike its matrix products, PyTorch's convolutions use TF32 unless told not to.
    with library.backends.cudnn.flags(enabled=True, allow_tf32=False):
        taps = v.flip(0)[None, None]
        return library.nn.functional.conv1d(a[None, None], taps, padding=len(v) - 1)[0, 0]


def convolution_row(taps: int) -> Row:
    def inputs(fraction: float) -> list[np.ndarray]:
        return [*arrays(N)(fraction), normal((taps,), seed=1)]

    return Row(f"convolve-{taps}", f"`convolve`, 2^24 by {taps:,}", inputs, convolve, 0.8)


def cov(xp: Any, x: Any) -> Any:
    library = native(xp)
    return library.cov(x.T) if library.__name__ == "torch" else library.cov(x.T, dtype=x.dtype)


def contributions(fraction: float) -> list[np.ndarray]:
    (values,) = arrays(N)(fraction)
    return [np.random.default_rng(0).integers(0, SLOTS, values.size), values]


def add_at(xp: Any, indices: Any, values: Any) -> Any:
    library, totals = native(xp), xp.zeros(SLOTS, dtype=values.dtype, device=values.device)
    if library.__name__ == "torch":
        return totals.index_add_(0, indices, values)
    library.add.at(totals, indices, values)
    return totals


ROWS = [
    Row("histogram", "`histogram`, 2^26 in 128 bins", arrays((2**26,)), histogram, 0.8, traffic=1),
    Row("interp", "`interp`, 2^24 float64 on 1,000 knots", samples, interp, 0.8, traffic=2),
    *map(convolution_row, (15, 255, 8191)),
    Row("cov", "`cov` of the columns of X", arrays((1_000_000, 100)), cov, 0.8, traffic=1),
    Row("add-at", "`add.at`, 2^24 into 4,096", contributions, add_at, 0.8, traffic=1),
]
