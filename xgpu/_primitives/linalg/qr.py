"""Communication-avoiding Householder QR, for pages of any shape.

The columns are taken a panel at a time. A panel's rows are cut into tiles, which are factored
independently; their triangles are then the rows of the next stage, until one is left. Q is kept
as the reflectors of all the stages.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import prod
from typing import NamedTuple

import numpy as np

from xgpu._compiler.expression import Call, Node, call, cast, compare, coordinate
from xgpu._compiler.sweeps import assign, stored
from xgpu._compiler.view import MAX_ELEMENTS, View, next_power_of_two
from xgpu._engine.primitive import primitive
from xgpu._primitives.linalg.batches import as_pages
from xgpu._primitives.linalg.reflectors import HEADROOM, Stage, Tile, largest_tile
from xgpu._primitives.reduce.folds import reduce
from xgpu._runtime.dtypes import INT32, NAMES, Shape, real_dtype
from xgpu._runtime.errors import Refusal, Refused

# Stages share storage up to this many elements, so that their launches share bind groups.
ARENA_ELEMENTS = 1 << 25


@dataclass(frozen=True)
class Factorization:
    """Of (..., m, n) matrices, with k = min(m, n)."""

    r: View
    """(..., k, n), contiguous, with a real diagonal and zeros below it."""
    shape: Shape
    tile: Tile
    reflectors: Sequence[View]

    def q_times(self, c: View) -> View:
        """The thin Q times `c` of shape (..., k, j), as a new (..., m, j) view."""
        return _q_times(self.tile, self.shape, c, *self.reflectors)

    def q(self, complete: bool) -> View:
        """Q as (..., m, m) if `complete`, or else as (..., m, k)."""
        columns = self.shape[-2] if complete else self.r.shape[-2]
        return _q(self.tile, self.shape, columns, *self.reflectors)


def factor(a: View) -> Factorization:
    """The QR factorisation of floating-point (..., m, n) matrices, which are left unchanged."""
    tile = largest_tile(a)
    r, *reflectors = _factor(tile, a)
    return Factorization(r, a.shape, tile, reflectors)


class _Plan(NamedTuple):
    sizes: list[int]
    """Of the arrays that hold the reflectors: first every tau, then arenas of vectors."""
    places: list[tuple[Stage, int, int, int]]
    """Each stage with its arena, and where its vectors and its taus start."""

    def stages(self, reflectors: Sequence[View]) -> list[tuple[Stage, View, View]]:
        return [
            (
                stage,
                reflectors[arena].restride((4 * stage.cells * stage.reflectors,), (1,), vectors),
                reflectors[0].restride((stage.reflectors,), (1,), taus),
            )
            for stage, arena, vectors, taus in self.places
        ]


@lru_cache(maxsize=256)
def _plan(tile: Tile, shape: Shape) -> _Plan:
    sizes = [0]
    places: list[tuple[Stage, int, int, int]] = []
    for stage in _stages(tile, prod(shape[:-2]), *shape[-2:]):
        size = 4 * stage.cells * stage.reflectors
        if size > MAX_ELEMENTS:
            raise Refused(Refusal.TOO_LARGE, f"one panel's reflectors have {size:,} elements")
        if not places or sizes[-1] + size > ARENA_ELEMENTS:
            sizes.append(0)
        places.append((stage, len(sizes) - 1, sizes[-1], sizes[0]))
        sizes[-1] += size
        sizes[0] += stage.reflectors
    return _Plan(sizes, places)


def _stages(tile: Tile, pages: int, m: int, n: int) -> Iterator[Stage]:
    for first in range(0, min(m, n) if pages else 0, tile.max_width):
        width, rows = min(tile.max_width, n - first), m - first
        block = gap = next_power_of_two(width)
        while rows > tile.height:
            yield Stage(tile, pages, first, width, rows, gap)
            whole, rest = divmod(rows, tile.height)
            rows = whole * block + min(block, rest)
            gap *= tile.height // block
        yield Stage(tile.fitted(pages, rows), pages, first, width, rows, gap)


@primitive()
def _factor(tile: Tile, a: View) -> tuple[View, ...]:
    """R, then the reflectors."""
    plan = _plan(tile, a.shape)
    reflectors = [View.empty(a.target, (size,), a.dtype) for size in plan.sizes]
    excess = _excess_exponents(a)
    work = stored(a.target, _rescaled(a, call("negative", excess)), a.shape)
    pages = as_pages(work)
    for stage, vectors, taus in plan.stages(reflectors):
        stage.factor(pages, vectors, taus)
        stage.apply(pages, vectors, taus, stage.first + stage.width, adjoint=True)
    top = work.slice(-2, None, a.shape[-1])
    upper = compare("less_equal", coordinate(-2), coordinate(-1))
    r = call("where", upper, _rescaled(top, excess), a.dtype.type(0))
    return stored(a.target, r, top.shape), *reflectors


@primitive()
def _q_times(tile: Tile, shape: Shape, c: View, *reflectors: View) -> View:
    k, dtype = min(shape[-2:]), reflectors[0].dtype
    out = View.empty(c.target, (*shape[:-1], c.shape[-1]), dtype)
    assign(out.slice(-2, None, k), cast(c, dtype))
    assign(out.slice(-2, k, None), dtype.type(0))
    pages = as_pages(out)
    for stage, vectors, taus in reversed(_plan(tile, shape).stages(reflectors)):
        stage.apply(pages, vectors, taus, 0, adjoint=False)
    return out


@primitive()
def _q(tile: Tile, shape: Shape, columns: int, *reflectors: View) -> View:
    identity = cast(compare("equal", coordinate(-2), coordinate(-1)), reflectors[0].dtype)
    out = stored(reflectors[0].target, identity, (*shape[:-1], columns))
    pages = as_pages(out)
    for stage, vectors, taus in reversed(_plan(tile, shape).stages(reflectors)):
        # The columns before the panel are still zero in its rows.
        stage.apply(pages, vectors, taus, stage.first, adjoint=False)
    return out


def _excess_exponents(a: View) -> Node:
    """The power of two by which each column is too large. Scaling columns does not change Q."""
    real = real_dtype(a.dtype)
    if a.dtype.kind == "c":
        parts = [call("abs", call(part, a, dtype=real)) for part in ("real", "imag")]
        magnitude = call("maximum", *parts)
    else:
        magnitude = call("abs", a)
    peaks = reduce(a.target, "maximum", magnitude, a.shape, (a.ndim - 2,), a.strides).expand(-2)
    return call("subtract", call("exponent", peaks, dtype=INT32), np.int32(HEADROOM[real.itemsize]))


def _rescaled(x: View, exponent: Node) -> Node:
    return Call(f"rescale_{NAMES[x.dtype]}", x.dtype, (x, exponent))
