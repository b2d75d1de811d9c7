"""Cuts signals into windowed segments and transforms them, for the estimates of spectra."""

import warnings
from typing import Any, NamedTuple

import numpy as np

import xgpu as xp
from xgpu._api.array import Array
from xgpu._compiler.view import View
from xgpu._engine.devices import Device
from xgpu._engine.tensors import SMALL_SIZE
from xgpu._runtime.dtypes import FLOAT64, INT32
from xgpu._scipy.on_host import kept_on_host
from xgpu._scipy.operands import operands
from xgpu._scipy.signal import trends
from xgpu._scipy.signal.lines import real_dtype, weights
from xgpu._scipy.signal.windows import Window, is_named, window_of

_DEFAULT_LENGTH = 256


def spaced(op: str, count: int, step: int, first: float, fs: float, device: Device) -> Array:
    """The times of evenly spaced samples. A few stay on the host, to be read without a wait."""
    if count <= SMALL_SIZE:
        return kept_on_host(op, (np.arange(count) * step + first) / fs, device)
    return (xp.arange(count, dtype=FLOAT64, device=device) * float(step) + first) / fs


class Segments(NamedTuple):
    window: Window
    step: int
    nfft: int
    is_onesided: bool
    fs: float

    def frequencies(self, x: Array) -> Array:
        if self.nfft > 2 * SMALL_SIZE:
            ours = xp.fft.rfftfreq if self.is_onesided else xp.fft.fftfreq
            return ours(self.nfft, d=1 / self.fs, device=x.device)
        values = (np.fft.rfftfreq if self.is_onesided else np.fft.fftfreq)(self.nfft, 1 / self.fs)
        return kept_on_host("fftfreq", values, x.device)

    def times(self, spectra: Array, first: float) -> Array:
        """Of the middles of the segments, of which the first is at sample `first`."""
        return spaced("times", spectra.shape[-2], self.step, first, self.fs, spectra.device)

    def power_scale(self, op: str, scaling: str) -> float:
        if scaling == "density":
            return float(1 / (self.fs * self.window.energy()))
        if scaling != "spectrum":
            raise ValueError(f"{op}: Parameter scaling={scaling!r} not in ['spectrum', 'density']")
        return float(1 / self.window.gain() ** 2)

    def power_weights(self, op: str, scaling: str, x: Array) -> Array | float:
        """A one-sided spectrum also has the power of the negative frequencies."""
        scale = self.power_scale(op, scaling)
        if not self.is_onesided:
            return scale
        count, doubled = self.nfft // 2 + 1, (self.nfft + 1) // 2
        if count > SMALL_SIZE:
            bins = xp.arange(count, dtype=INT32, device=x.device)
            single = real_dtype(x.dtype).type(scale)
            return xp.where((bins > 0) & (bins < doubled), 2 * single, single)
        values = np.full(count, scale)
        values[1:doubled] *= 2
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
        pieces = self.window.times(op, pieces, scale, x)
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
    values = window_of(op, window, nperseg)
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
