"""The continuous distributions, from uniform, normal and gamma values."""

from math import pi
from typing import Any

import numpy as np

from xgpu._api.arithmetic.elementwise import exp, expm1, log, log1p, sqrt, square, tan
from xgpu._api.array import Array
from xgpu._api.ordering.searching import where
from xgpu._api.random.parameters import (
    FINITE,
    NOT_NEGATIVE,
    POSITIVE,
    Domain,
    Size,
    distribution,
    of_parameters,
    require,
)
from xgpu._api.random.singles import Singles, as_single
from xgpu._api.random.source import Draws, either, scaled
from xgpu._engine.devices import DeviceLike

# Half of it is the mean of a Poisson count, which must fit int64.
_NONCENTRALITY = Domain("from 0 to 1e19", lambda x: (x >= 0) & (x <= 1e19))


def _chisquare(draw: Draws, df: Any) -> Array:
    return 2 * draw.sampled("gamma", df / 2)


def _gamma_pair(draw: Draws, a: Any, b: Any) -> tuple[Array, Array]:
    """Two gamma values, up to a common factor that keeps the larger from underflowing.

    Each is one of the next larger shape, times exp(-exponential / shape).
    """
    least = of_parameters("minimum", a, b)
    # With no arithmetic between the draws, all of it is one kernel.
    u, v = draw.floats("open"), draw.floats("open")
    first, second = draw.sampled("gamma", a + 1), draw.sampled("gamma", b + 1)
    gap = (log(v) * (least / a) - log(u) * (least / b)) / least
    factor = exp(-abs(gap))
    return first * where(gap >= 0, 1.0, factor), second * where(gap <= 0, 1.0, factor)


class Continuous(Singles):
    @distribution
    def beta(self, a: Any, b: Any, size: Size = None, *, device: DeviceLike = None) -> Array:
        """Values in [0, 1] whose density goes as x^(a-1) (1-x)^(b-1), for positive `a` and `b`."""
        draw, (a, b) = self._begin("beta", size, device, a=(a, POSITIVE), b=(b, POSITIVE))
        first, second = _gamma_pair(draw, a, b)
        return first / (first + second)

    @distribution
    def chisquare(self, df: Any, size: Size = None, *, device: DeviceLike = None) -> Array:
        """Chi-squared values with `df` degrees of freedom, which is positive."""
        draw, (df,) = self._begin("chisquare", size, device, df=(df, POSITIVE))
        return _chisquare(draw, df)

    @distribution
    def exponential(
        self, scale: Any = 1.0, size: Size = None, *, device: DeviceLike = None
    ) -> Array:
        """Exponential values of mean `scale`, which is not negative.

        >>> round(xp.mean(xp.random.default_rng(0).exponential(3, size=100_000)))
        3
        """
        if size is None and device is None and (one := self._one_exponential(scale)) is not None:
            return as_single(np.float64(one))
        draw, (scale,) = self._begin("exponential", size, device, scale=(scale, NOT_NEGATIVE))
        return draw.logarithms() * -scale

    @distribution
    def f(self, dfnum: Any, dfden: Any, size: Size = None, *, device: DeviceLike = None) -> Array:
        """Values of Fisher's F, with `dfnum` and `dfden` degrees of freedom, both positive."""
        draw, (dfnum, dfden) = self._begin(
            "f", size, device, dfnum=(dfnum, POSITIVE), dfden=(dfden, POSITIVE)
        )
        first, second = _gamma_pair(draw, dfnum / 2, dfden / 2)
        return first / second * (dfden / dfnum)

    @distribution
    def gamma(
        self, shape: Any, scale: Any = 1.0, size: Size = None, *, device: DeviceLike = None
    ) -> Array:
        """Gamma values of mean `shape * scale`. Neither parameter is negative.

        >>> x = xp.random.default_rng(0).gamma([1, 4], 2, size=(100_000, 2))
        >>> xp.round(xp.mean(x, axis=0)).tolist()
        [2.0, 8.0]
        """
        draw, (shape, scale) = self._begin(
            "gamma", size, device, shape=(shape, NOT_NEGATIVE), scale=(scale, NOT_NEGATIVE)
        )
        return scaled(draw.sampled("gamma", shape), scale)

    def _located(
        self, op: str, loc: Any, scale: Any, size: Size, device: DeviceLike
    ) -> tuple[Draws, list[Any]]:
        return self._begin(op, size, device, loc=(loc, FINITE), scale=(scale, NOT_NEGATIVE))

    @distribution
    def gumbel(
        self, loc: Any = 0.0, scale: Any = 1.0, size: Size = None, *, device: DeviceLike = None
    ) -> Array:
        """Gumbel values for maxima, with mode `loc` and a `scale` that is not negative."""
        draw, (loc, scale) = self._located("gumbel", loc, scale, size, device)
        return loc - scaled(log(draw.exponential()), scale)

    @distribution
    def laplace(
        self, loc: Any = 0.0, scale: Any = 1.0, size: Size = None, *, device: DeviceLike = None
    ) -> Array:
        """Values whose distance either way from `loc` is exponential, of mean `scale`."""
        draw, (loc, scale) = self._located("laplace", loc, scale, size, device)
        first, second = draw.logarithms(), draw.logarithms()
        return loc + scaled(second - first, scale)

    @distribution
    def logistic(
        self, loc: Any = 0.0, scale: Any = 1.0, size: Size = None, *, device: DeviceLike = None
    ) -> Array:
        """Logistic values, with mean `loc` and a `scale` that is not negative."""
        draw, (loc, scale) = self._located("logistic", loc, scale, size, device)
        u = draw.floats("open")
        return loc + scaled(log(u) - log1p(-u), scale)

    @distribution
    def lognormal(
        self, mean: Any = 0.0, sigma: Any = 1.0, size: Size = None, *, device: DeviceLike = None
    ) -> Array:
        """Values whose logarithm is normal, with this `mean` and the standard deviation `sigma`."""
        draw, (mean, sigma) = self._begin(
            "lognormal", size, device, mean=(mean, FINITE), sigma=(sigma, NOT_NEGATIVE)
        )
        return exp(scaled(draw.floats("normal"), sigma) + mean)

    @distribution
    def noncentral_chisquare(
        self, df: Any, nonc: Any, size: Size = None, *, device: DeviceLike = None
    ) -> Array:
        """Chi-squared values with `df` > 0 degrees of freedom and the noncentrality `nonc` >= 0."""
        draw, (df, nonc) = self._begin(
            "noncentral_chisquare", size, device, df=(df, POSITIVE), nonc=(nonc, _NONCENTRALITY)
        )
        return _chisquare(draw, df + 2.0 * draw.sampled("poisson", nonc / 2))

    @distribution
    def noncentral_f(
        self, dfnum: Any, dfden: Any, nonc: Any, size: Size = None, *, device: DeviceLike = None
    ) -> Array:
        """Values of F with `dfnum` and `dfden` degrees of freedom and the noncentrality `nonc`."""
        draw, (dfnum, dfden, nonc) = self._begin(
            "noncentral_f",
            size,
            device,
            dfnum=(dfnum, POSITIVE),
            dfden=(dfden, POSITIVE),
            nonc=(nonc, _NONCENTRALITY),
        )
        shape = dfnum / 2 + 1.0 * draw.sampled("poisson", nonc / 2)
        first, second = _gamma_pair(draw, shape, dfden / 2)
        return first / second * (dfden / dfnum)

    @distribution
    def pareto(self, a: Any, size: Size = None, *, device: DeviceLike = None) -> Array:
        """Lomax values, which exceed x with probability (1 + x)^-a, for positive `a`."""
        draw, (a,) = self._begin("pareto", size, device, a=(a, POSITIVE))
        return expm1(draw.logarithms() / -a)

    @distribution
    def power(self, a: Any, size: Size = None, *, device: DeviceLike = None) -> Array:
        """Values in [0, 1] that are below x with probability x^a, for positive `a`."""
        draw, (a,) = self._begin("power", size, device, a=(a, POSITIVE))
        return exp(draw.logarithms() / a)

    @distribution
    def rayleigh(self, scale: Any = 1.0, size: Size = None, *, device: DeviceLike = None) -> Array:
        """The lengths of pairs of normal values, of mean 0 and standard deviation `scale`."""
        draw, (scale,) = self._begin("rayleigh", size, device, scale=(scale, NOT_NEGATIVE))
        return scaled(sqrt(-2.0 * draw.logarithms()), scale)

    def standard_cauchy(self, size: Size = None, *, device: DeviceLike = None) -> Array:
        """Cauchy values with quartiles -1 and 1, in an array of shape `size` on `device`."""
        draw, _ = self._begin("standard_cauchy", size, device)
        return tan((draw.floats("open") - 0.5) * pi)

    @distribution
    def standard_t(self, df: Any, size: Size = None, *, device: DeviceLike = None) -> Array:
        """Values of Student's t with `df` degrees of freedom, which is positive."""
        draw, (df,) = self._begin("standard_t", size, device, df=(df, POSITIVE))
        # The gamma value is in two factors, as it underflows long before the result overflows.
        spread = sqrt(df / _chisquare(draw, df + 2)) * exp(draw.logarithms() / -df)
        return draw.floats("normal") * spread

    @distribution
    def triangular(
        self, left: Any, mode: Any, right: Any, size: Size = None, *, device: DeviceLike = None
    ) -> Array:
        """Values whose density rises in a line from `left` to `mode`, and falls to `right`."""
        op = "triangular"
        draw, (left, mode, right) = self._begin(
            op, size, device, left=(left, FINITE), mode=(mode, FINITE), right=(right, FINITE)
        )
        in_order = (left <= mode) & (mode <= right) & (left < right)
        require(op, in_order, "expected left <= mode <= right, and left < right")
        u, width = draw.floats("uniform"), right - left
        rising, falling = (mode - left) / width, (right - mode) / width
        return where(
            u < rising, left + sqrt(u * rising) * width, right - sqrt((1 - u) * falling) * width
        ).clip(left, right)

    @distribution
    def vonmises(
        self, mu: Any, kappa: Any, size: Size = None, *, device: DeviceLike = None
    ) -> Array:
        """Angles in [-pi, pi] whose density goes as exp(`kappa` cos(x - `mu`)); `kappa` >= 0."""
        draw, (mu, kappa) = self._begin(
            "vonmises", size, device, mu=(mu, FINITE), kappa=(kappa, NOT_NEGATIVE)
        )
        # The sampler takes small multiples of kappa, which must stay finite.
        kappa = of_parameters("minimum", kappa, float(np.finfo(draw.dtype).max) / 64)
        angle = draw.sampled("vonmises", kappa) + mu
        return where(abs(angle) <= pi, angle, (angle + pi) % (2 * pi) - pi)

    @distribution
    def wald(self, mean: Any, scale: Any, size: Size = None, *, device: DeviceLike = None) -> Array:
        """Inverse Gaussian values of this `mean` and variance mean^3 / `scale`, both positive."""
        draw, (mean, scale) = self._begin(
            "wald", size, device, mean=(mean, POSITIVE), scale=(scale, POSITIVE)
        )
        # Michael, Schucany and Haas: a normal value leaves the choice of mean / ratio and
        # mean * ratio. This form of the ratio has no difference in it.
        w = square(draw.floats("normal")) * (mean / scale / 2)
        ratio = 1 + w + sqrt(w) * sqrt(w + 2)
        return where(draw.floats("open") * (1 + ratio) < 1, mean * ratio, mean / ratio)

    @distribution
    def weibull(self, a: Any, size: Size = None, *, device: DeviceLike = None) -> Array:
        """Values that exceed x with probability exp(-x^a). `a` is not negative; 0 gives zeros."""
        draw, (a,) = self._begin("weibull", size, device, a=(a, NOT_NEGATIVE))
        return either(a > 0, exp(log(draw.exponential()) / a), 0.0)
