"""The structure of DIA. Column j of the values holds what each diagonal has in column j."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import numpy as np

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.conversion import to_numpy
from xgpu._compiler.view import checked_size
from xgpu._engine.devices import Device
from xgpu._runtime.dtypes import INT32, INT64, DType, NDArray
from xgpu._scipy.operands import constant_array
from xgpu._scipy.sparse.indices import OP, count_below, put, ramp, rows_of, take
from xgpu._scipy.sparse.patterns import (
    Coordinates,
    Csr,
    Grid,
    Order,
    Pattern,
    Structure,
    entries_where,
)


class Diagonals(Structure):
    """Distinct offsets, which are few, and so are kept on the host."""

    def __init__(self, shape: Grid, offsets: NDArray, device: Device) -> None:
        super().__init__(shape)
        self.offsets, self.device = offsets.astype(INT64), device

    def _uploaded(self, values: NDArray) -> Array:
        return constant_array(OP, values.astype(INT32), self.device)

    @cached_property
    def arrays(self) -> tuple[Array, ...]:
        return (self._uploaded(self.offsets),)

    def _lengths(self, width: int) -> NDArray:
        """How many values of each diagonal lie within the matrix."""
        stops = np.minimum(self.shape[0] + self.offsets, min(width, self.shape[1]))
        return np.maximum(stops - np.maximum(self.offsets, 0), 0)

    def count(self, width: int) -> int:
        return int(self._lengths(width).sum())

    def _pattern(self, width: int) -> tuple[Pattern, Array]:
        """The pattern, and for each entry the row of the values that holds it."""
        used = np.flatnonzero(self._lengths(width))
        used = used[np.argsort(self.offsets[used])]
        offsets, count = self._uploaded(self.offsets[used]), self.count(width)
        lowest = -ramp(self.shape[0], self.device)
        first = count_below(offsets, lowest)
        lengths = count_below(offsets, lowest + min(width, self.shape[1])) - first
        indptr = xp.cumulative_sum(lengths, dtype=INT32, include_initial=True)
        rows = rows_of(indptr, count)
        diagonal = ramp(count, self.device) + take(first - indptr[:-1], rows)
        pattern = Pattern(self.shape, indptr, rows + take(offsets, diagonal), Order.CANONICAL)
        pattern.rows = rows
        return pattern, take(self._uploaded(used), diagonal)

    def _main_pattern(self) -> Pattern:
        """For the commonest case, a scaling, which products then need not wait to recognise."""
        indptr, indices = ramp(self.shape[0] + 1, self.device), ramp(self.shape[0], self.device)
        pattern = Pattern(self.shape, indptr, indices, Order.CANONICAL)
        pattern.rows = indices
        pattern.derived("is_diagonal", lambda: True)
        return pattern

    def csr(self, data: Array, transposed: bool) -> Csr:
        """Zeros on the diagonals are entries too."""
        if transposed:
            data, flipped = self.transposed(data)
            return flipped.csr(data, False)
        width = data.shape[1]
        if len(data) == 1 and width >= self.shape[0] == self.shape[1] and not self.offsets[0]:
            return Csr(data[0, : self.shape[0]].copy(), self.derived("main", self._main_pattern))
        pattern, diagonal = self.derived(width, lambda: self._pattern(width))
        return Csr(take(data, diagonal, pattern.indices), pattern)

    def entries(self, data: Array) -> tuple[Array, Coordinates]:
        """Those that are not zero."""
        values, pattern = self.csr(data, False)
        return entries_where(values, pattern.coordinates, values != 0)

    def transposed(self, data: Array) -> tuple[Array, Diagonals]:
        height, width = self.shape
        flipped = self._linked("T", lambda: Diagonals((width, height), -self.offsets, self.device))
        width = min(width, data.shape[1])
        if not self.count(width):
            return xp.zeros((len(data), 0), dtype=data.dtype, device=self.device), flipped
        reach = min(height, width - int(self.offsets.min()))
        checked_size((len(data), reach))
        cols = ramp(reach, self.device) + self.arrays[0][:, None]
        values = take(data, ramp(len(data), self.device)[:, None], cols.clip(0, width - 1))
        return xp.where((cols >= 0) & (cols < width), values, data.dtype.type(0)), flipped


def diagonals_of(data: Array, entries: Coordinates) -> tuple[Array, Diagonals]:
    """The values and the diagonals for entries of which no two share a place."""
    each = entries.cols - entries.rows
    offsets = xp.unique_values(each)
    shape = (offsets.size, int(entries.cols.max()) + 1 if entries.nnz else 0)
    checked_size(shape)
    values = xp.zeros(shape, dtype=data.dtype, device=data.device)
    offsets = xp.sort(offsets)
    put(values, data, count_below(offsets, each), entries.cols)
    return values, Diagonals(entries.shape, to_numpy(offsets), data.device)


def combined_diagonals(
    function: Callable[[Array, Array], Array],
    chosen: Callable[[NDArray, NDArray], NDArray],
    *operands: tuple[Array, Diagonals],
) -> tuple[Array, Diagonals]:
    """An elementwise function of two matrices of one shape, on the `chosen` of their offsets."""
    (x, a), (y, b) = operands
    offsets, widths = chosen(a.offsets, b.offsets), (x.shape[1], y.shape[1])
    shape = len(offsets), min(a.shape[1], min(widths) if chosen is np.intersect1d else max(widths))
    checked_size(shape)

    def widened(data: Array, own: Diagonals) -> Array:
        values, data = xp.zeros(shape, dtype=data.dtype, device=data.device), data[:, : shape[1]]
        _, targets, sources = np.intersect1d(offsets, own.offsets, return_indices=True)
        put(values[:, : data.shape[1]], take(data, own._uploaded(sources)), own._uploaded(targets))
        return values

    return function(widened(x, a), widened(y, b)), Diagonals(a.shape, offsets, a.device)


def identity_diagonals(
    shape: Grid, k: int, dtype: DType, device: Device
) -> tuple[Array, Diagonals]:
    """Ones on the diagonal that lies `k` above the main one."""
    width = max(0, min(shape[0] + k, shape[1]))
    return xp.ones((1, width), dtype=dtype, device=device), Diagonals(shape, np.array([k]), device)
