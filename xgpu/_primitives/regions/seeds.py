"""Finds the labelled regions that hold a seed."""

import numpy as np

from xgpu._compiler.expression import compare, lookup, put
from xgpu._compiler.sweeps import full, scatter, stored
from xgpu._compiler.view import View
from xgpu._engine.primitive import primitive
from xgpu._runtime.dtypes import INT32, NDArray


def _host_seeded(labels: NDArray, seeds: NDArray) -> NDArray:
    return np.isin(labels, labels[seeds])


@primitive(_host_seeded)
def seeded(labels: View, seeds: View) -> View:
    """Whether each element has the label of a seed. No label is above the number of elements."""
    marks = full(labels.target, (labels.size + 1,), 0, INT32)
    scatter(put(marks, labels, np.int32(1), seeds), labels.shape)
    is_marked = compare("not_equal", lookup(marks, labels), np.int32(0))
    return stored(labels.target, is_marked, labels.shape)
