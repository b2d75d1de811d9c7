"""Changes of the sampling rate, and the analytic signal."""

import math
import operator
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import signal

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.checks import integer, normalize_axis, one_of
from xgpu._api.operands import compute
from xgpu._compiler.view import ceil_div
from xgpu._primitives.signal.direct import polyphase
from xgpu._runtime.dtypes import FLOAT32, FLOAT64, NDArray
from xgpu._scipy.operands import constant_array, host_values, operands
from xgpu._scipy.signal.lines import (
    along,
    padded,
    part,
    real_dtype,
    resized,
    transform_dtype,
    typed,
    weights,
)
from xgpu._scipy.signal.recursive import filtfilt, lfilter, sosfilt, sosfiltfilt

_PAD_MODES = ("constant", "edge", "wrap", "symmetric", "reflect")
_MODES = (*_PAD_MODES, "antireflect", "antisymmetric", "smooth", "line")
_BACKGROUNDS = {"mean": "mean", "median": "median", "minimum": "min", "maximum": "max"}


def _continued(x: Array, axis: int, width: int, mode: str, cval: Any) -> Array:
    """With `width` more samples at each end, by one of `upfirdn`'s modes."""
    n = x.shape[axis]
    if mode in _PAD_MODES:
        how = {"constant_values": cval} if mode == "constant" else {}
        return padded(x, axis, width, width, mode, **how)
    if mode == "antireflect":
        return padded(x, axis, width, width, "reflect", reflect_type="odd")
    if mode == "antisymmetric":
        mirrored = padded(x, axis, width, width, "symmetric")
        copies = xp.arange(-width, n + width, device=x.device) // n
        return xp.where(along(copies % 2 == 1, x, axis), -mirrored, mirrored)
    first, last = part(x, axis, 0, 1), part(x, axis, -1, None)
    if mode == "line" or n == 1:
        early = late = (last - first) / max(n - 1, 1)
    else:
        early, late = part(x, axis, 1, 2) - first, last - part(x, axis, -2, -1)
    steps = xp.arange(1, width + 1, dtype=real_dtype(x.dtype), device=x.device)
    head, tail = first - along(steps[::-1], x, axis) * early, last + along(steps, x, axis) * late
    return xp.concat([head, x, tail], axis=axis)


def _resampled(
    op: str, h: Array, x: Array, axis: int, rate: tuple[int, int], kept: range, mode: str, cval: Any
) -> Array:
    """The outputs of `upfirdn` that have those numbers."""
    (up, down), skip = rate, kept.start
    one_of(op, "mode", mode, _MODES)
    dtype = np.result_type(h.dtype, x.dtype, FLOAT32)
    x, h = typed(op, x, dtype), typed(op, h, dtype)
    if not x.size or not kept:
        return xp.zeros(resized(x.shape, axis, len(kept)), dtype=x.dtype, device=x.device)
    if mode != "constant" or cval != 0:
        # Whole periods of the rate, so that the outputs keep their phases.
        periods = ceil_div(ceil_div(h.size, up) + 1, down)
        x, skip = _continued(x, axis, periods * down, mode, cval), skip + periods * up
    return compute(op, polyphase, x, h, axis, up, down, skip, len(kept))


def upfirdn(
    h: Any,
    x: Any,
    up: int = 1,
    down: int = 1,
    axis: int = -1,
    mode: str = "constant",
    cval: Any = 0,
) -> Array:
    """`x` upsampled by `up`, filtered by `h` and downsampled by `down`, along an axis.

    `mode` and `cval` say how the signal goes on beyond its ends.
    """
    op = "upfirdn"
    x, h = operands(op, x, h)
    if h.ndim != 1 or not h.size:
        raise ValueError(f"{op}: h must be 1-D with non-zero length, not of shape {h.shape}")
    up, down, axis = int(up), int(down), normalize_axis(op, axis, x.ndim)
    if up < 1 or down < 1:
        raise ValueError(f"{op}: Both up and down must be >= 1, not {up} and {down}")
    count = ceil_div((x.shape[axis] - 1) * up + h.size, down)
    return _resampled(op, h, x, axis, (up, down), range(count), mode.lower(), cval)


@lru_cache(maxsize=64)
def _lowpass(taps: int, cutoff: float, window: Any) -> NDArray:
    return signal.firwin(taps, cutoff, window=window)


def resample_poly(
    x: Any,
    up: int,
    down: int,
    axis: int = 0,
    window: Any = ("kaiser", 5.0),
    padtype: str = "constant",
    cval: Any = None,
) -> Array:
    """`x` at `up / down` times its rate, by a polyphase filter with no delay.

    `window` designs the filter, or is its taps. `padtype` is a mode of `upfirdn`, or "mean",
    "median", "minimum" or "maximum".
    """
    op = "resample_poly"
    (x,) = operands(op, x)
    for name, factor in [("up", up), ("down", down)]:
        if factor != int(factor):
            raise ValueError(f"{op}: {name} must be an integer, not {factor}")
    if up < 1 or down < 1:
        raise ValueError(f"{op}: up and down must be >= 1, not {up} and {down}")
    if cval is not None and padtype != "constant":
        raise ValueError(f"{op}: cval has no effect when padtype is {padtype!r}")
    common = math.gcd(int(up), int(down))
    up, down, axis = int(up) // common, int(down) // common, normalize_axis(op, axis, x.ndim)
    if up == down:
        return x.copy()
    if isinstance(window, list | np.ndarray | Array):
        taps = host_values(window)
        if taps.ndim != 1:
            raise ValueError(f"{op}: window must be 1-D, not of shape {taps.shape}")
    else:
        design = (
            _lowpass
            if isinstance(window, str | float) or _is_flat(window)
            else _lowpass.__wrapped__
        )
        taps = design(20 * max(up, down) + 1, 1 / max(up, down), window)
        taps = taps.astype(x.dtype) if x.dtype.kind in "fc" else taps
    # Zeros before the taps put their middle on an output.
    middle = (taps.size - 1) // 2
    delay = middle // down + 1
    shifted = np.concatenate([np.zeros(delay * down - middle, taps.dtype), taps * up])
    h, kept = constant_array(op, shifted, x.device), ceil_div(x.shape[axis] * up, down)
    outputs = range(delay, delay + kept)
    one_of(op, "padtype", padtype, (*_MODES, *_BACKGROUNDS))
    if padtype not in _BACKGROUNDS:
        return _resampled(op, h, x, axis, (up, down), outputs, padtype, 0 if cval is None else cval)
    level = getattr(xp, _BACKGROUNDS[padtype])(x, axis=axis, keepdims=True)
    y = _resampled(op, h, x - level, axis, (up, down), outputs, "constant", 0)
    return y + typed(op, level, y.dtype)


def _is_flat(window: Any) -> bool:
    return isinstance(window, tuple) and all(map(np.isscalar, window))


@lru_cache(maxsize=64)
def _chebyshev(order: int, factor: int) -> NDArray:
    return signal.cheby1(order, 0.05, 0.8 / factor, output="sos")


def decimate(
    x: Any,
    q: int,
    n: int | None = None,
    ftype: Any = "iir",
    axis: int = -1,
    zero_phase: bool = True,
) -> Array:
    """Every `q`-th sample of `x`, after a lowpass filter of order `n`.

    `ftype` is "iir" (Chebyshev), "fir" (Hamming) or a `dlti`.
    """
    op = "decimate"
    (x,) = operands(op, x)
    q, n = operator.index(q), None if n is None else operator.index(n)
    axis = normalize_axis(op, axis, x.ndim)
    dtype = x.dtype if x.dtype.char in "fdFD" else FLOAT64
    taps = sos = None
    if isinstance(ftype, signal.dlti):
        roots, ratio = ftype.to_zpk(), ftype.to_tf()
        if not roots.poles.size:
            taps = ratio.num / ratio.den
        elif np.iscomplex([*roots.poles, roots.gain]).any():
            y = (filtfilt if zero_phase else lfilter)(ratio.num, ratio.den, x, axis)
            return part(y, axis, None, None, q)
        else:
            sos = signal.zpk2sos(roots.zeros, roots.poles, roots.gain)
    elif ftype == "fir":
        taps = _lowpass((20 * q if n is None else n) + 1, 1 / q, "hamming").astype(dtype)
    elif ftype == "iir":
        sos = _chebyshev(8 if n is None else n, q)
    else:
        raise ValueError(f"{op}: invalid ftype {ftype!r}: it must be 'iir', 'fir' or a dlti")
    if sos is not None:
        y = (sosfiltfilt if zero_phase else sosfilt)(sos.astype(dtype), x, axis)
        return part(y, axis, None, None, q)
    if zero_phase:
        return resample_poly(x, 1, q, axis, taps)
    h, outputs = constant_array(op, taps, x.device), range(ceil_div(x.shape[axis], q))
    return _resampled(op, h, x, axis, (1, q), outputs, "constant", 0)


def _spectral_window(op: str, window: Any, n: int) -> NDArray:
    """In the order of a transform's frequencies."""
    if callable(window):
        return host_values(window(np.fft.fftfreq(n)))
    if not hasattr(window, "shape"):
        return np.fft.fftshift(signal.get_window(window, n))
    if window.shape != (n,):
        raise ValueError(f"{op}: window.shape={window.shape} != ({n},), the number of frequencies")
    return host_values(window)


def resample(
    x: Any, num: int, t: Any = None, axis: int = 0, window: Any = None, domain: str = "time"
) -> Any:
    """A periodic signal at `num` samples, by cutting or padding its spectrum.

    `window` weights the spectrum, which `x` already is if `domain` is "freq". With the times `t` of
    the samples, it gives the new times too.
    """
    op = "resample"
    if domain not in ("time", "freq"):
        raise ValueError(f"{op}: Parameter domain={domain!r} not in ('time', 'freq')")
    x, t = operands(op, x, t)
    axis, num = normalize_axis(op, axis, x.ndim), integer(op, "num", num)
    x, n = typed(op, x, transform_dtype(x.dtype)), x.shape[axis]
    is_real, shared = domain == "time" and x.dtype.kind != "c", min(n, num)
    spectrum = x if domain == "freq" else (xp.fft.rfft if is_real else xp.fft.fft)(x, axis=axis)
    if window is not None:
        gains = _spectral_window(op, window, n)
        if is_real:
            gains = (gains + np.roll(gains[::-1], 1))[: n // 2 + 1] / 2
        spectrum = spectrum * along(weights(op, gains, x), x, axis)

    # An even number of shared frequencies ends in one that stands for both of its signs.
    half, is_split = shared // 2, shared % 2 == 0 and n != num
    pieces = [part(spectrum, axis, 0, half + (not is_split))]
    if is_split:
        edge = part(spectrum, axis, half, half + 1)
        if num > n:
            pieces.append(edge / 2)
        else:
            pieces.append(
                edge + (edge if is_real else part(spectrum, axis, n - half, n - half + 1))
            )
    if not is_real:
        if num > n:
            gap = resized(x.shape, axis, num - n - is_split)
            zeros = xp.zeros(gap, dtype=spectrum.dtype, device=x.device)
            pieces += [zeros, pieces[-1]] if is_split else [zeros]
        pieces.append(part(spectrum, axis, n - (shared - 1) // 2, n))
    inverse = xp.fft.irfft if is_real else xp.fft.ifft
    y = inverse(xp.concat(pieces, axis=axis) * (num / n), num, axis=axis)
    if t is None:
        return y
    return y, t[0] + (t[1] - t[0]) * (n / num) * xp.arange(num, device=x.device)


def hilbert(x: Any, N: int | None = None, axis: int = -1) -> Array:
    """The analytic signal of a real `x`, by transforms of `N` points along an axis."""
    op = "hilbert"
    (x,) = operands(op, x)
    if x.dtype.kind == "c":
        raise ValueError(f"{op}: x must be real, not {x.dtype}")
    axis = normalize_axis(op, axis, x.ndim)
    n = x.shape[axis] if N is None else integer(op, "N", N)
    if n <= 0:
        raise ValueError(f"{op}: N must be positive, not {n}")
    x = part(typed(op, x, transform_dtype(x.dtype)), axis, 0, n)
    # The turn makes the real terms at 0 and n / 2 imaginary, and the inverse leaves those out.
    quadrature = xp.fft.irfft(xp.fft.rfft(x, n, axis=axis) * -1j, n, axis=axis)
    return padded(x, axis, 0, n - x.shape[axis]) + quadrature * 1j
