"""The connected components of a graph, numbered in the order of their first nodes."""

import numpy as np

from xgpu._compiler.draft import THREADS
from xgpu._compiler.expression import call, cast, compare, coordinate, lookup
from xgpu._compiler.launch import atomics, launch, reads
from xgpu._compiler.splitting import Walk
from xgpu._compiler.sweeps import contiguous, full, stored
from xgpu._compiler.view import View, ceil_div
from xgpu._engine.primitive import primitive
from xgpu._primitives.order.scan import scan
from xgpu._runtime.dtypes import INT32, UINT32, NDArray

# A round shortens each chain of parents about this many times. A flat forest takes three steps.
_BUDGET = 4096


def _host_round(rows: NDArray, cols: NDArray, nodes: int, _: object) -> tuple[NDArray, ...]:
    from scipy.sparse import coo_array, csgraph

    graph = coo_array((np.ones(rows.size), (rows, cols)), (nodes, nodes))
    count, labels = csgraph.connected_components(graph, directed=False)
    return np.asarray(count, INT32), labels, np.arange(nodes, dtype=UINT32)


@primitive(_host_round, size=lambda rows, cols, nodes, forest: max(rows.size, nodes))
def joined(rows: View, cols: View, nodes: int, forest: View | None) -> tuple[View, View, View]:
    """For the ends of some edges: the count of components, each node's label, and a forest.

    A count of zero says that the labels are not yet right, and asks for a call with that forest.
    """
    target = rows.target
    parents = stored(target, forest or cast(coordinate(-1), UINT32), (nodes,))
    unfinished = full(target, (), 0, UINT32)
    edges = {"rows": reads(contiguous(rows)), "cols": reads(contiguous(cols))}
    for phase, size, more in (("join", rows.size, edges), ("roots", nodes, {})):
        launch(
            "sparse/components",
            {"phase": phase, "budget": _BUDGET},
            {"parents": atomics(parents), "unfinished": atomics(unfinished), **more},
            {"size": size},
            groups=ceil_div(size, THREADS),
            cost=128 * size,
            walk=Walk(dict.fromkeys(more, THREADS)) if more else None,
        )
    roots = cast(parents, INT32)
    is_root = stored(target, compare("equal", roots, coordinate(-1)), (nodes,))
    ends = scan("add", is_root, 0, INT32)
    labels = stored(target, call("subtract", lookup(ends, roots), np.int32(1)), (nodes,))
    is_done = compare("equal", unfinished, np.uint32(0))
    count = call("where", is_done, ends.select(0, nodes - 1), np.int32(0))
    return stored(target, count, ()), labels, parents
