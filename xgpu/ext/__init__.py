"""What is neither the standard nor NumPy: devices, precision, the ledger, and page-wise work."""

from xgpu._api.execution import evaluate, gather, synchronize
from xgpu._engine.devices import Device, Precision, available
from xgpu._engine.ledger import FallbackError, FallbackWarning, Ledger, Placement, fallback, record
from xgpu._runtime.adapters import DeviceInfo
from xgpu._runtime.errors import DeviceError, Refusal

__all__ = [
    "Device",
    "DeviceError",
    "DeviceInfo",
    "FallbackError",
    "FallbackWarning",
    "Ledger",
    "Placement",
    "Precision",
    "Refusal",
    "available",
    "evaluate",
    "fallback",
    "gather",
    "record",
    "synchronize",
]
