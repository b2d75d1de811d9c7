"""`eigh` of large pages, by reduction to tridiagonal form and divide and conquer."""

import numpy as np
import pytest
from size_cases import bindings
from support import COMPLEXES, FLOATS, assert_close, put, sample
from test_spectral import adjoint, check_eigh, hard_matrices, wide

from xgpu import ext, linalg
from xgpu._primitives.linalg import jacobi
from xgpu._primitives.linalg.tridiagonal import reduction


@pytest.fixture(autouse=True)
def at_every_order(monkeypatch):
    monkeypatch.setattr(jacobi, "fits_workgroups", lambda *_, **__: False)


def hermitian(shape, dtype):
    a = sample(shape, dtype)
    return a + adjoint(a)


def hard_bands(n, dtype):
    """Tridiagonal pages, which reach the merges as they are: close poles and faint couplings."""
    eps, index = float(np.finfo(dtype).eps), np.arange(n)
    wild = eps ** (4 * np.random.default_rng(0).random((2, n)))
    bands = [
        (2, -1),
        (0, np.sqrt(index * (n - index))),  # Clement's
        (abs(index - n // 2), 1),  # Wilkinson's, with pairs that agree to all digits
        (abs(index % 11 - 5), np.where(index % 11, 1, eps**0.5)),  # copies of that, glued
        (1, eps),
        (1, eps**2),
        (index % 2, index % 4 > 0),
        (1, wild[0]),
        (0, wild[0]),
        ((-1) ** index * wild[0], wild[1]),
        (eps ** (5 * index / n), eps ** (5 * index / n)),
    ]
    below = np.array([np.eye(n, k=1) * beside for _, beside in bands])
    return (np.array([np.eye(n) * on for on, _ in bands]) + below + below.mT).astype(dtype)


@pytest.mark.parametrize("dtype", FLOATS + COMPLEXES)
def test_hard_spectra(dtype):
    check_eigh(hard_matrices(67, 67, dtype, hermitian=True))


@pytest.mark.parametrize("dtype", FLOATS)
def test_hard_bands(dtype):
    check_eigh(hard_bands(67, dtype))


@pytest.mark.parametrize("n", [2, 5, 32, 33, 64, 129, 258])
def test_orders_around_each_kind_of_block(n):
    a = hermitian((n, n), np.float32)
    check_eigh(a)
    assert_close(linalg.eigvalsh(put(a)), np.linalg.eigvalsh(a), eps=16, scale=n**0.5)


def assert_errors_grow_like_a_root(a):
    """The usual bound of `n * eps` would hide the loss of a digit or two against LAPACK."""
    n, (w, v) = len(a), map(wide, linalg.eigh(put(a)))
    unit = n**0.5 * np.finfo(a.dtype).eps
    assert np.linalg.norm(wide(a) @ v - v * w, axis=0).max() < unit * abs(w).max()
    assert np.linalg.norm(adjoint(v) @ v - np.eye(n), axis=0).max() < 2 * unit


@pytest.mark.parametrize("dtype", ["float32", COMPLEXES[-1]])
def test_the_roundings_of_a_random_page_do_not_add_up(dtype):
    assert_errors_grow_like_a_root(hermitian((160, 160), dtype))


def test_the_roundings_of_nearly_parallel_reflectors_do_not_add_up():
    assert_errors_grow_like_a_root(np.ones((260, 260), np.float32))


@pytest.mark.parametrize("dtype", FLOATS)
def test_pages_of_equal_entries(dtype):
    check_eigh(np.array([np.ones((260, 260)), 1 + np.eye(260)], dtype))


def test_the_ends_of_the_range():
    a, info = hermitian((40, 40), np.float32), np.finfo(np.float32)
    expected = np.linalg.eigvalsh(wide(a))
    top = float(info.max) / abs(expected).max() / 2
    check_eigh(a * np.float32(top))
    assert_close(linalg.eigvalsh(put(np.eye(40, dtype="f4") * 1e-42)), np.full(40, 1e-42, "f4"))
    values, vectors = map(ext.gather, linalg.eigh(put(np.full_like(a, 3e38))))
    assert values[-1] == np.inf
    assert np.isfinite([*values[:-1], *vectors.flat]).all()


def test_a_diagonal_page_is_exact():
    diagonal = sample((40,), np.float32)
    values, vectors = map(ext.gather, linalg.eigh(put(np.diag(diagonal))))
    np.testing.assert_array_equal(values, np.sort(diagonal))
    np.testing.assert_array_equal(vectors, np.eye(40)[:, np.argsort(diagonal)])


def test_the_same_bits_every_time_and_with_or_without_vectors():
    x = put(hard_matrices(40, 40, np.float32, hermitian=True))
    first = [ext.gather(result) for result in linalg.eigh(x)]
    for _ in range(3):
        for result, expected in zip(linalg.eigh(x), first, strict=True):
            np.testing.assert_array_equal(ext.gather(result), expected)
    np.testing.assert_array_equal(ext.gather(linalg.eigvalsh(x)), first[0])


def test_nothing_is_read_back():
    x = put(hermitian((40, 40), np.float32))
    with ext.record() as ledger:
        ext.evaluate(*linalg.eigh(x))
    assert ledger.dispatches > 40
    assert ledger.bytes_downloaded == 0


@pytest.mark.parametrize("dtype", ["float32", COMPLEXES[-1]])
def test_rows_longer_than_a_workgroup(dtype, monkeypatch):
    """As in a page of some thousands, each thread takes several runs of columns."""
    choose = reduction.choose_strip
    monkeypatch.setattr(reduction, "choose_strip", lambda work: choose(work)._replace(threads=8))
    check_eigh(hermitian((2, 67, 67), dtype))


@pytest.mark.parametrize("shape", [(3, 40, 40), (128, 128)])
def test_work_beyond_one_binding(shape):
    with bindings(8, 32 << 10):
        check_eigh(hermitian(shape, np.float32))


def test_a_page_beyond_all_bindings_goes_to_the_host_and_says_so():
    with bindings(8, 16 << 10), ext.fallback("allow"), ext.record() as ledger:
        check_eigh(hermitian((128, 128), np.float32))
    assert [entry[:2] for entry in ledger.fallbacks] == [("eigh", ext.Refusal.TOO_LARGE)]
