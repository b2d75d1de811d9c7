"""Float64 on an adapter without it, beside NumPy: `python -m benchmarks.declined`."""

import os
import timeit
from functools import partial
from typing import Any

import numpy as np

import xgpu as xp
from xgpu import ext


def chain(m: Any, x: Any) -> float:
    y = m.exp(-x * x * 0.5) * 2 + x
    y = m.where((y > 0) & (y < 2), y, 0.0)
    return float(m.sum(y - m.mean(y)))


def main() -> None:
    os.environ["XGPU_PROFILE"] = "baseline"
    print("| elements | NumPy, ms | xgpu, ms | bytes moved |\n|--:|--:|--:|--:|")
    with ext.Device("gpu", "f64"), ext.fallback("allow"):
        for count in (10**2, 10**4, 10**6, 10**7):
            values = np.random.default_rng(0).normal(size=count)
            runs = partial(chain, np, values), partial(chain, xp, xp.asarray(values))
            rounds = range(max(3, min(200, 10**7 // count)))
            times = [[timeit.timeit(run, number=1) for run in runs] for _ in rounds]
            theirs, ours = 1000 * np.min(times, axis=0)
            with ext.record() as ledger:
                runs[1]()
            moved = ledger.bytes_uploaded + ledger.bytes_downloaded
            print(f"| {count:,} | {theirs:.3g} | {ours:.3g} | {moved} |")


if __name__ == "__main__":
    main()
