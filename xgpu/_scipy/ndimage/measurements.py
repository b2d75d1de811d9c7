"""Statistics of the labelled regions of an image.

Each function takes an image, `labels` that broadcast with it, and an `index`. With no labels, it
measures the whole image; with no index, all that has a positive label; with one label as the
index, that region; and with an array of labels, each of them.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.operands import bounded, compute, converted, promoted
from xgpu._engine.devices import narrow
from xgpu._primitives.order.bins import sum_bins
from xgpu._primitives.order.tallies import count_bins
from xgpu._primitives.regions.extremes import extreme_positions
from xgpu._primitives.regions.groups import groups_of, scanned_sums, suits_scanning
from xgpu._runtime.dtypes import FLOAT64, UINT32, Shape
from xgpu._scipy.ndimage.grids import index_grids
from xgpu._scipy.operands import host_values, operands


class _Region:
    """One region: the elements that a mask selects, or all."""

    def __init__(self, op: str, x: Array, mask: Array | None) -> None:
        self.op, self.x, self.mask = op, x, mask
        self.double = narrow(x.device, FLOAT64)

    def sum(self, values: Array) -> Array:
        return xp.sum(values if self.mask is None else xp.where(self.mask, values, False))

    @property
    def count(self) -> Array:
        if self.mask is None:
            return xp.full((), self.x.size, dtype=self.double, device=self.x.device)
        return xp.sum(self.mask).astype(self.double)

    def deviations(self) -> Array:
        """From the mean of each element's region."""
        mean = self.sum(self.x) / self.count
        return self.x - (mean.astype(self.x.dtype) if self.x.dtype.kind in "fc" else mean)

    def values(self) -> Array:
        return self.x if self.mask is None else self.x[self.mask]

    def extreme(self, least: bool, is_placed: bool = False) -> tuple[Array, Any]:
        """The value, and if it `is_placed` its flat position."""
        value = (xp.min if least else xp.max)(self.values())
        if not is_placed:
            return value, None
        if xp.isnan(value):
            raise IndexError(f"{self.op}: the extreme is NaN, which has no position")
        is_equal = self.x == value
        return value, xp.argmax(is_equal if self.mask is None else is_equal & self.mask)

    def median(self) -> Array:
        return xp.median(self.values())


class _Regions:
    """The region of each label in an array. A group is a place in those labels, once sorted."""

    def __init__(self, op: str, x: Array, labels: Array, index: Array) -> None:
        self.op, self.x, self.double = op, x, narrow(x.device, FLOAT64)
        self.labels, self.index = promoted(op, labels.reshape(-1), index)
        self.size, self.is_empty = index.size, not (x.size and index.size)
        if not self.is_empty:
            table = xp.sort(self.index, axis=None)
            # The groups of the elements in C order, and of the index. The last is for no region.
            self.groups, self.asked = [
                bounded(compute(op, groups_of, each, table), 0, self.size)
                for each in (self.labels, self.index)
            ]

    def zeros(self, dtype: Any) -> Array:
        return xp.zeros(self.index.shape, dtype=dtype, device=self.x.device)

    def _totals(self, values: Array) -> Array:
        if values.dtype.kind == "c":
            raise TypeError(f"{self.op}: Cannot cast {values.dtype} to float64, to sum it by label")
        # Terms of zero cost nothing, and most of an image is often background.
        terms = converted(self.op, values.reshape(-1), self.double)
        terms = xp.where(self.groups < self.size, terms, 0)
        return compute(self.op, sum_bins, self.groups, terms, self.size + 1)

    def _counts(self) -> Array:
        return compute(self.op, count_bins, self.groups, self.size + 1).astype(self.double)

    def sum(self, values: Array) -> Array:
        return self.zeros(self.double) if self.is_empty else self._totals(values)[self.asked]

    @property
    def count(self) -> Array:
        return self.zeros(self.double) if self.is_empty else self._counts()[self.asked]

    def deviations(self) -> Array:
        if self.is_empty:
            return self.x
        return self.x - (self._totals(self.x) / self._counts())[self.groups].reshape(self.x.shape)

    def extreme(self, least: bool, is_placed: bool = False) -> tuple[Array, Any]:
        """An absent label has zero for both. Of equal greatest elements, SciPy gives the last."""
        if self.is_empty:
            return self.zeros(self.x.dtype), self.zeros(np.int32)
        flat = self.x.reshape(-1)
        found = compute(
            self.op, extreme_positions, flat, self.groups, self.size + 1, least, not least
        )
        found = found[self.asked]
        positions = bounded(xp.maximum(found, 0), 0, flat.size - 1)
        return xp.where(found >= 0, flat[positions], False), positions

    def median(self) -> Array:
        dtype = self.x.dtype if self.x.dtype.kind in "fc" else self.double
        if self.is_empty:
            return self.zeros(dtype)
        flat = self.x.reshape(-1)
        order = xp.lexsort((flat, self.labels))
        labels = self.labels[order]
        start, stop = [xp.searchsorted(labels, self.index, side=side) for side in ("left", "right")]
        # For an absent label, SciPy gives the first element in this order.
        middles = [xp.where(stop > start, (start + stop - k) // 2, 0) for k in (1, 0)]
        low, high = [flat[order[bounded(at, 0, flat.size - 1)]].astype(dtype) for at in middles]
        return (low + high) / 2


def _regions(op: str, input: Any, labels: Any, index: Any) -> _Region | _Regions:
    x, labels, index = operands(op, input, labels, None if labels is None else index)
    if labels is None:
        return _Region(op, x, None)
    if x.shape != labels.shape:
        x, labels = xp.broadcast_arrays(x, labels)
    if index is None or index.ndim == 0:
        return _Region(op, x, labels > 0 if index is None else labels == index)
    return _Regions(op, x, labels, index)


def _summed(op: str, input: Any, labels: Any, index: Any, is_mean: bool) -> Array:
    if labels is not None and index is not None:
        input, labels, index = operands(op, input, labels, index)
        image, asked = input._layout, index._layout
        is_plain = asked.shape and image.shape == labels._layout.shape and image.dtype.kind != "c"
        if is_plain and suits_scanning(image.size, asked.size):
            double = narrow(image.device, FLOAT64)
            return compute(op, scanned_sums, input, labels, index, double, is_mean)
    regions = _regions(op, input, labels, index)
    total = regions.sum(regions.x)
    return total / regions.count if is_mean else total


def _points(coordinates: Any) -> Any:
    """A tuple for one region, and a list of them for several, from an array for each axis."""
    if np.ndim(coordinates) == 1:
        return tuple(coordinates)
    return [tuple(point) for point in np.transpose(coordinates)]


def _unravelled(positions: Array, shape: Shape) -> Any:
    flat = host_values(positions, np.int64)
    if not shape:
        return ()
    return _points(np.unravel_index(flat.ravel() if flat.ndim else flat, np.maximum(shape, 1)))


def sum_labels(
    input: ArrayLike, labels: ArrayLike | None = None, index: ArrayLike | None = None
) -> Array:
    """The sum over each region that `index` names. For an array of them, it is float64."""
    return _summed("sum_labels", input, labels, index, False)


def sum(input: ArrayLike, labels: ArrayLike | None = None, index: ArrayLike | None = None) -> Array:
    """The older name of `sum_labels`."""
    return sum_labels(input, labels, index)


def mean(
    input: ArrayLike, labels: ArrayLike | None = None, index: ArrayLike | None = None
) -> Array:
    """The mean of each region that `index` names; NaN for an absent label."""
    return _summed("mean", input, labels, index, True)


def variance(
    input: ArrayLike, labels: ArrayLike | None = None, index: ArrayLike | None = None
) -> Array:
    """The variance of each region that `index` names; NaN for an absent label."""
    regions = _regions("variance", input, labels, index)
    deviations = regions.deviations()
    return regions.sum(deviations * xp.conj(deviations)) / regions.count


def standard_deviation(
    input: ArrayLike, labels: ArrayLike | None = None, index: ArrayLike | None = None
) -> Array:
    """The square root of `variance`."""
    return xp.sqrt(variance(input, labels, index))


def minimum(
    input: ArrayLike, labels: ArrayLike | None = None, index: ArrayLike | None = None
) -> Array:
    """The least element of each region that `index` names; zero for an absent label."""
    return _regions("minimum", input, labels, index).extreme(True)[0]


def maximum(
    input: ArrayLike, labels: ArrayLike | None = None, index: ArrayLike | None = None
) -> Array:
    """The greatest element of each region that `index` names; zero for an absent label."""
    return _regions("maximum", input, labels, index).extreme(False)[0]


def median(
    input: ArrayLike, labels: ArrayLike | None = None, index: ArrayLike | None = None
) -> Array:
    """The median of each region that `index` names."""
    return _regions("median", input, labels, index).median()


def minimum_position(
    input: ArrayLike, labels: ArrayLike | None = None, index: ArrayLike | None = None
) -> Any:
    """Where `minimum` is: a tuple of indices, or a list of them. It waits for the device."""
    regions = _regions("minimum_position", input, labels, index)
    return _unravelled(regions.extreme(True, True)[1], regions.x.shape)


def maximum_position(
    input: ArrayLike, labels: ArrayLike | None = None, index: ArrayLike | None = None
) -> Any:
    """Where `maximum` is: a tuple of indices, or a list of them. It waits for the device."""
    regions = _regions("maximum_position", input, labels, index)
    return _unravelled(regions.extreme(False, True)[1], regions.x.shape)


def extrema(
    input: ArrayLike, labels: ArrayLike | None = None, index: ArrayLike | None = None
) -> tuple[Array, Array, Any, Any]:
    """The results of `minimum`, `maximum`, `minimum_position` and `maximum_position`."""
    regions = _regions("extrema", input, labels, index)
    (least, low), (greatest, high) = regions.extreme(True, True), regions.extreme(False, True)
    return least, greatest, _unravelled(low, regions.x.shape), _unravelled(high, regions.x.shape)


def center_of_mass(
    input: ArrayLike, labels: ArrayLike | None = None, index: ArrayLike | None = None
) -> Any:
    """The mean position in each region, weighted by the image: a tuple, or a list of them.

    It waits for the device.
    """
    op = "center_of_mass"
    image, labels = operands(op, input, labels)
    regions = _regions(op, image, labels, index)
    x, grids = regions.x, index_grids(image.shape, regions.double, image.device)
    moments = xp.stack([regions.sum(x * grid) for grid in grids])
    return _points(host_values(moments / regions.sum(x)))


def histogram(
    input: ArrayLike,
    min: float,
    max: float,
    bins: int,
    labels: ArrayLike | None = None,
    index: ArrayLike | None = None,
) -> Any:
    """The counts of each region in `bins` equal bins from `min` to `max`.

    An absent label gives None, and an array of labels an ndarray of objects.
    """
    op = "histogram"
    if labels is None and index is not None:
        raise ValueError(f"{op}: index without defined labels")
    regions = _regions(op, input, labels, index)
    x = regions.x
    edges = xp.asarray(np.linspace(float(min), float(max), bins + 1), device=x.device)
    if isinstance(regions, _Region):
        values = regions.values()
        return xp.histogram(values, edges)[0] if values.size or index is None else None
    if float(min) > float(max):
        raise ValueError(f"{op}: min is {min}, which is above max, {max}")
    found = np.full(regions.index.shape, None)
    if not regions.is_empty:
        # The last bin holds its upper edge. One more column takes all that is out of range.
        flat = x.reshape(-1)
        column = xp.searchsorted(edges[1:-1], flat, side="right")
        column = xp.where((flat >= edges[0]) & (flat <= edges[-1]), column, bins)
        cells = (regions.groups.astype(column.dtype) * (bins + 1) + column).astype(UINT32)
        counts = compute(op, count_bins, cells, (regions.size + 1) * (bins + 1))
        rows = counts.reshape(-1, bins + 1)[regions.asked, :bins]
        for at in zip(*host_values(regions.count).nonzero(), strict=True):
            found[at] = rows[at]
    return found
