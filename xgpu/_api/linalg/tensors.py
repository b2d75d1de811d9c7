"""Linear systems whose matrix has several axes on each side."""

from collections.abc import Sequence
from math import prod
from typing import Any

from xgpu._api.array import Array
from xgpu._api.checks import integer, normalize_axes
from xgpu._api.linalg.matrices import LinAlgError
from xgpu._api.linalg.solvers import inv, solve
from xgpu._api.manipulation.reshaping import permute_dims, reshape
from xgpu._api.operands import as_array, as_arrays


def _square(op: str, x: Array, count: int) -> Array:
    """The matrix whose rows are the first `count` axes."""
    rows, columns = prod(x.shape[:count]), prod(x.shape[count:])
    if rows != columns:
        raise LinAlgError(f"{op}: {x.shape[:count]} by {x.shape[count:]} is not square")
    return reshape(x, (rows, columns))


def tensorinv(a: Any, ind: int = 2) -> Array:
    """The inverse of `a` for `tensordot(result, a, ind)`, shaped `a.shape[ind:] + a.shape[:ind]`.

    The first `ind` axes must have as many elements as the others. Raises `LinAlgError` as `inv`.
    """
    x, count = as_array("tensorinv", a), integer("tensorinv", "ind", ind)
    if count < 1:
        raise ValueError(f"tensorinv: ind must be positive, not {count}")
    return reshape(inv(_square("tensorinv", x, count)), x.shape[count:] + x.shape[:count])


def tensorsolve(a: Any, b: Any, axes: Sequence[int] | None = None) -> Array:
    """The `x` for which `tensordot(a, x, x.ndim) == b`, shaped as the axes of `a` that `b` lacks.

    The `axes` of `a` are first moved to its end. Raises `LinAlgError` as `solve` does.
    """
    op = "tensorsolve"
    a, b = as_arrays(op, a, b)
    last = normalize_axes(op, () if axes is None else axes, a.ndim)
    a = permute_dims(a, (*[axis for axis in range(a.ndim) if axis not in last], *last))
    return reshape(solve(_square(op, a, b.ndim), reshape(b, (-1,))), a.shape[b.ndim :])
