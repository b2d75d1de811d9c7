"""Finished work: launches with their pipelines, and when each region is allocated and freed."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from xgpu._compiler.binding import Bound, bind
from xgpu._compiler.draft import Launch, Region, Sweep, Work
from xgpu._compiler.expression import Node, Pick, nodes_of, rebuilt
from xgpu._compiler.maps import map_launch
from xgpu._compiler.rows import rows_launch
from xgpu._compiler.splitting import fitted, with_roots
from xgpu._compiler.symbols import Line, Tape, pinned
from xgpu._runtime.gpu import Gpu
from xgpu._runtime.memory import Buffer, Storage
from xgpu._runtime.pace import grid

if TYPE_CHECKING:
    from xgpu._runtime.batches import Dispatch

# What a plan takes of host memory, apart from its parameters.
_PLAN_BYTES, _LAUNCH_BYTES, _BINDING_BYTES = 400, 600, 150


def without_picks(sweep: Sweep) -> Sweep:
    if not any(isinstance(node, Pick) for node in nodes_of(sweep.roots)):
        return sweep

    def change(node: Node) -> Node:
        return node.as_lookup(sweep.shape) if isinstance(node, Pick) else node

    outs = [out for out, _ in sweep.stores]
    return with_roots(sweep, sweep.shape, outs, rebuilt(sweep.roots, change))


def _launches(work: Work) -> list[Launch]:
    if isinstance(work, Launch):
        return [work]
    lower = map_launch if work.rows is None else rows_launch
    return [lower(part) for part in fitted(without_picks(work))]


def _with_pinned_constants(launch: Launch) -> Launch:
    launch.constants = {name: pinned(value) for name, value in launch.constants.items()}
    launch.threads = pinned(launch.threads)
    return launch


def bound_launches(gpu: Gpu, work: Work, has_symbols: bool = False) -> list[Bound]:
    launches = _launches(work)
    if has_symbols:
        launches = list(map(_with_pinned_constants, launches))
    return [bind(gpu, launch) for launch in launches]


def _moved(words: bytes, floating: list[tuple[int, int, int]], anchors: Sequence[int]) -> bytes:
    moved = memoryview(bytearray(words)).cast("I")
    for word, given, size in floating:
        moved[word] = (moved[word] + anchors[given] // size) & 0xFFFFFFFF
    return moved.tobytes()


def _getter(keys: Sequence[int]) -> Callable[[Any], tuple[Any, ...]]:
    return itemgetter(*keys) if len(keys) > 1 else lambda items: (items[keys[0]],)


def _parameters(launch: Bound) -> tuple[bytes, Any]:
    """What follows the words: with no variables its bytes, else a format and what fills it."""
    variables = [x for x in launch.scalars if isinstance(x, int)]
    parts = [x for x in launch.scalars if isinstance(x, bytes)]
    if not variables:
        return b"".join(parts), None
    parts = [b"%b" if isinstance(x, int) else x.replace(b"%", b"%%") for x in launch.scalars]
    return b"".join(parts), _getter(variables)


class _Start(NamedTuple):
    """The first bytes of a buffer, which a bind group takes as it does a whole one."""

    handle: Any
    size: int


class Plan:
    """Making one starts to compile its kernels, and may raise `Refused`."""

    __slots__ = (
        "_last_sizes",
        "_results",
        "_steps",
        "cost",
        "dispatch_count",
        "nbytes",
        "pipelines",
    )

    def __init__(
        self,
        gpu: Gpu,
        work: Sequence[Work | list[Bound]],
        given: Sequence[Region],
        results: Sequence[Region],
    ) -> None:
        parts = [item if isinstance(item, list) else bound_launches(gpu, item) for item in work]
        bound = [launch for part in parts for launch in part]
        self.dispatch_count = len(bound)
        self.pipelines = list({launch.pipeline: None for launch in bound})
        # Regions are numbered, and their buffers too, in the order in which they come to exist.
        places: dict[Region, tuple[int, int]] = {}
        counts = [0, 0]

        def place(region: Region, sizes: list[int]) -> tuple[int, int]:
            if region not in places:
                places[region] = counts[0], counts[1]
                counts[:] = counts[0] + 1, counts[1] + region.segments
                sizes.append(region.nbytes)
            return places[region]

        for region in given:
            place(region, [])
        self._steps: list[tuple[Any, ...]] = []
        last_uses: dict[int, list[int]] = {}
        self.nbytes = _PLAN_BYTES
        for launch in bound:
            sizes: list[int] = []
            releases: list[int] = []
            buffers = _getter([place(region, sizes)[1] + part for region, part in launch.buffers])
            last_uses |= {places[region][0]: releases for region, _ in launch.buffers}
            extent = *grid(launch.groups), launch.cost
            parameters = launch.words, launch.floating, *_parameters(launch)
            binds = launch.pipeline, buffers, launch.lengths
            self._steps.append((sizes, *binds, *parameters, extent, releases))
            self.nbytes += (
                _LAUNCH_BYTES + launch.parameter_bytes + _BINDING_BYTES * len(launch.buffers)
            )
        self._last_sizes: list[int] = []
        self._results = [place(region, self._last_sizes)[0] for region in results]
        for number in last_uses.keys() - {*self._results, *range(len(given))}:
            last_uses[number].append(number)
        self.cost = sum([launch.cost for launch in bound])

    def run(
        self,
        gpu: Gpu,
        storages: list[Any],
        anchors: Sequence[int],
        variables: Any,
        dispatches: list[Dispatch],
    ) -> list[Storage]:
        """Allocate, add to `dispatches`, and give the storage of the results.

        `storages` are the given ones, and are added to. `anchors` are the bytes from which they
        float, and `variables` the bytes of each by its number. Temporaries go back to the pool, so
        nothing else may allocate until the dispatches are queued.
        """
        every: list[Buffer] = []
        for storage in storages:
            every += storage.buffers
        take, bind_group, floats = gpu.pool.take, gpu.queue.bind, any(anchors)
        for sizes, pipeline, chosen, lengths, words, floating, scalars, values, (
            x,
            y,
            cost,
        ), releases in self._steps:
            for nbytes in sizes:
                storages.append(take(nbytes))
                every += storages[-1].buffers
            bound = buffers = chosen(every)
            if lengths:
                bound = tuple(map(_Start, [buffer.handle for buffer in buffers], lengths))
            group = bind_group(pipeline.layout, bound)
            if floats and floating:
                words = _moved(words, floating, anchors)
            words += scalars if values is None else scalars % values(variables)
            dispatches.append((pipeline, group, words, x, y, buffers, cost))
            for number in releases:
                storages[number] = None
        if self._last_sizes:
            storages += map(take, self._last_sizes)
        return [storages[number] for number in self._results]

    def run_on_tape(
        self, gpu: Gpu, tape: Tape, given: Sequence[tuple[Line, int]], variables: Sequence[Line]
    ) -> tuple[list[Any], list[Line]]:
        """`run` for a plan of symbols, as lines of their tape: its dispatches and results.

        `given` are storages with the number of their buffers. No offset floats.
        """
        storages, every, dispatches = list[Line](), list[Line](), list[Any]()

        def add(storage: Line, segments: int) -> None:
            storages.append(storage)
            every.extend([tape.line("{}.buffers[{}]", storage, n) for n in range(segments)])

        def take(sizes: Sequence[int]) -> None:
            for nbytes in sizes:
                add(tape.line("{}({})", gpu.pool.take, nbytes), gpu.pool.segments(nbytes))

        for storage, segments in given:
            add(storage, segments)
        for sizes, pipeline, chosen, _, words, _, scalars, values, extent, releases in self._steps:
            take(sizes)
            buffers = tape.line("{}", chosen(every))
            group = tape.line("{}({}, {})", gpu.queue.bind, pipeline.layout, buffers)
            if scalars:
                tail = tape.line("{} % {}", scalars, values(variables)) if values else scalars
                words = tape.line("{} + {}", words, tail)
            dispatches.append((pipeline, group, words, *extent[:2], buffers, extent[2]))
            for number in releases:
                tape.forget(storages[number])
        take(self._last_sizes)
        return dispatches, [storages[number] for number in self._results]
