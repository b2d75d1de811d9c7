"""Arrays whose elements follow from their positions."""

import cmath
from math import prod
from typing import Any

import numpy as np

from xgpu._compiler.expression import Node, Position, call, cast, compare, coordinate, lookup
from xgpu._compiler.sweeps import stored
from xgpu._compiler.view import Target, View, checked_size
from xgpu._engine.primitive import primitive
from xgpu._runtime.dtypes import DOUBLES, FLOAT32, FLOAT64, DType, NDArray, Shape, complex_dtype


def _working(target: Target, dtype: DType) -> DType:
    """Float64, unless that is in software and the result is a narrower float."""
    is_narrow = dtype.kind in "fc" and dtype not in DOUBLES
    return FLOAT32 if is_narrow and not target.info.f64 else FLOAT64


def _ramp(target: Target, start: Any, step: Any, dtype: DType, steps: int = 1) -> Node:
    """`start + index / steps * step`."""
    working = _working(target, dtype)
    index = cast(coordinate(-1), working)
    if steps != 1:
        index = call("divide", index, working.type(steps))

    def part(first: float, stride: float) -> Node:
        with np.errstate(over="ignore"):
            return call("add", call("multiply", index, working.type(stride)), working.type(first))

    real = part(start.real, step.real)
    if dtype.kind != "c":
        return real
    return call("complex", real, part(start.imag, step.imag), dtype=complex_dtype(working))


def _count(_: Any, count: int, *__: Any) -> int:
    return count


@primitive(
    lambda _, count, first, step, dtype: (np.arange(count) * step + first).astype(dtype),
    size=_count,
)
def float_range(target: Target, count: int, first: float, step: float, dtype: DType) -> View:
    return stored(target, cast(_ramp(target, first, step, dtype), dtype), (count,))


@primitive(
    lambda _, count, first, step: np.arange(count).astype(step.dtype) * step + first, size=_count
)
def integer_range(target: Target, count: int, first: Node, step: Node) -> View:
    return stored(target, call("mad", cast(coordinate(-1), step.dtype), step, first), (count,))


def span_of(first: complex, last: complex) -> complex:
    """Equal infinities are no distance apart."""
    return type(last - first)() if first == last else last - first


def _host_spaced(
    _: Any, first: complex, last: complex, count: int, endpoint: bool, dtype: DType
) -> NDArray:
    if first == last and not cmath.isfinite(first):  # Before 2.6, NumPy gives NaN.
        return np.full(count, first, dtype)
    return np.linspace(first, last, count, endpoint, dtype=dtype)


@primitive(_host_spaced, size=lambda _, first, last, count, *__: count)
def spaced(target: Target, first: Any, last: Any, count: int, endpoint: bool, dtype: DType) -> View:
    shape = (checked_size((count,)),)
    span, steps = span_of(first, last), max(1, count - endpoint)
    # NumPy keeps a subnormal step of float64, but an adapter may flush one of float32.
    least = np.finfo(FLOAT32).smallest_normal if _working(target, dtype) == FLOAT32 else 0
    if span and max(abs(span.real), abs(span.imag)) / steps <= float(least):
        values = _ramp(target, first, span, dtype, steps)
    else:
        values = _ramp(target, first, span / steps, dtype)
    # Finite ends are exact even if the step overflows.
    ends = {0: first} if cmath.isfinite(first) and cmath.isfinite(last) else {}
    if endpoint and count > 1:
        ends[count - 1] = last
    for index, value in ends.items():
        at_end = compare("equal", coordinate(-1), np.int32(index))
        values = call("where", at_end, values.dtype.type(value), values)
    return stored(
        target, cast(call("floor", values) if dtype.kind in "iu" else values, dtype), shape
    )


def _host_frequencies(_: Any, n: int, spacing: float, halved: bool, dtype: DType) -> NDArray:
    return (np.fft.rfftfreq if halved else np.fft.fftfreq)(n, spacing).astype(dtype)


@primitive(_host_frequencies, size=_count)
def frequencies(target: Target, n: int, spacing: float, halved: bool, dtype: DType) -> View:
    count, working = checked_size((n // 2 + 1 if halved else n,)), _working(target, dtype)
    positive = compare("less", coordinate(-1), np.int32(count if halved else (n + 1) // 2))
    cycles = call("where", positive, coordinate(-1), coordinate(-1, -n))
    with np.errstate(over="ignore"):
        step = working.type(1 / (n * spacing))
    return stored(target, cast(call("multiply", cast(cycles, working), step), dtype), (count,))


def _above_diagonal(k: int, shape: Shape) -> Position:
    """The column less the row less `k`. Far diagonals are all alike, and need not fit int32."""
    return Position((-1, 1), -min(max(k, -shape[-2]), shape[-1]))


@primitive(
    lambda _, shape, k, dtype: np.eye(shape[0], shape[1], k, dtype),
    size=lambda _, shape, *__: prod(shape),
)
def diagonal_ones(target: Target, shape: Shape, k: int, dtype: DType) -> View:
    return stored(target, cast(compare("iszero", _above_diagonal(k, shape)), dtype), shape)


@primitive(lambda x, k, lower: np.tril(x, k) if lower else np.triu(x, k))
def triangle(x: View, k: int, lower: bool) -> View:
    side = "less_equal" if lower else "greater_equal"
    kept = compare(side, _above_diagonal(k, x.shape), np.int32(0))
    return stored(x.target, call("where", kept, x, x.dtype.type(0)), x.shape)


@primitive(np.diag, size=lambda x, k: (x.size + abs(k)) ** 2)
def on_diagonal(x: View, k: int) -> View:
    """A square of zeros, with a vector that has elements on diagonal `k`."""
    shape = (x.size + abs(k),) * 2
    checked_size(shape)
    position = Position((x.strides[0], 0), min(k, 0) * x.strides[0])
    is_on = compare("iszero", _above_diagonal(k, shape))
    return stored(x.target, call("where", is_on, lookup(x, position), x.dtype.type(0)), shape)


@primitive(
    lambda _, shape, dtype: np.indices(shape).astype(dtype, copy=False),
    size=lambda _, shape, __: len(shape) * prod(shape),
)
def grid_indices(target: Target, shape: Shape, dtype: DType) -> View:
    """The index along each axis of a shape that has some, stacked."""
    checked_size((len(shape), *shape))
    index: Node = coordinate(-1)
    for axis in range(len(shape) - 1):
        is_own = compare("iszero", coordinate(-1 - len(shape), -axis))
        index = call("where", is_own, coordinate(axis - len(shape)), index)
    return stored(target, cast(index, dtype), (len(shape), *shape))
