"""Times the first calls of each row, in a new process with the driver's shader cache off.

To time another checkout of xgpu on these rows, name it in PYTHONPATH.
"""

import argparse
import dataclasses
import importlib
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import libraries
from benchmarks.row import Row
from benchmarks.running import matching_rows, milliseconds

CALLS = ["first", "second", "third", "fourth"]
ROOT = str(Path(__file__).resolve().parent.parent)
SETTINGS = {
    "__GL_SHADER_DISK_CACHE": "0",
    "MESA_SHADER_CACHE_DISABLE": "true",
    "SCIPY_ARRAY_API": "1",
}
# xgpu is the first on PYTHONPATH, but the rows are these even if that checkout has its own.
CHILD = """
import json, sys
import xgpu
root, name, fraction = sys.argv[1:]
sys.path.insert(0, root)
from benchmarks.first_call import time_calls
print(json.dumps(time_calls(name, float(fraction))))
"""


def time_calls(name: str, fraction: float) -> dict[str, Any]:
    """The seconds, compiles and dispatches of each call, in a process that has run nothing yet."""
    import xgpu
    from xgpu import ext

    def upload(array: np.ndarray) -> Any:
        x = xgpu.asarray(array)
        ext.evaluate(x)
        return x

    (row,) = matching_rows([name])
    for module in row.imports:
        importlib.import_module(module)
    (library,) = libraries.load(["xgpu"])
    run = row.bind(dataclasses.replace(library, put=upload), row.inputs(fraction))
    ext.synchronize()
    seconds, ledgers = [], []
    for _ in CALLS:
        with ext.record() as ledger:
            start = time.perf_counter()
            run()
            ext.synchronize()
            seconds.append(time.perf_counter() - start)
        ledgers.append(ledger)
    return {
        "name": row.name,
        "title": row.title,
        "library": f"{library.description}, from {Path(xgpu.__file__).parent}",
        "seconds": seconds,
        "compiles": [ledger.compiles for ledger in ledgers],
        "dispatches": [ledger.dispatches for ledger in ledgers],
    }


def in_new_process(row: Row, fraction: float) -> dict[str, Any] | None:
    """None if the process fails, which leaves its traceback on the standard error."""
    path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), ROOT]))
    finished = subprocess.run(
        # -P keeps the working directory from coming before PYTHONPATH.
        [sys.executable, "-P", "-c", CHILD, ROOT, row.name, str(fraction)],
        env={**os.environ, **SETTINGS, "PYTHONPATH": path},
        stdout=subprocess.PIPE,
        text=True,
    )
    return None if finished.returncode else json.loads(finished.stdout.splitlines()[-1])


def table_line(result: dict[str, Any]) -> str:
    counts = [", ".join(map(str, result[key])) for key in ("compiles", "dispatches")]
    return f"| {' | '.join([result['title'], *map(milliseconds, result['seconds']), *counts])} |"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.first_call", description=__doc__)
    parser.add_argument("rows", nargs="*", default=["program-*"], help="names or patterns")
    parser.add_argument("--fraction", type=float, default=1.0, help="of each row's full size")
    parser.add_argument("--json", type=Path, help="also write the results to this file")
    parser.add_argument("--jobs", type=int, default=1, help="processes at once, on one device")
    options = parser.parse_args()
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")
    try:
        chosen = matching_rows(options.rows)
    except LookupError as error:
        parser.error(str(error))

    header = ["work", *[f"{call}, ms" for call in CALLS], "compiles", "dispatches"]
    print(f"| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}", flush=True)
    results = []
    with ThreadPoolExecutor(options.jobs) as pool:
        outcomes = pool.map(lambda row: in_new_process(row, options.fraction), chosen)
        for row, result in zip(chosen, outcomes, strict=True):
            if result:
                results.append(result)
            print(table_line(result) if result else f"| {row.title} | failed |", flush=True)
            if options.json:
                options.json.write_text(json.dumps(results, indent=1))
    if results:
        print(f"\n{results[0]['library']}")
    return int(len(results) < len(chosen))


if __name__ == "__main__":
    sys.exit(main())
