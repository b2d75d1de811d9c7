"""Searches outwards from the peaks of a signal, and among their neighbours."""

import warnings

import numpy as np

from xgpu._compiler.draft import THREADS, Access
from xgpu._compiler.launch import atomics, launch, reads, writes
from xgpu._compiler.sweeps import assign, contiguous, copy
from xgpu._compiler.view import View, ceil_div
from xgpu._engine.primitive import primitive
from xgpu._primitives.reduce.folds import reduce
from xgpu._runtime.dtypes import INT32, NAMES, NDArray
from xgpu._runtime.errors import Refusal, Refused

UNDECIDED, KEPT, REMOVED = range(3)

_BLOCK_BITS = 4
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


def _walk(phase: str, x: View, peaks: View, limits: View, **others: Access) -> View:
    out = View.empty(x.target, limits.shape, INT32)
    given = {"x": x, "lows": _extremes(x, "minimum"), "peaks": peaks, "limits": limits}
    launch(
        "signal/walk",
        {"T": NAMES[x.dtype], "phase": phase, "bits": _BLOCK_BITS},
        {name: reads(contiguous(view)) for name, view in given.items()}
        | {"out": writes(out), **others},
        {"length": x.size, "peaks": peaks.size},
        groups=ceil_div(out.size, THREADS),
        cost=1024 * out.size,
    )
    return out


def _host_bases(x: NDArray, peaks: NDArray, limits: NDArray, reach: int) -> NDArray:
    from scipy import signal

    with warnings.catch_warnings(action="ignore"):
        _, left, right = signal.peak_prominences(x, peaks, 2 * reach + 1)
    return np.array([left, right], INT32)


@primitive(_host_bases)
def bases(x: View, peaks: View, limits: View, reach: int) -> View:
    """The lowest point on each side of each peak, before a higher sample.

    `limits` and the result are (2, peaks), left and then right. Limits are `reach` from their
    peaks, or the ends of `x`. Positions are int32.
    """
    x = contiguous(x)
    return _walk("bases", x, peaks, limits, highs=reads(_extremes(x, "maximum")))


def _host_crossings(x: NDArray, peaks: NDArray, limits: NDArray, levels: NDArray) -> NDArray:
    out = np.empty_like(limits)
    for i, (peak, left, right, level) in enumerate(zip(peaks, *limits, levels, strict=True)):
        out[0, i] = peak - np.argmin(np.append(x[peak:left:-1] > level, False))
        out[1, i] = peak + np.argmin(np.append(x[peak:right] > level, False))
    return out


@primitive(_host_crossings)
def crossings(x: View, peaks: View, limits: View, levels: View) -> View:
    """The first point on each side of each peak that is not above its level, or else the limit."""
    return _walk("crossings", contiguous(x), peaks, limits, levels=reads(contiguous(levels)))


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
