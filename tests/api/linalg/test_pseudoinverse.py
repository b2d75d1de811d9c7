"""`pinv`, `matrix_rank`, `lstsq` and `cond`."""

import numpy as np
import pytest
from support import assert_close, assert_same, put, sample

import xgpu as xp
from xgpu import linalg


def of_rank(rank, m, n, dtype="float32"):
    return sample((m, rank), dtype, 1, small=True) @ sample((rank, n), dtype, 2, small=True)


@pytest.mark.parametrize(
    ("shape", "dtype"), [((12, 8), "float32"), ((8, 12), "float32"), ((8, 8), "complex64")]
)
def test_pinv_and_rank(shape, dtype):
    a = np.stack([of_rank(rank, *shape, dtype) for rank in (0, 1, 5, 20)])
    assert_same(linalg.matrix_rank(put(a)), np.array([0, 1, 5, 8]))
    assert_close(linalg.pinv(put(a)), np.linalg.pinv(a, rtol=None), eps=100, scale=0.1)


def test_each_page_may_have_its_own_tolerance():
    a = np.stack([np.diag(np.float32([4, 2, 1]))] * 2)
    rtol = put(np.array([0.25, 0.1]))
    assert_same(linalg.matrix_rank(put(a), rtol=rtol), np.array([2, 3]))
    assert_same(linalg.matrix_rank(put(a), rtol=0.5), np.array([1, 1]))
    expected = [np.diag([0.25, 0.5, 0]), np.diag([0.25, 0.5, 1])]
    assert_same(linalg.pinv(put(a), rtol=rtol), np.float32(expected))


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_scale_does_not_change_the_rank(scale):
    a = of_rank(5, 8, 8)
    assert linalg.matrix_rank(put(a * scale)) == 5
    expected = np.linalg.pinv(a, rtol=None) / scale
    assert_close(linalg.pinv(put(a * scale)), expected, eps=100, scale=0.1 / scale)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (sample((12, 8), "float32"), sample(12, "float32", 1)),
        (sample((12, 8), "float32"), sample((12, 4), "float32", 1)),
        (of_rank(5, 12, 8), sample((12, 4), "float32", 1)),
        (sample((8, 12), "float32"), sample((8, 4), "float32", 1)),
        (of_rank(5, 8, 8, "complex64"), sample((8, 4), "float32", 1)),
        (np.ones((0, 2), "float32"), np.ones(0, "float32")),
        (np.ones((2, 0), "float32"), np.ones(2, "float32")),
    ],
)
def test_lstsq_gives_numpys_four_results(a, b):
    expected = np.linalg.lstsq(a, b, rcond=max(a.shape) * np.finfo("float32").eps)
    results = linalg.lstsq(put(a), put(b))
    for got, wanted, scale in zip(results, expected, (1, 1, None, 10), strict=True):
        if scale is None:
            assert got == wanted
        else:
            assert got.dtype == wanted.dtype
            assert_close(got, wanted, eps=100, scale=scale)


def test_lstsq_broadcasts_batches():
    a, b = sample((2, 1, 12, 8), "float32"), sample((3, 12, 4), "float32", 1)
    x, residuals, rank, s = linalg.lstsq(put(a), put(b))
    expected = np.linalg.pinv(a) @ b
    assert_close(x, expected, eps=100, scale=1)
    assert_close(residuals, ((a @ expected - b) ** 2).sum(axis=-2), eps=100)
    assert_same(rank, np.full((2, 1), 8))
    assert s.shape == (2, 1, 8)


def test_lstsq_takes_rcond():
    a, b = put(np.diag(np.float32([1, 1e-3, 2e-7]))), put(np.ones(3, "float32"))
    assert [int(linalg.lstsq(a, b, rcond)[2]) for rcond in (0.01, 1e-6, None, -1)] == [1, 2, 3, 3]


@pytest.mark.parametrize("p", [None, -2, 1, -np.inf, "fro", "nuc"])
def test_cond_of_regular_singular_and_nan_pages(p):
    a = sample((4, 4), "float32")
    x = put(np.stack([a, a * 0, a * np.nan]))
    assert_close(
        linalg.cond(x, p), [np.linalg.cond(a, p), np.inf, np.nan], eps=200, dtype="float32"
    )


def test_bad_arguments_are_named():
    a = xp.ones((2, 4, 3))
    with pytest.raises(ValueError, match=r"lstsq: .*rows.*\(2, 4, 3\).*\(3,\)"):
        linalg.lstsq(a, xp.ones(3))
    with pytest.raises(ValueError, match=r"lstsq: .*broadcast"):
        linalg.lstsq(a, xp.ones((3, 4, 1)))
    with pytest.raises(ValueError, match=r"pinv: rtol: .*broadcast"):
        linalg.pinv(a, rtol=xp.ones(3))
    with pytest.raises(TypeError, match=r"matrix_rank: rtol: .*complex"):
        linalg.matrix_rank(a, rtol=1j)
    with pytest.raises(ValueError, match=r"cond: p .* not 3"):
        linalg.cond(a, 3)
    with pytest.raises(np.linalg.LinAlgError, match=r"cond: .*square"):
        linalg.cond(a, 1)
    with pytest.raises(np.linalg.LinAlgError, match=r"cond: .*empty"):
        linalg.cond(xp.ones((0, 0)))
