"""Sorts the elements of an image into groups by their labels."""

import numpy as np

from xgpu._compiler.expression import call, cast, compare, constant, lookup
from xgpu._compiler.sweeps import contiguous, stored
from xgpu._compiler.view import View
from xgpu._engine.primitive import primitive
from xgpu._primitives.order.search import searchsorted
from xgpu._runtime.dtypes import INT32, UINT32, NDArray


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
