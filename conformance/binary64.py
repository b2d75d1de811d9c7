"""Compares the basic operations of float64 with NumPy's, bit for bit, on many operands.

With XGPU_PROFILE=baseline they are those of software float64.
"""

import argparse
import sys
from collections import Counter

import numpy as np
from numpy.typing import NDArray

import xgpu as xp
from xgpu import ext

BASIC = ["add", "subtract", "multiply", "divide", "sqrt", "less", "less_equal", "equal"]
BASIC += ["floor", "ceil", "trunc", "rint"]
LIMITS = np.finfo("float64")
_EDGES = [0, LIMITS.smallest_subnormal, LIMITS.tiny, np.nextafter(LIMITS.tiny, 0), LIMITS.max]
_EDGES += [0.5, np.nextafter(0.5, 0), 1, np.nextafter(1, 0), np.nextafter(1, 2), 1.5, 2, 2.5]
_EDGES += [2.0**52 - 0.5, 2.0**52, 2.0**53, np.inf, np.nan]
_BATCH = 1 << 17


def operands(seed: int, count: int) -> NDArray[np.float64]:
    """Edges, and `count` each of random bits, subnormal results, cancellations, ties or nearly."""
    rng = np.random.default_rng(seed)
    edges = np.concat([_EDGES, np.negative(_EDGES)])
    bits = np.frombuffer(rng.bytes(16 * count)).reshape(2, -1)
    x, y = rng.normal(size=(2, count))
    nudges = 1 + rng.integers(-2, 3, count) * LIMITS.eps
    short = rng.integers(2**26, 2**27, (2, count)).astype("float64")
    pairs = [
        [part.ravel() for part in np.meshgrid(edges, edges)],
        bits,
        (x, y * 2.0 ** rng.integers(-60, 60, count)),
        (x * LIMITS.tiny, y),
        (x * LIMITS.tiny, y * LIMITS.tiny),
        (x * 1e-155, y * 1e-155),
        (x, -x * nudges),
        (x, y * 2.0 ** rng.integers(-60, 0, count) - x),
        (x, np.spacing(x) / 2 * nudges),
        short,
        (short[0] * short[1] * nudges, short[0]),
        (short[0] * short[0] * nudges, short[1]),
        (rng.integers(-99, 99, count) / 2, y),
    ]
    return np.concat(pairs, axis=1)


def _differences(x: xp.Array, expected: NDArray[np.generic]) -> int:
    """One NaN is as good as another."""
    got, bits = ext.gather(x), f"u{expected.itemsize}"
    unequal = np.flatnonzero(got.view(bits) != expected.view(bits))
    return np.count_nonzero(~(np.isnan(got[unequal]) & np.isnan(expected[unequal])))


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m conformance.binary64", description=__doc__)
    parser.add_argument("--operands", type=float, default=1e8, help="pairs (default: 1e8)")
    wanted, done, wrong = parser.parse_args().operands, 0, Counter[str]()
    with ext.fallback("error"), np.errstate(all="ignore"):
        while done < wanted:
            given = operands(done, _BATCH)
            uploaded = [xp.asarray(part) for part in given]
            for name in BASIC:
                count = getattr(np, name).nin
                got = getattr(xp, name)(*uploaded[:count])
                wrong[name] += _differences(got, getattr(np, name)(*given[:count]))
            wrong["to float32"] += _differences(uploaded[0].astype("f4"), given[0].astype("f4"))
            done += given.shape[1]
    info = uploaded[0].device.info
    print(f"{info.name}, {'native' if info.f64 else 'software'} float64: {done:,} operands")
    print(*[f"{name}: {count} differ" for name, count in wrong.items()], sep="\n")
    return int(wrong.total() > 0)


if __name__ == "__main__":
    sys.exit(main())
