"""The distinct values of an array, from the runs of equal elements in its sorted form.

Integers of a narrow range are counted instead, which takes one pass where a sort takes many.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from xgpu._compiler.expression import Position, Scalar, call, cast, compare, lookup, put
from xgpu._compiler.sweeps import assign, reshape, scatter, stored
from xgpu._compiler.view import View
from xgpu._engine.primitive import primitive
from xgpu._engine.tensors import Version
from xgpu._primitives.index.compact import chosen, positions, read_last, tile_ends
from xgpu._primitives.order.locality import grouped, suits_grouping
from xgpu._primitives.order.scan import scan
from xgpu._primitives.order.sort import host_order, sort, sort_with_indices
from xgpu._primitives.order.tallies import count_bins, occurs
from xgpu._runtime.dtypes import BOOL, INT32, INT64, UINT32, NDArray, Shape


def _run_starts(ordered: View, equal_nan: bool) -> View:
    """Whether each element differs from the one before. The end counts as one more start."""
    size = ordered.size
    flags = View.empty(ordered.target, (size + 1,), BOOL)
    assign(flags.slice(0, None, None, size or 1), np.True_)
    differs = compare("not_equal", ordered.slice(0, 1, None), ordered.slice(0, 0, -1))
    if equal_nan:
        # Only NaNs come after a NaN.
        is_number = call("logical_not", compare("isnan", ordered.slice(0, 0, -1)))
        differs = call("logical_and", differs, is_number)
    assign(flags.slice(0, 1, -1), differs)
    return flags


def _inverse(flags: View, order: View) -> View:
    inverse = View.empty(order.target, order.shape, INT64)
    run = call("subtract", scan("add", flags.slice(0, 0, -1), 0, INT32), np.int32(1))
    if suits_grouping(order.target.info, order, order, inverse.nbytes):
        order, run = grouped(order, stored(order.target, run, order.shape), order.size)
    scatter(put(inverse, order, cast(run, INT64)), order.shape)
    return inverse


@primitive()
def _sorted_runs(x: View, fields: tuple[str, ...], equal_nan: bool) -> tuple[View, ...]:
    """The ends of the flags' tiles, the flags, the sorted values, and their order if needed."""
    flat = reshape(x, (x.size,))
    needs_order = "inverse_indices" in fields or "indices" in fields
    ordered = sort_with_indices(flat, dtype=INT32) if needs_order else (sort(flat),)
    flags = _run_starts(ordered[0], equal_nan)
    return tile_ends(flags.slice(0, 0, -1) if len(fields) == 1 else flags), flags, *ordered


def _host_unique(x: NDArray, fields: tuple[str, ...], equal_nan: bool) -> tuple[NDArray, ...]:
    if len(fields) == 1:
        # Unlike NumPy's own, this does not hash, and keeps the first of the two zeros.
        ordered = np.sort(
            x, None, stable=x.dtype.kind == "c" or (x.dtype.kind == "f" and not x.all())
        )
    else:
        order = host_order(x.ravel(), 0, False)
        ordered = x.ravel()[order]
    is_start = np.ones(x.size + 1, BOOL)
    np.not_equal(ordered[1:], ordered[:-1], is_start[1:-1])
    if equal_nan and x.size and ordered[-1] != ordered[-1]:
        is_start[1:-1] &= ordered[:-1] == ordered[:-1]
    if len(fields) == 1:
        return (ordered[is_start[:-1]],)
    bounds = is_start.nonzero()[0]
    starts, counts = bounds[:-1], bounds[1:] - bounds[:-1]
    found = {"values": ordered[starts], "indices": order[starts], "counts": counts}
    if "inverse_indices" in fields:
        inverse = np.empty(x.size, INT64)
        inverse[order] = np.arange(starts.size).repeat(counts)
        found["inverse_indices"] = inverse.reshape(x.shape)
    return tuple([found[field] for field in fields])


def _distinct_count(
    x: View, version: Version, ends: View, extra: int = 0, equal_nan: bool = False
) -> int:
    """The last of `ends`, which counts `extra` more. Labels are often asked for many times over."""
    view, known = (x.geometry, equal_nan), version.distinct
    if known is None or known[0] != view:
        known = version.distinct = view, read_last(ends) - extra
    return known[1] + extra


def _version_of(x: View) -> Version:
    composite: Any = x.target
    return composite.version_of(x)


@primitive(_host_unique, composite=True)
def unique(x: View, fields: tuple[str, ...], equal_nan: bool) -> tuple[View, ...]:
    """The "values", and those of "indices", "inverse_indices" and "counts" that are named.

    `equal_nan` is only for dtypes that have NaN.
    """
    version = _version_of(x)
    ends, flags, ordered, *order = _sorted_runs(x, fields, equal_nan)
    count = _distinct_count(x, version, ends, len(fields) > 1, equal_nan)
    if len(fields) == 1:
        return (chosen(ordered, 0, flags.slice(0, 0, -1), ends, count),)
    return _fields(fields, x.shape, count, ends, flags, ordered, *order)


@primitive()
def _fields(
    fields: Sequence[str],
    shape: Shape,
    count: int,
    ends: View,
    flags: View,
    ordered: View,
    *rest: View,
) -> tuple[View, ...]:
    target, bounds = flags.target, positions(flags, ends, count)
    starts, stops = bounds.slice(0, 0, -1), bounds.slice(0, 1, None)
    found = {"values": stored(target, lookup(ordered, starts), starts.shape)}
    if "indices" in fields:
        found["indices"] = stored(target, cast(lookup(rest[0], starts), INT64), starts.shape)
    if "inverse_indices" in fields:
        found["inverse_indices"] = reshape(_inverse(flags, rest[0]), shape)
    if "counts" in fields:
        found["counts"] = stored(target, cast(call("subtract", stops, starts), INT64), starts.shape)
    return tuple(found[field] for field in fields)


@primitive()
def _tallied(x: View, span: int, least: Scalar, counted: bool) -> tuple[View, ...]:
    """The ends of the flags' tiles, the flags of the values that occur, and any counts."""
    flat = reshape(x, (x.size,))
    counts = [count_bins(flat, span, least)] if counted else []
    found = cast(counts[0], BOOL) if counted else occurs(flat, span, least, Position((1,)))
    flags = stored(x.target, found, (span,))
    return tile_ends(flags), flags, *counts


@primitive()
def _tallied_fields(
    x: View,
    fields: tuple[str, ...],
    least: Scalar,
    count: int,
    ends: View,
    flags: View,
    *counts: View,
) -> tuple[View, ...]:
    target, present = x.target, positions(flags, ends, count)
    found = {"values": stored(target, call("add", cast(present, x.dtype), least), present.shape)}
    if "inverse_indices" in fields:
        offset = call("subtract", cast(x, INT32), cast(least, INT32))
        rank = call("subtract", lookup(scan("add", flags, 0, INT64), offset), np.int64(1))
        found["inverse_indices"] = stored(target, rank, x.shape)
    if "counts" in fields:
        found["counts"] = stored(target, lookup(counts[0], present), present.shape)
    return tuple(found[field] for field in fields)


@primitive(lambda x, fields, *_: _host_unique(x, fields, False), composite=True)
def unique_by_counting(x: View, fields: tuple[str, ...], least: int, span: int) -> tuple[View, ...]:
    """`unique` with no "indices", of integers that are among the `span` from `least`."""
    version = _version_of(x)
    ends, *found = _tallied(x, span, UINT32.type(least % 2**32), "counts" in fields)
    count = _distinct_count(x, version, ends)
    return _tallied_fields(x, fields, x.dtype.type(least), count, ends, *found)
