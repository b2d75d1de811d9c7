"""Makes structures from a user's index arrays, and notices when the user changes those."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.conversion import to_numpy
from xgpu._api.operands import as_array, bounded, leading_array
from xgpu._compiler.view import MAX_ELEMENTS
from xgpu._engine.devices import Device, narrow
from xgpu._runtime.dtypes import FLOAT16, INT32, INT64, DType, Shape, canonical_dtype, native
from xgpu._scipy.sparse.diagonals import Diagonals
from xgpu._scipy.sparse.indices import formula, put, zeros
from xgpu._scipy.sparse.patterns import (
    Coordinates,
    Grid,
    Order,
    Pattern,
    Structure,
    disorder,
    steps_of,
)

_OUTSIDE = max(Order) + 1
_UNTRACKED = object()


def checked_shape(op: str, shape: Any, ranks: Sequence[int] = (2,)) -> Shape:
    try:
        extents = tuple(map(operator.index, shape))
    except TypeError:
        raise TypeError(f"{op}: a shape is a tuple of integers, not {shape!r}") from None
    if len(extents) not in ranks:
        allowed = " or ".join(map(str, ranks))
        raise ValueError(f"{op}: the shape must have {allowed} dimensions, not {extents}")
    if min(extents) < 0:
        raise ValueError(f"{op}: a shape cannot be negative: {extents}")
    if max(extents) > MAX_ELEMENTS:
        raise ValueError(f"{op}: shape {extents} is past the limit of {MAX_ELEMENTS:,} on an axis")
    return extents


def grid_of(shape: Shape) -> Grid:
    """A 1-D array is kept as one row."""
    return (shape[0], shape[1]) if len(shape) == 2 else (1, shape[0])


def checked_dtype(op: str, dtype: Any, device: Device) -> DType:
    found = native(np.dtype(dtype))
    if found == FLOAT16 or found.kind not in "biufc" or found.char in "gG":
        raise ValueError(f"{op}: sparse matrices do not support dtype {found}")
    return narrow(device, canonical_dtype(op, found))


def as_indices(op: str, given: Any, device: Device) -> Array:
    """Floats from the host become integers there, since the device might round them."""
    if type(leading_array(given)) is not Array:
        given = np.asarray(given)
        if given.dtype.kind == "f":
            given = np.where(abs(given) < 2**32, given, -1).astype(INT64)
    return as_array(op, given, device)


def _integers(op: str, name: str, x: Array) -> Array:
    """Whole floats are indices too, as in SciPy: text files are often read that way."""
    if x.ndim != 1:
        raise ValueError(f"{op}: {name} must be 1-D, not of shape {x.shape}")
    if x.dtype.kind == "c":
        raise ValueError(f"{op}: {name} must hold integers, not {x.dtype}")
    if x.dtype.kind == "f":
        return xp.where(abs(x) < 2**32, x, -1).astype(INT64)
    return x.astype(INT32) if x.dtype.itemsize < 4 else x


def _outside(x: Array, extent: int) -> Array:
    return ((x < 0) | (x >= extent)).any()


def _require_within(op: str, name: str, x: Array, extent: int) -> None:
    for index in (int(x.min()), int(x.max())) if x.size else ():
        if not 0 <= index < extent:
            raise ValueError(f"{op}: {name} holds {index}, which is out of range for size {extent}")


def _falls(indptr: Array) -> Array:
    return (indptr[1:] < indptr[:-1]).any()


@formula
def _judged_pattern(indices: Array, indptr: Array, width: int) -> tuple[Array, Array, Array]:
    """Copies of `indptr` and `indices`, and their `Order` or else `_OUTSIDE`."""
    is_odd = _falls(indptr) | (indptr[0] != 0) | (indptr[-1] != indices.size)
    own = indptr.astype(INT32), indices.astype(INT32)
    is_start = put(
        zeros(indices.size + 1, indptr.device), np.int32(1), own[0].clip(0, indices.size)
    )
    order = xp.where(is_start[1:-1] == 0, steps_of(own[1]), 0).max(initial=0)
    return *own, xp.where(is_odd | _outside(indices, width), _OUTSIDE, order)


@formula
def _judged_coordinates(rows: Array, cols: Array, shape: Grid) -> tuple[Array, Array, Array]:
    """Copies of both, and their `Order` or else `_OUTSIDE`."""
    own = rows.astype(INT32), cols.astype(INT32)
    is_outside = _outside(rows, shape[0]) | _outside(cols, shape[1])
    return *own, xp.where(is_outside, _OUTSIDE, disorder(*own))


def _checked_pattern(op: str, shape: Grid, indices: Array, indptr: Array) -> Pattern:
    """The one read also tells whether the rows are in order."""
    indices, indptr = _integers(op, "indices", indices), _integers(op, "indptr", indptr)
    if indptr.size != shape[0] + 1:
        raise ValueError(f"{op}: indptr has {indptr.size} elements, and should have {shape[0] + 1}")
    *own, found = _judged_pattern(indices, indptr, shape[1])
    if (verdict := int(found)) == _OUTSIDE:
        first, last = int(indptr[0]), int(indptr[-1])
        if first:
            raise ValueError(f"{op}: indptr must start with 0, not {first}")
        if _falls(indptr):
            raise ValueError(f"{op}: indptr must not decrease")
        if last > indices.size:
            raise ValueError(f"{op}: indptr ends with {last}, but indices has {indices.size}")
        if last < indices.size:  # SciPy allows spare room after the last row.
            return _checked_pattern(op, shape, indices[:last], indptr)
        _require_within(op, "indices", indices, shape[1])
    return Pattern(shape, own[0], own[1], Order(verdict))


def _checked_coordinates(op: str, shape: Grid, *coords: Array) -> Coordinates:
    """The one read also tells whether they are in order."""
    cols = _integers(op, "col", coords[-1])
    rows = _integers(op, "row", coords[0]) if len(coords) == 2 else zeros(cols.size, cols.device)
    if rows.size != cols.size:
        raise ValueError(f"{op}: the lengths of row and col differ: {rows.size} and {cols.size}")
    *own, found = _judged_coordinates(rows, cols, shape)
    verdict = int(found) if cols.size else 0
    if verdict == _OUTSIDE:
        _require_within(op, "row", rows, shape[0])
        _require_within(op, "col", cols, shape[1])
    return Coordinates(shape, own[0], own[1], Order(verdict))


def checked_diagonals(op: str, shape: Grid, offsets: Any, device: Device) -> Diagonals:
    values = to_numpy(offsets) if type(offsets) is Array else np.asarray(offsets)
    if values.ndim != 1:
        raise ValueError(f"{op}: offsets must be 1-D, not of shape {values.shape}")
    if values.dtype.kind not in "biuf" or not (abs(values.astype(float)) <= MAX_ELEMENTS).all():
        raise ValueError(f"{op}: offsets must be integers of at most {MAX_ELEMENTS:,} in size")
    found = Diagonals(shape, values, device)
    if len(np.unique(found.offsets)) != len(values):
        raise ValueError(f"{op}: offsets contains duplicates")
    return found


def stamp(x: Array) -> tuple[object, object]:
    """What stays the same while an array does. Writes on the host leave no such trace."""
    contents = x._contents
    return x._layout, _UNTRACKED if contents.trace is None else contents.current_version()


def has_stamp(x: Array, known: tuple[object, object]) -> bool:
    return x._contents.version is known[1] and x._layout is known[0]


def _is_copy(x: Array, own: Array) -> bool:
    """Whether both are on the host, and equal."""
    is_on_host = x._contents.on_host and own._contents.on_host
    return is_on_host and np.array_equal(x._host_values(), own._host_values())


class Watched:
    """A structure, and the index arrays that a user holds for it, if any.

    Kernels read only the structure, which is made anew when those arrays have changed. A matrix
    and its views, such as its transpose, share one of these.
    """

    def __init__(self, structure: Structure | None) -> None:
        self.known = structure
        self.given: Sequence[Array] = ()
        self._stamps: list[tuple[object, object]] = []
        self.converted: dict[tuple[bool, bool], Any] = {}
        """The last values that were put in order by rows, or by columns."""

    @classmethod
    def of(cls, op: str, kind: type[Structure], shape: Grid, given: Sequence[Array]) -> Watched:
        """For arrays that are yet to be checked."""
        watched = cls(None)
        watched.given, watched._op, watched._kind, watched._shape = given, op, kind, shape
        return watched

    def structure(self) -> Structure:
        known = self.known
        if known is None or (self.given and not all(map(has_stamp, self.given, self._stamps))):
            if known is None or not self._is_unchanged(known):
                self.known = None
                self.known = known = self._checked()
            self._stamps = list(map(stamp, self.given))
        return known

    def _is_unchanged(self, known: Structure) -> bool:
        own = known.arrays[-len(self.given) :]
        pairs = zip(self.given, own, self._stamps, strict=True)
        return all(has_stamp(x, old) or _is_copy(x, copy) for x, copy, old in pairs)

    def _checked(self) -> Structure:
        op, shape, given = self._op, self._shape, self.given
        if self._kind is Diagonals:
            return checked_diagonals(op, shape, given[0], given[0].device)
        if self._kind is Pattern:
            return _checked_pattern(op, shape, *given)
        return _checked_coordinates(op, shape, *given)

    def arrays(self, op: str, count: int) -> Sequence[Array]:
        """The last `count` index arrays, for a user to read and write."""
        if not self.given:
            known = self.structure()
            copies = [x.copy() for x in known.arrays[-count:]]
            if isinstance(known, Pattern | Coordinates):
                bounded(copies[0 if type(known) is Pattern else -1], 0, known.shape[1] - 1)
            self._op, self._kind, self._shape = op, type(known), known.shape
            self._stamps = list(map(stamp, copies))
            self.given = copies
        return self.given
