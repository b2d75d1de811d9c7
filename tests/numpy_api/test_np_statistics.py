"""Reductions, quantiles, differences and averages, with NumPy's arguments."""

import numpy as np
import pytest
from numpy_cases import Fixed, Host, case, table
from support import assert_close, assert_same, put, sample

import xgpu as xp

A = sample((4, 5), "float32")
V = sample(5, "float32", 1)
N = sample((4, 5), "int32", small=True)
Z = sample((4, 5), "complex64")
CUBE = sample((2, 3, 4), "float32")
W = np.float32([1, 0, 2, 3, 1])
MASK = Fixed(np.array([True, False, True, True, False]))
HOLES = A.copy()
HOLES[0], HOLES[1, 1:], HOLES[2, 0] = np.nan, np.nan, np.nan
GAPS = np.where(A > 1, np.float32("nan"), A)
ROW, COLUMN = np.zeros(5, "float32"), np.zeros(4, "float32")
METHODS = """linear lower higher nearest midpoint inverted_cdf averaged_inverted_cdf hazen weibull
    closest_observation interpolated_inverted_cdf median_unbiased normal_unbiased""".split()  # noqa: SIM905


def near(*cases):
    return [one.close(16, 1) for one in cases]


test_sums_and_products = table(
    case("sum", N, 0, "int32", None, True),
    case("sum", a=N, axis=(0, 1), initial=5, where=MASK),
    case("sum", N, 1, out=COLUMN),
    case("sum", N > 0, where=[True, False, True, True, True]),
    case("sum", N, initial=2.5),
    case("sum", np.ones((0, 5), "float32"), 0, initial=3),
    case("prod", N, 1, initial=2, where=MASK),
    case("sum", A, 0, out=A[1]).close(8, 1),
    case("sum", A, 0, out=COLUMN).raises(),
    case("sum", A, where=np.ones(3, bool)).raises(),
    case("sum", A, where=V).raises(),
    case("cumsum", N, 1, "int32"),
    case("cumsum", N, out=np.zeros(20, "int64")),
    case("cumprod", N, axis=0),
    case("cumsum", np.array(3)),
    case("cumulative_sum", N, axis=1, include_initial=True, out=np.zeros((4, 6), "int64")),
    case("cumulative_prod", N[0]),
    case("cumsum", N, 2).raises(),
)

test_extremes_and_truth = table(
    [
        (
            case(name, A, 1, COLUMN),
            case(name, N, 0, None, True, 1, MASK),
            case(name, np.ones((4, 0), "float32"), 1, initial=-2),
            case(name, A, where=MASK).raises(name[-3:]),
        )
        for name in ("max", "min", "amax", "amin")
    ],
    case("ptp", A, 1, keepdims=True),
    case("ptp", np.int8([127, -2])),
    case("ptp", N > 0).raises(),
    case("argmax", A, 1, np.zeros(4, "int64")),
    case("argmin", A, 0, keepdims=True),
    [case(name, N, 1, where=MASK) for name in ("all", "any")],
    case("any", N, 0, ROW),
    case("count_nonzero", N, 1, keepdims=True),
    case("repeat", N, [1, 0, 2, 1], 0),
    case("repeat", a=V, repeats=2),
    case("bincount", abs(N[0]), W, 6),
)

test_moments = table(
    near(
        case("mean", A, 1, None, COLUMN),
        case("mean", A, 1, where=MASK),
        case("mean", N, 0, "float32", keepdims=True),
        case("mean", N, dtype="int32"),
        case("mean", Z, where=MASK),
        case("var", A, 1, None, None, 1, True),
        case("var", A, 1, ddof=1, where=MASK),
        case("var", Z, 1, where=MASK),
        case("var", N, 1, "float32"),
        case("std", A, 1, out=COLUMN, correction=1),
        case("std", A, 1, mean=A[:, :1].copy()),
    ),
    case("var", A, ddof=1, correction=1).raises(),
)

test_without_nan = table(
    near(
        case("nansum", HOLES, 1, None, COLUMN, False, 2, MASK),
        case("nanprod", HOLES, 1, where=MASK),
        case("nanmax", HOLES, 1, COLUMN),
        # For a line with no number, NumPy's answer from a list is not its answer from an array.
        case("nanmax", HOLES, 1, initial=0, where=MASK).only("device", "numpy", "ndarrays"),
        case("nanmin", HOLES, 1, initial=V[0] * np.nan, where=MASK).only(
            "device", "numpy", "ndarrays"
        ),
        case("nanmin", N, 0, keepdims=True),
        case("nanmean", HOLES, 1, where=MASK),
        case("nanmean", N, 1),
        case("nanvar", HOLES, 1, None, COLUMN, 1),
        case("nanstd", HOLES, 1, where=MASK, correction=1),
        case("nancumsum", HOLES, 1, out=np.zeros((4, 5), "float32")),
        case("nancumprod", GAPS),
    ),
    case("nanargmax", GAPS, 1, np.zeros(4, "int64")),
    case("nanargmin", GAPS, 1, keepdims=True),
    case("nanargmin", HOLES, 1).raises(),
)

test_quantiles = table(
    near(
        case("median", A, 1, COLUMN),
        case("nanmedian", HOLES, 1, keepdims=True),
        case("quantile", A, 0.3, 1, COLUMN),
        case("percentile", A, 30, 1, None, False, "lower", True),
        case("percentile", N, [[10], [85]]),
        case("nanpercentile", HOLES, 40, 1),
        case("nanpercentile", N, 40, 1),
        case("nanquantile", CUBE, [0.25, 1], (0, 2), keepdims=True),
        case("nanquantile", np.ones((3, 0), "float32"), 0.5, 1),
        *[case("nanquantile", GAPS, [0, 0.25, 0.5, 0.7, 1], 1, method=m) for m in METHODS],
    ),
    case("quantile", GAPS, [0, 0.3, 0.5, 1], 1, method="inverted_cdf", weights=W),
    case("quantile", V, [0, 0.3, 1], method="inverted_cdf", weights=W),
    case("percentile", N, 50, method="inverted_cdf", weights=abs(N), keepdims=True),
    case("nanquantile", GAPS, [0, 0.6, 1], 1, method="inverted_cdf", weights=abs(A)),
    case("quantile", V > 0, 0.5, method="lower"),
    case("quantile", V, 0.5, weights=W).raises(),
    case("quantile", V, 0.5, method="inverted_cdf", weights=-W).raises(),
    case("percentile", V, 101).raises(),
)

test_averages = table(
    near(
        case("average", A, 1, returned=True),
        case("average", A, 1, W, True, keepdims=True),
        case("average", N, weights=abs(N)),
        case("average", CUBE, (2, 0), abs(A[:, :2])),
        case("cov", A),
        case("cov", V),
        case("cov", A, V, bias=True),
        case("cov", A, rowvar=False, ddof=2, dtype="float32"),
        case("cov", A.T, V, False),
        case("cov", Z, aweights=W),
        case("cov", N, fweights=W, aweights=abs(V)),
        case("cov", A, fweights=W.astype("int64")),
        case("corrcoef", A),
        case("corrcoef", V),
        case("corrcoef", Z, V),
    ),
    case("average", A, weights=W).raises(),
    case("average", A, 0, W).raises(),
    case("average", V, weights=W * 0).raises(),
    case("cov", CUBE).raises(),
    case("cov", A, ddof=0.5).raises(),
    case("cov", A, fweights=W / 2).raises(),
    case("cov", A, aweights=-W).raises(),
    case("cov", A, aweights=W[1:]).raises(),
)

PHASES = np.float32([[0, 1, 7.5, 2, -6], [3, -3, 3, 9, 9]])
UNEVEN = np.float32([0, 1, 1.5, 3.5, 4])

test_differences = table(
    case("diff", N, 2, 0),
    case("diff", N, 1, 1, N[:, :1], N[:, 2:]),
    case("ediff1d", N),
    case("ediff1d", V, [7, 8], 9),
    case("ediff1d", N, 0.5).raises(),
    near(
        case("gradient", A),
        case("gradient", N, 2, axis=1, edge_order=2),
        case("gradient", A, np.float32(0.5), UNEVEN),
        case("gradient", Z, UNEVEN, axis=1, edge_order=2),
        case("gradient", V[:2], UNEVEN[:2]),
        case("trapezoid", A),
        case("trapezoid", A.T, UNEVEN, axis=0),
        case("trapezoid", A, A * 2, axis=0),
        case("trapezoid", N, dx=2),
        case("trapezoid", V[:0]),
        case("unwrap", PHASES),
        case("unwrap", PHASES, 7, 0),
        case("unwrap", N, period=2.5),
    ),
    [case("unwrap", N, period=period) for period in (3, 4)],
    [
        case("gradient", np.float32(values), *spacing)
        for values in ([1, np.nan, 3, 4, 5], [0, 1e20, 2, 1e20, 4])
        for spacing in ([], [Host(np.arange(5) * 2)])
    ],
    case("gradient", A, 1, 2, 3).raises(),
    case("trapezoid", A, COLUMN).raises(),
)


@pytest.mark.f64
@pytest.mark.parametrize("namespace", [np, xp])
def test_a_reduction_works_in_the_dtype_of_out(namespace):
    x, out = put(np.float32([2**24, 1, 1])), xp.zeros(3)
    assert_close(namespace.prod(xp.full(6, 10**5), out=out[0, ...]), 1e30)
    assert_same(namespace.cumsum(x, out=out), 2.0**24 + np.arange(3))
    for name in ("sum", "nansum", "mean", "nanmean", "var", "std"):
        expected = getattr(np, name)(np.float64([2**24, 1, 1]))
        assert_close(getattr(namespace, name)(x, out=out[0, ...]), expected)
