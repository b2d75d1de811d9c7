"""Products of interleaved matrices: those whose batch axis is the faster in memory.

That is how a C-contiguous array lies when its matrix axes come first.
"""

from math import prod

import numpy as np

from xgpu._compiler.draft import THREADS
from xgpu._compiler.launch import launch, reads, writes
from xgpu._compiler.sweeps import copy
from xgpu._compiler.view import View, ceil_div, common_shape
from xgpu._engine.primitive import primitive
from xgpu._primitives.product import gemm
from xgpu._runtime.adapters import emulates
from xgpu._runtime.errors import Refused

# The neighbouring matrices that share a run of threads.
_LANES = 32
# A thread's tile has at most this many rows and columns.
_TILE = 4
# Larger matrices are faster if they are first made contiguous for the tiled kernel.
_MAX_SIDE = 48
_MAX_DEPTH = 1024
# Matrices of this many elements share cache lines, and so are read well in any layout.
_TINY_SIZE = 32


@primitive(np.matmul, blas=True, size=gemm.product_size)
def matmul(a: View, b: View) -> View:
    """`gemm.matmul`, with coalesced accesses also where the matrices are interleaved."""
    if emulates(a.target.info, a.dtype) or not (_is_interleaved(a) or _is_interleaved(b)):
        return gemm.matmul(a, b)
    batch = common_shape(a.shape[:-2], b.shape[:-2])
    (m, k), n = a.shape[-2:], b.shape[-1]
    many_and_small = prod(batch) >= _LANES // 2 and 0 < min(m, n) <= _MAX_SIDE and k <= _MAX_DEPTH
    if many_and_small and _coalesces(a) and _coalesces(b):
        try:
            return _product(a.broadcast_to((*batch, m, k)), b.broadcast_to((*batch, k, n)))
        except Refused:
            # The other kernels can work in parts, when the operands span too many buffers.
            pass
    if min(m, n) > 1:
        a, b = (_apart(view) if _is_interleaved(view) else view for view in (a, b))
    return gemm.matmul(a, b)


def _steps(view: View) -> list[int]:
    return [abs(s) if n > 1 else 0 for n, s in zip(view.shape, view.strides, strict=True)]


def _is_interleaved(view: View) -> bool:
    steps = _steps(view)
    within = min(filter(None, steps[-2:]), default=0)
    return any(0 < step < within for step in steps[:-2])


def _coalesces(view: View) -> bool:
    """Whether threads that take one element of neighbouring matrices read neighbouring memory."""
    one_matrix = not any(_steps(view)[:-2])
    return one_matrix or prod(view.shape[-2:]) <= _TINY_SIZE or _is_interleaved(view)


def _apart(view: View) -> View:
    """A copy with one matrix after another. A broadcast axis stays one."""
    extents = [n if s else min(n, 1) for n, s in zip(view.shape, view.strides, strict=True)]
    return copy(view.restride(extents, view.strides)).broadcast_to(view.shape)


def _product(a: View, b: View) -> View:
    batch, m, n = a.shape[:-2], a.shape[-2], b.shape[-1]
    out = View.empty(a.target, (m, n, *batch), a.dtype).move_axis(0, -1).move_axis(0, -1)
    tiles_down, tiles_across = ceil_div(m, _TILE), ceil_div(n, _TILE)
    matrices, tiles = prod(batch), tiles_down * tiles_across
    constants, parameters = gemm.product_interface(a, b, out, None)
    tile = {"rows": ceil_div(m, tiles_down), "columns": ceil_div(n, tiles_across)}
    launch(
        "product/interleaved",
        {**constants, **tile, "lanes": _LANES, "wide_out": False},
        {"a": reads(a), "b": reads(b), "out": writes(out)},
        parameters | {"batch": matrices, "tiles": tiles, "tiles_across": tiles_across},
        groups=ceil_div(ceil_div(matrices, _LANES) * tiles, THREADS // _LANES),
        cost=a.nbytes + b.nbytes + out.nbytes + out.nbytes * a.shape[-1] // 8,
        trusted=True,
    )
    return out
