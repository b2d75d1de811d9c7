"""Run mixed operations of varying shapes from several threads, and watch for leaks.

Every answer is compared with NumPy's. Once the caches have filled, the rest of the run may not
use much more host memory, device memory or cache entries than the warm-up did.
"""

import argparse
import ctypes
import gc
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

import xgpu as xp
from xgpu import ext
from xgpu._engine import cache
from xgpu._runtime import queue

CHAIN = 20
SAMPLES_PER_PHASE = 25
WARM_UP_PHASES, PHASES = 2, 5
# What a figure may exceed its warm-up peak by: a fraction, and then a constant.
GROWTH = 0.1
SLACK = {"host MiB": 16, "device MiB": 16, "buffers": 64, "pipelines": 8, "groups": 0, "plans": 0}
# Threads pair buffers and interleave calls at random, so these caches fill up in any long run. No
# plan counts as less than a kilobyte.
CAPACITIES = {"groups": queue._MAX_GROUPS, "plans": cache.MAX_BYTES // 1000}

Step = Callable[[Any, Any, Any], Any]


def _added_in_place(m: Any, x: Any, shared: Any) -> Any:
    x[1::2] += 3
    return x


# Each takes the namespace, a matrix, and a vector that all threads read. Integers wrap alike
# everywhere, so the answers are exact.
STEPS: list[Step] = [
    lambda m, x, shared: x + 7,
    lambda m, x, shared: x * x,
    lambda m, x, shared: x - shared[: x.shape[1]],
    lambda m, x, shared: m.where(x > 0, x, 5),
    lambda m, x, shared: x ^ m.sum(x, axis=1, dtype=m.int32, keepdims=True),
    lambda m, x, shared: m.concat([x[1:], x[:1]]),
    lambda m, x, shared: m.asarray(np.asarray(x).T.copy()),
    _added_in_place,
]
MORE_STEPS: list[Step] = [
    lambda m, x, shared: x + m.max(x, axis=0),
    lambda m, x, shared: m.astype(m.astype(x & 0xFFFF, m.float32) * 2, m.int32),
    lambda m, x, shared: m.take(x, shared[: x.shape[0]] % x.shape[0], axis=0),
    lambda m, x, shared: m.cumulative_sum(x, axis=1, dtype=m.int32),
    lambda m, x, shared: m.sort(x, axis=1),
    lambda m, x, shared: x + x[:, :3] @ x[:3],
    lambda m, x, shared: x + int(x[0, 0]),
]


class Soak:
    def __init__(self, steps: list[Step], shapes: list[tuple[int, int]]) -> None:
        self._steps, self._shapes = steps, shapes
        self._values = np.arange(max(map(max, shapes)), dtype=np.int32) * 7919
        self._shared = xp.asarray(self._values)
        self._lock = threading.Lock()
        self.peaks: dict[str, int] = {}

    def _chain(self, rng: np.random.Generator) -> None:
        # As in real programs, a few shapes are common and many are rare.
        shape = self._shapes[(rng.zipf(1.5) - 1) % len(self._shapes)]
        expected = rng.integers(-1000, 1000, shape, np.int32)
        x = xp.asarray(expected, copy=True)
        chosen = rng.integers(len(self._steps), size=CHAIN)
        for index in chosen:
            x = self._steps[index](xp, x, self._shared)
            expected = self._steps[index](np, expected, self._values)
        if not np.array_equal(np.asarray(x), expected):
            raise AssertionError(f"wrong answer for shape {shape} after steps {chosen}")

    def work(self, seed: tuple[int, int], chains: int) -> None:
        rng = np.random.default_rng(seed)
        for number in range(chains):
            self._chain(rng)
            if number % max(1, chains // SAMPLES_PER_PHASE) == 0:
                with self._lock:
                    for name, value in measure().items():
                        self.peaks[name] = max(value, self.peaks.get(name, 0))


def peak_resident_bytes() -> int:
    if sys.platform == "win32":
        # PROCESS_MEMORY_COUNTERS: two 32-bit words, then eight sizes, of which the peak is first.
        counters, this_process = (ctypes.c_uint64 * 9)(), ctypes.c_void_p(-1)
        query = ctypes.windll.kernel32.K32GetProcessMemoryInfo
        if not query(this_process, counters, ctypes.sizeof(counters)):
            raise ctypes.WinError()
        return counters[1]
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak << 10


def measure() -> dict[str, int]:
    stats = ext.memory_stats()
    return {
        "host MiB": peak_resident_bytes() >> 20,
        "device MiB": (stats.in_use + stats.pooled) >> 20,
        "buffers": stats.pooled_buffers,
        "pipelines": stats.pipelines,
        "groups": stats.bind_groups,
        "plans": stats.plans,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--operations", type=int, default=1_000_000)
    parser.add_argument("--threads", type=int, default=4)
    parser.add_argument("--quick", action="store_true", help="few shaders, for a short run")
    options = parser.parse_args()

    rng = np.random.default_rng(0)
    if options.quick:
        soak = Soak(STEPS, [(side, side) for side in (8, 12, 20, 32)])
    else:
        sides = np.exp(rng.uniform(np.log(3), np.log(100), (400, 2))).astype(int)
        soak = Soak(STEPS + MORE_STEPS, [(rows, columns) for rows, columns in sides.tolist()])
    chains = -(-options.operations // (CHAIN * PHASES * options.threads))
    held = ext.memory_stats().in_use

    print(f"{'operations':>10} {'seconds':>8}", *[f"{name:>10}" for name in SLACK])
    start, history = time.perf_counter(), []
    with ThreadPoolExecutor(options.threads) as pool:
        for phase in range(PHASES):
            soak.peaks = {}
            seeds = [(phase, thread) for thread in range(options.threads)]
            list(pool.map(soak.work, seeds, [chains] * options.threads))
            history.append(soak.peaks)
            done, elapsed = (
                (phase + 1) * chains * CHAIN * options.threads,
                time.perf_counter() - start,
            )
            figures = [f"{value:>10}" for value in soak.peaks.values()]
            print(f"{done:>10} {elapsed:>8.1f}", *figures, flush=True)

    gc.collect()
    faults = []
    if leaked := ext.memory_stats().in_use - held:
        faults.append(f"{leaked} bytes are still in use")
    for name, slack in SLACK.items():
        warm = max(peaks[name] for peaks in history[:WARM_UP_PHASES])
        late = max(peaks[name] for peaks in history[WARM_UP_PHASES:])
        if late > CAPACITIES.get(name, warm * (1 + GROWTH) + slack):
            faults.append(f"{name} grew from {warm} to {late}")
    if faults:
        sys.exit("; ".join(faults))
    print("every answer was right, and nothing grew")


if __name__ == "__main__":
    main()
