"""Factors a very large stack of matrices a part at a time."""

from collections.abc import Callable
from typing import Any

from xgpu._compiler.map import assign
from xgpu._compiler.view import View

# A workspace may be many times its matrices, and must stay within the limit on elements.
_MAX_PART_ELEMENTS = 1 << 26


def in_parts(kernel: Callable[..., Any], a: View, *others: View) -> Any:
    """`kernel(a, *others)`: a view, or a tuple of them, with the batch axes of its operands.

    It is given the pages of `a` in C order, at most one buffer's worth at a time.
    """
    most = min(_MAX_PART_ELEMENTS, a.gpu.pool.segment_bytes // a.dtype.itemsize)
    if a.size <= most or max(a.shape[:-2], default=1) == 1:
        return kernel(a, *others)
    # Counted from the end, the axis is the same in every operand.
    axis = next(axis for axis in range(-a.ndim, -2) if a.shape[axis] > 1)
    extent, position = a.shape[axis], max(x.ndim for x in (a, *others)) + axis
    step = max(1, most // (a.size // extent))
    wholes: list[View] = []
    for start in range(0, extent, step):
        parts = [
            x.slice(axis, start, start + step) if x.ndim >= -axis and x.shape[axis] > 1 else x
            for x in (a, *others)
        ]
        result = in_parts(kernel, *parts)
        results = [result] if isinstance(result, View) else result
        wholes = wholes or [
            View.empty(a.gpu, (*x.shape[:position], extent, *x.shape[position + 1 :]), x.dtype)
            for x in results
        ]
        for whole, x in zip(wholes, results, strict=True):
            assign(whole.slice(position, start, start + step), x)
    return wholes[0] if isinstance(result, View) else tuple(wholes)
