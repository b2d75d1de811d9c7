"""Measures the worst error, in ulp, of each special function against mpmath, on the default device.

Usage: python -m tools.special_accuracy [--samples N] [--where] [FUNCTION ...]

`tools.accuracy` measures those that are as accurate as the elementary functions.
"""

from __future__ import annotations

import argparse
from typing import Any

import mpmath as mp
import numpy as np
from mpmath import mpf

import xgpu as xp
from tools.special_references import CASES, Case, Draws, Inverse

WORKING_BITS = 200


def ulp_of(size: mpf, info: np.finfo[Any]) -> mpf:
    return mp.ldexp(1, mp.frexp(max(size, mpf(float(info.tiny))))[1] - 1 - info.nmant)


def value_error(case: Case, arguments: list[mpf], got: float, info: np.finfo[Any]) -> float:
    want = case.function(*arguments)
    if mp.isnan(want) or np.isnan(got):
        return 0 if mp.isnan(want) and np.isnan(got) else np.inf
    if abs(want) > float(info.max):
        return 0 if got == mp.sign(want) * mp.inf else np.inf
    # A driver may flush a subnormal result.
    if abs(want) < float(info.tiny) and got == 0:
        return 0
    return float(abs(got - want) / ulp_of(max(abs(want), case.floor(*arguments)), info))


def root_error(case: Inverse, arguments: list[mpf], got: float, info: np.finfo[Any]) -> float:
    """The distance to the root, over the condition number where that is above 1."""
    *parameters, p = arguments
    if np.isnan(got):
        return np.inf
    if p in (0, 1) or (p == 0.5 and got == 0):
        return 0
    upper, p = case.upper != (p > 0.5), min(p, 1 - p)
    last = float(np.nextafter(info.dtype.type(case.end), info.dtype.type(0)))
    size = mpf(min(max(abs(got), float(info.tiny)), last))
    x, nudge = -size if np.signbit(got) else size, mpf(2) ** -64
    here, beside = (mp.log(case.tail(*parameters, at, upper)) for at in (x, x * (1 - nudge)))
    rate = (here - beside) / nudge
    step = (mp.log(p) - here) / rate
    is_beyond = (abs(got) >= last and step > 0) or (abs(got) <= info.tiny and step < 0)
    return 0 if is_beyond else float(abs(step) * min(1, abs(rate)) * size / ulp_of(size, info))


def measure(name: str, dtype: str, count: int, seed: int = 0) -> tuple[float, list[float]]:
    """The worst error, and its arguments."""
    case, info = CASES[name], np.finfo(dtype)
    drawn = np.atleast_2d(case.draw(Draws(np.dtype(dtype), count, seed))).astype(dtype)
    with xp.ext.fallback("error"):
        function = getattr(xp.special, name.partition("(")[0])
        results = xp.ext.gather(function(*map(xp.asarray, drawn)))
    if results.dtype != dtype:
        raise TypeError(f"{name}: expected {dtype}, got {results.dtype}")
    error: Any = value_error if isinstance(case, Case) else root_error
    with mp.workprec(WORKING_BITS):
        rows = zip(drawn.T.tolist(), results.tolist(), strict=True)
        return max((error(case, [*map(mpf, row)], got, info), row) for row, got in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("functions", nargs="*", default=list(CASES))
    parser.add_argument("--samples", type=int, default=2000)
    parser.add_argument("--where", action="store_true", help="show each worst argument")
    options = parser.parse_args()
    offered = xp.__array_namespace_info__().dtypes()
    dtypes = [dtype for dtype in ("float32", "float64") if dtype in offered]
    print(f"| function | {' | '.join(dtypes)} |\n|{'---|' * (len(dtypes) + 1)}")
    for name in options.functions:
        found = [measure(name, dtype, options.samples) for dtype in dtypes]
        cells = [f"{ulps:.1f}" + f" at {row}" * options.where for ulps, row in found]
        print(f"| `{name}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
