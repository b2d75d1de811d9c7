"""The splines and the interpolation of `xgpu.scipy.ndimage`, against SciPy's."""

import numpy as np
import pytest
import scipy.ndimage

import xgpu as xp
from tests.support import assert_close, assert_same, narrowed, put, sample
from xgpu.scipy import ndimage

MODES = ["constant", "nearest", "mirror", "reflect", "wrap", "grid-constant", "grid-wrap"]


def check(name, values, *arguments, layout="contiguous", **options):
    values = values.astype(narrowed(values.dtype))
    expected = getattr(scipy.ndimage, name)(values, *arguments, **options)
    got = getattr(ndimage, name)(put(values, layout), *arguments, **options)
    if expected.dtype.kind in "fc":
        expected = expected.astype(narrowed(expected.dtype))
        assert_close(got, expected, 32, np.abs(expected[np.isfinite(expected)]).max())
    else:
        assert_same(got, expected)


@pytest.mark.parametrize(("mode", "order"), [*zip(MODES * 2, [0, 1, 2, 3, 4, 5] * 2, strict=False)])
def test_far_beyond_the_borders(mode, order):
    at = np.arange(-100, 100, 0.125, np.float32)[None]
    for n in (1, 2, 5, 40):
        check("map_coordinates", sample(n, "float32"), at, order=order, mode=mode, cval=2)


@pytest.mark.parametrize("mode", ["mirror", "reflect", "grid-wrap"])
def test_prefilter(place, mode):
    check("spline_filter", sample((33, 4, 70), float), 5, mode=mode, layout="transposed")
    check("spline_filter1d", sample((40, 3), "float32"), 3, 0, np.float32, mode)


def test_a_large_float32_image():
    check("rotate", sample((130, 131), "float32"), 20)


def test_nan_spoils_its_line_of_coefficients():
    x = sample((3, 200), "float32")
    x[1, 0] = np.nan
    check("spline_filter1d", x, output=np.float32)


def test_affine_maps(place):
    x = sample((9, 3, 12), "float32")
    check("rotate", x, 31, (2, 0), order=1, layout="reversed")
    check("rotate", x[:, 0], 90, order=0)
    check("shift", x[0], (0.5, -2.25), order=1, mode="nearest", layout="strided")
    check("zoom", x[0], (2, 0.7), order=1, mode="nearest", grid_mode=True)
    check("affine_transform", x[0], [[0.5, 0.25, 1], [-1, 2, 0], [0, 0, 1]], order=1)
    check("affine_transform", x[0], [[0.5], [1]], 0.25, (7,), order=1)
    check("shift", sample(9, "complex64"), 1.5, order=1, cval=1 + 2j)


@pytest.mark.f64
def test_integers_round_and_saturate(place):
    x = np.random.default_rng(0).integers(0, 256, (21, 30)).astype(np.uint8)
    check("rotate", x, 60, order=1)
    check("zoom", x, 1.7, order=1)
    check("shift", x.astype(np.int16) - 128, 0.5, order=1)
    check("shift", (x[0] > 128) * np.uint8(255), 0.3)


def test_positions_that_are_not_finite():
    at = np.array([[np.nan, np.inf, -np.inf, 1e15, 1]], np.float32)
    for mode in ("constant", "nearest"):
        check("map_coordinates", sample(5, "float32"), at, order=1, mode=mode, cval=9)


def test_output_may_be_the_input(place):
    values = sample((6, 7), "float32")
    x = put(values)
    assert ndimage.shift(x, (1, -2), x, order=0) is x
    assert_same(x, scipy.ndimage.shift(values, (1, -2), order=0))


@pytest.mark.parametrize(
    ("name", "arguments", "error", "message"),
    [
        ("shift", (1, None, 6), RuntimeError, "order"),
        ("shift", (1, None, 1, "edge"), RuntimeError, "mode"),
        ("zoom", ((1, 2, 3),), RuntimeError, "length"),
        ("zoom", (-1,), ValueError, "negative"),
        ("rotate", (10, (0, 2)), ValueError, "plane"),
        ("map_coordinates", ([[0.0]],), RuntimeError, "shape"),
        ("affine_transform", (np.ones((3, 3)),), ValueError, "bottom row"),
    ],
)
def test_errors(name, arguments, error, message):
    with pytest.raises(error, match=message):
        getattr(ndimage, name)(xp.zeros((4, 5)), *arguments)
