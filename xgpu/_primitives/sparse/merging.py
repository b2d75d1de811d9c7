"""Sums the duplicates of short rows, with no sort of the whole matrix."""

import numpy as np

from xgpu._compiler.draft import THREADS, Access
from xgpu._compiler.launch import launch, reads, writes
from xgpu._compiler.splitting import Walk
from xgpu._compiler.sweeps import contiguous
from xgpu._compiler.view import View, ceil_div
from xgpu._engine.primitive import primitive
from xgpu._runtime.dtypes import NAMES, NDArray

MAX_ROW = 4096
"""A thread takes a step for each entry of its row."""
MAX_STEPS = 512
"""With more steps than this to an entry, a radix sort is less work."""


def _host_merged(
    data: NDArray, indices: NDArray, indptr: NDArray, rows: NDArray
) -> tuple[NDArray, NDArray]:
    order = np.lexsort((indices, rows))
    indices, out = indices[order], np.zeros_like(data)
    (firsts,) = (np.diff(indices, prepend=-1) | np.diff(rows, prepend=-1)).nonzero()
    out[firsts] = np.add.reduceat(data[order], firsts, dtype=data.dtype)
    return out, indices


@primitive(_host_merged)
def merged_rows(data: View, indices: View, indptr: View, rows: View) -> tuple[View, View]:
    """The values and the indices with each row sorted. Of duplicates, the first has their sum and
    the others are zero. `rows` has the row of each entry, and there is one at least.
    """
    structure = {"indptr": reads(contiguous(indptr)), "rows": reads(contiguous(rows))}

    def run(phase: str, values: View, columns: View, cost: int, **more: Access) -> View:
        out = View.empty(data.target, data.shape, data.dtype)
        launch(
            "sparse/merge",
            {"T": NAMES[data.dtype], "phase": phase},
            {"data": reads(values), "indices": reads(columns), "out": writes(out)}
            | structure
            | more,
            {"size": data.size},
            groups=ceil_div(data.size, THREADS),
            cost=cost,
            trusted=True,
            walk=Walk({"rows": THREADS, "data" if more else "out": THREADS}),
        )
        return out

    columns, moved = View.empty(data.target, indices.shape, indices.dtype), 3 * data.nbytes
    cost = moved + data.size * MAX_STEPS // 4
    values = run("sort", contiguous(data), contiguous(indices), cost, sorted=writes(columns))
    return run("sum", values, columns, moved), columns
