"""The distributions of counts. Each gives int64."""

from math import log as scalar_log
from typing import Any

from xgpu._api.arithmetic.elementwise import exp, expm1, log, log1p
from xgpu._api.array import Array
from xgpu._api.operands import converted
from xgpu._api.ordering.searching import where
from xgpu._api.random.parameters import (
    COUNT,
    POSITIVE,
    PROBABILITY,
    Domain,
    Size,
    distribution,
    of_parameters,
    require,
)
from xgpu._api.random.source import Source
from xgpu._engine.devices import DeviceLike
from xgpu._primitives.random.rejection import MAX_COLOUR
from xgpu._runtime.dtypes import INT64

# Many standard deviations below the largest int64.
_MAX_MEAN = 9.2e18

COLOUR = Domain("from 0 to 999,999,999", lambda x: (x >= 0) & (x <= MAX_COLOUR), INT64)
_MEAN = Domain("from 0 to 9.2e18", lambda x: (x >= 0) & (x <= _MAX_MEAN))
_POSSIBLE = Domain("above 0 and at most 1", lambda x: (x > 0) & (x <= 1))
_UNCERTAIN = Domain("at least 0 and below 1", lambda x: (x >= 0) & (x < 1))
_ABOVE_ONE = Domain("finite and above 1", lambda x: POSITIVE.holds(x - 1))


def _trials(op: str, failures: Array) -> Array:
    """One more than the whole part of a real number from 0 to below 2^63."""
    return converted(op, failures, INT64) + 1


class Discrete(Source):
    @distribution
    def binomial(self, n: Any, p: Any, size: Size = None, *, device: DeviceLike = None) -> Array:
        """The successes in `n` trials that each succeed with probability `p`, as int64.

        >>> xp.random.default_rng(0).binomial(10, [0.0, 1.0]).tolist()
        [0, 10]
        """
        draw, (n, p) = self._begin("binomial", size, device, n=(n, COUNT), p=(p, PROBABILITY))
        return draw.binomial(n, p, 1 - p)

    @distribution
    def geometric(self, p: Any, size: Size = None, *, device: DeviceLike = None) -> Array:
        """The trials up to and with the first success, of probability `p` > 0, as int64."""
        draw, (p,) = self._begin("geometric", size, device, p=(p, _POSSIBLE))
        failures = draw.logarithms() / of_parameters("log1p", -p)
        # No exponential value reaches 46, so only a tiny probability can overflow.
        if type(p) is float and p > 1e-17:
            return _trials(draw.op, failures)
        fits = failures < 2.0**63
        return where(fits, _trials(draw.op, where(fits, failures, 0.0)), 2**63 - 1)

    @distribution
    def hypergeometric(
        self, ngood: Any, nbad: Any, nsample: Any, size: Size = None, *, device: DeviceLike = None
    ) -> Array:
        """The good items among `nsample` taken from `ngood` good and `nbad` bad ones, as int64.

        `ngood` and `nbad` are each below 10^9.
        """
        op = "hypergeometric"
        draw, (good, bad, n) = self._begin(
            op, size, device, ngood=(ngood, COLOUR), nbad=(nbad, COLOUR), nsample=(nsample, COUNT)
        )
        require(op, n <= good + bad, "nsample must not exceed ngood + nbad")
        return draw.hypergeometric(good, bad, n)

    @distribution
    def logseries(self, p: Any, size: Size = None, *, device: DeviceLike = None) -> Array:
        """Positive int64 values k whose probability goes as p^k / k, for `p` in [0, 1)."""
        draw, (p,) = self._begin("logseries", size, device, p=(p, _UNCERTAIN))
        # Kemp: a geometric count, whose trials succeed with the probability (1 - p)^u.
        log_success = draw.floats("open") * of_parameters("log1p", -p)
        log_failure = log(abs(expm1(log_success)))
        if type(p) is not float or p > 0.49:
            is_rare = log_success < -scalar_log(2)
            log_failure = where(is_rare, log1p(-exp(log_success)), log_failure)
        # A success has a chance of at least 2^-53, so the count fits.
        return _trials(draw.op, draw.logarithms() / log_failure)

    @distribution
    def negative_binomial(
        self, n: Any, p: Any, size: Size = None, *, device: DeviceLike = None
    ) -> Array:
        """The failures before `n` successes, of probability `p` > 0, as int64.

        `n` is positive, and need not be whole.
        """
        op = "negative_binomial"
        draw, (n, p) = self._begin(op, size, device, n=(n, POSITIVE), p=(p, _POSSIBLE))
        odds = (1 - p) / p
        require(
            op, odds * (n + 10 * n**0.5) <= _MAX_MEAN, "n is too large or p too small for int64"
        )
        return draw.sampled("poisson", (draw.sampled("gamma", n) * odds).clip(None, _MAX_MEAN))

    @distribution
    def poisson(self, lam: Any = 1.0, size: Size = None, *, device: DeviceLike = None) -> Array:
        """Poisson counts of mean `lam`, which is not negative, as int64.

        >>> round(xp.var(xp.random.default_rng(0).poisson(4, size=100_000) * 1.0))
        4
        """
        draw, (lam,) = self._begin("poisson", size, device, lam=(lam, _MEAN))
        return draw.sampled("poisson", lam)

    @distribution
    def zipf(self, a: Any, size: Size = None, *, device: DeviceLike = None) -> Array:
        """Positive int64 values k whose probability goes as k^-a, for `a` above 1."""
        draw, (a,) = self._begin("zipf", size, device, a=(a, _ABOVE_ONE))
        # Past this, 2^-a is zero in every dtype.
        return draw.sampled("zipf", of_parameters("minimum", a - 1, 1100.0))
