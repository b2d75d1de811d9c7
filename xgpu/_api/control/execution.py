"""Control over when recorded and queued work runs."""

import sys
from contextlib import AbstractContextManager
from types import ModuleType

import numpy as np

from xgpu._api.array import Array
from xgpu._engine import device_traces
from xgpu._engine.devices import Device
from xgpu._engine.ledger import Ledger
from xgpu._runtime.dtypes import NDArray

__all__ = ["evaluate", "gather", "get_array_module", "record", "synchronize"]


def evaluate(*arrays: Array) -> None:
    """Queue any recorded work behind these arrays, without waiting for it."""
    for x in arrays:
        if not isinstance(x, Array):
            raise TypeError(f"evaluate: expected xgpu arrays, not {type(x).__name__}")
    for x in arrays:
        if (trace := x._contents.trace) is not None:
            with trace.lock:
                if trace.is_pending(x._contents):
                    trace.flush([other._contents for other in arrays])
                trace.require_open()


def synchronize() -> None:
    """Run what is recorded or queued on every device, and wait for it."""
    device_traces.synchronize()


def record() -> AbstractContextManager[Ledger]:
    """Count the dispatches, compiles, transfers and host fallbacks of the calls in a block."""
    return device_traces.ledger_block()


def gather(x: Array, /) -> NDArray:
    """A NumPy copy of an array."""
    return np.array(x, copy=True)


def get_array_module(*arrays: object) -> ModuleType:
    """`xgpu` if any argument is an array or a sparse matrix of xgpu, and otherwise `numpy`."""
    is_ours = any(isinstance(getattr(x, "device", None), Device) for x in arrays)
    return sys.modules["xgpu" if is_ours else "numpy"]
