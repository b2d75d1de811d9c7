"""Corners of NumPy's library, with the values written out, since older NumPy differs on some."""

import pickle

import numpy as np
import pytest
from support import DEVICE, FLOATS, assert_close, assert_same, put, sample

import xgpu as xp
from xgpu import ext
from xgpu.lib.stride_tricks import as_strided
from xgpu.polynomial import polynomial, polyutils

INF, NAN = np.inf, np.nan


@pytest.fixture(autouse=True, params=["kernels", "default policy", "cpu"])
def place(request):
    device = ext.Device("cpu", DEVICE.precision) if request.param == "cpu" else DEVICE
    with device, ext.fallback("warn" if request.param == "default policy" else "error"):
        yield


@pytest.mark.f64
def test_a_python_number_is_not_rounded_to_the_table():
    table = put(np.float32([0.1, 0.2]))
    assert_same(xp.digitize(0.1, table), 0)
    assert_same(table.searchsorted(0.1, "right"), 0)
    assert_same(np.searchsorted(table, 0.1, "right"), 0)
    assert_same(xp.isin(0.1, table), False)
    assert_same(xp.isin(table, 0.1), [False, False])
    assert_same(xp.isin(put(np.float32([2**24])), 2**24 + 1), [False])


def test_the_standards_searchsorted_rounds_a_python_number():
    assert_same(xp.searchsorted(put(np.float32([0.1, 0.2])), 0.1, side="right"), 1)


def test_a_python_integer_meets_uint64_exactly():
    table = put(np.uint64([2**60 + 3, 2**60 + 5]))
    assert_same(table.searchsorted(2**60 + 4), 1)
    assert_same(xp.digitize(2**60 + 4, table), 1)
    assert_same(xp.isin(2**60 + 4, table), False)


def test_sets_of_mixed_signs():
    ours = put(np.uint64([2**60 + 3, 2**64 - 1, 11, 2**53 + 1]))
    theirs = put(np.int64([2**53 + 1, 2**60 + 4, -1, 2**53, 11]))
    assert_same(xp.intersect1d(ours, theirs), [11, 2**53 + 1])
    assert_same(xp.intersect1d(put(np.int8([-1, 11])), ours), [11])
    found = xp.intersect1d(ours, theirs, return_indices=True)
    assert [part.tolist() for part in found] == [[11, 2**53 + 1], [2, 3], [4, 0]]
    assert_same(xp.setdiff1d(ours, theirs), np.uint64([2**60 + 3, 2**64 - 1]))
    assert_same(xp.isin(theirs, ours), [True, False, False, False, True])


@pytest.mark.parametrize("name", ["quantile", "nanquantile"])
def test_quantiles_beside_infinities(name):
    function, x = getattr(xp, name), put(np.float32([-INF, 3, 8, INF, INF]))
    for method in ("linear", "midpoint", "averaged_inverted_cdf", "hazen"):
        assert_same(function(x, 0.5, method=method).astype(np.float32), np.float32(8))
    levels = np.float32([0, 0.05, 0.2, 0.25, 0.375, 0.55, 0.7, 0.9, 1])
    assert_same(function(x, levels), np.float32([-INF, -INF, -INF, 3, 5.5, INF, INF, INF, INF]))
    assert_same(function(put(np.float32([-3e38, 3e38])), np.float32(0.5)), np.float32(0))
    assert_same(function(put(np.float32([-INF, INF])), np.float32(0.5)), np.float32(NAN))


def test_quantiles_of_integers_and_bools():
    assert_same(xp.quantile(put(np.int8([-100, 100])), 0.5), 0.0)
    assert_same(xp.quantile(put([True, False]), 1), True)


@pytest.mark.parametrize("name", ["quantile", "nanquantile"])
def test_a_float32_level_picks_what_it_says(name):
    function, x, q = getattr(xp, name), xp.arange(10, dtype=xp.float32), np.float32(0.3)
    assert_same(function(x, q, method="inverted_cdf"), np.float32(2))
    assert_same(function(x, q, method="inverted_cdf", weights=xp.ones(10)), np.float32(2))


def test_a_quantile_is_broadcast_into_out():
    row, x = xp.zeros(5), xp.arange(9.0)
    xp.quantile(x, 0.25, out=row[1:2])
    xp.nanpercentile(x, 75, out=row[2:4])
    xp.nanmedian(x, out=row[4:])
    assert_same(row, [0.0, 2, 6, 6, 4])


def test_unwrap_takes_steps_in_the_dtype_of_its_result():
    degrees = put(np.uint16([340, 355, 12, 40, 25]))
    assert_same(xp.unwrap(degrees, period=360.0), [340.0, 355, 372, 400, 385])
    assert_same(xp.unwrap(degrees, period=np.int16(360)), np.int32([340, 355, 372, 400, 385]))
    assert_same(xp.unwrap(put(np.int8([-100, 100])), period=360.0), [-100.0, -260])
    assert_same(xp.unwrap(put([True, False]), period=2), [1, 0])
    assert_same(
        xp.unwrap(put(np.float32([0, 3])), np.float64(3 + 1e-8), period=4), np.float32([0, -1])
    )


def test_unwrap_with_a_period_for_each_line():
    x = put(np.int32([[1, 1], [100, 100]]))
    assert_same(xp.unwrap(x, axis=0, period=put(np.int32([3, 4]))), np.int32([[1, 1], [1, 0]]))


@pytest.mark.parametrize("dtype", FLOATS)
def test_i0_is_finite_as_long_as_it_can_be(dtype):
    large, value = {"float32": (91, 1.3892714e38), "float64": (713, 6.705128263670996e307)}[dtype]
    x = put(np.array([large, -large, 1000, 1e30, INF, -INF, NAN], dtype))
    assert_close(xp.i0(x), np.array([value, value, INF, INF, INF, INF, NAN], dtype), 16)


def test_diff_of_order_zero():
    x, end = put([3, 8]), put([1])
    assert xp.diff(x, n=0) is x
    assert xp.diff(x, n=0, prepend=0, append=[1]) is x
    assert np.diff(x, n=0, append=end) is x
    assert xp.diff([3, 8], n=0) + [1] == [3, 8, 1]  # noqa: RUF005
    # The standard fixes the length of this one.
    assert_same(xp.diff(x, n=0, append=end), [3, 8, 1])


def test_gradient_over_large_integer_coordinates():
    elapsed = np.int64([0, 1, 3, 6])
    for coordinates in (2**60 + elapsed, (2**60 + elapsed).astype(np.uint64), elapsed.astype("i1")):
        x, f = put(coordinates), put(elapsed.astype(np.float32))
        assert_same(xp.gradient(f, x), np.ones(4, np.float32))
        assert_same(xp.gradient(f[::-1], x[::-1]), np.ones(4, np.float32))
    wide = put(np.int8([-100, 100]))
    assert_close(xp.gradient(put(np.float32([0, 400])), wide), np.float32([2, 2]))


def test_gradient_with_a_complex_step():
    assert_close(xp.gradient(put(np.complex64([0, 2j, 4j])), 1j), np.complex64([2, 2, 2]))


def test_trimming_a_sequence_gives_a_sequence():
    assert xp.trim_zeros([0, 4, 6, 0]) == [4, 6]
    assert xp.trim_zeros((0, 4, 0), "b") == (0, 4)
    assert xp.trim_zeros([0, 0]) == []
    assert polyutils.trimseq([1, 2, 0]) == [1, 2]


def test_modes_by_number():
    a, v = put([1, 2, 3]), put([1, 1])
    for number, name in enumerate(("valid", "same", "full")):
        assert_same(xp.convolve(a, v, number), np.convolve([1, 2, 3], [1, 1], name))
        assert_same(xp.correlate(a, v, number), np.correlate([1, 2, 3], [1, 1], name))
    assert_same(xp.take(a, [4], mode=0), [3])
    assert_same(xp.take(a, [4], mode=1), [2])
    assert_same(xp.choose(put([2]), [5, 6], mode=1), [5])
    assert_same(xp.ravel_multi_index(([5], [5]), (3, 3), mode=(0, 1)), [8])


def test_the_method_choose_takes_each_choice_as_an_argument():
    first, second = put([1, 2]), put([3, 4])
    assert_same(put([1, 0]).choose(first, second), [3, 2])
    assert_same(second, [3, 4])


def test_a_number_is_reduced_along_its_only_line():
    assert [int(f(3, axis=-1)) for f in (xp.sum, xp.max, xp.argmax, xp.any)] == [3, 3, 0, 1]


def test_counts_may_be_python_floats():
    assert_same(xp.repeat(put([1, 2]), 4 / 2), [1, 1, 2, 2])
    assert_same(xp.repeat(put([1, 2]), [1.0, 2.0]), [1, 2, 2])
    with pytest.deprecated_call():
        assert_same(xp.rot90(put([[1, 2]]), 2.25), [[2, 1]])


def test_interp_of_nothing():
    assert_same(xp.interp(xp.zeros(0), xp.zeros(0), xp.zeros(0)), np.zeros(0))
    assert_same(xp.interp(xp.zeros((0, 2)), [], [], period=3), np.zeros((0, 2)))


def test_an_empty_result_can_be_written():
    empty = put(np.zeros((0, 4), np.float32)) + 1
    empty[...] = xp.ones(4)
    assert empty.flags.writeable


def test_variance_with_no_degree_of_freedom():
    x = put(np.float32([1, 2]))
    assert_same(xp.var(x, ddof=2), np.float32(INF))
    assert_same(xp.std(x, ddof=3, where=put([True, True])), np.float32(INF))
    assert_same(xp.var(x, correction=2), np.float32(NAN))
    assert_same(xp.nanvar(x, ddof=2), np.float32(NAN))


@pytest.mark.f64
def test_variance_about_a_wider_mean():
    x, centre = np.float32([1, 1]), np.float64([1 + 2**-30])
    assert_same(xp.var(put(x), mean=put(centre)), 2.0**-60)
    assert_same(xp.var(put(np.uint8([1])), mean=put(x[:1])), 0.0)
    assert_same(xp.var(put(x), mean=0.5), np.float32(0.25))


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


def test_top_k_of_a_flattened_or_an_empty_array():
    assert [part.tolist() for part in xp.top_k(put([[4, 1], [9, 2]]), 1, axis=None)] == [[9], [2]]
    assert [part.shape for part in xp.top_k(xp.zeros((0, 3)), 2)] == [(0, 2), (0, 2)]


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


def test_as_strided_takes_check_bounds():
    x = xp.arange(6, dtype=xp.int32)
    assert_same(as_strided(x, (3,), (8,), check_bounds=True), np.int32([0, 2, 4]))


def test_fortran_order_is_kept():
    x = xp.ones((3, 4), order="F")
    padded = [xp.pad(x, 1, mode) for mode in ("constant", "edge", "linear_ramp", "maximum")]
    for result in (*padded, xp.delete(x, 1, 1), xp.insert(x, [0, 2], 5, 0)):
        assert result.flags.f_contiguous


def test_series_in_several_variables():
    c, x, y = np.arange(12.0).reshape(2, 3, 2), np.array([0.5, 2]), np.array([-1.0, 3])
    theirs = np.polynomial.polynomial
    assert_close(polynomial.polyvalnd((put(x), y), c), theirs.polyval2d(x, y, c))
    assert_close(polynomial.polyval2d(put(x), y, c), theirs.polyval2d(x, y, c))
    assert_close(polynomial.polyval3d(put(x), y, x, c), theirs.polyval3d(x, y, x, c))
    for roots in ([], [1, 2, -3], [1j, -1j]):
        assert_close(polynomial.polyfromroots(roots), theirs.polyfromroots(roots))


def test_coefficients_change_only_in_place():
    p = xp.poly1d([1, 2])
    p.coeffs += 1
    p.c *= 2
    assert_same(pickle.loads(pickle.dumps(p)).coeffs, [4, 6])
    with pytest.raises(AttributeError, match="in place"):
        p.coeffs = xp.zeros(2)


def single_values(m):
    x, number = m.asarray([1.0, 2.0, 4.0]), m.asarray([2.0])[0]
    return [
        m.average(x, returned=True)[1],
        m.corrcoef(x),
        m.cov(x),
        m.quantile(x, 0.5),
        m.nanquantile(x, 0.5),
        m.median(number, keepdims=True),
        m.interp(number, [0], [1j]),
        m.digitize(number, x),
        m.isin(number, x),
        m.unique_inverse(number).inverse_indices,
        m.lexsort(x),
        m.minmax(x)[0] if m is xp else x.min(),
        m.pad(number, 1),
        m.i0(number),
        m.copy(number),
        m.tile(number, ()),
        m.imag(number),
        m.choose(x.argmin(), x),
        m.nan_to_num(m.asarray(1j)),
        m.poly([]),
        m.poly1d(x)[5],
        m.polyfit(x, x, 1, full=True)[4],
    ]


def test_single_values_are_scalars_or_arrays_as_in_numpy():
    assert list(map(xp.isscalar, single_values(xp))) == list(map(np.isscalar, single_values(np)))


def test_the_parts_of_one_complex_value_are_written():
    for z in (put(np.complex64(complex(NAN, 2))), put(np.complex64([complex(NAN, 2)]))[0]):
        assert_same(xp.nan_to_num(z), np.complex64(2j))
    assert_same(xp.interp(0.5, [0, 1], [0, 2 + 4j]), 1 + 2j)


REFUSALS = [
    (TypeError, "nanmean", lambda: xp.nanmean(put([0.5, NAN]), dtype=int)),
    (TypeError, "nanvar", lambda: xp.nanvar(put([0.5, NAN]), dtype=bool)),
    (TypeError, "nanstd", lambda: xp.nanstd(put([0.5, NAN]), out=put(0))),
    (TypeError, "quantile", lambda: xp.quantile(put([1, 2]), 0.5, out=put(0))),
    (TypeError, "quantile", lambda: xp.quantile(put([True]), 0.5)),
    (ValueError, "quantile", lambda: xp.quantile(put([1, 2]), [0, 1], out=xp.zeros(3))),
    (ValueError, "var", lambda: xp.var(put([1, 2]), ddof=1, correction=0)),
    (ValueError, "nanstd", lambda: xp.nanstd(put([1, 2]), ddof=1, correction=0)),
    (np.linalg.LinAlgError, "polyfit", lambda: xp.polyfit(put([0, NAN, 3]), [0, 1, 2], 1)),
    (np.linalg.LinAlgError, "polyfit", lambda: xp.polyfit([0, 1], [0, 1], 1, w=put([1, INF]))),
    (TypeError, "unwrap", lambda: xp.unwrap(put(np.uint16([355, 12])), period=360)),
    (ValueError, "sorter", lambda: xp.searchsorted(put([8, 2, 5]), 5, sorter=[1, -1, 0])),
    (ValueError, "digitize", lambda: xp.digitize(1, put([0, NAN, 2]))),
    (ValueError, "histogram", lambda: xp.histogram([1], put([0, NAN, 2]))),
    (TypeError, "gradient", lambda: xp.gradient(put([1.0, 2]), 1j)),
    (ValueError, "isin", lambda: xp.isin(put([1.0]), [1.0], kind="table")),
    (ValueError, "partition", lambda: xp.partition(put([2, 1]), True)),
    (ValueError, "top_k", lambda: xp.top_k(put([2, 1]), 3)),
    (ValueError, "top_k", lambda: xp.top_k(put([2, 1]), -1)),
    (ValueError, "top_k", lambda: xp.top_k(put([2, 1]), 1, mode="most")),
    (TypeError, "minmax", lambda: xp.minmax(put([2, 1]), out=put(0))),
    (ValueError, "minmax", lambda: xp.minmax(xp.zeros(0))),
    (ValueError, "convolve", lambda: xp.convolve([1], [1], 3)),
    (ValueError, "interp", lambda: xp.interp([1], [], [])),
    (TypeError, "gradient", lambda: xp.gradient(xp.ones((2, 2)), [0, 1])),
    (OverflowError, "pad", lambda: xp.pad(put(np.int8([1])), 1, constant_values=300)),
    (ValueError, "pad", lambda: xp.pad(put([1]), 1, constant_values=NAN)),
    (ValueError, "pad", lambda: xp.pad(put([1]), 0, "maximum", stat_length=0)),
    (ValueError, "pad", lambda: xp.pad(put([1]), 1, "empty", constant_values=3)),
    (ValueError, "unravel_index", lambda: xp.unravel_index([0], ())),
    (ValueError, "bounds", lambda: as_strided(put([1]), (2,), (8,), check_bounds=False)),
]


def test_refusals():
    for kind, words, call in REFUSALS:
        with pytest.raises(kind, match=words):
            call()
