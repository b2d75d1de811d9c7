"""Redoes a stretch whose shader the driver refused after the stretch was queued."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from typing import TYPE_CHECKING

from xgpu._engine import ledger
from xgpu._engine.schedules import run_each
from xgpu._engine.steps import Step
from xgpu._engine.stretches import sizes_of, slots_read, task_of
from xgpu._engine.tensors import Contents
from xgpu._runtime.errors import Refused
from xgpu._runtime.gpu import Gpu
from xgpu._runtime.memory import Buffer, Storage

if TYPE_CHECKING:
    from xgpu._engine.trace import Trace
    from xgpu._runtime.batches import Dispatch


def _storage(gpu: Gpu, buffers: tuple[Buffer, ...]) -> Storage:
    """Storage that does not own its buffers."""
    storage = Storage()
    storage.gpu, storage.buffers = gpu, buffers
    return storage


class Redo:
    """Runs the calls one at a time, each on the host if its own shader is refused too.

    It keeps no storage alive. The queue runs in order, so when the stretch's turn comes its buffers
    hold its inputs, whoever has taken them from the pool since.
    """

    def __init__(
        self,
        last: Step,
        contents: Mapping[int, Contents],
        variables: Mapping[int, bytes],
        calls: Sequence[Step],
        made: Iterable[int],
        storages: Iterable[Storage],
    ) -> None:
        self._last, self._calls, self._variables = last, calls, dict(variables)
        self._inputs = {
            slot: (storage.buffers, contents[slot].anchor)
            for step in calls
            for slot in slots_read(step)
            if (storage := contents[slot].storage) is not None
        }
        self._outputs = {slot: x.buffers for slot, x in zip(made, storages, strict=True)}

    def run(self, original: Trace) -> Exception | None:
        """Gives the error that the fallback policy asks for, if any."""
        original.check_each_call()
        trace, sizes, failures = copy(original), sizes_of(self._last), list[Exception]()
        gpu, trace.last, trace.variables = trace.gpu, self._last, self._variables
        contents = trace.contents = {}

        def enter(slot: int, storage: Storage, anchor: int = 0) -> None:
            contents[slot] = Contents.of(sizes[slot], storage, None, trace)
            contents[slot].anchor = anchor

        for slot, (buffers, anchor) in self._inputs.items():
            enter(slot, _storage(gpu, buffers), anchor)
        for step in self._calls:
            for slot, storage in _run(trace, step, failures).items():
                enter(slot, storage)
        for slot, buffers in self._outputs.items():
            values = gpu.transfers.download(contents[slot].storage, 0, sizes[slot])  # type: ignore[arg-type]
            gpu.transfers.upload(_storage(gpu, buffers), 0, values)
        contents.clear()
        return failures[0] if failures else None


def _run(trace: Trace, step: Step, failures: list[Exception]) -> Mapping[int, Storage]:
    dispatches: list[Dispatch] = []
    try:
        made = run_each(trace.gpu, [(step, ())], trace.contents, trace.variables, dispatches)
        for dispatch in dispatches:
            dispatch[0].finish()
        trace.gpu.queue.waiting += dispatches
        return made
    except Refused as refused:
        try:
            return trace.run_on_host(trace, step, refused)
        except (ledger.FallbackError, ledger.FallbackWarning) as error:
            failures.append(error.with_traceback(None))
        # All later work on the device waits behind this call, so it runs in spite of the error.
        with ledger.fallback("allow"):
            task_of(step).policy = None
            return trace.run_on_host(trace, step, refused)
