"""Checks and times one row."""

import fnmatch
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
# A late compile is such a spell. A sample that takes this much more than twice its time restarts
# the warming, but only so often, since a row may stall as a matter of course.
STALL_SECONDS, MAX_STALLS = 0.03, 8
# A library may compile in any of its first few runs, so these many follow the very first one.
SETTLING_RUNS = 4
CHECKED_ELEMENTS = 1 << 20


def all_rows() -> list[Row]:
    names = [module.name for module in pkgutil.iter_modules(rows.__path__)]
    return [
        row for name in names for row in importlib.import_module(f"{rows.__name__}.{name}").ROWS
    ]


def matching_rows(patterns: list[str]) -> list[Row]:
    known = all_rows()
    chosen: dict[str, Row] = {}
    for pattern in patterns:
        matches = {row.name: row for row in known if fnmatch.fnmatch(row.name, pattern)}
        if not matches:
            raise LookupError(
                f"no row matches {pattern!r}; `python -m benchmarks --list` names them"
            )
        chosen |= matches
    return list(chosen.values())


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:.3g}" if seconds < 0.9995 else f"{seconds * 1e3:,.0f}"


def answer(row: Row, library: Library, run: Callable[[], tuple[Any, ...]]) -> list[np.ndarray]:
    """The row's summary; of a large result, an even sample."""
    results = [x if isinstance(x, np.ndarray) else library.get(x) for x in run()]
    flat = [np.ravel(part) for part in row.summary(*results)]
    return [part[:: part.size // CHECKED_ELEMENTS | 1].astype(np.complex128) for part in flat]


def seconds_per_run(
    library: Library,
    run: Callable[[], Any],
    warm_seconds: float = WARM_SECONDS,
    sample_seconds: float = SAMPLE_SECONDS,
) -> float:
    """The median over samples, each of enough back-to-back runs to hide the final wait."""
    with library.settling():
        return _median_seconds(library, run, warm_seconds, sample_seconds)


def _median_seconds(
    library: Library, run: Callable[[], Any], warm_seconds: float, sample_seconds: float
) -> float:
    def sample(repeats: int) -> float:
        library.synchronize()
        start = time.perf_counter()
        for _ in range(repeats):
            run()
        library.synchronize()
        return (time.perf_counter() - start) / repeats

    # The quickest run is the measure throughout, so that a compile never counts as warming.
    quickest = min(sample(1) for _ in range(SETTLING_RUNS))
    if quickest > warm_seconds:  # Each of those was warming enough for the next.
        return quickest
    warmed, stalls, samples = 0.0, 0, list[float]()
    while len(samples) < SAMPLES:
        repeats = max(1, min(200, round(sample_seconds / quickest)))
        seconds = sample(repeats)
        quickest = min(quickest, seconds)
        if (seconds - 2 * quickest) * repeats > STALL_SECONDS and stalls < MAX_STALLS:
            warmed, stalls, samples = 0.0, stalls + 1, []
        elif warmed < warm_seconds:
            warmed += quickest * repeats
        else:
            samples.append(seconds)
    return statistics.median(samples)


def first_runs(row: Row, runs: dict[Library, Callable[[], tuple[Any, ...]]]) -> None:
    """Runs each library once. The last eager peer is the reference for xgpu and for a `jit`."""
    ours, *peers = runs
    eager = [library for library in peers if not library.jit]
    expected = answer(row, eager[-1], runs[eager[-1]]) if eager else []
    for library, run in runs.items():
        if eager and (library is ours or library.jit):
            for got, wanted in zip(answer(row, library, run), expected, strict=True):
                error = np.linalg.norm(got - wanted) / np.linalg.norm(wanted)
                if not error <= row.tolerance:
                    raise ArithmeticError(
                        f"{library.name} differs from {eager[-1].name} by {error:.2g}"
                    )
        elif library not in eager[-1:]:
            run()
        library.synchronize()


def measure(row: Row, loaded: list[Library], fraction: float) -> dict[str, Any]:
    """The first of `loaded` is xgpu."""
    inputs = row.inputs(fraction)
    runs = {library: row.bind(library, inputs) for library in loaded if row.runs_on(library)}
    first_runs(row, runs)
    seconds = {library.name: seconds_per_run(library, run) for library, run in runs.items()}
    ours, *peers = runs
    own = seconds[ours.name]
    eager = [seconds[library.name] / own for library in peers if not library.jit]
    compiled = [seconds[library.name] / own for library in peers if library.jit]
    rate = ""
    if row.traffic:
        rate = f"{row.traffic * sum(array.nbytes for array in inputs) / own / 1e9:,.0f} GB/s"
    elif row.operations:
        rate = f"{row.operations(*inputs) / own / 1e12:.1f} TFLOP/s"
    return {
        "name": row.name,
        "title": row.title,
        "seconds": seconds,
        "ratio": min(eager, default=None),
        "jit_ratio": min(compiled, default=None),
        "target": row.target,
        "rate": rate,
    }
