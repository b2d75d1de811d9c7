"""The thin QR of a matrix that is too tall to bind: of blocks of rows, then of their triangles."""

from collections.abc import Sequence
from dataclasses import dataclass

from xgpu._compiler.splitting import runs
from xgpu._compiler.view import View
from xgpu._primitives.elementwise.maps import write
from xgpu._primitives.linalg.qr import Factorization, factor

# A kernel binds a matrix and reflectors as large, and each may start in the middle of a buffer.
_SHARE_OF_BINDINGS = 4
# So that the triangles together are much shorter than the matrix.
_MIN_ROWS_TO_A_COLUMN = 4


@dataclass(frozen=True)
class RowBlocks:
    """Q is the blocks' own down a diagonal, times that of their stacked triangles."""

    blocks: Sequence[Factorization]
    triangles: "Factorization | RowBlocks"

    @property
    def r(self) -> View:
        return self.triangles.r

    def q_times(self, c: View) -> View:
        return self._spread(self.triangles.q_times(c))

    def q(self, complete: bool) -> View:
        assert not complete
        return self._spread(self.triangles.q(False))

    def _spread(self, stacked: View) -> View:
        rows = sum(block.shape[-2] for block in self.blocks)
        shape = (*stacked.shape[:-2], rows, stacked.shape[-1])
        out = View.empty(stacked.target, shape, stacked.dtype)
        row = stacked_row = 0
        for block in self.blocks:
            height, own = block.shape[-2], block.r.shape[-2]
            product = block.q_times(stacked.slice(-2, stacked_row, stacked_row + own))
            write(out.slice(-2, row, row + height), product)
            row, stacked_row = row + height, stacked_row + own
        return out


def factor_any(a: View, complete: bool) -> Factorization | RowBlocks:
    """`complete` says that all of Q's columns are wanted."""
    (m, n), target = a.shape[-2:], a.target
    bindable = target.info.max_storage_buffers // _SHARE_OF_BINDINGS * target.segment_bytes
    if complete or m * n * a.dtype.itemsize <= bindable:
        return factor(a)
    ranges = runs(target, m, n * a.dtype.itemsize)
    if ranges[0][1] < _MIN_ROWS_TO_A_COLUMN * n:
        return factor(a)
    blocks = [factor(a.slice(-2, start, stop)) for start, stop in ranges]
    rows = sum(block.r.shape[-2] for block in blocks)
    stacked = View.empty(target, (*a.shape[:-2], rows, n), a.dtype)
    # Only the last triangle can have fewer than n rows.
    for number, block in enumerate(blocks):
        write(stacked.slice(-2, number * n, (number + 1) * n), block.r)
    return RowBlocks(blocks, factor_any(stacked, False))
