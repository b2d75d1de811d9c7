"""Applies a row of the table of operations: promotion, broadcasting, and scalars."""

import operator
import struct
from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from xgpu._api.arithmetic.operations import OPERATIONS, Operation
from xgpu._api.array import Array
from xgpu._api.checks import broadcast, require_broadcast_to, require_kind
from xgpu._api.operands import (
    as_array,
    cast_host,
    common_device,
    constant,
    dtype_or_weak,
    floating,
    host_array,
    promote,
    smallest_floating,
)
from xgpu._compiler.expression import Node, call, cast, compare
from xgpu._compiler.view import View
from xgpu._engine.deferred import Formula, Operand
from xgpu._engine.devices import Device
from xgpu._engine.elementwise import map_into, map_new
from xgpu._engine.placement import place_doubles
from xgpu._runtime.dtypes import BOOL, FLOAT64, INT8, INT64, UINT64, DType, Shape, real_dtype

_COMPARISONS = {
    "equal": operator.eq,
    "not_equal": operator.ne,
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
}
_PYTHON_SCALARS = (bool, int, float, complex)


def apply(op: Operation, *arguments: Any, in_place: bool = False) -> Array:
    """The operation's result as a new array, or written into the first argument."""
    key: list[Any] = [op, in_place]
    storages, scalars = [], []
    plain = True  # No operand is deferred or segmented.
    for argument in arguments:
        if type(argument) is Array:
            view, device = argument._view, argument._device
            storage = view.storage
            if len(storage.buffers) != 1:
                if storage.on_host:
                    return _apply_on_host(op, arguments, in_place, device, view.shape)
                plain = False
            storages.append(storage)
            key += (
                device,
                view.dtype,
                view.shape,
                view.strides,
                view.offset,
                storages.index(storage),
            )
        elif isinstance(argument, _PYTHON_SCALARS):
            scalars.append(argument)
            key.append(type(argument))
        else:
            return _plan(op, arguments, in_place, None)
    if not storages or (in_place and storages[0].readers):
        return _plan(op, arguments, in_place, None)

    signature = tuple(key)
    shortcut = storages[0].gpu.plans.get(signature)
    if shortcut is not None and (plain or shortcut.takes_deferred):
        try:
            if not in_place:
                return Array(shortcut.new(storages, scalars), device)
            shortcut.in_place(storages, scalars)
            return arguments[0]
        except (struct.error, OverflowError):
            pass
    return _plan(op, arguments, in_place, signature)


def _apply_on_host(
    op: Operation, arguments: Sequence[Any], in_place: bool, device: Device, shape: Shape
) -> Array:
    """Float64 arrays of one shape and ordinary numbers need no promotion, and have no faults."""
    operands: list[View | float] = []
    for x in arguments:
        if type(x) is Array:
            view = x._view
            if x._device is device and view.dtype is FLOAT64 and view.shape in (shape, ()):
                operands.append(view)
        elif type(x) is float or (type(x) is int and abs(x) < 2**53):
            operands.append(float(x))
    plain = len(operands) == len(arguments) and "f" in op.kinds
    if in_place or not plain or not isinstance(op.host, np.ufunc):
        return _plan(op, arguments, in_place, None)
    return Array(place_doubles(op.name, device, op.host, operands), device)


def power(base: Any, exponent: Any, *, in_place: bool = False) -> Array:
    """`pow`, which depends on the value of a scalar exponent."""
    if isinstance(base, Array) and type(exponent) in (int, float):
        kind = base._view.dtype.kind
        if exponent == 2 and kind in ("iufc" if type(exponent) is int else "fc"):
            return apply(OPERATIONS["square"], base, in_place=in_place)
        if type(exponent) is int and exponent < 0 and kind in "biu":
            raise ValueError(f"pow: {base.dtype} cannot be raised to the negative power {exponent}")
    return apply(OPERATIONS["pow"], base, exponent, in_place=in_place)


def _compute_dtype(op: Operation, device: Device, types: Sequence[Any]) -> DType:
    if op.kinds == "b":
        return BOOL
    dtype = promote(device, *types)
    if dtype.kind in "biu" and "i" not in op.kinds:
        dtype = (floating if op.name == "divide" else smallest_floating)(device, dtype)
    elif dtype == BOOL and "b" not in op.kinds and op.takes_bool:
        dtype = INT8
    require_kind(op.name, dtype, op.kinds)
    return dtype


def _compare_across_signs(name: str, a: Node, b: Node) -> Node:
    """A signed integer against a uint64, exactly; their common dtype is a float."""
    signed_first = a.dtype.kind == "i"
    when_negative = _COMPARISONS[name](*((-1, 0) if signed_first else (0, -1)))
    negative = compare("signbit", a if signed_first else b)
    unsigned = compare(name, cast(a, UINT64), cast(b, UINT64))
    if when_negative:
        return call("logical_or", negative, unsigned)
    return call("logical_and", call("logical_not", negative), unsigned)


@lru_cache(maxsize=4096, typed=True)
def _resolve(op: Operation, device: Device, *types: Any) -> tuple[Formula, tuple[DType, ...]]:
    """The formula for operands of these types, and the dtype in which it takes each."""
    name = op.name
    mixes_signs = {getattr(t, "kind", "") for t in types} == {"i", "u"}
    if name in _COMPARISONS and mixes_signs and UINT64 in types:
        formula = Formula(name, BOOL, lambda a, b: _compare_across_signs(name, a, b), op.host)
        return formula, tuple(INT64 if t.kind == "i" else UINT64 for t in types)

    conditions = 1 if name == "where" else 0
    dtype = _compute_dtype(op, device, types[conditions:])
    inputs = (BOOL,) * conditions + (dtype,) * (len(types) - conditions)
    result = {"same": dtype, "bool": BOOL, "real": real_dtype(dtype)}[op.result]

    def build(*nodes: Node) -> Node:
        return call(name, *map(cast, nodes, inputs), dtype=result)

    def host(*arrays: Any) -> Any:
        return op.host(*map(cast_host, arrays, inputs))

    return Formula(name, result, build, host), inputs


def scalar_of(op: str, value: Any, dtype: DType) -> np.generic:
    """A Python scalar in a dtype. An integer that does not fit is an error, as in NumPy."""
    try:
        with np.errstate(over="ignore"):
            return dtype.type(value)
    except (OverflowError, TypeError, ValueError) as error:
        raise type(error)(f"{op}: cannot hold {value!r} in {dtype}: {error}") from None


def as_operand(op: str, value: Any, device: Device) -> Any:
    """An array, a NumPy scalar or a Python scalar. Scalars reach kernels as parameters."""
    if isinstance(value, Array) or (
        isinstance(value, _PYTHON_SCALARS) and not isinstance(value, np.generic)
    ):
        return value
    array = host_array(op, value, device)
    return array[()] if array.ndim == 0 else as_array(op, array, device)


def _plan(op: Operation, arguments: Sequence[Any], in_place: bool, signature: Hashable) -> Array:
    name = op.name
    device = common_device(name, *arguments)
    values = [as_operand(name, argument, device) for argument in arguments]
    formula, inputs = _resolve(op, device, *map(dtype_or_weak, values))
    shape = broadcast(name, *[x.shape for x in values if isinstance(x, Array)])
    try:
        operands: list[Operand] = [
            x._view if isinstance(x, Array) else scalar_of(name, x, dtype)
            for x, dtype in zip(values, inputs, strict=True)
        ]
    except OverflowError:
        if name not in _COMPARISONS or inputs[0].kind not in "iu":
            raise
        # An integer outside the dtype's range compares alike with every element.
        outcome = _COMPARISONS[name](*[x if isinstance(x, int) else 0 for x in values])
        return constant(device, np.bool_(outcome), shape, name)

    # Floating-point powers take no long loop.
    defers = not op.loops or (name == "pow" and formula.dtype.kind in "fc")
    if not in_place:
        view = map_new(device, formula, operands, shape, defers=defers, signature=signature)
        return Array(view, device)

    target: Array = arguments[0]
    require_broadcast_to(name, shape, target.shape)
    if formula.dtype != target.dtype and not np.can_cast(formula.dtype, target.dtype, "same_kind"):
        raise TypeError(
            f"{name}: cannot write a {formula.dtype} result into {target.dtype} in place"
        )
    map_into(device, formula, operands, target._view, defers=defers, signature=signature)
    return target
