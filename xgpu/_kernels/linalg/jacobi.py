"""Diagonalises square pages by two-sided Jacobi rotations: Hermitian ones, or any for the SVD.

The vectors are products of rotations, so they are orthonormal whatever the rank. Pages up to a
tile stay in workgroup memory for one dispatch. Larger ones go in rounds: blocks of half a tile
pair up, each pair's tile on the diagonal is swept, and products carry its rotations to the rest.
"""

import struct
from collections.abc import Hashable
from math import prod

import numpy as np

from xgpu._kernels.launch import Operand, atomics, ceil_div, launch, prepare, reads, writes
from xgpu._kernels.linalg.elimination import as_pages, element_types
from xgpu._kernels.map import full, reshape
from xgpu._kernels.view import View
from xgpu._runtime.dtypes import UINT32, real_dtype

# Random matrices take about 10 sweeps, and clusters in float64 up to about 35.
MAX_SWEEPS = 100
# A sweep with nothing to do is cheap, so several are queued for each readback.
_FIRST_SWEEPS = 8
_LATER_SWEEPS = 2
_ROW_THREADS = 64
# The workgroup memory that the kernels need for a tile of 32, in elements.
_LARGE_TILE_ELEMENTS = 3840


def tile_order(a: View) -> int:
    fits = _LARGE_TILE_ELEMENTS * a.dtype.itemsize <= a.gpu.info.max_workgroup_bytes
    return 32 if fits else 16


def diagonalize(a: View, *, hermitian: bool, vectors: bool) -> list[View]:
    """The values of (..., n, n) pages; with `vectors` also `u`, and `vh` unless `hermitian`.

    Eigenvalues ascend and come from the lower triangle; singular values descend. A page that is
    not finite gives NaN.
    """
    sides = (1 if hermitian else 2) if vectors else 0
    results = [View.empty(a.gpu, a.shape[:-1], real_dtype(a.dtype))]
    results += [View.empty(a.gpu, a.shape, a.dtype) for _ in range(sides)]
    if not a.size:
        return results
    pages, n, tile = prod(a.shape[:-2]), a.shape[-1], tile_order(a)
    source = as_pages(a)
    outputs = [reshape(result, (pages, result.size // pages)) for result in results]
    # A run of pages at a time keeps each operand within a binding or two.
    order = n if n <= tile else ceil_div(n, tile) * tile
    page_bytes = (1 if n <= tile else 1 + sides) * order**2 * a.dtype.itemsize
    run = max(1, a.gpu.pool.segment_bytes // page_bytes)
    for start in range(0, pages, run):
        part, *targets = (view.slice(0, start, start + run) for view in (source, *outputs))
        operands = dict(zip(("values", "u", "vh"), map(writes, targets), strict=False))
        (_in_workgroups if n <= tile else _in_rounds)(part, operands, hermitian)
    return results


def _constants(a: View, hermitian: bool) -> dict[str, Hashable]:
    return element_types(a.dtype) | {"hermitian": hermitian}


def _input_parameters(a: View) -> dict[str, int]:
    return dict(zip(("n", "a_page", "a_row", "a_column"), (a.shape[-1], *a.strides), strict=True))


def _in_workgroups(a: View, outputs: dict[str, Operand], hermitian: bool) -> None:
    pages, n, _ = a.shape
    threads, tables = tile_order(a) ** 2 // 4, ceil_div(n, 2)
    resident = threads // max(2, tables**2)
    launch(
        "linalg/jacobi/pages",
        _constants(a, hermitian) | {"sides": len(outputs) - 1},
        {"a": reads(a), **outputs},
        _input_parameters(a)
        | {"pages": pages, "tables": tables, "resident": resident, "max_sweeps": MAX_SWEEPS},
        groups=ceil_div(pages, resident),
        threads=threads,
        cost=a.nbytes * n * 20,
        trusted=True,
    )


def _in_rounds(a: View, outputs: dict[str, Operand], hermitian: bool) -> None:
    (pages, n, _), tile, layers = a.shape, tile_order(a), len(outputs)
    order = ceil_div(n, tile) * tile
    work = View.empty(a.gpu, (pages, layers, order, order), a.dtype)
    counters = full(a.gpu, (1 + pages,), 0, UINT32)
    progress, levels = counters.slice(0, 0, 1), counters.slice(0, 1, None)
    start = prepare(
        "linalg/jacobi/start",
        _constants(a, hermitian),
        {"a": reads(a), "work": writes(work), "levels": atomics(levels)},
        _input_parameters(a) | {"order": order, "layers": layers},
        scalars={"measuring": np.uint32()},
        groups=pages * order,
        threads=_ROW_THREADS,
        trusted=True,
    )
    for measuring in (True, False):
        start.run([a.storage, work.storage, levels.storage], struct.pack("I", measuring))
    _converge(work, progress, hermitian)
    launch(
        "linalg/jacobi/finish",
        _constants(a, hermitian) | {"sides": layers - 1},
        {"work": reads(work), "levels": reads(levels), **outputs},
        {"n": n, "order": order},
        groups=pages * n,
        threads=_ROW_THREADS,
        trusted=True,
    )


def _converge(work: View, progress: View, hermitian: bool) -> None:
    """Sweep until a sweep changes nothing. `progress` gets the number of the last one that did."""
    gpu, (pages, layers, order, _), tile = work.gpu, work.shape, tile_order(work)
    pairs, sides = order // tile, 1 if hermitian else 2
    factors = View.empty(gpu, (pages, pairs, sides, tile, tile), work.dtype)
    busy = View.empty(gpu, (pages, pairs), UINT32)
    constants = _constants(work, hermitian) | {"tile": tile, "sides": sides}
    parameters = {"order": order, "layers": layers, "pairs": pairs}
    numbers = {"sweep_number": np.uint32(), "turn_number": np.uint32()}
    pivot = prepare(
        "linalg/jacobi/pivot",
        constants,
        {
            "work": writes(work),
            "factors": writes(factors),
            "busy": writes(busy),
            "progress": atomics(progress),
        },
        parameters,
        scalars=numbers,
        groups=pages * pairs,
        threads=tile**2 // 4,
        cost=factors.nbytes * tile,
        trusted=True,
    )
    update = prepare(
        "linalg/jacobi/update",
        constants,
        {
            "work": writes(work, wide=True),
            "factors": reads(factors, wide=True),
            "busy": reads(busy),
        },
        parameters,
        scalars=numbers,
        groups=pages * layers * pairs**2,
        threads=tile**2 // 16,
        cost=4 * work.nbytes,
        trusted=True,
    )
    storages = [view.storage for view in (work, factors, busy, progress)]
    for sweep in range(1, MAX_SWEEPS + 1):
        for turn in range(2 * pairs - 1):
            packed = struct.pack("2I", sweep, turn)
            pivot.run(storages, packed)
            update.run(storages, packed)
        if sweep >= _FIRST_SWEEPS and sweep % _LATER_SWEEPS == 0:
            (last_busy,) = gpu.transfers.download(progress.storage, 0, 4).view(UINT32)
            if last_busy < sweep:
                return
    raise np.linalg.LinAlgError(f"the rotations did not converge in {MAX_SWEEPS} sweeps")
