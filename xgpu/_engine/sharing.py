"""Contents that lie in a `wgpu.GPUBuffer` which other code uses too.

Each call on such contents is submitted before it returns (`record`), so xgpu's work and that
of the others reach the queue in the order of the program.
"""

from typing import Any
from weakref import WeakKeyDictionary, ref

from xgpu._engine.residence import require_on_device, settled
from xgpu._engine.tensors import Contents, Tensor
from xgpu._engine.trace import Trace

# All arrays in one buffer have the same contents, by which overlapping operands are noticed.
_contents: WeakKeyDictionary[Any, ref[Contents]] = WeakKeyDictionary()


def buffer_of(op: str, trace: Trace, x: Tensor) -> Any:
    """The buffer of an array on a borrowed device, with all the work on it submitted."""
    x._make_addressable()
    contents = x._contents
    gpu: Any = trace.gpu
    with trace.lock:
        require_on_device(trace, x)
        trace.require_open()
        if gpu.pool.segments(contents.nbytes) > 1:
            raise ValueError(
                f"{op}: the array's {contents.nbytes:,} bytes are more than one buffer of this "
                "device can bind; share copies of its parts"
            )
        trace.let_go([contents])
        storage = settled(contents)
        if storage.shared is None:
            shared = gpu.native.wrap(storage.buffers[0].handle, max(4, (contents.nbytes + 3) & -4))
            _contents[shared.buffer] = ref(contents)
            # An array may be made of the whole buffer, which ends with a whole word.
            contents.version, contents.on_host, contents.nbytes = None, False, shared.buffer.size
            gpu.pool.lend(storage, shared)
        else:
            shared = storage.shared
            shared.require_usable(op)
        gpu.queue.flush()
        return shared.buffer


def contents_in(op: str, trace: Trace, buffer: Any) -> Contents:
    """The contents that fill a buffer of the trace's device, as far as one binding reaches."""
    native: Any = trace.gpu.native
    with trace.lock:
        shared = native.share(buffer)
        shared.require_usable(op)
        known = _contents.get(buffer)
        contents = known() if known else None
        if contents is None:
            storage = trace.gpu.pool.adopt(shared)
            contents = Contents.of(storage.buffers[0].size, storage, None, trace)
            _contents[buffer] = ref(contents)
        return contents
