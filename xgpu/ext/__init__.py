"""xgpu's own additions: devices, memory, profiling, users' kernels, and batched linear algebra."""

import typing as _typing

from xgpu._api.control.execution import *
from xgpu._api.control.memory import *
from xgpu._api.control.profile import *
from xgpu._api.control.sharing import as_buffer as as_buffer
from xgpu._api.control.sharing import from_buffer as from_buffer
from xgpu._api.kernels.elementwise import elementwise as elementwise
from xgpu._api.kernels.kernel import Kernel as Kernel
from xgpu._api.linalg.blas import axpy as axpy
from xgpu._api.linalg.blas import conj_transpose as conj_transpose
from xgpu._api.linalg.blas import inner as inner
from xgpu._api.linalg.blas import vdot as vdot
from xgpu._api.linalg.dot_products import dot as dot
from xgpu._api.ordering.sets import UniqueAllResult as UniqueAllResult
from xgpu._api.ordering.sets import UniqueCountsResult as UniqueCountsResult
from xgpu._api.ordering.sets import UniqueInverseResult as UniqueInverseResult
from xgpu._api.pagefun.dispatch import pagefun as pagefun
from xgpu._api.pickling import unpickle_array as unpickle_array
from xgpu._engine.devices import Device as Device
from xgpu._engine.devices import Precision as Precision
from xgpu._engine.devices import available as available
from xgpu._engine.devices import unpickle_device as unpickle_device
from xgpu._engine.ledger import FallbackError as FallbackError
from xgpu._engine.ledger import FallbackWarning as FallbackWarning
from xgpu._engine.ledger import Ledger as Ledger
from xgpu._engine.ledger import Placement as Placement
from xgpu._engine.ledger import fallback as fallback
from xgpu._runtime.adapters import DeviceInfo as DeviceInfo
from xgpu._runtime.errors import DeviceError as DeviceError
from xgpu._runtime.errors import KernelError as KernelError
from xgpu._runtime.errors import Refusal as Refusal
from xgpu.ext import conv as conv

if not _typing.TYPE_CHECKING:
    __all__ = [name for name in dir() if name[0] != "_"]
