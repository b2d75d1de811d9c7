"""xgpu.scipy.linalg against SciPy's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg as theirs

import xgpu as xp
from xgpu._scipy.linalg import banded
from xgpu.scipy import linalg as ours


def sample(*shape, dtype="float32"):
    real, imaginary = np.random.default_rng(shape).standard_normal((2, *shape))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


A, TALL, VECTOR = sample(2, 4, 4), sample(5, 3), sample(4)
DEFINITE = A @ A.mT + np.eye(4, dtype="float32")


def uploaded(arguments):
    return [xp.asarray(x) if isinstance(x, np.ndarray) else x for x in arguments]


def check(name, *arguments, **options):
    got = getattr(ours, name)(*uploaded(arguments), **options)
    expected = getattr(theirs, name)(*arguments, **options)
    pairs = zip(got, expected, strict=True) if isinstance(expected, tuple) else [(got, expected)]
    for each, wanted in pairs:
        tolerance = 2e-5 * np.abs(wanted).max(initial=0)
        assert_allclose(np.asarray(each), wanted, atol=tolerance, strict=True)


@pytest.mark.parametrize(
    ("name", "arguments", "options"),
    [
        ("solve", (A, VECTOR), {"transposed": True}),
        ("solve", (A, VECTOR), {"assume_a": "sym"}),
        ("solve", (A, VECTOR), {"assume_a": "lower triangular"}),
        ("solve", (np.triu(DEFINITE), VECTOR), {"assume_a": "pos"}),
        ("inv", (A,), {}),
        pytest.param("det", (A,), {}, marks=pytest.mark.f64),
        ("lu", (TALL,), {}),
        ("lu", (TALL.T,), {"permute_l": True}),
        ("lu", (A,), {"p_indices": True}),
        ("cholesky", (DEFINITE,), {}),
        ("pinv", (TALL,), {}),
        ("polar", (TALL,), {}),
        ("eigvalsh", (A, DEFINITE), {"subset_by_index": (1, 2)}),
        ("solve_circulant", (VECTOR, A[0]), {}),
        ("toeplitz", (VECTOR, TALL[0]), {}),
        ("hankel", (VECTOR,), {}),
        ("hankel", (VECTOR, TALL[0]), {}),
        ("leslie", (VECTOR, VECTOR[1:]), {}),
        ("circulant", (TALL,), {}),
        ("companion", (VECTOR,), {}),
        ("block_diag", (A, TALL), {}),
        ("convolution_matrix", (VECTOR, 7, "same"), {}),
    ],
)
def test_it_gives_scipys_answer(name, arguments, options):
    check(name, *arguments, **options)


@pytest.mark.f64
def test_a_determinant_of_float32_does_not_overflow():
    large = 1e20 * A
    # SciPy 1.18 overflows on the float32 matrices themselves, against its documentation.
    expected = theirs.det(large.astype(np.float64))
    assert_allclose(np.asarray(ours.det(xp.asarray(large))), expected, rtol=2e-5, strict=True)


def test_faults_of_a_dense_system():
    b = xp.ones(2, dtype=xp.float32)
    with pytest.raises(ours.LinAlgError, match="singular"):
        ours.solve(xp.ones((2, 2), dtype=xp.float32), b)
    with pytest.raises(ValueError, match="infs or NaNs"):
        ours.solve(xp.eye(2, dtype=xp.float32), b * np.inf)
    with pytest.warns(ours.LinAlgWarning, match="ill-conditioned"):
        ours.solve(xp.asarray([[1, 0], [0, 1e-12]], dtype=xp.float32), b)


def dense(ab, upper):
    n = ab.shape[-1]
    return sum(np.eye(n, k=upper - k) * ab[..., k, None, :] for k in range(ab.shape[-2]))


@pytest.fixture
def by_blocks(monkeypatch):
    monkeypatch.setattr(banded, "_MAX_DENSE_ORDER", 0)


def check_band(lower, upper, n, dtype):
    """Rows differ widely in scale, and some diagonals are zero, which needs pivoting."""
    ab, b = sample(2, lower + upper + 1, n, dtype=dtype), sample(n, 3, dtype=dtype)
    ab[..., upper, :] = ab[..., upper, :] + 9 if lower * upper == 0 else ab[..., upper, :]
    ab[..., upper, 3::7] *= lower * upper == 0
    rows = np.arange(n) + np.arange(lower + upper + 1)[:, None] - upper
    # A matrix that is mostly band takes plain elimination, which like LAPACK's does not scale rows.
    scales = ((1000 if n > 4 * len(rows) else 1) ** (rows % 3)).astype(dtype)
    ab, b = ab * scales, b * scales[upper, :, None]
    x = np.asarray(ours.solve_banded((lower, upper), *uploaded([ab, b])))
    a = dense(ab, upper)
    bound = 30 * np.finfo(dtype).eps * abs(a).sum(-1, keepdims=True) * abs(x).max(-2, keepdims=True)
    assert x.dtype == dtype and (abs(a @ x - b) <= bound).all()


def check_definite_band(width, n, lower, dtype):
    ab = sample(2, width + 1, n, dtype=dtype)
    ab[:, 0 if lower else -1] = 8 * width + 1
    check("solveh_banded", ab, sample(n, dtype=dtype), lower=lower)


def test_banded_kernels(by_blocks):
    check_band(1, 1, 30, "float32")
    check_definite_band(1, 30, True, "float32")
    check_definite_band(2, 30, False, "float32")


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("n", [5, 64, 65, 99])
def test_bands_of_every_form(by_blocks, dtype, n):
    with xp.ext.Device("cpu"):
        for lower, upper in (1, 1), (0, 0), (2, 0), (0, 1), (2, 3):
            check_band(lower, upper, n, dtype)
        for width in 0, 1, 3:
            check_definite_band(width, n, True, dtype)
            check_definite_band(width, n, False, dtype)


@pytest.mark.parametrize("n", [8, 1000])
@pytest.mark.filterwarnings("error")
def test_faults_of_a_banded_system(n):
    ab, b = np.tile([[-1.0], [2], [-1]], n), np.arange(n)
    with xp.ext.Device("cpu"):
        with pytest.raises(ours.LinAlgError, match="singular"):
            ours.solve_banded((1, 1), ab * (b != 5), b)
        with pytest.raises(ours.LinAlgError, match="positive definite"):
            ours.solveh_banded(ab[:2] * np.where(b == 5, -1, 1), b)
        with pytest.raises(ValueError, match="diagonals"):
            ours.solve_banded((1, 2), ab, b)
        ab[1, [0, -1]] = 1
        with pytest.raises((ours.LinAlgError, ours.LinAlgWarning)):
            ours.solve_banded((1, 1), ab, b)
