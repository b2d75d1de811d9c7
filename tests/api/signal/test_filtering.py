"""Convolution of lines, interpolation and windows."""

import numpy as np
import pytest
from numpy_cases import case, table
from support import FLOATS, assert_close, assert_same, put, sample

import xgpu as xp
from xgpu._api.signal import filtering
from xgpu._primitives.product import sliding

V, TAPS = sample(9, "float32", small=True), np.float32([1, -2, 3, 5])
Z = sample(9, "complex64", small=True)
MODES = ("full", "same", "valid")


test_convolution = table(
    [
        case(name, *pair, mode)
        for name in ("convolve", "correlate")
        for pair in [(V, TAPS), (TAPS, V), (TAPS[1:], V), (TAPS, V[:4])]
        for mode in MODES
    ],
    case("correlate", TAPS, Z, "same"),
    case("convolve", V.astype("int8") * 40, TAPS.astype("int8")),
    case("convolve", V > 0, TAPS > 2),
    case("convolve", V + 4, np.float32([np.inf, 1, 1, 2])),
    case("convolve", V, np.float32(2)),
    case("convolve", V, V[:0]).raises(),
    case("convolve", V, TAPS, "wide").raises(),
    case("correlate", V.reshape(3, 3), TAPS).raises(),
)


KNOTS, HEIGHTS = np.float32([0, 1, 1, 2.5, 4]), np.float32([3, -1, 2, 2, 7])
AT = np.float32([[-1, 0, 0.25, 1, 2], [2.5, 3.3, 4, 9, np.nan]])


test_interp = table(
    case("interp", AT, KNOTS, HEIGHTS).close(4, 1),
    case("interp", AT, KNOTS, HEIGHTS, -5, np.nan).close(4, 1),
    case("interp", 0.5, KNOTS, HEIGHTS).close(),
    case("interp", AT, KNOTS, np.float32([np.inf, np.inf, 1, -np.inf, 0])),
    case("interp", AT[0], KNOTS, Z[:5], right=1j).close(4, 1),
    case("interp", AT[0], KNOTS[1:2], HEIGHTS[:1], left=8),
    case("interp", np.arange(-1, 4), np.arange(0, 6, 2), np.arange(3)),
    case("interp", AT[0], np.float32([4, -0.5, 2]), HEIGHTS[:3], period=3).close(8, 1),
    case("interp", AT, KNOTS, HEIGHTS[1:]).raises(),
    case("interp", AT, KNOTS[:0], HEIGHTS[:0]).raises(),
    case("interp", AT, KNOTS, HEIGHTS, period=0).raises(),
)


test_windows = table(
    [
        case(name, count).close(4, 1)
        for name in ("bartlett", "blackman", "hamming", "hanning")
        for count in (-1, 0, 1, 8)
    ],
    [case("kaiser", *arguments).close(32) for arguments in [(8, 14), (8, 0), (1, 5), (0, 5)]],
)


@pytest.mark.parametrize(
    ("direct_up_to", "dtype"), [(99, "float32"), (9, "float32"), (9, "complex64")]
)
def test_long_convolutions_go_by_blocks(monkeypatch, direct_up_to, dtype):
    monkeypatch.setattr(filtering, "_MIN_BLOCKED_TERMS", 0)
    monkeypatch.setattr(filtering, "_MAX_DIRECT_TAPS", direct_up_to)
    monkeypatch.setattr(filtering, "emulates", lambda *_: True)
    a, v = sample(700, dtype, small=True), sample(50, dtype, 1, small=True)
    with monkeypatch.context() as without:
        without.setattr(filtering, "sliding_sums", None)
        for mode in MODES:
            got, expected = xp.convolve(put(a), put(v), mode), np.convolve(a, v, mode)
            if direct_up_to > v.size:
                assert_same(got, expected)
            else:
                assert_close(got, expected, 4, abs(expected).max())
    if dtype == "float32":
        a[300] = np.nan
        assert_same(xp.convolve(put(a), put(v)), np.convolve(a, v))


@pytest.mark.parametrize("dtype", ["float32", "complex64", "int8", "int64", "bool"])
def test_convolutions_in_tiles(monkeypatch, dtype):
    monkeypatch.setattr(sliding, "_by_reduction", None)
    # The first has many tiles, each over all the taps. The second splits them.
    for n, m in (800_001, 6), (7001, 771):
        a, v = sample(n, dtype, small=True), sample(m, dtype, 1, small=True)
        for mode in MODES if m > 6 else MODES[:1]:
            assert_same(xp.convolve(put(a, "offset"), put(v), mode), np.convolve(a, v, mode))


def test_what_is_not_finite_stays_in_its_own_windows_of_a_tile(monkeypatch):
    monkeypatch.setattr(sliding, "TARGET_GROUPS", 1)
    a, v = abs(sample(9000, "float32", small=True)) + 1, sample(601, "float32", 1, small=True)
    a[4000] = np.nan
    assert_same(xp.convolve(put(a), put(v)), np.convolve(a, v))
    v[290] = np.inf
    assert_same(xp.convolve(put(a), put(v)), np.convolve(a, v))


def test_more_terms_than_a_kernel_can_index_go_in_parts(monkeypatch):
    monkeypatch.setattr(sliding, "MAX_ELEMENTS", 20)
    assert_same(xp.convolve(put(V), put(TAPS)), np.convolve(V, TAPS))


INF, NAN = np.inf, np.nan


@pytest.mark.usefixtures("place")
@pytest.mark.parametrize("dtype", FLOATS)
def test_i0_is_finite_as_long_as_it_can_be(dtype):
    large, value = {"float32": (91, 1.3892714e38), "float64": (713, 6.705128263670996e307)}[dtype]
    x = put(np.array([large, -large, 1000, 1e30, INF, -INF, NAN], dtype))
    assert_close(xp.i0(x), np.array([value, value, INF, INF, INF, INF, NAN], dtype), 16)
    grid = np.arange(-30, 30, 0.25)
    assert_close(xp.i0(put(grid.astype(dtype))), np.i0(grid).astype(dtype), 16)


@pytest.mark.usefixtures("place")
def test_modes_by_number():
    a, v = put([1, 2, 3]), put([1, 1])
    for number, name in enumerate(("valid", "same", "full")):
        assert_same(xp.convolve(a, v, number), np.convolve([1, 2, 3], [1, 1], name))
        assert_same(xp.correlate(a, v, number), np.correlate([1, 2, 3], [1, 1], name))
    assert_same(xp.take(a, [4], mode=0), [3])
    assert_same(xp.take(a, [4], mode=1), [2])
    assert_same(xp.choose(put([2]), [5, 6], mode=1), [5])
    assert_same(xp.ravel_multi_index(([5], [5]), (3, 3), mode=(0, 1)), [8])


@pytest.mark.usefixtures("place")
def test_interp_of_nothing():
    assert_same(xp.interp(xp.zeros(0), xp.zeros(0), xp.zeros(0)), np.zeros(0))
    assert_same(xp.interp(xp.zeros((0, 2)), [], [], period=3), np.zeros((0, 2)))
