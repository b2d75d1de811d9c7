"""Turns arguments into arrays on one device, promotes them, and hands work to the engine."""

import operator
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, TypeAlias

import numpy as np

from xgpu._api.array import Array
from xgpu._api.promotion import floating, promote
from xgpu._engine.devices import Device, Precision, default_device, narrow
from xgpu._engine.forms import SCALARS
from xgpu._engine.host_calls import quiet
from xgpu._engine.ledger import allows_host
from xgpu._engine.placement import array_of, place
from xgpu._engine.primitive import Primitive
from xgpu._engine.recording import require_one_device
from xgpu._engine.residence import MAX_KEPT_BYTES
from xgpu._engine.tensors import IN_SCALAR, SMALL_SIZE, new, table_of
from xgpu._primitives.elementwise.maps import convert, fill
from xgpu._runtime.dtypes import (
    BOOL,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    DType,
    NDArray,
    NumPyOnly,
    canonical_dtype,
    native,
)

Scalar: TypeAlias = bool | int | float | complex

PLAIN = SCALARS | {Array}
"""The types of operands that need no conversion."""

_limits = lru_cache(np.iinfo)
_SEQUENCES = (list, tuple)
_DOUBLE = Precision.F64
_double_layout = cache(lambda device: table_of(device, FLOAT64).scalar)


def has_own_protocol(value: object) -> bool:
    """Whether a subclass of ndarray, such as a quantity, handles NumPy's calls itself."""
    return any(
        getattr(type(value), name) is not getattr(np.ndarray, name)
        for name in ("__array_ufunc__", "__array_function__")
    )


def common_device(op: str, *arguments: Any) -> Device:
    """The device of the arrays among the arguments, or the default if there is none."""
    device = None
    for argument in arguments:
        if isinstance(argument, Array):
            if device is None:
                device = argument._layout.device
            elif argument._layout.device is not device:
                require_one_device(op, device, arguments)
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
    while isinstance(value, _SEQUENCES) and value:
        value = value[0]
    return value


def _require_all_plain(op: str, value: Any) -> None:
    if isinstance(value, list | tuple):
        for item in value:
            _require_all_plain(op, item)
    elif isinstance(value, np.ndarray) and type(value) is not np.ndarray:
        require_plain(op, value)


def _unwrapped(value: Any) -> Any:
    """Replaces objects whose `__array__` gives an xgpu array by it, as NumPy refuses them."""
    if isinstance(value, list | tuple):
        items = [_unwrapped(item) for item in value]
        return value if all(map(operator.is_, items, value)) else items
    if isinstance(value, Array | np.ndarray | np.generic | type) or not hasattr(value, "__array__"):
        return value
    inner = value.__array__()
    return inner if isinstance(inner, Array) else value


@lru_cache(maxsize=1024)
def _held_dtype(op: str, device: Device, dtype: DType) -> DType:
    return narrow(device, canonical_dtype(op, native(dtype)))


def host_array(op: str, value: Any, device: Device, dtype: DType | None = None) -> NDArray:
    """Host data as an ndarray whose dtype the device has."""
    if type(value) is not np.ndarray and isinstance(leading_array(value), np.ndarray):
        _require_all_plain(op, value)
    try:
        array = np.asarray(value, dtype)
    except (ValueError, TypeError, OverflowError) as error:
        if (inner := _unwrapped(value)) is not value:
            return host_array(op, inner, device, dtype)
        raise type(error)(f"{op}: {error}") from None
    held = _held_dtype(op, device, array.dtype)
    return array if held is array.dtype else quiet.copy().run(array.astype, held, copy=False)


def is_small_on_host(x: Array) -> bool:
    """Whether calls that read all of it, and nothing else, run on the host."""
    layout = x._layout
    is_allowed = layout.device._index is None or allows_host()
    return x._contents.on_host and layout.size <= SMALL_SIZE and is_allowed


def host_double(value: float) -> Any:
    """A number as a float64 scalar on the host, if the default device takes one; else as it is."""
    device = default_device()
    if device._precision is not _DOUBLE or not (allows_host() or device._index is None):
        return value
    x = new(Array)
    x._contents, x._layout = IN_SCALAR, _double_layout(device)
    x._start, x._values = 0, np.float64(value)
    return x


def with_host_values(items: Any) -> Any:
    """Nested sequences with NumPy's values in place of their arrays.

    None unless they hold only numbers, and arrays that are small and on the host.
    """
    found = []
    for x in items:
        if type(x) is Array:
            if x._contents is IN_SCALAR:
                x = x._values
            elif is_small_on_host(x):
                x = x._host_values()
            else:
                return None
        elif type(x) not in SCALARS:
            x = with_host_values(x) if type(x) in _SEQUENCES else None
            if x is None:
                return None
        found.append(x)
    return found


def as_0d(x: Array) -> Array:
    """Makes a new result of no dimensions an array that changes in place, and not a scalar."""
    if x._layout.is_scalar:
        x._set_layout(x._layout.table[(), ()])
    return x


def as_scalar(x: Array) -> Array:
    """Makes a new result of no dimensions, which nothing else views, a scalar."""
    if not x._layout.shape and not x._layout.is_scalar:
        x._set_layout(x._layout.table.scalar)
    return x


def unless_scalar(x: Array) -> Array:
    """Any array as it is, but a scalar as a 0-d copy, as `numpy.asarray` gives it."""
    return as_0d(x.copy()) if x._layout.is_scalar else x


def constant(device: Device, value: Any, shape: tuple[int, ...], op: str) -> Array:
    """An array of one NumPy scalar, filled where it will be, with no upload."""
    return as_0d(place(Array, op, fill, device, (device, shape, value)))


def uploaded(values: NDArray, device: Device) -> Array:
    """On the `cpu`, it shares the memory of the values."""
    return array_of(Array, device, values, MAX_KEPT_BYTES)


def as_array(op: str, value: Any, device: Device | None = None) -> Array:
    """An array as it is; a scalar, a sequence or an ndarray as a new array on `device`."""
    if isinstance(value, Array):
        return value
    if isinstance(value, list | tuple) and isinstance(first := leading_array(value), Array):
        return first.__array_namespace__().asarray(value, device=device or first.device)
    if isinstance(value, np.matrix):
        raise NumPyOnly(f"{op}: a matrix has arithmetic of its own; give it asarray(value)")
    device = device or default_device()
    array = host_array(op, value, device)
    if not device.is_gpu:
        return uploaded(array.copy(), device)
    if array.ndim == 0:
        return constant(device, array[()], (), op)
    # An operand that is not small is about to be used on the device.
    return array_of(Array, device, array, SMALL_SIZE * array.itemsize)


def as_arrays(op: str, *values: Any) -> list[Array]:
    """Arrays on one device."""
    device = common_device(op, *values)
    return [x if type(x) is Array else as_array(op, x, device) for x in values]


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
    if not layout.shape and not layout.is_scalar:
        as_0d(result)
    return bounded_like(result, x) if dtype.kind in "iu" else result


def as_floats(op: str, value: Any) -> Array:
    """An array in a floating-point dtype: its own, or else the default of its device."""
    x = as_array(op, value)
    return converted(op, x, floating(x.device, x.dtype))


def widened(op: str, x: Array) -> Array:
    """float16 as float32, for a formula that should round only at its end; any other as it is."""
    return converted(op, x, FLOAT32) if x._layout.dtype == FLOAT16 else x


def bounded(x: Array, least: int, greatest: int) -> Array:
    """Note the range of some new integers, so that they can be indices with no read."""
    if x._contents.trace is not None:
        x._contents.current_version().bounds = x._layout.dtype, least, greatest
    return x


def bounds_of(x: Array) -> tuple[int, int] | None:
    """A range that holds every element of an integer array, if one is known without a read."""
    version = x._contents.version
    bounds = version and version.bounds
    return bounds[1:] if bounds and bounds[0] == x._layout.dtype else None


def bounded_like(result: Array, x: Array) -> Array:
    """`bounded`, for a result whose elements are among those of `x`."""
    bounds = x._contents.version and bounds_of(x)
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
    if type(first) is Array:
        device = first._layout.device
    else:
        device = first if type(first) is Device else common_device(op, *arguments)
    return place(Array, op, primitive, device, arguments, small)


def compute_on_host(op: str, function: Callable[..., Any], *arrays: Array) -> Any:
    """The results of a function of ndarrays for which there is no kernel."""
    return place(Array, op, Primitive(None, function), common_device(op, *arrays), arrays)
