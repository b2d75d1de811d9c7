"""A call of each kernel that only `xgpu.scipy` uses. Importing this needs SciPy."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from xgpu._runtime.dtypes import NDArray
from xgpu.scipy import ndimage

_Case: TypeAlias = tuple[str, Callable[..., Any], list[NDArray]]
_Sample: TypeAlias = Callable[..., NDArray]


def _filters(sample: _Sample) -> Iterator[_Case]:
    image, disc = [sample("float32", 40, 72)], np.hypot(*np.ogrid[-6:7, -6:7]) <= 6
    yield "gaussian_filter", partial(ndimage.gaussian_filter, sigma=2), image
    yield "correlate", ndimage.correlate, [*image, sample("float32", 3, 4)]
    yield "uniform_filter", partial(ndimage.uniform_filter, size=(5, 70)), image
    yield "median of a small window", partial(ndimage.median_filter, size=3), image
    yield "median of a large window", partial(ndimage.median_filter, footprint=disc), image
    yield "minimum under a disc", partial(ndimage.minimum_filter, footprint=disc), image
    yield "binary_opening", ndimage.binary_opening, [image[0] > -1]


def cases(sample: _Sample) -> Iterator[_Case]:
    """`sample` gives seeded values, from a dtype and extents."""
    yield from _filters(sample)
