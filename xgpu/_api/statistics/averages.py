"""Weighted means, covariances and correlations."""

from typing import Any, Literal, overload

from numpy.typing import ArrayLike, DTypeLike

from xgpu._api.arithmetic import elementwise, formulas
from xgpu._api.array import Array
from xgpu._api.checks import Axes, normalize_axes, require_kind
from xgpu._api.creation import from_shape
from xgpu._api.manipulation.concatenation import concat
from xgpu._api.manipulation.reshaping import squeeze, with_rank
from xgpu._api.operands import as_array, as_scalar, common_device, converted, widened
from xgpu._api.promotion import floating, promote
from xgpu._api.statistics import reductions
from xgpu._compiler.view import View
from xgpu._engine.devices import narrow
from xgpu._runtime.dtypes import FLOAT64, DType, canonical_dtype, real_dtype

__all__ = ["average", "corrcoef", "cov"]


def aligned_weights(op: str, x: Array, weights: Any, axis: Axes) -> Array:
    """Weights in the shape of `x`, from that shape or that of its axes `axis`."""
    weights = as_array(op, weights, common_device(op, x, weights))
    if weights.shape == x.shape:
        return weights
    if axis is None:
        raise TypeError(f"{op}: weights of shape {weights.shape} for {x.shape} need an axis")
    axes = normalize_axes(op, axis, x.ndim)
    if weights.shape != tuple(x.shape[a] for a in axes):
        raise ValueError(
            f"{op}: weights of shape {weights.shape} do not match axis {axis} of {x.shape}"
        )
    strides = dict(zip(axes, weights._view.strides, strict=True))
    spread = tuple([strides.get(a, 0) for a in range(x.ndim)])
    return weights._viewed(View.restride, x.shape, spread)


@overload
def average(
    a: ArrayLike,
    axis: Axes = ...,
    weights: ArrayLike | None = ...,
    returned: Literal[False] = ...,
    *,
    keepdims: bool = ...,
) -> Array: ...
@overload
def average(
    a: ArrayLike,
    axis: Axes = ...,
    weights: ArrayLike | None = ...,
    returned: Literal[True] = ...,
    *,
    keepdims: bool = ...,
) -> tuple[Array, Array]: ...
def average(
    a: ArrayLike,
    axis: Axes = None,
    weights: ArrayLike | None = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Array | tuple[Array, Array]:
    """The mean of `a` over `axis`, weighted by `weights`, shaped as `a` or as its axes `axis`.

    With `returned`, the result is a pair: the means, and the sums of their weights. `axis` and
    `keepdims` are as in `sum`. It waits for the device to refuse weights that sum to zero.

    >>> print(xp.average([1, 2, 4], weights=[2, 1, 1]))
    2.0
    """
    op = "average"
    x = as_array(op, a, common_device(op, a, weights))
    axes = normalize_axes(op, axis, x.ndim)
    if weights is None:
        result = reductions.mean(x, axes, keepdims=keepdims)
        count = x.size / max(result.size, 1)
        return (result, as_scalar(from_shape.full_like(result, count))) if returned else result
    weights = aligned_weights(op, x, weights, axis)
    dtype = promote(x.device, floating(x.device, x.dtype), weights.dtype)
    terms = widened(op, converted(op, x, dtype)) * weights
    total = reductions.sum(weights, axes, terms.dtype, keepdims=keepdims)
    result = converted(op, reductions.sum(terms, axes, keepdims=keepdims) / total, dtype)
    if not reductions.all(total):
        raise ZeroDivisionError(f"{op}: the weights sum to zero")
    return (result, converted(op, total, dtype)) if returned else result


def _variables(op: str, name: str, x: Array, by_rows: bool) -> Array:
    """A matrix with a row for each variable."""
    if x.ndim > 2:
        raise ValueError(f"{op}: {name} must have at most two dimensions, not shape {x.shape}")
    return with_rank(x if by_rows else x.T, 2)


def _observation_weights(op: str, name: str, value: Any, x: Array) -> Array:
    weights = as_array(op, value, x.device)
    require_kind(f"{op}: {name}", weights.dtype, "biuf")
    if weights.shape != x.shape[1:]:
        raise RuntimeError(f"{op}: {name} of shape {weights.shape} for {x.shape[1]} observations")
    are_counts = name == "fweights" and weights.dtype.kind == "f"
    if are_counts and reductions.any(weights != elementwise.floor(weights)):
        raise TypeError(f"{op}: {name} must be whole numbers")
    if reductions.any(weights < 0):
        raise ValueError(f"{op}: {name} must not be negative")
    return converted(op, weights, real_dtype(x.dtype))


def _observations(op: str, m: Any, y: Any, rowvar: bool, dtype: Any) -> Array:
    """Every variable as a row, in the dtype of the result."""
    device = common_device(op, m, y)
    parts = [_variables(op, "the data", as_array(op, m, device), rowvar)]
    if y is not None:
        y = as_array(op, y, device)
        parts.append(_variables(op, "y", y, rowvar or y.shape[:1] == (1,)))
        if parts[0].shape[1] != parts[1].shape[1]:
            counts = " and ".join(str(part.shape[1]) for part in parts)
            raise ValueError(f"{op}: the two sets of variables have {counts} observations")
    wanted: DType = promote(device, FLOAT64, *[part.dtype for part in parts])
    if dtype is not None:
        wanted = narrow(device, canonical_dtype(op, dtype))
        require_kind(op, wanted, "fc")
    return converted(op, concat(parts) if len(parts) > 1 else parts[0], wanted)


def _covariance(x: Array, lost: int, weights: Array | None = None, reliability: Any = 1) -> Array:
    """`weights` is the product of NumPy's `fweights` and `aweights`."""
    if weights is None:
        centred = weighted = x - reductions.mean(x, 1, keepdims=True)
        freedom: Any = max(x.shape[1] - lost, 0)
    else:
        total = reductions.sum(weights)
        centred = x - reductions.sum(x * weights, 1, keepdims=True) / total
        weighted = centred * weights
        freedom = elementwise.maximum(
            total - lost * reductions.sum(weights * reliability) / total, 0
        )
    return centred @ (elementwise.conj(weighted) if x.dtype.kind == "c" else weighted).T / freedom


def cov(
    m: ArrayLike,
    y: ArrayLike | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: ArrayLike | None = None,
    aweights: ArrayLike | None = None,
    *,
    dtype: DTypeLike | None = None,
) -> Array:
    """The covariance matrix of the variables in `m` and `y`; a single value for one variable.

    Each row is a variable, or with `rowvar=False` each column. Of n observations, the divisor is
    `n - ddof`; `ddof` is 1 by default, and 0 with `bias`. `fweights` says how often each
    observation occurred, and `aweights` how much it counts.

    As in NumPy, float32 data is computed in float64 unless `dtype` says otherwise. A divisor that
    is not positive gives NaN or infinity, without NumPy's warning.

    >>> print(xp.cov([0, 1, 2], [4, 2, 0]))
    [[ 1. -2.]
     [-2.  4.]]
    """
    op = "cov"
    if ddof is not None and ddof != int(ddof):
        raise ValueError(f"{op}: ddof must be an integer, not {ddof}")
    lost = int(not bias) if ddof is None else int(ddof)
    with common_device(op, m, y, fweights, aweights):
        given = _observations(op, m, y, rowvar, dtype)
    x, weights, reliability = widened(op, given), None, None
    if fweights is not None:
        weights = _observation_weights(op, "fweights", fweights, x)
    if aweights is not None:
        reliability = _observation_weights(op, "aweights", aweights, x)
        weights = reliability if weights is None else weights * reliability
    matrix = _covariance(x, lost, weights, 1 if reliability is None else reliability)
    return squeeze(converted(op, matrix, given.dtype))


def corrcoef(
    x: ArrayLike, y: ArrayLike | None = None, rowvar: bool = True, *, dtype: DTypeLike | None = None
) -> Array:
    """Pearson's correlation of each pair of the variables in `x` and `y`, from -1 to 1.

    The arguments and the shape of the result are `cov`'s. A constant variable gives NaN.
    """
    op = "corrcoef"
    given = _observations(op, x, y, rowvar, dtype)
    matrix = _covariance(widened(op, given), 1)
    spreads = elementwise.sqrt(matrix.diagonal().real)
    result = converted(op, matrix / spreads[:, None] / spreads, given.dtype)
    if result.dtype.kind == "c":
        for part in result.real, result.imag:
            part[...] = formulas.clip(part, -1, 1)
    else:
        result = formulas.clip(result, -1, 1)
    return as_scalar(squeeze(result)) if result.size == 1 else result
