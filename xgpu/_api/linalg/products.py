"""The product family: matrix, tensor, vector and outer products, and traces."""

from collections.abc import Sequence
from math import prod
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from xgpu._api import foreign
from xgpu._api.array import Array
from xgpu._api.checks import (
    broadcast,
    integer,
    normalize_axes,
    normalize_axis,
    require_kind,
    require_rank,
)
from xgpu._api.foreign import is_operand
from xgpu._api.linalg.core_axes import Options, with_options
from xgpu._api.manipulation import reshaping
from xgpu._api.manipulation.concatenation import stack
from xgpu._api.operands import as_array, as_arrays, compute
from xgpu._api.outputs import into
from xgpu._api.promotion import promote
from xgpu._api.statistics import reductions
from xgpu._compiler.view import View
from xgpu._engine.devices import Device
from xgpu._engine.pairs import repeater
from xgpu._engine.primitive import Primitive
from xgpu._engine.tensors import Layout
from xgpu._primitives.half import in_float32
from xgpu._primitives.product import gemm
from xgpu._primitives.product.gram import gram, is_gram
from xgpu._primitives.reduce.statistics import vector_dot
from xgpu._runtime.dtypes import FLOAT16, DType

__all__ = ["kron", "matmul", "matrix_transpose", "tensordot", "vecdot"]


def matrix_transpose(x: ArrayLike, /) -> Array:
    """A view of the stack of matrices `x`, with its last two axes swapped."""
    x = as_array("matrix_transpose", x)
    require_rank("matrix_transpose", x.shape, 2)
    return x._viewed(View.move_axis, -1, -2)


def _resolve_matmul(device: Device, x1: Layout, x2: Layout) -> tuple[tuple[DType], tuple[()]]:
    left, right = x1.shape, x2.shape
    if not left or not right:
        raise ValueError(f"matmul: a 0-d array is not a matrix or a vector: {left} @ {right}")
    if left[-1] != right[-min(2, len(right))]:
        raise ValueError(f"matmul: inner dimensions differ: {left} @ {right}")
    try:
        broadcast("matmul", left[:-2], right[:-2])
    except ValueError:
        raise ValueError(f"matmul: batch dimensions do not broadcast: {left} @ {right}") from None
    return (promote(device, x1.dtype, x2.dtype),), ()


def _matmul_shortcut(x1: Layout, x2: Layout, dtype: DType) -> Any:
    return np.matmul if x1.dtype == x2.dtype == dtype != FLOAT16 else None


def _new_product(x1: Array, x2: Any) -> Array:
    if not is_operand(x2):
        return foreign.operate("matmul", x1, x2)
    return _product(x1, x2)


def _product(x1: ArrayLike, x2: ArrayLike) -> Array:
    a, b = as_arrays("matmul", x1, x2)
    return compute("matmul", gram, a) if is_gram(a, b) else compute("matmul", _MATMUL, a, b)


_MATMUL = in_float32(
    Primitive(
        gemm.product,
        gemm.host_product,
        resolve=_resolve_matmul,
        blas=True,
        size=gemm.product_size,
        shortcut=_matmul_shortcut,
    )
)
matmul_again = repeater(_MATMUL)
matmul_operator = repeater(_MATMUL, _new_product)


def _matmul_core(left: int, right: int) -> tuple[int, int, int]:
    return min(left, 2), min(right, 2), (left > 1) + (right > 1)


def matmul(
    x1: ArrayLike, x2: ArrayLike, /, out: Array | None = None, **options: Unpack[Options]
) -> Array:
    """The matrix product of `x1` and `x2` over their last two axes; the others broadcast.

    A vector on the left is a row, and on the right a column; its axis is dropped from the result.
    `out` and the options `dtype`, `signature`, `casting` and `order` are those of a ufunc, though
    it is no ufunc object. `axes` lists the axes that hold the matrices of each operand and of the
    result.

    >>> print(xp.matmul([[1, 2], [3, 4]], [10, 1]))
    [12 34]
    """
    if options:
        return with_options("matmul", matmul, _matmul_core, x1, x2, out, options)
    result = matmul_again(x1, x2) if type(x1) is Array else None
    if result is None:
        result = _product(x1, x2)
    return result if out is None else into("matmul", out, result)


def matmul_in_place(x1: Array, x2: Array) -> Array:
    product = matmul(x1, x2)
    if product.shape != x1.shape:
        raise ValueError(f"matmul: a product of shape {product.shape} cannot replace {x1.shape}")
    if not np.can_cast(product.dtype, x1.dtype, "same_kind"):
        raise TypeError(f"matmul: cannot write a {product.dtype} result into {x1.dtype} in place")
    x1[...] = product
    return x1


def tensordot(a: ArrayLike, b: ArrayLike, axes: int | Sequence[Any] = 2) -> Array:
    """The sum of products of `a` and `b` over pairs of axes.

    `axes` is a count, for the last axes of `a` and the first of `b`, or a pair that lists the axes
    of each. The result has the other axes of `a`, and then those of `b`.

    >>> print(xp.tensordot([[1, 2], [3, 4]], [10, 1], axes=(0, 0)))
    [13 24]
    """
    op = "tensordot"
    x1, x2 = as_arrays(op, a, b)
    if isinstance(axes, np.ndarray | Array):
        axes = axes.tolist()
    if isinstance(axes, tuple | list):
        if len(axes) != 2:
            raise ValueError(f"{op}: axes must be a count or a pair, not {axes}")
        left, right = normalize_axes(op, axes[0], x1.ndim), normalize_axes(op, axes[1], x2.ndim)
    else:
        count = integer(op, "axes", axes)
        if not 0 <= count <= min(x1.ndim, x2.ndim):
            raise ValueError(f"{op}: cannot contract {count} axes of {x1.shape} and {x2.shape}")
        left, right = tuple(range(x1.ndim - count, x1.ndim)), tuple(range(count))
    inner = [x1.shape[axis] for axis in left]
    if inner != [x2.shape[axis] for axis in right]:
        raise ValueError(f"{op}: axes {left} of {x1.shape} and {right} of {x2.shape} differ")

    def as_matrix(x: Array, contracted: tuple[int, ...]) -> tuple[Array, tuple[int, ...]]:
        free = tuple(axis for axis in range(x.ndim) if axis not in contracted)
        extents = tuple(x.shape[axis] for axis in free)
        ordered = reshaping.permute_dims(x, free + contracted)
        return reshaping.reshape(ordered, (prod(extents), prod(inner))), extents

    (first, rows), (second, columns) = as_matrix(x1, left), as_matrix(x2, right)
    return reshaping.reshape(matmul(first, second.mT), rows + columns)


def _vectors_last(op: str, x1: ArrayLike, x2: ArrayLike, axis: int) -> tuple[Array, Array]:
    """Both arrays with their vectors on the last axis, and broadcast over the others."""
    a, b = (
        x._viewed(View.move_axis, normalize_axis(op, axis, x.ndim), -1)
        for x in as_arrays(op, x1, x2)
    )
    if a.shape == b.shape:
        return a, b
    if a.shape[-1] != b.shape[-1]:
        raise ValueError(
            f"{op}: vectors of lengths {a.shape[-1]} and {b.shape[-1]} along axis {axis}"
        )
    shape = broadcast(op, a.shape, b.shape)
    return reshaping.broadcast_to(a, shape), reshaping.broadcast_to(b, shape)


def _vector_product(x1: ArrayLike, x2: ArrayLike, axis: int = -1) -> Array:
    a, b = _vectors_last("vecdot", x1, x2, axis)
    return compute("vecdot", vector_dot, a, b, promote(a.device, a.dtype, b.dtype))


def vecdot(
    x1: ArrayLike,
    x2: ArrayLike,
    /,
    out: Array | None = None,
    *,
    axis: int = -1,
    keepdims: bool = False,
    **options: Unpack[Options],
) -> Array:
    """The dot products of the vectors along `axis` of `x1`, conjugated, and of `x2`.

    The other axes broadcast, and `keepdims` leaves `axis` with extent 1. `out` and the options are
    as in `matmul`; with `axes`, each operand has an axis of its own.

    >>> print(xp.vecdot([[1, 2], [3, 4]], [10, 1]))
    [12 34]
    """
    if not options and not keepdims and out is None:
        return _vector_product(x1, x2, axis)
    axes = options.get("axes")
    if axes is None:
        options["axes"] = [axis] * (2 + keepdims)
    elif axis != -1:
        raise TypeError("vecdot: give axis or axes, not both")
    elif keepdims and len(axes) == 2:
        options["axes"] = [*axes, -1]

    def product(a: Array, b: Array) -> Array:
        return _vector_product(a, b)[..., None] if keepdims else _vector_product(a, b)

    return with_options("vecdot", product, lambda *_: (1, 1, int(keepdims)), x1, x2, out, options)


def crossed(a: Array, b: Array, axis: int) -> Array:
    """The cross products of the vectors on the last axes, along `axis` of the result."""
    require_kind("cross", promote(a.device, a.dtype, b.dtype), "iufc")
    axis = normalize_axis("cross", axis, len(broadcast("cross", a.shape, b.shape)))
    u, v = reshaping.unstack(a, axis=-1), reshaping.unstack(b, axis=-1)
    parts = [u[i - 2] * v[i - 1] - u[i - 1] * v[i - 2] for i in range(3)]
    return stack(parts, axis=axis)


def cross(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Array:
    """The cross products of the vectors of length 3 along `axis` of `x1`, `x2` and the result.

    The other axes broadcast.
    """
    a, b = _vectors_last("cross", x1, x2, axis)
    if a.shape[-1] != 3:
        raise ValueError(
            f"cross: expected vectors of length 3 along axis {axis}, not {a.shape[-1]}"
        )
    return crossed(a, b, axis)


def outer(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The matrix of each element of the vector `x1` times each of the vector `x2`."""
    x1, x2 = as_arrays("outer", x1, x2)
    if x1.ndim != 1 or x2.ndim != 1:
        raise ValueError(f"outer: expected two vectors, not shapes {x1.shape} and {x2.shape}")
    return x1._viewed(View.expand, 1) * x2


def kron(a: ArrayLike, b: ArrayLike) -> Array:
    """The Kronecker product: a block for each element of `a`, which is `b` scaled by it.

    Each extent of the result is the product of theirs, with the shorter shape led by ones.

    >>> print(xp.kron([1, 10], [1, 2]))
    [ 1  2 10 20]
    """
    x1, x2 = as_arrays("kron", a, b)
    rank = max(x1.ndim, x2.ndim)
    left, right = ((1,) * (rank - x.ndim) + x.shape for x in (x1, x2))
    shape = tuple(m * n for m, n in zip(left, right, strict=True))
    x1 = x1._viewed(View.reshaped, tuple([extent for n in left for extent in (n, 1)]))
    x2 = x2._viewed(View.reshaped, tuple([extent for n in right for extent in (1, n)]))
    return reshaping.reshape(x1 * x2, shape)


def diagonal(x: ArrayLike, /, *, offset: int = 0) -> Array:
    """A view of a diagonal of each matrix of `x`, above the main one if `offset` is positive.

    Unlike NumPy's, it can be written to.
    """
    x = as_array("diagonal", x)
    require_rank("diagonal", x.shape, 2)
    return x._viewed(View.diagonal, integer("diagonal", "offset", offset))


def trace(x: ArrayLike, /, *, offset: int = 0, dtype: DTypeLike | None = None) -> Array:
    """The sum along the diagonal `offset` of the last two axes of `x`. `dtype` is as in `sum`."""
    x = as_array("trace", x)
    require_rank("trace", x.shape, 2)
    return reductions.sum(diagonal(x, offset=offset), axis=-1, dtype=dtype)
