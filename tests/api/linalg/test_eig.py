"""`eig` and `eigvals`: backward stability on hard matrices, and what NumPy's callers rely on."""

import numpy as np
import pytest
from support import COMPLEXES, DEVICE, FLOATS, LAYOUTS, assert_close, assert_same, gpu, put, sample

import xgpu as xp
from xgpu import ext, linalg
from xgpu._primitives.linalg import schur

FLOATING = FLOATS + COMPLEXES


def wide(x):
    """In double precision, so that the checks add no error to float32 results."""
    return np.asarray(x).astype(np.complex128)


def hard_matrices(n, dtype):
    """A page for each way of being difficult, by name."""
    double, index = np.result_type(dtype, np.float64), np.arange(n)
    random, eye = sample((n, n), double, 3), np.eye(n)
    q = np.linalg.qr(sample((n, n), double, 1))[0]
    extreme = 1e30 if np.finfo(dtype).eps > 1e-10 else 1e300
    swaps = eye[np.minimum(index ^ 1, n - 1)]
    pages = {
        "random": random,
        "huge": random * extreme,
        "tiny": random / extreme,
        "zero": 0 * eye,
        "identity": eye,
        "ones": np.ones((n, n)),
        "hermitian": random + random.conj().T,
        "skew": random - random.conj().T,
        "unitary": q,
        "cycle": np.roll(eye, 1, axis=0),
        "reversal": eye[::-1],
        "coupled swaps": swaps + 1e-4 * np.roll(eye, 1, axis=0) * (index % 2),
        "upper": np.triu(random),
        "lower": np.tril(random),
        "sparse": random * (sample((n, n), "float64", 4) > 1),
        "jordan": 2 * eye + np.eye(n, k=1),
        "nilpotent": np.eye(n, k=-1),
        "hidden jordan": q @ (2 * eye + np.eye(n, k=1)) @ q.conj().T,
        "hidden nilpotent": q @ np.diag(index[1:] % 3 > 0, 1) @ q.conj().T,
        "defective pairs": swaps * (-1) ** index + np.eye(n, k=2),
        "repeated": q * (1 + index % 2) @ q.conj().T,
        "cluster": eye + 10 * np.finfo(dtype).eps * random,
        "low rank": random[:, :2] @ random[:2],
        "companion": np.vstack([random[:1], eye[:-1]]),
        "frank": np.triu(n - np.maximum.outer(index, index), -1),
        "grcar": np.triu(np.tril(np.ones((n, n)), 3)) - np.eye(n, k=-1),
        "graded": random * np.finfo(dtype).eps ** (np.add.outer(index, index) / n),
    }
    return {name: page.astype(dtype) for name, page in pages.items()}


def backward_errors(a, values, vectors):
    """The largest residual of each page, over its norm, in units of `eps * n`."""
    scale = np.abs(a).max(axis=(-2, -1), keepdims=True).astype(float)
    scale[scale == 0] = 1
    unit, v = wide(a) / scale, wide(vectors)
    residuals = np.linalg.norm(unit @ v - v * (wide(values)[..., None, :] / scale), axis=-2)
    norms = np.maximum(np.linalg.norm(unit, 2, axis=(-2, -1)), 1)
    return residuals.max(axis=-1) / norms / (np.finfo(a.dtype).eps * a.shape[-1])


def check_eig(a, x, names=None):
    values, vectors = map(np.asarray, linalg.eig(x))
    n, eps = a.shape[-1], np.finfo(a.dtype).eps
    assert (values.shape, vectors.shape) == (a.shape[:-1], a.shape)
    assert values.dtype == vectors.dtype == np.result_type(a, np.complex64)
    errors = backward_errors(a, values, vectors).ravel()
    assert not {k: e for k, e in zip(names or range(errors.size), errors, strict=True) if not e < 8}
    np.testing.assert_allclose(np.linalg.norm(wide(vectors), axis=-2), 1, rtol=(4 + n) * eps)
    # Residuals would not show an eigenvalue that is given twice, in place of another.
    gaps = abs(wide(values).sum(-1) - np.trace(wide(a), axis1=-2, axis2=-1))
    assert (gaps <= 8 * eps * n * n * abs(wide(a)).max(axis=(-2, -1))).all()
    assert_same(linalg.eigvals(x), values)


def assert_same_spectra(got, expected, tolerance):
    """Each value of either has one of the other within `tolerance`."""
    distances = abs(wide(got)[..., :, None] - expected[..., None, :]) / tolerance
    assert distances.min(-1).max() <= 1 and distances.min(-2).max() <= 1


@pytest.mark.parametrize("dtype", FLOATING)
@pytest.mark.parametrize("n", [1, 2, 3, 4, 8, 13, 33])
def test_hard_pages_are_backward_stable(n, dtype):
    pages = hard_matrices(n, dtype)
    a = np.stack(list(pages.values()))
    check_eig(a, put(a), list(pages))


@pytest.mark.parametrize("dtype", FLOATING)
def test_the_largest_order(dtype):
    pages = hard_matrices(schur.MAX_ORDER, dtype)
    names = ["random", "cycle", "hidden jordan", "nilpotent", "sparse", "graded"]
    a = np.stack([pages[name] for name in names])
    check_eig(a, put(a), names)


@pytest.mark.parametrize("dtype", FLOATING)
@pytest.mark.parametrize("n", [3, 4, 6])
def test_pages_of_small_integers_converge(n, dtype):
    """Their exact ties and cycles are what stalls a QR iteration."""
    a = np.round(sample((1000, n, n), dtype) * 0.6)
    with ext.Device("cpu"):
        expected = wide(linalg.eigvals(wide(a)))
    # A defective eigenvalue moves by a root of the rounding error.
    assert_same_spectra(linalg.eigvals(put(a)), expected, 8 * np.finfo(dtype).eps ** (1 / n))
    check_eig(a, put(a))


@pytest.mark.parametrize("dtype", FLOATING)
def test_balancing_undoes_a_change_of_units(dtype):
    a = sample((20, 6, 6), dtype)
    units = 2.0 ** (6 * sample((20, 6), "int32", small=True))
    scaled = (a * units[:, :, None] / units[:, None, :]).astype(dtype)
    eps = np.finfo(dtype).eps
    values, vectors = linalg.eig(put(scaled))
    assert_same_spectra(values, np.linalg.eigvals(wide(a)), 200 * eps)
    vectors = wide(vectors) / units[:, :, None]
    vectors /= np.linalg.norm(vectors, axis=-2, keepdims=True)
    assert backward_errors(a, values, vectors).max() < 8


@pytest.mark.parametrize("dtype", FLOATING)
def test_a_permuted_triangle_gives_its_diagonal_exactly(dtype):
    order = np.random.default_rng(0).permutation(40)
    a = np.triu(sample((40, 40), dtype))[order][:, order]
    assert np.array_equal(np.sort(np.asarray(linalg.eigvals(put(a)))), np.sort(a.diagonal()))


@pytest.mark.parametrize("dtype", FLOATS)
def test_real_pages_give_exact_conjugates_and_real_leading_components(dtype):
    values, vectors = map(np.asarray, linalg.eig(put(sample((30, 7, 7), dtype))))
    columns = vectors.mT
    pages, firsts = np.nonzero(values.imag > 0)
    assert 0 < 2 * len(pages) == np.count_nonzero(values.imag)
    assert np.array_equal(values[pages, firsts + 1], values[pages, firsts].conj())
    assert np.array_equal(columns[pages, firsts + 1], columns[pages, firsts].conj())
    assert not columns[values.imag == 0].imag.any()
    assert not np.take_along_axis(columns, abs(columns).argmax(-1)[..., None], -1).imag.any()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout(layout):
    a = sample((2, 3, 5, 5), "float32")
    check_eig(a, put(a, layout))


def test_a_page_gets_the_same_bits_whatever_its_neighbours():
    a = np.stack(list(hard_matrices(5, "float32").values()))
    together = [np.asarray(x) for x in linalg.eig(put(a))]
    for page in (0, 9, 17):
        for alone, whole in zip(linalg.eig(put(a[page])), together, strict=True):
            assert_same(alone, whole[page])


@pytest.mark.parametrize("shape", [(0, 0), (3, 0, 0), (0, 4, 4), (0, 70, 70)])
def test_empty_stacks(shape):
    values, vectors = linalg.eig(xp.ones(shape, dtype="float32"))
    assert_same(values, np.ones(shape[:-1], "complex64"))
    assert_same(vectors, np.ones(shape, "complex64"))


def test_pages_beyond_one_binding_go_in_runs(monkeypatch):
    a = sample((11, 6, 6), "float32")
    x = put(a)
    monkeypatch.setattr(gpu().pool, "segment_bytes", 16 * a[0].nbytes)
    check_eig(a, x)
    x[9, 0, 0] = np.nan
    with pytest.raises(linalg.LinAlgError, match=r"index \(9,\)"):
        linalg.eig(x)


@pytest.mark.parametrize("device", [DEVICE, "cpu"])
@pytest.mark.parametrize("value", [np.nan, -np.inf])
def test_a_page_that_is_not_finite_is_named(value, device):
    a = sample((2, 3, 4, 4), "float32")
    a[1, 1:, 0, 3] = value
    with pytest.raises(linalg.LinAlgError, match=r"eig: .* \(1, 1\) contains infs or NaNs"):
        linalg.eig(xp.asarray(a, device=device))


@pytest.mark.parametrize("dtype", FLOATING)
def test_nan_or_infinity_in_any_place_fails_its_page(dtype):
    a = sample((2, 16, 4, 4), dtype)
    part = a.imag if a.dtype.kind == "c" else a
    part[:, range(16), *np.divmod(range(16), 4)] = [[np.nan], [np.inf]]
    for result in ext.pagefun(linalg.eig, put(a), matrix_axes="last", on_error="nan"):
        assert np.isnan(np.asarray(result)).all()


def test_a_page_that_runs_out_of_turns_is_named(monkeypatch):
    monkeypatch.setattr(schur, "_TURNS_PER_ENTRY", 1)
    a = np.stack([np.eye(6), sample((6, 6), "float64")]).astype("float32")
    with pytest.raises(linalg.LinAlgError, match=r"eigvals: .* \(1,\) .* did not converge"):
        linalg.eigvals(put(a))


def test_only_larger_orders_go_to_the_host():
    a = sample((schur.MAX_ORDER + 1,) * 2, "float32")
    with ext.fallback("allow"), ext.record() as ledger:
        check_eig(a, put(a))
    linalg.eig(put(a[:3, :3]))
    xp.poly(put(a[:3, :3]))
    xp.roots(put(a[0, :4]))
    assert {entry.refusal for entry in ledger.fallbacks} == {ext.Refusal.UNSUPPORTED}


@pytest.mark.parametrize("rows", [[[1, 2], [3, 4]], [[1, -2], [3, 1]], [[2, 1], [0, 3]]])
def test_through_numpy_the_results_have_its_dtype_and_order(rows):
    a = np.array(rows, "float32")
    assert_close(np.linalg.eigvals(put(a)), np.linalg.eigvals(a), 8, 1)
    for got, expected in zip(np.linalg.eig(put(a)), np.linalg.eig(a), strict=True):
        assert_close(got, expected, 8, 1)
    assert linalg.eigvals(put(a)).dtype == np.complex64
