"""Erosion and dilation of grey images, and what is built from the two."""

from typing import Any, NamedTuple

import numpy as np

from xgpu._api.array import Array
from xgpu._api.operands import converted
from xgpu._primitives.window.folds import raised_extreme
from xgpu._runtime.dtypes import BOOL, FLOAT32, FLOAT64, INT32, UINT8, DType, NDArray
from xgpu._scipy.ndimage.ranks import extreme, footprint_of, placed
from xgpu._scipy.ndimage.windows import (
    border_mode,
    chosen_axes,
    finished,
    holding,
    image_of,
    in_dtype,
    mirrored_origin,
    per_axis,
    slide,
)
from xgpu._scipy.operands import constant_array, host_values


class _Element(NamedTuple):
    """A structuring element, with the rule for the border."""

    op: str
    size: Any
    footprint: NDArray | None
    heights: NDArray | None
    mode: Any
    cval: Any
    origin: Any
    axes: tuple[int, ...]

    def erode(self, x: Array, dtype: DType) -> Array:
        heights = None if self.heights is None else -self.heights
        return self._extreme("minimum", x, self.footprint, heights, self.origin, dtype)

    def dilate(self, x: Array, dtype: DType) -> Array:
        op, size, footprint, heights, _, _, origin, axes = self
        taps = per_axis(op, size if footprint is None else footprint.shape, len(axes))
        origins = [*map(mirrored_origin, taps, per_axis(op, origin, len(axes)))]
        footprint, heights = (t if t is None else np.flip(t) for t in (footprint, heights))
        return self._extreme("maximum", x, footprint, heights, origins, dtype)

    def open(self, x: Array, dtype: DType) -> Array:
        return self.dilate(self.erode(x, self._between(x)), dtype)

    def close(self, x: Array, dtype: DType) -> Array:
        return self.erode(self.dilate(x, self._between(x)), dtype)

    def _between(self, x: Array) -> DType:
        """Between two steps, SciPy's bools keep the whole byte of a sum with a height."""
        return UINT8 if x.dtype == BOOL and self.heights is not None else x.dtype

    def _extreme(
        self, operation: str, x: Array, footprint: Any, heights: Any, origin: Any, dtype: DType
    ) -> Array:
        op, size, _, _, mode, cval, _, axes = self
        if heights is None:
            result = extreme(op, operation, x, size, footprint, mode, cval, origin, axes, dtype)
            return converted(op, result, dtype)
        footprint, leads = placed(op, x, footprint, origin, axes)
        if heights.shape != np.asarray(self.footprint).shape:
            raise RuntimeError(
                f"{op}: structure has the shape {heights.shape}, not the footprint's"
            )
        if not footprint.any():
            raise ValueError(f"{op}: All-zero footprint is not supported")
        work = FLOAT32 if x.dtype == dtype == FLOAT32 else FLOAT64
        wide = holding(converted(op, x, UINT8) if x.dtype == BOOL else x, work)
        mask = constant_array(op, footprint, wide.device, INT32)
        table = constant_array(op, heights.reshape(mask.shape), wide.device, work)
        fill, first = work.type(in_dtype(float(cval), wide.dtype)), int(footprint.argmax())
        settings = fill, border_mode(op, mode), operation, leads, first
        result = slide(op, raised_extreme, wide, mask, table, *settings, dtype)
        return converted(op, result, dtype).to_device(x.device)


def _arguments(
    op: str,
    input: Any,
    size: Any,
    footprint: Any,
    structure: Any,
    output: Any,
    mode: Any,
    cval: Any,
    origin: Any,
    axes: Any,
) -> tuple[Array, DType, _Element]:
    if size is None and footprint is None and structure is None:
        raise ValueError(f"{op}: size, footprint, or structure must be specified")
    footprint = footprint_of(op, size, footprint)
    heights = None if structure is None else host_values(structure, float)
    if footprint is None and heights is not None:
        footprint = np.ones(heights.shape, bool)
    x, dtype = image_of(op, input, output)
    axes = chosen_axes(op, axes, x.ndim)
    return x, dtype, _Element(op, size, footprint, heights, mode, cval, origin, axes)


def _difference(op: str, a: Array, b: Array, dtype: DType) -> Array:
    """In a dtype of the same kind, as `numpy.subtract` would write it."""
    result = a - b
    if not np.can_cast(result.dtype, dtype, "same_kind"):
        raise TypeError(f"{op}: cannot write a {result.dtype} result into an output of {dtype}")
    return converted(op, result, dtype)


def _ignoring_dtype(output: Any, x: Array, dtype: DType) -> DType:
    """SciPy's gradient and Laplacian heed `output` only if it is an array."""
    return dtype if isinstance(output, Array | np.ndarray) else x.dtype


def grey_erosion(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Array:
    """The least under a footprint or in a box, of the elements less the heights of `structure`."""
    op = "grey_erosion"
    x, dtype, element = _arguments(
        op, input, size, footprint, structure, output, mode, cval, origin, axes
    )
    return finished(op, output, element.erode(x, dtype), x, dtype)


def grey_dilation(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Array:
    """The greatest under the reversed footprint, of the elements plus the reversed `structure`."""
    op = "grey_dilation"
    x, dtype, element = _arguments(
        op, input, size, footprint, structure, output, mode, cval, origin, axes
    )
    return finished(op, output, element.dilate(x, dtype), x, dtype)


def grey_opening(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Array:
    """The dilation of the erosion, which removes peaks that the element does not fit."""
    op = "grey_opening"
    x, dtype, element = _arguments(
        op, input, size, footprint, structure, output, mode, cval, origin, axes
    )
    return finished(op, output, element.open(x, dtype), x, dtype)


def grey_closing(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Array:
    """The erosion of the dilation, which fills pits that the element does not fit."""
    op = "grey_closing"
    x, dtype, element = _arguments(
        op, input, size, footprint, structure, output, mode, cval, origin, axes
    )
    return finished(op, output, element.close(x, dtype), x, dtype)


def morphological_gradient(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Array:
    """The dilation less the erosion."""
    op = "morphological_gradient"
    x, dtype, element = _arguments(
        op, input, size, footprint, structure, output, mode, cval, origin, axes
    )
    dtype = _ignoring_dtype(output, x, dtype)
    result = _difference(op, element.dilate(x, x.dtype), element.erode(x, dtype), dtype)
    return finished(op, output, result, x, dtype)


def morphological_laplace(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Array:
    """The dilation plus the erosion, less twice the image."""
    op = "morphological_laplace"
    x, dtype, element = _arguments(
        op, input, size, footprint, structure, output, mode, cval, origin, axes
    )
    dtype = _ignoring_dtype(output, x, dtype)
    total = converted(op, element.dilate(x, x.dtype) + element.erode(x, dtype), dtype)
    result = _difference(op, _difference(op, total, x, dtype), x, dtype)
    return finished(op, output, result, x, dtype)


def white_tophat(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Array:
    """The image less its opening: the peaks that the element does not fit."""
    op = "white_tophat"
    x, dtype, element = _arguments(
        op, input, size, footprint, structure, output, mode, cval, origin, axes
    )
    opened = element.open(x, dtype)
    result = x ^ opened if x.dtype == dtype == BOOL else _difference(op, x, opened, dtype)
    return finished(op, output, result, x, dtype)


def black_tophat(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Array:
    """The closing less the image: the pits that the element does not fit."""
    op = "black_tophat"
    x, dtype, element = _arguments(
        op, input, size, footprint, structure, output, mode, cval, origin, axes
    )
    closed = element.close(x, dtype)
    result = x ^ closed if x.dtype == dtype == BOOL else _difference(op, closed, x, dtype)
    return finished(op, output, result, x, dtype)
