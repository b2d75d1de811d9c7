"""Sorts and partitions, and the searches and quantiles that rest on them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes
from numpy_cases import case, table
from support import DTYPES, FLOATS, LAYOUTS, assert_close, assert_same, forget_plans, put, sample

import xgpu as xp
from xgpu import ext

METHODS = [
    *("linear", "lower", "higher", "nearest", "midpoint", "hazen", "weibull"),
    *("inverted_cdf", "averaged_inverted_cdf", "interpolated_inverted_cdf"),
    *("closest_observation", "median_unbiased", "normal_unbiased"),
]


def awkward(shape, dtype):
    """Values with many ties, and among floats every special one."""
    a = sample(shape, dtype)
    rng = np.random.default_rng(1)
    parts = a.view(a.real.dtype)
    if a.dtype.kind in "fc":
        tiny = np.finfo(dtype).smallest_subnormal
        ties = [0.0, -0.0, tiny, -tiny, 3 * tiny, np.inf, -np.inf, np.nan, -np.nan, 1.0]
    else:
        ties = [False, True] if a.dtype == bool else [np.iinfo(dtype).min, np.iinfo(dtype).max, 1]
    chosen = rng.random(parts.shape) < 0.5
    parts[chosen] = rng.choice(np.array(ties, parts.dtype), chosen.sum())
    return a


def order_of(a, axis=-1, descending=False):
    if descending:
        a = -a if a.dtype.kind in "fc" else ~a
    return np.argsort(a, axis, stable=True)


def assert_sorts(a, axis=-1, descending=False, layout="contiguous"):
    """To the bit, so that the order of zeros and of NaNs counts."""
    result = xp.sort(put(a, layout), axis=axis, descending=descending)
    expected = np.take_along_axis(a, order_of(a, axis, descending), axis)
    assert_same(result, expected)
    assert ext.gather(result).tobytes() == expected.tobytes()


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype(dtype):
    a = awkward((2, 100), dtype)
    assert_sorts(a)
    assert_sorts(a, descending=True)


@pytest.mark.parametrize("dtype", ["bool", "int16", "float32", "int64", DTYPES[-1]])
def test_long_rows_of_every_width(dtype):
    a = awkward((2, 4100), dtype)
    assert_sorts(a)
    assert_sorts(a, descending=True)


@pytest.mark.parametrize("length", [100, 9000])
@pytest.mark.parametrize("descending", [False, True])
def test_argsort_is_stable(length, descending):
    a = awkward((3, length), "float32")
    assert_same(xp.argsort(put(a), descending=descending), order_of(a, -1, descending))


@given(array_shapes(min_side=0, max_side=19), st.sampled_from(LAYOUTS), st.booleans(), st.data())
def test_any_axis_and_layout(shape, layout, descending, data):
    axis = data.draw(st.integers(-len(shape), len(shape) - 1))
    a = awkward(shape, "float32")
    assert_sorts(a, axis, descending, layout)
    assert_same(
        xp.argsort(put(a, layout), axis=axis, descending=descending), order_of(a, axis, descending)
    )


@pytest.mark.parametrize(
    "shape",
    [
        (70_001, 2),
        (5, 15),
        (5, 16),
        (5, 1921),
        (2, 3840),
        (3841,),
        (2 * 3840,),
        (40, 4500),
        (300_007,),
    ],
)
def test_across_workgroups(shape):
    assert_sorts(awkward(shape, "float32"))


def test_workgroups_that_take_several_tiles(monkeypatch):
    monkeypatch.setattr("xgpu._primitives.order.radix._TARGET_GROUPS", 8)
    a = awkward((2, 50_003), "float32")
    assert_same(xp.argsort(put(a)), order_of(a))


# The least value, the step between values, and how many there can be.
RANGES = [
    *[(7, 1, 1), (0, 1, 200), (-300, 1, 600), (250, 1, 2**16), (-5, 1, 2**20), (3, 2**12, 2**18)],
    *[(2**32 - 9, 1, 50), (-(2**40), 1, 2**41), (1, 2**28, 2**9), (-(2**62), 2**55, 2**8)],
]


@pytest.mark.parametrize("dtype", ["int32", "int64", FLOATS[-1]])
def test_keys_that_agree_in_some_digits(dtype):
    for least, step, count in RANGES:
        a = (least + step * np.random.default_rng(count).integers(0, count, (2, 4200))).astype(
            dtype
        )
        for descending in (False, True):
            # Copied like this, integers have no known bounds.
            x, expected = xp.maximum(put(a), put(a)), order_of(a, -1, descending)
            assert_same(xp.argsort(x, descending=descending), expected)
            if dtype == "int64":
                assert_same(xp.sort(x, descending=descending), np.take_along_axis(a, expected, -1))


@pytest.mark.parametrize("where", [0, 3839, 3840, 8999])
def test_one_key_far_from_the_rest(where):
    a = np.random.default_rng(0).integers(0, 100, 9000)
    for outlier in (-(2**63), 2**24, 2**63 - 1):
        a[where] = outlier
        assert_same(xp.argsort(put(a) + 0), order_of(a))


@pytest.mark.parametrize("bits", [9, 33, 41, 63])
def test_known_bounds_spare_passes(bits):
    a = np.random.default_rng(0).integers(0, 2**bits, 5000)
    a[17] = 2**bits - 1
    for descending in (False, True):
        assert_same(xp.argsort(put(a), descending=descending), order_of(a, -1, descending))


@pytest.mark.parametrize(("shape", "axis"), [((400_000,), 0), ((3, 40_000, 2), 1), ((9, 1800), 1)])
def test_a_random_order_sorts_the_keys_of_its_stream(shape, axis):
    """Among 400,000 keys, about twenty pairs have the same high word."""
    keys = xp.random.default_rng(1).integers(0, 2**64, shape, xp.uint64)
    places = put(np.indices(shape)[axis])
    assert_same(
        xp.random.default_rng(1).permuted(places, axis=axis), order_of(np.asarray(keys), axis)
    )


@pytest.mark.parametrize("dtype", ["uint64", *FLOATS[1:]])
def test_wide_keys_that_tie_in_their_leading_bits(dtype, monkeypatch):
    monkeypatch.setattr("xgpu._primitives.order.radix._MIN_LED_SIZE", 0)
    forget_plans()
    rng = np.random.default_rng(0)
    spread = rng.integers(-(2**62), 2**62, (2, 5003))
    # Runs of ties on both sides of the longest that is settled, out of order and all equal.
    for run, variety in [(1, 1), (9, 4), (64, 99), (65, 99), (100, 2), (129, 99), (3000, 1)]:
        a = spread.copy()
        a[1, :run] = 2**50 + rng.integers(0, variety, run)
        a = rng.permuted(a, axis=1).astype(dtype)
        if a.dtype.kind == "f":
            a[0, :200] = [0.0, -0.0, np.nan, -np.inf] * 50
        for descending in (False, True):
            x, expected = xp.maximum(put(a), put(a)), order_of(a, -1, descending)
            assert_same(xp.argsort(x, descending=descending), expected)
        assert_same(xp.sort(x), np.sort(np.asarray(x), stable=True))
    forget_plans()


def test_equal_elements_stay_in_place():
    assert_same(xp.argsort(xp.ones(9000, dtype=xp.float32)), np.arange(9000))


def test_lexsort_of_long_rows():
    keys = np.random.default_rng(0).integers(-9, 9, (3, 4100, 2))
    assert_same(xp.lexsort(put(keys), 0), np.lexsort(keys, 0))
    mixed = [keys[0, :, 0].astype("float32"), keys[1, :, 0].astype("int8")]
    assert_same(xp.lexsort([put(key) for key in mixed]), np.lexsort(mixed))


@pytest.mark.parametrize(
    ("dtype", "length"),
    [("uint8", 1), ("float32", 15), ("float32", 16), ("uint64", 1023), (FLOATS[-1], 1024)],
)
def test_many_searches_of_a_short_table(dtype, length):
    values = awkward((2**18 + 3,), dtype)
    table = np.sort(values[:length])
    for side in ("left", "right"):
        found = xp.searchsorted(put(table, "reversed"), put(values), side)
        assert_same(found, np.searchsorted(table, values, side))
    assert_same(xp.isin(put(values), put(table)), np.isin(values, table))


def test_rows_share_their_dispatches():
    def dispatches(rows):
        x = put(sample((rows, 5000), "float32"))
        with ext.record() as ledger:
            xp.sort(x)
        return ledger.dispatches

    assert dispatches(30) == dispatches(2)


@pytest.mark.parametrize("dtype", ["int8", "uint64", "float32", DTYPES[-1]])
@pytest.mark.parametrize("side", ["left", "right"])
def test_searchsorted(dtype, side):
    values = awkward((20, 30), dtype)
    table = np.sort(values[:10], None)
    found = xp.searchsorted(put(table, "reversed"), put(values, "transposed"), side=side)
    assert_same(found, np.searchsorted(table, values, side))


@pytest.mark.parametrize("dtype", ["float32", "int64"])
@pytest.mark.parametrize("length", [2**16, 2**16 + 1, 100_003, 2**18 + 7])
def test_searchsorted_in_a_long_table(dtype, length):
    values = np.r_[awkward(1000, dtype), sample(length, dtype)]
    # With the special values and without, so that some fall beyond each end.
    for ordered in np.sort(values[:length]), np.sort(values[1000:]):
        for side in ("left", "right"):
            found = xp.searchsorted(put(ordered, "reversed"), put(values), side=side)
            assert_same(found, np.searchsorted(ordered, values, side))


def test_searchsorted_with_sorters_scalars_and_nothing():
    a = np.int8([5, -3, 100, 5])
    order = np.argsort(a)
    assert_same(
        xp.searchsorted(put(a), put(a), sorter=put(order)), np.searchsorted(a, a, "left", order)
    )
    for value in (5, 5.5, 1000, -1000):
        assert_same(xp.searchsorted(put(a[order]), value), np.searchsorted(a[order], value))
    assert_same(xp.searchsorted(put(a[:0]), put(a)), np.zeros(4, "int64"))
    assert_same(xp.searchsorted(put(a[order]), put(a[:0])), np.zeros(0, "int64"))


@pytest.mark.parametrize("axis", [None, 0, 1, (2, 0)])
@pytest.mark.filterwarnings("ignore:All-NaN")
def test_medians(axis):
    a = sample((5, 6, 3), "float32")
    assert_same(xp.median(put(a), axis=axis), np.median(a, axis))
    a[a > 1.2] = a[:, 2] = np.nan
    for name in ("median", "nanmedian"):
        result = getattr(xp, name)(put(a), axis=axis, keepdims=True)
        assert_same(result, getattr(np, name)(a, axis, keepdims=True))


@pytest.mark.parametrize("dtype", ["int32", "uint64", *FLOATS])
@pytest.mark.filterwarnings("ignore:All-NaN", "ignore:invalid value")
def test_ranks_of_long_lines(dtype):
    a = np.stack([awkward(9001, dtype), *sample((4, 9001), dtype)])
    a[1], a[2, 1:] = a[1] % 3, a[2, 0]
    if a.dtype.kind == "f":
        a[3, 77] = -np.nan
        a = np.r_[a, np.where(np.isnan(a[:1]), -1, a[:1]), a[:1] * np.nan, -abs(a[4:] * 0)]
        # The mean of two subnormals may be flushed, so only the quantiles below see those.
        normal = np.where(abs(a) < np.finfo(dtype).tiny, 0, a)
        for part in (normal, normal[:, 1:]):
            assert_same(xp.median(put(part), axis=1), np.median(part, 1))
            assert_same(xp.nanmedian(put(part.T), axis=0), np.nanmedian(part, 1))
    q = np.linspace(0, 1, 6).reshape(2, 3)
    found, expected = (f.quantile(x, q, 1, method="lower") for f, x in [(xp, put(a)), (np, a)])
    assert_same(found, expected)
    assert_same(xp.signbit(found[..., -1]), np.signbit(expected[..., -1]))


def test_quantiles_between_the_elements_of_a_long_line():
    a = sample((100, 210), "float32")
    for q in (0.37, [0.01, 0.5, 1], np.linspace(0, 1, 9)):
        assert_close(xp.quantile(put(a, "transposed"), q), np.quantile(a, q))


def test_median_of_integers_of_extremes_and_of_nothing():
    assert_same(xp.median(put(np.int8([127, 126, 3, 127]))), 126.5)
    assert_same(xp.median(put(np.float32([3e38, np.inf, 1]))), np.float32(3e38))
    assert_same(xp.nanmedian(put(np.ones((0, 2), "float32")), axis=0), np.float32([np.nan] * 2))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("length", [1, 8, 13])
def test_quantile_methods(method, length):
    a = sample((length, 3), "float32")
    a[0, 2] = np.nan
    q = np.r_[np.linspace(0, 1, 17), 0.03, 0.61, 0.99].reshape(4, 5).astype("float32")
    expected = np.quantile(a, q.astype("float64"), 0, method=method, keepdims=True)
    assert_close(
        xp.quantile(put(a), q, 0, method=method, keepdims=True), expected, scale=1, dtype="float32"
    )


def test_quantile_dtypes():
    a = np.int32([7, 1, 2, 4, 9])
    assert_same(xp.quantile(put(a), 0.375), np.quantile(a, 0.375))
    assert_same(xp.quantile(put(a), [0.6], method="lower"), np.int32([4]))
    assert_same(xp.quantile(put(a.astype("float32")), 0.375), np.float32(3))
    assert_same(xp.quantile(put(a), put(np.float32([0, 1]))), [1.0, 9.0])


def test_errors():
    x = xp.ones(3)
    with pytest.raises(np.exceptions.AxisError, match="argsort"):
        xp.argsort(x, axis=1)
    with pytest.raises(ValueError, match=r"searchsorted: side must be one of .*'middle'"):
        xp.searchsorted(x, x, side="middle")
    with pytest.raises(
        ValueError, match=r"searchsorted: the sorted array must have one dimension.*\(1, 3\)"
    ):
        xp.searchsorted(x[None], x)
    with pytest.raises(ValueError, match="searchsorted: sorter holds an index outside"):
        xp.searchsorted(x, x, sorter=xp.asarray([0, 1, 3]))
    with pytest.raises(ValueError, match=r"quantile: q must lie between 0 and 1, not 1\.5"):
        xp.quantile(x, 1.5)
    with pytest.raises(ValueError, match=r"quantile: shape \(0,\) has no elements"):
        xp.quantile(x[:0], 0.5)


A = sample((4, 6), "int32", small=True)
V, W = np.int32([5, 1, 5, 3, 9, 1, 7]), np.int32([7, 2, 5, 2])
S, E = np.array(7, np.int32), V[:0]
N = np.float32([np.nan, 2, -np.inf, np.nan, 2, 0.5, np.nan])
ROWS = sample((40, 2, 2), "int32", small=True) % 2
WIDE = np.repeat(sample((9, 70), "int32", small=True), 2, 0)[::-1]
WIDE[:, :60] = 0


test_searching = table(
    case("where", A > 0, A, [1, 2, 3, 4, 5, 6]),
    case("where", A, 1, 2.5),
    case("where", A),
    case("where", A, A).raises(),
    case("nonzero", a=A),
    case("nonzero", S).raises(),
    [case(name, x) for name in ("argwhere", "flatnonzero") for x in (A.T, S, S * 0, E)],
    case("searchsorted", np.sort(V), A, "right"),
    case("searchsorted", a=V, v=5, sorter=np.argsort(V)),
    [
        case("digitize", A, bins, right)
        for bins in (np.int32([-2, 0, 0, 3]), [2, 2, -1], [1, 1], E)
        for right in (False, True)
    ],
    case("digitize", N, np.float32([2, 1, 0])),
    case("digitize", 1.5, [1, 2]),
    [case("digitize", *given).raises() for given in [(A, V), (A, A), (V * 1j, [0, 1])]],
)


test_sorting = table(
    [case(name, A, axis, "stable") for name in ("sort", "argsort") for axis in (0, -1, None)],
    case("sort", a=N, kind="quicksort"),
    case("argsort", N, stable=True),
    case("argsort", S),
    case("sort", V, kind="bogus").raises(),
    case("argsort", V, order="field").raises(),
    case("sort_complex", V).over(["int16", "int32", "complex64"]),
    [case("lexsort", keys) for keys in [(V,), (V, N), (N, V), A, V, (E, E), WIDE.T[::-1]]],
    [case("lexsort", keys, axis) for keys in (ROWS, (A, A[::-1])) for axis in (0, -1)],
    case("lexsort", np.float32([[np.nan, 0, np.nan, -0.0]] * 8 + [[1, 1, 1, 1]]) * np.arange(4)),
    case("lexsort", (V, W)).raises(),
    case("lexsort", ()).raises(),
    case("lexsort", A, 1).raises(),
    case("partition", V, range(7)),
    case("argpartition", W[:3], [0, 1, -1]),
    case("partition", A, 3, None).up_to(lambda x: x[3:4]),
    case("partition", A, np.array([0, -1]), axis=0).up_to(lambda x: x[[0, -1]]),
    case("argpartition", E, 0),
    [case("partition", V, kth).raises() for kth in (7, -8, 1.5)],
    case("argpartition", V, 1, kind="stable").raises(),
)


def check_partitions(values, kth, axis=-1):
    x, ordered = put(values), np.sort(values, axis)
    order = ext.gather(xp.argpartition(x, kth, axis))
    assert order.dtype == np.int64
    np.testing.assert_array_equal(np.sort(order, axis), np.indices(values.shape)[axis])
    for got in np.take_along_axis(values, order, axis), ext.gather(xp.partition(x, kth, axis)):
        assert got.dtype == values.dtype
        for place in np.atleast_1d(kth) % values.shape[axis]:
            cut = [place, place + 1]
            for side, wanted in zip(*(np.split(y, cut, axis) for y in (got, ordered)), strict=True):
                np.testing.assert_array_equal(np.sort(side, axis), wanted)
    assert_same(x, values)


@pytest.mark.parametrize("kth", [0, 9, [2, 7], -1, -10, 500])
def test_partitions_of_long_rows(kth):
    values = sample((7, 1003), "float32")
    values[1].sort()
    values[2] = values[1, ::-1]
    values[3] = values[3].round()
    values[4, ::3], values[4, 1::50] = np.nan, -np.inf
    values[5, :-4] = -np.nan
    values[6, 3:12] -= 10
    check_partitions(values, kth)


@pytest.mark.parametrize(
    ("shape", "dtype", "kth", "axis"),
    [
        ((70_001,), "float32", 4, 0),
        ((2, 300, 3), FLOATS[-1], -3, 1),
        ((2, 400), "uint64", -2, 1),
        ((2, 400), "int8", 5, 1),
        ((2, 400), "complex64", 5, 1),
        ((9000, 2), "int64", [3000, 3001, 8000], 0),
    ],
)
def test_partitions_of_other_shapes_and_dtypes(shape, dtype, kth, axis):
    check_partitions(sample(shape, dtype), kth, axis)


def test_partitions_around_the_middle():
    a = np.stack([awkward(9000, "float32"), sample(9000, "float32")])
    check_partitions(a, [1000, 4000, 8900])


@pytest.mark.parametrize("kth", [4000, 8000])
def test_descending_partition_around_the_middle(kth):
    x = lines_with_ties(9000, "float32")
    got, expected = ext.gather(xp.partition(put(x), kth, 0, descending=True)), in_order(x, True)
    for part in (slice(kth), slice(kth, kth + 1), slice(kth + 1, None)):
        np.testing.assert_array_equal(in_order(got[part], True), expected[part])


INF, NAN = np.inf, np.nan


@pytest.mark.usefixtures("place")
@pytest.mark.f64
def test_a_python_number_is_not_rounded_to_the_table():
    table = put(np.float32([0.1, 0.2]))
    assert_same(xp.digitize(0.1, table), 0)
    assert_same(table.searchsorted(0.1, "right"), 0)
    assert_same(np.searchsorted(table, 0.1, "right"), 0)
    assert_same(xp.isin(0.1, table), False)
    assert_same(xp.isin(table, 0.1), [False, False])
    assert_same(xp.isin(put(np.float32([2**24])), 2**24 + 1), [False])


@pytest.mark.usefixtures("place")
def test_the_standards_searchsorted_rounds_a_python_number():
    assert_same(xp.searchsorted(put(np.float32([0.1, 0.2])), 0.1, side="right"), 1)


@pytest.mark.usefixtures("place")
def test_a_python_integer_meets_uint64_exactly():
    table = put(np.uint64([2**60 + 3, 2**60 + 5]))
    assert_same(table.searchsorted(2**60 + 4), 1)
    assert_same(xp.digitize(2**60 + 4, table), 1)
    assert_same(xp.isin(2**60 + 4, table), False)


@pytest.mark.usefixtures("place")
def test_methods_that_descend():
    x = put([2, 9, 4])
    x.sort(descending=True)
    assert_same(x, [9, 4, 2])
    x = put([2, 9, 4])
    assert_same(x.argpartition(1, descending=True), [1, 2, 0])
    x.partition(1, descending=True)
    assert_same(x, [9, 4, 2])


def lines_with_ties(length, dtype):
    """Two columns. Floats have a little NaN in one, and little else in the other."""
    x = sample((length, 2), dtype)
    if x.dtype.kind == "f":
        x[::7, 0], x[2:, 1] = NAN, NAN
    return x


def in_order(x, descending):
    return np.take_along_axis(x, np.argsort(flipped(x) if descending else x, 0), 0)


def flipped(x):
    return -x if x.dtype.kind in "fc" else ~x


@pytest.mark.usefixtures("place")
@pytest.mark.parametrize(("length", "dtype"), [(9, "complex64"), (300, "float32"), (300, "uint8")])
def test_descending_partition(length, dtype):
    x = lines_with_ties(length, dtype)
    expected = in_order(x, True)
    for kth in (3, length - 4):
        values = ext.gather(xp.partition(put(x), kth, 0, descending=True))
        indices = ext.gather(xp.argpartition(put(x), kth, 0, descending=True))
        for got in (values, np.take_along_axis(x, indices, 0)):
            for part in (slice(kth), slice(kth, kth + 1), slice(kth + 1, None)):
                np.testing.assert_array_equal(in_order(got[part], True), expected[part])


@pytest.mark.usefixtures("place")
@pytest.mark.parametrize(("length", "dtype"), [(9, "complex64"), (300, "float32"), (300, "uint8")])
@pytest.mark.parametrize("mode", ["largest", "smallest"])
def test_top_k(length, dtype, mode):
    x = lines_with_ties(length, dtype)
    for k in (0, 4, length):
        values, indices = xp.top_k(put(x), k, axis=0, mode=mode)
        assert_same(values, in_order(x, mode == "largest")[:k])
        assert_same(values, np.take_along_axis(x, ext.gather(indices), 0))
        assert indices.dtype == np.int64
        assert all(len(set(column)) == k for column in indices.T.tolist())


@pytest.mark.usefixtures("place")
def test_top_k_of_a_flattened_or_an_empty_array():
    assert [part.tolist() for part in xp.top_k(put([[4, 1], [9, 2]]), 1, axis=None)] == [[9], [2]]
    assert [part.shape for part in xp.top_k(xp.zeros((0, 3)), 2)] == [(0, 2), (0, 2)]
