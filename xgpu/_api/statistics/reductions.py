"""Reductions: the statistical functions, and those of searching and testing."""

import builtins
from math import prod as product
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from xgpu._api.arithmetic.operations import OPERATIONS
from xgpu._api.arithmetic.operators import apply
from xgpu._api.array import Array
from xgpu._api.checks import Axes, normalize_axes, normalize_axis, require_kind
from xgpu._api.operands import as_array, bounded, common_device, compute, converted, widened
from xgpu._api.outputs import Out, check_out, into
from xgpu._api.promotion import dtype_or_weak, floating, promote
from xgpu._api.statistics.options import (
    Initial,
    accumulator_dtype,
    filled,
    spread_mask,
    start_of,
    working_dtype,
)
from xgpu._engine.primitive import Primitive
from xgpu._primitives.reduce import statistics
from xgpu._runtime.dtypes import BOOL, DOUBLES, FLOAT32, FLOAT64, DType, complex_dtype, real_dtype

__all__ = [
    "all", "amax", "amin", "any", "argmax", "argmin", "count_nonzero", "max", "mean", "min",
    "minmax", "prod", "ptp", "std", "sum", "var",
]  # fmt: skip

_Axis = TypeVar("_Axis", bound=Axes)


def reduction(
    op: str, primitive: Primitive[..., Any], x: Array, axis: Axes, keepdims: bool, *parameters: Any
) -> Array:
    axes = normalize_axes(op, axis, len(x._layout.shape))
    return compute(op, primitive, x, axes, bool(keepdims), *parameters)


def _axis_of_number(x: Array, axis: _Axis) -> _Axis | None:
    """NumPy lets a number be reduced along axis 0 or -1. The standard forbids it of an array."""
    return None if not x.ndim and type(axis) is int and axis in (0, -1) else axis


def accumulated(
    op: str,
    operation: str,
    a: Any,
    axis: Axes,
    dtype: Any,
    out: Any,
    keepdims: bool,
    initial: Any,
    where: Any,
) -> Array:
    """The fold of "add" or "multiply", with the arguments of `sum`."""
    x = as_array(op, a)
    axis = axis if x is a else _axis_of_number(x, axis)
    wide = accumulator_dtype(op, x, dtype, out)
    if where is not True:
        x = filled(x, spread_mask(op, x, where), operation == "multiply")
    result = reduction(op, statistics.total, x, axis, keepdims, operation, wide)
    if initial is not None:
        result = apply(OPERATIONS[operation], result, start_of(op, x, initial, wide))
    return result if out is None else into(op, out, result, "unsafe")


def sum(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Initial = None,
    where: ArrayLike = True,
) -> Array:
    """The sum of `a` over `axis`: an int, a tuple of them, or None for every axis.

    It adds in `dtype`. By default that is the dtype of `a`, widened to hold that of `out`, or with
    no `out` to 64 bits for integers. `out` takes the result, and `keepdims` leaves the summed axes
    with extent 1. The sum starts from `initial`, and takes only the elements that `where` marks.

    Unlike NumPy, it adds as a tree along every axis, so rounding errors stay small.

    >>> print(xp.sum([[1, 2], [3, 4]], axis=0))
    [4 6]
    """
    return accumulated("sum", "add", a, axis, dtype, out, keepdims, initial, where)


def prod(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Initial = None,
    where: ArrayLike = True,
) -> Array:
    """The product of `a` over `axis`, which is 1 over no elements. The arguments are `sum`'s.

    >>> print(xp.prod([[1, 2], [3, 4]], axis=1))
    [ 2 12]
    """
    return accumulated("prod", "multiply", a, axis, dtype, out, keepdims, initial, where)


def _is_empty_along(op: str, x: Array, axis: Axes) -> bool:
    return builtins.any(x.shape[a] == 0 for a in normalize_axes(op, axis, x.ndim))


def _require_elements(op: str, x: Array, axis: Axes) -> None:
    if 0 in x._layout.shape and _is_empty_along(op, x, axis):
        raise ValueError(f"{op}: shape {x.shape} has no elements along axis {axis}")


def extreme(
    op: str, operation: str, a: Any, axis: Axes, out: Any, keepdims: bool, initial: Any, where: Any
) -> Array:
    """The fold of "maximum" or "minimum", with the arguments of `max`."""
    x = as_array(op, a)
    axis = axis if x is a else _axis_of_number(x, axis)
    if initial is None:
        if where is not True:
            raise ValueError(f"{op}: where needs initial, the result if it selects nothing")
        _require_elements(op, x, axis)
        result = reduction(op, statistics.total, x, axis, keepdims, operation, x._layout.dtype)
        return result if out is None else into(op, out, result, "unsafe")
    x = converted(op, x, working_dtype(op, x, None, out))
    start = start_of(op, x, initial, x.dtype)
    x = filled(x, spread_mask(op, x, where), start)
    if _is_empty_along(op, x, axis):
        result = filled(sum(x, axis, x.dtype, None, keepdims), as_array(op, False, x.device), start)
    else:
        found = reduction(op, statistics.total, x, axis, keepdims, operation, x.dtype)
        result = apply(OPERATIONS[operation], found, start)
    return into(op, out, result, "unsafe")


def max(
    a: ArrayLike,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Initial = None,
    where: ArrayLike = True,
) -> Array:
    """The greatest element of `a` over `axis`, or NaN if there is one.

    `initial` counts as one more element. It is needed over no elements, and with `where`, which
    selects those that count. `axis`, `out` and `keepdims` are as in `sum`.

    >>> print(xp.max([[1, 5], [3, 2]], axis=1, initial=4))
    [5 4]
    """
    return extreme("max", "maximum", a, axis, out, keepdims, initial, where)


def min(
    a: ArrayLike,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Initial = None,
    where: ArrayLike = True,
) -> Array:
    """The least element of `a` over `axis`, or NaN if there is one. The arguments are `max`'s.

    >>> print(xp.min([[1, 5], [3, 2]], axis=0))
    [1 2]
    """
    return extreme("min", "minimum", a, axis, out, keepdims, initial, where)


amax, amin = max, min


def minmax(
    a: ArrayLike,
    axis: Axes = None,
    out: tuple[Out, Out] | None = None,
    keepdims: bool = False,
    initial: Initial | tuple[Initial, Initial] = None,
    where: ArrayLike = True,
) -> tuple[Array, Array]:
    """The pair of `min` and `max`, with their arguments. `out` is a pair, and `initial` may be.

    >>> print(*xp.minmax([[1, 5], [3, 2]], axis=0))
    [1 2] [3 5]
    """
    op, x = "minmax", as_array("minmax", a)
    axis = axis if x is a else _axis_of_number(x, axis)
    outs = (None, None) if out is None else out
    starts = initial if isinstance(initial, tuple) else (initial, initial)
    if not isinstance(outs, tuple):
        raise TypeError(f"{op}: out must be a tuple of two arrays, not a {type(out).__name__}")
    if len(outs) != 2 or len(starts) != 2:
        raise ValueError(f"{op}: a tuple for out or initial must have two entries")
    low = extreme(op, "minimum", x, axis, None, keepdims, starts[0], where)
    high = extreme(op, "maximum", x, axis, None, keepdims, starts[1], where)
    if outs[1] is not None:
        check_out(op, outs[1], high.shape, high.dtype, "unsafe")
    return into(op, outs[0], low, "unsafe"), into(op, outs[1], high, "unsafe")


def ptp(a: ArrayLike, axis: Axes = None, out: Out = None, keepdims: bool = False) -> Array:
    """The greatest element of `a` over `axis` less the least, in its dtype, so integers may wrap.

    `axis`, `out` and `keepdims` are as in `sum`.
    """
    x = as_array("ptp", a)
    axis = axis if x is a else _axis_of_number(x, axis)
    require_kind("ptp", x.dtype, "iufc")
    x = converted("ptp", x, working_dtype("ptp", x, None, out))
    high, low = (
        extreme("ptp", operation, x, axis, None, keepdims, None, True)
        for operation in ("maximum", "minimum")
    )
    return into("ptp", out, high - low)


def arg_extreme(
    op: str, comparison: str, a: Any, axis: int | None, out: Any, keepdims: bool
) -> Array:
    """The index of the best element by "greater" or "less", with the arguments of `argmax`."""
    x = as_array(op, a)
    axis = axis if x is a else _axis_of_number(x, axis)
    chosen = None if axis is None else normalize_axis(op, axis, x.ndim)
    _require_elements(op, x, chosen)
    found = reduction(op, statistics.best_index, x, chosen, keepdims, comparison)
    bounded(found, 0, (x.size if chosen is None else x.shape[chosen]) - 1)
    return found if out is None else into(op, out, found, "unsafe")


def argmax(
    a: ArrayLike, axis: int | None = None, out: Out = None, *, keepdims: bool = False
) -> Array:
    """The int64 index of the first NaN of `a` along `axis`, or else of the first greatest element.

    With no `axis`, it indexes the flattened array. `out` and `keepdims` are as in `sum`.

    >>> print(xp.argmax([[1, 5], [3, 2]], axis=1))
    [1 0]
    """
    return arg_extreme("argmax", "greater", a, axis, out, keepdims)


def argmin(
    a: ArrayLike, axis: int | None = None, out: Out = None, *, keepdims: bool = False
) -> Array:
    """The index of the first NaN, or else of the first least element, as in `argmax`."""
    return arg_extreme("argmin", "less", a, axis, out, keepdims)


def _truth(op: str, a: Any, axis: Axes, out: Any, keepdims: bool, where: Any) -> Array:
    x, every = as_array(op, a), op == "all"
    axis = axis if x is a else _axis_of_number(x, axis)
    if where is not True:
        x = filled(x, spread_mask(op, x, where), every)
    operation = "minimum" if every else "maximum"
    result = reduction(op, statistics.total, x, axis, keepdims, operation, BOOL)
    return result if out is None else into(op, out, result)


def all(
    a: ArrayLike,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Array:
    """Whether no element of `a` over `axis` is zero, as a bool array. The arguments are `sum`'s.

    >>> print(xp.all([[1, 0], [3, 2]], axis=1))
    [False  True]
    """
    return _truth("all", a, axis, out, keepdims, where)


def any(
    a: ArrayLike,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Array:
    """Whether some element of `a` over `axis` is not zero. The arguments are `sum`'s."""
    return _truth("any", a, axis, out, keepdims, where)


def count_nonzero(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """How many elements of `a` over `axis` are not zero, as int64. `keepdims` is as in `sum`."""
    x = as_array("count_nonzero", a)
    axis = axis if x is a else _axis_of_number(x, axis)
    return reduction("count_nonzero", statistics.nonzero_count, x, axis, keepdims)


def _prepared(op: str, x: Array, dtype: Any, out: Any) -> tuple[Array, DType]:
    """For a mean or a variance: `x` in the dtype to compute in, and the dtype of the result."""
    if dtype is None:
        x = converted(op, x, floating(x.device, x.dtype))
    wanted = working_dtype(op, x, dtype, out)
    x = converted(op, x, complex_dtype(wanted) if x.dtype.kind == "c" else wanted)
    return widened(op, converted(op, x, floating(x.device, x.dtype))), wanted


def _counted(op: str, x: Array, mask: Array | None, axis: Axes, keepdims: bool) -> Any:
    """How many elements the mask selects, in the real dtype of `x`."""
    if mask is None:
        return product([x.shape[a] for a in normalize_axes(op, axis, x.ndim)])
    count = reduction(op, statistics.nonzero_count, mask, axis, keepdims)
    return converted(op, count, real_dtype(x.dtype))


def _masked_mean(op: str, x: Array, mask: Array | None, axis: Axes, keepdims: bool) -> Array:
    if mask is None:
        return reduction(op, statistics.mean, x, axis, keepdims, x.dtype)
    total = reduction(op, statistics.total, filled(x, mask, 0), axis, keepdims, "add", x.dtype)
    return total / _counted(op, x, mask, axis, keepdims)


def mean_of(
    op: str, x: Array, mask: Array | None, axis: Axes, dtype: Any, out: Any, keepdims: bool
) -> Array:
    """`mean` of the elements that a mask selects."""
    x, wanted = _prepared(op, x, dtype, out)
    result = converted(op, _masked_mean(op, x, mask, axis, keepdims), wanted)
    return into(op, out, result, "unsafe")


def mean(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Array:
    """The mean of `a` over `axis`. Integers give the default float, unless `dtype` says otherwise.

    The arguments are `sum`'s. Over no elements it is NaN, without NumPy's warning.

    >>> print(xp.mean([[1, 2], [3, 4]], axis=0))
    [2. 3.]
    """
    x = as_array("mean", a)
    if dtype is None and out is None and where is True:
        return reduction("mean", statistics.mean, x, axis, keepdims, floating(x.device, x.dtype))
    return mean_of("mean", x, spread_mask("mean", x, where), axis, dtype, out, keepdims)


def _two_pass_variance(
    op: str,
    x: Array,
    mask: Array | None,
    centre: Any,
    axis: Axes,
    keepdims: bool,
    lost: float,
    no_freedom: float,
) -> Array:
    if centre is None:
        centre = _masked_mean(op, x, mask, axis, True)
    centre = as_array(op, centre, common_device(op, x, centre))
    deviation = filled(x - converted(op, centre, x.dtype), mask, 0)
    squares = deviation.real**2 + deviation.imag**2 if x.dtype.kind == "c" else deviation**2
    total = reduction(op, statistics.total, squares, axis, keepdims, "add", squares.dtype)
    freedom = _counted(op, x, mask, axis, keepdims) - lost
    if mask is None:
        return total / (freedom if freedom > 0 else no_freedom)
    return total / filled(freedom, freedom > 0, no_freedom)


def spread_of(
    op: str,
    x: Array,
    mask: Array | None,
    axis: Axes,
    dtype: Any,
    out: Any,
    ddof: float,
    keepdims: bool,
    centre: Any,
    correction: float | None,
) -> Array:
    """`var` of the elements that a mask selects; `std`, if `op` ends with that."""
    if correction is not None and ddof:
        raise ValueError(f"{op}: give correction ({correction}) or ddof ({ddof}), not both")
    lost, root, wanted = float(correction or ddof), op.endswith("std"), None
    # The divisor when no degree of freedom is left. The standard gives NaN, and so does NumPy's
    # `nanvar` of floats. Otherwise NumPy divides by zero.
    skips_nan = op.startswith("nan") and x.dtype.kind in "fc"
    no_freedom = 0.0 if ddof and not skips_nan else np.nan
    if centre is not None and dtype is None:
        # A mean of more precision than the data is not rounded to it.
        if type(centre) not in (int, float, complex):
            centre = as_array(op, centre, common_device(op, x, centre))
        x = converted(op, x, promote(x.device, floating(x.device, x.dtype), dtype_or_weak(centre)))
    if dtype is not None or out is not None or mask is not None or centre is not None:
        x, wanted = _prepared(op, x, dtype, out)
    if mask is None and centre is None:
        inexact, count = floating(x.device, x.dtype), _counted(op, x, None, axis, keepdims)
        real = FLOAT64 if inexact in DOUBLES else FLOAT32
        freedom = real.type(count - lost if count > lost else no_freedom)
        result = reduction(op, statistics.spread, x, axis, keepdims, inexact, freedom, root)
    else:
        result = _two_pass_variance(op, x, mask, centre, axis, keepdims, lost, no_freedom)
        result = apply(OPERATIONS["sqrt"], result) if root else result
    if wanted is None:
        return result
    result = converted(op, result, real_dtype(wanted) if dtype is None else wanted)
    return into(op, out, result, "unsafe")


def var(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    mean: ArrayLike | None = None,
    correction: float | None = None,
) -> Array:
    """The variance of the n elements of `a` over `axis`, with `n - ddof` as the divisor.

    `correction` is the standard's name for `ddof`. `mean`, shaped as `keepdims` would leave it,
    is the centre to use in place of the mean. The other arguments are `sum`'s. The result is real.

    If the divisor is not positive, `ddof` divides by zero, as in NumPy but without its warning,
    and `correction` gives NaN, as the standard says.

    >>> print(xp.var([1, 2, 3], ddof=1))
    1.0
    """
    x = as_array("var", a)
    mask = spread_mask("var", x, where)
    return spread_of("var", x, mask, axis, dtype, out, ddof, keepdims, mean, correction)


def std(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    mean: ArrayLike | None = None,
    correction: float | None = None,
) -> Array:
    """The standard deviation of `a` over `axis`: the square root of `var`, with its arguments.

    >>> print(xp.std([[1, 5], [3, 3]], axis=1))
    [2. 0.]
    """
    x = as_array("std", a)
    mask = spread_mask("std", x, where)
    return spread_of("std", x, mask, axis, dtype, out, ddof, keepdims, mean, correction)
