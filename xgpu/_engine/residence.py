"""Where the contents of a GPU's arrays are, and when they move.

Small calls on values that are on the host run there. Everything is decided by counts and sizes,
never by the clock, so that every run of a program has the same bits.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from xgpu._engine.tensors import SMALL_SIZE, Contents, Tensor
from xgpu._runtime.counters import totals
from xgpu._runtime.locks import Lock

if TYPE_CHECKING:
    from xgpu._engine.primitive import Primitive
    from xgpu._engine.trace import Trace
    from xgpu._runtime.dtypes import DType, NDArray
    from xgpu._runtime.memory import Storage

# Python's data starts on the host up to this size, where a copy costs less than an upload.
MAX_KEPT_BYTES = 1 << 20
# Costs are counted in small calls on the device: a wait, a product, and the bytes moved for one.
WAIT_COST, _PRODUCT_COST, BYTES_PER_CALL = 16, 24, 12 << 10
_FIRST_REVIEW = 64
_MAX_MOVED_BYTES = 1 << 30
# Up to this size, finding the bounds of integers on their way costs less than a read would.
_MAX_BOUNDED_SIZE = 1 << 20

host_writes = Lock()
"""Held while contents that are only on the host are written, so that no upload misses a write."""


def cost_of(primitive: Primitive[..., Any], forms: Sequence[Any]) -> int:
    """What a small call costs on a device, or 0 if it is large or has no choice of place."""
    if not (primitive.host and primitive.implementation) or primitive.size(*forms) > SMALL_SIZE:
        return 0
    return _PRODUCT_COST if primitive.blas else 1


class Streak:
    """The small calls that a device has recorded since its last large one.

    Once they have cost more than moving their operands to the host would, those are moved.
    """

    __slots__ = ("_first_review", "_host_calls", "_spent", "cost", "review")

    def __init__(self) -> None:
        self.cost = self._spent = self._host_calls = 0
        self.review = self._first_review = _FIRST_REVIEW
        """From this cost, a small call asks whether its operands should move."""

    def count(self, small_cost: int) -> None:
        """Take note of a call that was recorded."""
        if small_cost:
            self.cost += small_cost
        elif self.cost:
            self.end()

    def end(self) -> None:
        """If moving was a loss, the threshold rises, so that a loop does not move at each turn."""
        if self._spent and totals.host_calls - self._host_calls < 4 * self._spent:
            self._first_review = 2 * (self.cost + totals.host_calls - self._host_calls)
        self.cost, self._spent, self.review = 0, 0, self._first_review

    def postpone(self) -> None:
        self.review = 2 * self.cost

    def pays_for(self, moved: Sequence[Contents]) -> bool:
        """Whether to make these valid on the host. Those that are will be uploaded again."""
        if any(x.is_shared or x.nbytes > _MAX_MOVED_BYTES for x in moved):
            self.postpone()
            return False
        price = sum([x.nbytes // BYTES_PER_CALL + (1 if x.on_host else WAIT_COST) for x in moved])
        # The calls that have run on the host since the first move are what that has saved.
        saved = totals.host_calls - self._host_calls if self._spent else 0
        if (lack := self._spent + price - self.cost - saved) > 0:
            # A move that is left half done is undone by later calls, so the next one has more.
            enough = self.cost + lack + _FIRST_REVIEW * 4 if price > self.cost else 2 * self.cost
            self.review = min(4 * self.cost, enough)
            return False
        if not self._spent:
            self._host_calls = totals.host_calls
        self._spent += price
        return True


def note_bounds(contents: Contents, values: NDArray) -> None:
    if values.dtype.kind in "iu" and 0 < values.size <= _MAX_BOUNDED_SIZE:
        contents.current_version().bounds = values.dtype, int(values.min()), int(values.max())


def upload_contents(trace: Trace, contents: Contents, dtype: DType) -> None:
    """Make contents that are only on the host valid on the device too."""
    # From here on no write starts on the host, and one that has begun is waited for.
    contents.trace = trace
    try:
        with host_writes:
            data = contents.host_bytes
        with trace.lock:
            storage = trace.allocate(contents.nbytes).storage
            assert storage is not None
            trace.gpu.transfers.upload(storage, 0, data)
            if contents.storage is None and contents.on_host:
                contents.storage, contents.trace = storage, trace
                trace.streak.cost += contents.nbytes // BYTES_PER_CALL
                if not data.size % dtype.itemsize:
                    note_bounds(contents, data.view(dtype))
    finally:
        if contents.storage is None and contents.on_host:
            contents.trace = None


def require_on_device(trace: Trace, x: Tensor) -> None:
    if x._contents.storage is None and x._contents.on_host:
        x._make_addressable()
        upload_contents(trace, x._contents, x._layout.dtype)


def settled(contents: Contents) -> Storage:
    """The storage of contents on a device, with all their work queued. The caller has the lock."""
    trace: Trace = contents.trace
    while trace.is_pending(contents):
        trace.flush((contents,))
    trace.require_open()
    assert contents.storage is not None
    return contents.storage


def download_contents(contents: Contents) -> None:
    """Make contents valid on the host too."""
    while not contents.on_host and (trace := contents.trace) is not None:
        with trace.lock:
            if contents.on_host:
                return
            version = contents.current_version()
            data = trace.gpu.transfers.download(settled(contents), 0, contents.nbytes)
            memory = contents.memory
            own = None if memory is None else contents.host_bytes
            # A finalizer or a signal handler may have written or read meanwhile.
            if contents.version is version and contents.memory is memory:
                if own is None:
                    contents.memory = data
                else:
                    own[...] = data
                contents.on_host = True


def leave_device(contents: Contents) -> None:
    """Give up the device's copy of contents that are on the host too, so that it may write them."""
    trace = contents.trace
    # With the lock held, this is a finalizer or a signal handler, in work that may use the copy.
    if trace is None or trace.lock._is_owned():
        return
    while contents.on_host and contents.storage is not None:
        with trace.lock:
            trace.let_go([contents])  # Calls that are recorded must see the old values.
            if contents.on_host and contents.epoch is not trace.epoch:
                contents.trace = contents.storage = contents.epoch = contents.version = None
