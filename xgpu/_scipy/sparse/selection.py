"""Rows, columns and elements of a matrix by rows."""

from xgpu._api.array import Array
from xgpu._scipy.sparse.indices import (
    concatenated_ranges,
    count_below,
    formula,
    indptr_of,
    ordered,
    spans,
    take,
    take_found,
)
from xgpu._scipy.sparse.keys import Selector, as_range, as_vector
from xgpu._scipy.sparse.patterns import Csr, Order, Pattern


def _inherited(pattern: Pattern) -> Order | None:
    """What is known of a part whose entries keep their order."""
    return Order.CANONICAL if pattern.known_order is Order.CANONICAL else None


@formula
def _sliced(data: Array, indptr: Array, indices: Array, first: int, last: int) -> tuple[Array, ...]:
    return data[first:last].copy(), indptr - indptr[:1], indices[first:last].copy()


def chosen_rows(csr: Csr, rows: Selector) -> Csr:
    """This waits once, for the count of entries."""
    data, pattern = csr
    height, width = pattern.shape
    if not isinstance(rows, Array) and (span := as_range(rows)).step == 1:
        if len(span) == height:
            return csr
        indptr = pattern.indptr[span.start : span.stop + 1]
        first, last = indptr[:: len(span)].tolist() if span else (0, 0)
        data, indptr, indices = _sliced(data, indptr, pattern.indices, first, last)
        return Csr(data, Pattern((len(span), width), indptr, indices, _inherited(pattern)))
    rows = as_vector(rows, data.device)
    indptr, _, sources = concatenated_ranges(*spans(pattern.indptr, rows))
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


@formula
def _requests(cols: Array, indices: Array, width: int) -> tuple[Array, Array, Array]:
    """The order that sorts `cols`, and where in it the column of each entry starts and stops."""
    ascending, places = ordered(cols, width)
    if width > indices.size:
        return places, count_below(ascending, indices), count_below(ascending, indices + 1)
    return places, *spans(indptr_of(ascending, width), indices)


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
    places, *ranges = _requests(cols.reshape(-1), pattern.indices, width)
    starts, sources, ranks = concatenated_ranges(*ranges)
    part = Pattern((height, cols.size), take(starts, pattern.indptr), take(places, ranks))
    return Csr(take(data, sources), part)


def elements(csr: Csr, rows: Array, cols: Array) -> Array:
    """The dense values at some places, whose rows and columns have one shape."""
    data, pattern = csr.canonical()
    return take_found(data, pattern.locate(rows, cols))
