"""Gives each stored version its storage, and turns the scheduler's kernels back into work."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import inf

from xgpu._compiler.draft import Access, Draft, Launch, Region, Rows, Sweep, Work
from xgpu._compiler.expression import (
    Lookup,
    Node,
    Pick,
    Position,
    Scatter,
    changed,
    lookup,
    rebuilt,
    stepped,
)
from xgpu._compiler.view import View
from xgpu._engine.fusion.addresses import Address
from xgpu._engine.fusion.background import InSteps
from xgpu._engine.fusion.kernels import Kernel, Store, Use
from xgpu._engine.fusion.scheduler import Scheduler
from xgpu._engine.fusion.versions import Item, Version, trace_versions


class _Homes:
    """Gives each stored version a region, its home. Those that are written in place share one."""

    def __init__(self, draft: Draft, kernels: Sequence[Kernel], kept: Sequence[Version]) -> None:
        self._draft = draft
        self._firsts: dict[Version, Version] = {}
        self._last_use: dict[Version, float] = {}
        for kernel in kernels:
            for version in (*kernel.uses, *kernel.held, *[s.version for s in kernel.stores]):
                if version is not None:
                    self._last_use[self._first(version)] = kernel.position
        self._last_use |= {self._first(version): inf for version in kept}

        latest = {v.region: v for v in self._last_use if v.writer is None}
        for kernel in kernels:
            for store in kernel.stores:
                version = self._first(store.version)
                if version is store.version:
                    old = latest.get(version.region)
                    if old is not None and self._can_replace(old, kernel, store):
                        version.home = self.of(old)
                latest[version.region] = version

    def _first(self, version: Version) -> Version:
        chain = []
        while version.in_place and version.earlier and version not in self._firsts:
            chain.append(version)
            version = version.earlier
        first = self._firsts.get(version, version)
        self._firsts |= dict.fromkeys(chain, first)
        return first

    def _can_replace(self, old: Version, kernel: Kernel, store: Store) -> bool:
        """Whether an old version is dead: no later kernel reads it, and this one only in place."""
        last = self._last_use[old]
        if last != kernel.position:
            return last < kernel.position
        stored = [other.version for other in kernel.stores if other is not store]
        return all(self._first(version) is not old for version in (*kernel.held, *stored)) and all(
            (use.dtype, use.address) == (store.dtype, store.address)
            for version, uses in kernel.uses.items()
            if version is not None and self._first(version) is old
            for use in uses.values()
        )

    def of(self, version: Version) -> Region:
        first = self._first(version)
        if first.home is None:
            own = first.region
            first.home = self._draft.allocate(own.nbytes) if first.writer else own
        return first.home


def _strides(kernel: Kernel, address: Address) -> tuple[int, ...]:
    steps = dict(address.terms)
    return tuple([steps.get(index, 0) for index in kernel.axes])


def _resolved(use: Use, kernel: Kernel, homes: _Homes) -> Node:
    if use.is_inlined:
        return use.arguments[0]
    address, strides = use.address, _strides(kernel, use.address)
    picked = [step for index, step in address.terms if index in kernel.picked]
    if use.version is None:
        return stepped(Position(strides, address.start), use.arguments, picked)
    home, (low, high) = homes.of(use.version), use.span
    if not (home.floats or home.segments > 1):
        low, high = 0, home.nbytes // use.dtype.itemsize - 1
    least, greatest = address.reach(kernel.ranges({}))
    if not picked and low <= least and greatest <= high:
        return View(home, use.dtype, kernel.shape, strides, address.start)
    # Outside a partial write, its operands may lie outside their storage.
    table = View(home, use.dtype, (high - low + 1,), (1,), low)
    return lookup(table, stepped(Position(strides, address.start - low), use.arguments, picked))


def _sweep(kernel: Kernel, homes: _Homes) -> Sweep:
    def change(node: Node) -> Node:
        if isinstance(node, Use):
            return _resolved(node, kernel, homes)
        if isinstance(node, Lookup):
            return changed(node, table=node.table.on(homes.of(node.table.base)))
        return node

    shape, rows, stores = kernel.shape, kernel.rows, kernel.stores[::-1]
    outs = [
        View(homes.of(version), dtype, shape, _strides(kernel, address), address.start)
        for version, dtype, address, _ in stores
    ]
    roots = rebuilt([store.node for store in stores], change)
    if rows is not None:
        rows = Rows(tuple(map(kernel.axes.index, rows.reduced)), rows.along)
    return Sweep(shape, list(zip(outs, roots, strict=True)), rows)


def _moved(item: Item, homes: _Homes) -> Work:
    """A launch or a scatter, with each of its views moved to the home of its version."""
    regions = {view.base: homes.of(version) for view, version in item.reads.values()}

    def view_at_home(view: View) -> View:
        return view.on(regions[view.base])

    def access_at_home(access: Access) -> Access:
        window = access.window and (access.window[0], view_at_home(access.window[1]))
        return access._replace(view=view_at_home(access.view), window=window)

    def change(node: Node) -> Node:
        if isinstance(node, Lookup | Pick | Scatter):
            return changed(node, table=view_at_home(node.table))
        return view_at_home(node) if isinstance(node, View) else node

    work = item.work
    if isinstance(work, Launch):
        return replace(work, accesses={n: access_at_home(a) for n, a in work.accesses.items()})
    (scatter,) = rebuilt(work.roots, change)
    assert isinstance(scatter, Scatter)
    return replace(work, scatter=scatter)


def _work(kernel: Kernel, homes: _Homes) -> Work:
    if kernel.opaque is None:
        return _sweep(kernel, homes)
    work = _moved(kernel.opaque, homes)
    if not (kernel.stores or kernel.beginning):
        return work
    assert isinstance(work, Launch) and work.ends is not None
    before = _sweep(kernel.beginning, homes) if kernel.beginning else None
    return work.ends.join(work, before, _sweep(kernel, homes) if kernel.stores else None)


def fuse(
    draft: Draft, needed: Sequence[Region], optional: Sequence[Region], thorough: bool
) -> InSteps[tuple[dict[Kernel, Work], Mapping[Region, Region], bool]]:
    """The draft's work in fewer kernels, and where the last contents of some regions then lie.

    Those are the `needed` regions, and those of `optional` that are stored in any case. The flag
    says whether this is all that thorough fusion would do.
    """
    items, last = yield from trace_versions(draft.work, needed)
    scheduler = Scheduler(draft.info, thorough)
    kernels = yield from scheduler.kernels_of(items)
    kept = [*needed, *[region for region in optional if region in last and last[region].is_stored]]
    homes = _Homes(draft, kernels, [last[region] for region in kept])
    work = {}
    for kernel in kernels:
        work[kernel] = _work(kernel, homes)
        yield
    return work, {region: homes.of(last[region]) for region in kept}, not scheduler.has_left_out
