"""Running sums and products, and the differences that undo a running sum."""

from typing import Any

from xgpu._api.arithmetic.operations import OPERATIONS
from xgpu._api.arithmetic.operators import apply
from xgpu._api.array import Array
from xgpu._api.checks import integer, normalize_axis, require_rank
from xgpu._api.operands import as_array, common_device, compute, converted
from xgpu._api.shaping.manipulation import broadcast_to, concat
from xgpu._api.statistics.reductions import accumulator_dtype
from xgpu._primitives.order.scan import running
from xgpu._runtime.dtypes import BOOL, DType


def _accumulate(
    op: str, operation: str, x: Array, axis: int | None, dtype: DType | None, initial: bool
) -> Array:
    x = as_array(op, x)
    if x.ndim == 0:
        x = x._viewing(x._view.expand(0))
    if axis is None and x.ndim > 1:
        raise ValueError(f"{op}: an array of shape {x.shape} needs an axis")
    along = normalize_axis(op, 0 if axis is None else axis, x.ndim)
    wide = accumulator_dtype(op, x, dtype)
    return compute(op, running, x, operation, along, wide, bool(initial))


def cumulative_sum(
    x: Array,
    /,
    *,
    axis: int | None = None,
    dtype: DType | None = None,
    include_initial: bool = False,
) -> Array:
    """The running sum along an axis, added as a tree so that rounding errors stay small."""
    return _accumulate("cumulative_sum", "add", x, axis, dtype, include_initial)


def cumulative_prod(
    x: Array,
    /,
    *,
    axis: int | None = None,
    dtype: DType | None = None,
    include_initial: bool = False,
) -> Array:
    """The running product along an axis."""
    return _accumulate("cumulative_prod", "multiply", x, axis, dtype, include_initial)


def _edge(name: str, value: Any, x: Array, axis: int) -> Array:
    """What `diff` joins to one end of `x`. A scalar stands for one element of each line."""
    edge = as_array("diff", value, common_device("diff", x, value))
    shape = (*x.shape[:axis], 1, *x.shape[axis + 1 :])
    if edge.ndim == 0:
        return broadcast_to(edge, shape)
    if edge.ndim != x.ndim or (*edge.shape[:axis], 1, *edge.shape[axis + 1 :]) != shape:
        raise ValueError(f"diff: {name} of shape {edge.shape} and {x.shape} differ off axis {axis}")
    return edge


def diff(
    x: Array,
    /,
    *,
    axis: int = -1,
    n: int = 1,
    prepend: Array | None = None,
    append: Array | None = None,
) -> Array:
    """The `n`-th forward difference along an axis. Booleans differ where they are not equal."""
    x = as_array("diff", x, common_device("diff", x, prepend, append))
    require_rank("diff", x.shape, 1)
    axis, order = normalize_axis("diff", axis, x.ndim), integer("diff", "n", n)
    if order < 0:
        raise ValueError(f"diff: n must not be negative, not {order}")
    before = [] if prepend is None else [_edge("prepend", prepend, x, axis)]
    after = [] if append is None else [_edge("append", append, x, axis)]
    result = concat([*before, x, *after], axis=axis) if before or after else x
    operation = OPERATIONS["not_equal" if result.dtype == BOOL else "subtract"]
    for _ in range(min(order, result.shape[axis])):
        later, earlier = result._view.slice(axis, 1, None), result._view.slice(axis, 0, -1)
        result = apply(operation, x._viewing(later), x._viewing(earlier))
    return converted("diff", result, result.dtype, copy=result is x)
