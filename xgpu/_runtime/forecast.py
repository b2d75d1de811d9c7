"""Recognises a loop among the submissions, so that the next can be encoded during a wait."""

from collections import deque

from xgpu._runtime.batches import Batch

# The pool hands out buffers in a cycle, which may span several turns of a program's loop.
_MAX_PERIOD = 24


class Forecast:
    def __init__(self) -> None:
        self._recent: deque[Batch] = deque(maxlen=2 * _MAX_PERIOD)
        self.note = self._recent.appendleft
        self.clear = self._recent.clear

    def next_batch(self) -> Batch | None:
        """The batch that should come next, if the latest batches repeat with some period."""
        recent = list(self._recent)
        for period in range(1, len(recent) // 2 + 1):
            if recent[period] == recent[0] and recent[period - 1] == recent[2 * period - 1]:
                return recent[period - 1]
        return None
