"""Histograms. Even edges are worked out on the host from their two ends; the values stay put."""

from collections.abc import Sequence
from math import ceil, prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from xgpu._api.array import Array
from xgpu._api.checks import integer, one_of, require_kind
from xgpu._api.indexing.facts import turns_of
from xgpu._api.manipulation.concatenation import stack
from xgpu._api.manipulation.reshaping import reshape
from xgpu._api.operands import as_array, common_device, compute, converted, host_array, widened
from xgpu._api.promotion import floating, promote
from xgpu._api.statistics import reductions
from xgpu._api.statistics.bin_widths import RULES
from xgpu._api.statistics.differences import diff
from xgpu._api.statistics.options import accumulator_dtype
from xgpu._compiler.view import checked_size
from xgpu._engine.devices import narrow
from xgpu._primitives.order import histogram as kernels
from xgpu._primitives.order.bins import sum_bins
from xgpu._primitives.order.tallies import count_bins
from xgpu._runtime.dtypes import FLOAT64, INT32, UINT8, DType

__all__ = ["histogram", "histogram2d", "histogram_bin_edges", "histogramdd"]


class _Bins(NamedTuple):
    edges: Array
    per_unit: Any = None
    """How many bins there are to a unit, if they are even enough to be found by that."""

    def numbers(self, op: str, x: Array, dtype: DType) -> Array:
        """The bin of each value; for a value in none, the number of bins."""
        edges = converted(op, self.edges, promote(x.device, x.dtype, self.edges.dtype))
        if self.per_unit is None:
            return compute(op, kernels.searched_numbers, x, edges, dtype)
        return compute(op, kernels.even_numbers, x, edges, dtype, edges.dtype.type(self.per_unit))


def _values(op: str, a: Any, *others: Any) -> Array:
    x = as_array(op, a, common_device(op, a, *others))
    require_kind(op, x.dtype, "biuf")
    return converted(op, x, UINT8) if x.dtype.kind == "b" else x


def _ends(op: str, x: Array, given: Any) -> tuple[Any, Any]:
    """The outer edges, as scalars whose types decide the dtype of the edges."""
    if given is not None:
        if len(given) != 2:
            raise ValueError(f"{op}: a range must be a pair, not {given}")
        low, high = (np.asarray(end)[()] if isinstance(end, Array) else end for end in given)
    elif x.size:
        low, high = np.asarray(stack([reductions.min(x), reductions.max(x)]))
    else:
        low, high = 0, 1
    if not (np.isfinite(low) and np.isfinite(high) and low <= high):
        raise ValueError(f"{op}: the range [{low}, {high}] is not finite and ascending")
    return (low - 0.5, high + 0.5) if low == high else (low, high)


def _even(op: str, x: Array, ends: tuple[Any, Any], bins: Any, dtype: Any = None) -> _Bins:
    count: Any = bins if isinstance(bins, float) and bins < 1 else integer(op, "bins", bins)
    if count < 1:
        raise ValueError(f"{op}: bins must be positive, not {count}")
    edges = host_array(op, np.linspace(*ends, checked_size((count + 1,)), dtype=dtype), x.device)
    limits, width = np.finfo(edges.dtype), float(edges[-1]) - float(edges[0])
    # A guess is within one bin only if each is many roundings wide, and nothing overflows.
    rounding = max(float(abs(edges).max()) * float(limits.eps), float(limits.tiny))
    guessable = 8 * rounding * count < width < float(limits.max) / 4
    if dtype is not None and not guessable and (edges[:-1] >= edges[1:]).any():
        raise ValueError(f"{op}: {edges.dtype} has no {count} bins from {ends[0]} to {ends[1]}")
    return _Bins(as_array(op, edges, x.device), count / width if guessable else None)


def _listed(op: str, x: Array, bins: Any) -> _Bins:
    given = bins if isinstance(bins, Array) else host_array(op, bins, x.device)
    require_kind(f"{op}: bins", given.dtype, "iuf")
    if given.ndim != 1 or given.size < 2:
        raise ValueError(f"{op}: edges must be a vector of two or more, not shape {given.shape}")
    if turns_of(op, given)[0]:
        raise ValueError(f"{op}: the edges must ascend, and hold no NaN")
    return _Bins(as_array(op, given, common_device(op, x, given)))


def _is_count(bins: Any) -> bool:
    return not isinstance(bins, Sequence) and getattr(bins, "ndim", 0) == 0


def _totals(op: str, numbers: Array, slots: int, weights: Array | None) -> Array:
    if weights is None:
        return compute(op, count_bins, numbers, slots)
    wide = converted(op, reshape(weights, (-1,)), accumulator_dtype(op, weights, None))
    return compute(op, sum_bins, numbers, widened(op, wide), slots)


def _tally(op: str, x: Array, bins: _Bins, weights: Array | None, all_inside: bool) -> Array:
    count = bins.edges.size - 1
    slots = count + (not all_inside)
    # The numbers are written and read again, so the narrowest dtype is the fastest.
    numbers = bins.numbers(op, x, np.min_scalar_type(slots - 1))
    return _totals(op, numbers, slots, weights)[:count]


def _bins_of(op: str, x: Array, bins: Any, span: Any, weights: Array | None) -> _Bins:
    if not isinstance(bins, str) and not _is_count(bins):
        return _listed(op, x, bins)
    ends = _ends(op, x, span)
    dtype = floating(x.device, np.result_type(*ends, x.dtype))
    if not isinstance(bins, str):
        return _even(op, x, ends, bins, dtype)
    one_of(op, "bins", bins, list(RULES))
    if weights is not None:
        raise TypeError(f"{op}: the rule {bins!r} cannot choose bins for weighted values")
    kept = x if span is None else x[(x >= ends[0]) & (x <= ends[1])]

    def counts(count: int) -> Array:
        return _tally(op, kept, _even(op, kept, ends, count, dtype), None, False)

    width = RULES[bins](kept, counts) if kept.size else 0
    if width and x.dtype.kind != "f":
        width = max(width, 1)
    return _even(
        op, x, ends, ceil((float(ends[1]) - float(ends[0])) / width) if width else 1, dtype
    )


def _weights(op: str, weights: Any, x: Array, shape: tuple[int, ...]) -> Array | None:
    if weights is None:
        return None
    array = as_array(op, weights, common_device(op, x, weights))
    if array.shape != shape:
        raise ValueError(f"{op}: weights of shape {array.shape} for values of shape {shape}")
    return array


def histogram_bin_edges(
    a: ArrayLike, bins: Any = 10, range: Any = None, weights: ArrayLike | None = None
) -> Array:
    """The edges that `histogram` would give for the same arguments, as a vector."""
    op = "histogram_bin_edges"
    x = _values(op, a, bins, weights)
    return _bins_of(op, reshape(x, (-1,)), bins, range, _weights(op, weights, x, x.shape)).edges


def histogram(
    a: ArrayLike,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[Array, Array]:
    """How many elements of `a` fall in each bin, and the edges of the bins.

    `bins` is a vector of ascending edges, or a number of even bins over `range`, a pair that is by
    default the least and the greatest element. Or it names a rule for that number: "auto", "doane",
    "fd", "rice", "scott", "sqrt", "stone" or "sturges". Each bin includes its lower edge, and the
    last its upper one too. `weights`, shaped as `a`, are summed in place of counting. With
    `density`, the result is scaled so that its integral is 1.

    Counts are int64, and sums have the dtype of `weights`. Given a number of bins and a `range`,
    or edges on the host, it does not wait for the device. Unlike NumPy, it refuses complex `a`.

    >>> counts, edges = xp.histogram([1, 2, 2, 5], bins=2)
    >>> print(counts, edges)
    [3 1] [1. 3. 5.]
    """
    op = "histogram"
    x = _values(op, a, bins, weights)
    weights, x = _weights(op, weights, x, x.shape), reshape(x, (-1,))
    chosen = _bins_of(op, x, bins, range, weights)
    all_inside = range is None and chosen.per_unit is not None and x.dtype.kind == "f"
    totals = _tally(op, x, chosen, weights, all_inside)
    if weights is not None:
        totals = converted(op, totals, weights.dtype)
    if density:
        widths = converted(op, diff(chosen.edges), narrow(x.device, FLOAT64))
        totals = totals / widths / reductions.sum(totals)
    return totals, chosen.edges


def _columns(op: str, sample: Any, *others: Any) -> list[Array]:
    """The coordinates of the points along each dimension, in one dtype."""
    if getattr(sample, "ndim", 0) == 2:
        points = _values(op, sample, *others)
        return [points[:, axis] for axis in range(points.shape[1])]
    is_flat = not len(sample) or _is_count(sample[0])
    columns = [_values(op, x, *others) for x in ([sample] if is_flat else sample)]
    if any(x.ndim != 1 or x.shape != columns[0].shape for x in columns):
        shapes = ", ".join(str(x.shape) for x in columns)
        raise ValueError(f"{op}: coordinates must be vectors of one length, not shapes {shapes}")
    dtype = promote(columns[0].device, *[x.dtype for x in columns])
    return [converted(op, x, dtype) for x in columns]


def _joint(
    op: str, columns: list[Array], bins: Any, spans: Any, density: Any, weights: Any
) -> tuple[Array, list[Array]]:
    first, rank = columns[0], len(columns)
    bins = [bins] * rank if _is_count(bins) else bins
    spans = [None] * rank if spans is None else spans
    if len(bins) != rank or len(spans) != rank:
        raise ValueError(f"{op}: bins and range need an entry for each of {rank} dimensions")
    chosen = [
        _even(op, x, _ends(op, x, span), own) if _is_count(own) else _listed(op, x, own)
        for x, own, span in zip(columns, bins, spans, strict=True)
    ]
    # Along each axis, one more bin takes the points that are outside.
    shape = tuple(one.edges.size for one in chosen)
    checked_size(shape)
    numbers = chosen[0].numbers(op, first, INT32)
    for x, one in zip(columns[1:], chosen[1:], strict=True):
        numbers = numbers * one.edges.size + one.numbers(op, x, INT32)
    real, weights = narrow(first.device, FLOAT64), _weights(op, weights, first, first.shape)
    if weights is not None:
        require_kind(f"{op}: weights", weights.dtype, "biuf")
        weights = converted(op, weights, real)
    slots = reshape(_totals(op, numbers, prod(shape), weights), shape)
    totals = converted(op, slots[(slice(-1),) * rank], real, copy=True)
    if density:
        whole = reductions.sum(totals)
        for axis, one in enumerate(chosen):
            totals = totals / reshape(diff(one.edges), (-1, *[1] * (rank - 1 - axis)))
        totals = totals / whole
    return totals, [one.edges for one in chosen]


def histogramdd(
    sample: Any,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[Array, list[Array]]:
    """The histogram of n points in d dimensions, in the default float, and a list of its edges.

    `sample` is an array (n, d), or a sequence of d vectors. `bins` is one number, or a number or
    the edges for each dimension, and `range` a pair or None for each. `density` and `weights` are
    as in `histogram`.
    """
    op = "histogramdd"
    others = [*sample[:1], weights] if isinstance(sample, list | tuple) else [weights]
    return _joint(op, _columns(op, sample, *others), bins, range, density, weights)


def histogram2d(
    x: ArrayLike,
    y: ArrayLike,
    bins: Any = 10,
    range: Any = None,
    density: Any = None,
    weights: ArrayLike | None = None,
) -> tuple[Array, Array, Array]:
    """`histogramdd` of the points (`x`, `y`): the histogram, with `x` down it, and the two edges.

    `bins` may also be one vector of more than two edges, for both dimensions.
    """
    op = "histogram2d"
    if not _is_count(bins) and len(bins) > 2:
        bins = [bins, bins]
    totals, edges = _joint(op, _columns(op, [x, y], x, y, weights), bins, range, density, weights)
    return totals, edges[0], edges[1]
