"""Adds calls to a device's trace. One that has been made here before takes one lookup."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import call
from typing import Any

import numpy as np

from xgpu._engine.devices import Device
from xgpu._engine.primitive import Primitive, c_order_copy
from xgpu._engine.steps import Step
from xgpu._engine.stretches import task_of
from xgpu._engine.tasks import PACKING_ERRORS, Operand, ScalarOperand, Task
from xgpu._engine.tensors import AnyTensor, Contents, Tensor, new
from xgpu._engine.trace import Trace
from xgpu._runtime.dtypes import ALL_DTYPES
from xgpu._runtime.errors import DeviceError, OutOfMemoryError

# Two of C's integers have one size, and so one dtype: long and long long, or on Windows int.
NUMPY_SCALARS = frozenset(
    np.dtype(kind).type for kind in (*ALL_DTYPES, *np.typecodes["AllInteger"])
)
SCALARS = NUMPY_SCALARS | {bool, int, float, complex}
# An anchor keeps wide accesses aligned, also for the complex numbers that words may be parts of.
_GRAINS = {d: d.itemsize * (8 if d.itemsize >= 4 and d.kind != "c" else 4) for d in ALL_DTYPES}


ALONE = object()
_NUMBERS = frozenset({bool, int, float, complex})


def _parameter_key(x: Any) -> Any:
    """1, 1.0 and True are equal, and so are the two zeros; their texts differ."""
    return (type(x), repr(x)) if type(x) in _NUMBERS else x


def _enter(trace: Trace, x: Tensor, cuts: bool = True) -> bool:
    """Says whether the array's contents now have a slot in the trace."""
    contents = x._contents
    if contents.trace is not trace or contents.storage is None or (cuts and trace.last.is_full):
        return False
    trace.enter(contents, x._offset, _GRAINS[x._layout.dtype])
    return contents.epoch is trace.epoch


def pair_recorder(
    primitive: Primitive[..., Any],
    otherwise: Callable[[Any, Any], Any] = lambda x, other: None,
    reflected: bool = False,
) -> Callable[[Any, Any], Any]:
    """`record_again` for an array and an array, a scalar, or `ALONE`; failing that, `otherwise`.

    This is every operator, so it is written out, with the keys of `_key_of`.
    """
    writes = primitive.writes

    def record_pair(x: Any, other: Any, /) -> Any:
        own = x._contents
        trace = own.trace
        if trace is None:
            return otherwise(x, other)
        with trace.lock:
            epoch, kind = trace.epoch, type(other)
            key: Any = None
            is_scalar = False
            if own.epoch is epoch or _enter(trace, x):
                first = x._offset - own.anchor
                if kind is type(x):
                    theirs = other._contents
                    if not reflected and (theirs.epoch is epoch or _enter(trace, other)):
                        second = other._offset - theirs.anchor
                        key = (
                            primitive,
                            x._layout,
                            own.slot,
                            first,
                            other._layout,
                            theirs.slot,
                            second,
                        )
                elif other is ALONE:
                    key = primitive, x._layout, own.slot, first
                elif reflected:
                    key, is_scalar = (primitive, kind, x._layout, own.slot, first), True
                else:
                    key, is_scalar = (primitive, x._layout, own.slot, first, kind), True
            last = trace.last
            step = last.following.get(key)
            if step is not None and not step.is_watched:
                try:
                    packed = is_scalar and step.pack(other)
                except PACKING_ERRORS:
                    last = None
                if trace.observer is not None:
                    trace.observer.note(step)
                made, result = (own, x) if writes else (new(Contents), new(type(x)))
                if trace.last is last and trace.epoch is epoch:
                    made.facts = None
                    if not writes:
                        made.storage = made.memory = None
                        made.anchor = result._offset = 0
                        made.nbytes, made.trace, made.epoch = step.nbytes, trace, epoch
                        made.slot = slot = step.slot
                        result._contents = trace.contents[slot] = made
                        result._layout = step.layout
                    if is_scalar:
                        trace.variables[step.variable] = packed
                    trace.last = step
                    return result
        return otherwise(x, other)

    return record_pair


def _key_of(
    trace: Trace,
    primitive: Primitive[..., Any],
    arguments: Sequence[Any],
    scalars: list[Any],
    cuts: bool,
) -> tuple[Any, ...] | None:
    """What finds the call's step, or None if an array has no slot. Collects the scalars."""
    scalar_types = NUMPY_SCALARS if primitive.resolve is None else SCALARS
    epoch = trace.epoch
    key: list[Any] = [primitive]
    for x in arguments:
        kind = type(x)
        if kind in scalar_types:
            key.append(kind)
            scalars.append(x)
        elif isinstance(x, Tensor):
            contents = x._contents
            if contents.epoch is not epoch and not _enter(trace, x, cuts):
                return None
            key += x._layout, contents.slot, x._offset - contents.anchor
        else:
            key.append(
                (kind, x)
                if kind is int or kind is bool
                else _parameter_key(x)
                if kind in _NUMBERS
                else x
            )
    return tuple(key)


def record_again(primitive: Primitive[..., Any], x: Tensor, arguments: Sequence[Any]) -> Any:
    """The result of a call that has been made at this point of a stretch before, or else None.

    `x` is one of the arguments. The call was checked then, so nothing is checked now.
    """
    trace = x._contents.trace
    if trace is None or primitive.in_stages:
        return None
    with trace.lock:
        epoch, scalars = trace.epoch, []  # type: ignore[var-annotated]
        key = _key_of(trace, primitive, arguments, scalars, True)
        last = trace.last
        step = last.following.get(key)
        if step is None or step.is_watched or step.slots != step.slot + 1:
            return None
        try:
            packed = scalars and dict(
                enumerate(map(call, step.task.packers, scalars), step.variable)
            )
        except PACKING_ERRORS:
            return None
        if trace.observer is not None:
            trace.observer.note(step)
        made, result = new(Contents), new(type(x))
        if trace.last is not last or trace.epoch is not epoch or step.task.is_tuple:
            return None
        made.storage = made.memory = made.facts = None
        made.anchor, made.trace, made.epoch, made.slot = 0, trace, epoch, step.slot
        result._layout, result._offset, made.nbytes = step.task.results[0]
        result._contents = trace.contents[step.slot] = made
        if packed:
            trace.variables |= packed
        trace.last = step
        return result


def forms_of(primitive: Primitive[..., Any], arguments: Sequence[Any]) -> list[Any]:
    """The arguments, as far as a task may depend on them."""
    scalars = NUMPY_SCALARS if primitive.resolve is None else SCALARS
    target = arguments[0]._contents if primitive.writes else None
    forms: list[Any] = []
    for x in arguments:
        if isinstance(x, Tensor):
            contents, layout = x._contents, x._layout
            offset, trace = x._offset // layout.dtype.itemsize, contents.trace
            whole = trace is None or trace.gpu.pool.segments(contents.nbytes) == 1
            place = (offset % 4, 0) if whole else (offset, contents.nbytes)
            forms.append(
                Operand(layout, *place, contents is target and bool(forms), contents.is_shared)
            )
        else:
            forms.append(ScalarOperand(type(x)) if type(x) in scalars else x)
    return forms


def _task(trace: Trace, op: str, primitive: Any, device: Device, arguments: Sequence[Any]) -> Task:
    forms = forms_of(primitive, arguments)
    key = primitive, device, *map(_parameter_key, forms), *map(type, forms)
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
        record_call(trace, type(x), op, c_order_copy, device, (x, x._layout.dtype))
        if isinstance(x, Tensor)
        and x._contents is target._contents
        and (x._layout is not target._layout or x._offset != target._offset)
        else x
        for x in arguments
    ]


def _new_step(
    trace: Trace, key: tuple[Any, ...], task: Task, arrays: Sequence[Tensor], has_cut: bool
) -> Step | None:
    """None if the stretch is to be cut before this call."""
    last = trace.last
    busy = task.launches and last.cost >= trace.thresholds.ripe_cost
    if not has_cut and last.calls and (task.stands_alone or busy):
        return None
    operands = tuple([(x._contents.slot, x._offset - x._contents.anchor) for x in arrays])
    return last.with_call(
        key, task, operands, [x._contents.nbytes for x in arrays], trace.thresholds
    )


def record_call(
    trace: Trace,
    kind: type[AnyTensor],
    op: str,
    primitive: Primitive[..., Any],
    device: Device,
    arguments: Sequence[Any],
) -> Any:
    """The results of a call on arrays that are on the trace's device. May raise `Refused`."""
    with trace.lock:
        arrays, shared = [x for x in arguments if isinstance(x, Tensor)], []
        for x in arrays:
            storage = x._contents.storage
            if storage is not None and storage.shared is not None:
                storage.shared.require_usable(op)
                shared.append(x._contents)
        if primitive.writes:
            if trace.is_stuck and arguments[0]._contents.epoch is trace.epoch:
                # The write would wait behind a call that found no memory, so it fails as that does.
                trace.flush(list(trace.contents.values()))
            arguments = _apart_from_target(trace, op, device, arguments)
            arrays = [x for x in arguments if isinstance(x, Tensor)]
        has_cut = False
        while True:
            trace.require_open()
            for x in arrays:
                if x._contents.trace is not trace:
                    raise DeviceError(f"{op}: {x._contents.trace.gpu.native.lost}")
            if trace.last.is_full and not has_cut:
                has_cut = True
                trace.flush(is_cut=True)
            epoch, scalars = trace.epoch, list[Any]()
            key = _key_of(trace, primitive, arguments, scalars, False)
            last = trace.last
            step = last.following.get(key)
            if step is None and key is not None:
                task = _task(trace, op, primitive, device, arguments)
                if trace.last is not last or trace.epoch is not epoch:
                    continue
                if (step := _new_step(trace, key, task, arrays, has_cut)) is None:
                    has_cut = True
                    trace.flush([x._contents for x in arrays], is_cut=True)
            if (
                step
                and (results := _append(trace, kind, op, step, epoch, arrays, scalars)) is not None
            ):
                break
        task = task_of(step)
        try:
            if shared:
                # The buffer's other users submit to the same queue, unseen, once this call returns.
                trace.let_go(shared)
                trace.gpu.queue.flush()
            elif step.is_watched and (
                step.is_urgent or not trace.gpu.pool.has_room(task.result_bytes)
            ):
                trace.flush([x._contents for x in results], is_cut=True)
        except OutOfMemoryError:
            del results  # Or the traceback would keep them, and their call recorded.
            raise
        return tuple(results) if task.is_tuple else results[0] if results else None


def _append(
    trace: Trace,
    kind: type[AnyTensor],
    op: str,
    step: Step,
    epoch: object,
    arrays: Sequence[Tensor],
    scalars: Sequence[Any],
) -> list[AnyTensor] | None:
    """The results, or None if the trace has moved on. Only the last statement commits."""
    task = step.task
    assert task is not None
    contents, results = {}, []
    for slot, (layout, offset, nbytes) in enumerate(task.results, step.slot):
        made = contents[slot] = Contents.of(nbytes, None, None, trace)
        made.epoch, made.slot, made.anchor = epoch, slot, 0
        result = new(kind)
        result._contents, result._layout, result._offset = made, layout, offset
        results.append(result)
    variables = dict(enumerate(task.pack(op, scalars), step.variable)) if scalars else {}
    if trace.observer is not None:
        trace.observer.note(step)
    for target in arrays[: task.primitive.writes]:
        target._contents.facts = None
    if trace.last is not step.parent or trace.epoch is not epoch:
        return None
    trace.contents |= contents
    trace.variables |= variables
    trace.last = step
    return results
