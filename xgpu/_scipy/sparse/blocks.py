"""Matrices from other matrices: stacks, blocks, Kronecker products and triangles."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.operands import as_array, common_device
from xgpu._compiler.view import checked_size
from xgpu._engine.devices import Device
from xgpu._scipy.sparse.arguments import empty, from_dense, from_scipy, is_scipys
from xgpu._scipy.sparse.base import Sparse
from xgpu._scipy.sparse.checks import checked_shape, grid_of
from xgpu._scipy.sparse.classes import coo_array, coo_matrix, sparray
from xgpu._scipy.sparse.diagonals import identity_diagonals
from xgpu._scipy.sparse.indices import ordered, ramp, take
from xgpu._scipy.sparse.patterns import Coordinates, Grid, Order, entries_where

_Placed = tuple[Sparse, int, int]
"""A block, and its first row and column."""


def _kind(given: Sequence[Any]) -> type[Sparse]:
    return coo_array if any(isinstance(x, sparray) for x in given) else coo_matrix


def _device(op: str, given: Sequence[Any]) -> Device:
    return common_device(op, *[x.data if isinstance(x, Sparse) else x for x in given])


def _sparse(x: Any, device: Device) -> Any:
    if isinstance(x, Sparse):
        return x
    return from_scipy(x, device) if is_scipys(x) else from_dense(coo_matrix, x, device)


def _joined(blocks: Sequence[_Placed], shape: Grid) -> tuple[Array, Coordinates, Order | None]:
    """The entries of all, block by block, and the worst order that any block has."""
    values, rows, cols, orders = [], [], [], []
    for block, row, col in blocks:
        data, entries = block._entries()
        values.append(data)
        rows.append(entries.rows + row if row else entries.rows)
        cols.append(entries.cols + col if col else entries.cols)
        orders.append(entries.known_order)
    checked_size((sum([x.size for x in values]),))
    order = None if None in orders else max([x for x in orders if x is not None])
    return xp.concat(values), Coordinates(shape, xp.concat(rows), xp.concat(cols)), order


def _by_rows(kind: type[Sparse], blocks: Sequence[_Placed], shape: Grid) -> Any:
    """CSR from blocks of CSR, of which those that share rows come from left to right."""
    data, entries, order = _joined(blocks, shape)
    rows, cols = entries.arrays
    if any(col for _, _, col in blocks):
        rows, sources = ordered(rows, shape[0])
        data, cols = take(data, sources), take(cols, sources)
    return kind._of(data, Coordinates(shape, rows, cols, order).compressed())


def _finished(result: Any, format: str | None, dtype: Any) -> Any:
    return (result if dtype is None else result._cast(dtype)).asformat(format)


def _starts(op: str, lines: Sequence[Sequence[Any]], axis: int) -> list[int]:
    """Where each row or column of blocks starts, and the last one ends."""
    extents = []
    for number, line in enumerate(lines):
        found = {block._grid[axis] for block in line if block is not None}
        if len(found) > 1:
            name = ("row", "column")[axis]
            raise ValueError(
                f"{op}: {name} {number} has incompatible {name} dimensions {sorted(found)}"
            )
        extents.append(max(found, default=0))
    return list(accumulate(extents, initial=0))


def _assembled(op: str, blocks: Any, format: str | None, dtype: Any, is_array: bool = False) -> Any:
    is_nested = all(isinstance(row, list | tuple | np.ndarray) for row in blocks)
    if not is_nested or len({len(row) for row in blocks}) != 1:
        raise ValueError(f"{op}: blocks must be 2-D: rows of the same length")
    given = [x for row in blocks for x in row if x is not None]
    kind, device = coo_array if is_array else _kind(given), _device(op, given)
    if not given:
        return empty(kind, (0, 0), dtype, device).asformat(format)
    grid = [[None if x is None else _sparse(x, device) for x in row] for row in blocks]
    tops, lefts = _starts(op, grid, 0), _starts(op, list(zip(*grid, strict=True)), 1)
    shape = grid_of(checked_shape(op, (tops[-1], lefts[-1])))
    placed = [
        (block, top, left)
        for row, top in zip(grid, tops, strict=False)
        for block, left in zip(row, lefts, strict=False)
        if block is not None
    ]
    formats = {getattr(x, "format", "coo") for row in grid for x in row}
    if formats == {"csr"} and format in (None, "csr"):
        return _finished(_by_rows(kind, placed, shape), format, dtype)
    if formats == {"csc"} and format in (None, "csc"):
        flipped = sorted([(x.T, left, top) for x, top, left in placed], key=lambda x: x[1:])
        return _finished(_by_rows(kind, flipped, shape[::-1]).T, format, dtype)
    return _finished(kind._of(*_joined(placed, shape)[:2]), format, dtype)


def block_array(blocks: Any, *, format: str | None = None, dtype: Any = None) -> Any:
    """An array from rows of blocks, which are sparse, dense, or None for zeros.

    It is CSR or CSC if every block is, and else COO, unless `format` is given.
    """
    return _assembled("block_array", blocks, format, dtype, True)


def bmat(blocks: Any, format: str | None = None, dtype: Any = None) -> Any:
    """`block_array`, as a matrix unless a block is a sparse array."""
    return _assembled("bmat", blocks, format, dtype)


def hstack(blocks: Sequence[Any], format: str | None = None, dtype: Any = None) -> Any:
    """Blocks side by side."""
    return _assembled("hstack", [list(blocks)], format, dtype)


def vstack(blocks: Sequence[Any], format: str | None = None, dtype: Any = None) -> Any:
    """Blocks one below the other."""
    return _assembled("vstack", [[block] for block in blocks], format, dtype)


def _whole(op: str, dense: Any, device: Device) -> Sparse:
    """A dense block with its zeros, which spares a wait for their count."""
    x = xp.atleast_2d(
        as_array(op, dense.view(np.ndarray) if isinstance(dense, np.matrix) else dense, device)
    )
    shape, places = grid_of(checked_shape(op, x.shape)), ramp(x.size, device)
    width = max(shape[1], 1)
    entries = Coordinates(shape, places // width, places % width, Order.CANONICAL)
    return coo_array._of(x.reshape(-1), entries)


def block_diag(mats: Sequence[Any], format: str | None = None, dtype: Any = None) -> Any:
    """Blocks along the diagonal, as COO unless `format` is given."""
    op, given = "block_diag", list(mats)
    if not given:
        raise ValueError(f"{op}: needs at least one block")
    device, placed, top, left = _device(op, given), [], 0, 0
    for x in given:
        is_whole = isinstance(x, Array | np.ndarray)
        block = _whole(op, x, device) if is_whole else _sparse(x, device)
        placed.append((block, top, left))
        top, left = top + block._grid[0], left + block._grid[1]
    data, entries, order = _joined(placed, grid_of(checked_shape(op, (top, left))))
    entries.known_order = order
    return _finished(_kind(given)._of(data, entries), format, dtype)


def kron(A: Any, B: Any, format: str | None = None) -> Any:
    """The Kronecker product, as COO unless `format` is given. Its entries are made in order."""
    kind, device = _kind((A, B)), _device("kron", (A, B))
    left, right = _sparse(A, device), _sparse(B, device)
    (x, a), (y, b) = [each.tocsr()._lines().canonical() for each in (left, right)]
    shape = grid_of(checked_shape("kron", (a.shape[0] * b.shape[0], a.shape[1] * b.shape[1])))
    # A row of `a` gives a run of entries, within which each row of `b` gives a shorter run.
    rest = ramp(a.nnz * b.nnz, device)
    row_a = take(a.rows, rest // max(b.nnz, 1))
    start_a, length_a = take(a.indptr, row_a), take(a.lengths, row_a)
    rest = rest - start_a * b.nnz
    row_b = take(b.rows, rest // length_a)
    start_b, length_b = take(b.indptr, row_b), take(b.lengths, row_b)
    rest = rest - start_b * length_a
    in_a, in_b = start_a + rest // length_b, start_b + rest % length_b
    cols = take(a.indices, in_a) * b.shape[1] + take(b.indices, in_b)
    entries = Coordinates(shape, row_a * b.shape[0] + row_b, cols, Order.CANONICAL)
    ndim = max(left.ndim, right.ndim)
    return kind._of(take(x, in_a) * take(y, in_b), entries, ndim=ndim).asformat(format)


def kronsum(A: Any, B: Any, format: str | None = None) -> Any:
    """The Kronecker sum of square matrices, `kron(I, A) + kron(B, I)`."""
    kind, device = _kind((A, B)), _device("kronsum", (A, B))
    a, b = _sparse(A, device), _sparse(B, device)
    if any(x.ndim != 2 or x.shape[0] != x.shape[1] for x in (a, b)):
        raise ValueError(f"kronsum: needs square matrices, not shapes {a.shape} and {b.shape}")
    eye_a, eye_b = [
        kind._of(*kind._of(*identity_diagonals(x.shape, 0, x.dtype, device))._lines())
        for x in (a, b)
    ]
    return (kron(eye_b, a) + kron(b, eye_a)).asformat(format)


def _triangle(op: str, A: Any, k: int, format: str | None) -> Any:
    source = _sparse(A, _device(op, (A,)))
    data, entries = source._entries()
    offsets = entries.cols - entries.rows
    values, kept = entries_where(data, entries, offsets <= k if op == "tril" else offsets >= k)
    source._require_2d(op)
    return _kind((A,))._of(values.copy() if values is data else values, kept).asformat(format)


def tril(A: Any, k: int = 0, format: str | None = None) -> Any:
    """The entries on and below the diagonal `k`, as COO unless `format` is given."""
    return _triangle("tril", A, k, format)


def triu(A: Any, k: int = 0, format: str | None = None) -> Any:
    """The entries on and above the diagonal `k`, as COO unless `format` is given."""
    return _triangle("triu", A, k, format)


def find(A: Any) -> tuple[Array, Array, Array]:
    """The rows, the columns and the values of the elements that are not zero, in C order."""
    data, pattern = _sparse(A, _device("find", (A,)))._lines(False).canonical().without_zeros()
    return pattern.rows.copy(), pattern.indices.copy(), data.copy()
