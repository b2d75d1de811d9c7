"""Single values of common distributions as Python numbers, for loops that draw one at a time.

Each is the value that the full method would give, from the same stream. For any other call, and
for every one that is wrong, they give None and take no stream.
"""

from math import nan, nextafter
from typing import Any

import numpy as np

from xgpu._api.array import Array
from xgpu._api.random.source import Source
from xgpu._engine.devices import Device, Precision, default_device
from xgpu._engine.host_calls import on_host
from xgpu._engine.ledger import allows_host
from xgpu._primitives.random.philox import BLOCK, Distribution, first_floats, first_integer
from xgpu._runtime.counters import totals

_REALS = frozenset({int, float})
_DOUBLE = Precision.F64
# No value comes near overflow with parameters below this.
_LIMIT = 1e300


def as_single(value: np.generic) -> Array:
    return on_host(Array, default_device(), value)


def are_moderate(device: Device, first: Any, second: Any) -> bool:
    """Whether two parameters are Python's numbers, from which no value on the device overflows."""
    are_numbers = type(first) in _REALS and type(second) in _REALS and device._precision is _DOUBLE
    return are_numbers and -_LIMIT < first < _LIMIT and -_LIMIT < second < _LIMIT


def _number(x: Any) -> Any:
    """A single float64 or int64 that is on the host as Python's number, and else None."""
    if type(x) is Array and x._layout.device is default_device():
        x = x._values
    return float(x) if type(x) is np.float64 else int(x) if type(x) is np.int64 else None


def _reals(first: Any, second: Any) -> tuple[Any, Any]:
    """Both as Python numbers; or else NaN, which fails every check."""
    pair = [x if type(x) in _REALS else _number(x) for x in (first, second)]
    return (nan, nan) if None in pair else (pair[0], pair[1])


class Singles(Source):
    def _one_float(self, kind: Distribution) -> float | None:
        device = default_device()
        if device._precision is not _DOUBLE or not (allows_host() or device._index is None):
            return None
        key, number = self._take_stream()
        totals.host_calls += 1
        return first_floats(key, number // BLOCK, kind)[number % BLOCK]

    def _one_uniform(self, low: Any, high: Any) -> float | None:
        if type(low) not in _REALS or type(high) not in _REALS:
            low, high = _reals(low, high)
        if -_LIMIT < low < high < _LIMIT:
            start, stop, fraction = float(low), float(high), self._one_float("uniform")
            if fraction is not None:
                value = fraction * (stop - start) + start
                return value if value < stop else nextafter(stop, start)
        return None

    def _one_normal(self, loc: Any, scale: Any) -> float | None:
        if type(loc) not in _REALS or type(scale) not in _REALS:
            loc, scale = _reals(loc, scale)
        if -_LIMIT < loc < _LIMIT and 0 <= scale < _LIMIT:
            value = self._one_float("normal")
            return value if value is None else value * float(scale) + float(loc)
        return None

    def _one_exponential(self, scale: Any) -> float | None:
        scale = scale if type(scale) in _REALS else _number(scale)
        if scale is not None and 0 <= scale < _LIMIT:
            value = self._one_float("open")
            return value if value is None else -float(np.log(value)) * float(scale)
        return None

    def _one_integer(self, low: Any, high: Any) -> int | None:
        """An int64 below `high`; or below `low`, if there is no `high`."""
        if high is None:
            low, high = 0, low
        low, high = (
            low if type(low) is int else _number(low),
            high if type(high) is int else _number(high),
        )
        fits = type(low) is int and type(high) is int and -(2**63) <= low < high <= 2**63
        if not fits or not (allows_host() or default_device()._index is None):
            return None
        totals.host_calls += 1
        return low + first_integer(*self._take_stream(), high - low - 1)
