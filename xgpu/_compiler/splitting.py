"""Cuts up work that is too large for one kernel.

Work is cut along an axis wherever it has one: `halves` or `runs` say where. A kernel that walks
along one long line is launched a range of workgroups at a time. What is reached by position has no
axis, so the work is repeated for each window of that storage.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from xgpu._compiler.binding import bindings_of, body_of, require_bindings, segments_of
from xgpu._compiler.draft import Draft, Launch, Sweep, Work
from xgpu._compiler.expression import (
    Lookup,
    Node,
    Scatter,
    call,
    cast,
    changed,
    compare,
    nodes_of,
    rebuilt,
    sliced,
    view_of,
)
from xgpu._compiler.sweeps import assign, copy, reshape
from xgpu._compiler.view import Target, View
from xgpu._runtime.dtypes import INT32, UINT8, UINT32, Shape
from xgpu._runtime.errors import Refusal, Refused


def runs(target: Target, count: int, nbytes: int) -> list[tuple[int, int]]:
    """Ranges of `count` items of `nbytes` each, of which each spans at most two buffers."""
    step = max(1, target.segment_bytes // max(1, nbytes))
    if 0 < count <= step:
        return [(0, count)]  # `range` would pin symbols.
    return [(start, min(count, start + step)) for start in range(0, count, step)]


def _reach(view: View) -> int:
    """The bytes from its first element to its last, if its storage is segmented."""
    start, stop = view.byte_span()
    return stop - start if view.base.segments > 1 else 0


def halves(
    refused: Refused, shape: Shape, walked: Iterable[object]
) -> tuple[int, list[tuple[int, int]]]:
    """The axis that reaches furthest through storage, and its halves, which bind fewer buffers.

    The views among `walked` are broadcast to `shape`. Raises `refused` if halving cannot help.
    """
    views = [view.broadcast_to(shape) for view in walked if isinstance(view, View)]
    wide = [view for view in views if _reach(view) > view.target.segment_bytes // 2]
    # Several short views may each cross from one buffer to the next.
    wide = wide or [view for view in views if len(segments_of([view])) > 1]
    if refused.refusal is not Refusal.TOO_LARGE or not wide:
        raise refused
    axis = max(
        range(len(shape)),
        key=lambda a: (shape[a] - 1) * max(abs(v.strides[a]) * v.dtype.itemsize for v in wide),
    )
    # A multiple of four keeps wide accesses aligned.
    middle = shape[axis] // 2 & -4 or shape[axis] // 2
    return axis, [(0, middle), (middle, shape[axis])]


def fitted(sweep: Sweep) -> list[Sweep]:
    """A sweep with no picks, as parts that each bind few enough buffers."""
    nodes, outs = nodes_of(sweep.roots), [out for out, _ in sweep.stores]
    try:
        require_bindings([*filter(None, map(view_of, nodes)), *outs])
    except Refused as refused:
        if sweep.rows is not None:
            raise
        parts = _over_windows(sweep, nodes) or _over_halves(refused, sweep, [*nodes, *outs])
        return [small for part in parts for small in fitted(part)]
    return [sweep]


def with_roots(sweep: Sweep, shape: Shape, outs: list[View], roots: list[Node]) -> Sweep:
    scatter = roots[-1] if isinstance(roots[-1], Scatter) else None
    return replace(sweep, shape=shape, stores=list(zip(outs, roots, strict=False)), scatter=scatter)


def _over_halves(refused: Refused, sweep: Sweep, walked: list[Node]) -> list[Sweep]:
    shape = sweep.shape
    axis, ranges = halves(refused, shape, walked)
    return [
        with_roots(
            sweep,
            (*shape[:axis], stop - start, *shape[axis + 1 :]),
            [out.slice(axis, start, stop) for out, _ in sweep.stores],
            sliced(sweep.roots, shape, axis, start, stop),
        )
        for start, stop in ranges
    ]


def _over_windows(sweep: Sweep, nodes: list[Node]) -> list[Sweep]:
    """The sweep for each window of its widest table; none, if that is no wider than a window."""
    tables = [node.table for node in nodes if isinstance(node, Lookup | Scatter)]
    if not tables or len(sweep.roots) > 1:
        return []
    table = max(tables, key=_reach)
    target = table.target
    window_bytes = target.segment_bytes << max(0, target.info.max_storage_buffers.bit_length() - 3)
    if _reach(table) <= window_bytes:
        return []
    start, stop = table.byte_span()
    numbers = range(start // window_bytes, (stop - 1) // window_bytes + 1)
    outs, parts = [out for out, _ in sweep.stores], []
    for number in numbers:
        length = window_bytes // table.dtype.itemsize
        root, applies = _through_window(sweep.roots[0], table, length, number, numbers)
        if isinstance(root, Scatter):
            *operands, condition = root.arguments
            root = changed(root, arguments=(*operands, call("logical_and", applies, condition)))
        else:
            root = call("where", applies, root, outs[0])
        parts.append(with_roots(sweep, sweep.shape, outs, [root]))
    return parts


def _through_window(
    root: Node, table: View, length: int, number: int, numbers: range
) -> tuple[Node, Node]:
    """The expression over one window, and the condition under which it is right."""
    held = min(length, table.base.nbytes // table.dtype.itemsize - number * length)
    window = View(table.base, table.dtype, (held,), (1,), number * length)
    conditions: list[Node] = []

    def change(node: Node) -> Node:
        if conditions or not isinstance(node, Lookup | Scatter) or node.table is not table:
            return node
        at = call("add", cast(node.arguments[0], UINT32), np.uint32(table.offset))
        # A position outside the view, whose value goes unused, belongs to the nearest window.
        own = call("bitwise_right_shift", at, np.uint32(length.bit_length() - 1))
        own = call("minimum", call("maximum", own, np.uint32(numbers[0])), np.uint32(numbers[-1]))
        conditions.append(compare("equal", own, np.uint32(number)))
        within = call("bitwise_and", at, np.uint32(length - 1))
        position = cast(call("minimum", within, np.uint32(held - 1)), INT32)
        return changed(node, table=window, arguments=(position, *node.arguments[1:]))

    return rebuilt([root], change)[0], conditions[0]


class Walk(NamedTuple):
    """Says that workgroups take some operands in C order, a chunk at a time."""

    steps: Mapping[str, int]
    """The elements in a chunk of each such operand. Other operands are touched anywhere."""
    width: int = 1
    """The workgroups that share a stretch."""
    backwards: bool = False
    """Whether the first workgroups take the last chunk."""


def in_passes(launch: Launch, walk: Walk | None) -> list[Launch]:
    """The launch; or if it spans too many buffers, several that do its work between them."""
    try:
        require_bindings([access.view for access in launch.accesses.values()])
    except Refused:
        parts = [launch] if walk is None else _over_stretches(launch, walk)
        return [small for part in parts for small in _over_outputs(part)]
    return [launch]


def _over_stretches(launch: Launch, walk: Walk) -> Iterator[Launch]:
    """A launch for each range of chunks that lie in the same buffers."""
    walked = {name: access for name, access in launch.accesses.items() if name in walk.steps}
    lines = {name: reshape(access.view, (access.view.size,)) for name, access in walked.items()}

    def touched(name: str, start: int, stop: int) -> View:
        return lines[name].slice(0, start * walk.steps[name], stop * walk.steps[name])

    def buffers(stretch: int) -> list[range]:
        return [segments_of([touched(name, stretch, stretch + 1)]) for name in walked]

    start, count = 0, launch.groups // walk.width
    while start < count:
        own = buffers(start)
        stop = bisect_left(range(count), True, start, key=lambda n: buffers(n) != own)
        parts = {name: a._replace(part=touched(name, start, stop)) for name, a in walked.items()}
        yield replace(
            launch,
            accesses={**launch.accesses, **parts},
            first_group=(count - stop if walk.backwards else start) * walk.width,
            groups=(stop - start) * walk.width,
            cost=launch.cost * (stop - start) // count,
            ends=None,
        )
        start = stop


def _over_outputs(launch: Launch) -> Iterator[Launch]:
    """The launch; or if its outputs span too many buffers, one for each window of them.

    That takes a kernel that does not read what it writes.
    """
    accesses = launch.accesses
    try:
        require_bindings([access.part or access.view for access in accesses.values()])
    except Refused as refused:
        regions = [access.view.base for access in accesses.values()]
        target, info = regions[0].target, regions[0].target.info
        spans = {name: segments_of([a.part or a.view]) for name, a in accesses.items()}
        written = {name: access for name, access in accesses.items() if access.mode != "read"}
        wide = [name for name in written if len(spans[name]) > 2]
        others = [a.part or a.view for name, a in accesses.items() if name not in wide]
        room = info.max_storage_buffers - bindings_of(others)
        source = body_of(launch, info)
        if (
            not 0 < 2 * len(wide) <= room
            or any(regions.count(access.view.base) > 1 for access in written.values())
            or re.search(rf"\b({'|'.join(written)})_(load|atomic)", source)
        ):
            raise refused from None
        width = room // len(wide) - 1
        spares = {name: View.empty(target, (target.segment_bytes,), UINT8) for name in wide}
        for start in range(0, max(len(spans[name]) for name in wide), width):
            parts = dict(accesses)
            for name in wide:
                # The last window overlaps the one before, so that they share a pipeline.
                segments = spans[name][: start + width][-width:]
                parts[name] = parts[name]._replace(window=(segments, spares[name]))
            yield replace(launch, accesses=parts, ends=None)
    else:
        yield launch


def _is_repeated(work: Work) -> bool:
    return isinstance(work, Launch) and any(access.window for access in work.accesses.values())


def over_lines(function: Callable[..., None], line_bytes: int, x: View, *outs: View) -> None:
    """`function(x, *outs)`, for views of (outer, length, inner) whose lines are independent.

    If that spans too many buffers, it is called in order on as many lines as fill one, at
    `line_bytes` each. The outputs are contiguous; if `x` is, then so is each part of it.
    """
    draft, (outer, _, inner) = x.target, x.shape
    assert isinstance(draft, Draft)
    batches, columns = runs(draft, outer, inner * line_bytes), runs(draft, inner, line_bytes)
    earlier = len(draft.work)
    try:
        function(x, *outs)
        if len(batches) == 1 or not any(map(_is_repeated, draft.work[earlier:])):
            return
    except Refused as refused:
        if refused.refusal is not Refusal.TOO_LARGE:
            raise
    del draft.work[earlier:]
    if len(batches) > 1:
        for start, stop in batches:
            over_lines(function, line_bytes, *[view.slice(0, start, stop) for view in (x, *outs)])
    elif len(columns) > 1:
        # Each column reaches through the whole of the storage, so some are packed together.
        for start, stop in columns:
            wanted = [out.slice(2, start, stop) for out in outs]
            packed = [View.empty(draft, out.shape, out.dtype) for out in wanted]
            function(copy(x.slice(2, start, stop)), *packed)
            for out, result in zip(wanted, packed, strict=True):
                assign(out, result)
    else:
        function(copy(x), *outs)
