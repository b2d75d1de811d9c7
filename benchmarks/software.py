"""Times rows under the baseline profile, beside the same adapter with its features, and NumPy."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.running import milliseconds

DEFAULT_ROWS = ["add-f64", "sum-f64", "std-f64", "exp-f64", "fit_scaler", "matmul-f64"]
DEFAULT_ROWS += ["fft_complex128", "solve-pages-*-f64", "argsort-rows", "add", "add-f16"]


def measured(arguments: list[str], profile: str, peers: list[str]) -> dict[str, Any]:
    """A process can open an adapter in one profile only."""
    environment = os.environ | {"XGPU_PROFILE": profile, "XGPU_FALLBACK": "error"}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "results.json"
        command = [sys.executable, "-m", "benchmarks", *arguments, "--json", str(path)]
        subprocess.run(
            [*command, "--peers", *peers], env=environment, stdout=sys.stderr, check=True
        )
        return {result["name"]: result for result in json.loads(path.read_text())}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.software", description=__doc__)
    parser.add_argument("rows", nargs="*", default=DEFAULT_ROWS)
    parser.add_argument("--fraction", default="1", help="of each row's full size")
    options = parser.parse_args()
    arguments = [*options.rows, "--fraction", options.fraction]
    native = measured(arguments, "native", [])
    baseline = measured(arguments, "baseline", ["numpy"])

    print("| work | baseline, ms | native, ms | NumPy, ms | of native speed | times NumPy | rate |")
    print(f"|---|{'--:|' * 6}")
    for name, result in baseline.items():
        own, host = result["seconds"]["xgpu"], result["seconds"]["NumPy"]
        full = native[name]["seconds"]["xgpu"]
        cells = [result["title"], *map(milliseconds, (own, full, host))]
        print(f"| {' | '.join(cells)} | {full / own:.2f} | {host / own:.3g} | {result['rate']} |")


if __name__ == "__main__":
    main()
