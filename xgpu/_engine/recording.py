"""Adds calls to a device's trace. One that has been made here before takes one lookup."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from itertools import chain, repeat
from operator import call, is_not
from typing import Any

from xgpu._engine.devices import Device
from xgpu._engine.families import RECORD, run_if_changing
from xgpu._engine.forms import NUMBERS, NUMPY_SCALARS, SCALARS, forms_of, kinds_of, parameter_key
from xgpu._engine.ledger import FallbackError
from xgpu._engine.primitive import Primitive, c_order_copy
from xgpu._engine.residence import cost_of, require_on_device
from xgpu._engine.steps import Step
from xgpu._engine.stretches import task_of
from xgpu._engine.tasks import PACKING_ERRORS, Task
from xgpu._engine.tensors import AnyTensor, Contents, Tensor, liveness, new
from xgpu._engine.trace import Trace
from xgpu._runtime.dtypes import ALL_DTYPES
from xgpu._runtime.errors import DeviceError, OutOfMemoryError

# An anchor is a multiple of this, so wide accesses stay aligned, also in a complex array's parts.
_GRAINS = {d: d.itemsize * (8 if d.itemsize >= 4 and d.kind != "c" else 4) for d in ALL_DTYPES}
# A shared buffer may be seen as several dtypes, and this suits the wide accesses of all.
_SHARED_GRAIN = 64
_PLAIN_PARAMETERS = frozenset({tuple, str, type(None), Device, *map(type, ALL_DTYPES)})
_consume = deque[Any](maxlen=0).extend


def enter(trace: Trace, x: Tensor, cuts: bool = True) -> bool:
    """Give a slot to an array's contents, if they are on the device. Says whether they have one.

    Later offsets count from near this array's, so a loop over rows repeats its stretches.
    """
    # No step has a layout that was never recorded, and its call may not need a slot.
    if cuts and (trace.last.is_full or not x._layout.is_recorded):
        return False
    contents = x._contents
    with trace.lock:
        last, epoch, storage = trace.last, trace.epoch, contents.storage
        if contents.trace is not trace or storage is None:
            return False
        if storage.shared is None:
            step = last.following.get(contents.nbytes) or last.with_input(contents.nbytes, False)
            grain = _GRAINS[x._layout.dtype]
        else:
            step, grain = last.with_input(contents.nbytes, True), _SHARED_GRAIN
        anchor = x._start != 0 and len(storage.buffers) == 1 and x._offset // grain * grain
        if trace.last is last and trace.epoch is epoch and contents.epoch is not epoch:
            trace.contents[step.slot] = contents
            contents.slot, contents.anchor = step.slot, anchor or 0
            contents.epoch, trace.last = epoch, step
        return contents.epoch is trace.epoch


def _key_of(
    trace: Trace,
    kind: type[Tensor],
    primitive: Primitive[..., Any],
    arguments: Sequence[Any],
    scalars: list[Any],
    cuts: bool,
) -> tuple[Any, ...] | None:
    """What finds the call's step, or None if an array has no slot. Collects the scalars."""
    epoch = trace.epoch
    key: tuple[Any, ...] = (primitive,)
    for x in arguments:
        if type(x) is not kind:
            if (own := type(x)) in _PLAIN_PARAMETERS:
                key += (x,)
                continue
            if own in (NUMPY_SCALARS if primitive.resolve is None else SCALARS):
                key += (own,)
                scalars.append(x)
                continue
            if not isinstance(x, Tensor):
                is_whole = own is int or own is bool
                key += ((own, x) if is_whole else parameter_key(x) if own in NUMBERS else x,)
                continue
        contents = x._contents
        if contents.epoch is not epoch and not enter(trace, x, cuts):
            return None
        key += (
            x._layout,
            contents.slot,
            (x._offset if x._start is None else x._start) - contents.anchor,
        )
    return key


def require_one_device(op: str, device: Device, arguments: Sequence[Any]) -> None:
    for x in arguments:
        if isinstance(x, Tensor) and x._layout.device is not device:
            raise ValueError(
                f"{op}: arrays are on different devices, {device!r} and "
                f"{x._layout.device!r}; move one with to_device"
            )


def _task(trace: Trace, op: str, primitive: Any, device: Device, arguments: Sequence[Any]) -> Task:
    forms = forms_of(primitive, arguments)
    key = primitive, device, *map(parameter_key, forms), *map(type, forms)
    task: Task | None = trace.cache.get(key)
    if task is None:
        task = Task(trace.gpu, op, primitive, device, forms, trace.thresholds.unchecked_size)
        trace.cache.put(key, task)
    return task


def _apart_from_target(
    trace: Trace, op: str, device: Device, arguments: Sequence[Any]
) -> Sequence[Any]:
    """Other views of the contents that a call writes give their old values, so they are copied."""
    target = arguments[0]
    return [
        record(trace, type(x), op, c_order_copy, device, (x, x._layout.dtype))
        if isinstance(x, Tensor)
        and x._contents is target._contents
        and (x._layout is not target._layout or x._offset != target._offset)
        else x
        for x in arguments
    ]


def _is_host_number(x: Any) -> bool:
    return isinstance(x, Tensor) and not x._layout.shape and x._contents.trace is None


def _prepared(
    trace: Trace, op: str, primitive: Primitive[..., Any], device: Device, arguments: Sequence[Any]
) -> Sequence[Any]:
    """Checks the arguments of a call that is new here, and gives those to record."""
    require_one_device(op, device, arguments)
    if primitive.takes_scalars and any(map(_is_host_number, arguments[primitive.writes :])):
        arguments = [
            x._host_values()[()] if index >= primitive.writes and _is_host_number(x) else x
            for index, x in enumerate(arguments)
        ]
    for x in arguments:
        if isinstance(x, Tensor):
            storage = x._contents.storage
            if storage is not None and storage.shared is not None:
                storage.shared.require_usable(op)
    if primitive.needs_copies:
        arguments = _apart_from_target(trace, op, device, arguments)
    return arguments


def _step_for(
    trace: Trace, op: str, primitive: Primitive[..., Any], device: Device, arguments: Sequence[Any]
) -> tuple[Step, object, list[Any]]:
    """The call's step, which is made if need be, the epoch in which it is next, and the scalars."""
    arrays, has_cut = [x for x in arguments if isinstance(x, Tensor)], False
    while True:
        trace.require_open()
        for x in arrays:
            require_on_device(trace, x)
            if x._contents.trace is not trace:
                raise DeviceError(f"{op}: {x._contents.trace.gpu.native.lost}")
        if trace.last.is_full and not has_cut:
            has_cut = True
            trace.flush(is_cut=True)
        epoch, scalars = trace.epoch, list[Any]()
        if trace.postponed:
            trace.catch_up([x._contents for x in arrays], primitive.writes)
        key = _key_of(trace, Tensor, primitive, arguments, scalars, False)
        last, slots = trace.last, trace.contents
        if (step := last.following.get(key)) is not None:
            return step, epoch, scalars
        if key is None:
            continue
        task = _task(trace, op, primitive, device, arguments)
        operands = tuple([(x._contents.slot, x._offset - x._contents.anchor) for x in arrays])
        if trace.last is not last or trace.epoch is not epoch:
            continue
        is_busy = task.launches and last.cost >= trace.thresholds.flush_cost
        if not has_cut and last.calls and (task.stands_alone or is_busy):
            has_cut = True
            trace.flush([x._contents for x in arrays], is_cut=True)
            continue
        sizes = [x._contents.nbytes for x in arrays]
        for x in arrays:
            x._layout.is_recorded = True
        step = last.with_call(key, task, operands, sizes, trace.thresholds)
        if step.is_full:
            step.put_off_cut(liveness(slots, last.slots), trace.thresholds.fused_size)
        elif trace.follows_cut:
            step.is_full = step.leaves_loop()
        step.small_cost = cost_of(primitive, kinds_of(primitive, arguments))
        return step, epoch, scalars


def _commit(
    trace: Trace,
    kind: type[AnyTensor],
    op: str,
    step: Step,
    epoch: object,
    arguments: Sequence[Any],
    scalars: Sequence[Any],
) -> list[AnyTensor] | None:
    """The results, or None if the trace has moved on. Only the last statements change anything."""
    task: Task = step.task  # type: ignore[assignment]
    contents, results, slot = {}, [], step.slot
    for fields in task.results:
        made = contents[slot] = Contents()
        result = new(kind)
        result._layout, result._start, made.nbytes = fields
        made.storage = made.memory = made.version = result._values = None
        made.trace = trace
        made.on_host = False
        made.epoch = epoch
        made.slot = slot
        made.anchor = 0
        result._contents = made
        results.append(result)
        slot += 1
    if scalars:
        try:
            variables = dict(enumerate(map(call, task.packers, scalars), step.variable))
        except PACKING_ERRORS:
            variables = dict(enumerate(task.pack(op, scalars), step.variable))
    if trace.observer is not None:
        trace.observer.note(step)
    if writes := task.primitive.writes:
        # These are made within one call of C code, which nothing can interrupt.
        written = [x._contents for x in arguments[:writes]]
        changes = chain(
            map(setattr, written, repeat("version"), repeat(None)),
            map(setattr, written, repeat("on_host"), repeat(False)),
        )
    if trace.last is not step.parent or trace.epoch is not epoch:
        return None
    trace.contents |= contents
    if scalars:
        trace.variables |= variables
    trace.last = step
    if writes:
        _consume(changes)
    return results


def _start_at_once(trace: Trace, step: Step, arguments: Sequence[Any], made: Sequence[Any]) -> None:
    """Queue a call that is watched, if it must not wait. One that raises is never made."""
    task, has_room = task_of(step), trace.gpu.pool.has_room
    shared = [x._contents for x in arguments if isinstance(x, Tensor) and x._contents.is_shared]
    written = [x._contents for x in (*arguments[: task.primitive.writes], *made)]
    lacks_room = step.needs and not has_room(step.needs)
    if lacks_room and task.primitive.writes and written[0].storage is None:
        # If the target does not fit either, wait: fusion may make its storage unnecessary.
        lacks_room = has_room(written[0].nbytes)
    try:
        if shared:
            # The buffer's other users submit to the same queue, unseen, once this call returns.
            trace.let_go(shared)
            trace.gpu.queue.flush()
        elif step.is_urgent or lacks_room or (trace.postponed and trace.is_overdue):
            trace.flush(written, is_cut=True)
    except (OutOfMemoryError, FallbackError):
        trace.withdraw(task, written)
        raise


def _upload_operands(trace: Trace, arguments: Sequence[Any]) -> None:
    for x in arguments:
        if isinstance(x, Tensor) and x._contents.storage is None:
            require_on_device(trace, x)


def _commit_anew(
    trace: Trace,
    kind: type[AnyTensor],
    op: str,
    primitive: Primitive[..., Any],
    device: Device,
    arguments: Sequence[Any],
) -> tuple[Step, list[AnyTensor]]:
    """For a call that is new here, or watched."""
    results = None
    while results is None:
        step, epoch, scalars = _step_for(trace, op, primitive, device, arguments)
        results = _commit(trace, kind, op, step, epoch, arguments, scalars)
    trace.streak.count(step.small_cost)
    if step.is_watched:
        _start_at_once(trace, step, arguments, results)
    return step, results


def record(
    trace: Trace,
    kind: type[AnyTensor],
    op: str,
    primitive: Primitive[..., Any],
    device: Device,
    arguments: Sequence[Any],
) -> Any:
    """The results of a call on the trace's device. May raise `Refused`.

    A call that has been made at this point of a stretch before was checked then.
    """
    with trace.lock:
        epoch, scalars = trace.epoch, []  # type: ignore[var-annotated]
        key = _key_of(trace, kind, primitive, arguments, scalars, True)
        step: Any = trace.last.following.get(key)
        if (
            step is None
            or (step.is_watched and not trace.has_room_for(step))
            or (results := _commit(trace, kind, op, step, epoch, arguments, scalars)) is None
        ):
            prepared = _prepared(trace, op, primitive, device, arguments)
            if any(map(is_not, prepared, arguments)):
                return record(trace, kind, op, primitive, device, prepared)
            if step is None:
                _upload_operands(trace, arguments)
                queued = run_if_changing(trace, kind, primitive, arguments, device)
                if queued is not RECORD:
                    return queued
            step, results = _commit_anew(trace, kind, op, primitive, device, arguments)
        elif step.small_cost or trace.streak.cost:
            trace.streak.count(step.small_cost)
        return tuple(results) if step.task.is_tuple else results[0] if results else None
