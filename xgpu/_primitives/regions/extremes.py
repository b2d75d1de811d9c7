"""Where each group has its least or greatest element, and the box around each label."""

import numpy as np

from xgpu._compiler.draft import THREADS
from xgpu._compiler.expression import Node, call, cast, compare
from xgpu._compiler.launch import atomics, launch, reads
from xgpu._compiler.sweeps import assign, contiguous, full, stored
from xgpu._compiler.view import View, ceil_div
from xgpu._engine.primitive import primitive
from xgpu._primitives.order.radix import key_constants
from xgpu._runtime.dtypes import INT32, UINT32, NDArray


def _host_extremes(x: NDArray, groups: NDArray, count: int, least: bool, last: bool) -> NDArray:
    found, ranks = np.full(count + 1, -1, INT32), np.unique(x, return_inverse=True)[1]
    ranks, best = ranks.max() - ranks if least else ranks, np.zeros(count + 1, np.intp)
    np.maximum.at(best, groups, ranks)
    winners = np.flatnonzero(ranks == best[groups])[:: 1 if last else -1]
    found[groups[winners]] = winners
    return found[:count]


@primitive(_host_extremes, size=lambda x, groups, count, *_: max(x.size, count))
def extreme_positions(x: View, groups: View, count: int, least: bool, last: bool) -> View:
    """The int32 position in a vector of each group's extreme, or -1 if the group is empty.

    `groups` is uint32, where `count` means none. NaN is the greatest of all values. Of equal
    elements, it gives the first or the `last`.
    """
    key, words = key_constants(x.dtype), ceil_div(x.dtype.itemsize, 4)
    best = full(x.target, (words + 1, count), 0, UINT32)
    accesses = {"x": reads(contiguous(x)), "groups": reads(contiguous(groups))}
    for phase in range(words + 1):
        launch(
            "regions/extremes",
            key | {"phase": phase},
            accesses | {"best": atomics(best)},
            {"size": x.size, "groups": count, "flip": 0, "least": -int(least), "last": int(last)},
            groups=ceil_div(x.size, THREADS),
        )
    word = best.select(0, words)
    after: Node = word if last else call("bitwise_invert", word)
    after = call("where", compare("iszero", word), word, after)
    return stored(x.target, call("subtract", cast(after, INT32), np.int32(1)), (count,))


def _host_boxes(labels: NDArray, count: int) -> NDArray:
    from scipy import ndimage

    out = np.zeros((count, labels.ndim, 2), INT32)
    for row, box in zip(out, ndimage.find_objects(labels, count), strict=True):
        row[...] = [(side.start, side.stop) for side in box] if box else (-1, 0)
    return out


@primitive(_host_boxes, size=lambda labels, count: max(labels.size, 2 * count * len(labels.shape)))
def bounding_boxes(labels: View, count: int) -> View:
    """For each int32 label from 1, the start and the stop on each axis; -1 and 0 if absent."""
    boxes = full(labels.target, (count, labels.ndim, 2), 0, UINT32)
    launch(
        "regions/boxes",
        {"rank": labels.ndim},
        {"labels": reads(contiguous(labels)), "boxes": atomics(boxes)},
        {"size": labels.size, "count": count, "extent": labels.shape},
        groups=ceil_div(labels.size, THREADS),
    )
    out = View.empty(labels.target, boxes.shape, INT32)
    assign(out.select(2, 0), cast(call("bitwise_invert", boxes.select(2, 0)), INT32))
    assign(out.select(2, 1), cast(boxes.select(2, 1), INT32))
    return out
