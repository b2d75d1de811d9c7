import numpy as np
import pytest
from support import COMPLEXES, DEVICE, FLOATS, LAYOUTS, assert_same, narrowed, put, sample

import xgpu as xp
from xgpu import ext
from xgpu._api.operands import compute
from xgpu._engine.primitive import primitive
from xgpu._primitives.linalg import qr as kernels
from xgpu._primitives.linalg import reflectors

FLOATING = FLOATS + COMPLEXES


def precise(x):
    values = ext.gather(x) if isinstance(x, xp.Array) else x
    return values.astype(np.result_type(values, np.float64))


def gram(q, dtype):
    """Q^H Q, with less error than Q has. BLAS loses 40 eps on a column of 600 equal entries."""
    if np.finfo(dtype).bits == 32:
        return q.conj().mT @ q
    columns = np.ascontiguousarray(q.mT)
    # NumPy sums a contiguous axis by pairs.
    return (columns.conj()[..., :, None, :] * columns[..., None, :, :]).sum(axis=-1)


def assert_factors(a, mode="reduced", layout="contiguous"):
    """Each column is reproduced relative to its own size, and Q is orthonormal."""
    x = put(a, layout)
    result = xp.linalg.qr(x, mode=mode)
    *batch, m, n = a.shape
    k = m if mode == "complete" else min(m, n)
    assert (result.Q.shape, result.R.shape) == ((*batch, m, k), (*batch, k, n))
    assert result.Q.dtype == result.R.dtype == a.dtype
    assert_same(x, a)

    q, r = precise(result.Q), precise(result.R)
    assert not np.tril(r, -1).any()
    assert not np.diagonal(r, axis1=-2, axis2=-1).imag.any()
    bound = np.finfo(a.dtype).eps * (8 + min(m, n))
    assert abs(gram(q, a.dtype) - np.eye(k)).max(initial=0) <= bound
    peaks = abs(precise(a)).max(axis=-2, keepdims=True, initial=np.finfo(float).tiny)
    residual = np.linalg.norm((q @ r - a) / peaks, axis=-2)
    assert (residual <= bound * np.linalg.norm(a / peaks, axis=-2)).all()


@pytest.mark.parametrize("dtype", FLOATING)
@pytest.mark.parametrize(
    "shape",
    [(1, 1), (5, 3), (3, 5), (9, 1), (1, 9), (70, 70), (21, 150), (2051, 37), (3, 2, 257, 18)],
    ids=str,
)
def test_reduced(shape, dtype):
    assert_factors(sample(shape, dtype))


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
@pytest.mark.parametrize("shape", [(5, 3), (3, 5), (2, 270, 35)], ids=str)
def test_complete(shape, dtype):
    assert_factors(sample(shape, dtype), "complete")


def test_seeded_shapes_around_the_edges_of_tiles():
    rng = np.random.default_rng(0)
    for seed in range(30):
        m = rng.choice([16, 64, 128, 256, 512, 2048]) + rng.integers(-2, 35)
        assert_factors(sample((m, rng.integers(1, 70)), "float32", seed))


@pytest.mark.parametrize("shape", [(2, 2), (3, 4), (7, 5), (30, 18), (100, 3)], ids=str)
def test_many_pages(shape):
    assert_factors(sample((reflectors.LARGE_BATCH + 3, *shape), "float32"))


def test_dispatches_do_not_grow_with_the_batch():
    counts = []
    for pages in (2, 20_000):
        x = put(sample((pages, 4, 4), "float32"))
        with ext.record() as ledger:
            xp.linalg.qr(x)
        counts.append(ledger.dispatches)
        assert ledger.bytes_downloaded == 0
    assert counts[0] == counts[1]


@pytest.mark.parametrize("dtype", FLOATING)
def test_the_tiles_of_a_hardware_adapter(dtype, monkeypatch):
    size = np.dtype(dtype).itemsize
    if reflectors.TILES[size].shared_bytes(size) <= DEVICE.info.max_workgroup_bytes:
        monkeypatch.setattr(reflectors, "MODEST_TILE", reflectors.TILES[size])
    assert_factors(sample((2100, 45), dtype))


def test_reflectors_in_several_arenas(monkeypatch):
    monkeypatch.setattr(kernels, "ARENA_ELEMENTS", 10_000)
    assert_factors(sample((603, 75), "float32"))


def test_a_repeated_call_takes_new_values():
    for seed in range(3):
        assert_factors(sample((2, 303, 41), "float32", seed))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout):
    assert_factors(sample((2, 20, 7), "float32"), layout=layout)


def conditioned(shape, dtype):
    """Singular values that fall evenly from 1 to far below the precision."""
    u, s, vh = np.linalg.svd(precise(sample(shape, dtype)), full_matrices=False)
    return (u * np.geomspace(1, np.finfo(dtype).eps ** 1.5, s.size)) @ vh


def extreme(dtype):
    return 1e30 if np.finfo(dtype).bits == 32 else 1e290


def graded(count, dtype):
    exponents = np.random.default_rng(1).uniform(-1, 1, count)
    return extreme(dtype) ** exponents


HARD = {
    "ill-conditioned": lambda a: conditioned(a.shape, a.dtype),
    "zero": np.zeros_like,
    "ones": np.ones_like,
    "zero columns": lambda a: a * (np.arange(a.shape[1]) % 3 != 0),
    "zero rows": lambda a: a * (np.arange(len(a)) > 0.9 * len(a))[:, None],
    "repeated columns": lambda a: a[:, np.arange(a.shape[1]) % 3],
    "triangular": np.triu,
    "huge": lambda a: a * extreme(a.dtype),
    "tiny": lambda a: a / extreme(a.dtype),
    "graded columns": lambda a: a * graded(a.shape[1], a.dtype),
    "graded rows": lambda a: a * graded(len(a), a.dtype)[:, None],
    "offset": lambda a: a + 1e4,
}


@pytest.mark.parametrize("dtype", FLOATING)
@pytest.mark.parametrize("kind", HARD)
def test_hard_matrices(kind, dtype):
    for shape in [(601, 37), (37, 37), (19, 43)]:
        assert_factors(HARD[kind](sample(shape, dtype)).astype(dtype))


@pytest.mark.parametrize("dtype", FLOATING)
def test_signs_are_those_of_lapack_within_one_tile(dtype):
    for shape in [(61, 21), (21, 21), (5, 21)]:
        a = sample(shape, dtype)
        for got, expected in zip(xp.linalg.qr(put(a)), np.linalg.qr(a), strict=True):
            assert got.dtype == dtype
            np.testing.assert_allclose(ext.gather(got), expected, atol=500 * np.finfo(dtype).eps)


def test_a_triangle_is_left_exactly_as_it_is():
    a = np.triu(sample((37, 37), "float32"))
    q, r = xp.linalg.qr(put(a))
    assert_same(q, np.eye(37, dtype="float32"))
    assert_same(r, a)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_page_that_is_not_finite_shows_it_and_spoils_no_other(bad):
    a = sample((3, 301, 5), "float32")
    clean = xp.linalg.qr(put(a))
    a[1, 290, 2] = bad
    for got, expected in zip(xp.linalg.qr(put(a)), clean, strict=True):
        got = ext.gather(got)
        assert not np.isfinite(got[1]).all()
        np.testing.assert_array_equal(got[::2], ext.gather(expected)[::2])


@pytest.mark.parametrize("columns", [0, 1, 7, 75])
def test_q_times_agrees_with_q(columns):
    @primitive()
    def kernel(a, c):
        factors = kernels.factor(a)
        return factors.q(complete=False), factors.q_times(c)

    a, c = sample((2, 301, 37), "complex64"), sample((2, 37, columns), "complex64", 1)
    q, product = compute("qr", kernel, put(a), put(c))
    np.testing.assert_allclose(ext.gather(product), precise(q) @ c, atol=1e-5)


@pytest.mark.parametrize("mode", ["reduced", "complete"])
@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (0, 0), (0, 4, 3), (2, 3, 0)], ids=str)
def test_empty(shape, mode):
    a = np.zeros(shape, "float32")
    for got, expected in zip(xp.linalg.qr(put(a), mode=mode), np.linalg.qr(a, mode), strict=True):
        assert_same(got, expected)


def test_r_alone():
    x = put(sample((301, 5), "float32"))
    assert_same(xp.linalg.qr(x, mode="r"), ext.gather(xp.linalg.qr(x).R))


def test_integers_become_the_default_float():
    q, r = xp.linalg.qr(put(np.array([[3, 1], [4, 2]], "int32")))
    assert q.dtype == r.dtype == narrowed("float64")
    np.testing.assert_allclose(ext.gather(r), [[-5, -2.2], [0, 0.4]], rtol=1e-5)


@pytest.mark.parametrize("mode", ["reduced", "complete"])
def test_the_cpu_device(mode):
    a = sample((5, 3), "float32")
    x = xp.asarray(a, device="cpu")
    for got, expected in zip(xp.linalg.qr(x, mode=mode), np.linalg.qr(a, mode), strict=True):
        assert_same(got, expected)
    assert_same(xp.linalg.qr(x, mode="r"), np.linalg.qr(a, "r"))


def test_bad_arguments():
    with pytest.raises(np.linalg.LinAlgError, match=r"qr: .* \(3,\)"):
        xp.linalg.qr(put(np.ones(3, "float32")))
    with pytest.raises(ValueError, match=r"qr: mode must be one of .* 'thin'"):
        xp.linalg.qr(put(np.ones((3, 3), "float32")), mode="thin")
