"""Holds queued dispatches back while their pipelines compile, so that the program can go on."""

from __future__ import annotations

import gc
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from xgpu._runtime.errors import Refused
from xgpu._runtime.memory import Pool

if TYPE_CHECKING:
    from xgpu._runtime.gpu import Gpu
    from xgpu._runtime.native import Dispatch

# With this many dispatches in the queue, the program waits for the compiler.
_MAX_HELD = 8192


class Held(NamedTuple):
    """Dispatches that are queued in a row, not all of whose pipelines exist yet."""

    dispatches: list[Dispatch]
    redo: Callable[[], Exception | None]
    """Does their work another way, if the driver refuses one. Gives the error to raise then."""


def lacks_pipelines(dispatches: list[Dispatch]) -> bool:
    return any(dispatch[0].handle is None for dispatch in dispatches)


def must_hold(held: list[Held], waiting: list[Dispatch]) -> bool:
    """Whether to put off a submission that nothing waits for."""
    while held and not lacks_pipelines((first := held[0]).dispatches):
        if held and held[0] is first:
            del held[0]
    return bool(held) and len(waiting) < _MAX_HELD


def release(gpu: Gpu, held: list[Held]) -> None:
    """Wait for the pipelines of all that is held. The caller holds the lock."""
    while held:
        first, failure = held[0], None
        try:
            for dispatch in first.dispatches:
                dispatch[0].finish()
        except Refused:
            failure = _redo(gpu, held, first)
        if held and held[0] is first:
            del held[0]
        if failure is not None:
            raise failure


def _redo(gpu: Gpu, held: list[Held], refused: Held) -> Exception | None:
    """Take some dispatches out of the queue, and have their work done in their place."""
    waiting, pool, collects = gpu.queue.waiting, gpu.pool, gc.isenabled()
    # A finalizer that used arrays meanwhile would overtake the dispatches that are set aside.
    gc.disable()
    try:
        places = [n for n, dispatch in enumerate(waiting) if dispatch is refused.dispatches[0]]
        if not places:
            return None  # An interrupt kept them from being queued.
        later, others = waiting[places[0] + len(refused.dispatches) :], held[1:]
        del waiting[places[0] :], held[:]
        # Buffers that the pool takes for idle may hold what the later dispatches read.
        gpu.pool = Pool(gpu)
        failure = refused.redo()
        gpu.pool.empty()
        waiting += later
        held += others
        return failure
    except BaseException as error:
        gpu.native.lose_by(f"a shader was refused, and its work could not be redone: {error!r}")
        raise
    finally:
        gpu.pool = pool
        if collects:
            gc.enable()
