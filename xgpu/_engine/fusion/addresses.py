"""Positions in storage as functions of a kernel's indices, and how to follow one into a map."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from xgpu._compiler.view import View, contiguous_strides, memory_order
from xgpu._runtime.dtypes import Shape

Range: TypeAlias = tuple[int, int]
"""The least and the greatest value."""


class Address(NamedTuple):
    """`start` plus each index, named by its number, times its coefficient."""

    start: int = 0
    terms: tuple[tuple[int, int], ...] = ()

    def reach(self, ranges: Sequence[Range]) -> Range:
        low = high = self.start
        for index, coefficient in self.terms:
            least, greatest = ranges[index]
            low += coefficient * (least if coefficient > 0 else greatest)
            high += coefficient * (greatest if coefficient > 0 else least)
        return low, high

    def narrowed(self, ranges: Sequence[Range], low: int, high: int) -> Iterator[tuple[int, Range]]:
        """Each index, and the part of its range in which the address can be between two bounds."""
        for index, step in self.terms:
            others = Address(self.start, tuple([term for term in self.terms if term[0] != index]))
            least, greatest = others.reach(ranges)
            ends = (low - greatest, high - least)[:: 1 if step > 0 else -1]
            first, last = ranges[index]
            yield index, (max(first, -(-ends[0] // step)), min(last, ends[1] // step))

    def covers(self, extents: Sequence[int], count: int) -> bool:
        """Whether it takes each of `count` neighbouring values once."""
        pitch = 1
        for step, index in sorted([(abs(step), index) for index, step in self.terms]):
            if step != pitch:
                return False
            pitch *= extents[index]
        return pitch == count


def index_address(index: int) -> Address:
    return Address(0, ((index, 1),))


def address_of(start: int, strides: Iterable[int], coordinates: Iterable[Address]) -> Address:
    terms: dict[int, int] = {}
    for stride, coordinate in zip(strides, coordinates, strict=True):
        if stride:
            start += stride * coordinate.start
            for index, coefficient in coordinate.terms:
                terms[index] = terms.get(index, 0) + stride * coefficient
    return Address(start, tuple(sorted([term for term in terms.items() if term[1]])))


class Frame(NamedTuple):
    """A region seen as a C-contiguous array, in which some view is a box."""

    extents: Shape
    axes: tuple[int | None, ...]
    """The view's axis that runs along each of these."""
    box: tuple[Range, ...]

    @property
    def is_whole(self) -> bool:
        return all(own == (0, n - 1) for own, n in zip(self.box, self.extents, strict=True))

    def misses(self, other: Frame) -> bool:
        return self.extents == other.extents and any(
            a[1] < b[0] or b[1] < a[0] for a, b in zip(self.box, other.box, strict=True)
        )

    def merged(self, walks: Sequence[Shape]) -> Frame:
        """A whole frame with the neighbouring axes merged that all these strides allow."""
        extents: list[int] = []
        axes: list[int | None] = []
        for extent, axis in zip(self.extents, self.axes, strict=True):
            outer = axes[-1] if axes else None
            if None not in (axis, outer) and all(s[outer] == extent * s[axis] for s in walks):  # type: ignore[index]
                extents[-1], axes[-1] = extents[-1] * extent, axis
            else:
                extents.append(extent)
                axes.append(axis)
        return Frame(tuple(extents), tuple(axes), tuple([(0, n - 1) for n in extents]))

    def locate(self, address: Address, ranges: Sequence[Range]) -> list[Address] | None:
        """The coordinates of an address, unless they would take a division."""
        pitches = contiguous_strides(self.extents)
        terms: list[list[tuple[int, int]]] = [[] for _ in pitches]
        corner = address.start
        for index, coefficient in address.terms:
            axis = next(a for a, pitch in enumerate(pitches) if pitch <= abs(coefficient))
            if coefficient % pitches[axis]:
                return None
            terms[axis].append((index, coefficient // pitches[axis]))
            corner += coefficient * ranges[index][0]
        coordinates = []
        for own, pitch, extent in zip(terms, pitches, self.extents, strict=True):
            start, corner = divmod(corner, pitch)
            start -= sum([step * ranges[index][0] for index, step in own])
            coordinates.append(Address(start, tuple(own)))
            low, high = coordinates[-1].reach(ranges)
            if low < 0 or high >= extent:
                return None
        return coordinates


def frame_of(view: View) -> Frame | None:
    """None for a view that runs backwards or across itself, or whose region has no known start."""
    if view.base.floats:
        return None
    moving = [a for a, n in enumerate(view.shape) if n > 1 and view.strides[a]]
    order = memory_order(view.strides, moving)
    axes: list[int | None] = list(order)
    pitches = [view.base.nbytes // view.dtype.itemsize, *[view.strides[a] for a in order]]
    if not order or pitches[-1] != 1:
        axes.append(None)
        pitches.append(1)
    if any(inner < 0 or outer % inner for outer, inner in pairwise(pitches)):
        return None
    extents, box, rest = [], [], view.offset
    for axis, (outer, inner) in zip(axes, pairwise(pitches), strict=True):
        start, rest = divmod(rest, inner)
        extents.append(outer // inner)
        box.append((start, start + (0 if axis is None else view.shape[axis] - 1)))
        if box[-1][1] >= extents[-1]:
            return None
    return Frame(tuple(extents), tuple(axes), tuple(box))


def are_apart(a: View, b: View) -> bool:
    """Whether two views of one region certainly share no element."""
    (start, stop), (other_start, other_stop) = a.byte_span(), b.byte_span()
    if stop <= other_start or other_stop <= start:
        return True
    first, second = (frame_of(a), frame_of(b)) if a.dtype == b.dtype else (None, None)
    return first is not None and second is not None and first.misses(second)
