"""Decides where an operation runs. The one host path is here, for the cpu and for fallbacks."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from xgpu._engine.deferred import Operand, note_use, settle, settle_all, settle_readers
from xgpu._engine.devices import Device, gpu_of, narrow
from xgpu._engine.host import download, upload, window
from xgpu._engine.ledger import fallback_mode, report
from xgpu._kernels.view import View, no_f64
from xgpu._runtime.dtypes import NDArray, canonical_dtype
from xgpu._runtime.errors import DeviceError, Refusal, Refused
from xgpu._runtime.memory import HostStorage

Kernel = Callable[..., Any] | None
_DECLINED = object()


def _try_device(
    op: str, device: Device, kernel: Kernel, operands: Sequence[Operand], fuses: bool, small: bool
) -> Any:
    """The kernel's result; or `_DECLINED`, once the ledger and the policy have heard why."""
    if not device.is_gpu:
        return _DECLINED
    gpu = gpu_of(device)
    with gpu.lock:
        try:
            for x in operands:
                if isinstance(x, View):
                    if x.storage.on_host:
                        raise no_f64(gpu)
                    if x.storage.gpu is not gpu:
                        raise DeviceError(f"{op}: {x.storage.gpu.native.lost}")
            if kernel is None:
                raise Refused(Refusal.UNSUPPORTED, "xgpu has no kernel for it")
            if small and fallback_mode() != "error":
                raise Refused(Refusal.TOO_SMALL, "the host is faster at this size")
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
        except Refused as refused:
            refusal, reason = refused.refusal, refused.reason
    report(op, refusal, reason)
    return _DECLINED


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
    result = _try_device(op, device, kernel, operands, fuses, small)
    if result is not _DECLINED:
        return result
    arguments = _host_operands(operands)

    def adopt(values: Any) -> View:
        array = np.asarray(values)
        shared = any(np.may_share_memory(array, argument) for argument in arguments)
        dtype = narrow(device, canonical_dtype(op, array.dtype))
        return upload(device, array.astype(dtype, copy=shared or not array.flags.writeable))

    with np.errstate(all="ignore"):
        results = host(*arguments)
        return tuple(map(adopt, results)) if isinstance(results, tuple) else adopt(results)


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
    if _try_device(op, device, kernel, (target, *operands), fuses, False) is not _DECLINED:
        return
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
