"""`pagefun` with the matrix axes first, and convolution."""

from types import ModuleType
from typing import Any

import numpy as np

from benchmarks.row import Row, arrays, normal


def mtimes(xp: ModuleType, a: Any, b: Any) -> Any:
    if xp.__name__ == "xgpu":
        return xp.ext.pagefun("mtimes", a, b)
    return xp.moveaxis(xp.moveaxis(a, -1, 0) @ xp.moveaxis(b, -1, 0), 0, -1)


def mtimes_row(pages: int, n: int) -> Row:
    title = f'`pagefun("mtimes")` of {n} x {n} x {pages:,}'
    return Row(f"pagefun-{n}", title, arrays(*[(n, n, pages)] * 2), mtimes, traffic=1.5)


def convolve(xp: ModuleType, x: Any, w: Any, bias: Any) -> Any:
    """PyTorch has its own convolution. CuPy and NumPy stack the shifted images and multiply."""
    (batch, _, height, width), (filters, _, size, _) = x.shape, w.shape
    pad = size // 2
    if xp.__name__ == "xgpu":
        return xp.ext.conv.conv2d(x, w, bias, pad=pad, activation="relu")
    if xp.__name__.endswith("torch"):
        import torch

        with torch.backends.cudnn.flags(enabled=True, benchmark=True, allow_tf32=False):
            return torch.nn.functional.conv2d(x, w, bias, padding=pad).relu_()
    padded = xp.pad(x, [(0, 0), (0, 0), (pad, pad), (pad, pad)])
    shifted = [padded[..., i : i + height, j : j + width] for i, j in np.ndindex(size, size)]
    z = w.reshape(filters, -1) @ xp.stack(shifted, axis=2).reshape(batch, -1, height * width)
    return xp.maximum(z + bias[:, None], 0).reshape(batch, filters, height, width)


def conv_row(batch: int, channels: int, side: int, filters: int, size: int) -> Row:
    def inputs(fraction: float) -> list[np.ndarray]:
        images = max(1, round(batch * fraction)), channels, side, side
        shapes = images, (filters, channels, size, size), (filters,)
        return [normal(shape, seed=seed) for seed, shape in enumerate(shapes)]

    return Row(
        f"conv2d-{channels}",
        f"`conv2d`, {batch} x {channels} x {side} x {side}, {filters} filters of {size} x {size}",
        inputs,
        convolve,
        0.8,
        operations=lambda x, w, _: 2 * x.size * w.size / channels,
    )


ROWS = [
    mtimes_row(1_000_000, 4),
    mtimes_row(50_000, 32),
    mtimes_row(1_001, 128),
    conv_row(64, 3, 128, 32, 5),
    conv_row(64, 64, 56, 64, 3),
    conv_row(64, 256, 14, 256, 3),
]
