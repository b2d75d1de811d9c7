"""What NumPy's `dtype`, `out`, `initial` and `where` mean to a reduction."""

from typing import Any, TypeAlias

import numpy as np

from xgpu._api.arithmetic.operations import OPERATIONS
from xgpu._api.arithmetic.operators import apply
from xgpu._api.array import Array
from xgpu._api.checks import require_broadcast_to
from xgpu._api.operands import common_device, converted, host_array, mask_of
from xgpu._api.promotion import promote
from xgpu._compiler.view import View
from xgpu._engine.devices import narrow
from xgpu._runtime.dtypes import INT64, UINT64, DType, canonical_dtype

Initial: TypeAlias = complex | np.generic | Array | None

_WIDENED = {"b": INT64, "i": INT64, "u": UINT64}


def working_dtype(op: str, x: Array, dtype: Any, out: Any) -> DType:
    """`dtype` if it is given; otherwise one that holds both `x` and `out`."""
    if dtype is not None:
        return narrow(x.device, canonical_dtype(op, dtype))
    if isinstance(out, Array | np.ndarray):
        return promote(x.device, x.dtype, canonical_dtype(op, out.dtype))
    return x.dtype


def accumulator_dtype(op: str, x: Array, dtype: Any, out: Any = None) -> DType:
    """The dtype of a sum or a product: by default, integers widen to 64 bits."""
    if dtype is None and out is None:
        return _WIDENED.get(x._layout.dtype.kind, x._layout.dtype)
    return working_dtype(op, x, dtype, out)


def spread_mask(op: str, x: Array, where: Any) -> Array | None:
    """`where` in the shape of `x`; None if it is True."""
    mask = None if where is True else mask_of(op, where, common_device(op, x, where))
    if mask is None:
        return None
    require_broadcast_to(f"{op}: where", mask.shape, x.shape)
    return mask._viewed(View.broadcast_to, x.shape)


def filled(x: Array, mask: Array | None, value: Any) -> Array:
    """`x` with `value` wherever the mask is false."""
    return x if mask is None else apply(OPERATIONS["where"], mask, x, value)


def start_of(op: str, x: Array, initial: Any, dtype: DType, name: str = "initial") -> Any:
    """`initial`, or another scalar argument, in the dtype of the result."""
    if isinstance(initial, Array):
        common_device(op, x, initial)
        start: Any = converted(op, initial, dtype)
    else:
        start = host_array(f"{op}: {name}", initial, x.device, dtype)[()]
    if start.ndim:
        raise ValueError(f"{op}: {name} must be a scalar, not of shape {start.shape}")
    return start
