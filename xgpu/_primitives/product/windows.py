"""Unfolds the windows of images into the columns of a matrix, and sums them back."""

from math import prod
from typing import NamedTuple

import numpy as np

from xgpu._compiler.draft import THREADS
from xgpu._compiler.launch import launch, reads, writes
from xgpu._compiler.view import View, ceil_div
from xgpu._engine.primitive import primitive
from xgpu._runtime.dtypes import NAMES, NDArray, Shape
from xgpu._runtime.errors import Refusal, Refused

# The rows over which a thread of im2col spreads the cost of finding its window.
_SPAN = 16
_MAX_ITERATIONS = 60_000


class Windows(NamedTuple):
    """Where windows lie on an image. Each field is a height and a width."""

    image: Shape
    taps: Shape
    stride: Shape
    pad: Shape
    places: Shape
    """How many windows fit down and across."""

    def matrix_shape(self, batch: int, channels: int) -> tuple[int, int]:
        return channels * prod(self.taps), batch * prod(self.places)


def host_im2col(x: NDArray, windows: Windows) -> NDArray:
    padded = np.pad(x, [(0, 0), (0, 0), *[(margin, margin) for margin in windows.pad]])
    every = np.lib.stride_tricks.sliding_window_view(padded, windows.taps, (2, 3))
    chosen = every[:, :, :: windows.stride[0], :: windows.stride[1]]
    return chosen.transpose(1, 4, 5, 0, 2, 3).reshape(windows.matrix_shape(*x.shape[:2]))


def _host_col2im(columns: NDArray, shape: Shape, windows: Windows) -> NDArray:
    (batch, channels, height, width), (top, left) = shape, windows.pad
    (down, across), (rows, count) = windows.stride, windows.places
    taps = columns.reshape(channels, *windows.taps, batch, rows, count)
    padded = np.zeros((batch, channels, height + 2 * top, width + 2 * left), columns.dtype)
    for i, j in np.ndindex(windows.taps):
        padded[:, :, i::down, j::across][:, :, :rows, :count] += taps[:, i, j].swapaxes(0, 1)
    return padded[:, :, top : top + height, left : left + width].copy()


@primitive(host_im2col, size=lambda x, windows: prod(windows.matrix_shape(*x.shape[:2])))
def im2col(x: View, windows: Windows) -> View:
    rows, columns = windows.matrix_shape(*x.shape[:2])
    out = View.empty(x.target, (rows, columns), x.dtype)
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


@primitive(_host_col2im)
def col2im(columns: View, shape: Shape, windows: Windows) -> View:
    down, across = map(min, map(ceil_div, windows.taps, windows.stride), windows.places)
    if down * (across + 2) > _MAX_ITERATIONS:
        raise Refused(Refusal.TOO_LARGE, f"{down * across:,} windows overlap at one pixel")
    out = View.empty(columns.target, shape, columns.dtype)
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
