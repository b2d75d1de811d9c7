"""Decides which kernel does each item, and what is stored and what computed again.

Items are taken from the last to the first, so all that reads one has been placed by its turn. It
then moves into the kernels that read it, or is stored: by the first of them, by a kernel of the
same shape, or by a new one. Each item looks at a bounded number of kernels.

A method that tries a move gives None if it has made it, and otherwise the reason why not.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from math import prod

from xgpu._compiler.draft import Ends, Launch, Region, Rows
from xgpu._compiler.expression import Handed, Node, call
from xgpu._compiler.rows import grid_of
from xgpu._compiler.view import View, contiguous_strides, memory_order
from xgpu._engine.fusion import costs
from xgpu._engine.fusion.addresses import Address, address_of, index_address
from xgpu._engine.fusion.background import InSteps
from xgpu._engine.fusion.kernels import Entry, Kernel, Store, Use, fits_end
from xgpu._engine.fusion.reasons import Reason
from xgpu._engine.fusion.versions import Item, Version
from xgpu._runtime.adapters import DeviceInfo
from xgpu._runtime.dtypes import DType, Shape, real_dtype

_MAX_CANDIDATES = 6
_MAX_OVERWRITERS = 32

_Entries = list[tuple[Use, Entry]]


def _identity(shape: Shape, axes: Sequence[int]) -> Address:
    return address_of(0, contiguous_strides(shape), map(index_address, axes))


def _handed(kernel: Kernel, dtype: DType) -> dict[Hashable, Node]:
    """By the keys of their uses: the value that a launch hands to a map, and then its parts."""
    value, at = Handed(dtype), _identity(kernel.shape, kernel.axes)
    values: dict[Hashable, Node] = {(dtype, at): value}
    for start, part in enumerate(("real", "imag") if dtype.kind == "c" else ()):
        real = real_dtype(dtype)
        values[real, address_of(start, [2], [at])] = call(part, value, dtype=real)
    return values


class Scheduler:
    def __init__(self, info: DeviceInfo, thorough: bool) -> None:
        """Unless `thorough`, it skips merges that take longer to compile than one run gains."""
        self._thorough = thorough
        self.has_left_out = False
        """Whether a thorough one might do better."""
        self._info = info
        self.kernels: list[Kernel] = []
        """From the last to the first."""
        self._by_shape: dict[Shape, list[Kernel]] = {}
        self._overwriters: dict[Region, list[Kernel]] = {}

    def kernels_of(self, items: Sequence[Item]) -> InSteps[list[Kernel]]:
        """In the order in which they run."""
        for item in reversed(items):
            if any(version.is_result or version.users for version in item.outputs):
                self._place(item)
                yield
        for kernel in self.kernels:
            if (beginning := kernel.beginning) is not None:
                kernel.held |= beginning.held | {*filter(None, beginning.uses)}
                kernel.members |= beginning.members
        return self.kernels[::-1]

    def _place(self, item: Item) -> None:
        users = [kernel for version in item.outputs for kernel in version.users]
        users.sort(key=lambda kernel: (kernel.position, kernel.feeds is None))
        reason = self._move(item, users) if users else None
        if users and reason is None:
            return
        if item.is_opaque:
            self._run_as_it_is(item, self._new_kernel(item, (), users, reason or Reason.TEMPLATE))
        else:
            self._store(item, users, reason)

    def _move(self, item: Item, users: Sequence[Kernel]) -> Reason | None:
        """Compute the item in the kernels that read it."""
        version, first = item.outputs[0], users[0]
        is_held = any(version in kernel.held for kernel in users)
        must_store = version.is_result or is_held or len(item.outputs) > 1
        if item.is_opaque:
            return self._end_with(item, first, must_store or len(users) > 1)
        if version in first.held:
            return Reason.TEMPLATE if first.opaque else Reason.STORED
        if len(item.outputs) > 1:
            return Reason.SEVERAL_RESULTS
        if item.frame is None:
            return Reason.LONG_REDUCTION if item.sweep.rows else Reason.INDEXING
        if item.sweep.rows:
            return self._fold_into(item, first, must_store or len(users) > 1)
        if must_store:
            return self._store_in_reader(item, first)
        reason = self._inline(item, users)
        return reason if reason and self._store_in_reader(item, first) else None

    # Whether work can move

    def _why_not_fit(
        self, item: Item, kernel: Kernel, stores: int, entries: Sequence[Entry]
    ) -> Reason | None:
        """Whether a kernel has room for the item, and runs before its operands change."""
        full = kernel.why_full(item, 1, stores, self._info)
        return full or (None if self._is_safe(item, kernel, entries) else Reason.OVERWRITTEN)

    def _is_safe(self, item: Item, kernel: Kernel, entries: Sequence[Entry]) -> bool:
        """Whether all that the item reads is unchanged by the time that the kernel reads it."""
        for key, (view, version) in item.reads.items():
            writers = self._overwriters.get(version.region, [])
            if len(writers) > _MAX_OVERWRITERS:
                return False
            for writer in writers:
                addresses: list[Address | None] = [None]
                if writer is kernel and key == id(view) and entries:
                    strides = view.broadcast_to(item.sweep.shape).strides
                    addresses = [address_of(view.offset, strides, e.coordinates) for e in entries]
                if writer.position <= kernel.position and any(
                    writer.spoils(view, address) for address in addresses
                ):
                    return False
        return True

    def _entries(self, item: Item, kernel: Kernel, stores: int) -> _Entries | Reason:
        """How each use of the item's output in a kernel reaches it, if the kernel can take it."""
        uses, entries = kernel.uses[item.outputs[0]].values(), []
        if reason := kernel.why_full(item, len(uses), stores, self._info):
            return reason
        for use in uses:
            entry = kernel.enter(item, use.address, use.box)
            if entry is None or use.dtype != item.out.dtype:
                return Reason.INDEXING
            entries.append((use, entry))
        if item.depth and self._is_overwritten(item, kernel):
            return Reason.OVERWRITTEN
        reached = [entry for _, entry in entries if not entry.misses]
        is_safe = not reached or self._is_safe(item, kernel, reached)
        return entries if is_safe else Reason.OVERWRITTEN

    def _is_overwritten(self, item: Item, kernel: Kernel) -> bool:
        """Whether the elements outside a partial write may have changed before a kernel runs."""
        writers = self._overwriters.get(item.outputs[0].region, [])
        return bool(writers) and (
            len(writers) > _MAX_OVERWRITERS or min(w.position for w in writers) <= kernel.position
        )

    @staticmethod
    def _take_in(item: Item, kernel: Kernel, entries: _Entries) -> None:
        version = item.outputs[0]
        del kernel.uses[version], version.users[kernel]
        kernel.total.leaves -= len(entries)
        for use, entry in entries:
            use.resolve(kernel.element(item, use.address, use.box, entry))

    # Computing an item where it is read

    @staticmethod
    def _evaluations(item: Item, kernel: Kernel, use: Use, count: int) -> int:
        """How often a kernel would compute the item's elements for one use."""
        indices = {index for index, _ in use.address.terms}
        if kernel.rows is not None and indices.isdisjoint((*kernel.rows.reduced, *kernel.picked)):
            return kernel.size // prod([kernel.extents[a] for a in kernel.rows.reduced])
        if kernel.rows is None and kernel.size == count * item.cone.row_length:
            return count  # The fold that it reads will be fused too, and give the kernel rows.
        axes = kernel.axes
        # The four elements of a quad share what does not vary along the fastest axis.
        if not axes or indices & {axes[-1], *kernel.picked} or kernel.extents[axes[-1]] % 4:
            return kernel.size
        return kernel.size // 4

    def _repays(self, item: Item, users: Sequence[Kernel], stored_anyway: bool) -> bool:
        """Whether computing the item in each of these kernels costs less than loading it."""
        version, cone = item.outputs[0], item.cone
        nbytes = version.region.nbytes
        count = nbytes // item.out.dtype.itemsize
        uses = [(kernel, use) for kernel in users for use in kernel.uses.get(version, {}).values()]
        counts = [self._evaluations(item, kernel, use, count) for kernel, use in uses]
        picks = [own for own, (_, use) in zip(counts, uses, strict=True) if use.arguments]
        evaluations = sum(counts)
        if len(uses) == 1 and evaluations <= count and not (item.depth or picks):
            return True
        again = evaluations * cone.work + len(users) * cone.traffic
        again += sum(picks) * (cone.loads - 1) * costs.PICK
        once = count * cone.work + cone.traffic + evaluations * costs.LOAD + len(users) * nbytes
        if not stored_anyway:
            once += nbytes
        if not stored_anyway and len(users) > 1 and self._covering(users[0], version):
            once -= nbytes  # The first reader would store it, and so not load it.
        elif (len(uses) - 1) * (cone.weight + cone.loads) <= costs.MAX_REPEATED_WEIGHT:
            once += costs.LAUNCH
        repays = again <= once
        if item.depth and 2 * item.out.nbytes <= nbytes and not stored_anyway:
            # Around such a write lie stored values, so in place it would cost only its dispatch.
            writer = item.earlier.writer if item.earlier else None
            is_stored = item.earlier is not None and (writer is None or writer.depth > 0)
            repays = repays and not is_stored
            if not repays and self._is_slight(item, uses):
                repays, self.has_left_out = self._thorough, not self._thorough
        return repays and item.depth <= costs.MAX_CHAINED_WRITES

    @staticmethod
    def _is_slight(item: Item, uses: Sequence[tuple[Kernel, Use]]) -> bool:
        """Whether a small write costs less at the uses that reach it than as a dispatch."""
        entries = [(kernel, kernel.enter(item, use.address, use.box)) for kernel, use in uses]
        evaluations = sum(
            [kernel.size for kernel, entry in entries if not (entry and entry.misses)]
        )
        work = item.own.work + costs.GUARD * costs.STEP + item.own.leaves * costs.LOAD
        return evaluations * work <= costs.BORDER

    def _inline(self, item: Item, users: Sequence[Kernel]) -> Reason | None:
        """Compute the item in every kernel that reads it, and store nothing."""
        if len(users) > _MAX_CANDIDATES or not self._repays(item, users, False):
            return Reason.RECOMPUTATION
        plans = []
        for kernel in users:
            if isinstance(entries := self._entries(item, kernel, 0), Reason):
                return entries
            plans.append((kernel, entries))
        for kernel, entries in plans:
            self._take_in(item, kernel, entries)
        return None

    @staticmethod
    def _covering(kernel: Kernel, version: Version) -> Use | None:
        """A use that visits each element once, at which the kernel can store them all."""
        axes, rows = kernel.axes, kernel.rows
        for use in () if kernel.feeds else kernel.uses.get(version, {}).values():
            steps = dict(use.address.terms)
            count = version.region.nbytes // use.dtype.itemsize
            if use.box or not use.address.covers(kernel.extents, count):
                continue
            if list(steps) == axes and (not axes or abs(steps[axes[-1]]) == 1):
                return use
            if rows and list(steps) == [a for a in axes if a not in rows.reduced]:
                local = Rows(tuple(map(axes.index, rows.reduced)), rows.along)
                return use if grid_of(kernel.shape, local).splits == 1 else None
        return None

    def _store_in_reader(self, item: Item, kernel: Kernel) -> Reason | None:
        """Compute the item in the first kernel that reads it, which stores it for the others."""
        use = self._covering(kernel, item.outputs[0])
        if use is None or (item.depth and not self._rewrites_all(item)):
            return Reason.COVERAGE
        if not self._repays(item, [kernel], True):
            return Reason.RECOMPUTATION
        if isinstance(entries := self._entries(item, kernel, 1), Reason):
            return entries
        self._take_in(item, kernel, entries)
        kernel.store(item.outputs[0], use)
        return None

    def _fold_into(self, item: Item, kernel: Kernel, stores: bool) -> Reason | None:
        """Reduce the item's rows in the kernel that reads the results, which then has rows too."""
        version, sweep = item.outputs[0], item.sweep
        assert sweep.rows is not None
        use, *other_uses = kernel.uses[version].values()
        if kernel.opaque or kernel.feeds:
            return Reason.TEMPLATE
        if other_uses:
            return Reason.RECOMPUTATION
        axes, kept = kernel.axes, [index for index, _ in use.address.terms]
        entry = kernel.enter(item, use.address, use.box)
        if entry is None or use.box or use.dtype != item.out.dtype or not {*kept} <= {*axes}:
            return Reason.INDEXING
        lengths = [sweep.shape[axis] for axis in sweep.rows.reduced]
        others = [index for index in axes if index not in kept]
        # A reader of one value for each row gets new axes to reduce. Any other must have them.
        extends = not others and kernel.rows is None
        first = len(kernel.extents)
        reduced = list(range(first, first + len(lengths))) if extends else others
        rows = Rows(tuple(reduced), sweep.rows.along)
        if not extends and (
            [kernel.extents[index] for index in others] != lengths
            or (kernel.rows or Rows(tuple(others), axes[-1] in others)) != rows
        ):
            return Reason.ROWS
        if not use.address.covers(kernel.extents, version.region.nbytes // use.dtype.itemsize):
            return Reason.INDEXING
        for axis, index in zip(sweep.rows.reduced, reduced, strict=True):
            entry.coordinates[axis] = index_address(index)
        if reason := self._why_not_fit(item, kernel, stores, [entry]):
            return reason
        kernel.extents += lengths if extends else []
        kernel.rows = rows
        self._take_in(item, kernel, [(use, entry)])
        if stores:
            kernel.store(version, use)
        return None

    def _end_with(self, item: Item, kernel: Kernel, stores: bool) -> Reason | None:
        """Let a launch hand its results to the map that reads them."""
        launch, version = item.work, item.outputs[0]
        if not isinstance(launch, Launch) or launch.ends is None or launch.ends.handed is None:
            return Reason.TEMPLATE
        self.has_left_out = not self._thorough
        out = launch.accesses["out"].view
        if reason := self._why_not_end(item, kernel, launch.ends, stores):
            return reason
        if reason := self._why_not_fit(item, kernel, stores, []):
            return reason
        if not (self._thorough or launch.ends.is_light):
            return Reason.TOO_NEW
        uses, values = kernel.uses.pop(version), _handed(kernel, launch.ends.handed)
        kernel.opaque = item
        del version.users[kernel]
        for key, use in uses.items():
            use.resolve(values[key])
        for view, source in item.reads.values():
            if view is not out:
                kernel.hold(source)
        if stores:
            kernel.store(version, uses[next(iter(values))])
        return None

    @staticmethod
    def _why_not_end(item: Item, kernel: Kernel, ends: Ends, stores: bool) -> Reason | None:
        version = item.outputs[0]
        if kernel.rows or kernel.opaque or kernel.feeds:
            return Reason.TEMPLATE
        if version in kernel.held:
            return Reason.STORED
        assert ends.handed is not None
        is_whole = kernel.size * ends.handed.itemsize == version.region.nbytes
        if not is_whole or ends.shape not in (None, kernel.shape):
            return Reason.SHAPE
        uses, values = kernel.uses[version], _handed(kernel, ends.handed)
        in_order = all(key in values and not use.box for key, use in uses.items())
        if not in_order or (stores and next(iter(values)) not in uses):
            return Reason.INDEXING
        if not fits_end(item, kernel.total.weight, kernel.total.leaves + len(kernel.stores)):
            return Reason.CODE_SIZE
        is_segmented = any(view.base.segments > 1 for view, _ in item.reads.values())
        return Reason.OPERANDS if is_segmented else None

    def _begin_with(self, item: Item, kernel: Kernel, entry: Entry) -> bool:
        """Says whether the launch that alone reads a map now computes it."""
        version, launch, cone = item.outputs[0], kernel.opaque, item.cone
        if launch is None or not isinstance(launch.work, Launch) or launch.ends is None:
            return False
        beginning = Kernel(kernel.position, list(item.shape), feeds=kernel)
        if (
            launch.ends.given is None
            or launch.ends.given != item.out.dtype
            or launch.reads[id(launch.work.accesses["x"].view)][1] is not version
            or version.is_result
            or len(version.readers) > 1
            # What stays behind would be stored in any case.
            or cone.row_length
            or not fits_end(launch, cone.weight, cone.loads)
            or any(view.base.segments > 1 for view, _ in launch.reads.values())
            or (item.depth and self._is_overwritten(item, beginning))
            or self._why_not_fit(item, beginning, 0, [entry])
        ):
            return False
        if not self._thorough:
            self.has_left_out = True
            return False
        kernel.beginning = beginning
        kernel.held.remove(version)
        identity = _identity(item.shape, range(len(item.shape)))
        node = beginning.element(item, identity, {}, entry)
        beginning.stores.append(Store(version, item.out.dtype, identity, node))
        return True

    # Storing an item

    def _new_kernel(
        self, item: Item, shape: Shape, users: Sequence[Kernel], reason: Reason
    ) -> Kernel:
        neighbour = (
            users[0].feeds or users[0] if users else self.kernels[-1] if self.kernels else None
        )
        self.kernels.append(Kernel(item.number, list(shape), neighbour=neighbour, reason=reason))
        return self.kernels[-1]

    def _overwrite(self, kernel: Kernel, version: Version, out: View, at: Address | None) -> None:
        version.is_stored = version.in_place = True
        earlier = version.earlier
        if earlier and (earlier.writer or earlier.region.given is not None):
            kernel.hold(earlier)
            writers = self._overwriters.setdefault(version.region, [])
            if kernel not in writers[-_MAX_OVERWRITERS:]:
                writers.append(kernel)
        kernel.overwrites.append((out, at))

    def _run_as_it_is(self, item: Item, kernel: Kernel) -> None:
        kernel.opaque = item
        for view, version in item.reads.values():
            kernel.hold(version)
            for output in item.outputs:
                if output.earlier is version:
                    self._overwrite(kernel, output, view, None)

    def _rewrites_all(self, item: Item) -> bool:
        """Whether a partial write is best stored as a map over the whole of its region."""
        if item.cone.has_users_code:
            return False  # Such a map would run it outside the write too.
        nbytes, earlier = item.out.base.nbytes, item.earlier
        share = item.out.nbytes / nbytes
        before = earlier and earlier.writer
        absorbs = not earlier or (before and before.frame and len(earlier.readers) == 1)
        wasted = (1 - share) * (nbytes / item.out.dtype.itemsize) * item.own.work
        wasted += (1 - share) * nbytes * (1 if absorbs else 2)
        # Stores with gaps between them each move a whole sector of memory.
        gap = min(
            [s for s, n in zip(item.out.strides, item.out.shape, strict=True) if n > 1], default=1
        )
        wasted -= 2 * item.out.nbytes * (min(gap, costs.SECTOR // item.out.dtype.itemsize) - 1)
        return item.depth <= costs.MAX_CHAINED_WRITES and (
            share >= (0.5 if absorbs else 0.75) or 2 * item.depth * wasted < costs.LAUNCH
        )

    def _store(self, item: Item, users: Sequence[Kernel], reason: Reason | None) -> None:
        """`reason` is why its readers, if it has any, do not compute it."""
        sweep, out = item.sweep, item.out
        whole = item.frame is not None and not sweep.rows
        whole = whole and (not item.depth or self._rewrites_all(item))
        order = [axis for axis, extent in enumerate(sweep.shape) if extent > 1]
        order = order if sweep.rows else memory_order(out.strides, order)
        shape, identity = item.shape, _identity(item.shape, range(len(item.shape)))
        entry = Kernel(0, list(shape)).enter(item, identity, {}) if whole else None
        if entry is None:
            whole, shape = False, tuple([sweep.shape[axis] for axis in order])
            at = {axis: index_address(index) for index, axis in enumerate(order)}
            entry = Entry([at.get(axis, Address()) for axis in range(len(sweep.shape))], {})

        if whole and users and self._begin_with(item, users[0], entry):
            return
        kernel = self._partner(item, shape, entry, whole, users)
        if isinstance(kernel, Reason):
            kernel = self._new_kernel(item, shape, users, reason or kernel)
            self._by_shape.setdefault(shape, []).append(kernel)
        kernel.rows = kernel.rows or sweep.rows
        if whole:
            item.outputs[0].is_stored = True
            node = kernel.element(item, identity, {}, entry)
            kernel.stores.append(Store(item.outputs[0], out.dtype, identity, node))
            return
        nodes = kernel.instantiate(item, entry)
        for (view, _), version, node in zip(sweep.stores, item.outputs, nodes, strict=True):
            address = address_of(view.offset, view.strides, entry.coordinates)
            kernel.stores.append(Store(version, view.dtype, address, node))
            self._overwrite(kernel, version, view, address)

    def _partner(
        self, item: Item, shape: Shape, entry: Entry, whole: bool, users: Sequence[Kernel]
    ) -> Kernel | Reason:
        """A later kernel of the same shape that can store the item too, or why the next cannot."""
        small = prod(shape) * item.out.dtype.itemsize <= costs.LAUNCH
        chosen, why_not_next = None, Reason.SHAPE
        for kernel in self._by_shape.get(shape, [])[-_MAX_CANDIDATES:]:
            shares = not kernel.sources.isdisjoint(item.cone.sources)
            must_wait = not (self._thorough or (shares and item.sweep.rows is None))
            reason: Reason | None
            if not shares and (chosen or not small):
                reason = Reason.UNRELATED  # It would save only a dispatch.
            elif must_wait and self.has_left_out:
                reason = Reason.TOO_NEW
            elif whole and item.depth and self._is_overwritten(item, kernel):
                reason = Reason.OVERWRITTEN
            else:
                reason = (
                    self._why_not_alike(item, kernel, shape, shares)
                    or self._why_not_before(item, kernel, whole, users)
                    or self._why_not_fit(item, kernel, len(item.outputs), [entry])
                )
            if reason is None and must_wait:
                reason, self.has_left_out = Reason.TOO_NEW, True
            if reason is None:
                chosen = kernel
                if shares:
                    break
            elif kernel is self.kernels[-1]:
                why_not_next = reason
        return chosen or why_not_next

    @staticmethod
    def _why_not_alike(item: Item, kernel: Kernel, shape: Shape, shares: bool) -> Reason | None:
        """Whether a kernel still visits the elements of a shape in the way that the item must."""
        rows, own = item.sweep.rows, kernel.rows
        if kernel.opaque:
            return Reason.TEMPLATE
        if kernel.shape != shape or kernel.axes != list(range(len(shape))):
            return Reason.SHAPE
        takes_rows = rows is None or own == rows or (own is None and shares)
        is_in_order = own is None or own.along == (len(shape) - 1 in own.reduced)
        return None if takes_rows and is_in_order else Reason.ROWS

    @staticmethod
    def _why_not_before(
        item: Item, kernel: Kernel, whole: bool, users: Sequence[Kernel]
    ) -> Reason | None:
        """Whether a kernel runs before all that need the item's output."""
        version = item.outputs[0]
        if not users or kernel.position < users[0].position:
            return None
        # Writes to separate parts of one region need no order.
        is_partial = not whole and len(item.outputs) == 1
        writes_only = users[0] is kernel and is_partial and version not in kernel.uses
        is_apart = writes_only and kernel.overwrites and not kernel.spoils(item.out, None)
        return None if is_apart and not version.is_table else Reason.STORED
