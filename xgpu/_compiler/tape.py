"""Records the launches that a function queues, and replays them on other storage.

Choosing a variant and laying out a launch takes ten times as long as queueing it. A function can
be replayed if what it queues depends only on the layouts of its views and on its other arguments.
One that reads from the device, or uses storage that it was not given, is simply run every time.
"""

from __future__ import annotations

import functools
import threading
import weakref
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, ParamSpec, TypeVar

import numpy as np

from xgpu._compiler.launch import Launch, pack_scalars
from xgpu._compiler.view import View
from xgpu._runtime.counters import totals
from xgpu._runtime.gpu import Gpu
from xgpu._runtime.memory import Storage

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


class _Step(NamedTuple):
    launch: Launch
    packed: bytes
    scalars: list[int | np.generic] | None
    """Constants, and positions among the call's scalars; None if all are in `packed`."""
    allocations: list[tuple[int, int]]
    releases: list[int]


class Tape:
    """Storage is numbered in slots: first what the call is given, then what it allocates."""

    def __init__(self, storages: Sequence[Storage], scalars: Sequence[np.generic]) -> None:
        self.spoiled = False
        self._thread = threading.get_ident()
        self._slots = weakref.WeakKeyDictionary({s: slot for slot, s in enumerate(storages)})
        self._scalars = {id(scalar): index for index, scalar in enumerate(scalars)}
        self._given = self._count = len(storages)
        self._steps: list[_Step] = []
        self._allocations: list[tuple[int, int]] = []
        self._last_steps: dict[int, _Step] = {}
        self._results: list[tuple[int, tuple[Any, ...]]] = []
        self._assemble: Callable[[list[View]], Any] | None = None
        """None for a result that is one view."""

    def note_allocation(self, storage: Storage) -> None:
        if threading.get_ident() == self._thread:
            self._slots[storage] = self._count
            self._allocations.append((self._count, storage.nbytes))
            self._count += 1

    def note_launch(
        self,
        launch: Launch,
        storages: Sequence[Storage],
        packed: bytes,
        scalars: Sequence[np.generic],
    ) -> None:
        if threading.get_ident() != self._thread:
            return
        slots = [self._slots.get(storage, -1) for storage in storages]
        self.spoiled |= -1 in slots
        sources = [self._scalars.get(id(scalar), scalar) for scalar in scalars]
        varies = any(isinstance(source, int) for source in sources)
        step = _Step(
            launch.reordered(slots), packed, sources if varies else None, self._allocations, []
        )
        self._steps.append(step)
        self._allocations = []
        self._last_steps |= dict.fromkeys(slots, step)

    def finish(self, result: Any) -> bool:
        """Note the result: a view, a tuple of them, or None. Says whether the tape is usable."""
        if isinstance(result, View):
            views = [result]
        elif result is None:
            views, self._assemble = [], lambda _: None
        else:
            views, self._assemble = list(result), getattr(type(result), "_make", type(result))
        if not all(isinstance(view, View) and view.storage in self._slots for view in views):
            return False
        self._results = [(self._slots[view.storage], view.layout) for view in views]
        for slot, step in self._last_steps.items():
            if all(slot != kept for kept, _ in self._results):
                step.releases.append(slot)
        del self._slots, self._last_steps
        return not self.spoiled

    def play(self, gpu: Gpu, storages: Sequence[Storage], scalars: Sequence[np.generic]) -> Any:
        slots: list[Any] = [*storages, *[None] * (self._count - self._given)]
        for launch, packed, sources, allocations, releases in self._steps:
            for slot, nbytes in allocations:
                slots[slot] = Storage(gpu, nbytes)
            if sources is not None:
                packed = pack_scalars([scalars[s] if isinstance(s, int) else s for s in sources])
            launch.run(slots, packed)
            for slot in releases:
                slots[slot] = None
        for slot, nbytes in self._allocations:
            slots[slot] = Storage(gpu, nbytes)
        if self._assemble is None:
            slot, layout = self._results[0]
            return View(slots[slot], *layout)
        return self._assemble([View(slots[slot], *layout) for slot, layout in self._results])


def replay(
    gpu: Gpu,
    key: Hashable,
    storages: Sequence[Storage],
    scalars: Sequence[np.generic],
    work: Callable[[], _Result],
) -> _Result:
    """`work()`, or the tape of an earlier call with this key.

    `storages` are distinct. Both they and `scalars` may differ from call to call.
    """
    with gpu.lock:
        if gpu.tape is not None:
            return work()
        tape = gpu.plans.get(key)
        if tape is not None:
            return tape.play(gpu, storages, scalars)
        transfers = totals.bytes_uploaded + totals.bytes_downloaded
        tape = Tape(storages, scalars)
        try:
            gpu.tape = tape
            result = work()
        finally:
            gpu.tape = None
        if transfers == totals.bytes_uploaded + totals.bytes_downloaded and tape.finish(result):
            gpu.remember(key, tape)
        return result


def replayed(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """Replay a function of views and hashables that gives a view, a tuple of them, or None."""

    @functools.wraps(function)
    def wrapper(*arguments: _Parameters.args, **options: _Parameters.kwargs) -> _Result:
        key: list[Any] = [function, *options]
        storages: list[Storage] = []
        for argument in (*arguments, *options.values()):
            if type(argument) is View:
                storage = argument.storage
                if storage not in storages:
                    storages.append(storage)
                key += argument.layout, storages.index(storage), len(storage.buffers)
            else:
                key += type(argument), argument
        return replay(
            storages[0].gpu, tuple(key), storages, (), lambda: function(*arguments, **options)
        )

    return wrapper
