"""Periodic waves, sweeps and pulses, as functions of time."""

import math
from typing import Any

import numpy as np
from scipy import signal

import xgpu as xp
from xgpu._api.array import Array
from xgpu._runtime.dtypes import FLOAT64
from xgpu._scipy.operands import host_values, operands
from xgpu._scipy.signal.lines import typed

_TURN = 2 * math.pi


def _phases(op: str, t: Any, fraction: Any) -> tuple[Array, Array]:
    """The times within their periods, and the fraction, in their common floating dtype."""
    is_number = type(fraction) in (int, float)
    t, fraction = operands(op, t, fraction)
    dtype = np.result_type(t.dtype, 1.0 if is_number else fraction.dtype, 1.0)
    return typed(op, t, dtype) % _TURN, typed(op, fraction, dtype)


def sawtooth(t: Any, width: Any = 1.0) -> Array:
    """A wave of period 2 pi that rises from -1 to 1 for the fraction `width`, and then falls."""
    phase, width = _phases("sawtooth", t, width)
    rising = phase / (math.pi * width) - 1
    falling = (math.pi * (width + 1) - phase) / (math.pi * (1 - width))
    wave = xp.where(phase < width * _TURN, rising, falling)
    return xp.where((width < 0) | (width > 1), math.nan, wave)


def square(t: Any, duty: Any = 0.5) -> Array:
    """A wave of period 2 pi that is 1 for the fraction `duty`, and then -1."""
    phase, duty = _phases("square", t, duty)
    wave = typed("square", phase < duty * _TURN, phase.dtype) * 2 - 1
    return xp.where((duty < 0) | (duty > 1), math.nan, wave)


def _times(op: str, t: Any) -> Array:
    (times,) = operands(op, t)
    return typed(op, times, np.promote_types(times.dtype, FLOAT64))


def _cycles(t: Array, f0: float, t1: float, f1: float, method: str, vertex_zero: bool) -> Array:
    """The integral of the frequency from 0 to `t`."""
    if method in ("linear", "lin", "li"):
        return t * (f0 + (f1 - f0) / (2 * t1) * t)
    if method in ("quadratic", "quad", "q"):
        bend = (f1 - f0) / (3 * t1 * t1)
        if vertex_zero:
            return t * (f0 + bend * t * t)
        return t * (f1 - bend * (3 * t1 * (t1 - t) + t * t))
    if method in ("logarithmic", "log", "lo"):
        if f0 * f1 <= 0:
            raise ValueError("chirp: a logarithmic sweep needs f0 and f1 nonzero and of one sign")
        rate = math.log(f1 / f0) / t1
        return f0 / rate * xp.expm1(rate * t) if rate else f0 * t
    if method in ("hyperbolic", "hyp"):
        if f0 == 0 or f1 == 0:
            raise ValueError("chirp: a hyperbolic sweep needs f0 and f1 nonzero")
        rate = (f0 - f1) / (f1 * t1)
        return f0 / rate * xp.log(xp.abs(1 + rate * t)) if rate else f0 * t
    raise ValueError(
        f"chirp: method must be linear, quadratic, logarithmic or hyperbolic, not {method!r}"
    )


def chirp(
    t: Any,
    f0: float,
    t1: float,
    f1: float,
    method: str = "linear",
    phi: Any = 0,
    vertex_zero: bool = True,
    *,
    complex: bool = False,
) -> Array:
    """A cosine whose frequency goes from `f0` at time 0 to `f1` at `t1`. `phi` is in degrees."""
    cycles = _cycles(_times("chirp", t), float(f0), float(t1), float(f1), method, vertex_zero)
    phase = _TURN * cycles + phi * (math.pi / 180)
    return xp.exp(1j * phase) if complex else xp.cos(phase)


def sweep_poly(t: Any, poly: Any, phi: Any = 0) -> Array:
    """A cosine whose frequency is a polynomial of time. `phi` is in degrees."""
    t = _times("sweep_poly", t)
    cycles = xp.zeros_like(t)
    for coefficient in np.polyint(host_values(poly)).tolist():
        cycles = cycles * t + coefficient
    return xp.cos(_TURN * cycles + phi * (math.pi / 180))


def gausspulse(
    t: Any,
    fc: float = 1000,
    bw: float = 0.5,
    bwr: float = -6,
    tpr: float = -60,
    retquad: bool = False,
    retenv: bool = False,
) -> Any:
    """A cosine of frequency `fc` under a Gaussian, whose spectrum is `bwr` dB at a width of `bw`.

    It can give the sine and the envelope too. If `t` is "cutoff", it gives the time at which the
    envelope is `tpr` dB.
    """
    if isinstance(t, str):
        return signal.gausspulse(t, fc, bw, bwr, tpr)
    if fc < 0 or bw <= 0 or bwr >= 0:
        raise ValueError(f"gausspulse: needs fc >= 0, bw > 0 and bwr < 0, not {fc}, {bw} and {bwr}")
    t = _times("gausspulse", t)
    envelope = xp.exp(5 * (math.pi * fc * bw) ** 2 / (bwr * math.log(10)) * t * t)
    waves = [envelope * wave(_TURN * fc * t) for wave in (xp.cos, xp.sin)[: 1 + bool(retquad)]]
    results = (*waves, envelope) if retenv else tuple(waves)
    return results if len(results) > 1 else results[0]
