"""Calls that a device has refused: their operands are downloaded, and take the host path."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from xgpu._compiler.view import View
from xgpu._engine import ledger, profiling
from xgpu._engine.devices import Device
from xgpu._engine.host import read_stored, values_of
from xgpu._engine.host_calls import HostCall, adopted, host_call
from xgpu._engine.primitive import Primitive
from xgpu._engine.residence import require_on_device, settled
from xgpu._engine.steps import Step
from xgpu._engine.stretches import task_of
from xgpu._engine.tasks import Operand, ScalarOperand
from xgpu._engine.tensors import SMALL_SIZE, Tensor, window
from xgpu._engine.trace import Trace
from xgpu._runtime.errors import Refusal, Refused
from xgpu._runtime.memory import Storage


def _write_stored(op: str, call: HostCall, view: View, storage: Storage, *given: Any) -> None:
    """Whole words go both ways, so that no kernel is needed to put the values back."""
    if storage.shared is not None:
        storage.shared.require_usable("a write on the host", "COPY_SRC", "COPY_DST")
    start, stop = view.byte_span()
    start, stop = start & -4, (stop + 3) & -4
    memory = storage.gpu.transfers.download(storage, start, stop)
    call.run(op, (window(view, memory, view.offset * view.dtype.itemsize - start), *given))
    storage.gpu.transfers.upload(storage, start, memory)


def _write(trace: Trace, op: str, call: HostCall, target: Tensor, given: list[Any]) -> None:
    contents = target._contents
    with trace.lock:
        require_on_device(trace, target)
        trace.let_go([contents])  # Whatever is recorded must see the old values.
        contents.version, contents.on_host = None, False
        _write_stored(op, call, target._view, settled(contents), *given)


def _downloaded(x: Any) -> Any:
    # With a copy kept, the next such call would no longer show as a fallback.
    return values_of(x, may_keep=False) if isinstance(x, Tensor) else x


def run(
    trace: Trace,
    kind: type[Tensor],
    op: str,
    primitive: Primitive[..., Any],
    device: Device,
    arguments: Sequence[Any],
    refusal: Refusal,
    reason: str,
) -> Any:
    """The results of a call that was refused when it was made."""
    call = host_call(op, primitive, device, arguments)
    ledger.report(op, refusal, reason)
    with profiling.span("fallback"):
        given = list(map(_downloaded, arguments[primitive.writes :]))
        if primitive.writes:
            return _write(trace, op, call, arguments[0], given)

        def result_of(values: Any) -> Tensor:
            result = adopted(kind, op, device, values, given)
            if result._layout.size > SMALL_SIZE:
                require_on_device(trace, result)
                result._contents.on_host = False
                result._values = result._contents.memory = None
            return result

        results = call.run(op, given)
        return tuple(map(result_of, results)) if isinstance(results, tuple) else result_of(results)


def _zeros(trace: Trace, nbytes: int) -> Storage:
    """For a result that is thrown away. Later inner calls may still take positions from it."""
    storage = trace.gpu.pool.take(nbytes)
    trace.gpu.transfers.upload(storage, 0, np.zeros(nbytes, np.uint8))
    return storage


def run_late(trace: Trace, step: Step, refused: Refused) -> dict[int, Storage]:
    """A recorded call whose shader the driver has refused since, under the policy of its call."""
    task = task_of(step)
    if task.is_provisional:
        return dict(enumerate([_zeros(trace, x.nbytes) for x in task.results], step.slot))
    try:
        with ledger.fallback(task.policy or ledger.fallback_mode()):
            ledger.report(task.op, refused.refusal, refused.reason)
    except ledger.FallbackError:
        # After one error, the stretch can be asked for again under another policy.
        for other in trace.last.path():
            if other.task is not None:
                other.task.policy = None
        raise
    if task.primitive.host is None:
        raise refused
    operands = iter(step.operands)
    scalars = zip(range(step.variable, step.variables), task.scalar_dtypes, strict=True)
    given: list[Any] = []
    for form in task.forms:
        if type(form) is Operand:
            (slot, offset), layout = next(operands), form.layout
            contents = trace.contents[slot]
            offset = (contents.anchor + offset) // layout.dtype.itemsize
            given.append(View(contents.storage, layout.dtype, layout.shape, layout.strides, offset))
        elif type(form) is ScalarOperand:
            number, dtype = next(scalars)
            given.append(np.frombuffer(trace.variables[number], dtype, 1)[0])
        else:
            given.append(form)
    call = HostCall(task.primitive, task.device, task.kinds)
    written = given[: task.primitive.writes]
    given = [read_stored(x, x.base) if isinstance(x, View) else x for x in given[len(written) :]]
    if written:
        _write_stored(task.op, call, written[0], written[0].base, *given)
        return {}
    results, made = call.run(task.op, given), []
    for (layout, offset, nbytes), values in zip(
        task.results, results if task.is_tuple else [results], strict=True
    ):
        memory, storage = np.zeros(nbytes, np.uint8), trace.gpu.pool.take(nbytes)
        window(layout, memory, offset)[...] = values
        trace.gpu.transfers.upload(storage, 0, memory)
        made.append(storage)
    return dict(enumerate(made, step.slot))
