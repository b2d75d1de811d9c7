"""Devices, their precision, and the default one."""

from __future__ import annotations

import enum
import os
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeAlias

from xgpu._compiler.templates import loading_ahead
from xgpu._engine.ledger import warn_at_caller
from xgpu._runtime.adapters import (
    DeviceInfo,
    adapter_at,
    adapters,
    borrow,
    expected_kind,
    install_hint,
    is_wgpu,
)
from xgpu._runtime.dtypes import COMPLEX64, COMPLEX128, FLOAT32, FLOAT64, DType
from xgpu._runtime.errors import DeviceError
from xgpu._runtime.gpu import Gpu, open_gpu
from xgpu._runtime.settings import check_settings, setting

_CPU_INFO = DeviceInfo(name="cpu", backend="NumPy", kind="cpu", f64=True)
_NARROWED = {FLOAT64: FLOAT32, COMPLEX128: COMPLEX64}
_INSTALL_HINT = install_hint()


class Precision(enum.Enum):
    """What float64 means on a device."""

    F64 = "f64"
    """IEEE binary64. An adapter without it computes it in software."""
    F32 = "f32"
    """Narrowed: float64 data and requests give float32, and complex128 gives complex64."""

    @classmethod
    def _missing_(cls, value: object) -> Precision:
        if isinstance(value, str) and value.upper() in cls.__members__:
            return cls[value.upper()]
        raise ValueError(f"precision must be 'f64' or 'f32', not {value!r}")


def available() -> list[DeviceInfo]:
    """The adapters of this machine, best first. The list may be empty."""
    return [adapter.info for adapter in adapters()]


def _find_adapter(spec: str) -> int | None:
    if not isinstance(spec, str):
        raise TypeError(f"a device is a Device or a string such as 'gpu', not {spec!r}")
    wanted = spec.strip().lower()
    if wanted == "cpu":
        return None
    found = available()
    for index, info in enumerate(found):
        if wanted in ("gpu", f"gpu:{index}") or (wanted and wanted in info.name.lower()):
            return index
    known = [f"'gpu:{index}' ({info.name}, {info.backend})" for index, info in enumerate(found)]
    hint = "" if found else f"; {_INSTALL_HINT}"
    raise DeviceError(
        f"no device {spec!r}: this machine has {', '.join([*known, repr('cpu')])}{hint}"
    )


class Device:
    """An adapter, or the cpu, at a precision.

    `spec` is "gpu" (the best adapter), "gpu:1", part of an adapter's name, or "cpu". It may also
    be a `wgpu.GPUDevice`, whose buffers `as_buffer` and `from_buffer` then share with arrays.
    `with device:` makes it the default for this thread or task.
    """

    __slots__ = ("_gpu", "_index", "_precision")
    _gpu: Gpu | None
    _index: int | None
    _precision: Precision

    def __new__(cls, spec: Any = "gpu", precision: Precision | str = Precision.F64) -> Device:
        check_settings()
        index = borrow(spec) if is_wgpu(spec, "GPUDevice") else _find_adapter(spec)
        device = _device(index, Precision(precision))
        _confirm_default(device)
        return device

    @property
    def info(self) -> DeviceInfo:
        _confirm_default(self)
        return _CPU_INFO if self._index is None else adapter_at(self._index).info

    @property
    def is_gpu(self) -> bool:
        """True for every adapter, a software one included."""
        return self._index is not None

    @property
    def precision(self) -> Precision:
        return self._precision

    def with_precision(self, precision: Precision | str) -> Device:
        """The same adapter at another precision."""
        return _device(self._index, Precision(precision))

    def __str__(self) -> str:
        return self._spec() + ("" if self._precision is Precision.F64 else " (f32)")

    def __repr__(self) -> str:
        narrowed = "" if self._precision is Precision.F64 else ", precision='f32'"
        return f"Device({self._spec()!r}{narrowed})"

    def _spec(self) -> str:
        if self._index is None:
            return "cpu"
        borrowed = -1 if _presumed else self._index - len(adapters())
        return f"gpu:{self._index}" if borrowed < 0 else f"wgpu:{borrowed}"

    def __reduce__(self) -> tuple[Any, ...]:
        default = 0 if _presumed else _default_index()
        adapter = None if self._index == default else (self._spec(), self.info.name)
        return unpickle_device, (adapter, self._precision.value)

    def __copy__(self) -> Device:
        return self

    def __deepcopy__(self, memo: object) -> Device:
        return self

    def __enter__(self) -> Device:
        _entered.set((*_entered.get(), self))
        return self

    def __exit__(self, *exception: object) -> None:
        _entered.set(_entered.get()[:-1])


DeviceLike: TypeAlias = Device | str | None

_instances: dict[tuple[int | None, Precision], Device] = {}
_presumed = False
"""Whether the default adapter was taken from the disk cache, and is not yet checked."""
_entered: ContextVar[tuple[Device, ...]] = ContextVar("xgpu_devices", default=())


def _device(index: int | None, precision: Precision) -> Device:
    """Equal devices are one object, so the hot path compares them by identity."""
    device = object.__new__(Device)
    device._index, device._precision, device._gpu = index, precision, None
    return _instances.setdefault((index, precision), device)


def gpu_of(device: Device) -> Gpu:
    """The open adapter behind a device that is not the cpu."""
    gpu = device._gpu
    if gpu is None or gpu.native.lost is not None:
        assert device._index is not None
        _confirm_default(device)
        with loading_ahead():
            gpu = device._gpu = open_gpu(device._index)
    return gpu


def narrow(device: Device, dtype: DType) -> DType:
    """The dtype that a request for `dtype` gives on a device."""
    return dtype if device._precision is Precision.F64 else _NARROWED.get(dtype, dtype)


def _default_index() -> int | None:
    """The adapter that XGPU_DEVICE names, else the best one."""
    try:
        return _find_adapter(os.environ.get("XGPU_DEVICE") or ("gpu" if adapters() else "cpu"))
    except DeviceError as error:
        raise DeviceError(f"XGPU_DEVICE: {error}") from None


def set_process_default(spec: str) -> None:
    """Choose the default adapter for every thread, as XGPU_DEVICE does at the start."""
    global _presumed
    _find_adapter(spec)
    os.environ["XGPU_DEVICE"], _presumed = spec, False
    _process_default.cache_clear()


def _warn_unless_gpu(device: Device) -> None:
    if not os.environ.get("XGPU_DEVICE") and (info := device.info).kind in ("software", "cpu"):
        where = f"the software adapter {info.name}" if device.is_gpu else "NumPy"
        warn_at_caller(
            RuntimeWarning(
                f"xgpu found no GPU and computes on {where}. To use a GPU, {_INSTALL_HINT}. "
                f"Set XGPU_DEVICE={'gpu' if device.is_gpu else 'cpu'} to silence this."
            )
        )


@cache
def _process_default() -> Device:
    """Finding the adapters is slow, so it is put off where it would most likely change nothing."""
    global _presumed
    check_settings()
    precision = Precision(setting("XGPU_PRECISION"))
    spec = os.environ.get("XGPU_DEVICE", "").strip().lower()
    kind = expected_kind() if spec in ("", "gpu", "gpu:0") else None
    if kind is not None and (spec or kind != "software"):
        _presumed = True
        return _device(0, precision)
    device = _device(_default_index(), precision)
    _warn_unless_gpu(device)
    return device


def _confirm_default(used: Device) -> None:
    """Before an adapter is opened, check that the one which the disk cache named still exists."""
    global _presumed
    if _presumed and used._index is not None:
        if not adapters() and used._index == 0:
            raise DeviceError(
                f"the adapter that xgpu found earlier on this machine is gone; {_INSTALL_HINT}"
            )
        _presumed = False
        _warn_unless_gpu(_device(0, Precision.F64))


def entered_device() -> Device | None:
    """That of the innermost `with device:`."""
    return next(reversed(_entered.get()), None)


def default_device() -> Device:
    """The innermost `with device:`, else XGPU_DEVICE, else the best adapter, else the cpu."""
    entered = _entered.get()
    return entered[-1] if entered else _process_default()


def unpickle_device(adapter: tuple[str, str] | None, precision: str) -> Device:
    """The device that a pickle holds. Stored pickles name this function, so it never moves.

    `adapter` is a spec and a name, or None for the writer's default. Unless this machine has an
    adapter of that name in that place, the answer is the default device, at the stored precision.
    """
    if adapter is not None:
        spec, name = adapter
        if spec == "cpu":
            return Device(spec, precision)
        if (spec, name) in [(f"gpu:{n}", info.name) for n, info in enumerate(available())]:
            return Device(spec, precision)
    return default_device().with_precision(precision)


def resolve_device(device: DeviceLike, like: Device | None = None) -> Device:
    """What a `device=` argument means. A string keeps the precision of `like`, or the default's."""
    if isinstance(device, Device):
        return device
    if device is None:
        return like or default_device()
    context = like or entered_device()
    return Device(device, context.precision if context else setting("XGPU_PRECISION"))
