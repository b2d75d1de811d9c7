"""Checks and times one row."""

import importlib
import pkgutil
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks import rows
from benchmarks.libraries import Library
from benchmarks.row import Row

SAMPLES = 5
SAMPLE_SECONDS = 0.02
# After an idle spell, a card takes about 0.2 s of work to come back to its speed.
WARM_SECONDS = 0.3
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

    repeats = 1
    seconds = sample(repeats)
    if seconds > LONG_SECONDS:
        return seconds
    warm = time.perf_counter() + WARM_SECONDS
    while time.perf_counter() < warm:
        repeats = max(1, min(200, round(SAMPLE_SECONDS / seconds)))
        seconds = sample(repeats)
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
