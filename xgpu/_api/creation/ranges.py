"""Evenly spaced values, on a linear or a logarithmic scale, and grids of them."""

import math
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from xgpu._api.arithmetic.operations import OPERATIONS
from xgpu._api.arithmetic.operators import apply, power
from xgpu._api.array import Array
from xgpu._api.checks import not_negative, one_of, require_kind, require_rank_limit
from xgpu._api.creation.from_data import asarray, device_for, dtype_for
from xgpu._api.manipulation import reshaping
from xgpu._api.manipulation.reshaping import moveaxis, with_rank
from xgpu._api.operands import as_array, as_arrays, bounded, compute, converted, host_array
from xgpu._api.promotion import promote
from xgpu._compiler.view import View
from xgpu._engine.devices import Device, DeviceLike, narrow
from xgpu._primitives.elementwise import ramps
from xgpu._runtime.dtypes import (
    COMPLEX64,
    DOUBLES,
    FLOAT32,
    FLOAT64,
    INT64,
    DType,
    canonical_dtype,
    real_dtype,
)

__all__ = ["arange", "geomspace", "linspace", "logspace", "meshgrid"]

_WHERE = OPERATIONS["where"]


def as_number(op: str, name: str, value: Any) -> Any:
    """A Python number from any single value."""
    number = np.asarray(value).item() if getattr(value, "shape", None) == () else value
    if not isinstance(number, int | float | complex):
        raise TypeError(f"{op}: {name} must be a number, not {value!r}")
    return number


def _count(start: float, stop: float, step: float) -> int:
    if step and isinstance(stop - start + step, int):
        return max(0, -int((start - stop) // step))
    if step == 0 or not math.isfinite(steps := (stop - start) / step):
        raise ValueError(f"arange: cannot count from {start} to {stop} in steps of {step}")
    # A huge step can make the quotient underflow to zero, though there is one element.
    return max(1, math.ceil(steps)) if start != stop and (start < stop) == (step > 0) else 0


def arange(
    start: float | Array | None = None,
    stop: float | Array | None = None,
    step: float | Array | None = 1,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike = None,
    like: Array | None = None,
) -> Array:
    """A vector of the values from `start` in steps of `step`, up to but not including `stop`.

    One number alone is `stop`. An array among the three is read, which waits for the device.

    >>> xp.arange(1, 10, 3).tolist()
    [1, 4, 7]
    """
    target = device_for("arange", device, like)
    if stop is None or start is None:
        start, stop = 0, start if stop is None else stop
    step = 1 if step is None else step
    names = ("start", "stop", "step")
    first, end, stride = map(as_number, ["arange"] * 3, names, (start, stop, step))
    whole = all(isinstance(number, int) for number in (first, end, stride))
    wanted = dtype_for("arange", dtype, target, INT64 if whole else FLOAT64)
    require_kind("arange", wanted, "iufc")
    count = _count(first, end, stride)
    # A single value must not be computed from the step, which may be infinite.
    second = first + stride if count > 1 else first

    if wanted.kind in "fc":
        # NumPy's step is the difference of the first two values.
        delta = float(second - first) if whole else float(second) - float(first)
        return compute("arange", ramps.float_range, target, count, float(first), delta, wanted)
    origin, increment = int(first), int(second) - int(first)
    host_array("arange", origin if count else 0, target, wanted)
    base, pitch = np.array([origin % 2**64, increment % 2**64], np.uint64).astype(wanted)
    result: Array = compute("arange", ramps.integer_range, target, count, base, pitch)
    least, greatest = sorted([origin, origin + (count - 1) * increment])
    limits = np.iinfo(wanted)
    return (
        bounded(result, least, greatest)
        if limits.min <= least <= greatest <= limits.max
        else result
    )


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
    ends, count = [_end_of(op, x, target) for x in (start, stop)], not_negative(op, "num", num)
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
    powers = power(base, linspace(start, stop, num, endpoint))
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
    # Rotate the start onto the positive real axis, so that complex values take the shorter arc.
    turn = apply(OPERATIONS["sign"], first)
    ends = [apply(OPERATIONS["log10"], x / turn) for x in (first, last)]
    values = logspace(ends[0], ends[1], num, endpoint) * turn
    values[:1] = first
    if endpoint and num > 1:
        values[-1] = last
    return _in_dtype(moveaxis(values, 0, axis), dtype)


def meshgrid(
    *arrays: Any, copy: bool = True, sparse: bool = False, indexing: str = "xy"
) -> tuple[Array, ...]:
    """A coordinate array for each vector. `indexing="xy"` swaps the first two axes; "ij" does not.

    With `sparse`, each has extent 1 along the other axes. Without `copy`, they are views.
    """
    one_of("meshgrid", "indexing", indexing, ("xy", "ij"))
    require_rank_limit("meshgrid", len(arrays))
    vectors = [reshaping.reshape(x, (-1,)) for x in as_arrays("meshgrid", *arrays)]
    axes = list(range(len(vectors)))
    if indexing == "xy":
        axes[:2] = reversed(axes[:2])
    shape = [vectors[axis].size for axis in axes]
    grids = []
    for x, own in zip(vectors, axes, strict=True):
        strides = [x._view.strides[0] if axis == own else 0 for axis in range(len(axes))]
        extents = [1 if sparse and axis != own else n for axis, n in enumerate(shape)]
        grid = x._viewed(View.restride, tuple(extents), tuple(strides))
        grids.append(converted("meshgrid", grid, x.dtype, copy=bool(copy)))
    return tuple(grids)
