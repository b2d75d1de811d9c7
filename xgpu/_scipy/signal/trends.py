"""Removes straight lines from signals."""

from itertools import pairwise
from typing import Any

import numpy as np

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.checks import normalize_axis
from xgpu._runtime.dtypes import FLOAT64
from xgpu._scipy.operands import host_values, operands
from xgpu._scipy.signal.lines import along, part, real_dtype, typed


def _without_line(x: Array, axis: int) -> Array:
    """About the middle sample, the mean and the slope are fitted independently."""
    n = x.shape[axis]
    centred = x - x.mean(axis=axis, keepdims=True)
    if n < 2:
        return centred
    # Scaled to a mean square of 1, so that no sum outgrows the data.
    steps = xp.arange(n, dtype=real_dtype(x.dtype), device=x.device) - (n - 1) / 2
    ramp = along(steps * (12 / (n * n - 1)) ** 0.5, x, axis)
    return centred - ramp * (centred * ramp).mean(axis=axis, keepdims=True)


def detrend(
    data: Any, axis: int = -1, type: str = "linear", bp: Any = 0, overwrite_data: bool = False
) -> Array:
    """`data` less its least-squares line along an axis, or its mean if `type` is "constant".

    Each piece between the break points `bp` has its own line. Unlike SciPy, it does not read the
    data to refuse NaN, and never overwrites them.
    """
    op = "detrend"
    if type not in ("linear", "l", "constant", "c"):
        raise ValueError(f"{op}: Trend type must be 'linear' or 'constant', not {type!r}")
    (x,) = operands(op, data)
    x = x if x.dtype.char in "fdFD" else typed(op, x, FLOAT64)
    if type[0] == "c":
        return x - x.mean(axis=axis, keepdims=True)
    axis = normalize_axis(op, axis, x.ndim)
    n = x.shape[axis]
    breaks = sorted({0, n, *np.ravel(host_values(bp)).tolist()})
    if breaks[-1] > n or breaks[0] < 0:
        raise ValueError(
            f"{op}: Breakpoints must be less than length of data, {n}, and not negative"
        )
    if len(breaks) <= 2:
        return _without_line(x, axis) if n else x.copy()
    pieces = [_without_line(part(x, axis, *ends), axis) for ends in pairwise(breaks)]
    return xp.concat(pieces, axis=axis)
