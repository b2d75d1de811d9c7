"""The searching functions that are not reductions."""

import numpy as np

from xgpu._api.array import Array
from xgpu._api.checks import require_rank
from xgpu._api.dispatch import apply
from xgpu._api.operands import Scalar, as_array, compute
from xgpu._api.operations import OPERATIONS


def where(condition: Array, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
    """`x1` where the condition holds, and `x2` elsewhere."""
    return apply(OPERATIONS["where"], condition, x1, x2)


def nonzero(x: Array, /) -> tuple[Array, ...]:
    """For each axis, the indices of the elements that are not zero, in C order."""
    x = as_array("nonzero", x)
    require_rank("nonzero", x.shape, 1)
    return compute("nonzero", None, np.nonzero, x)
