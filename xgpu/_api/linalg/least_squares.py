"""The pseudoinverse and least squares, and which singular values they take for zero.

NumPy factors float32 in float64, so its cutoffs may lie below the rounding errors of a float32 SVD.
A matrix with singular values among those errors is factored again: in float64, or balanced.
"""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from xgpu._api.array import Array
from xgpu._api.checks import broadcast
from xgpu._api.creation import from_shape
from xgpu._api.linalg.failures import failed_pages_as_nan
from xgpu._api.linalg.matrices import floating_arrays, matrices, require_matrices
from xgpu._api.linalg.norms import vector_norm
from xgpu._api.linalg.qr import qr
from xgpu._api.linalg.rank import noise_of, rank_of, tolerance_of
from xgpu._api.linalg.spectral import adjoint, hermitian_from_lower, singular_triplets
from xgpu._api.numpy_forms import numpy_form_of
from xgpu._api.operands import converted
from xgpu._api.promotion import promote, widest_float
from xgpu._api.statistics import reductions
from xgpu._api.statistics.options import filled
from xgpu._runtime.dtypes import FLOAT32, FLOAT64, real_dtype

_EPS64 = float(np.finfo(FLOAT64).eps)
_NUMPY_RCOND = 1e-15
_UNSET: Any = ...


def _scaled_right_vectors(s: Array, vh: Array, tolerance: Array | float) -> Array:
    """`V / S`, with zeros for the columns whose singular values are negligible."""
    return adjoint(vh) / filled(s, ~(s <= tolerance * s[..., :1]), np.inf)[..., None, :]


def _balanced_inverse(op: str, a: Array, tolerance: float) -> tuple[Array, Array]:
    """The pseudoinverse and rank, judged with columns of one length, which round alike."""
    if a.shape[-2] < a.shape[-1]:
        inverse, rank = _balanced_inverse(op, adjoint(a), tolerance)
        return adjoint(inverse), rank
    lengths = vector_norm(a, axis=-2, keepdims=True)
    longest = reductions.max(lengths, -1, keepdims=True)
    counts = ~(lengths <= tolerance * longest)
    lengths = filled(lengths, counts, filled(longest, longest != 0, 1))
    u, s, vh = singular_triplets(op, filled(a / lengths, counts, 0))
    inverse = _scaled_right_vectors(s, vh, noise_of(a)) / lengths.mT @ adjoint(u)
    # That solves the problem; the shortest solution also has no part in the null space.
    basis = qr((adjoint(vh) / lengths.mT)[..., ::-1]).Q
    null = filled(basis, (s <= noise_of(a) * s[..., :1])[..., None, ::-1], 0)
    return inverse - null @ (adjoint(null) @ inverse), rank_of(s, noise_of(a))


def _solved(
    op: str, a: Array, b: Array | None, tolerance: Array | float, *, may_widen: bool = True
) -> tuple[Array, Array, Array]:
    """`pinv(a) @ b`, or with no `b` the pseudoinverse; the rank; and the singular values."""
    u, s, vh = singular_triplets(op, a)
    if (
        s.dtype == FLOAT32
        and isinstance(tolerance, float)
        and tolerance < noise_of(a)
        and reductions.any(s[..., -1:] < noise_of(a) * s[..., :1])
    ):
        if may_widen and widest_float(a.device) == FLOAT64:
            wide = promote(a.device, a.dtype, FLOAT64)
            x, rank, s = _solved(op, converted(op, a, wide), b, tolerance)
            return converted(op, x, a.dtype), rank, converted(op, s, FLOAT32)
        if tolerance < np.finfo(FLOAT32).eps:
            inverse, rank = _balanced_inverse(op, a, tolerance)
            return inverse if b is None else inverse @ b, rank, s
    projected = adjoint(u if b is None else adjoint(b) @ u)
    return _scaled_right_vectors(s, vh, tolerance) @ projected, rank_of(s, tolerance), s


def pinv(
    a: ArrayLike,
    rcond: ArrayLike | None = None,
    hermitian: bool | None = None,
    *,
    rtol: Any = _UNSET,
) -> Array:
    """The Moore-Penrose pseudoinverse of each matrix (..., M, N) of `a`, shaped (..., N, M).

    Singular values up to `rtol` times the largest count as zero; None means `max(M, N) * eps`.
    `rcond` is NumPy's name for it, and either may be an array over the matrices. With `hermitian`,
    only the lower triangle is read.

    Given neither, `pinv(a)` has the standard's cutoff, that of `rtol=None`. Through `np.linalg`,
    or with `hermitian` given, it has NumPy's, 1e-15.
    """
    op = "pinv"
    x = matrices(op, a)
    if rcond is not None and rtol is not _UNSET:
        raise ValueError(f"{op}: give rcond or rtol, not both")
    if rcond is not None:
        tolerance = tolerance_of(op, "rcond", rcond, x)
    elif rtol is _UNSET:
        tolerance = noise_of(x) if hermitian is None else _NUMPY_RCOND
    else:
        tolerance = tolerance_of(op, "rtol", rtol, x)
    return _solved(op, hermitian_from_lower(op, x) if hermitian else x, None, tolerance)[0]


@numpy_form_of(pinv)
def _numpy_pinv(
    a: ArrayLike, rcond: ArrayLike | None = None, hermitian: bool = False, *, rtol: Any = _UNSET
) -> Array:
    return pinv(a, rcond, bool(hermitian), rtol=rtol)


def left_divided(op: str, a: Array, b: Array) -> Array:
    """The shortest least-squares solution for matrices of one floating dtype, in that precision."""
    with failed_pages_as_nan():
        return _solved(op, a, b, max(a.shape[-2:]) * _EPS64, may_widen=False)[0]


def lstsq(
    a: ArrayLike, b: ArrayLike, rcond: ArrayLike | None = None
) -> tuple[Array, Array, Array, Array]:
    """The shortest `x` that minimises `|a @ x - b|`, the residuals, the rank and `svdvals(a)`.

    `a` is (..., M, N), and `b` one vector or (..., M, K). The residuals are the squared norms of
    the columns of `a @ x - b`, and are empty unless every matrix has rank N and M > N. Singular
    values up to `rcond` times the largest count as zero. As in NumPy, the default is `max(M, N)`
    times float64's eps whatever the dtype, and a value that is not between 0 and 1 means half that
    eps.

    Unlike NumPy, it takes stacks, which broadcast, and factors float32 in float32 unless a singular
    value is lost in the rounding. The rank is an int64 array.

    >>> print(xp.round(xp.linalg.lstsq([[0, 1], [1, 1], [2, 1]], [1, 3, 5])[0]))
    [2. 1.]
    """
    op = "lstsq"
    a, b = floating_arrays(op, a, b)
    require_matrices(op, a.shape)
    m, n = a.shape[-2:]
    if b.ndim == 0 or b.shape[-min(2, b.ndim)] != m:
        raise np.linalg.LinAlgError(
            f"{op}: a and b need equally many rows, not shapes {a.shape}, {b.shape}"
        )
    broadcast(op, a.shape[:-2], b.shape[:-2])
    if rcond is None or (isinstance(rcond, Real) and not 0 < float(rcond) < 1):
        rcond = _EPS64 * (max(m, n) if rcond is None else 0.5)
    columns = b[:, None] if b.ndim == 1 else b
    x, rank, s = _solved(op, a, columns, tolerance_of(op, "rcond", rcond, a))
    if m > n and reductions.all(rank == n):
        residuals = reductions.sum(abs(a @ x - columns) ** 2, axis=-2)
    else:
        residuals = from_shape.empty((*x.shape[:-2], 0), dtype=real_dtype(a.dtype), device=a.device)
    return x[..., 0] if b.ndim == 1 else x, residuals, rank, s
