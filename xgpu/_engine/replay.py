"""Repeats the host calls that a function made before, for arguments of the same forms.

On small arrays, checking and arranging the arguments costs several times NumPy's own work. So a
call that keeps coming is watched once, and from then on only its `HostCall`s run. Whatever cannot
be repeated, and every error, is left to the function itself. `step_replay.py` does as much for
calls on a device.
"""

import functools
from collections.abc import Callable, Sequence
from contextlib import suppress
from operator import itemgetter
from typing import Any, TypeVar

import numpy as np

from xgpu._engine.device_traces import opened_trace
from xgpu._engine.devices import default_device
from xgpu._engine.forms import EXACT, Unrepeatable, form_of
from xgpu._engine.host_calls import Seen, Watch, adopted, quiet
from xgpu._engine.ledger import chosen_mode, fallback, fallback_mode
from xgpu._engine.step_replay import call_on_device
from xgpu._engine.tensors import IN_SCALAR, Contents, Layout, Tensor, new
from xgpu._runtime.counters import totals

_Function = TypeVar("_Function", bound=Callable[..., Any])

CALLS_BEFORE_REPLAY = 8
_MAX_FORMS = 1024


def _window(shape: Any, dtype: Any, offset: int, strides: Any, memory: Any) -> Any:
    return np.ndarray(shape, dtype, memory, offset, strides)


def _element(dtype: Any, offset: int, memory: Any) -> Any:
    return np.ndarray((), dtype, memory, offset)[()]


def _adopting(op: str, device: Any, function: Callable[..., Any], *values: Any) -> Any:
    return adopted(Tensor, op, device, function(*values), values)._values


def _guarding(expected: bytes, function: Callable[..., Any], *values: Any) -> Any:
    if (made := function(*values)).tobytes() != expected:
        raise Unrepeatable
    return made


class _Replay:
    """Steps of NumPy's over a list of values: the constants, the arrays, and each step's result."""

    def __init__(
        self, arrays: list[Any], calls: list[Seen], results: Any, ignores_first: bool
    ) -> None:
        self.constants = [
            value
            for seen in calls
            for value, layout in zip(seen.values, seen.layouts, strict=True)
            if layout is None
        ]
        self.steps: list[tuple[Callable[..., Any], Callable[..., Any], Any, Any]] = []
        self.host_calls, first = len(calls), len(self.constants)
        self._count = first + len(arrays)
        self._known = [(x, x._layout, index) for index, x in enumerate(arrays, first)]
        self._unused = set(range(first + ignores_first, self._count))
        # Integers that are an operand in one place may be read as a count in the other.
        if len(arrays) == 2 and arrays[0] is arrays[1] and arrays[0].dtype.kind not in "biu":
            self._unused.discard(self._known.pop()[2])
        constants, made = iter(range(first)), {}
        for seen in calls:
            places = [
                next(constants) if layout is None else self._place_of(x, layout)[0]
                for x, layout in zip(seen.arguments, seen.layouts, strict=True)
            ]
            function, layout = seen.call.function, seen.layout
            if layout is None or seen.result._contents.trace is not None:
                raise Unrepeatable
            if not seen.is_as_given:
                function = functools.partial(_adopting, seen.op, layout.device, function)
            made[self._count] = len(self.steps), seen.result
            self._unused.add(self._count)
            self._known.append((seen.result, layout, self._add(function, places, layout)))
        self.is_tuple = type(results) is tuple
        self.results: list[tuple[Layout, int, int | None, int]] = []
        """Each one's layout, place, memory's place (None in the first argument) and offset."""
        for result in results if self.is_tuple else (results,):
            layout = result._layout
            place, owner, offset = self._place_of(result, layout)
            memory = None if owner < first + len(arrays) else owner
            is_view = owner == first and not calls and layout.shape and result is not arrays[0]
            is_new = memory is not None and memory not in [other[2] for other in self.results]
            if not layout.writable or not (is_new or is_view):
                raise Unrepeatable
            self.results.append((layout, place, memory, offset))
        # An array that is no operand has been read. An argument may have been a shape or an axis,
        # and a computed one has chosen the function's way, so it must come out the same.
        for place in self._unused:
            if place not in made:
                raise Unrepeatable
            index, read = made[place]
            function, *rest = self.steps[index]
            guard = functools.partial(_guarding, read._host_values().tobytes(), function)
            self.steps[index] = guard, *rest  # type: ignore[assignment]
        del self._known

    def _add(self, function: Callable[..., Any], places: Sequence[int], layout: Layout) -> int:
        if not layout.size:
            raise Unrepeatable
        pick = itemgetter(*places) if places[1:] else itemgetter(slice(places[0], places[0] + 1))
        self.steps.append((function, pick, layout.shape, _byte_strides(layout)))
        self._count += 1
        return self._count - 1

    def _place_of(self, x: Tensor, layout: Layout) -> tuple[int, int, int]:
        """Where an array's values will be, where those that it views are, and its offset there."""
        owners = [known for known in self._known if known[0] is x] or [
            known for known in self._known if _lies_in(x, known[0])
        ]
        if len(owners) != 1:
            raise Unrepeatable
        owner, own_layout, place = owners[0]
        self._unused.discard(place)
        offset = x._offset - owner._offset
        if layout is own_layout and not offset:
            return place, place, 0
        if own_layout.is_scalar:
            place = self._add(np.array, [place], own_layout)
        view = functools.partial(_window, layout.shape, layout.dtype, offset, _byte_strides(layout))
        if layout.is_scalar:
            view = functools.partial(_element, layout.dtype, offset)
        try:
            view(owner._host_values())
        except (TypeError, ValueError):  # NumPy views only dense arrays so.
            raise Unrepeatable from None
        return self._add(view, [place], layout), place, offset


def _lies_in(x: Tensor, other: Tensor) -> bool:
    if x._contents is not other._contents or x._contents is IN_SCALAR:
        return False
    (start, stop), (least, most) = x._view.byte_span(), other._view.byte_span()
    return least <= start and stop <= most


def _byte_strides(layout: Layout) -> tuple[int, ...]:
    return tuple([stride * layout.dtype.itemsize for stride in layout.strides])


def replaying(
    function: _Function, kind: type[Tensor], *, ignores_first: bool = False, views: Any = None
) -> _Function:
    """The function, which repeats itself quickly on arrays of a `kind`.

    It must have no effect but its result, an array or a tuple of them, and must never read an array
    that it also computes with. With `ignores_first`, only the layout of its first argument matters.
    One that mostly gives views records nothing on a device. `views` is then the function without a
    wrapper that only handles its errors, which such calls skip.
    """
    known: dict[tuple[Any, ...], Any] = {}

    def learn(key: Any, arrays: list[Any], arguments: Any, options: dict[str, Any]) -> Any:
        watch, before = Watch(fallback_mode()), totals.host_calls
        known[key] = None
        try:
            with fallback(watch):
                result = function(*arguments, **options)
        finally:
            calls, watch.calls = watch.calls, []
        # A write shows in the count of calls but not in their list, and cannot be replayed.
        kinds = {*map(type, result)} if type(result) is tuple else {type(result)}
        if kinds == {kind} and totals.host_calls - before == len(calls):
            with suppress(Unrepeatable):
                ignores = ignores_first and bool(arguments) and type(arguments[0]) is kind
                known[key] = _Replay(arrays, calls, result, ignores)
        return result

    @functools.wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        if arguments and type(x := arguments[0]) is kind and not x._contents.on_host:
            if views is None:
                return call_on_device(x._contents.trace, kind, function, arguments, options)
            try:
                return views(*arguments, **options) if options else views(*arguments)
            except (AttributeError, TypeError):
                return function(*arguments, **options)
        forms: list[Any] = [chosen_mode()]
        arrays: list[Any] = []
        try:
            for x in (*arguments, *options.values()) if options else arguments:
                if type(x) is kind:
                    arrays.append(x)
                    forms.append(x._layout)
                else:
                    forms.append(x if type(x) in EXACT else form_of(x, kind, arrays))
            if options:
                forms.append((*options,))
            if not arrays:
                if "device" in options:
                    raise Unrepeatable  # Asking for the default might look for adapters.
                forms.append(default_device())
            elif len(arrays) == 2:
                forms.append(arrays[0] is arrays[1])
        except Unrepeatable:
            forms.clear()
        if not forms:
            return function(*arguments, **options)
        values = []
        for x in arrays:
            if not x._contents.on_host:
                return call_on_device(x._contents.trace, kind, function, arguments, options)
            values.append(x._host_values() if x._values is None else x._values)
        if (replay := known.get(key := tuple(forms), 0)) is None:
            # Its result may be large.
            trace = arrays[0]._contents.trace if arrays else opened_trace(forms[-1])
            if trace is None:
                return function(*arguments, **options)
            return call_on_device(
                trace, kind, function, arguments, options, None if arrays else forms[-1]
            )
        if type(replay) is int:
            if replay >= CALLS_BEFORE_REPLAY and type(forms[0]) is not Watch:
                return learn(key, arrays, arguments, options)
            if len(known) >= _MAX_FORMS:
                known.clear()
            known[key] = replay + 1
            return function(*arguments, **options)
        try:
            run, values = quiet.copy().run, replay.constants + values
            for step, pick, shape, strides in replay.steps:
                made = run(step, *pick(values))
                if made.strides != strides or made.shape != shape:
                    raise Unrepeatable
                values.append(made)
        except Unrepeatable:
            replay = known[key] = None
        except Exception:
            replay = None
        if replay is None:
            return function(*arguments, **options)
        totals.host_calls += replay.host_calls
        results = []
        for layout, place, memory, offset in replay.results:
            result = new(kind)
            result._layout, result._values, result._start = layout, values[place], offset
            if layout.is_scalar:
                result._contents, result._start = IN_SCALAR, 0
            elif memory is None:
                result._contents, start = arrays[0]._contents, arrays[0]._start
                result._start = None if start is None else start + offset
            else:
                result._contents = contents = Contents()
                contents.trace = contents.storage = contents.epoch = contents.version = None
                contents.memory = memory = values[memory]
                contents.nbytes, contents.on_host = memory.nbytes, True
            if not replay.is_tuple:
                return result
            results.append(result)
        return tuple(results)

    return call  # type: ignore[return-value]


def replaying_on_device(function: _Function, kind: type[Tensor]) -> _Function:
    """`replaying`, for a function that may read any array, and so only where a read would show."""

    @functools.wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        x = arguments[-1 if type(arguments[0]) is str else 0] if arguments else None
        if type(x) is not kind or x._contents.on_host:
            return function(*arguments, **options)
        return call_on_device(x._contents.trace, kind, function, arguments, options, may_read=True)

    return call  # type: ignore[return-value]
