"""NumPy functions that the namespace lacks, composed of those it has.

Each takes NumPy's arguments, or some of them, and gives NotImplemented for a case it leaves out.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from xgpu._api.arithmetic import elementwise
from xgpu._api.array import Array
from xgpu._api.checks import Axes, normalize_axes, normalize_axis
from xgpu._api.making import creation
from xgpu._api.making.creation import asarray
from xgpu._api.operands import as_array, as_arrays, common_device
from xgpu._api.ordering import sets
from xgpu._api.ordering.searching import where
from xgpu._api.promotion import floating
from xgpu._api.shaping import manipulation
from xgpu._api.statistics import reductions


def filled_like(fill: Any) -> Callable[..., Any]:
    def like(a: Any, dtype: Any = None, order: Any = "K", *, shape: Any = None) -> Any:
        return full_like(a, fill, dtype, shape=shape)

    return like


def full_like(
    a: Any, fill_value: Any, dtype: Any = None, order: Any = "K", *, shape: Any = None
) -> Array:
    a = asarray(a)
    shape, dtype = a.shape if shape is None else shape, a.dtype if dtype is None else dtype
    return creation.full(shape, fill_value, dtype=dtype, device=a.device)


def at_least(ndim: int, x: Any) -> Array:
    """With axes of extent 1 put first, up to this many."""
    x = asarray(x)
    return x.reshape((1,) * (ndim - x.ndim) + x.shape)


def at_least_each(ndim: int) -> Callable[..., Any]:
    def each(*arrays: Any) -> Array | tuple[Array, ...]:
        results = tuple(at_least(ndim, x) for x in arrays)
        return results[0] if len(results) == 1 else results

    return each


def concatenate(arrays: Sequence[Any], /, axis: int | None = 0, *, dtype: Any = None) -> Array:
    joined = manipulation.concat(arrays, axis=axis)
    return joined if dtype is None else joined.astype(dtype, copy=False, casting="same_kind")


def hstack(tup: Sequence[Any]) -> Array:
    parts = [at_least(1, x) for x in tup]
    return manipulation.concat(parts, axis=min(1, parts[0].ndim - 1))


def column_stack(tup: Sequence[Any]) -> Array:
    parts = [x.reshape(x.size, 1) if x.ndim < 2 else x for x in map(asarray, tup)]
    return manipulation.concat(parts, axis=1)


def array_split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list[Array]:
    x = asarray(ary)
    axis = normalize_axis("array_split", axis, x.ndim)
    if np.ndim(indices_or_sections):
        cuts = np.asarray(indices_or_sections).tolist()
    elif (sections := int(indices_or_sections)) > 0:
        length, longer = divmod(x.shape[axis], sections)
        cuts = [index * length + min(index, longer) for index in range(1, sections)]
    else:
        raise ValueError(f"array_split: the number of sections must be positive, not {sections}")
    bounds = zip([0, *cuts], [*cuts, None], strict=True)
    return [x._viewing(x._view.slice(axis, start, stop)) for start, stop in bounds]


def split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list[Array]:
    parts = array_split(ary, indices_or_sections, axis)
    if not np.ndim(indices_or_sections) and parts[0].shape != parts[-1].shape:
        raise ValueError(f"split: shape {ary.shape} has no {len(parts)} equal parts on axis {axis}")
    return parts


def diag(v: Any, k: int = 0) -> Array:
    v = asarray(v)
    if v.ndim not in (1, 2):
        raise ValueError(f"diag: expected a vector or a matrix, not shape {v.shape}")
    if v.ndim == 2:
        return v.diagonal(k)
    square = creation.zeros((v.size + abs(k),) * 2, dtype=v.dtype, device=v.device)
    square.diagonal(k)[...] = v
    return square


def copyto(dst: Any, src: Any) -> Any:
    weak = type(src) in (int, float, complex)
    dtype = np.result_type(dst.dtype, src) if weak else np.result_type(asarray(src).dtype)
    if not np.can_cast(dtype, dst.dtype, "same_kind"):
        raise TypeError(f"copyto: cannot write {dtype} into {dst.dtype}")
    dst[...] = src
    return None


def isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> Array:
    device = common_device("isclose", a, b)
    a, b = (x if isinstance(x, int | float) else as_array("isclose", x, device) for x in (a, b))
    b = b.astype(floating(device, b.dtype), copy=False) if isinstance(b, Array) else float(b)
    close = (abs(a - b) <= atol + rtol * abs(b)) & elementwise.isfinite(b) | (a == b)
    return close | (elementwise.isnan(a) & elementwise.isnan(b)) if equal_nan else close


def allclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> bool:
    return bool(isclose(a, b, rtol, atol, equal_nan).all())


def array_equal(a1: Any, a2: Any, equal_nan: bool = False) -> Any:
    if not all(isinstance(x, Array | np.ndarray) for x in (a1, a2)):
        return NotImplemented
    a, b = as_arrays("array_equal", a1, a2)
    if a.shape != b.shape:
        return False
    same = (a == b) | (elementwise.isnan(a) & elementwise.isnan(b)) if equal_nan else a == b
    return bool(same.all())


def nan_to_num(x: Array, *, nan: float = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    if x.dtype.kind != "f":
        return NotImplemented if x.dtype.kind == "c" else x.copy()
    largest = float(np.finfo(x.dtype).max)
    result = where(x == np.inf, largest if posinf is None else posinf, x)
    result = where(x == -np.inf, -largest if neginf is None else neginf, result)
    return where(elementwise.isnan(x), nan, result).astype(x.dtype, copy=False)


def average(a: Any, axis: Axes = None, weights: Any = None, *, keepdims: bool = False) -> Any:
    if weights is None:
        return reductions.mean(a, axis=axis, keepdims=keepdims)
    a, weights = as_arrays("average", a, weights)
    if weights.shape != a.shape:
        axes = normalize_axes("average", axis, a.ndim)
        if len(axes) != 1 or axis is None or weights.shape != (a.shape[axes[0]],):
            return NotImplemented
        weights = weights.reshape(-1, *[1] * (a.ndim - 1 - axes[0]))
    dtype = np.result_type(floating(a.device, a.dtype), weights.dtype)
    weights = manipulation.broadcast_to(weights.astype(dtype, copy=False), a.shape)
    total = weights.sum(axis, keepdims=keepdims)
    if (total == 0).any():
        raise ZeroDivisionError("average: the weights sum to zero")
    return (a * weights).sum(axis, keepdims=keepdims) / total


def unique(
    ar: Array, return_index: bool = False, return_inverse: bool = False, return_counts: bool = False
) -> Any:
    # NumPy merges NaNs, where the standard keeps them apart.
    if ar.dtype.kind in "fc" and elementwise.isnan(ar).any():
        return NotImplemented
    wanted = (True, return_index, return_inverse, return_counts)
    if not any(wanted[1:]):
        return sets.unique_values(ar)
    return tuple(part for part, flag in zip(sets.unique_all(ar), wanted, strict=True) if flag)


def ravel_multi_index(multi_index: Sequence[Any], dims: Sequence[int]) -> Any:
    coordinates = as_arrays("ravel_multi_index", *multi_index)
    if len(coordinates) != len(dims) or any(x.dtype.kind not in "iu" for x in coordinates):
        return NotImplemented
    flat: Any = 0
    outside: Any = False
    for x, extent in zip(coordinates, map(int, dims), strict=True):
        flat = x.astype(np.int64, copy=False) + flat * extent
        outside = (x < 0) | (x >= extent) | outside
    if reductions.any(outside):
        raise ValueError(f"ravel_multi_index: a coordinate is outside shape {tuple(dims)}")
    return flat


def ignoring_nan(choose: Callable[..., Array]) -> Callable[..., Array]:
    """`fmax` from `maximum`, or `fmin` from `minimum`."""

    def function(x1: Any, x2: Any, /) -> Array:
        chosen = choose(x1, x2)
        if chosen.dtype.kind not in "fc":
            return chosen
        return where(elementwise.isnan(x1), x2, where(elementwise.isnan(x2), x1, chosen)).astype(
            chosen.dtype, copy=False
        )

    return function


def outer_of(function: Callable[..., Any]) -> Callable[..., Any]:
    def outer(a: Any, b: Any, /) -> Any:
        a, b = as_arrays("outer", a, b)
        return function(a.reshape(a.shape + (1,) * b.ndim), b)

    return outer


def floats_only(function: Callable[[Array], Array]) -> Callable[..., Any]:
    """For a ufunc whose meaning or dtype for integers is NumPy's own."""
    return lambda x, /: function(x) if x.dtype.kind == "f" else NotImplemented
