"""The searching functions that are not reductions."""

from typing import Any, Literal

import numpy as np

from xgpu._api.arithmetic.operations import OPERATIONS
from xgpu._api.arithmetic.operators import apply
from xgpu._api.array import Array
from xgpu._api.checks import one_of, require_kind, require_rank
from xgpu._api.operands import (
    Scalar,
    as_array,
    bounded,
    bounded_like,
    common_device,
    compute,
    promoted,
)
from xgpu._api.promotion import dtype_or_weak, promote
from xgpu._engine.tasks import scalar_of
from xgpu._primitives.index import compact
from xgpu._primitives.order import search


def where(condition: Array, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`x1` where the condition holds, and `x2` elsewhere."""
    return apply(OPERATIONS["where"], condition, x1, x2)


def nonzero(x: Array, /) -> tuple[Array, ...]:
    """For each axis, the indices of the elements that are not zero, in C order."""
    x = as_array("nonzero", x)
    require_rank("nonzero", x.shape, 1)
    found = compute("nonzero", compact.nonzero, x)
    return tuple(
        [bounded(along, 0, extent - 1) for along, extent in zip(found, x.shape, strict=True)]
    )


def masked(op: str, x: Array, first: int, mask: Array) -> Array:
    """What a bool mask selects from as many axes of `x`, starting at `first`."""
    return bounded_like(compute(op, compact.masked, x, first, mask), x)


def comparable(op: str, x1: Any, x2: Any) -> list[Array]:
    """Two arrays on one device. A Python scalar takes the dtype of the other, if it fits."""
    device = common_device(op, x1, x2)

    def array_of(value: Any, other: Any) -> Array:
        if type(value) in (bool, int, float, complex) and isinstance(other, Array):
            dtype = promote(device, other.dtype, dtype_or_weak(value))
            if dtype.kind not in "iu" or np.iinfo(dtype).min <= value <= np.iinfo(dtype).max:
                value = scalar_of(op, value, dtype)
        return as_array(op, value, device)

    return [array_of(x1, x2), array_of(x2, x1)]


def _in_order(op: str, x: Array, sorter: Any) -> Array:
    order = as_array(op, sorter, common_device(op, x, sorter))
    require_kind(op, order.dtype, "iu")
    if order.shape != x.shape:
        raise ValueError(f"{op}: sorter of shape {order.shape} does not match {x.shape}")
    try:
        return x[order]
    except IndexError:
        raise ValueError(f"{op}: sorter holds an index outside shape {x.shape}") from None


def searchsorted(
    x1: Array,
    x2: Array | int | float,
    /,
    *,
    side: Literal["left", "right"] = "left",
    sorter: Array | None = None,
) -> Array:
    """Where each element of `x2` would go in the ascending `x1`: before its equals, or after."""
    op = "searchsorted"
    one_of(op, "side", side, ("left", "right"))
    table, values = promoted(op, *comparable(op, x1, x2))
    if table.ndim != 1:
        raise ValueError(f"{op}: x1 must have one dimension, not shape {table.shape}")
    ascending = table if sorter is None else _in_order(op, table, sorter)
    return bounded(compute(op, search.insertion_points, ascending, values, side), 0, table.size)
