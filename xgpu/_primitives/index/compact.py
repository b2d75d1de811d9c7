"""What a mask selects, in C order. The count is read back, because it decides the shape."""

from collections.abc import Mapping

import numpy as np

from xgpu._compiler.expression import Node, call, cast
from xgpu._compiler.launch import THREADS, Operand, ceil_div, launch, reads, writes
from xgpu._compiler.map import contiguous, evaluate, reshape
from xgpu._compiler.tape import replayed
from xgpu._compiler.view import View, contiguous_strides
from xgpu._primitives.index.gather import gather
from xgpu._primitives.order.scan import scan
from xgpu._runtime.dtypes import INT32, INT64, NAMES, UINT32, DType

_ITEMS = 16
_TILE = _ITEMS * THREADS


def read_integer(element: View) -> int:
    """The value of a 0-d view of a 32-bit or 64-bit integer. It waits for the queue."""
    memory = element.gpu.transfers.download(element.storage, *element.byte_span())
    return int(memory.view(element.dtype)[0])


def _run(constants: Mapping[str, str], mask: View, stride: int, **operands: Operand) -> None:
    launch(
        "index/compact",
        {"items": _ITEMS, **constants},
        {"mask": reads(mask, wide=True), **operands},
        {"size": mask.size, "stride": stride},
        groups=ceil_div(mask.size, _TILE),
        trusted=True,
    )


@replayed
def _tile_ends(mask: View) -> View:
    """How many elements are true up to the end of each tile."""
    counts = View.empty(mask.gpu, (ceil_div(mask.size, _TILE),), UINT32)
    _run({"stage": "count"}, mask, 1, counts=writes(counts))
    return scan("add", counts, 0) if counts.size > 1 else counts


@replayed
def _fill(out: View, mask: View, ends: View, source: View | None) -> None:
    operands = {"ends": reads(ends), "out": writes(out)}
    if source is None:
        _run({"stage": "positions", "T": NAMES[out.dtype]}, mask, 1, **operands)
    else:
        _run({"stage": "values"}, mask, source.strides[0], x=reads(source), **operands)


def _compact(mask: View, dtype: DType, source: View | None) -> View:
    """The flat positions where a bool mask holds, or the elements of a 1-D `source` there."""
    if mask.size == 0:
        return View.empty(mask.gpu, (0,), dtype)
    mask = contiguous(mask)
    ends = _tile_ends(mask)
    out = View.empty(mask.gpu, (read_integer(ends.select(0, ends.size - 1)),), dtype)
    if out.size:
        _fill(out, mask, ends, source)
    return out


def positions(mask: View, dtype: DType = INT32) -> View:
    """Where a bool mask holds, as indices into its flattened form."""
    return _compact(mask, dtype, None)


def nonzero(mask: View) -> tuple[View, ...]:
    """Where a bool mask holds, as int64 indices along each axis."""
    if mask.ndim == 1:
        return (positions(mask, INT64),)
    flat = positions(mask, UINT32)

    def coordinate(extent: int, pitch: int) -> View:
        index: Node = call("floor_divide", flat, np.uint32(pitch if flat.size else 1))
        index = call("remainder", index, np.uint32(extent if flat.size else 1))
        return evaluate(mask.gpu, cast(index, INT64), flat.shape)

    return tuple(map(coordinate, mask.shape, contiguous_strides(mask.shape)))


def masked(view: View, first: int, mask: View) -> View:
    """The view with the axes that a bool mask covers, from `first`, reduced to what it selects."""
    lines = reshape(view, (*view.shape[:first], mask.size, *view.shape[first + mask.ndim :]))
    if lines.ndim == 1:
        return _compact(mask, view.dtype, lines)
    return gather(lines, first, [positions(mask)])
