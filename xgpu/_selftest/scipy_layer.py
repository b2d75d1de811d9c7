"""A call of each kernel that only `xgpu.scipy` uses. Importing this needs SciPy."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from xgpu._runtime.dtypes import NDArray
from xgpu.scipy import interpolate, ndimage, signal, sparse, spatial, special
from xgpu.scipy.sparse import csgraph

_Case: TypeAlias = tuple[str, Callable[..., Any], list[NDArray]]
_Sample: TypeAlias = Callable[..., NDArray]


def _filters(sample: _Sample) -> Iterator[_Case]:
    image, disc = [sample("float32", 40, 72)], np.hypot(*np.ogrid[-7:8, -7:8]) <= 7
    yield "gaussian_filter", partial(ndimage.gaussian_filter, sigma=2), image
    for n in (3, 8):
        yield f"correlate, {n} x {n}", ndimage.correlate, [*image, sample("float32", n, n)]
    yield "uniform_filter", partial(ndimage.uniform_filter, size=(5, 70)), image
    yield "median of a small window", partial(ndimage.median_filter, size=3), image
    yield "median of a large window", partial(ndimage.median_filter, footprint=disc), image
    yield "minimum under a disc", partial(ndimage.minimum_filter, footprint=disc), image
    yield "binary_opening", ndimage.binary_opening, [image[0] > -1]


def _peak_widths(x: Any) -> Any:
    return signal.find_peaks(x, distance=5, width=0)[1]["widths"]


def _signals(sample: _Sample) -> Iterator[_Case]:
    lines, sos = [sample("float32", 3, 700)], np.array([[1, 2, 1, 1, -1, 0.5]] * 2, np.float32)
    yield "sosfilt along rows", partial(signal.sosfilt, sos), lines
    yield "sosfilt along columns", partial(signal.sosfilt, sos, axis=0), [lines[0].T.copy()]
    yield "resample_poly", partial(signal.resample_poly, up=2, down=3, axis=1), lines
    yield "convolve2d", signal.convolve2d, [*lines, sample("float32", 2, 5)]
    yield "find_peaks", lambda x: _peak_widths(x).astype(x.dtype), [lines[0].ravel()]


def _regions(sample: _Sample) -> Iterator[_Case]:
    image, labels = sample("float32", 140, 172), sample("int32", 140, 172)
    at, dense = sample("float32", 2, 500) * 50, image > -2.5
    yield "rotate", partial(ndimage.rotate, angle=30), [image]
    yield "zoom", partial(ndimage.zoom, zoom=(20, 0.3), order=2, mode="reflect"), [image[:9]]
    yield "map_coordinates", partial(ndimage.map_coordinates, order=1), [image, at]
    yield "label", lambda x: ndimage.label(x)[0], [image > -0.2]
    yield "maximum by label", ndimage.maximum, [image, labels, labels[0]]
    yield "mean by label", partial(_in_float32, ndimage.mean), [image, labels, labels[0]]
    yield "find_objects", lambda x: _starts(ndimage.find_objects(x)), [labels]
    yield "distance_transform_edt", partial(_in_float32, ndimage.distance_transform_edt), [dense]


def _in_float32(function: Callable[..., Any], *arrays: Any) -> Any:
    """For a result whose dtype follows the device's precision."""
    return function(*arrays).astype(np.float32)


def _starts(boxes: list[Any]) -> list[int]:
    return [side.start for box in boxes for side in box]


def _special(sample: _Sample) -> Iterator[_Case]:
    x = [np.abs(sample("float32", 3, 50)) + np.float32(0.1)]
    yield "digamma and zeta", lambda x: special.psi(x) + special.zeta(x + 2), x
    yield "ndtri and j0", lambda x: special.ndtri(x / 8) + special.j0(4 * x), x
    yield "gammainc", lambda x: special.gammainc(40 * x, 30), x


def _neighbours(data: Any, queries: Any, k: int) -> Any:
    return spatial.KDTree(data).query(queries, k)[1]


def _pairs(data: Any) -> Any:
    return spatial.KDTree(data).query_pairs(0.2, output_type="ndarray")


def _points(sample: _Sample) -> Iterator[_Case]:
    data, queries, deep = (
        sample("float32", 700, 3),
        sample("float32", 1100, 3),
        sample("float32", 40, 300),
    )
    yield "cdist", partial(_in_float32, spatial.distance.cdist), [data[:70], queries[:90]]
    yield "pdist of long points", partial(_in_float32, spatial.distance.pdist), [deep[:9]]
    yield "nearest neighbours", partial(_neighbours, k=8), [data, queries]
    yield "many neighbours, by a scan", partial(_neighbours, k=35), [deep[:, :20], deep[:5, 20:40]]
    yield "pairs within a radius", _pairs, [data]


def _interpolants(sample: _Sample) -> Iterator[_Case]:
    knots, values = np.linspace(-2, 2, 9) ** 3, sample("float32", 9, 9)
    at, on_grid = sample("float32", 300, 2), partial(interpolate.interpn, (knots, knots))
    yield "interpn", partial(_in_float32, on_grid), [values, at]
    for fit in (interpolate.CubicSpline, interpolate.make_interp_spline):
        yield (
            fit.__name__,
            partial(_in_float32, lambda y, x, fit=fit: fit(knots, y)(x)),
            [values, at],
        )


def _assembled(values: Any, rows: Any, cols: Any) -> Any:
    matrix = sparse.csr_array((values, (rows % 50, cols % 50)), shape=(50, 50))
    return (matrix + matrix.T).toarray()


def _components(graph: Any) -> Any:
    return csgraph.connected_components(graph)[1]


def _matrices(sample: _Sample) -> Iterator[_Case]:
    short, x = sample("float32", 90, 400), sample("float32", 400, 8)
    short[short < 2.5] = 0
    ragged = np.concat([short, sample("float32", 12, 400)])
    yield "sparse @ vector", lambda a, x: sparse.csr_array(a) @ x[:, 0], [ragged, x]
    yield "sparse @ dense", lambda a, x: sparse.csr_array(a) @ x, [ragged, x]
    yield "sparse @ sparse", lambda a: ((m := sparse.csr_array(a)) @ m.T).toarray(), [short]
    yield "sparse + sparse", _assembled, [sample("float32", 900), *sample("int32", 2, 900)]
    yield "connected_components", _components, [short[:, :90]]


def cases(sample: _Sample) -> Iterator[_Case]:
    """`sample` gives seeded values, from a dtype and extents."""
    yield from _filters(sample)
    yield from _regions(sample)
    yield from _signals(sample)
    yield from _special(sample)
    yield from _matrices(sample)
    yield from _points(sample)
    yield from _interpolants(sample)
