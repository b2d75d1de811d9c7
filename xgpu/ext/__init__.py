"""xgpu's own additions: devices, memory, profiling, users' kernels, and batched linear algebra."""

from xgpu._api.control.execution import evaluate, gather, get_array_module, record, synchronize
from xgpu._api.control.memory import (
    MemoryStats,
    empty_pool,
    memory_stats,
    reset_peak_memory,
    set_memory_limit,
)
from xgpu._api.control.profile import Profile, ProfileKernel, ProfileRow, profile
from xgpu._api.control.sharing import as_buffer, from_buffer
from xgpu._api.kernels.elementwise import elementwise
from xgpu._api.kernels.kernel import Kernel
from xgpu._api.linalg.blas import axpy, conj_transpose, inner, vdot
from xgpu._api.linalg.dot_products import dot
from xgpu._api.ordering.sets import UniqueAllResult, UniqueCountsResult, UniqueInverseResult
from xgpu._api.pagefun.dispatch import pagefun
from xgpu._api.pickling import unpickle_array
from xgpu._engine.devices import Device, Precision, available, unpickle_device
from xgpu._engine.ledger import FallbackError, FallbackWarning, Ledger, Placement, fallback
from xgpu._runtime.adapters import DeviceInfo
from xgpu._runtime.errors import DeviceError, KernelError, Refusal
from xgpu.ext import conv

__all__ = [
    "Device",
    "DeviceError",
    "DeviceInfo",
    "FallbackError",
    "FallbackWarning",
    "Kernel",
    "KernelError",
    "Ledger",
    "MemoryStats",
    "Placement",
    "Precision",
    "Profile",
    "ProfileKernel",
    "ProfileRow",
    "Refusal",
    "UniqueAllResult",
    "UniqueCountsResult",
    "UniqueInverseResult",
    "as_buffer",
    "available",
    "axpy",
    "conj_transpose",
    "conv",
    "dot",
    "elementwise",
    "empty_pool",
    "evaluate",
    "fallback",
    "from_buffer",
    "gather",
    "get_array_module",
    "inner",
    "memory_stats",
    "pagefun",
    "profile",
    "record",
    "reset_peak_memory",
    "set_memory_limit",
    "synchronize",
    "unpickle_array",
    "unpickle_device",
    "vdot",
]
