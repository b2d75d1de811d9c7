"""The element of a given rank in each window."""

from functools import lru_cache
from typing import Any

import numpy as np

from xgpu._compiler.expression import Scalar
from xgpu._compiler.view import View, next_power_of_two
from xgpu._engine.primitive import primitive
from xgpu._primitives.window.geometry import (
    MAX_ITERATIONS,
    Window,
    launch_windows,
    narrowed,
    windowed_by_scipy,
    word_dtype,
)
from xgpu._runtime.adapters import compiles_slowly
from xgpu._runtime.dtypes import UINT32, UINT64, NDArray, Shape
from xgpu._runtime.errors import Refusal, Refused

# The words that a thread holds in registers, and the same where long kernels compile slowly.
_MAX_HELD, MAX_HELD_BRIEFLY = 128, 27


def _merges(wires: range) -> list[tuple[int, int]]:
    """Batcher's odd-even merge of the two sorted halves of some wires."""
    if len(wires) == 2:
        return [(wires[0], wires[1])]
    neighbours = zip(wires[1:-1:2], wires[2::2], strict=True)
    return [*_merges(wires[::2]), *_merges(wires[1::2]), *neighbours]


def _sorts(wires: range) -> list[tuple[int, int]]:
    half = len(wires) // 2
    return [*_sorts(wires[:half]), *_sorts(wires[half:]), *_merges(wires)] if half else []


@lru_cache(maxsize=64)
def _exchanges(count: int, rank: int) -> tuple[tuple[int, int], ...]:
    """Those of a sorting network on which one of its outputs depends."""
    needed, kept = {rank}, []
    for a, b in reversed(_sorts(range(next_power_of_two(count)))):
        if b < count and (a in needed or b in needed):
            needed |= {a, b}
            kept.append((a, b))
    return tuple(reversed(kept))


def _by_digits(
    x: View, mask: View | None, cval: Scalar, mode: str, window: Window, rank: int
) -> View:
    steps = window.rows * (window.columns + 3) + 2
    if steps > MAX_ITERATIONS:
        taps = window.rows * window.columns
        raise Refused(Refusal.TOO_LARGE, f"a window of {taps:,} elements is too large to rank")
    whole = {"rows": (0, window.rows), "columns": (0, window.columns)}
    tables = {} if mask is None else {"mask": mask}
    keys, bits = UINT64 if x.dtype.itemsize == 8 else UINT32, 2 * (MAX_ITERATIONS // steps)
    for end in range(8 * x.dtype.itemsize, 0, -bits):
        start = max(0, end - bits)
        out = View.empty(x.target, x.shape, keys if start else word_dtype(x.dtype))
        stage = {"resumes": "earlier" in tables, "ends": not start, "has_holes": mask is not None}
        launch_windows(
            "select",
            x,
            cval,
            mode,
            out,
            {**window.constants, **stage},
            tables,
            {**window.parameters, **whole, "bits": (start, end), "wanted": rank},
            taps=steps * (end - start) // 2,
        )
        tables = {**tables, "earlier": out}
    return out


def host_ranked(
    x: NDArray, mask: NDArray, cval: Any, mode: str, footprint: bytes, leads: Shape, rank: int
) -> NDArray:
    shape = x.shape
    if x.ndim == 0 or (x.ndim == 1 and (mask.size > x.size or not mask.all())):
        # SciPy's method for one axis misses a footprint's holes, and errs if it is the longer.
        x, mask, leads = x[None], mask[None], (0, *leads)
    window = mode, mask.shape, leads
    return windowed_by_scipy(
        "rank_filter", x, x.dtype, cval, *window, rank=rank, footprint=mask
    ).reshape(shape)


@primitive(host_ranked)
def ranked(
    x: View, mask: View, cval: Scalar, mode: str, footprint: bytes, leads: Shape, rank: int
) -> View:
    """`mask` is the footprint as contiguous int32, and `footprint` is the same as bools.

    NaN comes last, but a minimum of at most `MAX_HELD_BRIEFLY` is NaN if one is. A minimum or a
    maximum of more is for `extreme_by_chords`.
    """
    window = Window(x.shape, mask.shape, leads)
    places = np.argwhere(np.frombuffer(footprint, bool).reshape(window.taps))
    count = len(places)
    operation = "minimum" if rank == 0 else "maximum" if rank == count - 1 else ""
    is_brief = compiles_slowly(x.target.info, x.dtype)
    if count <= (MAX_HELD_BRIEFLY if is_brief else _MAX_HELD // max(1, x.dtype.itemsize // 4)):
        out = View.empty(x.target, x.shape, x.dtype)
        constants = {
            **window.constants,
            "offsets": tuple(map(tuple, places[:, window.windowed].tolist())),
            "operation": operation,
            "exchanges": () if operation else _exchanges(count, int(rank)),
            "wanted": int(rank),
        }
        launch_windows("unrolled", x, cval, mode, out, constants, {}, window.parameters, taps=count)
    else:
        out = _by_digits(x, mask if count < mask.size else None, cval, mode, window, rank)
    return narrowed(out, x.dtype)
