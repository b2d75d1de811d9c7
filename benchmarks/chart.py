"""Draws the rows that have a target, from the file that `python -m benchmarks --json` wrote."""

import argparse
import json
from pathlib import Path

import matplotlib.pyplot as plt


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.chart", description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("image", type=Path)
    options = parser.parse_args()
    results = json.loads(options.results.read_text())
    rows = [row for row in results if row["target"] and row["ratio"]]
    rows.sort(key=lambda row: row["ratio"])
    titles = [row["title"].replace("`", "") for row in rows]
    ratios = [row["ratio"] for row in rows]

    _, axes = plt.subplots(figsize=(9, 0.27 * len(rows) + 1), layout="constrained")
    colours = ["#2a7ab0" if ratio >= 1 else "#d9822b" for ratio in ratios]
    bars = axes.barh(titles, [ratio - 1 for ratio in ratios], left=1, color=colours)
    axes.bar_label(bars, [f"{ratio:.2f}" for ratio in ratios], padding=3, fontsize=8)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xscale("log", base=2)
    axes.set(xlim=(min(ratios) / 1.5, max(ratios) * 1.5), ymargin=0.01)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlabel("the fastest eager peer's time over xgpu's; right of 1, xgpu is faster")
    axes.spines[["top", "right"]].set_visible(False)
    plt.savefig(options.image, dpi=110)


if __name__ == "__main__":
    main()
