"""Reductions, quantiles and averages."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from numpy_cases import Fixed, case, table
from size_cases import bindings
from support import DTYPES, FLOATS, LAYOUTS, assert_close, assert_same, output_of, put, sample

import xgpu as xp
from xgpu import ext


@st.composite
def reductions(draw, min_side):
    shape = draw(hnp.array_shapes(min_dims=0, max_dims=4, min_side=min_side, max_side=11))
    axis = draw(st.none() | hnp.valid_tuple_axes(len(shape)))
    return shape, draw(st.sampled_from(LAYOUTS)), {"axis": axis, "keepdims": draw(st.booleans())}


@settings(max_examples=60)
@given(
    case=reductions(0),
    dtype=st.sampled_from(DTYPES),
    name=st.sampled_from(["sum", "all", "any", "count_nonzero"]),
)
def test_sums_and_tests(case, dtype, name):
    shape, layout, options = case
    a = sample(shape, dtype, small=True)
    expected = np.asarray(getattr(np, name)(a, **options))
    assert_same(getattr(xp, name)(put(a, layout), **options), expected)


@given(case=reductions(1), dtype=st.sampled_from(DTYPES), name=st.sampled_from(["max", "min"]))
def test_extremes_and_their_indices(case, dtype, name):
    shape, layout, options = case
    a = sample(shape, dtype, small=True)
    x = put(a, layout)
    assert_same(getattr(xp, name)(x, **options), getattr(np, name)(a, **options))
    options["axis"] = options["axis"][0] if options["axis"] else None
    assert_same(getattr(xp, f"arg{name}")(x, **options), getattr(np, f"arg{name}")(a, **options))


@settings(max_examples=20)
@given(
    case=reductions(2),
    dtype=st.sampled_from([*FLOATS, "complex64", "int16"]),
    name=st.sampled_from(["mean", "var", "std"]),
)
def test_moments(case, dtype, name):
    shape, layout, options = case
    a = sample(shape, dtype, small=dtype == "int16")
    expected = getattr(np, name)(a.astype(np.result_type(a, "f8")), **options)
    natural = getattr(np, name)(a, **options).dtype
    assert_close(getattr(xp, name)(put(a, layout), **options), expected, scale=1, dtype=natural)


def test_neighbouring_threads_keep_their_bools_apart():
    a = sample((9, 70), "float32") > 1.2
    assert_same(xp.any(put(a), axis=0), a.any(axis=0))
    assert_same(xp.all(put(~a), axis=0), (~a).all(axis=0))
    assert_same(xp.argmax(put(a), axis=0), a.argmax(axis=0))


def test_products():
    a = sample((7, 30), "int32")
    assert_same(xp.prod(put(a), axis=1), a.prod(axis=1))
    assert_same(xp.prod(put(a), axis=0, dtype=xp.int8), a.prod(axis=0, dtype=np.int8))
    z = sample(9, "complex64")
    assert_close(xp.prod(put(z)), z.astype("c16").prod(), eps=10, dtype="complex64")
    assert_same(xp.prod(put(a)[:0], axis=0), a[:0].prod(axis=0))


@pytest.mark.parametrize(
    "shape", [(1, 1_000_003), (300_001, 3), (70_001, 2), (5000, 100), (257, 4099), (3, 70_000)]
)
def test_awkward_sizes_take_several_passes(shape):
    a = sample(shape, "float32", small=True)
    x = put(a)
    for axis in (0, 1, None):
        assert_same(xp.sum(x, axis=axis), a.sum(axis=axis))
        assert_same(xp.argmax(x, axis=axis), a.argmax(axis=axis))


@pytest.mark.parametrize("where", [0, 257, 70_000])
def test_nan_wins(where):
    a = sample(70_002, "float32")
    a[[where, -1]] = np.nan
    for name in ("max", "min", "argmax", "argmin"):
        assert_same(getattr(xp, name)(put(a)), getattr(np, name)(a))


def test_infinities_and_subnormals_are_found():
    assert_same(xp.argmax(xp.full(9, -xp.inf, dtype=xp.float32)), 0)
    a = np.float32([0, 3e-42, -5e-43, 0, 1e-44])
    for name in ("max", "min", "argmax", "argmin", "count_nonzero"):
        assert_same(getattr(xp, name)(put(a)), getattr(np, name)(a))


def test_a_long_float32_sum_does_not_drift():
    x = xp.full(3_000_001, 0.3, dtype=xp.float32)
    assert_close(xp.mean(x), np.float32(0.3), eps=8)


def test_variance_survives_a_large_mean():
    a = (3e4 + sample(50_021, "float64")).astype(np.float32)
    assert_close(xp.var(put(a), correction=1), a.astype("f8").var(ddof=1), eps=200, dtype="float32")


def test_a_long_variance_in_software_float64():
    code = """
        import numpy as np, xgpu as xp
        a = 1e12 + np.random.default_rng(0).standard_normal((12, 8200))
        # The part that gives the estimate is as far from the rest as it can be.
        a[1, :1025] += 1e6
        a[2], a[3, 0] = -0.1, 0
        a[9:] = (a[9:] - 1e12) * [[1], [1e-150], [1e140]]
        for axis in 0, 1, None:
            expected = (a - a.mean(axis, keepdims=True)).var(axis)
            found = xp.var(xp.asarray(a), axis=axis).get()
            np.testing.assert_allclose(found, expected, 32 * np.finfo(float).eps, 1e-320)
        a[4, 5], a[5, -1], a[6, -1], a[7, -1] = np.inf, -np.inf, np.nan, 1e200
        found = xp.var(xp.asarray(a), axis=1).get()
        np.testing.assert_array_equal(found[[2, 4, 5, 6, 7]], [0, np.nan, np.nan, np.nan, np.inf])
    """
    output_of(code, XGPU_PROFILE="baseline", XGPU_PRECISION="f64")


def test_moments_of_too_few_elements_are_nan():
    x = put(np.float32([1, 2]))
    for result in (xp.mean(x[:0]), xp.var(x[:0]), xp.std(x, correction=2)):
        assert_same(result, np.float32("nan"))


def test_the_same_input_gives_the_same_bits():
    x = put(sample(1_000_003, "float32"))
    assert len({ext.gather(xp.sum(x)).tobytes() for _ in range(5)}) == 1


@pytest.mark.parametrize("axis", [None, 0])
def test_a_complex_variance_in_several_passes_fits_eight_bindings(axis):
    values = sample((8192, 300), "complex64")
    with bindings(8, 128 << 20):
        assert_close(xp.var(put(values), axis=axis), values.astype("D").var(axis).astype("f"), 16)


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


test_moments_with_numpys_arguments = table(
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


@pytest.mark.f64
@pytest.mark.parametrize("namespace", [np, xp])
def test_a_reduction_works_in_the_dtype_of_out(namespace):
    x, out = put(np.float32([2**24, 1, 1])), xp.zeros(3)
    assert_close(namespace.prod(xp.full(6, 10**5), out=out[0, ...]), 1e30)
    assert_same(namespace.cumsum(x, out=out), 2.0**24 + np.arange(3))
    for name in ("sum", "nansum", "mean", "nanmean", "var", "std"):
        expected = getattr(np, name)(np.float64([2**24, 1, 1]))
        assert_close(getattr(namespace, name)(x, out=out[0, ...]), expected)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("axis", [None, 1])
@pytest.mark.parametrize(
    "name",
    [
        "nansum",
        "nanprod",
        "nanmean",
        "nanmin",
        "nanmax",
        "nanvar",
        "nanstd",
        "nancumsum",
        "nancumprod",
    ],
)
def test_nan_reductions(name, axis):
    values = sample((4, 5), "float32")
    values[0], values[1, 1:], values[2, 0] = np.nan, np.nan, np.nan
    options = {"ddof": 1} if name in ("nanvar", "nanstd") else {}
    got = getattr(xp, name)(put(values), axis, **options)
    assert got.dtype == xp.float32
    assert_close(got, getattr(np, name)(values, axis, **options), eps=16, scale=1)


def test_nan_reductions_of_other_dtypes():
    whole, values = sample(6, "int32", small=True), sample(6, "complex64")
    values[2] = np.nan
    assert_same(xp.nanmax(put(whole)), whole.max())
    assert_close(xp.nanmean(put(whole)), whole.mean())
    assert_close(xp.nanvar(put(values)), np.nanvar(values), eps=16)


def test_nanargmax_and_nanargmin():
    values = np.array([[np.nan, 1, 3, 3], [2, np.nan, -1, 0]], np.float32)
    assert_same(xp.nanargmax(put(values), 1), [2, 0])
    assert_same(xp.nanargmin(put(values)), 6)
    assert_same(xp.nanargmax(put(np.array([3, np.nan, 1], "float32"))), 0)
    with pytest.raises(ValueError, match="All-NaN"):
        xp.nanargmax(put(np.full(3, np.nan, "float32")))


INF, NAN = np.inf, np.nan


@pytest.mark.usefixtures("place")
@pytest.mark.parametrize("name", ["quantile", "nanquantile"])
def test_quantiles_beside_infinities(name):
    function, x = getattr(xp, name), put(np.float32([-INF, 3, 8, INF, INF]))
    for method in ("linear", "midpoint", "averaged_inverted_cdf", "hazen"):
        assert_same(function(x, 0.5, method=method).astype(np.float32), np.float32(8))
    levels = np.float32([0, 0.05, 0.2, 0.25, 0.375, 0.55, 0.7, 0.9, 1])
    assert_same(function(x, levels), np.float32([-INF, -INF, -INF, 3, 5.5, INF, INF, INF, INF]))
    assert_same(function(put(np.float32([-3e38, 3e38])), np.float32(0.5)), np.float32(0))
    assert_same(function(put(np.float32([-INF, INF])), np.float32(0.5)), np.float32(NAN))


@pytest.mark.usefixtures("place")
def test_quantiles_of_integers_and_bools():
    assert_same(xp.quantile(put(np.int8([-100, 100])), 0.5), 0.0)
    assert_same(xp.quantile(put([True, False]), 1), True)


@pytest.mark.usefixtures("place")
@pytest.mark.parametrize("name", ["quantile", "nanquantile"])
def test_a_float32_level_picks_what_it_says(name):
    function, x, q = getattr(xp, name), xp.arange(10, dtype=xp.float32), np.float32(0.3)
    assert_same(function(x, q, method="inverted_cdf"), np.float32(2))
    assert_same(function(x, q, method="inverted_cdf", weights=xp.ones(10)), np.float32(2))


@pytest.mark.usefixtures("place")
def test_a_quantile_is_broadcast_into_out():
    row, x = xp.zeros(5), xp.arange(9.0)
    xp.quantile(x, 0.25, out=row[1:2])
    xp.nanpercentile(x, 75, out=row[2:4])
    xp.nanmedian(x, out=row[4:])
    assert_same(row, [0.0, 2, 6, 6, 4])


@pytest.mark.usefixtures("place")
def test_a_number_is_reduced_along_its_only_line():
    assert [int(f(3, axis=-1)) for f in (xp.sum, xp.max, xp.argmax, xp.any)] == [3, 3, 0, 1]


@pytest.mark.usefixtures("place")
def test_variance_with_no_degree_of_freedom():
    x = put(np.float32([1, 2]))
    assert_same(xp.var(x, ddof=2), np.float32(INF))
    assert_same(xp.std(x, ddof=3, where=put([True, True])), np.float32(INF))
    assert_same(xp.var(x, correction=2), np.float32(NAN))
    assert_same(xp.nanvar(x, ddof=2), np.float32(NAN))


@pytest.mark.usefixtures("place")
@pytest.mark.f64
def test_variance_about_a_wider_mean():
    x, centre = np.float32([1, 1]), np.float64([1 + 2**-30])
    assert_same(xp.var(put(x), mean=put(centre)), 2.0**-60)
    assert_same(xp.var(put(np.uint8([1])), mean=put(x[:1])), 0.0)
    assert_same(xp.var(put(x), mean=0.5), np.float32(0.25))


@pytest.mark.usefixtures("place")
def test_minmax():
    x = put(np.float32([[4, 9], [1, NAN]]))
    low, high = xp.minmax(x, 0)
    assert_same(low, np.float32([1, NAN]))
    assert_same(high, np.float32([4, NAN]))
    found = xp.minmax(x, 1, keepdims=True, initial=(5, 0), where=x < 9)
    assert [part.tolist() for part in found] == [[[4], [1]], [[4], [1]]]
    # Both are found before either is written.
    y = put([[1, 5], [3, 2]])
    xp.minmax(y, 0, out=(y[1], y[0]))
    assert_same(y, [[3, 5], [1, 2]])
