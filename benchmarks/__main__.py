"""Checks each row's answer, then times xgpu beside its peers and prints a Markdown table."""

import argparse
import fnmatch
import importlib
import json
import os
import pkgutil
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import libraries, rows
from benchmarks.libraries import Library
from benchmarks.row import Row

SAMPLES = 5
SAMPLE_SECONDS = 0.02
# A slower run than this is timed once.
LONG_SECONDS = 0.3
CHECKED_ELEMENTS = 1 << 20


def all_rows() -> list[Row]:
    names = [module.name for module in pkgutil.iter_modules(rows.__path__)]
    return [
        row for name in names for row in importlib.import_module(f"{rows.__name__}.{name}").ROWS
    ]


def answer(row: Row, library: Library, run: Callable[[], tuple[Any, ...]]) -> list[np.ndarray]:
    """The row's summary; of a large result, an even sample."""
    results = [x if isinstance(x, np.ndarray) else library.get(x) for x in run()]
    flat = [np.ravel(part) for part in row.summary(*results)]
    return [part[:: part.size // CHECKED_ELEMENTS | 1].astype(np.complex128) for part in flat]


def seconds_per_run(library: Library, run: Callable[[], Any]) -> float:
    """The median over samples, each of enough back-to-back runs to hide the final wait."""

    def sample(repeats: int) -> float:
        library.synchronize()
        start = time.perf_counter()
        for _ in range(repeats):
            run()
        library.synchronize()
        return (time.perf_counter() - start) / repeats

    first = sample(1)
    if first > LONG_SECONDS:
        return first
    repeats = max(1, min(200, round(SAMPLE_SECONDS / first)))
    return statistics.median(sample(repeats) for _ in range(SAMPLES))


def measure(row: Row, loaded: list[Library], fraction: float) -> dict[str, Any]:
    inputs = row.inputs(fraction)
    runs = {library: row.bind(library, inputs) for library in loaded}
    ours, reference = loaded[0], loaded[-1]
    if reference is not ours:
        pairs = zip(
            answer(row, ours, runs[ours]), answer(row, reference, runs[reference]), strict=True
        )
        for got, expected in pairs:
            error = np.linalg.norm(got - expected) / np.linalg.norm(expected)
            if not error <= row.tolerance:
                raise ArithmeticError(f"differs from {reference.name} by {error:.2g}")
    for library in loaded[1:-1] if reference is not ours else loaded:
        runs[library]()
        library.synchronize()
    seconds = {library.name: seconds_per_run(library, runs[library]) for library in loaded}
    own, *peers = seconds.values()
    rate = ""
    if row.traffic:
        rate = f"{row.traffic * sum(array.nbytes for array in inputs) / own / 1e9:,.0f} GB/s"
    elif row.operations:
        rate = f"{row.operations(*inputs) / own / 1e12:.1f} TFLOP/s"
    ratio = min(peers) / own if peers else None
    return {
        "name": row.name,
        "title": row.title,
        "seconds": seconds,
        "ratio": ratio,
        "target": row.target,
        "rate": rate,
    }


def table_line(result: dict[str, Any]) -> str:
    times = [
        f"{seconds * 1e3:.3g}" if seconds < 1 else f"{seconds * 1e3:,.0f}"
        for seconds in result["seconds"].values()
    ]
    ratio = "" if result["ratio"] is None else f"{result['ratio']:.2f}"
    cells = [result["title"], *times, ratio, str(result["target"] or ""), result["rate"]]
    return f"| {' | '.join(cells)} |"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("rows", nargs="*", default=["*"], help="names or patterns, such as 'sum*'")
    parser.add_argument("--list", action="store_true", help="name the rows and stop")
    parser.add_argument(
        "--peers",
        nargs="*",
        default=["cupy", "torch", "numpy"],
        choices=["cupy", "torch", "numpy"],
        help="the last one is the reference for the answers",
    )
    parser.add_argument("--fraction", type=float, default=1.0, help="of each row's full size")
    parser.add_argument("--json", type=Path, help="also write the results to this file")
    options = parser.parse_args()

    os.environ["SCIPY_ARRAY_API"] = "1"
    known = all_rows()
    chosen: dict[str, Row] = {}
    for pattern in options.rows:
        matches = {row.name: row for row in known if fnmatch.fnmatch(row.name, pattern)}
        if not matches:
            parser.error(f"no row matches {pattern!r}; --list names them")
        chosen |= matches
    if options.list:
        print("\n".join(f"{row.name:24} {row.title}" for row in chosen.values()))
        return 0

    loaded = libraries.load(["xgpu", *options.peers])
    print("; ".join(library.description for library in loaded), end="\n\n")
    header = [
        "work",
        *[f"{library.name}, ms" for library in loaded],
        "ratio",
        "target",
        "xgpu's rate",
    ]
    print(f"| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}", flush=True)
    results = []
    for row in chosen.values():
        try:
            results.append(measure(row, loaded, options.fraction))
            print(table_line(results[-1]), flush=True)
        except ArithmeticError as error:
            print(f"| {row.title} | wrong answer: {error} |", flush=True)
        if options.json:
            options.json.write_text(json.dumps(results, indent=1))
    return int(len(results) < len(chosen))


if __name__ == "__main__":
    sys.exit(main())
