"""The sweep's results, as a table with the worst gaps first and as a chart."""

import statistics
from pathlib import Path
from typing import Any

from benchmarks.running import milliseconds

Result = dict[str, Any]
NAMED_ROWS = 15


def _ranked(results: list[Result], peer: str) -> dict[int, list[tuple[float, Result]]]:
    """For each size, the peer's time over xgpu's in the rows that both ran, the least first."""
    sizes: dict[int, list[tuple[float, Result]]] = {}
    for row in results:
        if "seconds" in row["xgpu"] and "seconds" in row.get(peer, ()):
            ratio = row[peer]["seconds"] / row["xgpu"]["seconds"]
            sizes.setdefault(row["bits"], []).append((ratio, row))
    return {bits: sorted(rows, key=lambda pair: pair[0]) for bits, rows in sizes.items()}


def _summary(bits: int, peer: str, ranked: list[tuple[float, Result]]) -> str:
    ratios = [ratio for ratio, _ in ranked]
    return (
        f"2^{bits} against {peer}: {len(ratios)} rows, geometric mean "
        f"{statistics.geometric_mean(ratios):.2f}, {sum(r < 0.5 for r in ratios)} under 0.5"
    )


def print_gaps(results: list[Result], peers: list[str], count: int) -> None:
    for row in results:
        if "error" in row["xgpu"]:
            print(f"failed at 2^{row['bits']}: {row['call']}: {row['xgpu']['error']}")
    counted = ["dispatches", "waits", "host_calls", "fallbacks"]
    for peer in peers:
        for bits, ranked in _ranked(results, peer).items():
            header = ["call", "ratio", f"{peer}, ms", "xgpu, ms", "its Python, ms", *counted]
            print(f"\n{_summary(bits, peer, ranked)}\n")
            print(f"| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}")
            for ratio, row in ranked[:count]:
                ours = row["xgpu"]
                times = map(milliseconds, [row[peer]["seconds"], ours["seconds"], ours["python"]])
                cells = [f"`{row['call']}`", f"{ratio:.2g}", *times, *(ours[k] for k in counted)]
                print(f"| {' | '.join(map(str, cells))} |")


def draw(results: list[Result], peers: list[str], image: Path) -> None:
    """For each size: the spread of the ratios to the first peer with any, and the worst rows."""
    import matplotlib.pyplot as plt

    peer = next((peer for peer in peers if _ranked(results, peer)), None)
    if peer is None:
        raise SystemExit("no chart: no row has the times of both xgpu and a peer")
    sizes = _ranked(results, peer)
    _, grid = plt.subplots(
        len(sizes), 2, figsize=(12, 3.6 * len(sizes)), layout="constrained", squeeze=False
    )
    for (spread, worst), (bits, ranked) in zip(grid, sizes.items(), strict=True):
        spread.ecdf([ratio for ratio, _ in ranked], color="#2a7ab0")
        spread.set_title(_summary(bits, peer, ranked), fontsize=9)
        spread.set_ylabel("share of the rows below")
        named = ranked[:NAMED_ROWS][::-1]
        widths = [ratio - 1 for ratio, _ in named]
        worst.barh([row["call"] for _, row in named], widths, left=1, color="#d9822b")
        for axes in spread, worst:
            axes.axvline(1, color="black", linewidth=0.8)
            axes.set_xscale("log", base=2)
            axes.xaxis.set_major_formatter("{x:.3g}")
            axes.set_xlabel(f"{peer}'s time over xgpu's")
            axes.spines[["top", "right"]].set_visible(False)
    plt.savefig(image, dpi=110)
