"""Moves arrays to and from NumPy."""

import struct
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from xgpu._compiler.view import View, checked_size, contiguous_strides
from xgpu._engine.ledger import allows_host
from xgpu._engine.primitive import c_order_copy
from xgpu._engine.recording import record
from xgpu._engine.residence import WAIT_COST, download_contents, note_bounds, settled
from xgpu._engine.tensors import SMALL_SIZE, Contents, Tensor, window
from xgpu._engine.trace import Trace
from xgpu._runtime.dtypes import ALL_DTYPES, DType, NDArray, Shape
from xgpu._runtime.errors import Refused
from xgpu._runtime.memory import Storage

# A strided view is read with its gaps, unless they are both most of it and this many bytes.
_MAX_GAP_BYTES = 16 << 10
_UNPACKERS = {
    dtype: struct.Struct({"F": "2f", "D": "2d"}.get(dtype.char, dtype.char)).unpack
    for dtype in ALL_DTYPES
}


def wrap(array: NDArray) -> View:
    """A host view that shares the array's memory, unless its strides split elements."""
    size = array.itemsize
    if array.flags.c_contiguous:
        contents = Contents.of(array.nbytes, None, array.reshape(-1), None)
        return View(contents, array.dtype, array.shape, contiguous_strides(array.shape))
    if any(stride % size for stride in array.strides):
        return wrap(array.copy())
    strides = tuple(stride // size for stride in array.strides)
    reaches = [(extent - 1) * s for extent, s in zip(array.shape, strides, strict=True)]
    lowest = array[tuple(slice(None, None, -1 if s < 0 else 1) for s in strides)]
    span = as_strided(lowest, (sum(map(abs, reaches)) + 1,), (size,))
    offset = -sum(reach for reach in reaches if reach < 0)
    contents = Contents.of(span.nbytes, None, span, None)
    return View(contents, array.dtype, array.shape, strides, offset)


def _is_dense(values: NDArray) -> bool:
    return values.flags.c_contiguous or values.flags.f_contiguous


def read_stored(view: View, storage: Storage) -> NDArray:
    if storage.shared is not None:
        storage.shared.require_usable("download", "COPY_SRC")
    start, stop = view.byte_span()
    memory = storage.gpu.transfers.download(storage, start, stop)
    values = window(view, memory, view.offset * view.dtype.itemsize - start)
    return values if _is_dense(values) and stop - start == view.nbytes else values.copy()


def _keeps_copy(x: Tensor) -> bool:
    """Whether a read takes all of small contents, which then stay valid on the host."""
    contents, layout = x._contents, x._layout
    is_small = contents.nbytes <= _MAX_GAP_BYTES or (
        layout.size <= SMALL_SIZE and contents.nbytes <= 2 * layout.nbytes
    )
    return is_small and allows_host() and not contents.is_shared


def _compact_copy(trace: Trace, x: Tensor) -> Tensor | None:
    try:
        arguments = x, x._layout.dtype
        return record(trace, Tensor, "copy", c_order_copy, x._layout.device, arguments)
    except Refused:
        return None  # Reading the gaps too is slower, and needs no kernel.


def values_of(x: Tensor, may_keep: bool = True) -> NDArray:
    """The values as NumPy holds them: on the `cpu` the array's own memory, and else a copy."""
    contents = x._contents
    if may_keep and not contents.on_host and _keeps_copy(x):
        download_contents(contents)
    trace = contents.trace
    if contents.on_host:
        if x._layout.device._index is None:
            x._make_addressable()
            return x._host_values().view()
        values = np.asarray(x._host_values())
        return values.copy("K" if _is_dense(values) else "C")
    view = x._view
    start, stop = view.byte_span()
    with trace.lock:
        if contents.on_host:
            return values_of(x)
        shared = contents.storage.shared if contents.storage else None
        is_sparse = stop - start > max(_MAX_GAP_BYTES, 2 * view.nbytes)
        needs_copy = is_sparse or (shared is not None and not shared.copies_out)
        if needs_copy and (copy := _compact_copy(trace, x)) is not None:
            return values_of(copy)
        return read_stored(view, settled(contents))


def item_of(x: Tensor) -> Any:
    """The only element, as a Python scalar."""
    contents, dtype = x._contents, x._layout.dtype
    trace = contents.trace
    if contents.on_host:
        return x._host_values().item()
    if contents.is_shared:
        return values_of(x).item()
    with trace.lock:
        if contents.on_host:
            return item_of(x)
        # Just after large work, the value is likely to meet more, and is best left to the device.
        streak = trace.streak
        keeps = streak.cost >= WAIT_COST and contents.nbytes == dtype.itemsize and allows_host()
        streak.cost += WAIT_COST
        version = keeps and contents.current_version()
        data = trace.gpu.transfers.read_short(settled(contents), x._offset, dtype.itemsize)
        if keeps:
            memory = np.frombuffer(bytearray(data), dtype)
            if contents.version is version and contents.memory is None:
                contents.memory, contents.on_host = memory, True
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
    note_bounds(view.base, array)
    return view
