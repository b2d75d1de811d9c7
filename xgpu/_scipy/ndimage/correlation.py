"""Correlation and convolution with given weights."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from xgpu._api.array import Array
from xgpu._api.checks import normalize_axis
from xgpu._api.manipulation.reshaping import flip
from xgpu._api.operands import converted
from xgpu._primitives.window.folds import correlate_window
from xgpu._primitives.window.geometry import MAX_TAPS
from xgpu._primitives.window.lines import correlate_line
from xgpu._runtime.dtypes import FLOAT64, DType, NDArray, Shape
from xgpu._scipy.ndimage.windows import (
    border_mode,
    by_parts,
    chosen_axes,
    complex_of,
    finished,
    holding,
    lead_of,
    leads_of,
    mirrored_origin,
    per_axis,
    require_supported,
    slide,
    spread,
    sum_dtype,
    window_shape,
)
from xgpu._scipy.operands import constant_array, host_values, operands, output_dtype

Weights = Array | NDArray
_EPSILON = np.finfo(FLOAT64).eps


@lru_cache(maxsize=256)
def _pairing(data: bytes) -> str:
    """How opposite taps combine before their weight, if an odd number of weights is symmetric."""
    weights = np.frombuffer(data)
    half = weights.size // 2
    before, after = weights[:half], weights[:half:-1]
    with np.errstate(all="ignore"):
        if weights.size % 2 and (abs(before - after) <= _EPSILON).all():
            return "add"
        return "subtract" if weights.size % 2 and (abs(before + after) <= _EPSILON).all() else ""


def _summed(
    op: str, x: Array, weights: Weights, mode: str, cval: float, dtype: DType, *place: Any
) -> Array:
    """`place` is the axis, the lead and the pairing of a line, or the leads of a window."""
    cval = cval if mode == "constant" else 0.0
    work = sum_dtype(x, dtype, cval)
    wide = holding(x, work)
    if isinstance(weights, Array):
        table = (
            weights
            if weights.dtype == work and wide is x
            else converted(op, holding(weights, work), work)
        )
    else:
        table = constant_array(op, weights, wide.device, work)
    primitive = correlate_line if len(place) > 1 else correlate_window
    result = slide(op, primitive, wide, table, work.type(cval), mode, *place, dtype)
    return result if wide is x else result.to_device(x.device)


def along_axis(
    op: str, x: Array, weights: Weights, axis: int, lead: int, mode: str, cval: Any, dtype: DType
) -> Array:
    """The correlation with real weights, which are float64 if they are an ndarray."""
    if weights.size > MAX_TAPS:
        weights = weights.reshape(spread([weights.size], [axis], x.ndim, 1))
        place: tuple[Any, ...] = (spread([lead], [axis], x.ndim, 0),)
    else:
        place = axis, lead, "" if isinstance(weights, Array) else _pairing(weights.tobytes())
    return by_parts(x, cval, dtype, lambda x, c, to: _summed(op, x, weights, mode, c, to, *place))


def _operands(
    op: str, input: Any, weights: Any, output: Any, cval: Any
) -> tuple[Array, Weights, DType]:
    """Weights stay on a device, unless integers need their symmetry in order to round rightly."""
    is_array = isinstance(weights, Array)
    x = (
        input
        if type(input) is Array
        else operands(op, input, beside=weights if is_array else output)[0]
    )
    weights = weights if is_array else host_values(weights)
    is_complex = "c" in (x.dtype.kind, weights.dtype.kind)
    is_plain = output is None and not is_complex
    dtype = x.dtype if is_plain else output_dtype(op, output, x, x.shape, is_complex)
    require_supported(op, x.dtype, dtype)
    if is_complex and x.dtype.kind != "c" and np.iscomplexobj(cval):
        raise ValueError(f"{op}: cval cannot be complex when the input is real")
    if is_array and dtype.kind in "fc" and not weights._contents.on_host:
        return x, weights, dtype
    return x, host_values(weights, complex if weights.dtype.kind == "c" else float), dtype


def _with_any_weights(
    op: str,
    x: Array,
    weights: Weights,
    dtype: DType,
    reverses: bool,
    with_real: Callable[[Weights, DType], Array],
) -> Array:
    """A convolution reverses the weights, and a correlation conjugates them."""
    if reverses:
        weights = flip(weights) if isinstance(weights, Array) else np.flip(weights)
    if weights.dtype.kind != "c":
        return with_real(weights, dtype)
    real, imaginary = weights.real, weights.imag if reverses else -weights.imag
    if x.dtype.kind == "c":
        a, b = with_real(real, dtype), with_real(imaginary, dtype)
        return complex_of(a.real - b.imag, a.imag + b.real, dtype)
    part = np.finfo(dtype).dtype
    return complex_of(with_real(real, part), with_real(imaginary, part), dtype)


def _filter1d(
    op: str, input: Any, weights: Any, axis: Any, output: Any, mode: Any, cval: Any, origin: Any
) -> Array:
    x, weights, dtype = _operands(op, input, weights, output, cval)
    if weights.ndim != 1 or not weights.size:
        raise RuntimeError(f"{op}: no filter weights given: their shape is {weights.shape}")
    axis, reverses = normalize_axis(op, axis, x.ndim), op == "convolve1d"
    lead, mode = lead_of(op, weights.size, origin), border_mode(op, mode)
    lead = weights.size - 1 - lead if reverses else lead

    def with_real(weights: Weights, dtype: DType) -> Array:
        return along_axis(op, x, weights, axis, lead, mode, cval, dtype)

    result = _with_any_weights(op, x, weights, dtype, reverses, with_real)
    return finished(op, output, result, x, dtype)


def _placed(op: str, shape: Shape, ndim: int, origin: Any, axes: Any) -> tuple[Shape, Shape]:
    """The extents of the weights along each axis of the image, and their leads."""
    axes = chosen_axes(op, axes, ndim)
    taps = window_shape(op, "weights", shape, axes, ndim)
    origins = spread(per_axis(op, origin, len(axes)), axes, ndim, 0)
    if op == "convolve":
        return taps, leads_of(op, taps, [*map(mirrored_origin, taps, origins)])
    return taps, leads_of(op, taps, origins)


_placed_before = lru_cache(maxsize=256)(_placed)


def _filter(
    op: str, input: Any, weights: Any, output: Any, mode: Any, cval: Any, origin: Any, axes: Any
) -> Array:
    x, weights, dtype = _operands(op, input, weights, output, cval)
    place = _placed_before if axes is None and type(origin) is int else _placed
    (taps, leads), mode = place(op, weights.shape, x.ndim, origin, axes), border_mode(op, mode)
    weights = weights if weights.shape == taps else weights.reshape(taps)
    if op == "correlate" and dtype.kind != "c":
        return finished(
            op, output, _summed(op, x, weights, mode, float(cval), dtype, leads), x, dtype
        )

    def with_real(weights: Weights, dtype: DType) -> Array:
        return by_parts(
            x, cval, dtype, lambda x, c, to: _summed(op, x, weights, mode, c, to, leads)
        )

    result = _with_any_weights(op, x, weights, dtype, op == "convolve", with_real)
    return finished(op, output, result, x, dtype)


def correlate1d(
    input: Any,
    weights: Any,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: int = 0,
) -> Array:
    """The sum of each window along an axis times the conjugates of the weights."""
    return _filter1d("correlate1d", input, weights, axis, output, mode, cval, origin)


def convolve1d(
    input: Any,
    weights: Any,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: int = 0,
) -> Array:
    """The sum of each window along an axis times the reversed weights."""
    return _filter1d("convolve1d", input, weights, axis, output, mode, cval, origin)


def correlate(
    input: Any,
    weights: Any,
    output: Any = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Array:
    """The sum of each window times the conjugates of the weights.

    A float32 result of a float32 image is summed in float32, where SciPy uses float64.
    """
    return _filter("correlate", input, weights, output, mode, cval, origin, axes)


def convolve(
    input: Any,
    weights: Any,
    output: Any = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Array:
    """The sum of each window times the reversed weights. It is summed as in `correlate`."""
    return _filter("convolve", input, weights, output, mode, cval, origin, axes)
