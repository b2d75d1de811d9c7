"""Control over when queued and deferred work runs."""

import numpy as np

from xgpu._api.array import Array
from xgpu._engine.deferred import settle
from xgpu._runtime.dtypes import NDArray
from xgpu._runtime.gpu import synchronize_gpus


def evaluate(*arrays: Array) -> None:
    """Queue any deferred work behind these arrays, without waiting for it."""
    for x in arrays:
        if not isinstance(x, Array):
            raise TypeError(f"evaluate: expected xgpu arrays, not {type(x).__name__}")
        settle(x._view.storage)


def synchronize() -> None:
    """Submit what is queued on every device, and wait for it."""
    synchronize_gpus()


def gather(x: Array, /) -> NDArray:
    """A NumPy copy of an array."""
    return np.array(x, copy=True)
