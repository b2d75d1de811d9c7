"""Fails if AMD's compiler spills registers in a matrix product that its own adapter would run."""

import itertools
import os
import re
import sys
import tempfile
from collections.abc import Callable

DTYPES = ("float32", "complex64", "float64", "complex128")
# (m, k, n) for each tiling: large, middling, narrow either way, thin, and small.
SHAPES = [(2048, 64, 2048), (100, 100, 100), (512, 64, 32), (16, 64, 512), (512, 64, 8)]
SHAPES += [(m, 96, n) for m in (16, 32, 64) for n in (8, 16, 32, 64)]
SHAPES += [(12, 12, 12), (8, 8192, 64)]


def spilled(work: Callable[[], object]) -> int:
    """The most vector registers spilled by a kernel of `work`, which RADV prints as it compiles."""
    with tempfile.TemporaryFile() as log:
        saved = os.dup(2)
        os.dup2(log.fileno(), 2)
        try:
            work()
        finally:
            os.dup2(saved, 2)
            os.close(saved)
        log.seek(0)
        return max(map(int, re.findall(rb"Spilled VGPRs: (\d+)", log.read())), default=-1)


def main() -> None:
    sys.path[0] = os.getcwd()
    os.environ |= {"RADV_DEBUG": "shaderstats,nocache", "XGPU_PRECISION": "f64"}
    import xgpu as xp

    counts = []
    for dtype, (m, k, n), aligned in itertools.product(sys.argv[1:] or DTYPES, SHAPES, (1, 0)):
        a, b = xp.empty((m, k + 1), dtype=dtype)[:, 1:], xp.empty((n, k), dtype=dtype).T
        if aligned:
            a, b = xp.empty((k, m), dtype=dtype).T, xp.empty((k, n), dtype=dtype)
        counts.append(spilled(lambda a=a, b=b: xp.ext.evaluate(a @ b)))
        if counts[-1] > 0:
            print(f"{dtype} {a.shape} @ {b.shape} spills {counts[-1]} registers", flush=True)
    measured = sum(count >= 0 for count in counts)
    spilling = sum(count > 0 for count in counts)
    print(f"{spilling} of {measured} products spill")
    sys.exit(spilling > 0 or not measured)


if __name__ == "__main__":
    main()
