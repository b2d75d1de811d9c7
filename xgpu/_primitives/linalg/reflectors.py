"""One level of a QR factorisation: Householder reflectors for each tile of a panel's rows."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from xgpu._compiler.draft import THREADS, Access
from xgpu._compiler.launch import reads, writes
from xgpu._compiler.view import View, ceil_div, next_power_of_two
from xgpu._primitives.linalg.batches import launch_linalg
from xgpu._runtime.adapters import compiles_slowly, unrolls_well
from xgpu._runtime.dtypes import DType, real_dtype

HEADROOM = {4: 40, 8: 400}
"""By the size of a real number: the exponent that a column's largest entry must be scaled to."""


def negligible(dtype: DType) -> float:
    return 2.0 ** (-2 * HEADROOM[real_dtype(dtype).itemsize])


class Tile(NamedTuple):
    """`lanes` threads share a column, each with `registers` of its rows."""

    lanes: int
    registers: int
    max_width: int
    """Of a panel."""
    span: int
    """The columns that a thread takes when it applies reflectors."""
    threads: int = THREADS

    @property
    def height(self) -> int:
        return self.lanes * self.registers

    def shared_bytes(self, itemsize: int) -> int:
        return 2 * (4 + self.span) * self.threads * itemsize

    def fitted(self, batch: int, rows: int) -> "Tile":
        """A lower tile for many short matrices. For a few, it is not worth another shader."""
        height = max(4, next_power_of_two(rows))
        if batch < LARGE_BATCH or height >= self.height:
            return self
        registers = min(height, self.registers)
        return self._replace(lanes=height // registers, registers=registers)


# By the size of an element: what fits the registers.
TILES = {4: Tile(8, 32, 32, 2), 8: Tile(8, 32, 32, 1), 16: Tile(8, 16, 16, 1, 128)}
# Compiles quickly, and fits the least workgroup memory.
MODEST_TILE = Tile(4, 16, 16, 2, 64)
LARGE_BATCH = 512
# A narrower team would read less than a whole memory sector from each row.
_MIN_TEAM_WIDTH = 8


def largest_tile(matrix: View) -> Tile:
    info, size = matrix.target.info, matrix.dtype.itemsize
    if compiles_slowly(info, matrix.dtype) and size > 4:
        return MODEST_TILE._replace(span=1)
    fits = TILES[size].shared_bytes(size) <= info.max_workgroup_bytes
    return TILES[size] if fits and unrolls_well(info, matrix.dtype) else MODEST_TILE


@lru_cache(maxsize=4096)
def _strips(tile: Tile, columns: int) -> tuple[int, int]:
    """The width of a team and the teams across the columns that leave the fewest threads idle."""
    most = tile.threads // tile.lanes

    def strips(team_width: int) -> int:
        return ceil_div(columns, team_width * tile.span)

    # A team needs a thread for each cell of a reflector.
    least = max(tile.registers // 4, min(_MIN_TEAM_WIDTH, most, ceil_div(columns, tile.span)))
    team_width = min(
        range(most, least - 1, -1), key=lambda team_width: strips(team_width) / (most // team_width)
    )
    return team_width, strips(team_width)


class Level(NamedTuple):
    """Works in place on contiguous (batch, m, n) matrices.

    Its panel starts on the diagonal at `first`. Its `rows` come in blocks that start `gap` rows
    apart, and each tile leaves its triangle in its first block.
    """

    tile: Tile
    batch: int
    first: int
    width: int
    rows: int
    gap: int

    @property
    def tiles(self) -> int:
        return ceil_div(self.rows, self.tile.height)

    @property
    def steps(self) -> int:
        return min(self.width, self.rows)

    @property
    def cells(self) -> int:
        """The quads in a reflector's vector."""
        return ceil_div(min(self.rows, self.tile.height), 4 * self.tile.lanes) * self.tile.lanes

    @property
    def reflectors(self) -> int:
        return self.batch * self.tiles * self.steps

    def factor(self, matrix: View, vectors: View, taus: View) -> None:
        constants = {"max_width": self.tile.max_width, "negligible": negligible(matrix.dtype)}
        operands = {"vectors": writes(vectors, wide=True), "taus": writes(taus)}
        grid = self.first, self.width, max(self.width, self.tile.registers // 4), 1
        self._launch("qr_factor", matrix, constants, operands, {}, grid)

    def apply(self, matrix: View, vectors: View, taus: View, start: int, *, adjoint: bool) -> None:
        """Multiply the columns from `start` by the level's Q, or by its adjoint."""
        if columns := matrix.shape[2] - start:
            constants, parameters = {"span": self.tile.span}, {"adjoint": int(adjoint)}
            operands = {"vectors": reads(vectors, wide=True), "taus": reads(taus)}
            grid = start, columns, *_strips(self.tile, columns)
            self._launch("qr_apply", matrix, constants, operands, parameters, grid)

    def _launch(
        self,
        name: str,
        matrix: View,
        constants: Mapping[str, float],
        operands: dict[str, Access],
        parameters: dict[str, int],
        grid: tuple[int, int, int, int],
    ) -> None:
        (_, m, pitch), tile, (start, columns, team_width, strips) = matrix.shape, self.tile, grid
        teams = self.batch * self.tiles * strips
        teams_per_group = tile.threads // (tile.lanes * team_width)
        sizes = {"rows": self.rows, "tiles": self.tiles, "steps": self.steps, "cells": self.cells}
        sizes |= {"block_bits": (self.width - 1).bit_length(), "gap": self.gap, "columns": columns}
        sizes |= {"matrix_stride": m * pitch, "pitch": pitch, "corner": self.first * pitch + start}
        sizes |= {"team_width": team_width, "strips": strips, "teams": teams}
        launch_linalg(
            name,
            matrix.dtype,
            {"lanes": tile.lanes, "registers": tile.registers, **constants},
            {"matrix": writes(matrix), **operands},
            sizes | parameters | {"teams_per_group": teams_per_group},
            groups=ceil_div(teams, teams_per_group),
            threads=tile.threads,
            cost=operands["vectors"].view.nbytes * (8 + columns) // 4,
        )
