"""Runs calls whose shapes keep changing at once, by generic plans, with no task, step or schedule.

Recording pays when a stretch comes again. So the calls of a family, which differ only in their
extents, are recorded until it has had several shapes in a row, and again once a shape stays.
The bits are the same either way.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

from xgpu._engine.cache import Cached
from xgpu._engine.devices import Device
from xgpu._engine.forms import NUMPY_SCALARS, SCALARS, forms_of, parameter_key
from xgpu._engine.generic import GenericPlan, generic_plan, is_extents
from xgpu._engine.primitive import Primitive
from xgpu._engine.steps import PROMPT_BYTES
from xgpu._engine.tasks import PACKING_ERRORS
from xgpu._engine.tensors import Contents, Tensor
from xgpu._runtime.counters import totals
from xgpu._runtime.errors import OutOfMemoryError

if TYPE_CHECKING:
    from xgpu._engine.trace import Trace

# A family counts as changing after this many new shapes, at most so many dispatches apart.
NEW_SHAPES, _MAX_GAP = 16, 4096
# A shape is recorded again after this many calls, or fewer costly ones. So many are remembered.
# All are, after as many calls with no new shape. That count grows whenever it proves too low.
STAYING_CALLS, _MAX_PATIENCE, _MAX_SHAPES = 32, 512, 64
# A few plans take turns as alignment changes, and are not worth reordering.
_MAX_PLANS, _ALTERNATING_PLANS = 48, 4
# Tracing takes as long as a few tasks. Calls earn credit for it: much if a generic plan served
# them, and little if not. So a family whose extents are always pinned is soon traced no more.
_TRACE_PRICE, _SERVED_CREDIT, _FIRST_CREDIT, _MAX_CREDIT = 32, 8, 256, 2048
_FAMILY_BYTES, _SHAPE_BYTES = 600, 400

RECORD: Any = object()
"""The answer for a call that is to be recorded."""


class Family(Cached):
    __slots__ = (
        "credit",
        "latest",
        "nbytes",
        "new_shapes",
        "patience",
        "plans",
        "price",
        "repeats",
        "spent",
    )

    def __init__(self, price: int) -> None:
        self.price = price
        """Work of this cost takes about as long as planning and fusing it."""
        self.spent: dict[Hashable, int] = {}
        """For each of the latest shapes, what its calls have cost."""
        self.new_shapes = self.latest = 0
        self.patience = STAYING_CALLS
        self.repeats = 0
        """The calls since the last new shape."""
        self.plans: list[GenericPlan] = []
        """Those in recent use first."""
        self.credit = _FIRST_CREDIT
        self.nbytes = _FAMILY_BYTES + NEW_SHAPES * _SHAPE_BYTES

    def is_passing(self, shape: Hashable) -> bool:
        """Counts a call, and says whether its shape is unlikely to be repeated."""
        spent, price = self.spent.get(shape), self.price
        if spent is None:
            if len(self.spent) >= _MAX_SHAPES:
                staying = [item for item in self.spent.items() if item[1] >= price]
                self.spent = dict(staying[-NEW_SHAPES:])
            if totals.dispatches - self.latest > _MAX_GAP:
                self.new_shapes, self.patience = 0, STAYING_CALLS
            elif self.repeats >= self.patience and self.new_shapes > NEW_SHAPES:
                # The last shape was repeated only by an inner loop, so wait longer next time.
                self.patience = min(4 * self.patience, _MAX_PATIENCE)
            self.new_shapes += 1
            self.latest, self.repeats, spent = totals.dispatches, 0, 0
        else:
            self.repeats += 1
        self.spent[shape] = spent + price // self.patience
        return self.new_shapes > NEW_SHAPES and spent < price and self.repeats < self.patience

    def can_trace(self) -> bool:
        self.credit = min(self.credit + 1, _MAX_CREDIT)
        if self.credit < _TRACE_PRICE:
            return False
        self.credit -= _TRACE_PRICE
        return True

    def put_first(self, plan: GenericPlan) -> None:
        self.plans = [plan, *[other for other in self.plans if other is not plan]][:_MAX_PLANS]


def run_if_changing(
    trace: Trace,
    kind: type[Tensor],
    primitive: Primitive[..., Any],
    arguments: Sequence[Any],
    device: Device | None = None,
) -> Any:
    """The results of a call that has been queued, or `RECORD`. The caller holds the lock.

    With a `device`, the call has been checked and placed there. Without one it is run only by a
    plan that exists, whose guards imply those checks.
    """
    pool, writes = trace.gpu.pool, primitive.writes
    form: list[Any] = [primitive]
    extents: list[Any] = []
    used: list[Contents] = []
    for x in arguments:
        if isinstance(x, Tensor):
            layout, contents = x._layout, x._contents
            storage = contents.storage
            if contents.trace is not trace or (storage.shared if storage else contents.on_host):
                return RECORD
            if not storage and contents.nbytes >= PROMPT_BYTES:
                return RECORD  # Fused with this call, it may never need its memory.
            if x._start is None:
                x._start = x._offset
            form.append(layout.kind)
            if writes and used and contents is used[0] and primitive.needs_copies:
                if layout is not extents[0] or x._start != arguments[0]._start:
                    return RECORD
                form.append("target")
            if contents.nbytes > pool.segment_bytes:
                form += "segmented", contents.nbytes
            extents.append(layout)
            used.append(contents)
        elif type(x) in (NUMPY_SCALARS if primitive.resolve is None else SCALARS):
            form.append(type(x))
        elif is_extents(x):
            form += ("integers", len(x)) if type(x) is tuple else ("integer",)
            extents.append(x)
        else:
            form.append((type(x), parameter_key(x)))
    key, shape = tuple(form), tuple(extents)
    family: Family | None = trace.cache.get(key)
    if family is None:
        # XGPU_FUSION=always asks for steps.
        if device is None or primitive.refused or trace.thresholds.fused_size == 1:
            return RECORD
        trace.cache.put(key, family := Family(trace.thresholds.flush_cost // 2))
    if device is None and (
        family.new_shapes <= NEW_SHAPES
        or family.repeats >= family.patience
        or trace.streak.cost >= trace.streak.review
        or (primitive.blas and trace.gpu.info.kind == "integrated")
    ):
        return RECORD  # `place` may yet choose the host.
    if not family.is_passing(shape) or trace.observer or trace.is_tight:
        return RECORD
    if pool.limit is not None and not pool.has_room(2 * PROMPT_BYTES):
        return RECORD  # Memory is short, and fusion may make the result's unnecessary.

    try:
        outcome, plans = None, family.plans
        for index, plan in enumerate(plans):
            if (outcome := plan.run(kind, arguments, used)) is not None:
                family.credit += _SERVED_CREDIT
                if index >= _ALTERNATING_PLANS:
                    family.put_first(plan)
                break
        if outcome is None and device is not None and family.can_trace():
            trace.require_open()
            forms = forms_of(primitive, arguments)
            if new := generic_plan(trace, primitive, device, forms, arguments, family.price):
                family.put_first(new)
                family.nbytes = _FAMILY_BYTES + _MAX_SHAPES * _SHAPE_BYTES
                family.nbytes += sum([plan.nbytes for plan in family.plans])
                trace.cache.put(key, family)
                outcome = new.run(kind, arguments, used)
    except (OutOfMemoryError, *PACKING_ERRORS):
        return RECORD
    if not outcome:
        return RECORD
    results, state, dispatches, cost, small_cost = outcome
    if not trace.commit_ahead(state, dispatches, cost, used[:writes]):
        return RECORD
    family.spent[shape] = family.spent.get(shape, 0) + cost
    trace.streak.count(small_cost)
    return results
