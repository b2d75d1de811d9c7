"""Arrays that are put together from others: joined, rolled and padded."""

from functools import lru_cache
from math import prod
from typing import Any

import numpy as np

from xgpu._compiler.expression import Node, call, cast, constant, coordinate
from xgpu._compiler.sweeps import assign, stored
from xgpu._compiler.view import View, checked_size
from xgpu._engine.primitive import primitive
from xgpu._engine.tensors import SMALL_SIZE
from xgpu._primitives.index.selection import picked
from xgpu._runtime.dtypes import INT32, DType, NDArray, Shape

# More parts are joined in several calls, whose plans then serve any number of them.
MAX_JOINED = 16

Widths = tuple[tuple[int, int], ...]
"""What is added before and after each axis."""


def _host_join_into(out: NDArray, axis: int, stacks: bool, *parts: NDArray) -> None:
    (np.stack if stacks else np.concat)(parts, axis, out=out)


@primitive(_host_join_into, writes=1)
def join_into(out: View, axis: int, stacks: bool, *parts: View) -> None:
    """With `stacks`, the parts lack the axis."""
    start = 0
    for part in parts:
        part = part.expand(axis) if stacks else part
        assign(out.slice(axis, start, start + part.shape[axis]), cast(part, out.dtype))
        start += part.shape[axis]


def _host_join(shape: Shape, dtype: DType, axis: int, stacks: bool, *parts: NDArray) -> NDArray:
    if stacks and not axis:
        return np.array(parts, dtype)
    if stacks:
        key = (*[slice(None)] * axis, None)
        parts = tuple([part[key] for part in parts])
    return np.concat(parts, axis, dtype=dtype)


def _joined_size(shape: Shape, dtype: DType, axis: int, stacks: bool, *parts: Any) -> int:
    """To upload many small parts would cost more than to join them on the host."""
    return prod(shape) if len(parts) <= MAX_JOINED else max([part.size for part in parts])


@primitive(_host_join, size=_joined_size)
def join(shape: Shape, dtype: DType, axis: int, stacks: bool, *parts: View) -> View:
    out = View.empty(parts[0].target, shape, dtype)
    join_into(out, axis, stacks, *parts)
    return out


def _host_roll(x: NDArray, axes: Shape, *shifts: Any) -> NDArray:
    for axis, shift in zip(axes, shifts, strict=True):
        before, cut = (slice(None),) * axis, -int(shift)
        x = np.concat((x[*before, cut:], x[*before, :cut]), axis)
    return x


@primitive(_host_roll)
def roll(x: View, axes: Shape, *shifts: Node) -> View:
    """Distinct axes, each by an int32 that is not negative and is less than its extent."""
    indices: dict[int, Node] = {}
    for axis, shift in zip(axes, shifts, strict=True):
        source = call("subtract", coordinate(axis - x.ndim), shift)
        indices[axis] = call("wrap_index", source, constant(x.shape[axis], INT32))
    return stored(x.target, picked(x, indices), x.shape)


def padded_shape(shape: Shape, widths: Widths) -> Shape:
    return tuple([extent + sum(pair) for extent, pair in zip(shape, widths, strict=True)])


def _padded_size(x: Any, widths: Widths, *_: Any) -> int:
    return prod(padded_shape(x.shape, widths))


@lru_cache(maxsize=256)
def _padded_indices(extent: int, widths: tuple[int, int], mode: Any) -> NDArray:
    return np.pad(np.arange(extent), widths, mode)


def _host_pad_by_repeating(x: NDArray, widths: Widths, mode: Any) -> NDArray:
    """On a small array, a gather along each axis takes a quarter of the time of `np.pad`."""
    if prod(padded_shape(x.shape, widths)) > SMALL_SIZE:
        return np.pad(x, widths, mode)
    for axis, pair in enumerate(widths):
        x = x.take(_padded_indices(x.shape[axis], pair, mode), axis) if any(pair) else x
    return x


@primitive(_host_pad_by_repeating, size=_padded_size)
def pad_by_repeating(x: View, widths: Widths, mode: str) -> View:
    """The modes "edge", "reflect", "symmetric" and "wrap"."""
    shape = padded_shape(x.shape, widths)
    checked_size(shape)
    indices: dict[int, Node] = {
        axis: call(
            f"{mode}_padded", coordinate(axis - x.ndim, -before), constant(x.shape[axis], INT32)
        )
        for axis, (before, after) in enumerate(widths)
        if before or after
    }
    return stored(x.target, picked(x, indices), shape)


def _host_pad_with(x: NDArray, widths: Widths, *constants: Any) -> NDArray:
    if constants[1:]:
        return np.pad(x, widths, constant_values=np.reshape(constants, (-1, 2)))
    out = np.full(padded_shape(x.shape, widths), constants[0], x.dtype)
    out[tuple([slice(w[0], w[0] + n) for w, n in zip(widths, x.shape, strict=True)])] = x
    return out


@primitive(_host_pad_with, size=_padded_size)
def pad_with(x: View, widths: Widths, *constants: Node) -> View:
    """One constant, or one for each end of each axis. As in NumPy, later axes fill the corners."""
    inside = out = View.empty(x.target, padded_shape(x.shape, widths), x.dtype)
    if len(constants) == 1:
        assign(out, constants[0])
    for axis, (before, _) in enumerate(widths):
        inside = inside.slice(axis, before, before + x.shape[axis])
    assign(inside, x)
    for axis, (before, _) in enumerate(widths if len(constants) > 1 else ()):
        assign(out.slice(axis, 0, before), constants[2 * axis])
        assign(out.slice(axis, before + x.shape[axis], None), constants[2 * axis + 1])
    return out
