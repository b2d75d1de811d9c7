"""Times what a program waits for before it is warm: compiles, plans and the start-up.

Each row runs in a new process with every cache empty, and then in another with what the first one
left: xgpu's cache, Jinja's, and that of NVIDIA's or Mesa's driver. To time another checkout of xgpu
on these rows, name it in PYTHONPATH.
"""

import argparse
import dataclasses
import importlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import libraries
from benchmarks.row import Row
from benchmarks.running import matching_rows, milliseconds

ROOT = str(Path(__file__).resolve().parent.parent)
CACHES = ["XGPU_CACHE", "TMPDIR", "__GL_SHADER_DISK_CACHE_PATH", "MESA_SHADER_CACHE_DIR"]
# xgpu is the first on PYTHONPATH, but the rows are these even if that checkout has its own.
CHILD = """
import json, sys
import xgpu
root, name, fraction, loop_seconds = sys.argv[1:]
sys.path.insert(0, root)
from benchmarks.first_call import time_calls
print(json.dumps(time_calls(name, float(fraction), float(loop_seconds))))
"""
START_UP = """
import time
start = time.perf_counter()
import xgpu as xp
assert float(xp.sum(xp.ones({size}, dtype=xp.float32) * 2)) == 2 * {size}
print(time.perf_counter() - start)
"""
START_UP_SIZES = {"small": 8, "large": 1 << 22}
WARM_START_UPS = 3
# The calls after these make the warm loop.
FIRST_CALLS = 4


def time_calls(name: str, fraction: float, loop_seconds: float) -> dict[str, Any]:
    """The seconds of each call, in a process that has run nothing yet."""
    import xgpu
    from xgpu import ext

    # A ledger would make xgpu wait for its plans, so that its counts are the same on every run.
    from xgpu._runtime.counters import totals

    def upload(array: np.ndarray) -> Any:
        x = xgpu.asarray(array)
        ext.evaluate(x)
        return x

    def call() -> float:
        start = time.perf_counter()
        run()
        ext.synchronize()
        return time.perf_counter() - start

    (row,) = matching_rows([name])
    for module in row.imports:
        importlib.import_module(module)
    (library,) = libraries.load(["xgpu"])
    run = row.bind(dataclasses.replace(library, put=upload), row.inputs(fraction))
    ext.synchronize()
    before = totals.compiles
    result: dict[str, Any] = {"first": call(), "compiles": totals.compiles - before}
    if loop_seconds:
        for _ in range(FIRST_CALLS - 1):
            call()
        turns, end = [call()], time.perf_counter() + loop_seconds
        while time.perf_counter() < end:
            turns.append(call())
        usual = statistics.median(turns)
        result |= {"turn": usual, "pause": max(turns) - usual}
    return result | {"library": f"{library.description}, from {Path(xgpu.__file__).parent}"}


def in_new_process(caches: str, code: str, *arguments: object) -> Any:
    """What the code prints last. If it fails, None, and its traceback is on the standard error."""
    path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), ROOT]))
    settings = {"PYTHONPATH": path, "SCIPY_ARRAY_API": "1", "__GL_SHADER_DISK_CACHE": "1"}
    finished = subprocess.run(
        # -P keeps the working directory from coming before PYTHONPATH.
        [sys.executable, "-P", "-c", code, *map(str, arguments)],
        env=os.environ | settings | dict.fromkeys(CACHES, caches),
        stdout=subprocess.PIPE,
        text=True,
    )
    return None if finished.returncode else json.loads(finished.stdout.splitlines()[-1])


def time_row(row: Row, fraction: float, loop_seconds: float, warm: bool) -> dict[str, Any]:
    result: dict[str, Any] = {"name": row.name, "title": row.title}
    with tempfile.TemporaryDirectory() as caches:
        result["cold"] = in_new_process(caches, CHILD, ROOT, row.name, fraction, loop_seconds)
        if warm:
            result["warm"] = in_new_process(caches, CHILD, ROOT, row.name, fraction, 0)
    return result


def print_start_up() -> None:
    print("| from import to a first result | cold, ms | warm, ms |\n|---|--:|--:|")
    for name, size in START_UP_SIZES.items():
        code = START_UP.format(size=size)
        with tempfile.TemporaryDirectory() as caches:
            cold, *warm = [in_new_process(caches, code) for _ in range(1 + WARM_START_UPS)]
        print(f"| {name} | {milliseconds(cold)} | {milliseconds(statistics.median(warm))} |")


def print_rows(chosen: list[Row], options: argparse.Namespace) -> bool:
    """Says whether every process succeeded."""
    columns = {"first call, cold": ("cold", "first")}
    if not options.only_cold:
        columns["first call, warm"] = "warm", "first"
    if options.loop:
        columns |= {"a turn of the loop": ("cold", "turn"), "longest pause": ("cold", "pause")}
    header = ["work", *[f"{title}, ms" for title in columns], "compiles"]
    print(f"| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}", flush=True)
    results, table = [], []
    settings = options.fraction, options.loop, not options.only_cold
    with ThreadPoolExecutor(options.jobs) as pool:
        for result in pool.map(lambda row: time_row(row, *settings), chosen):
            if None in result.values():
                print(f"| {result['title']} | failed |", flush=True)
                continue
            results.append(result)
            table.append([result[process][name] for process, name in columns.values()])
            cells = [result["title"], *map(milliseconds, table[-1]), result["cold"]["compiles"]]
            print(f"| {' | '.join(map(str, cells))} |", flush=True)
            if options.json:
                options.json.write_text(json.dumps(results, indent=1))
    if len(table) > 1:
        firsts = list(zip(*table, strict=True))[: 1 if options.only_cold else 2]
        means = [milliseconds(statistics.geometric_mean(column)) for column in firsts]
        print(f"| geometric mean | {' | '.join(means)} |")
    if results:
        print(f"\n{results[0]['cold']['library']}")
    return len(results) == len(chosen)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.first_call", description=__doc__)
    parser.add_argument("rows", nargs="*", default=["program-*"], help="names or patterns")
    parser.add_argument("--fraction", type=float, default=1.0, help="of each row's full size")
    parser.add_argument("--json", type=Path, help="also write the results to this file")
    parser.add_argument("--jobs", type=int, default=1, help="processes at once, on one device")
    parser.add_argument("--only-cold", action="store_true", help="leave out the second process")
    parser.add_argument(
        "--loop",
        type=float,
        default=0.0,
        metavar="SECONDS",
        help="repeat each row so long in the cold process, and give its longest pause",
    )
    parser.add_argument("--start-up", action="store_true", help="time that in place of the rows")
    options = parser.parse_args()
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")
    if options.start_up:
        print_start_up()
        return 0
    try:
        chosen = matching_rows(options.rows)
    except LookupError as error:
        parser.error(str(error))
    return int(not print_rows(chosen, options))


if __name__ == "__main__":
    sys.exit(main())
