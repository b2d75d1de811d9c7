"""Measures the worst error, in ulp, of each elementary function on the default device.

Usage: python -m tools.accuracy [--samples N] [--jobs N] [FUNCTION ...]

The reference is NumPy or SciPy in a wider type, or mpmath where they have none that is accurate.
mpmath is slow, so it gets one sample in `MPMATH_SHARE`.
"""

import argparse
import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from typing import Any

import mpmath as mp
import numpy as np
import scipy.special

import xgpu as xp
from tools.math_samples import Values, sample

ELEMENTARY = [
    *["divide", "reciprocal", "sqrt", "pow", "exp", "expm1", "log", "log1p", "log2", "log10"],
    *["sin", "cos", "tan", "asin", "acos", "atan"],
    *["sinh", "cosh", "tanh", "asinh", "acosh", "atanh"],
]
SPECIAL = ["erf", "erfc", "ndtr", "expit", "logit", "gammaln", "xlogy"]
REAL = [*ELEMENTARY, "hypot", "atan2", "logaddexp", *SPECIAL]
COMPLEX = [*ELEMENTARY, "abs", "sign"]
FUNCTIONS = {"float32": REAL, "float64": REAL, "complex64": COMPLEX, "complex128": COMPLEX}

MPMATH_SHARE = 50
MPMATH: dict[str, Callable[..., Any]] = {
    "divide": lambda a, b: a / b,
    "reciprocal": lambda x: 1 / x,
    "pow": mp.power,
    "abs": abs,
    "log2": lambda x: mp.log(x, 2),
    "logaddexp": lambda a, b: max(a, b) + mp.log1p(mp.exp(-abs(a - b))),
    "erfc": lambda x: mp.erfc(min(max(x, -50), 50)),
    "ndtr": lambda x: mp.ncdf(min(max(x, -50), 50)),
    "expit": mp.sigmoid,
    "logit": lambda x: mp.log(x / (1 - x)) if x != 1 else mp.inf,
    "gammaln": lambda x: mp.inf if x <= 0 and mp.isint(x) else mp.loggamma(x).real,
    "xlogy": lambda x, y: x * mp.log(y),
}


@dataclass(frozen=True, order=True)
class Worst:
    ulps: float
    arguments: str


def function_named(name: str) -> Callable[..., xp.Array]:
    return getattr(xp.special if name in SPECIAL else xp, name)


def evaluate(name: str, *arguments: Values) -> Values:
    return xp.ext.gather(function_named(name)(*map(xp.asarray, arguments)))


def wider_type(name: str, dtype: np.dtype) -> np.dtype | None:
    """The type in which NumPy or SciPy can serve as the reference, if any."""
    single = np.finfo(dtype).bits == 32
    if dtype.kind == "c" and name in ("log1p", "expm1", *([] if single else ["pow"])):
        return None
    if single:
        return np.result_type(dtype, np.float64)
    if name in (*SPECIAL, "logaddexp") or np.finfo(np.longdouble).nmant < 63:
        return None
    return np.result_type(dtype, np.longdouble)


def mpmath_reference(name: str, arguments: list[Values]) -> tuple[Values, Values]:
    """The true results, as the nearest doubles and what those lack."""
    function = MPMATH.get(name) or getattr(mp, name)
    real = arguments[0].dtype.kind == "f"
    # mpmath's complex inverse functions cancel across the whole exponent range.
    with mp.workprec(2400 if name.startswith("a") else 160):
        values = [function(*map(mp.mpmathify, row)) for row in np.transpose(arguments).tolist()]
        high = np.array([complex(value) for value in values])
        low = np.array([complex(v - h) for v, h in zip(values, high.tolist(), strict=True)])
    if real:
        return np.where([isinstance(v, mp.mpc) for v in values], np.nan, high.real), low.real
    return high, low


def reference(name: str, arguments: list[Values]) -> tuple[Values, Values]:
    wider = wider_type(name, arguments[0].dtype)
    if wider is None:
        return mpmath_reference(name, arguments)
    function = getattr(scipy.special if name in SPECIAL else np, name)
    want = function(*(x.astype(wider) for x in arguments))
    return want, np.zeros_like(want)


def scale_of(name: str, arguments: list[Values], want: Values) -> Values:
    """The magnitude whose ulp is the unit: the result's, except beside ill-conditioned zeros."""
    size = np.hypot(want.real / 2, want.imag / 2) * 2 if want.dtype.kind == "c" else abs(want)
    if name == "logaddexp":
        return np.maximum(size, -np.maximum(*arguments) * 8 * np.finfo(arguments[0].dtype).eps)
    if name == "gammaln":
        return np.maximum(size, arguments[0] < -2)
    return size


def errors(name: str, arguments: list[Values], got: Values) -> Values:
    """The error of each result in ulp: infinite if it is wrongly NaN, or wrongly infinite."""
    info = np.finfo(arguments[0].dtype)
    want, low = reference(name, arguments)
    expected = info.dtype if name == "abs" else arguments[0].dtype
    if got.dtype != expected:
        raise TypeError(f"{name}: expected {expected}, got {got.dtype}")
    size = np.clip(np.nan_to_num(scale_of(name, arguments, want)), info.tiny, info.max)
    ulp_exponent = np.frexp(size)[1] - 1 - info.nmant
    parts = []
    for part in (np.real, np.imag):
        rounded = part(want).astype(info.dtype)
        error = np.ldexp(abs(part(got) - part(want) - part(low)), -ulp_exponent)
        agrees = np.where(np.isnan(rounded), np.isnan(part(got)), np.isinf(rounded))
        agrees &= ~np.isinf(rounded) | (rounded == part(got))
        flushed = (abs(part(want)) < info.tiny) & (part(got) == 0)
        parts.append(np.where(agrees | flushed, 0, np.where(np.isnan(error), np.inf, error)))
    # A part that overflows makes the norm infinite, and with it the other part's tolerance.
    overflows = (np.isinf(got.real) & (parts[0] == 0)) | (np.isinf(got.imag) & (parts[1] == 0))
    return np.where(overflows & ~np.isnan(got), 0, np.hypot(*parts))


def judge(name: str, arguments: list[Values], got: Values) -> Worst:
    with np.errstate(all="ignore"):
        found = errors(name, arguments, got)
    index = found.argmax()
    return Worst(float(found[index]), ", ".join(repr(x[index].item()) for x in arguments))


def arguments_for(name: str, dtype: str, count: int, seed: int) -> list[Values]:
    share = MPMATH_SHARE if wider_type(name, np.dtype(dtype)) is None else 1
    return sample(name, np.dtype(dtype), count // share, seed)


def measure(name: str, dtype: str, count: int, seed: int = 0) -> Worst:
    arguments = arguments_for(name, dtype, count, seed)
    return judge(name, arguments, evaluate(name, *arguments))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("functions", nargs="*", default=list(dict.fromkeys(REAL + COMPLEX)))
    parser.add_argument("--samples", type=int, default=1_000_000)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--where", action="store_true", help="show each worst argument")
    options = parser.parse_args()
    # NumPy must never be measured in a kernel's place. The workers inherit this.
    os.environ["XGPU_FALLBACK"] = "error"

    device = xp.__array_namespace_info__().default_device()
    offered = xp.__array_namespace_info__().dtypes()
    dtypes = [dtype for dtype in FUNCTIONS if dtype in offered]
    print(f"{device.info.name}, {options.samples:,} samples\n")
    print(f"| function | {' | '.join(dtypes)} |\n|{'---|' * (len(dtypes) + 1)}")
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn")) as pool:
        results = {
            (name, dtype): pool.submit(measure, name, dtype, options.samples)
            for name in options.functions
            for dtype in dtypes
            if name in FUNCTIONS[dtype]
        }
        for name in options.functions:
            cells = []
            for dtype in dtypes:
                worst = results[name, dtype].result() if (name, dtype) in results else None
                where = f" at {worst.arguments}" if worst and options.where else ""
                cells.append(f"{worst.ulps:.2f}{where}" if worst else "")
            print(f"| `{name}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
