"""Repeats the steps that a function recorded before at the same point of a stretch.

A call on a device checks its arguments, and then looks up one step for each primitive. With a wait
after it, the device is idle all that time. So the trace moves straight to the last of those steps.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from itertools import repeat
from typing import Any
from weakref import ref

from xgpu._engine.cache import Cached
from xgpu._engine.devices import Device
from xgpu._engine.forms import EXACT, Unrepeatable, form_of
from xgpu._engine.ledger import chosen_mode
from xgpu._engine.residence import BYTES_PER_CALL
from xgpu._engine.steps import OPERAND_BYTES, STEP_BYTES, Step
from xgpu._engine.tensors import Contents, Layout, Tensor, Version, new
from xgpu._engine.trace import Trace
from xgpu._runtime.counters import totals

# Every grain of an anchor divides this.
_ALIGNMENT = 64
_FACTS = [name for name in Version.__slots__ if name != "__weakref__"]
_MAX_SEEN = 1 << 12
_seen: set[int] = set()
"""The hashes of recent keys. A call whose scalars keep changing is not worth learning."""
_consume = deque[Any](maxlen=0).extend


class _Refusal(Cached):
    """In place of the steps of a call that must always be made."""

    nbytes = STEP_BYTES

    def run(self, *_: Any) -> None:
        return None


def _require_needed(steps: Sequence[Step], slots: set[int]) -> None:
    """A step that the results in these slots do not need may be another thread's."""
    for step in reversed(steps):
        operands = [slot for slot, _ in step.operands]
        written = operands[: step.task.primitive.writes] if step.task else []
        if slots.isdisjoint([*range(step.slot, step.slots), *written]):
            raise Unrepeatable
        slots.update(operands)


class _Steps(Cached):
    """Those that one call added to the trace, which has not moved on since."""

    def __init__(
        self, trace: Trace, first: Step, arrays: Sequence[Any], results: Any, host_calls: int
    ) -> None:
        self.first, self.last, self.host_calls = first, trace.last, host_calls
        steps = self.last.path()[len(first.path()) :]
        if not steps or steps[0].parent is not first:
            raise Unrepeatable
        self.is_tuple = type(results) is tuple
        results = results if self.is_tuple else (results,)
        _require_needed(
            steps, {x._contents.slot for x in results if x._contents.epoch is trace.epoch}
        )
        self.calls = [step for step in steps if step.task is not None]
        self.costs = [step.small_cost for step in self.calls]
        self.small_cost = sum(self.costs)
        self.variables = {
            n: trace.variables[n] for n in range(first.variables, self.last.variables)
        }
        self.made = [
            (slot, result.nbytes)
            for step in self.calls
            for slot, result in enumerate(step.task.results, step.slot)  # type: ignore[union-attr]
        ]
        self.inputs: list[tuple[int, int | ref[Contents], int]] = []
        """The slot of each, its argument and the anchor from that, or a table and its anchor."""
        owners = [x._contents for x in arrays]
        for step in steps:
            if step.task is None:
                own = trace.contents[step.slot]
                if own in owners:
                    index = owners.index(own)
                    self.inputs.append((step.slot, index, own.anchor - arrays[index]._offset))
                else:
                    self.inputs.append((step.slot, ref(own), own.anchor))
        tables = self._tables(trace, arrays)
        self.present = [(x.slot, ref(x), x.anchor) for x in tables if x.slot < first.slots]
        """The tables that had a slot already, with that and their anchors."""
        self.kept = [x for x in tables if x.nbytes < BYTES_PER_CALL]
        """A longer one serves only while the function itself keeps it, as an FFT does."""
        self.results = [self._result(trace, x) for x in results]
        self.nbytes = STEP_BYTES * (1 + len(steps)) + OPERAND_BYTES * len(arrays)

    def _tables(self, trace: Trace, arrays: Sequence[Any]) -> set[Contents]:
        """What the steps read besides the arguments. They must follow from the forms of those."""
        made, used = dict(self.made), set[Contents]()
        for step in self.calls:
            writes = step.task.primitive.writes  # type: ignore[union-attr]
            for index, (slot, _) in enumerate(step.operands):
                if slot not in made:
                    used.add(trace.contents[slot])
                    if index < writes:
                        raise Unrepeatable
        tables = used.difference([x._contents for x in arrays])
        for own in used:
            if own.is_shared or trace.gpu.pool.segments(own.nbytes) > 1:
                raise Unrepeatable
        # Values on the host can be read unseen, so those must be operands and nothing else.
        # Floats that are given twice are never read as a count in one of their places.
        givens = {id(x) if x.dtype.kind in "fc" else n: x._contents for n, x in enumerate(arrays)}
        owners = list(givens.values())
        for own in owners:
            is_operand = own in used and owners.count(own) == 1 and not (tables or self.host_calls)
            if own.version is not None or (own.on_host and not is_operand):
                raise Unrepeatable
        return tables

    def _result(self, trace: Trace, x: Tensor) -> tuple[int, Layout, int, list[tuple[str, Any]]]:
        own = x._contents
        if own.epoch is not trace.epoch or own.slot not in dict(self.made):
            raise Unrepeatable
        facts = [(name, fact) for name in _FACTS if (fact := getattr(own.version, name, None))]
        return own.slot, x._layout, x._offset, facts

    def evicted(self) -> None:
        self.last.schedules -= 1
        self.last.prune()

    def _entering(
        self, trace: Trace, epoch: object, arrays: Sequence[Any], contents: dict[int, Contents]
    ) -> Iterable[None] | None:
        """Adds the inputs to `contents`. They enter the epoch as the result is consumed."""
        for slot, table, anchor in self.present:
            source = table()
            if source is None or source is not trace.contents.get(slot) or source.anchor != anchor:
                return None
        for slot, origin, anchor in self.inputs:
            if isinstance(origin, int):
                x = arrays[origin]
                source, anchor = x._contents, anchor + x._start
            else:
                source = origin()
            if source is None or source.epoch is trace.epoch or source.storage is None:
                return None
            # These mean nothing until it has the epoch too.
            source.slot, source.anchor = slot, anchor
            contents[slot] = source
        return map(setattr, [*contents.values()], repeat("epoch"), repeat(epoch))

    def run(self, trace: Trace, epoch: object, kind: type[Tensor], arrays: Sequence[Any]) -> Any:
        """The results, or None if the calls need more than recording."""
        streak, changes = trace.streak, None
        if trace.observer is not None:
            return None
        if self.small_cost and streak.cost + self.small_cost >= streak.review:
            return None
        for step in self.calls:
            if step.is_watched and not trace.has_room_for(step):
                return None
        contents: dict[int, Contents] = {}
        if self.inputs or self.present:
            changes = self._entering(trace, epoch, arrays, contents)
            if changes is None:
                return None
        for slot, nbytes in self.made:
            made = contents[slot] = Contents()
            made.storage = made.memory = made.version = None
            made.trace = trace
            made.on_host = False
            made.epoch = epoch
            made.nbytes = nbytes
            made.slot = slot
            made.anchor = 0
        results = []
        for slot, layout, start, facts in self.results:
            result = new(kind)
            result._contents, result._layout = contents[slot], layout
            result._start, result._values = start, None
            if facts:
                for name, fact in facts:
                    setattr(contents[slot].current_version(), name, fact)
            results.append(result)
        if trace.last is not self.first or trace.epoch is not epoch:
            return None
        trace.contents |= contents
        if self.variables:
            trace.variables |= self.variables
        trace.last = self.last
        if changes is not None:
            _consume(changes)
        if self.host_calls:
            totals.host_calls += self.host_calls
        if self.small_cost or streak.cost:
            for cost in self.costs:
                streak.count(cost)
        return tuple(results) if self.is_tuple else result


def _learned(
    trace: Trace, first: Step, arrays: Sequence[Any], results: Any, host_calls: int, cost: int
) -> Cached:
    """`cost` is that of the streak before the call."""
    try:
        steps = _Steps(trace, first, arrays, results, host_calls)
    except (Unrepeatable, KeyError):  # A finalizer or a signal handler may have run the stretch.
        return _Refusal()
    for small_cost in steps.costs:
        cost = small_cost and cost + small_cost
    # A composite counts otherwise than its steps do.
    if cost != trace.streak.cost:
        return _Refusal()
    steps.last.schedules += 1
    return steps


def _place_outside(trace: Trace, x: Any, arrays: Sequence[Any]) -> tuple[Any, ...] | None:
    """For an array with no slot: its size, its alignment, and which argument first views it."""
    own = x._contents
    if own.trace is not trace or own.storage is None or own.storage.shared is not None:
        return None
    index = 0
    while arrays[index]._contents is not own:
        index += 1
    return ~own.nbytes, index, x._start - arrays[index]._start, x._start % _ALIGNMENT


def call_on_device(
    trace: Trace,
    kind: type[Tensor],
    function: Callable[..., Any],
    arguments: Sequence[Any],
    options: dict[str, Any],
    device: Device | None = None,
    may_read: bool = False,
) -> Any:
    """Calls a function, or repeats its steps.

    `device` is the default, if the call has no array. One that `may_read` any array is never
    repeated for values that are on the host too.
    """
    epoch, first, items = trace.epoch, trace.last, [*arguments]
    forms, arrays, key = [first, function, chosen_mode(), device], [], None
    if options:
        items += options.values()
        forms.append((*options,))
    try:
        # The arrays in a sequence are added to the items.
        for x in items:
            if type(x) is not kind:
                forms.append(x if type(x) in EXACT else form_of(x, kind, items))
                continue
            own = x._contents
            arrays.append(x)
            if own.version is not None or x._start is None:
                break
            if own.epoch is epoch:
                forms += x._layout, own.on_host, own.slot, x._start - own.anchor
            elif (place := _place_outside(trace, x, arrays)) is not None:
                forms += x._layout, own.on_host, place
            else:
                break
        else:
            key = tuple(forms)
    except Unrepeatable:
        pass
    if key is None:
        return function(*arguments, **options)
    with trace.lock:
        steps = trace.cache.get(key)
        if steps is not None and (results := steps.run(trace, epoch, kind, arrays)) is not None:
            return results
    if steps is not None or (may_read and any(x._contents.on_host for x in arrays)):
        return function(*arguments, **options)
    if (mark := hash(key)) not in _seen:
        if len(_seen) >= _MAX_SEEN:
            _seen.clear()
        _seen.add(mark)
        return function(*arguments, **options)

    host_calls, cost, downloaded = totals.host_calls, trace.streak.cost, totals.bytes_downloaded
    dispatches = totals.dispatches
    results = function(*arguments, **options)
    with trace.lock:
        last, host_calls = trace.last, totals.host_calls - host_calls
        # What a generic plan has computed meanwhile would pass for a table.
        if trace.epoch is not epoch or last is first or totals.dispatches != dispatches:
            return results
        kinds = {*map(type, results)} if type(results) is tuple else {type(results)}
        entry: Cached = _Refusal()
        if kinds == {kind} and totals.bytes_downloaded == downloaded:
            entry = _learned(trace, first, arrays, results, host_calls, cost)
        if trace.epoch is epoch and trace.last is last:
            trace.cache.put(key, entry)
        else:
            entry.evicted()
    return results
