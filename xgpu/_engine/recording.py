"""Adds calls to a device's trace. One that has been made here before takes one lookup."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from xgpu._engine.devices import Device
from xgpu._engine.primitive import Primitive, c_order_copy
from xgpu._engine.steps import Step
from xgpu._engine.tasks import PACKING_ERRORS, Operand, ScalarOperand, Task
from xgpu._engine.tensors import AnyTensor, Contents, Tensor, new
from xgpu._engine.trace import Trace, fused_size
from xgpu._runtime.dtypes import DTYPES
from xgpu._runtime.errors import DeviceError, OutOfMemoryError

NUMPY_SCALARS = frozenset(dtype.type for dtype in DTYPES) | {np.longlong, np.ulonglong}
SCALARS = NUMPY_SCALARS | {bool, int, float, complex}
# An anchor keeps wide accesses aligned, also for the complex numbers that floats may be parts of.
_GRAINS = {dtype: dtype.itemsize * (8 if dtype.kind == "f" else 4) for dtype in DTYPES}


def _parameter_key(x: Any) -> tuple[type, Any]:
    """1, 1.0 and True are equal, and so are the two zeros."""
    kind = type(x)
    return kind, repr(x) if kind is float or kind is complex else x


def _enter(trace: Trace, x: Tensor) -> bool:
    """Says whether the array's contents now have a slot in the trace."""
    contents = x._contents
    if contents.trace is not trace or contents.storage is None or trace.last.is_full:
        return False
    trace.enter(contents, x._offset, _GRAINS[x._layout.dtype])
    return contents.epoch is trace.epoch


def record_pair(primitive: Primitive[..., Any], x: Any, other: Any, reflected: bool = False) -> Any:
    """`record` for an array and an array, a scalar or `...` for nothing; None if that is needed.

    This is the path of every operator, so it is written out. Its keys are those of `record`.
    """
    own = x._contents
    trace = own.trace
    if trace is None:
        return None
    with trace.lock:
        epoch = trace.epoch
        if own.epoch is not epoch and not _enter(trace, x):
            return None
        kind = type(other)
        packs = False
        key: tuple[Any, ...]
        if kind is type(x):
            theirs = other._contents
            if theirs.epoch is not epoch and not _enter(trace, other):
                return None
            first, second = x._offset - own.anchor, other._offset - theirs.anchor
            key = primitive, x._layout, own.slot, first, other._layout, theirs.slot, second
        elif other is ...:
            key = primitive, x._layout, own.slot, x._offset - own.anchor
        elif reflected:
            key, packs = (primitive, kind, x._layout, own.slot, x._offset - own.anchor), True
        else:
            key, packs = (primitive, x._layout, own.slot, x._offset - own.anchor, kind), True
        last = trace.last
        step = last.following.get(key)
        if step is None or step.is_watched:
            return None
        if packs:
            try:
                packed = step.pack(other)
            except PACKING_ERRORS:
                return None
        if primitive.writes:
            result = x
            if trace.last is not last or trace.epoch is not epoch:
                return None
            own.facts = None
        else:
            made, result = new(Contents), new(type(x))
            if trace.last is not last or trace.epoch is not epoch:
                return None
            made.storage = made.memory = made.facts = None
            made.anchor = result._offset = 0
            made.nbytes = step.nbytes
            made.trace = trace
            made.epoch = epoch
            made.slot = slot = step.slot
            result._contents = trace.contents[slot] = made
            result._layout = step.layout
        if packs:
            trace.variables[step.variable] = packed
        trace.last = step
        return result


def forms_of(primitive: Primitive[..., Any], arguments: Sequence[Any]) -> list[Any]:
    """The arguments, as far as a task may depend on them."""
    scalars = NUMPY_SCALARS if primitive.resolve is None else SCALARS
    target = arguments[0]._contents if primitive.writes else None
    forms = []
    for x in arguments:
        if isinstance(x, Tensor):
            contents, layout = x._contents, x._layout
            offset, trace = x._offset // layout.dtype.itemsize, contents.trace
            whole = trace is None or trace.gpu.pool.segments(contents.nbytes) == 1
            place = (offset % 4, 0) if whole else (offset, contents.nbytes)
            forms.append(Operand(layout, *place, contents is target and bool(forms)))
        else:
            forms.append(ScalarOperand(type(x)) if type(x) in scalars else x)
    return forms


def _task(trace: Trace, op: str, primitive: Any, device: Device, arguments: Sequence[Any]) -> Task:
    forms = forms_of(primitive, arguments)
    key = primitive, device, *map(_parameter_key, forms)
    task: Task | None = trace.cache.get(key)
    if task is None:
        task = Task(trace.gpu, op, primitive, device, forms, fused_size())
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


def _new_step(
    trace: Trace, key: tuple[Any, ...], task: Task, arrays: Sequence[Tensor], has_cut: bool
) -> Step | None:
    """None if the stretch is to be cut before this call."""
    last = trace.last
    busy = task.launches and last.cost >= trace.limits.ripe_cost
    if not has_cut and last.calls and (task.stands_alone or busy):
        return None
    operands = tuple([(x._contents.slot, x._offset - x._contents.anchor) for x in arrays])
    return last.with_call(key, task, operands, [x._contents.nbytes for x in arrays], trace.limits)


def record(
    trace: Trace,
    kind: type[AnyTensor],
    op: str,
    primitive: Primitive[..., Any],
    device: Device,
    arguments: Sequence[Any],
) -> Any:
    """The results of a call on arrays that are on the trace's device. May raise `Refused`."""
    scalar_types = NUMPY_SCALARS if primitive.resolve is None else SCALARS
    with trace.lock:
        if primitive.writes:
            arguments = _apart_from_target(trace, op, device, arguments)
        has_cut = False
        while True:
            if trace.last.is_full and not has_cut:
                has_cut = True
                trace.flush(is_cut=True)
            epoch, key, arrays, scalars = trace.epoch, [primitive], [], []
            for x in arguments:
                if isinstance(x, Tensor):
                    contents = x._contents
                    if contents.epoch is not epoch:
                        if contents.trace is not trace:
                            raise DeviceError(f"{op}: {contents.trace.gpu.native.lost}")
                        trace.require_open()
                        if contents.storage is not None:
                            trace.enter(contents, x._offset, _GRAINS[x._layout.dtype])
                        if contents.epoch is not epoch:
                            break
                    key += x._layout, contents.slot, x._offset - contents.anchor  # type: ignore[arg-type]
                    arrays.append(x)
                elif type(x) in scalar_types:
                    key.append(type(x))  # type: ignore[arg-type]
                    scalars.append(x)
                else:
                    key.append(_parameter_key(x))  # type: ignore[arg-type]
            else:
                last = trace.last
                step = last.following.get(path := tuple(key))
                if step is None:
                    trace.require_open()
                    task = _task(trace, op, primitive, device, arguments)
                    if trace.last is not last or trace.epoch is not epoch:
                        continue
                    if (step := _new_step(trace, path, task, arrays, has_cut)) is None:
                        has_cut = True
                        trace.flush([x._contents for x in arrays], is_cut=True)
                        continue
                results = _append(trace, kind, op, step, epoch, arrays, scalars)
                if results is not None:
                    break
        task = step.task  # type: ignore[assignment]
        if step.is_watched and (step.is_urgent or not trace.gpu.pool.has_room(task.result_bytes)):
            try:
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
    for target in arrays[: task.primitive.writes]:
        target._contents.facts = None
    if trace.last is not step.parent or trace.epoch is not epoch:
        return None
    trace.contents |= contents
    trace.variables |= variables
    trace.last = step
    return results
