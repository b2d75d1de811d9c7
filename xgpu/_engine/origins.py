"""Tells when a recorded result is sure to have the values that an earlier one had."""

from collections.abc import Hashable
from typing import Any
from weakref import ref

from xgpu._engine.steps import Step
from xgpu._engine.tensors import Tensor, Version


def _sole_maker(last: Step, slot: int) -> Step | None:
    """The call that made a slot from inputs alone, if the stretch has changed none of them."""
    step: Any = last
    if not 0 <= slot < last.slots:
        return None
    while step.slot > slot:
        if step.task is not None and step.task.primitive.writes:
            return None
        step = step.parent
    is_derived = any(last.written >> own & 1 for own, _ in step.operands)
    return step if step.operands and not is_derived else None


def origin_of(x: Tensor) -> tuple[Version, Hashable] | None:
    """What the result of one call on stored operands follows from: the first's version, and more.

    A loop that adds the same offsets to the same indices at each turn gives the same origin.
    """
    trace = x._contents.trace
    with trace.lock:
        epoch, last, contents, variables = trace.epoch, trace.last, trace.contents, trace.variables
        slot = x._contents.slot if x._contents.epoch is epoch else -1
        if (step := _sole_maker(last, slot)) is None:
            return None
        versions = [contents[own].current_version() for own, _ in step.operands]
        starts = [contents[own].anchor + offset for own, offset in step.operands]
        scalars = [variables[number] for number in range(step.variable, step.variables)]
        rest = step.task, slot - step.slot, x._layout, x._offset, *starts, *scalars
        is_current = trace.epoch is epoch and trace.last is last
    return (versions[0], (*rest, *map(ref, versions))) if is_current else None
