"""NumPy's `order=`: how an array's elements lie in memory."""

from functools import lru_cache
from typing import Any

from xgpu._api.array import Array
from xgpu._api.checks import one_of
from xgpu._api.operands import as_0d, bounded_like, compute
from xgpu._compiler.view import View, memory_order
from xgpu._engine.primitive import c_order_copy
from xgpu._engine.tensors import Layout
from xgpu._runtime.dtypes import DType


@lru_cache(maxsize=1024)
def _is_dense(layout: Layout, order: str) -> bool:
    step = 1 if order == "C" else -1
    view = View(None, layout.dtype, layout.shape[::step], layout.strides[::step])
    return not layout.size or view.is_contiguous


def is_contiguous(x: Array, order: str = "C") -> bool:
    """Whether the elements lie side by side in "C" or in "F" order."""
    return _is_dense(x._layout, order)


def is_one_to_one(x: Array) -> bool:
    """Whether each element certainly has memory of its own."""
    reach = 0
    for stride, extent in sorted(zip(map(abs, x._layout.strides), x.shape, strict=True)):
        if extent > 1 and stride <= reach:
            return False
        reach += stride * max(0, extent - 1)
    return True


def checked_order(op: str, order: Any, default: str = "K", choices: str = "CFAK") -> str:
    letter = default if order is None else order.upper() if isinstance(order, str) else order
    one_of(op, "order", letter, tuple(choices))
    return letter


def axes_in_memory(x: Array, order: str) -> list[int]:
    """The axes, slowest first, of a new array like `x`."""
    axes = list(range(x.ndim))
    if order == "C" or (order != "F" and is_contiguous(x)):
        return axes
    if order == "F" or is_contiguous(x, "F"):
        return axes[::-1]
    return axes if order == "A" else memory_order(x._layout.strides, axes)


def with_axes_restored(x: Array, axes: list[int]) -> Array:
    """The view whose axis `axes[i]` is axis `i` of `x`."""
    if axes == sorted(axes):
        return x
    return x._viewed(View.permute, tuple(map(axes.index, range(len(axes)))))


def copy_in_order(op: str, x: Array, order: str, dtype: DType | None = None) -> Array:
    axes = axes_in_memory(x, order)
    lying = x if axes == sorted(axes) else x._viewed(View.permute, tuple(axes))
    copied = compute(op, c_order_copy, lying, x.dtype if dtype is None else dtype)
    if not axes and not x._layout.is_scalar:
        as_0d(copied)
    return with_axes_restored(bounded_like(copied, x), axes)


def is_in_order(x: Array, order: str) -> bool:
    return order in "AK" or is_contiguous(x, order)


def in_order(op: str, x: Array, order: str) -> Array:
    """`x` itself if it lies in that order already, or else a copy that does."""
    return x if is_in_order(x, order) else copy_in_order(op, x, order)


def ordered_like(op: str, result: Array, x: Array) -> Array:
    """`result`, in Fortran's order if that is the order of `x`."""
    by_columns = x.ndim > 1 and not is_contiguous(x) and is_contiguous(x, "F")
    return in_order(op, result, "F") if by_columns else result
