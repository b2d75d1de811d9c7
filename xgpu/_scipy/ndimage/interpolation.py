"""Resamples images by splines: at given positions, or under an affine map."""

import operator
import warnings
from collections.abc import Sequence
from functools import lru_cache
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.operands import compute, converted
from xgpu._engine.devices import narrow
from xgpu._engine.primitive import Primitive
from xgpu._engine.tensors import SMALL_SIZE, Layout
from xgpu._primitives.splines.sample import Spline, spline_at, spline_mapped
from xgpu._runtime.dtypes import FLOAT64, UINT8, DType, Shape
from xgpu._scipy.ndimage.grids import index_grids
from xgpu._scipy.ndimage.splines import (
    checked_mode,
    checked_order,
    coefficients,
    working_dtype,
)
from xgpu._scipy.ndimage.windows import complex_of, per_axis
from xgpu._scipy.operands import host_values, into_output, operands, output_dtype

# The prefilter has no rule for these modes, so SciPy extends the image by this many elements.
_PADDED_MODES, _MARGIN = ("nearest", "grid-constant"), 12


def _rounded(op: str, values: Array, dtype: DType) -> Array:
    """Halves round away from zero, and what is out of range goes to the nearest limit."""
    if dtype.kind in "fc":
        return converted(op, values, dtype)
    if dtype.kind == "b":
        return converted(op, converted(op, values, UINT8), dtype)
    limits = np.iinfo(dtype)
    moved = values + xp.copysign(0.5, values)
    inside = converted(op, xp.maximum(moved, float(limits.min)), dtype)
    return xp.where(moved >= float(limits.max), dtype.type(limits.max), inside)


@lru_cache(maxsize=256)
def _method(
    op: str, x: Layout, dtype: DType, order: int, mode: str, prefilter: bool
) -> tuple[Spline, DType, bool]:
    """The spline, the dtype to work in, and whether the image and the result need no other step."""
    working, mode = working_dtype(op, x, dtype), checked_mode(op, mode)
    if prefilter and x.size <= SMALL_SIZE and x.device.info.f64:
        # Coefficients in float32 cost a few roundings, which buys no speed at this size.
        working = narrow(x.device, FLOAT64)
    spline = Spline(order, mode, _MARGIN if prefilter and mode in _PADDED_MODES else 0)
    return spline, working, x.size > 0 and x.dtype == dtype == working and not prefilter


def _interpolate(
    op: str,
    x: Array,
    shape: Shape,
    axes: Sequence[int],
    sample: Primitive[..., Any],
    positions: tuple[Any, ...],
    output: Any,
    order: int,
    mode: str,
    cval: Any,
    prefilter: bool,
) -> Array:
    """`sample` takes the coefficients along `axes`, the spline, `cval`, and the `positions`."""
    layout, prefilter = x._layout, order > 1 and bool(prefilter)
    is_complex = layout.dtype.kind == "c"
    dtype = layout.dtype if output is None else output_dtype(op, output, x, shape, is_complex)
    spline, working, is_direct = _method(op, layout, dtype, order, mode, prefilter)
    if is_direct and output is None and 0 not in shape:
        return compute(op, sample, x, spline, working.type(float(cval)), *positions)

    def values(part: Array, outside: float) -> Array:
        if not (part.size and prod(shape)):
            return xp.full(shape, outside, dtype=working, device=x.device)
        if spline.margin:
            widths = [(_MARGIN * (axis in axes),) * 2 for axis in range(x.ndim)]
            rule: Any = {"mode": "edge"} if mode == "nearest" else {"constant_values": outside}
            part = xp.pad(part, widths, **rule)
        part = converted(op, part, working)
        if prefilter:
            part = coefficients(op, part, order, axes, spline.mode)
        return compute(op, sample, part, spline, working.type(outside), *positions)

    if is_complex:
        cval = complex(cval)
        result = complex_of(values(x.real, cval.real), values(x.imag, cval.imag), dtype)
    else:
        result = _rounded(op, values(x, float(cval)), dtype)
    return into_output(op, output, result)


def _mapped(
    op: str, x: Array, shape: Shape, axes: Shape, source: str, numbers: Any, *options: Any
) -> Array:
    positions = shape, axes, source, *numbers
    return _interpolate(op, x, shape, axes, spline_mapped, positions, *options)


def _scaled(op: str, x: Array, shape: Shape, steps: Sequence[Any], *options: Any) -> Array:
    """`steps` has the four numbers that `spline_mapped` takes, each for all axes or for each."""
    numbers = np.empty((x.ndim, 4))
    for column, step in enumerate(steps):
        numbers[:, column] = step
    return _mapped(op, x, shape, tuple(range(x.ndim)), "scaled", tuple(numbers.flat), *options)


def _image(op: str, input: Any, output: Any) -> Array:
    (x,) = operands(op, input, beside=output)
    _require_axes(op, x.ndim)
    return x


def _require_axes(op: str, *ranks: int) -> None:
    if min(ranks) < 1:
        raise RuntimeError(f"{op}: input and output rank must be > 0")


def _for_each_axis(op: str, name: str, value: Any, rank: int) -> Any:
    numbers = host_values(per_axis(op, value, rank), FLOAT64)
    if numbers.ndim > 1:
        raise RuntimeError(f"{op}: no proper {name} provided")
    return numbers


def map_coordinates(
    input: ArrayLike,
    coordinates: ArrayLike,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
) -> Array:
    """The image at fractional positions, whose components lie along the first axis.

    It is interpolated by a spline of an `order` from 0 to 5, and continued by `mode` and `cval`.
    Without `prefilter`, the image is taken to hold the spline's coefficients.
    """
    op = "map_coordinates"
    order, x, given = checked_order(op, order), input, coordinates
    if type(x) is not Array or type(given) is not Array:
        x, given = operands(op, x, given, beside=output)
    rank, shape = len(x._layout.shape), given._layout.shape
    if given._layout.dtype.kind == "c":
        raise TypeError(f"{op}: Complex type not supported for coordinates")
    _require_axes(op, rank, len(shape) - 1)
    if shape[0] != rank:
        raise RuntimeError(f"{op}: invalid shape for coordinate array: {shape}, for {rank} axes")
    options = output, order, mode, cval, prefilter
    return _interpolate(op, x, shape[1:], range(rank), spline_at, (given,), *options)


def affine_transform(
    input: ArrayLike,
    matrix: ArrayLike,
    offset: ArrayLike = 0.0,
    output_shape: Sequence[int] | None = None,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
) -> Array:
    """The image at `matrix @ index + offset`, for each index of the result.

    The matrix may be a diagonal, or hold the offset as one more column, or be homogeneous.
    The other arguments are those of `map_coordinates`.
    """
    op = "affine_transform"
    options = output, checked_order(op, order), mode, cval, prefilter
    x = _image(op, input, output)
    if output_shape is None:
        output_shape = output.shape if isinstance(output, Array | np.ndarray) else x.shape
    shape, rank = _checked_shape(op, output_shape), x.ndim
    _require_axes(op, len(shape))
    factors = host_values(matrix, FLOAT64)
    if factors.ndim not in (1, 2) or not len(factors):
        raise RuntimeError(f"{op}: no proper affine matrix provided")
    if factors.shape in ((rank, rank + 1), (rank + 1, rank + 1)):
        if len(factors) > rank and factors[rank].tolist() != (last := [0] * rank + [1]):
            raise ValueError(
                f"{op}: Expected homogeneous transformation matrix with shape {factors.shape} for "
                f"image shape {x.shape}, but bottom row was not equal to {last}"
            )
        factors, offset = factors[:rank, :rank], factors[:rank, rank]
    if len(factors) != rank:
        raise RuntimeError(f"{op}: affine matrix has wrong number of rows: {len(factors)}")
    if factors.shape[-1] != len(shape):
        raise RuntimeError(f"{op}: affine matrix has wrong number of columns: {factors.shape[-1]}")
    start = _for_each_axis(op, "offset", offset, rank)
    if factors.ndim == 1:
        return _scaled(op, x, shape, (start / factors, 0, factors, 0), *options)
    if len(shape) != rank:
        grids, rows = index_grids(shape, FLOAT64, x.device), zip(factors, start, strict=True)
        at = xp.stack([sum(map(operator.mul, grids, row), first) for row, first in rows])
        return map_coordinates(x, at, *options)
    numbers = tuple(np.column_stack([factors, start]).flat)
    return _mapped(op, x, shape, tuple(range(rank)), "matrix", numbers, *options)


def _checked_shape(op: str, extents: Any) -> Shape:
    shape = tuple(map(operator.index, extents))
    if min(shape, default=0) < 0:
        raise ValueError(f"{op}: negative dimensions are not allowed: {shape}")
    return shape


def shift(
    input: ArrayLike,
    shift: ArrayLike,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
) -> Array:
    """The image moved by a distance, or one for each axis. See `map_coordinates` for the rest."""
    op = "shift"
    options = output, checked_order(op, order), mode, cval, prefilter
    x = _image(op, input, output)
    return _scaled(op, x, x.shape, (-_for_each_axis(op, "shift", shift, x.ndim), 0, 1, 0), *options)


def zoom(
    input: ArrayLike,
    zoom: ArrayLike,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
    *,
    grid_mode: bool = False,
) -> Array:
    """The image enlarged by a factor, or one for each axis. See `map_coordinates` for the rest.

    The centres of the outermost elements stay in place, or with `grid_mode` their outer edges.
    """
    op = "zoom"
    options = output, checked_order(op, order), mode, cval, prefilter
    x = _image(op, input, output)
    factors = _for_each_axis(op, "zoom", zoom, x.ndim).tolist()
    shape = _checked_shape(op, [round(n * f) for n, f in zip(x.shape, factors, strict=True)])
    if prefilter and factors == [1] * x.ndim:
        dtype = output_dtype(op, output, x, shape, x.dtype.kind == "c")
        return into_output(op, output, converted(op, x, dtype, copy=True))
    if grid_mode and mode in ("constant", "wrap"):
        advice = f"It is recommended to use mode = grid-{mode} instead of {mode}"
        warnings.warn(f"{advice} when grid_mode is True.", stacklevel=3)
    ends, half = (0, 0.5) if grid_mode else (1, 0)
    steps = [
        (n - ends) / (m - ends) if m != ends else 1 for n, m in zip(x.shape, shape, strict=True)
    ]
    return _scaled(op, x, shape, (0, half, steps, -half), *options)


@lru_cache(maxsize=1024)
def _rotation(angle: float, plane: Shape, reshape: bool) -> tuple[Shape, tuple[Any, ...]]:
    """The extents of a rotated plane, and the rows of the map from it to the original."""
    cos, sin = special.cosdg(angle), special.sindg(angle)
    matrix, extents = np.array([[cos, sin], [-sin, cos]]), np.array(plane)
    if reshape:
        corners = matrix @ (extents[:, None] * [[0, 0, 1, 1], [0, 1, 0, 1]])
        extents = (np.ptp(corners, axis=1) + 0.5).astype(int)
    start = (np.array(plane) - 1) / 2 - matrix @ ((extents - 1) / 2)
    return tuple(extents.tolist()), tuple(np.column_stack([matrix, start]).flat)


def rotate(
    input: ArrayLike,
    angle: float,
    axes: Sequence[int] = (1, 0),
    reshape: bool = True,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
) -> Array:
    """The image turned by some degrees in the plane of two axes.

    With `reshape`, the result is large enough to hold it all. See `map_coordinates` for the rest.
    """
    op = "rotate"
    (x,) = operands(op, input, beside=output)
    rank, axes = x.ndim, list(axes)
    if rank < 2:
        raise ValueError(f"{op}: input array should be at least 2D, not of shape {x.shape}")
    if len(axes) != 2:
        raise ValueError(f"{op}: axes should contain exactly two values, not {axes}")
    if not all(float(axis).is_integer() for axis in axes):
        raise ValueError(f"{op}: axes should contain only integer values, not {axes}")
    first, second = plane = tuple(sorted([int(axis) % rank for axis in axes]))
    if min(axes) < -rank or max(axes) >= rank or (first == second and rank > 2):
        raise ValueError(f"{op}: invalid rotation plane specified: {axes}")
    shape = list(x.shape)
    extents, numbers = _rotation(float(angle), (shape[first], shape[second]), bool(reshape))
    shape[first], shape[second] = extents
    options = output, checked_order(op, order), mode, cval, prefilter
    return _mapped(op, x, tuple(shape), plane if rank > 2 else (0, 1), "matrix", numbers, *options)
