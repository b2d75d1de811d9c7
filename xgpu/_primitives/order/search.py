"""Searches of a 1-D ascending table, for values of the same dtype."""

from collections.abc import Hashable

import numpy as np

from xgpu._compiler.draft import THREADS
from xgpu._compiler.expression import (
    Node,
    Position,
    Scalar,
    call,
    cast,
    compare,
    constant,
    lookup,
    pick,
)
from xgpu._compiler.launch import launch, reads, writes
from xgpu._compiler.splitting import Walk, halves
from xgpu._compiler.sweeps import assign, copy, reshape, stored
from xgpu._compiler.view import View, ceil_div
from xgpu._engine.primitive import primitive
from xgpu._primitives.order.radix import key_constants
from xgpu._primitives.order.sort import ordinal, sort
from xgpu._primitives.order.tallies import occurs
from xgpu._runtime.dtypes import BOOL, INT32, INT64, NAMES, UINT32, UINT64, DType, NDArray
from xgpu._runtime.errors import Refused

# A binary search of a table that is larger than the nearest cache fetches a sector for each step.
_SECTOR_BYTES = 32
_MIN_TREE_BYTES = 1 << 18
# Each number of steps is a kernel of its own, which only many values repay.
_UNROLLED_STEPS, _MIN_UNROLLED_SIZE = (4, 7, 10, 13), 1 << 18


def _node_bits(table: View, values: View) -> int:
    """The steps that one sector of a search tree stands for, or 0 if no tree would repay making."""
    size = table.dtype.itemsize
    repays = table.nbytes >= _MIN_TREE_BYTES and values.size * _SECTOR_BYTES >= table.nbytes
    is_whole = table.base.segments == 1
    return (_SECTOR_BYTES // size).bit_length() - 1 if size in (4, 8) and repays and is_whole else 0


def _tree(
    table: View, constants: dict[str, Hashable], parameters: dict[str, int], bits: int
) -> View:
    shifts = range(bits, parameters["top_shift"] + 1, bits)
    size = sum([ceil_div(table.size, 1 << shift + bits) << bits for shift in shifts])
    tree = View.empty(table.target, (size,), UINT32 if table.dtype.itemsize == 4 else UINT64)
    launch(
        "order/search_tree",
        constants,
        {"table": reads(table), "tree": writes(tree)},
        parameters | {"size": size},
        groups=ceil_div(size, THREADS),
    )
    return tree


def _bisected(table: View, values: View, right: bool, dtype: DType) -> Node:
    """`searchsorted` of a short table as an expression, which fuses with the work around it."""
    steps = next(steps for steps in _UNROLLED_STEPS if table.size < 1 << steps)
    place, last, key = Position((1,)), constant(table.size - 1, INT32), ordinal(values)
    # The greatest key fills the table up to a power of two, so that no step needs a bound.
    own = ordinal(pick(table, call("minimum", place, last)))
    filler = key.dtype.type(np.iinfo(key.dtype.name).max)
    padded = call("where", compare("less_equal", place, last), own, filler)
    keys = stored(table.target, padded, ((1 << steps) - 1,))
    # The last element that is known to come before the value.
    low: Node = np.int32(-1)
    for step in reversed(range(steps)):
        middle = call("add", low, np.int32(1 << step))
        is_passed = compare("less_equal" if right else "less", lookup(keys, middle), key)
        low = call("where", is_passed, middle, low)
    if dtype == BOOL:
        following = call("minimum", call("add", low, np.int32(1)), last)
        return compare("equal", pick(table, following), values)
    return cast(call("add", call("minimum", low, last), np.int32(1)), dtype)


def searchsorted(table: View, values: View, *, right: bool = False, dtype: DType = INT64) -> View:
    """How many elements of the table come before each value; with `right`, its equals too."""
    out = View.empty(values.target, values.shape, dtype)
    if not out.size:
        return out
    is_short = 0 < table.size < 1 << _UNROLLED_STEPS[-1] and table.base.segments == 1
    if is_short and values.size >= _MIN_UNROLLED_SIZE and values.dtype.kind != "c":
        assign(out, _bisected(table, values, right, dtype))
        return out
    flat = values if values.is_contiguous else copy(values)
    # Bools share their words, and so would be stored by atomics.
    stores = View.empty(out.target, out.shape, UINT32) if dtype == BOOL else out
    bits, operands = _node_bits(table, values), {}
    constants = key_constants(values.dtype) | {"bits": bits}
    parameters = {"flip": 0, "length": table.size, "stride": table.strides[0]}
    if bits:
        constants["K"] = f"uint{8 * table.dtype.itemsize}"
        parameters["top_shift"] = ((table.size - 1).bit_length() - 1) // bits * bits
        operands["tree"] = reads(_tree(table, constants, parameters, bits), wide=True)
    try:
        launch(
            "order/search",
            constants | {"I": NAMES[stores.dtype], "finds": dtype == BOOL},
            {"table": reads(table), "values": reads(flat), "out": writes(stores), **operands},
            parameters | {"right": int(right), "size": out.size},
            groups=ceil_div(out.size, THREADS),
            cost=out.nbytes + values.nbytes * (1 + table.size.bit_length()),
            trusted=True,
            walk=Walk({"values": THREADS, "out": THREADS}),
        )
    except Refused as refused:
        if flat.base is table.base:
            # Reading both together would bind all the buffers between them.
            return searchsorted(table, copy(flat), right=right, dtype=dtype)
        _, ranges = halves(refused, table.shape, [table])
        found = [
            searchsorted(table.slice(0, *ends), flat, right=right, dtype=dtype) for ends in ranges
        ]
        assign(out, call("logical_or" if dtype == BOOL else "add", *found))
        return out
    if stores is not out:
        assign(out, cast(stores, BOOL))
    return out


@primitive(lambda table, values, side: np.searchsorted(table, values, side))
def insertion_points(table: View, values: View, side: str) -> View:
    return searchsorted(table, values, right=side == "right")


def _host_membership(
    values: NDArray, members: NDArray, across_signs: bool, invert: bool
) -> NDArray:
    return np.isin(values, members[members >= 0] if across_signs else members, invert=invert)


@primitive(_host_membership)
def membership(values: View, members: View, across_signs: bool, invert: bool) -> View:
    """With `across_signs`, one side was unsigned, and so no negative value is a member."""
    found: Node = searchsorted(sort(reshape(members, (members.size,))), values, dtype=BOOL)
    if across_signs:
        found = call("logical_and", found, compare("greater_equal", values, np.int64(0)))
    if invert:
        found = call("logical_not", found)
    return found if isinstance(found, View) else stored(values.target, found, values.shape)


@primitive(lambda values, members, invert, *_: np.isin(values, members, invert=invert))
def membership_by_table(
    values: View, members: View, invert: bool, span: int, least: Scalar, first: Scalar
) -> View:
    """For integer members that are among the `span` from `least`, which as a uint32 is `first`."""
    # Wrapped round, a value below the least is far above the table.
    offset = call("subtract", cast(values, UINT64), cast(least, UINT64))
    is_within = compare("less", offset, constant(span, UINT64))
    place = call("where", is_within, cast(offset, INT32), np.int32(0))
    found = occurs(reshape(members, (members.size,)), span, first, place)
    result = call("logical_and", is_within, found)
    return stored(values.target, call("logical_not", result) if invert else result, values.shape)
