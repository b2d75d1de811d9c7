"""The filters and the morphology of `scipy.ndimage`, each on a small image and a large one."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from benchmarks.row import Row, normal

_SIDES = {"small": 256, "large": 4096}
_DISC = np.hypot(*np.ogrid[-5:6, -5:6]) <= 5


def _rows(
    name: str,
    title: str,
    work: Callable[..., Any],
    *tables: np.ndarray,
    prepare: Callable[[np.ndarray], np.ndarray] = np.asarray,
) -> Iterator[Row]:
    """`work` takes the module, the image and the tables."""
    for size, side in _SIDES.items():

        def inputs(fraction: float, side: int = side) -> list[np.ndarray]:
            return [prepare(normal((max(16, round(side * fraction**0.5)),) * 2)), *tables]

        yield Row(
            f"scipy-{name}-{size}",
            f"{title}, {side} x {side}",
            inputs,
            lambda xp, sp, *arrays: work(sp.ndimage, *arrays),
            0.5,
            too_slow=("NumPy",) if size == "large" else (),
            takes_scipy=True,
        )


def _bytes(x: np.ndarray) -> np.ndarray:
    return (128 + 20 * x).astype(np.uint8)


ROWS = [
    *_rows("gaussian", "gaussian_filter, sigma 3", lambda ndi, x: ndi.gaussian_filter(x, 3)),
    *_rows("correlate", "correlate, 5 x 5", lambda ndi, x, w: ndi.correlate(x, w), normal((5, 5))),
    *_rows("uniform", "uniform_filter, size 15", lambda ndi, x: ndi.uniform_filter(x, 15)),
    *_rows("median", "median_filter, size 5", lambda ndi, x: ndi.median_filter(x, 5)),
    *_rows(
        "percentile",
        "percentile_filter of uint8, size 11",
        lambda ndi, x: ndi.percentile_filter(x, 20, 11),
        prepare=_bytes,
    ),
    *_rows(
        "fourier-gaussian",
        "fourier_gaussian",
        lambda ndi, z: ndi.fourier_gaussian(z, 3),
        prepare=lambda x: x.astype(np.complex64),
    ),
    *_rows("wide-median", "median_filter, size 15", lambda ndi, x: ndi.median_filter(x, 15)),
    *_rows("tophat", "white_tophat, size 31", lambda ndi, x: ndi.white_tophat(x, 31)),
    *_rows(
        "erosion",
        "grey_erosion by a disc of radius 5",
        lambda ndi, x, disc: ndi.grey_erosion(x, footprint=disc),
        _DISC,
    ),
    *_rows(
        "opening", "binary_opening", lambda ndi, x: ndi.binary_opening(x), prepare=lambda x: x > -1
    ),
]
