"""Runs a solver's steps, and waits for the device only now and then."""

from collections.abc import Callable, Mapping
from math import ceil, inf, log
from operator import itemgetter
from typing import Any

import numpy as np

from xgpu._api.array import Array
from xgpu._api.operands import uploaded
from xgpu._engine.host import values_of
from xgpu._engine.placement import place
from xgpu._scipy.sparse_linalg.compiling import Method, Program, State, compiled
from xgpu._scipy.sparse_linalg.operands import Operand

# A wait leaves the device idle for about as long as it takes to move this much.
_WAIT_BYTES = 1 << 30
# Work of this size is submitted, so that the device runs while further steps are recorded.
_SUBMITTED_BYTES = 3 << 27
_VECTORS_PER_STEP = 12
# More would spare a little more Python, but each shorter remainder is a stretch to plan too.
_STEPS_PER_STRETCH = 2
_MAX_STEPS_PER_WAIT, _MAX_RUN = 8, 256


class Schedule:
    """Says how many steps to queue before the next read, from the rate of convergence so far."""

    def __init__(self, x: Array, *operands: Operand) -> None:
        self._bytes = _VECTORS_PER_STEP * x.nbytes + sum([each.nbytes for each in operands])
        self._unsubmitted = 0
        self._per_wait = max(1, min(_MAX_STEPS_PER_WAIT, _WAIT_BYTES // self._bytes))
        """The steps that cost as much as a wait, and so may as well be wasted."""
        self._first = self._per_wait
        if any(each.is_function for each in operands):
            # Its cost is not known, and it may be an exact inverse.
            self._first, self._per_wait = 1, min(2, self._per_wait)
        self.waits_anyway = any(each.is_on_host for each in operands)
        self._marks: list[tuple[int, float]] = []

    def note(self, steps: int, excess: float) -> None:
        """After so many steps, the error was too large by this factor."""
        self._marks.append((steps, log(excess) if 0 < excess < inf else inf))
        self._unsubmitted = 0

    def next_run(self) -> int:
        if self.waits_anyway or len(self._marks) < 2:
            return 1 if self.waits_anyway else self._first
        (done, left), per_wait = self._marks[-1], self._per_wait
        # Convergence can be sudden, so a run stays short beside the steps that were needed so far.
        longest = min(max(4 * per_wait, done // 2), _MAX_RUN)
        rates = [
            (before - left) / (done - then) for then, before in self._marks[-3:] if then < done
        ]
        rate = max(rates, default=0)
        if not (0 < rate < inf and left < inf):
            return longest
        expected = left / rate
        aim = expected + per_wait / 4 if expected <= 4 * per_wait else 0.8 * expected
        return max(ceil(min(aim, longest)), ceil(per_wait / 2))

    def end_stretch(self, x: Array, steps: int = 1) -> None:
        """Queues the steps that made `x`. Cut so, a solver's stretches are all alike."""
        if (trace := x._contents.trace) is not None:
            with trace.lock:
                trace.flush(None)
            self._unsubmitted += steps * self._bytes
            if self._unsubmitted >= _SUBMITTED_BYTES:
                self._unsubmitted = 0
                trace.gpu.queue.flush()


def _runner(
    op: str, program: Program, operands: Mapping[str, Operand], x: Array
) -> Callable[[Any], Any]:
    """From the pack and the vectors to the next ones."""
    device, next_state = x.device, itemgetter(*program.state)
    actions = [
        (operands[action].product if type(action) is str else None, action, itemgetter(*places))
        for action, places in program.actions
    ]

    def run(state: Any) -> Any:
        values = list(state)
        for product, stage, arguments in actions:
            if product is None:
                values += place(Array, op, stage, device, arguments(values))
            else:
                values.append(product(arguments(values)))
        return next_state(values)

    return run


def iterate(
    op: str,
    method: Method,
    operands: Mapping[str, Operand],
    vectors: Mapping[str, Array],
    scalars: Mapping[str, float],
    limit: int,
    watch: Callable[[State], object] | None = None,
) -> State:
    """The state at which the method stops, or after `limit` steps. Its scalars are Python's.

    `watch` sees the state after each step, which takes a wait.
    """
    x = vectors["x"]
    vectors = {**vectors, **{k: v.diagonal for k, v in operands.items() if v.diagonal is not None}}
    kinds = tuple([(name, each.kind) for name, each in operands.items()])
    code = compiled(method, x.dtype, tuple(vectors), tuple(scalars), kinds)
    pack = np.zeros(code.slots, x.dtype)
    with np.errstate(over="ignore"):
        pack[: len(scalars)] = list(scalars.values())
    state = _runner(op, code.start, operands, x)((uploaded(pack, x.device), *vectors.values()))
    step, schedule = _runner(op, code.step, operands, x), Schedule(x, *operands.values())
    schedule.end_stretch(state[0])
    status = code.scalars.index("status")

    def read() -> State:
        numbers = values_of(state[0], may_keep=False).real.tolist()
        named = zip([*code.vectors, *code.scalars], [*state[1:], *numbers], strict=False)
        return State(**dict(named))

    done, is_careful = 0, watch is not None or schedule.waits_anyway
    now = read() if is_careful or limit <= 0 else None
    while now is None or (not now.status and done < limit):
        count = 1 if is_careful else min(schedule.next_run(), limit - done)
        for number in range(1, count + 1):
            state, done = step(state), done + 1
            if state[0]._contents.on_host:
                if state[0]._host_values()[status]:
                    break
            elif number == count or not number % _STEPS_PER_STRETCH:
                schedule.end_stretch(state[0], _STEPS_PER_STRETCH)
        is_first, now = now is None, read()
        if is_first:
            schedule.note(0, now.first_excess)
        schedule.note(done, now.excess)
        if watch is not None:
            watch(now)
    # A count in float32 ends at 2^24.
    now.steps, now.status = int(now.steps) if now.status else done, int(now.status)
    return now
