"""Turns arguments into arrays on one device, promotes them, and hands work to the engine."""

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache, partial
from typing import Any, TypeAlias

import numpy as np

from xgpu._api.array import Array
from xgpu._compiler.expression import cast
from xgpu._compiler.map import evaluate
from xgpu._compiler.view import View
from xgpu._engine.deferred import Formula, replay_fused
from xgpu._engine.devices import Device, default_device, gpu_of, narrow
from xgpu._engine.elementwise import map_new
from xgpu._engine.host import lives_on_host, upload, wrap
from xgpu._engine.placement import Kernel, place
from xgpu._runtime.dtypes import FLOAT32, FLOAT64, DType, NDArray, canonical_dtype

Scalar: TypeAlias = bool | int | float | complex

# Python scalars take the precision of the arrays they meet. NumPy's scalars keep their own.
_WEAK: dict[type, Scalar] = {bool: False, int: 0, float: 0.0, complex: 0j}


def common_device(op: str, *arguments: Any) -> Device:
    """The device of the arrays among the arguments, or the default if there is none."""
    device = None
    for argument in arguments:
        if isinstance(argument, Array):
            if device is not None and argument._device is not device:
                raise ValueError(
                    f"{op}: arrays are on different devices, {device!r} and "
                    f"{argument._device!r}; move one with to_device"
                )
            device = argument._device
    return device or default_device()


def host_array(op: str, value: Any, device: Device, dtype: DType | None = None) -> NDArray:
    """Host data as an ndarray whose dtype the device has."""
    try:
        array = np.asarray(value, dtype)
    except (ValueError, TypeError, OverflowError) as error:
        raise type(error)(f"{op}: {error}") from None
    with np.errstate(over="ignore"):
        return array.astype(narrow(device, canonical_dtype(op, array.dtype)), copy=False)


def constant(device: Device, value: Any, shape: tuple[int, ...], op: str) -> Array:
    """An array of one NumPy scalar, filled on the device with no upload."""

    def kernel() -> View:
        gpu = gpu_of(device)
        return replay_fused(gpu, ("fill", shape), [value], lambda: evaluate(gpu, value, shape))

    return compute(op, kernel, lambda: np.full(shape, value), device=device)


def as_array(op: str, value: Any, device: Device | None = None) -> Array:
    """An array as it is; a scalar, a sequence or an ndarray as a new array on `device`."""
    if isinstance(value, Array):
        return value
    device = device or default_device()
    array = host_array(op, value, device)
    if lives_on_host(device, array.dtype):
        return Array(wrap(array.copy()), device)
    if array.ndim == 0:
        return constant(device, array[()], (), op)
    return Array(upload(device, array), device)


def as_arrays(op: str, *values: Any) -> list[Array]:
    """Arrays on one device."""
    device = common_device(op, *values)
    return [as_array(op, value, device) for value in values]


def dtype_or_weak(value: Any) -> Any:
    """The dtype of an array or a NumPy scalar, or the type of a Python scalar."""
    if hasattr(value, "dtype"):
        return value.dtype
    return next(kind for kind in _WEAK if isinstance(value, kind))


@lru_cache(maxsize=4096, typed=True)
def promote(device: Device, *types: Any) -> DType:
    """The common dtype of dtypes and of Python scalar types, as NumPy 2 finds it."""
    promoted = np.result_type(*[_WEAK[t] if isinstance(t, type) else t for t in types])
    return narrow(device, canonical_dtype("result_type", promoted))


def floating(device: Device, dtype: DType) -> DType:
    """A floating-point dtype as it is; the device's default for any other."""
    return dtype if dtype.kind in "fc" else narrow(device, FLOAT64)


def smallest_floating(device: Device, dtype: DType) -> DType:
    """The dtype in which NumPy applies a floating-point function; float32 stands for float16."""
    return FLOAT32 if dtype.kind in "biu" and dtype.itemsize <= 2 else floating(device, dtype)


def cast_host(array: Any, dtype: DType) -> Any:
    """NumPy's cast, which like the kernel's drops an imaginary part without a warning."""
    lossy = array.dtype.kind == "c" and dtype.kind not in "bc"
    return (array.real if lossy else array).astype(dtype, copy=False)


@lru_cache(maxsize=1024)
def cast_formula(op: str, dtype: DType) -> Formula:
    return Formula(op, dtype, lambda node: cast(node, dtype), lambda a: cast_host(a, dtype))


def converted(op: str, x: Array, dtype: DType, *, copy: bool = False) -> Array:
    """`x` in a dtype that its device has."""
    if x.dtype == dtype and not copy:
        return x
    view, device, formula = x._view, x._device, cast_formula(op, dtype)
    storage, signature = view.storage, None
    if not storage.on_host:
        signature = formula, view.layout
        shortcut = storage.gpu.plans.get(signature)
        if shortcut is not None and (len(storage.buffers) == 1 or shortcut.takes_deferred):
            return Array(shortcut.new([storage], []), device)
    return Array(map_new(device, formula, [view], view.shape, signature=signature), device)


def promoted(op: str, *values: Any) -> list[Array]:
    """Arrays on one device, in their common dtype."""
    arrays = as_arrays(op, *values)
    dtype = promote(arrays[0]._device, *{x.dtype for x in arrays})
    return [converted(op, x, dtype) for x in arrays]


def _replayed(kernel: Callable[..., Any], key: Hashable, *views: View) -> Any:
    return replay_fused(views[0].gpu, key, views, lambda: kernel(*views))


def compute(
    op: str,
    kernel: Kernel,
    host: Callable[..., Any],
    *arrays: Array,
    device: Device | None = None,
    fuses: bool = False,
    small: bool = False,
    variant: Hashable = None,
) -> Any:
    """One new array or a tuple of them: `kernel(*views)` on a GPU, else `host(*ndarrays)`.

    `kernel` is None where there is none. See `place` for `fuses` and `small`. A kernel is
    replayed from a tape if `variant` holds all, beside `op` and the views, that it depends on.
    """
    device = device or common_device(op, *arrays)
    views: Sequence[View] = [x._view for x in arrays]
    if variant is not None and kernel is not None:
        kernel = partial(_replayed, kernel, (op, variant))
    result = place(op, device, kernel, host, views, fuses=fuses, small=small)
    if isinstance(result, tuple):
        return tuple(Array(view, device) for view in result)
    return Array(result, device)
