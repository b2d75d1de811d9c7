"""Views made by choosing strides, and questions about the memory that views cover."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from xgpu._api.array import Array
from xgpu._api.checks import Axes, integers, normalize_axis, normalize_shape, require_rank_limit
from xgpu._api.layouts import is_one_to_one
from xgpu._api.operands import as_array, unless_scalar
from xgpu._compiler.view import View, contiguous_strides
from xgpu._engine.host import values_of
from xgpu._engine.tensors import window


def sliding_window_view(
    x: ArrayLike,
    window_shape: int | Sequence[int],
    axis: Axes = None,
    *,
    subok: bool = False,
    writeable: bool = True,
) -> Array:
    """A view of every window of `x`, with the windows' own axes last.

    Args:
        window_shape: The extent of a window along each of the axes `axis`, by default all.
        subok: Has no effect.
        writeable: False makes the view read-only. Unlike NumPy's, it always is if the windows
            overlap, and by default only then.

    >>> xp.lib.stride_tricks.sliding_window_view(xp.arange(4), 3).tolist()
    [[0, 1, 2], [1, 2, 3]]
    """
    op = "sliding_window_view"
    x, extents = as_array(op, x), normalize_shape(op, window_shape)
    given = range(x.ndim) if axis is None else integers(op, "axis", axis)
    axes = [normalize_axis(op, one, x.ndim) for one in given]
    if len(axes) != len(extents):
        raise ValueError(f"{op}: a window of shape {extents} does not match axes {tuple(axes)}")
    require_rank_limit(op, x.ndim + len(extents))
    shape, strides = list(x.shape), x._view.strides
    for slid, extent in zip(axes, extents, strict=True):
        if extent > shape[slid]:
            raise ValueError(f"{op}: a window of shape {extents} does not fit in {x.shape}")
        shape[slid] -= extent - 1
    steps = (*strides, *[strides[a] for a in axes])
    view = unless_scalar(x)._viewed(View.restride, (*shape, *extents), steps)
    if not writeable or view.size > x.size:
        view.flags.writeable = False
    return view


def as_strided(
    x: ArrayLike,
    shape: Sequence[int] | None = None,
    strides: Sequence[int] | None = None,
    subok: bool = False,
    writeable: bool = True,
    *,
    check_bounds: bool | None = None,
) -> Array:
    """A view that starts at the first element of `x`, with any `shape` and `strides`, in bytes.

    Unlike NumPy's, it must stay within the memory that `x` is part of whatever `check_bounds` is,
    its strides must be whole elements, and it is read-only if they overlap or interleave.
    `writeable=False` makes any view read-only. `subok` has no effect.
    """
    op = "as_strided"
    x = unless_scalar(as_array(op, x))
    extents = x.shape if shape is None else normalize_shape(op, shape)
    if strides is None:
        steps = contiguous_strides(extents) if x._view.is_contiguous else x._view.strides
    else:
        in_bytes = integers(op, "each stride", strides)
        if any(stride % x.itemsize for stride in in_bytes):
            raise ValueError(f"{op}: strides {in_bytes} are not whole elements of {x.dtype}")
        steps = tuple([stride // x.itemsize for stride in in_bytes])
    if len(steps) != len(extents):
        raise ValueError(f"{op}: {len(steps)} strides do not match shape {extents}")
    # A stride that is never taken may be too large for a kernel's parameters.
    used = [s if n > 1 and 0 not in extents else 0 for n, s in zip(extents, steps, strict=True)]
    view = x._viewed(View.restride, extents, tuple(used))
    start, stop = view._view.byte_span()
    if start < 0 or stop > x._contents.nbytes:
        raise ValueError(
            f"{op}: out of bounds: the view covers bytes {start} to {stop} "
            f"of an array of {x._contents.nbytes}"
        )
    # Threads that write to one element would race.
    if not writeable or (view.size and not is_one_to_one(view)):
        view.flags.writeable = False
    return view


def _stand_ins(*arrays: Any) -> list[Any]:
    """Ndarrays that overlap as the arrays do. Memory that is never touched takes only addresses."""
    memories: dict[int, Any] = {}

    def stand_in(x: Array) -> Any:
        x._make_addressable()
        contents = x._contents
        if not x.device.is_gpu:
            return values_of(x)
        memory = memories.setdefault(id(contents), np.empty(contents.nbytes, np.uint8))
        return window(x._layout, memory, x._offset)

    return [stand_in(x) if isinstance(x, Array) else x for x in arrays]


def shares_memory(a: ArrayLike, b: Any, /, max_work: Any = -1) -> bool:
    """Whether `a` and `b` have an element in common. No value is read.

    `max_work` limits the search as in NumPy, where -1 is no limit.
    """
    first, second = _stand_ins(a, b)
    return np.shares_memory(first, second, max_work)


def may_share_memory(a: ArrayLike, b: Any, /, max_work: Any = 0) -> bool:
    """Whether the stretches of memory that `a` and `b` span overlap. No value is read.

    With `max_work`, as in `shares_memory`, fewer pairs that share nothing give True.
    """
    first, second = _stand_ins(a, b)
    return np.may_share_memory(first, second, max_work)
