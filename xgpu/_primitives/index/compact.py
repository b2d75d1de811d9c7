"""What a mask selects, in C order. The count is read back, because it decides the shape."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from xgpu._compiler.draft import THREADS, Access
from xgpu._compiler.expression import Node, Position, call, cast, constant
from xgpu._compiler.launch import launch, reads, writes
from xgpu._compiler.splitting import Walk
from xgpu._compiler.sweeps import copy, is_packed, reshape, stored
from xgpu._compiler.view import View, ceil_div, contiguous_strides
from xgpu._engine.composites import read_item
from xgpu._engine.primitive import c_order_copy, cast_host, primitive
from xgpu._primitives.elementwise.maps import apart
from xgpu._primitives.index.selection import one_of, select
from xgpu._primitives.order.scan import scan
from xgpu._runtime.dtypes import BOOL, INT32, INT64, NAMES, UINT32, DType, NDArray
from xgpu._runtime.errors import Refused

_ITEMS = 16
_TILE = _ITEMS * THREADS


def _run(constants: Mapping[str, str], mask: View, stride: int, **operands: Access) -> None:
    launch(
        "index/compact",
        {"items": _ITEMS, **constants},
        {"mask": reads(mask, wide=True), **operands},
        {"size": mask.size, "stride": stride},
        groups=ceil_div(mask.size, _TILE),
        trusted=True,
        walk=Walk({"mask": _TILE, "x": _TILE}),
    )


@primitive()
def tile_ends(mask: View) -> View:
    """How many elements of a packed mask are true up to the end of each tile."""
    counts = View.empty(mask.target, (ceil_div(mask.size, _TILE),), UINT32)
    _run({"phase": "count"}, mask, 1, counts=writes(counts))
    return scan("add", counts, 0) if counts.size > 1 else counts


def read_last(totals: View) -> int:
    """In a composite primitive: the last of some running totals, or zero if there is none."""
    return read_item(totals.select(0, totals.size - 1)) if totals.size else 0


def _counted(x: View) -> tuple[View, View, int]:
    """The packed mask of what is not zero, the ends of its tiles, and its count."""
    if x.dtype != BOOL or not is_packed(x):
        mask = c_order_copy(x, BOOL)
        return mask, (ends := tile_ends(mask)), read_last(ends)
    # A mask often selects from several arrays, and each count would be a wait.
    composite: Any = x.target
    version = composite.version_of(x)
    if version.count is None or version.count[0] != x.geometry:
        ends = tile_ends(x)
        version.count = x.geometry, ends.on(ends.base.contents), read_last(ends)
    _, ends, count = version.count
    return x, composite.adopt(ends), count


def positions(mask: View, ends: View, count: int, dtype: DType = INT32) -> View:
    """Where a packed mask holds, as indices into its flattened form."""
    out = View.empty(mask.target, (count,), dtype)
    if count:
        _run({"phase": "positions", "T": NAMES[dtype]}, mask, 1, ends=reads(ends), out=writes(out))
    return out


def _coordinate(flat: Node, pitch: Node, extent: Node) -> Node:
    return cast(call("remainder", call("floor_divide", flat, pitch), extent), INT64)


@primitive()
def _coordinates(mask: View, ends: View, count: int) -> tuple[View, ...]:
    if mask.ndim == 1:
        return (positions(mask, ends, count, INT64),)
    flat = positions(mask, ends, count, UINT32)
    return tuple(
        [
            stored(mask.target, _coordinate(flat, *[constant(n, UINT32) for n in own]), (count,))
            for own in zip(contiguous_strides(mask.shape), mask.shape, strict=True)
        ]
    )


@primitive(np.nonzero, composite=True)
def nonzero(x: View) -> tuple[View, ...]:
    """Where `x` is not zero, as int64 indices along each axis."""
    return _coordinates(*_counted(x))


@primitive()
def _coordinate_rows(mask: View, ends: View, count: int) -> View:
    if mask.ndim == 1:
        return positions(mask, ends, count, INT64).expand(1)
    # Each element takes two divisions, by the pitch and the extent of its column's axis.
    sizes = contiguous_strides(mask.shape), mask.shape
    pitch, extent = [one_of([constant(n, UINT32) for n in own], Position((1,))) for own in sizes]
    index = _coordinate(positions(mask, ends, count, UINT32).expand(1), pitch, extent)
    return stored(mask.target, index, (count, mask.ndim))


def _host_argwhere(x: NDArray) -> NDArray:
    return np.array(x.nonzero()).T.copy()


@primitive(_host_argwhere, composite=True)
def argwhere(x: View) -> View:
    """`nonzero` as the columns of one matrix."""
    return _coordinate_rows(*_counted(x))


@primitive()
def chosen(x: View, first: int, mask: View, ends: View, count: int) -> View:
    lines = reshape(x, (*x.shape[:first], mask.size, *x.shape[first + mask.ndim :]))
    if lines.ndim > 1:
        return select(lines, first, positions(mask, ends, count))
    out = View.empty(x.target, (count,), x.dtype)
    if count:
        accesses = {"x": reads(lines), "ends": reads(ends), "out": writes(out)}
        try:
            _run({"phase": "values"}, mask, lines.strides[0], **accesses)
        except Refused:
            # With a long stride, even one tile spans too many buffers.
            return select(lines, first, positions(mask, ends, count))
    return out


@primitive(lambda x, first, mask: x[(*[slice(None)] * first, mask)], composite=True)
def masked(x: View, first: int, mask: View) -> View:
    """`x` with the axes that a bool mask covers, from `first`, reduced to what it selects."""
    return chosen(x, first, *_counted(mask))


@primitive(writes=1)
def _expand(x: View, values: View, mask: View, ends: View) -> None:
    source = values if values.is_contiguous and values.dtype == x.dtype else copy(values, x.dtype)
    _run({"phase": "expand"}, mask, 1, x=writes(x), values=reads(source), ends=reads(ends))


def _host_write_masked(x: NDArray, values: NDArray, mask: NDArray) -> None:
    x[apart(x, mask)] = apart(x, cast_host(values, x.dtype))


@primitive(_host_write_masked, writes=1, composite=True)
def write_masked(x: View, values: View, mask: View) -> None:
    """Assign a vector to what a mask of the same shape selects from a C-contiguous `x`.

    It shares no storage with the other two. Any other length than the count is a `ValueError`.
    """
    packed, ends, count = _counted(mask)
    if count != values.size:
        raise ValueError(f"setitem: {values.size} values for the {count} that the mask selects")
    _expand(x, values, packed, ends)
