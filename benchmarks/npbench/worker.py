"""Times one program on one library, once its parent lets it, and prints the result as JSON."""

import hashlib
import importlib
import json
import os
import pickle
import sys
import threading
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from conformance.npbench import described, inputs_of, load

MOST_CALLS, ENOUGH_SECONDS = 12, 0.4
CHECKED_ELEMENTS = 1 << 20


def opened(xp: Any) -> Callable[[], None]:
    """Opens a namespace's device, and gives what waits for it."""
    if xp is np:
        return lambda: None
    wait = xp.ext.synchronize if xp.__name__ == "xgpu" else xp.cuda.Device().synchronize
    xp.ones(1 << 20)
    wait()
    return wait


def summary(outputs: list[Any]) -> dict[str, Any]:
    """A digest and a norm of an even sample of each output."""
    digest, norm = hashlib.sha256(), 0.0
    for x in outputs:
        if getattr(x, "ndim", 0):
            sample = x.ravel()[:: x.size // CHECKED_ELEMENTS | 1]
            values = sample if isinstance(sample, np.ndarray) else sample.get()
            digest.update(values.tobytes())
            norm += float(np.linalg.norm(np.nan_to_num(values).astype(complex)))
    return {"digest": digest.hexdigest(), "norm": norm}


def report(result: dict[str, Any]) -> None:
    print(json.dumps(result), flush=True)
    os._exit(0)


def main(root: str, name: str, library: str, preset: str, kept: str, limit: str) -> None:
    warnings.simplefilter("ignore")
    info, folder = described(Path(root), name)
    stored = Path(kept, name)
    if not stored.exists():
        stored.write_bytes(pickle.dumps(inputs_of(info, folder, info["parameters"][preset]), 5))
    inputs = pickle.loads(stored.read_bytes()).values()
    xp = importlib.import_module(library)
    # NPBench has copies of the programs that CuPy cannot run as they are.
    own = folder / f"{info['module_name']}_{library}.py"
    path = own if own.exists() else folder / f"{info['module_name']}_numpy.py"
    program = load(path, info["func_name"], xp)
    print("ready", flush=True)
    sys.stdin.readline()

    wait = opened(xp)
    most = float(limit)
    times: list[float] = []
    result: dict[str, Any] = {"first": most, "warm": most, "stopped": True}
    while sum(times) < most / 2 and (
        len(times) < 2 or (len(times) < MOST_CALLS and sum(times[1:]) < ENOUGH_SECONDS)
    ):
        given = [xp.array(x) if isinstance(x, np.ndarray) else x for x in inputs]
        wait()
        timer = threading.Timer(most, report, [result])
        timer.start()
        start = time.perf_counter()
        returned = program(*given)
        wait()
        times.append(time.perf_counter() - start)
        timer.cancel()
        if len(times) == 1:
            result = summary([*(returned if isinstance(returned, tuple) else [returned]), *given])
        result |= {"first": times[0], "warm": min(times[1:] or times)}
    print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
