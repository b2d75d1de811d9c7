"""Medians and quantiles, as NumPy defines them."""

from functools import lru_cache
from math import nan, prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from xgpu._api.arithmetic import elementwise
from xgpu._api.array import Array
from xgpu._api.checks import Axes, normalize_axes, one_of, require_broadcast_to, require_kind
from xgpu._api.manipulation.reshaping import broadcast_to, expand_dims, permute_dims, reshape
from xgpu._api.operands import as_0d, as_array, as_scalar, common_device, compute, converted
from xgpu._api.ordering import searching, sorting
from xgpu._api.outputs import Out, into
from xgpu._api.promotion import floating, widest_float
from xgpu._api.statistics import reductions
from xgpu._api.statistics.averages import aligned_weights
from xgpu._api.statistics.cumulative import cumulative_sum
from xgpu._api.statistics.options import filled
from xgpu._compiler.view import View
from xgpu._engine.devices import narrow
from xgpu._primitives.index.selection import select_along
from xgpu._primitives.order import quantile as kernels
from xgpu._runtime.dtypes import FLOAT64, INT32, DType, Shape

__all__ = ["median", "nanmedian", "nanpercentile", "nanquantile", "percentile", "quantile"]

_MAX_SCALAR_LEVELS = 7


def _spread_into(op: str, out: Out, result: Array, casting: str = "unsafe") -> Array:
    """As in NumPy, `out` may have any shape that the result broadcasts to."""
    if isinstance(out, Array | np.ndarray) and out.shape != result.shape:
        require_broadcast_to(f"{op}: out", result.shape, out.shape)
        result = broadcast_to(result, out.shape)
    return into(op, out, result, casting)


def _median(op: str, a: Any, axis: Axes, out: Any, keepdims: bool) -> Array:
    x = as_array(op, a)
    axes, dtype = normalize_axes(op, axis, x.ndim), floating(x.device, x.dtype)
    result: Array = compute(op, kernels.median, x, axes, dtype, op == "nanmedian")
    result = as_0d(expand_dims(result, axes)) if keepdims else result
    return into(op, out, result, "unsafe") if op == "median" else _spread_into(op, out, result)


def median(
    a: ArrayLike,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Array:
    """The middle element of `a` over `axis`, or the mean of the two, in a floating dtype.

    It is NaN if there is one, or no element. `axis`, `out` and `keepdims` are as in `sum`. Unlike
    in NumPy, `a` is left alone even with `overwrite_input`.

    >>> print(xp.median([7, 1, 2, 4]))
    3.0
    """
    return _median("median", a, axis, out, keepdims)


def nanmedian(
    a: ArrayLike,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Array:
    """`median` of the elements that are not NaN; NaN if there is none, without NumPy's warning."""
    return _median("nanmedian", a, axis, out, keepdims)


def _lines(x: Array, axes: Shape) -> Array:
    """A matrix with a row for each result."""
    kept = [axis for axis in range(x.ndim) if axis not in axes]
    shape = [prod(x.shape[axis] for axis in group) for group in (kept, axes)]
    return reshape(permute_dims(x, (*kept, *axes)), tuple(shape))


def _at(op: str, lines: Array, ranks: Array) -> Array:
    """From each line, the elements at a row of ranks; at the last, for a rank beyond it."""
    indices = elementwise.minimum(converted(op, ranks, INT32), lines.shape[1] - 1)
    return compute(op, select_along, lines, indices, 1)


def _of_numbers(op: str, lines: Array, q: Any, method: str, dtype: DType) -> Array:
    """The quantiles of each line without its NaN, whose count only the device knows."""
    lines = sorting.sort(lines, axis=1)
    working = narrow(lines.device, kernels.rank_dtype(q, method, lines.shape[1]))
    # A line of nothing but NaN gives its first element.
    count = elementwise.maximum(reductions.count_nonzero(lines == lines, 1, keepdims=True), 1)
    count = converted(op, count, working)
    rank: Any = kernels.METHODS[method](
        count, as_array(op, np.ravel(q).astype(working), lines.device)
    )
    rank = elementwise.minimum(elementwise.maximum(rank, 0), count - 1)
    near = elementwise.floor(rank + 0.5)
    result = _at(op, lines, near)
    if not kernels.interpolates(method, dtype):
        return result
    far = filled(near - 1, near > rank, elementwise.minimum(near + 1, count - 1))
    return kernels.between(result, _at(op, lines, far), converted(op, abs(rank - near), dtype))


def _weighted(op: str, lines: Array, weights: Array, q: Any, skip_nan: bool) -> Array:
    """The first element of each sorted line at which the share of the weight reaches each level."""
    weights = converted(op, weights, widest_float(lines.device))
    total = reductions.sum(weights, 1)
    if not reductions.all(weights >= 0) & reductions.all((total > 0) & (total < np.inf)):
        raise ValueError(f"{op}: weights must be finite, not negative, and not all zero")
    order = sorting.argsort(lines, axis=1)
    lines, weights = _at(op, lines, order), _at(op, weights, order)
    sums = cumulative_sum(filled(weights, lines == lines, 0) if skip_nan else weights, axis=1)
    # Below every level, so that elements of no weight do not start a line.
    shares = filled(sums / sums[:, -1:], sums > 0, -1)
    levels = np.ravel(q)
    if levels.dtype.kind == "f":
        # Rounded as the levels were, so that a share of 0.3 reaches a float32 0.3.
        shares = converted(op, shares, narrow(lines.device, levels.dtype))
    wanted = as_array(op, levels.astype(shares.dtype), lines.device)
    if len(lines) == 1:
        ranks = searching.searchsorted(shares[0], wanted)[None]
    else:
        ranks = reductions.count_nonzero(shares[:, None, :] < wanted[:, None], 2)
    result, last = _at(op, lines, ranks), lines[:, -1:]
    return result if skip_nan or lines.dtype.kind != "f" else filled(result, last == last, nan)


def _levels(op: str, q: Any) -> Any:
    """Fractions on the host. A Python number stays one, since it does not widen the result."""
    whole = 100 if op.endswith("percentile") else 1
    if type(q) not in (int, float):
        q = np.asarray(q)
        require_kind(op, q.dtype, "biuf")
    is_inside = (q >= 0) & (q <= whole)
    if is_inside is not True and not np.all(is_inside):
        raise ValueError(f"{op}: q must lie between 0 and {whole}, not {q}")
    return q if whole == 1 else q / whole


@lru_cache(maxsize=256, typed=True)
def _result_dtype(dtype: DType, levels: Any, method: Any) -> DType:
    """NumPy's, for levels of a dtype or of one of Python's types."""
    q = levels() if type(levels) is type else np.zeros(1, levels)
    return np.quantile(np.zeros(1, dtype), q, method=method).dtype


@lru_cache(maxsize=256, typed=True)
def _as_scalars(levels: Any, kind: Any, method: str, count: int, dtype: DType) -> tuple[Any, ...]:
    """The elements of `neighbours`, for levels of a dtype or of one of Python's types."""
    q = np.array(levels, FLOAT64 if type(kind) is type else kind)
    tables = kernels.neighbours(q, method, count, dtype)
    return tuple([scalar for table in tables if table is not None for scalar in table.flat])


def _quantile(
    op: str, a: Any, q: Any, axis: Axes, out: Any, method: Any, keepdims: bool, weights: Any
) -> Array:
    x = as_array(op, a, common_device(op, a, q, weights))
    one_of(op, "method", method, list(kernels.METHODS))
    require_kind(op, x.dtype, "biuf")
    if weights is not None and method != "inverted_cdf":
        raise ValueError(f"{op}: weights need the method 'inverted_cdf', not {method!r}")
    axes, q = normalize_axes(op, axis, x.ndim), _levels(op, q)
    levels, skip_nan = np.asarray(q, np.float64), op.startswith("nan")
    shape = levels.shape + tuple(n for axis, n in enumerate(x.shape) if axis not in axes)
    kind: Any = type(q) if type(q) in (int, float) else q.dtype
    try:
        dtype = narrow(x.device, _result_dtype(x.dtype, kind, method))
    except TypeError:
        raise TypeError(f"{op}: the method {method!r} cannot interpolate {x.dtype}") from None
    count = prod(x.shape[axis] for axis in axes)
    if count == 0:
        if not skip_nan:
            raise ValueError(f"{op}: shape {x.shape} has no elements along axis {axis}")
        result = reductions.mean(x, axes)
        result = result._viewed(View.broadcast_to, shape).copy()
    elif weights is not None:
        weights = _lines(aligned_weights(op, x, weights, axis), axes)
        result = reshape(_weighted(op, _lines(x, axes), weights, q, skip_nan).T, shape)
    elif skip_nan and x.dtype.kind == "f":
        result = reshape(_of_numbers(op, _lines(x, axes), q, method, dtype).T, shape)
    elif 0 < levels.size <= _MAX_SCALAR_LEVELS and count < 1 << 31:
        scalars = _as_scalars(tuple(levels.ravel().tolist()), kind, method, count, dtype)
        result = compute(op, kernels.at_levels, x, axes, levels.shape, *scalars)
    else:
        tables = [t for t in kernels.neighbours(q, method, count, dtype) if t is not None]
        result = compute(
            op, kernels.at_ranks, x, axes, *[as_array(op, t, x.device) for t in tables]
        )
    if weights is None:
        as_scalar(result)
    if keepdims:
        result = as_0d(expand_dims(result, tuple(levels.ndim + axis for axis in axes)))
    is_strict = kernels.interpolates(method, dtype) and not skip_nan
    return _spread_into(op, out, result, "same_kind" if is_strict else "unsafe")


def quantile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
) -> Array:
    """The quantiles `q`, from 0 to 1, of `a` over `axis`. The axes of `q` come first in the result.

    `method` is any of NumPy's thirteen rules for a rank between two elements, such as "linear",
    "lower" or "inverted_cdf". Only the last takes `weights`, shaped as `a` or as its axes `axis`.
    A line with NaN gives NaN. The other arguments are `median`'s. `q` is read on the host.

    A quantile that falls on an element is that element, and one between a number and an infinity
    is that infinity. NumPy gives NaN for some of these.

    >>> print(xp.quantile([1, 2, 3, 4, 5], [0.25, 0.5]))
    [2. 3.]
    """
    return _quantile("quantile", a, q, axis, out, method, keepdims, weights)


def percentile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
) -> Array:
    """`quantile`, with its arguments, but with `q` from 0 to 100.

    >>> print(xp.percentile([1, 2, 3, 4, 5], 75))
    4.0
    """
    return _quantile("percentile", a, q, axis, out, method, keepdims, weights)


def nanquantile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
) -> Array:
    """`quantile` of the elements that are not NaN; NaN if there is none, with no warning.

    On a device without float64, the ranks are found in float32.
    """
    return _quantile("nanquantile", a, q, axis, out, method, keepdims, weights)


def nanpercentile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
) -> Array:
    """`nanquantile`, with its arguments, but with `q` from 0 to 100."""
    return _quantile("nanpercentile", a, q, axis, out, method, keepdims, weights)
