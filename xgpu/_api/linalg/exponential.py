"""The matrix exponential: a Pade approximant of a / 2^s, squared s times.

The choice of s and the care for triangles are after Al-Mohy and Higham, "A New Scaling and Squaring
Algorithm for the Matrix Exponential" (2009).
"""

from math import comb, log2, perm
from typing import Any

import numpy as np

from xgpu._api.arithmetic import elementwise
from xgpu._api.array import Array
from xgpu._api.creation import from_shape
from xgpu._api.creation.matrices import eye, tri
from xgpu._api.linalg.matrices import square_matrices
from xgpu._api.linalg.products import diagonal
from xgpu._api.linalg.solvers import solve
from xgpu._api.manipulation import reshaping
from xgpu._api.manipulation.concatenation import stack
from xgpu._api.operands import as_array, widened
from xgpu._api.ordering.searching import where
from xgpu._runtime.dtypes import INT32

# By the bits of the real dtype: a degree whose error is below a rounding, up to this norm.
_DEGREES = {32: 7, 64: 9}
_MAX_NORM = 2


def _in_any(mask: Array) -> Array:
    return mask.any(axis=(-2, -1), keepdims=True)


def _halvings(a: Array) -> Array:
    """The s of each finite page, as (..., 1, 1).

    The error starts at the 14th power, and roots of the norms of the 6th and 8th bound it. They may
    be far below the norm itself, and each needless squaring doubles the rounding errors.
    """
    magnitudes = elementwise.abs(a)
    column_sums = [magnitudes.sum(axis=-2, keepdims=True)]
    while len(column_sums) < 8:
        column_sums.append(column_sums[-1] @ magnitudes)
    first, sixth, eighth = (
        elementwise.log2(column_sums[power - 1].max(axis=-1, keepdims=True)) / power
        for power in (1, 6, 8)
    )
    # Where the powers overflow, use the norm itself.
    size = elementwise.fmin(first, elementwise.maximum(sixth, eighth))
    halvings = elementwise.ceil(size - log2(_MAX_NORM))
    return halvings.clip(0, -np.finfo(a.dtype).minexp).astype(INT32)


def _halved(x: Array, times: Array) -> Array:
    one = from_shape.ones((), dtype=np.finfo(x.dtype).dtype, device=x.device)
    return x * elementwise.ldexp(one, -times)


def _approximant(a: Array, identity: Array) -> Array:
    degree = _DEGREES[np.finfo(a.dtype).bits]
    weights = [comb(degree, k) / perm(2 * degree, k) for k in range(degree + 1)]
    powers = [identity.astype(a.dtype), a @ a]
    while 2 * len(powers) < degree:
        powers.append(powers[-1] @ powers[1])
    even, odd = (powers[-1] * weight for weight in weights[-2:])
    for k in reversed(range(len(powers) - 1)):
        even, odd = even + weights[2 * k] * powers[k], odd + weights[2 * k + 1] * powers[k]
    odd = a @ odd
    return solve(even - odd, even + odd)


def expm(A: Any) -> Array:
    """The matrix exponential of each square matrix of `A`, in a floating dtype, as in SciPy.

    A matrix with NaN or infinity gives NaN, unless it is 1 x 1. The call waits for the norms.

    >>> print(xp.linalg.expm([[0, 3], [0, 0]]))
    [[1. 3.]
     [0. 1.]]
    """
    op = "expm"
    a = widened(op, as_array(op, A))
    a = square_matrices(op, reshaping.reshape(a, (1, 1)) if a.shape in ((), (1,)) else a)
    n = a.shape[-1]
    if n == 1 or not a.size:
        return elementwise.exp(a)
    spoiled = _in_any(~elementwise.isfinite(a))
    a = where(spoiled, 0, a)

    # Lower triangles are transposed: an upper one needs no row exchanges, and keeps its zeros.
    below = tri(n, k=-1, dtype=bool, like=a)
    is_lower = ~_in_any((a != 0) & below.mT)
    is_triangle = is_lower | ~_in_any((a != 0) & below)
    is_diagonal = is_lower & ~_in_any((a != 0) & below)
    a = where(is_lower, a.mT, a)
    zeros = (is_triangle & below) | (is_diagonal & below.mT)

    halvings = _halvings(a)
    most, has_triangles = stack([halvings.max(), is_triangle.any()]).tolist()
    identity = eye(n, dtype=bool, device=a.device)
    x = _approximant(_halved(a, halvings), identity)
    for left in range(most, -1, -1):
        if left < most:
            x = where(halvings > left, x @ x, x)
        if has_triangles:
            exponents = _halved(diagonal(a)[..., None], elementwise.minimum(halvings, left))
            x = where(is_triangle & identity, elementwise.exp(exponents), where(zeros, 0, x))
    return where(spoiled, np.nan, where(is_lower, x.mT, x))
