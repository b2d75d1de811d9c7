"""The true values of the special functions by mpmath, and arguments from their whole domains."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import mpmath as mp
import numpy as np
from mpmath import mpf

Values = np.ndarray[Any, np.dtype[Any]]
Function = Callable[..., Any]


class Draws:
    """Seeded arguments. Each comes from one of a few sources, at random."""

    def __init__(self, dtype: np.dtype, count: int, seed: int) -> None:
        self.info, self.count, self.rng = np.finfo(dtype), count, np.random.default_rng(seed)

    def mixed(self, *sources: Values) -> Values:
        chosen: Values = np.choose(self.rng.integers(len(sources), size=self.count), sources)
        return chosen

    def uniform(self, low: float, high: float) -> Values:
        return self.rng.uniform(low, high, self.count)

    def decades(self, low: float, high: float) -> Values:
        return np.exp(self.uniform(np.log(low), np.log(high)))

    def signed(self, x: Values) -> Values:
        return self.mixed(x, -x)

    def positive(self, usual: float = 10) -> Values:
        every = self.decades(float(self.info.tiny), float(self.info.max) / 4)
        return self.mixed(
            every, self.uniform(0, 10), self.uniform(0, usual), self.decades(1e-3, usual)
        )

    def real(self, usual: float = 10) -> Values:
        return self.signed(self.positive(usual))

    def probability(self) -> Values:
        small, slight = (self.decades(float(x), 1) for x in (self.info.tiny, self.info.eps))
        return self.mixed(self.uniform(0, 1), small, slight, 1 - slight)

    def parameter(self) -> Values:
        return self.mixed(self.decades(1e-10, 1e6), self.decades(0.1, 300), self.uniform(0, 5))

    def deviations(self) -> Values:
        return self.mixed(self.uniform(-2, 2), self.uniform(-2, 2), self.uniform(-40, 40))

    def gamma_arguments(self) -> tuple[Values, ...]:
        a = self.parameter()
        near = abs(a + self.deviations() * np.sqrt(a + 1))
        return a, self.mixed(near, near, self.positive(700))

    def beta_arguments(self) -> tuple[Values, ...]:
        a, b = self.parameter(), self.parameter()
        spread = np.minimum(np.sqrt(1 / a + 1 / b), 1)
        near = 1 / (1 + (b + 0.5) / (a + 0.5) * np.exp(self.deviations() * spread))
        return a, b, self.mixed(near, near, self.probability())

    def bessel_arguments(self) -> tuple[Values, ...]:
        v = self.mixed(self.uniform(0, 3), self.uniform(0, 40), self.decades(1e-3, 500))
        v = self.mixed(v, np.round(v), -v)
        near = abs(abs(v) + self.uniform(-4, 4) * np.cbrt(v))
        return v, self.mixed(near, self.uniform(0, 40), self.decades(1e-3, 1e3), self.positive())


def gamma_tail(a: mpf, x: mpf, upper: bool) -> mpf:
    if x > a + 3 * mp.sqrt(a) + 30:
        # Legendre's fraction, from its far end. mpmath's own series give up for a large `a`.
        rest = mpf(0)
        for m in range(400, 0, -1):
            rest = m * (a - m) / (x - a + 2 * m + 1 + rest)
        tail = mp.exp(a * mp.log(x) - x - mp.loggamma(a)) / (x - a + 1 + rest)
        return tail if upper else 1 - tail
    series = mp.hyp1f1(1, a + 1, x, maxterms=10**6)
    tail = mp.exp(a * mp.log(x) - x - mp.loggamma(a + 1)) * series
    return 1 - tail if upper else tail


def beta_tail(a: mpf, b: mpf, odds: mpf) -> mpf:
    """The lower tail, by the classical continued fraction."""
    if odds in (0, mp.inf):
        return mpf(odds > 0)
    if odds * (b + 1) > (a + 1) * 1.000001:
        return 1 - beta_tail(b, a, 1 / odds)
    x = odds / (1 + odds)
    inverse, change, total, k = mpf(1), mpf(1), mpf(1), 0
    last = change
    while max(abs(change), abs(last)) > 1e-36 * abs(total):
        k += 1
        m = k // 2
        top = -(a + m) * (a + b + m) if k % 2 else m * (b - m)
        carried = top * x / ((a + k - 1) * (a + k)) * inverse
        inverse, last = 1 / (1 + carried), change
        change *= -carried * inverse
        total += change
    return x**a * (1 + odds) ** -b / (a * mp.beta(a, b)) * total


def odds_of(x: mpf) -> mpf:
    return x / (1 - x) if x < 1 else mp.inf


def beta_tails(a: mpf, b: mpf, odds: mpf, upper: bool) -> mpf:
    return beta_tail(b, a, 1 / odds if odds else mp.inf) if upper else beta_tail(a, b, odds)


def student(df: mpf, t: mpf, upper: bool = False) -> mpf:
    tail = beta_tail(df / 2, mpf(0.5), df / t**2) / 2
    return tail if (t < 0) != upper else 1 - tail


def erfcx(x: mpf) -> mpf:
    if x > 1e20:
        return 1 / (x * mp.sqrt(mp.pi))
    return mp.exp(x * x) * mp.erfc(x) if x > -100 else mp.inf


def log_ndtr(x: mpf) -> mpf:
    if x < 0:
        return mp.log(erfcx(-x / mp.sqrt(2)) / 2) - x * x / 2
    return mp.log1p(-mp.ncdf(-min(x, 50)))


def hurwitz(s: mpf, q: mpf) -> mpf:
    # mpmath's error is absolute, so it needs as many more bits as the sum is small.
    if s * mp.log(q, 2) > 3000:
        return mpf(0)
    with mp.extraprec(int(max(0, s * mp.log(q, 2)))):
        return mp.zeta(s, q)


def with_bits(function: Function) -> Function:
    """With room for sums of arguments of any two sizes."""
    return lambda *arguments: mp.workprec(2200)(function)(*arguments)


def bessel(function: Function) -> Function:
    return lambda v, x: function(v, x, maxprec=20000, maxterms=10**5)


def envelope(v: mpf, x: mpf) -> mpf:
    """The size of J and Y where they oscillate, and elsewhere nothing."""
    if x <= abs(v) or x < 0.5:
        return mpf(0)
    return mp.sqrt(2 / (mp.pi * max(mp.sqrt(x * x - v * v), mp.cbrt(x * x))))


def bessel_floor(function: Function) -> Function:
    """A negative order adds a multiple of J or I, and the sum has zeros."""
    return lambda v, x: abs(function(-v, x)) if v < 0 else 0


@dataclass(frozen=True)
class Case:
    function: Function
    draw: Callable[[Draws], Any]
    floor: Function = lambda *arguments: 0
    """Beside a zero, the error is counted in ulp of this."""


@dataclass(frozen=True)
class Inverse:
    """The root of `tail(*parameters, x, upper) = p`, which lies below `end`."""

    tail: Function
    upper: bool
    draw: Callable[[Draws], Any]
    end: float = np.inf


def _gamma_cases(upper: bool) -> dict[str, Case | Inverse]:
    c = "c" * upper

    def beta(a: mpf, b: mpf, x: mpf, upper: bool) -> mpf:
        return beta_tails(a, b, odds_of(x), upper)

    # fmt: off
    return {
        f"gammainc{c}": Case(lambda a, x: gamma_tail(a, x, upper), Draws.gamma_arguments),
        f"chdtr{c}": Case(lambda v, x: gamma_tail(v / 2, x / 2, upper), Draws.gamma_arguments),
        f"gdtr{c}": Case(lambda r, a, x: gamma_tail(a, r * x, upper),
                         lambda d: (np.full(d.count, 2.0), *d.gamma_arguments())),
        f"pdtr{c}": Case(lambda k, m: gamma_tail(mp.floor(k) + 1, m, not upper),
                         Draws.gamma_arguments),
        f"betainc{c}": Case(lambda a, b, x: beta(a, b, x, upper), Draws.beta_arguments),
        f"fdtr{c}": Case(lambda n, d, x: beta_tails(n / 2, d / 2, n * x / d, upper),
                         lambda d: (d.parameter(), d.parameter(), d.positive(3))),
        f"gammainc{c}inv": Inverse(gamma_tail, upper, lambda d: (d.parameter(), d.probability())),
        f"betainc{c}inv": Inverse(beta, upper,
                                  lambda d: (d.parameter(), d.parameter(), d.probability()), 1),
    }
    # fmt: on


def _bessel_cases(n: int) -> dict[str, Case]:
    # fmt: off
    return {
        f"j{n}": Case(lambda x: mp.besselj(n, x), lambda d: d.real(50),
                      lambda x: envelope(mpf(0), abs(x))),
        f"y{n}": Case(lambda x: mp.bessely(n, x), lambda d: d.positive(50),
                      lambda x: envelope(mpf(0), x)),
        f"i{n}": Case(lambda x: mp.besseli(n, x), lambda d: d.real(720)),
        f"i{n}e": Case(lambda x: mp.besseli(n, x) * mp.exp(-abs(x)), lambda d: d.real(50)),
        f"k{n}": Case(lambda x: mp.besselk(n, x), lambda d: d.positive(720)),
        f"k{n}e": Case(lambda x: mp.besselk(n, x) * mp.exp(x), lambda d: d.positive(50)),
    }
    # fmt: on


def _two_sizes(d: Draws) -> tuple[Values, Values]:
    x = d.positive()
    return x, d.mixed(d.positive(), x * d.uniform(0.5, 2), x * (1 + d.decades(1e-6, 1)))


def _beta_arguments(d: Draws) -> tuple[Values, ...]:
    return tuple(d.mixed(d.positive(500), d.parameter()) for _ in range(2))


def _ive(v: mpf, x: mpf) -> mpf:
    return bessel(mp.besseli)(v, x) * mp.exp(-x)


def _inverse_erfc(y: mpf) -> mpf:
    if y > 1e-10:
        return mp.erfinv(1 - y)
    return mp.findroot(lambda x: mp.log(mp.erfc(x) / y), mp.sqrt(-mp.log(y)))


def _away_from_poles(function: Function, pole: Any) -> Function:
    return lambda x: pole if x <= 0 and mp.isint(x) else function(x)


# fmt: off
CASES: dict[str, Case | Inverse] = {
    "gamma": Case(_away_from_poles(mp.gamma, mp.nan), lambda d: d.real(180)),
    "rgamma": Case(mp.rgamma, lambda d: d.real(180)),
    "beta": Case(with_bits(mp.beta), _beta_arguments),
    "betaln": Case(with_bits(lambda a, b: mp.log(mp.beta(a, b))), _beta_arguments, lambda a, b: 1),
    "psi": Case(_away_from_poles(mp.digamma, mp.nan), lambda d: d.real(100),
                lambda x: 1 + mp.log(1 - x) if x < 0 else 0),
    "polygamma": Case(lambda n, x: -((-1) ** n) * mp.factorial(n) * hurwitz(n + 1, x),
                      lambda d: (np.floor(d.decades(1, 60)), d.positive(100))),
    "zeta": Case(lambda x: mp.zeta(max(min(x, 1e4), -1e4 + x % 4)), lambda d: d.real(270)),
    "zeta(x, q)": Case(hurwitz, lambda d: (1 + d.decades(1e-5, 100), d.positive(100))),
    **_gamma_cases(False),
    **_gamma_cases(True),
    "chdtri": Inverse(lambda v, x, upper: gamma_tail(v / 2, x / 2, upper), True,
                      lambda d: (d.parameter(), d.probability())),
    "fdtri": Inverse(lambda n, d, x, upper: beta_tails(n / 2, d / 2, n * x / d, upper), False,
                     lambda d: (d.parameter(), d.parameter(), d.probability())),
    "stdtr": Case(student, lambda d: (d.parameter(), d.real(40))),
    "stdtrit": Inverse(student, False, lambda d: (d.parameter(), d.probability())),
    "erfcx": Case(erfcx, lambda d: d.real(28)),
    "erfinv": Case(mp.erfinv, lambda d: d.signed(d.probability())),
    "erfcinv": Case(_inverse_erfc, lambda d: 2 * d.probability()),
    "ndtri": Case(lambda p: -mp.sqrt(2) * _inverse_erfc(2 * p), Draws.probability),
    "log_ndtr": Case(log_ndtr, lambda d: d.real(40)),
    **_bessel_cases(0),
    **_bessel_cases(1),
    "jv": Case(bessel(mp.besselj), Draws.bessel_arguments,
               lambda v, x: max(envelope(v, x), bessel_floor(bessel(mp.besselj))(v, x))),
    "iv": Case(bessel(mp.besseli), Draws.bessel_arguments, bessel_floor(bessel(mp.besseli))),
    "ive": Case(_ive, Draws.bessel_arguments, bessel_floor(_ive)),
    "exp1": Case(mp.e1, lambda d: d.positive(720)),
    "expi": Case(mp.ei, lambda d: d.mixed(d.real(720), d.uniform(0, 60))),
    "ellipk": Case(mp.ellipk, lambda d: d.mixed(d.probability(), -d.positive())),
    "ellipkm1": Case(lambda p: mp.pi / 2 / mp.agm(1, mp.sqrt(p)), Draws.positive),
    "ellipe": Case(mp.ellipe, lambda d: d.mixed(d.probability(), -d.positive())),
    "entr": Case(lambda x: -x * mp.log(x), Draws.positive),
    "rel_entr": Case(lambda x, y: x * mp.log(x / y), _two_sizes),
    "kl_div": Case(lambda x, y: x * mp.log(x / y) - x + y, _two_sizes),
    "xlog1py": Case(lambda x, y: x * mp.log1p(y),
                    lambda d: (d.real(), d.mixed(d.positive(), -d.probability()))),
    "log_expit": Case(lambda x: -mp.log1p(mp.exp(-x)), lambda d: d.real(720)),
    "exprel": Case(lambda x: mp.expm1(x) / x, lambda d: d.real(720)),
}
# fmt: on
