"""Counts and exact sums by bin, in one pass of integer atomics.

Each element of `x` is known to be a bin's number; a negative one counts from the end.
"""

from collections.abc import Hashable
from typing import Any

import numpy as np

from xgpu._compiler.draft import THREADS, Access
from xgpu._compiler.expression import Node, Scalar, call, cast, compare, lookup
from xgpu._compiler.launch import atomics, launch, reads, writes
from xgpu._compiler.splitting import Walk
from xgpu._compiler.sweeps import assign, contiguous, copy, full
from xgpu._compiler.view import MAX_ELEMENTS, View, ceil_div
from xgpu._engine.primitive import primitive
from xgpu._primitives.index.surveys import marks
from xgpu._primitives.order.radix import as_bits
from xgpu._primitives.reduce.folds import reduce
from xgpu._runtime.adapters import DeviceInfo, uses_fxc
from xgpu._runtime.dtypes import BOOL, INT32, INT64, NAMES, UINT32, DType, NDArray, real_dtype

# The elements that a thread takes.
_ITEMS = 128
# Each workgroup ends by adding all its cells to the totals, so those with many cells are large.
_MOST_THREADS = 1024
# The words of workgroup memory that every adapter has, and the most that still leave room for
# several workgroups to run together.
_FEW_CELLS, _MOST_CELLS = 4096, 12288
# Twice the elements that are sampled to choose a bin for workgroup memory.
_SHARED_SEATS = 2 * THREADS
# A bit for each of this many bins stays in the cache, and is not crowded.
_MIN_MARKED_BINS = 1 << 21
# Room in a sum for 2^31 terms and a sign.
_SPARE_BITS = 32
# Exact sums may take as much memory as sorting their terms would, or else this many words.
_WORDS_PER_TERM, _FREE_WORDS = 8, 1 << 16


def _digits(dtype: DType) -> int:
    """The words that hold any sum of a real dtype. Those of integers wrap around."""
    if dtype.kind != "f":
        return ceil_div(dtype.itemsize, 4)
    limits = np.finfo(dtype)
    return ceil_div(limits.maxexp - limits.minexp + limits.nmant + _SPARE_BITS, 32)


def _rows(dtype: DType) -> int:
    """A float's digits are followed by a word of flags."""
    return _digits(dtype) + (dtype.kind == "f")


def suits_exact_sums(info: DeviceInfo, bins: int, terms: int, dtype: DType) -> bool:
    """Whether the words of the bins fit one binding, and are worth clearing and reading."""
    room = min(info.max_binding_bytes // 4, _WORDS_PER_TERM * terms + _FREE_WORDS, MAX_ELEMENTS)
    return _rows(real_dtype(dtype)) * bins <= room


def _format(dtype: DType) -> dict[str, Hashable]:
    """What wgsl/order/digits.wgsl needs."""
    return {
        "W": "uint64" if dtype.itemsize == 8 else "uint32",
        "fraction_bits": np.finfo(dtype).nmant if dtype.kind == "f" else 0,
        "digits": _digits(dtype),
    }


def _tally(
    x: View,
    bins: int,
    weights: View | None = None,
    *,
    least: Scalar | None = None,
    **operands: Access,
) -> View:
    """The words of the totals, a row for each."""
    target, dtype = x.target, UINT32 if weights is None else weights.dtype
    # A float term is shifted by its exponent, so it touches one more word than it has.
    term_words = ceil_div(dtype.itemsize, 4) + (dtype.kind == "f")
    room = _FEW_CELLS if uses_fxc(target.info) else target.info.max_workgroup_bytes // 4
    room = min(room, _MOST_CELLS)
    shared_out = bins * term_words > room
    wanted = bins * min(term_words + 1, _digits(dtype))
    is_roomy = not shared_out and min(wanted, room) > _FEW_CELLS
    cells, seats = room if is_roomy else _FEW_CELLS, _SHARED_SEATS if shared_out else bins
    threads = min(_MOST_THREADS, target.info.max_workgroup_invocations) if is_roomy else THREADS
    block = _ITEMS * threads
    constants = {
        "T": NAMES[x.dtype],
        "cells": cells,
        "shared_out": shared_out,
        "has_least": least is not None,
        "minds_zeros": "any_negative_zero" in operands,
        **({"W": None, "fraction_bits": 0} if weights is None else _format(dtype)),
    }
    if weights is not None:
        operands["weights"] = reads(as_bits(contiguous(weights)), wide=True)
    sums = full(target, (_rows(dtype), bins), 0, UINT32)
    launch(
        "order/tally",
        constants,
        {"x": reads(contiguous(x), wide=True), "sums": atomics(sums), **operands},
        {
            "size": x.size,
            "bins": bins,
            "block_size": block,
            "seats": seats,
            "depth": min(_digits(dtype), cells // max(1, seats) - shared_out),
        },
        groups=ceil_div(x.size, block),
        threads=threads,
        scalars=None if least is None else {"least": least},
        cost=x.nbytes + x.size * 8 * term_words,
        walk=Walk({"x": block, "weights": block}),
    )
    return sums


@primitive(
    lambda x, bins: np.bincount(x.astype(np.intp), minlength=bins),
    size=lambda x, bins: max(x.size, bins),
)
def count_bins(x: View, bins: int, least: Scalar | None = None) -> View:
    """As int64. `least` is the number of the first bin, as a uint32 that may have wrapped."""
    return copy(_tally(x, bins, least=least).select(0, 0), INT64)


def occurs(x: View, bins: int, least: Scalar, number: Node) -> Node:
    """Whether the bin of an int32 number has an element of `x`. `least` is as in `count_bins`."""
    if bins < _MIN_MARKED_BINS:
        return lookup(copy(count_bins(x, bins, least), BOOL), number)
    word = lookup(
        marks(x, ceil_div(bins, 32), least), call("bitwise_right_shift", number, np.int32(5))
    )
    shift = cast(call("bitwise_and", number, np.int32(31)), UINT32)
    return cast(call("bitwise_and", call("bitwise_right_shift", word, shift), np.uint32(1)), BOOL)


def _sum_integers(out: View, x: View, weights: View, start: View | None) -> None:
    words = _tally(x, out.size, weights if weights.dtype.itemsize >= 4 else copy(weights, INT32))
    low, *high = [cast(cast(words.select(0, row), INT32), INT64) for row in range(words.shape[0])]
    total: Node = cast(call("mad", *high, np.int64(1 << 32), low) if high else low, out.dtype)
    assign(out, total if start is None else call("add", start, total))


def _sum_floats(out: View, x: View, weights: View, start: View | None) -> None:
    watched, given = {}, {}
    if start is not None:
        bits = as_bits(contiguous(start))
        # Only a sum that starts from -0 can end there, so others need not watch the signs of zeros.
        is_negative_zero = compare("equal", bits, start.dtype.type(-0.0).view(bits.dtype))
        found = reduce(x.target, "maximum", is_negative_zero, bits.shape, (0,))
        watched, given = {"any_negative_zero": reads(found)}, {"start": reads(bits)}
    sums = _tally(x, out.size, weights, least=None, **watched)
    launch(
        "order/round_sums",
        _format(out.dtype) | {"has_start": start is not None},
        {"sums": atomics(sums), **given, "out": writes(as_bits(out))},
        {"bins": out.size, "digits": _digits(out.dtype)},
        groups=ceil_div(out.size, THREADS),
    )


def host_sums(x: NDArray, weights: NDArray, bins: int, start: NDArray | None = None) -> NDArray:
    # One addition after another loses more than the kernels do, so floats are widened.
    inexact = weights.dtype.kind in "fc"
    wide = np.promote_types(weights.dtype, "f8") if inexact else weights.dtype
    sums = np.zeros(bins, wide) if start is None else start.astype(wide)
    np.add.at(sums, x, weights.astype(wide))
    return sums.astype(weights.dtype)


def sums_size(x: Any, weights: Any, bins: int, *_: Any) -> int:
    return max(x.size, bins)


@primitive(host_sums, size=sums_size)
def exact_sums(x: View, weights: View, bins: int, start: View | None = None) -> View:
    """The sum of each bin's weights and of its element of `start`, rounded once."""
    dtype = weights.dtype
    out = View.empty(x.target, (bins,), dtype)
    if dtype.kind == "c":
        real = real_dtype(dtype)
        for part in range(2):
            first = start and start.component(real, part)
            sums = exact_sums(x, weights.component(real, part), bins, first)
            assign(out.component(real, part), sums)
    else:
        (_sum_floats if dtype.kind == "f" else _sum_integers)(out, x, weights, start)
    return out
