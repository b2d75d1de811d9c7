"""Running sums and products."""

from typing import Any

from numpy.typing import ArrayLike, DTypeLike

from xgpu._api.array import Array
from xgpu._api.checks import normalize_axis
from xgpu._api.manipulation import reshaping
from xgpu._api.operands import as_array, compute
from xgpu._api.outputs import Out, into
from xgpu._api.statistics.options import accumulator_dtype
from xgpu._compiler.view import View
from xgpu._primitives.order.scan import running

__all__ = ["cumprod", "cumsum", "cumulative_prod", "cumulative_sum"]


def _running(
    op: str, operation: str, x: Any, axis: int | None, dtype: Any, out: Any, initial: bool
) -> Array:
    x = as_array(op, x)
    if x.ndim == 0:
        x = x._viewed(View.expand, 0)
    if axis is None and x.ndim > 1:
        raise ValueError(f"{op}: an array of shape {x.shape} needs an axis")
    along = normalize_axis(op, 0 if axis is None else axis, x.ndim)
    wide = accumulator_dtype(op, x, dtype, out)
    return into(op, out, compute(op, running, x, operation, along, wide, bool(initial)), "unsafe")


def running_flat(op: str, operation: str, a: Any, axis: int | None, dtype: Any, out: Any) -> Array:
    """The running "add" or "multiply", with the arguments of `cumsum`."""
    x = as_array(op, a)
    x = reshaping.reshape(x, (-1,)) if axis is None else x
    return _running(op, operation, x, axis, dtype, out, False)


def cumulative_sum(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    include_initial: bool = False,
) -> Array:
    """The running sum of `x` along `axis`, which only a vector may leave out.

    `include_initial` starts each line with 0. `dtype` and `out` are as in `sum`. Unlike NumPy, it
    adds as a tree, so rounding errors stay small.
    """
    return _running("cumulative_sum", "add", x, axis, dtype, out, include_initial)


def cumulative_prod(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    include_initial: bool = False,
) -> Array:
    """The running product, with the arguments of `cumulative_sum`. Its initial value is 1."""
    return _running("cumulative_prod", "multiply", x, axis, dtype, out, include_initial)


def cumsum(
    a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None, out: Out = None
) -> Array:
    """`cumulative_sum` of `a` along `axis`; of the flattened array if that is None.

    >>> print(xp.cumsum([[1, 2], [3, 4]]))
    [ 1  3  6 10]
    """
    return running_flat("cumsum", "add", a, axis, dtype, out)


def cumprod(
    a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None, out: Out = None
) -> Array:
    """`cumulative_prod` of `a` along `axis`; of the flattened array if that is None."""
    return running_flat("cumprod", "multiply", a, axis, dtype, out)
