"""Weighted sums, minima and maxima over a window of any rank."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from xgpu._compiler.expression import Scalar
from xgpu._compiler.sweeps import contiguous
from xgpu._compiler.view import View
from xgpu._engine.primitive import primitive
from xgpu._primitives.window.geometry import (
    MAX_TAPS,
    Window,
    launch_windows,
    windowed_by_scipy,
)
from xgpu._runtime.adapters import compiles_slowly
from xgpu._runtime.dtypes import DType, NDArray, Shape

_MAX_UNROLLED = 49


def _fold(
    x: View,
    tables: Mapping[str, View],
    cval: Scalar,
    mode: str,
    operation: str,
    leads: Shape,
    dtype: DType,
    first_tap: int = 0,
) -> View:
    """`tables` has the "weights" of a sum, or the "mask" and the "heights" of an extreme."""
    table = next(iter(tables.values()))
    window = Window(x.shape, table.shape, leads)
    tables, parts = {name: contiguous(view) for name, view in tables.items()}, window.parts()
    constants = {**window.constants, "operation": operation}
    for part in parts:
        out = View.empty(x.target, x.shape, dtype if part is parts[-1] else cval.dtype)
        launch_windows(
            "fold",
            x,
            cval,
            mode,
            out,
            {**constants, "resumes": "earlier" in tables},
            tables,
            {**window.parameters, **part, "first_tap": first_tap},
            taps=min(table.size, MAX_TAPS),
        )
        tables = {**tables, "earlier": out}
    return out


def _host_correlate(
    x: NDArray, weights: NDArray, cval: Any, mode: str, leads: Shape, dtype: DType
) -> NDArray:
    return windowed_by_scipy(
        "correlate", x, dtype, cval, mode, weights.shape, leads, weights=weights
    )


@primitive(_host_correlate)
def correlate_window(
    x: View, weights: View, cval: Scalar, mode: str, leads: Shape, dtype: DType
) -> View:
    """The weights have the rank of `x`, and the dtype of `cval`."""
    if weights.size <= _MAX_UNROLLED and not compiles_slowly(x.target.info, cval.dtype):
        window, out = Window(x.shape, weights.shape, leads), View.empty(x.target, x.shape, dtype)
        offsets = tuple(np.ndindex(*[window.taps[axis] for axis in window.windowed]))
        constants = {**window.constants, "offsets": offsets, "operation": "add"}
        tables = {"weights": contiguous(weights)}
        launch_windows(
            "unrolled", x, cval, mode, out, constants, tables, window.parameters, taps=weights.size
        )
        return out
    return _fold(x, {"weights": weights}, cval, mode, "add", leads, dtype)


def _host_raised(
    x: NDArray,
    mask: NDArray,
    heights: NDArray,
    cval: Any,
    mode: str,
    operation: str,
    leads: Shape,
    first_tap: int,
    dtype: DType,
) -> NDArray:
    name = "grey_erosion"
    if operation == "minimum":
        heights = -heights
    else:
        name, mask, heights = "grey_dilation", np.flip(mask), np.flip(heights)
        leads = tuple([count - 1 - lead for count, lead in zip(mask.shape, leads, strict=True)])
    return windowed_by_scipy(
        name, x, dtype, cval, mode, mask.shape, leads, footprint=mask, structure=heights
    )


@primitive(_host_raised)
def raised_extreme(
    x: View,
    mask: View,
    heights: View,
    cval: Scalar,
    mode: str,
    operation: str,
    leads: Shape,
    first_tap: int,
    dtype: DType,
) -> View:
    """The "minimum" or "maximum" of each element plus its height, where an int32 mask is set."""
    tables = {"mask": mask, "heights": heights}
    return _fold(x, tables, cval, mode, operation, leads, dtype, first_tap)
