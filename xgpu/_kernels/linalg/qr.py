"""Communication-avoiding Householder QR, for pages of any shape.

The columns are taken a panel at a time. A panel's rows are cut into tiles, which are factored
independently; their triangles are then the rows of the next stage, until one is left. Q is kept
as the reflectors of all the stages.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import prod

import numpy as np

from xgpu._kernels.expression import Call, Node, call, cast, compare, coordinate
from xgpu._kernels.launch import next_power_of_two
from xgpu._kernels.linalg.reflectors import HEADROOM, Stage, largest_tile
from xgpu._kernels.map import assign, evaluate
from xgpu._kernels.reduce import reduce
from xgpu._kernels.view import View, contiguous_strides
from xgpu._runtime.dtypes import INT32, NAMES, real_dtype


@dataclass(frozen=True)
class Factorization:
    """Of (..., m, n) matrices, with k = min(m, n)."""

    r: View
    """(..., k, n), contiguous, with a real diagonal and zeros below it."""
    m: int
    stages: list[Stage]

    def q_times(self, c: View) -> View:
        """The thin Q times `c` of shape (..., k, j), as a new (..., m, j) view."""
        r, k = self.r, self.r.shape[-2]
        out = View.empty(r.gpu, (*r.shape[:-2], self.m, c.shape[-1]), r.dtype)
        assign(out.slice(-2, None, k), cast(c, r.dtype))
        assign(out.slice(-2, k, None), r.dtype.type(0))
        pages = _pages(out)
        for stage in reversed(self.stages):
            stage.apply(pages, 0, adjoint=False)
        return out

    def q(self, complete: bool) -> View:
        """Q as (..., m, m) if `complete`, or else as (..., m, k)."""
        r = self.r
        identity = cast(compare("equal", coordinate(-2), coordinate(-1)), r.dtype)
        shape = (*r.shape[:-2], self.m, self.m if complete else r.shape[-2])
        out = evaluate(r.gpu, identity, shape)
        pages = _pages(out)
        for stage in reversed(self.stages):
            # The columns before the panel are still zero in its rows.
            stage.apply(pages, stage.first, adjoint=False)
        return out


def factor(a: View) -> Factorization:
    """The QR factorisation of floating-point (..., m, n) matrices, which are left unchanged."""
    m, n = a.shape[-2:]
    k = min(m, n)
    if not a.size:
        return Factorization(View.empty(a.gpu, (*a.shape[:-2], k, n), a.dtype), m, [])
    excess = _excess_exponents(a)
    work = evaluate(a.gpu, _rescaled(a, call("negative", excess)), a.shape)
    pages, panel = _pages(work), largest_tile(a).max_width
    stages = [
        stage
        for first in range(0, k, panel)
        for stage in _eliminate(pages, first, min(panel, n - first))
    ]
    top = work.slice(-2, None, k)
    upper = compare("less_equal", coordinate(-2), coordinate(-1))
    r = call("where", upper, _rescaled(top, excess), a.dtype.type(0))
    return Factorization(evaluate(a.gpu, r, top.shape), m, stages)


def _eliminate(pages: View, first: int, width: int) -> Iterator[Stage]:
    """Reduce one panel to a triangle, and update the columns after it."""
    block = gap = next_power_of_two(width)
    rows = pages.shape[1] - first
    while True:
        stage = Stage(pages, first, width, rows, gap)
        stage.apply(pages, first + width, adjoint=True)
        yield stage
        if stage.tiles == 1:
            return
        whole, height = stage.tiles - 1, stage.tile.height
        rows = whole * block + min(block, rows - whole * height)
        gap *= height // block


def _pages(matrices: View) -> View:
    shape = (prod(matrices.shape[:-2]), *matrices.shape[-2:])
    return matrices.restride(shape, contiguous_strides(shape))


def _excess_exponents(a: View) -> Node:
    """The power of two by which each column is too large. Scaling columns does not change Q."""
    real = real_dtype(a.dtype)
    if a.dtype.kind == "c":
        parts = [call("abs", call(part, a, dtype=real)) for part in ("real", "imag")]
        magnitude = call("maximum", *parts)
    else:
        magnitude = call("abs", a)
    peaks = reduce(a.gpu, "maximum", magnitude, a.shape, (a.ndim - 2,), a.strides).expand(-2)
    return call("subtract", call("exponent", peaks, dtype=INT32), np.int32(HEADROOM[real.itemsize]))


def _rescaled(x: View, exponent: Node) -> Node:
    return Call(f"rescale_{NAMES[x.dtype]}", x.dtype, (x, exponent))
