"""`place` for one or two operands. This is every operator, so it is written out.

It only repeats calls that `place` has made before: on the host by their `HostCall`, and on a
device by their step. The keys are those of `host_call` and of `record`.
"""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from xgpu._engine.families import RECORD, run_if_changing
from xgpu._engine.forms import SCALARS
from xgpu._engine.host_calls import MAX_HOST_CALLS, HostCall, quiet
from xgpu._engine.ledger import chosen_mode
from xgpu._engine.primitive import Primitive
from xgpu._engine.recording import enter
from xgpu._engine.residence import host_writes
from xgpu._engine.tasks import PACKING_ERRORS
from xgpu._engine.tensors import IN_SCALAR, Contents, Layout, new
from xgpu._runtime.counters import totals

ALONE = object()
"""In place of a second operand."""
_NO_CALL = SimpleNamespace(mode=object())
_run = quiet.run


def _not_repeated(x: Any, other: Any) -> None:
    return None


def repeater(
    primitive: Primitive[..., Any],
    otherwise: Callable[[Any, Any], Any] = _not_repeated,
    *,
    reflected: bool = False,
    for_scalar: Callable[[Any, Any], Any] | None = None,
) -> Callable[..., Any]:
    """A function of an array and an array, a scalar or `ALONE`. New calls go to `otherwise`.

    With `reflected`, the array is the second operand. `for_scalar` takes the place of a write to
    an array that is a scalar.
    """
    writes = primitive.writes
    takes_scalars = primitive.takes_scalars and not reflected
    swapped = repeater(primitive, reflected=True) if takes_scalars and not writes else None
    for_scalar = for_scalar or otherwise

    known: dict[Layout, dict[Any, HostCall]] = {}

    def learn(layout: Layout, form: Any, other: Any) -> HostCall | None:
        """Two lookups by identity are quicker than one by a tuple."""
        forms = (form, layout) if reflected else (layout,) if other is ALONE else (layout, form)
        call = primitive.host_calls.get((*forms, chosen_mode()))
        if call is not None:
            if len(known) >= MAX_HOST_CALLS:
                known.clear()
            known.setdefault(layout, {})[form] = call
        return call

    def repeat(x: Any, other: Any = ALONE, /) -> Any:
        own = x._contents
        layout = x._layout
        if writes and layout.is_scalar:
            return for_scalar(x, other)
        kind = type(other)
        is_array = kind is type(x)
        if own.on_host and (not is_array or other._contents.on_host):
            if is_array:
                kind = other._layout
                b = other._values
            else:
                b = other
            try:
                call: Any = known[layout][kind]
            except KeyError:
                call = _NO_CALL
            if call.mode is not chosen_mode() and (call := learn(layout, kind, other)) is None:
                return otherwise(x, other)
            if call.layout is not None and not (writes and own.trace):
                a = x._values
                if a is None or b is None:
                    a, b = x._host_values(), other._host_values() if is_array else other
                try:
                    if reflected:
                        a = _run(call.function, b, a)
                    elif b is ALONE:
                        a = _run(call.function, a)
                    elif not writes:
                        a = _run(call.function, a, b)
                    else:
                        with host_writes:
                            if own.trace is None:
                                _run(call.function, a, b)
                                totals.host_calls += 1
                                return x
                        return otherwise(x, other)
                except (ArithmeticError, RuntimeError, TypeError, ValueError):
                    # `place` raises the right error, and has a `quiet` context of its own.
                    return otherwise(x, other)
                totals.host_calls += 1
                result = new(type(x))
                result._layout = layout = call.layout
                result._values = a
                result._start = 0
                if layout.is_scalar:
                    result._contents = IN_SCALAR
                    return result
                result._contents = made = Contents()
                made.trace = made.storage = made.epoch = made.version = None
                made.memory, made.nbytes, made.on_host = a, layout.nbytes, True
                return result
            if call.is_small and not (writes and own.trace):
                return otherwise(x, other)

        trace = own.trace
        if trace is None:
            # A number that is on the host reaches the kernel as a parameter.
            result = None
            if own is IN_SCALAR and swapped and is_array and other._layout.device is layout.device:
                result = swapped(other, x._values)
            return otherwise(x, other) if result is None else result
        with trace.lock:
            epoch = trace.epoch
            key: Any = None
            if own.epoch is epoch or enter(trace, x):
                start = (x._offset if x._start is None else x._start) - own.anchor
                if not is_array:
                    if reflected:
                        key = primitive, type(other), layout, own.slot, start
                    elif other is ALONE:
                        key = primitive, layout, own.slot, start
                    else:
                        key = primitive, layout, own.slot, start, type(other)
                elif reflected:
                    pass
                elif (theirs := other._contents).epoch is epoch or enter(trace, other):
                    second = other._offset if other._start is None else other._start
                    second -= theirs.anchor
                    key = primitive, layout, own.slot, start, other._layout, theirs.slot, second
                elif (
                    theirs is IN_SCALAR and takes_scalars and other._layout.device is layout.device
                ):
                    other = other._values
                    key = primitive, layout, own.slot, start, type(other)
            last = trace.last
            step = last.following.get(key)
            if step is not None and (not step.is_watched or trace.has_room_for(step)):
                streak = trace.streak
                if step.small_cost:
                    if streak.cost >= streak.review:
                        return otherwise(x, other)
                    streak.cost += step.small_cost
                elif streak.cost:
                    streak.end()
                if step.pack is not None:
                    try:
                        packed = step.pack(other)
                    except PACKING_ERRORS:
                        return otherwise(x, other)
                if trace.observer is not None:
                    trace.observer.note(step)
                if writes:
                    if trace.last is not last or trace.epoch is not epoch:
                        return otherwise(x, other)
                    own.version, own.on_host, result = None, False, x
                else:
                    made, result = Contents(), new(type(x))
                    if trace.last is not last or trace.epoch is not epoch:
                        return otherwise(x, other)
                    made.storage = made.memory = made.version = result._values = None
                    made.anchor = result._start = 0
                    made.on_host = False
                    made.nbytes = step.nbytes
                    made.trace = trace
                    made.epoch = epoch
                    made.slot = slot = step.slot
                    result._contents = trace.contents[slot] = made
                    result._layout = step.layout
                if step.pack is not None:
                    trace.variables[step.variable] = packed
                trace.last = step
                return result
            if step is None and (is_array or kind in SCALARS or other is ALONE):
                given = (other, x) if reflected else (x,) if other is ALONE else (x, other)
                if (result := run_if_changing(trace, type(x), primitive, given)) is not RECORD:
                    return x if writes else result
        return otherwise(x, other)

    return repeat
