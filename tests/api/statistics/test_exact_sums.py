"""Counts and sums by bin: `add.at`, `bincount`, and the distinct values of a narrow range."""

from fractions import Fraction

import numpy as np
import pytest
from support import COMPLEXES, FLOATS, INTEGERS, assert_same, narrowed, put, sample

import xgpu as xp
from xgpu import ext

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

# The whole of each sum in workgroup memory, a window of it, and only some of the bins.
BINS = [3, 1000, 7000]


def nearest(exact, dtype):
    """The float nearest to a fraction; a tie goes to the even one."""
    limits = np.finfo(dtype)
    units = abs(exact) / Fraction(float(limits.smallest_subnormal))
    step = 2 ** max(0, int(units).bit_length() - limits.nmant - 1)
    size = round(units / step) * step * Fraction(float(limits.smallest_subnormal))
    return (-1 if exact < 0 else 1) * (np.inf if size > float(limits.max) else float(size))


def rounded_once(start, index, values):
    totals = [Fraction(x) for x in start.tolist()]
    for at, value in zip(index.tolist(), values.tolist(), strict=True):
        totals[at] += Fraction(value)
    return np.array([nearest(total, start.dtype) for total in totals], start.dtype)


def added(start, index, values, function=xp.add):
    totals = put(start)
    function.at(totals, put(index), put(values))
    return totals


def assert_bits(x, expected):
    assert x.dtype == expected.dtype
    unsigned = f"u{expected.itemsize}"
    np.testing.assert_array_equal(ext.gather(x).view(unsigned), expected.view(unsigned))


def any_finite(size, dtype, seed=0):
    values = sample(size, f"u{np.dtype(dtype).itemsize}", seed).view(dtype)
    return np.where(np.isfinite(values), values, 1)


@pytest.mark.parametrize("bins", BINS)
@pytest.mark.parametrize("dtype", FLOATS)
def test_sums_are_rounded_once(dtype, bins):
    rng, size = np.random.default_rng(0), 70_001
    index = np.where(rng.random(size) < 0.3, 1, rng.integers(-bins, bins, size))
    values = sample(size, dtype) * np.exp2(rng.integers(-20, 20, size)).astype(dtype)
    start = sample(bins, dtype, 1)
    assert_bits(added(start, index, values), rounded_once(start, index, values))


@pytest.mark.parametrize("dtype", FLOATS)
def test_terms_of_every_size_cancel_exactly(dtype):
    rng, large, small = np.random.default_rng(0), any_finite(4000, dtype), any_finite(500, dtype, 1)
    small[:50] = (sample(50, "u2") * float(np.finfo(dtype).smallest_subnormal)).astype(dtype)
    places = rng.integers(0, 500, large.size)
    index, values = np.r_[places, :500, places], np.r_[large, small, -large]
    assert_bits(added(np.zeros_like(small), index, values), small)
    assert_bits(added(small, places, large), rounded_once(small, places, large))


@pytest.mark.parametrize("dtype", FLOATS)
def test_ties_and_the_ends_of_the_range(dtype):
    limits = np.finfo(dtype)
    half, least, most = limits.eps / 2, limits.smallest_subnormal, limits.max
    last_place = most - np.nextafter(most, most.dtype.type(0))
    rows = [(1, half, 0), (1, half, least), (1, half, -least), (1 + limits.eps, half, 0)]
    rows += [(1, -half / 2, 0), (1, -half / 2, -least), (limits.tiny, -least, 0), (2, -1, -1)]
    rows += [(most, most, -most), (most, last_place / 2, 0), (most, last_place / 2, -least)]
    terms = np.array(rows, dtype)
    start, values = np.r_[terms, -terms][:, 0], np.r_[terms, -terms][:, 1:].ravel()
    index = np.arange(values.size) // 2
    assert_bits(added(start, index, values), rounded_once(start, index, values))


@pytest.mark.parametrize("name", ["add", "subtract"])
@pytest.mark.parametrize("dtype", FLOATS)
def test_zeros_infinities_and_nan_are_numpys(dtype, name):
    special = np.array([0, -0.0, 1, -1, np.inf, -np.inf, np.nan], dtype)
    first, *terms = (grid.ravel() for grid in np.meshgrid(special, special, special))
    start, index = np.r_[first, special], np.tile(np.arange(first.size), 2)
    expected = start.copy()
    getattr(np, name).at(expected, index, np.concat(terms))
    got = added(start, index, np.concat(terms), getattr(xp, name))
    assert_same(got, expected)
    numbers = ~np.isnan(expected)
    assert_bits(got[numbers], expected[numbers])
    assert_bits(got[first.size :], special)


@pytest.mark.parametrize("dtype", [*INTEGERS, *COMPLEXES])
def test_integers_wrap_and_complex_parts_are_apart(dtype):
    index, small = sample(40_000, "int8"), np.dtype(dtype).kind == "c"
    start, values = sample(200, dtype, small=small), sample(index.size, dtype, 1, small=small)
    expected = start.copy()
    np.subtract.at(expected, index, values)
    assert_same(added(start, index, values, xp.subtract), expected)


@pytest.mark.parametrize("layout", ["transposed", "strided"])
def test_rows_of_a_view(layout):
    expected, values = sample((3, 50, 5), "f4", small=True), sample((3, 999, 5), "f4", small=True)
    x, index = put(expected, layout), sample(999, "int32") % 100 - 50
    np.add.at(expected, (slice(None), index), values)
    xp.add.at(x, (slice(None), put(index, "reversed")), put(values, layout))
    assert_same(x, expected)


def test_a_few_terms_in_a_large_table():
    index, values = np.array([5, 299_999, 5]), np.float32([1, 2, 4])
    expected = np.bincount(index, values)
    assert_same(xp.bincount(put(index), put(values)), expected)
    assert_same(added(np.zeros(300_000, "f4"), index, values), expected.astype("f4"))


def test_bincount_rounds_once():
    index, weights = sample(5000, "uint8"), sample(5000, narrowed("float64"))
    expected = rounded_once(np.zeros(256, weights.dtype), index, weights)
    assert_bits(xp.bincount(put(index), put(weights)), expected)


@pytest.mark.parametrize(
    ("dtype", "least", "span"),
    [
        ("int8", -128, 256),
        ("int32", -3000, 6000),
        ("uint32", 2**31 - 9, 30),
        ("int64", 2**40, 16_000),
    ],
)
def test_distinct_integers_of_a_narrow_range(dtype, least, span):
    offsets = np.random.default_rng(0).integers(-span, span, (70, 1001)).clip(0)
    values = (offsets + least).astype(dtype)
    x, expected = put(values, "transposed"), np.unique_all(values)
    assert_same(xp.unique_counts(x).counts, expected.counts)
    assert_same(xp.unique_values(x), expected.values)
    assert_same(xp.unique_inverse(x).inverse_indices, expected.inverse_indices)


def test_distinct_values_of_a_draw_whose_range_is_known():
    x = xp.random.default_rng(0).integers(-5, 300, 70_000)
    assert_same(xp.unique_counts(x).counts, np.unique_counts(ext.gather(x)).counts)
