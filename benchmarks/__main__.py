"""Checks each row's answer, then times xgpu beside its peers and prints a Markdown table."""

import argparse
import fnmatch
import json
import os
import sys
from pathlib import Path
from typing import Any

from benchmarks import libraries
from benchmarks.row import Row
from benchmarks.running import all_rows, measure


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
