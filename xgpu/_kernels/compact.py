"""What a mask selects, in C order. The count is read back, because it decides the shape."""

from collections.abc import Mapping

import numpy as np

from xgpu._kernels.expression import Node, call, cast
from xgpu._kernels.gather import gather
from xgpu._kernels.launch import THREADS, Operand, ceil_div, launch, reads, writes
from xgpu._kernels.map import contiguous, evaluate, reshape
from xgpu._kernels.scan import scan
from xgpu._kernels.view import View, contiguous_strides
from xgpu._runtime.dtypes import INT32, INT64, NAMES, UINT32, DType

_ITEMS = 16


def read_integer(element: View) -> int:
    """The value of a 0-d view of a 32-bit or 64-bit integer. It waits for the queue."""
    memory = element.gpu.transfers.download(element.storage, *element.byte_span())
    return int(memory.view(element.dtype)[0])


def _compact(mask: View, dtype: DType, source: View | None) -> View:
    """The flat positions where a bool mask holds, or the elements of a 1-D `source` there."""
    gpu, tiles = mask.gpu, ceil_div(mask.size, _ITEMS * THREADS)
    if not tiles:
        return View.empty(gpu, (0,), dtype)
    flags = reads(contiguous(mask), wide=True)

    def run(constants: Mapping[str, str], **operands: Operand) -> None:
        launch(
            "ordering/compact",
            {"items": _ITEMS, **constants},
            {"mask": flags, **operands},
            {"size": mask.size, "stride": 1 if source is None else source.strides[0]},
            groups=tiles,
            trusted=True,
        )

    counts = View.empty(gpu, (tiles,), UINT32)
    run({"stage": "count"}, counts=writes(counts))
    ends = scan("add", counts, 0) if tiles > 1 else counts
    out = View.empty(gpu, (read_integer(ends.select(0, tiles - 1)),), dtype)
    if out.size and source is None:
        run({"stage": "positions", "T": NAMES[dtype]}, ends=reads(ends), out=writes(out))
    elif out.size and source is not None:
        run({"stage": "values"}, ends=reads(ends), x=reads(source), out=writes(out))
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
