"""The elements at a few ranks of long lines, found by radix selection: counting, and no sort."""

from collections.abc import Sequence

from xgpu._compiler.draft import THREADS, Parameter
from xgpu._compiler.expression import Node, Position, cast
from xgpu._compiler.launch import atomics, launch, reads, writes
from xgpu._compiler.sweeps import copy, full, stored
from xgpu._compiler.view import Target, View, ceil_div, contiguous_strides
from xgpu._primitives.index.selection import one_of
from xgpu._primitives.order.radix import DIGITS, WORKGROUP_WORDS, as_bits
from xgpu._primitives.order.sort import is_short
from xgpu._runtime.adapters import unrolls_well
from xgpu._runtime.dtypes import NAMES, UINT32, Shape

_ITEMS = 8
# A workgroup takes several tiles once there are this many, which leaves fewer counts to add up.
_TARGET_GROUPS = 4096
_MAX_TURNS = 16


def listed(target: Target, scalars: Sequence[Node], shape: Shape) -> View:
    """A few scalars as an array, in C order."""
    return stored(target, one_of(scalars, Position(contiguous_strides(shape))), shape)


def suits_selection(lines: View, count: int) -> bool:
    """Whether `count` ranks along the last axis take less work to select than a sort would.

    Elements of one or two bytes are sorted in as many passes.
    """
    target, length, dtype = lines.target, lines.shape[-1], lines.dtype
    return (
        dtype.kind != "c"
        and dtype.itemsize >= 4
        and lines.size > 0
        and not is_short(length, dtype)
        and 0 < count * DIGITS <= min(WORKGROUP_WORDS, length // 2)
        # One kernel binds the lines, and counts that may be half as large.
        and 2 * ceil_div(lines.nbytes, target.segment_bytes) + 3 <= target.info.max_storage_buffers
    )


def selected_ranks(lines: View, ranks: View, descending: bool = False) -> View:
    """What a sort along the last axis would put at `ranks`, which broadcast over the other axes.

    The sign of a zero is that of a sort with -0 before +0, and every NaN has the same bits.
    """
    target, length, count = lines.target, lines.shape[-1], ranks.shape[-1]
    x, rows = as_bits(lines if lines.is_contiguous else copy(lines)), lines.size // length
    out = View.empty(target, (*lines.shape[:-1], count), lines.dtype)
    tile = _ITEMS * THREADS
    block = tile * min(_MAX_TURNS, ceil_div(rows * ceil_div(length, tile), _TARGET_GROUPS))
    blocks = ceil_div(length, block)
    constants = {"W": NAMES[x.dtype], "kind": lines.dtype.kind}
    counting = {"count": count, "items": _ITEMS, "unrolled": unrolls_well(target.info, UINT32)}
    counts = full(target, (out.size, DIGITS), 0, UINT32)
    # No bit of a key is known yet, so its two words may hold anything.
    state = stored(target, cast(ranks.expand(-1), UINT32), (*out.shape, 3))
    for shift in reversed(range(0, 8 * x.dtype.itemsize, 8)):
        known = (1 << 8 * x.dtype.itemsize) - (256 << shift)
        common: dict[str, Parameter] = {
            "flip": -descending,
            "shift": shift,
            "known": divmod(known, 1 << 32)[::-1],
        }
        launch(
            "order/select",
            constants | counting | {"phase": "count"},
            {"x": reads(x), "state": reads(state), "counts": atomics(counts)},
            {**common, "length": length, "blocks": blocks, "block_size": block},
            groups=rows * blocks,
            trusted=True,
        )
        earlier, state = state, View.empty(target, state.shape, UINT32)
        results = {"counts": writes(counts), "next": writes(state), "out": writes(as_bits(out))}
        launch(
            "order/select",
            constants | {"phase": "pick"},
            {"state": reads(earlier), **results},
            {**common, "count": count},
            groups=rows,
            trusted=True,
        )
    return out
