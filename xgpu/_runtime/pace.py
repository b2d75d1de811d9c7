"""Keeps each submission short, by timing each kernel on the adapter at hand.

A cost is roughly the bytes moved plus a tenth of the arithmetic operations. Within one kernel the
time follows the cost; between kernels and adapters its rate differs a thousandfold.
"""

import struct
from math import ceil, inf

from xgpu._runtime.batches import Dispatch

SUBMISSION_SECONDS = 0.1
"""Metal's watchdog ends a submission after about 0.6 s, and Windows' after 2."""
# Cost per second, until a kernel has been timed: about the slowest adapter of the kind.
_HARDWARE_SPEED, _SOFTWARE_SPEED = 1 << 33, 1 << 30
_FLOAT64_SLOWDOWN = 16
# A timing says little about work that is this many times larger, and may miss the cache.
_GROWTH = 8
# On any GPU, a dispatch of fewer workgroups takes about as long as one of this many.
_MIN_GROUPS = 16
_MAX_GROUPS_PER_AXIS = 65535
_RANGE = struct.Struct("2I")
# Making a slice could start the collector, and with it a finalizer.
_FIRST = slice(1)


class Pace:
    """What is known of one kernel's speed."""

    __slots__ = ("_latest", "_occasions", "_timed_cost", "rate", "trusted_cost")

    def __init__(self, kind: str, float64: bool) -> None:
        speed = _SOFTWARE_SPEED if kind == "software" else _HARDWARE_SPEED
        self.rate = (_FLOAT64_SLOWDOWN if float64 else 1) / speed
        """Seconds per unit of cost."""
        self.trusted_cost = SUBMISSION_SECONDS / self.rate
        """The largest cost of a dispatch for which that rate is trusted."""
        self._latest = inf
        self._timed_cost = self._occasions = 0

    def is_untried(self, cost: int) -> bool:
        return cost > 2 * self._timed_cost

    def is_due(self, cost: int) -> bool:
        """Whether to time a dispatch. Timings recur, ever more rarely, to correct a bad one."""
        self._occasions += 1
        return self.is_untried(cost) or self._occasions.bit_count() == 1

    def note(self, cost: int, seconds: float) -> None:
        rate = seconds / cost
        # One timing may include a driver's late compilation, or another process's work.
        self.rate = rate if self.is_untried(cost) else min(rate, self._latest)
        self._latest, self._timed_cost = rate, max(cost, self._timed_cost)
        self.trusted_cost = max(self.trusted_cost, _GROWTH * cost)


def grid(groups: int) -> tuple[int, int]:
    """The two extents of a dispatch. Its first parameters are the range of its workgroups."""
    if groups <= _MAX_GROUPS_PER_AXIS:
        return groups, 1
    rows = -(-groups // _MAX_GROUPS_PER_AXIS)
    return -(-groups // rows), rows


def _cut(dispatch: Dispatch) -> list[Dispatch]:
    """The first workgroups, as many as fit a submission, and then the others."""
    pipeline, group, parameters, _, _, buffers, cost = dispatch
    pace, (start, stop) = pipeline.pace, _RANGE.unpack_from(parameters)
    parts = max(1, ceil(max(cost * pace.rate / SUBMISSION_SECONDS, cost / pace.trusted_cost)))
    middle = start + max(_MIN_GROUPS, (stop - start) // parts)
    if middle >= stop:
        return [dispatch]
    pieces: list[Dispatch] = []
    for first, last in (start, middle), (middle, stop):
        head, (x, y) = _RANGE.pack(first, last), grid(last - first)
        share = cost * (last - first) // (stop - start)
        pieces.append((pipeline, group, head + parameters[len(head) :], x, y, buffers, share))
    return pieces


def next_batch(waiting: list[Dispatch], most: int) -> tuple[int, bool]:
    """How many dispatches the next submission takes, and whether it is one that is to be timed.

    The first is cut in two, in the list, if it is too long by itself.
    """
    batch = waiting[:most]
    times = [
        cost * pipeline.pace.rate if cost <= pipeline.pace.trusted_cost else inf
        for pipeline, _, _, _, _, _, cost in batch
    ]
    if sum(times) <= SUBMISSION_SECONDS:
        return most, False
    slight = SUBMISSION_SECONDS / most
    if times[0] > slight:
        pieces = _cut(batch[0])
        # A finalizer or a signal handler may have submitted it meanwhile.
        if not waiting or waiting[0] is not batch[0]:
            return next_batch(waiting, most)
        waiting[_FIRST] = pieces
        if pieces[0][0].pace.is_due(pieces[0][6]):
            return 1, True
    left = SUBMISSION_SECONDS - times[0]
    for count, (dispatch, seconds) in enumerate(zip(batch[1:], times[1:], strict=True), 1):
        left -= seconds
        if left < 0 or (seconds > slight and dispatch[0].pace.is_untried(dispatch[6])):
            return count, False
    return len(batch), False
