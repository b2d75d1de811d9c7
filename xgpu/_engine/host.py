"""Moves views to and from NumPy."""

import numpy as np
from numpy.lib.stride_tricks import as_strided

from xgpu._compiler.map import copy
from xgpu._compiler.view import View, contiguous_strides
from xgpu._engine.devices import Device, gpu_of
from xgpu._runtime.dtypes import DOUBLES, DType, NDArray
from xgpu._runtime.errors import Refused
from xgpu._runtime.memory import HeldStorage, HostStorage

# A strided view is read with its gaps, unless they are both most of it and this many bytes.
_MAX_GAP_BYTES = 16 << 10


def lives_on_host(device: Device, dtype: DType) -> bool:
    """Float64 stays on the host of an adapter without it, and does not cross at each operation."""
    return not device.is_gpu or (dtype in DOUBLES and not device.info.f64)


def hold(array: NDArray, age: int = 0) -> View:
    """A view of values that nothing else refers to, which go to the device when a kernel asks."""
    storage = HeldStorage(array.ravel().view(np.uint8))
    storage.age = age
    return View(storage, array.dtype, array.shape, contiguous_strides(array.shape))


def wrap(array: NDArray) -> View:
    """A host view that shares the array's memory, unless its strides split elements."""
    size = array.itemsize
    if array.flags.c_contiguous:
        memory = array.ravel().view(np.uint8)
        return View(HostStorage(memory), array.dtype, array.shape, contiguous_strides(array.shape))
    if any(stride % size for stride in array.strides):
        return wrap(array.copy())
    strides = tuple(stride // size for stride in array.strides)
    reaches = [(extent - 1) * s for extent, s in zip(array.shape, strides, strict=True)]
    lowest = array[tuple(slice(None, None, -1 if s < 0 else 1) for s in strides)]
    span = as_strided(lowest, (sum(map(abs, reaches)) + 1,), (size,))
    offset = -sum(reach for reach in reaches if reach < 0)
    return View(HostStorage(span.view(np.uint8)), array.dtype, array.shape, strides, offset)


def window(view: View, memory: NDArray, start: int = 0) -> NDArray:
    """The view over `memory`, which holds its storage from byte `start`."""
    if 0 in view.shape:
        return np.empty(view.shape, view.dtype)
    size = view.dtype.itemsize
    strides = tuple([stride * size for stride in view.strides])
    return np.ndarray(view.shape, view.dtype, memory, view.offset * size - start, strides)


def download(view: View) -> NDArray:
    """The values of a view that is not deferred. On the host, they share its memory."""
    storage = view.storage
    # Another thread may move held storage to the device at any moment.
    if storage.on_host and (memory := storage.memory) is not None:
        return window(view, memory)
    start, stop = view.byte_span()
    if stop - start > max(_MAX_GAP_BYTES, 2 * view.nbytes):
        try:
            return download(copy(view))
        except Refused:
            pass  # Reading the gaps too is slower, and needs no kernel.
    values = window(view, view.gpu.transfers.download(storage, start, stop), start)
    dense = values.flags.c_contiguous or values.flags.f_contiguous
    return values if dense and stop - start == view.nbytes else values.copy()


def upload(device: Device, array: NDArray) -> View:
    """A view of values whose dtype the device has. On the host, it shares the array's memory."""
    if lives_on_host(device, array.dtype):
        return wrap(array)
    if array.flags.f_contiguous and not array.flags.c_contiguous:
        return upload(device, array.T).permute(range(array.ndim - 1, -1, -1))
    view = View.empty(gpu_of(device), array.shape, array.dtype)
    view.gpu.transfers.upload(view.storage, 0, array.ravel().view(np.uint8))
    return view
