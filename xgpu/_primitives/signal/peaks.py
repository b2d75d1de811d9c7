"""Searches outwards from the peaks of a signal, and among their neighbours."""

import warnings

import numpy as np

from xgpu._compiler.draft import THREADS, Access
from xgpu._compiler.launch import atomics, launch, reads, writes
from xgpu._compiler.sweeps import assign, contiguous, copy
from xgpu._compiler.view import View, ceil_div
from xgpu._engine.primitive import primitive
from xgpu._primitives.reduce.folds import reduce
from xgpu._runtime.dtypes import NAMES, DType, NDArray
from xgpu._runtime.errors import Refusal, Refused

UNDECIDED, KEPT, REMOVED = range(3)

_BLOCK_BITS = 4
# So many steps from a peak go sample by sample, and need no table of extremes.
_NEAR = 48
_ROUNDS = 4
# A thread begins no other peak after so many steps, and one peak takes at most its neighbours.
_BUDGET = 1024
_MAX_NEIGHBOURS = 56_000


def _extremes(x: View, operation: str) -> View:
    """Of the whole blocks of each level, one level after another."""
    block, counts = 1 << _BLOCK_BITS, [x.size >> _BLOCK_BITS]
    while counts[-1] >= block:
        counts.append(counts[-1] >> _BLOCK_BITS)
    table, start = View.empty(x.target, (sum(counts) + 1,), x.dtype), 0
    for count in counts:
        if count > 0:
            blocks = x.restride((count, block), (block, 1))
            x = contiguous(reduce(x.target, operation, blocks, blocks.shape, (1,)))
            assign(table.slice(0, start, start + count), x)
            start += count
    return table


def _walk(phase: str, x: View, peaks: View, reach: int, out: View, **others: Access) -> None:
    x, is_far = contiguous(x), bool(reach > _NEAR)
    if is_far:
        others["lows"] = reads(_extremes(x, "minimum"))
        if phase == "bases":
            others["highs"] = reads(_extremes(x, "maximum"))
    types = {"T": NAMES[x.dtype], "I": NAMES[peaks.dtype], "D": NAMES[out.dtype]}
    launch(
        "signal/walk",
        types | {"phase": phase, "bits": _BLOCK_BITS, "near": _NEAR, "is_far": is_far},
        {"x": reads(x), "peaks": reads(contiguous(peaks)), "out": writes(out), **others},
        {"length": x.size, "peaks": peaks.size, "reach": reach},
        groups=ceil_div(peaks.size, THREADS),
        cost=2048 * peaks.size,
    )


def _host_prominences(x: NDArray, peaks: NDArray, reach: int, dtype: DType) -> tuple[NDArray, ...]:
    from scipy import signal

    places = np.where((peaks >= 0) & (peaks < x.size), peaks, 0)
    with warnings.catch_warnings(action="ignore"):
        heights, *bases = signal.peak_prominences(x, places, 2 * reach + 1)
    return np.where(places == peaks, heights, 0).astype(dtype), np.array(bases, peaks.dtype)


@primitive(_host_prominences)
def prominences_of(x: View, peaks: View, reach: int, dtype: DType) -> tuple[View, View]:
    """The prominence of each peak, which is 0 if it is outside `x`, and the bases as two rows.

    A base is the lowest point on one side, within `reach` and before a higher sample.
    """
    out = View.empty(x.target, peaks.shape, dtype)
    bases = View.empty(x.target, (2, peaks.size), peaks.dtype)
    _walk("bases", x, peaks, reach, out, bases=writes(bases))
    return out, bases


def _host_widths(
    x: NDArray, peaks: NDArray, drops: NDArray, left: NDArray, right: NDArray, reach: int
) -> NDArray:
    from scipy import signal

    measures = drops.astype(float), left.astype(np.intp), right.astype(np.intp)
    with warnings.catch_warnings(action="ignore"):
        return np.array(signal.peak_widths(x, peaks, 1.0, measures), drops.dtype)


@primitive(_host_widths)
def widths_of(x: View, peaks: View, drops: View, left: View, right: View, reach: int) -> View:
    """Four rows: the width at a level that is `drops` below each peak, that, and its crossings.

    These lie between the bases, which have the dtype of `peaks` and are within `reach` of them.
    """
    out = View.empty(x.target, (4, peaks.size), drops.dtype)
    given = {"drops": drops, "left": left, "right": right}
    _walk("crossings", x, peaks, reach, out, **{k: reads(contiguous(v)) for k, v in given.items()})
    return out


def _host_thinned(states: NDArray, positions: NDArray, heights: NDArray, distance: int) -> NDArray:
    states, positions = np.full_like(states, UNDECIDED), positions.astype(np.int64)
    firsts = np.searchsorted(positions, positions - distance, "right")
    ends = np.searchsorted(positions, positions + distance)
    for peak in np.argsort(heights, kind="stable")[::-1]:
        if states[peak] == UNDECIDED:
            states[firsts[peak] : ends[peak]] = REMOVED
            states[peak] = KEPT
    return states


@primitive(_host_thinned)
def thinned(states: View, positions: View, heights: View, distance: int) -> View:
    """The uint32 states of peaks, with more of them decided.

    A peak is removed if a higher one that is kept is nearer than `distance`. Of equal peaks, the
    later counts as higher.
    """
    if min(distance // 2, states.size) > _MAX_NEIGHBOURS:
        raise Refused(Refusal.TOO_LARGE, f"a distance of {distance:,} may span too many peaks")
    states = copy(states)
    given = {"positions": reads(contiguous(positions)), "heights": reads(contiguous(heights))}
    for _ in range(_ROUNDS):
        launch(
            "signal/thinning",
            {"T": NAMES[heights.dtype], "budget": _BUDGET},
            given | {"states": atomics(states)},
            {"peaks": states.size, "distance": distance},
            groups=ceil_div(states.size, THREADS),
            cost=256 * states.size,
        )
    return states
