"""SciPy's functions that factor a matrix once, and solve with the factors many times."""

import sys
from functools import reduce
from operator import and_
from typing import Any, Literal, TypeAlias

import numpy as np

from xgpu._api.arithmetic import elementwise
from xgpu._api.array import Array
from xgpu._api.checks import one_of, require_kind
from xgpu._api.creation.matrices import tri
from xgpu._api.indexing import advanced
from xgpu._api.linalg.matrices import (
    LinAlgError,
    floating_arrays,
    page_error,
    require_matrices,
    require_square,
)
from xgpu._api.linalg.products import diagonal
from xgpu._api.linalg.solvers import cholesky
from xgpu._api.linalg.spectral import adjoint
from xgpu._api.manipulation.rearranging import atleast_2d
from xgpu._api.operands import as_arrays, bounded, compute, converted, widened
from xgpu._api.ordering.searching import where
from xgpu._engine.ledger import warn_at_caller
from xgpu._primitives.linalg import factors as kernels
from xgpu._runtime.dtypes import INT32, Shape

__all__ = ["cho_factor", "cho_solve", "lu_factor", "lu_solve", "solve_triangular"]

Trans: TypeAlias = Literal[0, 1, 2, "N", "T", "C"]

_TRANSPOSES = (0, 1, 2, "N", "T", "C")


def all_finite(*arrays: Array) -> bool:
    """It waits for the device, once."""
    return bool(reduce(and_, [elementwise.isfinite(x).all() for x in arrays]))


def _operands(op: str, check_finite: bool, **given: Any) -> list[Array]:
    """Arrays in one floating dtype, which is float32 at least."""
    arrays = floating_arrays(op, *[widened(op, x) for x in as_arrays(op, *given.values())])
    if check_finite and not all_finite(*arrays):
        name = next(name for name, x in zip(given, arrays, strict=True) if not all_finite(x))
        raise ValueError(f"{op}: {name} must not contain infs or NaNs")
    return arrays


def _columns(op: str, a: Array, b: Array, *batches: Shape) -> Array:
    """`b` as matrices, if it can stand on the right of the square matrices `a`."""
    require_square(op, a.shape)
    if b.ndim == 0 or b.shape[-min(2, b.ndim)] != a.shape[-1]:
        raise ValueError(f"{op}: matrices {a.shape} and b {b.shape} have incompatible shapes")
    batches = (a.shape[:-2], *batches, b.shape[:-2])
    try:
        np.broadcast_shapes(*batches)
    except ValueError:
        listed = " and ".join(map(str, batches))
        raise ValueError(f"{op}: batch dimensions do not broadcast: {listed}") from None
    return b[:, None] if b.ndim == 1 else b


def _transposed(op: str, a: Array, trans: Any) -> tuple[Array, bool]:
    """The matrices that `trans` asks for, and whether their triangles have changed places."""
    one_of(op, "trans", trans, _TRANSPOSES)
    if trans in (0, "N"):
        return a, False
    return (a.mT if trans in (1, "T") else adjoint(a)), True


def _substituted(op: str, t: Array, b: Array, *, lower: bool, unit: bool = False) -> Array:
    return compute(op, kernels.triangular_solution, t, b, lower, unit)


def _first_zero(a: Array) -> tuple[int, int] | None:
    """The page and the place of the first zero on a diagonal."""
    zeros = diagonal(a) == 0
    return divmod(int(zeros.argmax()), zeros.shape[-1]) if zeros.any() else None


def solve_triangular(
    a: Any,
    b: Any,
    trans: Trans = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Array:
    """The solution of `a @ x == b`, from the upper triangle of each matrix, or the `lower` one.

    `b` is one vector, or a stack of matrices that broadcasts against `a`. `trans` is 0 or "N" for
    `a` itself, 1 or "T" for its transpose, and 2 or "C" for its conjugate transpose. With
    `unit_diagonal` the diagonal counts as ones; otherwise a zero there raises `LinAlgError`.
    `check_finite` raises `ValueError` for NaN or infinity. `b` is kept, whatever `overwrite_b` is.

    >>> print(xp.linalg.solve_triangular([[2, 0], [1, 1]], [4, 5], lower=True))
    [2. 3.]
    """
    op = "solve_triangular"
    a, b = _operands(op, False, a=a, b=b)
    x = _columns(op, a, b)
    t, swapped = _transposed(op, a, trans)
    x = _substituted(op, t, x, lower=bool(lower) != swapped, unit=bool(unit_diagonal))
    # A fault of `b` or of the diagonal spoils the solution, so a sound system costs one wait.
    watched = [x, a] if check_finite else [] if unit_diagonal else [x]
    if watched and not (x.size and all_finite(*watched)):
        _operands(op, check_finite, a=a, b=b)
        if b.size and not unit_diagonal and (zero := _first_zero(a)):
            raise page_error(op, a.shape[:-2], zero[0], f"is singular: diagonal {zero[1]} is zero")
    return x[..., 0] if b.ndim == 1 else x


def lu_factor(a: Any, overwrite_a: bool = False, check_finite: bool = True) -> tuple[Array, Array]:
    """`(lu, piv)` for `lu_solve`: the LU factors of each matrix (..., M, N) of `a`, as in SciPy.

    `lu` has U in its upper triangle, and L below, without its diagonal of ones. Step `i` exchanged
    row `i` with row `piv[..., i]`, an int32. A pivot of zero gives a warning, and no error.
    `check_finite` raises `ValueError` for NaN or infinity. `a` is kept, whatever `overwrite_a` is.

    >>> lu, piv = xp.linalg.lu_factor([[1, 3], [2, 4]])
    >>> lu.tolist(), piv.tolist()
    ([[2.0, 4.0], [0.5, 1.0]], [1, 1])
    """
    op = "lu_factor"
    (a,) = _operands(op, check_finite, a=a)
    require_matrices(op, a.shape)
    lu, pivots = compute(op, kernels.lu_factors, a)
    if zero := _first_zero(lu):
        problem = f"is singular: diagonal {zero[1]} of U is exactly zero"
        # SciPy's is a RuntimeWarning too, and a program that filters it has imported it.
        kind = getattr(sys.modules.get("scipy.linalg"), "LinAlgWarning", RuntimeWarning)
        warn_at_caller(kind(*page_error(op, a.shape[:-2], zero[0], problem).args))
    return lu, bounded(pivots, 0, max(0, a.shape[-2] - 1))


def _checked_pivots(op: str, pivots: Array, n: int) -> Array:
    if pivots.shape[-1:] != (n,):
        raise ValueError(f"{op}: piv has shape {pivots.shape}, but the matrices have {n} rows")
    if pivots.size:
        require_kind(f"{op}: piv", pivots.dtype, "iu")
        if not advanced.all_within([pivots], [(0, n)]):
            raise ValueError(f"{op}: piv must hold row numbers from 0 to {n - 1}")
    return converted(op, pivots, INT32)


def _exchanged(op: str, x: Array, pivots: Array, *, undoes: bool) -> Array:
    order = bounded(compute(op, kernels.row_order, pivots[..., None], undoes), 0, x.shape[-2] - 1)
    x, order = (v[(None,) * (max(x.ndim, order.ndim) - v.ndim)] for v in (x, order))
    return advanced.take_along_axis(x, order, axis=-2)


def lu_solve(
    lu_and_piv: tuple[Any, Any],
    b: Any,
    trans: Trans = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Array:
    """The solution of `a @ x == b`, where `lu_and_piv` is `lu_factor(a)`, ours or SciPy's.

    `b` is one vector, or a stack of matrices that broadcasts against `a`. `trans` is 0 for `a`
    itself, 1 for its transpose, and 2 for its conjugate transpose. A singular matrix gives infinity
    or NaN. `check_finite` raises `ValueError` for those in `b`. `b` is kept, whatever `overwrite_b`
    is.

    >>> print(xp.linalg.lu_solve(xp.linalg.lu_factor([[1, 3], [2, 4]]), [7, 10]))
    [1. 2.]
    """
    op = "lu_solve"
    lu, pivots, b = as_arrays(op, *_pair(op, "lu_and_piv", lu_and_piv), b)
    lu, b = _operands(op, False, lu=lu, b=b)
    _operands(op, check_finite, b=b)
    x = _columns(op, lu, b, pivots.shape[:-1])
    pivots = _checked_pivots(op, pivots, lu.shape[-1])
    t, swapped = _transposed(op, lu, trans)
    x = x if swapped else _exchanged(op, x, pivots, undoes=False)
    x = _substituted(op, t, x, lower=True, unit=not swapped)
    x = _substituted(op, t, x, lower=False, unit=swapped)
    x = _exchanged(op, x, pivots, undoes=True) if swapped else x
    return x[..., 0] if b.ndim == 1 else x


def _pair(op: str, name: str, value: Any) -> tuple[Any, Any]:
    """The two items of a tuple or list. An array of two rows is refused, though it would unpack."""
    if not isinstance(value, tuple | list) or len(value) != 2:
        raise ValueError(
            f"{op}: {name} must be the pair that {op.replace('solve', 'factor')} gives"
        )
    return value[0], value[1]


def cho_factor(
    a: Any, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> tuple[Array, bool]:
    """`(c, lower)` for `cho_solve`: the Cholesky factor of each matrix of `a`, as in SciPy.

    The upper triangle of `c`, or the `lower` one, is the factor, from the same triangle of `a`. The
    rest of `c` is that of `a`. Raises `LinAlgError` unless `a` is positive definite.
    `check_finite` raises `ValueError` for NaN or infinity. `a` is kept, whatever `overwrite_a` is.

    >>> xp.linalg.cho_factor([[4, 2], [2, 10]])[0].tolist()
    [[2.0, 1.0], [2.0, 3.0]]
    """
    op = "cho_factor"
    a = atleast_2d(*_operands(op, check_finite, a=a))
    try:
        factor = cholesky(a, upper=not lower)
    except LinAlgError as error:
        raise LinAlgError(op + str(error).removeprefix("cholesky")) from None
    triangle = tri(a.shape[-1], dtype=bool, like=a)
    return where(triangle if lower else triangle.mT, factor, a), bool(lower)


def cho_solve(
    c_and_lower: tuple[Any, Any], b: Any, overwrite_b: bool = False, check_finite: bool = True
) -> Array:
    """The solution of `a @ x == b`, where `c_and_lower` is `cho_factor(a)`, ours or SciPy's.

    `b` is one vector, or a stack of matrices that broadcasts against `a`. `check_finite` raises
    `ValueError` for NaN or infinity. `b` is kept, whatever `overwrite_b` is.

    >>> print(xp.linalg.cho_solve(xp.linalg.cho_factor([[4, 2], [2, 10]]), [8, 22]))
    [1. 2.]
    """
    op = "cho_solve"
    c, lower = _pair(op, "c_and_lower", c_and_lower)
    # For a stack, SciPy gives `lower` once for each matrix.
    sides = np.asarray(lower, bool)
    if sides.any() and not sides.all():
        raise ValueError(f"{op}: the factors must be all lower or all upper")
    c, b = _operands(op, check_finite, c=c, b=b)
    x = _columns(op, c, b)
    left, right = (c, adjoint(c)) if sides.any() else (adjoint(c), c)
    x = _substituted(op, right, _substituted(op, left, x, lower=True), lower=False)
    return x[..., 0] if b.ndim == 1 else x
