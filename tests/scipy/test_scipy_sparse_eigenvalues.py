"""`eigsh`, `svds`, `lobpcg` and `norm`, against dense decompositions."""

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as theirs
import scipy.sparse.linalg as reference
from support import sample

import xgpu as xp
from xgpu import ext
from xgpu.scipy import sparse
from xgpu.scipy.sparse import linalg

DTYPES = ["float32", "float64", "complex64", "complex128"]


@pytest.fixture
def on_cpu():
    with ext.Device("cpu", "f64"):
        yield


def path(n, ends=2.0):
    diagonal = np.r_[ends, np.full(n - 2, 2.0), ends]
    return theirs.diags_array([-np.ones(n - 1), diagonal, -np.ones(n - 1)], offsets=[-1, 0, 1])


def hermitian(dtype, n=60):
    dense = sample((n, n), dtype) * (sample((n, n), float, 1) > 1)
    return theirs.csr_array(dense + dense.T.conj())


def mass(dtype, n=60):
    return (6 * theirs.eye_array(n) - path(n)).tocsr().astype(dtype)


def assert_pairs(A, found, expected, M=None, eps=100):
    """The values are those expected, and the vectors are orthonormal and belong to them."""
    assert all(isinstance(x, xp.Array) for x in found)
    values, vectors = map(np.asarray, found)
    assert vectors.dtype == A.dtype and values.dtype == vectors.real.dtype
    tolerance, images = eps * np.finfo(A.dtype).eps, vectors if M is None else M @ vectors
    scale = tolerance * max(abs(A).sum(axis=0))
    np.testing.assert_allclose(values, expected, rtol=0, atol=scale)
    np.testing.assert_allclose(A @ vectors, images * values, rtol=0, atol=scale)
    np.testing.assert_allclose(vectors.T.conj() @ images, np.eye(len(values)), atol=tolerance)


def spectrum(A, M=None):
    M = None if M is None else M.toarray()
    return scipy.linalg.eigvalsh(A.toarray().astype(complex), M)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("which", ["LM", "SM", "LA", "SA", "BE"])
def test_which(which, dtype, on_cpu):
    A = hermitian(dtype)
    every = spectrum(A)
    by_size = every[np.argsort(abs(every))]
    expected = {"LM": by_size[-3:], "SM": by_size[:3], "LA": every[-3:], "SA": every[:3]}
    wanted = np.sort(expected.get(which, every[[0, -2, -1]]))
    assert_pairs(A, linalg.eigsh(A, 3, which=which, ncv=30), wanted)
    if dtype == "float64":
        options = {"which": which, "ncv": 30, "return_eigenvectors": False}
        alone = [x.eigsh(A, 3, rng=0, **options) for x in (linalg, reference)]
        np.testing.assert_allclose(np.asarray(alone[0]), alone[1], atol=1e-12)


def test_eigsh_everywhere(place):
    A, M = hermitian("float32"), mass("float32")
    assert_pairs(A, linalg.eigsh(sparse.csr_array(A), 3, which="LA"), spectrum(A)[-3:])
    inverse = np.linalg.inv(M.toarray())
    assert_pairs(A, linalg.eigsh(A, 2, M, which="SA", Minv=inverse), spectrum(A, M)[:2], M)


def test_repeated_eigenvalues_are_all_found(on_cpu):
    cube = theirs.kronsum(theirs.kronsum(path(6), path(6)), path(6)).tocsr()
    pieces = theirs.block_diag([path(n, 1) for n in (20, 31, 25, 17)]).tocsr()
    for A in cube, pieces, pieces.astype("f"):
        assert_pairs(A, linalg.eigsh(A, 7, which="SA", rng=1), spectrum(A)[:7])
    loose = linalg.eigsh(cube, 7, which="LA", tol=1e-4, return_eigenvectors=False)
    np.testing.assert_allclose(np.asarray(loose), spectrum(cube)[-7:], atol=1e-4)


@pytest.mark.parametrize("diagonal", [[1.0] * 30, [0.0] * 30, [0.0] * 26 + [3.0] * 4])
def test_a_krylov_space_that_ends_early(diagonal, place):
    A = theirs.diags_array(np.float32(diagonal)).tocsr()
    assert_pairs(A, linalg.eigsh(A, 5, ncv=9, v0=np.eye(30, dtype="f")[0]), diagonal[-5:])


@pytest.mark.parametrize("mode", ["normal", "buckling", "cayley"])
@pytest.mark.parametrize("form", [theirs.csr_array, theirs.csr_array.toarray, "operator"])
def test_shifts(form, mode, on_cpu):
    A, M, sigma = theirs.csr_array(path(40)), mass(float, 40), 0.21
    expected = reference.eigsh(A, 3, M, sigma, mode=mode, rng=0)[0]
    form = (lambda x: 1 * linalg.aslinearoperator(x)) if form == "operator" else form
    values, vectors = linalg.eigsh(form(A), 3, form(M), sigma, mode=mode, ncv=12)
    # As in SciPy, the vectors of buckling have length 1 by A.
    assert_pairs(A, (values, vectors * values**0.5 if mode == "buckling" else vectors), expected, M)
    if mode == "normal":
        assert_pairs(A, linalg.eigsh(form(A), 2, form(M)), spectrum(A, M)[-2:], M)


def test_a_shift_at_an_eigenvalue_and_a_singular_mass(on_cpu):
    free = theirs.kronsum(path(9, 1), path(11, 1)).tocsr()
    assert_pairs(free, linalg.eigsh(free, 4, sigma=1e-11), spectrum(free)[:4])
    A, M = path(90).tocsr(), theirs.diags_array(1.0 * (np.arange(90) % 3 > 0)).tocsr()
    assert_pairs(A, linalg.eigsh(A, 4, M, 0.0), 1 / spectrum(M, A)[:-5:-1], M)


def test_a_shifted_sparse_matrix_is_factored_on_the_host():
    A = path(200).tocsr().astype("f")
    with ext.fallback("allow"), ext.record() as ledger:
        assert_pairs(A, linalg.eigsh(A, 2, sigma=0), spectrum(A)[:2])
    assert {placement.op for placement in ledger.fallbacks} == {"splu", "solve"}


def test_a_sparse_mass_needs_no_fallback():
    A, M = hermitian("float32", 130), mass("float32", 130)
    with ext.fallback("allow"), ext.record() as ledger:
        assert_pairs(A, linalg.eigsh(A, 1, M, which="LA"), spectrum(A, M)[-1:], M)
    assert not ledger.fallbacks


def test_failures(on_cpu):
    A = theirs.diags_array(np.r_[np.linspace(0, 1, 200), 50]).tocsr()
    with pytest.raises(linalg.ArpackNoConvergence, match="1/3") as caught:
        linalg.eigsh(A, 3, maxiter=1)
    assert_pairs(A, (caught.value.eigenvalues, caught.value.eigenvectors), [50])
    for options in {"k": 0}, {"which": "LR"}, {"ncv": 6}, {"v0": np.ones(3)}, {"OPinv": A}:
        with pytest.raises(ValueError, match="eigsh"):
            linalg.eigsh(A, **options)
    with pytest.raises(linalg.ArpackError, match="NaN"):
        linalg.eigsh(A * np.nan)


def assert_triplets(A, k, **options):
    u, s, vh = map(np.asarray, linalg.svds(A, k, **options))
    every, tolerance = scipy.linalg.svdvals(A.toarray())[::-1], 1000 * np.finfo(A.dtype).eps
    expected = every[:k] if options.get("which") == "SM" else every[-k:]
    np.testing.assert_allclose(s, expected, atol=tolerance)
    np.testing.assert_allclose(u.T.conj() @ A @ vh.T.conj(), np.diag(s), atol=tolerance)
    for vectors in u.T, vh:
        np.testing.assert_allclose(vectors @ vectors.T.conj(), np.eye(k), atol=tolerance)


def test_svds_everywhere(place):
    assert_triplets(hermitian("float32")[:40], 3)


@pytest.mark.parametrize("dtype", DTYPES)
def test_svds(dtype, on_cpu):
    A = hermitian(dtype)[:, :35]
    for each in A, A.T:
        assert_triplets(each, 4)
        assert_triplets(each, 2, which="SM")
        assert_triplets(
            each, 2, solver="lobpcg", tol=0.03 if dtype in DTYPES[::2] else 1e-5, maxiter=200
        )
    assert_triplets(theirs.csr_array(np.ones((9, 7), dtype)), 3)
    assert linalg.svds(A, 2, return_singular_vectors="vh")[0] is None


def test_lobpcg_everywhere(place):
    A, X = hermitian("float32"), sample((60, 3), "float32")
    found = linalg.lobpcg(sparse.csr_array(A), xp.asarray(X), tol=1e-4, maxiter=200)
    assert_pairs(A, found, spectrum(A)[:-4:-1])


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_lobpcg_with_a_mass_constraints_and_a_preconditioner(dtype, on_cpu):
    A, B = (path(60) + hermitian(dtype) / 2000).tocsr(), mass(dtype)
    every, vectors = scipy.linalg.eigh(A.toarray(), B.toarray())
    inverse = xp.asarray(np.linalg.inv(path(60).toarray()))
    *found, values, lengths = linalg.lobpcg(
        *(A, sample((60, 3), dtype), B, lambda x: inverse @ x, vectors[:, :2]),
        **{"tol": 1e-12, "maxiter": 100, "largest": False},
        **{"retLambdaHistory": True, "retResidualNormsHistory": True},
    )
    assert_pairs(A, found, every[2:5], B, eps=2000)
    assert len(values) == len(lengths) < 60 and (values[-1] == found[0]).all()
    with pytest.warns(UserWarning, match="Exited"):
        linalg.lobpcg(A, sample((60, 3), dtype), maxiter=2)
    with pytest.raises(ValueError, match="linearly dependent"):
        linalg.lobpcg(A, np.ones((60, 2)))


@pytest.mark.parametrize("kind", ["csr_array", "csc_matrix", "coo_array", "dia_matrix"])
@pytest.mark.parametrize("dtype", ["int8", "float32", "complex128"])
def test_norm(kind, dtype, on_cpu):
    rows, columns = np.random.default_rng(0).integers(0, 5, (2, 20))
    entries = theirs.coo_array((sample(20, dtype, small=True), (rows, columns)), shape=(6, 5))
    x, dense = getattr(sparse, kind)(entries), entries.toarray()
    cases = [
        (order, axis) for order in (None, 1, -1, np.inf, -np.inf, 2) for axis in (None, (1, 0))
    ]
    cases += [(order, axis) for order in (None, 0, 1, 3, np.inf, -np.inf) for axis in (0, -1)]
    for order, axis in cases:
        got = np.asarray(linalg.norm(x, order, axis))
        np.testing.assert_allclose(got, np.linalg.norm(dense, order, axis), rtol=1e-6, strict=False)
    with pytest.raises(TypeError, match="not sparse"):
        linalg.norm(dense)
