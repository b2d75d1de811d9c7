"""Runs the rows in a process of their own, which is ended if a row overruns or crashes it."""

import multiprocessing
import time
import warnings
from collections.abc import Callable
from functools import cache
from multiprocessing.pool import Pool
from typing import Any

from benchmarks import libraries
from benchmarks.libraries import Library
from benchmarks.running import seconds_per_run
from benchmarks.sweep.rows import Call
from xgpu import ext

# The rows follow each other closely and keep the card's clock up, so each needs little warming.
WARM_SECONDS, SAMPLE_SECONDS = 0.01, 0.002
START_SECONDS = 120
# Above this size each call is waited for, as by a program that looks at every result.
WAITED_BITS = 16
PYTHON_RUNS = 5


@cache
def _library(name: str) -> Library:
    warnings.simplefilter("ignore")
    (library,) = libraries.load([name])
    return library


def describe(names: list[str]) -> dict[str, str]:
    """Those of the libraries that are installed and have a device."""
    return {name: _library(name).description for name in names if libraries.load([name])}


def warm(name: str, call: Call, bits: int) -> dict[str, Any]:
    library = _library(name)
    with library.settling():
        call.bind(library, bits)()
    library.synchronize()
    return {}


def counts(run: Callable[[], Any]) -> dict[str, int]:
    """What one call costs xgpu on any adapter."""
    with ext.profile() as profile, ext.record() as ledger:
        run()
    return {
        "dispatches": ledger.dispatches,
        # A profile may wait for each kernel itself, so count the reads that a call waits for.
        "waits": sum(row.calls for row in profile.host_rows if row.name == "download"),
        "host_calls": ledger.host_calls,
        "fallbacks": len(ledger.fallbacks),
    }


def measure(name: str, call: Call, bits: int) -> dict[str, Any]:
    library = _library(name)
    run = call.bind(library, bits)

    def waited() -> Any:
        result = run()  # Work whose result has been dropped need not run.
        library.synchronize()
        return result

    def python_seconds() -> float:
        library.synchronize()
        start = time.thread_time()
        run()
        return time.thread_time() - start

    timed = waited if bits > WAITED_BITS else run
    seconds = seconds_per_run(library, timed, WARM_SECONDS, SAMPLE_SECONDS)
    runs = PYTHON_RUNS if seconds < WARM_SECONDS else 1
    result = {"seconds": seconds, "python": min(python_seconds() for _ in range(runs))}
    return result | counts(run) if name == "xgpu" else result


def _guarded(job: Callable[..., dict[str, Any]], *arguments: Any) -> dict[str, Any]:
    try:
        return job(*arguments)
    except Exception as error:  # A peer lacks many of the functions and dtypes.
        return {"error": f"{type(error).__name__}: {error}"[:200]}


class Worker:
    def __init__(self, names: list[str]) -> None:
        self._names = names
        self._start()

    def _start(self) -> None:
        self._pool: Pool = multiprocessing.get_context("spawn").Pool(1)
        self.libraries = self._pool.apply_async(describe, [self._names]).get(START_SECONDS)

    def run(self, limit: float, job: Callable[..., Any], *arguments: Any) -> dict[str, Any]:
        try:
            return self._pool.apply_async(_guarded, [job, *arguments]).get(limit)
        except multiprocessing.TimeoutError:
            self.close()
            self._start()
            return {"error": f"no end in {limit:g} s"}

    def close(self) -> None:
        self._pool.terminate()
