"""Sorts, and the searches and quantiles that rest on them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes
from support import DTYPES, LAYOUTS, assert_close, assert_same, put, sample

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
    monkeypatch.setattr("xgpu._primitives.order.sort._TARGET_GROUPS", 8)
    a = awkward((2, 50_003), "float32")
    assert_same(xp.argsort(put(a)), order_of(a))


def test_equal_elements_stay_in_place():
    assert_same(xp.argsort(xp.ones(9000, dtype=xp.float32)), np.arange(9000))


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
