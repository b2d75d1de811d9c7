"""`asarray` and `from_dlpack`, and the choice of a new array's dtype and device."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from xgpu._api.array import Array
from xgpu._api.layouts import checked_order, copy_in_order, is_in_order
from xgpu._api.manipulation.concatenation import stack
from xgpu._api.operands import (
    as_0d,
    as_scalar,
    constant,
    converted,
    host_array,
    leading_array,
    uploaded,
    with_host_values,
)
from xgpu._compiler.view import View
from xgpu._engine.devices import Device, DeviceLike, default_device, narrow, resolve_device
from xgpu._engine.host import values_of
from xgpu._engine.host_calls import adopted
from xgpu._engine.placement import is_small
from xgpu._engine.primitive import cast_host
from xgpu._runtime.dtypes import FLOAT64, DType, canonical_dtype

# A list up to this long is searched for arrays even if it starts with a number.
_FEW = 8


def dtype_for(op: str, dtype: Any, device: Device, default: DType = FLOAT64) -> DType:
    return narrow(device, default if dtype is None else canonical_dtype(op, dtype))


def move(op: str, x: Array, dtype: Any, device: DeviceLike, copy: bool | None) -> Array:
    """`x` in a dtype and on a device, either of which may be None to keep it."""
    target = resolve_device(device, x.device)
    wanted = dtype_for(op, dtype, target, x.dtype)
    if target is x.device and wanted == x.dtype and not copy:
        return x
    if copy is False:
        raise ValueError(f"{op}: {x.dtype} on {x.device} to {wanted} on {target} takes a copy")
    if target is x.device:
        return converted(op, x, wanted, copy=True)
    if target.with_precision(x.device.precision) is x.device:
        # Convert under float64 precision, so that no value is rounded twice.
        wide = Array._of(x._view, x.device.with_precision("f64"))
        moved = Array._of(converted(op, wide, wanted, copy=True)._view, target)
        return as_scalar(moved) if x._layout.is_scalar else moved
    with np.errstate(all="ignore"):
        values = cast_host(values_of(x), wanted)
    shared = not (x.device.is_gpu or target.is_gpu)
    moved = uploaded(values.copy() if shared else values, target)
    return as_scalar(moved) if x._layout.is_scalar else moved


def device_for(op: str, device: DeviceLike, like: Any, other: Any = None) -> Device:
    """The device that is named, or else that of the array `like` or `other`, or the default."""
    if device is None and like is None and other is None:
        return default_device()
    if like is not None and not isinstance(like, Array):
        raise TypeError(f"{op}: like must be an xgpu array, not a {type(like).__name__}")
    model = other if like is None else like
    return resolve_device(device, model.device if isinstance(model, Array) else None)


def asarray(
    a: Any,
    dtype: DTypeLike | None = None,
    order: str | None = None,
    *,
    device: DeviceLike = None,
    copy: bool | None = None,
    like: Array | None = None,
) -> Array:
    """An array from `a`: an array, a scalar, a nested sequence, an ndarray or a buffer.

    An array that has the `dtype`, the `order` and the `device` already is returned as it is,
    unless `copy` is true. `copy=False` is an error where a copy is needed, as it is to reach a GPU.

    >>> xp.asarray([[1, 2], [3, 4]], xp.float32).shape
    (2, 2)
    """
    if like is not None:
        device = device_for("asarray", device, like)
    x = _array_of(a, dtype, device, copy)
    if order in (None, "K") or is_in_order(x, order := checked_order("asarray", order)):
        return x
    if copy is False:
        raise ValueError(f"asarray: putting these elements in order {order!r} takes a copy")
    return copy_in_order("asarray", x, order)


def _gathered(obj: Any, dtype: DType | None, device: Device) -> Array | None:
    """Numbers and small arrays that are on the host, put together there. None if that fails."""
    try:
        if (items := with_host_values(obj)) is None:
            return None
        values = np.array(items)
    except (RecursionError, ValueError):
        return None
    kind = values.dtype.kind
    if dtype is not None and dtype == FLOAT64 and kind in "biuf":
        values = values.astype(dtype, copy=False)
    elif dtype is not None or kind == "O":
        return None  # Any other cast depends on the kind of each item.
    if is_small(values.shape):
        return adopted(Array, "asarray", device, values, ())
    return uploaded(host_array("asarray", values, device), device)


def _array_of(obj: Any, dtype: Any, device: DeviceLike, copy: bool | None) -> Array:
    if isinstance(obj, Array):
        if obj._layout.is_scalar:
            # A write to the array must not change the scalar, unless `copy` is False.
            shared = obj._viewed(View.on, None) if copy is False else None
            return as_0d(
                move("asarray", obj if shared is None else shared, dtype, device, shared is None)
            )
        return (
            obj
            if dtype is None and device is None and copy is None
            else move("asarray", obj, dtype, device, copy)
        )
    leader = first if isinstance(first := leading_array(obj), Array) else None
    target = resolve_device(device, None if leader is None else leader.device)
    wanted = None if dtype is None else dtype_for("asarray", dtype, target)
    if copy is False and (target.is_gpu or leader is not None):
        raise ValueError(f"asarray: putting a {type(obj).__name__} on {target} takes a copy")
    may_hold_arrays = leader is not None or (type(obj) is list and len(obj) <= _FEW)
    if may_hold_arrays and copy is not False and (x := _gathered(obj, wanted, target)) is not None:
        return x
    if leader is not None:
        return stack([asarray(item, dtype=wanted, device=target) for item in obj])

    values = host_array("asarray", obj, target, wanted)
    if values.ndim == 0 and target.is_gpu:
        return constant(target, values[()], (), "asarray")
    if copy is False:
        return uploaded(np.asarray(obj, values.dtype, copy=False), target)
    if copy and not target.is_gpu:
        values = values.copy(order="K")
    return uploaded(values, target)


def from_dlpack(x: Any, /, *, device: DeviceLike = None, copy: bool | None = None) -> Array:
    """An array from any object that exports DLPack, by way of host memory.

    With `copy=False` and no `device`, host memory is shared by an array on `cpu`.
    """
    if not hasattr(x, "__dlpack__"):
        raise AttributeError(f"from_dlpack: a {type(x).__name__} has no __dlpack__ method")
    if not isinstance(x, Array):
        in_host_memory = x.__dlpack_device__()[0] == 1
        x = np.from_dlpack(x) if in_host_memory else np.from_dlpack(x, device="cpu", copy=copy)
        if copy is False and device is None:
            device = "cpu"
    try:
        return asarray(x, device=device, copy=copy)
    except ValueError as error:
        if copy is not False:
            raise
        raise BufferError(str(error).replace("asarray", "from_dlpack")) from None
