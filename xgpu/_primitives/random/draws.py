"""Fills arrays from a stream of Philox4x32-10."""

from collections.abc import Hashable, Mapping
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from xgpu._compiler.launch import THREADS, ceil_div, launch, reads, writes
from xgpu._compiler.map import contiguous
from xgpu._compiler.view import View
from xgpu._runtime.dtypes import NAMES, DType, Shape
from xgpu._runtime.gpu import Gpu

Distribution: TypeAlias = Literal["uniform", "normal"]


class Stream(NamedTuple):
    """The generator's 64-bit key, and the upper 64 bits of its counter."""

    key: int
    number: int


def _generate(
    out: View,
    stream: Stream,
    constants: Mapping[str, Hashable],
    bounds: Mapping[str, View | np.generic],
) -> View:
    arrays = {
        name: reads(contiguous(bound.broadcast_to(out.shape)))
        for name, bound in bounds.items()
        if isinstance(bound, View)
    }
    launch(
        "random/philox",
        {"T": NAMES[out.dtype], "bounds_vary": bool(arrays), **constants},
        {**arrays, "out": writes(out, wide=True)},
        {
            "count": out.size,
            "key": (stream.key, stream.key >> 32),
            "stream": (stream.number, stream.number >> 32),
        },
        scalars={name: bound for name, bound in bounds.items() if not isinstance(bound, View)},
        groups=ceil_div(out.size, 4 * THREADS),
        cost=4 * out.nbytes,
        trusted=True,
    )
    return out


def floats(gpu: Gpu, stream: Stream, shape: Shape, dtype: DType, kind: Distribution) -> View:
    """Uniform values in [0, 1), or standard normal ones."""
    return _generate(View.empty(gpu, shape, dtype), stream, {"distribution": kind}, {})


def integers(
    gpu: Gpu,
    stream: Stream,
    shape: Shape,
    dtype: DType,
    low: View | np.generic,
    largest: View | np.generic,
    *,
    wide: bool,
) -> View:
    """`low` plus a uniform value from 0 to `largest`, wrapped into the dtype.

    The bounds are uint64: two scalars or two views. `wide` says that `largest` may pass 32 bits.
    """
    constants = {"distribution": "integers", "wide": wide}
    bounds = {"low": low, "largest": largest}
    return _generate(View.empty(gpu, shape, dtype), stream, constants, bounds)
