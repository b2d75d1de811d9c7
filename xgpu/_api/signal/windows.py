"""Windows that taper a signal's ends. Each is symmetric, in the default float."""

from math import pi
from typing import Any

import numpy as np

from xgpu._api.arithmetic import elementwise
from xgpu._api.array import Array
from xgpu._api.creation.ranges import arange
from xgpu._api.polynomials.coefficients import evaluated

__all__ = ["bartlett", "blackman", "hamming", "hanning", "kaiser"]


def _positions(op: str, count: Any) -> Array:
    """From -1 to 1, with exact symmetry. A lone point is the middle."""
    try:
        n = float(count)
    except (TypeError, ValueError):
        raise TypeError(f"{op}: M must be a number, not {count!r}") from None
    return arange(1 - n, n if n >= 1 else 1 - n, 2.0) / (n - 1 if n > 1 else 1)


def bartlett(M: int) -> Array:
    """The triangular window of `M` points, which is 0 at its ends."""
    return 1 - abs(_positions("bartlett", M))


def blackman(M: int) -> Array:
    """Blackman's window of `M` points: a constant and two cosines, with low side lobes."""
    # 0.42 + 0.5 cos(a) + 0.08 cos(2 a), as a polynomial in the first cosine.
    cosine = elementwise.cos(pi * _positions("blackman", M))
    return (cosine + 1) * (0.16 * cosine + 0.34)


def hamming(M: int) -> Array:
    """Hamming's window of `M` points: a raised cosine that is 0.08 at its ends."""
    return 0.54 + 0.46 * elementwise.cos(pi * _positions("hamming", M))


def hanning(M: int) -> Array:
    """Hann's window of `M` points: a raised cosine that is 0 at its ends.

    >>> print(xp.hanning(3))
    [0. 1. 0.]
    """
    return 0.5 + 0.5 * elementwise.cos(pi * _positions("hanning", M))


def kaiser(M: int, beta: float) -> Array:
    """Kaiser's window of `M` points. A `beta` of 0 is flat, and a greater one is narrower."""
    positions, half = _positions("kaiser", M), abs(float(beta)) / 2
    if not half <= 350:
        raise ValueError(f"kaiser: beta must lie between -700 and 700, not {beta}")
    # I0(beta * sqrt(t)) is a series in t with positive terms, and I0(beta) is their sum.
    terms = np.cumprod([1.0, *[(half / k) ** 2 for k in range(1, int(2 * half) + 16)]])
    series = (terms / terms.sum()).astype(positions.dtype)
    # The last terms are lost in rounding, at any t up to 1.
    series = series[: np.flatnonzero(series > np.finfo(series.dtype).eps / 16)[-1] + 1]
    return evaluated(series[::-1], (1 - positions) * (1 + positions))
