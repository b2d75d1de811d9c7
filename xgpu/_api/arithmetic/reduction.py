"""`reduce` and `accumulate`, for any elementwise function of two operands."""

from __future__ import annotations

from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np

from xgpu._api.arithmetic.calls import held_as
from xgpu._api.arithmetic.operations import OPERATIONS
from xgpu._api.arithmetic.operators import apply
from xgpu._api.array import Array
from xgpu._api.checks import Axes, normalize_axes, normalize_axis, require_broadcast_to
from xgpu._api.manipulation.reshaping import broadcast_to, moveaxis, permute_dims
from xgpu._api.operands import (
    as_array,
    as_scalar,
    common_device,
    compute,
    constant,
    converted,
    mask_of,
)
from xgpu._api.outputs import into
from xgpu._engine.pairs import ALONE
from xgpu._engine.tasks import scalar_of
from xgpu._primitives.order.scan import running
from xgpu._primitives.reduce.statistics import total
from xgpu._runtime.dtypes import DType, canonical_dtype

if TYPE_CHECKING:
    from xgpu._api.arithmetic.ufuncs import ufunc

_FOLD_KERNELS = {
    **{name: name for name in ("add", "multiply", "maximum", "minimum")},
    **{"logical_and": "minimum", "logical_or": "maximum"},
}
_SCAN_KERNELS = ("add", "multiply")
_IDEMPOTENT = ("maximum", "minimum", "fmax", "fmin")


def regroups(function: ufunc) -> bool:
    """Whether its operands can be taken in any order and any grouping."""
    return function.identity is not None or function.__name__ in (*_IDEMPOTENT, "lcm")


def where(condition: Array, a: Any, b: Any) -> Array:
    return apply(OPERATIONS["where"], condition, a, b)


def folded_operand(
    op: str, function: ufunc, array: Any, dtype: Any, out: Any, *others: Any
) -> tuple[Array, DType]:
    """The array, and the dtype in which NumPy folds it."""
    if (function.nin, function.nout) != (2, 1):
        raise ValueError(f"{op}: needs a function of two operands and one result")
    out = out[0] if type(out) is tuple and out else out
    x = as_array(op, array, common_device(op, array, out, *others))
    given, wanted = x.dtype, None if dtype is None else canonical_dtype(op, dtype)
    if wanted is None and hasattr(out, "dtype"):
        given = np.promote_types(given, out.dtype)
        wanted = given if function.__name__ in _SCAN_KERNELS else None
    try:
        found = function._numpy.reduce(
            np.ones(1, given if wanted is None else wanted), dtype=wanted
        ).dtype
    except TypeError as error:
        raise TypeError(f"{op}: {error}") from None
    return x, held_as(x.device, found, given, wanted)


def step(function: ufunc, so_far: Array, *value: Any) -> Array:
    return converted(function.__name__, function(so_far, *value), so_far.dtype)


def _as_tree(function: ufunc, x: Array) -> Array:
    """The fold along the first axis, which is not empty."""
    spares = []
    while len(x) > 1:
        half = len(x) // 2
        spares += [x[-1, ...]] * (len(x) % 2)
        x = function(x[:half], x[half : 2 * half])
    result = x[0, ...].copy()
    for spare in spares:
        result = function(result, spare)
    return result


def _in_turn(function: ufunc, result: Array, x: Array, mask: Array | None) -> Array:
    if function.__name__ == "subtract":
        terms = x if mask is None else where(mask, x, 0)
        return result - terms.sum(0, x.dtype)
    for index in range(len(x)):
        following = step(function, result, x[index, ...])
        result = following if mask is None else where(mask[index, ...], following, result)
    return result


def _lines(x: Array, axes: tuple[int, ...]) -> Array:
    """`x` with these axes merged into one, which comes first."""
    kept = [axis for axis in range(x.ndim) if axis not in axes]
    count = prod([x.shape[axis] for axis in axes])
    return permute_dims(x, (*axes, *kept)).reshape(count, *[x.shape[axis] for axis in kept])


def _identity(function: ufunc, dtype: DType) -> Any:
    return None if function.identity is None else np.asarray(function.identity).astype(dtype)[()]


def reduce(
    function: ufunc,
    array: Any,
    axis: Axes,
    dtype: Any,
    out: Any,
    keepdims: bool,
    initial: Any,
    chosen: Any,
) -> Array:
    op, name = f"{function.__name__}.reduce", function.__name__
    x, working = folded_operand(op, function, array, dtype, out, chosen, initial)
    axes = () if x.ndim == 0 and axis in (0, -1) else normalize_axes(op, axis, x.ndim)
    if len(axes) > 1 and not regroups(function):
        raise ValueError(f"{op}: the order of its operands matters, so it takes only one axis")
    kept = tuple([extent for a, extent in enumerate(x.shape) if a not in axes])
    is_empty = any(x.shape[a] == 0 for a in axes)

    identity = _identity(function, working)
    start: Any
    if isinstance(initial, Array):
        start = converted(op, initial, working)
    else:
        start = identity if initial is ALONE else initial
        start = None if start is None else scalar_of(op, start, working)
    mask = mask_of(op, chosen, x.device)
    if start is None and (is_empty or mask is not None):
        cause = "has no elements to reduce" if is_empty else "is masked"
        raise ValueError(f"{op}: shape {x.shape} {cause}, so it needs an initial value")
    if mask is not None:
        require_broadcast_to(op, mask.shape, x.shape)

    if is_empty or not regroups(function):
        lines = _lines(converted(op, x, working), axes)
        if start is None:
            start, lines = lines[0, ...], lines[1:]
        result = broadcast_to(as_array(op, start, x.device), kept).copy()
        masks = None if mask is None else _lines(broadcast_to(mask, x.shape), axes)
        result = _in_turn(function, result, lines, masks)
    else:
        if mask is not None:
            if identity is None and name not in _IDEMPOTENT:
                identity = working.type(1)
            x = where(mask, converted(op, x, working), start if identity is None else identity)
        if name in _FOLD_KERNELS:
            result = compute(op, total, x, axes, False, _FOLD_KERNELS[name], working)
        else:
            result = _as_tree(function, _lines(converted(op, x, working), axes))
        if start is not None and (initial is not ALONE or name not in _FOLD_KERNELS):
            result = function(start, result)
    if keepdims:
        result = result.reshape([1 if a in axes else n for a, n in enumerate(x.shape)])
    return into(op, out, as_scalar(result), "unsafe")


def _scan_into(function: ufunc, x: Array, out: Array) -> None:
    """Along the first axis: the running results of the pairs give every other element."""
    out[:1] = x[:1]
    if len(x) > 1:
        _scan_into(function, function(x[:-1:2], x[1::2]), out[1::2])
        function(out[1:-1:2], x[2::2], out=out[2::2])


def accumulate(function: ufunc, array: Any, axis: int, dtype: Any, out: Any) -> Array:
    op, name = f"{function.__name__}.accumulate", function.__name__
    x, working = folded_operand(op, function, array, dtype, out)
    if x.ndim == 0:
        raise TypeError(f"{op}: a 0-d array has no axis to accumulate along")
    axis = normalize_axis(op, 0 if axis is None and x.ndim == 1 else axis, x.ndim)
    if function.__name__ == "subtract":
        terms = -converted(op, x, working)
        first = (*[slice(None)] * axis, slice(1))
        x, terms[first], name = terms, x[first], "add"
    if name in _SCAN_KERNELS:
        return into(op, out, compute(op, running, x, name, axis, working, False), "unsafe")
    result = constant(x.device, working.type(0), x.shape, op)
    lines, results = moveaxis(converted(op, x, working), axis, 0), moveaxis(result, axis, 0)
    if regroups(function):
        _scan_into(function, lines, results)
    elif len(lines):
        results[0] = so_far = lines[0, ...]
        for index in range(1, len(lines)):
            results[index] = so_far = step(function, so_far, lines[index, ...])
    return into(op, out, result, "unsafe")
