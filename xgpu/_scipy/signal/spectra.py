"""Estimates of power spectra, and the short-time Fourier transform."""

import warnings
from typing import Any

import numpy as np
from scipy import signal

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.checks import normalize_axis, one_of
from xgpu._api.operands import compute
from xgpu._compiler.view import View, ceil_div
from xgpu._primitives.signal.direct import polyphase
from xgpu._runtime.dtypes import FLOAT32
from xgpu._scipy.operands import operands
from xgpu._scipy.signal.lines import extended, padded, part, real_dtype, typed, weights
from xgpu._scipy.signal.segments import segments_of, spaced
from xgpu._scipy.signal.windows import window_values

# Where the squares of the windows sum to less, the inverse cannot divide by them.
_MIN_COVERAGE = 1e-10


def _time_last(op: str, x: Array, axis: int, *others: Array) -> Array:
    """In the least floating dtype that has the precision of all."""
    real = real_dtype(np.result_type(x.dtype, *[y.dtype for y in others], FLOAT32))
    x = typed(op, x, np.promote_types(real, np.complex64) if x.dtype.kind == "c" else real)
    return x if axis in (-1, x.ndim - 1) else xp.moveaxis(x, axis, -1)


def _empties(x: Array, count: int, shape: Any = None) -> tuple[Array, ...]:
    return tuple([xp.empty(shape or x.shape, device=x.device) for _ in range(count)])


def _power(spectra: Array) -> Array:
    return xp.square(spectra.real) + xp.square(spectra.imag)


def _averaged(values: Array, average: str) -> Array:
    """Over the segments. A median is scaled to estimate the mean of an exponential variable."""
    count = values.shape[-2]
    if average == "mean" or count == 1:
        return values.mean(axis=-2)
    if values.dtype.kind == "c":
        return _averaged(values.real, average) + 1j * _averaged(values.imag, average)
    terms = np.arange(1, count + count % 2)
    return xp.median(values, axis=-2) / float(np.sum((-1.0) ** (terms + 1) / terms))


def _paired(op: str, x: Array, y: Array, axis: int) -> tuple[Array, Array]:
    """With time last, and the shorter padded with zeros."""
    x, y = _time_last(op, x, axis, y), _time_last(op, y, axis, x)
    try:
        np.broadcast_shapes(x.shape[:-1], y.shape[:-1])
    except ValueError:
        raise ValueError(
            f"{op}: x and y cannot be broadcast together: {x.shape}, {y.shape}"
        ) from None
    if not x.size or not y.size:
        return x, y
    n = max(x.shape[-1], y.shape[-1])
    return padded(x, x.ndim - 1, 0, n - x.shape[-1]), padded(y, y.ndim - 1, 0, n - y.shape[-1])


def _cross(
    op: str,
    first: Any,
    second: Any,
    cuts: tuple[Any, Any, Any, Any, Any],
    detrend: Any,
    onesided: bool,
    scaling: str | None,
    axis: int,
    average: str = "mean",
) -> tuple[Array, ...]:
    """`cuts` is `fs`, `window`, `nperseg`, `noverlap` and `nfft`. No `scaling` means coherence."""
    one_of(op, "average", average, ("mean", "median"))
    x, y = operands(op, first, None if second is first else second)
    axis = int(axis)
    if y is None and not x.size:
        return _empties(x, 2)
    x, y = (_time_last(op, x, axis), None) if y is None else _paired(op, x, y, axis)
    if y is not None and not (x.size and y.size):
        shape = (*np.broadcast_shapes(x.shape[:-1], y.shape[:-1]), min(x.shape[-1], y.shape[-1]))
        return tuple([xp.moveaxis(each, -1, axis) for each in _empties(x, 2, shape)])
    is_real = x.dtype.kind != "c" and (y is None or y.dtype.kind != "c")
    segments = segments_of(op, x.shape[-1], *cuts, onesided and is_real)
    left = segments.transformed(op, x, detrend)
    right = left if y is None else segments.transformed(op, y, detrend)
    result = _averaged(_power(left) if y is None else xp.conj(left) * right, average)
    if scaling is None:
        result = (
            xp.square(xp.abs(result)) / _power(left).mean(axis=-2) / _power(right).mean(axis=-2)
        )
    else:
        result = result * segments.power_weights(op, scaling, x)
    return segments.frequencies(x), xp.moveaxis(result, -1, axis)


def csd(
    x: Any,
    y: Any,
    fs: float = 1.0,
    window: Any = "hann",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Any = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    average: str = "mean",
) -> tuple[Array, ...]:
    """The frequencies, and the cross spectrum of `x` and `y` averaged over windowed segments."""
    cuts = fs, window, nperseg, noverlap, nfft
    return _cross("csd", x, y, cuts, detrend, return_onesided, str(scaling), axis, average)


def welch(
    x: Any,
    fs: float = 1.0,
    window: Any = "hann",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Any = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    average: str = "mean",
) -> tuple[Array, ...]:
    """The frequencies, and the power spectrum of `x` averaged over windowed segments."""
    cuts = fs, window, nperseg, noverlap, nfft
    return _cross("welch", x, x, cuts, detrend, return_onesided, str(scaling), axis, average)


def coherence(
    x: Any,
    y: Any,
    fs: float = 1.0,
    window: Any = "hann",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Any = "constant",
    axis: int = -1,
) -> tuple[Array, ...]:
    """The frequencies, and the squared cross spectrum over the product of the two power spectra."""
    return _cross(
        "coherence", x, y, (fs, window, nperseg, noverlap, nfft), detrend, True, None, axis
    )


def periodogram(
    x: Any,
    fs: float = 1.0,
    window: Any = "boxcar",
    nfft: int | None = None,
    detrend: Any = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
) -> tuple[Array, ...]:
    """The frequencies, and the power spectrum of `x` as one segment, cut or padded to `nfft`."""
    op = "periodogram"
    (x,) = operands(op, x)
    if not x.size:
        return _empties(x, 2)
    axis = normalize_axis(op, axis, x.ndim)
    x = part(x, axis, 0, nfft)
    if getattr(window, "size", x.shape[axis]) != x.shape[axis]:
        raise ValueError(
            f"{op}: the size of the window must be the same size of the input on the specified axis"
        )
    cuts = fs, "boxcar" if window is None else window, x.shape[axis], 0, nfft
    return _cross(op, x, x, cuts, detrend, return_onesided, str(scaling), axis)


def _is_onesided(op: str, x: Array, wanted: bool) -> bool:
    if wanted and x.dtype.kind == "c":
        warnings.warn(
            f"{op}: Input data is complex, switching to return_onesided=False", stacklevel=4
        )
    return wanted and x.dtype.kind != "c"


def spectrogram(
    x: Any,
    fs: float = 1.0,
    window: Any = ("tukey", 0.25),
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Any = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    mode: str = "psd",
) -> tuple[Array, ...]:
    """The frequencies, the times, and the spectrum of each segment, with time as the last axis.

    `mode` is "psd", "complex", "magnitude", "angle" or "phase".
    """
    op = "spectrogram"
    one_of(op, "mode", mode, ("psd", "complex", "magnitude", "angle", "phase"))
    (x,) = operands(op, x)
    axis = normalize_axis(op, axis, x.ndim)
    if not x.size:
        return _empties(x, 3)
    x, onesided = _time_last(op, x, axis), _is_onesided(op, x, return_onesided)
    segments = segments_of(op, x.shape[-1], fs, window, nperseg, noverlap, nfft, onesided, 8)
    if mode == "psd":
        result = _power(segments.transformed(op, x, detrend)) * segments.power_weights(
            op, scaling, x
        )
    else:
        result = segments.transformed(op, x, detrend, segments.power_scale(op, scaling) ** 0.5)
        if mode != "complex":
            result = xp.abs(result) if mode == "magnitude" else xp.angle(result)
        result = xp.unwrap(result) if mode == "phase" else result
    times = segments.times(result, segments.window.size / 2)
    return segments.frequencies(x), times, xp.moveaxis(result, -1, axis)


def _density_name(op: str, scaling: str) -> str:
    if scaling not in ("spectrum", "psd"):
        raise ValueError(f"{op}: Parameter scaling={scaling!r} not in ['spectrum', 'psd']")
    return "density" if scaling == "psd" else scaling


def stft(
    x: Any,
    fs: float = 1.0,
    window: Any = "hann",
    nperseg: int | None = 256,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Any = False,
    return_onesided: bool = True,
    boundary: str | None = "zeros",
    padded: bool = True,
    axis: int = -1,
    scaling: str = "spectrum",
) -> tuple[Array, ...]:
    """The frequencies, the times, and the transform of each segment, with time as the last axis.

    `boundary` extends each end by half a segment, and `padded` fills the last segment with zeros.
    """
    op = "stft"
    scaling = _density_name(op, scaling)
    if boundary not in ("even", "odd", "constant", "zeros", None):
        raise ValueError(f"{op}: Unknown boundary option {boundary!r}")
    (x,) = operands(op, x)
    if not x.size:
        return _empties(x, 3)
    axis = normalize_axis(op, axis, x.ndim)
    x, onesided = _time_last(op, x, axis), _is_onesided(op, x, return_onesided)
    segments = segments_of(op, x.shape[-1], fs, window, nperseg, noverlap, nfft, onesided)
    length = segments.window.size
    if boundary is not None:
        x = extended(x, x.ndim - 1, length // 2, boundary)
    if padded and (missing := (length - x.shape[-1]) % segments.step % length):
        x = xp.pad(x, [(0, 0)] * (x.ndim - 1) + [(0, missing)])
    result = segments.transformed(op, x, detrend, segments.power_scale(op, scaling) ** 0.5)
    times = segments.times(result, length / 2 if boundary is None else 0)
    return segments.frequencies(x), times, xp.moveaxis(result, -1, axis)


def _overlapped(pieces: Array, step: int) -> Array:
    """The sum of segments (..., segment, time) that start `step` apart."""
    *others, count, length = pieces.shape
    layers = ceil_div(length, step)
    widths = [(0, 0)] * len(others) + [
        (layers - 1, layers - 1),
        (0, max(0, layers * step - length)),
    ]
    whole = xp.ascontiguousarray(xp.pad(pieces, widths))
    # Block `i` of the result has block `j` of segment `i - j`.
    row = layers * step
    skewed = whole[..., row - step :]._viewed(
        View.restride,
        (*others, count + layers - 1, layers, step),
        (*whole._layout.strides[:-2], row, row - step, 1),
    )
    return skewed.sum(axis=-2).reshape(*others, -1)[..., : length + (count - 1) * step]


def istft(
    Zxx: Any,
    fs: float = 1.0,
    window: Any = "hann",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    input_onesided: bool = True,
    boundary: bool = True,
    time_axis: int = -1,
    freq_axis: int = -2,
    scaling: str = "spectrum",
) -> tuple[Array, Array]:
    """The times and the signal whose `stft` is nearest to `Zxx`."""
    op = "istft"
    (z,) = operands(op, Zxx)
    if z.ndim < 2:
        raise ValueError(f"{op}: Input stft must be at least 2d, not of shape {z.shape}")
    time_axis, freq_axis = (normalize_axis(op, int(a), z.ndim) for a in (time_axis, freq_axis))
    if time_axis == freq_axis:
        raise ValueError(f"{op}: Must specify differing time and frequency axes")
    z = xp.moveaxis(z + 0j, (time_axis, freq_axis), (-2, -1))
    implied = 2 * (z.shape[-1] - 1) if input_onesided else z.shape[-1]
    length = implied if nperseg is None else int(nperseg)
    if length < 1:
        raise ValueError(f"{op}: nperseg must be a positive integer, not {length}")
    if nfft is None:
        nfft = length if input_onesided and length == implied + 1 else implied
    values = window_values(op, window, length)
    segments = segments_of(op, length, fs, values, length, noverlap, nfft, input_onesided)
    gain = segments.power_scale(op, _density_name(op, scaling)) ** -0.5
    pieces = (xp.fft.irfft if input_onesided else xp.fft.ifft)(z, segments.nfft)[..., :length]
    count, step = z.shape[-2], segments.step
    x = _overlapped(pieces * weights(op, values * gain, z), step)

    squares = weights(op, values**2, z)
    ones = xp.ones(count, dtype=squares.dtype, device=z.device)
    coverage = compute(op, polyphase, ones, squares, 0, step, 1, 0, x.shape[-1])
    kept = slice(length // 2, -(length // 2)) if boundary else slice(None)
    # The coverage repeats, so a few segments show whether it has gaps.
    few = signal.upfirdn(values**2, np.ones(min(count, 2 * ceil_div(length, step) + 1)), step)
    if not (few[kept] > _MIN_COVERAGE).all():
        message = "NOLA condition failed, STFT may not be invertible."
        warnings.warn(
            message + ("" if boundary else " Possibly due to missing boundary"), stacklevel=3
        )
    x = (x / xp.where(coverage > _MIN_COVERAGE, coverage, 1))[..., kept]
    x = xp.moveaxis(x, -1, time_axis - (freq_axis < time_axis))
    # As in SciPy, the times count along the first axis.
    return spaced(op, x.shape[0], 1, 0, float(fs), x.device), x
