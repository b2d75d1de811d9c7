"""Finds the elements of an image that have each of some labels."""

import numpy as np

from xgpu._compiler.expression import call, cast, compare, constant, lookup
from xgpu._compiler.launch import launch, reads, writes
from xgpu._compiler.sweeps import contiguous, stored
from xgpu._compiler.view import View
from xgpu._engine.primitive import primitive
from xgpu._primitives.order.search import searchsorted
from xgpu._runtime.dtypes import INT32, NAMES, UINT32, DType, NDArray


def _host_groups(labels: NDArray, table: NDArray) -> NDArray:
    places = np.searchsorted(table, labels)
    return np.where(table.take(places, mode="clip") == labels, places, table.size).astype(UINT32)


@primitive(_host_groups)
def groups_of(labels: View, table: View) -> View:
    """As uint32: where each label first is in an ascending table, or else the table's length."""
    places = searchsorted(table, labels, dtype=UINT32)
    is_found = compare("equal", lookup(contiguous(table), cast(places, INT32)), labels)
    group = call("where", is_found, places, constant(table.size, UINT32))
    return stored(labels.target, group, labels.shape)


def suits_scanning(size: int, regions: int) -> bool:
    """Whether reading an image once for each region is quicker than the launches that group it."""
    return 0 < size <= 1 << 17 and 0 < size * regions <= 1 << 26


def _host_sums(x: NDArray, labels: NDArray, index: NDArray, dtype: DType, is_mean: bool) -> NDArray:
    table = np.unique(index)
    groups, asked = _host_groups(labels.ravel(), table), np.searchsorted(table, index)
    sums = np.bincount(groups, x.ravel().astype(dtype), table.size)[asked]
    return (sums / np.bincount(groups, None, table.size)[asked] if is_mean else sums).astype(dtype)


@primitive(_host_sums)
def scanned_sums(x: View, labels: View, index: View, dtype: DType, is_mean: bool) -> View:
    """The sum or the mean of a real image for each label of `index`, if it `suits_scanning`."""
    out, common = (
        View.empty(x.target, index.shape, dtype),
        np.result_type(labels.dtype, index.dtype),
    )
    dtypes = {"T": dtype, "X": x.dtype, "L": labels.dtype, "I": index.dtype, "K": common}
    launch(
        "regions/scanned_sums",
        {"is_mean": is_mean} | {letter: NAMES[each] for letter, each in dtypes.items()},
        {
            "x": reads(contiguous(x)),
            "labels": reads(contiguous(labels), wide=True),
            "index": reads(contiguous(index)),
            "out": writes(out),
        },
        {"size": x.size},
        groups=index.size,
        cost=x.nbytes + labels.size * index.size,
    )
    return out
