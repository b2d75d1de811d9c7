"""Triangular solves: substitution in the diagonal blocks, and products for the rest."""

from xgpu._compiler.draft import THREADS, Access
from xgpu._compiler.launch import reads, writes
from xgpu._compiler.sweeps import assign, reshape
from xgpu._compiler.view import View, ceil_div, common_shape, next_power_of_two
from xgpu._primitives.linalg.batches import (
    as_batch,
    block,
    column_workspace,
    launch_linalg,
    shared_as_columns,
    stride_parameters,
)
from xgpu._primitives.product.gemm import gemm

BLOCK = 128


def solve(t: View, b: View, *, lower: bool, unit: bool) -> View:
    """The solution of (..., n, n) and (..., n, k) with broadcast batches, as a new view."""
    shape = (*common_shape(t.shape[:-2], b.shape[:-2]), *b.shape[-2:])
    out = View.empty(t.target, shape, t.dtype)
    if out.size:
        sides, solution = (shared_as_columns(t, x) for x in (b.broadcast_to(shape), out))
        work = column_workspace(t, out.size * t.shape[-1] // t.size)
        assign(reshape(work, sides.shape), sides)
        solve_triangular(as_batch(t), work, lower=lower, unit=unit)
        assign(solution, reshape(work, sides.shape))
    return out


def solve_triangular(t: View, b: View, *, lower: bool, unit: bool = False) -> None:
    """Replace `b` by the solution of `t @ x == b`; they are (batch, n, n) and (batch, n, k).

    Only one triangle of `t` is read, and with `unit` not its diagonal. The views may have any
    strides, and share storage if they do not overlap. Contiguous columns are the fastest.
    """
    n = t.shape[-1]
    if 0 in b.shape:
        return
    if n <= BLOCK:
        if not lower:
            t = t.slice(1, None, None, -1).slice(2, None, None, -1)
            b = b.slice(1, None, None, -1)
        _substitute(t, b, b.shape[-1], unit, {}, {})
        return
    middle = ceil_div(n, 2 * BLOCK) * BLOCK
    first, second = ((0, middle), (middle, n))[:: 1 if lower else -1]
    known, rest = b.slice(1, *first), b.slice(1, *second)
    solve_triangular(block(t, first, first), known, lower=lower, unit=unit)
    subtract_product(rest, block(t, second, first), known)
    solve_triangular(block(t, second, second), rest, lower=lower, unit=unit)


def subtract_product(out: View, a: View, b: View) -> None:
    """`out -= a @ b`, transposed if that lets the product write along its rows."""
    if abs(out.strides[-2]) < abs(out.strides[-1]):
        out, a, b = out.mT, b.mT, a.mT
    gemm(a, b, out, -1)


def follow_panel(rows: View, moves: View, panel: tuple[int, int], solved_end: int) -> None:
    """Repeat the row exchanges of an LU panel in the other columns of `rows`.

    Those from the panel's end up to `solved_end` are also solved with its unit lower triangle.
    The panel's start is a multiple of 4, as is the number solved unless they reach the last.
    """
    width = panel[1] - panel[0]
    limits = {"gap": panel[0], "solved_end": solved_end - width}
    triangle = block(rows, (0, width), panel)
    _substitute(triangle, rows, rows.shape[-1] - width, True, {"moves": reads(moves)}, limits)


def _substitute(
    t: View, b: View, count: int, unit: bool, moves: dict[str, Access], limits: dict[str, int]
) -> None:
    batch, order, _ = t.shape
    lanes, quads = max(4, next_power_of_two(order)), ceil_div(count, 4)
    sizes = {"order": order, "count": count, "lanes": lanes, "quads": quads, "items": batch * quads}
    launch_linalg(
        "substitution",
        b.dtype,
        {"unit": unit, "exchanges": bool(moves)},
        {"t": reads(t), "b": writes(b), **moves},
        stride_parameters("t", t) | stride_parameters("b", b) | sizes | limits,
        groups=ceil_div(batch * quads, THREADS // lanes),
        cost=t.nbytes * quads,
    )
