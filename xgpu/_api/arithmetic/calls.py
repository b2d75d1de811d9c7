"""An elementwise call with NumPy's options: `out`, `where`, `dtype`, `casting` and `order`."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from xgpu._api.arithmetic.operations import OPERATIONS, WHOLE_RECIPROCAL, Operation
from xgpu._api.arithmetic.operators import apply, operand_of
from xgpu._api.arithmetic.resolution import formula_of
from xgpu._api.array import Array
from xgpu._api.checks import Casting, broadcast, require_broadcast_to, require_casting
from xgpu._api.layouts import checked_order, in_order
from xgpu._api.operands import as_array, common_device, converted, mask_of
from xgpu._api.outputs import check_out, download_into
from xgpu._api.promotion import dtype_or_weak, number_as
from xgpu._compiler.view import View
from xgpu._engine.devices import Device, narrow
from xgpu._engine.placement import place
from xgpu._engine.tasks import scalar_of
from xgpu._primitives.elementwise.maps import COMPARISONS
from xgpu._runtime.dtypes import BOOL, DTYPES, FLOAT16, FLOAT32, DType, canonical_dtype

Signature = str | tuple[DTypeLike | None, ...] | None
Chooser = Callable[[Sequence[Any]], tuple[Sequence[Operation], Sequence[Any]]]


def held_as(device: Device, dtype: DType, *given: Any) -> DType:
    """The device's dtype for one that NumPy computes in: float16 only if one of `given` is."""
    return narrow(device, dtype if dtype in DTYPES or FLOAT16 in given else FLOAT32)


def in_loop(
    op: str,
    model: np.ufunc,
    device: Device,
    operands: Sequence[Any],
    dtype: DTypeLike | None,
    signature: Signature,
    casting: Casting,
) -> list[Any]:
    """The operands in the dtypes that NumPy takes for a result of `dtype`, or for `signature`."""
    require_casting(op, casting)
    types = [BOOL if type(x) is bool else dtype_or_weak(x) for x in operands]
    if dtype is not None:
        if signature is not None:
            raise TypeError(f"{op}: give dtype or signature, not both")
        signature = (None,) * model.nin + (canonical_dtype(op, dtype),) * model.nout
    elif isinstance(signature, tuple):
        signature = tuple([None if t is None else canonical_dtype(op, t) for t in signature])
    options: dict[str, Any] = {"casting": "unsafe" if casting == "unsafe" else "same_kind"}
    if signature is not None:
        options["signature"] = signature
    try:
        found = model.resolve_dtypes((*types, *[None] * model.nout), **options)
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"{op}: {error}") from None
    named = [canonical_dtype(op, t) for t in found] if signature else []
    loop = [held_as(device, t, *types, *named) for t in found]
    cast: list[Any] = []
    for x, given, target in zip(operands, types, loop, strict=False):
        if not isinstance(given, type) and not np.can_cast(given, target, casting):
            raise TypeError(f"{op}: cannot cast {given} to {target} by the rule {casting!r}")
        if type(x) is Array:
            cast.append(converted(op, x, target))
        elif given is int and op in COMPARISONS and target.kind in "iu":
            cast.append(x)  # An integer outside the dtype's range can still be compared.
        elif isinstance(given, type) and casting in ("no", "equiv", "unsafe"):
            cast.append(number_as(op, x, target, casting))
        else:
            cast.append(scalar_of(op, x, target))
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
            pass  # `apply` can compare with an integer that is out of range.
    result = apply(row, *operands)
    check_out(op, out, getattr(out, "shape", ()), result.dtype, casting)
    require_broadcast_to(op, result.shape, out.shape)
    if type(out) is Array:
        out[...] = result if mask is None else apply(OPERATIONS["where"], mask, result, out)
    else:
        download_into(out, result, mask)
    return out


def _new(row: Operation, operands: Sequence[Any], others: Sequence[Any], order: str) -> Array:
    """The result as a new array, broadcast with the mask and the other result."""
    result = apply(row, *operands)
    shape = broadcast(row.name, result.shape, *[x.shape for x in others if x is not None])
    if shape != result.shape:
        result = result._viewed(View.broadcast_to, shape).copy()
    return in_order(row.name, result, order)


def _apart(x: Any, out: object) -> Any:
    """An operand, copied if a write to `out` could change it."""
    if not isinstance(x, Array):
        return x
    # On the host, arrays with different contents can share memory too.
    is_shared = not x.device.is_gpu or (isinstance(out, Array) and x._contents is out._contents)
    return x.copy() if is_shared else x


def call(
    op: str,
    model: Any,
    choose: Chooser,
    given: Sequence[Any],
    outs: Sequence[Any],
    where: Any = True,
    casting: Casting = "same_kind",
    order: str | None = "K",
    dtype: DTypeLike | None = None,
    subok: bool = True,
    signature: Signature = None,
) -> tuple[Any, ...]:
    """The results, each in its element of `outs` unless that is None."""
    device = common_device(op, *given, *outs, where)
    operands: Sequence[Any] = [operand_of(op, x, device) for x in given]
    is_typed = dtype is not None or signature is not None
    if is_typed or casting not in ("same_kind", "unsafe"):
        operands = in_loop(op, model, device, operands, dtype, signature, casting)
    mask, order = mask_of(op, where, device), checked_order(op, order)
    if not any(type(x) is Array for x in operands):
        # Scalars alone would go to the default device.
        first = formula_of(choose(operands)[0][0], device, *map(dtype_or_weak, operands)).inputs[0]
        operands = [as_array(op, scalar_of(op, operands[0], first), device), *operands[1:]]
    rows, operands = choose(operands)
    if op == "reciprocal" and is_typed and operands[0].dtype.kind in "iu":
        rows = (WHOLE_RECIPROCAL,)
    if len(rows) > 1 and outs[0] is not None:
        # The first result may overwrite what the second is computed from.
        mask, *operands = [_apart(x, outs[0]) for x in (mask, *operands)]
    return tuple(
        [
            _new(row, operands, (mask, *outs), order)
            if out is None
            else write(row, device, operands, out, mask, casting)
            for row, out in zip(rows, outs, strict=True)
        ]
    )
