"""The creation functions. All but `asarray` and `from_dlpack` fill on the device."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from xgpu._api.array import Array
from xgpu._api.checks import (
    integer,
    normalize_shape,
    one_of,
    require_kind,
    require_rank,
    require_rank_limit,
)
from xgpu._api.operands import (
    Scalar,
    as_array,
    as_arrays,
    bounded,
    compute,
    constant,
    converted,
    host_array,
    uploaded,
)
from xgpu._api.shaping import manipulation
from xgpu._engine.devices import Device, DeviceLike, narrow, resolve_device
from xgpu._engine.host import allocated, lives_on_host, values_of
from xgpu._engine.placement import trace_of
from xgpu._engine.primitive import cast_host
from xgpu._primitives.elementwise import ramps
from xgpu._primitives.elementwise.maps import write
from xgpu._runtime.dtypes import (
    COMPLEX128,
    FLOAT64,
    INT64,
    DType,
    canonical_dtype,
)

ShapeLike = int | Sequence[int]


def _dtype(op: str, dtype: Any, device: Device, default: DType = FLOAT64) -> DType:
    return narrow(device, default if dtype is None else canonical_dtype(op, dtype))


def move(op: str, x: Array, dtype: Any, device: DeviceLike, copy: bool | None) -> Array:
    """`x` in a dtype and on a device, either of which may be None to keep it."""
    target = resolve_device(device, x.device)
    wanted = _dtype(op, dtype, target, x.dtype)
    if target is x.device and wanted == x.dtype and not copy:
        return x
    if copy is False:
        raise ValueError(f"{op}: {x.dtype} on {x.device} to {wanted} on {target} takes a copy")
    if target is x.device:
        return converted(op, x, wanted, copy=True)
    if target.with_precision(x.device.precision) is x.device:
        # Converting on the wider of the two devices narrows nothing early.
        wide = Array._of(x._view, x.device.with_precision("f64"))
        return Array._of(converted(op, wide, wanted, copy=True)._view, target)
    with np.errstate(all="ignore"):
        values = cast_host(values_of(x), wanted)
    shared = x._contents.memory is not None and lives_on_host(target, wanted)
    return uploaded(values.copy() if shared else values, target)


def _first_array(obj: Any) -> Array | None:
    """An array that leads a nested sequence."""
    while isinstance(obj, list | tuple) and obj:
        obj = obj[0]
    return obj if isinstance(obj, Array) else None


def asarray(
    obj: Any,
    /,
    *,
    dtype: DType | None = None,
    device: DeviceLike = None,
    copy: bool | None = None,
) -> Array:
    """An array from an array, a scalar, a nested sequence, an ndarray or a buffer.

    `copy=False` is an error where a copy is needed, as it is to reach a GPU.
    """
    if isinstance(obj, Array):
        return move("asarray", obj, dtype, device, copy)
    leader = _first_array(obj)
    target = resolve_device(device, None if leader is None else leader.device)
    wanted = None if dtype is None else _dtype("asarray", dtype, target)
    if copy is False and (target.is_gpu or leader is not None):
        raise ValueError(f"asarray: putting a {type(obj).__name__} on {target} takes a copy")
    if leader is not None:
        return manipulation.stack([asarray(item, dtype=wanted, device=target) for item in obj])

    values = host_array("asarray", obj, target, wanted)
    if values.ndim == 0 and not lives_on_host(target, values.dtype):
        return constant(target, values[()], (), "asarray")
    if copy is False:
        return uploaded(np.asarray(obj, values.dtype, copy=False), target)
    if lives_on_host(target, values.dtype) and (copy or target.is_gpu):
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


def _filled(op: str, shape: ShapeLike, value: Any, dtype: Any, device: Device) -> Array:
    extents = normalize_shape(op, shape)
    wanted = None if dtype is None else _dtype(op, dtype, device)
    if not isinstance(value, Array):
        fill = host_array(op, value, device, wanted)
        if fill.ndim == 0:
            return constant(device, fill[()], extents, op)
    source = manipulation.broadcast_to(asarray(value, dtype=wanted, device=device), extents)
    result = empty(extents, dtype=source.dtype, device=device)
    compute(op, write, result, source)
    return result


def _filled_like(op: str, x: Array, value: Any, dtype: Any, device: DeviceLike) -> Array:
    x = as_array(op, x)
    dtype = x.dtype if dtype is None else dtype
    return _filled(op, x.shape, value, dtype, resolve_device(device, x.device))


def full(
    shape: ShapeLike,
    fill_value: Scalar | Array,
    *,
    dtype: DType | None = None,
    device: DeviceLike = None,
) -> Array:
    """An array of one value, whose type gives the default dtype."""
    like = fill_value.device if isinstance(fill_value, Array) else None
    return _filled("full", shape, fill_value, dtype, resolve_device(device, like))


def full_like(
    x: Array,
    /,
    fill_value: Scalar | Array,
    *,
    dtype: DType | None = None,
    device: DeviceLike = None,
) -> Array:
    """An array of one value, with the shape, dtype and device of `x`."""
    return _filled_like("full_like", x, fill_value, dtype, device)


def zeros(shape: ShapeLike, *, dtype: DType | None = None, device: DeviceLike = None) -> Array:
    """An array of zeros."""
    return _filled("zeros", shape, 0.0, dtype, resolve_device(device))


def zeros_like(x: Array, /, *, dtype: DType | None = None, device: DeviceLike = None) -> Array:
    """Zeros with the shape, dtype and device of `x`."""
    return _filled_like("zeros_like", x, 0, dtype, device)


def ones(shape: ShapeLike, *, dtype: DType | None = None, device: DeviceLike = None) -> Array:
    """An array of ones."""
    return _filled("ones", shape, 1.0, dtype, resolve_device(device))


def ones_like(x: Array, /, *, dtype: DType | None = None, device: DeviceLike = None) -> Array:
    """Ones with the shape, dtype and device of `x`."""
    return _filled_like("ones_like", x, 1, dtype, device)


def empty(shape: ShapeLike, *, dtype: DType | None = None, device: DeviceLike = None) -> Array:
    """An array with arbitrary contents."""
    target = resolve_device(device)
    extents, wanted = normalize_shape("empty", shape), _dtype("empty", dtype, target)
    if lives_on_host(target, wanted):
        return uploaded(np.empty(extents, wanted), target)
    return Array._of(allocated(trace_of(target), extents, wanted), target)


def empty_like(x: Array, /, *, dtype: DType | None = None, device: DeviceLike = None) -> Array:
    """Arbitrary contents with the shape, dtype and device of `x`."""
    x = as_array("empty_like", x)
    dtype = x.dtype if dtype is None else dtype
    return empty(x.shape, dtype=dtype, device=resolve_device(device, x.device))


def _number(op: str, name: str, value: Any) -> Any:
    """A Python scalar from a scalar or a 0-d array."""
    number = np.asarray(value).item() if getattr(value, "shape", None) == () else value
    if not isinstance(number, int | float | complex):
        raise TypeError(f"{op}: {name} must be a number, not {value!r}")
    return number


def arange(
    start: int | float,
    /,
    stop: int | float | None = None,
    step: int | float = 1,
    *,
    dtype: DType | None = None,
    device: DeviceLike = None,
) -> Array:
    """Evenly stepped values from `start` up to but not including `stop`."""
    target = resolve_device(device)
    if stop is None:
        start, stop = 0, start
    names = ("start", "stop", "step")
    first, end, stride = map(_number, ["arange"] * 3, names, (start, stop, step))
    whole = all(isinstance(number, int) for number in (first, end, stride))
    wanted = _dtype("arange", dtype, target, INT64 if whole else FLOAT64)
    require_kind("arange", wanted, "iufc")
    if stride == 0 or not (whole or math.isfinite((end - first) / stride)):
        raise ValueError(f"arange: cannot count from {first} to {end} in steps of {stride}")
    count = max(0, -((first - end) // stride) if whole else math.ceil((end - first) / stride))

    if wanted.kind in "fc":
        # NumPy's step is the difference of the first two values.
        delta = float(first + stride) - float(first) if not whole else float(stride)
        return compute("arange", ramps.float_range, target, count, float(first), delta, wanted)
    origin, increment = int(first), int(first + stride) - int(first)
    host_array("arange", origin if count else 0, target, wanted)
    base, pitch = np.array([origin % 2**64, increment % 2**64], np.uint64).astype(wanted)
    result: Array = compute("arange", ramps.integer_range, target, count, base, pitch)
    least, greatest = sorted([origin, origin + (count - 1) * increment])
    limits = np.iinfo(wanted)
    return (
        bounded(result, least, greatest)
        if limits.min <= least <= greatest <= limits.max
        else result
    )


def linspace(
    start: int | float | complex,
    stop: int | float | complex,
    /,
    num: int,
    *,
    dtype: DType | None = None,
    device: DeviceLike = None,
    endpoint: bool = True,
) -> Array:
    """`num` evenly spaced values from `start` to `stop`."""
    bounds: tuple[object, ...] = (start, stop)
    like = next((x.device for x in bounds if isinstance(x, Array)), None)
    target = resolve_device(device, like)
    first, last = _number("linspace", "start", start), _number("linspace", "stop", stop)
    count = integer("linspace", "num", num)
    if count < 0:
        raise ValueError(f"linspace: num must not be negative, but is {count}")
    natural = COMPLEX128 if isinstance(first + last, complex) else FLOAT64
    wanted = _dtype("linspace", dtype, target, natural)
    require_kind("linspace", wanted, "c" if natural == COMPLEX128 else "iufc")
    ends = first * 1.0, last * 1.0
    return compute("linspace", ramps.spaced, target, *ends, count, bool(endpoint), wanted)


def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    *,
    k: int = 0,
    dtype: DType | None = None,
    device: DeviceLike = None,
) -> Array:
    """Ones on diagonal `k`, which is above the main one when positive, and zeros elsewhere."""
    target = resolve_device(device)
    rows, columns = normalize_shape("eye", (n_rows, n_rows if n_cols is None else n_cols))
    wanted, k = _dtype("eye", dtype, target), integer("eye", "k", k)
    return compute("eye", ramps.diagonal_ones, target, (rows, columns), k, wanted)


def _triangle(op: str, x: Array, k: int) -> Array:
    x, k = as_array(op, x), integer(op, "k", k)
    require_rank(op, x.shape, 2)
    return compute(op, ramps.triangle, x, k, op == "tril")


def tril(x: Array, /, *, k: int = 0) -> Array:
    """Each matrix with zeros above diagonal `k`."""
    return _triangle("tril", x, k)


def triu(x: Array, /, *, k: int = 0) -> Array:
    """Each matrix with zeros below diagonal `k`."""
    return _triangle("triu", x, k)


def meshgrid(*arrays: Array, indexing: str = "xy") -> tuple[Array, ...]:
    """Coordinate arrays from coordinate vectors. "xy" swaps the first two axes; "ij" does not."""
    one_of("meshgrid", "indexing", indexing, ("xy", "ij"))
    require_rank_limit("meshgrid", len(arrays))
    vectors = [manipulation.reshape(x, (-1,)) for x in as_arrays("meshgrid", *arrays)]
    axes = list(range(len(vectors)))
    if indexing == "xy":
        axes[:2] = reversed(axes[:2])
    shape = [vectors[axis].size for axis in axes]
    grids = []
    for x, own in zip(vectors, axes, strict=True):
        strides = [x._view.strides[0] if axis == own else 0 for axis in range(len(axes))]
        grids.append(
            converted("meshgrid", x._viewing(x._view.restride(shape, strides)), x.dtype, copy=True)
        )
    return tuple(grids)
