"""Banded systems, by cyclic reduction of blocks: each step halves the unknowns, all at once.

Elimination along the band would be one thread's work. The general solver reduces by QR, which is
stable for any matrix that is not singular (Wright, "Stable parallel algorithms for two-point
boundary value problems", 1992). The Hermitian one reduces by Cholesky's factors.
"""

from math import prod
from operator import matmul, mul
from typing import Any

import numpy as np

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.checks import integers
from xgpu._api.linalg.failures import failed_pages_as_nan
from xgpu._api.linalg.matrices import LinAlgError, require_matrices
from xgpu._api.linalg.spectral import adjoint
from xgpu._api.operands import bounded, compute
from xgpu._compiler.view import ceil_div, next_power_of_two
from xgpu._primitives.linalg.factors import triangular_solution
from xgpu._scipy.linalg.arguments import as_columns, floats
from xgpu._scipy.linalg.solvers import warn_if_ill_conditioned

# Up to these, the whole matrix is factored: that takes fewer dispatches.
_MAX_DENSE_ORDER, _MAX_DENSE_SIZE = 256, 1 << 22


def _entries(ab: Array, upper: int, rows: Array, columns: Array) -> Array:
    """Elements of the matrix whose band is `ab`, continued beyond its order as the identity."""
    width, n = ab.shape[-2:]
    diagonals = rows - columns + upper
    is_stored = (diagonals >= 0) & (diagonals < width) & (columns >= 0) & (columns < n) & (rows < n)
    places = bounded(xp.where(is_stored, diagonals * n + columns, 0), 0, width * n - 1)
    values = xp.take(ab.reshape(*ab.shape[:-2], width * n), places, axis=-1)
    return xp.where(is_stored, values, (rows == columns) & (rows >= n))


def _counting(x: Array, *shape: int) -> Array:
    return xp.arange(prod(shape), dtype=xp.int32, device=x.device).reshape(shape)


def _is_dense_quicker(ab: Array) -> bool:
    width, n = ab.shape[-2:]
    is_small = n <= _MAX_DENSE_ORDER and prod(ab.shape[:-2]) * n * n <= _MAX_DENSE_SIZE
    return is_small or n <= 4 * width


def _dense(ab: Array, upper: int) -> Array:
    n = ab.shape[-1]
    return _entries(ab, upper, _counting(ab, n, 1), _counting(ab, n))


def _blocks(ab: Array, b: Array, size: int) -> tuple[Array, Array]:
    """The numbers of the rows, and the right-hand sides, in a power of two of blocks."""
    n = ab.shape[-1]
    count = next_power_of_two(ceil_div(n, size))
    b = xp.broadcast_to(b, (*np.broadcast_shapes(ab.shape[:-2], b.shape[:-2]), *b.shape[-2:]))
    b = xp.pad(b, [*[(0, 0)] * (b.ndim - 2), (0, count * size - n), (0, 0)])
    return _counting(ab, count, size, 1), b.reshape(*b.shape[:-2], count, size, b.shape[-1])


def _halves(blocks: Array) -> tuple[Array, Array]:
    return blocks[..., 0::2, :, :], blocks[..., 1::2, :, :]


def _interleaved(even: Array, odd: Array) -> Array:
    return xp.stack([even, odd], axis=-3).reshape(*even.shape[:-3], -1, *even.shape[-2:])


def _following(blocks: Array, last: Array) -> Array:
    return xp.concat([blocks[..., 1:, :, :], last], axis=-3)


def _substituted(op: str, t: Array, b: Array, *, lower: bool) -> Array:
    """Written out for the blocks of a tridiagonal matrix, so that it fuses."""
    if t.shape[-1] > 2:
        return compute(op, triangular_solution, t, b, lower, False)
    if t.shape[-1] == 1:
        return b / t
    first, second = (slice(0, 1), slice(1, 2))[:: 1 if lower else -1]
    x = b[..., first, :] / t[..., first, first]
    y = (b[..., second, :] - t[..., second, first] * x) / t[..., second, second]
    return xp.concat([x, y] if lower else [y, x], axis=-2)


def _cholesky(a: Array) -> Array:
    """The blocks of a tridiagonal matrix are numbers, whose arithmetic fuses."""
    if a.shape[-1] == 1:
        return xp.sqrt(xp.where(a.real > 0, a.real, np.nan))
    return xp.linalg.cholesky(a)


def _staircase(op: str, left: Array, right: Array, f: Array, lower: int) -> tuple[Array, Array]:
    """The blocks z of `left[i] @ z[i] + right[i] @ z[i + 1] == f[i]`: all but the last, and that.

    The first `lower` unknowns of the first block are zero, and so are the others of the last.
    """
    w = left.shape[-1]
    if left.shape[-3] == 1:
        x = xp.linalg.solve(xp.concat([left[..., lower:], right[..., :lower]], axis=-1), f)
        is_first = _counting(x, w, 1) >= lower
        x = xp.roll(x, lower, axis=-2)
        return xp.where(is_first, x, 0), xp.where(is_first, 0, x)
    (before, below), (above, after) = _halves(left), _halves(right)
    q, r = xp.linalg.qr(xp.concat([above, below], axis=-2), "complete")
    q = adjoint(q)
    before, after = q[..., :w] @ before, q[..., w:] @ after
    f = q @ f.reshape(*f.shape[:-3], -1, 2 * w, f.shape[-1])
    even, last = _staircase(op, before[..., w:, :], after[..., w:, :], f[..., w:, :], lower)
    rest = f[..., :w, :] - before[..., :w, :] @ even - after[..., :w, :] @ _following(even, last)
    return _interleaved(even, _substituted(op, r[..., :w, :], rest, lower=False)), last


def _general(op: str, ab: Array, b: Array, upper: int) -> Array:
    w, n = ab.shape[-2] - 1, ab.shape[-1]
    if _is_dense_quicker(ab):
        return xp.linalg.solve(_dense(ab, upper), b)
    rows, f = _blocks(ab, b, max(1, w))
    lower = w - upper
    both = _entries(ab, upper, rows, rows[:, :1] - lower + _counting(ab, max(1, 2 * w)))
    # QR mixes rows, so a small one would be lost in the rounding of a large one.
    scales = xp.abs(both).max(axis=-1, keepdims=True)
    both, f = both / scales, f / scales
    if w:
        with failed_pages_as_nan():
            z = xp.concat(_staircase(op, both[..., :w], both[..., w:], f, lower), axis=-3)
    else:
        z = f / both
    x = z.reshape(*z.shape[:-3], -1, z.shape[-1])[..., lower : lower + n, :]
    sizes = xp.abs(f).max(axis=(-3, -2))
    growth = float((xp.abs(x).max(axis=-2) / xp.where(sizes == 0, 1, sizes)).max())
    if not growth < np.inf and xp.isfinite(_band(ab, upper)).all() and xp.isfinite(b).all():
        raise LinAlgError(f"{op}: the matrix is singular")
    # Rounding hides from QR most pivots that elimination would find to be exactly zero.
    warn_if_ill_conditioned(op, growth * 16, ab.dtype)
    return x


def _band(ab: Array, upper: int) -> Array:
    """With zeros in the corners, which are no part of the matrix."""
    rows = _counting(ab, ab.shape[-2], 1) - upper + _counting(ab, ab.shape[-1])
    return xp.where((rows >= 0) & (rows < ab.shape[-1]), ab, 0)


def _block_tridiagonal(op: str, diagonal: Array, below: Array, f: Array) -> Array:
    """`below[i]` is the block under `diagonal[i]`, and the last is zero."""
    if diagonal.shape[-3] == 1:
        factor = _cholesky(diagonal)
        f = _substituted(op, factor, f, lower=True)
        return _substituted(op, adjoint(factor), f, lower=False)
    (kept, gone), (before, after), (f, g) = _halves(diagonal), _halves(below), _halves(f)
    factor, times = _cholesky(gone), mul if gone.shape[-1] == 1 else matmul
    before, after, g = (
        _substituted(op, factor, x, lower=True) for x in (before, adjoint(after), g)
    )

    def reduced(x: Array, first: Array, second: Array) -> Array:
        # The last of `after` is zero, so nothing comes round to the first block.
        return (
            x - times(adjoint(before), first) - xp.roll(times(adjoint(after), second), 1, axis=-3)
        )

    below = -times(adjoint(after), before)
    even = _block_tridiagonal(op, reduced(kept, before, after), below, reduced(f, g, g))
    rest = g - times(before, even) - times(after, xp.roll(even, -1, axis=-3))
    return _interleaved(even, _substituted(op, adjoint(factor), rest, lower=False))


def _definite(op: str, ab: Array, b: Array, lower: bool) -> Array:
    w, n = max(1, ab.shape[-2] - 1), ab.shape[-1]

    def below_diagonal(rows: Array, columns: Array) -> Array:
        if lower:
            return _entries(ab, 0, rows, columns)
        return xp.conj(_entries(ab, ab.shape[-2] - 1, columns, rows))

    if _is_dense_quicker(ab):
        rows, f = _counting(ab, 1, n, 1), b[..., None, :, :]
    else:
        rows, f = _blocks(ab, b, w)
    diagonal = below_diagonal(rows, rows.mT)
    below = below_diagonal(rows + w, rows.mT) if len(rows) > 1 else diagonal
    with failed_pages_as_nan():
        z = _block_tridiagonal(op, diagonal, below, f)
    x = z.reshape(*z.shape[:-3], -1, z.shape[-1])[..., :n, :]
    if (
        xp.isnan(x).any()
        and xp.isfinite(diagonal).all() & xp.isfinite(below).all() & xp.isfinite(b).all()
    ):
        raise LinAlgError(f"{op}: the matrix is not positive definite")
    return x


def _system(op: str, ab: Any, b: Any, check_finite: bool) -> tuple[Array, Array, Any]:
    """The band, the right-hand sides as matrices, and the key that gives the solution's shape."""
    ab, b = floats(op, check_finite, ab, b)
    require_matrices(op, ab.shape)
    return ab, as_columns(op, ab.shape[:-2], ab.shape[-1], b), (..., 0) if b.ndim == 1 else ...


def _nothing(ab: Array, b: Array) -> Array:
    shape = (*np.broadcast_shapes(ab.shape[:-2], b.shape[:-2]), *b.shape[-2:])
    return xp.empty(shape, dtype=b.dtype, device=b.device)


def solve_banded(
    l_and_u: Any,
    ab: Any,
    b: Any,
    overwrite_ab: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Array:
    """The solution of `a @ x == b`, where `a[i, j]` is `ab[u + i - j, j]`.

    `l_and_u` counts the diagonals below and above the main one. `b` is one vector, or matrices that
    broadcast against a stack of bands. A singular matrix raises `LinAlgError`, or gives a
    `LinAlgWarning` if rounding hides its zero pivot.
    """
    op = "solve_banded"
    lower, upper = integers(op, "l_and_u", l_and_u)
    ab, b, key = _system(op, ab, b, check_finite)
    if min(lower, upper) < 0 or lower + upper + 1 != ab.shape[-2]:
        raise ValueError(f"{op}: ab has {ab.shape[-2]} diagonals, but l_and_u is {l_and_u}")
    return (_general(op, ab, b, upper) if ab.size and b.size else _nothing(ab, b))[key]


def solveh_banded(
    ab: Any,
    b: Any,
    overwrite_ab: bool = False,
    overwrite_b: bool = False,
    lower: bool = False,
    check_finite: bool = True,
) -> Array:
    """`solve_banded` for a Hermitian matrix, from its upper diagonals or its `lower` ones.

    Raises `LinAlgError` unless it is positive definite.
    """
    op = "solveh_banded"
    ab, b, key = _system(op, ab, b, check_finite)
    return (_definite(op, ab, b, lower) if ab.size and b.size else _nothing(ab, b))[key]
