"""Elementwise results that are not computed yet, and how they fuse into their consumers.

A deferred result is storage with a `Pending` and no buffers, so its views share it as usual.
Callers hold the device's lock.
"""

from __future__ import annotations

import itertools
import weakref
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np

from xgpu._compiler.expression import Node
from xgpu._compiler.map import evaluate
from xgpu._compiler.tape import replay
from xgpu._compiler.view import View, checked_size, collapse, contiguous_strides, memory_order
from xgpu._engine.host import download
from xgpu._engine.ledger import report
from xgpu._runtime.dtypes import DType, Shape
from xgpu._runtime.errors import Refused
from xgpu._runtime.gpu import Gpu
from xgpu._runtime.memory import Storage

Operand: TypeAlias = View | np.generic
_Result = TypeVar("_Result")

_MAX_OPERATIONS = 24
_MAX_INPUTS = 12
_MAX_RETAINED_BYTES = 1 << 30
# A result that is used more often than this is stored, and not computed again for each use.
_MAX_USES = 2

_serials = itertools.count()


class Formula:
    """One elementwise operation: as an expression of its operands, and as NumPy computes it.

    Tapes are found by a formula's identity, and take new scalars: so make each formula once, and
    let `build` pass its scalar operands on as they are.
    """

    __slots__ = ("build", "dtype", "host", "name")

    def __init__(
        self, name: str, dtype: DType, build: Callable[..., Node], host: Callable[..., Any]
    ) -> None:
        self.name = name
        self.dtype = dtype
        self.build = build
        self.host = host


class Pending:
    """A formula over operands that are broadcast to the C-contiguous shape of its storage."""

    __slots__ = ("formula", "inputs", "operands", "operations", "serial", "shape", "uses")

    def __init__(self, formula: Formula, operands: Sequence[Operand], shape: Shape) -> None:
        self.formula = formula
        self.operands = operands
        self.shape = shape
        self.serial = next(_serials)
        self.uses = 0
        self.operations = 1
        self.inputs: dict[Hashable, int] = {}
        """The stored views that the fused expression reads, with the bytes each keeps alive."""
        counted = None
        for view in operands:
            if isinstance(view, View):
                storage = view.storage
                if storage.pending is None:
                    self.inputs[id(storage), view.strides, view.offset] = storage.nbytes
                elif storage is not counted:
                    counted = storage
                    self.operations += storage.pending.operations
                    self.inputs |= storage.pending.inputs

    def fits(self, gpu: Gpu, nbytes: int) -> bool:
        # A reduction that absorbs this expression binds up to two outputs.
        inputs, retained = len(self.inputs), sum(self.inputs.values())
        return (
            self.operations <= _MAX_OPERATIONS
            and inputs <= _MAX_INPUTS
            and inputs <= gpu.info.max_storage_buffers - 2
            and (retained <= _MAX_RETAINED_BYTES or retained <= 4 * nbytes)
        )


def _deferred_among(operands: Sequence[Operand]) -> list[Storage]:
    found = []
    for view in operands:
        if isinstance(view, View) and view.storage.pending and view.storage not in found:
            found.append(view.storage)
    return found


def note_use(operands: Sequence[Operand]) -> None:
    """Count one more consumer of each deferred operand."""
    counted = None
    for view in operands:
        if type(view) is View and (pending := view.storage.pending) and pending is not counted:
            counted = pending
            pending.uses += 1
            if pending.uses > _MAX_USES:
                settle(view.storage)


def defer(gpu: Gpu, formula: Formula, operands: Sequence[Operand], shape: Shape) -> Storage:
    """Storage that will hold the formula's result, in C order."""
    nbytes = checked_size(shape) * formula.dtype.itemsize
    pending = Pending(formula, operands, shape)
    while not pending.fits(gpu, nbytes) and (deferred := _deferred_among(operands)):
        settle(max(deferred, key=lambda storage: storage.pending.operations))
        pending = Pending(formula, operands, shape)
    storage = Storage(gpu, nbytes, pending)
    _add_reader(storage, operands)
    return storage


def _add_reader(reader: Storage, operands: Sequence[Operand]) -> None:
    for view in operands:
        if isinstance(view, View):
            if view.storage.readers is None:
                view.storage.readers = set()
            readers = view.storage.readers
            readers.add(weakref.ref(reader, readers.discard))


def defer_write(formula: Formula, operands: Sequence[Operand], target: View) -> bool:
    """Make the formula the new contents of a target that is itself still deferred.

    Says whether it could: the target must cover its storage, which nothing deferred reads.
    The operands are broadcast to it.
    """
    storage, gpu = target.storage, target.gpu
    order = memory_order(target.strides, range(target.ndim))
    stored = target.permute(order)
    sources = [x.storage for x in operands if isinstance(x, View)]
    if (
        storage.pending is None
        or storage.readers
        or formula.dtype != target.dtype
        or not (stored.is_contiguous and stored.nbytes == storage.nbytes)
        or any(source.on_host or source.gpu is not gpu for source in sources)
    ):
        return False

    old = storage.pending
    earlier = Storage(gpu, storage.nbytes, old)
    _add_reader(earlier, old.operands)

    def moved(view: View) -> View:
        source = earlier if view.storage is storage else view.storage
        return View(source, *view.permute(order).layout)

    inputs = [moved(x) if isinstance(x, View) else x for x in operands]
    pending = Pending(formula, inputs, stored.shape)
    if old.uses >= _MAX_USES or not pending.fits(gpu, storage.nbytes):
        return False
    _add_reader(storage, inputs)
    storage.pending, storage.token = pending, None
    for view in old.operands:
        if isinstance(view, View) and view.storage not in sources:
            view.storage.readers.discard(weakref.ref(storage))
    note_use(inputs)
    return True


def replay_fused(
    gpu: Gpu, key: Hashable, operands: Sequence[Operand], work: Callable[[], _Result]
) -> _Result:
    """`work()`, or its tape from a call with the same key and expressions of the same form."""
    form: list[Hashable] = [key]
    storages: list[Storage] = []
    scalars: list[np.generic] = []
    _describe(operands, form, storages, scalars, {})
    return replay(gpu, tuple(form), storages, scalars, work)


def _describe(
    operands: Sequence[Operand],
    form: list[Any],
    storages: list[Storage],
    scalars: list[np.generic],
    seen: dict[int, int],
) -> None:
    """Part operands into their form, and the storage and scalars that fill it."""
    for x in operands:
        if isinstance(x, View):
            storage = x.storage
            earlier = seen.get(id(storage))
            form += x.dtype, x.shape, x.strides, x.offset, earlier
            if earlier is None:
                seen[id(storage)] = len(seen)
                if (pending := storage.pending) is None:
                    storages.append(storage)
                    form.append(len(storage.buffers))
                else:
                    form += pending.formula, pending.shape
                    _describe(pending.operands, form, storages, scalars, seen)
        elif isinstance(x, np.bool_):
            # Each truth value is one object, which a tape could not tell from a constant.
            form.append(bool(x))
        else:
            form += type(x), seen.setdefault(id(x), len(seen))
            scalars.append(x)


def fuse(operand: Operand, known: dict[Hashable, Node] | None = None) -> Node:
    """An expression for an operand, with the deferred work behind it written out."""
    if not isinstance(operand, View) or operand.storage.pending is None:
        return operand
    known = {} if known is None else known
    key = operand.storage, operand.layout
    if key not in known:
        pending = operand.storage.pending
        operands = _seen_through(operand, pending)
        if operands is None:
            settle(operand.storage)
            return operand
        known[key] = pending.formula.build(*[fuse(inner, known) for inner in operands])
    return known[key]


def fuse_formula(formula: Formula, operands: Sequence[Operand]) -> Node:
    known: dict[Hashable, Node] = {}
    return formula.build(*[fuse(operand, known) for operand in operands])


def _seen_through(view: View, pending: Pending) -> list[Operand] | None:
    """The operands of a deferred result, sliced and permuted as a view of it is.

    None when strides cannot express that, or when a broadcast would repeat the work.
    """
    if view.dtype != pending.formula.dtype or view.is_broadcast or 0 in view.shape:
        return None
    if view.shape == pending.shape and view.is_contiguous:
        return list(pending.operands)

    views = [x for x in pending.operands if isinstance(x, View)]
    extents, strides = collapse(pending.shape, [x.strides for x in views])
    pitches = contiguous_strides(extents)
    corner = [view.offset // pitch % n for pitch, n in zip(pitches, extents, strict=True)]
    low, high = corner.copy(), corner.copy()
    moves: list[tuple[int, int] | None] = []
    for extent, stride in zip(view.shape, view.strides, strict=True):
        if extent == 1:
            moves.append(None)
            continue
        axis = next(a for a, pitch in enumerate(pitches) if pitch <= abs(stride))
        step, remainder = divmod(stride, pitches[axis])
        (high if step > 0 else low)[axis] += (extent - 1) * step
        if remainder or low[axis] < 0 or high[axis] >= extents[axis]:
            return None
        moves.append((axis, step))

    moved = (
        x.restride(
            view.shape,
            [steps[move[0]] * move[1] if move else 0 for move in moves],
            sum(index * step for index, step in zip(corner, steps, strict=True)),
        )
        for x, steps in zip(views, strides, strict=True)
    )
    return [next(moved) if isinstance(x, View) else x for x in pending.operands]


def settle_all(operands: Sequence[Operand]) -> bool:
    """Compute the deferred operands. Says whether there were any."""
    deferred = _deferred_among(operands)
    for storage in deferred:
        settle(storage)
    return bool(deferred)


def settle(storage: Storage) -> None:
    """Queue the work behind deferred storage."""
    if storage.pending is None:
        return
    with storage.gpu.lock:
        pending = storage.pending
        if pending is None:
            return
        if storage.gpu.tape is not None:
            storage.gpu.tape.spoiled = True
        storage.adopt(_compute(storage.gpu, pending).storage)
        for view in pending.operands:
            if isinstance(view, View):
                view.storage.readers.discard(weakref.ref(storage))


def _compute(gpu: Gpu, pending: Pending) -> View:
    formula, operands = pending.formula, pending.operands
    try:
        return replay_fused(
            gpu,
            (formula, pending.shape),
            operands,
            lambda: evaluate(gpu, fuse_formula(formula, operands), pending.shape),
        )
    except Refused as refused:
        if settle_all(operands):
            return _compute(gpu, pending)
        report(formula.name, refused.refusal, refused.reason)
    with np.errstate(all="ignore"):
        values = formula.host(*[download(x) if isinstance(x, View) else x for x in operands])
        data = np.ravel(values).astype(formula.dtype, copy=False)
    result = View.empty(gpu, pending.shape, formula.dtype)
    gpu.transfers.upload(result.storage, 0, data.view(np.uint8))
    return result


def settle_readers(storage: Storage) -> None:
    """Compute every deferred result that depends on storage which is about to change.

    The newest go first: they absorb the temporaries behind them, which then need no memory.
    """
    for reference in _dependents(storage):
        if storage.readers and (reader := reference()) is not None:
            settle(reader)


def _dependents(storage: Storage) -> list[weakref.ref[Storage]]:
    found: dict[int, weakref.ref[Storage]] = {}
    unvisited = [storage]
    while unvisited:
        for reference in tuple(unvisited.pop().readers or ()):
            reader = reference()
            if reader is not None and reader.pending and reader.pending.serial not in found:
                found[reader.pending.serial] = reference
                unvisited.append(reader)
    return [found[serial] for serial in sorted(found, reverse=True)]
