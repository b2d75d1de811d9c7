"""Derives the polynomials and tables of wgsl/special/ and writes wgsl/special/constants.wgsl.

Usage: python -m tools.special_constants
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import mpmath as mp
from mpmath import mpf

from tools.math_constants import FORMATS, Format, split

TARGET = Path(__file__).parent.parent / "wgsl" / "special" / "constants.wgsl"
WORKING_BITS = 160
NODES = 44
GAUSS_NODES = {"float32": 16, "float64": 32}
Function = Callable[[mpf], mpf]


@dataclass(frozen=True)
class Fit:
    """A truncated Chebyshev series for `function` from `low` to `high`."""

    name: str
    formula: str
    function: Function
    low: float
    high: float
    is_centred: bool = True
    """If not, the powers are those of x itself. That suits a series of positive terms."""

    @cached_property
    def line(self) -> tuple[mpf, mpf]:
        """The slope and offset that take x to the polynomial's variable. Both are short."""
        if not self.is_centred:
            return mp.ldexp(1, -int(mp.ceil(mp.log(self.high, 2)))), mpf(0)
        slope = mp.fmul(1.998, 1 / mpf(self.high - self.low), prec=12, rounding="d")
        return slope, mp.ceil((-1 - slope * self.low) * 2**12) / 2**12

    @cached_property
    def samples(self) -> list[tuple[mpf, mpf]]:
        """The angle of each Chebyshev node, and the function there."""
        slope, offset = self.line if self.is_centred else (2 / mpf(self.high), -1)
        angles = [mp.pi * (i + 0.5) / NODES for i in range(NODES)]
        return [(angle, self.function((mp.cos(angle) - offset) / slope)) for angle in angles]

    def coefficients(self, digits: int) -> list[mpf]:
        """From the constant term up."""
        series = [
            mp.fsum(value * mp.cos(k * angle) for angle, value in self.samples) * 2 / NODES
            for k in range(NODES)
        ]
        series[0] /= 2
        sizes = [abs(value) for _, value in self.samples]
        allowed = mp.ldexp(max(min(sizes), max(sizes) / 32), -digits - 2)
        count = next(k for k in range(NODES - 2) if mp.fsum(map(abs, series[k:])) < allowed)
        slope, offset = (1, 0) if self.is_centred else (2 / (self.high * self.line[0]), -1)
        # Chebyshev's recurrence, on the coefficients of each polynomial.
        total, present = [mpf(0)] * count, [mpf(1)] + [mpf(0)] * count
        before = [mpf(offset), mpf(slope)] + [mpf(0)] * count
        for weight in series[:count]:
            total = [a + weight * b for a, b in zip(total, present, strict=False)]
            terms = zip([0, *present], present, before, strict=False)
            before, present = present, [2 * (slope * a + offset * b) - c for a, b, c in terms]
        return total


def far(name: str, formula: str, function: Function, start: float, shift: int = 0) -> Fit:
    """From `start` to infinity, in the variable 1 / (s + shift)."""
    at = f"1 / (s + {shift})" if shift else "1 / s"
    formula = f"{formula} at x = {at}"
    return Fit(name, formula, lambda x: function(1 / x - shift), 0, 1 / (start + shift))


def squared(name: str, formula: str, function: Function, end: float, centred: bool = True) -> Fit:
    return Fit(name, f"{formula} at x = s^2", lambda x: function(mp.sqrt(x)), 0, end**2, centred)


def inverse_erf(w: mpf) -> mpf:
    """erfinv(s), where w = -log(1 - s^2)."""
    target = -w - mp.log1p(mp.sqrt(-mp.expm1(-w)))
    return mp.findroot(lambda x: mp.log(mp.erfc(x)) - target, mp.sqrt(w) * 0.9)


def digamma_root() -> mpf:
    return mp.findroot(mp.digamma, 1.46)


def expi_root() -> mpf:
    return mp.findroot(mp.ei, 0.37)


def hankel(order: int, s: mpf) -> mpf:
    """The slowly varying factor of J + i Y."""
    turn = mp.expj(-s + mp.pi * (2 * order + 1) / 4)
    return mp.hankel1(order, s) * turn * mp.sqrt(s / 2)


def bessel_fits(n: int) -> list[Fit]:
    j, y, i, k = (partial(f, n) for f in (mp.besselj, mp.bessely, mp.besseli, mp.besselk))
    first, sign, over = mpf(1) / (n + 1), (-1) ** n, " / s" * n
    pole = " - 1 / s" * n
    # fmt: off
    return [
        squared(f"j{n}", f"(j{n}(s){over} - {first}) / s^2",
                lambda s: (j(s) / s**n - first) / s**2, 3),
        squared(f"y{n}", f"(y{n}(s) - 2 / pi (log(s) j{n}(s){pole})){over}",
                lambda s: (y(s) - 2 / mp.pi * (mp.log(s) * j(s) - n / s)) / s**n, 3),
        far(f"hankel{n}_real", f"P{n}(s) / sqrt(pi)", lambda s: hankel(n, s).real, 3, 1),
        far(f"hankel{n}_imag", f"s Q{n}(s) / sqrt(pi)", lambda s: s * hankel(n, s).imag, 3, 1),
        squared(f"i{n}", f"(i{n}(s){over} - {first}) / s^2",
                lambda s: (i(s) / s**n - first) / s**2, 8, centred=False),
        far(f"i{n}_far", f"sqrt(s) i{n}e(s)", lambda s: mp.sqrt(s) * mp.exp(-s) * i(s), 8),
        squared(f"k{n}", f"(k{n}(s) {'+-'[n]} log(s) i{n}(s){pole}){over}",
                lambda s: (k(s) + sign * mp.log(s) * i(s) - n / s) / s**n, 1),
        far(f"k{n}_far", f"sqrt(s) k{n}e(s)", lambda s: mp.sqrt(s) * mp.exp(s) * k(s), 1, 2),
    ]
    # fmt: on


def all_fits() -> list[Fit]:
    psi_root, ei_root = digamma_root(), expi_root()
    k, e = mp.ellipk, mp.ellipe

    def erfinv_tail(x: mpf) -> mpf:
        return inverse_erf(mp.exp(x)) / mp.exp(x / 2)

    def scaled_expi(x: mpf) -> mpf:
        return mp.ei(1 / x) * mp.exp(-1 / x) / x

    tail = "erfinv(s) / sqrt(w) at x = log(w), w = -log(1 - s^2)"
    expi = "s exp(-s) expi(s) at x = 1 / s"
    # fmt: off
    return [
        Fit("peak", "exp(-x) / gamma(1 + x)", lambda x: mp.exp(-x) * mp.rgamma(1 + x), 0, 1),
        far("peak_far", "s^(s + 1/2) exp(-s) / gamma(1 + s)",
            lambda s: s ** (s + 0.5) * mp.exp(-s) * mp.rgamma(1 + s), 1, 2),
        Fit("exp_excess", "(exp(x) - 1 - x) / x^2", lambda x: (mp.expm1(x) - x) / x**2, -2, 2),
        Fit("log_slope", "log(1 + x) / x", lambda x: mp.log1p(x) / x, 0, 0.5),
        Fit("digamma", "x digamma(x) / (x - root)",
            lambda x: x * mp.digamma(x) / (x - psi_root), 1, 2),
        far("digamma_far", "s (log(s) - digamma(s))",
            lambda s: s * (mp.log(s) - mp.digamma(s)), 2, 2),
        Fit("zeta", "((x - 1) zeta(x) - 1/2) / x",
            lambda x: ((x - 1) * mp.zeta(x) - 0.5) / x, 0, 1),
        far("erfcx", "(s + 1/2) erfcx(s)", lambda s: (s + 0.5) * mp.exp(s * s) * mp.erfc(s), 0, 4),
        Fit("erfinv", "erfinv(s) / s at x = -log(1 - s^2)",
            lambda w: inverse_erf(w) / mp.sqrt(-mp.expm1(-w)), 0, 4),
        Fit("erfinv_tail", tail, erfinv_tail, 1.375, 3.5),
        Fit("erfinv_far", tail, erfinv_tail, 3.5, 6.625),
        Fit("exp1", "exp1(x) + log(x) - x + 1/2",
            lambda x: mp.e1(x) + mp.log(x) - x + 0.5, 0, 1),
        far("exp1_far", "s exp(s) exp1(s)", lambda s: s * mp.exp(s) * mp.e1(s), 1, 4),
        Fit("expi", "(expi(x) - log(x / root)) / (x - root)",
            lambda x: (mp.ei(x) - mp.log(x / ei_root)) / (x - ei_root), 0, 6, is_centred=False),
        Fit("expi_middle", expi, scaled_expi, 1 / 16, 1 / 6),
        Fit("expi_tail", expi, scaled_expi, 1 / 48, 1 / 16),
        Fit("expi_far", expi, scaled_expi, 0, 1 / 48),
        Fit("ellipk", "(2 ellipk(x) / pi - 1) / x", lambda x: (2 * k(x) / mp.pi - 1) / x, 0, 0.5),
        Fit("ellipe", "(2 ellipe(x) / pi - 1) / x", lambda x: (2 * e(x) / mp.pi - 1) / x, 0, 0.5),
        Fit("ellipk_rest", "ellipk(1 - x) + log(x) ellipk(x) / pi",
            lambda x: k(1 - x) + mp.log(x) * k(x) / mp.pi, 0, 0.5),
        Fit("ellipe_rest", "(ellipe(1 - x) + log(x) (ellipk(x) - ellipe(x)) / pi - 1) / x",
            lambda x: (e(1 - x) + mp.log(x) * (k(x) - e(x)) / mp.pi - 1) / x, 0, 0.5),
        *bessel_fits(0),
        *bessel_fits(1),
    ]
    # fmt: on


def fitted(fit: Fit, form: Format) -> Iterator[str]:
    coefficients = fit.coefficients(form.digits)
    # A power of two keeps Horner's sums within the range of wgsl/types/fixed.wgsl.
    scale = mp.ldexp(1, int(mp.ceil(mp.log(mp.fsum(map(abs, coefficients)) / 0.74, 2))))
    numbers = [form.literal(c / scale) for c in reversed(coefficients)]
    line = ", ".join(map(form.literal, (*fit.line, scale)))
    yield ""
    yield f"// {fit.formula}, for x in [{fit.low:.4g}, {fit.high:.4g}]."
    yield f'{{{{fit("{fit.name}", "{form.name}", {line}, ['
    for start in range(0, len(numbers), 3):
        yield f"    {', '.join(numbers[start : start + 3])},"
    yield "])}}"


def table(name: str, summary: str, rows: list[tuple[mpf, mpf]], form: Format) -> Iterator[str]:
    """A lookup by selects: drivers copy an array that is indexed at run time into each thread."""
    kind = f"vec2<{form.scalar}>"
    pairs = [f"{kind}({', '.join(map(form.literal, row))})" for row in rows]
    yield ""
    yield f"// {summary}"
    yield f"fn {name}_{form.name}(index: u32) -> {kind} {{"
    yield f"    var row = {pairs[0]};"
    for index, pair in enumerate(pairs[1:], 1):
        yield f"    row = select(row, {pair}, index == {index}u);"
    yield "    return row;"
    yield "}"


def gauss_rule(form: Format) -> Iterator[str]:
    count = GAUSS_NODES[form.name]
    nodes, weights = mp.gauss_quadrature(count, "legendre01")
    rows = sorted(zip(nodes, weights, strict=True))[: count // 2]
    yield f"const gauss_count_{form.name} = {count}u;"
    yield from table("gauss_half", "Gauss and Legendre's nodes below 1/2, and weights.", rows, form)


def constants(form: Format) -> Iterator[str]:
    yield ""
    yield "// Twofold values."
    values = {"digamma_root": digamma_root(), "expi_root": expi_root()}
    for name, value in (values | {"log_two_pi": mp.log(2 * mp.pi)}).items():
        yield form.constant(name, *split(value, form.digits, form.digits))
    yield from gauss_rule(form)


def generate() -> str:
    lines = ["// Written by tools/special_constants.py: change that script, not this file."]
    lines.append('{% from "special/fit.jinja" import fit with context %}')
    with mp.workprec(WORKING_BITS):
        fits = all_fits()
        for form in FORMATS:
            lines += constants(form)
            for fit in fits:
                lines += fitted(fit, form)
        ratios = [float(mp.bernoulli(2 * k) / mp.factorial(2 * k)) for k in range(1, 11)]
    lines += ["", "// Euler and Maclaurin's corrections, from B(2 k) / (2 k)!."]
    lines += ['{% from "special/fit.jinja" import corrections %}', "{{corrections(["]
    lines += [*[f"    {ratio!r}," for ratio in ratios], "])}}"]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    TARGET.write_text(generate())
