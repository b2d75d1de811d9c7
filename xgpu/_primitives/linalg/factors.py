"""The primitives that give LU factors and solve with triangles. NumPy has no equivalents."""

from functools import partial
from math import prod

import numpy as np

from xgpu._compiler.draft import THREADS
from xgpu._compiler.launch import reads, writes
from xgpu._compiler.sweeps import contiguous
from xgpu._compiler.view import View, ceil_div
from xgpu._engine.primitive import primitive
from xgpu._primitives.linalg import lu, triangular
from xgpu._primitives.linalg.batches import in_parts, launch_linalg
from xgpu._runtime.dtypes import INT32, NDArray

# Up to this order, factoring a triangle again takes less time than the Python of halving it.
_MAX_LAPACK_ORDER = 32
# Up to this size, products save less time than the Python of halving takes.
_MAX_UNBLOCKED_SIZE = 1 << 14


def _host_solved_whole(t: NDArray, b: NDArray, lower: bool, unit: bool) -> bool:
    """In place, unless the result is not finite. LU leaves an upper triangle as it is."""
    if lower:
        t, b = t[..., ::-1, ::-1], b[..., ::-1, :]
    upper = np.triu(t, 1) + np.eye(t.shape[-1], dtype=t.dtype) if unit else np.triu(t)
    try:
        x = np.linalg.solve(upper, b)
    except np.linalg.LinAlgError:
        return False
    if is_finite := bool(np.isfinite(x).all()):
        b[...] = x
    return is_finite


def _host_substitute(t: NDArray, b: NDArray, lower: bool, unit: bool) -> None:
    """In place, and by halves, so that most of the work is matrix products."""
    n = t.shape[-1]
    if 4 < n <= _MAX_LAPACK_ORDER and t.ndim == 2 and _host_solved_whole(t, b, lower, unit):
        return
    if n > 1:
        first, second = (slice(n // 2), slice(n // 2, n))[:: 1 if lower else -1]
        _host_substitute(t[..., first, first], b[..., first, :], lower, unit)
        b[..., second, :] -= t[..., second, first] @ b[..., first, :]
        _host_substitute(t[..., second, second], b[..., second, :], lower, unit)
    elif n and not unit:
        b /= t


def _host_solution(t: NDArray, b: NDArray, lower: bool, unit: bool) -> NDArray:
    x = np.broadcast_to(b, np.broadcast_shapes(t.shape[:-2], b.shape[:-2]) + b.shape[-2:]).copy()
    _host_substitute(t, x, lower, unit)
    return x


@primitive(_host_solution, blas=True)
def triangular_solution(t: View, b: View, lower: bool, unit: bool) -> View:
    return in_parts(partial(triangular.solve, lower=lower, unit=unit), t, b)


def _host_exchange(rows: NDArray, step: int, partners: NDArray) -> None:
    batch = np.arange(len(rows))
    rows[batch, step], rows[batch, partners] = rows[batch, partners], rows[batch, step]


def _host_eliminate_columns(a: NDArray, pivots: NDArray) -> None:
    """Factor one matrix in place, a column at a time."""
    for step in range(len(pivots)):
        column = a[step:, step]
        sizes = np.abs(column.real) + np.abs(column.imag) if a.dtype.kind == "c" else np.abs(column)
        pivots[step] = partner = step + sizes.argmax()
        if partner != step:
            a[step], a[partner] = a[partner], a[step].copy()
        if column[0] != 0:
            column[1:] /= column[0]
        a[step + 1 :, step + 1 :] -= column[1:, None] * a[step, step + 1 :]


def _host_eliminate(a: NDArray, pivots: NDArray, start: int, stop: int) -> None:
    """Factor the columns from `start` to `stop` in place, by halves."""
    if start == pivots.shape[1]:
        return
    if stop - start == 1:
        column = a[:, start:, start]
        pivots[:, start] = start + np.argmax(np.abs(column.real) + np.abs(column.imag), axis=1)
        _host_exchange(a, start, pivots[:, start])
        np.divide(column[:, 1:], column[:, :1], out=column[:, 1:], where=column[:, :1] != 0)
        return
    middle = min((start + stop) // 2, pivots.shape[1])
    own, right = slice(start, middle), slice(middle, stop)
    _host_eliminate(a, pivots, start, middle)
    _host_substitute(a[:, own, own], a[:, own, right], lower=True, unit=True)
    a[:, middle:, right] -= a[:, middle:, own] @ a[:, own, right]
    _host_eliminate(a, pivots, middle, stop)


def _host_lu(a: NDArray) -> tuple[NDArray, NDArray]:
    batch = a.copy().reshape(prod(a.shape[:-2]), *a.shape[-2:])
    pivots = np.empty((len(batch), min(a.shape[-2:])), INT32)
    if len(batch) == 1 and a.size <= _MAX_UNBLOCKED_SIZE:
        _host_eliminate_columns(batch[0], pivots[0])
    else:
        _host_eliminate(batch, pivots, 0, a.shape[-1])
    return batch.reshape(a.shape), pivots.reshape(*a.shape[:-2], pivots.shape[1])


@primitive(_host_lu, blas=True)
def lu_factors(a: View) -> tuple[View, View]:
    return in_parts(lu.factor, a)


def _host_row_order(pivots: NDArray, undoes: bool) -> NDArray:
    n = pivots.shape[-2]
    partners = pivots.reshape(prod(pivots.shape[:-2]), n)
    steps = range(n)[:: -1 if undoes else 1]
    if len(partners) == 1:
        rows, others = [*range(n)], partners[0].tolist()
        for step in steps:
            rows[step], rows[others[step]] = rows[others[step]], rows[step]
        return np.array(rows, INT32).reshape(pivots.shape)
    order = np.tile(np.arange(n, dtype=INT32), (len(partners), 1))
    for step in steps:
        _host_exchange(order, step, partners[:, step])
    return order.reshape(pivots.shape)


def _row_order(pivots: View, undoes: bool) -> View:
    n, out = pivots.shape[-2], View.empty(pivots.target, pivots.shape, INT32)
    launch_linalg(
        "row_order",
        INT32,
        {},
        {"pivots": reads(contiguous(pivots)), "out": writes(out)},
        {"items": out.size, "order": n, "backwards": int(not undoes)},
        groups=ceil_div(out.size, THREADS),
        cost=out.nbytes * (2 + n // 4),
    )
    return out


@primitive(_host_row_order)
def row_order(pivots: View, undoes: bool) -> View:
    """The rows to take, to make or undo the exchanges of int32 pivots. Both are (..., n, 1)."""
    return in_parts(partial(_row_order, undoes=undoes), pivots)
