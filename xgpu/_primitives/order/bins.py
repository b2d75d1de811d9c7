"""Weighted sums by bin. Each element of `x` is known to be a bin's number."""

from xgpu._compiler.binding import require_bindings
from xgpu._compiler.expression import Position, call, cast, lookup
from xgpu._compiler.splitting import halves
from xgpu._compiler.sweeps import assign, contiguous, copy, full, stored
from xgpu._compiler.view import View
from xgpu._engine.primitive import primitive
from xgpu._primitives.order.search import searchsorted
from xgpu._primitives.order.sort import sort_with_indices
from xgpu._primitives.order.tallies import exact_sums, host_sums, suits_exact_sums, sums_size
from xgpu._primitives.sparse.segments import reduce_segments
from xgpu._runtime.dtypes import INT32, UINT32
from xgpu._runtime.errors import Refused


@primitive(host_sums, size=sums_size)
def sum_bins(x: View, weights: View, bins: int) -> View:
    """Exactly, unless the bins are many: then the weights are sorted and added by segments."""
    if suits_exact_sums(x.target.info, bins, x.size, weights.dtype):
        return exact_sums(x, weights, bins)
    target = x.target
    out, terms = [View.empty(target, shape, weights.dtype) for shape in ((bins,), x.shape)]
    try:
        require_bindings([out, terms, View.empty(target, (bins + 1,), UINT32)])
    except Refused as refused:
        _, ranges = halves(refused, x.shape, [terms])
        parts = [sum_bins(x.slice(0, *ends), weights.slice(0, *ends), bins) for ends in ranges]
        assign(out, call("add", *parts))
        return out
    if x.size == 0:
        return full(target, (bins,), 0, weights.dtype)
    bits = max(1, (bins - 1).bit_length())
    ordered, order = sort_with_indices(copy(x, UINT32), dtype=INT32, bits=bits)
    numbers = stored(target, cast(Position((1,)), UINT32), (bins + 1,))
    assign(terms, lookup(contiguous(weights), order))
    sums = reduce_segments(terms, searchsorted(ordered, numbers, dtype=INT32), "add", out.dtype)
    # A sum starts at +0.
    assign(out, call("add", sums, out.dtype.type(0)))
    return out
