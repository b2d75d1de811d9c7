"""Generic plans: a call that is planned once on symbols, and bound to its extents at each call."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple

from xgpu._compiler.symbols import Line, Tape, Untraceable, pinned
from xgpu._compiler.view import View
from xgpu._engine.devices import Device
from xgpu._engine.primitive import Primitive
from xgpu._engine.residence import cost_of
from xgpu._engine.steps import PROMPT_BYTES
from xgpu._engine.tasks import Operand, ScalarOperand, Signature
from xgpu._engine.tensors import Contents, Layout, Tensor, new, table_of
from xgpu._runtime.errors import Refused
from xgpu._runtime.memory import Storage

if TYPE_CHECKING:
    from xgpu._engine.trace import Trace

# An integer parameter this small is probably an axis, and is no symbol.
_MAX_AXIS = 8
_LINE_BYTES = 40


class GenericPlan(NamedTuple):
    run: Callable[[type[Tensor], Sequence[Any], list[Contents]], Any]
    """Takes the type of the results, the arguments, and the contents of the arrays among them.

    Gives None if the plan does not apply, and False for a call that is better recorded. Otherwise
    it allocates, and gives the results and the first arguments of `Trace.commit_ahead`.
    """
    nbytes: int


def is_extents(x: Any) -> bool:
    """Whether a parameter is integers, for which symbols can stand."""
    return type(x) is int or (type(x) is tuple and {int}.issuperset(map(type, x)))


class _Inputs:
    """Gives symbols for the integers of `arguments`. Those that are equal must stay equal."""

    def __init__(self, tape: Tape) -> None:
        self._tape = tape
        self._by_value: dict[int, Any] = {}

    def _integers(self, source: str, value: Any, most_pinned: int) -> Any:
        if type(value) is tuple:
            items = [(f"{source}[{index}]", item) for index, item in enumerate(value)]
            return tuple([self._integers(*item, most_pinned) for item in items])
        symbol = self._tape.symbol(source, (), value)
        if abs(value) <= most_pinned:
            return pinned(symbol)
        first = self._by_value.setdefault(value, symbol)
        return first if first == symbol else symbol

    def form(self, source: str, form: Any, argument: Any) -> Any:
        if type(form) is not Operand:
            return self._integers(source, form, _MAX_AXIS) if is_extents(form) else form
        layout, size = copy.copy(form.layout), form.layout.dtype.itemsize
        layout.shape = self._integers(f"{source}._layout.shape", layout.shape, 1)
        layout.strides = self._integers(f"{source}._layout.strides", layout.strides, 1)
        layout.size = prod(layout.shape)
        layout.nbytes = layout.size * size
        offset: Any = self._tape.symbol(f"{source}._start // {size}", (), argument._start // size)
        return form._replace(layout=layout, offset=offset)


def _array(
    kind: type[Tensor], trace: Trace, layout: Layout, offset: int, nbytes: int, storage: Storage
) -> Tensor:
    contents, array = new(Contents), new(kind)
    contents.nbytes, contents.storage, contents.trace = nbytes, storage, trace
    contents.memory = contents.version = contents.epoch = array._values = None
    contents.on_host = False
    array._contents, array._layout, array._start = contents, layout, offset
    return array


def _placed(tape: Tape, device: Device, view: View) -> tuple[Layout | Line, int, int]:
    """A result's layout, offset and bytes."""
    size, table = view.dtype.itemsize, table_of(device, view.dtype)
    strides = tuple([stride * size for stride in view.strides])
    layout = tape.line("{}[{}]", table, (view.shape, strides)) if view.shape else table.scalar
    return layout, view.offset * size, view.base.nbytes


def _traced(trace: Trace, tape: Tape, signature: Signature, price: int) -> tuple[Any, int]:
    """What the plan's `run` gives, in terms of the tape, and about its bytes."""
    primitive, forms = signature.primitive, signature.forms
    plan, made = signature.planned(trace.gpu, has_symbols=True)
    views = signature.listed(made)
    if plan.cost >= price or any(view.base.nbytes >= PROMPT_BYTES for view in views):
        return False, 0
    for pipeline in plan.pipelines:
        pipeline.finish()  # A call that is not recorded could not be redone after a refusal.
    small_cost = cost_of(primitive, signature.kinds)
    places = [_placed(tape, signature.device, view) for view in views]

    # All guards come before these lines, which have effects.
    scalars = [index for index, form in enumerate(forms) if type(form) is ScalarOperand]
    variables = [
        tape.line("{}(arguments[{}])", *pair)
        for pair in zip(signature.packers, scalars, strict=True)
    ]
    state = tape.line("{}(used, {})", trace.make_way, primitive.writes)
    given = [
        (tape.line("used[{}].storage", index), trace.gpu.pool.segments(operand.segmented_bytes))
        for index, operand in enumerate(signature.operands)
    ]
    dispatches, storages = plan.run_on_tape(trace.gpu, tape, given, variables + tape.scalars[::-1])
    for variable in variables:
        tape.forget(variable)  # So that a scalar which does not fit is an error even if unused.
    arrays = [
        tape.line("{}(kind, {}, {}, {}, {}, {})", _array, trace, *place, storage)
        for place, storage in zip(places, storages, strict=True)
    ]
    results = tuple(arrays) if isinstance(made, tuple) else arrays[0] if arrays else None
    return (results, state, dispatches, plan.cost, small_cost), plan.nbytes


def generic_plan(
    trace: Trace,
    primitive: Primitive[..., Any],
    device: Device,
    forms: Sequence[Any],
    arguments: Sequence[Any],
    price: int,
) -> GenericPlan | None:
    """The plan of a call on arrays that are not shared, or None if it cannot be traced.

    It serves calls that differ only in extents, strides, offsets and integer parameters, as far as
    the implementation and the planner would take the same branches for them. It leaves those
    whose cost reaches `price` to be recorded.
    """
    tape = Tape()
    sources = [f"arguments[{index}]" for index in range(len(forms))]
    try:
        symbolic = list(map(_Inputs(tape).form, sources, forms, arguments))
        outcome, nbytes = _traced(trace, tape, Signature(primitive, device, symbolic), price)
    except (Untraceable, Refused, TypeError, ValueError, AttributeError):
        return None  # If the call itself is at fault, its task says so.
    run = tape.function(["kind", "arguments", "used"], outcome)
    return GenericPlan(run, nbytes + _LINE_BYTES * len(tape.lines))
