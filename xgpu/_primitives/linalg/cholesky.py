"""The Cholesky factorisation. It finds upper factors: a lower one is that of the transpose."""

import numpy as np

from xgpu._compiler.expression import Position, call, compare
from xgpu._compiler.launch import reads, writes
from xgpu._compiler.sweeps import assign, reshape, stored
from xgpu._compiler.view import View, ceil_div, next_power_of_two
from xgpu._primitives.linalg.batches import (
    as_batch,
    block,
    launch_linalg,
    stride_parameters,
    workspace,
)
from xgpu._primitives.linalg.tiny import is_tiny, tiny_cholesky
from xgpu._primitives.product.gemm import gemm
from xgpu._runtime.adapters import compiles_slowly

# Panels update only their own block of rows; the rest is updated once for each block.
BLOCK = 256
# A thread holds a column of a panel in this many bytes of registers.
PANEL_BYTES = 256
PANEL_THREADS = 128
# FXC takes about 3 s on a wider panel.
_MAX_FXC_PANEL_BYTES = 128


def cholesky(failed: View, a: View, *, upper: bool) -> View:
    """The factor of each matrix, from the same triangle of the matrix."""
    target, n = a.target, a.shape[-1]
    if is_tiny(a) or 0 in a.shape:
        out = View.empty(target, a.shape, a.dtype)
        tiny_cholesky(a, out, failed, upper=upper)
        return out

    batch = as_batch(a if upper else a.mT)
    factor = workspace(target, batch.shape, a.dtype)
    width = min(PANEL_BYTES // a.dtype.itemsize, next_power_of_two(n))
    if compiles_slowly(target.info, a.dtype):
        width = min(width, _MAX_FXC_PANEL_BYTES // a.dtype.itemsize)
    if n <= width:
        _factor_panel(batch, factor, width, failed)
    else:
        _blocked(batch, factor, width, failed)
    factor = factor if upper else factor.mT
    kept = compare("greater_equal" if upper else "less_equal", Position((-1, 1)), np.int32(0))
    out = stored(target, call("where", kept, factor, a.dtype.type(0)), factor.shape)
    return reshape(out, a.shape)


def _blocked(a: View, factor: View, width: int, failed: View) -> None:
    n = a.shape[-1]
    work = workspace(a.target, a.shape, a.dtype)
    assign(work, a)

    def update(done: tuple[int, int], end: int) -> None:
        """Take the factor's rows `done` out of the rows that follow them, up to `end`."""
        rows, columns = (done[1], end), (done[1], n)
        if done[1] < end:
            left = block(factor, done, rows)
            if a.dtype.kind == "c":
                left = stored(a.target, call("conj", left), left.shape)
            right = block(factor, done, columns)
            gemm(left.mT, right, block(work, rows, columns), -1, upper=True)

    for first in range(0, n, BLOCK):
        last = min(n, first + BLOCK)
        for start in range(first, last, width):
            own, columns = (start, min(last, start + width)), (start, n)
            _factor_panel(block(work, own, columns), block(factor, own, columns), width, failed)
            update(own, last)
        update((first, last), n)


def _factor_panel(a: View, out: View, width: int, failed: View) -> None:
    batch, rows, columns = a.shape
    lanes = width if columns <= width else PANEL_THREADS
    shares = 1 if columns <= width else ceil_div(columns - width, lanes - width)
    sizes = {"batch": batch, "rows": rows, "columns": columns, "lanes": lanes, "shares": shares}
    launch_linalg(
        "cholesky_panel",
        a.dtype,
        {"width": width},
        {"a": reads(a), "out": writes(out)},
        sizes
        | stride_parameters("a", a)
        | {"out_batch": out.strides[0], "out_row": out.strides[1]},
        failed,
        groups=ceil_div(batch * shares, PANEL_THREADS // lanes),
        threads=PANEL_THREADS,
        cost=a.nbytes * rows // 4,
    )
