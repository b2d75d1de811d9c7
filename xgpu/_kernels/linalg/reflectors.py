"""One stage of a QR factorisation: Householder reflectors for each tile of a panel's rows."""

from functools import lru_cache
from typing import NamedTuple

from xgpu._kernels.launch import (
    THREADS,
    Parameter,
    ceil_div,
    launch,
    next_power_of_two,
    reads,
    writes,
)
from xgpu._kernels.view import View
from xgpu._runtime.dtypes import NAMES, real_dtype

HEADROOM = {4: 40, 8: 400}
"""By the size of a real number: the exponent that a column's largest entry must be scaled to."""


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


# By the size of an element: what fits the registers.
TILES = {4: Tile(8, 32, 32, 2), 8: Tile(8, 16, 16, 2), 16: Tile(8, 16, 16, 1, 128)}
# Compiles quickly, and fits the least workgroup memory.
MODEST_TILE = Tile(4, 16, 16, 1, 64)
# With fewer tiles than this, a size that fits them better is not worth another shader.
MANY_TILES = 512


def largest_tile(matrix: View) -> Tile:
    info, size = matrix.gpu.info, matrix.dtype.itemsize
    tile = TILES[size]
    fits = tile.shared_bytes(size) <= info.max_workgroup_bytes
    return tile if fits and info.kind != "software" else MODEST_TILE


def _fitted(tile: Tile, pages: int, rows: int) -> Tile:
    height = max(4, next_power_of_two(rows))
    if pages < MANY_TILES or height >= tile.height:
        return tile
    registers = min(height, tile.registers)
    return tile._replace(lanes=height // registers, registers=registers)


@lru_cache(maxsize=4096)
def _strips(tile: Tile, columns: int) -> tuple[int, int]:
    """The slots of a team and the teams across the columns that leave the fewest threads idle."""
    most = tile.threads // tile.lanes

    def strips(slots: int) -> int:
        return ceil_div(columns, slots * tile.span)

    # A team needs a thread for each cell of a reflector, and reads whole sectors of a row.
    least = max(tile.registers // 4, min(8, ceil_div(columns, tile.span)))
    slots = min(range(most, least - 1, -1), key=lambda slots: strips(slots) / (most // slots))
    return slots, strips(slots)


class Stage:
    """Factors a panel of a contiguous (pages, m, n) matrix in place, tile by tile.

    The panel starts on the diagonal at `first`. Its `rows` come in blocks that start `gap` rows
    apart, and each tile leaves its triangle in its first block.
    """

    def __init__(self, matrix: View, first: int, width: int, rows: int, gap: int) -> None:
        pages, dtype = matrix.shape[0], matrix.dtype
        self.first = first
        self.tile = tile = _fitted(largest_tile(matrix), pages, rows)
        self.tiles = ceil_div(rows, tile.height)
        steps = min(width, rows)
        cells = ceil_div(min(rows, tile.height), 4 * tile.lanes) * tile.lanes
        self._geometry = {
            "rows": rows,
            "tiles": self.tiles,
            "block_bits": (width - 1).bit_length(),
            "gap": gap,
            "steps": steps,
            "cells": cells,
        }
        self._constants = {"T": NAMES[dtype], "lanes": tile.lanes, "registers": tile.registers}
        records = pages * self.tiles * steps
        self._vectors = View.empty(matrix.gpu, (4 * cells * records,), dtype)
        self._taus = View.empty(matrix.gpu, (records,), dtype)

        real = real_dtype(dtype)
        parameters, groups = self._grid(matrix, first, width, max(width, tile.registers // 4), 1)
        launch(
            "linalg/qr_factor",
            {
                **self._constants,
                "R": NAMES[real],
                "max_width": tile.max_width,
                "negligible": 2.0 ** (-2 * HEADROOM[real.itemsize]),
            },
            {
                "matrix": writes(matrix),
                "vectors": writes(self._vectors, wide=True),
                "taus": writes(self._taus),
            },
            parameters,
            groups=groups,
            threads=tile.threads,
            cost=self._cost(width),
            trusted=True,
        )

    def apply(self, matrix: View, start: int, *, adjoint: bool) -> None:
        """Multiply the columns from `start` of a contiguous (pages, m, j) matrix by Q or Q^H."""
        columns = matrix.shape[2] - start
        if not columns:
            return
        parameters, groups = self._grid(matrix, start, columns, *_strips(self.tile, columns))
        launch(
            "linalg/qr_apply",
            {**self._constants, "span": self.tile.span},
            {
                "matrix": writes(matrix),
                "vectors": reads(self._vectors, wide=True),
                "taus": reads(self._taus),
            },
            parameters | {"adjoint": int(adjoint)},
            groups=groups,
            threads=self.tile.threads,
            cost=self._cost(columns),
            trusted=True,
        )

    def _grid(
        self, matrix: View, start: int, columns: int, slots: int, strips: int
    ) -> tuple[dict[str, Parameter], int]:
        pages, m, pitch = matrix.shape
        teams = pages * self.tiles * strips
        teams_per_group = self.tile.threads // (self.tile.lanes * slots)
        parameters: dict[str, Parameter] = {
            **self._geometry,
            "page": m * pitch,
            "pitch": pitch,
            "corner": self.first * pitch + start,
            "columns": columns,
            "slots": slots,
            "strips": strips,
            "teams": teams,
            "teams_per_group": teams_per_group,
        }
        return parameters, ceil_div(teams, teams_per_group)

    def _cost(self, columns: int) -> int:
        return self._vectors.nbytes * (8 + columns) // 4
