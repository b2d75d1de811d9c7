"""Decides where a call runs. The one host path is here, for the cpu and for fallbacks."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from xgpu._compiler.view import View, checked_size
from xgpu._engine import ledger, profiling
from xgpu._engine.devices import Device, gpu_of, narrow
from xgpu._engine.host import (
    item_of,
    read_stored,
    settled,
    uploaded,
    values_of,
    window,
    wrap,
)
from xgpu._engine.primitive import Primitive
from xgpu._engine.recording import forms_of, record_call
from xgpu._engine.steps import Step
from xgpu._engine.stretches import task_of
from xgpu._engine.tasks import Operand, ScalarOperand, resolved, scalar_of
from xgpu._engine.tensors import AnyTensor, Contents, Tensor
from xgpu._engine.trace import Trace
from xgpu._runtime.adapters import DeviceInfo, emulates
from xgpu._runtime.dtypes import NDArray, canonical_dtype
from xgpu._runtime.errors import Refusal, Refused
from xgpu._runtime.gpu import Gpu, synchronize_gpus
from xgpu._runtime.memory import Storage

_BLAS_ORDER, _BLAS_PRODUCTS = 32, 1 << 27
_traces: dict[Gpu, Trace] = {}
_opening = threading.RLock()


def trace_of(device: Device) -> Trace:
    """The two precisions of an adapter share one."""
    gpu = gpu_of(device)
    trace = _traces.get(gpu)
    if trace is None:
        with _opening:
            for lost in [old for old in _traces if old.native.lost is not None]:
                del _traces[lost]
            trace = _traces.get(gpu) or _traces.setdefault(gpu, Trace(gpu, _run_late_on_host))
        profiling.adjust(trace)
    return trace


def open_traces() -> list[Trace]:
    return [trace for trace in list(_traces.values()) if trace.gpu.native.lost is None]


def flush_all(carries: bool) -> None:
    """Queue what every device has recorded; with `carries`, but for large maps."""
    for trace in open_traces():
        with trace.lock:
            trace.flush(() if carries else None)


def synchronize() -> None:
    """Run all that is recorded or queued on every device, and wait for it."""
    try:
        flush_all(carries=False)
    finally:
        synchronize_gpus()


@contextmanager
def ledger_block() -> Iterator[ledger.Ledger]:
    """Count the dispatches, compiles, transfers and host fallbacks of the calls in a block."""
    flush_all(carries=False)
    with ledger.counting() as counts:
        yield counts
        flush_all(carries=True)


def upload(device: Device, array: NDArray) -> View:
    """A view of values whose dtype the device has. On the host, it shares the array's memory."""
    return uploaded(trace_of(device), array) if device.is_gpu else wrap(array)


class Stages:
    """The target of a kernel that runs in stages: it makes each a call of its own."""

    def __init__(self, trace: Trace, op: str, device: Device) -> None:
        self.trace, self._op, self._device = trace, op, device
        self.info, self.segment_bytes = trace.gpu.info, trace.gpu.pool.segment_bytes

    def view(self, x: Tensor) -> View:
        return x._view.on(_Staged(x._contents, self))

    def tensor(self, view: View, kind: type[AnyTensor]) -> AnyTensor:
        return kind._of(view.on(view.base.contents), self._device)

    def allocate(self, nbytes: int) -> _Staged:
        return _Staged(self.trace.allocate(nbytes), self)

    def upload(self, array: NDArray) -> View:
        view = uploaded(self.trace, array)
        return view.on(_Staged(view.base, self))

    def stage(self, primitive: Primitive[..., Any], arguments: Sequence[Any]) -> Any:
        given = [
            self.tensor(x, Tensor) if isinstance(x, View) else self._device if x is self else x
            for x in arguments
        ]
        results = record_call(self.trace, Tensor, self._op, primitive, self._device, given)
        if isinstance(results, tuple):
            return tuple(map(self.view, results))
        return results and self.view(results)

    def run(
        self, kind: type[Tensor], primitive: Primitive[..., Any], arguments: Sequence[Any]
    ) -> Any:
        given = []
        for x in arguments:
            if isinstance(x, Tensor):
                checked_size(x._layout.shape)
            given.append(
                self.view(x) if isinstance(x, Tensor) else self if x is self._device else x
            )
        with self.trace.lock:
            results = primitive(*given)
        if isinstance(results, tuple):
            return tuple([self.tensor(view, kind) for view in results])
        return self.tensor(results, kind)


class _Staged:
    __slots__ = ("contents", "target")

    def __init__(self, contents: Contents, target: Stages) -> None:
        self.contents, self.target = contents, target


def read_item(view: View) -> Any:
    """Between two stages: the only element of a view, as a Python scalar."""
    return item_of(view.base.target.tensor(view, Tensor))


def _suits_blas(info: DeviceInfo, arguments: Sequence[Any]) -> bool:
    """Whether it is much software arithmetic for each element, on an integrated GPU."""
    if info.kind != "integrated":
        return False
    layouts = [x._layout for x in _arrays(arguments)]
    if not any(emulates(info, layout.dtype) for layout in layouts):
        return False
    order = min([min(x.shape[-2:]) if len(x.shape) > 1 else 1 for x in layouts])
    return order >= _BLAS_ORDER and order * max([x.size for x in layouts]) >= _BLAS_PRODUCTS


def _try_device(
    kind: type[Tensor],
    op: str,
    primitive: Primitive[..., Any],
    device: Device,
    arguments: Sequence[Any],
    small: bool,
) -> Any:
    trace = trace_of(device)
    if primitive.kernel is None:
        for x in _arrays(arguments):
            checked_size(x._layout.shape)
        raise Refused(Refusal.UNSUPPORTED, "xgpu has no kernel for it")
    if small and ledger.fallback_mode() != "error":
        raise Refused(Refusal.TOO_SMALL, "the host is faster at this size")
    info = trace.gpu.info
    if primitive.blas and _suits_blas(info, arguments) and ledger.fallback_mode() != "error":
        raise Refused(
            Refusal.NO_F64,
            f"{info.name} computes float64 in software, and the host is faster on large "
            "products and factorisations; Precision.F32 keeps them on the GPU, in float32",
        )
    if primitive.in_stages:
        return Stages(trace, op, device).run(kind, primitive, arguments)
    return record_call(trace, kind, op, primitive, device, arguments)


def _arrays(arguments: Sequence[Any]) -> list[Tensor]:
    return [x for x in arguments if isinstance(x, Tensor)]


def place(
    kind: type[Tensor],
    op: str,
    primitive: Primitive[..., Any],
    device: Device,
    arguments: Sequence[Any],
    small: bool = False,
) -> Any:
    """The results of a call, as arrays of a `kind`: recorded on a GPU, or else from NumPy.

    `small` says that the host is measured to be faster for these operands.
    """
    if primitive.writes:
        target = arguments[0]
        memory = target._contents.memory
        if not target._layout.writable or (memory is not None and not memory.flags.writeable):
            raise ValueError(
                f"{op}: the destination is read-only (part of a broadcast or of overlapping "
                "windows, or read-only memory)"
            )
    refusal = None
    if device._index is not None:
        try:
            return _try_device(kind, op, primitive, device, arguments, small)
        except Refused as refused:
            refusal, reason = refused.refusal, refused.reason
    forms = forms_of(primitive, arguments)
    parameters, dtypes = resolved(primitive, device, forms)
    scalars = iter(dtypes)
    given = [
        scalar_of(op, x, next(scalars)) if type(form) is ScalarOperand else x
        for x, form in zip(arguments, forms, strict=True)
    ]
    given += parameters
    if refusal is None:
        return _run_on_host(kind, op, primitive, device, given)
    ledger.report(op, refusal, reason)
    with profiling.span("fallback"):
        return _run_on_host(kind, op, primitive, device, given)


def _run_on_host(
    kind: type[Tensor],
    op: str,
    primitive: Primitive[..., Any],
    device: Device,
    arguments: Sequence[Any],
) -> Any:
    if primitive.writes:
        return _write_on_host(primitive, arguments)
    return _compute_on_host(kind, op, primitive, device, arguments)


def _host_arguments(arguments: Sequence[Any]) -> list[Any]:
    return [values_of(x) if isinstance(x, Tensor) else x for x in arguments]


def _is_new(array: NDArray, arguments: list[Any]) -> bool:
    """Whether a result may be kept as it is. An argument that owns memory is a download."""
    given = [x for x in arguments if isinstance(x, np.ndarray)]
    return array.flags.writeable and (
        array.flags.owndata or not any(np.may_share_memory(array, x) for x in given)
    )


def _compute_on_host(
    kind: type[Tensor],
    op: str,
    primitive: Primitive[..., Any],
    device: Device,
    arguments: Sequence[Any],
) -> Any:
    given = _host_arguments(arguments)

    def adopt(values: Any) -> Tensor:
        array = np.asarray(values)
        dtype = narrow(device, canonical_dtype(op, array.dtype))
        array = array.astype(dtype, copy=not _is_new(array, given))
        return kind._of(upload(device, array), device)

    assert primitive.host is not None
    with np.errstate(all="ignore"):
        results = primitive.host(*given)
        return tuple(map(adopt, results)) if isinstance(results, tuple) else adopt(results)


def _write_stored(
    primitive: Primitive[..., Any], view: View, storage: Storage, *given: Any
) -> None:
    """Whole words go both ways, so that no kernel is needed to put the values back."""
    assert primitive.host is not None
    if storage.shared is not None:
        storage.shared.require_usable("a write on the host", "COPY_SRC", "COPY_DST")
    start, stop = view.byte_span()
    start, stop = start & -4, (stop + 3) & -4
    memory = storage.gpu.transfers.download(storage, start, stop)
    with np.errstate(all="ignore"):
        primitive.host(window(view, memory, start), *given)
    storage.gpu.transfers.upload(storage, start, memory)


def _write_on_host(primitive: Primitive[..., Any], arguments: Sequence[Any]) -> None:
    target, given = arguments[0], _host_arguments(arguments[1:])
    contents = target._contents
    if contents.memory is not None:
        assert primitive.host is not None
        with np.errstate(all="ignore"):
            primitive.host(values_of(target), *given)
        return
    trace = contents.trace
    with trace.lock:
        trace.let_go([contents])  # Whatever is recorded must see the old values.
        contents.facts = None
        _write_stored(primitive, target._view, settled(contents), *given)


def _run_late_on_host(trace: Trace, step: Step, refused: Refused) -> dict[int, Storage]:
    """A recorded call whose shader the driver has refused since, under the policy of its call."""
    task = task_of(step)
    with ledger.fallback(task.policy or ledger.fallback_mode()):
        try:
            ledger.report(task.op, refused.refusal, refused.reason)
        except ledger.FallbackError:
            # After one error, the stretch can be asked for again under another policy.
            for other in trace.last.path():
                if other.task is not None:
                    other.task.policy = None
            raise
    operands = iter(step.operands)
    scalars = zip(range(step.variable, step.variables), task.scalar_dtypes, strict=True)
    given: list[Any] = []
    for form in (*task.forms, *task.parameters):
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
    written = given[: task.primitive.writes]
    given = [read_stored(x, x.base) if isinstance(x, View) else x for x in given[len(written) :]]
    if task.primitive.host is None:
        raise refused
    if written:
        _write_stored(task.primitive, written[0], written[0].base, *given)
        return {}
    with np.errstate(all="ignore"):
        results = task.primitive.host(*given)
    made = []
    for (layout, offset, nbytes), values in zip(
        task.results, results if task.is_tuple else [results], strict=True
    ):
        memory, storage = np.zeros(nbytes, np.uint8), trace.gpu.pool.take(nbytes)
        window(View(None, layout.dtype, layout.shape, layout.strides), memory, -offset)[...] = (
            values
        )
        trace.gpu.transfers.upload(storage, 0, memory)
        made.append(storage)
    return dict(enumerate(made, step.slot))
