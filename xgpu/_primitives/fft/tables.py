"""Tables of roots of unity, computed on the device, and the bounded cache that keeps them."""

import math
from collections.abc import Callable, Hashable
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any

import numpy as np

from xgpu._compiler.draft import THREADS
from xgpu._compiler.launch import launch, writes
from xgpu._compiler.view import Target, View, ceil_div
from xgpu._engine.primitive import primitive
from xgpu._primitives.fft.passes import Tile
from xgpu._runtime.adapters import emulates
from xgpu._runtime.dtypes import NAMES, DType, real_dtype
from xgpu._runtime.locks import Lock

MAX_TABLES = 64
MAX_TABLE_BYTES = 128 << 20
# sin(math.pi) is the rounding error of math.pi, so the sum has twice the digits.
_PI = Fraction(math.pi) + Fraction(math.sin(math.pi))

_tables: dict[Hashable, View] = {}
_tables_lock = Lock()


def kept_table(composite: Any, key: Hashable, build: Callable[[], View]) -> View:
    """The table from `build()`, unless it is among the most recently used."""
    key = composite.trace, key
    with _tables_lock:
        # A finalizer or a signal handler may change the tables between any two calls.
        if (table := _tables.pop(key, None)) is not None:
            _tables[key] = table
            return table
    table = build()
    composite.confirm()
    if table.nbytes <= MAX_TABLE_BYTES // 2:
        with _tables_lock:
            _tables[key] = table
            _evict(_tables.copy())
    return table


def _evict(kept: dict[Hashable, View]) -> None:
    nbytes = sum([view.nbytes for view in kept.values()])
    for number, (oldest, view) in enumerate(kept.items()):
        if len(kept) - number > MAX_TABLES or nbytes > MAX_TABLE_BYTES:
            nbytes -= view.nbytes
            _tables.pop(oldest, None)


def type_names(dtype: DType) -> dict[str, Hashable]:
    return {"T": NAMES[dtype], "F": NAMES[real_dtype(dtype)]}


@lru_cache(maxsize=1024)
def root_scalars(order: int, dtype: DType) -> dict[str, np.generic]:
    """What `unit_root` needs: pi / (2 * order) as a high and a low part, and 4 / order."""
    step = _PI / (2 * order)
    high = float(real_dtype(dtype).type(float(step)))
    return {
        "quarter_step": dtype.type(complex(high, step - Fraction(high))),
        "quadrants_per_step": np.float32(4 / order),
    }


def _fill(out: View, order: int, period: int, *, chirp: bool) -> None:
    launch(
        "fft/table",
        {**type_names(out.dtype), "chirp": chirp, "has_roots": False},
        {"out": writes(out)},
        {"count": out.size, "order": order, "period": period},
        scalars=root_scalars(order, out.dtype),
        groups=ceil_div(out.size, THREADS),
    )


def fill_twiddles(table: View, tile: Tile) -> None:
    """Entry `q * span + k` rotates input `q` of butterfly `k`, in the stage with that span.

    Those of a convolution's second transform follow those of its first.
    """
    start = -tile.length
    for radix, span, *_ in tile.stages:
        if span == 1:
            start += tile.length
        else:
            own = table.slice(0, start + span, start + span * radix)
            _fill(own, span * radix, span, chirp=False)


@primitive()
def twiddles(target: Target, tile: Tile, dtype: DType) -> View:
    table = View.empty(target, (tile.length,), dtype)
    fill_twiddles(table, tile)
    return table


@primitive()
def _table(target: Target, count: int, order: int, period: int, chirp: bool, dtype: DType) -> View:
    table = View.empty(target, (count,), dtype)
    _fill(table, order, period, chirp=chirp)
    return table


def roots(target: Target, order: int, dtype: DType) -> View | None:
    """Every root of an order, where one costs more than a butterfly and all can be kept."""
    most = min(MAX_TABLE_BYTES // 2, target.segment_bytes)
    if not emulates(target.info, dtype) or order * dtype.itemsize > most:
        return None
    build = partial(_table, target, order, order, order, False, dtype)
    return kept_table(target, (dtype, order, "roots"), build)


@primitive()
def chirp(target: Target, n: int, count: int, period: int, dtype: DType) -> View:
    """`count` values of exp(-pi i k^2 / n), zero for |k| >= n, with k taken modulo `period`."""
    return _table(target, count, 2 * n, period, True, dtype)
