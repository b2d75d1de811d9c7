"""Decides which kernel does each item, and what is stored and what computed again.

Items are taken from the last to the first, so all that reads one has been placed by its turn. It
then moves into the kernels that read it, or is stored: by the first of them, by a kernel of the
same shape, or by a new one. Each item looks at a bounded number of kernels.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from xgpu._compiler.draft import Launch, Rows, Slot
from xgpu._compiler.expression import Handed
from xgpu._compiler.rows import grid_of
from xgpu._compiler.view import View, contiguous_strides, memory_order
from xgpu._engine.fusion import costs
from xgpu._engine.fusion.addresses import Address, address_of, index_address
from xgpu._engine.fusion.background import InSteps
from xgpu._engine.fusion.kernels import Entry, Kernel, Store, Use
from xgpu._engine.fusion.versions import Item, Version
from xgpu._runtime.adapters import DeviceInfo
from xgpu._runtime.dtypes import Shape

_MAX_CANDIDATES = 6
_MAX_OVERWRITERS = 32

_Entries = list[tuple[Use, Entry]]


def _identity(shape: Shape, axes: Sequence[int]) -> Address:
    return address_of(0, contiguous_strides(shape), map(index_address, axes))


class Scheduler:
    def __init__(self, info: DeviceInfo, thorough: bool) -> None:
        """Unless `thorough`, it leaves out what takes longer to compile than one run would gain."""
        self._thorough = thorough
        self.has_left_out = False
        """Whether a thorough one might do better."""
        self._info = info
        self.kernels: list[Kernel] = []
        """From the last to the first."""
        self._by_shape: dict[Shape, list[Kernel]] = {}
        self._overwriters: dict[Slot, list[Kernel]] = {}

    def kernels_of(self, items: Sequence[Item]) -> InSteps[list[Kernel]]:
        """In the order in which they run."""
        for item in reversed(items):
            if any(version.is_result or version.users for version in item.outputs):
                self._place(item)
                yield
        return self.kernels[::-1]

    def _place(self, item: Item) -> None:
        version = item.outputs[0]
        users: list[Kernel] = sorted(version.users, key=lambda kernel: kernel.position)
        only_loaded = not any(version in kernel.held for kernel in users)
        must_store = version.is_result or not only_loaded or len(item.outputs) > 1
        if item.is_opaque:
            if users and isinstance(item.work, Launch) and item.work.ending is not None:
                self.has_left_out = not self._thorough
            if not (
                self._thorough
                and users
                and self._end_with(item, users[0], must_store or len(users) > 1)
            ):
                self._run_as_it_is(item)
        elif item.frame is None or not users:
            self._store(item, users)
        elif item.sweep.rows:
            if not self._fold_into(item, users[0], must_store or len(users) > 1):
                self._store(item, users)
        elif (must_store or not self._inline(item, users)) and not self._host(item, users[0]):
            self._store(item, users)

    # Whether work can move

    def _is_safe(self, item: Item, kernel: Kernel, entries: Sequence[Entry]) -> bool:
        """Whether all that the item reads is unchanged by the time that the kernel reads it."""
        for key, (view, version) in item.reads.items():
            writers = self._overwriters.get(version.slot, [])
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

    def _entries(self, item: Item, kernel: Kernel, stores: int) -> _Entries | None:
        """How each use of the item's output in a kernel reaches it, if the kernel can take it."""
        version = item.outputs[0]
        if version in kernel.held or not kernel.has_room(
            item, len(kernel.uses[version]), stores, self._info
        ):
            return None
        entries = []
        for use in kernel.uses[version].values():
            entry = kernel.enter(item, use.address, use.box)
            if entry is None or use.dtype != item.out.dtype:
                return None
            entries.append((use, entry))
        if item.depth and self._is_overwritten(item, kernel):
            return None
        reached = [entry for _, entry in entries if not entry.misses]
        return entries if not reached or self._is_safe(item, kernel, reached) else None

    def _is_overwritten(self, item: Item, kernel: Kernel) -> bool:
        """Whether what lies around a partial write may have changed by the time of a kernel."""
        writers = self._overwriters.get(item.outputs[0].slot, [])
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
            return count  # Once the fold behind it has made rows of this kernel.
        axes = kernel.axes
        # The four elements of a quad share what does not vary along the fastest axis.
        if not axes or indices & {axes[-1], *kernel.picked} or kernel.extents[axes[-1]] % 4:
            return kernel.size
        return kernel.size // 4

    def _repays(self, item: Item, users: Sequence[Kernel], stored_anyway: bool) -> bool:
        """Whether computing the item in each of these kernels costs less than loading it."""
        version, cone = item.outputs[0], item.cone
        nbytes = version.slot.nbytes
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
        is_hosted = not stored_anyway and len(users) > 1 and self._covering(users[0], version)
        if is_hosted:
            once -= nbytes
        elif (len(uses) - 1) * (cone.weight + cone.loads) <= costs.MAX_REPEATED_WEIGHT:
            once += costs.LAUNCH
        return again <= once and item.depth <= costs.MAX_CHAINED_WRITES

    def _inline(self, item: Item, users: Sequence[Kernel]) -> bool:
        """Compute the item in every kernel that reads it, and store nothing."""
        if len(users) > _MAX_CANDIDATES or not self._repays(item, users, False):
            return False
        plans = [(kernel, self._entries(item, kernel, 0)) for kernel in users]
        if any(entries is None for _, entries in plans):
            return False
        for kernel, entries in plans:
            self._take_in(item, kernel, entries or [])
        return True

    @staticmethod
    def _covering(kernel: Kernel, version: Version) -> Use | None:
        """A use that visits each element once, at which the kernel can store them all."""
        axes, rows = kernel.axes, kernel.rows
        for use in kernel.uses.get(version, {}).values():
            steps = dict(use.address.terms)
            count = version.slot.nbytes // use.dtype.itemsize
            if use.box or not use.address.covers(kernel.extents, count):
                continue
            if list(steps) == axes and (not axes or abs(steps[axes[-1]]) == 1):
                return use
            if rows and list(steps) == [a for a in axes if a not in rows.reduced]:
                local = Rows(tuple(map(axes.index, rows.reduced)), rows.along)
                return use if grid_of(kernel.shape, local).splits == 1 else None
        return None

    def _host(self, item: Item, kernel: Kernel) -> bool:
        """Compute the item in the first kernel that reads it, which stores it for the others."""
        version = item.outputs[0]
        use = self._covering(kernel, version)
        if use is None or (item.depth and not self._rewrites_all(item)):
            return False
        entries = self._repays(item, [kernel], True) and self._entries(item, kernel, 1)
        if entries:
            self._take_in(item, kernel, entries)
            self._add_store(kernel, version, use)
        return bool(entries)

    @staticmethod
    def _add_store(kernel: Kernel, version: Version, use: Use) -> None:
        kernel.stores.append(Store(version, use.dtype, use.address, use))
        version.is_stored = True

    def _fold_into(self, item: Item, kernel: Kernel, stores: bool) -> bool:
        """Reduce the item's rows in the kernel that reads the results, which then has rows too."""
        version, sweep = item.outputs[0], item.sweep
        uses = list(kernel.uses.get(version, {}).values())
        if len(uses) != 1 or version in kernel.held or kernel.opaque or sweep.rows is None:
            return False
        use, axes = uses[0], kernel.axes
        kept = [index for index, _ in use.address.terms]
        count = version.slot.nbytes // use.dtype.itemsize
        entry = kernel.enter(item, use.address, use.box)
        if entry is None or use.box or use.dtype != item.out.dtype or not {*kept} <= {*axes}:
            return False
        lengths = [sweep.shape[axis] for axis in sweep.rows.reduced]
        others = [index for index in axes if index not in kept]
        extends = not others and kernel.rows is None
        first = len(kernel.extents)
        reduced = list(range(first, first + len(lengths))) if extends else others
        rows = Rows(tuple(reduced), sweep.rows.along)
        if not extends and (
            [kernel.extents[index] for index in others] != lengths
            or (kernel.rows or Rows(tuple(others), axes[-1] in others)) != rows
        ):
            return False
        for axis, index in zip(sweep.rows.reduced, reduced, strict=True):
            entry.coordinates[axis] = index_address(index)
        if not (
            use.address.covers(kernel.extents, count)
            and kernel.has_room(item, 1, stores, self._info)
            and self._is_safe(item, kernel, [entry])
        ):
            return False
        kernel.extents += lengths if extends else []
        kernel.rows = rows
        self._take_in(item, kernel, [(use, entry)])
        if stores:
            self._add_store(kernel, version, use)
        return True

    def _end_with(self, item: Item, kernel: Kernel, stores: bool) -> bool:
        """Let a product hand its results to the map that reads them."""
        launch, version = item.work, item.outputs[0]
        uses = list(kernel.uses.get(version, {}).values())
        if not isinstance(launch, Launch) or launch.ending is None or len(uses) != 1:
            return False
        use, out = uses[0], launch.accesses["out"].view
        if (
            kernel.rows
            or kernel.opaque
            or version in kernel.held
            or kernel.shape != tuple([extent for extent in out.shape if extent > 1])
            or (use.dtype, use.address, use.box)
            != (out.dtype, _identity(kernel.shape, kernel.axes), {})
            or not (out.is_contiguous and out.nbytes == version.slot.nbytes)
            or kernel.total.weight > costs.MAX_ENDING_WEIGHT
            or any(view.base.segments > 1 for view, _ in item.reads.values())
            or not kernel.has_room(item, 1, stores, self._info)
            or not self._is_safe(item, kernel, [])
        ):
            return False
        kernel.opaque = item
        del kernel.uses[version], version.users[kernel]
        use.resolve(Handed(out.dtype))
        for view, source in item.reads.values():
            if view is not out:
                kernel.hold(source)
        if stores:
            self._add_store(kernel, version, use)
        return True

    # Storing an item

    def _new_kernel(self, item: Item, shape: Shape) -> Kernel:
        self.kernels.append(Kernel(item.number, list(shape)))
        return self.kernels[-1]

    def _overwrite(self, kernel: Kernel, version: Version, out: View, at: Address | None) -> None:
        version.is_stored = version.in_place = True
        earlier = version.earlier
        if earlier and (earlier.writer or earlier.slot.given is not None):
            kernel.hold(earlier)
            writers = self._overwriters.setdefault(version.slot, [])
            if kernel not in writers[-_MAX_OVERWRITERS:]:
                writers.append(kernel)
        kernel.overwrites.append((out, at))

    def _run_as_it_is(self, item: Item) -> None:
        kernel = self._new_kernel(item, ())
        kernel.opaque = item
        for view, version in item.reads.values():
            kernel.hold(version)
            for output in item.outputs:
                if output.earlier is version:
                    self._overwrite(kernel, output, view, None)

    def _rewrites_all(self, item: Item) -> bool:
        """Whether a partial write is best stored as a map over the whole of its slot."""
        if item.cone.has_users_code:
            return False  # That could not be fused into such a map.
        nbytes, earlier = item.out.base.nbytes, item.earlier
        share = item.out.nbytes / nbytes
        before = earlier and earlier.writer
        absorbs = not earlier or (before and before.frame and len(earlier.readers) == 1)
        wasted = (1 - share) * (nbytes / item.out.dtype.itemsize) * item.own.work
        wasted += (1 - share) * nbytes * (1 if absorbs else 2)
        # Stores with gaps between them take a whole sector each.
        gap = min(
            [s for s, n in zip(item.out.strides, item.out.shape, strict=True) if n > 1], default=1
        )
        wasted -= 2 * item.out.nbytes * (min(gap, costs.SECTOR // item.out.dtype.itemsize) - 1)
        return item.depth <= costs.MAX_CHAINED_WRITES and (
            share >= (0.5 if absorbs else 0.75) or 2 * item.depth * wasted < costs.LAUNCH
        )

    def _store(self, item: Item, users: Sequence[Kernel]) -> None:
        sweep, out = item.sweep, item.out
        whole = item.frame is not None and not sweep.rows
        whole = whole and (not item.depth or self._rewrites_all(item))
        order = [axis for axis, extent in enumerate(sweep.shape) if extent > 1]
        order = order if sweep.rows else memory_order(out.strides, order)
        shape = item.shape if whole else tuple([sweep.shape[axis] for axis in order])
        axes = range(len(shape))
        identity = _identity(shape, axes)
        entry = Kernel(0, list(shape)).enter(item, identity, {}) if whole else None
        if entry is None:
            whole, shape = False, tuple([sweep.shape[axis] for axis in order])
            at = {axis: index_address(index) for index, axis in enumerate(order)}
            entry = Entry([at.get(axis, Address()) for axis in range(len(sweep.shape))], {})

        kernel = self._partner(item, shape, entry, whole, users)
        if kernel is None:
            kernel = self._new_kernel(item, shape)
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
    ) -> Kernel | None:
        """A later kernel of the same shape that can store the item too."""
        rows, version = item.sweep.rows, item.outputs[0]
        readers = [*users, *[kernel for other in item.outputs[1:] for kernel in other.users]]
        small = prod(shape) * item.out.dtype.itemsize <= costs.LAUNCH
        chosen = None
        for kernel in self._by_shape.get(shape, [])[-_MAX_CANDIDATES:]:
            # Writes to separate parts of one slot need no order.
            beside = not whole and version not in kernel.uses and bool(kernel.overwrites)
            beside = beside and self._only_writes(kernel, item)
            shares = not kernel.sources.isdisjoint(item.cone.sources)
            is_allowed = self._thorough or (shares and rows is None)
            if (
                (shares or (small and chosen is None))
                and (is_allowed or not self.has_left_out)
                and all(
                    kernel.position < reader.position or (reader is kernel and beside)
                    for reader in readers
                )
                and kernel.shape == shape
                and kernel.axes == list(range(len(shape)))
                and kernel.opaque is None
                and (rows is None or kernel.rows == rows or (kernel.rows is None and shares))
                and (
                    kernel.rows is None
                    or kernel.rows.along == (len(shape) - 1 in kernel.rows.reduced)
                )
                and kernel.has_room(item, 1, len(item.outputs), self._info)
                and not (whole and item.depth and self._is_overwritten(item, kernel))
                and self._is_safe(item, kernel, [entry])
            ):
                if not is_allowed:
                    self.has_left_out = True
                    continue
                chosen = kernel
                if shares:
                    break
        return chosen

    @staticmethod
    def _only_writes(kernel: Kernel, item: Item) -> bool:
        """Whether a kernel needs the item's output only to write beside it."""
        version = item.outputs[0]
        return not kernel.spoils(item.out, None) and not version.is_table
