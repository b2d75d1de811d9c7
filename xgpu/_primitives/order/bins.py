"""Counts and weighted sums by bin. Each element of `x` is known to be a bin's number."""

from xgpu._compiler.expression import Gather, Position, cast
from xgpu._compiler.launch import THREADS, atomics, ceil_div, launch, reads, writes
from xgpu._compiler.map import contiguous, copy, evaluate, full, reshape
from xgpu._compiler.reduce import reduce
from xgpu._compiler.view import View
from xgpu._primitives.order.search import searchsorted
from xgpu._primitives.order.sort import sort_with_indices
from xgpu._runtime.dtypes import INT32, INT64, NAMES, UINT32

_LOCAL_BINS = 4096
_BLOCK_SIZE = 32 * 4 * THREADS
# Each level of block sums is this many times shorter than the one below.
_FAN = 32


def count_bins(x: View, bins: int) -> View:
    counts = full(x.gpu, (bins,), 0, UINT32)
    launch(
        "order/tally",
        {"T": NAMES[x.dtype], "local_bins": _LOCAL_BINS if bins <= _LOCAL_BINS else 0},
        {"x": reads(contiguous(x), wide=True), "counts": atomics(counts)},
        {"size": x.size, "bins": bins, "block_size": _BLOCK_SIZE},
        groups=ceil_div(x.size, _BLOCK_SIZE),
    )
    return copy(counts, INT64)


def sum_bins(x: View, weights: View, bins: int) -> View:
    """The weights are sorted by bin and added as a tree, since float atomics have no order."""
    gpu = x.gpu
    out = full(gpu, (bins,), 0, weights.dtype)
    if x.size == 0:
        return out
    bits = max(1, (bins - 1).bit_length())
    ordered, order = sort_with_indices(copy(x, UINT32), dtype=INT32, bits=bits)
    numbers = evaluate(gpu, cast(Position((1,)), UINT32), (bins + 1,))
    bounds = searchsorted(ordered, numbers, dtype=UINT32)
    blocks, pitch = evaluate(gpu, Gather(contiguous(weights), order), x.shape), 1
    while blocks.size:
        launch(
            "order/range_sums",
            {"T": NAMES[out.dtype], "fan": _FAN},
            {"blocks": reads(blocks), "bounds": reads(bounds), "out": writes(out)},
            {"bins": bins, "pitch": pitch},
            groups=ceil_div(bins, THREADS),
        )
        whole = blocks.size // _FAN
        rows = reshape(blocks.slice(0, 0, whole * _FAN), (whole, _FAN))
        blocks, pitch = reduce(gpu, "add", rows, rows.shape, (1,)), pitch * _FAN
    return out
