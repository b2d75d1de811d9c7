"""The arguments that the filters share: the image, axes, border modes, origins and footprints."""

import operator
from collections.abc import Callable, Iterable, Sequence
from math import inf
from typing import Any

import numpy as np

from xgpu._api.array import Array
from xgpu._api.creation.from_shape import empty
from xgpu._api.operands import as_0d, compute, converted
from xgpu._engine.devices import narrow
from xgpu._engine.primitive import Primitive
from xgpu._primitives.window.geometry import MODES
from xgpu._runtime.dtypes import BOOL, FLOAT16, FLOAT32, FLOAT64, UINT8, DType, NDArray, Shape
from xgpu._scipy.operands import into_output, operands, output_dtype

_MODES = {mode: mode for mode in MODES}
_MODES |= {"grid-constant": "constant", "grid-wrap": "wrap", "grid-mirror": "reflect"}
_MAX_FLOAT32 = float(np.finfo(FLOAT32).max)


def image_of(
    op: str, input: Any, output: Any, *, takes_complex: bool = False
) -> tuple[Array, DType]:
    """The input as an array, and the dtype of the result."""
    x = input if type(input) is Array else operands(op, input, beside=output)[0]
    is_complex = x.dtype.kind == "c"
    if is_complex and not takes_complex:
        raise TypeError(f"{op}: Complex type not supported")
    dtype = x.dtype if output is None else output_dtype(op, output, x, x.shape, is_complex)
    require_supported(op, x.dtype, dtype)
    return x, dtype


def require_supported(op: str, *dtypes: DType) -> None:
    if FLOAT16 in dtypes:
        raise RuntimeError(f"{op}: data type not supported: float16; convert it to float32")


def finished(op: str, output: Any, result: Array, x: Array, dtype: DType) -> Array:
    """A result of filtering `x`, as a new array of its dtype or in `output`."""
    if result is x or result._layout.dtype != dtype or not result._layout.shape:
        result = as_0d(converted(op, result, dtype, copy=result is x))
    return result if output is None else into_output(op, output, result)


def is_sequence(value: Any) -> bool:
    return type(value) is not str and isinstance(value, Iterable) and getattr(value, "ndim", 1) > 0


def per_axis(op: str, value: Any, count: int) -> list[Any]:
    """One value for each of `count` axes."""
    if not is_sequence(value):
        return [value] * count
    values = value.tolist() if isinstance(value, Array) else list(value)
    if len(values) != count:
        raise RuntimeError(
            f"{op}: sequence argument must have length equal to input rank: "
            f"{len(values)} values for {count} axes"
        )
    return values


def chosen_axes(op: str, axes: Any, ndim: int) -> tuple[int, ...]:
    if axes is None:
        return tuple(range(ndim))
    given = [operator.index(axis) for axis in (axes if is_sequence(axes) else [axes])]
    for axis in given:
        if not -ndim <= axis < ndim:
            raise ValueError(f"{op}: axis {axis} is out of range for {ndim} dimensions")
    chosen = tuple([axis % ndim for axis in given])
    if len(set(chosen)) < len(chosen):
        raise ValueError(f"{op}: axes must be unique, not {tuple(given)}")
    return chosen


def border_mode(op: str, mode: Any) -> str:
    if isinstance(mode, str) and mode in _MODES:
        return _MODES[mode]
    if is_sequence(mode):
        raise RuntimeError(f"{op}: a sequence of modes is not supported, but by separable filters")
    raise RuntimeError(f"{op}: boundary mode not supported: {mode!r}; use one of {MODES}")


def lead_of(op: str, taps: int, origin: Any) -> int:
    """How many of a window's taps come before the element that it is for."""
    lead = taps // 2 + operator.index(origin)
    if not 0 <= lead < taps:
        raise ValueError(
            f"{op}: invalid origin {origin}; for {taps} taps it lies "
            f"from {-(taps // 2)} to {(taps - 1) // 2}"
        )
    return lead


def mirrored_origin(taps: int, origin: Any) -> int:
    """The origin that keeps the same tap at the centre when a window is reversed."""
    return -operator.index(origin) - (taps + 1) % 2


def spread(values: Sequence[Any], axes: Sequence[int], ndim: int, other: int) -> tuple[Any, ...]:
    """Values for some axes, as values for all. As in SciPy, a full set is not reordered."""
    if len(axes) == ndim:
        return tuple(values)
    given = dict(zip(axes, values, strict=True))
    return tuple([given.get(axis, other) for axis in range(ndim)])


def window_shape(op: str, name: str, shape: Shape, axes: Sequence[int], ndim: int) -> Shape:
    """That of a table over some axes, in ascending order, as a window on the whole image."""
    if len(shape) != len(axes) or 0 in shape:
        raise RuntimeError(
            f"{op}: {name}.ndim ({len(shape)}) must match len(axes) ({len(axes)}), "
            f"and no axis may be empty; its shape is {shape}"
        )
    return spread(shape, sorted(axes), ndim, 1)


def leads_of(op: str, taps: Shape, origins: Sequence[Any]) -> Shape:
    return tuple([lead_of(op, count, origin) for count, origin in zip(taps, origins, strict=True)])


def sum_dtype(x: Array, dtype: DType, cval: float) -> DType:
    """SciPy sums in float64. Here float32 serves where it holds the image and is the result."""
    is_held = x.dtype == FLOAT32 or x.dtype.itemsize < 4
    is_single = dtype == FLOAT32 and is_held and not _MAX_FLOAT32 < abs(cval) < inf
    return FLOAT32 if is_single else FLOAT64


def holding(x: Array, dtype: DType) -> Array:
    """`x` on a device that has the dtype, since integers round as in float64 at any precision."""
    device = x._layout.device
    return x if narrow(device, dtype) is dtype else x.to_device(device.with_precision("f64"))


def slide(op: str, primitive: Primitive[..., Any], x: Array, *arguments: Any) -> Array:
    """Calls a primitive whose last argument is the dtype of its result, which may be complex.

    Bools come as bytes, as SciPy keeps them between two passes: 0.5 is false, and 2 stays 2.
    """
    dtype = arguments[-1]
    if dtype.kind not in "bc" and x._layout.size:
        return compute(op, primitive, x, *arguments)
    dtype = UINT8 if dtype == BOOL else dtype
    if not x.size:
        return empty(x.shape, dtype=dtype, device=x.device)
    written = np.finfo(dtype).dtype if dtype.kind == "c" else dtype
    return converted(op, compute(op, primitive, x, *arguments[:-1], written), dtype)


def complex_of(real: Array, imaginary: Array, dtype: DType) -> Array:
    result = empty(real.shape, dtype=dtype, device=real.device)
    result.real[...], result.imag[...] = real, imaginary
    return result


def by_parts(
    x: Array, cval: Any, dtype: DType, of_real: Callable[[Array, float, DType], Array]
) -> Array:
    """A real filter, which takes an image, `cval` and a dtype, of an image that may be complex."""
    if x.dtype.kind != "c":
        return of_real(x, float(cval), dtype)
    part, cval = np.finfo(dtype).dtype, complex(cval)
    return complex_of(of_real(x.real, cval.real, part), of_real(x.imag, cval.imag, part), dtype)


def in_dtype(cval: float, dtype: DType) -> Any:
    """As C casts it, but with no undefined result."""
    with np.errstate(all="ignore"):
        whole: NDArray = np.array(cval)
        return (whole if dtype.kind == "f" else whole.astype(np.int64)).astype(dtype)[()]


def line_size(op: str, size: Any) -> int:
    if size < 1:
        raise RuntimeError(f"{op}: incorrect filter size: {size}")
    return operator.index(size)
