"""Factors a very large stack of matrices a part at a time."""

from collections.abc import Callable
from typing import Any

from xgpu._compiler.splitting import runs
from xgpu._compiler.view import View
from xgpu._primitives.elementwise.maps import write

# A workspace may be many times its matrices, and must stay within the limit on elements.
_MAX_PART_ELEMENTS = 1 << 26


def in_parts(kernel: Callable[..., Any], a: View, *others: View, growth: int = 1) -> Any:
    """`kernel(a, *others)`: a view, or a tuple of them, with the batch axes of its operands.

    It is given the pages of `a` in C order, so few at a time that `growth` times their size fits
    one buffer.
    """
    segment = a.target.segment_bytes
    element_bytes = max(growth * a.dtype.itemsize, segment // _MAX_PART_ELEMENTS)
    if a.size * element_bytes <= segment or max(a.shape[:-2], default=1) == 1:
        return kernel(a, *others)
    # Counted from the end, the axis is the same in every operand.
    axis = next(axis for axis in range(-a.ndim, -2) if a.shape[axis] > 1)
    extent, position = a.shape[axis], max(x.ndim for x in (a, *others)) + axis
    wholes: list[View] = []
    for start, stop in runs(a.target, extent, a.size // extent * element_bytes):
        parts = [
            x.slice(axis, start, stop) if x.ndim >= -axis and x.shape[axis] > 1 else x
            for x in (a, *others)
        ]
        result = in_parts(kernel, *parts, growth=growth)
        results = [result] if isinstance(result, View) else result
        wholes = wholes or [
            View.empty(a.target, (*x.shape[:position], extent, *x.shape[position + 1 :]), x.dtype)
            for x in results
        ]
        for whole, x in zip(wholes, results, strict=True):
            write(whole.slice(position, start, stop), x)
    return wholes[0] if isinstance(result, View) else tuple(wholes)
