"""The creation functions. All but `asarray` and `from_dlpack` fill on the device."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from xgpu._api.array import Array
from xgpu._api.checks import (
    integer,
    normalize_shape,
    one_of,
    require_broadcast_to,
    require_kind,
    require_rank,
    require_rank_limit,
)
from xgpu._api.layouts import (
    axes_in_memory,
    checked_order,
    copy_in_order,
    is_in_order,
    with_axes_restored,
)
from xgpu._api.operands import (
    as_0d,
    as_array,
    as_arrays,
    as_scalar,
    bounded,
    compute,
    constant,
    converted,
    host_array,
    leading_array,
    uploaded,
    with_host_values,
)
from xgpu._api.shaping import manipulation
from xgpu._engine.devices import Device, DeviceLike, default_device, narrow, resolve_device
from xgpu._engine.host import allocated, values_of
from xgpu._engine.host_calls import adopted
from xgpu._engine.placement import is_small, trace_of
from xgpu._engine.primitive import cast_host
from xgpu._primitives.elementwise import ramps
from xgpu._primitives.elementwise.maps import write
from xgpu._runtime.dtypes import (
    FLOAT64,
    INT64,
    DType,
    NDArray,
    canonical_dtype,
)

ShapeLike = int | Sequence[int]
_NO_VALUE = object()
# So short a list is searched for arrays though it starts with a number.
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
        # Converting on the wider of the two devices narrows nothing early.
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
            # A write to the array must not reach the scalar, unless they were asked to share.
            shared = Array._of(obj._view, obj.device) if copy is False else None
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
        return manipulation.stack([asarray(item, dtype=wanted, device=target) for item in obj])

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


@lru_cache(maxsize=256, typed=True)
def _zero_or_one(op: str, value: int, dtype: DType | type | None, device: Device) -> np.generic:
    return dtype_for(op, dtype, device).type(value)


def _uniform(
    op: str,
    shape: ShapeLike,
    value: int,
    dtype: DTypeLike | None,
    order: str | None,
    device: Device,
) -> Array:
    """`_filled` with zero or one, quickly for the usual arguments."""
    if order == "C" and (dtype is None or isinstance(dtype, (type, np.dtype))):
        scalar = _zero_or_one(op, value, dtype, device)  # type: ignore[arg-type]
        return constant(device, scalar, normalize_shape(op, shape), op)
    return _filled(op, shape, float(value), dtype, order, device)


def _fill_values(op: str, value: ArrayLike, dtype: DType | None, device: Device) -> NDArray:
    """As a cast does, it takes any float for an integer, and any complex number for a real one."""
    if dtype is not None and dtype.kind in "iuf" and type(value) is not int:
        given = np.asarray(value)
        if given.dtype.kind in "fc" and not isinstance(leading_array(value), np.ma.MaskedArray):
            with np.errstate(all="ignore"):
                return cast_host(given, dtype)
    return host_array(op, value, device, dtype)


def _filled(op: str, shape: ShapeLike, value: Any, dtype: Any, order: Any, device: Device) -> Array:
    """`order` is a letter or the axes from the slowest. With `_NO_VALUE`, nothing is written."""
    extents = normalize_shape(op, shape)
    wanted = None if dtype is None else dtype_for(op, dtype, device)
    axes = order if isinstance(order, list) else None
    if axes is None and order != "C" and checked_order(op, order, "C", "CF") == "F":
        axes = list(range(len(extents)))[::-1]
    lying = extents if axes is None else tuple([extents[axis] for axis in axes])
    if value is not _NO_VALUE and not isinstance(value, Array):
        value = _fill_values(op, value, wanted, device)
        if value.ndim == 0:
            result = constant(device, value[()], lying, op)
            return result if axes is None else with_axes_restored(result, axes)
    source = None if value is _NO_VALUE else asarray(value, wanted, device=device)
    wanted = dtype_for(op, dtype, device) if source is None else source.dtype
    if source is None and is_small(lying):
        result = constant(device, wanted.type(0), lying, op)
    elif not device.is_gpu or is_small(lying):
        result = uploaded(np.empty(lying, wanted), device)
    else:
        result = Array._of(allocated(trace_of(device), lying, wanted), device)
    result = result if axes is None else with_axes_restored(result, axes)
    if source is not None:
        require_broadcast_to(op, source.shape, (1,) * (source.ndim - len(extents)) + extents)
        source = source[(0,) * (source.ndim - len(extents)) + (...,)]
        compute(op, write, result, source)
    return result


def _filled_like(
    op: str, a: ArrayLike, value: Any, dtype: Any, order: Any, shape: Any, device: DeviceLike
) -> Array:
    x = as_array(op, a)
    shape = x.shape if shape is None else normalize_shape(op, shape)
    if (order := checked_order(op, order, "C")) in "AK":
        order = axes_in_memory(x, order) if len(shape) == x.ndim else "C"
    dtype = x.dtype if dtype is None else dtype
    return _filled(op, shape, value, dtype, order, resolve_device(device, x.device))


def full(
    shape: ShapeLike,
    fill_value: ArrayLike,
    dtype: DTypeLike | None = None,
    order: str | None = "C",
    *,
    device: DeviceLike = None,
    like: Array | None = None,
) -> Array:
    """A new array of `shape` that holds `fill_value`, whose type gives the default `dtype`.

    `order` is "C" or "F". It is made on `device`, or on that of the array `like`.

    >>> xp.full((2, 2), 7).tolist()
    [[7, 7], [7, 7]]
    """
    target = device_for("full", device, like, fill_value)
    return _filled("full", shape, fill_value, dtype, order, target)


def zeros(
    shape: ShapeLike,
    dtype: DTypeLike | None = None,
    order: str | None = "C",
    *,
    device: DeviceLike = None,
    like: Array | None = None,
) -> Array:
    """A new array of zeros, floats by default. The arguments are those of `full`.

    >>> xp.zeros(3, int).tolist()
    [0, 0, 0]
    """
    return _uniform("zeros", shape, 0, dtype, order, device_for("zeros", device, like))


def ones(
    shape: ShapeLike,
    dtype: DTypeLike | None = None,
    order: str | None = "C",
    *,
    device: DeviceLike = None,
    like: Array | None = None,
) -> Array:
    """A new array of ones, floats by default. The arguments are those of `full`."""
    return _uniform("ones", shape, 1, dtype, order, device_for("ones", device, like))


def empty(
    shape: ShapeLike,
    dtype: DTypeLike | None = None,
    order: str | None = "C",
    *,
    device: DeviceLike = None,
    like: Array | None = None,
) -> Array:
    """A new array of arbitrary values, floats by default. The arguments are those of `full`."""
    return _filled("empty", shape, _NO_VALUE, dtype, order, device_for("empty", device, like))


def full_like(
    a: ArrayLike,
    fill_value: ArrayLike,
    dtype: DTypeLike | None = None,
    order: str | None = None,
    subok: bool = True,
    shape: ShapeLike | None = None,
    *,
    device: DeviceLike = None,
) -> Array:
    """A new array of `fill_value`, with the `dtype`, `shape` and `device` of `a` by default.

    Unlike NumPy's, it is in C order by default; `order="K"` follows the layout of `a`.
    """
    return _filled_like("full_like", a, fill_value, dtype, order, shape, device)


def zeros_like(
    a: ArrayLike,
    dtype: DTypeLike | None = None,
    order: str | None = None,
    subok: bool = True,
    shape: ShapeLike | None = None,
    *,
    device: DeviceLike = None,
) -> Array:
    """A new array of zeros like `a`. The arguments are those of `full_like`."""
    return _filled_like("zeros_like", a, 0, dtype, order, shape, device)


def ones_like(
    a: ArrayLike,
    dtype: DTypeLike | None = None,
    order: str | None = None,
    subok: bool = True,
    shape: ShapeLike | None = None,
    *,
    device: DeviceLike = None,
) -> Array:
    """A new array of ones like `a`. The arguments are those of `full_like`."""
    return _filled_like("ones_like", a, 1, dtype, order, shape, device)


def empty_like(
    prototype: ArrayLike,
    dtype: DTypeLike | None = None,
    order: str | None = None,
    subok: bool = True,
    shape: ShapeLike | None = None,
    *,
    device: DeviceLike = None,
) -> Array:
    """A new array of arbitrary values like `prototype`. The arguments are those of `full_like`."""
    return _filled_like("empty_like", prototype, _NO_VALUE, dtype, order, shape, device)


def as_number(op: str, name: str, value: Any) -> Any:
    """A Python scalar from a scalar or a 0-d array."""
    number = np.asarray(value).item() if getattr(value, "shape", None) == () else value
    if not isinstance(number, int | float | complex):
        raise TypeError(f"{op}: {name} must be a number, not {value!r}")
    return number


def _count(start: float, stop: float, step: float) -> int:
    if step and isinstance(stop - start + step, int):
        return max(0, -int((start - stop) // step))
    if step == 0 or not math.isfinite(steps := (stop - start) / step):
        raise ValueError(f"arange: cannot count from {start} to {stop} in steps of {step}")
    # Under a huge step the quotient vanishes, though the start lies before the end.
    return max(1, math.ceil(steps)) if start != stop and (start < stop) == (step > 0) else 0


def arange(
    start: float | Array | None = None,
    stop: float | Array | None = None,
    step: float | Array | None = 1,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike = None,
    like: Array | None = None,
) -> Array:
    """A vector of the values from `start` in steps of `step`, up to but not including `stop`.

    One number alone is `stop`. A 0-d array among the three is read, which waits for the device.

    >>> xp.arange(1, 10, 3).tolist()
    [1, 4, 7]
    """
    target = device_for("arange", device, like)
    if stop is None or start is None:
        start, stop = 0, start if stop is None else stop
    step = 1 if step is None else step
    names = ("start", "stop", "step")
    first, end, stride = map(as_number, ["arange"] * 3, names, (start, stop, step))
    whole = all(isinstance(number, int) for number in (first, end, stride))
    wanted = dtype_for("arange", dtype, target, INT64 if whole else FLOAT64)
    require_kind("arange", wanted, "iufc")
    count = _count(first, end, stride)
    # A lone value takes no step, which may be infinite.
    second = first + stride if count > 1 else first

    if wanted.kind in "fc":
        # NumPy's step is the difference of the first two values.
        delta = float(second - first) if whole else float(second) - float(first)
        return compute("arange", ramps.float_range, target, count, float(first), delta, wanted)
    origin, increment = int(first), int(second) - int(first)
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


def eye(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: DTypeLike | None = None,
    order: str | None = "C",
    *,
    device: DeviceLike = None,
    like: Array | None = None,
) -> Array:
    """A matrix of `N` rows and `M` columns: ones on diagonal `k`, counted upwards, and zeros."""
    target = device_for("eye", device, like)
    shape = normalize_shape("eye", (N, N if M is None else M))
    wanted, k = dtype_for("eye", dtype, target), integer("eye", "k", k)
    if checked_order("eye", order, "C", "CF") == "F":
        return compute("eye", ramps.diagonal_ones, target, shape[::-1], -k, wanted).T
    return compute("eye", ramps.diagonal_ones, target, shape, k, wanted)


def _triangle(op: str, x: ArrayLike, k: int) -> Array:
    x, k = as_array(op, x), integer(op, "k", k)
    require_rank(op, x.shape, 1)
    if x.ndim == 1:
        x = manipulation.broadcast_to(x, x.shape * 2)
    return compute(op, ramps.triangle, x, k, op == "tril")


def tril(m: ArrayLike, k: int = 0) -> Array:
    """A copy of each matrix in `m` with zeros above diagonal `k`. A vector stands for each row."""
    return _triangle("tril", m, k)


def triu(m: ArrayLike, k: int = 0) -> Array:
    """A copy of each matrix in `m` with zeros below diagonal `k`. A vector stands for each row."""
    return _triangle("triu", m, k)


def meshgrid(
    *arrays: Any, copy: bool = True, sparse: bool = False, indexing: str = "xy"
) -> tuple[Array, ...]:
    """A coordinate array for each vector. `indexing="xy"` swaps the first two axes; "ij" does not.

    With `sparse`, each has extent 1 along the other axes. Without `copy`, they are views.
    """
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
        extents = [1 if sparse and axis != own else n for axis, n in enumerate(shape)]
        grid = x._viewing(x._view.restride(extents, strides))
        grids.append(converted("meshgrid", grid, x.dtype, copy=bool(copy)))
    return tuple(grids)
