"""Where the entries of a matrix are, apart from their values.

These objects are well formed and never change, and no user ever holds their arrays. So matrices
share them, and whatever follows from one is computed once.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeVar

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.operands import compute
from xgpu._compiler.view import checked_size
from xgpu._primitives.sparse.structure import locate
from xgpu._runtime.dtypes import BOOL, INT32
from xgpu._scipy.sparse.indices import (
    OP,
    count_below,
    fold_rows,
    formula,
    indptr_of,
    ordered,
    ordered_pairs,
    ramp,
    rows_of,
    take,
    true_positions,
)

Grid = tuple[int, int]
_Value = TypeVar("_Value")


class Order(IntEnum):
    """How entries lie, by row and then by column."""

    CANONICAL = 0
    """In order, with no place twice."""
    SORTED = 1
    UNSORTED = 2


def steps_of(indices: Array) -> Array:
    """The `Order` of each pair of neighbours."""
    before, after = indices[:-1], indices[1:]
    return (after <= before).astype(INT32) + (after < before)


def disorder(rows: Array, cols: Array) -> Array:
    """The `Order` of some entries, as a number on the device."""
    return xp.where(rows[1:] == rows[:-1], steps_of(cols), steps_of(rows)).max(initial=0)


@formula
def _run_bounds(rows: Array, cols: Array) -> Array:
    """For each entry and the end, whether a run of entries at one place begins there."""
    end = xp.ones(1, dtype=BOOL, device=rows.device)
    return xp.concat([end, (rows[1:] != rows[:-1]) | (cols[1:] != cols[:-1]), end])


class Regrouping(NamedTuple):
    """How the values of one structure become those of another."""

    order: Array | None = None
    """Which value comes at each place, unless they stay where they are."""
    bounds: Array | None = None
    """Where each run that is then summed starts, and the last one ends; None if none is."""

    def __call__(self, data: Array) -> Array:
        """This may be `data` itself."""
        data = data if self.order is None else take(data, self.order)
        return data if self.bounds is None else fold_rows(data, self.bounds, "add")

    def last(self, data: Array) -> Array:
        """With the last value of each run in place of its sum."""
        data = Regrouping(self.order)(data)
        return data if self.bounds is None else take(data, self.bounds[1:] - 1)


class Structure:
    """What the structures of all formats have."""

    def __init__(self, shape: Grid) -> None:
        self.shape = shape
        self._derived: dict[Hashable, Any] = {}
        self._links: dict[str, Any] = {}

    def _linked(self, key: str, make: Callable[[], _Value]) -> _Value:
        """`derived`, for what holds another structure."""
        if key not in self._links:
            self._links[key] = make()
        return self._links[key]

    def unlinked(self) -> Self:
        """For a new matrix. With the links, a loop of conversions would keep all its results."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _links={})
        return twin

    def derived(self, key: Hashable, make: Callable[[], _Value]) -> _Value:
        """What `make` gives, kept as long as the structure. It must not depend on any values."""
        if key not in self._derived:
            self._derived[key] = make()
        return self._derived[key]

    @property
    def arrays(self) -> tuple[Array, ...]:
        """Its index arrays, in the order that a constructor takes them."""
        raise NotImplementedError

    def csr(self, data: Array, transposed: bool) -> Csr:
        """The matrix with these values, or its transpose, by rows."""
        raise NotImplementedError

    def grouped(self, data: Array, transposed: bool) -> Csr:
        """`csr`, with no duplicates summed."""
        return self.csr(data, transposed)

    def entries(self, data: Array) -> tuple[Array, Coordinates]:
        """The values as a vector, and the place of each."""
        raise NotImplementedError


class Coordinates(Structure):
    """A row and a column for each entry."""

    def __init__(self, shape: Grid, rows: Array, cols: Array, order: Order | None = None) -> None:
        super().__init__(shape)
        self.rows, self.cols, self.nnz, self.known_order = rows, cols, cols.size, order

    @property
    def arrays(self) -> tuple[Array, ...]:
        return self.rows, self.cols

    @property
    def order(self) -> Order:
        """This waits for the device, unless it is known."""
        if self.known_order is None:
            self.known_order = Order(int(disorder(self.rows, self.cols)) if self.nnz > 1 else 0)
        return self.known_order

    @property
    def transposed(self) -> Coordinates:
        return self._linked("T", lambda: Coordinates(self.shape[::-1], self.cols, self.rows))

    def sorted(self) -> tuple[Coordinates, Regrouping]:
        """The same entries in order. Duplicates stay, and keep their order."""
        if self.nnz < 2 or self.known_order in (Order.CANONICAL, Order.SORTED):
            return self, Regrouping()
        rows, cols, order = ordered_pairs(self.rows, self.cols, self.shape)
        return Coordinates(self.shape, rows, cols), Regrouping(order)

    def merged(self) -> tuple[Coordinates, Regrouping]:
        """The entries in order, with each place once. This waits for their count."""
        return self._linked("merged", self._merged)

    def _merged(self) -> tuple[Coordinates, Regrouping]:
        rows, cols, bounds = self.rows, self.cols, None
        if self.nnz < 2 or self.known_order is Order.CANONICAL:
            return Coordinates(self.shape, rows, cols, Order.CANONICAL), Regrouping()
        in_order, regrouping = self.sorted()
        rows, cols = in_order.arrays
        starts = true_positions(_run_bounds(rows, cols))
        if starts.size <= self.nnz:
            rows, cols, bounds = take(rows, starts[:-1]), take(cols, starts[:-1]), starts
        merged = Coordinates(self.shape, rows, cols, Order.CANONICAL)
        return merged, Regrouping(regrouping.order, bounds)

    def spread(self, data: Array, shape: Grid) -> tuple[Array, Coordinates]:
        """The values and the entries, repeated along each axis of extent 1 to fill a shape."""
        if shape == self.shape:
            return data, self
        height, width = [
            new if new != old else 1 for new, old in zip(shape, self.shape, strict=True)
        ]
        block, device = (height, self.nnz, width), data.device
        checked_size(block)
        rows = self.rows[:, None] + ramp(height, device)[:, None, None]
        cols = self.cols[:, None] + ramp(width, device)
        data, rows, cols = [
            xp.broadcast_to(x, block).flatten() for x in (data[:, None], rows, cols)
        ]
        return data, Coordinates(shape, rows, cols)

    def compressed(self, is_sorted: bool = False) -> Pattern:
        """The pattern of entries whose rows ascend."""
        indptr = indptr_of(self.rows, self.shape[0])
        pattern = Pattern(self.shape, indptr, self.cols, self.known_order, is_sorted)
        pattern.rows = self.rows
        return pattern

    def csr(self, data: Array, transposed: bool) -> Csr:
        source = self.transposed if transposed else self
        merged, regrouping = source.merged()
        return Csr(regrouping(data), source._linked("compressed", merged.compressed))

    def _grouped(self) -> tuple[Pattern, Regrouping]:
        if self.known_order in (Order.CANONICAL, Order.SORTED):
            return self.compressed(), Regrouping()
        rows, order = ordered(self.rows, self.shape[0])
        return Coordinates(self.shape, rows, take(self.cols, order)).compressed(), Regrouping(order)

    def grouped(self, data: Array, transposed: bool) -> Csr:
        source = self.transposed if transposed else self
        pattern, regrouping = source._linked("grouped", source._grouped)
        return Csr(regrouping(data), pattern)

    def entries(self, data: Array) -> tuple[Array, Coordinates]:
        return data, self


class Pattern(Structure):
    """The `indptr` and the `indices` of CSR: int32 vectors, which are contiguous.

    A row's indices may be in any order, and repeat, unless `known_order` says otherwise.
    """

    def __init__(
        self,
        shape: Grid,
        indptr: Array,
        indices: Array,
        order: Order | None = None,
        is_sorted: bool = False,
    ) -> None:
        """`is_sorted` says that much where it is not known whether there are duplicates."""
        super().__init__(shape)
        self.indptr, self.indices, self.nnz = indptr, indices, indices.size
        self.known_order = Order.CANONICAL if self.nnz < 2 else order
        self._is_sorted = is_sorted

    @property
    def arrays(self) -> tuple[Array, ...]:
        return self.indices, self.indptr

    @cached_property
    def rows(self) -> Array:
        """The row of each entry."""
        return rows_of(self.indptr, self.nnz)

    @property
    def coordinates(self) -> Coordinates:
        entries = self._linked("coo", lambda: Coordinates(self.shape, self.rows, self.indices))
        if self.known_order is not None:
            entries.known_order = self.known_order
        return entries

    @property
    def order(self) -> Order:
        """This waits for the device, unless it is known."""
        if self.known_order is None:
            self.known_order = self.coordinates.order
        return self.known_order

    @property
    def is_sorted(self) -> bool:
        return self._is_sorted or self.order is not Order.UNSORTED

    @property
    def lengths(self) -> Array:
        return self.indptr[1:] - self.indptr[:-1]

    def locate(self, rows: Array, cols: Array) -> Array:
        """In sorted rows: the position of each place, or `~position` for where it would be."""
        if not self.nnz or not rows.size:
            return xp.full_like(rows, -1)
        return compute(OP, locate, rows, cols, self.indptr, self.indices)

    def transposed(self) -> tuple[Pattern, Regrouping]:
        """The pattern of the transpose, which is sorted. This takes no wait."""
        return self._linked("T", self._transposed)

    def _transposed(self) -> tuple[Pattern, Regrouping]:
        cols, order = ordered(self.indices, self.shape[1])
        known = None if self.known_order is Order.UNSORTED else self.known_order
        flipped = Coordinates(self.shape[::-1], cols, take(self.rows, order), known)
        return flipped.compressed(is_sorted=True), Regrouping(order)

    def csr(self, data: Array, transposed: bool) -> Csr:
        if not transposed:
            return Csr(data, self)
        pattern, regrouping = self.transposed()
        return Csr(regrouping(data), pattern)

    def entries(self, data: Array) -> tuple[Array, Coordinates]:
        return data, self.coordinates


class Csr(NamedTuple):
    """A well-formed matrix by rows. `data` may be a user's own array, and may have any stride."""

    data: Array
    pattern: Pattern

    def transposed(self) -> Csr:
        return self.pattern.csr(self.data, True)

    def sorted(self) -> Csr:
        """With the indices of each row in order. Duplicates stay."""
        data, pattern = self
        if pattern.is_sorted:
            return self
        entries, regrouping = pattern.coordinates.sorted()
        in_order = Pattern(pattern.shape, pattern.indptr, entries.cols, is_sorted=True)
        return Csr(regrouping(data), in_order)

    def canonical(self) -> Csr:
        """With the indices of each row in order, and duplicates summed."""
        data, pattern = self
        if pattern.order is Order.CANONICAL:
            return self
        return pattern.coordinates.csr(data, False)

    def where(self, mask: Array) -> Csr:
        """The entries for which a vector of bools holds. This waits for their count."""
        data, pattern = self
        kept = true_positions(mask)
        if kept.size == pattern.nnz:
            return self
        order = Order.CANONICAL if pattern.known_order is Order.CANONICAL else None
        indptr, indices = count_below(kept, pattern.indptr), take(pattern.indices, kept)
        return Csr(take(data, kept), Pattern(pattern.shape, indptr, indices, order))

    def without_zeros(self) -> Csr:
        return self.where(self.data != 0)


def entries_where(data: Array, entries: Coordinates, mask: Array) -> tuple[Array, Coordinates]:
    """The entries for which a vector of bools holds. This waits for their count."""
    kept = true_positions(mask)
    if kept.size == entries.nnz:
        return data, entries
    order = Order.CANONICAL if entries.known_order is Order.CANONICAL else None
    rows, cols = take(entries.rows, kept), take(entries.cols, kept)
    return take(data, kept), Coordinates(entries.shape, rows, cols, order)


def entries_of_dense(x: Array) -> tuple[Array, Coordinates]:
    """The elements of a 2-D array that are not zero."""
    height, width = x.shape
    places = true_positions((x != 0).ravel())
    rows = places // max(width, 1)
    cols = places - rows * width
    return take(x, rows, cols), Coordinates((height, width), rows, cols, Order.CANONICAL)
