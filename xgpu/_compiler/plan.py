"""Finished work: launches with their pipelines, and when each slot is allocated and freed."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from xgpu._compiler.binding import Bound, bind
from xgpu._compiler.draft import Launch, Slot, Sweep, Work
from xgpu._compiler.expression import Node, Pick, Scatter, nodes_of, rebuilt
from xgpu._compiler.maps import map_launch
from xgpu._compiler.rows import rows_launch
from xgpu._compiler.splitting import fitted
from xgpu._compiler.view import ceil_div
from xgpu._runtime.gpu import Gpu
from xgpu._runtime.memory import Storage

if TYPE_CHECKING:
    from xgpu._runtime.native import Dispatch

_MAX_GROUPS_PER_AXIS = 65535
# What a plan takes of host memory, apart from its parameters.
_PLAN_BYTES, _LAUNCH_BYTES, _BINDING_BYTES = 400, 600, 150


def without_picks(sweep: Sweep) -> Sweep:
    if not any(isinstance(node, Pick) for node in nodes_of(sweep.roots)):
        return sweep

    def change(node: Node) -> Node:
        return node.as_lookup(sweep.shape) if isinstance(node, Pick) else node

    roots = rebuilt(sweep.roots, change)
    stores = [(out, root) for (out, _), root in zip(sweep.stores, roots, strict=False)]
    scatter = roots[-1] if isinstance(roots[-1], Scatter) else None
    return Sweep(sweep.shape, stores, sweep.rows, scatter)


def _launches(work: Work) -> list[Launch]:
    if isinstance(work, Launch):
        return [work]
    lower = map_launch if work.rows is None else rows_launch
    return [lower(part) for part in fitted(without_picks(work))]


def _grids(bound: Bound, max_cost: int) -> Iterator[tuple[bytes, int, int, int]]:
    """The range of workgroups, the grid and the cost of each dispatch of a launch."""
    groups = bound.groups
    step = ceil_div(groups, max(1, ceil_div(bound.cost, max_cost)))
    for start in range(0, groups, step):
        count = min(step, groups - start)
        rows = ceil_div(count, _MAX_GROUPS_PER_AXIS)
        head = struct.pack("2I", start, start + count)
        yield head, ceil_div(count, rows), rows, bound.cost * count // groups


def _moved(words: bytes, floating: list[tuple[int, int, int]], anchors: Sequence[int]) -> bytes:
    moved = memoryview(bytearray(words)).cast("I")
    for word, given, size in floating:
        moved[word] = (moved[word] + anchors[given] // size) & 0xFFFFFFFF
    return moved.tobytes()


class Plan:
    """Making one compiles its kernels, and may raise `Refused`."""

    __slots__ = ("_blanks", "_last_sizes", "_results", "_steps", "cost", "launches", "nbytes")

    def __init__(self, gpu: Gpu, work: Sequence[Work], given: int, results: Sequence[Slot]) -> None:
        bound = [bind(gpu, launch) for item in work for launch in _launches(item)]
        numbers: dict[Slot, int] = {}

        def number(slot: Slot, sizes: list[tuple[int, int]]) -> int:
            if slot.given is not None:
                return slot.given
            if slot not in numbers:
                numbers[slot] = given + len(numbers)
                sizes.append((numbers[slot], slot.nbytes))
            return numbers[slot]

        self._steps: list[tuple[Any, ...]] = []
        last_uses: dict[int, list[int]] = {}
        self.nbytes = _PLAN_BYTES
        for launch in bound:
            sizes: list[tuple[int, int]] = []
            releases: list[int] = []
            buffers = [(number(slot, sizes), segment) for slot, segment in launch.buffers]
            last_uses |= {index: releases for index, _ in buffers}
            words, scalars = launch.words, launch.scalars
            if not any(isinstance(scalar, int) for scalar in scalars):
                words, scalars = b"".join([words, *scalars]), []  # type: ignore[list-item]
            grids = list(_grids(launch, gpu.queue.max_dispatch_cost))
            self._steps.append(
                (sizes, launch.pipeline, buffers, words, launch.floating, scalars, grids, releases)
            )
            self.nbytes += _LAUNCH_BYTES + len(words) + _BINDING_BYTES * len(buffers)
        self._last_sizes: list[tuple[int, int]] = []
        self._results = [number(slot, self._last_sizes) for slot in results]
        for index in last_uses.keys() - self._results:
            last_uses[index].append(index)
        self._blanks = [None] * len(numbers)
        self.cost = sum([launch.cost for launch in bound])
        self.launches = len(bound)

    def run(
        self,
        gpu: Gpu,
        given: list[Any],
        anchors: Sequence[int],
        variables: Any,
        dispatches: list[Dispatch],
    ) -> list[Storage]:
        """Allocate, add to `dispatches`, and give the storage of the results.

        `anchors` are the bytes from which the given storage floats, and `variables` the bytes of
        each by its number. Temporaries go back to the pool, so nothing else may allocate until the
        dispatches are queued.
        """
        slots = given + self._blanks
        take, bind_group, floats = gpu.pool.take, gpu.queue.bind, any(anchors)
        for sizes, pipeline, sources, words, floating, scalars, grids, releases in self._steps:
            for index, nbytes in sizes:
                slots[index] = take(nbytes)
            buffers = tuple([slots[index].buffers[segment] for index, segment in sources])
            group = bind_group(pipeline.layout, buffers)
            if floats and floating:
                words = _moved(words, floating, anchors)
            if scalars:
                words += b"".join([variables[x] if type(x) is int else x for x in scalars])
            for head, x, y, cost in grids:
                dispatches.append((pipeline, group, head + words, x, y, buffers, cost))
            for index in releases:
                slots[index] = None
        for index, nbytes in self._last_sizes:
            slots[index] = take(nbytes)
        return [slots[index] for index in self._results]
