"""What can go wrong on a device."""

import enum


class DeviceError(RuntimeError):
    """There is no such adapter, a shader was refused, or the device is lost."""


class OutOfMemoryError(DeviceError, MemoryError):
    """The device cannot hold another array of the size asked for."""


class KernelError(DeviceError):
    """A user's WGSL does not compile, or needs more than the adapter has.

    `line` and `column` count from 1 in the user's source. They are None if no place is at fault.
    """

    def __init__(self, message: str, line: int | None = None, column: int | None = None) -> None:
        super().__init__(message)
        self.line = line
        self.column = column


class Refusal(enum.Enum):
    """Why work meant for a GPU ran on the host."""

    NO_F64 = "no_f64"
    """Float64 is in software on this adapter, and too slow for this work."""
    UNSUPPORTED = "unsupported"
    """There is no kernel for this operation."""
    TOO_SMALL = "too_small"
    """The host is faster at this size."""
    TOO_LARGE = "too_large"
    """The operands need more bindings than one kernel can have on this adapter."""
    FAILED = "failed"
    """The driver refused the shader."""


class Refused(DeviceError):
    """A kernel cannot run. The engine catches this and takes the host path."""

    def __init__(self, refusal: Refusal, reason: str) -> None:
        super().__init__(refusal, reason)
        self.refusal = refusal
        self.reason = reason
