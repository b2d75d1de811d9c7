"""A strided window on storage, and the ways to rearrange one without touching the data."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import zip_longest
from math import prod
from typing import Any, Protocol

from xgpu._compiler.symbols import cached
from xgpu._runtime.adapters import DeviceInfo
from xgpu._runtime.dtypes import DType, Shape

# Kernels index with 32 bits, and the real view of a complex array doubles its positions.
MAX_ELEMENTS = 2**31 - 1
MAX_RANK = 64


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def next_power_of_two(n: int) -> int:
    return 1 << max(n - 1, 0).bit_length()


@cached(4096)
def contiguous_strides(shape: Shape) -> Shape:
    strides, step = [], 1
    for extent in reversed(shape):
        strides.append(step)
        step *= extent or 1
    return tuple(reversed(strides))


def checked_size(shape: Shape) -> int:
    """The number of elements, if kernels can index that many."""
    size = prod(shape)
    if size > MAX_ELEMENTS:
        raise ValueError(
            f"shape {shape} has {size:,} elements; the limit on a GPU is {MAX_ELEMENTS:,}"
        )
    return size


def _sliced(extent: int, start: int | None, stop: int | None, step: int) -> tuple[int, int]:
    """The first index of a slice, and its length. `range` would pin symbols."""
    low, high = (0, extent) if step > 0 else (-1, extent - 1)
    ends = (low, high) if step > 0 else (high, low)
    first, end = [
        default if index is None else max(index + extent, low) if index < 0 else min(index, high)
        for index, default in zip((start, stop), ends, strict=True)
    ]
    return first, max(0, ceil_div(end - first, step))


class Target(Protocol):
    """The adapter that a kernel is made for, and where its new storage comes from."""

    info: DeviceInfo
    segment_bytes: int

    def allocate(self, nbytes: int) -> Any: ...


class View:
    """Immutable. Strides and the offset count elements; strides may be zero or negative.

    `base` stands for the storage: a draft's `Region`, or the engine's name for an array's contents.
    """

    __slots__ = ("base", "dtype", "offset", "shape", "strides")

    def __init__(
        self, base: Any, dtype: DType, shape: Shape, strides: Shape, offset: int = 0
    ) -> None:
        self.base = base
        self.dtype = dtype
        self.shape = shape
        self.strides = strides
        self.offset = offset

    @staticmethod
    def empty(target: Target, shape: Shape, dtype: DType) -> View:
        """New C-contiguous storage with arbitrary contents."""
        base = target.allocate(checked_size(shape) * dtype.itemsize)
        return View(base, dtype, shape, contiguous_strides(shape))

    @property
    def target(self) -> Target:
        return self.base.target

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def nbytes(self) -> int:
        return prod(self.shape) * self.dtype.itemsize

    @property
    def geometry(self) -> tuple[DType, Shape, Shape, int]:
        return self.dtype, self.shape, self.strides, self.offset

    @property
    def is_contiguous(self) -> bool:
        expected = contiguous_strides(self.shape)
        return self.strides == expected or all(
            extent == 1 or stride == wanted
            for extent, stride, wanted in zip(self.shape, self.strides, expected, strict=True)
        )

    @property
    def is_broadcast(self) -> bool:
        return 0 in self.strides and any(
            stride == 0 and extent > 1
            for extent, stride in zip(self.shape, self.strides, strict=True)
        )

    def byte_span(self) -> tuple[int, int]:
        """The first byte of storage that the view touches, and one past the last."""
        if 0 in self.shape:
            return 0, 0
        low = high = self.offset
        for extent, stride in zip(self.shape, self.strides, strict=True):
            if stride < 0:
                low += (extent - 1) * stride
            else:
                high += (extent - 1) * stride
        return low * self.dtype.itemsize, (high + 1) * self.dtype.itemsize

    def span(self) -> tuple[int, int]:
        """The least and the greatest position, in elements, of a view that is not empty."""
        start, stop = self.byte_span()
        return start // self.dtype.itemsize, stop // self.dtype.itemsize - 1

    def on(self, base: Any) -> View:
        """The same window on other storage."""
        return View(base, self.dtype, self.shape, self.strides, self.offset)

    def restride(self, shape: Iterable[int], strides: Iterable[int], shift: int = 0) -> View:
        """Any other window on the same storage, starting `shift` elements further on."""
        return View(self.base, self.dtype, tuple(shape), tuple(strides), self.offset + shift)

    def permute(self, axes: Sequence[int]) -> View:
        """Axes that are left out stay at their first index."""
        return self.restride([self.shape[a] for a in axes], [self.strides[a] for a in axes])

    def move_axis(self, source: int, destination: int) -> View:
        axes = list(range(self.ndim))
        moved = axes.pop(source)
        axes.insert(destination % self.ndim, moved)
        return self.permute(axes)

    @property
    def mT(self) -> View:
        return self.move_axis(-1, -2)

    def slice(self, axis: int, start: int | None, stop: int | None, step: int = 1) -> View:
        """As Python slices one axis."""
        shape, strides = list(self.shape), list(self.strides)
        first, count = _sliced(shape[axis], start, stop, step)
        shift = first * strides[axis] if count else 0
        shape[axis] = count
        if count > 1:
            strides[axis] *= step
        return self.restride(shape, strides, shift)

    def select(self, axis: int, index: int) -> View:
        """Drop an axis, at a non-negative index."""
        shape, strides = list(self.shape), list(self.strides)
        del shape[axis]
        return self.restride(shape, strides, index * strides.pop(axis))

    def expand(self, axis: int) -> View:
        """Insert an axis of extent 1, which becomes the result's axis `axis`."""
        axis %= self.ndim + 1
        shape, strides = self.shape, self.strides
        return self.restride(
            (*shape[:axis], 1, *shape[axis:]), (*strides[:axis], 0, *strides[axis:])
        )

    def broadcast_to(self, shape: Shape) -> View:
        if shape == self.shape:
            return self
        kept = [0 if n == 1 else s for n, s in zip(self.shape, self.strides, strict=True)]
        return self.restride(shape, [0] * (len(shape) - len(kept)) + kept)

    def diagonal(self, offset: int = 0) -> View:
        """The diagonal of the last two axes, as the last axis."""
        corner = self.slice(-1, offset, None) if offset >= 0 else self.slice(-2, -offset, None)
        return corner.restride(
            (*self.shape[:-2], min(corner.shape[-2:])),
            (*self.strides[:-2], self.strides[-2] + self.strides[-1]),
        )

    def component(self, dtype: DType, index: int) -> View:
        """The real (0) or imaginary (1) parts of a complex view, whose real dtype is `dtype`."""
        strides = tuple(2 * stride for stride in self.strides)
        return View(self.base, dtype, self.shape, strides, 2 * self.offset + index)

    def reshaped(self, shape: Shape) -> View | None:
        """The same elements in C order under another shape; None if that takes a copy."""
        if self.is_contiguous or 0 in shape:
            return self.restride(shape, contiguous_strides(shape))
        extents, (steps,) = collapse(self.shape, [self.strides])
        runs = list(zip(extents, steps, strict=True))
        strides = []
        left, stride = 1, 0
        for extent in reversed(shape):
            if left == 1 and extent > 1:
                left, stride = runs.pop()
            if left % extent:
                return None
            strides.append(stride)
            left //= extent
            stride *= extent
        return self.restride(shape, reversed(strides))


def common_shape(*shapes: Shape) -> Shape:
    """What shapes that are known to agree broadcast to. NumPy's function stops at 32 axes."""
    columns = zip_longest(*map(reversed, shapes), fillvalue=1)
    return tuple([0 if 0 in extents else max(extents) for extents in columns][::-1])


def collapse(shape: Sequence[int], strides: Sequence[Sequence[int]]) -> tuple[Shape, list[Shape]]:
    """Drop axes of extent 1, and merge the neighbours that every set of strides allows."""
    extents: list[int] = []
    merged: list[list[int]] = [[] for _ in strides]
    for axis, extent in enumerate(shape):
        if extent == 1:
            continue
        pairs = list(zip(merged, strides, strict=True))
        if extents and all(done[-1] == extent * steps[axis] for done, steps in pairs):
            extents[-1] *= extent
            for done, steps in pairs:
                done[-1] = steps[axis]
        else:
            extents.append(extent)
            for done, steps in pairs:
                done.append(steps[axis])
    return tuple(extents), [tuple(done) for done in merged]


def memory_order(strides: Sequence[int], axes: Iterable[int]) -> list[int]:
    """The axes from the longest stride to the shortest; broadcast axes come first."""
    return sorted(
        axes, key=lambda axis: -abs(strides[axis]) if strides[axis] else -MAX_ELEMENTS * 4
    )
