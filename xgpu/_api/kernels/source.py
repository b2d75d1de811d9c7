"""What both kinds of user's kernel do with their source."""

from collections.abc import Callable
from typing import Any

from xgpu._compiler.syntax.tokens import Token
from xgpu._engine.devices import Device, default_device, gpu_of
from xgpu._runtime.errors import DeviceError, Refusal, Refused
from xgpu._runtime.gpu import Gpu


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


def refusal_error(name: Token, refused: Refused) -> Exception:
    """NumPy cannot stand in for a user's function of this name."""
    if refused.refusal is Refusal.TOO_LARGE:
        return ValueError(f"{name.written}: {refused.reason}")
    return name.error(refused.reason)
