"""Measures each float32 function of one argument at every normal float32, on the default device.

Usage: python -m tools.accuracy_exhaustive [FUNCTION ...]

The reference is the float64 kernel of the same function, which tools/accuracy.py checks on the
host. This needs a hardware adapter with float64.
"""

import inspect
import sys
from collections.abc import Callable, Iterator

import numpy as np

import xgpu as xp
from tools.accuracy import REAL, function_named
from xgpu import ext

INFO = np.finfo(np.float32)
BINADES_AT_ONCE = 4


def every_normal_float() -> Iterator[xp.Array]:
    significands = xp.astype(xp.arange(2**INFO.nmant, 2 ** (INFO.nmant + 1)), xp.float64)
    scales = [s * 2.0 ** (e - INFO.nmant) for e in range(INFO.minexp, INFO.maxexp) for s in (1, -1)]
    for start in range(0, len(scales), BINADES_AT_ONCE):
        yield xp.asarray(scales[start : start + BINADES_AT_ONCE])[:, None] * significands


def worst_ulps(name: str, function: Callable[[xp.Array], xp.Array], x: xp.Array) -> xp.Array:
    got, want = function(xp.astype(x, xp.float32)), function(x)
    xp.ext.evaluate(got, want)
    size = xp.maximum(xp.abs(want), xp.astype(x < -2, xp.float64) if name == "gammaln" else 0.0)
    below = xp.astype(size * (1 - 2.0**-25), xp.float32)
    ulp = xp.astype(xp.nextafter(below, xp.inf), xp.float64) - below
    xp.ext.evaluate(ulp)
    error = xp.abs(got - want) / ulp
    agrees = (xp.isnan(got) & xp.isnan(want)) | (
        xp.isinf(got) & (got == xp.astype(want, got.dtype))
    )
    flushed = (got == 0) & (xp.abs(want) < float(INFO.tiny))
    return xp.max(xp.where(agrees | flushed, 0.0, error))


@ext.fallback("error")
def main() -> None:
    print(xp.__array_namespace_info__().default_device().info.name)
    for name in sys.argv[1:] or REAL:
        function = function_named(name)
        if len(inspect.signature(function).parameters) == 1:
            worst = xp.stack([worst_ulps(name, function, x) for x in every_normal_float()])
            print(f"| `{name}` | {float(xp.max(worst)):.2f} |", flush=True)


if __name__ == "__main__":
    main()
