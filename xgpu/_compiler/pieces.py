"""Cuts up work whose operands span more buffers than one kernel can bind."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from xgpu._compiler.expression import Call, Gather, Node, Position, Scatter, call, cast, compare
from xgpu._compiler.view import View
from xgpu._runtime.dtypes import INT32, UINT32, Shape
from xgpu._runtime.errors import Refusal, Refused

Halves = tuple[tuple[int, int], tuple[int, int]]


def _reach(view: View) -> int:
    """The bytes from its first element to its last, if its storage is segmented."""
    start, stop = view.byte_span()
    return stop - start if len(view.storage.buffers) > 1 else 0


def halve(refused: Refused, shape: Shape, walked: Iterable[object]) -> tuple[int, Halves]:
    """The axis that reaches furthest through storage, and its halves, which bind fewer buffers.

    The views among `walked` are broadcast to `shape`. Raises `refused` if halving cannot help.
    """
    views = [view.broadcast_to(shape) for view in walked if isinstance(view, View)]
    wide = [view for view in views if _reach(view) > view.gpu.pool.segment_bytes // 2]
    if refused.refusal is not Refusal.TOO_LARGE or not wide:
        raise refused
    axis = max(
        range(len(shape)),
        key=lambda a: (shape[a] - 1) * max(abs(v.strides[a]) * v.dtype.itemsize for v in wide),
    )
    # A multiple of four keeps wide accesses aligned.
    middle = shape[axis] // 2 & -4 or shape[axis] // 2
    return axis, ((0, middle), (middle, shape[axis]))


def _rebuilt(root: Node, change: Callable[[Node], Node]) -> Node:
    """The expression with `change` applied to each node, after its children."""
    done: dict[int, Node] = {}

    def visit(node: Node) -> Node:
        if id(node) not in done:
            new = node
            if isinstance(node, Call):
                new = replace(node, arguments=tuple(map(visit, node.arguments)))
            elif isinstance(node, Gather):
                new = replace(node, position=visit(node.position))
            elif isinstance(node, Scatter):
                at, value, condition = map(visit, (node.position, node.value, node.condition))
                new = replace(node, position=at, value=value, condition=condition)
            done[id(node)] = change(new)
        return done[id(node)]

    return visit(root)


def nodes_of(root: Node) -> list[Node]:
    found: list[Node] = []

    def note(node: Node) -> Node:
        found.append(node)
        return node

    _rebuilt(root, note)
    return found


def sliced(root: Node, shape: Shape, axis: int, start: int, stop: int) -> tuple[Node, Shape]:
    """An expression over part of one axis of its shape, and that part's shape."""

    def change(node: Node) -> Node:
        if isinstance(node, View):
            return node.broadcast_to(shape).slice(axis, start, stop)
        if isinstance(node, Position) and len(shape) - axis <= len(node.strides):
            return replace(node, start=node.start + start * node.strides[axis - len(shape)])
        return node

    return _rebuilt(root, change), (*shape[:axis], stop - start, *shape[axis + 1 :])


def _table_of(node: Node) -> View | None:
    if isinstance(node, Scatter):
        return node.target
    return node.source if isinstance(node, Gather) else None


def windows(refused: Refused, root: Node) -> Iterator[tuple[Node, Node]]:
    """The expression over each window of the widest view that it gathers from or scatters to.

    With each comes the condition under which it is right, which holds in just one of them.
    Raises `refused` if that view is no wider than a window.
    """
    tables = [table for table in map(_table_of, nodes_of(root)) if table is not None]
    if refused.refusal is not Refusal.TOO_LARGE or not tables:
        raise refused
    table = max(tables, key=_reach)
    segments = 1 << max(0, table.gpu.info.max_storage_buffers.bit_length() - 3)
    window_bytes = segments * table.gpu.pool.segment_bytes
    if _reach(table) <= window_bytes:
        raise refused
    start, stop = table.byte_span()
    numbers = range(start // window_bytes, (stop - 1) // window_bytes + 1)
    for number in numbers:
        yield _through_window(root, table, window_bytes // table.dtype.itemsize, number, numbers)


def _through_window(
    root: Node, table: View, length: int, number: int, numbers: range
) -> tuple[Node, Node]:
    held = min(length, table.storage.nbytes // table.dtype.itemsize - number * length)
    window = View(table.storage, table.dtype, (held,), (1,), number * length)
    conditions: list[Node] = []

    def change(node: Node) -> Node:
        if conditions or not isinstance(node, Gather | Scatter) or _table_of(node) is not table:
            return node
        at = call("add", cast(node.position, UINT32), np.uint32(table.offset))
        # A position outside the view, whose value goes unused, belongs to the nearest window.
        own = call("bitwise_right_shift", at, np.uint32(length.bit_length() - 1))
        own = call("minimum", call("maximum", own, np.uint32(numbers[0])), np.uint32(numbers[-1]))
        conditions.append(compare("equal", own, np.uint32(number)))
        within = call("bitwise_and", at, np.uint32(length - 1))
        position = cast(call("minimum", within, np.uint32(held - 1)), INT32)
        if isinstance(node, Gather):
            return Gather(window, position)
        return replace(node, target=window, position=position)

    return _rebuilt(root, change), conditions[0]
