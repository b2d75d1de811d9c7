"""Products with sparse matrices, against SciPy's. Values are whole, so sums are exact."""

import numpy as np
import pytest
import scipy.sparse
from size_cases import bindings

import xgpu as xp
from tests.support import assert_close, assert_same, narrowed, put, sample
from xgpu import ext
from xgpu._primitives.sparse import short_rows
from xgpu._scipy.sparse import expansion
from xgpu.scipy import sparse

FORMATS = ["csr", "csc", "coo", "dia"]
_RNG = np.random.default_rng(0)
LENGTHS = {
    "short": _RNG.integers(0, 9, 1500),
    "medium": _RNG.integers(200, 300, 30),
    "power law": np.minimum(_RNG.zipf(1.5, 400), 5000),
    "one row": np.array([0, 0, 20_000, 0]),
    "mostly empty": (_RNG.random(9000) < 0.01) * 3,
    "whole tiles": np.array([1791, 1792, 1793, 0, 3583, 31, 32, 33, 256, 257]),
}


def ragged(lengths, width=50, dtype="float32", seed=0):
    """CSR with unsorted indices, duplicates and explicit zeros."""
    indptr = np.concatenate([[0], np.cumsum(lengths)])
    indices = np.random.default_rng(seed).integers(0, width, indptr[-1])
    data = sample(indptr[-1], dtype, seed, small=True)
    return scipy.sparse.csr_array((data, indices, indptr), (len(lengths), width))


def scattered(shape, dtype="float32", seed=0):
    return ragged(np.random.default_rng(seed).integers(0, 5, shape[0]), shape[1], dtype, seed)


def in_format(matrix, format):
    """DIA with a few diagonals, whose values outside the matrix must never be read."""
    if format != "dia":
        return matrix.asformat(format, copy=True)
    offsets = np.array([2, -1, 0, -4, 1000])
    data = sample((5, matrix.shape[1]), matrix.dtype, small=True)
    columns = np.arange(data.shape[1])
    rows = columns - offsets[:, None]
    if data.dtype.kind == "f":
        data[(rows < 0) | (rows >= matrix.shape[0])] = np.nan
    return scipy.sparse.dia_array((data, offsets), matrix.shape)


def ours(matrix):
    return getattr(sparse, type(matrix).__name__)(matrix)


def assert_product(got, expected):
    """The same entries, which are in order and are not zero."""
    got, expected = got.get().tocsr(), expected.tocsr().sorted_indices()
    expected.eliminate_zeros()
    assert (got.shape, got.dtype) == (expected.shape, narrowed(expected.dtype))
    for name in ("indptr", "indices", "data"):
        np.testing.assert_array_equal(getattr(got, name), getattr(expected, name))


def counts(work):
    """The dispatches and the bytes read back by some work that has run before."""
    for _ in range(2):
        ext.synchronize()
        with ext.record() as ledger:
            result = work()
            ext.synchronize()
        del result
    return ledger.dispatches, ledger.bytes_downloaded


@pytest.mark.parametrize("columns", [(), (2,), (7,), (8,), (70,)], ids=str)
@pytest.mark.parametrize("lengths", LENGTHS)
def test_rows_of_any_lengths(lengths, columns):
    a, x = ragged(LENGTHS[lengths]), sample((50, *columns), "float32", small=True)
    assert_same(ours(a) @ put(x), a @ x)


def test_a_row_of_more_tiles_than_a_workgroup_joins():
    a = ragged([3, 600_000, 5])
    for x in sample(50, "float32", small=True), sample((50, 4), "float32", small=True):
        assert_same(ours(a) @ put(x), a @ x)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("shape", [(13, 9), (6, 20), (2, 2)], ids=str)
def test_either_side_of_each_format(place, format, shape):
    a = in_format(scattered(shape), format)
    for columns in (), (1,), (3,), (0,):
        x, y = [sample((n, *columns), "float32", small=True) for n in shape[::-1]]
        assert_same(ours(a) @ xp.asarray(x), a @ x)
        assert_same(ours(a).T @ xp.asarray(y), a.T @ y)
        assert_same(xp.asarray(y.T) @ ours(a), y.T @ a)


@pytest.mark.parametrize("width", [0, 5, 12])
@pytest.mark.parametrize("offsets", [[0], [-3, 1], range(-5, 6)], ids=len)
def test_diagonals_of_any_number_and_length(place, offsets, width):
    data = sample((len(offsets), width), "float32", small=True)
    a, x = scipy.sparse.dia_array((data, offsets), (9, 9)), sample(9, "float32", small=True)
    assert_same(ours(a) @ xp.asarray(x), a.toarray() @ x)
    assert_same(xp.asarray(x) @ ours(a), x @ a.toarray())


@pytest.mark.parametrize("layout", ["transposed", "reversed", "strided", "offset"])
@pytest.mark.parametrize("format", ["csr", "dia"])
def test_any_layout(format, layout):
    a = in_format(scattered((30, 20)), format)
    matrix = ours(a)
    matrix.data = put(a.data, layout)
    for columns in (), (2,), (8,):
        x = sample((20, *columns), "float32", small=True)
        assert_same(matrix @ put(x, layout), a @ x)


@pytest.mark.parametrize(
    "dtypes",
    [
        ("bool", "bool"),
        ("bool", "float32"),
        ("int64", "uint8"),
        ("int8", "float16"),
        ("float64", "complex64"),
    ],
    ids="-".join,
)
def test_dtypes(place, dtypes):
    a = ragged([5, 0, 2100, 40], 6, dtypes[0]).tocoo()
    for columns in (), (4,):
        x = sample((6, *columns), dtypes[1], small=True)
        assert_same(ours(a) @ xp.asarray(x), a @ x)


@pytest.mark.parametrize("dtypes", [("bool", "bool"), ("float32", "complex64")], ids="-".join)
def test_dtypes_of_two_sparse_matrices(place, dtypes):
    a, b = scattered((7, 6), dtypes[0]), scattered((6, 5), dtypes[1], 1)
    assert_product(ours(a) @ ours(b), a @ b)


@pytest.mark.parametrize("format", FORMATS)
def test_nan_reaches_only_the_rows_that_store_its_column(place, format):
    a, x = in_format(scattered((40, 30)), format), sample((30, 3), "float32", small=True)
    x[0, 0], x[7, 0], x[29, 1] = np.nan, np.inf, -np.inf
    assert_same(ours(a) @ xp.asarray(x), a @ x)
    assert_same(ours(a) @ xp.asarray(x[:, 0]), a @ x[:, 0])


@pytest.mark.parametrize("rows", [[[-1, 0], [0, -1]], [[0, -1], [-1, -1]]], ids=["diagonal", "any"])
def test_a_sum_of_negative_zeros_is_positive(place, rows):
    a = sparse.csr_array(np.array(rows, np.float32))
    for shape in (2,), (2, 4):
        assert not xp.signbit(a @ xp.zeros(shape, dtype=xp.float32)).any()


def test_a_long_row_loses_little():
    a, x = ragged([500_000]), np.full(50, 0.1, np.float32)
    a.data[:] = 1
    assert_close(ours(a) @ put(x), a @ x.astype(float), 8, dtype="float32")


@pytest.mark.parametrize("format", FORMATS)
def test_later_writes_to_the_values_are_seen(place, format):
    a, x = in_format(scattered((9, 9)), format), sample(9, "float32", small=True)
    matrix = ours(a)
    for _ in range(3):
        assert_same(matrix @ xp.asarray(x), a @ x)
        assert_same(xp.asarray(x) @ matrix, x @ a)
        a.data[1::2] += 1
        matrix.data[1::2] += 1


@pytest.mark.parametrize("format", ["csr", "csc", "coo"])
@pytest.mark.parametrize(("lengths", "dispatches"), [("short", 1), ("power law", 2)])
def test_a_repeated_product_never_waits(format, lengths, dispatches):
    a = ours(ragged(LENGTHS[lengths], 3000).asformat(format))
    x = put(sample(3000, "float32"))
    assert counts(lambda: a @ x) == (dispatches, 0)


@pytest.mark.parametrize("format", FORMATS)
def test_a_diagonal_fuses(format, fusion):
    fusion("always")
    d, x = sample(100, "float32"), sample(100, "float32", 1)
    a, given = ours(scipy.sparse.diags_array(d).asformat(format)), put(x)
    assert counts(lambda: abs(a @ (given + 1))) == (1, 0)
    assert_same(abs(a @ (given + 1)), abs(d * (x + 1)))


@pytest.mark.parametrize(
    ("rows", "length", "width", "columns"),
    [(25, 900, 50, ()), (30_000, 0.1, 50, ()), (9, 99, 40_000, ()), (3000, 1, 3000, (8,))],
    ids=["entries", "rows", "vector", "columns"],
)
def test_operands_that_span_many_buffers(rows, length, width, columns):
    a = ragged(
        np.random.default_rng(0).poisson(length, rows) + (np.arange(rows) == 3) * 3000, width
    )
    x = sample((width, *columns), "float32", small=True)
    with bindings(8, 1 << 16):
        assert_same(ours(a) @ put(x), a @ x)


@pytest.mark.parametrize("left", FORMATS)
@pytest.mark.parametrize("right", FORMATS)
def test_two_sparse_matrices(place, left, right):
    a, b = in_format(scattered((17, 12)), left), in_format(scattered((12, 15), seed=1), right)
    product = ours(a) @ ours(b)
    assert product.format == (a @ b).format
    assert_product(product, a @ b)


@pytest.mark.parametrize("batch", [700, 1 << 24])
@pytest.mark.parametrize("lengths", [[3] * 150, [0, 0, 2, 2500, 0, 1, 0], [0] * 5], ids=len)
def test_sparse_products_in_batches(monkeypatch, lengths, batch):
    monkeypatch.setattr(expansion, "_BATCH", batch)
    a, b = ragged(lengths, 2000), scattered((2000, 40), seed=1)
    a.data[:1] = np.nan
    assert_product(ours(a) @ ours(b), a @ b)


@pytest.mark.parametrize("width", [7, 100_000])
@pytest.mark.parametrize("lengths", ["short", "medium", "power law", "mostly empty"])
def test_sparse_products_with_rows_of_any_lengths(place, lengths, width):
    a, b = ragged(LENGTHS[lengths]), scattered((50, width), seed=1)
    assert_product(ours(a) @ ours(b), a @ b)


def test_a_sparse_product_with_no_room_to_spare(monkeypatch):
    monkeypatch.setattr(short_rows, "_MAX_SPARE_BYTES", 0)
    a, b = ragged(LENGTHS["power law"]), scattered((50, 300), seed=1)
    assert_product(ours(a) @ ours(b), a @ b)


def test_a_sparse_product_that_spans_many_buffers():
    a, b = ragged([40] * 600), scattered((50, 3000), seed=1)
    with bindings(8, 1 << 16):
        assert_product(ours(a) @ ours(b), a @ b)


def test_sparse_products_with_a_diagonal_or_no_terms(place):
    a, d = scattered((8, 8)), scipy.sparse.diags_array(np.arange(8, dtype="float32"))
    corner = scipy.sparse.csr_array(([1, 2], ([0, 1], [7, 7])), (8, 8), "float32")
    for left, right in (a, d), (d, a), (corner, corner):
        assert_product(ours(left) @ ours(right), left @ right)


def test_a_result_past_the_limit_is_never_allocated():
    column = ours(scipy.sparse.csr_array(np.ones((50_000, 1), np.float32)))
    ext.reset_peak_memory()
    before = ext.memory_stats().in_use
    for other in column.T, xp.ones((1, 50_000), dtype=xp.float32):
        with pytest.raises(ValueError, match=r"2,500,000,000 .* limit"):
            column @ other
    assert ext.memory_stats().peak - before < 1 << 25


def test_a_result_is_counted_where_bounds_cannot_tell(monkeypatch):
    a, b = scattered((60, 30)), scattered((30, 40), seed=1)
    count = (a @ b).nnz
    monkeypatch.setattr(expansion, "MAX_ELEMENTS", count)
    assert_product(ours(a) @ ours(b), a @ b)
    monkeypatch.setattr(expansion, "MAX_ELEMENTS", count - 1)
    with pytest.raises(ValueError, match=f"at least {count} entries"):
        ours(a) @ ours(b)
