"""The command line: runs the workers, and prints a Markdown table and the means."""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from benchmarks import npbench
from benchmarks.running import milliseconds
from conformance.npbench import chosen_programs

BLAS_THREADS = 4
# A peer that takes longer than this is bound by Python, and is not timed again alone.
SLOW_SECONDS = 0.5
# These amplify rounding, so their answers are not compared with NumPy's.
CHAOTIC = {"nbody"}

Results = dict[str, dict[str, dict[str, Any]]]


def timed(
    options: argparse.Namespace,
    folder: str,
    name: str,
    library: str,
    turn: AbstractContextManager[Any],
) -> dict[str, Any]:
    """The worker loads its inputs at once, and uses the card only when it has the `turn`."""
    caches = {"XGPU_CACHE": "xgpu", "__GL_SHADER_DISK_CACHE_PATH": "", "CUPY_CACHE_DIR": "cupy"}
    # Each program has caches of its own: NVIDIA's loses what processes add at the same time.
    own = Path(folder, f"{name}.caches")
    own.mkdir(exist_ok=True)
    environment = os.environ | {key: str(own / part) for key, part in caches.items()}
    arguments = options.path, name, library, options.preset, folder, options.limit
    with subprocess.Popen(
        [sys.executable, "-m", f"{npbench.__name__}.worker", *map(str, arguments)],
        env=environment | {"OPENBLAS_NUM_THREADS": str(BLAS_THREADS)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as worker:
        assert worker.stdout
        if not worker.stdout.readline():
            raise RuntimeError(f"{name} did not start on {library}")
        with turn:
            line = worker.communicate("\n")[0]
    return json.loads(line or '{"first": Infinity, "warm": Infinity, "failed": true}')


def measure(options: argparse.Namespace, names: list[str], folder: str) -> Results:
    results: Results = {name: {} for name in names}
    cores = os.cpu_count() or 1

    def run(jobs: list[tuple[str, str]], workers: int, turn: AbstractContextManager[Any]) -> None:
        def one(job: tuple[str, str]) -> None:
            name, library = job
            cold = results[name].get(library)
            results[name][library] = timed(options, folder, name, library, turn) | {"cold": cold}
            if options.json:
                options.json.write_text(json.dumps(results, indent=1))

        with ThreadPoolExecutor(max(1, workers)) as pool:
            list(pool.map(one, jobs))

    run([(name, "numpy") for name in names], cores // BLAS_THREADS, nullcontext())
    jobs = [(name, library) for library in (*options.peers, "xgpu") for name in names]
    run(jobs, cores * 3 // 4, nullcontext())
    again = [
        (name, library)
        for name, library in jobs
        if library == "xgpu" or results[name][library]["warm"] < SLOW_SECONDS
    ]
    run(again, cores // 4, threading.Lock())
    return results


def faults_of(name: str, row: dict[str, dict[str, Any]]) -> list[str]:
    ours = row["xgpu"]
    if "norm" not in ours:
        return ["failed" if "failed" in ours else "stopped"]
    expected = row["numpy"].get("norm", ours["norm"])
    agrees = name in CHAOTIC or math.isclose(ours["norm"], expected, rel_tol=1e-4)
    repeats = ours["cold"].get("digest", ours["digest"]) == ours["digest"]
    return ["differs from NumPy"] * (not agrees) + ["differs between runs"] * (not repeats)


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.npbench", description=npbench.__doc__)
    parser.add_argument("--preset", default="M", help="NPBench's sizes")
    parser.add_argument("--peers", nargs="*", default=["cupy"], choices=["cupy"])
    parser.add_argument("--limit", type=float, default=20, help="seconds at which a call stops")
    parser.add_argument("--json", type=Path, help="also write the results to this file")
    options, names = chosen_programs(parser)
    with tempfile.TemporaryDirectory() as folder:
        results = measure(options, names, folder)

    libraries = ["numpy", *options.peers, "xgpu"]
    print(f"| program | {' | '.join(libraries)} | xgpu, first | |")
    print(f"|---|{'--:|' * (len(libraries) + 1)}---|")
    faults = {name: faults_of(name, row) for name, row in results.items()}
    for name, row in results.items():
        seconds = [*[row[library]["warm"] for library in libraries], row["xgpu"]["first"]]
        print(f"| {name} | {' | '.join(map(milliseconds, seconds))} | {', '.join(faults[name])} |")
    for peer in libraries[:-1]:
        for key in ("warm", "first"):
            ratios = {
                name: row[peer][key] / row["xgpu"][key]
                for name, row in results.items()
                if "failed" not in row[peer] | row["xgpu"]
            }
            worst = min(ratios, key=ratios.__getitem__)
            print(
                f"\n{key} against {peer}: geometric mean {geometric_mean(ratios.values()):.3g}; "
                f"{sum(ratio < 1 for ratio in ratios.values())} of {len(ratios)} lose; "
                f"least {ratios[worst]:.3g} ({worst})"
            )
    return int(any(faults.values()))


if __name__ == "__main__":
    sys.exit(main())
