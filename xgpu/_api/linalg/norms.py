"""Norms of vectors and of matrices."""

from math import inf, isnan
from numbers import Real
from typing import Any, Literal, TypeAlias

import numpy as np

from xgpu._api.array import Array
from xgpu._api.checks import Axes, normalize_axes, one_of
from xgpu._api.linalg.matrices import require_matrices
from xgpu._api.linalg.spectral import svdvals
from xgpu._api.operands import as_array, floating
from xgpu._api.shaping import manipulation
from xgpu._api.statistics import reductions
from xgpu._compiler.expression import Node, call, cast, compare
from xgpu._compiler.map import evaluate
from xgpu._compiler.view import View
from xgpu._engine.deferred import fuse
from xgpu._runtime.dtypes import BOOL, INT64, NDArray, Shape, complex_dtype, real_dtype

MatrixOrder: TypeAlias = int | float | Literal["fro", "nuc"] | None

_MATRIX_ORDERS = ("fro", "nuc", 1, -1, 2, -2, inf, -inf)


def _on_device(values: Node, view: View, axes: Shape, order: float) -> View:
    real = real_dtype(values.dtype)

    def finish(total: View, node: Node) -> View:
        return evaluate(view.gpu, node, total.shape)

    if order == 0:
        total = reductions.fold("add", cast(cast(values, BOOL), INT64), view, axes)
        return finish(total, cast(total, real))
    if order == 2:
        squares = call("scaled_square", values, dtype=complex_dtype(real))
        total = reductions.fold("scaled_add", squares, view, axes)
        return finish(total, call("scaled_root", total, dtype=real))
    sizes: Node = call("abs", values, dtype=real)
    if order == 1:
        return reductions.fold("add", sizes, view, axes)

    # Powers below 1 in magnitude stay in range. Others are taken relative to the leading term.
    unit: Node = real.type(1)
    if abs(order) >= 1:
        leading = reductions.fold("maximum" if order > 0 else "minimum", sizes, view, axes)
        if abs(order) == inf:
            return leading
        unit = call("where", compare("isregular", leading), leading, unit)
        for axis in sorted(axes):
            leading = leading.expand(axis)
        divisor = call("where", compare("isregular", leading), leading, real.type(1))
        sizes = call("divide", sizes, divisor)
    with np.errstate(over="ignore"):
        power, root = real.type(order), real.type(1 / order)
    total = reductions.fold("add", call("pow", sizes, power), view, axes)
    return finish(total, call("multiply", unit, call("pow", total, root)))


def _on_host(values: NDArray, axes: Shape, order: float) -> Any:
    """NumPy's norm, of magnitudes scaled so that their powers stay in range."""
    sizes = np.abs(values)
    unit = sizes.dtype.type(1)
    if abs(order) >= 1:
        extreme, start = (np.max, 0) if order > 0 else (np.min, inf)
        leading = extreme(sizes, axes, keepdims=True, initial=start)
        if abs(order) == inf:
            return leading.squeeze(axes)
        unit = np.where(np.isfinite(leading), np.ldexp(unit / 2, np.frexp(leading)[1]), unit)
    norms = np.linalg.vector_norm(np.asarray(sizes / unit), axis=axes, ord=order, keepdims=True)
    return np.squeeze(norms * unit, axes)


def _vector_norm(op: str, x: Array, axis: Axes, keepdims: bool, order: Any) -> Array:
    if not isinstance(order, Real) or isnan(order):
        raise ValueError(f"{op}: ord must be a number for a vector norm, not {order!r}")
    order, dtype = float(order), floating(x.device, x.dtype)
    if order == -inf and any(x.shape[a] == 0 for a in normalize_axes(op, axis, x.ndim)):
        raise ValueError(f"{op}: shape {x.shape} has no least element along axis {axis}")
    return reductions.reduction(
        op,
        x,
        axis,
        keepdims,
        lambda view, axes: _on_device(cast(fuse(view), dtype), view, axes, order),
        lambda array, axes: _on_host(array.astype(dtype, copy=False), axes, order),
        variant=order,
    )


def vector_norm(
    x: Array, /, *, axis: Axes = None, keepdims: bool = False, ord: int | float = 2
) -> Array:
    """`sum(abs(x) ** ord) ** (1 / ord)` over axes, with no overflow or underflow on the way.

    `inf` and `-inf` give the greatest and the least magnitude, and 0 counts those not zero.
    """
    return _vector_norm("vector_norm", as_array("vector_norm", x), axis, keepdims, ord)


def _matrix_norm(op: str, x: Array, order: Any) -> Array:
    order = "fro" if order is None else order
    one_of(op, "ord", order, _MATRIX_ORDERS)
    if order == "fro":
        return _vector_norm(op, x, (-2, -1), False, 2)
    if order in ("nuc", 2, -2):
        sizes = svdvals(x)
    else:
        sizes = _vector_norm(op, x, -2 if abs(order) == 1 else -1, False, 1)
    return _vector_norm(op, sizes, -1, False, 1 if order == "nuc" else order * inf)


def matrix_norm(x: Array, /, *, keepdims: bool = False, ord: MatrixOrder = "fro") -> Array:
    """A norm of each matrix.

    "fro" is the root of the sum of squares, and "nuc" the sum of the singular values. 1, `inf`
    and 2 give the greatest column sum, row sum and singular value; their negatives the least.
    """
    op = "matrix_norm"
    x = as_array(op, x)
    require_matrices(op, x.shape)
    result = _matrix_norm(op, x, ord)
    return manipulation.reshape(result, (*result.shape, 1, 1)) if keepdims else result


def norm(x: Array, ord: MatrixOrder = None, axis: Axes = None, keepdims: bool = False) -> Array:
    """NumPy's `norm`: `vector_norm` over one axis, and `matrix_norm` over two.

    With neither `ord` nor `axis`, it is the 2-norm of all the elements.
    """
    op = "norm"
    x = as_array(op, x)
    axes = normalize_axes(op, axis, x.ndim)
    if len(axes) == 1 or (ord is None and axis is None):
        return _vector_norm(op, x, axes, keepdims, 2 if ord is None else ord)
    if len(axes) != 2:
        raise ValueError(f"{op}: expected one axis or two, not axes {axes} of shape {x.shape}")
    result = _matrix_norm(op, manipulation.moveaxis(x, axes, (-2, -1)), ord)
    kept = tuple(1 if a in axes else extent for a, extent in enumerate(x.shape))
    return manipulation.reshape(result, kept) if keepdims else result
