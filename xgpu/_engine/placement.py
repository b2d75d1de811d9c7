"""Decides where a call runs: on its device, or on the host, and there as a fallback or not."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext
from math import prod
from typing import Any

import numpy as np

from xgpu._compiler.view import checked_size
from xgpu._engine import fallbacks, ledger
from xgpu._engine.composites import Composite
from xgpu._engine.device_traces import any_opened, trace_of
from xgpu._engine.devices import Device
from xgpu._engine.forms import NUMPY_SCALARS, SCALARS, kinds_of
from xgpu._engine.host import uploaded, wrap
from xgpu._engine.host_calls import HostCall, Watch, adopted, host_call, on_host
from xgpu._engine.ledger import chosen_mode
from xgpu._engine.primitive import Primitive
from xgpu._engine.recording import record, require_one_device
from xgpu._engine.residence import (
    MAX_KEPT_BYTES,
    cost_of,
    download_contents,
    host_writes,
    leave_device,
)
from xgpu._engine.tensors import SMALL_SIZE, AnyTensor, Tensor
from xgpu._engine.trace import Trace
from xgpu._runtime.adapters import DeviceInfo, emulates
from xgpu._runtime.counters import totals
from xgpu._runtime.dtypes import DType, NDArray, Shape
from xgpu._runtime.errors import Refusal, Refused

_BLAS_ORDER, _BLAS_PRODUCTS = 32, 1 << 27
_NO_LOCK = nullcontext()


def is_small(shape: Shape) -> bool:
    """Whether a new array of this shape starts on the host."""
    return prod(shape) <= SMALL_SIZE and ledger.allows_host()


def zeros_before_opening(kind: type[Tensor], device: Device, shape: Shape, dtype: DType) -> Any:
    """Zeros on the host, if they might spare the program opening an adapter; else None.

    A program of small calls often fills a longer array with their history.
    """
    size = prod(shape)
    if any_opened() or size <= SMALL_SIZE or size * dtype.itemsize > MAX_KEPT_BYTES:
        return None
    return on_host(kind, device, np.zeros(shape, dtype)) if ledger.allows_host() else None


def array_of(kind: type[AnyTensor], device: Device, values: NDArray, most_kept: int) -> AnyTensor:
    """An array of values whose dtype the device has. On the cpu, it shares their memory.

    On a GPU, up to `most_kept` bytes start on the host, and are uploaded when a kernel needs them.
    """
    if device._index is None:
        return kind._of(wrap(values), device)
    if values.nbytes <= most_kept and ledger.allows_host():
        if values.size > SMALL_SIZE:
            trace_of(device)  # Work on the whole array will need it, so its errors come now.
        return on_host(kind, device, np.array(values, order="A"))
    return kind._of(uploaded(trace_of(device), values), device)


def _suits_blas(info: DeviceInfo, arguments: Sequence[Any]) -> bool:
    """Whether the host's BLAS is faster: for much software float64 on an integrated GPU."""
    if info.kind != "integrated":
        return False
    layouts = [x._layout for x in _arrays(arguments)]
    if not any(emulates(info, layout.dtype) for layout in layouts):
        return False
    order = min([min(x.shape[-2:]) if len(x.shape) > 1 else 1 for x in layouts])
    return order >= _BLAS_ORDER and order * max([x.size for x in layouts]) >= _BLAS_PRODUCTS


def _arrays(arguments: Sequence[Any]) -> list[Tensor]:
    return [x for x in arguments if isinstance(x, Tensor)]


def _require_worthwhile(
    trace: Trace, primitive: Primitive[..., Any], arguments: Sequence[Any], small: bool
) -> None:
    if primitive.implementation is None:
        for x in _arrays(arguments):
            checked_size(x._layout.shape)
        raise Refused(Refusal.UNSUPPORTED, "xgpu has no kernel for it")
    if small and ledger.allows_host():
        raise Refused(Refusal.TOO_SMALL, "the host is faster at this size")
    info = trace.gpu.info
    if primitive.blas and _suits_blas(info, arguments) and ledger.allows_host():
        raise Refused(
            Refusal.NO_F64,
            f"{info.name} computes float64 in software, and the host is faster on large "
            "products and factorisations; Precision.F32 keeps them on the GPU, in float32",
        )


def _require_writable(op: str, target: Tensor) -> None:
    if target._layout.is_scalar:
        target._make_addressable()
    memory = target._contents.memory
    if not target._layout.writable or (memory is not None and not memory.flags.writeable):
        raise ValueError(
            f"{op}: the destination is read-only (part of a broadcast or of overlapping "
            "windows, or read-only memory)"
        )


def _moves_to_host(trace: Trace, primitive: Primitive[..., Any], arguments: Sequence[Any]) -> bool:
    """After many small calls on the device: says whether this one's operands have moved."""
    if not cost_of(primitive, kinds_of(primitive, arguments)):
        return False
    if not ledger.allows_host():
        trace.streak.postpone()
        return False
    written = [x._contents for x in arguments[: primitive.writes]]
    moved = [x._contents for x in _arrays(arguments) if not x._contents.on_host]
    moved = list(dict.fromkeys(moved + [x for x in written if x.trace is not None]))
    if not trace.streak.pays_for(moved):
        return False
    for contents in moved:
        download_contents(contents)
    for contents in written:
        leave_device(contents)
    return True


def _run_at_once(
    kind: type[Tensor],
    op: str,
    call: HostCall,
    device: Device,
    arguments: Sequence[Any],
    values: Sequence[Any],
) -> Any:
    """A call that writes nothing, on arrays whose values are on the host."""
    given = call.run(op, values)
    totals.host_calls += 1
    if isinstance(given, tuple):
        return tuple([adopted(kind, op, device, each, values) for each in given])
    result = adopted(kind, op, device, given, values)
    if call.is_shortcut:
        call.layout = result._layout
    if type(mode := chosen_mode()) is Watch:
        mode.note(op, call, arguments, values, given, result)
    return result


def _write_at_once(op: str, call: HostCall, target: Tensor, values: Sequence[Any]) -> bool:
    """Says whether it did, which it does not if the target has gone to a device meanwhile."""
    with _NO_LOCK if target._layout.device._index is None else host_writes:
        if target._contents.trace is not None:
            return False
        call.run(op, values)
    totals.host_calls += 1
    if call.is_shortcut:
        call.layout = target._layout
    return True


def place(
    kind: type[Tensor],
    op: str,
    primitive: Primitive[..., Any],
    device: Device,
    arguments: Sequence[Any],
    small: bool = False,
) -> Any:
    """The results of a call, as arrays of a `kind`: recorded on a GPU, or else from NumPy.

    `small` says that the host is measured to be faster for these operands, download included.
    """
    trace = None
    if primitive.writes:
        _require_writable(op, arguments[0])
        trace = arguments[0]._contents.trace
    elif type(first := arguments[0]) is kind and not first._contents.on_host:
        trace = first._contents.trace
    if trace is None:
        # One pass finds an operand that is on a device, or else the key of `host_call`.
        scalars = NUMPY_SCALARS if primitive.resolve is None else SCALARS
        key: list[Any] = []
        values: list[Any] = []
        has_array = False
        for x in arguments:
            if type(x) in scalars:
                key.append(type(x))
            elif type(x) is kind or isinstance(x, Tensor):
                if not x._contents.on_host:
                    trace = x._contents.trace
                    break
                has_array = True
                key.append(x._layout)
                x = x._host_values() if x._values is None else x._values
            else:
                key.append(x)
            values.append(x)
        else:
            key += (chosen_mode(),) if has_array else (chosen_mode(), device)
            call = primitive.host_calls.get(tuple(key))
            if call is None and (device._index is None or ledger.allows_host()):
                call = host_call(op, primitive, device, arguments)
            if call is not None and (call.is_small or device._index is None):
                if not primitive.writes:
                    return _run_at_once(kind, op, call, device, arguments, values)
                if _write_at_once(op, call, arguments[0], values):
                    return None
    if trace is not None:
        streak = trace.streak
        if streak.cost >= streak.review and _moves_to_host(trace, primitive, arguments):
            call = host_call(op, primitive, device, arguments)
            values = [x._host_values() if isinstance(x, Tensor) else x for x in arguments]
            if not primitive.writes:
                return _run_at_once(kind, op, call, device, arguments, values)
            if _write_at_once(op, call, arguments[0], values):
                return None
    if trace is None or trace.gpu is not device._gpu or trace.gpu.native.lost is not None:  # type: ignore[union-attr]
        require_one_device(op, device, arguments)
        trace = trace_of(device)
    try:
        if small or not primitive.is_plain:
            _require_worthwhile(trace, primitive, arguments, small)
            if primitive.composite:
                return Composite(trace, op, device).run(kind, primitive, arguments)
        return record(trace, kind, op, primitive, device, arguments)
    except Refused as refused:
        refusal, reason = refused.refusal, refused.reason
    return fallbacks.run(trace, kind, op, primitive, device, arguments, refusal, reason)
