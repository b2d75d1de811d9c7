"""Diagonals and triangles of matrices, and their indices."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from xgpu._api.array import Array
from xgpu._api.checks import integer, normalize_axes, require_rank
from xgpu._api.creation import from_shape
from xgpu._api.creation.ranges import arange
from xgpu._api.manipulation import reshaping
from xgpu._api.operands import as_array, bounded, compute
from xgpu._api.ordering import searching
from xgpu._compiler.view import View
from xgpu._primitives.elementwise import ramps
from xgpu._runtime.dtypes import INT64

__all__ = [
    "diag", "diag_indices", "diag_indices_from", "diagflat", "diagonal", "mask_indices",
    "tril_indices", "tril_indices_from", "triu_indices", "triu_indices_from",
]  # fmt: skip


def diagonal(a: ArrayLike, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """A view of a diagonal of each matrix of `a` over `axis1` and `axis2`, as the last axis.

    A positive `offset` is above the main diagonal. Unlike NumPy's, the view can be written to.

    >>> xp.diagonal([[1, 2], [3, 4]]).tolist()
    [1, 4]
    """
    op = "diagonal"
    x = as_array(op, a)
    require_rank(op, x.shape, 2)
    axes = normalize_axes(op, (axis1, axis2), x.ndim)
    if axes != (x.ndim - 2, x.ndim - 1):
        x = reshaping.moveaxis(x, axes, (-2, -1))
    return x._viewed(View.diagonal, integer(op, "offset", offset))


def _square_with(op: str, vector: Array, k: int) -> Array:
    if not vector.size:
        return from_shape.zeros((abs(k),) * 2, dtype=vector.dtype, device=vector.device)
    return compute(op, ramps.on_diagonal, vector, k)


def diag(v: ArrayLike, k: int = 0) -> Array:
    """Of a vector `v`, a new matrix with it on diagonal `k`; of a matrix, `diagonal(v, k)`.

    >>> xp.diag([1, 2]).tolist()
    [[1, 0], [0, 2]]
    """
    x, k = as_array("diag", v), integer("diag", "k", k)
    if x.ndim not in (1, 2):
        raise ValueError(f"diag: expected a vector or a matrix, not shape {x.shape}")
    return diagonal(x, k) if x.ndim == 2 else _square_with("diag", x, k)


def diagflat(v: ArrayLike, k: int = 0) -> Array:
    """A new matrix with the flattened `v` on diagonal `k`, and zeros elsewhere."""
    op = "diagflat"
    return _square_with(op, reshaping.flattened(op, v), integer(op, "k", k))


def diag_indices(n: int, ndim: int = 2) -> tuple[Array, ...]:
    """The indices of the main diagonal of an array with `ndim` axes of extent `n`, as a tuple."""
    return (arange(integer("diag_indices", "n", n)),) * ndim


def diag_indices_from(arr: ArrayLike) -> tuple[Array, ...]:
    """`diag_indices` for the shape and the device of `arr`, whose extents must be equal."""
    op = "diag_indices_from"
    x = as_array(op, arr)
    require_rank(op, x.shape, 2)
    if len(set(x.shape)) > 1:
        raise ValueError(f"{op}: the extents of shape {x.shape} must be equal")
    with x.device:
        return diag_indices(x.shape[0], x.ndim)


def _triangle(op: str, n: int, k: int, m: int | None) -> tuple[Array, Array]:
    """The indices of a triangle. They follow from the shape, so nothing is read from the device."""
    rows = max(0, integer(op, "n", n))
    columns = rows if m is None else max(0, integer(op, "m", m))
    edges = np.arange(rows) + min(max(integer(op, "k", k), -rows), columns)
    if op.startswith("tril"):
        firsts, stops = np.zeros(rows, np.int64), np.clip(edges + 1, 0, columns)
    else:
        firsts, stops = np.clip(edges, 0, columns), np.full(rows, columns)
    ends = np.cumsum(stops - firsts)
    places = arange(int(ends[-1]) if rows else 0)
    row = bounded(searching.searchsorted(ends, places, "right"), 0, rows - 1)
    return row, bounded(places + as_array(op, stops - ends)[row], 0, columns - 1)


def _triangle_of(op: str, arr: Any, k: int) -> tuple[Array, Array]:
    x = as_array(op, arr)
    if x.ndim != 2:
        raise ValueError(f"{op}: expected a matrix, not shape {x.shape}")
    with x.device:
        return _triangle(op, x.shape[0], k, x.shape[1])


def tril_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, Array]:
    """The rows and the columns of the elements on and below diagonal `k`, in C order.

    The matrix has `n` rows, and `m` columns if it is not square.
    """
    return _triangle("tril_indices", n, k, m)


def triu_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, Array]:
    """The rows and the columns of the elements on and above diagonal `k`, in C order.

    The matrix has `n` rows, and `m` columns if it is not square.

    >>> [along.tolist() for along in xp.triu_indices(3, 1)]
    [[0, 0, 1], [1, 2, 2]]
    """
    return _triangle("triu_indices", n, k, m)


def tril_indices_from(arr: ArrayLike, k: int = 0) -> tuple[Array, Array]:
    """`tril_indices` up to diagonal `k`, for the shape and the device of the matrix `arr`."""
    return _triangle_of("tril_indices_from", arr, k)


def triu_indices_from(arr: ArrayLike, k: int = 0) -> tuple[Array, Array]:
    """`triu_indices` from diagonal `k`, for the shape and the device of the matrix `arr`."""
    return _triangle_of("triu_indices_from", arr, k)


def mask_indices(n: int, mask_func: Callable[..., Any], k: Any = 0) -> tuple[Array, ...]:
    """The rows and the columns that `mask_func(ones, k)` keeps of an `n` by `n` matrix of ones.

    `mask_func` is a function such as `triu`.
    """
    return searching.nonzero(mask_func(from_shape.ones((n, n), dtype=INT64), k))
