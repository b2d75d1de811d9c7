"""An open adapter."""

import threading
from collections.abc import Hashable
from typing import Any

from xgpu._runtime.adapters import adapters
from xgpu._runtime.memory import Pool
from xgpu._runtime.pipelines import PipelineCache
from xgpu._runtime.queue import Queue
from xgpu._runtime.transfer import Transfers

_MAX_PLANS = 8192


class Gpu:
    """Everything that belongs to one wgpu device, under one lock."""

    def __init__(self, index: int) -> None:
        from xgpu._runtime import native

        adapter = adapters()[index]
        self.info = adapter.info
        self.max_parameter_bytes = native.MAX_PARAMETER_BYTES
        self.lock = threading.RLock()
        self.native = native.NativeDevice(adapter.handle, adapter.features, adapter.limits)
        self.pipelines = PipelineCache(self.native)
        self.queue = Queue(self, native.MAX_BATCH)
        self.pool = Pool(self)
        self.transfers = Transfers(self)
        self.plans: dict[Hashable, Any] = {}
        """Launches that the layers above have prepared and may want again."""
        self.tape: Any = None
        """What is recording the launches of the thread that holds the lock."""

    def remember(self, key: Hashable, plan: Any) -> None:
        if len(self.plans) >= _MAX_PLANS:
            self.plans.clear()
        self.plans[key] = plan


_opening = threading.Lock()
_open: dict[int, Gpu] = {}


def open_gpu(index: int) -> Gpu:
    """The device of an adapter, opened on first use and again after it is lost."""
    with _opening:
        if index not in _open or _open[index].native.lost is not None:
            _open[index] = Gpu(index)
        return _open[index]


def open_gpus() -> list[Gpu]:
    return list(_open.values())
