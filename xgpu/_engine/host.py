"""Moves arrays to and from NumPy."""

import struct
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from xgpu._compiler.view import View, checked_size, contiguous_strides
from xgpu._engine.primitive import c_order_copy
from xgpu._engine.recording import record_call
from xgpu._engine.tensors import Contents, Tensor
from xgpu._engine.trace import Trace
from xgpu._runtime.dtypes import ALL_DTYPES, DType, NDArray, Shape
from xgpu._runtime.errors import Refused
from xgpu._runtime.memory import Storage

# A strided view is read with its gaps, unless they are both most of it and this many bytes.
_MAX_GAP_BYTES = 16 << 10
# Up to this size, finding the bounds of integers on their way costs less than a read would.
_MAX_BOUNDED_SIZE = 1 << 20
_UNPACKERS = {
    dtype: struct.Struct({"F": "2f", "D": "2d"}.get(dtype.char, dtype.char)).unpack
    for dtype in ALL_DTYPES
}


def _on_host(memory: NDArray) -> Contents:
    return Contents.of(memory.nbytes, None, memory, None)


def wrap(array: NDArray) -> View:
    """A host view that shares the array's memory, unless its strides split elements."""
    size = array.itemsize
    if array.flags.c_contiguous:
        memory = array.ravel().view(np.uint8)
        return View(_on_host(memory), array.dtype, array.shape, contiguous_strides(array.shape))
    if any(stride % size for stride in array.strides):
        return wrap(array.copy())
    strides = tuple(stride // size for stride in array.strides)
    reaches = [(extent - 1) * s for extent, s in zip(array.shape, strides, strict=True)]
    lowest = array[tuple(slice(None, None, -1 if s < 0 else 1) for s in strides)]
    span = as_strided(lowest, (sum(map(abs, reaches)) + 1,), (size,))
    offset = -sum(reach for reach in reaches if reach < 0)
    return View(_on_host(span.view(np.uint8)), array.dtype, array.shape, strides, offset)


def window(view: View, memory: NDArray, start: int = 0) -> NDArray:
    """The view over `memory`, which holds its storage from byte `start`."""
    if 0 in view.shape:
        return np.empty(view.shape, view.dtype)
    size = view.dtype.itemsize
    strides = tuple([stride * size for stride in view.strides])
    return np.ndarray(view.shape, view.dtype, memory, view.offset * size - start, strides)


def settled(contents: Contents) -> Storage:
    """The storage of contents on a device, with all their work queued. The caller has the lock."""
    trace: Trace = contents.trace
    if trace.is_pending(contents):
        trace.flush((contents,))
    trace.require_open()
    assert contents.storage is not None
    return contents.storage


def read_stored(view: View, storage: Storage) -> NDArray:
    if storage.shared is not None:
        storage.shared.require_usable("download", "COPY_SRC")
    start, stop = view.byte_span()
    values = window(view, storage.gpu.transfers.download(storage, start, stop), start)
    dense = values.flags.c_contiguous or values.flags.f_contiguous
    return values if dense and stop - start == view.nbytes else values.copy()


def values_of(x: Tensor) -> NDArray:
    """The values as NumPy holds them. On the host, they share the array's memory."""
    view, contents = x._view, x._contents
    if contents.memory is not None:
        return window(view, contents.memory)
    start, stop = view.byte_span()
    with contents.trace.lock:
        shared = contents.storage.shared if contents.storage else None
        is_sparse = stop - start > max(_MAX_GAP_BYTES, 2 * view.nbytes)
        if is_sparse or (shared is not None and not shared.copies_out):
            try:
                device, arguments = x._layout.device, (x, view.dtype)
                return values_of(
                    record_call(contents.trace, Tensor, "copy", c_order_copy, device, arguments)
                )
            except Refused:
                pass  # Reading the gaps too is slower, and needs no kernel.
        return read_stored(view, settled(contents))


def item_of(x: Tensor) -> Any:
    """The only element, as a Python scalar."""
    contents, dtype = x._contents, x._layout.dtype
    if contents.memory is not None or contents.is_shared:
        return values_of(x).item()
    trace = contents.trace
    with trace.lock:
        data = trace.gpu.transfers.read_short(settled(contents), x._offset, dtype.itemsize)
    parts = _UNPACKERS[dtype](data)
    return parts[0] if dtype.kind != "c" else complex(*parts)


def allocated(trace: Trace, shape: Shape, dtype: DType) -> View:
    """New C-contiguous contents with arbitrary values."""
    with trace.lock:
        contents = trace.allocate(checked_size(shape) * dtype.itemsize)
    return View(contents, dtype, shape, contiguous_strides(shape))


def uploaded(trace: Trace, array: NDArray) -> View:
    if array.flags.f_contiguous and not array.flags.c_contiguous:
        return uploaded(trace, array.T).permute(range(array.ndim - 1, -1, -1))
    view = allocated(trace, array.shape, array.dtype)
    trace.gpu.transfers.upload(view.base.storage, 0, array.ravel().view(np.uint8))
    if array.dtype.kind in "iu" and 0 < array.size <= _MAX_BOUNDED_SIZE:
        view.base.note("bounds", (int(array.min()), int(array.max())))
    return view
