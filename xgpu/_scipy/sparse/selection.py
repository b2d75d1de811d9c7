"""Rows, columns and elements of a matrix by rows."""

import xgpu as xp
from xgpu._api.array import Array
from xgpu._scipy.sparse.indices import concatenated_ranges, count_below, ordered, take, take_found
from xgpu._scipy.sparse.keys import Selector, as_range, as_vector
from xgpu._scipy.sparse.patterns import Csr, Order, Pattern


def _inherited(pattern: Pattern) -> Order | None:
    """What is known of a part whose entries keep their order."""
    return Order.CANONICAL if pattern.known_order is Order.CANONICAL else None


def chosen_rows(csr: Csr, rows: Selector) -> Csr:
    """This waits once, for the count of entries."""
    data, pattern = csr
    height, width = pattern.shape
    if not isinstance(rows, Array) and (span := as_range(rows)).step == 1:
        if len(span) == height:
            return csr
        indptr = pattern.indptr[span.start : span.stop + 1]
        ends = xp.stack([indptr[0], indptr[-1]])
        first, last = ends.tolist()
        indices = pattern.indices[first:last].copy()
        part = Pattern((len(span), width), indptr - first, indices, _inherited(pattern))
        return Csr(data[first:last].copy(), part)
    rows = as_vector(rows, data.device)
    starts = take(pattern.indptr, rows)
    indptr, _, sources = concatenated_ranges(starts, take(pattern.indptr, rows + 1) - starts)
    part = Pattern((rows.size, width), indptr, take(pattern.indices, sources), _inherited(pattern))
    return Csr(take(data, sources), part)


def is_among(indices: Array, selector: Selector, extent: int) -> Array:
    if isinstance(selector, Array):
        ascending, _ = ordered(selector.reshape(-1), extent)
        return count_below(ascending, indices + 1) > count_below(ascending, indices)
    span = as_range(selector)
    span = span if span.step > 0 else span[::-1]
    is_within = (indices >= span.start) & (indices <= (span[-1] if span else -1))
    return is_within if span.step == 1 else is_within & ((indices - span.start) % span.step == 0)


def chosen_cols(csr: Csr, cols: Selector) -> Csr:
    """This waits once, for the count of entries."""
    data, pattern = csr
    height, width = pattern.shape
    if not isinstance(cols, Array):
        if (span := as_range(cols)) == range(width):
            return csr
        data, kept = csr.where(is_among(pattern.indices, span, width))
        indices = (kept.indices - span.start) // span.step
        order = _inherited(pattern) if span.step > 0 else None
        return Csr(data, Pattern((height, len(span)), kept.indptr, indices, order))
    # Each entry goes to every place at which its column is asked for.
    ascending, places = ordered(cols.reshape(-1), width)
    first = count_below(ascending, pattern.indices)
    counts = count_below(ascending, pattern.indices + 1) - first
    starts, sources, ranks = concatenated_ranges(first, counts)
    part = Pattern((height, cols.size), take(starts, pattern.indptr), take(places, ranks))
    return Csr(take(data, sources), part)


def elements(csr: Csr, rows: Array, cols: Array) -> Array:
    """The dense values at some places, whose rows and columns have one shape."""
    data, pattern = csr.canonical()
    return take_found(data, pattern.locate(rows, cols))
