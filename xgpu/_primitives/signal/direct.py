"""Convolution term by term: along one axis with a change of rate, and over any number of axes."""

from collections.abc import Iterator
from functools import partial
from math import prod

import numpy as np

from xgpu._compiler.draft import THREADS
from xgpu._compiler.launch import launch, reads, writes
from xgpu._compiler.sweeps import contiguous, reshape
from xgpu._compiler.view import View, ceil_div
from xgpu._engine.primitive import primitive
from xgpu._engine.tensors import Layout
from xgpu._runtime.dtypes import NAMES, NDArray, Shape
from xgpu._runtime.errors import Refusal, Refused

# The products that a thread sums in one call, which keeps its loops within their limit.
_MAX_TERMS = 1 << 14
# So many products take the host as long as one element of a plain call.
_PRODUCTS_PER_ELEMENT = 32
_RUN = 4


def _host_polyphase(
    x: NDArray, h: NDArray, axis: int, up: int, down: int, skip: int, count: int
) -> NDArray:
    from scipy import signal

    whole = np.moveaxis(signal.upfirdn(h, x, up, down, axis), axis, -1)[..., skip : skip + count]
    out = np.zeros((*x.shape[:axis], count, *x.shape[axis + 1 :]), x.dtype)
    np.moveaxis(out, axis, -1)[..., : whole.shape[-1]] = whole
    return out


def _polyphase_size(
    x: Layout, h: Layout, axis: int, up: int, down: int, skip: int, count: int
) -> float:
    outputs = x.size // x.shape[axis] * count
    return max(x.size, outputs, outputs * h.size // up // _PRODUCTS_PER_ELEMENT)


@primitive(_host_polyphase, size=_polyphase_size)
def polyphase(x: View, h: View, axis: int, up: int, down: int, skip: int, count: int) -> View:
    """`count` outputs of `upfirdn`, from number `skip`. Those past its end are zero."""
    if max(up * down, (skip + count) * down // up + 1) >= 1 << 32:
        raise Refused(Refusal.TOO_LARGE, f"positions at a rate of {up}/{down} exceed 32 bits")
    outer, inner = prod(x.shape[:axis]), prod(x.shape[axis + 1 :])
    lines, h = reshape(x, (outer, x.shape[axis], inner)), contiguous(h)
    out = View.empty(x.target, (*x.shape[:axis], count, *x.shape[axis + 1 :]), x.dtype)
    terms, done = ceil_div(h.size, up), 0
    while done < terms:
        launch(
            "signal/polyphase",
            {"T": NAMES[x.dtype], "continues": done > 0},
            {"x": reads(lines), "h": reads(h), "out": writes(out)},
            {
                "items": out.size,
                "inner": inner,
                "length": x.shape[axis],
                "x_strides": lines.strides,
                "taps": h.size,
                "up": up,
                "down": down,
                "skip": skip,
                "count": count,
                "done": done,
                "most": _MAX_TERMS,
            },
            groups=ceil_div(out.size, THREADS),
            cost=x.nbytes + out.nbytes * (1 + min(terms, _MAX_TERMS) // 4),
            trusted=True,
        )
        done += _MAX_TERMS
    return out


def _pieces(taps: View, leads: Shape) -> Iterator[tuple[View, Shape]]:
    """The taps in boxes that a thread can sum, each with its own leads."""
    if taps.size <= _MAX_TERMS:
        yield taps, leads
        return
    axis = taps.shape.index(max(taps.shape))
    half = taps.shape[axis] // 2
    yield from _pieces(taps.slice(axis, 0, half), leads)
    later = (*leads[:axis], leads[axis] - half, *leads[axis + 1 :])
    yield from _pieces(taps.slice(axis, half, None), later)


def _host_correlated(x: NDArray, taps: NDArray, leads: Shape, counts: Shape) -> NDArray:
    from scipy import signal

    # The routine for matrices takes a sixth of the time of the general one.
    is_planar = x.ndim == 2 and x.dtype.kind != "b"
    convolve = signal.convolve2d if is_planar else partial(signal.convolve, method="direct")
    ranges = list(zip(x.shape, taps.shape, leads, counts, strict=True))
    if all(lead == 0 and count == n - m + 1 for n, m, lead, count in ranges):
        return np.array(convolve(x, np.flip(taps), "valid"), order="C")
    kept = tuple([slice(m - 1 - lead, m - 1 - lead + count) for _, m, lead, count in ranges])
    return np.array(convolve(x, np.flip(taps), "full")[kept], order="C")


def _correlated_size(x: Layout, taps: Layout, leads: Shape, counts: Shape) -> float:
    return max(x.size, prod(counts), prod(counts) * taps.size // _PRODUCTS_PER_ELEMENT)


@primitive(_host_correlated, size=_correlated_size)
def correlated(x: View, taps: View, leads: Shape, counts: Shape) -> View:
    """Element `i` of shape `counts` is the sum over `k` of `x[i + k - leads] * taps[k]`.

    Terms outside `x` are left out. The result is a part of the full correlation.
    """
    out = View.empty(x.target, counts, x.dtype)
    # Runs along an early axis leave neighbouring threads with neighbouring samples.
    long_axes = [a for a in range(x.ndim) if min(taps.shape[a], counts[a]) > 1]
    along = long_axes[0] if long_axes else x.ndim - 1
    grid = [ceil_div(n, _RUN) if a == along else n for a, n in enumerate(counts)]
    for number, (piece, own_leads) in enumerate(_pieces(taps, leads)):
        launch(
            "signal/correlation",
            {
                "T": NAMES[x.dtype],
                "rank": x.ndim,
                "along": along,
                "length": _RUN,
                "continues": number > 0,
            },
            {"x": reads(x), "taps": reads(piece), "out": writes(out)},
            {
                "items": prod(grid),
                "grid": grid,
                "count": counts[along],
                "rows": piece.size // piece.shape[along],
                "leads": own_leads,
                "x_shape": x.shape,
                "x_strides": x.strides,
                "taps_shape": piece.shape,
                "taps_strides": piece.strides,
                "out_strides": out.strides,
            },
            groups=ceil_div(prod(grid), THREADS),
            cost=x.nbytes + out.nbytes * (1 + piece.size // 8),
            trusted=True,
        )
    return out
