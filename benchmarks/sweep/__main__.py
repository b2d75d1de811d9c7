"""Times every public function that computes beside its peers, and prints the worst gaps first."""

import argparse
import json
import os
import re
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

from benchmarks.sweep import report
from benchmarks.sweep.rows import VARIANTS, Call, all_calls
from benchmarks.sweep.worker import WAITED_BITS, Worker, measure, warm

Rows = list[tuple[Call, int]]


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sweep", description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", help="regular expressions to find in a row, such as 'sort|fft'")
    add("--list", action="store_true", help="name the rows and stop")
    add("--variants", nargs="+", default=VARIANTS, choices=VARIANTS)
    add("--bits", nargs="+", type=int, default=[24, 10], choices=range(8, 29, 2), help="sizes, 2^n")
    add("--peers", nargs="*", default=["cupy", "numpy"], choices=["cupy", "numpy"])
    add("--limit", type=float, default=10, help="seconds for one library on one row")
    add("--minutes", type=float, default=float("inf"), help="stop after so long")
    add("--jobs", type=int, default=(os.cpu_count() or 1) // 2, help="processes that fill caches")
    add("--json", type=Path, help="results, a row to a line; rows that it has are not run again")
    add("--chart", type=Path, help="draw the results in this image")
    add("--worst", type=int, default=40, help="rows to print for each size and peer")
    options = parser.parse_args()
    try:
        pattern = re.compile("|".join(options.patterns))
    except re.error as error:
        parser.error(f"a pattern is no regular expression: {error}")
    options.calls = [
        call
        for call in all_calls()
        if call.variant in options.variants and pattern.search(str(call))
    ]
    if not options.calls:
        parser.error("no row matches; --list names them")
    return options


def _fill_caches(rows: Rows, names: list[str], options: argparse.Namespace, end: float) -> None:
    """Runs each row once, in parallel, so that the timed process finds its kernels on disk."""
    waiting = iter([(name, *row) for row in rows for name in names if name != "numpy"])

    def work(_: int) -> None:
        with closing(Worker(names)) as worker:
            while time.monotonic() < end and (row := next(waiting, None)):
                worker.run(options.limit, warm, *row)

    with ThreadPoolExecutor(options.jobs) as threads:
        list(threads.map(work, range(options.jobs)))


def _measured(rows: Rows, options: argparse.Namespace) -> Iterator[report.Result]:
    start, seconds = time.monotonic(), options.minutes * 60
    with closing(Worker(["xgpu", *options.peers])) as worker:
        names = list(worker.libraries)
        print("; ".join(worker.libraries.values()), flush=True)
        if options.jobs > 1:
            _fill_caches(rows, names, options, start + seconds / 2)
        for call, bits in rows:
            if time.monotonic() > start + seconds:
                return
            # Beside a peer on the GPU, NumPy would take most of the time at a large size.
            skipped = "numpy" if bits > WAITED_BITS and "cupy" in names else None
            yield {"call": str(call), "bits": bits} | {
                name: worker.run(options.limit, measure, name, call, bits)
                for name in names
                if name != skipped
            }


def main() -> int:
    options = _options()
    if options.list:
        print("\n".join(map(str, options.calls)))
        return 0
    kept = options.json.read_text() if options.json and options.json.exists() else ""
    found = {(row["call"], row["bits"]): row for row in map(json.loads, kept.splitlines())}
    rows = [(call, bits) for bits in options.bits for call in options.calls]
    rows.sort(key=lambda row: VARIANTS.index(row[0].variant))
    results = [found[str(call), bits] for call, bits in rows if (str(call), bits) in found]
    missing = [(call, bits) for call, bits in rows if (str(call), bits) not in found]
    if missing and options.minutes:
        with open(options.json or os.devnull, "a") as file, suppress(KeyboardInterrupt):
            for result in _measured(missing, options):
                results.append(result)
                print(json.dumps(result), file=file, flush=True)
    print(f"{len(results)} of {len(rows)} rows")
    report.print_gaps(results, options.peers, options.worst)
    if options.chart:
        report.draw(results, options.peers, options.chart)
    return int(any("error" in row["xgpu"] for row in results))


if __name__ == "__main__":
    sys.exit(main())
