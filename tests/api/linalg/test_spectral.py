"""`eigh` and `svd`: backward stability on hard matrices, in every regime."""

import numpy as np
import pytest
from support import COMPLEXES, FLOATS, LAYOUTS, assert_close, gpu, put, sample

import xgpu as xp
from xgpu import ext, linalg
from xgpu._api.linalg.failures import failed_pages_as_nan
from xgpu._compiler.draft import Draft
from xgpu._compiler.view import View
from xgpu._primitives.linalg import jacobi, svd

FLOATING = FLOATS + COMPLEXES


@pytest.fixture(params=["whole", "large"])
def regime(request, monkeypatch):
    """Pages just above a tile also take the way of large ones, which would be slow to test."""
    if request.param == "large":
        monkeypatch.setattr(jacobi, "largest_whole_order", lambda *_: 0)
    return request.param


def adjoint(a):
    return a.conj().mT


def wide(x):
    """In double precision, so that the checks add no error to float32 results."""
    a = ext.gather(x) if isinstance(x, xp.Array) else x
    return a.astype(np.result_type(a, np.float64))


def hard_matrices(m, n, dtype, *, hermitian=False):
    """A stack with a page for each way of being difficult."""
    k, eps = min(m, n), np.finfo(dtype).eps
    double, index = np.result_type(dtype, np.float64), np.arange(min(m, n))
    left = np.linalg.qr(sample((m, k), double, 1))[0]
    right = left if hermitian else np.linalg.qr(sample((n, k), double, 2))[0]
    spectra = [
        eps ** (index / k),
        (index < k / 2) * (1.0 + index),
        1.0 + (index < k / 2),
        (-1.0) ** index,
        1 + 10 * eps * index,
    ]
    random = sample((m, n), double, 3)
    random = random + adjoint(random) if hermitian else random
    sparse = random * (np.arange(m) % 3 == 0)[:, None] * (np.arange(n) % 3 == 0)
    extreme = 1e30 if eps > 1e-10 else 1e300
    pages = [(left * spectrum) @ adjoint(right) for spectrum in spectra]
    pages += [random, random * extreme, random / extreme, sparse]
    pages += [np.zeros((m, n)), np.ones((m, n)), np.eye(m, n)[::-1]]
    if not hermitian:
        pages.append(np.eye(m, n, 1))
    return np.array(pages).astype(dtype)


def assert_small(errors, reference, n, dtype):
    """Each page of errors is within a few `eps * n` of its reference, in the 2-norm."""
    bound = 4 * (n + 1) * float(np.finfo(dtype).eps) * reference
    assert np.isfinite(errors).all()
    np.testing.assert_array_less(np.linalg.matrix_norm(errors, ord=2), np.nextafter(bound, np.inf))


def assert_orthonormal(columns, n, dtype):
    assert_small(adjoint(columns) @ columns - np.eye(columns.shape[-1]), 1.0, n, dtype)


def check_eigh(a, x=None, **options):
    x = put(a) if x is None else x
    values, vectors = linalg.eigh(x, **options)
    assert (values.dtype, vectors.dtype) == (a.real.dtype, a.dtype)
    assert (values.shape, vectors.shape) == (a.shape[:-1], a.shape)
    w, v, n = wide(values), wide(vectors), a.shape[-1]
    expected = np.linalg.eigvalsh(wide(a))
    norms = abs(expected).max(axis=-1)
    assert (np.diff(w) >= 0).all()
    assert_small((w - expected)[..., None], norms * n**0.5, n, a.dtype)
    assert_small(wide(a) @ v - v * w[..., None, :], norms, n, a.dtype)
    assert_orthonormal(v, n, a.dtype)


def check_svd(a, x=None, *, full=False):
    x = put(a) if x is None else x
    result = linalg.svd(x, full_matrices=full)
    expected = np.linalg.svd(a, full)
    assert [(r.shape, r.dtype) for r in result] == [(r.shape, r.dtype) for r in expected]
    (u, s, vh), k, n = map(wide, result), min(a.shape[-2:]), max(a.shape[-2:])
    assert (np.diff(s) <= 0).all()
    assert (s >= 0).all()
    product = (u[..., :k] * s[..., None, :]) @ vh[..., :k, :]
    assert_small(product - wide(a), wide(expected.S)[..., 0], n, a.dtype)
    assert_orthonormal(u, n, a.dtype)
    assert_orthonormal(adjoint(vh), n, a.dtype)


@pytest.mark.parametrize("dtype", FLOATING)
@pytest.mark.parametrize("n", [1, 2, 3, 4, 7, 16, 31])
def test_small_pages_are_backward_stable(n, dtype):
    check_eigh(hard_matrices(n, n, dtype, hermitian=True))
    check_svd(hard_matrices(n, n, dtype))


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_the_svd_of_hermitian_pages_comes_from_their_eigenpairs(dtype, monkeypatch):
    monkeypatch.setattr(svd, "_MIN_REDUCED_ORDER", 0)
    a = hard_matrices(35, 35, dtype, hermitian=True)[:8]
    a = (a + adjoint(a)) / 2
    with monkeypatch.context() as without:
        without.setattr(svd, "diagonalize", None)
        check_svd(a)
        expected = np.linalg.svdvals(a)
        assert_close(
            linalg.svdvals(put(a)) / put(expected[:, :1]), expected / expected[:, :1], 64, 1
        )
    monkeypatch.setattr(svd, "by_reduction", None)
    scales = np.geomspace(1, 1e-3, 35, dtype="float32")
    check_svd(a[:1] * (scales * scales[:, None]))
    a[3, 1, 0] += 1
    check_svd(a)


@pytest.mark.parametrize("dtype", FLOATING)
def test_larger_pages_are_backward_stable(dtype, regime):
    check_eigh(hard_matrices(35, 35, dtype, hermitian=True))
    check_svd(hard_matrices(35, 35, dtype))


@pytest.mark.parametrize("excess", [0, 1])
def test_both_sides_of_the_largest_page_that_a_workgroup_holds(excess):
    view = View.empty(Draft(gpu()), (1,), xp.float32)
    m, n = (jacobi.largest_whole_order(view, hermitian) + excess for hermitian in (True, False))
    a = sample((m, m), np.float32)
    check_eigh(a + a.T)
    check_svd(a[:n, :n])


@pytest.mark.parametrize("dtype", ["float32", COMPLEXES[-1]])
@pytest.mark.parametrize(("m", "n", "full"), [(12, 8, True), (12, 8, False), (8, 12, True)])
def test_oblong_pages_are_backward_stable(m, n, full, dtype):
    check_svd(hard_matrices(m, n, dtype), full=full)


@pytest.mark.parametrize("shape", [(3000, 40), (40, 300), (9, 1)])
def test_tall_and_wide_matrices(shape):
    a = sample(shape, np.float32) * np.logspace(0, -6, shape[1], dtype=np.float32)
    check_svd(a)
    expected = np.linalg.svdvals(a)
    assert_close(linalg.svdvals(put(a)), expected, eps=40, scale=expected[0])


@pytest.mark.parametrize("dtype", ["float32", COMPLEXES[-1]])
@pytest.mark.parametrize("n", [5, 35])
def test_values_alone(n, dtype, regime):
    a = sample((2, n, n), dtype)
    assert_close(linalg.svdvals(put(a)), np.linalg.svdvals(a), eps=n, scale=n**0.5)
    assert_close(linalg.eigvalsh(put(a)), np.linalg.eigvalsh(a), eps=n, scale=n**0.5)


@pytest.mark.parametrize("n", [6, 40])
def test_small_eigenvalues_of_badly_scaled_features_stay_accurate(n, regime):
    features = sample((10 * n, n), np.float64) * np.logspace(0, -3, n)[np.arange(n) * 7 % n]
    covariance = (features.T @ features).astype(np.float32)
    assert_close(
        linalg.eigh(put(covariance))[0],
        np.linalg.eigvalsh(wide(covariance)),
        eps=4 * n,
        dtype="float32",
    )


@pytest.mark.parametrize("n", [3, 35])
def test_eigh_reads_one_triangle_and_a_real_diagonal(n, regime):
    a = sample((n, n), np.complex64)
    a += adjoint(a)
    lower = np.where(np.tri(n, dtype=bool), a + 1e20j * np.eye(n), np.nan).astype(a.dtype)
    check_eigh(a, put(lower))
    check_eigh(a, put(adjoint(lower)), UPLO="U")


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("shape", [(2, 3, 5, 5), (33, 33)])
def test_any_layout_and_the_input_is_kept(shape, layout, regime):
    a = sample(shape, np.float32)
    x = put(a, layout)
    check_svd(a, x)
    check_eigh(np.tril(a) + np.tril(a, -1).mT, x)
    np.testing.assert_array_equal(ext.gather(x), a)


def test_many_pages_take_one_dispatch():
    a = sample((3001, 3, 3), np.float32)
    x = put(a)
    check_svd(a, x)
    with ext.record() as ledger, failed_pages_as_nan():
        linalg.eigh(x)
        linalg.svd(x)
    assert (ledger.dispatches, ledger.bytes_downloaded) == (2, 0)


def test_a_page_has_the_same_bits_in_any_company():
    a = hard_matrices(6, 6, np.float32)
    for together, alone in zip(linalg.svd(put(a)), linalg.svd(put(a[5])), strict=True):
        np.testing.assert_array_equal(ext.gather(together)[5], ext.gather(alone))


@pytest.mark.parametrize("device", [None, "cpu"])
@pytest.mark.parametrize("shape", [(3, 3), (35, 35), (12, 8)])
def test_only_the_pages_that_are_not_finite_give_nan(shape, device, regime):
    a = sample((3, *shape), np.float32)
    a[0, 2, 1], a[2, -1, -1] = np.nan, -np.inf
    x = xp.asarray(a, device=device)
    with failed_pages_as_nan():
        results = [*linalg.svd(x, full_matrices=False), linalg.svdvals(x)]
    results += linalg.eigh(x) if shape[0] == shape[1] else []
    for result in map(ext.gather, results):
        assert np.isnan(result[::2]).all()
        assert np.isfinite(result[1]).all()


@pytest.mark.parametrize("shape", [(2, 2), (12, 8)])
def test_the_ends_of_the_range(shape):
    a = np.eye(*shape, dtype=np.float32)
    assert_close(linalg.svdvals(put(a * 1e-42)), np.linalg.svdvals(a * 1e-42))
    u, s, vh = map(ext.gather, linalg.svd(put(np.full_like(a, 3e38)), full_matrices=False))
    assert s[0] == np.inf
    assert np.isfinite([*s[1:], *u.flat, *vh.flat]).all()


@pytest.mark.parametrize("shape", [(0, 0), (0, 3), (3, 0), (0, 2, 2), (0, 4, 2), (2, 0, 0)])
@pytest.mark.parametrize("full", [False, True])
def test_empty_input(shape, full):
    a = np.zeros(shape, np.float32)
    for got, expected in zip(
        linalg.svd(put(a), full_matrices=full), np.linalg.svd(a, full), strict=True
    ):
        assert_close(got, expected)
    assert linalg.svdvals(put(a)).shape == np.linalg.svdvals(a).shape
    if shape[-1] == shape[-2]:
        assert [r.shape for r in linalg.eigh(put(a))] == [shape[:-1], shape]


def test_integers_are_promoted():
    values = linalg.eigh(put(np.array([[2, 1], [1, 2]], np.int8))).eigenvalues
    assert_close(values, [1, 3], dtype="float64")


def test_failure_to_converge_is_not_silent(monkeypatch):
    x = put(sample((160, 160), np.float32))
    monkeypatch.setattr(jacobi, "MAX_SWEEPS", 1)
    for n in (8, 35):
        assert np.isnan(ext.gather(linalg.eigh(x[:n, :n]).eigenvalues)).all()
    with pytest.raises(np.linalg.LinAlgError, match="svd: the rotations did not converge"):
        linalg.svd(x)


def test_a_page_that_fits_a_workgroup_reads_nothing_back():
    x = put(sample((40, 40), np.float32))
    with ext.record() as ledger, failed_pages_as_nan():
        linalg.svd(x)
    assert (ledger.dispatches, ledger.bytes_downloaded) == (3, 0)


@pytest.mark.f64
def test_only_one_mid_sized_float64_eigh_goes_to_the_host():
    a = sample((64, 64), np.float64)
    x, stack = put(a), put(np.stack([np.eye(64)] * 2))
    with ext.fallback("warn"), ext.record() as ledger:
        check_eigh(a + a.T)
        linalg.eigh(stack)
        linalg.eigh(xp.astype(x, xp.float32))
        linalg.svd(x)
    assert [entry[:2] for entry in ledger.fallbacks] == [("eigh", ext.Refusal.TOO_SMALL)]
    check_eigh(a + a.T)


def test_a_tall_matrix_is_not_downloaded():
    x = put(sample((3000, 40), np.float32))
    with ext.fallback("warn"), ext.record() as ledger:
        linalg.svd(x, full_matrices=False)
    # One bool says whether the matrix was finite.
    assert (ledger.fallbacks, ledger.bytes_downloaded) == ([], 1)


def test_pages_beyond_one_binding_go_in_runs(monkeypatch):
    a = sample((11, 6, 6), np.float32)
    x = put(a)
    monkeypatch.setattr(gpu().pool, "segment_bytes", 4 * a[0].nbytes)
    with ext.record() as ledger, failed_pages_as_nan():
        ext.evaluate(linalg.svdvals(x))
    # Each of three runs is factored, and then copied into the result.
    assert ledger.dispatches == 6
    check_svd(a, x)


@pytest.mark.parametrize("name", ["eigh", "eigvalsh", "eig", "eigvals", "svd", "svdvals"])
def test_bad_shapes_are_named(name):
    with pytest.raises(np.linalg.LinAlgError, match=rf"{name}: .*\(3,\)"):
        getattr(linalg, name)(xp.ones(3))
    if name.startswith("eig"):
        with pytest.raises(np.linalg.LinAlgError, match=rf"{name}: .*square.*\(2, 3\)"):
            getattr(linalg, name)(xp.ones((2, 3)))


def test_an_unknown_triangle_is_named():
    with pytest.raises(ValueError, match=r"eigh: UPLO .* not 'X'"):
        linalg.eigh(xp.eye(2), UPLO="X")


def test_rounding_errors_do_not_choose_the_sign_of_a_leading_singular_vector():
    row = np.abs(sample((8,), "float32"))
    pages = np.stack([row, -row]) * (1 + 2e-7 * sample((50, 2, 8), "float32", 1))
    leading = np.asarray(linalg.svd(put(pages), full_matrices=False).Vh[:, 0])
    np.testing.assert_allclose(leading, np.tile(-row / np.linalg.norm(row), (50, 1)), atol=1e-5)
