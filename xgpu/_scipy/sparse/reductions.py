"""Sums, extremes and counts, of all elements or along an axis."""

import operator
from math import prod
from typing import Any

import numpy as np

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.operands import converted
from xgpu._api.outputs import into
from xgpu._api.promotion import floating
from xgpu._runtime.dtypes import INT64, UINT64, DType
from xgpu._scipy.sparse.checks import checked_dtype
from xgpu._scipy.sparse.indexing import Indexing
from xgpu._scipy.sparse.indices import fold_rows, formula, ramp, take
from xgpu._scipy.sparse.patterns import entries_of_dense, entries_where

Axis = int | tuple[int, ...] | None


def _sum_dtype(dtype: DType) -> DType:
    return dtype if dtype.kind in "fc" else UINT64 if dtype.kind == "u" else INT64


@formula
def _extremes(data: Array, indptr: Array, width: int, operation: str, explicit: bool) -> Array:
    """Of each row of a canonical matrix."""
    found = fold_rows(data, indptr, operation)
    if explicit:
        return found
    with_zero = getattr(xp, operation)(found, data.dtype.type(0))
    return xp.where(xp.diff(indptr) < width, with_zero, found)


@formula
def _first_extremes(
    data: Array,
    indices: Array,
    indptr: Array,
    rows: Array,
    extremes: Array,
    width: int,
    explicit: bool,
) -> Array:
    """The first column of each row of a canonical matrix that holds its extreme."""
    wanted = take(extremes, rows)
    cols = xp.where((data == wanted) | xp.isnan(data), indices, width)
    if not explicit:
        # The first entry that lies beyond its rank follows a gap. So may the last entry.
        ranks = ramp(data.size, data.device) - take(indptr, rows)
        gaps = xp.where(indices != ranks, ranks, take(xp.diff(indptr), rows))
        cols = xp.where(wanted == 0, xp.minimum(cols, gaps), cols)
    return fold_rows(cols, indptr, "minimum").astype(INT64)


class Reductions(Indexing):
    def _axis(self, op: str, axis: Axis) -> int | None:
        """0 or 1, or None for all."""
        if axis is None:
            return None
        try:
            axes = [operator.index(x) for x in (axis if isinstance(axis, tuple) else (axis,))]
        except TypeError:
            raise TypeError(f"{op}: axis must be an integer, not {axis!r}") from None
        distinct = {x % self.ndim for x in axes if -self.ndim <= x < self.ndim}
        if not axes or len(distinct) != len(axes):
            raise ValueError(f"{op}: axis {axis} is out of range for shape {self._shape}")
        return None if len(axes) == self.ndim else distinct.pop()

    def _along(self, values: Array, axis: int) -> Array:
        """The result of a matrix keeps its two axes."""
        return values if self._is_array else xp.expand_dims(values, axis=axis)

    def _into(self, op: str, out: Any, result: Array) -> Array:
        shapes = [result.shape] if self._is_array or result.ndim else [(), (1, 1)]
        if out is not None and out.shape not in shapes:
            raise ValueError(f"{op}: out has shape {out.shape}, and the result {result.shape}")
        return into(op, out, result if out is None else result.reshape(out.shape), "unsafe")

    def _values(self) -> Array:
        """One for each place that has an entry."""
        return self._csr().data if self.format == "dia" else self._summed()[0]

    def _sum(self, axis: int | None, dtype: DType) -> Array:
        if axis is None:
            # Duplicates of bools and integers saturate or wrap in their own dtype.
            is_plain = self.dtype.kind in "fc" and dtype.kind in "fc" and self.format != "dia"
            return (self._stored()[0] if is_plain else self._values()).sum(dtype=dtype)
        data, structure = self._stored()
        data, pattern = structure.grouped(data, (axis == 0) ^ self._is_flipped)
        return self._along(fold_rows(data, pattern.indptr, "add", dtype), axis)

    def sum(self, axis: Axis = None, dtype: Any = None, out: Array | None = None) -> Array:
        """The sum of all elements, or along an axis as a dense array."""
        dtype = checked_dtype(
            "sum", _sum_dtype(self.dtype) if dtype is None else dtype, self.device
        )
        return self._into("sum", out, self._sum(self._axis("sum", axis), dtype))

    def mean(self, axis: Axis = None, dtype: Any = None, out: Array | None = None) -> Array:
        """The mean of all elements, zeros included, or along an axis as a dense array."""
        along, own = self._axis("mean", axis), floating(self.device, self.dtype)
        wanted = checked_dtype("mean", own if dtype is None else dtype, self.device)
        count = prod(self._shape) if along is None else self._shape[along]
        total = self._cast(own)._sum(
            along, np.result_type(own, wanted) if wanted.kind in "fc" else own
        )
        return self._into("mean", out, converted("mean", total / float(count), wanted))

    def _reduced_axis(self, op: str, axis: Axis, out: None) -> int | None:
        if out is not None:
            raise ValueError(f"{op}: a sparse matrix takes no out")
        along = self._axis(op, axis)
        if 0 in (self._shape if along is None else (self._shape[along],)):
            raise ValueError(f"{op}: there is nothing to reduce in shape {self._shape}")
        return along

    def _without_padding(self, explicit: bool) -> Any:
        """The zeros on a diagonal of DIA are not explicit ones."""
        return self.tocsr() if explicit and self.format == "dia" else self

    def _extreme(self, op: str, operation: str, axis: Axis, out: None, explicit: bool) -> Any:
        along, source = self._reduced_axis(op, axis, out), self._without_padding(explicit)
        if along is None:
            values, fold = source._values(), getattr(xp, operation)
            if values.size and (explicit or values.size == prod(self._shape)):
                return fold.reduce(values)
            return fold.reduce(values, initial=self.dtype.type(0))
        data, pattern = source._lines(along == 0).canonical()
        found = _extremes(data, pattern.indptr, pattern.shape[1], operation, explicit)
        data, entries = entries_of_dense(found[None])
        return self._of(data, entries, along == 1 and not self._is_array, 2 - self._is_array)

    def max(self, axis: Axis = None, out: None = None, *, explicit: bool = False) -> Any:
        """The greatest element, or those along an axis as COO. `explicit` skips what is absent."""
        return self._extreme("max", "maximum", axis, out, explicit)

    def min(self, axis: Axis = None, out: None = None, *, explicit: bool = False) -> Any:
        """The least element, or those along an axis as COO. `explicit` skips what is absent."""
        return self._extreme("min", "minimum", axis, out, explicit)

    def nanmax(self, axis: Axis = None, out: None = None, *, explicit: bool = False) -> Any:
        """`max`, ignoring NaN."""
        return self._extreme("nanmax", "fmax", axis, out, explicit)

    def nanmin(self, axis: Axis = None, out: None = None, *, explicit: bool = False) -> Any:
        """`min`, ignoring NaN."""
        return self._extreme("nanmin", "fmin", axis, out, explicit)

    def _position(self, op: str, operation: str, axis: Axis, out: None, explicit: bool) -> Array:
        along, first_of = self._reduced_axis(op, axis, out), getattr(xp, op)
        data, pattern = self._without_padding(explicit)._lines(along == 0).canonical()
        if along is None and explicit:
            if not pattern.nnz:
                raise ValueError(f"{op}: with explicit=True, the matrix must have an entry")
            at = first_of(data)
            return take(pattern.rows, at).astype(INT64) * pattern.shape[1] + take(
                pattern.indices, at
            )
        extremes = _extremes(data, pattern.indptr, width := pattern.shape[1], operation, explicit)
        places = pattern.indices, pattern.indptr, pattern.rows
        cols = _first_extremes(data, *places, extremes, width, explicit)
        if along is not None:
            return self._along(cols, along)
        row = first_of(extremes)
        return row * pattern.shape[1] + take(cols, row)

    def argmax(self, axis: Axis = None, out: None = None, *, explicit: bool = False) -> Array:
        """Where the first greatest element is, in C order or along an axis."""
        return self._position("argmax", "maximum", axis, out, explicit)

    def argmin(self, axis: Axis = None, out: None = None, *, explicit: bool = False) -> Array:
        """Where the first least element is, in C order or along an axis."""
        return self._position("argmin", "minimum", axis, out, explicit)

    def count_nonzero(self, axis: Axis = None) -> Any:
        """How many elements are not zero: an int, or a vector along an axis."""
        along = self._axis("count_nonzero", axis)
        if along is None:
            return int(xp.count_nonzero(self._values()))
        data, pattern = self._lines(along == 0).canonical()
        return fold_rows(data != 0, pattern.indptr, "add", INT64)

    def getnnz(self, axis: int | None = None) -> Any:
        """How many values are stored: an int, or a vector along an axis."""
        along = self._axis("getnnz", axis)
        if along is None:
            return self.nnz
        if self.format == ("csc", "csr")[along] or self.format == "dia":
            return self._lines(along == 0).pattern.lengths
        return xp.bincount(self._entries()[1].arrays[1 - along], minlength=self._shape[1 - along])

    def nonzero(self) -> tuple[Array, ...]:
        """The indices of the stored values that are not zero, along each axis."""
        data, entries = (self.tocsr() if self.format == "csc" else self)._entries()
        _, kept = entries_where(data, entries, data != 0)
        return tuple([x.copy() for x in kept.arrays[-self.ndim :]])
