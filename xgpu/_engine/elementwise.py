"""Runs or defers a formula, into a new array or an existing one."""

from collections.abc import Hashable, Sequence
from functools import cache
from math import inf, prod
from typing import Any

from xgpu._compiler.expression import Program, cast
from xgpu._compiler.launch import Launch
from xgpu._compiler.map import copy, run_map
from xgpu._compiler.view import View, contiguous_strides, memory_order, require_dtype
from xgpu._engine.deferred import Formula, Operand, defer, defer_write, fuse_formula, replay_fused
from xgpu._engine.devices import Device, gpu_of
from xgpu._engine.placement import mutate, place
from xgpu._engine.shortcuts import Redefer, Relaunch, Shortcut
from xgpu._runtime.dtypes import NDArray, Shape
from xgpu._runtime.settings import setting

# Below this many elements a kernel takes less time than deferring it does.
_FUSION_THRESHOLDS = {"auto": 1 << 20, "always": 1, "off": inf}


@cache
def fusion_threshold() -> float:
    return _FUSION_THRESHOLDS[setting("XGPU_FUSION")]


def _broadcast(operands: Sequence[Operand], shape: Shape) -> list[Operand]:
    return [x.broadcast_to(shape) if isinstance(x, View) else x for x in operands]


def _common_order(operands: Sequence[Operand], shape: Shape) -> list[int] | None:
    """The order in which all full-sized operands lie in memory, if it is not C's."""
    order = None
    for view in operands:
        if isinstance(view, View) and view.shape == shape and not view.is_broadcast:
            if view.is_contiguous:
                return None
            own = memory_order(view.strides, range(len(shape)))
            if order not in (None, own):
                return None
            order = own
    return order


def _run(formula: Formula, operands: Sequence[Operand], out: View) -> tuple[Launch | None, Program]:
    program = Program(cast(fuse_formula(formula, operands), out.dtype), out.shape)
    return run_map(program, out), program


def _is_plain(operands: Sequence[Operand]) -> bool:
    return all(len(x.storage.buffers) == 1 for x in operands if isinstance(x, View))


def map_new(
    device: Device,
    formula: Formula,
    operands: Sequence[Operand],
    shape: Shape,
    *,
    defers: bool = True,
    signature: Hashable = None,
) -> View:
    """The formula's result, laid out in memory as its operands are.

    A shortcut for it is remembered under `signature`, if there is one.
    """

    def kernel(*given: Operand) -> View:
        gpu = gpu_of(device)
        for dtype in (formula.dtype, *[x.dtype for x in given]):
            require_dtype(gpu, dtype)
        size = prod(shape)
        if size == 0:
            return View.empty(gpu, shape, formula.dtype)
        order = _common_order(given, shape)
        inputs, stored_shape = _broadcast(given, shape), shape
        strides = contiguous_strides(shape)
        if order is not None:
            inputs = [x.permute(order) if isinstance(x, View) else x for x in inputs]
            stored_shape = tuple(shape[axis] for axis in order)
            pitches = contiguous_strides(stored_shape)
            strides = tuple(pitches[order.index(axis)] for axis in range(len(shape)))

        if defers and size >= fusion_threshold():
            out = View(defer(gpu, formula, inputs, stored_shape), formula.dtype, shape, strides)
            if signature is not None and Shortcut.can_pack(inputs):
                gpu.remember(signature, Redefer(formula, inputs, stored_shape, out))
            return out

        def work() -> View:
            stored = View.empty(gpu, stored_shape, formula.dtype)
            launch, program = _run(formula, inputs, stored)
            out = stored.restride(shape, strides)
            if shortens and launch and (short := Relaunch.of(launch, program, given, out, False)):
                gpu.remember(signature, short)
            return out

        shortens = signature is not None and _is_plain(given)
        return work() if shortens else replay_fused(gpu, (formula, shape, strides), inputs, work)

    return place(formula.name, device, kernel, formula.host, operands, fuses=True)


def _overlaps(source: View, target: View) -> bool:
    """Whether writing the target may change an element of the source before it is read."""
    if source.storage is not target.storage or source.layout == target.layout:
        return False
    (start, stop), (target_start, target_stop) = source.byte_span(), target.byte_span()
    return start < target_stop and target_start < stop


def map_into(
    device: Device,
    formula: Formula,
    operands: Sequence[Operand],
    target: View,
    *,
    defers: bool = True,
    signature: Hashable = None,
) -> None:
    """Write the formula's result, cast to the target's dtype. Operands give their old values."""
    if defers and target.storage.pending is not None:
        with target.gpu.lock:
            if defer_write(formula, _broadcast(operands, target.shape), target):
                return

    def kernel(out: View, *given: Operand) -> None:
        def work() -> None:
            safe = [
                copy(x) if isinstance(x, View) and _overlaps(x.broadcast_to(out.shape), out) else x
                for x in given
            ]
            launch, program = _run(formula, _broadcast(safe, out.shape), out)
            if shortens and launch and (short := Relaunch.of(launch, program, given, out, True)):
                out.gpu.remember(signature, short)

        shortens = signature is not None and _is_plain(given)
        work() if shortens else replay_fused(out.gpu, (formula, "into"), (out, *given), work)

    def host(out: NDArray, *arrays: Any) -> None:
        out[...] = formula.host(*arrays)

    mutate(formula.name, device, kernel, host, target, operands, fuses=True)
