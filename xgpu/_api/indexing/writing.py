"""NumPy's functions that write into an array."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from xgpu._api.array import Array
from xgpu._api.checks import Casting, require_broadcast_to, require_kind, require_rank
from xgpu._api.creation.ranges import arange
from xgpu._api.indexing import advanced
from xgpu._api.manipulation.reshaping import flattened, reshape
from xgpu._api.manipulation.resizing import cycled, values_for
from xgpu._api.operands import as_array, common_device, converted
from xgpu._api.promotion import number_as
from xgpu._compiler.view import View
from xgpu._primitives.elementwise.maps import apart
from xgpu._runtime.dtypes import BOOL, INT32, INT64, NDArray

__all__ = ["copyto", "fill_diagonal", "place", "put", "putmask"]


def copyto(
    dst: Array | NDArray, src: ArrayLike, casting: Casting = "same_kind", where: ArrayLike = True
) -> None:
    """Write `src`, broadcast, into `dst`.

    Args:
        dst: An array. An ndarray is written too, by a download.
        casting: NumPy's rule for which conversions of `src` are allowed.
        where: A mask, also broadcast. Elements where it is False keep their values.
    """
    op = "copyto"
    if isinstance(dst, np.ndarray):
        given = [np.asarray(x) if isinstance(x, Array) else x for x in (src, where)]
        source, mask = [apart(dst, x) if isinstance(x, np.ndarray) else x for x in given]
        np.copyto(dst, source, casting, mask)
        return
    x = advanced.destination(op, dst)
    if type(src) is int or type(src) is float or type(src) is complex:
        src = number_as(op, src, x.dtype, casting)
    else:
        src = as_array(op, src, common_device(op, x, src))
        require_broadcast_to(op, src.shape, (1,) * (src.ndim - x.ndim) + x.shape)
        if not np.can_cast(src.dtype, x.dtype, casting):
            raise TypeError(
                f"{op}: cannot write {src.dtype} into {x.dtype} by the rule {casting!r}"
            )
    if where is True:
        x[...] = src
        return
    mask = as_array(op, where, x.device)
    if hasattr(where, "dtype"):
        require_kind(op, mask.dtype, "b")
    advanced.write_where(op, x, converted(op, mask, BOOL), src)


def _vector_for(op: str, x: Array, values: Any) -> Array:
    return flattened(op, values_for(op, x, values))


def put(a: Array, ind: Any, v: Any, mode: str = "raise") -> None:
    """Write the values `v` at the positions `ind` of the flattened `a`.

    `v` starts again if it is too short. Of repeated positions, the last wins. `mode` is as in
    `take`; an index that is refused leaves all of `a` as it was.

    >>> x = xp.arange(4)
    >>> xp.put(x, [0, 2], -1)
    >>> x.tolist()
    [-1, 1, -1, 3]
    """
    op = "put"
    x = advanced.destination(op, a)
    values = _vector_for(op, x, v)
    if x.size and not values.size:
        return
    indices = flattened(op, advanced.indices_by_mode(op, x, ind, 0, x.size, mode))
    if indices.size:
        source = values if values.size == 1 else cycled(values, indices.size)
        advanced.write_flat(op, x, indices, source)


def _mask_for(op: str, x: Array, mask: Any) -> Array:
    flags = converted(op, as_array(op, mask, common_device(op, x, mask)), BOOL)
    if flags.size != x.size:
        raise ValueError(f"{op}: a mask of shape {flags.shape} for an array of shape {x.shape}")
    return reshape(flags, x.shape)


def putmask(a: Array, /, mask: Any, values: Any) -> None:
    """Where `mask` holds, write to `a` the element of `values` at the same flat position.

    `mask` has the size of `a`, and `values` starts again if it is shorter. It is converted as in
    an assignment, where NumPy refuses an array that would lose precision.
    """
    op = "putmask"
    x = advanced.destination(op, a)
    flags, source = _mask_for(op, x, mask), _vector_for(op, x, values)
    if source.size:
        advanced.write_where(op, x, flags, reshape(cycled(source, x.size), x.shape))


def place(arr: Array, mask: Any, vals: Any) -> None:
    """Write `vals`, one after another, to the elements of `arr` where `mask` holds.

    `mask` has the size of `arr`, and `vals` starts again if there are too few. They are converted
    as in an assignment, where NumPy refuses an array that would lose precision.
    """
    op = "place"
    x = advanced.destination(op, arr)
    flags, source = _mask_for(op, x, mask), _vector_for(op, x, vals)
    if source.size > 1:
        counts = flags.cumsum(dtype=INT32 if max(x.size, source.size) < 2**31 else INT64)
        source = advanced.selected(op, source, 0, [reshape((counts - 1) % source.size, x.shape)])
    elif not source.size:
        if flags.any():
            raise ValueError(f"{op}: vals is empty, but the mask selects elements")
        return
    advanced.write_where(op, x, flags, source)


def fill_diagonal(a: Array, val: Any, wrap: bool = False) -> None:
    """Write `val` to the elements of `a` whose indices are all equal.

    `val` is a scalar, or values that start again if there are too few. With more than two axes,
    the extents must be equal. With `wrap`, the diagonal of a tall matrix starts again after a gap
    of one row.

    >>> x = xp.zeros((2, 3), dtype=xp.int32)
    >>> xp.fill_diagonal(x, 7)
    >>> x.tolist()
    [[7, 0, 0], [0, 7, 0]]
    """
    op = "fill_diagonal"
    x = advanced.destination(op, a)
    require_rank(op, x.shape, 2)
    if x.ndim > 2 and len(set(x.shape)) > 1:
        raise ValueError(f"{op}: the extents of shape {x.shape} must be equal")
    diagonal = x._viewed(View.restride, (min(x.shape),), (sum(x._layout.strides),))
    wraps = wrap and x.shape[0] > x.shape[1]
    if type(val) in (int, float) and x.dtype.kind in "fc" and not wraps:
        diagonal[...] = val
    elif not (values := _vector_for(op, x, val)).size:
        return
    elif wraps:
        indices = arange(0, x.size, x.shape[1] + 1, device=x.device)
        advanced.write_flat(op, x, indices, cycled(values, indices.size))
    else:
        diagonal[...] = cycled(values, diagonal.size)
