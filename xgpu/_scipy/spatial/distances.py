"""Matrices of distances, and their condensed form."""

from math import inf, isqrt
from typing import Any

import numpy as np
from scipy.spatial import distance as theirs

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.operands import compute, converted
from xgpu._api.outputs import Out, into
from xgpu._engine.devices import narrow
from xgpu._primitives.spatial.pairwise import (
    Metric,
    condensed_form,
    norm_of,
    pairwise,
    square_form,
)
from xgpu._runtime.dtypes import COMPLEX128, FLOAT64, DType, Shape
from xgpu._scipy.on_host import falling_back
from xgpu._scipy.operands import host_values, operands

_ALIASES = {
    "braycurtis": "",
    "canberra": "",
    "chebyshev": "chebychev cheby cheb ch",
    "cityblock": "cblock cb c",
    "correlation": "co",
    "cosine": "cos",
    "euclidean": "euclid eu e",
    "hamming": "matching hamm ha h",
    "jaccard": "jacc ja j",
    "jensenshannon": "js",
    "mahalanobis": "mahal mah",
    "minkowski": "mi m pnorm",
    "seuclidean": "se s",
    "sqeuclidean": "sqe sqeuclid",
}
_NAMES = {alias: name for name, others in _ALIASES.items() for alias in (name, *others.split())}
# Any other metric takes only `w`.
_OPTIONS = {
    "jensenshannon": (),
    "mahalanobis": ("VI",),
    "minkowski": ("p", "w"),
    "seuclidean": ("V",),
}
_ORDERS = {"cityblock": 1.0, "euclidean": 2.0, "chebyshev": inf}


def _metric_name(metric: Any, options: dict[str, Any]) -> str | None:
    """None if only SciPy knows what these arguments mean."""
    name = _NAMES.get(metric.lower()) if isinstance(metric, str) else None
    given = {key for key, value in options.items() if value is not None}
    is_known = name and given.issubset(_OPTIONS.get(name, ("w",))) and options.get("p", 2) > 0
    return name if is_known else None


def _weights(op: str, w: Any, x: Array, dtype: DType) -> Array | None:
    if w is None:
        return None
    values = host_values(w, FLOAT64)
    if values.shape != x.shape[1:]:
        raise ValueError(
            f"{op}: weights must have same size as input vector: {values.shape}, not {x.shape[1:]}"
        )
    if (values < 0).any():
        raise ValueError(f"{op}: input weights should be all non-negative")
    return xp.asarray(values, dtype=dtype, device=x.device)


def _inverse_variances(op: str, given: Any, sets: list[Array]) -> Array:
    if given is None:
        return 1 / xp.var(xp.concat(sets), axis=0, ddof=1)
    variances = converted(op, operands(op, given, beside=sets[0])[0], sets[0].dtype)
    if variances.shape != sets[0].shape[1:]:
        raise ValueError(f"{op}: V has shape {variances.shape}, not {sets[0].shape[1:]}")
    return 1 / variances


def _inverse_covariance(op: str, given: Any, sets: list[Array]) -> Array:
    count, order = sum(map(len, sets)), sets[0].shape[1]
    if given is None and count <= order:
        raise ValueError(
            f"{op}: the covariance matrix is singular: {count} observations are too few for "
            f"{order} dimensions"
        )
    if given is None:
        return xp.linalg.inv(xp.atleast_2d(xp.cov(xp.concat(sets).T))).T
    inverse = converted(op, operands(op, given, beside=sets[0])[0], sets[0].dtype)
    if inverse.size != order * order:
        raise ValueError(f"{op}: VI has shape {inverse.shape}, not {(order, order)}")
    return inverse.reshape(order, order)


def _directions(x: Array, w: Array | None, centres: bool) -> Array:
    """Unit vectors, whose differences keep the digits that `1 - u @ v` would lose."""
    if centres:
        x = x - (x.mean(axis=1) if w is None else (x * w).sum(axis=1) / w.sum())[:, None]
    x = x if w is None else x * xp.sqrt(w)
    return x / xp.linalg.vector_norm(x, axis=1, keepdims=True)


def _between(op: str, sets: list[Array], metric: Metric, axes: Array | None, p: float = 2) -> Array:
    exponent = narrow(sets[0].device, FLOAT64).type(p)
    metric = metric if axes is None else metric._replace(axes="weights")
    return compute(op, pairwise, sets[0], sets[1] if sets[1:] else None, metric, exponent, axes)


def _jensen_shannon(op: str, sets: list[Array]) -> Array:
    sums = [x.sum(axis=1, keepdims=True) for x in sets]
    shares = [x / total for x, total in zip(sets, sums, strict=True)]
    found = _between(op, shares, Metric("jensenshannon", True), None)
    # SciPy puts what is no distribution infinitely far from everything.
    bad = [((x < 0) | (total == 0)).any(axis=1) for x, total in zip(sets, sums, strict=True)]
    # Of these flags, only two that are both 0 have a distance that is NaN.
    flagged = _between(op, [each[:, None] for each in bad], Metric("braycurtis"), None)
    return xp.where(xp.isnan(flagged), found, inf)


def _distances(op: str, sets: list[Array], name: str, options: dict[str, Any]) -> Array:
    """Between two sets of points, or within one."""
    dtype = narrow(sets[0].device, FLOAT64)
    if any(x.dtype.kind == "c" for x in sets):
        raise ValueError(f"{op}: unsupported dtype: the points are complex")
    if not sets[0].shape[1]:
        # Weights of zero count nothing, as no axes do.
        sets = [xp.zeros((len(x), 1), dtype=dtype, device=x.device) for x in sets]
        options = options | {"w": [0], "V": [1], "VI": [1]}
    w = _weights(op, options.get("w"), sets[0], dtype)
    if name in _ORDERS or name == "minkowski":
        p = float(options.get("p", _ORDERS.get(name, 2)))
        return _between(op, sets, norm_of(p, dtype), w, p)
    if name in ("braycurtis", "canberra", "jaccard", "sqeuclidean"):
        return _between(op, sets, Metric(name), w)
    if name == "hamming":
        return _between(op, sets, Metric(name), w) / (sets[0].shape[1] if w is None else w.sum())
    sets = [converted(op, x, dtype) for x in sets]
    if name == "seuclidean":
        return _between(op, sets, norm_of(2, dtype), _inverse_variances(op, options.get("V"), sets))
    if name == "mahalanobis":
        inverse = _inverse_covariance(op, options.get("VI"), sets)
        return _between(op, sets, Metric(name, True), inverse)
    if name == "jensenshannon":
        return _jensen_shannon(op, sets)
    units = [_directions(x, w, name == "correlation") for x in sets]
    return _between(op, units, Metric("cosine"), None)


def _check_out(op: str, out: Any, x: Array, shape: Shape) -> None:
    if not isinstance(out, Array | np.ndarray):
        raise TypeError(f"{op}: out argument must be an array, not a {type(out).__name__}")
    if out.shape != shape:
        raise ValueError(f"{op}: output array has incorrect shape: {out.shape}, not {shape}")
    if not out.flags.c_contiguous:
        raise ValueError(f"{op}: output array must be C-contiguous")
    if out.dtype not in (FLOAT64, narrow(x.device, FLOAT64)):
        raise ValueError(f"{op}: wrong out dtype, expected float64, not {out.dtype}")


def cdist(XA: Any, XB: Any, metric: Any = "euclidean", *, out: Out = None, **kwargs: Any) -> Array:
    """The distance from each row of `XA` to each row of `XB`, in float64.

    `kwargs` are the metric's: `w`, `p`, `V` or `VI`. A callable, and a metric of boolean vectors
    other than "hamming" and "jaccard", is a fallback.
    """
    op, name = "cdist", _metric_name(metric, kwargs)
    if name is None:
        return falling_back(theirs.cdist)(XA, XB, metric, out=out, **kwargs)
    a, b = operands(op, XA, XB)
    for label, x in (("XA", a), ("XB", b)):
        if x.ndim != 2:
            raise ValueError(f"{op}: {label} must be a 2-dimensional array, not of shape {x.shape}")
    if a.shape[1] != b.shape[1]:
        raise ValueError(
            f"{op}: XA and XB must have the same number of columns: {a.shape} and {b.shape}"
        )
    if out is not None:
        _check_out(op, out, a, (len(a), len(b)))
    return into(op, out, _distances(op, [a, b], name, kwargs))


def pdist(X: Any, metric: Any = "euclidean", *, out: Out = None, **kwargs: Any) -> Array:
    """The distance from each row of `X` to each later one, as a vector. See `cdist`."""
    op, name = "pdist", _metric_name(metric, kwargs)
    if name is None:
        return falling_back(theirs.pdist)(X, metric, out=out, **kwargs)
    (x,) = operands(op, X)
    if x.ndim != 2:
        raise ValueError(f"{op}: A 2-dimensional array must be passed, not one of shape {x.shape}")
    if out is not None:
        _check_out(op, out, x, (len(x) * (len(x) - 1) // 2,))
    return into(op, out, _distances(op, [x], name, kwargs))


def squareform(X: Any, force: str = "no", checks: bool = True) -> Array:
    """The symmetric matrix of the vector that `pdist` gives, or the vector of such a matrix.

    `checks` waits for the device, to see that a matrix is symmetric and has a zero diagonal.
    """
    op = "squareform"
    x = xp.atleast_1d(operands(op, X)[0])
    if x.ndim != {"tomatrix": 1, "tovector": 2}.get(force.lower(), min(x.ndim, 2)):
        raise ValueError(f"{op}: X has {x.ndim} dimensions, which does not suit force={force!r}")
    if x.ndim == 1:
        order = isqrt(2 * x.size) + 1
        if order * (order - 1) != 2 * x.size:
            raise ValueError(f"{op}: incompatible vector size: {x.size} is no number of pairs")
        return compute(op, square_form, x, order) if x.size else xp.zeros_like(x, shape=(1, 1))
    if x.shape[0] != x.shape[1]:
        raise ValueError(f"{op}: the matrix argument must be square, not {x.shape}")
    if checks and (x != x.T).any() | x.diagonal().any():
        fault = "must be symmetric" if (x != x.T).any() else "diagonal must be zero"
        raise ValueError(f"{op}: Distance matrix 'X' {fault}")
    return compute(op, condensed_form, x) if len(x) > 1 else xp.zeros_like(x, shape=(0,))


def minkowski_distance(x: Any, y: Any, p: float = 2.0) -> Array:
    """The `p`-norm of `y - x` along the last axis, in float64."""
    op = "minkowski_distance"
    x, y = operands(op, x, y)
    dtype = narrow(x.device, COMPLEX128 if "c" in x.dtype.kind + y.dtype.kind else FLOAT64)
    gaps = xp.abs(converted(op, y, dtype) - converted(op, x, dtype))
    if p in (1, 2, inf) or gaps.dtype == FLOAT64 or not gaps.size:
        return xp.linalg.vector_norm(gaps, axis=-1, ord=p)
    # The powers of the gaps themselves could leave float32's range.
    scale = xp.nan_to_num(gaps.max(axis=-1), nan=1, posinf=1).clip(xp.finfo(gaps.dtype).tiny)
    return scale * xp.linalg.vector_norm(gaps / scale[..., None], axis=-1, ord=p)


def distance_matrix(x: Any, y: Any, p: float = 2.0, threshold: int = 1000000) -> Array:
    """The Minkowski distance from each row of `x` to each row of `y`. `threshold` has no effect."""
    op = "distance_matrix"
    x, y = operands(op, x, y)
    if x.ndim != 2 or y.ndim != 2 or x.shape[1] != y.shape[1]:
        raise ValueError(f"{op}: x and y must be rows of one length, not {x.shape} and {y.shape}")
    if p <= 0 or "c" in x.dtype.kind + y.dtype.kind:
        return minkowski_distance(x[:, None], y, p)
    found = _distances(op, [x, y], "minkowski", {"p": p})
    if p == inf:  # `cdist` passes over NaN here.
        return xp.where(xp.isnan(x).any(axis=1)[:, None] | xp.isnan(y).any(axis=1), xp.nan, found)
    return found
