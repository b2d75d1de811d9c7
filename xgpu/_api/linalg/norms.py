"""Norms of vectors and of matrices."""

from math import inf, isnan
from numbers import Real
from typing import Any, Literal, TypeAlias

from xgpu._api.array import Array
from xgpu._api.checks import Axes, normalize_axes, one_of
from xgpu._api.linalg.matrices import require_matrices
from xgpu._api.linalg.spectral import svdvals
from xgpu._api.manipulation import reshaping
from xgpu._api.operands import as_array
from xgpu._api.promotion import floating
from xgpu._api.statistics import reductions
from xgpu._primitives.reduce import norms as kernels

MatrixOrder: TypeAlias = int | float | Literal["fro", "nuc"] | None

_MATRIX_ORDERS = ("fro", "nuc", 1, -1, 2, -2, inf, -inf)


def _vector_norm(op: str, x: Array, axis: Axes, keepdims: bool, order: Any) -> Array:
    if isinstance(order, Array) and order.ndim == 0:
        order = order.item()
    if not isinstance(order, Real) or isnan(order):
        raise ValueError(f"{op}: ord must be a number for a vector norm, not {order!r}")
    order, dtype = float(order), floating(x.device, x.dtype)
    if order == -inf and any(x.shape[a] == 0 for a in normalize_axes(op, axis, x.ndim)):
        raise ValueError(f"{op}: shape {x.shape} has no least element along axis {axis}")
    return reductions.reduction(op, kernels.norm, x, axis, keepdims, order, dtype)


def vector_norm(
    x: Any, /, *, axis: Axes = None, keepdims: bool = False, ord: int | float = 2
) -> Array:
    """`sum(abs(x) ** ord) ** (1 / ord)` over `axis`, by default all, in a real floating dtype.

    `inf` and `-inf` give the greatest and the least magnitude, and 0 counts those not zero.
    `keepdims` is as in `sum`. Unlike NumPy's, it overflows or underflows only if the result does.
    """
    return _vector_norm("vector_norm", as_array("vector_norm", x), axis, keepdims, ord)


def _matrix_norm(op: str, x: Array, order: Any) -> Array:
    order = "fro" if order is None or (isinstance(order, str) and order == "f") else order
    one_of(op, "ord", order, _MATRIX_ORDERS)
    if order == "fro":
        return _vector_norm(op, x, (-2, -1), False, 2)
    if order in ("nuc", 2, -2):
        sizes = svdvals(x)
    else:
        sizes = _vector_norm(op, x, -2 if abs(order) == 1 else -1, False, 1)
    return _vector_norm(op, sizes, -1, False, 1 if order == "nuc" else order * inf)


def matrix_norm(x: Any, /, *, keepdims: bool = False, ord: MatrixOrder = "fro") -> Array:
    """The norm `ord` of each matrix of `x`. `keepdims` leaves its two axes, with extent 1.

    "fro" is the root of the sum of squares, and "nuc" the sum of the singular values. 1, `inf`
    and 2 give the greatest column sum, row sum and singular value; their negatives the least.
    """
    op = "matrix_norm"
    x = as_array(op, x)
    require_matrices(op, x.shape)
    result = _matrix_norm(op, x, ord)
    return reshaping.reshape(result, (*result.shape, 1, 1)) if keepdims else result


def norm(x: Any, ord: MatrixOrder = None, axis: Axes = None, keepdims: bool = False) -> Array:
    """`vector_norm` of `x` if `axis` is one axis, and `matrix_norm` if it is two.

    `ord` and `keepdims` are theirs. `axis` is by default every axis, and with no `ord` either, the
    result is the 2-norm of all the elements.

    >>> print(xp.linalg.norm([3, 4]))
    5.0
    """
    op = "norm"
    x = as_array(op, x)
    axes = normalize_axes(op, axis, x.ndim)
    if len(axes) == 1 or (ord is None and axis is None):
        return _vector_norm(op, x, axes, keepdims, 2 if ord is None else ord)
    if len(axes) != 2:
        raise ValueError(f"{op}: expected one axis or two, not axes {axes} of shape {x.shape}")
    result = _matrix_norm(op, reshaping.moveaxis(x, axes, (-2, -1)), ord)
    kept = tuple(1 if a in axes else extent for a, extent in enumerate(x.shape))
    return reshaping.reshape(result, kept) if keepdims else result
