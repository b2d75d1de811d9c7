"""Values that are evenly spaced between two ends, on a linear or a logarithmic scale."""

import math
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from xgpu._api.arithmetic import elementwise
from xgpu._api.arithmetic.operations import OPERATIONS
from xgpu._api.arithmetic.operators import apply
from xgpu._api.array import Array
from xgpu._api.checks import integer, require_kind
from xgpu._api.making.creation import arange, as_number, asarray, device_for, dtype_for
from xgpu._api.operands import as_array, as_arrays, compute, converted
from xgpu._api.promotion import promote
from xgpu._api.shaping.manipulation import moveaxis, with_rank
from xgpu._engine.devices import Device, DeviceLike, narrow
from xgpu._primitives.elementwise import ramps
from xgpu._runtime.dtypes import COMPLEX64, DOUBLES, FLOAT32, DType, canonical_dtype, real_dtype

_WHERE = OPERATIONS["where"]


def _linspace_dtype(op: str, device: Device, *ends: Any) -> DType:
    """The dtype in which NumPy spaces values between these ends."""
    types = [x if type(x) in (int, float, complex) else x.dtype for x in ends]
    return narrow(device, canonical_dtype(op, np.result_type(*types, 1.0)))


def _end_of(op: str, value: Any, device: Device) -> Any:
    """A number or an array as it is, and a sequence as an array."""
    is_number = type(value) in (int, float, complex) or isinstance(value, np.number)
    return value if is_number else as_array(op, value, device)


def _spaced_arrays(first: Array, last: Array, count: int, steps: int) -> tuple[Array, Array]:
    """With NumPy's roundings, in the dtype of the ends."""
    # Equal infinities are no distance apart.
    span = apply(_WHERE, first == last, 0, last - first)
    step = span / steps if steps > 0 else span
    positions = arange(count, dtype=real_dtype(span.dtype), device=span.device)
    positions = positions[(..., *[None] * span.ndim)]
    # A step that vanishes may have underflowed.
    late = positions / max(steps, 1) * span
    values = apply(_WHERE, (step == 0).any(), late, positions * step) + first
    if 0 < steps < count:
        values[-1] = last
    return values, step


@overload
def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    retstep: Literal[False] = False,
    dtype: DTypeLike | None = None,
    axis: int = 0,
    *,
    device: DeviceLike = None,
) -> Array: ...
@overload
def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    *,
    retstep: Literal[True],
    dtype: DTypeLike | None = None,
    axis: int = 0,
    device: DeviceLike = None,
) -> tuple[Array, Array | complex]: ...


def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike | None = None,
    axis: int = 0,
    *,
    device: DeviceLike = None,
) -> Array | tuple[Array, Array | complex]:
    """`num` evenly spaced values from `start` to `stop`, which is left out without `endpoint`.

    Ends that are arrays broadcast, and the values then run along `axis`. With `retstep`, the result
    is the values and the step between them.

    >>> xp.linspace(0, 1, 3).tolist()
    [0.0, 0.5, 1.0]
    """
    op = "linspace"
    target = device_for(op, device, None, start if isinstance(start, Array) else stop)
    ends, count = [_end_of(op, x, target) for x in (start, stop)], integer(op, "num", num)
    if count < 0:
        raise ValueError(f"{op}: num must not be negative, but is {count}")
    working, steps = _linspace_dtype(op, target, *ends), count - bool(endpoint)
    wanted = dtype_for(op, dtype, target, working)
    require_kind(op, wanted, "c" if working.kind == "c" else "iufc")
    step: Array | complex
    are_single = any(hasattr(x, "dtype") and x.dtype in (FLOAT32, COMPLEX64) for x in ends)
    if any(np.ndim(x) for x in ends) or (are_single and working not in DOUBLES):
        first, last = [asarray(x, working, device=target) for x in ends]
        values, step = _spaced_arrays(first, last, count, steps)
        values = converted(op, values // 1 if wanted.kind in "iu" else values, wanted)
    else:
        numbers = [as_number(op, "each end", x) for x in ends]
        low, high = [x if isinstance(x, complex) else float(x) for x in numbers]
        values = compute(op, ramps.spaced, target, low, high, count, bool(endpoint), wanted)
        step = ramps.span_of(low, high) / max(steps, 1)
    if axis != 0:
        values = moveaxis(values, 0, axis)
    return (values, step if steps > 0 else math.nan) if retstep else values


def _in_dtype(values: Array, dtype: DTypeLike | None) -> Array:
    return values if dtype is None else values.astype(dtype, copy=False)


def logspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    base: ArrayLike = 10.0,
    dtype: DTypeLike | None = None,
    axis: int = 0,
) -> Array:
    """`base` to each power of `linspace(start, stop, num, endpoint)`, along `axis`, in `dtype`."""
    if np.ndim(base):
        start, stop, base = as_arrays("logspace", start, stop, base)
        start = with_rank(start, base.ndim)
    powers = elementwise.pow(base, linspace(start, stop, num, endpoint))
    return _in_dtype(moveaxis(powers, 0, axis), dtype)


def geomspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    dtype: DTypeLike | None = None,
    axis: int = 0,
) -> Array:
    """`num` values from `start` to `stop` with a constant ratio. The arguments are `linspace`'s.

    The ends are checked for zero, which waits for the device.
    """
    op = "geomspace"
    first, last = as_arrays(op, start, stop)
    wanted = canonical_dtype(op, float if dtype is None else dtype)
    working = promote(first.device, first.dtype, last.dtype, float, wanted)
    first, last = converted(op, first, working), converted(op, last, working)
    if ((first == 0) | (last == 0)).any():
        raise ValueError(f"{op}: no constant ratio leads to or from zero")
    # Turned onto the positive axis, a complex start takes the shorter way round to its end.
    turn = elementwise.sign(first)
    ends = [elementwise.log10(x / turn) for x in (first, last)]
    values = logspace(ends[0], ends[1], num, endpoint) * turn
    values[:1] = first
    if endpoint and num > 1:
        values[-1] = last
    return _in_dtype(moveaxis(values, 0, axis), dtype)
