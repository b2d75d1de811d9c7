"""LU with partial pivoting, and the solves, inverses and determinants that come from it.

The right-hand sides stand beside the matrix in one column-major workspace, and are eliminated
with it. So neither L nor the permutation has to outlive the block of columns it belongs to,
unless the factors themselves are wanted.
"""

from math import prod
from typing import NamedTuple

import numpy as np

from xgpu._compiler.draft import THREADS
from xgpu._compiler.expression import Node, Position, cast, compare
from xgpu._compiler.launch import reads, writes
from xgpu._compiler.sweeps import assign, copy, full, reshape
from xgpu._compiler.view import View, ceil_div, common_shape, next_power_of_two
from xgpu._primitives.linalg.batches import (
    as_batch,
    block,
    column_workspace,
    launch_linalg,
    shared_as_columns,
    stride_parameters,
)
from xgpu._primitives.linalg.tiny import is_tiny, tiny_lu
from xgpu._primitives.linalg.triangular import follow_panel, solve_triangular, subtract_product
from xgpu._runtime.adapters import compiles_slowly
from xgpu._runtime.dtypes import COMPLEX128, INT32, UINT32, Shape, real_dtype
from xgpu._runtime.errors import Refusal, Refused

# Panels update only their own block of columns; the rest is updated once for each block.
BLOCK = 128
# A rest of so many bytes stays in the cache, and is updated after each panel.
_CACHED_BYTES = 6 << 20
# A panel is as wide as lets each of its threads hold this many bytes in registers. One that
# is too tall for that even at its narrowest stays in storage.
PANEL_BYTES = 256
PANEL_THREADS = 512
_PANEL_WIDTHS = 4, 32
_COLUMN_THREADS = 128
_DETERMINANT_LANES = 32
# A thread passes over its rows of a tall panel five times, within the bound on its loops.
_MAX_THREAD_ROWS = 8192


class _Panel(NamedTuple):
    """`lanes` of a workgroup's `threads` share a matrix, each with `rows` x `width` elements."""

    threads: int
    lanes: int
    rows: int
    width: int


def _capacity(a: View) -> int:
    """The elements that a thread holds. Complex128 needs more registers, and FXC more time."""
    halved = a.dtype == COMPLEX128 or compiles_slowly(a.target.info, a.dtype)
    return PANEL_BYTES // a.dtype.itemsize // (2 if halved else 1)


def _choose_panel(work: View, height: int) -> _Panel:
    most = min(PANEL_THREADS, work.target.info.max_workgroup_invocations)
    threads = THREADS if height <= THREADS else most
    rows = next_power_of_two(ceil_div(height, threads))
    if rows > _MAX_THREAD_ROWS:
        raise Refused(Refusal.TOO_LARGE, f"one workgroup cannot search {height:,} rows for a pivot")
    narrowest, widest = _PANEL_WIDTHS
    fitting = _capacity(work) // rows
    width = max(narrowest, min(widest, fitting, next_power_of_two(min(work.shape[1:]))))
    return _Panel(threads, max(width, min(threads, next_power_of_two(height))), rows, width)


def _factor_panel(a: View, panel: _Panel, pivots: View, moves: View, failed: View) -> None:
    batch, height, columns = a.shape
    template, groups = "lu_tall_panel", batch
    constants: dict[str, int] = {"lapack": pivots.dtype == INT32}
    if panel.rows * panel.width <= _capacity(a):
        template, groups = "lu_panel", ceil_div(batch, panel.threads // panel.lanes)
        teams = 1 if panel.rows > 1 else panel.threads // panel.width
        constants |= {"rows": panel.rows, "width": panel.width, "teams": teams}
    launch_linalg(
        template,
        a.dtype,
        constants,
        {"a": writes(a), "pivots": writes(pivots), "moves": writes(moves)},
        {
            "batch": batch,
            "height": height,
            "columns": columns,
            "order": pivots.strides[0],
            # The panel's pivots are a slice of the matrix's, so this is its first row.
            "first_row": pivots.offset,
            "lanes": panel.lanes,
            "a_batch": a.strides[0],
            "a_column": a.strides[2],
        },
        failed,
        groups=groups,
        threads=panel.threads,
        cost=a.nbytes * columns // 4,
    )


def _eliminate(work: View, failed: View, *, lapack: bool = False) -> View:
    """Reduce [A | B] to [U | L^-1 P B] in place. Gives the signed pivots.

    With `lapack`, it leaves L below the diagonal too, and gives LAPACK's row exchanges.
    """
    target, (batch, height, columns) = work.target, work.shape
    n = min(height, columns)
    pivots = View.empty(target, (batch, n), INT32 if lapack else work.dtype)
    moves = View.empty(target, (batch, min(n, _PANEL_WIDTHS[1]), 2), UINT32)
    for first in range(0, n, BLOCK):
        last = min(n, first + BLOCK)
        # A block that takes all the other columns with it has no later use for L.
        is_whole = last == n or block(work, (first, None), (first, None)).nbytes <= _CACHED_BYTES
        reach = columns if is_whole else last
        panel = _choose_panel(work, height - first)
        for start in range(first, last, panel.width):
            own = start, min(last, start + panel.width)
            left = 0 if lapack else start if is_whole else first
            rows = work.slice(1, start, None)
            _factor_panel(rows.slice(2, *own), panel, pivots.slice(1, *own), moves, failed)
            rows = rows.slice(2, left, None)
            follow_panel(rows, moves, (start - left, own[1] - left), reach - left)
        if not is_whole:
            own, right = (first, last), (last, columns)
            solve_triangular(block(work, own, own), block(work, own, right), lower=True, unit=True)
            below = last, height
            subtract_product(
                block(work, below, right), block(work, below, own), block(work, own, right)
            )
    return pivots


def _augmented(a: View, count: int) -> View:
    """The matrices of `a` in a workspace, with room for `count` more columns."""
    n = a.shape[-1]
    work = column_workspace(a, n + count)
    # Splitting an axis never takes a copy.
    assign(reshape(work.slice(2, 0, n), a.shape), a)
    return work


def factor(a: View) -> tuple[View, View]:
    """L and U of (..., m, n) matrices in one array, and the row that each step exchanged with."""
    steps = (*a.shape[:-2], min(a.shape[-2:]))
    if not a.size:
        return copy(a), View.empty(a.target, steps, INT32)
    work = _augmented(a, 0)
    pivots = _eliminate(work, full(a.target, (), 0, UINT32), lapack=True)
    return copy(reshape(work, a.shape)), reshape(pivots, steps)


def _solve_in_workspace(a: View, b: Node, count: int, shape: Shape, failed: View) -> View:
    """`b` and the solution have `shape`, which splits the axes of (batch, n, count)."""
    n = a.shape[-1]
    work = _augmented(a, count)
    sides = work.slice(2, n, None)
    assign(reshape(sides, shape), b)
    _eliminate(work, failed)
    solve_triangular(work.slice(2, 0, n), sides, lower=False)
    return reshape(sides, shape)


def _fits_one_panel(a: View) -> bool:
    # FXC takes up to 11 s on the kernel for longer columns.
    most = _capacity(a) // (2 if compiles_slowly(a.target.info, a.dtype) else 1)
    return a.shape[-1] <= min(_PANEL_WIDTHS[1], most)


def _by_columns(a: View, shape: Shape, failed: View, b: View | None = None) -> View:
    """For matrices that fit one panel: a thread to each column of `b`, or of the inverse."""
    work = _augmented(a, 0)
    batch, n, _ = work.shape
    panel = _choose_panel(work, n)
    moves = View.empty(a.target, (batch, n, 2), UINT32)
    _factor_panel(work, panel, View.empty(a.target, (batch, n), a.dtype), moves, failed)
    out = View.empty(a.target, shape, a.dtype)
    operands = {"lu": reads(work, wide=True), "moves": reads(moves), "out": writes(out)}
    parameters = {"order": n, "count": out.shape[-1], "items": out.size // n}
    parameters |= {"lu_batch": work.strides[0], "lu_column": work.strides[2]}
    if b is not None:
        operands["b"] = reads(b)
        parameters |= stride_parameters("b", b)
    launch_linalg(
        "lu_columns",
        a.dtype,
        {"width": panel.width, "inverts": b is None},
        operands,
        parameters,
        groups=ceil_div(parameters["items"], _COLUMN_THREADS),
        threads=_COLUMN_THREADS,
        cost=out.nbytes * n // 4,
    )
    return out


def solve(failed: View, a: View, b: View) -> View:
    """The solution of (..., n, n) and (..., n, k) with broadcast batches, or of one vector.

    The flag counts the matrices of `a`. Each is factored once, however many of `b`'s it serves.
    """
    if b.ndim == 1:
        return solve(failed, a, b.expand(1)).select(-1, 0)
    batch = common_shape(a.shape[:-2], b.shape[:-2])
    b = b.broadcast_to((*batch, *b.shape[-2:]))
    n, matrices = a.shape[-1], prod(a.shape[:-2])
    if (is_tiny(a) and matrices in (1, prod(batch))) or 0 in b.shape:
        out = View.empty(a.target, b.shape, a.dtype)
        tiny_lu("solve", a, out, failed, as_batch(b))
        return out
    if _fits_one_panel(a) and matrices == prod(batch):
        return _by_columns(a, b.shape, failed, as_batch(b))
    out = View.empty(a.target, b.shape, a.dtype)
    sides, solution = (shared_as_columns(a, x) for x in (b, out))
    assign(solution, _solve_in_workspace(a, sides, b.size // (matrices * n), sides.shape, failed))
    return out


def inverse(failed: View, a: View) -> View:
    n = a.shape[-1]
    if is_tiny(a) or 0 in a.shape:
        out = View.empty(a.target, a.shape, a.dtype)
        tiny_lu("inverse", a, out, failed)
        return out
    if _fits_one_panel(a):
        return _by_columns(a, a.shape, failed)
    identity = cast(compare("equal", Position((1, -1)), np.int32(0)), a.dtype)
    return copy(_solve_in_workspace(a, identity, n, a.shape, failed))


def determinant(a: View, *, logarithmic: bool) -> tuple[View, ...]:
    """The determinant of each matrix; or with `logarithmic`, its sign and its log magnitude."""
    batch, n = a.shape[:-2], a.shape[-1]
    if a.size and not is_tiny(a):
        unread_flag = View.empty(a.target, (), UINT32)
        pivots = _eliminate(_augmented(a, 0), unread_flag)
    else:
        pivots = View.empty(a.target, a.shape[:-1], a.dtype)
        tiny_lu("pivots", a, pivots)
    results = {"out": View.empty(a.target, batch, a.dtype)}
    if logarithmic:
        results["logarithm"] = View.empty(a.target, batch, real_dtype(a.dtype))
    lanes = _DETERMINANT_LANES if n > 2 * _DETERMINANT_LANES else 1
    launch_linalg(
        "determinant",
        a.dtype,
        {"logarithmic": logarithmic, "lanes": lanes},
        {"pivots": reads(pivots)} | {name: writes(view) for name, view in results.items()},
        {"batch": prod(batch), "order": n},
        groups=ceil_div(prod(batch), THREADS // lanes),
    )
    return tuple(results.values())
