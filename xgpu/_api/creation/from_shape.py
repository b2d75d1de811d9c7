"""Arrays of one value, from a shape or like another array."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from xgpu._api.array import Array
from xgpu._api.checks import normalize_shape, require_broadcast_to
from xgpu._api.creation.from_data import asarray, device_for, dtype_for
from xgpu._api.layouts import axes_in_memory, checked_order, with_axes_restored
from xgpu._api.operands import as_array, compute, constant, host_array, leading_array, uploaded
from xgpu._engine.device_traces import trace_of
from xgpu._engine.devices import Device, DeviceLike, resolve_device
from xgpu._engine.host import allocated
from xgpu._engine.placement import is_small, zeros_before_opening
from xgpu._engine.primitive import cast_host
from xgpu._primitives.elementwise.maps import write
from xgpu._runtime.dtypes import DType, NDArray

__all__ = ["empty", "empty_like", "full", "full_like", "ones", "ones_like", "zeros", "zeros_like"]

ShapeLike = int | Sequence[int]
_NO_VALUE = object()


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
        extents = normalize_shape(op, shape)
        early = None if value else zeros_before_opening(Array, device, extents, scalar.dtype)
        return constant(device, scalar, extents, op) if early is None else early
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
    elif (
        source is None and (early := zeros_before_opening(Array, device, lying, wanted)) is not None
    ):
        result = early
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
