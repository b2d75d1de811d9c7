"""The filters and the morphology of `xgpu.scipy.ndimage`, against SciPy's."""

import numpy as np
import pytest
import scipy.ndimage
from size_cases import bindings
from support import assert_close, assert_same, narrowed, put, sample

import xgpu as xp
from xgpu import ext
from xgpu.scipy import ndimage

MODES = ["reflect", "constant", "nearest", "mirror", "wrap"]
HOLED = np.array([[0, 1, 1, 0], [1, 1, 0, 1], [1, 0, 0, 1]], bool)
DISC = np.hypot(*np.ogrid[-7:8, -7:8]) <= 7


def check(name, values, *arguments, layout="contiguous", exact=True, **options):
    """Sums of floats are held to a few roundings of the greatest result; all else is exact."""
    values = values.astype(narrowed(values.dtype))
    expected = getattr(scipy.ndimage, name)(values, *arguments, **options)
    got = getattr(ndimage, name)(put(values, layout), *arguments, **options)
    if exact or expected.dtype.kind not in "fc":
        assert_same(got, expected)
    else:
        assert_close(got, expected, 16, np.abs(expected[np.isfinite(expected)]).max())


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("shape", [(19, 24), (1, 2)])
def test_borders(mode, shape):
    x, border = sample(shape, "float32"), {"mode": mode, "cval": 1.5}
    check("correlate1d", x, sample(8, float), 0, origin=-3, exact=False, **border)
    check("convolve", x, sample((3, 4), float), origin=(1, -2), exact=False, **border)
    check("correlate", x, sample((7, 8) if x.size > 2 else (1, 1), float), exact=False, **border)
    check("uniform_filter", x, (9, 12), origin=(2, -6), exact=False, **border)
    check("maximum_filter", x, (9, 12), origin=(-4, 5), **border)
    check("median_filter", x, footprint=HOLED, origin=(-1, 1), **border)


@pytest.mark.parametrize("dtype", ["uint8", "int32"])
def test_integers_round_as_in_scipy(dtype):
    """Sums over a flat region land on either side of a whole number."""
    x = np.repeat(np.arange(0, 250, 5), 40).reshape(-1, 4).astype(dtype)
    check("gaussian_filter", x, 1.1)
    check("gaussian_filter1d", x, 0.9, 0, order=1)
    check("correlate1d", x, np.full(6, 1 / 6), 0)
    check("correlate", x, np.full((3, 3), 1 / 9))
    check("correlate", x, np.full((17, 3), 1 / 51))
    check("uniform_filter", x, 3)
    check("uniform_filter1d", x, 3, mode="constant", cval=0.5)


@pytest.mark.parametrize("size", [1, 2, 7, 8, 64, 65, 600, 5000])
def test_long_windows(size):
    x = sample((2, 700, 3), "int16")
    check("minimum_filter1d", x, size, 1, origin=(size - 1) // 2)
    check("uniform_filter1d", x, size, 1, mode="wrap", origin=-(size // 2))


@pytest.mark.parametrize(("mode", "padding"), [("reflect", "symmetric"), ("mirror", "reflect")])
@pytest.mark.parametrize("size", [6, 17])
def test_windows_far_wider_than_the_image(place, mode, padding, size):
    """SciPy's own results are wrong for these."""
    x = sample(3 if size == 6 else 2, "float32")
    padded = np.pad(x, (size // 2, (size - 1) // 2), padding)
    windows = np.lib.stride_tricks.sliding_window_view(padded, size)
    assert_same(ndimage.correlate(xp.asarray(x), np.eye(size)[0], mode=mode), windows[:, 0])
    median = ndimage.median_filter(xp.asarray(x), size, mode=mode)
    assert_same(median, np.sort(windows)[:, size // 2])


def test_windows_too_long_for_one_thread():
    x = sample((3, 5), "float32", small=True)
    check("correlate1d", x, sample(70_001, float, small=True), mode="wrap")
    check("correlate", x, sample((300, 230), float, small=True), mode="wrap")
    check("median_filter", sample((3, 5), "float32"), 70, mode="wrap")


@pytest.mark.parametrize("dtype", ["bool", "int8", "float32", "float64"])
def test_ranks(dtype):
    x = sample((14, 17), dtype)
    check("median_filter", x, 3)
    check("percentile_filter", x, 30, footprint=DISC)
    check("rank_filter", x, -1, footprint=DISC)


@pytest.mark.parametrize("mode", MODES)
def test_extremes_under_large_footprints(mode):
    x, options = sample((9, 3, 80), "float32"), {"mode": mode, "cval": -2.5, "axes": (0, 2)}
    wedge = np.arange(90) < np.array([[1], [5], [17], [70]])
    check("minimum_filter", x, footprint=wedge, origin=(1, -20), **options)
    check("minimum_filter", x, footprint=sample((12, 9), "bool"), **options)


def test_every_rank_of_a_network():
    x = sample((9, 9), "int32")
    for rank in range(6):
        check("rank_filter", x, rank, (2, 3))


def test_wide_integers_keep_every_bit():
    x = sample(50, "int64")
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(x, 2, "wrap"), 5)
    assert_same(ndimage.median_filter(put(x), 5, mode="wrap"), np.sort(windows)[:, 2])
    assert_same(ndimage.maximum_filter(put(x), 5, mode="wrap"), windows.max(axis=1))


def test_a_constant_that_the_image_cannot_hold():
    x, border = sample((6, 7), "uint8"), {"mode": "constant", "cval": -2.5, "output": np.int16}
    check("minimum_filter", x, 3, **border)
    check("median_filter", x, 3, **border)


def test_smoothing_the_greatest_floats():
    check("gaussian_filter", np.full((4, 9), -3e38, "float32"), 1, exact=False)


def test_new_shapes_share_a_plan():
    for n in range(20, 44):
        x = sample((n, n + 3), "float32")
        check("gaussian_filter", x, n / 20, exact=False)
        check("correlate", x, sample((2, n // 4), float), exact=False)
        check("minimum_filter", x, (n - 10, 3 * n))
        check("median_filter", x, 3)
        check("maximum_filter", x, footprint=DISC)


def test_images_that_span_several_buffers():
    with bindings(8, 4096):
        x = sample((70, 68), "float32")
        check("gaussian_filter", x, 1, exact=False)
        check("white_tophat", x, (9, 5))
        check("median_filter", x, 3)
        check("minimum_filter", x[:30], footprint=DISC)
        check("binary_dilation", sample((130, 131), "bool"))


def test_nan_stays_within_its_windows():
    x = sample(40, "float32")
    x[9] = np.nan
    for name in ["uniform_filter", "minimum_filter", "maximum_filter"]:
        assert_same(xp.isnan(getattr(ndimage, name)(put(x), 9)), abs(np.arange(40) - 9) <= 4)
    check("correlate", x, [1.0, 0, 2], exact=False)


@pytest.mark.parametrize("layout", ["transposed", "reversed", "strided", "offset"])
def test_views_and_axes(layout):
    x = sample((4, 5, 3, 6), "float32")
    check("gaussian_filter", x, (1, 2), axes=(3, 1), layout=layout, exact=False)
    check("correlate", x, sample((2, 3), float), axes=(0, 2), layout=layout, exact=False)
    check("median_filter", x, (2, 3), axes=(-1, 0), origin=(1, 0), layout=layout)


@pytest.mark.parametrize("name", ["sobel", "prewitt", "laplace"])
def test_differences(name):
    check(name, sample((5, 6, 7), "uint8"), mode=["wrap", "constant", "mirror"], cval=3)
    check(name, sample((5, 6), "uint32", small=True))
    check(name, sample((5, 6), "bool"))


@pytest.mark.parametrize("name", ["gaussian_laplace", "gaussian_gradient_magnitude"])
@pytest.mark.parametrize("axes", [None, (0, 2), (2, 0)])
def test_gaussian_derivatives(name, axes):
    sigma = (1, 2) if axes and name == "gaussian_laplace" else 1.5
    check(name, sample((5, 6, 7), "float32"), sigma, axes=axes, exact=False)


def test_derivatives_of_the_user():
    x = sample((6, 7), "float32")
    got = ndimage.generic_gradient_magnitude(put(x), ndimage.sobel)
    assert_close(got, scipy.ndimage.generic_gradient_magnitude(x, scipy.ndimage.sobel), 16, 1)

    def writes_only(x, axis, output, mode, cval, scale):
        output[...] = x * scale * (axis + 1)

    assert_close(ndimage.generic_laplace(put(x), writes_only, extra_arguments=[2]), 6 * x)


def test_complex():
    z, weights = sample((6, 7), "complex64"), sample((2, 3), complex)
    check("correlate", z, weights, mode="constant", cval=1 - 2j, exact=False)
    check("convolve1d", z.real, weights[0], exact=False)
    check("uniform_filter", z, 3, exact=False)


def test_weights_on_the_device_are_not_read():
    x, weights = sample((6, 7), "float32"), sample((3, 2), "float32")
    on_device = put(x), put(weights)
    with ext.record() as counts:
        got = ndimage.convolve(*on_device)
    assert counts.bytes_downloaded == 0
    assert_close(got, scipy.ndimage.convolve(x, weights), 16, 1)


@pytest.mark.parametrize("name", ["gaussian", "uniform", "ellipsoid", "shift"])
@pytest.mark.parametrize("shape", [(9,), (6, 7), (5, 1, 8)])
def test_fourier(name, shape):
    z, widths = sample(shape, "complex64"), [2.5, 1, 0.7][: len(shape)]
    check(f"fourier_{name}", z, widths, exact=False)
    check(f"fourier_{name}", z.real, widths, 2 * shape[0] - 1, 0, np.complex64, exact=False)


def test_output():
    values = sample((6, 7), "float32")
    x, host = put(values), np.empty((6, 7), np.int16)
    assert ndimage.maximum_filter(x * 9, 4, output=host) is host
    np.testing.assert_array_equal(host, scipy.ndimage.maximum_filter(values * 9, 4, output="i2"))
    ndimage.gaussian_filter(x, 0)[...] = 0
    assert ndimage.median_filter(x, 3, output=x) is x
    assert_same(x, scipy.ndimage.median_filter(values, 3))


@pytest.mark.parametrize("shape", [(), (0, 3)])
def test_no_axes_or_no_elements(shape):
    x = sample(shape, "float32")
    check("gaussian_filter", x, 1)
    check("median_filter", x, 3)
    check("correlate", x, np.full((1,) * x.ndim, 2.0))
    check("binary_dilation", x)


@pytest.mark.parametrize(
    "name",
    [
        "grey_erosion",
        "grey_dilation",
        "grey_opening",
        "grey_closing",
        "morphological_gradient",
        "morphological_laplace",
        "white_tophat",
        "black_tophat",
    ],
)
def test_grey_morphology(name):
    x = sample((12, 13), "uint8")
    check(name, x, (4, 9), origin=(1, -2))
    check(name, x, footprint=HOLED, mode="constant", cval=7)
    check(name, x, footprint=HOLED, structure=sample((3, 4), float) * 9, origin=(0, 1))


@pytest.mark.parametrize("name", ["white_tophat", "black_tophat"])
def test_heights_on_bools(name):
    check(name, sample((9, 8), "bool"), structure=np.ones((2, 2)))


@pytest.mark.parametrize("name", ["erosion", "dilation", "opening", "closing"])
@pytest.mark.parametrize("border", [0, 1])
def test_binary_morphology(name, border):
    x = scipy.ndimage.uniform_filter(sample((30, 33), "float32"), 7) > 0
    mask, options = sample(x.shape, "float32", 1) > -1, {"border_value": border}
    check(f"binary_{name}", x, iterations=2, **options)
    check(f"binary_{name}", x, np.ones((2, 3)), 3, origin=(0, 1), **options)
    check(f"binary_{name}", x, HOLED, 2, origin=(-1, 1), mask=mask, **options)
    check(f"binary_{name}", x, iterations=0, mask=mask, **options)


@pytest.mark.parametrize(
    "structure", [None, np.ones((3, 3)), np.eye(3), [[0, 1, 0], [0, 1, 1], [0, 0, 0]], HOLED | True]
)
def test_propagation(structure):
    mask, seeds = sample((20, 23), "bool"), sample((20, 23), "float32", 1) > 2
    check("binary_fill_holes", mask, structure)
    check("binary_propagation", seeds, structure, mask)
    check("binary_propagation", seeds, structure, mask, border_value=1)
    check("binary_propagation", seeds, structure)


def test_holes_of_each_slice():
    check("binary_fill_holes", sample((9, 3, 10), "float32") > -0.5, axes=(0, 2))


def test_hit_or_miss():
    x = sample((30, 31), "bool")
    check("binary_hit_or_miss", x, [[1, 0], [1, 1]])
    check("binary_hit_or_miss", x, [[1, 1]], [[1], [0], [1]], origin2=(1, 0))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("correlate1d", {"weights": []}),
        ("correlate1d", {"weights": [1, 2], "origin": 1}),
        ("convolve", {"weights": [1, 2]}),
        ("gaussian_filter", {"sigma": 1, "mode": "edge"}),
        ("gaussian_filter", {"sigma": (1, 2, 3)}),
        ("gaussian_filter", {"sigma": 1, "order": -1}),
        ("gaussian_filter", {"sigma": 1, "radius": 1.5}),
        ("uniform_filter1d", {"size": 0}),
        ("uniform_filter", {"axes": (0, -2)}),
        ("uniform_filter", {"output": np.empty(3)}),
        ("minimum_filter", {}),
        ("minimum_filter", {"footprint": np.zeros((2, 2))}),
        ("median_filter", {"size": 3, "mode": ["wrap"] * 2}),
        ("rank_filter", {"rank": 9, "size": 3}),
        ("percentile_filter", {"percentile": 101, "size": 3}),
        ("grey_dilation", {}),
        ("binary_erosion", {"iterations": 1.5}),
        ("binary_erosion", {"mask": np.ones(3)}),
    ],
)
def test_errors_are_scipys(name, options):
    x = sample((4, 5), "float32")
    with pytest.raises((RuntimeError, ValueError, TypeError)) as theirs:
        getattr(scipy.ndimage, name)(x, **options)
    with pytest.raises(theirs.type):
        getattr(ndimage, name)(put(x), **options)
