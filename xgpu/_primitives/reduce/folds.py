"""Reductions of expressions over any axes, in an order fixed by the shape and the layout."""

from collections.abc import Callable, Sequence
from math import prod
from typing import Any

import numpy as np

from xgpu._compiler import splitting
from xgpu._compiler.binding import require_bindings
from xgpu._compiler.draft import Rows, Sweep, add
from xgpu._compiler.expression import (
    Fold,
    Node,
    Position,
    call,
    cast,
    compare,
    nodes_of,
    permuted,
    sliced,
    view_of,
)
from xgpu._compiler.rows import grid_of
from xgpu._compiler.sweeps import assign, stored
from xgpu._compiler.view import Target, View, checked_size, contiguous_strides, memory_order
from xgpu._runtime.dtypes import (
    BOOL,
    COMPLEX64,
    COMPLEX128,
    FLOAT32,
    FLOAT64,
    INT32,
    INT64,
    UINT8,
    DType,
    NDArray,
    Shape,
)
from xgpu._runtime.errors import Refused

# Many short rows are folded by an expression of their elements, which fuses as any map does.
_MAX_UNROLLED_LENGTH = 10
_MIN_UNROLLED_ROWS = 4096
_PLAIN = ("add", "multiply", "maximum", "minimum")

MAX_PLAIN_TERMS = 32
"""So many can be added one by one with little more error than in a tree."""
DOUBLED = {FLOAT32: FLOAT64, COMPLEX64: COMPLEX128}
_add: Any = np.add.reduce

Finish = Callable[..., Node]
"""From the fields of every fold to the result."""


def itself(node: Node) -> Node:
    return node


def _spread(out: View, rank: int, kept: Sequence[int]) -> View:
    """A view of the kept axes, over all the axes."""
    strides = dict(zip(kept, out.strides, strict=True))
    extents = dict(zip(kept, out.shape, strict=True))
    axes = range(rank)
    return out.restride([extents.get(a, 1) for a in axes], [strides.get(a, 0) for a in axes])


def _fields(folds: Sequence[Fold]) -> list[Node]:
    return [field for one in folds for field in one.arguments]


def _with_fields(folds: Sequence[Fold], fields: Sequence[Node]) -> list[Fold]:
    rest = iter(fields)
    return [Fold(one.operation, tuple([next(rest) for _ in one.arguments])) for one in folds]


def _partials(
    target: Target, folds: Sequence[Fold], shape: Shape, rows: Rows, outs: Sequence[View]
) -> None:
    """Store each field of each split. The first axis of each of `outs` counts the splits."""
    kept = [axis for axis in range(len(shape)) if axis not in rows.reduced]
    spread = [_spread(out.select(0, 0), len(shape), kept).broadcast_to(shape) for out in outs]
    results = [field for one in folds for field in one.fields()]
    add(target, Sweep(shape, list(zip(spread, results, strict=True)), rows))


def _fold_into(out: View, folds: Sequence[Fold], shape: Shape, rows: Rows, finish: Finish) -> None:
    """`out` has the kept axes, and no extent is 1."""
    target, fields = out.target, _fields(folds)
    kept = [axis for axis in range(len(shape)) if axis not in rows.reduced]
    splits = grid_of(shape, rows).splits
    nodes = nodes_of(fields)
    try:
        outs = [View.empty(target, (splits, *out.shape), field.dtype) for field in fields]
        require_bindings([*filter(None, map(view_of, nodes)), *(outs if splits > 1 else [out])])
    except Refused as refused:
        _in_halves(out, folds, shape, rows, finish, *splitting.halves(refused, shape, nodes))
        return
    if splits > 1:
        _partials(target, folds, shape, rows, outs)
        _fold_over(out, _with_fields(folds, outs), outs[0].shape, (0,), outs[0].strides, finish)
        return
    result = finish(*[field for one in folds for field in one.fields()])
    add(target, Sweep(shape, [(_spread(out, len(shape), kept).broadcast_to(shape), result)], rows))


def _in_halves(
    out: View,
    folds: Sequence[Fold],
    shape: Shape,
    rows: Rows,
    finish: Finish,
    axis: int,
    halves: Sequence[tuple[int, int]],
) -> None:
    """For operands that span more buffers than a kernel can bind."""
    fields, strides = _fields(folds), contiguous_strides(shape)
    pairs = [View.empty(out.target, (2, *out.shape), field.dtype) for field in fields]
    for half, (start, stop) in enumerate(halves):
        part = _with_fields(folds, sliced(fields, shape, axis, start, stop))
        extents = (*shape[:axis], stop - start, *shape[axis + 1 :])
        if axis not in rows.reduced:
            own = out.slice(axis - sum(a < axis for a in rows.reduced), start, stop)
            _fold_over(own, part, extents, rows.reduced, strides, finish)
            continue
        for index, pair in enumerate(pairs):
            only: Finish = lambda *all_fields, index=index: all_fields[index]  # noqa: E731
            _fold_over(pair.select(0, half), part, extents, rows.reduced, strides, only)
    if axis in rows.reduced:
        _fold_over(out, _with_fields(folds, pairs), pairs[0].shape, (0,), pairs[0].strides, finish)


def _unrolled(one: Fold, shape: Shape, axis: int) -> Node:
    others = [a for a in range(len(shape)) if a != axis]
    extents = (*shape[:axis], 1, *shape[axis + 1 :])
    total, *terms = [
        permuted(sliced(one.arguments, shape, axis, index, index + 1), extents, others)[0]
        for index in range(shape[axis])
    ]
    for term in terms:
        total = call(one.operation, total, term)
    return total


def _fold_over(
    out: View,
    folds: Sequence[Fold],
    shape: Shape,
    axes: Sequence[int],
    strides: Shape,
    finish: Finish,
) -> None:
    order = memory_order(strides, [axis for axis, extent in enumerate(shape) if extent > 1])
    kept = [axis for axis in range(len(shape)) if axis not in axes]
    if (
        len(order) > 2
        and order[-1] in kept
        and order[-2] in axes
        and order[0] in kept
        and shape[order[-1]] < 4
    ):
        # So few columns would not fill a quad, so each is read as a row with gaps.
        order.insert(1, order.pop())
    out = out.permute([kept.index(axis) for axis in order if axis in kept])
    folds = _with_fields(folds, permuted(_fields(folds), shape, order))
    reduced = tuple([index for index, axis in enumerate(order) if axis in axes])
    shape = tuple([shape[axis] for axis in order])
    if not reduced:
        assign(out, finish(*_fields(folds)))
    elif (
        len(reduced) == 1
        and shape[reduced[0]] <= _MAX_UNROLLED_LENGTH
        and out.size >= _MIN_UNROLLED_ROWS
        and all(one.operation in _PLAIN for one in folds)
    ):
        assign(out, finish(*[_unrolled(one, shape, reduced[0]) for one in folds]))
    else:
        _fold_into(out, folds, shape, Rows(reduced, len(shape) - 1 in reduced), finish)


def fold(
    target: Target,
    folds: Sequence[Fold],
    shape: Shape,
    axes: Sequence[int],
    strides: Shape,
    finish: Finish,
) -> View:
    """Fold over non-negative `axes`, which are dropped, reading along the layout `strides`.

    Over no elements, every field is zero.
    """
    checked_size(shape)
    kept = tuple([extent for axis, extent in enumerate(shape) if axis not in axes])
    empty = finish(*[field.dtype.type(0) for field in _fields(folds)])
    if 0 in shape:
        return stored(target, empty, kept)
    out = View.empty(target, kept, empty.dtype)
    _fold_over(out, folds, shape, axes, strides, finish)
    return out


def _layout(node: Node, shape: Shape, strides: Shape | None) -> Shape:
    if strides is not None:
        return strides
    return node.broadcast_to(shape).strides if isinstance(node, View) else contiguous_strides(shape)


def reduce(
    target: Target,
    operation: str,
    node: Node,
    shape: Shape,
    axes: Sequence[int],
    strides: Shape | None = None,
    finish: Finish = itself,
) -> View:
    """Fold "add", "scaled_add", "multiply", "maximum" or "minimum".

    `strides` is by default the layout of a view, or else C order. Over no elements, "multiply"
    and "minimum" give 1 and the others 0, as `all` and `any` do.
    """
    if 0 in shape:
        kept = tuple([extent for axis, extent in enumerate(shape) if axis not in axes])
        return stored(target, finish(node.dtype.type(operation in ("multiply", "minimum"))), kept)
    strides = _layout(node, shape, strides)
    if node.dtype == FLOAT32 and operation in ("maximum", "minimum"):

        def decoded(key: Node) -> Node:
            return finish(call("from_key", key, dtype=FLOAT32))

        keys = Fold(operation, (call(f"{operation}_key", node, dtype=INT32),))
        return fold(target, [keys], shape, axes, strides, decoded)
    if node.dtype != BOOL:
        return fold(target, [Fold(operation, (node,))], shape, axes, strides, finish)
    # Workgroup memory cannot hold bool; its sums and products are extremes of 0 and 1.
    extreme = Fold(
        "maximum" if operation in ("add", "maximum") else "minimum", (cast(node, UINT8),)
    )
    return fold(target, [extreme], shape, axes, strides, lambda found: finish(cast(found, BOOL)))


def reduce_each(operation: str, nodes: Sequence[Node], x: View) -> View:
    """The folds over all axes of some expressions of `x`, which is read once if it can be."""
    target, dtype = x.target, nodes[0].dtype
    order = memory_order(x.strides, [axis for axis, extent in enumerate(x.shape) if extent > 1])
    shape, rows = tuple([x.shape[axis] for axis in order]), Rows(tuple(range(len(order))), True)
    if not order or x.base.segments > 1:
        out = View.empty(target, (len(nodes),), dtype)
        for index, node in enumerate(nodes):
            found = reduce(target, operation, node, x.shape, range(x.ndim), x.strides)
            assign(out.select(0, index), found)
        return out
    # Fusion takes each store of a sweep to be to a region of its own.
    splits = grid_of(shape, rows).splits
    partials = [View.empty(target, (splits,), dtype) for _ in nodes]
    folds = [Fold(operation, (node,)) for node in permuted(nodes, x.shape, order)]
    _partials(target, folds, shape, rows, partials)
    chosen: Node = partials[0]
    for row, own in enumerate(partials[1:], 1):
        chosen = call("where", compare("equal", Position((1, 0)), np.int32(row)), own, chosen)
    return reduce(target, operation, chosen, (len(nodes), splits), (1,))


def arg_reduce(comparison: str, x: View, axes: Sequence[int]) -> View:
    """The int64 index over `axes` of the first NaN, else of the first "greater" or "less"."""
    axes = sorted(axes)
    steps = dict(zip(axes, contiguous_strides(tuple([x.shape[a] for a in axes])), strict=True))
    index = Position(tuple([steps.get(axis, 0) for axis in range(x.ndim)]))
    key = cast(x, UINT8) if x.dtype == BOOL else x
    if x.dtype == FLOAT32:
        key = call(f"{comparison}_key", x, dtype=INT32)
    best = Fold(comparison, (key, index))
    return fold(x.target, [best], x.shape, axes, x.strides, lambda _, found: cast(found, INT64))


def host_sum(x: NDArray, axes: Shape, keepdims: bool, dtype: DType) -> Any:
    """NumPy adds in a tree only along memory. Other long sums of singles are taken in double."""
    if x.size > MAX_PLAIN_TERMS and dtype in DOUBLED and count_over(x, axes) > MAX_PLAIN_TERMS:
        is_whole = len(axes) == x.ndim and x.flags.forc
        if not (is_whole or (len(axes) == 1 and x.strides[axes[0]] == x.itemsize)):
            return _add(x, axes, DOUBLED[dtype], None, keepdims).astype(dtype)
    return _add(x, axes, dtype, None, keepdims)


def count_over(x: View | NDArray, axes: Sequence[int]) -> int:
    return prod([x.shape[axis] for axis in axes])


def with_axes(view: View, axes: Sequence[int], keepdims: bool = True) -> View:
    """A result with the axes that were reduced put back."""
    for axis in sorted(axes) if keepdims else ():
        view = view.expand(axis)
    return view
