"""Calculus on samples: differences, derivatives, integrals and unwrapped phases."""

from math import pi
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from xgpu._api.arithmetic.operations import OPERATIONS
from xgpu._api.arithmetic.operators import apply
from xgpu._api.array import Array
from xgpu._api.checks import (
    Axes,
    broadcast,
    normalize_axes,
    normalize_axis,
    not_negative,
    require_broadcast_to,
    require_kind,
    require_rank,
)
from xgpu._api.manipulation.concatenation import concat
from xgpu._api.manipulation.reshaping import (
    broadcast_to,
    expand_dims,
    moveaxis,
    part,
    reshape,
    with_rank,
)
from xgpu._api.numpy_forms import numpy_form_of
from xgpu._api.operands import as_array, common_device, converted, widened
from xgpu._api.promotion import dtype_or_weak, floating, promote, widest_float
from xgpu._api.statistics import reductions
from xgpu._api.statistics.cumulative import cumulative_sum
from xgpu._api.statistics.options import filled
from xgpu._runtime.dtypes import BOOL, real_dtype

__all__ = ["diff", "ediff1d", "gradient", "trapezoid", "unwrap"]


def _edge(name: str, value: Any, x: Array, axis: int) -> Array:
    """What `diff` joins to one end of `x`. A scalar stands for one element of each line."""
    edge = as_array("diff", value, common_device("diff", x, value))
    shape = (*x.shape[:axis], 1, *x.shape[axis + 1 :])
    if edge.ndim == 0:
        return broadcast_to(edge, shape)
    if edge.ndim != x.ndim or (*edge.shape[:axis], 1, *edge.shape[axis + 1 :]) != shape:
        raise ValueError(f"diff: {name} of shape {edge.shape} and {x.shape} differ off axis {axis}")
    return edge


def diff(
    a: ArrayLike,
    n: int = 1,
    axis: int = -1,
    prepend: ArrayLike | None = None,
    append: ArrayLike | None = None,
) -> Array:
    """The `n`-th forward difference of `a` along `axis`. Bools differ where they are not equal.

    `prepend` and `append` are joined to the ends first; a scalar extends each line by one. With
    `n=0` the result is `a` itself, as in NumPy, unless the ends are given as the standard has
    them, as xgpu arrays with axes: it says that those are joined even then.

    >>> print(xp.diff([1, 4, 9], prepend=0))
    [1 3 5]
    """
    order = not_negative("diff", "n", n)
    if order == 0:
        ends = [end for end in (prepend, append) if end is not None]
        if not (ends and all(isinstance(end, Array) and end.ndim for end in ends)):
            return cast(Array, a if isinstance(a, list | tuple) else as_array("diff", a))
    x = as_array("diff", a, common_device("diff", a, prepend, append))
    require_rank("diff", x.shape, 1)
    axis = normalize_axis("diff", axis, x.ndim)
    before = [] if prepend is None else [_edge("prepend", prepend, x, axis)]
    after = [] if append is None else [_edge("append", append, x, axis)]
    result = concat([*before, x, *after], axis=axis) if before or after else x
    operation = OPERATIONS["not_equal" if result.dtype == BOOL else "subtract"]
    for _ in range(min(order, result.shape[axis])):
        result = apply(operation, part(result, axis, 1, None), part(result, axis, 0, -1))
    return converted("diff", result, result.dtype, copy=result is x)


@numpy_form_of(diff)
def _numpy_diff(
    a: ArrayLike,
    n: int = 1,
    axis: int = -1,
    prepend: ArrayLike | None = None,
    append: ArrayLike | None = None,
) -> Array:
    return diff(a, n) if n == 0 else diff(a, n, axis, prepend, append)


def ediff1d(
    ary: ArrayLike, to_end: ArrayLike | None = None, to_begin: ArrayLike | None = None
) -> Array:
    """The differences of the flattened `ary`, between the values `to_begin` and `to_end`.

    The result is a vector in the dtype of `ary`, whose kind must hold those values.
    """
    op = "ediff1d"
    x = reshape(as_array(op, ary, common_device(op, ary, to_end, to_begin)), (-1,))
    require_kind(op, x.dtype, "iufc")

    def end(name: str, value: Any) -> list[Array]:
        if value is None:
            return []
        values = as_array(op, value, x.device)
        if not np.can_cast(values.dtype, x.dtype, "same_kind"):
            raise TypeError(f"{op}: {name} of {values.dtype} does not fit {x.dtype}")
        return [reshape(converted(op, values, x.dtype), (-1,))]

    parts = [*end("to_begin", to_begin), diff(x), *end("to_end", to_end)]
    return concat(parts) if len(parts) > 1 else parts[0]


def _even_slopes(f: Array, step: Any, edge_order: int) -> list[Array]:
    """The derivative along the first axis at the first sample, the inner ones and the last."""
    inner = (f[2:] - f[:-2]) / (2 * step)
    first, last = f[1:2] - f[:1], f[-1:] - f[-2:-1]
    if edge_order == 2:
        first, last = (
            1.5 * first - 0.5 * (f[2:3] - f[1:2]),
            1.5 * last - 0.5 * (f[-2:-1] - f[-3:-2]),
        )
    return [first / step, inner, last / step]


def _intervals(coordinates: Array) -> Array:
    """As floats. Integers are subtracted first, so that timestamps in nanoseconds stay apart."""
    if coordinates.dtype.kind not in "iu":
        return diff(coordinates)
    unsigned = converted("gradient", coordinates, np.dtype(f"u{coordinates.itemsize}"))
    rises, steps = coordinates[1:] >= coordinates[:-1], diff(unsigned)
    sizes = converted("gradient", filled(steps, rises, -steps), widest_float(coordinates.device))
    return filled(sizes, rises, -sizes)


def _as_step(f: Array, step: Array) -> Array:
    """In the precision of the samples."""
    if step.dtype.kind == "c" and f.dtype.kind != "c":
        raise TypeError(f"gradient: a complex spacing needs complex samples, not {f.dtype}")
    return converted("gradient", step, f.dtype if step.dtype.kind == "c" else real_dtype(f.dtype))


def _uneven_slopes(f: Array, coordinates: Array, edge_order: int) -> list[Array]:
    """`_even_slopes` for uneven steps, from the parabola through each three samples."""
    exact = _intervals(coordinates)
    steps = reshape(_as_step(f, exact), (-1, *[1] * (f.ndim - 1)))
    secants = (f[1:] - f[:-1]) / steps
    before, after = steps[:-1], steps[1:]
    first, last = secants[:1], secants[-1:]
    if edge_order == 2:
        first = first - before[:1] * (secants[1:2] - first) / (before[:1] + after[:1])
        last = last + after[-1:] * (last - secants[-2:-1]) / (before[-1:] + after[-1:])
    weighted = (secants[:-1] * after + secants[1:] * before) / (before + after)
    # Between equal steps the middle sample has no weight, however huge. As in NumPy, a NaN or an
    # infinity there still spoils the result, unless all the steps are equal.
    is_weighted = (before != after) | (
        (exact != exact[:1]).any() & ~apply(OPERATIONS["isfinite"], f[1:-1])
    )
    return [first, filled(weighted, is_weighted, (f[2:] - f[:-2]) / (before + after)), last]


def gradient(f: ArrayLike, *varargs: Any, axis: Axes = None, edge_order: int = 1) -> Any:
    """The derivative of `f` along each of `axis`, by central differences; one-sided at the edges.

    `varargs` is one step for all those axes, or for each a step or the coordinates of its samples.
    `edge_order`, 1 or 2, is the order of accuracy at the edges. The result is an array like `f` for
    one axis, and a tuple of them for several; integers give the default float.

    >>> print(xp.gradient([1, 4, 9, 16]))
    [3. 4. 6. 7.]
    """
    op = "gradient"
    f = as_array(op, f, common_device(op, f, *varargs))
    dtype = floating(f.device, f.dtype)
    f = widened(op, converted(op, f, dtype))
    axes = normalize_axes(op, axis, f.ndim)
    if edge_order not in (1, 2):
        raise ValueError(f"{op}: edge_order must be 1 or 2, not {edge_order!r}")
    if len(varargs) not in (0, len(axes)) and (len(varargs) > 1 or np.ndim(varargs[0])):
        raise TypeError(f"{op}: {len(varargs)} spacings for {len(axes)} axes")
    results = []
    for index, along in enumerate(axes):
        count, lines = f.shape[along], moveaxis(f, along, 0)
        if count <= edge_order:
            raise ValueError(f"{op}: axis {along} of {f.shape} is too short for its edges")
        spacing = varargs[index % len(varargs)] if varargs else 1
        if type(spacing) in (int, float):
            parts = _even_slopes(lines, spacing, edge_order)
        elif (spacing := as_array(op, spacing, f.device)).ndim == 0:
            parts = _even_slopes(lines, _as_step(f, spacing), edge_order)
        elif spacing.shape == (count,):
            parts = _uneven_slopes(lines, spacing, edge_order)
        else:
            raise ValueError(f"{op}: coordinates of shape {spacing.shape} for {count} samples")
        slopes = concat([moveaxis(x, 0, along) for x in parts], axis=along)
        results.append(converted(op, slopes, dtype))
    return results[0] if len(results) == 1 else tuple(results)


def trapezoid(y: ArrayLike, x: ArrayLike | None = None, dx: Any = 1.0, axis: int = -1) -> Array:
    """The integral of the samples `y` along `axis`, by the trapezoidal rule.

    `x` holds their coordinates, as a vector or like `y`. Without it they are `dx` apart.

    >>> print(xp.trapezoid([0, 1, 4], dx=0.5))
    1.5
    """
    op = "trapezoid"
    y = as_array(op, y, common_device(op, y, x, dx))
    along, widths = normalize_axis(op, axis, y.ndim), dx
    heights = part(y, along, 1, None) + part(y, along, 0, -1)
    if x is not None:
        x = as_array(op, x, y.device)
        if x.ndim == 1:
            widths = reshape(diff(x), (max(x.size - 1, 0), *[1] * (y.ndim - 1 - along)))
        else:
            widths = diff(x, axis=normalize_axis(op, axis, x.ndim))
        broadcast(f"{op}: the intervals of x and y", widths.shape, heights.shape)
    return reductions.sum(heights * widths / 2.0, axis)


def _for_each_line(name: str, value: ArrayLike, p: Array, axis: int) -> Any:
    """A Python number as it is, or else an array that broadcasts with the lines of `p`."""
    if type(value) in (int, float):
        return value
    values = as_array("unwrap", value, p.device)
    require_broadcast_to(f"unwrap: {name}", values.shape, p.shape[:axis] + p.shape[axis + 1 :])
    return expand_dims(with_rank(values, p.ndim - 1), axis)


def unwrap(
    p: ArrayLike, discont: ArrayLike | None = None, axis: int = -1, *, period: ArrayLike = 2 * pi
) -> Array:
    """The phases `p` plus the multiples of `period` that make their steps along `axis` smallest.

    A step of less than `discont`, by default half a period, is left as it is. Either may be an
    array with a value for each line. Signed integers stay integers if `period` is one. Unsigned
    ones cannot fall, so they need a `period` that is a float, or of a signed dtype.

    >>> print(xp.unwrap([350, 10, 30], period=360))
    [350 370 390]
    """
    op = "unwrap"
    x = as_array(op, p, common_device(op, p, discont, period))
    axis = normalize_axis(op, axis, x.ndim)
    turn = _for_each_line("period", period, x, axis)
    dtype = promote(x.device, x.dtype, dtype_or_weak(turn))
    if dtype.kind not in "if":
        raise TypeError(
            f"{op}: phases of {x.dtype} and this period meet in {dtype}, which is not a signed "
            "integer or a real float; convert the phases, or give the period as a float"
        )
    x = converted(op, x, dtype)
    turn = converted(op, turn, dtype) if isinstance(turn, Array) else turn
    limit = turn / 2 if discont is None else _for_each_line("discont", discont, x, axis)
    if isinstance(limit, Array) and dtype.kind == "f":
        limit = converted(op, limit, dtype)
    steps, half = diff(x, axis=axis), turn / 2 if dtype.kind == "f" else turn // 2
    wrapped = (steps + half) % turn - half
    # A step of exactly half a period keeps its direction. An odd period has no such step.
    reversed_ = (wrapped == -half) & (steps > 0)
    wrapped = filled(
        wrapped, ~(reversed_ if dtype.kind == "f" else reversed_ & (turn % 2 == 0)), half
    )
    shifts = filled(wrapped - steps, ~(abs(steps) < limit), 0)
    return x + cumulative_sum(shifts, axis=axis, dtype=dtype, include_initial=x.shape[axis] > 0)
