"""Triangular solves: substitution in the diagonal blocks, and products for the rest."""

from xgpu._compiler.draft import THREADS, Access
from xgpu._compiler.launch import reads, writes
from xgpu._compiler.sweeps import assign, copy, reshape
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
from xgpu._runtime.adapters import compiles_slowly, unrolls_well

# One kernel solves up to this order. Above it, products are the faster.
BLOCK = 512
# A thread holds its row of a diagonal block in this many bytes of registers.
_ROW_BYTES = 128
_WORKGROUP_BYTES = 8 << 10
# Beyond either, a product updates the rows below a panel faster, and repays its dispatch.
_MAX_UPDATED_ROWS, _MAX_UPDATED_COLUMNS = 1 << 12, 1 << 13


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
    if n <= BLOCK * (2 if b.shape[-1] <= 4 else 1):
        if n * t.dtype.itemsize > _ROW_BYTES and abs(t.strides[1]) != 1:
            t = copy(t.mT).mT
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

    Those from the panel's end up to `solved_end` are also eliminated: solved with its unit lower
    triangle, and updated below that.
    The panel's start is a multiple of 4, as is the number solved unless they reach the last.
    """
    width = panel[1] - panel[0]
    limits = {"gap": panel[0], "solved_end": solved_end - width}
    count = rows.shape[-1] - width
    (batch, height, _), top, right = rows.shape, (0, width), (panel[1], solved_end)
    is_apart = height > _MAX_UPDATED_ROWS or batch * (solved_end - panel[1]) > _MAX_UPDATED_COLUMNS
    t = block(rows, top if is_apart else (0, None), panel)
    _substitute(t, rows, count, True, {"moves": reads(moves)}, limits)
    if is_apart:
        below = width, None
        subtract_product(
            block(rows, below, right), block(rows, below, panel), block(rows, top, right)
        )


def _substitute(
    t: View, b: View, count: int, unit: bool, moves: dict[str, Access], limits: dict[str, int]
) -> None:
    (batch, height, order), info, itemsize = t.shape, t.target.info, t.dtype.itemsize
    # Each access to storage of several buffers branches, and many branches overwhelm a compiler.
    is_slow = compiles_slowly(info, t.dtype) or max(t.base.segments, b.base.segments) > 1
    unrolls = unrolls_well(info, t.dtype) and not is_slow
    widest = max(4, _ROW_BYTES // itemsize // (1 if unrolls else 4))
    width = max(4, min(widest, next_power_of_two(order)))
    span = max(width, next_power_of_two(order)) if moves else width
    quads = 2 if count > 4 and itemsize <= 8 and not is_slow else 1
    rows = 4 if height > THREADS + width and itemsize <= 8 and not is_slow else 1
    cells = _WORKGROUP_BYTES // (4 * itemsize)
    lanes = max(span * quads, 2 * width * quads * THREADS // cells)
    lanes = min(THREADS, max(lanes, next_power_of_two(max(1, height - width))))
    shares = ceil_div(count, 4 * quads)
    if moves:
        solved = limits["solved_end"] - limits["gap"]
        limits = limits | {"solving": ceil_div(solved, 4 * quads)}
        shares = limits["solving"] + ceil_div(count - solved, 4 * lanes // span)
    sizes = {"order": order, "height": height, "count": count, "width": width, "span": span}
    sizes |= {"lanes": lanes, "shares": shares, "items": batch * shares, "b_rows": b.shape[1]}
    live = 1 if count == 1 else 4
    held = min(widest, max(8, width))
    depth = min(held, 2 * widest // rows // (quads if rows > 1 else 1))
    depth = depth if unrolls and height > width else 1
    shape = {"width": held, "quads": quads, "live": live, "rows": rows, "depth": depth}
    shape["corner"] = 1 if is_slow else 4
    launch_linalg(
        "substitution",
        b.dtype,
        {"unit": unit, "exchanges": bool(moves), "cells": cells, **shape},
        {"t": reads(t), "b": writes(b), **moves},
        stride_parameters("t", t) | stride_parameters("b", b) | sizes | limits,
        groups=ceil_div(batch * shares, THREADS // lanes),
        cost=t.nbytes * shares + 2 * b.nbytes,
    )
