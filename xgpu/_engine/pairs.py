"""`place` for one or two operands. This is every operator, so it is written out.

It only repeats calls that `place` has made before: on the host by their `HostCall`, and on a
device by their step. The keys are those of `host_call` and of `record`.
"""

import sys
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from xgpu._engine.families import RECORD, run_if_changing
from xgpu._engine.forms import SCALARS
from xgpu._engine.host_calls import MAX_HOST_CALLS, HostCall, quiet
from xgpu._engine.ledger import chosen_mode
from xgpu._engine.primitive import Primitive
from xgpu._engine.recording import enter
from xgpu._engine.residence import host_writes, require_on_device
from xgpu._engine.tasks import PACKING_ERRORS
from xgpu._engine.tensors import IN_SCALAR, SMALL_SIZE, Contents, Layout, new
from xgpu._runtime.counters import totals

ALONE = object()
"""In place of a second operand."""
_NO_CALL = SimpleNamespace(mode=object())
_run = quiet.run
# If so, a call that writes nothing needs no lock. Python then changes threads only where it could
# run a signal handler, and whoever holds the lock allows for those.
_HAS_GIL = sys.version_info < (3, 13) or sys._is_gil_enabled()


def _not_repeated(x: Any, other: Any) -> None:
    return None


def _uploads(x: Any, other: Any) -> bool:
    """Sends an array on the host to the device of a large one beside it, as `record` would."""
    layout, trace = x._layout, other._contents.trace
    if x._contents.trace is not None or trace is None or other._layout.size <= SMALL_SIZE:
        return False
    if not (layout.shape and layout.is_recorded and layout.device is other._layout.device):
        return False
    require_on_device(trace, x)
    return x._contents.trace is trace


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
    name = primitive if _HAS_GIL else None  # None finds no step, so each call takes the lock.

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

    def missed(x: Any, other: Any) -> Any:
        """For a call that is not small on the host, and has no step at this point."""
        trace, is_array = x._contents.trace, type(other) is type(x)
        if is_array and not writes and (_uploads(x, other) or _uploads(other, x)):
            return repeat(x, other)
        if trace is None:
            return otherwise(x, other)
        with trace.lock:
            if was_full := trace.last.is_full:
                trace.flush(is_cut=True)
            elif is_array or type(other) in SCALARS or other is ALONE:
                given = (other, x) if reflected else (x,) if other is ALONE else (x, other)
                if (result := run_if_changing(trace, type(x), primitive, given)) is not RECORD:
                    return x if writes else result
        return (repeat if was_full and not trace.last.is_full else otherwise)(x, other)

    def repeat(x: Any, other: Any = ALONE, /) -> Any:
        own = x._contents
        layout = x._layout
        if writes and layout.is_scalar:
            return for_scalar(x, other)
        kind = type(other)
        if own.on_host and (kind is not type(x) or other._contents.on_host):
            if is_array := kind is type(x):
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
            kind = type(other)

        trace = own.trace
        if trace is None:
            # A number that is on the host reaches the kernel as a parameter.
            result, is_array = None, kind is type(x)
            if own is not IN_SCALAR:
                return missed(x, other) if is_array else otherwise(x, other)
            if swapped and is_array and other._layout.device is layout.device:
                result = swapped(other, x._values)
            return otherwise(x, other) if result is None else result
        epoch = trace.epoch
        if own.epoch is not epoch and not enter(trace, x):
            return missed(x, other)
        start = (x._offset if x._start is None else x._start) - own.anchor
        key: tuple[Any, ...]
        if reflected:
            key = name, kind, layout, own.slot, start
        elif kind is type(x):
            theirs = other._contents
            if theirs.epoch is not epoch and not enter(trace, other):
                if theirs is IN_SCALAR and takes_scalars and other._layout.device is layout.device:
                    return repeat(x, other._values)
                return missed(x, other)
            second = (other._offset if other._start is None else other._start) - theirs.anchor
            key = name, layout, own.slot, start, other._layout, theirs.slot, second
        elif other is ALONE:
            key = name, layout, own.slot, start
        else:
            key = name, layout, own.slot, start, kind
        last = trace.last
        step = last.following.get(key)
        if step is None:
            return missed(x, other)
        if (
            step.is_watched or step.small_cost or trace.streak.cost or trace.observer is not None
        ) and not trace.admits(step):
            return otherwise(x, other)
        if step.pack is not None:
            try:
                packed = step.pack(other)
            except PACKING_ERRORS:
                return otherwise(x, other)
        if writes:
            with trace.lock:
                if trace.last is last and trace.epoch is epoch:
                    own.version, own.on_host, trace.last = None, False, step
                    if step.pack is not None:
                        trace.variables[step.variable] = packed
                    return x
            return otherwise(x, other)
        made = Contents()
        result = new(type(x))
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

    return repeat
