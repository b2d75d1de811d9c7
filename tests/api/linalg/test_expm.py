"""The matrix exponential, against SciPy's in double precision and against mpmath's."""

import mpmath
import numpy as np
import pytest
import scipy.linalg
from support import COMPLEXES, DEVICE, FLOATS, LAYOUTS, assert_close, assert_same, put, sample

from xgpu import ext, linalg

F32 = "float32"
dtypes = pytest.mark.parametrize("dtype", FLOATS + COMPLEXES)
pytestmark = pytest.mark.usefixtures("device")


@pytest.fixture(params=[DEVICE, ext.Device("cpu", DEVICE.precision)], ids=["gpu", "cpu"])
def device(request):
    with request.param:
        yield


def reference(a):
    return scipy.linalg.expm(a.astype(np.result_type(a, float)))


def exact(a):
    """In float64, SciPy's own error is above the bound that is tested here."""
    with mpmath.workdps(40):
        pages = [mpmath.expm(mpmath.matrix(a[at].tolist())) for at in np.ndindex(a.shape[:-2])]
    return np.array([page.tolist() for page in pages], complex).reshape(a.shape)


def norm(x):
    return np.linalg.norm(x, 1, (-2, -1))


def assert_exponential(a, given=None, oracle=reference):
    """The condition of the exponential is at least the norm."""
    result, expected = ext.gather(linalg.expm(a if given is None else given)), oracle(a)
    assert (result.dtype, result.shape) == (a.dtype, a.shape)
    error = norm(result - expected) / norm(expected)
    np.testing.assert_array_less(error, 8 * (1 + norm(a)) * np.finfo(a.dtype).eps)


@dtypes
def test_each_page_is_scaled_by_its_own_norm(dtype):
    scales = np.geomspace(1e-6, 10, 24).reshape(2, 12, 1, 1)
    assert_exponential((sample((2, 12, 3, 3), dtype) * scales).astype(dtype), oracle=exact)


@pytest.mark.parametrize("dtype", [F32, COMPLEXES[-1]])
def test_a_larger_matrix(dtype):
    assert_exponential(sample((40, 40), dtype))


@pytest.mark.parametrize("dtype", FLOATS)
def test_hard_matrices(dtype):
    pages = [
        # Moler and Van Loan's, on which the series cancels.
        [[-49, 24], [-64, 31]],
        [[0, 300], [-300, 0]],
        [[-50, 1], [1, -50]],
        # Its square is zero, but it must be scaled for the approximant to be solvable.
        [[8, 8], [-8, -8]],
    ]
    assert_exponential(np.array(pages, dtype), oracle=exact)


@pytest.mark.parametrize("dtype", FLOATS)
def test_a_large_corner_causes_no_needless_squaring(dtype):
    a = np.array([[1, 2.0**16], [2.0**-16, -1]], dtype)
    root = np.sqrt(2)
    expected = np.cosh(root) * np.eye(2) + np.sinh(root) / root * a.astype(float)
    assert_close(linalg.expm(a), expected, eps=64, dtype=dtype)


@dtypes
def test_triangles_keep_their_zeros_and_their_small_entries(dtype):
    upper = np.array([[1, 1e8, 0], [0, -1, 0], [0, 0, -1e4]], dtype)
    expected = np.array([[np.e, 1e8 * np.sinh(1), 0], [0, 1 / np.e, 0], [0, 0, 0]])
    result = linalg.expm([upper, upper.T, sample((3, 3), dtype)])
    assert_close(result[:2], [expected, expected.T], eps=16, dtype=dtype)


def test_a_diagonal_overflows_in_its_own_places():
    largest = np.finfo(F32).max
    a = np.array([np.diag([3000, 1, 0]), np.diag([-largest, largest, 1]), np.zeros((3, 3))], F32)
    expected = [np.diag([np.inf, np.e, 1]), np.diag([0, np.inf, np.e]), np.eye(3)]
    assert_close(linalg.expm(a), expected, dtype=F32)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_page_that_is_not_finite_spares_the_others(value):
    a = sample((2, 3, 3), F32)
    spoiled = a.copy()
    spoiled[0, 1, 2] = value
    result = linalg.expm(spoiled)
    assert_same(result[0], np.full((3, 3), np.nan, F32))
    assert_same(result[1], ext.gather(linalg.expm(a))[1])


@pytest.mark.parametrize("layout", LAYOUTS[1:])
def test_any_layout_is_taken_and_kept(layout):
    a = sample((2, 3, 3), F32)
    given = put(a, layout)
    assert_exponential(a, given)
    assert_same(given, a)


@pytest.mark.parametrize("shape", [(), (1,), (1, 1), (3, 1, 1), (0, 0), (0, 2, 2)], ids=str)
def test_scalars_and_empty_stacks(shape):
    a = sample(shape, F32)
    assert_close(linalg.expm(a), reference(a), dtype=F32)


def test_integers_and_float16_are_widened():
    a, expected = np.array([[0, 3], [0, 0]]), np.array([[1.0, 3], [0, 1]])
    assert_close(linalg.expm(a), expected)
    assert_close(linalg.expm(a.astype("float16")), expected, dtype=F32)


@pytest.mark.parametrize("shape", [(2,), (2, 3)], ids=str)
def test_matrices_must_be_square(shape):
    with pytest.raises(linalg.LinAlgError, match=r"^expm: expected"):
        linalg.expm(np.ones(shape, F32))
