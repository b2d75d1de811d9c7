"""Interpolation, labels, measurements and distances of `ndimage`, on a small and a large image."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks.row import Row, normal

_SIDES = {"small": 256, "large": 4096}
_BLOB = 16
_LABELS = 1000


def _image(side: int, fraction: float) -> list[np.ndarray]:
    n = max(2, round(side * fraction**0.5 / _BLOB)) * _BLOB
    return [normal((n, n))]


def _tiled(tiles: np.ndarray) -> np.ndarray:
    return tiles.repeat(_BLOB, 0).repeat(_BLOB, 1)


def _mask(side: int, fraction: float) -> list[np.ndarray]:
    (image,) = _image(side, fraction)
    return [_tiled(image[::_BLOB, ::_BLOB]) + image / 4 > 0]


def _labelled(side: int, fraction: float) -> list[np.ndarray]:
    (image,) = _image(side, fraction)
    tiles = np.random.default_rng(0).integers(_LABELS, size=image[::_BLOB, ::_BLOB].shape)
    return [image, _tiled(tiles.astype(np.int32)), np.unique(tiles)]


def _warp(side: int, fraction: float) -> list[np.ndarray]:
    (image,) = _image(side, fraction)
    return [image, np.indices(image.shape, np.float32) + normal((2, *image.shape), seed=1)]


_FAMILIES: dict[str, tuple[Callable[[int, float], list[np.ndarray]], Callable[..., Any]]] = {
    "rotate": (_image, lambda xp, sp, x: sp.ndimage.rotate(x, 30, reshape=False, mode="mirror")),
    "warp": (_warp, lambda xp, sp, x, at: sp.ndimage.map_coordinates(x, at, order=1)),
    "label": (_mask, lambda xp, sp, x: sp.ndimage.label(x)[0]),
    "region-mean": (_labelled, lambda xp, sp, *arrays: sp.ndimage.mean(*arrays)),
    "region-maximum": (_labelled, lambda xp, sp, *arrays: sp.ndimage.maximum(*arrays)),
    "edt": (_mask, lambda xp, sp, x: sp.ndimage.distance_transform_edt(x)),
}

ROWS = [
    Row(
        f"scipy-{family}-{size}",
        f"ndimage: {family}, {side} x {side}",
        partial(inputs, side),
        work,
        0.5,
        tolerance=1e-3,
        # Only SciPy can say whose maxima are right: CuPy's differ from ours on the large image.
        too_slow=("NumPy",) * (size == "large" and family != "region-maximum"),
        takes_scipy=True,
    )
    for family, (inputs, work) in _FAMILIES.items()
    for size, side in _SIDES.items()
]
