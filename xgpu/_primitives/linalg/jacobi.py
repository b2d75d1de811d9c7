"""Diagonalises square matrices by two-sided Jacobi rotations: Hermitian ones, or any for the SVD.

The vectors are products of rotations, so they are orthonormal whatever the rank. There are three
regimes. Matrices up to a tile share a workgroup, with their vectors. A larger one that still fits
has a workgroup to itself, and its vectors are made afterwards from the history of its rotations.
The rest of the SVD's go in rounds: blocks of half a tile pair up, each pair's tile on the diagonal
is swept, and products carry its rotations to the other tiles.
"""

from collections.abc import Sequence
from math import isqrt

import numpy as np

from xgpu._compiler.draft import THREADS, Access
from xgpu._compiler.expression import Scalar
from xgpu._compiler.launch import atomics, reads, writes
from xgpu._compiler.sweeps import full
from xgpu._compiler.view import View, ceil_div
from xgpu._engine.composites import read_item
from xgpu._engine.primitive import primitive
from xgpu._primitives.linalg.batches import as_batch, in_parts, launch_linalg, stride_parameters
from xgpu._runtime.adapters import compiles_slowly
from xgpu._runtime.dtypes import UINT32, Shape, real_dtype

# Random matrices take about 10 sweeps. The slowest, graded over all of float64's digits, take 26
# at order 100 and 40 at order 1,024; rounds are allowed twice this many.
MAX_SWEEPS = 50
_MAX_HISTORY_BYTES = 64 << 20
# A sweep with nothing to do is cheap, so several are queued for each readback.
_FIRST_SWEEPS = 8
_LATER_SWEEPS = 2
_ROW_THREADS = 64
# The workgroup memory that the kernels need for a tile of 32, in elements.
_LARGE_TILE_ELEMENTS = 3840


def _workgroup_bytes(a: View) -> int:
    """FXC's time grows with the arrays in workgroup memory."""
    info = a.target.info
    return 12 << 10 if compiles_slowly(info, a.dtype) else info.max_workgroup_bytes


def tile_order(a: View) -> int:
    return 32 if _LARGE_TILE_ELEMENTS * a.dtype.itemsize <= _workgroup_bytes(a) else 16


def largest_whole_order(a: View, hermitian: bool) -> int:
    """The even order of the largest matrix that fits a workgroup beside a turn's rotations."""
    elements = min(_workgroup_bytes(a), 48 << 10) // a.dtype.itemsize
    return (isqrt(elements * (2 if hermitian else 1)) - 2) & -2


def _sides(hermitian: bool, vectors: bool) -> int:
    return (1 if hermitian else 2) if vectors else 0


def fits_workgroups(a: View, *, hermitian: bool, vectors: bool) -> bool:
    """Whether the matrices are diagonalised without rounds, as Hermitian ones must be."""
    if a.shape[-1] <= tile_order(a) or not a.size:
        return True
    history_bytes = a.nbytes * MAX_SWEEPS * _sides(hermitian, vectors)
    return a.shape[-1] <= largest_whole_order(a, hermitian) and history_bytes <= _MAX_HISTORY_BYTES


def diagonalize(a: View, *, hermitian: bool, vectors: bool) -> tuple[View, ...]:
    """The values of (..., n, n) matrices; with `vectors` also `u`, and `vh` unless `hermitian`.

    Eigenvalues ascend and come from the lower triangle; singular values descend. A matrix that is
    not finite gives NaN.
    """
    sides = _sides(hermitian, vectors)
    if a.shape[-1] <= tile_order(a) or not a.size:
        return in_parts(lambda part: _in_workgroups(part, hermitian, sides), a)
    if fits_workgroups(a, hermitian=hermitian, vectors=vectors):
        return in_parts(lambda part: _whole(part, hermitian, sides), a)
    assert not hermitian

    def in_rounds(part: View) -> tuple[View, ...]:
        work, counters = _start(part, sides)
        _converge(work, counters)
        return _finish(work, counters.slice(0, 1, None), part.shape, hermitian, sides)

    return in_parts(
        in_rounds, a, growth=ceil_div((1 + sides) * _padded_order(a) ** 2, a.shape[-1] ** 2)
    )


def _padded_order(a: View) -> int:
    return ceil_div(a.shape[-1], tile_order(a)) * tile_order(a)


def _new_results(like: View, shape: Shape, sides: int) -> tuple[View, ...]:
    values = View.empty(like.target, shape[:-1], real_dtype(like.dtype))
    return values, *[View.empty(like.target, shape, like.dtype) for _ in range(sides)]


def _input_parameters(a: View) -> dict[str, int]:
    return {"n": a.shape[-1]} | stride_parameters("a", a)


def _output_operands(outputs: Sequence[View]) -> dict[str, Access]:
    return dict(zip(("values", "u", "vh"), map(writes, outputs), strict=False))


@primitive()
def _in_workgroups(a: View, hermitian: bool, sides: int) -> tuple[View, ...]:
    n, results = a.shape[-1], _new_results(a, a.shape, sides)
    threads, tables = tile_order(a) ** 2 // 4, ceil_div(n, 2)
    resident = threads // max(2, tables**2)
    if a.size:
        part = as_batch(a)
        batch = part.shape[0]
        launch_linalg(
            "jacobi/small",
            a.dtype,
            {"hermitian": hermitian, "sides": sides},
            {"a": reads(part), **_output_operands(results)},
            _input_parameters(part)
            | {"batch": batch, "tables": tables, "resident": resident, "max_sweeps": MAX_SWEEPS},
            groups=ceil_div(batch, resident),
            threads=threads,
            cost=part.nbytes * n * 20,
        )
    return results


@primitive()
def _whole(given: View, hermitian: bool, sides: int) -> tuple[View, ...]:
    a = as_batch(given)
    (batch, n, _), target = a.shape, a.target
    tables = ceil_div(n, 2)
    order, max_turns = 2 * tables, MAX_SWEEPS * (2 * tables - 1)
    work = View.empty(target, (batch, 1 + sides, order, order), a.dtype)
    # The matrices' levels, then how many turns each took.
    counters = View.empty(target, (2 * batch,), UINT32)
    operands = {"a": reads(a), "work": writes(work), "counters": writes(counters)}
    if sides:
        history = View.empty(target, (batch, sides, max_turns, tables, 2), a.dtype)
        operands["history"] = writes(history)
    sizes = {"batch": batch, "order": order, "tables": tables, "max_turns": max_turns}
    launch_linalg(
        "jacobi/whole",
        a.dtype,
        {"hermitian": hermitian, "sides": sides, "largest": largest_whole_order(a, hermitian)},
        operands,
        _input_parameters(a) | sizes | {"max_sweeps": MAX_SWEEPS},
        groups=batch,
        threads=min(1024, target.info.max_workgroup_invocations),
        cost=a.nbytes * n * 20,
    )
    if sides:
        width = THREADS // tables
        strips = ceil_div(order, width)
        launch_linalg(
            "jacobi/vectors",
            a.dtype,
            {"hermitian": hermitian},
            {"history": reads(history), "counters": reads(counters), "work": writes(work)},
            sizes | {"sides": sides, "width": width, "strips": strips},
            groups=batch * sides * strips,
            cost=a.nbytes * n * 20,
        )
    return _finish(work, counters, given.shape, hermitian, sides)


@primitive()
def _start(a: View, sides: int) -> tuple[View, View]:
    """The workspace, and the counters: the last sweep that rotated, then each matrix's level."""
    a = as_batch(a)
    batch, order = a.shape[0], _padded_order(a)
    work = View.empty(a.target, (batch, 1 + sides, order, order), a.dtype)
    counters = full(a.target, (1 + batch,), 0, UINT32)
    for measuring in (1, 0):
        launch_linalg(
            "jacobi/start",
            a.dtype,
            {"hermitian": False},
            {"a": reads(a), "work": writes(work), "levels": atomics(counters.slice(0, 1, None))},
            _input_parameters(a) | {"order": order, "layers": 1 + sides, "measuring": measuring},
            groups=batch * order,
            threads=_ROW_THREADS,
        )
    return work, counters


@primitive()
def _finish(
    work: View, levels: View, shape: Shape, hermitian: bool, sides: int
) -> tuple[View, ...]:
    batch, n, outputs = work.shape[0], shape[-1], _new_results(work, shape, sides)
    launch_linalg(
        "jacobi/finish",
        work.dtype,
        {"hermitian": hermitian, "sides": sides},
        {"work": reads(work), "levels": reads(levels), **_output_operands(outputs)},
        {"n": n, "order": work.shape[-1]},
        groups=batch * n,
        threads=_ROW_THREADS,
    )
    return outputs


@primitive(writes=2)
def _sweep(work: View, progress: View, number: Scalar) -> None:
    """Rotate every pair once. If that changes anything, `progress` gets the sweep's number."""
    target, (batch, layers, order, _), tile = work.target, work.shape, tile_order(work)
    pairs, sides = order // tile, 2
    factors = View.empty(target, (batch, pairs, sides, tile, tile), work.dtype)
    busy = View.empty(target, (batch, pairs), UINT32)
    constants = {"hermitian": False, "tile": tile, "sides": sides}
    parameters = {"order": order, "layers": layers, "pairs": pairs}
    pivoting = {"work": writes(work), "factors": writes(factors), "busy": writes(busy)}
    pivoting["progress"] = atomics(progress)
    updating = {"work": writes(work, wide=True), "factors": reads(factors, wide=True)}
    updating["busy"] = reads(busy)
    phases = [
        ("jacobi/pivot", pivoting, pairs, tile**2 // 4, factors.nbytes * tile),
        ("jacobi/update", updating, layers * pairs**2, tile**2 // 16, 4 * work.nbytes),
    ]
    for turn in range(2 * pairs - 1):
        for name, operands, groups, threads, cost in phases:
            launch_linalg(
                name,
                work.dtype,
                constants,
                operands,
                parameters,
                scalars={"sweep_number": number, "turn_number": np.uint32(turn)},
                groups=batch * groups,
                threads=threads,
                cost=cost,
            )


def _converge(work: View, progress: View) -> None:
    for sweep in range(1, 2 * MAX_SWEEPS + 1):
        _sweep(work, progress, np.uint32(sweep))
        checks = sweep >= _FIRST_SWEEPS and sweep % _LATER_SWEEPS == 0
        if checks and read_item(progress.select(0, 0)) < sweep:
            return
    raise np.linalg.LinAlgError(f"svd: the rotations did not converge in {sweep} sweeps")
