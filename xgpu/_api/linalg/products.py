"""The product family: matrix, tensor, vector and outer products, and traces."""

from collections.abc import Sequence
from math import prod

import numpy as np

from xgpu._api.arithmetic.operations import OPERATIONS
from xgpu._api.arithmetic.operators import apply
from xgpu._api.array import Array
from xgpu._api.checks import (
    broadcast,
    integer,
    normalize_axes,
    normalize_axis,
    require_kind,
    require_rank,
)
from xgpu._api.operands import as_array, as_arrays, compute
from xgpu._api.promotion import promote
from xgpu._api.shaping import manipulation
from xgpu._api.statistics import reductions
from xgpu._compiler.view import View
from xgpu._engine.devices import Device
from xgpu._engine.primitive import Primitive
from xgpu._engine.recording import pair_recorder
from xgpu._engine.tensors import Layout
from xgpu._primitives.product import gemm
from xgpu._primitives.reduce.statistics import vector_dot
from xgpu._runtime.dtypes import DType


def matrix_transpose(x: Array, /) -> Array:
    """A view with the last two axes swapped."""
    x = as_array("matrix_transpose", x)
    require_rank("matrix_transpose", x.shape, 2)
    return x._rearranging(View.move_axis, -1, -2)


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


_MATMUL = Primitive(gemm.product, gemm.host_product, resolve=_resolve_matmul)
_matmul_again = pair_recorder(_MATMUL)


def matmul(x1: Array, x2: Array, /) -> Array:
    """The matrix product over the last two axes; the others broadcast.

    A vector on the left is a row, and on the right a column; its axis is dropped from the result.
    """
    if type(x1) is Array and (result := _matmul_again(x1, x2)) is not None:
        return result
    return compute("matmul", _MATMUL, *as_arrays("matmul", x1, x2))


def matmul_in_place(x1: Array, x2: Array) -> Array:
    product = matmul(x1, x2)
    if product.shape != x1.shape:
        raise ValueError(f"matmul: a product of shape {product.shape} cannot replace {x1.shape}")
    if not np.can_cast(product.dtype, x1.dtype, "same_kind"):
        raise TypeError(f"matmul: cannot write a {product.dtype} result into {x1.dtype} in place")
    x1[...] = product
    return x1


def tensordot(
    x1: Array, x2: Array, /, *, axes: int | tuple[Sequence[int], Sequence[int]] = 2
) -> Array:
    """The sum of products over pairs of axes: the last `axes` of `x1` and the first of `x2`."""
    op = "tensordot"
    x1, x2 = as_arrays(op, x1, x2)
    if isinstance(axes, tuple | list):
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
        ordered = manipulation.permute_dims(x, free + contracted)
        return manipulation.reshape(ordered, (prod(extents), prod(inner))), extents

    (a, rows), (b, columns) = as_matrix(x1, left), as_matrix(x2, right)
    return manipulation.reshape(matmul(a, b.mT), rows + columns)


def _vectors_last(op: str, x1: Array, x2: Array, axis: int) -> tuple[Array, Array]:
    """Both arrays with their vectors on the last axis, and broadcast over the others."""
    a, b = (
        x._viewing(x._view.move_axis(normalize_axis(op, axis, x.ndim), -1))
        for x in as_arrays(op, x1, x2)
    )
    if a.shape[-1] != b.shape[-1]:
        raise ValueError(
            f"{op}: vectors of lengths {a.shape[-1]} and {b.shape[-1]} along axis {axis}"
        )
    shape = broadcast(op, a.shape, b.shape)
    return manipulation.broadcast_to(a, shape), manipulation.broadcast_to(b, shape)


def vecdot(x1: Array, x2: Array, /, *, axis: int = -1) -> Array:
    """The dot products of the vectors along an axis, with those of `x1` conjugated."""
    x1, x2 = _vectors_last("vecdot", x1, x2, axis)
    return compute("vecdot", vector_dot, x1, x2, promote(x1.device, x1.dtype, x2.dtype))


def cross(x1: Array, x2: Array, /, *, axis: int = -1) -> Array:
    """The cross products of the vectors of length 3 along an axis."""
    a, b = _vectors_last("cross", x1, x2, axis)
    require_kind("cross", promote(a.device, a.dtype, b.dtype), "iufc")
    if a.shape[-1] != 3:
        raise ValueError(
            f"cross: expected vectors of length 3 along axis {axis}, not {a.shape[-1]}"
        )
    u, v = manipulation.unstack(a, axis=-1), manipulation.unstack(b, axis=-1)
    parts = [u[i - 2] * v[i - 1] - u[i - 1] * v[i - 2] for i in range(3)]
    return manipulation.stack(parts, axis=axis)


def outer(x1: Array, x2: Array, /) -> Array:
    """The matrix of every product of an element of one vector and one of another."""
    x1, x2 = as_arrays("outer", x1, x2)
    if x1.ndim != 1 or x2.ndim != 1:
        raise ValueError(f"outer: expected two vectors, not shapes {x1.shape} and {x2.shape}")
    return apply(OPERATIONS["multiply"], x1._viewing(x1._view.expand(1)), x2)


def kron(x1: Array, x2: Array, /) -> Array:
    """The Kronecker product: a block for each element of `x1`, which is `x2` scaled by it."""
    x1, x2 = as_arrays("kron", x1, x2)
    rank = max(x1.ndim, x2.ndim)
    a, b = (x._view.broadcast_to((1,) * (rank - x.ndim) + x.shape) for x in (x1, x2))
    shape = tuple(m * n for m, n in zip(a.shape, b.shape, strict=True))
    for axis in range(rank):
        a, b = a.expand(2 * axis + 1), b.expand(2 * axis)
    blocks = apply(OPERATIONS["multiply"], x1._viewing(a), x2._viewing(b))
    return manipulation.reshape(blocks, shape)


def diagonal(x: Array, /, *, offset: int = 0) -> Array:
    """A view of a diagonal of each matrix, which is above the main one if `offset` is positive."""
    x = as_array("diagonal", x)
    require_rank("diagonal", x.shape, 2)
    return x._viewing(x._view.diagonal(integer("diagonal", "offset", offset)))


def trace(x: Array, /, *, offset: int = 0, dtype: DType | None = None) -> Array:
    """The sum along a diagonal of each matrix."""
    x = as_array("trace", x)
    require_rank("trace", x.shape, 2)
    return reductions.sum(diagonal(x, offset=offset), axis=-1, dtype=dtype)
