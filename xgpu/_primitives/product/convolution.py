"""Convolution as a tiled product whose right factor is read through the windows of the images."""

from math import prod

import numpy as np

from xgpu._compiler.binding import bindings_of
from xgpu._compiler.draft import Launch
from xgpu._compiler.launch import add_launch, reads, writes
from xgpu._compiler.sweeps import assign, reshape
from xgpu._compiler.view import View, ceil_div, next_power_of_two
from xgpu._engine.primitive import primitive
from xgpu._primitives.product import gemm, winograd
from xgpu._primitives.product.activations import Output, host_activated
from xgpu._primitives.product.endings import ended
from xgpu._primitives.product.windows import Windows, host_im2col
from xgpu._primitives.reduce.folds import reduce
from xgpu._runtime.adapters import compiles_slowly
from xgpu._runtime.dtypes import NAMES, DType, NDArray

# The host unfolds a batch in parts of about this size, at most.
_MAX_UNFOLDED_BYTES = 1 << 30
_THREADS = 128
_DEPTH = 8


def _host_convolution(
    x: NDArray, w: NDArray, windows: Windows, _: str, activation: str, dtype: DType, *bias: NDArray
) -> NDArray:
    depth, places = windows.matrix_shape(1, x.shape[1])
    out = np.empty((len(x), len(w), places), dtype)
    step = max(1, _MAX_UNFOLDED_BYTES // max(1, depth * places * x.itemsize))
    for start in range(0, len(x), step):
        images = x[start : start + step]
        z = w.reshape(len(w), depth) @ host_im2col(images, windows)
        z = z.reshape(len(w), len(images), places)
        out[start : start + step] = host_activated(z, activation, dtype, *bias)
    return out.reshape(len(x), len(w), *windows.places)


@primitive(_host_convolution, size=lambda x, w, *_: x.size * w.size // max(1, w.shape[1]) // 8)
def convolution(
    x: View,
    w: View,
    windows: Windows,
    method: str,
    activation: str,
    dtype: DType,
    bias: View | None = None,
) -> View:
    """Images [B, C, H, W] through filters [F, C, KH, KW] of the same dtype, as [B, F, OH, OW]."""
    (batch, channels), filters = x.shape[:2], w.shape[0]
    out = View.empty(x.target, (batch, filters, *windows.places), dtype)
    depth, places = windows.matrix_shape(1, channels)
    output = Output(reshape(out, (batch, filters, places)).move_axis(0, 1), activation, bias)
    if not (out.size and depth):
        assign(output.view, output.value(dtype.type(0)))
    elif method == "auto" and winograd.repays(x, w, windows):
        winograd.convolve(x, w, windows, output)
    else:
        _in_parts(x, reshape(w, (filters, depth)), windows, output)
    return out


def _in_parts(x: View, weights: View, windows: Windows, output: Output) -> None:
    """Halves the batch, and then the filters, until one kernel can bind them."""
    filters, batch, _ = output.view.shape
    views = [x, weights, output.view, *filter(None, [output.bias])]
    if bindings_of(views) <= x.target.info.max_storage_buffers or batch == filters == 1:
        _multiply(x, weights, windows, output)
    elif batch > 1:
        for half in (0, batch // 2), (batch // 2, batch):
            _in_parts(x.slice(0, *half), weights, windows, output.images(*half))
    else:
        for half in (0, filters // 2), (filters // 2, filters):
            _in_parts(x, weights.slice(0, *half), windows, output.filters(*half))


def choose_tiling(weights: View, n: int) -> gemm.Tiling:
    """A tile as tall as the filters allow, since each tile gathers its windows anew.

    Its sides are powers of two, so that the taps of a thread are evenly spaced.
    """
    m, info = weights.shape[0], weights.target.info
    has_registers = weights.dtype.itemsize == 4 and not compiles_slowly(info, weights.dtype)
    side = 8 if has_registers and m > 16 and m * n >= gemm.TARGET_GROUPS * 64 * _THREADS else 4
    down = min(16, max(4, next_power_of_two(ceil_div(m, side))))
    tiling = gemm.Tiling(down, max(16, _THREADS // down), side, side, _DEPTH, 2)
    return gemm.within_limits(tiling, weights)


def _multiply(x: View, weights: View, windows: Windows, output: Output) -> None:
    (m, k), n = weights.shape, prod(output.view.shape[1:])
    tiling = choose_tiling(weights, n)
    grid, splits = gemm.tile_grid(tiling, 1, m, n, k)
    lines, across = divmod(min(tiling.depth, 4 * tiling.threads // tiling.width), windows.taps[1])
    constants = gemm.tile_constants(tiling, weights, weights.dtype)
    constants |= dict.fromkeys("TAB", NAMES[x.dtype]) | {"batch_rank": 0, "accumulates": False}
    constants["wide_out"] = n % 4 == 0
    constants |= {"windowed": True, "padded": any(windows.pad), "wide_b": False, "b_along_k": False}
    operands = {"a": reads(weights, wide=bool(constants["wide_a"])), "b": reads(x)}
    if splits > 1:
        partials = View.empty(x.target, (splits, *output.view.shape), x.dtype)
        operands["out"] = writes(partials, wide=n % 4 == 0)
    product = Launch(
        "product/gemm",
        constants,
        operands,
        {
            **windows._asdict(),
            **grid,
            **{"m": m, "n": n, "k": k, "upper": 0, "out_row": n, "out_column": 1},
            **{"a_row": weights.strides[0], "a_column": weights.strides[1], "b_stride": x.strides},
            "tap_step": (*divmod(lines, windows.taps[0]), across),
        },
        groups=grid["tiles"] * splits,
        cost=x.nbytes + grid["tiles_down"] * tiling.height * n * k * x.dtype.itemsize // 20,
        threads=tiling.threads,
        trusted=True,
    )
    add_launch(product if splits > 1 else ended(product, output.sweep(x.dtype), 1))
    if splits > 1:
        sums = reduce(x.target, "add", partials, partials.shape, (0,))
        assign(output.view, output.value(sums))
