"""The searching functions that are not reductions."""

from typing import Any, Literal

import numpy as np

from xgpu._api.array import Array
from xgpu._api.checks import one_of, require_rank
from xgpu._api.dispatch import apply
from xgpu._api.operands import Scalar, as_array, as_arrays, compute
from xgpu._api.operations import OPERATIONS


def where(condition: Array, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`x1` where the condition holds, and `x2` elsewhere."""
    return apply(OPERATIONS["where"], condition, x1, x2)


def nonzero(x: Array, /) -> tuple[Array, ...]:
    """For each axis, the indices of the elements that are not zero, in C order."""
    x = as_array("nonzero", x)
    require_rank("nonzero", x.shape, 1)
    return compute("nonzero", None, np.nonzero, x)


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

    def host(table: Any, values: Any, order: Any = None) -> Any:
        return np.searchsorted(table, values, side, order)

    return compute(op, None, host, *as_arrays(op, x1, x2, *([] if sorter is None else [sorter])))
