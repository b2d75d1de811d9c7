"""Running sums and products, and differences."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes
from numpy_cases import Host, case, table
from support import (
    COMPLEXES,
    DTYPES,
    FLOATS,
    LAYOUTS,
    assert_close,
    assert_same,
    put,
    sample,
)

import xgpu as xp
from xgpu import ext


@pytest.mark.parametrize("dtype", DTYPES)
def test_sum_of_every_dtype(dtype):
    a = sample((3, 700), dtype, small=np.dtype(dtype).kind in "fc")
    assert_same(xp.cumulative_sum(put(a), axis=1), np.cumsum(a, 1))


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", *FLOATS, *COMPLEXES])
def test_product_of_each_kind(dtype):
    units = np.array([1, -1, 1j, 1] if np.dtype(dtype).kind == "c" else [1, -1, 1, 1])
    a = units[np.random.default_rng(0).integers(0, 4, (2, 300))].astype(dtype)
    a[:, ::40] = 3
    assert_same(
        xp.cumulative_prod(put(a), axis=1, dtype=a.dtype, include_initial=True),
        np.cumulative_prod(a, axis=1, dtype=a.dtype, include_initial=True),
    )


@given(array_shapes(min_side=0, max_side=21), st.sampled_from(LAYOUTS), st.booleans(), st.data())
def test_any_axis_and_layout(shape, layout, initial, data):
    axis = data.draw(st.integers(-len(shape), len(shape) - 1))
    a = sample(shape, "float32", small=True)
    assert_same(
        xp.cumulative_sum(put(a, layout), axis=axis, include_initial=initial),
        np.cumulative_sum(a, axis=axis, include_initial=initial),
    )


@pytest.mark.parametrize(
    ("shape", "axis"),
    [
        *[((n,), 0) for n in (3071, 4097, 8193, 33 * 4096, 33 * 4096 + 1)],
        ((2, 33 * 3840 + 1), 1),
        ((5, 9004), 1),
        ((512, 8196), 1),
        ((70_001, 3), 1),
        ((70_001, 3), 0),
        ((3, 70_001), 0),
        ((5, 9001), 1),
        ((3, 1000, 16), 1),
        ((3, 1000, 17), 1),
        ((66_000, 64), 0),
        ((2001, 101), 0),
    ],
)
def test_across_workgroups(shape, axis):
    a = sample(shape, "float32", small=True)
    assert_same(xp.cumulative_sum(put(a), axis=axis), np.cumsum(a, axis))


def test_long_integer_line_wraps():
    a = sample(20_001, "int64")
    assert_same(xp.cumulative_sum(put(a), include_initial=True), np.r_[0, np.cumsum(a)])


def test_long_float32_line_does_not_drift():
    a = np.full(3_000_001, 0.3, "float32")
    assert_close(xp.cumulative_sum(put(a)), np.cumsum(a, dtype="float64"), eps=8, dtype="float32")


@pytest.mark.parametrize("shape", [(300_000,), (9000, 33)])
def test_sums_of_weights_never_decrease(shape):
    weights = np.maximum(sample(shape, "float32"), 0) ** 8
    steps = np.diff(ext.gather(xp.cumulative_sum(put(weights), axis=0)), axis=0)
    assert steps.min() == 0
    assert not steps[weights[1:] == 0].any()


def test_special_values_reach_only_what_follows():
    a = np.full(9000, -0.0, "float32")
    a[[5000, 8000]] = np.inf, -np.inf
    result = xp.cumulative_sum(put(a))
    with np.errstate(invalid="ignore"):
        assert_same(result, np.cumsum(a))
    assert np.signbit(ext.gather(result)[:5000]).all()


def test_later_factors_may_overflow_among_themselves():
    a = np.arange(9000, dtype="float32")
    assert_same(xp.cumulative_prod(put(a)), np.zeros_like(a))
    a = np.ones(9000, "float32")
    a[0], a[8000:8002] = 2.0**-120, 2.0**110
    assert_same(xp.cumulative_prod(put(a)), np.cumprod(a))
    assert_same(
        xp.cumulative_prod(put(np.full(200, -2, "float32")))[-2:], np.float32([-np.inf, np.inf])
    )


@pytest.mark.parametrize("n", [0, 1, 3, 12])
def test_diff(n):
    a = sample((4, 6), "int32")
    assert_same(xp.diff(put(a), n=n), np.diff(a, n))
    assert_same(xp.diff(put(a > 0), n=n, axis=0), np.diff(a > 0, n, 0))


def test_diff_with_edges():
    a = sample((4, 6), "int32")
    assert_same(
        xp.diff(put(a), axis=0, n=2, prepend=5, append=put(a[:2])), np.diff(a, 2, 0, 5, a[:2])
    )


def test_errors():
    x = xp.ones((2, 3))
    with pytest.raises(ValueError, match=r"cumulative_sum: .*\(2, 3\) needs an axis"):
        xp.cumulative_sum(x)
    with pytest.raises(np.exceptions.AxisError, match="cumulative_prod"):
        xp.cumulative_prod(x, axis=2)
    with pytest.raises(ValueError, match="diff: n must not be negative, not -1"):
        xp.diff(x, n=-1)
    with pytest.raises(ValueError, match=r"diff: append of shape \(3, 3\)"):
        xp.diff(x, append=xp.ones((3, 3)))


A = sample((4, 5), "float32")
V = sample(5, "float32", 1)
N = sample((4, 5), "int32", small=True)
Z = sample((4, 5), "complex64")
ROW, COLUMN = np.zeros(5, "float32"), np.zeros(4, "float32")


def near(*cases):
    return [one.close(16, 1) for one in cases]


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


@pytest.mark.parametrize("edge_order", [1, 2])
def test_gradient(edge_order):
    values, coordinates = sample((3, 5), "float32"), np.array([0, 1, 1.5, 3.5, 4], np.float32)
    got = xp.gradient(put(values), 0.5, coordinates, edge_order=edge_order)
    expected = np.gradient(values, 0.5, coordinates, edge_order=edge_order)
    for slope, reference in zip(got, expected, strict=True):
        assert_close(slope, reference, eps=16, scale=4)


@pytest.mark.usefixtures("place")
def test_unwrap_takes_steps_in_the_dtype_of_its_result():
    degrees = put(np.uint16([340, 355, 12, 40, 25]))
    assert_same(xp.unwrap(degrees, period=360.0), [340.0, 355, 372, 400, 385])
    assert_same(xp.unwrap(degrees, period=np.int16(360)), np.int32([340, 355, 372, 400, 385]))
    assert_same(xp.unwrap(put(np.int8([-100, 100])), period=360.0), [-100.0, -260])
    assert_same(xp.unwrap(put([True, False]), period=2), [1, 0])
    assert_same(
        xp.unwrap(put(np.float32([0, 3])), np.float64(3 + 1e-8), period=4), np.float32([0, -1])
    )


@pytest.mark.usefixtures("place")
def test_unwrap_with_a_period_for_each_line():
    x = put(np.int32([[1, 1], [100, 100]]))
    assert_same(xp.unwrap(x, axis=0, period=put(np.int32([3, 4]))), np.int32([[1, 1], [1, 0]]))


@pytest.mark.usefixtures("place")
def test_diff_of_order_zero():
    x, end = put([3, 8]), put([1])
    assert xp.diff(x, n=0) is x
    assert xp.diff(x, n=0, prepend=0, append=[1]) is x
    assert np.diff(x, n=0, append=end) is x
    assert xp.diff([3, 8], n=0) + [1] == [3, 8, 1]  # noqa: RUF005
    # The standard fixes the length of this one.
    assert_same(xp.diff(x, n=0, append=end), [3, 8, 1])


@pytest.mark.usefixtures("place")
def test_gradient_over_large_integer_coordinates():
    elapsed = np.int64([0, 1, 3, 6])
    for coordinates in (2**60 + elapsed, (2**60 + elapsed).astype(np.uint64), elapsed.astype("i1")):
        x, f = put(coordinates), put(elapsed.astype(np.float32))
        assert_same(xp.gradient(f, x), np.ones(4, np.float32))
        assert_same(xp.gradient(f[::-1], x[::-1]), np.ones(4, np.float32))
    wide = put(np.int8([-100, 100]))
    assert_close(xp.gradient(put(np.float32([0, 400])), wide), np.float32([2, 2]))


@pytest.mark.usefixtures("place")
def test_gradient_with_a_complex_step():
    assert_close(xp.gradient(put(np.complex64([0, 2j, 4j])), 1j), np.complex64([2, 2, 2]))
