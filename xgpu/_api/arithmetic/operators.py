"""Applies a row of the table of operations to arrays, scalars and host data."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np

from xgpu._api import foreign
from xgpu._api.arithmetic.operations import OPERATIONS, Operation
from xgpu._api.arithmetic.resolution import formula_of
from xgpu._api.array import Array
from xgpu._api.checks import broadcast
from xgpu._api.foreign import is_operand
from xgpu._api.operands import (
    PLAIN,
    as_array,
    as_scalar,
    bounded,
    common_device,
    constant,
    host_array,
)
from xgpu._api.promotion import dtype_or_weak
from xgpu._engine.devices import Device
from xgpu._engine.forms import SCALARS
from xgpu._engine.pairs import ALONE, repeater
from xgpu._engine.placement import place
from xgpu._primitives.elementwise.maps import COMPARISONS

_SQUARE, _POW = OPERATIONS["square"], OPERATIONS["pow"]
_Result = TypeVar("_Result")
Unary = Callable[[Array], Array]
Binary = Callable[[Array, Any], Array]


def apply(op: Operation, *arguments: Any) -> Array:
    """The operation's result as a new array."""
    first, count, result = arguments[0], len(arguments), None
    if type(first) is Array:
        if count <= 2:
            result = op.recorders[0](first, arguments[1] if count == 2 else ALONE)
        elif PLAIN.issuperset(map(type, arguments)):
            return place(Array, op.name, op.new, first._layout.device, arguments)
    elif count == 2 and type(arguments[1]) is Array:
        result = op.recorders[1](arguments[1], first)
    return place_operation(op, *arguments) if result is None else result


def operand_of(op: str, value: Any, device: Device) -> Any:
    """An array, or a scalar of a plain type."""
    if type(value) is Array or type(value) in SCALARS:
        return value
    if isinstance(value, int | float | complex) and not isinstance(value, np.generic):
        return dtype_or_weak(value)(value)
    if isinstance(value, list | tuple):
        return as_array(op, value, device)
    array = host_array(op, value, device)
    return array[()] if array.ndim == 0 else as_array(op, array, device)


def place_operation(op: Operation, *arguments: Any) -> Array:
    """`apply`, for a call that has not been made at this point of a stretch before."""
    name = op.name
    device = common_device(name, *arguments)
    operands: Any = arguments
    if not PLAIN.issuperset(map(type, arguments)):
        operands = [operand_of(name, argument, device) for argument in arguments]
    try:
        return place(Array, name, op.new, device, operands)
    except OverflowError:
        formula = formula_of(op, device, *map(dtype_or_weak, operands))
        if name not in COMPARISONS or formula.inputs[0].kind not in "iu":
            raise
    # An integer outside the dtype's range gives the same answer for every element.
    outcome = COMPARISONS[name](*[x if isinstance(x, int) else 0 for x in operands])
    shape = broadcast(name, *[x.shape for x in operands if isinstance(x, Array)])
    return as_scalar(constant(device, np.bool_(outcome), shape, name))


def apply_in_place(op: Operation, target: Array, *others: Any) -> Array:
    device = common_device(op.name, target, *others)
    operands = [target, *[operand_of(op.name, other, device) for other in others]]
    place(Array, op.name, op.in_place, device, operands)
    return target


def power_call(base: Any, exponent: Any) -> tuple[Any, ...]:
    """The operation and the operands of `pow`, which depend on the value of a scalar exponent."""
    if type(base) is Array and type(exponent) in (int, float):
        kind = base._layout.dtype.kind
        if exponent == 2 and kind in ("iufc" if type(exponent) is int else "fc"):
            return _SQUARE, base
        if type(exponent) is int and exponent < 0 and kind in "biu":
            raise ValueError(f"pow: {base.dtype} cannot be raised to the negative power {exponent}")
    return _POW, base, exponent


def power(base: Any, exponent: Any, *, in_place: bool = False) -> Array:
    writes = in_place and not base._layout.is_scalar
    return (apply_in_place if writes else apply)(*power_call(base, exponent))


def quotient_and_remainder(a: Any, b: Any) -> tuple[Array, Array]:
    return a // b, a % b


def unary_operator(name: str) -> Unary:
    op = OPERATIONS[name]
    return repeater(op.new, lambda self, _: place_operation(op, self))


def _repeats(name: str, x: Array, other: Any) -> bool:
    """Whether it is a count times a sequence, which Python then repeats."""
    is_count = name == "multiply" and x._layout.is_scalar and x._layout.dtype.kind in "iu"
    return is_count and isinstance(other, list | tuple | str | bytes)


def operators_of(
    name: str, new: Callable[[Any, Any], _Result], write: Any = None
) -> tuple[Callable[[Array, Any], _Result], Callable[[Array, Any], _Result], Binary]:
    """An operator, its reflection and its in-place form. Other libraries' operands go to them."""

    def forward(self: Array, other: Any, /) -> Any:
        if _repeats(name, self, other):
            return NotImplemented
        return new(self, other) if is_operand(other) else foreign.operate(name, self, other)

    def reflected(self: Array, other: Any, /) -> Any:
        if _repeats(name, self, other):
            return NotImplemented
        return new(other, self) if is_operand(other) else foreign.operate(name, other, self)

    def in_place(self: Array, other: Any, /) -> Any:
        if not is_operand(other):
            return foreign.operate_in_place(name, self, other)
        return write(self, other)

    return forward, reflected, in_place


def binary_operators(name: str) -> tuple[Binary, Binary, Binary]:
    """`operators_of` a row of the table, which repeat the calls that they have made before."""
    op = OPERATIONS[name]
    new, write = partial(place_operation, op), partial(apply_in_place, op)
    forward, reflected, in_place = operators_of(name, new, write)
    plain = repeater(op.new, forward)
    return (
        plain,
        repeater(op.new, reflected, reflected=True),
        repeater(op.in_place, in_place, for_scalar=plain),
    )


def remainder_operators() -> tuple[Binary, Binary, Binary]:
    """Those of `%`. Indices that wrap round by it need no check of their bounds."""
    plain, reflected, in_place = binary_operators("remainder")

    def forward(self: Array, other: Any, /) -> Any:
        result = plain(self, other)
        if type(other) is int and result._contents.trace and result._layout.dtype.kind in "iu":
            return bounded(result, 0, other - 1) if other > 0 else result
        return result

    return forward, reflected, in_place
