"""Finds the peaks of a signal, and measures them."""

import math
import warnings
from typing import Any

import numpy as np
from scipy.signal._peak_finding_utils import PeakPropertyWarning

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.operands import compute
from xgpu._engine.devices import narrow
from xgpu._primitives.signal.peaks import KEPT, UNDECIDED, prominences_of, thinned, widths_of
from xgpu._runtime.dtypes import FLOAT64, INT32, INT64, UINT32
from xgpu._scipy.operands import operands
from xgpu._scipy.signal.lines import typed

_PROMINENCES = ("prominences", "left_bases", "right_bases")
_WIDTHS = ("widths", "width_heights", "left_ips", "right_ips")


def _signal(op: str, x: Any, beside: Any = None) -> Array:
    """float32 stays, since only the measures of peaks need more digits."""
    (values,) = operands(op, np.nan if x is None else x, beside=beside)
    if values.ndim != 1:
        raise ValueError(f"{op}: `x` must be a 1-D array, not of shape {values.shape}")
    return values if values.dtype.char == "f" else typed(op, values, FLOAT64)


def _at(x: Array, positions: Array) -> Array:
    """Samples in double precision, at the nearest positions in range, which takes no read."""
    return typed("take", xp.take(x, positions, mode="clip"), FLOAT64)


def _reach(op: str, wlen: Any, x: Array) -> int:
    if wlen is not None and not wlen > 1:
        raise ValueError(f"{op}: `wlen` must be larger than 1, was {wlen}")
    return max(1, x.size if wlen is None else min(math.ceil(wlen) // 2, x.size))


def _warn_of_zeros(op: str, name: str) -> None:
    warnings.warn(f"{op}: some peaks have a {name} of 0", PeakPropertyWarning, stacklevel=5)


def _require_inside(op: str, peaks: Array, x: Array) -> None:
    if xp.any(outside := (peaks < 0) | (peaks >= x.size)):
        raise ValueError(f"{op}: peak {int(peaks[outside][0])} is not a valid index for `x`")


def _prominences(op: str, x: Array, peaks: Array, reach: int) -> tuple[Array, ...]:
    if not peaks.size:
        return typed(op, peaks, FLOAT64), peaks.copy(), peaks.copy()
    if not x.size:
        _require_inside(op, peaks, x)
    prominences, bases = compute(op, prominences_of, x, peaks, reach, narrow(x.device, FLOAT64))
    # A peak outside the signal gives 0 too, so sound ones cost one wait.
    if xp.any(prominences == 0):
        _require_inside(op, peaks, x)
        _warn_of_zeros(op, "prominence")
    return prominences, bases[0], bases[1]


def _widths(
    op: str, x: Array, peaks: Array, rel_height: float, measures: tuple[Array, ...], reach: int
) -> tuple[Array, ...]:
    if rel_height < 0:
        raise ValueError(f"{op}: `rel_height` must be greater or equal to 0.0, not {rel_height}")
    if not peaks.size:
        return tuple([typed(op, peaks, FLOAT64) for _ in _WIDTHS])
    drops = typed(op, measures[0], FLOAT64) * rel_height
    left, right = [typed(op, bases, INT64) for bases in measures[1:]]
    found = tuple(compute(op, widths_of, x, peaks, drops, left, right, reach))
    if xp.any(found[0] == 0):
        _warn_of_zeros(op, "width")
    return found


def _given_peaks(op: str, peaks: Any, x: Array) -> Array:
    (given,) = operands(op, np.nan if peaks is None else peaks, beside=x)
    if given.size and not np.can_cast(given.dtype, INT64):
        raise TypeError(f"{op}: cannot safely cast `peaks` from {given.dtype} to int64")
    if given.ndim != 1:
        raise ValueError(f"{op}: `peaks` must be a 1-D array, not of shape {given.shape}")
    return typed(op, given, INT64)


def peak_prominences(x: Any, peaks: Any, wlen: float | None = None) -> tuple[Array, ...]:
    """How far each peak rises above the higher of its two bases, and the positions of those."""
    op = "peak_prominences"
    x = _signal(op, x, peaks)
    return _prominences(op, x, _given_peaks(op, peaks, x), _reach(op, wlen, x))


def _given_measures(op: str, given: Any, peaks: Array, x: Array) -> tuple[Array, ...]:
    if any(each is None for each in given):
        raise TypeError(f"{op}: `prominence_data` must hold three arrays, and not None")
    prominences, left, right = operands(op, *given, beside=x)
    if prominences.dtype.kind != "f" or left.dtype.kind != "i" or right.dtype.kind != "i":
        raise ValueError(f"{op}: `prominence_data` must hold floats, and then integers twice")
    if not peaks.shape == prominences.shape == left.shape == right.shape:
        raise ValueError(f"{op}: arrays in `prominence_data` must have the same shape as `peaks`")
    if xp.any(wrong := (left < 0) | (left > peaks) | (peaks > right) | (right >= x.size)):
        raise ValueError(f"{op}: prominence data is invalid for peak {int(peaks[wrong][0])}")
    return prominences, left, right


def peak_widths(
    x: Any,
    peaks: Any,
    rel_height: float = 0.5,
    prominence_data: Any = None,
    wlen: float | None = None,
) -> tuple[Array, ...]:
    """The width of each peak at a fraction of its prominence, that level, and the two crossings."""
    op = "peak_widths"
    x = _signal(op, x, peaks)
    peaks = _given_peaks(op, peaks, x)
    if prominence_data is None:
        reach = _reach(op, wlen, x)
        measures = _prominences(op, x, peaks, reach)
    else:
        reach, measures = x.size, _given_measures(op, prominence_data, peaks, x)
    return _widths(op, x, peaks, rel_height, measures, reach)


def _plateaus(x: Array) -> tuple[Array, Array]:
    """The first and last positions of each run of equal samples that is above both neighbours."""
    before, after = x[:-1], x[1:]
    changes = xp.flatnonzero(before != after)
    if changes.size < 2:
        return changes[:0], changes[:0]
    tops = xp.flatnonzero((before < after)[changes[:-1]] & (before > after)[changes[1:]])
    return changes[:-1][tops] + 1, changes[1:][tops]


def _apart(op: str, x: Array, peaks: Array, distance: float) -> Array:
    """Which peaks stay, if each from the highest down removes those that are too near."""
    states = xp.zeros(peaks.size, dtype=UINT32, device=x.device)
    given = typed(op, peaks, INT32), xp.take(x, peaks, mode="clip")
    while peaks.size:
        states = compute(op, thinned, states, *given, math.ceil(min(distance, x.size)))
        if xp.all(states != UNDECIDED):
            break
    return states == KEPT


class _Selection:
    """Peaks and their properties, which conditions narrow down together."""

    def __init__(self, x: Array, peaks: Array) -> None:
        self.x, self.peaks = x, peaks
        self.properties: dict[str, Array] = {}

    def keep(self, mask: Array) -> None:
        chosen = xp.flatnonzero(mask)
        self.peaks = self.peaks[chosen]
        self.properties = {name: values[chosen] for name, values in self.properties.items()}

    def _bound(self, value: Any, side: str) -> Any:
        if not isinstance(value, Array | np.ndarray) or not value.ndim:
            return value
        if value.size != self.x.size:
            raise ValueError(f"find_peaks: array size of {side} interval border must match x")
        return operands("find_peaks", value, beside=self.x)[0][self.peaks]

    def within(self, interval: Any, least: Array, greatest: Array) -> None:
        """`interval` is a lower bound or a pair. Each is None, a number, or one per sample."""
        is_pair = isinstance(interval, tuple | list) or np.shape(interval)[:1] == (2,)
        lower, upper = interval if is_pair else (interval, None)
        tests = [] if lower is None else [least >= self._bound(lower, "lower")]
        tests += [] if upper is None else [greatest <= self._bound(upper, "upper")]
        if tests:
            self.keep(tests[0] & tests[-1])


def find_peaks(
    x: Any,
    height: Any = None,
    threshold: Any = None,
    distance: float | None = None,
    prominence: Any = None,
    width: Any = None,
    wlen: float | None = None,
    rel_height: float = 0.5,
    plateau_size: Any = None,
) -> tuple[Array, dict[str, Array]]:
    """The positions of the local maxima that meet every condition, and their properties by name.

    Each condition waits for the device, to count what is left. Where `distance` must choose between
    equal peaks it keeps the later; SciPy's choice depends on its sort.
    """
    op = "find_peaks"
    x = _signal(op, x)
    if distance is not None and distance < 1:
        raise ValueError(f"{op}: `distance` must be greater or equal to 1, not {distance}")
    left, right = _plateaus(x)
    found = _Selection(x, (left + right) // 2)
    if plateau_size is not None:
        sizes = right - left + 1
        found.properties = {"plateau_sizes": sizes, "left_edges": left, "right_edges": right}
        found.within(plateau_size, sizes, sizes)
    if height is not None:
        heights = found.properties["peak_heights"] = _at(x, found.peaks)
        found.within(height, heights, heights)
    if threshold is not None:
        drops = [_at(x, found.peaks) - _at(x, found.peaks + side) for side in (-1, 1)]
        found.properties.update(left_thresholds=drops[0], right_thresholds=drops[1])
        found.within(threshold, xp.minimum(*drops), xp.maximum(*drops))
    if distance is not None:
        found.keep(_apart(op, x, found.peaks, distance))
    if prominence is not None or width is not None:
        measures = _prominences(op, x, found.peaks, _reach(op, wlen, x))
        found.properties.update(zip(_PROMINENCES, measures, strict=True))
        if prominence is not None:
            found.within(prominence, measures[0], measures[0])
    if width is not None:
        known = tuple([found.properties[name] for name in _PROMINENCES])
        measures = _widths(op, x, found.peaks, rel_height, known, _reach(op, wlen, x))
        found.properties.update(zip(_WIDTHS, measures, strict=True))
        found.within(width, measures[0], measures[0])
    return found.peaks, found.properties
