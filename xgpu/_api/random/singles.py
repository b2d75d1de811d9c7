"""Single values of the commonest laws, as Python's numbers, for loops that draw one at a time.

Each is the value that the law's method would give, from the same stream. For any other call, and
for every one that is wrong, they give None and take no stream.
"""

from math import nextafter
from typing import Any

import numpy as np

from xgpu._api.array import Array
from xgpu._api.random.source import Source
from xgpu._engine.devices import Precision, default_device
from xgpu._engine.host_calls import on_host
from xgpu._engine.ledger import allows_host
from xgpu._primitives.random.philox import BLOCK, Distribution, first_floats, first_integer
from xgpu._runtime.counters import totals

_REALS = frozenset({int, float, np.float64})
_DOUBLE = Precision.F64
# No value comes near overflow with parameters below this.
_LIMIT = 1e300


def as_single(value: np.generic) -> Array:
    return on_host(Array, default_device(), value)


class Singles(Source):
    def _one_float(self, kind: Distribution) -> float | None:
        device = default_device()
        if device._precision is not _DOUBLE or not (allows_host() or device._index is None):
            return None
        key, number = self._take_stream()
        totals.host_calls += 1
        return first_floats(key, number // BLOCK, kind)[number % BLOCK]

    def _one_uniform(self, low: Any, high: Any) -> float | None:
        if type(low) in _REALS and type(high) in _REALS and -_LIMIT < low < high < _LIMIT:
            start, stop, fraction = float(low), float(high), self._one_float("uniform")
            if fraction is not None:
                value = fraction * (stop - start) + start
                return value if value < stop else nextafter(stop, start)
        return None

    def _one_normal(self, loc: Any, scale: Any) -> float | None:
        are_numbers = type(loc) in _REALS and type(scale) in _REALS
        if are_numbers and -_LIMIT < loc < _LIMIT and 0 <= scale < _LIMIT:
            value = self._one_float("normal")
            return value if value is None else value * float(scale) + float(loc)
        return None

    def _one_exponential(self, scale: Any) -> float | None:
        if type(scale) in _REALS and 0 <= scale < _LIMIT:
            value = self._one_float("open")
            return value if value is None else -float(np.log(value)) * float(scale)
        return None

    def _one_integer(self, low: Any, high: Any) -> int | None:
        """An int64 below `high`; or below `low`, if there is no `high`."""
        if high is None:
            low, high = 0, low
        fits = type(low) is int and type(high) is int and -(2**63) <= low < high <= 2**63
        if not fits or not (allows_host() or default_device()._index is None):
            return None
        totals.host_calls += 1
        return low + first_integer(*self._take_stream(), high - low - 1)
