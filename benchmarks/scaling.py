"""How time and peak memory grow over a tenfold range of sizes, and the start-up time."""

import argparse
import os
import subprocess
import sys

from benchmarks import libraries
from benchmarks.libraries import Library
from benchmarks.row import Row
from benchmarks.running import all_rows, seconds_per_run

_SPARSE = ["spmv-power", "spmm-64", "spgemm-uniform", "coo-to-csr", "components"]
DEFAULT_ROWS = ["chain", "distance", "sum-axis0", "transpose", "gram", "cumsum", "sort", "fft"]
DEFAULT_ROWS += [f"scipy-{family}-large" for family in _SPARSE]
FIRST_RESULT = """
import time
start = time.perf_counter()
import xgpu as xp
float(xp.sum(xp.exp(xp.ones(1000, dtype=xp.float32))))
print(time.perf_counter() - start)
"""


def time_and_peak(row: Row, library: Library, fraction: float) -> tuple[int, float, int]:
    """The bytes of the inputs, the seconds per run, and the peak bytes beyond the inputs."""
    from xgpu import ext

    inputs = row.inputs(fraction)
    run = row.bind(library, inputs)
    ext.reset_peak_memory()
    before = ext.memory_stats().in_use
    run()
    peak = ext.memory_stats().peak - before
    return sum(array.nbytes for array in inputs), seconds_per_run(library, run), peak


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scaling", description=__doc__)
    parser.add_argument("rows", nargs="*", default=DEFAULT_ROWS)
    parser.add_argument("--fraction", type=float, default=1.0, help="the larger size")
    options = parser.parse_args()
    os.environ["SCIPY_ARRAY_API"] = "1"
    known = {row.name: row for row in all_rows()}
    if unknown := set(options.rows) - known.keys():
        parser.error(f"no row {', '.join(unknown)}")

    startup = float(subprocess.check_output([sys.executable, "-c", FIRST_RESULT]))
    (library,) = libraries.load(["xgpu"])
    print(f"{library.description}\n\nFrom import to the first result: {startup:.2f} s\n")
    print("| work | inputs, MB | time, ms | peak beyond the inputs, MB |\n|---|--:|--:|--:|")
    for name in options.rows:
        sizes = [time_and_peak(known[name], library, options.fraction * f) for f in (0.1, 1)]
        columns = zip(zip(*sizes, strict=True), (1e-6, 1e3, 1e-6), strict=True)
        cells = [f"{small * unit:.3g} → {large * unit:.3g}" for (small, large), unit in columns]
        print(f"| {known[name].title} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
