"""The BLAS-style operations that the standard lacks."""

from typing import Any

from xgpu._api.arithmetic.elementwise import conj
from xgpu._api.arithmetic.operations import NUMERIC, Operation
from xgpu._api.arithmetic.operators import apply
from xgpu._api.array import Array
from xgpu._api.checks import require_rank
from xgpu._api.linalg import products
from xgpu._api.manipulation import reshaping
from xgpu._api.operands import Scalar, as_array, as_arrays, as_scalar

_AXPY = Operation("axpy", NUMERIC, lambda alpha, x, y: alpha * x + y)


def axpy(alpha: Array | Scalar, x: Array, y: Array, /) -> Array:
    """`alpha * x + y` as a new array, with the same bits, in one dispatch. All three broadcast."""
    return apply(_AXPY, alpha, x, y)


def inner(a: Any, b: Any, /) -> Array:
    """The sum of products over the last axes of `a` and `b`, with no conjugation.

    The result has the other axes of `a`, and then those of `b`. A scalar multiplies.
    """
    a, b = as_arrays("inner", a, b)
    if a.ndim == 0 or b.ndim == 0:
        return a * b
    if a.shape[-1] != b.shape[-1]:
        raise ValueError(f"inner: the last axes differ: {a.shape} and {b.shape}")
    return as_scalar(products.tensordot(a, b, axes=([-1], [-1])))


def vdot(a: Any, b: Any, /) -> Array:
    """The dot product of `a`, conjugated, and `b`, both flattened, as a scalar."""
    a, b = as_arrays("vdot", a, b)
    if a.size != b.size:
        raise ValueError(f"vdot: the sizes differ: {a.shape} and {b.shape}")
    return products.vecdot(reshaping.reshape(a, (-1,)), reshaping.reshape(b, (-1,)))


def conj_transpose(x: Array, /) -> Array:
    """The conjugate transpose of each matrix, as a new array."""
    x = as_array("conj_transpose", x)
    require_rank("conj_transpose", x.shape, 2)
    return conj(x).mT
