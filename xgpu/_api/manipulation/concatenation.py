"""`concat` and `stack`, on which every other way to join arrays is built."""

from collections.abc import Sequence
from functools import lru_cache
from operator import attrgetter, sub
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from xgpu._api.array import Array
from xgpu._api.checks import Casting, normalize_axis, require_cast, require_rank_limit
from xgpu._api.manipulation.reshaping import c_order_copy, moveaxis, part, reshape
from xgpu._api.operands import (
    as_array,
    as_arrays,
    common_device,
    compute,
    converted,
    is_small_on_host,
)
from xgpu._api.outputs import check_out, into
from xgpu._api.promotion import dtype_or_weak, number_as, promote
from xgpu._compiler.view import MAX_RANK, View
from xgpu._engine.device_traces import trace_of
from xgpu._engine.devices import narrow
from xgpu._engine.host import allocated
from xgpu._engine.tasks import scalar_of
from xgpu._engine.tensors import Layout
from xgpu._primitives.index import joins
from xgpu._runtime.dtypes import DType, Shape, canonical_dtype

_layout_of = attrgetter("_layout")
_contents_and_layout = attrgetter("_contents", "_layout")


def in_common_dtype(op: str, values: Sequence[Any]) -> list[Array]:
    """Arrays of one dtype on one device. Python's numbers take the precision of the others."""
    device = common_device(op, *values)
    weak = (bool, int, float, complex)
    operands: list[Any] = [x if type(x) in weak else as_array(op, x, device) for x in values]
    dtype = promote(device, *set(map(dtype_or_weak, operands)))
    return [
        as_array(op, scalar_of(op, x, dtype), device)
        if type(x) in weak
        else converted(op, x, dtype)
        for x in operands
    ]


def parts_of(op: str, arrays: Sequence[ArrayLike]) -> list[Array]:
    if not hasattr(arrays, "__len__"):
        raise TypeError(f"{op}: expected a sequence of arrays, not a {type(arrays).__name__}")
    if len(arrays) == 0:
        raise ValueError(f"{op}: expected at least one array")
    is_plain = type(arrays) is list and {*map(type, arrays)} == {Array}
    if is_plain and len({*map(_layout_of, arrays)}) == 1:
        return arrays  # type: ignore[return-value]
    return as_arrays(op, *arrays)


def _outline(op: str, axis: int, stacks: bool, *parts: Layout) -> tuple[Shape, DType, int]:
    """The shape and dtype of what the parts make, and the checked axis."""
    first = parts[0].shape
    require_rank_limit(op, len(first) + stacks)
    axis = normalize_axis(op, axis, len(first) + stacks)
    before, after = first[:axis], first[axis + (not stacks) :]
    for x in parts:
        if stacks and x.shape != first:
            raise ValueError(f"{op}: shapes {first} and {x.shape} differ")
        if len(x.shape) != len(first) or (
            not stacks and (x.shape[:axis], x.shape[axis + 1 :]) != (before, after)
        ):
            raise ValueError(f"{op}: shapes {first} and {x.shape} differ off axis {axis}")
    length = len(parts) if stacks else sum([x.shape[axis] for x in parts])
    return (*before, length, *after), promote(parts[0].device, *{x.dtype for x in parts}), axis


_known_outline = lru_cache(maxsize=1024)(_outline)


def _as_one_view(parts: Sequence[Array]) -> Array | None:
    """The stack of parts that are evenly spaced in one array on a device, as its rows are."""
    first, layout = parts[0], parts[0]._layout
    if first._contents.on_host or not layout.shape or len(layout.shape) >= MAX_RANK:
        return None
    if len({*map(_contents_and_layout, parts)}) > 1:
        return None
    step, spare = divmod(parts[1]._offset - first._offset, layout.dtype.itemsize)
    starts = [x._offset if x._start is None else x._start for x in parts]
    if spare or len({*map(sub, starts[1:], starts)}) > 1:
        return None
    return first._viewed(View.restride, (len(parts), *layout.shape), (step, *layout.strides))


def _cast_parts(
    op: str, parts: list[Array], out: Array | None, dtype: DTypeLike | None, casting: Casting
) -> list[Array]:
    """The parts in the dtype that NumPy would give the result."""
    device = parts[0].device
    if out is not None:
        if dtype is not None:
            raise TypeError(f"{op}: give out or dtype, not both")
        check_out(op, out, np.shape(out), parts[0].dtype, "unsafe")
        dtype = out.dtype
    elif dtype is None:
        dtype = promote(device, *{x.dtype for x in parts})
    wanted = canonical_dtype(op, dtype)
    for x in parts:
        require_cast(op, x.dtype, wanted, casting)
    return [converted(op, x, narrow(device, wanted)) for x in parts]


def joined_along(
    op: str,
    arrays: Sequence[Any],
    axis: int,
    stacks: bool,
    out: Array | None,
    dtype: DTypeLike | None,
    casting: Casting,
) -> Array:
    """Arrays whose other extents agree, along one of their axes or a new one."""
    if out is not None or dtype is not None or casting != "same_kind":
        cast = _cast_parts(op, parts_of(op, arrays), out, dtype, casting)
        return into(op, out, joined_along(op, cast, axis, stacks, None, None, "same_kind"))
    are_arrays = type(arrays) in (list, tuple) and {*map(type, arrays)} == {Array}
    parts = arrays if are_arrays else parts_of(op, arrays)
    is_short = len(parts) <= joins.MAX_JOINED
    outline = _known_outline if is_short and type(axis) is int else _outline
    if not is_short and (whole := _as_one_view(parts)) is not None:
        shape, _, axis = _outline(op, axis, stacks, parts[0]._layout)
        shape = (*shape[:axis], shape[axis] * len(parts), *shape[axis + 1 :])
        return c_order_copy(op, moveaxis(whole, 0, axis), shape)
    shape, common, axis = outline(op, axis, stacks, *map(_layout_of, parts))
    if is_short or not parts[0].device.is_gpu or all(map(is_small_on_host, parts)):
        return compute(op, joins.join, shape, common, axis, stacks, *parts)
    device = common_device(op, *parts)
    result, start = Array._of(allocated(trace_of(device), shape, common), device), 0
    for index in range(0, len(parts), joins.MAX_JOINED):
        chunk = parts[index : index + joins.MAX_JOINED]
        stop = start + (len(chunk) if stacks else sum([x.shape[axis] for x in chunk]))
        compute(op, joins.join_into, part(result, axis, start, stop), axis, stacks, *chunk)
        start = stop
    return result


def _numbers_cast(
    op: str, values: Sequence[Any], dtype: DTypeLike | None, casting: Casting
) -> Sequence[ArrayLike]:
    """With Python's numbers in `dtype`, which is by default that of the arrays that they meet."""
    weak = (int, float, complex)
    if not any(type(x) in weak for x in values):
        return values
    device = common_device(op, *values)
    given: list[Any] = [x if type(x) in weak else as_array(op, x, device) for x in values]
    wanted = promote(device, *set(map(dtype_or_weak, given))) if dtype is None else dtype
    held = canonical_dtype(op, wanted)
    return [number_as(op, x, held, casting) if type(x) in weak else x for x in given]


def joined(
    op: str,
    arrays: Sequence[Any],
    axis: int | None,
    out: Array | None = None,
    dtype: DTypeLike | None = None,
    casting: Casting = "same_kind",
) -> Array:
    """`concat`, under the name `op`."""
    if axis is None:
        if isinstance(arrays, list | tuple):
            arrays = _numbers_cast(op, arrays, getattr(out, "dtype", dtype), casting)
        arrays, axis = [reshape(x, (-1,)) for x in parts_of(op, arrays)], 0
    return joined_along(op, arrays, axis, False, out, dtype, casting)


def concat(
    arrays: Sequence[ArrayLike],
    /,
    axis: int | None = 0,
    out: Array | None = None,
    *,
    dtype: DTypeLike | None = None,
    casting: Casting = "same_kind",
) -> Array:
    """A new array of the `arrays`, one after another along an axis that they have.

    Args:
        axis: Their other extents must agree. With None, they are flattened first.
        out: An array to write the result to, and to return.
        dtype: Of the result; by default, that of `out` or the arrays' common one.
        casting: NumPy's rule for which conversions to that dtype are allowed.

    >>> xp.concat([[1, 2], [3]]).tolist()
    [1, 2, 3]
    """
    return joined("concat", arrays, axis, out, dtype, casting)


def stack(
    arrays: Sequence[ArrayLike],
    axis: int = 0,
    out: Array | None = None,
    *,
    dtype: DTypeLike | None = None,
    casting: Casting = "same_kind",
) -> Array:
    """A new array of the `arrays`, which have one shape, along a new axis at position `axis`.

    `out`, `dtype` and `casting` are as in `concat`.

    >>> xp.stack([[1, 2], [3, 4]], axis=1).tolist()
    [[1, 3], [2, 4]]
    """
    return joined_along("stack", arrays, axis, True, out, dtype, casting)
