"""From the layouts and scalar types of an operation's operands to its formula, or to an error."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from xgpu._api.checks import broadcast, require_broadcast_to, require_kind
from xgpu._api.promotion import floating, promote, smallest_floating
from xgpu._engine.devices import Device, narrow
from xgpu._engine.tensors import Layout
from xgpu._primitives.elementwise.maps import COMPARISONS, Formula
from xgpu._runtime.dtypes import (
    BOOL,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    INT8,
    INT64,
    UINT64,
    DType,
    Shape,
    real_dtype,
)

if TYPE_CHECKING:
    from xgpu._api.arithmetic.operations import Operation

_Resolution = tuple[tuple[Device, Formula], Sequence[DType]]


def _compute_dtype(op: Operation, device: Device, types: Sequence[Any]) -> DType:
    if op.kinds == "b":
        return BOOL
    if op.name == "ldexp":
        require_kind(op.name, np.dtype(types[1]), "biu")
        types = types[:1]
    dtype = promote(device, *types, *[FLOAT64] * (op.name == "float_power"))
    if dtype.kind in "biu" and "i" not in op.kinds:
        dtype = (floating if op.name == "divide" else smallest_floating)(device, dtype)
    elif dtype == BOOL and "b" not in op.kinds and op.takes_bool:
        dtype = INT8
    elif dtype == FLOAT16 and not op.takes_float16:
        dtype = FLOAT32
    require_kind(op.name, dtype, op.kinds)
    return dtype


@lru_cache(maxsize=4096, typed=True)
def formula_of(op: Operation, device: Device, *types: Any) -> Formula:
    """For operands of these dtypes, and Python scalars of these types."""
    name = op.name
    mixes_signs = {getattr(t, "kind", "") for t in types} == {"i", "u"}
    if name in COMPARISONS and mixes_signs and UINT64 in types:
        return Formula(
            name, tuple([INT64 if t.kind == "i" else UINT64 for t in types]), BOOL, op.host
        )
    conditions = 1 if name == "where" else 0
    dtype = _compute_dtype(op, device, types[conditions:])
    inputs = (BOOL,) * conditions + (dtype,) * (len(types) - conditions)
    result = np.dtype({"same": dtype, "real": real_dtype(dtype)}.get(op.result, op.result))
    return Formula(op.function or name, inputs, result, op.host)


def _type(device: Device, kind: Any) -> Any:
    if isinstance(kind, Layout):
        return kind.dtype
    return narrow(device, np.dtype(kind)) if issubclass(kind, np.generic) else kind


def _shape(op: Operation, kinds: Sequence[Any]) -> Shape:
    return broadcast(op.name, *[kind.shape for kind in kinds if isinstance(kind, Layout)])


def resolve(op: Operation, device: Device, *kinds: Any) -> _Resolution:
    formula = formula_of(op, device, *[_type(device, kind) for kind in kinds])
    _shape(op, kinds)
    return (device, formula), formula.inputs


def resolve_in_place(op: Operation, device: Device, target: Layout, *others: Any) -> _Resolution:
    resolution = resolve(op, device, target, *others)
    require_broadcast_to(op.name, _shape(op, (target, *others)), target.shape)
    dtype = resolution[0][1].dtype
    if dtype != target.dtype and not np.can_cast(dtype, target.dtype, "same_kind"):
        raise TypeError(f"{op.name}: cannot write a {dtype} result into {target.dtype} in place")
    return resolution


def resolve_into(
    op: Operation, device: Device, out: Layout, mask: Any, casting: Any, *kinds: Any
) -> _Resolution:
    parameters, inputs = resolve(op, device, *kinds)
    require_broadcast_to(op.name, _shape(op, (mask, *kinds)), out.shape)
    if not np.can_cast(dtype := parameters[1].dtype, out.dtype, casting):
        raise TypeError(f"{op.name}: cannot write a {dtype} result into out of {out.dtype}")
    return parameters, (out.dtype, BOOL, BOOL, *inputs)
