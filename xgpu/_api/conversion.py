"""Arrays as NumPy arrays, Python scalars, text and DLPack capsules."""

import ctypes
import enum
import inspect
from collections.abc import Callable
from functools import cache
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np

from xgpu._api.array import Array
from xgpu._api.checks import require_kind
from xgpu._api.layouts import is_one_to_one
from xgpu._compiler.view import View
from xgpu._engine.host import item_of, values_of
from xgpu._engine.tensors import window
from xgpu._runtime.dtypes import NDArray


class DLDeviceType(enum.IntEnum):
    CPU = 1
    VULKAN = 7
    METAL = 8
    WEBGPU = 15


class _VersionedTensor(ctypes.Structure):
    """The start of DLPack's `DLManagedTensorVersioned`."""

    _fields_ = (
        ("version", ctypes.c_uint32 * 2),
        ("manager", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
    )


_Rest = ParamSpec("_Rest")
_Result = TypeVar("_Result")
_IS_COPIED = 2
_MAX_GAP_BYTES = 1 << 20


def to_numpy(x: Array, dtype: Any = None, copy: bool | None = None) -> NDArray:
    if copy is False and x.device.is_gpu:
        raise ValueError(f"an array on {x.device} cannot become a NumPy array without a copy")
    return np.array(values_of(x), dtype, copy=None if x.device.is_gpu else copy)


def downloaded(value: Any) -> Any:
    """An array as an ndarray, or as a NumPy scalar if it has no axes; anything else as it is."""
    if type(value) is not Array:
        return value
    return to_numpy(value) if value.ndim else to_numpy(value)[()]


def as_laid_out(x: Array, dtype: Any, copy: bool | None) -> NDArray:
    """`to_numpy`, with the strides of `x` unless its gaps are large or its elements repeat."""
    values = to_numpy(x, dtype, copy)
    if copy or values.strides == x.strides or values.dtype != x.dtype or x.size < 2:
        return values
    start, stop = x._view.byte_span()
    if stop - start > max(_MAX_GAP_BYTES, 4 * x.nbytes) or not is_one_to_one(x):
        return values
    spread = window(x._view, np.zeros(stop - start, np.uint8), x._offset - start)
    spread[...] = values
    return spread


def with_surroundings(x: Array) -> NDArray:
    """A window on a download of all that `x` is part of. It is read-only, as a write is lost."""
    count = x._contents.nbytes // x.itemsize
    whole = to_numpy(x._viewed(View.restride, (count,), (1,), -x._view.offset), copy=True)
    whole.flags.writeable = False
    return window(x._view, whole.view(np.uint8), x._offset)


def to_buffer(x: Array) -> memoryview:
    return np.asarray(to_numpy(x), order="C").data.toreadonly()


def call_downloaded(function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    """Calls a function with its arrays downloaded. That is its purpose, so it is no fallback."""

    def plain(x: Any) -> Any:
        return to_numpy(x) if isinstance(x, Array) else x

    return function(*map(plain, arguments), **{name: plain(x) for name, x in options.items()})


def downloading(
    theirs: Callable[Concatenate[Any, _Rest], _Result], summary: str, call: Any = call_downloaded
) -> Callable[Concatenate[Any, _Rest], _Result]:
    """A function of NumPy's, with its name and its signature, that is given arrays downloaded."""

    def function(*arguments: Any, **options: Any) -> Any:
        return call(theirs, *arguments, **options)

    function.__name__ = function.__qualname__ = theirs.__name__
    function.__doc__ = f"{summary} The arguments are those of `numpy.{theirs.__name__}`."
    function.__signature__ = inspect.signature(theirs)  # type: ignore[attr-defined]
    return function


def to_scalar(op: str, x: Array, kinds: str) -> Any:
    """The only element, as a Python scalar."""
    require_kind(op, x._layout.dtype, kinds)
    if x._layout.size != 1:
        raise TypeError(f"{op}: only an array of one element is a scalar, not shape {x.shape}")
    return item_of(x)


def format_values(x: Array, separator: str = " ", prefix: str = "") -> str:
    """NumPy's text for the values. Of a large array, only the edges are downloaded."""
    options = np.get_printoptions()
    if x.size <= options["threshold"]:
        values = values_of(x)
        if not prefix:
            return str(values)
        return np.array2string(values, separator=separator, prefix=prefix)
    # One element more than is shown at each end makes NumPy print its ellipsis.
    edge = options["edgeitems"] + 1
    shape, strides, shown = [], [], []
    for extent, stride in zip(x.shape, x._view.strides, strict=True):
        if extent > 2 * edge:
            shape += [2, edge]
            strides += [(extent - edge) * stride, stride]
        else:
            shape.append(extent)
            strides.append(stride)
        shown.append(min(extent, 2 * edge))
    edges = values_of(x._viewed(View.restride, tuple(shape), tuple(strides))).reshape(shown)
    return np.array2string(edges, separator=separator, prefix=prefix, threshold=0)


def represent(x: Array) -> str:
    hidden = x.size > np.get_printoptions()["threshold"] or (x.size == 0 and x.ndim > 1)
    shape = f", shape={x.shape}" if hidden else ""
    values = format_values(x, ", ", "Array(")
    return f"Array({values}{shape}, dtype={x.dtype}, device={x.device})"


def dlpack_device(x: Array) -> tuple[DLDeviceType, int]:
    """The standard lists no type for WebGPU, so the backend's own is given where it has one."""
    index = x.device._index
    if index is None:
        return DLDeviceType.CPU, 0
    return DLDeviceType.__members__.get(x.device.info.backend.upper(), DLDeviceType.WEBGPU), index


def to_dlpack(
    x: Array,
    stream: Any,
    max_version: tuple[int, int] | None,
    dl_device: tuple[int, int] | None,
    copy: bool | None,
) -> Any:
    if stream is not None:
        raise ValueError(f"__dlpack__: xgpu has no streams, but stream is {stream!r}")
    if dl_device is not None and tuple(dl_device) not in ((DLDeviceType.CPU, 0), dlpack_device(x)):
        raise BufferError(f"__dlpack__: can export only to the CPU, (1, 0), not {dl_device}")
    if copy is False and x.device.is_gpu:
        raise BufferError(f"__dlpack__: exporting an array on {x.device} takes a copy")
    capsule = to_numpy(x).__dlpack__(max_version=max_version, copy=copy)
    if x.device.is_gpu and max_version is not None and max_version[0] >= 1:
        _mark_as_copy(capsule)
    return capsule


@cache
def _capsule_pointer() -> Any:
    signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    return signature(("PyCapsule_GetPointer", ctypes.pythonapi))


def _mark_as_copy(capsule: Any) -> None:
    """A download is a copy already, and NumPy would set the flag only by making another."""
    address = _capsule_pointer()(capsule, b"dltensor_versioned")
    _VersionedTensor.from_address(address).flags |= _IS_COPIED
