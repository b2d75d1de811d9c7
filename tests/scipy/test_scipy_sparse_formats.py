"""Sparse matrices apart from arithmetic: checks, sharing, limits, files and other libraries."""

import copy
import gc
import io
import pickle
import pickletools
import weakref

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from support import assert_same, put

import xgpu as xp
from xgpu import ext
from xgpu.scipy import sparse

DENSE = np.array([[1, 0, 2, 0], [0, 0, 0, 0], [3, 4, 0, 5]], np.float32)
FORMATS = ["csr", "csc", "coo", "dia"]
MILLION = 10**6
f32, i32 = np.float32, np.int32


def made(format="csr", kind="array"):
    return getattr(sparse, f"{format}_{kind}")(xp.asarray(DENSE))


def waits(function):
    with ext.profile() as profile:
        function()
    return sum(row.calls for row in profile.host_rows if row.name == "download")


def triplets(shape, count, seed=0):
    rng = np.random.default_rng(seed)
    rows, cols = [rng.integers(0, extent, count, i32) for extent in shape]
    rows[: count // 4], cols[: count // 4] = rows[-(count // 4) :], cols[-(count // 4) :]
    return rng.integers(1, 9, count).astype(f32), (rows, cols)


def assert_matrix(found, expected):
    found = found.get()
    assert found.shape == expected.shape and found.dtype == expected.dtype
    assert (found.tocsr() != expected.tocsr()).nnz == 0


MALFORMED = [
    ("csr", ([1, 2], [0, 3], [0, 1, 2]), "indices holds 3"),
    ("csr", ([1, 2], [0, -1], [0, 1, 2]), "indices holds -1"),
    ("csr", ([1, 2], [0, 2**32], [0, 1, 2]), "indices holds 4294967296"),
    ("csr", ([1, 2], [0, np.nan], [0, 1, 2]), "indices holds"),
    ("csr", ([1, 2], [0, 1], [0, 3, 2]), "must not decrease"),
    ("csr", ([1, 2], [0, 1], [0, -(2**32), 2]), "must not decrease"),
    ("csr", ([1, 2], [0, 1], [1, 1, 2]), "must start with 0"),
    ("csr", ([1, 2], [0, 1], [0, 1, 3]), "ends with 3"),
    ("csr", ([1, 2], [0, 1], [0, 2]), "should have 3"),
    ("csr", ([1], [0, 1], [0, 1, 2]), "there are 2 indices"),
    ("csr", ([1, 2], [[0, 1]], [0, 1, 2]), "must be 1-D"),
    ("csc", ([1, 2], [0, 2], [0, 1, 2, 2]), "indices holds 2"),
    ("coo", ([1, 2], ([0, 2], [0, 0])), "row holds 2"),
    ("csr", ([1, 2], ([0, 1], [0, -1])), "col holds -1"),
    ("coo", ([1, 2], ([0, 1], [0])), "lengths of row and col differ"),
    ("coo", ([1], ([0, 1], [0, 1])), "there are 2 indices"),
    ("dia", ([[1, 2], [3, 4]], [1, 1]), "duplicates"),
    ("dia", ([[1, 2], [3, 4]], [1]), "does not fit 1 offsets"),
]


def test_a_malformed_matrix_is_refused(place):
    for format, given, message in MALFORMED:
        with pytest.raises(ValueError, match=message):
            getattr(sparse, f"{format}_matrix")(given, shape=(2, 3))
    theirs = scipy.sparse.csr_array(DENSE)
    theirs.indices[0] = 9
    for use in (sparse.csc_array, made().__add__, sparse.tril):
        with pytest.raises(ValueError, match="indices holds 9"):
            use(theirs)


DAMAGE = [
    ("csr", "A.indices[1] = 4"),
    ("csr", "A.indices[::2] -= 9"),
    ("csr", "A.T.indices[1] = 4"),
    ("csr", "A.indptr[1] = 5"),
    ("csr", "A.indptr = A.indptr[1:]"),
    ("csr", "A.data = A.data[1:]"),
    ("csr", "A.data.shape = (5, 1)"),
    ("csc", "A.indices = A.indices + 1"),
    ("coo", "A.row[0] = 3"),
    ("coo", "A.T.row[0] = 4"),
    ("coo", "A.col = np.arange(5)"),
    ("coo", "A.coords = A.row[1:], A.col[1:]"),
    ("dia", "A.offsets[:] = 0"),
    ("dia", "A.data = A.data[1:]"),
]
USES = """A @ x; x[:3] @ A; A.toarray(); A + A; 2 * A; A.sum(); A.sum(0); A.max(); A[0]
A.tocsc() @ x; A.diagonal(); A.get(); A.copy(); pickle.dumps(A); sparse.vstack([A, A])
A.sum_duplicates()"""


def test_so_is_one_that_was_changed_later(place):
    for format, damage in DAMAGE:
        scope = {"A": made(format), "x": xp.ones(4, dtype=f32)} | globals()
        exec(f"A @ x; {damage}", scope)
        for use in USES.replace("\n", ";").split(";"):
            with pytest.raises(ValueError, match=r"_array: "):
                eval(use, scope)
        assert "malformed" in repr(scope["A"])


def test_a_matrix_follows_the_arrays_that_it_was_given(place):
    data, indices, indptr = map(xp.asarray, (f32([1, 2, 3]), i32([0, 2, 1]), [0, 2, 3]))
    A, x = sparse.csr_array((data, indices, indptr), shape=(2, 3)), xp.asarray(f32([1, 10, 100]))
    apart, scaled = sparse.csr_array((data, indices, indptr), shape=(2, 3), copy=True), 2 * A
    assert A.has_canonical_format and (A.T @ x[:2]).tolist() == [1, 30, 2]
    indices[1] = 7
    with pytest.raises(ValueError, match="indices holds 7"):
        A @ x
    indices[1] = 0
    assert not A.has_canonical_format and A[0, 0] == 3
    data[2] = 5
    assert (A @ x).tolist() == [3, 50] and (A.T @ x[:2]).tolist() == [3, 50, 0]
    A *= 2
    assert (A.T @ x[:2]).tolist() == [6, 100, 0] and data.tolist() == [2, 4, 10]
    assert (apart @ x).tolist() == [201, 30] and (scaled @ x).tolist() == [402, 60]
    indptr[2] = 2  # The last value is now spare room.
    assert A.nnz == 2 and (A @ x).tolist() == [6, 0]


def test_a_false_promise_of_order_changes_nothing():
    A = sparse.csr_array((f32([1, 2, 3]), [1, 0, 1], [0, 3]), shape=(1, 2))
    A.has_sorted_indices = A.has_canonical_format = True
    assert (A + A).toarray().tolist() == [[4, 8]] and not A.has_sorted_indices


@pytest.mark.parametrize("format", FORMATS)
def test_results_share_nothing_with_their_operand(format):
    results = """A.copy(); copy.copy(A); copy.deepcopy(A); A * 1; A.real; A.conj(); A[:]; A[0]
    A + 0; abs(A); A.reshape(4, 3); sparse.tril(A, 9); sparse.vstack([A]); sparse.block_diag([A])
    A.T.copy(); A.tocsr(True); A.tocsc(True); A.tocoo(True); A.todia(True); type(A)(A, copy=True)"""
    with ext.Device("cpu"):
        A = made(format)
        for source in results.replace("\n", ";").split(";"):
            B = eval(source.strip(), {"A": A, "copy": copy, "sparse": sparse})
            for name in ("data", "indices", "indptr", "col", "offsets", "row")[: 4 + B.ndim]:
                getattr(B, name, xp.zeros(1))[...] = 77
            assert_array_equal(A.toarray(), DENSE, source)
        for x in (*A.nonzero(), *sparse.find(A), A.diagonal(), A.getnnz(1), A.get().data):
            x[...] = 77
        assert_array_equal(A.toarray(), DENSE)


def test_views_see_writes_and_survive_a_change_of_order(place):
    A = sparse.csr_array((f32([1, 2, 3]), [1, 0, 1], [0, 2, 3]))
    view = A.T
    view[0, 0] = 7
    assert A.toarray().tolist() == [[7, 1], [0, 3]]
    A.sort_indices()
    assert A.indices.tolist() == [0, 1, 1] and view.toarray().tolist() == [[7, 0], [1, 3]]
    with pytest.warns(sparse.SparseEfficiencyWarning):
        A[[1, 1], [0, 0]] = [8, 9]
    A[::-1] = A
    assert A.toarray().tolist() == [[9, 3], [7, 1]]


@pytest.mark.filterwarnings("ignore:adding entries")
@pytest.mark.parametrize("format", FORMATS)
def test_every_format_is_read_and_written(format):
    with ext.Device("cpu"):
        A, expected = made(format, "matrix"), DENSE.copy()
        for key, value in [((1, 1), 6), (np.s_[:, 2], 0), (np.s_[2, ::3], [7, 8]), ((0, 0), 9)]:
            A[key] = expected[key] = value
        assert A.format == format
        assert_array_equal(A[::-1, [2, 0, 3]].toarray(), expected[::-1, [2, 0, 3]])
        assert_array_equal(A[A > 4], expected[expected > 4][None])


def test_waits_for_the_device():
    data, (rows, cols) = triplets((300, 200), 2000)
    entries = sparse.coo_array((put(data), (put(rows), put(cols))), shape=(300, 200))
    assert waits(entries.tocsr) == 1
    A, x = entries.tocsr(), xp.ones(200, dtype=f32)
    other = sparse.eye_array(300, 200, dtype=f32)
    once = [lambda: other + 5 * A, lambda: A[rows], lambda: A[3:9], lambda: A[:, cols]]
    assert [waits(each) for each in once] == [1] * 4
    assert A.indices.size == A.nnz and (A @ x).size == (x @ A.T).size == (entries @ x).size
    never = [A.tocsc, A.diagonal, A.toarray, entries.tocsr, lambda: A.sum(0), lambda: A @ x]
    never += [lambda: sparse.hstack([A, A]), lambda: x @ A.T, lambda: entries @ x]
    assert [waits(each) for each in never] == [0] * 9


def test_a_loop_of_conversions_keeps_none_of_its_results():
    with ext.Device("cpu"):
        first = A = made()
        for _ in range(2):
            A = A.T.tocsr().tocoo().T.tocsr()
        kept = weakref.ref(A._csr().pattern.indices)
        A = A.T.tocsr().tocoo().T.tocsr().T.tocsr().T.tocsr()
        gc.collect()
    assert kept() is None and first.nnz == A.nnz


def assert_put_in_order(shape):
    given = triplets(shape, 9000)
    A, expected = sparse.coo_array(given, shape=shape), scipy.sparse.coo_array(given, shape=shape)
    A.sum_duplicates()
    expected.sum_duplicates()
    for name in ("row", "col", "data"):
        assert_same(getattr(A, name), getattr(expected, name))


def test_many_triplets_are_put_in_order():
    assert_put_in_order((MILLION, MILLION))
    with ext.Device("cpu"):
        for shape in [(2**31 - 1, 2**31 - 1), (2**15, 2**16), (2**31 - 1, 1), (1, 2**25)]:
            assert_put_in_order(shape)


def test_many_entries():
    shape = 70_000, 70_000
    given, more = triplets(shape, 20_000), triplets(shape, 300, 1)
    A, B = [sparse.coo_array(x, shape=shape).tocsr() for x in (given, more)]
    a, b = [scipy.sparse.coo_array(x, shape=shape).tocsr() for x in (given, more)]
    rows, cols = given[1][0][:50], given[1][1][:50]
    assert_matrix((B - A.T)[cols][:, rows], (b - a.T)[cols][:, rows])


def test_a_million_rows_and_columns():
    shape = MILLION, MILLION
    b = scipy.sparse.csr_array(triplets(shape, 300), shape=shape)
    with ext.Device("cpu"):
        B, line = sparse.csr_array(b), np.arange(MILLION, dtype=f32)
        assert_matrix(B.multiply(line[:, None]), b.multiply(line[:, None]))
        assert_matrix(B.reshape(10**5, -1), b.reshape(10**5, -1))
        assert np.unravel_index(int(B.argmax()), shape) == (
            b.max(1).argmax(),
            b[[b.max(1).argmax()]].argmax(),
        )
        B[:1000] = 0
        assert B.nnz == b.nnz and B.sum() == b[1000:].sum()


def test_a_result_past_the_limit_is_refused_before_it_is_allocated():
    n = 50_000
    row = sparse.csr_array((xp.ones(n, dtype=f32), xp.arange(n), [0, n]))
    square = sparse.eye_array(n, dtype=f32)
    calls = [square.toarray, lambda: sparse.kron(row.T, row), lambda: row[xp.zeros(n, dtype=i32)]]
    calls += [lambda: row.multiply(xp.ones((n, 1), dtype=f32)), lambda: square.reshape(1, -1)]
    calls += [lambda: sparse.random(n, n, 1.0), lambda: sparse.coo_array((2**31, 1))]
    calls += [lambda: square.__setitem__(..., 1), row.todia]
    for call in calls:
        with pytest.raises(ValueError, match="limit"):
            call()


def test_values_of_dia_outside_the_matrix_are_never_read(place):
    data = np.full((2, 10), np.nan, f32)
    data[0, :1], data[1, 1:4] = 1, [2, 3, 4]
    A = sparse.dia_array((data, [-2, 1]), shape=(3, 4))
    dense = np.array([[0, 2, 0, 0], [0, 0, 3, 0], [1, 0, 0, 4]], f32)
    assert_same((A + A).T.toarray(), 2 * dense.T)
    assert (A.nnz, A.sum(), A.max(), A.count_nonzero()) == (4, 10, 4, 4)


def test_nan_counts_as_in_the_dense_matrix():
    dense = np.array([[0, np.nan, 2], [-1, 0, np.nan], [0, -2, -3]], f32)
    A = sparse.csr_array(dense)
    assert_same(A.maximum(A.T).toarray(), np.maximum(dense, dense.T))
    assert_same(A.argmax(1), dense.argmax(1))
    with pytest.warns(sparse.SparseEfficiencyWarning):
        assert_same((A <= 1).toarray(), dense <= 1)


@pytest.mark.parametrize("dtype", ["float32", "complex64", "int16"])
def test_random(dtype):
    with ext.Device("cpu"):
        A, again = [sparse.random(40, 50, 0.25, "csr", dtype, 3).get() for _ in range(2)]
    assert (A.nnz, A.dtype, (again != A).nnz) == (500, dtype, 0)
    assert 200 < A[:20].nnz < 300 and 200 < A[:, :25].nnz < 300
    assert dtype == "int16" or 0.45 < A.data.real.mean() < 0.55


def test_the_sources_of_random():
    with ext.Device("cpu"):
        A = sparse.random_array((MILLION, MILLION), density=1e-9, dtype=f32, rng=0).get()
        drawn = [xp.random.seed(5) or sparse.rand(5, 5, 0.5).get() for _ in range(2)]
    assert A.tocsr().nnz == 1000 and min(A.row.max(), A.col.max()) > 0.99 * MILLION
    assert (drawn[0] != drawn[1]).nnz == 0
    assert sparse.random(3, 4, 0.5, data_rvs=np.ones).get().tocsr().data.tolist() == [1] * 6
    ours = sparse.random(9, 8, 0.5, dtype=f32, rng=np.random.default_rng(1))
    assert_matrix(ours, scipy.sparse.random(9, 8, 0.5, dtype=f32, rng=np.random.default_rng(1)))


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("kind", ["array", "matrix"])
def test_pickles_and_files(format, kind):
    A, file = made(format, kind).T, io.BytesIO()
    stored = pickle.dumps(A)
    assert not [x for _, x, _ in pickletools.genops(stored) if "xgpu._" in str(x)]
    sparse.save_npz(file, A)
    theirs = scipy.sparse.load_npz(io.BytesIO(file.getvalue()))
    assert type(theirs).__name__ == type(A).__name__ and np.array_equal(theirs.toarray(), DENSE.T)
    for B in (pickle.loads(stored), sparse.load_npz(io.BytesIO(file.getvalue()))):
        assert type(B) is type(A)
        assert_same(B.toarray(), DENSE.T)


@pytest.mark.parametrize("format", ["csr", "bsr"])
@pytest.mark.parametrize(
    ("name", "values"), [("indices", [0, 2, 4, 1, 3]), ("indptr", [0, 99_999, 0, 0])]
)
def test_a_malformed_file_is_refused(format, name, values):
    theirs, file = scipy.sparse.csr_array(DENSE).asformat(format), io.BytesIO()
    getattr(theirs, name)[:] = values
    scipy.sparse.save_npz(file, theirs)
    with pytest.raises(ValueError, match=f"{name} (holds 4|must not decrease)"):
        sparse.load_npz(io.BytesIO(file.getvalue()))


@pytest.mark.parametrize("format", ["lil", "dok", "bsr"])
def test_the_other_formats_are_scipys(format):
    A = made()
    with pytest.raises(ext.FallbackError, match=f"to{format}"):
        A.asformat(format)
    with ext.fallback("allow"):
        theirs = A.asformat(format)
    assert type(theirs) is getattr(sparse, f"{format}_array") and isinstance(theirs, sparse.sparray)
    assert sparse.issparse(theirs) and not sparse.isspmatrix(theirs)
    assert_same(sparse.csc_array(theirs).toarray(), DENSE)


def test_other_arrays_on_the_left():
    A, theirs, x = made(), scipy.sparse.csr_array(DENSE), f32([1, 2, 3])
    for B in (theirs + A, f32(2) * A, xp.asarray(f32(2)) * A, np.full(4, 2, f32) * A):
        assert_same(B.toarray(), 2 * DENSE)
    assert_same((theirs.T @ A).toarray(), DENSE.T @ DENSE)
    assert_same((theirs * A).toarray(), DENSE**2)
    assert (theirs != A).nnz == (theirs - A).nnz == 0
    assert_same(x @ A, x @ DENSE)
    assert_same(np.abs(-A).toarray(), DENSE)
    matrix, square = made("csr", "matrix")[:, :3], DENSE[:, :3]
    assert_same(square * matrix, square @ square)
    assert_same(np.multiply(matrix, square).toarray(), square**2)
    with pytest.raises(TypeError, match="x @ A"):
        np.multiply(square, matrix)
    total = same = DENSE.copy()
    total += A
    assert total is same and (total == 2 * DENSE).all() and np.sum(A) == 15


def test_what_cannot_work_says_why():
    A, theirs = made(), scipy.sparse.csr_array(DENSE)
    for call in (np.asarray, xp.asarray, xp.sin, theirs.multiply, theirs.maximum):
        with pytest.raises(TypeError, match=r"toarray\(\)"):
            call(A)
    with pytest.raises(ValueError, match="dtype float16"):
        A.astype("float16")
    with pytest.raises(ValueError, match="1 or 2 dimensions"):
        sparse.coo_array(np.ones((2, 2, 2)))
    with pytest.raises(ValueError, match="dimension mismatch"):
        A @ xp.ones(3)
    with pytest.raises(IndexError):
        A[xp.asarray([3])]
    with ext.Device("cpu"), pytest.raises(ValueError, match="device"):
        A + made()


def test_a_borrowed_function_takes_and_gives_these_matrices():
    from xgpu.scipy.sparse.csgraph import dijkstra, minimum_spanning_tree

    A = made()[:, :3]
    with pytest.raises(ext.FallbackError, match="dijkstra"):
        dijkstra(A)
    with ext.fallback("allow"), ext.record() as ledger:
        distances, tree = dijkstra(csgraph=A, indices=xp.asarray([0])), minimum_spanning_tree(A)
    assert [each.op for each in ledger.fallbacks] == ["dijkstra", "minimum_spanning_tree"]
    assert distances.tolist() == [[0, 6, 2]] and type(tree) is sparse.csr_array and tree.sum() == 6


def test_scipys_own_matrices_take_arrays_as_a_fallback():
    values = np.arange(20_000, dtype=f32)
    x = xp.asarray(values)
    with pytest.raises(ext.FallbackError, match=r"scipy\.sparse\.diags .* xgpu\.scipy\.sparse"):
        scipy.sparse.diags(x)
    with ext.fallback("warn"), pytest.warns(ext.FallbackWarning) as caught:
        result = scipy.sparse.diags(x) @ x
    assert {each.filename for each in caught} == {__file__} and len(caught) == 2
    assert_allclose(result, values**2)
    assert scipy.sparse.diags_array(x[:3], offsets=1).toarray()[2, 3] == 2


def test_host_data_is_not_rounded_on_its_way():
    large = 2**63 + 1
    for given in (([large, 1], ([0, 0], [0, 1])), [[large, 1]]):
        assert sparse.csr_array(given, dtype=np.uint64).data.tolist() == [large, 1]
    A = sparse.coo_array(([1], ([0.0], [2.0**24 + 1])), shape=(1, 2**25))
    A.col = A.get().col + 2.0
    assert A.col.tolist() == [2**24 + 3]
    with pytest.raises(TypeError, match="masked"):
        made().multiply(np.ma.masked_equal(DENSE, 1))


def test_the_tests_of_a_class():
    for format in FORMATS:
        test = pickle.loads(pickle.dumps(getattr(sparse, f"isspmatrix_{format}")))
        assert [test(made(each, "matrix")) for each in FORMATS] == [x == format for x in FORMATS]
        assert sparse.issparse(made(format)) and not test(made(format)) and not test(DENSE)
    assert sparse.isspmatrix_lil(sparse.lil_matrix(DENSE))


def test_get_array_module():
    assert (xp.scipy.get_array_module(made()), ext.get_array_module(made())) == (xp.scipy, xp)


def test_printing():
    assert "with 5 stored elements" in repr(made()) and "(2, 3)\t5.0" in str(made("csc"))
    assert str(sparse.csr_array(made(), maxprint=2)).endswith("(0, 0)\t1.0\n  ...\n  (2, 3)\t5.0")
