"""Between elements and their counts: `repeat` expands counts, and `bincount` collects them."""

import numpy as np
from numpy.typing import ArrayLike

from xgpu._api.array import Array
from xgpu._api.checks import normalize_axis, not_negative, require_kind, require_vector
from xgpu._api.indexing.facts import extremes_of
from xgpu._api.manipulation.reshaping import c_order_copy, reshape
from xgpu._api.operands import as_array, bounds_of, common_device, compute, converted
from xgpu._compiler.view import MAX_ELEMENTS, View
from xgpu._engine.devices import narrow
from xgpu._primitives.order import counts as kernels
from xgpu._runtime.dtypes import FLOAT64, INT64


def _repeat_each(x: Array, count: int, axis: int) -> Array:
    if count < 0:
        raise ValueError(f"repeat: repeats must not be negative, not {count}")
    before, after = x.shape[: axis + 1], x.shape[axis + 1 :]
    stretched = x._viewed(View.expand, axis + 1)._viewed(
        View.broadcast_to, (*before, count, *after)
    )
    return c_order_copy("repeat", stretched, (*before[:-1], before[-1] * count, *after))


def repeat(a: ArrayLike, repeats: ArrayLike, axis: int | None = None) -> Array:
    """Each element of `a` along `axis`, `repeats` times over; of the flattened array by default.

    `repeats` is one count, or one for each element, whose sum is then read from the device.

    >>> print(xp.repeat([4, 5], [2, 1]))
    [4 4 5]
    """
    op = "repeat"
    x = as_array(op, a, common_device(op, a, repeats))
    if axis is None or x.ndim == 0:
        x, axis = reshape(x, (-1,)), axis or 0
    along = normalize_axis(op, axis, x.ndim)
    if isinstance(repeats, int | float | np.integer):
        return _repeat_each(x, int(repeats), along)
    counts = as_array(op, repeats, x.device)
    if counts.dtype.kind == "f" and isinstance(repeats, list | tuple):
        # As in NumPy, Python's floats are truncated, and an array of floats is refused.
        counts = converted(op, counts, INT64)
    if counts.size:
        require_kind(op, counts.dtype, "biu")
    if counts.shape in ((), (1,)):
        return _repeat_each(x, int(reshape(counts, ())), along)
    if counts.shape != (x.shape[along],):
        raise ValueError(
            f"{op}: repeats of shape {counts.shape} do not match axis {along} of shape {x.shape}"
        )
    return compute(op, kernels.repeat, x, counts, along)


def _bin_count(x: Array, least: int) -> int:
    bounds = bounds_of(x)
    if not x.size or (bounds and bounds[0] >= 0 and bounds[1] < least):
        return least
    [(lowest, greatest)] = extremes_of("bincount", [x])
    if lowest < 0:
        raise ValueError(f"bincount: x must not be negative, not {lowest}")
    if greatest >= MAX_ELEMENTS and x.device.is_gpu:
        raise ValueError(f"bincount: x needs more than {MAX_ELEMENTS:,} bins")
    return max(least, greatest + 1)


def bincount(x: ArrayLike, /, weights: ArrayLike | None = None, minlength: int = 0) -> Array:
    """How often each integer from 0 occurs in the vector `x`, or the sum of its `weights`.

    The result is int64, or with weights the default float, and has at least `minlength` elements.
    It waits for the device, to learn the greatest integer, unless all are known to be below
    `minlength`, as those of `argmin` may be.

    >>> print(xp.bincount([0, 2, 2]))
    [1 0 2]
    """
    op = "bincount"
    x = as_array(op, x, common_device(op, x, weights))
    least = not_negative(op, "minlength", minlength)
    require_vector(op, "x", x.shape)
    if x.size:
        require_kind(op, x.dtype, "biu")
    if weights is None:
        return compute(op, kernels.bincount, x, _bin_count(x, least), None)
    terms = as_array(op, weights, x.device)
    require_kind(op, terms.dtype, "biuf")
    if terms.shape != x.shape:
        raise ValueError(f"{op}: weights of shape {terms.shape} do not match {x.shape}")
    terms = converted(op, terms, narrow(x.device, FLOAT64))
    return compute(op, kernels.bincount, x, _bin_count(x, least), terms)
