"""Matrices that vectors define.

Each takes one call, since steps on short vectors would run on the host and be uploaded each time.
"""

from math import prod
from typing import Any

import numpy as np

from xgpu._compiler.expression import Node
from xgpu._compiler.sweeps import assign, copy, full
from xgpu._compiler.view import View
from xgpu._engine.primitive import primitive
from xgpu._engine.tensors import Layout
from xgpu._runtime.dtypes import NDArray, Shape


def _host_windows(first: NDArray, shape: Shape, step: int, lead: int, *others: NDArray) -> NDArray:
    values = np.zeros((*shape[:-2], shape[-2] + shape[-1] - 1), first.dtype)
    for part in first, *others:
        values[..., lead : lead + part.shape[-1]] = part
        lead += part.shape[-1]
    strides = (*values.strides, values.itemsize)
    return np.ndarray(shape, values.dtype, values, 0, strides)[..., ::step].copy()


@primitive(_host_windows, size=lambda first, shape, *_: prod(shape))
def windows(first: View, shape: Shape, step: int, lead: int, *others: View) -> View:
    """Matrices whose row i starts at element i of a vector, or with a `step` of -1 ends there.

    The vector is `lead` zeros, the given parts, and as many more zeros as the shape needs.
    """
    values = full(first.target, (*shape[:-2], shape[-2] + shape[-1] - 1), 0, first.dtype)
    for part in first, *others:
        assign(values.slice(values.ndim - 1, lead, lead + part.shape[-1]), part)
        lead += part.shape[-1]
    rows = values.restride(shape, (*values.strides[:-1], 1, 1))
    return copy(rows.slice(rows.ndim - 1, None, None, step))


def _host_with_subdiagonal(first_row: NDArray, subdiagonal: Any) -> NDArray:
    *batch, n = first_row.shape
    out = np.zeros((*batch, n * n), first_row.dtype)
    out[..., :n], out[..., n :: n + 1] = first_row, subdiagonal
    return out.reshape(*batch, n, n)


def _square_size(first_row: Layout, subdiagonal: Any) -> int:
    return first_row.size * first_row.shape[-1]


@primitive(_host_with_subdiagonal, size=_square_size)
def with_subdiagonal(first_row: View, subdiagonal: Node) -> View:
    """Square matrices that are zero elsewhere."""
    out = full(first_row.target, (*first_row.shape, first_row.shape[-1]), 0, first_row.dtype)
    assign(out.select(out.ndim - 2, 0), first_row)
    assign(out.diagonal(-1), subdiagonal)
    return out
