"""An elementwise call with NumPy's options: `out`, `where`, `dtype`, `casting` and `order`."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from xgpu._api.arithmetic.operations import OPERATIONS, Operation
from xgpu._api.arithmetic.operators import apply, operand_of
from xgpu._api.arithmetic.resolution import formula_of
from xgpu._api.array import Array
from xgpu._api.checks import broadcast, one_of, require_broadcast_to
from xgpu._api.layouts import checked_order, in_order
from xgpu._api.operands import as_array, common_device, converted, mask_of
from xgpu._api.outputs import check_out
from xgpu._api.promotion import dtype_or_weak
from xgpu._engine.devices import Device, narrow
from xgpu._engine.placement import place
from xgpu._engine.tasks import scalar_of
from xgpu._runtime.dtypes import BOOL, DTYPES, FLOAT16, FLOAT32, DType, canonical_dtype

_CASTINGS = ("no", "equiv", "safe", "same_kind", "unsafe")
Chooser = Callable[[Sequence[Any]], tuple[Sequence[Operation], Sequence[Any]]]


def held_as(device: Device, dtype: DType, *given: Any) -> DType:
    """The device's dtype for one that NumPy computes in: float16 only if one of `given` is."""
    return narrow(device, dtype if dtype in DTYPES or FLOAT16 in given else FLOAT32)


def _cast(
    op: str, model: Any, device: Device, operands: Sequence[Any], dtype: Any, casting: Any
) -> list[Any]:
    """The operands in the dtypes from which NumPy computes a result of `dtype`."""
    types = [BOOL if type(x) is bool else dtype_or_weak(x) for x in operands]
    wanted = None if dtype is None else canonical_dtype(op, dtype)
    options: dict[str, Any] = {"casting": "unsafe" if casting == "unsafe" else "same_kind"}
    if wanted is not None:
        options["signature"] = (None,) * model.nin + (wanted,) * model.nout
    try:
        found = model.resolve_dtypes((*types, *[None] * model.nout), **options)
    except TypeError as error:
        raise TypeError(f"{op}: {error}") from None
    loop = [held_as(device, dtype, wanted, *types) for dtype in found]
    cast: list[Any] = []
    for x, given, target in zip(operands, types, loop, strict=False):
        if not isinstance(given, type) and not np.can_cast(given, target, casting):
            raise TypeError(f"{op}: cannot cast {given} to {target} by the rule {casting!r}")
        cast.append(converted(op, x, target) if type(x) is Array else scalar_of(op, x, target))
    return cast


def write(
    row: Operation, device: Device, operands: Sequence[Any], out: Any, mask: Any, casting: Any
) -> Any:
    """Gives `out`, with the result of arrays and scalars written wherever the mask holds."""
    op = row.name
    if type(out) is Array:
        try:
            place(Array, op, row.into, device, (out, mask, casting, *operands))
            return out
        except OverflowError:
            pass  # A comparison has an answer even so, which `apply` knows.
    result = apply(row, *operands)
    check_out(op, out, getattr(out, "shape", ()), result.dtype, casting)
    require_broadcast_to(op, result.shape, out.shape)
    if type(out) is Array:
        out[...] = result if mask is None else apply(OPERATIONS["where"], mask, result, out)
    else:
        np.copyto(out, np.asarray(result), "unsafe", True if mask is None else np.asarray(mask))
    return out


def _new(row: Operation, operands: Sequence[Any], others: Sequence[Any], order: str) -> Array:
    """It takes the shape of the mask and of the other result too."""
    result = apply(row, *operands)
    shape = broadcast(row.name, result.shape, *[x.shape for x in others if x is not None])
    if shape != result.shape:
        result = result._viewing(result._view.broadcast_to(shape)).copy()
    return in_order(row.name, result, order)


def call(
    op: str,
    model: Any,
    choose: Chooser,
    given: Sequence[Any],
    outs: Sequence[Any],
    where: Any = True,
    casting: Any = "same_kind",
    order: Any = "K",
    dtype: Any = None,
    subok: bool = True,
) -> tuple[Any, ...]:
    """The results, each in its element of `outs` unless that is None."""
    device = common_device(op, *given, *outs, where)
    operands: Sequence[Any] = [operand_of(op, x, device) for x in given]
    if dtype is not None or casting != "same_kind":
        one_of(op, "casting", casting, _CASTINGS)
        if dtype is not None or casting != "unsafe":
            operands = _cast(op, model, device, operands, dtype, casting)
    mask, order = mask_of(op, where, device), checked_order(op, order)
    if not any(type(x) is Array for x in operands):
        # Scalars alone would go to the default device.
        first = formula_of(choose(operands)[0][0], device, *map(dtype_or_weak, operands)).inputs[0]
        operands = [as_array(op, scalar_of(op, operands[0], first), device), *operands[1:]]
    rows, operands = choose(operands)
    if len(rows) > 1 and outs[0] is not None:
        # The first result may overwrite what the second is computed from.
        written = getattr(outs[0], "_contents", None)
        operands = [
            x.copy() if type(x) is Array and x._contents is written else x for x in operands
        ]
    return tuple(
        [
            _new(row, operands, (mask, *outs), order)
            if out is None
            else write(row, device, operands, out, mask, casting)
            for row, out in zip(rows, outs, strict=True)
        ]
    )
