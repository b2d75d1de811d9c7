"""The functions of xgpu.scipy.signal against SciPy's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal as theirs

import xgpu as xp
from tests.support import assert_close, narrowed, put, sample
from xgpu.scipy import signal as ours

SINGLE_TOLERANCE = 1e-5
LINES = sample((3, 700), "float32")
SOS = theirs.butter(4, 0.1, output="sos").astype(np.float32)
B, A = np.float32(theirs.butter(2, 0.1))


def leaves(result):
    if isinstance(result, dict):
        return [result[name] for name in sorted(result)]
    return [x for each in result for x in leaves(each)] if isinstance(result, tuple) else [result]


def check(name, *arguments, tolerance=SINGLE_TOLERANCE, layout="contiguous", **options):
    placed = [put(x, layout) if isinstance(x, np.ndarray) else x for x in arguments]
    got, expected = (
        getattr(ours, name)(*placed, **options),
        getattr(theirs, name)(*arguments, **options),
    )
    for x, wanted in zip(leaves(got), leaves(expected), strict=True):
        assert (x.dtype, x.shape) == (narrowed(wanted.dtype), wanted.shape)
        bound = tolerance if x.dtype == wanted.dtype else SINGLE_TOLERANCE
        scale = np.abs(wanted[np.isfinite(wanted)] * 1.0).max(initial=0)
        assert_allclose(np.asarray(x), wanted, 0, bound * scale)


def test_filters_take_and_give_states():
    check("sosfilt", SOS, LINES, zi=sample((2, 3, 2), "float32", 1), layout="strided")
    check("sosfilt", SOS, LINES.T, axis=0, zi=sample((2, 2, 3), "float32", 1))
    check("lfilter", 2 * B, 2 * A, LINES, zi=sample((1, 2), "float32", 1), layout="reversed")
    for a in (A, A[:1]):
        check("lfilter", sample(50, "float32"), a, LINES, zi=sample((3, 49), "float32", 1))


def test_comb_filter():
    b, a = np.float32(theirs.iircomb(1, 30, fs=90))
    check("lfilter", b, a, LINES, zi=sample((3, 90), "float32", 1))


def test_complex_filter():
    check("lfilter", np.complex64([1, 2j]), np.complex64([1, -0.7 + 0.7j]), LINES + 1j)


def test_filters_in_both_directions():
    check("sosfiltfilt", SOS, LINES)
    check("filtfilt", B, A, LINES, padtype="even")
    check("decimate", LINES, 3, n=4)


@pytest.mark.parametrize(
    "b, a",
    [
        theirs.butter(2, 0.001),
        theirs.butter(2, 0.0005, "high"),
        theirs.iirpeak(0.01, 300),
        ([1, 0, 0], [1, -2 * np.cos(0.01), 1]),
        ([1, 0, 0], [1, -2, 1]),
    ],
    ids=["lowpass", "highpass", "resonator", "oscillator", "double integrator"],
)
def test_narrow_filters_are_as_accurate_as_scipys(b, a):
    b, a, x = np.float32(b), np.float32(a), 1 + sample(30_000, "float32")
    exact = theirs.lfilter(b, a, np.float64(x))
    error = np.abs(np.asarray(ours.lfilter(b, a, put(x))) - exact).max()
    assert error <= 4 * np.abs(theirs.lfilter(b, a, x) - exact).max()


def test_nan_spoils_only_what_follows_it():
    x = sample((3, 5000), "float32")
    x[0, 1234], x[1, 4000] = np.nan, np.inf
    check("lfilter", B, A, x)


def test_unstable_filter_is_at_rest_until_its_input():
    x = np.zeros(20_000, np.float32)
    x[-50:] = 1
    check("lfilter", B, np.float32([1, -2, 0.5]), x)


@pytest.mark.parametrize("mode", ["constant", "antisymmetric", "antireflect", "smooth", "wrap"])
def test_upfirdn(mode):
    check("upfirdn", sample(31, "float32", 1), LINES[:, :9], 2, 3, mode=mode)


def test_resampling():
    check("resample_poly", LINES, 3, 7, axis=1, layout="transposed")
    check("resample_poly", LINES.T, 4, 2, padtype="mean")
    check("resample", LINES[:, :32], 16, axis=1, window="hann")
    check("resample", LINES[:, :16] * 1j, 32, axis=1)
    check("hilbert", LINES[:, :30], 32)


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
def test_convolution(mode):
    image, taps = sample((9, 14), "float32"), sample((4, 3), "float32", 1)
    for name in ("convolve", "correlate", "fftconvolve", "convolve2d", "correlate2d"):
        check(name, image, taps, mode, layout="reversed")
        check(name, taps, image, mode)
    check("correlate2d", image, taps, mode, "symm")
    check("convolve", sample((9, 14), "int8"), sample((4, 3), "int8", 1), mode, tolerance=0)


def test_long_convolutions():
    line = sample((1, 20_000), "float32")
    check("oaconvolve", line, LINES[:, :40], "full", axes=1)
    check("correlate", line[0], line[0, 9:], "valid", "direct")
    check("upfirdn", line[0], line[0], 1, 4000)


def test_detrend_is_within_the_rounding_of_its_data():
    x = LINES + np.arange(700, dtype=np.float32)
    exact = theirs.detrend(np.float64(x), bp=[100, 101])
    assert_close(ours.detrend(put(x), bp=[100, 101]), exact, 2, x.max(), dtype=np.float32)


def test_smoothing():
    check("savgol_filter", LINES, 8, 3, deriv=1, delta=0.5)
    check("savgol_filter", LINES, 7, 2, mode="mirror")
    check("medfilt", LINES[0], 5, tolerance=0)
    check("wiener", LINES, (2, 5))


def test_spectra():
    check("welch", LINES, 10, nperseg=32)
    check("csd", LINES, LINES[::-1], nperseg=32, average="median", detrend="linear")
    check("coherence", LINES, LINES[::-1], nperseg=32)
    check("spectrogram", LINES.T, nperseg=32, axis=0)
    check("stft", LINES, nperseg=32, noverlap=22, boundary="odd")
    check("istft", theirs.stft(LINES, nperseg=32, noverlap=22)[2], noverlap=22)


@pytest.mark.parametrize("window", ["boxcar", "hann", "hamming", "blackman"])
def test_long_spectra_take_nothing_long_from_the_host(window):
    x = put(sample(1 << 17, "float32"))
    with xp.ext.record() as ledger:
        xp.ext.evaluate(*ours.periodogram(x, 10, window))
    assert ledger.bytes_uploaded < x.nbytes // 4
    check("periodogram", np.asarray(x), 10, window)
    check("periodogram", np.asarray(x), 10, window, return_onesided=False, scaling="spectrum")


def test_many_segments_have_their_times():
    check("stft", x := sample(40_000, "float32"), 3, nperseg=4)
    check("istft", theirs.stft(x, nperseg=4)[2], 3)


def test_find_peaks():
    walk = np.cumsum(sample(5000, "float32"))
    every = {"height": -20, "threshold": (None, 2), "prominence": 0.5, "width": 1}
    check("find_peaks", walk, distance=9, tolerance=1e-12, **every)
    steps = np.round(walk)
    steps[700] = np.nan
    check("find_peaks", steps, plateau_size=2, width=0, wlen=600, rel_height=1, tolerance=1e-12)


@pytest.mark.f64
@pytest.mark.parametrize("wlen", [2, 97, 98, None])
def test_the_measures_of_any_sample(place, wlen):
    steps = np.round(np.cumsum(sample(3000, "float32")))
    steps[700] = np.nan
    every = np.arange(steps.size)
    with pytest.warns(RuntimeWarning, match="of 0"):
        check("peak_prominences", steps, every, wlen, tolerance=0)
        check("peak_widths", steps, every, 0.9, wlen=wlen, tolerance=0)


@pytest.mark.parametrize("peak", [-1, 3, 2**31 - 1])
def test_a_peak_outside_the_signal(place, peak):
    with pytest.raises(ValueError, match=f"peak_widths: peak {peak} is not a valid index"):
        ours.peak_widths(xp.asarray([0, 1, 0], dtype=xp.float32), [1, peak])


def test_distance_settles_down_a_long_slope():
    x = np.zeros(20_000, np.float32)
    x[1::2] = np.arange(10_000)
    assert_array_equal(ours.find_peaks(put(x), distance=5)[0], theirs.find_peaks(x, distance=5)[0])


def test_waveforms():
    t = np.linspace(-3, 9, 50, dtype=np.float32)
    for name in ("sawtooth", "square"):
        assert_allclose(getattr(ours, name)(put(t), 0.3), getattr(theirs, name)(t, 0.3), atol=1e-5)
    check("chirp", np.float64(t), 1, 9, 2, "quadratic", 30, False, tolerance=1e-12)
    check("gausspulse", np.float64(t), 0.3, retquad=True, retenv=True, tolerance=1e-12)


@pytest.mark.parametrize(
    "name, arguments, message",
    [
        ("sosfilt", (SOS[:, :5], LINES), "n_sections, 6"),
        ("sosfiltfilt", (SOS, LINES[:, :9]), "greater than padlen"),
        ("lfilter", (B, A, LINES, -1, LINES), "shape for zi"),
        ("convolve", (LINES, LINES.T, "valid"), "at least as large"),
        ("find_peaks", (LINES,), "1-D"),
    ],
)
def test_bad_input(name, arguments, message):
    with pytest.raises(ValueError, match=message):
        getattr(ours, name)(*[xp.asarray(x) if x is LINES else x for x in arguments])
