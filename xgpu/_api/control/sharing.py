"""Arrays as buffers of wgpu-py, and its buffers as arrays, with no copy."""

from typing import Any

from xgpu._api.array import Array
from xgpu._api.checks import normalize_shape
from xgpu._api.layouts import is_contiguous
from xgpu._compiler.view import View, checked_size, contiguous_strides
from xgpu._engine import sharing
from xgpu._engine.device_traces import trace_of
from xgpu._engine.devices import Device, entered_device, narrow
from xgpu._runtime.adapters import adapter_at, is_wgpu
from xgpu._runtime.dtypes import canonical_dtype


def as_buffer(x: Array, /) -> Any:
    """The `wgpu.GPUBuffer` that holds `x`, for wgpu-py or pygfx to read and write.

    `x` is on a `Device(wgpu_device)`, is C-contiguous, and starts where its buffer does. The work
    behind it is submitted now, and each later call on it before that call returns, so whatever
    else is submitted to the device's queue runs in the order of the program. The buffer and the
    array may each outlive the other.
    """
    if not isinstance(x, Array):
        raise TypeError(f"as_buffer: expected an xgpu array, not {type(x).__name__}")
    index = x.device._index
    if index is None or not adapter_at(index).is_borrowed:
        raise ValueError(
            f"as_buffer: the array is on {x.device}, whose buffers no other code can use; make it "
            "on ext.Device(wgpu_device), or move it there with to_device"
        )
    if x._offset or not is_contiguous(x):
        raise ValueError(
            "as_buffer: this view is not C-contiguous from the start of its buffer; "
            "share the array that it views, or x.copy()"
        )
    return sharing.buffer_of("as_buffer", x._contents.trace or trace_of(x.device), x)


def _device_of(buffer: Any, device: Device | None) -> Device:
    own = Device(buffer._device)
    if device is not None and not isinstance(device, Device):
        raise TypeError(f"from_buffer: device must be an ext.Device, not {device!r}")
    chosen = device or entered_device()
    if chosen is not None and chosen._index == own._index:
        return chosen
    if device is not None:
        raise ValueError(f"from_buffer: the buffer is on {own}, not on {device}")
    return own


def from_buffer(buffer: Any, shape: Any, dtype: Any, *, device: Device | None = None) -> Array:
    """A C-contiguous array of a `shape` and a `dtype` in the first bytes of a `wgpu.GPUBuffer`.

    The buffer needs the usage `STORAGE`, and the array keeps it alive. Each call on the array is
    submitted before it returns, in order with whatever else is submitted to the device's queue.

    The array is on the `Device` of the buffer's wgpu device. To have that at another precision,
    give it as `device`, or call this inside its `with` block.
    """
    op = "from_buffer"
    if not is_wgpu(buffer, "GPUBuffer"):
        raise TypeError(f"{op}: expected a wgpu.GPUBuffer, not {type(buffer).__name__}")
    shape, dtype = normalize_shape(op, shape), canonical_dtype(op, dtype)
    target = _device_of(buffer, device)
    if narrow(target, dtype) != dtype:
        raise TypeError(f"{op}: {target} has no {dtype}")
    # Kernels and copies move whole words.
    nbytes = max(4, (checked_size(shape) * dtype.itemsize + 3) & -4)
    needs = f"{op}: {dtype} of shape {shape} takes {nbytes:,} bytes in whole words"
    if nbytes > buffer.size:
        raise ValueError(f"{needs}, but the buffer has {buffer.size:,}")
    trace = trace_of(target)
    if trace.gpu.pool.segments(nbytes) > 1:
        raise ValueError(f"{needs}, more than one binding of this device reaches")
    contents = sharing.contents_in(op, trace, buffer)
    return Array._of(View(contents, dtype, shape, contiguous_strides(shape)), target)
