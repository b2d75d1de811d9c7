"""Each operation of sparse matrices beside SciPy's, on seeded matrices with every awkward kind of
entry: empty rows, duplicates, unsorted indices, explicit zeros and NaN.
"""

import itertools
import warnings

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from support import DEVICE, DTYPES, narrowed

import xgpu as xp
from xgpu import ext
from xgpu.scipy import sparse

FORMATS = ["csr", "csc", "coo", "dia"]
CLASSES = [f"{format}_{kind}" for format in FORMATS for kind in ("array", "matrix")]
SHAPES = [(7, 9), (9, 4), (6, 6), (1, 8), (5, 1), (0, 3), (4, 0)]
ALL_DTYPES = [name for name in DTYPES if name != "float16"]

# A and B are sparse and D is dense, all m by n. S is square, and R and C are a row and a column.
# i and j index the rows and the columns, and p and q are masks of them.
CONVERSIONS = """
A.toarray(); A.todense(); A.copy(); A.tocsr(); A.tocsc(); A.tocoo(); A.todia(); A.T; A.T.tocsr()
A.T.tocoo(); A.transpose(copy=True).toarray(); A.astype("complex64"); A.real; A.imag; A.conj()
A.reshape(n, m); A.reshape((1, -1), order="F"); A.reshape(n, m, order="F"); kind(A); kind(D)
kind((m, n), dtype=A.dtype); sp.csr_array(A); sp.coo_matrix(A, dtype="complex64"); sp.find(A)
A.tocsr().sorted_indices(); A.nnz; A.getnnz(0); A.getnnz(1); A.getH(); A.asfptype()
changed(A, "sum_duplicates"); changed(A, "eliminate_zeros"); changed(A, "sort_indices")
changed(A, "resize", m + 2, n // 2); sorted_pairs(A.nonzero())
"""
ARITHMETIC = """
A + B; A - B; A + A; A + B.tocsc(); A.tocsr() - B; A + D; D - A; A + 0; 0 - A; -A; abs(A)
A * 3; 2.5 * A; A * 1j; A / 4; A / (abs(D) + 1); A.multiply(B); A.multiply(D); A.multiply(D[:1])
A.multiply(D[:, :1]); A.multiply(D[0]); A.multiply(R); A.multiply(C); R.multiply(A); C.multiply(R)
R.multiply(D); C.multiply(D); A.power(3); changed(A, "__imul__", 2); changed(A, "__itruediv__", 2)
A != B; A != 0; A.sign(); A.sqrt(); A.expm1(); round(A); S**4; S**3; S * S; A * B; A @ D.T; D.T @ A
A.dot(B.T); D[:, 0] @ A; A @ D[0]; A.real / B.real
"""
# SciPy's answers with NaN are not those of the dense matrix here.
ORDERING = """
A.maximum(B); A.minimum(B); A.maximum(0); A.minimum(1); A.maximum(1); A.maximum(D); A < B; A >= B
A == B; A > 1; A <= 1; A == 1; A > D; A.argmax(); A.argmin(); A.argmax(0); A.argmin(1)
A.argmax(1, explicit=True)
"""
REDUCTIONS = """
A.sum(); A.sum(0); A.sum(1); A.sum(axis=-1, dtype="complex64"); A.mean(); A.mean(0); A.mean(1)
A.max(); A.min(); A.max(0); A.min(1); A.nanmax(1); A.nanmin(); A.max(1, explicit=True)
A.count_nonzero(); A.count_nonzero(0); A.count_nonzero(1); A.diagonal(); A.diagonal(2)
A.diagonal(-1); A.diagonal(40); A.trace()
"""
INDEXING = """
A[0, 0]; A[-1, n // 2]; A[m // 2]; A[:, -1]; A[1:4]; A[:, 2:]; A[::2, ::-3]; A[::-1]; A[3:1]; A[:]
A[i]; A[:, j]; A[p]; A[:, q]; A[i, 1:]; A[1:, j]; A[i, j]; A[i[:, None], j]; A[0, j]; A[i, 0]
A[i.reshape(2, 3), j.reshape(2, 3)]; A[D != 0]; A[[0, -1]]; A[..., 0:1]; A[0, None]; A.getrow(0)
A.getcol(0); A[0].sum(); A[0][1:]; A[0][0]; A[0][j]; A[0] + B[0]; A[0] @ B[0]; A @ B[0]; A[:, 0] @ B
A[0].toarray(); A[0].max(); A[0] * D; A[0].tocsr(); list(A)
written(A, (0, 0), 1); written(A, (i, j), D[i, j]); written(A, 0, D[0]); written(A, (i, 0), 1)
written(A, p, 0); written(A, np.s_[1:3, ::2], B.tocsr()[1:3, ::2]); written(A, np.s_[:, :], R)
written(A, np.s_[::2, 1:], 1); written(A, D != 0, 1); changed(A, "setdiag", 1)
changed(A, "setdiag", D[0, :2], 1); changed(A, "setdiag", D[:, 0], -1)
"""
BUILDING = """
sp.hstack([A, B]); sp.vstack([A, R, B]); sp.hstack([A, C], format="csr"); sp.vstack([A, D])
sp.bmat([[A, None], [B, A]]); sp.block_array([[A, B], [R, R]], dtype="complex64")
sp.block_diag([A, S, D]); sp.block_diag([S, A], "csr"); sp.kron(A, S, "coo"); sp.kron(D, B, "csr")
sp.kronsum(S, S.T); sp.tril(A); sp.triu(A, 1, "csr"); sp.tril(D, -1); sp.eye(m, n, dtype=A.dtype)
sp.eye_array(m, n, k=1, dtype=A.dtype, format="csc"); sp.identity(n, A.dtype, "coo")
sp.diags(D[0], dtype=None); sp.diags([D[0], D[0, 1:]], [0, -1], format="csr", dtype=A.dtype)
sp.diags_array([1.0, 2.0], offsets=[-1, 1], shape=(m, n)); sp.spdiags(D[:2], [1, -2], m, n)
"""
# Products of DIA, of 1-D arrays, and of operands that broadcast, may come in other formats.
OTHER_FORMATS = (
    "@",
    "dot",
    "S*",
    "S *",
    "A * B",
    "multiply(D",
    "multiply(C",
    "R.mul",
    "C.mul",
    "* D",
    "A / (",
)
GROUPS = {
    "conversions": CONVERSIONS,
    "arithmetic": ARITHMETIC,
    "ordering": ORDERING,
    "reductions": REDUCTIONS,
    "indexing": INDEXING,
    "building": BUILDING,
}


def values(rng, shape, dtype, has_nan):
    """Small whole numbers, so that sums are exact, and some cancel."""
    x = rng.integers(0 if np.dtype(dtype).kind == "u" else -3, 4, shape).astype(dtype)
    if x.dtype.kind == "c":
        x += 1j * rng.integers(-1, 2, shape)
    if has_nan and x.dtype.kind in "fc":
        x[rng.random(shape) < 0.1] = np.nan
    return x


def matrix(rng, name, shape, dtype, has_nan):
    kind, (major, minor) = getattr(scipy.sparse, name), shape[:: -1 if "csc" in name else 1]
    if "dia" in name:
        offsets = rng.permutation(np.arange(-major - 1, minor + 2))[:3]
        data = values(rng, (3, max(minor + rng.integers(-1, 2), 0)), dtype, has_nan)
        return kind((data, offsets), shape=shape)
    lengths = rng.integers(0, minor + 1, major) * (rng.random(major) < 0.75)
    indices = rng.integers(0, max(minor, 1), lengths.sum())
    data = values(rng, indices.size, dtype, has_nan)
    if "coo" not in name:
        return kind((data, indices, np.append(0, lengths.cumsum())), shape=shape)
    order = rng.permutation(indices.size)
    return kind((data, (np.arange(major).repeat(lengths)[order], indices[order])), shape=shape)


def changed(A, method, *arguments):
    A = A.copy()
    getattr(A, method)(*arguments)
    return A


def written(A, key, value):
    return changed(A, "__setitem__", key, value)


def sorted_pairs(indices):
    return np.array(sorted(zip(*[x.tolist() for x in indices], strict=True)))


def operands(seed, name, shape, dtype, has_nan):
    rng, (m, n) = np.random.default_rng(seed), shape
    shapes = {"A": shape, "B": shape, "S": (3, 3), "R": (1, n), "C": (m, 1)}
    found = {key: matrix(rng, name, own, dtype, has_nan) for key, own in shapes.items()}
    found |= {"D": values(rng, shape, dtype, False), "p": rng.random(m) < 0.5}
    found |= {"i": rng.integers(-m, max(m, 1), 6), "j": rng.integers(-n, max(n, 1), 6)}
    return found | {"q": rng.random(n) < 0.5}


def ours(x, name):
    return getattr(sparse, name)(x) if scipy.sparse.issparse(x) else xp.asarray(x)


def tidied(x):
    """A copy. SciPy can read values of DIA that lie outside the matrix, so those are removed."""
    if getattr(x, "format", None) != "dia":
        return x.copy()
    data = x.data[:, : x.shape[1]]
    rows = np.arange(data.shape[1]) - x.offsets[:, None]
    data = np.where((rows >= 0) & (rows < x.shape[0]), data, x.dtype.type(0))
    return type(x)((data, x.offsets), shape=x.shape)


def evaluated(source, module, name, given):
    m, n = given["A"].shape
    helpers = {"changed": changed, "written": written, "sorted_pairs": sorted_pairs, "np": np}
    with warnings.catch_warnings(action="ignore"):
        return eval(
            source, given | helpers | {"sp": module, "kind": getattr(module, name), "m": m, "n": n}
        )


def assert_values(x, expected):
    x, expected = np.asarray(x), np.asarray(expected)
    assert x.shape == expected.shape
    assert (
        narrowed(x.dtype) == narrowed(expected.dtype) or x.dtype.kind == expected.dtype.kind == "i"
    )
    if expected.dtype.kind in "fc":
        assert_allclose(x, expected, 2e-6, 2e-6)
    else:
        assert_array_equal(x, expected)


def is_quirk(expected, source):
    """Whether only the values of SciPy's result are to be followed, and not its class or dtype."""
    shape = np.shape(expected) if type(expected) in (int, bool) else expected.shape
    has_one_element = 1 in shape and ("multiply(" in source or "* D" in source)
    return (
        has_one_element  # It makes a scalar of such an operand.
        or (0 in shape and "D != 0" in source)
        or (source == "D[:, 0] @ A" and not shape)
        or (source.startswith(("sp.kron", "A.dot")) and not expected.count_nonzero())
        or getattr(expected, "dtype", None) == np.float16  # It has that only in DIA.
    )


def assert_like(result, expected, source):
    if isinstance(expected, tuple | list):
        for pair in zip(result, expected, strict=True):
            assert_like(*pair, source)
    elif is_quirk(expected, source):
        pair = [x.astype(complex) for x in (result, expected)]
        pair = [np.ravel(x.toarray() if sparse.issparse(x) else x) for x in pair]
        assert_allclose(np.asarray(pair[0]), pair[1], 1e-3 if expected.dtype == "f2" else 2e-6)
    elif not scipy.sparse.issparse(expected):
        assert_values(result, expected)
    else:
        found = result.get()
        assert found.dtype == narrowed(expected.dtype)
        assert_values(found.toarray(), expected.toarray())
        assert_values(result.toarray(), expected.toarray())
        assert isinstance(found, scipy.sparse.sparray) == isinstance(expected, scipy.sparse.sparray)
        assert found.format == expected.format or any(x in source for x in OTHER_FORMATS)
        if found.format in ("csr", "csc"):
            found.check_format()
            # What is known of the order must be true.
            assert result.has_sorted_indices == found.has_sorted_indices
            assert result.has_canonical_format == found.has_canonical_format
        if source in ("A + B", "A - B", "A.tocsr()", "A.tocoo()", "sp.tril(A)"):
            assert found.nnz == expected.nnz or expected.format == "dia"


def compare(group, seed, name, shape, dtype, only=None):
    """Says which calls were compared. Those that SciPy refuses are not."""
    theirs, done = operands(seed, name, shape, dtype, group != "ordering" and seed % 2), set()
    given = {key: ours(x, name) for key, x in theirs.items()}
    for source in only or sources_of(group):
        try:
            copies = {key: tidied(x) for key, x in theirs.items()}
            expected = evaluated(source, scipy.sparse, name, copies)
        except (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError):
            continue
        try:
            assert_like(evaluated(source, sparse, name, given), expected, source)
        except Exception as error:
            error.add_note(f"{source}: seed {seed}, {name}, {shape}, {dtype}")
            raise
        done.add(source)
    for key in "AB":
        assert_values(given[key].data, theirs[key].data)
    return done


def sources_of(group):
    return [x.strip() for line in GROUPS[group].strip().splitlines() for x in line.split(";")]


@pytest.mark.parametrize("group", GROUPS)
def test_every_class_shape_and_dtype_on_the_host(group):
    cases, done = zip(CLASSES * 3, itertools.cycle(SHAPES), itertools.cycle(ALL_DTYPES)), set()
    with ext.Device("cpu", DEVICE.precision):
        for seed, case in enumerate(cases):
            done |= compare(group, seed, *case)
    assert done == set(sources_of(group))


@pytest.mark.parametrize("group", GROUPS)
def test_every_call_in_kernels(group):
    """Each call runs in CSR, and in one of the other formats, which share its kernels."""
    sources = sources_of(group)
    assert compare(group, 1, "csr_array", (7, 9), "float32")
    for seed, name in enumerate(["coo_matrix", "csc_matrix", "dia_array"]):
        compare(group, seed, name, (7, 9), "float32", sources[seed::3])


@pytest.mark.parametrize("dtype", ["bool", "int8", "int64", "complex64"])
def test_other_dtypes_in_kernels(dtype):
    assert (
        len(compare("", 1, "coo_array", (7, 9), dtype, ["A + B", "A.sum(0)", "A.diagonal()"])) == 3
    )


def test_the_default_policy():
    with ext.fallback("warn"):
        for seed, group in enumerate(GROUPS):
            assert compare(group, seed, CLASSES[seed], (6, 6), "float32")
