"""Products of a few diagonals with a dense operand. They are expressions, and so they fuse."""

from math import prod
from typing import Any

import numpy as np

from xgpu._compiler.expression import Node, Position, call, cast, compare, constant, lookup
from xgpu._compiler.sweeps import stored
from xgpu._compiler.view import View
from xgpu._engine.primitive import cast_host, primitive
from xgpu._engine.tensors import Layout
from xgpu._runtime.dtypes import UINT32, DType, NDArray

Band = tuple[int, int, int, int, int]
"""A row of the values; the first row of the result that it reaches, and how many; and for that
first one, the column of the values and the row of the dense operand."""


def _host_scaled(data: NDArray, x: NDArray, dtype: DType) -> NDArray:
    factors = data.reshape(-1, *[1] * (x.ndim - 1))
    return cast_host(factors, dtype) * cast_host(x, dtype) + dtype.type(0)


@primitive(_host_scaled)
def scaled_rows(data: View, x: View, dtype: DType) -> View:
    """A main diagonal, which is a vector or one row, times `x`. As any sum, it starts at +0."""
    factors = data.permute([data.ndim - 1])
    product = call(
        "multiply", cast(factors.expand(1) if x.ndim > 1 else factors, dtype), cast(x, dtype)
    )
    return stored(x.target, call("add", product, dtype.type(0)), x.shape)


def _host_banded(
    data: NDArray, x: NDArray, dtype: DType, rows: int, bands: tuple[Band, ...]
) -> NDArray:
    out = np.zeros((rows, *x.shape[1:]), dtype)
    for diagonal, first, count, column, row in bands:
        factors = data[diagonal, column : column + count]
        out[first : first + count] += _host_scaled(factors, x[row : row + count], dtype)
    return out


def _banded_size(data: Layout, x: Layout, _: DType, rows: int, __: Any) -> float:
    return max(data.size, x.size, rows * prod(x.shape[1:]))


@primitive(_host_banded, size=_banded_size)
def banded_product(data: View, x: View, dtype: DType, rows: int, bands: tuple[Band, ...]) -> View:
    """The values of a DIA matrix with this many rows, times `x`."""
    across = (0,) * (x.ndim - 1)
    total: Node = dtype.type(0)
    for diagonal, first, count, column, row in bands:
        step = data.strides[1]
        start = diagonal * data.strides[0] + (column - first) * step
        factor = lookup(data, Position((step, *across), start))
        element = lookup(x, Position(x.strides, (row - first) * x.strides[0]))
        along = cast(Position((1, *across), -first), UINT32)
        added = call("axpy", cast(factor, dtype), cast(element, dtype), total)
        total = call("where", compare("less", along, constant(count, UINT32)), added, total)
    return stored(x.target, total, (rows, *x.shape[1:]))
