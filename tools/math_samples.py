"""Arguments that cover the range of each elementary function and crowd where it is hard."""

import mpmath as mp
import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.inexact]

# Zeros, poles, branch points, and the places where an algorithm changes formula.
LANDMARKS = [0.25, 0.5, 0.5**0.5, 0.75, 1, 1, 1, 2**0.5, 1.5, 2, 2.5, 7.5, np.log(2) / 2, 4096]
PERIODIC = {"sin", "cos", "tan"}
BINARY = {"divide", "hypot", "atan2", "pow", "logaddexp", "xlogy"}


def closest_to_quarter_turns(dtype: np.dtype) -> Values:
    """For each exponent, floats that continued fractions put next to a multiple of pi / 2."""
    info = np.finfo(dtype)
    found = []
    with mp.workprec(info.maxexp + 300):
        for exponent in range(-info.nmant, info.maxexp - info.nmant):
            scale = 2 ** (4 * info.nmant)
            top, bottom = int(mp.frac(mp.ldexp(2 / mp.pi, exponent)) * scale), scale
            previous, digits = 0, 1
            while top and (larger := bottom // top * digits + previous) < 2 ** (info.nmant + 1):
                previous, digits, top, bottom = digits, larger, bottom % top, top
            found.append(np.ldexp(float(digits), exponent))
    return np.array(found + [k * np.pi / 2 for k in range(1, 3000)], dtype)


class Sampler:
    def __init__(self, dtype: np.dtype, count: int, seed: int) -> None:
        self.info = np.finfo(dtype)
        self.dtype = dtype
        self.count = count
        self.rng = np.random.default_rng(seed)

    def uniform(self, low: float, high: float) -> Values:
        return self.rng.uniform(low, high, self.count)

    def signs(self) -> Values:
        return self.rng.choice([-1.0, 1.0], self.count)

    def binades(self, low: int, high: int) -> Values:
        exponents = self.rng.integers(low, high, self.count)
        return np.ldexp(self.signs() * self.uniform(1, 2), exponents)

    def near(self, centres: Values) -> Values:
        return centres * (1 + self.binades(-self.info.nmant - 2, -2))

    def mixture(self, *kinds: Values) -> Values:
        return np.choose(self.rng.integers(len(kinds), size=self.count), kinds)

    def reals(self) -> Values:
        info = self.info
        overflow = np.log(float(info.max))
        return self.mixture(
            self.binades(info.minexp, info.maxexp),
            self.binades(-info.nmant - 4, info.nmant + 4),
            self.binades(-4, 4),
            self.uniform(-1, 1),
            self.uniform(-30, 30),
            self.uniform(-overflow - 2, overflow + 2),
            self.near(self.signs() * self.rng.choice(LANDMARKS, self.count)),
            self.near(self.signs() * self.rng.choice([info.tiny * 2, info.max / 2], self.count)),
        )

    def complexes(self) -> Values:
        circle = np.exp(1j * self.uniform(-np.pi, np.pi))
        quarter_turns = self.near(self.rng.integers(1, 9, self.count) * np.pi / 2)
        on_axes = self.rng.choice([1, 1j], self.count)
        return self.mixture(
            self.reals() + 1j * self.reals(),
            self.reals() * circle,
            self.uniform(-3, 3) + 1j * self.uniform(-3, 3),
            self.near(circle) - self.rng.integers(2, size=self.count),
            (quarter_turns + 1j * self.binades(-self.info.nmant, 0)) * on_axes,
            (self.signs() + 1j * self.binades(self.info.minexp, 0)) * on_axes,
        )

    def power_arguments(self, base: Values) -> list[Values]:
        """Exponents that spread the result over the range, and small and whole ones."""
        reach = np.log(float(self.info.max)) + 2
        spread = self.uniform(-reach, reach) / np.log(abs(base) if base.dtype.kind == "f" else base)
        if base.dtype.kind == "c":
            spread *= np.exp(1j * self.uniform(-np.pi, np.pi))
        small = self.uniform(-6, 6)
        exponent = self.mixture(spread, spread, np.round(spread), small, np.round(small))
        if base.dtype.kind == "f":
            base = np.where(exponent == np.round(exponent), base, abs(base))
        else:
            exponent = np.where(abs(exponent * np.log(base)) < 1.5 * reach, exponent, spread)
            exponent = np.where(
                abs(exponent) < self.info.eps / self.info.tiny / 16, exponent, small
            )
        return [base, exponent]

    def arguments(self, name: str) -> list[Values]:
        draw = self.complexes if self.dtype.kind == "c" else self.reals
        first = draw().astype(self.dtype)
        if name == "pow":
            return self.power_arguments(first.astype(np.result_type(first, np.float64)))
        if name == "logaddexp":
            complement = self.near(np.log(-np.expm1(first.astype(np.float64))))
            return [first, self.mixture(draw(), first * self.uniform(-4, 4), complement)]
        if name in BINARY:
            return [first, self.mixture(draw(), first * self.uniform(-4, 4))]
        if name in PERIODIC and self.dtype.kind == "f":
            return [np.concatenate([first, closest_to_quarter_turns(self.dtype)])]
        return [first]


def sample(name: str, dtype: np.dtype, count: int, seed: int) -> list[Values]:
    """About `count` arguments for the function `name`, all finite and none subnormal."""
    with np.errstate(all="ignore"):
        arguments = [x.astype(dtype) for x in Sampler(dtype, count, seed).arguments(name)]
    parts = abs(np.array([part for x in arguments for part in (x.real, x.imag)]))
    usable = np.isfinite(parts) & ((parts >= np.finfo(dtype).tiny) | (parts == 0))
    keep = usable.all(axis=0) & (arguments[0] != 0)
    return [x[keep] for x in arguments]
