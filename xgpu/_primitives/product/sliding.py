"""The sums of products of one vector with each window of another."""

from contextlib import suppress

import numpy as np

from xgpu._compiler.draft import THREADS
from xgpu._compiler.expression import Node, Position, call, cast, compare, constant, lookup
from xgpu._compiler.launch import launch, reads, writes
from xgpu._compiler.sweeps import assign, contiguous, copy
from xgpu._compiler.view import MAX_ELEMENTS, View, ceil_div
from xgpu._engine.primitive import primitive
from xgpu._primitives.product.gemm import TARGET_GROUPS
from xgpu._primitives.reduce.folds import reduce
from xgpu._runtime.adapters import emulates
from xgpu._runtime.dtypes import BOOL, NAMES, UINT32, NDArray
from xgpu._runtime.errors import Refusal, Refused

_THREAD_RESULTS = 12
# Fewer results leave a tile mostly empty, and fewer terms do not repay its shader.
_MIN_TILED_COUNT, _MIN_TILED_TERMS = 1 << 10, 1 << 22
# A thread may have to sum each of its floats again, within the bound on its loops.
_MAX_FLOAT_TAPS, _MAX_INTEGER_TAPS = 1 << 12, 1 << 17
_MAX_PARTIALS = 1 << 26


def _host_sliding(signal: NDArray, taps: NDArray, lead: int, count: int) -> NDArray:
    if not lead and 0 < count <= signal.size - taps.size + 1:
        return np.convolve(signal, taps[::-1], "valid")[:count]
    start = taps.size - 1 - lead
    return np.convolve(signal, taps[::-1])[start : start + count]


@primitive(
    _host_sliding, size=lambda signal, taps, _, count: max(signal.size, count * taps.size // 64)
)
def sliding_sums(signal: View, taps: View, lead: int, count: int) -> View:
    """Element `i` of `count` is the sum over `k` of `signal[i + k - lead] * taps[k]`.

    Terms beyond the signal's ends are left out, rather than multiplied by zero.
    """
    signal, dtype = contiguous(signal), signal.dtype
    is_large = count >= _MIN_TILED_COUNT and count * taps.size >= _MIN_TILED_TERMS
    if is_large and not emulates(signal.target.info, dtype):
        # Only the reduction can work in parts, if the signal spans too many buffers.
        with suppress(Refused):
            if dtype != BOOL:
                return _tiled(signal, taps, lead, count)
            # Workgroup memory cannot hold bool, so the true terms are counted.
            return copy(_tiled(copy(signal, UINT32), copy(taps, UINT32), lead, count), BOOL)
    return _by_reduction(signal, taps, lead, count)


def _tiled(signal: View, taps: View, lead: int, count: int) -> View:
    target, dtype, pitch = signal.target, signal.dtype, 4 * ceil_div(count, 4)
    threads = THREADS * 4 // max(4, dtype.itemsize)
    tiles = ceil_div(count, _THREAD_RESULTS * threads)
    most = _MAX_FLOAT_TAPS if dtype.kind in "fc" else _MAX_INTEGER_TAPS
    splits = max(TARGET_GROUPS // tiles, ceil_div(taps.size, most))
    chunk = ceil_div(taps.size, splits * threads) * threads
    splits = ceil_div(taps.size, chunk)
    if splits * pitch > min(MAX_ELEMENTS, max(_MAX_PARTIALS, pitch)):
        raise Refused(Refusal.TOO_LARGE, "the partial sums would be too many")
    partials = View.empty(target, (splits, pitch), dtype)
    sizes = {"length": signal.size, "taps": taps.size, "lead": lead, "pitch": pitch}
    launch(
        "product/sliding",
        {"T": NAMES[dtype], "inexact": dtype.kind in "fc"},
        {"signal": reads(signal), "taps": reads(taps), "out": writes(partials, wide=True)},
        sizes | {"tap_step": taps.strides[0], "tiles": tiles, "chunk": chunk},
        groups=tiles * splits,
        threads=threads,
        cost=count * dtype.itemsize * (2 + taps.size // 20),
        trusted=True,
    )
    sums = partials.slice(1, 0, count)
    return sums.select(0, 0) if splits == 1 else reduce(target, "add", sums, sums.shape, (0,))


def _by_reduction(signal: View, taps: View, lead: int, count: int) -> View:
    step = MAX_ELEMENTS // taps.size

    def part(start: int) -> View:
        shape = taps.size, min(step, count - start)
        position = Position((1, 1), start - lead)
        term: Node = call("multiply", lookup(signal, position), taps.expand(1))
        if count + taps.size - 1 > signal.size:
            # A negative position is a huge one when unsigned.
            inside = compare("less", cast(position, UINT32), constant(signal.size, UINT32))
            term = call("where", inside, term, signal.dtype.type(0))
        return reduce(signal.target, "add", term, shape, (0,))

    if count <= step:
        return part(0)
    out = View.empty(signal.target, (count,), signal.dtype)
    for start in range(0, count, step):
        assign(out.slice(0, start, start + step), part(start))
    return out
