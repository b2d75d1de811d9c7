"""A draft as a graph: each write makes a new version of a region, and each read names one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from math import prod
from typing import Any

from xgpu._compiler.draft import Launch, Region, Sweep, Work
from xgpu._compiler.expression import (
    Fold,
    Lookup,
    Node,
    Pick,
    Position,
    Scatter,
    UserCall,
    nodes_of,
    view_of,
)
from xgpu._compiler.rows import grid_of
from xgpu._compiler.view import View
from xgpu._engine.fusion import costs
from xgpu._engine.fusion.addresses import Frame, are_apart, frame_of
from xgpu._engine.fusion.background import InSteps
from xgpu._runtime.dtypes import Shape

# A read looks past at most this many writes that miss it, which keeps planning linear.
_MAX_SKIPPED_WRITES = 32
_MAX_SOURCES = 24


@dataclass(eq=False)
class Version:
    """The contents of a region between two writes."""

    region: Region
    writer: Item | None = None
    """None for what the plan is given, and for a new region's arbitrary contents."""
    earlier: Version | None = None
    """The version that supplies what the writer leaves alone."""
    readers: set[tuple[Any, ...]] = field(default_factory=set)
    """The number of each item that reads it, with how."""
    is_table: bool = False
    """Whether some reader needs it in storage."""
    is_result: bool = False

    # The scheduler fills in the rest.
    users: dict[Any, None] = field(default_factory=dict)
    """The kernels that need it, in any way."""
    is_stored: bool = False
    in_place: bool = False
    """Whether it takes over the storage of the earlier version."""
    home: Region | None = None


@dataclass
class Cone:
    """What computing an element takes, with all the work behind it that nothing else reads."""

    weight: int = 0
    work: float = 0.0
    """For each element."""
    loads: int = 0
    traffic: float = 0.0
    """For all the elements."""
    sources: frozenset[Region] = frozenset()
    """Its result, and the regions that it loads."""
    loaded: Sequence[Region] = ()
    """The last few of the latter."""
    row_length: int = 0
    """Of a fold among that work."""
    has_users_code: bool = False


class Item:
    """One piece of work, with the versions that it reads and writes."""

    def __init__(self, number: int, origin: int, work: Work) -> None:
        self.number, self.work = number, work
        self.origin = origin
        """Where in the draft's work it comes from."""
        self.reads: dict[int, tuple[View, Version]] = {}
        """By the identity of the node, or of a launch's view."""
        self.outputs: list[Version] = []
        self.nodes: list[Node] = [] if isinstance(work, Launch) else nodes_of(work.roots)
        self.is_opaque = isinstance(work, Launch) or work.scatter is not None
        self.ends = work.ends if isinstance(work, Launch) else None
        self.frame: Frame | None = None
        """Set if its one output can be computed wherever that is read."""
        self.shape: Shape = ()
        """The axes over which to compute the whole of that output."""
        self.depth = 0
        """For a partial write: how many small ones in a row end with it, at least 1."""
        self.own = costs.Demand()
        self.cone = Cone()

    @property
    def sweep(self) -> Sweep:
        assert isinstance(self.work, Sweep)
        return self.work

    @property
    def out(self) -> View:
        return self.sweep.stores[0][0]

    @property
    def earlier(self) -> Version | None:
        """The version with the elements outside a partial write, unless they are arbitrary."""
        earlier = self.outputs[0].earlier
        return earlier if earlier and (earlier.writer or earlier.region.given is not None) else None


def _walks(item: Item) -> list[Shape]:
    shape, walks = item.sweep.shape, []
    for node in item.nodes:
        if isinstance(node, View):
            walks.append(node.broadcast_to(shape).strides)
        elif isinstance(node, Pick):
            walks.append(node.parts(shape)[0].strides)
        elif isinstance(node, Position):
            walks.append(node.strides_over(shape))
    return walks


def _find_frame(item: Item) -> None:
    sweep = item.sweep
    if len(sweep.stores) > 1 or (sweep.rows and grid_of(sweep.shape, sweep.rows).splits > 1):
        return
    frame = frame_of(item.out)
    if frame is None:
        return
    item.shape = tuple([extent for extent in frame.extents if extent > 1])
    if frame.is_whole:
        item.frame, item.outputs[0].earlier = frame.merged(_walks(item)), None
    elif item.out.base.segments == 1 and sweep.rows is None:
        item.frame = frame
        if (earlier := item.earlier) is not None:
            earlier.readers.add((item.number, "around"))
        if (before := earlier and earlier.writer) and before.frame is not None:
            item.depth = before.depth
            if len(before.shape) > len(item.shape) and before.out.dtype == item.out.dtype:
                item.shape = before.shape
        item.depth = 1 if 2 * item.out.nbytes > item.out.base.nbytes else item.depth + 1


def _latest(version: Version, view: View) -> Version:
    """The last version whose write may have changed what a view holds."""
    for _ in range(_MAX_SKIPPED_WRITES):
        writer = version.writer
        if version.earlier is None or writer is None or writer.is_opaque or writer.sweep.rows:
            break
        if not are_apart(writer.out, view):
            break
        version = version.earlier
    return version


def _measure(item: Item) -> None:
    size = prod(item.sweep.shape)
    item.own = costs.demand_of(item.nodes, item.sweep.stores[0][0].target.info)
    cone = Cone(item.own.weight, item.own.work, has_users_code=item.own.has_users_code)
    loaded: dict[Region, None] = {}
    reads = list(item.reads.values())
    if item.depth:
        cone.weight, cone.work = cone.weight + costs.GUARD, cone.work + costs.GUARD * costs.STEP
        reads += [(item.out, item.earlier)] if item.earlier else []
    for view, version in {(id(v), x.offset, x.strides): (x, v) for x, v in reads}.values():
        writer = version.writer
        if (
            writer
            and writer.frame
            and len(version.readers) == 1
            and not (version.is_table or writer.own.loops)
        ):
            cone.row_length = cone.row_length or writer.cone.row_length
            if not version.is_result and not writer.sweep.rows and view.size >= size:
                cone.weight += writer.cone.weight
                cone.work += writer.cone.work
                cone.has_users_code |= writer.cone.has_users_code
                cone.loads += writer.cone.loads
                cone.traffic += writer.cone.traffic
                loaded |= dict.fromkeys(writer.cone.loaded)
                continue
        cone.work, cone.loads = cone.work + costs.LOAD, cone.loads + 1
        if version.region not in loaded or version.region is item.out.base:
            cone.traffic += min(version.region.nbytes, view.nbytes)
        loaded[version.region] = None
    if item.sweep.rows and any(isinstance(node, Fold) for node in item.nodes):
        cone.row_length = prod([item.sweep.shape[axis] for axis in item.sweep.rows.reduced])
    cone.loaded = list(loaded)[-_MAX_SOURCES:]
    cone.sources = frozenset([item.out.base, *cone.loaded])
    item.cone = cone


def _covers_anew(run: Sequence[Item]) -> bool:
    """Whether some partial writes together replace a region, from the old values around them."""
    old, numbers = run[0].outputs[0].earlier, {item.number for item in run}
    return (
        old is not None
        and sum([item.out.nbytes for item in run]) == old.region.nbytes
        and all(are_apart(a.out, b.out) for a, b in combinations(run, 2))
        # A read among them may need old values and new ones together.
        and all(
            reader[1] == "around" or reader[0] > run[-1].number
            for item in run[:-1]
            for reader in item.outputs[0].readers
        )
        and any(reader[0] not in numbers for reader in old.readers)
    )


def _move_to_new_regions(items: Sequence[Item]) -> None:
    """Gives such writes a new region, so that they do not overwrite their own operands."""
    runs: dict[Region, list[Item]] = {}
    twins: dict[Region, Region] = {}
    for item in items:
        for version in item.outputs:
            region = version.region
            version.region = twins.get(region, region)
            run = runs[region] = (
                [*runs.get(region, ())[-costs.MAX_STORES :], item] if item.depth else []
            )
            if run and _covers_anew(run):
                twins[region], runs[region] = region.target.allocate(region.nbytes), []
                run[0].outputs[0].earlier = Version(twins[region])
                for own in run:
                    own.outputs[0].region, own.frame = twins[region], None


def _pieces(work: Work) -> Iterator[Work]:
    """Splits a short user's function into a sweep for each result, so that each can be fused.

    Those that meet in a kernel share one call again.
    """
    if isinstance(work, Sweep) and len(work.stores) > 1 and not work.rows:
        calls = [node for node in nodes_of(work.roots) if isinstance(node, UserCall)]
        demand = costs.demand_of(calls, work.stores[0][0].target.info)
        is_short = not any(call.function.effort.loops for call in calls)
        if calls and is_short and len(work.stores) * demand.weight <= costs.MAX_WEIGHT // 2:
            yield from [Sweep(work.shape, [store]) for store in work.stores]
            return
    yield work


def trace_versions(
    work: Sequence[Work], results: Sequence[Region]
) -> InSteps[tuple[list[Item], dict[Region, Version]]]:
    """The items in order, and the last version of each region."""
    current: dict[Region, Version] = {}

    def version_of(region: Region) -> Version:
        return current.get(region) or current.setdefault(region, Version(region))

    pieces = [(origin, piece) for origin, whole in enumerate(work) for piece in _pieces(whole)]
    items = [Item(number, *piece) for number, piece in enumerate(pieces)]
    for item in items:
        if isinstance(item.work, Launch):
            used = [(view, view) for view, _ in item.work.views()]
            written = [view for view, writes in item.work.views() if writes]
        else:
            used = [(node, view) for node in item.nodes if (view := view_of(node))]  # type: ignore[misc]
            written = [out for out, _ in item.work.stores]
            written += [node.table for node in item.nodes if isinstance(node, Scatter)]
        for node, view in used:
            version = version_of(view.base)
            if not item.is_opaque:
                version = _latest(version, view)
            item.reads[id(node)] = view, version
            version.readers.add((item.number, view.offset, view.strides))
            if item.is_opaque or isinstance(node, Lookup):
                version.is_table = True
        for region in dict.fromkeys([view.base for view in written]):
            current[region] = Version(region, item, version_of(region))
            item.outputs.append(current[region])
        if not item.is_opaque:
            _find_frame(item)
        yield
    _move_to_new_regions(items)
    for region in results:
        version_of(region).is_result = True
    for item in items:
        if not item.is_opaque:
            _measure(item)
            yield
    return items, current
