"""Decides where an operation runs. The one host path is here, for the cpu and for fallbacks."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from xgpu._compiler.view import View, no_f64
from xgpu._engine.deferred import Operand, note_use, settle, settle_all, settle_readers
from xgpu._engine.devices import Device, Precision, gpu_of, narrow
from xgpu._engine.host import download, hold, upload, window, wrap
from xgpu._engine.ledger import fallback_mode, report
from xgpu._runtime.dtypes import BOOL, NDArray, canonical_dtype
from xgpu._runtime.errors import DeviceError, Refusal, Refused
from xgpu._runtime.gpu import Gpu
from xgpu._runtime.memory import HeldStorage, HostStorage

Kernel = Callable[..., Any] | None

# Masks that came of float64 work are combined on the host, where their next use probably is.
# After this many operations on masks alone, the work has moved on, and they go to the device.
_MAX_HELD_AGE = 8


def _next_age(operands: Sequence[Operand]) -> int:
    storages = [x.storage for x in operands if isinstance(x, View)]
    ages = [storage.age + 1 for storage in storages if isinstance(storage, HeldStorage)]
    return max(ages) if ages and len(ages) == len(storages) else 0


def _bring_operands(op: str, device: Device, gpu: Gpu, operands: Sequence[Operand]) -> bool:
    """Put held operands on the device, unless the work belongs on the host. Says which."""
    held = []
    for x in operands:
        if isinstance(x, View):
            storage = x.storage
            if type(storage) is HeldStorage:
                held.append(x)
            elif storage.on_host:
                return False
            elif storage.gpu is not gpu:
                raise DeviceError(f"{op}: {storage.gpu.native.lost}")
    if held and (
        all(x.dtype == BOOL for x in held)
        and 0 < _next_age(operands) <= _MAX_HELD_AGE
        and device.precision is Precision.F64
        and fallback_mode() != "error"
    ):
        return False
    for x in held:
        if isinstance(x.storage, HeldStorage):
            x.storage.move_to(gpu)
    return True


def _try_device(
    op: str, device: Device, kernel: Kernel, operands: Sequence[Operand], fuses: bool, small: bool
) -> Any:
    """The kernel's result; or a `Refusal`, once the ledger and the policy have heard of it."""
    gpu = gpu_of(device)
    with gpu.lock:
        try:
            if not _bring_operands(op, device, gpu, operands):
                refused = no_f64(gpu)
            elif kernel is None:
                refused = Refused(Refusal.UNSUPPORTED, "xgpu has no kernel for it")
            elif small and fallback_mode() != "error":
                refused = Refused(Refusal.TOO_SMALL, "the host is faster at this size")
            else:
                return _run_kernel(kernel, operands, fuses)
            refusal, reason = refused.refusal, refused.reason
        except Refused as error:
            refusal, reason = error.refusal, error.reason
    report(op, refusal, reason)
    return refusal


def _run_kernel(kernel: Callable[..., Any], operands: Sequence[Operand], fuses: bool) -> Any:
    if not fuses:
        settle_all(operands)
        return kernel(*operands)
    note_use(operands)
    try:
        return kernel(*operands)
    except Refused as refused:
        if refused.refusal is Refusal.NO_F64 or not settle_all(operands):
            raise
        return kernel(*operands)


def values_of(view: View) -> NDArray:
    """The values as NumPy holds them. On the host, they share the view's memory."""
    settle(view.storage)
    return download(view)


def _host_operands(operands: Sequence[Operand]) -> list[Any]:
    return [values_of(x) if isinstance(x, View) else x for x in operands]


def place(
    op: str,
    device: Device,
    kernel: Kernel,
    host: Callable[..., Any],
    operands: Sequence[Operand],
    *,
    fuses: bool = False,
    small: bool = False,
) -> Any:
    """New views, one or a tuple: from `kernel(*operands)`, or else from `host(*ndarrays)`.

    With `fuses`, the kernel gets deferred operands as they are, and calls `fuse` on them.
    `small` says that the host is measured to be faster for these operands.
    """
    refusal = None
    if device.is_gpu:
        result = _try_device(op, device, kernel, operands, fuses, small)
        if type(result) is not Refusal:
            return result
        refusal = result
    arguments = _host_operands(operands)

    def adopt(values: Any) -> View:
        array = np.asarray(values)
        dtype = narrow(device, canonical_dtype(op, array.dtype))
        array = array.astype(dtype, copy=not _is_new(array, arguments))
        if refusal is Refusal.NO_F64 and dtype.kind in "biu":
            return hold(array, _next_age(operands))
        return upload(device, array)

    with np.errstate(all="ignore"):
        results = host(*arguments)
        return tuple(map(adopt, results)) if isinstance(results, tuple) else adopt(results)


def place_doubles(
    op: str, device: Device, ufunc: np.ufunc, operands: Sequence[View | float]
) -> View:
    """What `place` would do with a ufunc of float64 on the host, in half the time."""
    if device.is_gpu:
        report(op, Refusal.NO_F64, no_f64(gpu_of(device)).reason)
    with np.errstate(all="ignore"):
        array = np.asarray(ufunc(*[download(x) if type(x) is View else x for x in operands]))
    return hold(array) if device.is_gpu and array.dtype.kind == "b" else wrap(array)


def _is_new(array: NDArray, arguments: list[Any]) -> bool:
    """Whether a result may be kept as it is. An argument that owns memory is a download."""
    return array.flags.writeable and (
        array.flags.owndata or not any(np.may_share_memory(array, x) for x in arguments)
    )


def mutate(
    op: str,
    device: Device,
    kernel: Kernel,
    host: Callable[..., Any],
    target: View,
    operands: Sequence[Operand],
    *,
    fuses: bool = False,
) -> None:
    """The one write path: `kernel(target, *operands)`, or else `host` likewise on ndarrays.

    The kernel copies those operands that overlap the target and that it cannot read in place.
    """
    storage = target.storage
    if target.is_broadcast or (isinstance(storage, HostStorage) and not storage.writable):
        raise ValueError(
            f"{op}: the destination is read-only (a broadcast view, or read-only memory)"
        )
    if 0 in target.shape:
        return
    if not storage.on_host:
        with storage.gpu.lock:
            settle(storage)
            settle_readers(storage)
            storage.token = None
    if device.is_gpu:
        every = (target, *operands)
        if type(_try_device(op, device, kernel, every, fuses, False)) is not Refusal:
            return
        if isinstance(storage, HeldStorage):
            storage.age = _next_age(every)
    arguments = _host_operands(operands)
    with np.errstate(all="ignore"):
        if storage.on_host:
            host(download(target), *arguments)
            return
        # Whole words go both ways, so that no kernel is needed to put the values back.
        start, stop = target.byte_span()
        start, stop = start & -4, (stop + 3) & -4
        with storage.gpu.lock:
            memory = storage.gpu.transfers.download(storage, start, stop)
            host(window(target, memory, start), *arguments)
            storage.gpu.transfers.upload(storage, start, memory)
