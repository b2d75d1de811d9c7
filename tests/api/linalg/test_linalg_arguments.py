"""NumPy's arguments and cutoffs in `linalg`."""

import pickle

import numpy as np
import pytest
from numpy_cases import case, check, table
from support import DEVICE, assert_close, assert_same, put, sample

import xgpu as xp
from xgpu import ext

A, V = sample((4, 4), "float32"), sample(4, "float32", 1)
GRADED = np.diag(np.float32([4e3, 1, 1, 2e-4]))
LOW = sample((4, 2), "float32", small=True) @ sample((2, 4), "float32", 1, small=True)
YEARS = np.arange(1990, 2021, dtype=np.float32)
LINE = np.stack([YEARS, np.ones_like(YEARS)], axis=1)
# NumPy takes a list for float64, whose eps gives another cutoff.
ARRAYS = ("device", "numpy", "ndarrays")


def near(*cases):
    return [one.close(200, 1) for one in cases]


test_arguments = table(
    near(
        case("linalg.solve", a=A, b=V),
        case("linalg.matrix_power", a=A, n=2),
        case("linalg.svd", A, False, False),
        case("linalg.svd", A, compute_uv=False, hermitian=True),
        case("linalg.qr", A, "r").up_to(abs),
        case("linalg.pinv", A, 0.3),
        case("linalg.pinv", A, hermitian=True),
        case("linalg.pinv", GRADED, rtol=None).only(*ARRAYS),
        case("linalg.tensorinv", A.reshape(4, 2, 2), 1),
        case("linalg.tensorsolve", A.reshape(2, 2, 4), V.reshape(2, 2)),
        case("linalg.tensorsolve", A.reshape(2, 2, 4), V, (1, 0)),
    ),
    case("linalg.matrix_rank", GRADED).only(*ARRAYS),
    case("linalg.matrix_rank", GRADED, 2),
    case("linalg.matrix_rank", np.triu(A, 1), hermitian=True),
    case("linalg.matrix_rank", V),
    case("linalg.matrix_rank", A, 1, rtol=1).raises(),
    case("linalg.pinv", A, 1, rtol=1).raises(),
    case("linalg.lstsq", A, V[1:]).raises(),
    case("linalg.tensorinv", A.reshape(2, 2, 4), 1).raises(),
    case("linalg.tensorsolve", A.reshape(2, 8), V[:2]).raises(),
)


def test_raw_qr_comes_from_the_host():
    with ext.fallback("allow"):
        check(case("linalg.qr", A, "raw"))


def test_pinv_has_the_standards_cutoff_unless_it_is_called_numpys_way():
    assert_close(xp.linalg.pinv(put(GRADED)), np.linalg.pinv(GRADED, rtol=None))
    assert_close(np.linalg.pinv(put(GRADED)), np.linalg.pinv(GRADED))
    assert_close(xp.linalg.pinv(put(GRADED), 1e-15), np.linalg.pinv(GRADED))


@pytest.mark.parametrize("precision", ["f32", pytest.param("f64", marks=pytest.mark.f64)])
def test_float32_keeps_small_singular_values_and_drops_rounding_errors(precision):
    with DEVICE.with_precision(precision):
        x, residuals, rank, _ = xp.linalg.lstsq(put(LINE), put(2 * (YEARS - 1990)))
        assert rank == 2 and residuals.shape == (1,)
        assert_close(x, np.float32([2, -3980]), 1000)
        assert_close(np.linalg.pinv(put(LOW)), np.linalg.pinv(LOW), 100, 0.1)


def test_mldivide_keeps_an_intercept_beside_a_repeated_column():
    a, b = LINE[:, [0, 1, 1]], 2 * (YEARS[:, None] - 1990)
    expected = np.float32([[2], [-1990], [-1990]])
    assert_close(ext.pagefun("mldivide", put(a), put(b)), expected, 1000)
    assert_close(ext.pagefun("mldivide", put(LINE), put(b)), np.float32([[2], [-3980]]), 1000)
    shortest = np.linalg.pinv(LINE.T) @ V[:2, None]
    got = ext.pagefun("mldivide", put(LINE.T), put(V[:2, None]))
    assert_close(got, shortest, 1000, abs(shortest).max())


@pytest.mark.parametrize(
    "name", ["EigResult", "EighResult", "QRResult", "SlogdetResult", "SVDResult"]
)
def test_results_pickle_by_their_public_names(name):
    kind = getattr(xp.linalg, name)
    data = pickle.dumps(kind(*[put(V)] * len(kind._fields)))
    assert b"xgpu._" not in data and type(pickle.loads(data)) is kind
    assert_same(pickle.loads(data)[0], V)


INF, NAN = np.inf, np.nan


@pytest.mark.usefixtures("place")
@pytest.mark.parametrize("p", [None, 1, -1, 2, INF, "fro", "nuc"])
def test_cond_of_matrices_that_are_singular_or_not_finite(p):
    pages = np.float32([[[5, 0], [INF, 3]], [[0, 0], [0, 0]], [[1, NAN], [0, 1]], np.eye(2)])
    expected = np.float32([INF, INF, NAN, np.linalg.cond(np.eye(2), p)])
    assert_close(xp.linalg.cond(put(pages), p), expected)


@pytest.mark.usefixtures("place")
@pytest.mark.parametrize("value", [NAN, -INF])
def test_singular_values_of_a_matrix_that_is_not_finite_are_an_error(value):
    pages = np.float32([np.eye(2), [[1, value], [2, 3]]])
    calls = [getattr(xp.linalg, name) for name in ("svd", "svdvals", "pinv", "matrix_rank")]
    calls += [
        lambda a: xp.linalg.lstsq(a, xp.ones(2, "f")),
        lambda a: xp.linalg.matrix_norm(a, ord=2),
    ]
    for call in calls:
        with pytest.raises(np.linalg.LinAlgError, match=r"at index \(1,\) contains infs or NaNs"):
            call(put(pages))


@pytest.mark.usefixtures("place")
def test_lstsq_takes_a_cutoff_of_one_or_more_as_numpy_does():
    a = put(np.float32([[4, 1], [2, 3]]))
    assert xp.linalg.lstsq(a, a[0], 1)[2] == 2
