"""The product of two sparse matrices: every term is formed, and those of one place are summed."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.operands import compute, converted
from xgpu._compiler.view import MAX_ELEMENTS
from xgpu._primitives.sparse.short_rows import max_row, short_product
from xgpu._runtime.dtypes import INT32, INT64, DType
from xgpu._scipy.sparse.indices import (
    concatenated_ranges,
    count_below,
    fold_rows,
    formula,
    put,
    ramp,
    rows_of,
    spans,
    take,
    true_positions,
    zeros,
)
from xgpu._scipy.sparse.patterns import Coordinates, Csr, Order, Pattern

_OP = "matmul"
# The terms that are formed at once, apart from those of a batch's last row.
_BATCH = 1 << 24


def is_diagonal(pattern: Pattern) -> bool:
    """Whether its entries are just a square matrix's main diagonal. It may wait, once."""

    def compared() -> bool:
        numbers = ramp(pattern.nnz, pattern.indices.device)
        return bool(((pattern.indices == numbers) & (pattern.indptr[:-1] == numbers)).all())

    return pattern.shape == (pattern.nnz,) * 2 and pattern.derived("is_diagonal", compared)


@formula
def _counted(
    indices: Array, indptr: Array, other_indptr: Array, skipped: Array | None
) -> tuple[Array, ...]:
    """Each entry's first partner; the terms before each entry and row; their total and most."""
    sources, stops = spans(other_indptr, indices)
    counts = stops - sources if skipped is None else xp.where(skipped, 0, stops - sources)
    by_entry = xp.cumulative_sum(counts, dtype=INT64, include_initial=True)
    by_row = take(by_entry, indptr)
    return sources, by_entry, by_row, xp.stack([by_row[-1], xp.diff(by_row).max()])


@formula
def _formed(
    a: Array,
    rows: Array,
    sources: Array,
    by_entry: Array,
    b: Array,
    cols: Array,
    first_row: int,
    first_term: int,
    count: int,
    dtype: DType,
) -> tuple[Array, Array, Array]:
    """The value, the row and the column of each term of some entries."""
    starts = (by_entry - first_term).astype(INT32)
    owners = rows_of(starts, count)
    places = take(sources - starts[:-1], owners) + ramp(count, a.device)
    values = _times(take(a, owners), take(b, places), dtype)
    return values, take(rows, owners) - first_row, take(cols, places)


class _Terms:
    """Each entry of `a` in column k has a term for each entry in row k of `b`."""

    def __init__(self, a: Csr, b: Csr, dtype: DType, left_out: Array | None = None) -> None:
        """`left_out` says which rows to take as empty."""
        self.a, self.b, self.dtype = a, b, dtype
        skipped = None if left_out is None else take(left_out, a.pattern.rows)
        self.sources, self.by_entry, self.by_row, facts = _counted(
            a.pattern.indices, a.pattern.indptr, b.pattern.indptr, skipped
        )
        self.total, self.longest = facts.tolist()

    @property
    def lengths(self) -> Array:
        return xp.diff(self.by_row)

    def in_tiles(self, others: Array | None = None) -> Csr | None:
        """The result, if all rows are short. Those left out get room for `others` entries."""
        (a, left), (b, right) = self.a, self.b
        terms = self.by_row, self.by_entry, self.sources, self.total, self.longest
        made = compute(
            _OP, short_product, a, left.indptr, b, right.indices, *terms, others, self.dtype
        )
        if not made:
            return None
        return Csr(
            made[0], Pattern((left.shape[0], right.shape[1]), made[1], made[2], Order.CANONICAL)
        )

    def _cuts(self) -> list[list[int]]:
        """The row, the entry and the term at which each batch starts, and the last one ends."""
        pattern, device = self.a.pattern, self.by_row.device
        last = [pattern.shape[0], pattern.nnz, self.total]
        if self.total <= _BATCH:
            return [[0, 0, 0], last]
        rows = count_below(self.by_row, xp.arange(0, self.total, _BATCH, INT64, device=device))
        cuts = xp.stack([rows, take(pattern.indptr, rows), take(self.by_row, rows)], axis=1)
        return [*cuts.tolist(), last]

    def batches(self) -> Iterator[Csr]:
        """The result, a range of rows at a time, by a sort of their terms."""
        for start, stop in pairwise(self._cuts()):
            if start[0] < stop[0]:
                yield self._batch(*map(slice, start, stop))

    def _batch(self, rows: slice, entries: slice, terms: slice) -> Csr:
        (a, left), (b, right) = self.a, self.b
        shape = rows.stop - rows.start, right.shape[1]
        given = a[entries], left.rows[entries], self.sources[entries]
        by_entry = self.by_entry[entries.start : entries.stop + 1]
        counts = rows.start, terms.start, terms.stop - terms.start
        values, own, cols = _formed(*given, by_entry, b, right.indices, *counts, self.dtype)
        return Coordinates(shape, own, cols).csr(values, False).without_zeros()

    def require_room(self) -> None:
        """Refuses a result past the limit on elements. Where bounds cannot tell, it is counted."""
        indptr, width = self.a.pattern.indptr, self.b.pattern.shape[1]
        count = int(fold_rows(xp.diff(self.by_entry), indptr, "maximum").sum())
        if count <= MAX_ELEMENTS < int(xp.minimum(self.lengths, width).sum()):
            count = 0
            for batch in self.batches():
                if (count := count + batch.pattern.nnz) > MAX_ELEMENTS:
                    break
        if count > MAX_ELEMENTS:
            raise ValueError(
                f"{_OP}: the product has at least {count:,} entries; "
                f"the limit on a GPU is {MAX_ELEMENTS:,}"
            )


def _times(a: Array, b: Array, dtype: DType) -> Array:
    return converted(_OP, a, dtype) * converted(_OP, b, dtype)


def _stacked(batches: list[Csr]) -> Csr:
    if len(batches) == 1:
        return batches[0]
    ends, count = [batches[0].pattern.indptr[:1]], 0
    for _, pattern in batches:
        ends.append(pattern.indptr[1:] + count)
        count += pattern.nnz
    indptr, indices = xp.concat(ends), xp.concat([pattern.indices for _, pattern in batches])
    shape = indptr.size - 1, batches[0].pattern.shape[1]
    data = xp.concat([data for data, _ in batches])
    return Csr(data, Pattern(shape, indptr, indices, Order.CANONICAL))


def _by_length(terms: _Terms) -> Csr | None:
    """Short rows go by tiles, and the others by sorts. None if all must be sorted."""
    a, b, dtype, device = terms.a, terms.b, terms.dtype, terms.a.data.device
    limit = max_row(device.info, dtype)
    if terms.longest <= limit:
        return terms.in_tiles() if terms.total else None
    is_long = terms.lengths > limit
    short = _Terms(a, b, dtype, is_long)
    if not short.total:
        return None
    rows = true_positions(is_long)
    indptr, owners, entries = concatenated_ranges(*spans(a.pattern.indptr, rows))
    pattern = Pattern((rows.size, a.pattern.shape[1]), indptr, take(a.pattern.indices, entries))
    pattern.rows = owners
    batches = list(_Terms(Csr(take(a.data, entries), pattern), b, dtype).batches())
    lengths = xp.concat([batch.pattern.lengths for batch in batches])
    result = short.in_tiles(put(zeros(is_long.size, device), lengths, rows))
    if result is None:
        return None
    starts = take(result.pattern.indptr, rows)
    for data, pattern in batches:
        own, starts = starts[: pattern.shape[0]], starts[pattern.shape[0] :]
        places = take(own - pattern.indptr[:-1], pattern.rows) + ramp(pattern.nnz, device)
        put(result.data, data, places)
        put(result.pattern.indices, pattern.indices, places)
    return result


def sparse_product(a: Csr, b: Csr, dtype: DType) -> Csr:
    """It is canonical, and has no zeros."""
    (height, _), (_, width), device = a.pattern.shape, b.pattern.shape, a.data.device
    if not (a.pattern.nnz and b.pattern.nnz):
        pattern = Pattern((height, width), zeros(height + 1, device), zeros(0, device))
        return Csr(zeros(0, device, dtype), pattern)
    if is_diagonal(a.pattern):
        values = _times(take(a.data, b.pattern.rows), b.data, dtype)
        return Csr(values, b.pattern).canonical().without_zeros()
    if is_diagonal(b.pattern):
        values = _times(a.data, take(b.data, a.pattern.indices), dtype)
        return Csr(values, a.pattern).canonical().without_zeros()
    terms = _Terms(a, b, dtype)
    if terms.total > MAX_ELEMENTS or terms.longest > max(_BATCH, b.pattern.nnz):
        # With no duplicates, a row has no more terms than `b` has entries, and the result's row
        # is as long as any that goes into it.
        a, b = [Csr(converted(_OP, data, dtype), pattern).canonical() for data, pattern in (a, b)]
        terms = _Terms(a, b, dtype)
        terms.require_room()
    result = _by_length(terms) if terms.total <= MAX_ELEMENTS else None
    return result or _stacked(list(terms.batches()))
