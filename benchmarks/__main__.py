"""Checks each row's answer, then times xgpu beside its peers and prints a Markdown table."""

import argparse
import json
import os
import statistics
import sys
from pathlib import Path
from typing import Any

from benchmarks import libraries
from benchmarks.libraries import Library
from benchmarks.row import Row
from benchmarks.rows import programs, scipy_jobs
from benchmarks.running import matching_rows, measure, milliseconds


def cells(result: dict[str, Any], loaded: list[Library], ratios: dict[str, str]) -> list[str]:
    seconds = [result["seconds"].get(library.name) for library in loaded]
    return [
        result["title"],
        *["" if time is None else milliseconds(time) for time in seconds],
        *["" if result[key] is None else f"{result[key]:.2f}" for key in ratios],
        str(result["target"] or ""),
        result["rate"],
    ]


def print_means(title: str, rows: list[Row], results: list[dict[str, Any]]) -> None:
    names = {row.name for row in rows}
    for key, peer in ("ratio", "the fastest eager peer"), ("jit_ratio", "jax.jit"):
        ratios = {row["name"]: row[key] for row in results if row["name"] in names and row[key]}
        if ratios:
            mean, least = statistics.geometric_mean(ratios.values()), min(ratios, key=ratios.get)
            print(
                f"\n{title} ({len(ratios)}) against {peer}: geometric mean {mean:.3g}, "
                f"least {ratios[least]:.3g} ({least})"
            )


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("rows", nargs="*", default=["*"], help="names or patterns, such as 'sum*'")
    parser.add_argument("--list", action="store_true", help="name the rows and stop")
    parser.add_argument(
        "--peers",
        nargs="*",
        default=["cupy", "torch", "numpy"],
        choices=["cupy", "torch", "jax", "numpy"],
        help="the last one other than jax is the reference for the answers",
    )
    parser.add_argument("--fraction", type=float, default=1.0, help="of each row's full size")
    parser.add_argument("--json", type=Path, help="also write the results to this file")
    options = parser.parse_args()

    os.environ["SCIPY_ARRAY_API"] = "1"
    os.environ.setdefault("XGPU_FALLBACK", "error")  # Small rows too are about kernels.
    try:
        chosen = matching_rows(options.rows)
    except LookupError as error:
        parser.error(str(error))
    if options.list:
        print("\n".join(f"{row.name:26} {row.title}" for row in chosen))
        return 0

    loaded = libraries.load(["xgpu", *options.peers])
    print("; ".join(library.description for library in loaded), end="\n\n")
    ratios = {"ratio": "ratio"}
    if any(library.jit for library in loaded):
        ratios["jit_ratio"] = "ratio to jax.jit"
    header = [
        "work",
        *[f"{library.name}, ms" for library in loaded],
        *ratios.values(),
        "target",
        "xgpu's rate",
    ]
    print(f"| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}", flush=True)
    results = []
    for row in chosen:
        try:
            results.append(measure(row, loaded, options.fraction))
            print(f"| {' | '.join(cells(results[-1], loaded, ratios))} |", flush=True)
        except ArithmeticError as error:
            print(f"| {row.title} | wrong answer: {error} |", flush=True)
        if options.json:
            options.json.write_text(json.dumps(results, indent=1))
    print_means("Programs", programs.ROWS, results)
    print_means("SciPy's jobs", scipy_jobs.ROWS, results)
    return int(len(results) < len(chosen))


if __name__ == "__main__":
    sys.exit(main())
