"""Holds queued dispatches back while their pipelines compile, so that the program can go on."""

from collections.abc import Callable
from typing import NamedTuple

from xgpu._runtime.batches import Dispatch
from xgpu._runtime.errors import Refused

# With this many dispatches in the queue, the program waits for the compiler.
_MAX_HELD = 8192


class Held(NamedTuple):
    """Dispatches that are queued in a row, not all of whose pipelines exist yet."""

    dispatches: list[Dispatch]
    redo: Callable[[], Exception | None]
    """Does their work another way, if the driver refuses one. Gives the error to raise then."""


Redo = Callable[[list[Held], Held], Exception | None]
"""Has the work of one of all that are held done another way. Gives the error to raise then."""


def lacks_pipelines(dispatches: list[Dispatch]) -> bool:
    return any(dispatch[0].handle is None for dispatch in dispatches)


def must_hold(held: list[Held], waiting: list[Dispatch]) -> bool:
    """Whether to put off a submission that nothing waits for."""
    while held and not lacks_pipelines((first := held[0]).dispatches):
        if held and held[0] is first:
            del held[0]
    return bool(held) and len(waiting) < _MAX_HELD


def release(held: list[Held], redo: Redo) -> None:
    """Wait for the pipelines of all that is held. The caller holds the lock."""
    while True:
        if not held:
            return
        first, failure = held[0], None
        try:
            for dispatch in first.dispatches:
                dispatch[0].finish()
        except Refused:
            failure = redo(held, first)
        if held and held[0] is first:
            del held[0]
        if failure is not None:
            raise failure
