"""What the kernels of wgsl/window/ share: border rules, the places of windows, and their launch.

A window's `lead` along an axis is the number of its taps that come before the element it is for.
The kernels work in the dtype of `cval`, the value beyond the edges in the mode "constant".
"""

from collections.abc import Callable, Hashable, Mapping
from importlib import import_module
from math import prod
from typing import Any

import numpy as np

from xgpu._compiler.draft import THREADS, Access, Parameter
from xgpu._compiler.expression import Scalar
from xgpu._compiler.launch import launch, reads, writes
from xgpu._compiler.sweeps import copy
from xgpu._compiler.view import View, ceil_div, contiguous_strides
from xgpu._runtime.dtypes import BOOL, INT32, NAMES, UINT8, DType, NDArray, Shape

MODES = ("constant", "nearest", "wrap", "reflect", "mirror")
MAX_ITERATIONS = 60_000
MAX_TAPS = MAX_ITERATIONS // 4
"""In a launch where a thread may take four results."""


def word_dtype(dtype: DType) -> DType:
    """What a kernel stores in place of a narrow dtype, if no thread has four results in a row."""
    return INT32 if dtype.itemsize < 4 else dtype


def narrowed(words: View, dtype: DType) -> View:
    return words if words.dtype == dtype else copy(words, dtype)


def launch_windows(
    template: str,
    x: View,
    cval: Scalar,
    mode: str,
    out: View,
    constants: Mapping[str, Hashable],
    tables: Mapping[str, View],
    parameters: Mapping[str, Parameter],
    *,
    taps: int,
    items: int | None = None,
) -> None:
    """Each result reads about `taps` elements of `x`.

    A thread takes one result, or four that share words, unless `items` counts the threads.
    """
    if items is None:
        is_packed = out.dtype.itemsize < 4
        items, constants = (
            ceil_div(out.size, 4) if is_packed else out.size,
            {**constants, "wide": is_packed},
        )
        taps *= 4 if is_packed else 1
    accesses: dict[str, Access] = {name: reads(table) for name, table in tables.items()}
    dtypes = {"T": x.dtype, "A": cval.dtype, "W": word_dtype(cval.dtype), "O": out.dtype}
    launch(
        f"window/{template}",
        {**{name: NAMES[dtype] for name, dtype in dtypes.items()}, **constants},
        {
            "x": reads(x if x.is_contiguous else copy(x)),
            **accesses,
            "out": writes(out, wide=bool(constants["wide"])),
        },
        {"items": items, "last": out.size - 1, "mode": MODES.index(mode), **parameters},
        groups=ceil_div(items, THREADS),
        scalars={"cval": cval},
        cost=x.nbytes + out.nbytes + 2 * items * taps,
        trusted=True,
    )


class Window:
    """A window on a contiguous image, with the neighbouring axes that it does not span merged."""

    def __init__(self, shape: Shape, taps: Shape, leads: Shape) -> None:
        axes: list[tuple[int, int, int]] = []
        for extent, count, lead in zip(shape, taps, leads, strict=True):
            if count == 1 and axes and axes[-1][1] == 1:
                extent *= axes.pop()[0]
            axes.append((extent, count, lead))
        self.extents, self.taps, self.leads = zip(*axes or [(1, 1, 0)], strict=True)
        self.windowed = tuple([a for a, count in enumerate(self.taps) if count > 1]) or (0,)
        self.columns = self.taps[self.windowed[-1]]
        self.rows = prod(self.taps) // self.columns
        self.constants = {"rank": len(self.extents), "windowed": self.windowed}
        self.parameters = {
            "extent": self.extents,
            "stride": contiguous_strides(self.extents),
            "taps": self.taps,
            "lead": self.leads,
        }

    def parts(self) -> list[dict[str, tuple[int, int]]]:
        """Ranges of its rows and columns, in C order, that are each short enough for a thread."""
        across = min(self.columns, MAX_TAPS)
        down = max(1, MAX_TAPS // (self.columns + 3))
        return [
            {
                "rows": (row, min(row + down, self.rows)),
                "columns": (column, min(column + across, self.columns)),
            }
            for row in range(0, self.rows, down)
            for column in range(0, self.columns, across)
        ]


def origins_of(taps: Shape, leads: Shape) -> list[int]:
    return [lead - count // 2 for count, lead in zip(taps, leads, strict=True)]


def by_scipy(name: str, x: NDArray, dtype: DType, cval: Any, **options: Any) -> NDArray:
    """A filter of `scipy.ndimage`, which would leave any byte in a bool."""
    function: Callable[..., NDArray] = getattr(import_module("scipy.ndimage"), name)
    out = np.empty(x.shape, UINT8 if dtype == BOOL else dtype)
    function(x, output=out, cval=float(cval), **options)
    return out.astype(dtype, copy=False)


def windowed_by_scipy(
    name: str,
    x: NDArray,
    dtype: DType,
    cval: Any,
    mode: str,
    taps: Shape,
    leads: Shape,
    **options: Any,
) -> NDArray:
    """The same for a window of the image's rank.

    SciPy reads outside an image that a window would reflect four times, so that is padded first.
    """
    options |= {"mode": mode, "origin": origins_of(taps, leads)}
    margins = [
        (count, count) if mode == "reflect" and count > 2 * extent else (0, 0)
        for extent, count in zip(x.shape, taps, strict=True)
    ]
    if not any(map(any, margins)):
        return by_scipy(name, x, dtype, cval, **options)
    inside = tuple([slice(m[0], m[0] + n) for m, n in zip(margins, x.shape, strict=True)])
    return by_scipy(name, np.pad(x, margins, "symmetric"), dtype, cval, **options)[inside].copy()
