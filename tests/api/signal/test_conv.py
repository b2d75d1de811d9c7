import numpy as np
import pytest
from size_cases import bindings
from support import DEVICE, FLOATS, LAYOUTS, assert_close, assert_same, put, sample

import xgpu as xp
from xgpu import ext
from xgpu._primitives.product import convolution, winograd
from xgpu.ext.conv import col2im2d, conv2d, conv_act_grad, conv_bias_act, im2col2d

F32 = "float32"
# The shape of the images, the kernel size, the stride and the pad.
GEOMETRIES = [
    ((2, 3, 7, 6), 3, 1, 0),
    ((3, 2, 8, 9), (3, 2), (2, 3), (1, 2)),
    ((1, 2, 9, 9), 2, 4, 0),
    ((2, 1, 2, 3), (5, 7), 1, (3, 2)),
    ((2, 5, 4, 4), 1, 1, 2),
    ((1, 1, 1, 300), (1, 40), (9, 3), (0, 5)),
    ((0, 2, 4, 4), 3, 1, 1),
    ((2, 0, 4, 4), 3, 1, 1),
    ((2, 2, 0, 4), 2, 1, 1),
]
ACTIVATIONS = {
    "identity": (lambda z: z, np.ones_like),
    "relu": (lambda z: np.maximum(z, 0), lambda z: z > 0),
    "tanh": (np.tanh, lambda z: np.cosh(z) ** -2),
    "sigmoid": (lambda z: 1 / (1 + np.exp(-z)), lambda z: 0.25 * np.cosh(z / 2) ** -2),
}


@pytest.fixture(params=["gpu", "cpu"])
def device(request):
    with DEVICE if request.param == "gpu" else ext.Device("cpu", DEVICE.precision) as chosen:
        yield chosen


def windows(x, kernel, stride, pad):
    """[C, KH, KW, B, OH, OW], straight from the definition."""
    (kh, kw), (sh, sw), (ph, pw) = (np.broadcast_to(v, 2) for v in (kernel, stride, pad))
    batch, channels, height, width = x.shape
    places = (height + 2 * ph - kh) // sh + 1, (width + 2 * pw - kw) // sw + 1
    result = np.zeros((channels, kh, kw, batch, *places), x.dtype)
    for i, j, down, across in np.ndindex(kh, kw, *places):
        row, column = down * sh + i - ph, across * sw + j - pw
        if 0 <= row < height and 0 <= column < width:
            result[:, i, j, :, down, across] = x[:, :, row, column].T
    return result


def unfolded(x, *geometry):
    taps = windows(x, *geometry)
    return taps.reshape(np.prod(taps.shape[:3]), np.prod(taps.shape[3:]))


def folded(columns, shape, *geometry):
    """The adjoint: each entry is added to the pixel whose number it unfolds from."""
    size = np.prod(shape)
    sources = unfolded(np.arange(1, size + 1).reshape(shape), *geometry)
    sums = np.bincount(sources.ravel(), columns.ravel(), size + 1)
    return sums[1:].reshape(shape).astype(columns.dtype)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(("shape", "kernel", "stride", "pad"), GEOMETRIES)
def test_im2col_and_its_adjoint(shape, kernel, stride, pad, dtype, device):
    x = sample(shape, dtype)
    expected = unfolded(x, kernel, stride, pad)
    assert_same(im2col2d(x, kernel, stride=stride, pad=pad), expected)
    d = sample(expected.shape, dtype, 1, small=True)
    summed = col2im2d(d, shape, kernel, stride=stride, pad=pad)
    assert_same(summed, folded(d, shape, kernel, stride, pad))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_kernel_is_one_dispatch_on_any_layout(layout):
    x, d = sample((2, 3, 5, 4), F32, small=True), sample((27, 40), F32, 1, small=True)
    bias = sample(27, F32, 2, small=True)
    images, columns, offsets = (put(values, layout) for values in (x, d, bias))
    with ext.record() as ledger:
        results = [
            im2col2d(images, 3, pad=1),
            col2im2d(columns, x.shape, 3, pad=1),
            conv_bias_act(columns, offsets, 2, "identity"),
            conv_act_grad(images, images, "relu"),
        ]
    assert (ledger.dispatches, ledger.bytes_uploaded, ledger.bytes_downloaded) == (4, 0, 0)
    assert_same(results[0], unfolded(x, 3, 1, 1))
    assert_same(results[1], folded(d, x.shape, 3, 1, 1))
    assert_same(results[2], (d + bias[:, None]).reshape(27, 2, 20).swapaxes(0, 1))
    assert_same(results[3], np.maximum(x, 0).swapaxes(0, 1).reshape(3, 40))


def test_col2im_gives_the_same_bits_on_every_run():
    d = put(sample((50, 3 * 400), F32))
    runs = {ext.gather(col2im2d(d, (3, 2, 20, 20), 5, pad=2)).tobytes() for _ in range(4)}
    assert len(runs) == 1


def test_a_pixel_under_too_many_windows_is_refused():
    ones = xp.broadcast_to(xp.ones((), dtype=F32), (21_000, 21_000))
    with pytest.raises(ext.FallbackError, match="21,000 windows overlap"):
        col2im2d(ones, (1, 1, 1, 1), (21_000, 1), pad=(20_999, 0))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", ACTIVATIONS)
def test_activations_and_their_gradients(name, dtype, device):
    function, derivative = ACTIVATIONS[name]
    yc, bias, d = sample((3, 10), dtype), sample(3, dtype, 1), sample((2, 3, 5), dtype, 2)
    z = (yc + bias[:, None]).astype(float)
    a = conv_bias_act(yc, bias, 2, name)
    assert_close(a, function(z).reshape(3, 2, 5).swapaxes(0, 1), dtype=dtype)
    assert_close(
        conv_act_grad(d, a, name),
        d.swapaxes(0, 1).reshape(3, 10) * derivative(z),
        8,
        1,
        dtype=dtype,
    )


def test_activations_at_the_extremes(device):
    yc, bias = np.array([[-np.inf, -1e4, 0, 1e4, np.nan]], F32), np.zeros(1, F32)
    for name, expected in {
        "relu": [0, 0, 0, 1e4, np.nan],
        "tanh": [-1, -1, 0, 1, np.nan],
        "sigmoid": [0, 0, 0.5, 1, np.nan],
    }.items():
        assert_same(conv_bias_act(yc, bias, 1, name), np.array([[expected]], F32))


def correlated(x, w, bias=None, stride=1, pad=0):
    """In float64, a tap at a time."""
    (sh, sw), (ph, pw) = np.broadcast_to(stride, 2), np.broadcast_to(pad, 2)
    padded = np.pad(x.astype(float), [(0, 0), (0, 0), (ph, ph), (pw, pw)])
    taps = np.lib.stride_tricks.sliding_window_view(padded, w.shape[2:], (2, 3))[:, :, ::sh, ::sw]
    z = sum(
        np.einsum("fc,bcyx->bfyx", w[..., *at], taps[..., *at]) for at in np.ndindex(w.shape[2:])
    )
    return z if bias is None else z + bias[:, None, None]


def integers(images, filters, kernel, dtype=F32):
    """Images, filters and a bias whose convolution is exact."""
    shapes = images, (filters, images[1], *np.broadcast_to(kernel, 2)), filters
    return [sample(shape, dtype, seed, small=True) for seed, shape in enumerate(shapes)]


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(("shape", "kernel", "stride", "pad"), GEOMETRIES)
def test_conv2d_is_a_cross_correlation(shape, kernel, stride, pad, dtype, device):
    x, w, bias = integers(shape, 4, kernel, dtype)
    z = np.einsum("fcij,cijbyx->bfyx", w, windows(x, kernel, stride, pad))
    result = conv2d(x, w, bias, stride=stride, pad=pad, activation="relu")
    assert_same(result, np.maximum(z + bias[:, None, None], 0))


@pytest.mark.parametrize(
    ("shape", "filters", "kernel", "stride", "pad"),
    [
        ((3, 2, 21, 19), 1, (2, 5), 1, 1),
        ((2, 3, 12, 12), 13, 3, (1, 2), 0),
        ((2, 4, 9, 9), 70, (1, 3), 1, (0, 1)),
        ((1, 2, 6, 6), 0, 3, 1, 0),
        # Enough results for the largest tiles.
        ((5, 2, 127, 126), 30, 3, 1, 1),
        ((3, 3, 80, 80), 130, 2, 1, 0),
        # So few that the taps are split among workgroups.
        ((1, 70, 5, 5), 9, 3, 1, 1),
        ((1, 1, 130, 132), 2, (129, 129), 1, 0),
    ],
)
def test_conv2d_in_each_shape_of_tile(shape, filters, kernel, stride, pad):
    x, w, bias = integers(shape, filters, kernel)
    result = conv2d(x, w, bias, stride=stride, pad=pad)
    assert_same(result, correlated(x, w, bias, stride, pad).astype(F32))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_conv2d_is_one_dispatch_on_any_layout(layout):
    x, w, bias = integers((2, 3, 6, 5), 8, (3, 1))
    operands = [put(values, layout) for values in (x, w, bias)]
    # Filters whose taps are not evenly spaced are packed first.
    packing = layout not in ("contiguous", "reversed")
    with ext.record() as ledger:
        result = conv2d(*operands, pad=1, activation="relu")
    assert ledger.dispatches == 1 + packing
    assert_same(result, np.maximum(correlated(x, w, bias, pad=1), 0).astype(F32))


def test_conv2d_takes_no_room_for_its_windows():
    """Unfolded or padded, these would be past the limit on elements."""
    far = 40_000
    x, w, _ = integers((1, 2, 3, 3), 2, 3)
    expected = np.pad(correlated(x, w), [(0, 0), (0, 0), (1, 1), (1, 1)])
    assert_same(conv2d(x, w, stride=far, pad=far), expected.astype(F32))


@pytest.mark.f64
@pytest.mark.parametrize("wide", range(3))
def test_conv2d_promotes(wide, device):
    operands = integers((2, 3, 6, 5), 4, 3)
    operands[wide] = operands[wide].astype(float)
    assert_same(conv2d(*operands), correlated(*operands))


def test_conv2d_on_more_buffers_than_a_kernel_binds():
    with bindings(8, 16 << 10):
        for shape, filters in ((37, 4, 16, 16), 3), ((1, 64, 3, 3), 70):
            x, w, bias = integers(shape, filters, 3)
            assert_same(conv2d(x, w, bias), correlated(x, w, bias).astype(F32))


def test_the_host_unfolds_a_large_batch_in_parts(monkeypatch):
    x, w, bias = integers((5, 2, 4, 4), 3, 3)
    monkeypatch.setattr(convolution, "_MAX_UNFOLDED_BYTES", 2 * 18 * 4 * 4)
    with ext.Device("cpu"):
        assert_same(conv2d(x, w, bias), correlated(x, w, bias).astype(F32))


@pytest.fixture
def by_winograd(monkeypatch):
    """Lets small operands take that route, and checks that something did."""
    for name in ("MIN_CHANNELS", "MIN_RESULTS", "MIN_SIDE"):
        monkeypatch.setattr(winograd, name, 1)
    calls, convolve = [], winograd.convolve
    monkeypatch.setattr(winograd, "convolve", lambda *given: calls.append(convolve(*given)))
    yield
    assert calls


@pytest.mark.usefixtures("by_winograd")
class TestWinograd:
    @pytest.mark.parametrize(
        ("shape", "pad"), [((2, 3, 8, 8), 1), ((3, 5, 7, 10), (0, 3)), ((1, 2, 3, 3), 0)]
    )
    def test_small_integers_are_exact(self, shape, pad):
        for dtype in FLOATS:
            x, w, bias = integers(shape, 6, 3, dtype)
            expected = np.maximum(correlated(x, w, bias, pad=pad), 0).astype(dtype)
            assert_same(conv2d(x, w, bias, pad=pad, activation="relu"), expected)

    @pytest.mark.parametrize("layout", LAYOUTS)
    def test_any_layout_in_parts(self, layout, monkeypatch):
        monkeypatch.setattr(winograd, "_MAX_WORKSPACE_BYTES", 16 * 4 * 4 * 20)
        x, w, bias = integers((5, 3, 5, 6), 4, 3)
        result = conv2d(*[put(values, layout) for values in (x, w, bias)], pad=1)
        assert_same(result, correlated(x, w, bias, pad=1).astype(F32))

    @pytest.mark.parametrize("name", ["tanh", "sigmoid"])
    def test_activations(self, name):
        x, w, _ = integers((2, 3, 5, 6), 4, 3)
        expected = ACTIVATIONS[name][0](correlated(x / 8, w))
        assert_close(conv2d(x / 8, w, activation=name), expected, dtype=F32)

    @pytest.mark.parametrize("value", [np.nan, np.inf, 1e30])
    def test_a_pixel_reaches_only_the_windows_that_hold_it(self, value):
        x, w, _ = integers((4, 3, 7, 8), 2, 3)
        expected, marks = correlated(x, w, pad=1), np.zeros_like(x)
        # One at each place in a patch.
        marks[range(4), 1, [2, 2, 5, 5], [3, 4, 3, 6]] = 1
        reached = correlated(marks, np.ones_like(w), pad=1) > 0
        result = ext.gather(conv2d(np.where(marks, np.float32(value), x), w, pad=1))
        np.testing.assert_array_equal(result[~reached], expected[~reached])
        assert (np.isfinite(result[reached]) == np.isfinite(value)).all()

    def test_a_weight_reaches_only_its_own_filter(self):
        x, w, _ = integers((2, 3, 5, 6), 4, 3)
        w[2, 1, 0, 2] = np.nan
        assert_same(conv2d(x, w, pad=1), correlated(x, w, pad=1).astype(F32))


@pytest.mark.parametrize("graded", [False, True])
def test_the_documented_bound_on_winograds_error(graded):
    """At the least size that takes the route; `graded` spreads the magnitudes over 2^24."""
    x, w = sample((1, 128, 32, 32), F32), sample((128, 128, 3, 3), F32, 1)
    if graded:
        x, w = (v * np.exp2(4 * sample(v.shape, F32, 2, small=True)) for v in (x, w))
    images, filters = put(x), put(w)
    with ext.record() as ledger:
        result = conv2d(images, filters, pad=1)
    assert ledger.dispatches == 4
    largest = np.broadcast_to(np.abs(w).max(axis=(2, 3), keepdims=True), w.shape)
    error = np.abs(ext.gather(result) - correlated(x, w, pad=1))
    assert (error <= 4 * np.finfo(F32).eps * correlated(np.abs(x), largest, pad=1)).all()


def test_the_direct_method_keeps_infinities_and_small_terms():
    x, w = np.ones((1, 128, 32, 32), F32), np.zeros((128, 128, 3, 3), F32)
    x[0, 0, 5, 5], x[0, 0, 20, 20] = np.inf, 2.0**40
    w[:, 0] = 2.0**-40
    w[:, 0, 1, 1] = 1
    assert_close(conv2d(x, w, pad=1, method="direct"), correlated(x, w, pad=1), dtype=F32)


X, W, M = np.ones((2, 3, 4, 4), F32), np.ones((5, 3, 3, 3), F32), np.ones((5, 8), F32)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: im2col2d(X[0], 3), ValueError, r"im2col2d: x .*\[B, C, H, W\].*\(3, 4, 4\)"),
        (lambda: im2col2d(X.astype("int32"), 3), TypeError, "im2col2d: .*not int32"),
        (lambda: im2col2d(X, 5), ValueError, r"\(5, 5\) does not fit .*\(2, 3, 4, 4\)"),
        (lambda: im2col2d(X, 0), ValueError, "kernel size must be at least 1, not 0"),
        (lambda: im2col2d(X, 3, stride=(1, 0)), ValueError, "stride must be at least 1"),
        (lambda: im2col2d(X, 3, stride=2**32), ValueError, "too large"),
        (lambda: im2col2d(X, 3, pad=-1), ValueError, "pad must be at least 0, not -1"),
        (lambda: im2col2d(X, 3, pad=(1, 1, 1)), ValueError, "pad must be an integer or a pair"),
        (lambda: im2col2d(X, 3, pad="same"), TypeError, "pad must be an integer, not 'same'"),
        (lambda: col2im2d(M, X.shape, 3), ValueError, r"col2im2d: .*\(27, 8\), not \(5, 8\)"),
        (lambda: col2im2d(M, (4, 4), 3), ValueError, "col2im2d: input_shape"),
        (lambda: conv_bias_act(M, M[:, 0], 3, "relu"), ValueError, "not a batch of 3"),
        (lambda: conv_bias_act(M, M[0], 2, "relu"), ValueError, r"\(8,\) for 5 filters"),
        (lambda: conv_bias_act(M, M[:, 0], 2, "gelu"), ValueError, "'sigmoid', not 'gelu'"),
        (lambda: conv_act_grad(X, X[:1], "relu"), ValueError, r"conv_act_grad: .*\(1, 3, 4, 4\)"),
        (lambda: conv2d(X, W[:, :2]), ValueError, r"conv2d: .*\(5, 2, 3, 3\) differ"),
        (lambda: conv2d(X, W, method="fft"), ValueError, "conv2d: method .*'direct', not 'fft'"),
        (lambda: conv2d(X, W, M[0]), ValueError, r"conv2d: .*\(8,\) for 5 filters"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        call()
