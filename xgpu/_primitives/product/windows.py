"""Unfolds the windows of images into the columns of a matrix, and sums them back."""

from math import prod
from typing import NamedTuple

from xgpu._compiler.launch import THREADS, ceil_div, launch, reads, writes
from xgpu._compiler.view import View
from xgpu._runtime.dtypes import NAMES, Shape
from xgpu._runtime.errors import Refusal, Refused

# The rows over which a thread of im2col spreads the cost of finding its window.
_SPAN = 16
_MAX_ITERATIONS = 60_000


class Windows(NamedTuple):
    """Where windows lie on an image. Each field is a height and a width."""

    image: Shape
    kernel: Shape
    stride: Shape
    pad: Shape
    places: Shape
    """How many windows fit down and across."""

    def matrix_shape(self, batch: int, channels: int) -> tuple[int, int]:
        return channels * prod(self.kernel), batch * prod(self.places)


def im2col(x: View, windows: Windows) -> View:
    rows, columns = windows.matrix_shape(*x.shape[:2])
    out = View.empty(x.gpu, (rows, columns), x.dtype)
    items = ceil_div(rows, _SPAN) * columns
    sizes = {"items": items, "rows": rows, "columns": columns, "span": _SPAN}
    launch(
        "product/im2col",
        {"T": NAMES[x.dtype]},
        {"x": reads(x), "out": writes(out)},
        {**windows._asdict(), **sizes, "x_stride": x.strides},
        groups=ceil_div(items, THREADS),
        trusted=True,
    )
    return out


def col2im(columns: View, shape: Shape, windows: Windows) -> View:
    down, across = map(min, map(ceil_div, windows.kernel, windows.stride), windows.places)
    if down * (across + 2) > _MAX_ITERATIONS:
        raise Refused(Refusal.TOO_LARGE, f"{down * across:,} windows overlap at one pixel")
    out = View.empty(columns.gpu, shape, columns.dtype)
    sizes = {"items": out.size, "channels": shape[1]}
    launch(
        "product/col2im",
        {"T": NAMES[out.dtype]},
        {"columns": reads(columns), "out": writes(out)},
        {**windows._asdict(), **sizes, "columns_stride": columns.strides},
        groups=ceil_div(out.size, THREADS),
        trusted=True,
    )
    return out
