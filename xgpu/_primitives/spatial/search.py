"""Searches for the neighbours of many points at once: in a k-d tree, or among all the points."""

import weakref
from collections.abc import Hashable
from itertools import chain
from math import inf
from typing import Any, NamedTuple

import numpy as np

from xgpu._compiler.draft import THREADS, Access
from xgpu._compiler.expression import (
    Node,
    Position,
    Scalar,
    call,
    cast,
    compare,
    constant,
    coordinate,
    lookup,
)
from xgpu._compiler.launch import launch, reads, writes
from xgpu._compiler.sweeps import assign, contiguous, copy, full, reshape, stored
from xgpu._compiler.view import MAX_ELEMENTS, Target, View, ceil_div, next_power_of_two
from xgpu._engine.composites import read_item
from xgpu._engine.primitive import primitive
from xgpu._primitives.order.scan import scan
from xgpu._primitives.order.sort import sort_with_indices
from xgpu._primitives.reduce.folds import reduce
from xgpu._primitives.spatial.pairwise import Metric, pairwise
from xgpu._primitives.spatial.tree import LEAF_SIZE, coherent_order
from xgpu._runtime.adapters import emulates
from xgpu._runtime.dtypes import INT32, INT64, NAMES, UINT32, UINT64, DType, NDArray

# The turns that a thread's loops may take in one dispatch. A search that needs more is resumed.
_MAX_TURNS = 60_000
# The most nodes that a thread visits before the others go on to their leaves.
_VISITS = 24
_MAX_REGISTERS = 32
_MIN_SORTED_QUERIES = 1024
# Most searches end within so many rounds. Only few queries are given more at first, so that the
# cost of a dispatch says how long it may run.
_FIRST_ROUNDS, _FIRST_ROUNDS_IN_ALL = 64, 1 << 24
# A scan of all the points takes about so many threads. It holds a few distances at a time for each
# coordinate, within these bounds.
_SCAN_THREADS = 1 << 16
_MIN_BLOCK, _MAX_BLOCK = 1 << 21, 1 << 24
QUERY_WEIGHT = 16
"""A coordinate of a query counts as so many elements in deciding whether a search is small."""

_host_trees: dict[int, Any] = {}


class _Search(NamedTuple):
    """What a search is given. With `nodes`, the points are in the order of the tree's leaves."""

    points: View
    nodes: View | None
    periods: View | None
    queries: View
    metric: Metric
    exponent: Scalar
    slack: Scalar | None = None

    def splits(self, k: int) -> int:
        """How many threads share a query."""
        most = min(_SCAN_THREADS // self.queries.shape[0], self.points.shape[0] // (16 * k))
        return max(1, most) if self.nodes is None else 1


def _sink(bounds: View, pairs: View | None) -> dict[str, Hashable]:
    if bounds.ndim == 1:
        return {"sink": "count" if pairs is None else "list"}
    k = bounds.shape[1]
    if k > _MAX_REGISTERS:
        return {"sink": "heap"}
    return {"sink": "registers", "registers": k if k < 3 else 4 * ceil_div(k, 4)}


def _state(found: View, bounds: View, pairs: View | None) -> dict[str, Access]:
    state = {"found": writes(found), "bounds": writes(bounds)}
    return state if pairs is None else state | {"pairs": writes(pairs)}


def _turns_to_take(bounds: View) -> int:
    """The most that a thread's loops spend on keeping one point."""
    k = bounds.shape[1] if bounds.ndim > 1 else 1
    return k.bit_length() + 1 if k > _MAX_REGISTERS else 0


def _unrolled_axes(search: _Search) -> int:
    """All, unless the kernel would be slow to compile."""
    points = search.points
    is_long = "minkowski" in search.metric.name or emulates(points.target.info, points.dtype)
    return 0 if is_long else int(points.shape[1])


def _most_rounds(search: _Search, bounds: View) -> int:
    """How many times a thread may look for a leaf and read it, in one dispatch."""
    each = 1 if _unrolled_axes(search) else search.points.shape[1] + 2
    turns = (_VISITS + 1) * each + (LEAF_SIZE + 1) * (each + _turns_to_take(bounds)) + 1
    return max(1, _MAX_TURNS // turns)


@primitive()
def _walks(nodes: View, queries: View) -> View:
    """A walk from the root for each query, as wgsl/spatial/search.wgsl holds them."""
    count = queries.shape[0]
    walks = View.empty(nodes.target, (3, count), UINT32)
    is_few = count < _MIN_SORTED_QUERIES
    order = cast(coordinate(-1), UINT32) if is_few else coherent_order(nodes, queries)
    for row, value in enumerate([order, np.uint32(1), np.uint32(0)]):
        assign(walks.select(0, row), value)
    return walks


def _walk(
    walks: View,
    found: View,
    bounds: View,
    pairs: View | None,
    rounds: int,
    active: int,
    *given: Any,
) -> None:
    """Takes each walk further. At most `active` have not ended."""
    search, sink = _Search(*given), _sink(bounds, pairs)
    points, nodes, periods, queries, metric, exponent, slack = search
    assert nodes is not None
    count, dimensions = queries.shape
    tables = {"points": points, "nodes": nodes, "queries": queries, "axes": periods}
    launch(
        "spatial/search",
        metric.constants(points)
        | sink
        | {"source": "tree", "rounds": True, "dimensions": _unrolled_axes(search)}
        | {"visits": _VISITS, "leaf_size": LEAF_SIZE, "has_slack": slack is not None}
        # A rounded power may fall as its base rises, and a count must agree with the list.
        | {"counts_boxes": sink["sink"] == "count" and "minkowski" not in metric.name},
        {name: reads(contiguous(view)) for name, view in tables.items() if view is not None}
        | {"walks": writes(walks), **_state(found, bounds, pairs)},
        {"queries": count, "dimensions": dimensions, "count": points.shape[0], "splits": 1}
        | {"k": found.size // count, "rounds": rounds}
        | {"root_size": nodes.shape[0] // 2 * LEAF_SIZE},
        groups=ceil_div(count, THREADS // 2),
        threads=THREADS // 2,
        scalars={"exponent": exponent} | ({} if slack is None else {"slack": slack}),
        cost=walks.nbytes + active * rounds * dimensions * points.dtype.itemsize * LEAF_SIZE // 4,
    )


@primitive()
def _unfinished(walks: View) -> View:
    has_node = call("minimum", walks.select(0, 1), np.uint32(1))
    return reduce(walks.target, "add", has_node, walks.shape[1:], (0,))


def _offer(found: View, bounds: View, pairs: View | None, block: View, first: Scalar) -> None:
    """Offers the searches the points from `first` on, given the distances from each of those."""
    (count, queries), searches = block.shape, found.shape[0]
    launch(
        "spatial/search",
        {"T": NAMES[block.dtype], "source": "block", **_sink(bounds, pairs)},
        {"block": reads(block), **_state(found, bounds, pairs)},
        {"count": count, "queries": queries, "splits": searches // queries}
        | {"k": found.size // searches},
        groups=ceil_div(searches, THREADS),
        scalars={"first_point": first},
    )


# Each also writes a list of pairs, if it is given one.
_WALKS = [primitive(writes=count)(_walk) for count in (3, 4)]
_OFFERS = [primitive(writes=count)(_offer) for count in (2, 3)]


def _walk_tree(search: _Search, nodes: View, found: View, bounds: View, pairs: View | None) -> None:
    walks, active = _walks(nodes, search.queries), search.queries.shape[0]
    rounds = max(_FIRST_ROUNDS + found.size // active, _FIRST_ROUNDS_IN_ALL // active)
    while active:
        rounds = min(rounds, _most_rounds(search, bounds))
        _WALKS[pairs is not None](
            walks, found, bounds, pairs, rounds, next_power_of_two(active), *search
        )
        # Each round visits a node, so a small tree needs no wait.
        active = read_item(_unfinished(walks)) if nodes.shape[0] > rounds else 0
        rounds *= 4


def _run(search: _Search, found: View, bounds: View, pairs: View | None = None) -> None:
    """Offers each search every point that it may want."""
    points, nodes, periods, queries, metric, exponent, _ = search
    if nodes is not None:
        _walk_tree(search, nodes, found, bounds, pairs)
        return
    searches, size = (
        found.shape[0],
        min(max(4 * (points.size + queries.size), _MIN_BLOCK), _MAX_BLOCK),
    )
    turns = min(max(16, size // searches), _MAX_TURNS // (1 + _turns_to_take(bounds)))
    step, by_axis = turns * (searches // queries.shape[0]), _transposed(queries).mT
    for start in range(0, points.shape[0], step):
        block = pairwise(points.slice(0, start, start + step), by_axis, metric, exponent, periods)
        _OFFERS[pairs is not None](found, bounds, pairs, block, np.uint32(start))


@primitive()
def _transposed(x: View) -> View:
    return copy(x.mT)


def _power(target: Target, x: Node, metric: Metric, exponent: Node) -> Node:
    """A distance as the kernels compare it."""
    if metric.name == "sqeuclidean":
        return call("multiply", x, x)
    if metric.name == "minkowski" and emulates(target.info, x.dtype):
        return call("exp", call("multiply", call("log", x), exponent))
    return call("pow", x, exponent) if metric.name == "minkowski" else x


def _root(x: Node, metric: Metric, exponent: Node) -> Node:
    if metric.name == "sqeuclidean":
        return call("sqrt", x)
    return call("pow", x, call("reciprocal", exponent)) if metric.name == "minkowski" else x


def _index(position: Node, order: View | None, dtype: DType) -> Node:
    return cast(position if order is None else lookup(order, cast(position, INT32)), dtype)


@primitive()
def _none_found(
    points: View, searches: int, k: int, limit: Scalar, metric: Metric, exponent: Scalar
) -> tuple[View, View]:
    found = stored(points.target, constant(points.shape[0], UINT32), (searches, k))
    return found, stored(
        points.target, _power(points.target, limit, metric, exponent), (searches, k)
    )


@primitive()
def _neighbours(
    found: View, bounds: View, order: View | None, count: int, splits: int, *norm: Any
) -> tuple[View, View]:
    """The distances and indices, nearest first, from searches among `count` points."""
    target, k = found.target, found.shape[1]
    shape = (found.shape[0] // splits, k)
    chosen: Node = found
    if splits > 1 or k > _MAX_REGISTERS:
        merged = sort_with_indices(reshape(bounds, (shape[0], splits * k)), dtype=INT32)
        bounds, ranks = [view.slice(1, 0, k) for view in merged]
        chosen = lookup(found, call("add", Position((splits * k, 0)), ranks))
    is_missing = compare("equal", chosen, constant(count, UINT32))
    distances = call("where", is_missing, bounds.dtype.type(inf), _root(bounds, *norm))
    indices = call("where", is_missing, constant(count, INT64), _index(chosen, order, INT64))
    return stored(target, distances, shape), stored(target, indices, shape)


def _host_tree(points: NDArray, order: NDArray | None, periods: NDArray | None) -> Any:
    """SciPy's, which is kept for as long as the points are."""
    from scipy.spatial import cKDTree

    if id(points) not in _host_trees:
        data = points if order is None else points[order.argsort()]
        box = None if periods is None else np.nan_to_num(periods, posinf=0)
        _host_trees[id(points)] = cKDTree(data, copy_data=True, boxsize=box)
        weakref.finalize(points, _host_trees.pop, id(points), None)
    return _host_trees[id(points)]


def _size(points: Any, order: Any, nodes: Any, periods: Any, queries: Any, *_: Any) -> float:
    return max(points.size, queries.size * QUERY_WEIGHT) if nodes is None else inf


def _host_nearest(
    points: NDArray, order: Any, _: Any, periods: Any, queries: NDArray, *options: Any
) -> tuple[NDArray, NDArray]:
    _, p, k, limit, eps = options
    tree = _host_tree(points, order, periods)
    distances, indices = tree.query(queries, range(1, k + 1), eps, p, limit)
    return distances, indices


@primitive(_host_nearest, composite=True, size=_size)
def nearest(
    points: View,
    order: View | None,
    nodes: View | None,
    periods: View | None,
    queries: View,
    metric: Metric,
    p: Any,
    k: int,
    limit: Any,
    eps: Any,
) -> tuple[View, View]:
    """The distances and indices of the `k` points nearest to each query, if nearer than `limit`.

    The first three are the results of `kd_tree`, or points alone. No array is empty, and all but
    `order` have one dtype. An axis with no period has an infinite one. `metric` takes no root.
    `p`, `limit` and `eps` are NumPy's scalars. The points must never change.
    """
    number = points.dtype.type
    with np.errstate(over="ignore"):
        slack = number(1 + eps) ** number(p if metric.name in ("sqeuclidean", "minkowski") else 1)
        slack, limit = min(slack, np.finfo(number).max), number(limit)
    search = _Search(points, nodes, periods, queries, metric, number(p), slack if eps > 0 else None)
    splits, norm = search.splits(k), (metric, search.exponent)
    found, bounds = _none_found(points, queries.shape[0] * splits, k, limit, *norm)
    _run(search, found, bounds)
    return _neighbours(found, bounds, order, points.shape[0], splits, *norm)


@primitive()
def _none_counted(radii: View, splits: int, *norm: Any) -> tuple[View, View]:
    bounds = _power(radii.target, radii, *norm)
    bounds = call("where", compare("isnan", bounds), radii.dtype.type(-1), bounds)
    target = radii.target
    return full(target, (radii.size * splits,), 0, UINT32), stored(target, bounds, radii.shape)


@primitive()
def _lengths(counts: View, splits: int) -> tuple[View, View]:
    """Of each query's list, and of all together."""
    counts, target = reshape(counts, (counts.size // splits, splits)), counts.target
    lengths = reduce(target, "add", cast(counts, INT64), counts.shape, (1,))
    return lengths, reduce(target, "add", lengths, lengths.shape, (0,))


@primitive()
def _no_pairs(counts: View, total: int) -> tuple[View, View]:
    """Where each search starts its list, and room for the lists."""
    starts = scan("add", counts, 0, initial=True).slice(0, 0, counts.size)
    return copy(starts), View.empty(counts.target, (total, 2), UINT32)


@primitive()
def _sorted_pairs(pairs: View, order: View | None, queries: int, count: int) -> View:
    """The indices of the points, by query and then by index."""
    shift = (count - 1).bit_length()
    bits = max(1, shift + (queries - 1).bit_length())
    dtype, shape = UINT32 if bits <= 32 else UINT64, pairs.shape[:1]
    high = call("bitwise_left_shift", cast(pairs.select(1, 0), dtype), dtype.type(shift))
    keys = stored(pairs.target, call("add", high, _index(pairs.select(1, 1), order, dtype)), shape)
    keys = sort_with_indices(keys, dtype=UINT32, bits=bits)[0]
    indices = call("bitwise_and", keys, dtype.type(next_power_of_two(count) - 1))
    return stored(pairs.target, cast(indices, INT64), shape)


def _host_within(
    points: NDArray, order: Any, _: Any, periods: Any, queries: NDArray, *options: Any
) -> tuple[NDArray, ...]:
    _, p, radii, lists = options
    tree = _host_tree(points, order, periods)
    lengths = tree.query_ball_point(queries, radii, p, return_length=True)
    if not lists:
        return (lengths,)
    found = tree.query_ball_point(queries, radii, p, return_sorted=True)
    return lengths, np.fromiter(chain.from_iterable(found), INT64)


@primitive(_host_within, composite=True, size=_size)
def within(
    points: View,
    order: View | None,
    nodes: View | None,
    periods: View | None,
    queries: View,
    metric: Metric,
    p: Any,
    radii: View,
    lists: bool,
) -> tuple[View, ...]:
    """How many points are within each query's radius, and with `lists` their indices, in order.

    The other arguments are those of `nearest`.
    """
    search = _Search(points, nodes, periods, queries, metric, points.dtype.type(p))
    splits = search.splits(1)
    counts, bounds = _none_counted(radii, splits, metric, search.exponent)
    _run(search, counts, bounds)
    lengths, total = _lengths(counts, splits)
    if not lists:
        return (lengths,)
    if 2 * (size := read_item(total)) > MAX_ELEMENTS:
        raise ValueError(
            f"the search finds {size:,} neighbours; the limit on a GPU is {MAX_ELEMENTS // 2:,}"
        )
    if not size:
        return lengths, lengths.slice(0, 0, 0)
    starts, pairs = _no_pairs(counts, size)
    _run(search, starts, bounds, pairs)
    return lengths, _sorted_pairs(pairs, order, radii.size, points.shape[0])
