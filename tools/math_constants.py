"""Derives the constants and polynomials of wgsl/math/ and writes wgsl/math/constants.wgsl.

Usage: python tools/math_constants.py
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import mpmath as mp
from mpmath import mpf

TARGET = Path(__file__).parent.parent / "wgsl" / "math" / "constants.wgsl"
WORKING_BITS = 400
NODES = 80


@dataclass(frozen=True)
class Format:
    name: str
    scalar: str
    width: int
    digits: int
    max_exponent: int

    def literal(self, value: mpf) -> str:
        return repr(float(rounded(value, self.digits)))

    def constant(self, name: str, *values: mpf) -> str:
        kind = self.scalar if len(values) == 1 else f"vec{len(values)}<{self.scalar}>"
        return f"const {name}_{self.name} = {kind}({', '.join(map(self.literal, values))});"


FORMATS = [Format("float32", "f32", 32, 24, 128), Format("float64", "f64", 64, 53, 1024)]


@dataclass(frozen=True)
class Series:
    """A polynomial for `function`. An error in it, times `weight`, is an error in the result."""

    name: str
    formula: str
    function: Callable[[mpf], mpf]
    low: float
    high: float
    weight: Callable[[mpf], mpf]
    tolerance: float = 0.15  # in units of 2^-digits


def odd_excess(function: Callable[[mpf], mpf]) -> Callable[[mpf], mpf]:
    """P such that function(x) = x + x^3 P(x^2)."""
    return lambda z: mp.re((function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z)


def scaled_erfc(t: mpf) -> mpf:
    x = 3 * (1 + t) / (1 - t)
    return (1 + 2 * x) * mp.exp(x * x) * mp.erfc(x) - 1


def log_erfc(t: mpf) -> mpf:
    """erfc is about 1/4 at t = 0."""
    return mp.log(4 * mp.erfc(0.8125 + t))


def stirling(z: mpf) -> mpf:
    x = 1 / mp.sqrt(z)
    return x * (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2)


def all_series(form: Format) -> list[Series]:
    erfc_end = float(mp.sqrt((form.max_exponent + form.digits) * mp.ln2))
    # fmt: off
    single = [
        Series("log_erfc", "log(erfc(0.8125 + x) / erfc(0.8125)) / x",
               lambda t: (log_erfc(t) - log_erfc(0)) / t, -0.0625, 3.1875,
               lambda t: abs(t) * mp.erfc(0.8125 + t), 0.05),
    ]
    return single * (form.width == 32) + [
        Series("exp", "(exp(x) - 1 - x) / x^2",
               lambda x: (mp.expm1(x) - x) / x**2, -0.347, 0.347, abs, 0.25),
        Series("log", "2 (atanh(s) - s) / s^3 at x = s^2",
               lambda z: 2 * odd_excess(mp.atanh)(z), 0, 0.0295, lambda z: z / 2),
        Series("atanh", "(atanh(s) - s - s^3 / 3) / s^5 at x = s^2",
               lambda z: (odd_excess(mp.atanh)(z) - mpf(1) / 3) / z, -0.0295, 0.0295,
               lambda z: z * z, 2**-11),
        Series("sin", "(sin(s) - s) / s^3 at x = s^2", odd_excess(mp.sin), 0, 0.618, abs),
        Series("cos", "(cos(s) - 1 + s^2 / 2) / s^4 at x = s^2",
               lambda z: (mp.cos(mp.sqrt(z)) - 1 + z / 2) / z**2, 0, 0.618, lambda z: z * z),
        Series("asin", "(asin(s) - s) / s^3 at x = s^2", odd_excess(mp.asin), 0, 0.25, abs),
        Series("atan", "(atan(s) - s) / s^3 at x = s^2", odd_excess(mp.atan), 0, 0.0295, abs),
        Series("sinh", "(sinh(s) - s) / s^3 at x = s^2", odd_excess(mp.sinh), 0, 1, abs),
        Series("tanh", "(tanh(s) - s) / s^3 at x = s^2", odd_excess(mp.tanh), 0, 0.5625, abs),
        Series("erf", "erf(s) / s - 1 at x = s^2",
               lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1, 0, 0.5625, lambda z: 1),
        Series("erfc", "(1 + 2 s) exp(s^2) erfc(s) - 1 at x = (s - 3) / (s + 3)",
               scaled_erfc, -0.715, (erfc_end - 3) / (erfc_end + 3), lambda t: 1, 0.25),
        Series("gammaln", "(gammaln(2 + x) - (1 - euler) x) / x^2",
               lambda t: (mp.loggamma(2 + t) - (1 - mp.euler) * t) / t**2, -0.5, 0.5,
               lambda t: 4 * abs(t)),
        Series("stirling", "s times what Stirling's formula lacks of gammaln(s), at x = 1 / s^2",
               stirling, 0, 1 / 7.5**2, lambda z: mp.sqrt(z) / 4),
    ]
    # fmt: on


def rounded(value: mpf, digits: int) -> mpf:
    with mp.workprec(digits):
        return +value


def split(value: mpf, *digits: int) -> Iterator[mpf]:
    """Parts with so many digits each, whose sum is close to `value`."""
    for count in digits:
        yield (part := rounded(value, count))
        value -= part


def fit(series: Series, digits: int) -> list[mpf]:
    """The shortest weighted least-squares fit on Chebyshev nodes that meets the tolerance."""
    middle, radius = (series.high + series.low) / 2, (series.high - series.low) / 2
    nodes = [middle + radius * mp.cospi(mpf(2 * i + 1) / (2 * NODES)) for i in range(NODES)]
    values = [series.function(x) * series.weight(x) for x in nodes]
    columns: list[list[mpf]] = []
    while True:
        columns.append([x ** len(columns) * series.weight(x) for x in nodes])
        gram = mp.matrix([[mp.fdot(a, b) for b in columns] for a in columns])
        moments = mp.matrix([mp.fdot(column, values) for column in columns])
        exact = mp.lu_solve(gram, moments)
        fitted = [mp.fdot(exact, row) for row in zip(*columns, strict=True)]
        if max(abs(a - b) for a, b in zip(fitted, values, strict=True)) < mp.ldexp(
            series.tolerance, -digits
        ):
            break
    # Each coefficient is rounded in turn, and the later ones make up for it.
    coefficients = []
    for i in range(len(columns)):
        coefficients.append(rounded(mp.lu_solve(gram[i:, i:], moments[i:, 0])[0], digits))
        moments -= gram[:, i] * coefficients[-1]
    return coefficients


def polynomial(series: Series, form: Format) -> Iterator[str]:
    coefficients = fit(series, form.digits)
    reach = max(-series.low, series.high)
    sums = accumulate(map(abs, reversed(coefficients)), lambda total, c: total * reach + c)
    is_fixed = reach <= 1 and max(sums) < 0.75
    assert is_fixed or form.width == 32, "out of the range of wgsl/types/fixed.wgsl"
    yield ""
    yield f"// {series.formula}, for x in [{series.low:.4g}, {series.high:.4g}]."
    yield f'{{{{polynomial("{series.name}_series", "{form.name}", ['
    for coefficient in reversed(coefficients):
        yield f"    {form.literal(coefficient)},"
    yield "])}}"


def constants(form: Format) -> Iterator[str]:
    digits = form.digits
    yield ""
    yield "// Twofold values."
    for name, value in {
        "pi": +mp.pi,
        "inverse_pi": 1 / mp.pi,
        "ln2": +mp.ln2,
        "third": mpf(1) / 3,
        "root_half": mp.sqrt(0.5),
        "atan_quarter": mp.atan(0.25),
        "atan_half": mp.atan(0.5),
        "one_minus_euler": 1 - mp.euler,
        "stirling_offset": (mp.log(2 * mp.pi) - 1) / 2,
    }.items():
        yield form.constant(name, *split(value, digits, digits))

    if form.width == 32:
        yield "// log(4 erfc(0.8125))."
        yield form.constant("log_erfc_offset", log_erfc(0))
    yield "// The first part is short: its product with twice any exponent is exact."
    short = digits - form.max_exponent.bit_length() - 1
    for name, value in {"ln2": +mp.ln2, "log10_2": mp.log10(2)}.items():
        yield form.constant(f"short_{name}", *split(value, short, digits))
    yield "// What the short part lacks, as a twofold value."
    yield form.constant("ln2_past_short", *split(mp.ln2 - rounded(mp.ln2, short), digits, digits))
    yield "// The first part has half the digits."
    for name, value in {"log2_e": 1 / mp.ln2, "log10_e": 1 / mp.ln10}.items():
        yield form.constant(f"halved_{name}", *split(value, digits // 2, digits))
    yield "// pi / 2. The first three parts have half the digits, and the second ends at 2^-digits."
    rest, parts = mp.pi / 2, []
    for place in ((digits - 1) // 2, digits, digits + digits // 2 + 1):
        parts.append(mp.ldexp(mp.nint(mp.ldexp(rest, place)), -place))
        rest -= parts[-1]
    yield form.constant("quarter_turn", *parts, rest)


def two_over_pi(form: Format) -> Iterator[str]:
    """A lookup by selects: drivers copy an array that is indexed at run time into each thread."""
    width, suffix = form.width, "u" if form.width == 32 else "lu"
    last_index = (form.max_exponent - form.digits - 2 + width) // width
    with mp.workprec(2 * form.max_exponent + WORKING_BITS):
        words = [int(mp.ldexp(2 / mp.pi, width * i)) % 2**width for i in range(last_index + 4)]
    yield ""
    yield "// Four words of 2 / pi from word `index` on. Word 0 lies before the binary point."
    yield f"fn two_over_pi_words_{form.name}(index: u32) -> vec4<u{width}> {{"
    for i, word in enumerate(words):
        yield f"    var w{i} = {word:#0{width // 4 + 2}x}{suffix};"
    for step in (2**bit for bit in reversed(range(last_index.bit_length()))):
        for i in range(min(step + 3, len(words) - step)):
            yield f"    w{i} = select(w{i}, w{i + step}, (index & {step}u) != 0u);"
    yield "    return vec4(w0, w1, w2, w3);"
    yield "}"


def generate() -> str:
    lines = ["// Written by tools/math_constants.py: change that script, not this file."]
    lines.append('{% from "math/polynomial.jinja" import polynomial with context %}')
    with mp.workprec(WORKING_BITS):
        for form in FORMATS:
            lines += constants(form)
            for series in all_series(form):
                lines += polynomial(series, form)
            lines += two_over_pi(form)
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    TARGET.write_text(generate())
