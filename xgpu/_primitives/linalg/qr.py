"""Communication-avoiding Householder QR, for matrices of any shape.

The columns are taken a panel at a time. A panel's rows are cut into tiles, which are factored
independently; their triangles are then the rows of the next level, until one is left. Q is kept
as the reflectors of all the levels.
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
from xgpu._primitives.linalg.batches import as_batch
from xgpu._primitives.linalg.reflectors import HEADROOM, Level, Tile, largest_tile
from xgpu._primitives.reduce.folds import reduce
from xgpu._runtime.dtypes import INT32, NAMES, Shape, real_dtype
from xgpu._runtime.errors import Refusal, Refused

# Levels share storage up to this many elements, so that their launches share bind groups.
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
    places: list[tuple[Level, int, int, int]]
    """Each level with its arena, and where its vectors and its taus start."""

    def levels(self, reflectors: Sequence[View]) -> list[tuple[Level, View, View]]:
        return [
            (
                level,
                reflectors[arena].restride((4 * level.cells * level.reflectors,), (1,), vectors),
                reflectors[0].restride((level.reflectors,), (1,), taus),
            )
            for level, arena, vectors, taus in self.places
        ]


@lru_cache(maxsize=256)
def _plan(tile: Tile, shape: Shape) -> _Plan:
    sizes = [0]
    places: list[tuple[Level, int, int, int]] = []
    for level in _levels(tile, prod(shape[:-2]), *shape[-2:]):
        size = 4 * level.cells * level.reflectors
        if size > MAX_ELEMENTS:
            raise Refused(Refusal.TOO_LARGE, f"one panel's reflectors have {size:,} elements")
        if not places or sizes[-1] + size > ARENA_ELEMENTS:
            sizes.append(0)
        places.append((level, len(sizes) - 1, sizes[-1], sizes[0]))
        sizes[-1] += size
        sizes[0] += level.reflectors
    return _Plan(sizes, places)


def _levels(tile: Tile, batch: int, m: int, n: int) -> Iterator[Level]:
    for first in range(0, min(m, n) if batch else 0, tile.max_width):
        width, rows = min(tile.max_width, n - first), m - first
        block = gap = next_power_of_two(width)
        while rows > tile.height:
            yield Level(tile, batch, first, width, rows, gap)
            whole, rest = divmod(rows, tile.height)
            rows = whole * block + min(block, rest)
            gap *= tile.height // block
        yield Level(tile.fitted(batch, rows), batch, first, width, rows, gap)


@primitive()
def _factor(tile: Tile, a: View) -> tuple[View, ...]:
    """R, then the reflectors."""
    plan = _plan(tile, a.shape)
    reflectors = [View.empty(a.target, (size,), a.dtype) for size in plan.sizes]
    excess = _excess_exponents(a)
    work = stored(a.target, _rescaled(a, call("negative", excess)), a.shape)
    batch = as_batch(work)
    for level, vectors, taus in plan.levels(reflectors):
        level.factor(batch, vectors, taus)
        level.apply(batch, vectors, taus, level.first + level.width, adjoint=True)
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
    batch = as_batch(out)
    for level, vectors, taus in reversed(_plan(tile, shape).levels(reflectors)):
        level.apply(batch, vectors, taus, 0, adjoint=False)
    return out


@primitive()
def _q(tile: Tile, shape: Shape, columns: int, *reflectors: View) -> View:
    identity = cast(compare("equal", coordinate(-2), coordinate(-1)), reflectors[0].dtype)
    out = stored(reflectors[0].target, identity, (*shape[:-1], columns))
    batch = as_batch(out)
    for level, vectors, taus in reversed(_plan(tile, shape).levels(reflectors)):
        # The columns before the panel are still zero in its rows.
        level.apply(batch, vectors, taus, level.first, adjoint=False)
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
