"""Masks and integers that float64 work left on the host, on an adapter that has no float64."""

from collections.abc import Sequence

import numpy as np

from xgpu._compiler.view import View
from xgpu._engine.devices import Device, Precision
from xgpu._engine.host import wrap
from xgpu._engine.ledger import fallback_mode
from xgpu._engine.tensors import Tensor
from xgpu._engine.trace import Trace
from xgpu._runtime.dtypes import BOOL, NDArray

# Such masks are combined on the host, where their next use probably is. After this many
# operations on masks alone, the work has moved on, and they go to the device.
_MAX_AGE = 8


def hold(array: NDArray, age: int = 0) -> View:
    """A view of values that nothing else refers to, which go to the device when a kernel asks."""
    view = wrap(np.ascontiguousarray(array).reshape(array.shape))
    view.base.note("age", age)
    return view


def next_age(arrays: Sequence[Tensor]) -> int:
    """The operations in a row, with the next on these arrays, that had no float64 operand."""
    ages = [x._contents.recall("age") for x in arrays]
    return 0 if not ages or None in ages else max(ages) + 1


def bring_to_device(trace: Trace, device: Device, arrays: Sequence[Tensor]) -> bool:
    """Upload the held arrays among these, unless the work belongs on the host. Says which."""
    with trace.lock:
        held = [x for x in arrays if x._contents.memory is not None]
        if any(x._contents.recall("age") is None for x in held) or (
            all(x._layout.dtype == BOOL for x in held)
            and 0 < next_age(arrays) <= _MAX_AGE
            and device.precision is Precision.F64
            and fallback_mode() != "error"
        ):
            return False
        for x in held:
            if (memory := (contents := x._contents).memory) is not None:
                storage = trace.allocate(contents.nbytes).storage
                assert storage is not None
                trace.gpu.transfers.upload(storage, 0, memory)
                contents.storage, contents.trace = storage, trace
                contents.memory = contents.facts = None
        return True
