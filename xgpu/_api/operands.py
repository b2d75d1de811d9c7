"""Turns arguments into arrays on one device, promotes them, and hands work to the engine."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from xgpu._api.array import Array, has_own_protocol
from xgpu._api.promotion import promote
from xgpu._engine.devices import Device, default_device, narrow
from xgpu._engine.placement import place, upload
from xgpu._engine.primitive import Primitive
from xgpu._engine.recording import record_again
from xgpu._primitives.elementwise.maps import convert, fill
from xgpu._runtime.dtypes import (
    BOOL,
    FLOAT16,
    FLOAT32,
    DType,
    NDArray,
    NumPyOnly,
    canonical_dtype,
    native,
)

Scalar: TypeAlias = bool | int | float | complex

_limits = lru_cache(np.iinfo)


def common_device(op: str, *arguments: Any) -> Device:
    """The device of the arrays among the arguments, or the default if there is none."""
    device = None
    for argument in arguments:
        if isinstance(argument, Array):
            if device is not None and argument._layout.device is not device:
                raise ValueError(
                    f"{op}: arrays are on different devices, {device!r} and "
                    f"{argument._layout.device!r}; move one with to_device"
                )
            device = argument._layout.device
    return device or default_device()


def require_plain(op: str, value: Any) -> None:
    """Refuses a subclass of ndarray that would lose its mask or its meaning on a device."""
    if isinstance(value, np.ma.MaskedArray):
        raise NumPyOnly(f"{op}: xgpu has no masked arrays; give it .filled(value) or .compressed()")
    if has_own_protocol(value):
        raise NumPyOnly(
            f"{op}: a {type(value).__name__} has arithmetic of its own, which xgpu would lose; "
            "give it numpy.asarray(value) if the bare numbers are meant"
        )


def leading_array(value: Any) -> Any:
    """What a nested sequence starts with."""
    while isinstance(value, list | tuple) and value:
        value = value[0]
    return value


def _require_all_plain(op: str, value: Any) -> None:
    if isinstance(value, list | tuple):
        for item in value:
            _require_all_plain(op, item)
    elif isinstance(value, np.ndarray) and type(value) is not np.ndarray:
        require_plain(op, value)


def host_array(op: str, value: Any, device: Device, dtype: DType | None = None) -> NDArray:
    """Host data as an ndarray whose dtype the device has."""
    if type(value) is not np.ndarray and isinstance(leading_array(value), np.ndarray):
        _require_all_plain(op, value)
    try:
        array = np.asarray(value, dtype)
    except (ValueError, TypeError, OverflowError) as error:
        raise type(error)(f"{op}: {error}") from None
    with np.errstate(over="ignore"):
        return array.astype(narrow(device, canonical_dtype(op, native(array.dtype))), copy=False)


def constant(device: Device, value: Any, shape: tuple[int, ...], op: str) -> Array:
    """An array of one NumPy scalar, filled on the device with no upload."""

    return place(Array, op, fill, device, (device, shape, value))


def uploaded(values: NDArray, device: Device) -> Array:
    """On the host, it shares the memory of the values."""
    return Array._of(upload(device, values), device)


def as_array(op: str, value: Any, device: Device | None = None) -> Array:
    """An array as it is; a scalar, a sequence or an ndarray as a new array on `device`."""
    if isinstance(value, Array):
        return value
    if isinstance(value, list | tuple) and isinstance(first := leading_array(value), Array):
        return first.__array_namespace__().asarray(value, device=device or first.device)
    device = device or default_device()
    array = host_array(op, value, device)
    if not device.is_gpu:
        return uploaded(array.copy(), device)
    if array.ndim == 0:
        return constant(device, array[()], (), op)
    return uploaded(array, device)


def as_arrays(op: str, *values: Any) -> list[Array]:
    """Arrays on one device."""
    device = common_device(op, *values)
    return [as_array(op, value, device) for value in values]


def mask_of(op: str, where: Any, device: Device) -> Array | None:
    """NumPy's `where=` as a bool array, or None if it leaves nothing out."""
    if where is True or where is np.True_:
        return None
    mask = as_array(op, where, device)
    if mask.dtype != BOOL and hasattr(where, "dtype"):
        raise TypeError(f"{op}: where must be a bool array, not one of {mask.dtype}")
    return converted(op, mask, BOOL)


def converted(op: str, x: Array, dtype: DType, *, copy: bool = False) -> Array:
    """`x` in a dtype that its device has."""
    layout = x._layout
    if layout.dtype == dtype and not copy:
        return x
    result: Array = compute(op, convert, x, dtype)
    return bounded_like(result, x) if dtype.kind in "iu" else result


def widened(op: str, x: Array) -> Array:
    """float16 as float32, for a formula that should round only at its end; any other as it is."""
    return converted(op, x, FLOAT32) if x._layout.dtype == FLOAT16 else x


def bounded(x: Array, least: int, greatest: int) -> Array:
    """Note the range of some new integers, so that they can be indices with no read."""
    if x._contents.memory is None:
        x._contents.note("bounds", (least, greatest))
    return x


def bounded_like(result: Array, x: Array) -> Array:
    """`bounded`, for a result whose elements are among those of `x`."""
    bounds = x._contents.facts and x._contents.facts.get("bounds")
    if bounds and result.dtype.kind in "iu":
        limits = _limits(result.dtype)
        if limits.min <= bounds[0] and bounds[1] <= limits.max:
            bounded(result, *bounds)
    return result


def promoted(op: str, *values: Any) -> list[Array]:
    """Arrays on one device, in their common dtype."""
    arrays = as_arrays(op, *values)
    dtypes = {x.dtype for x in arrays}
    if len(dtypes) == 1:
        return list(arrays)
    dtype = promote(arrays[0].device, *dtypes)
    return [converted(op, x, dtype) for x in arrays]


def compute(op: str, primitive: Primitive[..., Any], *arguments: Any, small: bool = False) -> Any:
    """The results of a primitive, on the device of its arguments. See `place` for `small`."""
    first = arguments[0]
    if type(first) is Array and not small:
        result = record_again(primitive, first, arguments)
        if result is not None:
            return result
    device = first if type(first) is Device else common_device(op, *arguments)
    return place(Array, op, primitive, device, arguments, small)


def compute_on_host(op: str, function: Callable[..., Any], *arrays: Array) -> Any:
    """The results of a function of ndarrays for which there is no kernel."""
    return place(Array, op, Primitive(None, function), common_device(op, *arrays), arrays)
