"""What both kinds of user's kernel share: the checks of a source, a device and a cast."""

from collections.abc import Callable
from typing import Any

from xgpu._compiler.user.module import Place
from xgpu._engine.devices import Device, default_device, gpu_of
from xgpu._runtime.dtypes import DType
from xgpu._runtime.errors import DeviceError, Refusal, Refused
from xgpu._runtime.gpu import Gpu

_KIND_RANKS = {"b": 0, "i": 1, "u": 1, "f": 2, "c": 3}


def check_source(op: str, source: Any, compiled: Callable[[Gpu, str], object]) -> None:
    """A mistake shows at once on the default device, and on any other at its first call."""
    if not isinstance(source, str):
        raise TypeError(f"{op}: the source must be a str of WGSL, not {type(source).__name__}")
    device = default_device()
    if device.is_gpu:
        compiled(gpu_of(device), source)


def adapter_of(op: str, device: Device) -> Gpu:
    if not device.is_gpu:
        raise DeviceError(
            f"{op}: WGSL cannot run on the cpu device; move the arrays with to_device('gpu')"
        )
    return gpu_of(device)


def is_downward(given: DType, wanted: DType) -> bool:
    """Whether a cast would drop an imaginary part, a fraction, or the magnitude of a value."""
    return _KIND_RANKS[given.kind] > _KIND_RANKS[wanted.kind]


def refusal_error(name: Place, refused: Refused) -> Exception:
    """The error for a user's kernel that the device refuses, since it has no host fallback."""
    if refused.refusal is Refusal.TOO_LARGE:
        return ValueError(f"{name.written}: {refused.reason}")
    return name.error(refused.reason)
