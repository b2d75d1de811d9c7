"""A kernel that is being put together, from its last operation back to its first."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from math import prod
from typing import NamedTuple, TypeAlias

import numpy as np

from xgpu._compiler.draft import Rows
from xgpu._compiler.expression import (
    Lookup,
    Node,
    Pick,
    Position,
    Term,
    call,
    cast,
    changed,
    compare,
)
from xgpu._compiler.view import View
from xgpu._engine.fusion import costs
from xgpu._engine.fusion.addresses import Address, Range, address_of, are_apart, index_address
from xgpu._engine.fusion.reasons import Reason
from xgpu._engine.fusion.versions import Item, Version
from xgpu._runtime.adapters import DeviceInfo
from xgpu._runtime.dtypes import INT32, UINT32, DType, Shape

Box: TypeAlias = dict[int, Range]
"""The indices whose ranges are narrowed, inside a partial write."""


@dataclass(slots=True, eq=False)
class Use(Term):
    """An element of a version, or with no version the address itself.

    Its arguments are the indices that come from data. It stays a load, unless the version's
    writer is taken into the kernel and `resolve` makes that its one argument.
    """

    version: Version | None
    dtype: DType
    address: Address
    box: Box
    span: Range
    """The range of its address, at the indices where its value is used."""
    arguments: tuple[Node, ...]
    is_inlined: bool = False

    def resolve(self, node: Node) -> None:
        self.arguments, self.is_inlined = (node,), True


class Entry(NamedTuple):
    """How a kernel's indices reach the sweep of an item."""

    coordinates: list[Address]
    box: Box
    guards: Sequence[tuple[Address, int]] = ()
    """Each of these must be below its count, or the element is outside the write."""
    misses: bool = False


class Store(NamedTuple):
    version: Version
    dtype: DType
    address: Address
    node: Node


def fits_end(launch: Item, weight: int, leaves: int) -> bool:
    """Whether a map is short enough to run at one end of a launch."""
    copies = launch.ends.copies if launch.ends else 1
    has_room = weight <= costs.MAX_ENDING_WEIGHT or bool(launch.ends and launch.ends.is_light)
    return has_room and copies * (weight + leaves) <= costs.MAX_END_CODE


@dataclass(eq=False)
class Kernel:
    position: int
    """Its place in the order of the items."""
    extents: list[int]
    """Of its indices: the axes that it sweeps, and those in `picked`."""
    opaque: Item | None = None
    """A launch or a scatter that it runs unchanged, or a launch that feeds its sweep."""
    beginning: Kernel | None = None
    """The map that its launch computes in place of loading an operand."""
    feeds: Kernel | None = None
    """The kernel of which it is the beginning. Both have one position, and run as one."""
    rows: Rows | None = None
    """Its reduced axes are given as numbers of indices."""
    picked: dict[int, Node] = field(default_factory=dict)
    uses: dict[Version | None, dict[Hashable, Use]] = field(default_factory=dict)
    held: set[Version] = field(default_factory=set)
    """What it needs in storage."""
    stores: list[Store] = field(default_factory=list)
    overwrites: list[tuple[View, Address | None]] = field(default_factory=list)
    """What it writes in place, with the address if a sweep does."""
    sources: set[Hashable] = field(default_factory=set)
    total: costs.Demand = field(default_factory=costs.Demand)
    members: set[Item] = field(default_factory=set)
    """The items that its sweep computes."""
    computes_outside: bool = False
    """Whether it computes a partial write beyond its edges too, and discards those values."""
    neighbour: Kernel | None = None
    """The first kernel that needs its last item, or else the next kernel."""
    reason: Reason = Reason.TEMPLATE
    """Why the two are apart."""

    @property
    def axes(self) -> list[int]:
        return [index for index in range(len(self.extents)) if index not in self.picked]

    @property
    def shape(self) -> Shape:
        return tuple([self.extents[index] for index in self.axes])

    @property
    def size(self) -> int:
        return prod(self.shape)

    def ranges(self, box: Box) -> list[Range]:
        return [box.get(index) or (0, n - 1) for index, n in enumerate(self.extents)]

    def enter(self, item: Item, address: Address, box: Box) -> Entry | None:
        """Where in the item's sweep the element of its output at an address comes from."""
        assert item.frame is not None
        ranges = self.ranges(box)
        located = item.frame.locate(address, ranges)
        if located is None:
            return None
        coordinates, guards, box = [Address()] * len(item.sweep.shape), [], dict(box)
        for at, axis, (first, last) in zip(located, item.frame.axes, item.frame.box, strict=True):
            low, high = at.reach(ranges)
            if high < first or last < low:
                return Entry([], box, misses=True)
            inside = Address(at.start - first, at.terms)
            if axis is not None:
                coordinates[axis] = inside
            if low < first or last < high:
                guards.append((inside, last - first + 1))
                for index, (least, greatest) in at.narrowed(ranges, first, last):
                    if least > greatest:
                        return Entry([], box, misses=True)
                    if (least, greatest) != ranges[index]:
                        box[index] = least, greatest
        return Entry(coordinates, box, guards)

    def use(
        self, version: Version | None, dtype: DType, address: Address, box: Box, span: Range
    ) -> Use:
        known = self.uses.setdefault(version, {})
        use = known.get((dtype, address))
        if use is None:
            picks = tuple([self.picked[i] for i, _ in address.terms if i in self.picked])
            use = known[dtype, address] = Use(version, dtype, address, box, span, picks)
            self.total.leaves += 1
            if version is not None:
                version.users[self] = None
        else:
            use.span = min(use.span[0], span[0]), max(use.span[1], span[1])
            use.box = {
                index: (min(low, box[index][0]), max(high, box[index][1]))
                for index, (low, high) in use.box.items()
                if index in box
            }
        return use

    def hold(self, version: Version) -> None:
        self.held.add(version)
        version.users[self] = None

    def store(self, version: Version, use: Use) -> None:
        self.stores.append(Store(version, use.dtype, use.address, use))
        version.is_stored = True

    def _position(self, address: Address) -> Use:
        return self.use(None, INT32, address, {}, (0, 0))

    def instantiate(self, item: Item, entry: Entry) -> list[Node]:
        """The item's expressions at this kernel's indices."""
        shape, coordinates = item.sweep.shape, entry.coordinates
        done: dict[int, Node] = {}
        for node in item.nodes:
            new = node
            arguments = tuple([done[id(x)] for x in getattr(node, "arguments", ())])
            if isinstance(node, View | Pick):
                table, version = item.reads[id(node)]
                if isinstance(node, Pick):
                    origin, extents, steps = node.parts(shape)
                    indices = range(len(self.extents), len(self.extents) + len(extents))
                    self.extents += extents
                    self.picked |= zip(indices, arguments, strict=True)
                    at = [*coordinates, *map(index_address, indices)]
                    address = address_of(origin.offset, origin.strides + steps, at)
                else:
                    address = address_of(node.offset, node.broadcast_to(shape).strides, coordinates)
                new = self.use(version, node.dtype, address, entry.box, table.span())
            elif isinstance(node, Position):
                own = coordinates[len(shape) - len(node.strides) :]
                new = self._position(address_of(node.start, node.strides, own))
            elif isinstance(node, Lookup):
                version = item.reads[id(node)][1]
                self.hold(version)
                new = changed(node, table=node.table.on(version), arguments=arguments)
            elif arguments:
                new = changed(node, arguments=arguments)
            done[id(node)] = new
        total, own_demand = self.total, item.own
        total.weight += own_demand.weight
        total.scalar_words += own_demand.scalar_words
        total.workgroup_bytes += own_demand.workgroup_bytes
        total.loops |= own_demand.loops
        self.sources |= item.cone.sources
        self.members.add(item)
        return [done[id(node)] for _, node in item.sweep.stores]

    def element(self, item: Item, address: Address, box: Box, entry: Entry) -> Node:
        """The item's output at an address, whether that is inside its write or around it."""
        earlier, out = item.earlier, item.out
        self.computes_outside |= bool(entry.guards)
        if earlier is None or not (entry.misses or entry.guards):
            return out.dtype.type(0) if entry.misses else self.instantiate(item, entry)[0]
        whole = 0, out.base.nbytes // out.dtype.itemsize - 1
        around = self.use(earlier, out.dtype, address, box, whole)
        if entry.misses:
            return around
        inside, *others = [
            compare("less", cast(self._position(at), UINT32), np.uint32(count))
            for at, count in entry.guards
        ]
        for other in others:
            inside = call("logical_and", inside, other)
        self.total.weight += costs.GUARD
        self.total.scalar_words += len(entry.guards)
        return call("where", inside, self.instantiate(item, entry)[0], around)

    def why_full(self, item: Item, copies: int, stores: int, info: DeviceInfo) -> Reason | None:
        """Whether it has room for so many more copies of an item's work, and stores."""
        total, own = self.total, item.own
        # A user's function may loop for ever on the arbitrary values outside an array.
        if total.loops or own.loops or (own.has_users_code and self.computes_outside):
            return Reason.LOOP
        if total.workgroup_bytes + own.workgroup_bytes > info.max_workgroup_bytes:
            return Reason.WORKGROUP_MEMORY
        guards = len(item.frame.extents) + 1 if item.depth and item.frame else 0
        leaves = total.leaves + stores + copies * (own.leaves + guards)
        words = total.scalar_words + copies * (own.scalar_words + guards)
        weight = total.weight + copies * (own.weight + (costs.GUARD if guards else 0))
        launch = (self.feeds or self).opaque
        if not (fits_end(launch, weight, leaves) if launch else weight <= costs.MAX_WEIGHT):
            return Reason.CODE_SIZE

        needed: set[Version | None] = {*self.uses, *self.held, item.earlier}
        rank, stored = len(self.axes), self.stores
        if (other := self.feeds or self.beginning) is not None:
            needed |= {*other.uses, *other.held}
            rank, stored = rank + len(other.axes), stored + other.stores
            leaves, words = leaves + other.total.leaves, words + other.total.scalar_words
        needed |= {version for _, version in item.reads.values()}
        needed -= {None, *([] if stores else item.outputs)}
        regions = [v.region for v in (*needed, *[store.version for store in stored]) if v]
        regions += [version.region for version in item.outputs] * bool(stores)
        # A map can be cut along an axis until each region takes two buffers.
        divisible = self.rows is None and launch is None and not item.cone.row_length
        divisible = divisible and not (self.held or self.picked)
        bindings = sum([min(2, x.segments) if divisible else x.segments for x in regions])
        has_room = (
            leaves <= costs.MAX_LEAVES
            and len(self.stores) + stores <= costs.MAX_STORES
            and bindings <= min(costs.MAX_BINDINGS, info.max_storage_buffers)
            and leaves * (rank + 4) + words <= costs.MAX_PARAMETER_WORDS
        )
        return None if has_room else Reason.OPERANDS

    def spoils(self, view: View, address: Address | None) -> bool:
        """Whether what it writes in place may change a view before it is read at an address."""
        return any(
            out.base is view.base
            and (address is None or (at, out.dtype) != (address, view.dtype))
            and (at is None or not are_apart(out, view))
            for out, at in self.overwrites
        )
