"""NumPy's reductions that leave NaN out. Each masks its input, which fuses into the reduction."""

from collections.abc import Callable
from math import inf, nan

from xgpu._api import numpy_forms
from xgpu._api.arithmetic import elementwise
from xgpu._api.array import Array
from xgpu._api.checks import Axes, normalize_axes
from xgpu._api.operands import as_array, converted
from xgpu._api.ordering.searching import where
from xgpu._api.promotion import floating
from xgpu._api.statistics import reductions
from xgpu._engine.devices import narrow
from xgpu._runtime.dtypes import DType, canonical_dtype, real_dtype


def _replace_nan(x: Array, value: float) -> Array:
    return where(elementwise.isnan(x), value, x) if x.dtype.kind in "fc" else x


def _masked(op: str, x: Array, axis: Axes, value: float) -> Array:
    x = as_array(op, x)
    normalize_axes(op, axis, x.ndim)
    return _replace_nan(x, value)


def nansum(
    x: Array, /, axis: Axes = None, dtype: DType | None = None, *, keepdims: bool = False
) -> Array:
    """The sum over axes, with NaN taken as 0."""
    return reductions.sum(_masked("nansum", x, axis, 0), axis=axis, dtype=dtype, keepdims=keepdims)


def nanprod(
    x: Array, /, axis: Axes = None, dtype: DType | None = None, *, keepdims: bool = False
) -> Array:
    """The product over axes, with NaN taken as 1."""
    x = _masked("nanprod", x, axis, 1)
    return reductions.prod(x, axis=axis, dtype=dtype, keepdims=keepdims)


def nancumsum(x: Array, /, axis: int | None = None, dtype: DType | None = None) -> Array:
    """`cumsum`, with NaN taken as 0."""
    return numpy_forms.cumsum(_masked("nancumsum", x, axis, 0), axis, dtype)


def nancumprod(x: Array, /, axis: int | None = None, dtype: DType | None = None) -> Array:
    """`cumprod`, with NaN taken as 1."""
    return numpy_forms.cumprod(_masked("nancumprod", x, axis, 1), axis, dtype)


def _all_nan(x: Array, axis: Axes, keepdims: bool) -> Array:
    return reductions.all(elementwise.isnan(x), axis=axis, keepdims=keepdims)


def _extreme(
    op: str, reduce: Callable[..., Array], loser: float, x: Array, axis: Axes, keepdims: bool
) -> Array:
    x = as_array(op, x)
    found = reduce(_masked(op, x, axis, loser), axis=axis, keepdims=keepdims)
    return where(_all_nan(x, axis, keepdims), nan, found) if x.dtype.kind in "fc" else found


def nanmax(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The greatest element over axes that is not NaN; NaN if there is none."""
    return _extreme("nanmax", reductions.max, -inf, x, axis, keepdims)


def nanmin(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The least element over axes that is not NaN; NaN if there is none."""
    return _extreme("nanmin", reductions.min, inf, x, axis, keepdims)


def _arg_extreme(
    op: str, reduce: Callable[..., Array], loser: float, x: Array, axis: int | None, keepdims: bool
) -> Array:
    x = as_array(op, x)
    found = reduce(_masked(op, x, axis, loser), axis=axis, keepdims=keepdims)
    if x.dtype.kind in "fc" and reductions.any(_all_nan(x, axis, False)):
        raise ValueError(f"{op}: All-NaN slice encountered along axis {axis} of shape {x.shape}")
    return found


def nanargmax(x: Array, /, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """The index of the first greatest element, with NaN taken as -inf. All NaN is an error."""
    return _arg_extreme("nanargmax", reductions.argmax, -inf, x, axis, keepdims)


def nanargmin(x: Array, /, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """The index of the first least element, with NaN taken as inf. All NaN is an error."""
    return _arg_extreme("nanargmin", reductions.argmin, inf, x, axis, keepdims)


def _inexact(op: str, x: Array, axis: Axes, dtype: DType | None) -> Array:
    x = as_array(op, x)
    normalize_axes(op, axis, x.ndim)
    wanted = x.dtype if dtype is None else narrow(x.device, canonical_dtype(op, dtype))
    return converted(op, x, floating(x.device, wanted))


def _count(op: str, x: Array, axis: Axes, keepdims: bool) -> Array:
    """How many elements are not NaN, in the real dtype of `x`."""
    count = reductions.count_nonzero(~elementwise.isnan(x), axis=axis, keepdims=keepdims)
    return converted(op, count, real_dtype(x.dtype))


def nanmean(
    x: Array, /, axis: Axes = None, dtype: DType | None = None, *, keepdims: bool = False
) -> Array:
    """The mean over axes of the elements that are not NaN; NaN if there is none."""
    x = _inexact("nanmean", x, axis, dtype)
    return nansum(x, axis, keepdims=keepdims) / _count("nanmean", x, axis, keepdims)


def _variance(
    op: str, x: Array, axis: Axes, dtype: DType | None, ddof: float, keepdims: bool
) -> Array:
    x = _inexact(op, x, axis, dtype)
    count = _count(op, x, axis, True)
    deviation = where(elementwise.isnan(x), 0, x - nansum(x, axis, keepdims=True) / count)
    squares = deviation * elementwise.conj(deviation) if x.dtype.kind == "c" else deviation**2
    total = reductions.sum(elementwise.real(squares), axis=axis, keepdims=keepdims)
    freedom = count.reshape(total.shape) - ddof
    return where(freedom > 0, total / freedom, nan)


def nanvar(
    x: Array,
    /,
    axis: Axes = None,
    dtype: DType | None = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
) -> Array:
    """The variance of the n elements that are not NaN, with `n - ddof` as the divisor."""
    return _variance("nanvar", x, axis, dtype, ddof, keepdims)


def nanstd(
    x: Array,
    /,
    axis: Axes = None,
    dtype: DType | None = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
) -> Array:
    """The square root of `nanvar`."""
    return elementwise.sqrt(_variance("nanstd", x, axis, dtype, ddof, keepdims))
