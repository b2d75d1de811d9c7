"""Cuts signals into windowed segments and transforms them, for the estimates of spectra."""

import warnings
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy import signal

import xgpu as xp
from xgpu._api.array import Array
from xgpu._compiler.view import View
from xgpu._runtime.dtypes import NDArray
from xgpu._scipy.on_host import kept_on_host
from xgpu._scipy.operands import host_values, operands
from xgpu._scipy.signal import trends
from xgpu._scipy.signal.lines import weights

_DEFAULT_LENGTH = 256
_MAX_CACHED_LENGTH = 1 << 16


@lru_cache(maxsize=64)
def _cached_window(window: Any, length: int) -> NDArray:
    return signal.get_window(window, length)


def is_named(window: Any) -> bool:
    return isinstance(window, str | tuple)


def window_values(op: str, window: Any, length: int | None) -> NDArray:
    """A named window of that length, or the given values, which must have it if it is given."""
    if is_named(window):
        if length and length <= _MAX_CACHED_LENGTH and all(map(np.isscalar, window)):
            return _cached_window(window, length)
        return signal.get_window(window, length)
    values = host_values(window)
    if values.ndim != 1:
        raise ValueError(f"{op}: window must be 1-D, not of shape {values.shape}")
    if length not in (None, values.size):
        raise ValueError(
            f"{op}: value specified for nperseg, {length}, is different from length of window, "
            f"{values.size}"
        )
    return values


class Segments(NamedTuple):
    window: NDArray
    step: int
    nfft: int
    is_onesided: bool
    fs: float

    def frequencies(self, x: Array) -> Array:
        values = (np.fft.rfftfreq if self.is_onesided else np.fft.fftfreq)(self.nfft, 1 / self.fs)
        return kept_on_host("fftfreq", values, x.device)

    def times(self, spectra: Array, first: float) -> Array:
        """Of the middles of the segments, of which the first is at sample `first`."""
        values = (np.arange(spectra.shape[-2]) * self.step + first) / self.fs
        return kept_on_host("times", values, spectra.device)

    def power_scale(self, op: str, scaling: str) -> float:
        if scaling == "density":
            return float(1 / (self.fs * np.sum(np.abs(self.window) ** 2, dtype=float)))
        if scaling != "spectrum":
            raise ValueError(f"{op}: Parameter scaling={scaling!r} not in ['spectrum', 'density']")
        return float(1 / np.abs(self.window.sum(dtype=complex)) ** 2)

    def power_weights(self, op: str, scaling: str, x: Array) -> Array | float:
        """A one-sided spectrum also has the power of the negative frequencies."""
        scale = self.power_scale(op, scaling)
        if not self.is_onesided:
            return scale
        values = np.full(self.nfft // 2 + 1, scale)
        values[1 : (self.nfft + 1) // 2] *= 2
        return weights(op, values, x)

    def transformed(self, op: str, x: Array, detrend: Any, scale: float = 1) -> Array:
        """(..., segment, frequency), for signals along the last axis."""
        length, (*strides, stride) = self.window.size, x._layout.strides
        count = (x.shape[-1] - length) // self.step + 1
        pieces = x._viewed(
            View.restride, (*x.shape[:-1], count, length), (*strides, self.step * stride, stride)
        )
        if callable(detrend):
            # The segments overlap, and the caller's function may write to them.
            (pieces,) = operands(op, detrend(pieces.copy()), beside=x)
        elif detrend:
            pieces = trends.detrend(pieces, type=detrend)
        pieces = pieces * weights(op, self.window * scale, x)
        if self.is_onesided:
            return xp.fft.rfft(pieces.real, self.nfft)
        return xp.fft.fft(pieces, self.nfft)


def segments_of(
    op: str,
    n: int,
    fs: float,
    window: Any,
    nperseg: int | None,
    noverlap: int | None,
    nfft: int | None,
    is_onesided: bool,
    overlap_divisor: int = 2,
) -> Segments:
    """For a signal of `n` samples."""
    if nperseg is not None and (nperseg := int(nperseg)) < 1:
        raise ValueError(f"{op}: Parameter nperseg={nperseg} is not a positive integer")
    if is_named(window):
        nperseg = nperseg or _DEFAULT_LENGTH
        if nperseg > n:
            message = f"nperseg={nperseg} is greater than signal length {n}, using nperseg={n}"
            warnings.warn(f"{op}: {message}", stacklevel=4)
            nperseg = n
    values = window_values(op, window, nperseg)
    length = values.size
    if length > n:
        raise ValueError(f"{op}: window is longer than input signal: {length} > {n}")
    nfft = length if nfft is None else int(nfft)
    if nfft < length:
        raise ValueError(f"{op}: nfft={nfft} must be greater than or equal to nperseg={length}")
    noverlap = length // overlap_divisor if noverlap is None else int(noverlap)
    if noverlap >= length:
        raise ValueError(f"{op}: noverlap={noverlap} must be less than nperseg={length}")
    return Segments(values, length - noverlap, nfft, is_onesided, float(fs))
