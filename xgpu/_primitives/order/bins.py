"""Weighted sums by bin. Each element of `x` is known to be a bin's number."""

from xgpu._compiler.binding import require_bindings
from xgpu._compiler.draft import THREADS
from xgpu._compiler.expression import Position, call, cast, lookup
from xgpu._compiler.launch import launch, reads, writes
from xgpu._compiler.splitting import halves
from xgpu._compiler.sweeps import assign, contiguous, copy, reshape, stored
from xgpu._compiler.view import View, ceil_div
from xgpu._engine.primitive import primitive
from xgpu._primitives.order.search import searchsorted
from xgpu._primitives.order.sort import sort_with_indices
from xgpu._primitives.order.tallies import exact_sums, host_sums, suits_exact_sums, sums_size
from xgpu._primitives.reduce.folds import reduce
from xgpu._runtime.dtypes import INT32, NAMES, UINT32
from xgpu._runtime.errors import Refused

# Each level of block sums is this many times shorter than the one below.
_FAN = 32


@primitive(host_sums, size=sums_size)
def sum_bins(x: View, weights: View, bins: int) -> View:
    """Exactly, unless the bins are many: then the weights are sorted and added as a tree."""
    if suits_exact_sums(x.target.info, bins, x.size, weights.dtype):
        return exact_sums(x, weights, bins)
    target = x.target
    out, blocks = [View.empty(target, shape, weights.dtype) for shape in ((bins,), x.shape)]
    try:
        require_bindings([out, blocks, View.empty(target, (bins + 1,), UINT32)])
    except Refused as refused:
        _, ranges = halves(refused, x.shape, [blocks])
        sums = [sum_bins(x.slice(0, *ends), weights.slice(0, *ends), bins) for ends in ranges]
        assign(out, call("add", *sums))
        return out
    assign(out, out.dtype.type(0))
    if x.size == 0:
        return out
    bits = max(1, (bins - 1).bit_length())
    ordered, order = sort_with_indices(copy(x, UINT32), dtype=INT32, bits=bits)
    numbers = stored(target, cast(Position((1,)), UINT32), (bins + 1,))
    bounds = searchsorted(ordered, numbers, dtype=UINT32)
    assign(blocks, lookup(contiguous(weights), order))
    pitch = 1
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
        blocks, pitch = reduce(target, "add", rows, rows.shape, (1,)), pitch * _FAN
    return out
