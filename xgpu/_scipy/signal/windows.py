"""The windows of segments. They are SciPy's, but long sums of cosines are made on the device."""

from functools import lru_cache
from math import pi
from typing import Any, NamedTuple

import numpy as np
from scipy import signal

import xgpu as xp
from xgpu._api.array import Array
from xgpu._runtime.dtypes import FLOAT64, NDArray
from xgpu._scipy.operands import host_values
from xgpu._scipy.signal.lines import real_dtype, typed, weights

_MAX_CACHED_LENGTH = 1 << 16
_COSINE_SUMS = {
    "boxcar": (1.0,),
    "hann": (0.5, -0.5),
    "hamming": (0.54, -0.46),
    "blackman": (0.42, -0.5, 0.08),
}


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


class _Tabulated(NamedTuple):
    size: int
    values: NDArray

    def gain(self) -> float:
        """The size of its sum."""
        return np.abs(self.values.sum(dtype=complex))

    def energy(self) -> float:
        """The sum of its squares."""
        return np.sum(np.abs(self.values) ** 2, dtype=float)

    def times(self, op: str, pieces: Array, scale: float, x: Array) -> Array:
        """`pieces` under the scaled window, which has the precision of `x`."""
        return pieces * weights(op, self.values * scale, x)


class _CosineSum(NamedTuple):
    """Term k has k whole periods, so the terms are orthogonal."""

    size: int
    amplitudes: tuple[float, ...]

    def gain(self) -> float:
        return np.float64(self.size * self.amplitudes[0])

    def energy(self) -> float:
        return self.size * (self.amplitudes[0] ** 2 + np.square(self.amplitudes[1:]).sum() / 2)

    def times(self, op: str, pieces: Array, scale: float, x: Array) -> Array:
        values: Any = self.amplitudes[0] * scale
        if len(self.amplitudes) > 1:
            angles = xp.arange(self.size, dtype=FLOAT64, device=x.device) * (2 * pi / self.size)
            for k, amplitude in enumerate(self.amplitudes[1:], 1):
                values = values + amplitude * scale * xp.cos(k * angles)
            values = typed(op, values, real_dtype(x.dtype))
        return pieces * values


Window = _Tabulated | _CosineSum


def window_of(op: str, window: Any, length: int | None) -> Window:
    if isinstance(window, str) and window in _COSINE_SUMS and (length or 0) > _MAX_CACHED_LENGTH:
        return _CosineSum(length or 0, _COSINE_SUMS[window])
    values = window_values(op, window, length)
    return _Tabulated(values.size, values)
