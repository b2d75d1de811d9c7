"""`reduceat` and `at`: both fold ranges of rows, and `at` first sorts its values into them.

Sums into a table that is not much larger than their terms need no sort.
"""

from __future__ import annotations

from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from xgpu._api.arithmetic.operations import OPERATIONS, Operation
from xgpu._api.arithmetic.operators import apply, operand_of
from xgpu._api.arithmetic.reduction import folded_operand, regroups, step, where
from xgpu._api.arithmetic.resolution import formula_of
from xgpu._api.array import Array
from xgpu._api.checks import normalize_axis, require_broadcast_to, require_vector
from xgpu._api.creation.ranges import arange
from xgpu._api.indexing import advanced, keys
from xgpu._api.indexing.facts import are_distinct
from xgpu._api.manipulation.concatenation import concat
from xgpu._api.manipulation.reshaping import broadcast_to, moveaxis
from xgpu._api.operands import (
    as_array,
    bounded,
    common_device,
    compute,
    converted,
    is_small_on_host,
    widened,
)
from xgpu._api.ordering.searching import searchsorted
from xgpu._api.ordering.sorting import argsort
from xgpu._api.outputs import into
from xgpu._api.promotion import dtype_or_weak, promote
from xgpu._engine.tasks import scalar_of
from xgpu._primitives.elementwise.maps import write
from xgpu._primitives.index.ranges import Starts, edges_of, host_edges, with_ends
from xgpu._primitives.index.selection import write_selected
from xgpu._primitives.order import tallies
from xgpu._primitives.sparse.segments import reduce_segments
from xgpu._runtime.dtypes import FLOAT16, FLOAT32, INT32, DType

if TYPE_CHECKING:
    from xgpu._api.arithmetic.ufuncs import ufunc

_ACCUMULATING = ("add", "subtract", "multiply")
# For these, wrapping integers at each step gives the same result as wrapping once at the end.
_MODULAR = (*_ACCUMULATING, "bitwise_and", "bitwise_or", "bitwise_xor")
_CHOOSING = ("maximum", "minimum", "fmax", "fmin")
_DIVIDING = ("gcd", "lcm")
_LOGICAL = ("logical_and", "logical_or", "logical_xor")


def _regrouped(function: ufunc, rows: Array | None) -> tuple[Operation, Array] | None:
    """An operation that may be regrouped, and terms that it folds to the same effect."""
    subtracts = function.__name__ == "subtract"
    if rows is None or not (subtracts or regroups(function)):
        return None
    operation = OPERATIONS["add"] if subtracts else function._rows[0]
    if formula_of(operation, rows.device, rows.dtype, rows.dtype).dtype != rows.dtype:
        return None
    return operation, -rows if subtracts else rows


def _fold_segments(operation: Operation, rows: Array, indptr: Array) -> Array:
    """Zero where a segment is empty."""
    op, flat = operation.name, rows if rows.ndim < 3 else rows.reshape(len(rows), -1)
    dtype = FLOAT32 if rows.dtype == FLOAT16 else rows.dtype
    folded = compute(op, reduce_segments, flat, indptr, op, dtype)
    return converted(op, folded, rows.dtype).reshape(len(folded), *rows.shape[1:])


def _column(x: Array, like: Array) -> Array:
    return x[(..., *[None] * (like.ndim - 1))]


def _fold_ranges(
    function: ufunc, result: Array, rows: Array | None, start: Array, stop: Array
) -> Array:
    """Each row of `result`, with the rows from its `start` up to its `stop` folded in.

    The ranges may overlap.
    """
    op, longest = function.__name__, max(0, int((stop - start).max()))
    if rows is not None and rows.dtype == result.dtype and (found := _regrouped(function, rows)):
        operation, terms = found
        formula = formula_of(operation, rows.device, rows.dtype, rows.dtype)
        for level in range(longest.bit_length()):
            terms = apply(operation, terms[:-1:2], terms[1::2]) if level else terms
            ranges = _column(start, result), _column(stop, result), np.int32(level)
            result = compute(op, with_ends, result, terms, *ranges, formula)
        return result
    for _ in range(longest):
        takes = start < stop
        row = [] if rows is None else [advanced.selected(op, rows, 0, [where(takes, start, 0)])]
        result = where(_column(takes, result), step(function, result, *row), result)
        start = start + 1
    return result


def _edges(op: str, indices: Any, axis: int, rows: Array) -> tuple[Array, int]:
    """The indices and then the count of rows, and their `Starts`. Those on a device take a read."""
    if isinstance(indices, Array) and indices.size:
        edges, worst = compute(op, edges_of, indices, len(rows))
    else:
        edges, worst = host_edges(indices if indices.size else np.empty(0, INT32), len(rows))
    worst = int(worst)
    for index in (int(indices.min()), int(indices.max())) if worst == Starts.OUTSIDE else ():
        if not 0 <= index < len(rows):
            raise keys.out_of_bounds(op, index, axis, len(rows))
    return as_array(op, edges, rows.device), worst


def reduceat(function: ufunc, array: Any, indices: Any, axis: int, dtype: Any, out: Any) -> Array:
    op = f"{function.__name__}.reduceat"
    x, working = folded_operand(op, function, array, dtype, out, indices)
    axis, given = normalize_axis(op, axis, x.ndim), keys.as_index_array(op, indices)
    require_vector(op, "indices", given.shape)
    rows = moveaxis(converted(op, x, working), axis, 0)
    indptr, worst = _edges(op, given, axis, rows)
    start = indptr[:-1]
    is_plain = worst < Starts.FALL and given.size and x.size and regroups(function)
    if is_plain and (found := _regrouped(function, rows)):
        result = _fold_segments(*found, indptr)
        if worst == Starts.REPEAT:
            firsts = advanced.selected(op, rows, 0, [start])
            result = where(_column(start < indptr[1:], result), result, firsts)
    elif (result := advanced.selected(op, rows, 0, [start])).size:
        if function.__name__ in _ACCUMULATING:
            result, rows = widened(op, result), widened(op, rows)
        result = converted(op, _fold_ranges(function, result, rows, start + 1, indptr[1:]), working)
    return into(op, out, moveaxis(result, 0, axis), "unsafe")


def _positions(op: str, indices: list[Array], extents: tuple[int, ...]) -> Array:
    """The flat position, in C order, that each set of indices selects."""
    positions: Any = None
    for index, extent in zip(indices, extents, strict=True):
        index = converted(op, index, INT32)
        index = where(index < 0, index + extent, index)
        positions = index if positions is None else positions * extent + index
    return bounded(positions, 0, prod(extents) - 1)


def _coordinates(positions: Array, extents: tuple[int, ...]) -> list[Array]:
    if len(extents) == 1:
        return [positions]
    return [positions // prod(extents[axis + 1 :]) % n for axis, n in enumerate(extents)]


def _are_held_by(values: Array, dtype: DType) -> bool:
    """Whether all are whole numbers in the range of an integer dtype. It may cost a small read."""
    limits = np.iinfo(dtype)
    if values.dtype.kind != "f":
        return advanced.all_within([values], [(limits.min, limits.max + 1)])
    inside = (values >= float(limits.min)) & (values < float(limits.max + 1))
    return bool((inside & (values == values.round()) & (abs(values) < 2.0**53)).all())


def _survives_cast(function: ufunc, values: Array, dtype: DType) -> bool:
    """Whether values in the destination's dtype give what a cast after each step would."""
    if dtype.kind == "b":
        return function.__name__ in _LOGICAL
    if dtype.kind not in "iu" or values.dtype.kind == "c":
        return False
    if function.__name__ in _MODULAR and values.dtype.kind != "f":
        return True
    others = _ACCUMULATING if values.dtype.kind == "f" else _DIVIDING
    return function.__name__ in (*_CHOOSING, *others) and _are_held_by(values, dtype)


def _values(op: str, function: ufunc, a: Array, b: ArrayLike) -> Array:
    """The second operand: in the dtype of `a` where that changes nothing, or in the common one."""
    if type(b) is Array and b._layout.dtype == a._layout.dtype:
        return b
    given = operand_of(op, b, a.device)
    dtype = promote(a.device, a.dtype, dtype_or_weak(given))
    if not isinstance(given, Array):
        given = as_array(op, scalar_of(op, given, dtype), a.device)
    if function.__name__ == "ldexp":
        return given
    if dtype != a.dtype and _survives_cast(function, given, a.dtype):
        dtype = a.dtype
    return converted(op, given, dtype)


def _sum_into(op: str, target: Array, indices: list[Array], values: Array) -> None:
    """Add `values`, which has a row for each set of indices, to the rows that those select."""
    extents, width = target.shape[: len(indices)], prod(target.shape[len(indices) :])
    cells = indices[0] if len(indices) == width == 1 else _positions(op, indices, extents)
    if width > 1:
        cells = cells[..., None] * width + arange(width, dtype=INT32, device=target.device)
    start = converted(op, target, values.dtype)
    cells, values, start = [x if x.ndim == 1 else x.reshape(-1) for x in (cells, values, start)]
    sums = compute(op, tallies.exact_sums, cells, values, start.size, start)
    compute(op, write, target, sums if target.ndim == 1 else sums.reshape(target.shape))


def at(function: ufunc, a: Any, key: Any, b: Any) -> None:
    op = f"{function.__name__}.at"
    if not isinstance(a, Array):
        raise TypeError(f"{op}: can only write to an xgpu array, not a {type(a).__name__}")
    if function.nout != 1 or (b is None) != (function.nin == 1):
        raise ValueError(f"{op}: takes {function.nin} operands, and needs a single result")
    common_device(op, a, b)
    selection = keys.select(op, a, key)
    target, first = selection.view, selection.first
    if not selection.indexers:
        function(target, *[b] * (b is not None), out=target, casting="unsafe")
        return
    indices, shape = advanced._resolve(op, a, selection)
    values = None if b is None else _values(op, function, a, b)
    if values is not None:
        if values.shape != shape:
            require_broadcast_to(op, values.shape, shape)
        values = widened(op, values) if function.__name__ in _ACCUMULATING else values
    if 0 in shape:
        return

    # The indexed axes go first, so that each set of indices selects a row.
    count = len(indices)
    if first:
        target = moveaxis(target, tuple(range(first, first + count)), tuple(range(count)))
    extents, row = target.shape[:count], target.shape[count:]
    rank, bins, picks = len(shape) - len(row), prod(extents), prod(shape) // prod(row)
    # Rounding once at the end is no worse than at each step; truncating once would be.
    is_exact = values is not None and (
        values.dtype == a.dtype
        or (a.dtype.kind in "fc" and np.can_cast(values.dtype, a.dtype, "same_kind"))
    )
    is_single = values is not None and not values.ndim
    if function.__name__ == "add" and is_exact and is_single and bins <= 4 * picks:
        assert values is not None
        counts = compute(op, tallies.count_bins, _positions(op, indices, extents).reshape(-1), bins)
        counts = counts.reshape(extents + (1,) * len(row))
        gains = converted(op, counts, values.dtype) * values
        function(target, gains, out=target, where=counts > 0)
        return

    if values is not None:
        values = values if values.shape == shape else broadcast_to(values, shape)
        if first:
            values = moveaxis(values, tuple(range(first, first + rank)), tuple(range(rank)))
        if (
            function.__name__ in ("add", "subtract")
            and is_exact
            and values.dtype.kind != "b"
            and (
                all(map(is_small_on_host, (target, values, *indices)))
                or tallies.suits_exact_sums(a.device.info, target.size, values.size, values.dtype)
            )
        ):
            _sum_into(op, target, indices, values if function.__name__ == "add" else -values)
            return

    is_widened = values is not None and is_exact and function.__name__ != "ldexp"
    if are_distinct(op, indices):
        indices, values = advanced.for_locality(op, target, indices, values)
        result = advanced.selected(op, target, 0, indices)
        terms = [] if values is None else [values]
        result = converted(op, result, terms[0].dtype) if is_widened else result
        compute(op, write_selected, target, step(function, result, *terms), 0, True, *indices)
        return

    positions = _positions(op, indices, extents).reshape(-1)
    order = argsort(positions)
    positions = advanced.selected(op, positions, 0, [order])
    if values is not None:
        values = advanced.selected(op, values.reshape(picks, *row), 0, [order])
    # With fewer indices than rows, fold only those. Repeated ones write the same result.
    wanted = arange(bins, dtype=INT32, device=a.device) if bins <= positions.size else positions
    start = converted(op, searchsorted(positions, wanted, side="left"), INT32)
    stop = converted(op, searchsorted(positions, wanted, side="right"), INT32)
    coordinates = _coordinates(wanted, extents)
    result = advanced.selected(op, target, 0, coordinates)
    if values is not None and is_widened:
        result = converted(op, result, values.dtype)
    found = _regrouped(function, values) if values is None or values.dtype == result.dtype else None
    if found:
        folded = _fold_segments(*found, concat([start, stop[-1:]]))
        if wanted is positions:
            # Of repeated indices, the last has the segment.
            folded = advanced.selected(op, folded, 0, [stop - 1])
        result = where(_column(start < stop, result), apply(found[0], result, folded), result)
    else:
        result = _fold_ranges(function, result, values, start, stop)
    compute(op, write_selected, target, result, 0, True, *coordinates)
