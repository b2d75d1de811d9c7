"""Matrix products in which one operand or both are sparse."""

from __future__ import annotations

from functools import partial
from math import prod
from typing import Any

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.operands import compute
from xgpu._api.promotion import promote
from xgpu._compiler.view import checked_size
from xgpu._engine.tensors import Layout
from xgpu._primitives.sparse.diagonals import Band, banded_product, scaled_rows
from xgpu._primitives.sparse.segments import csr_product, length_class, partition, tiling_of
from xgpu._runtime.dtypes import FLOAT16, FLOAT32, DType
from xgpu._scipy.sparse.base import Sparse
from xgpu._scipy.sparse.diagonals import Diagonals
from xgpu._scipy.sparse.expansion import is_diagonal, sparse_product
from xgpu._scipy.sparse.patterns import Pattern

_OP = "matmul"
# More diagonals make a long kernel, and go by rows.
_MAX_BANDS = 9
_MAX_RECIPES = 64

_Recipe = tuple[Any, tuple[Any, ...], tuple[Any, ...]]
"""A primitive, the arguments between the values and the dense operand, and those after it."""


def _common_dtype(a: Layout, b: Layout) -> DType:
    dtype = promote(a.device, a.dtype, b.dtype)
    return FLOAT32 if dtype == FLOAT16 else dtype


def _longest_row(pattern: Pattern) -> int:
    """This waits for the device, once for a pattern, and spares most products a dispatch."""
    return int(xp.diff(pattern.indptr).max()) if pattern.nnz else 0


def _by_rows(pattern: Pattern, data: Layout, x: Layout) -> _Recipe:
    dtype, rows, width = _common_dtype(data, x), pattern.shape[0], prod(x.shape[1:])
    checked_size((rows, *x.shape[1:]))
    if is_diagonal(pattern):
        return scaled_rows, (), (dtype,)
    tiling = tiling_of(rows + pattern.nnz, width, dtype)
    longest = length_class(pattern.derived("longest", partial(_longest_row, pattern)), tiling)
    cut = partial(compute, _OP, partition, pattern.indptr, pattern.nnz, tiling)
    structure = pattern.indices, pattern.indptr, pattern.derived(tiling, cut)
    return csr_product, structure, (dtype, tiling, longest)


def _by_diagonals(diagonals: Diagonals, data: Layout, x: Layout, transposed: bool) -> _Recipe:
    dtype, (height, width) = _common_dtype(data, x), diagonals.shape
    rows = width if transposed else height
    checked_size((rows, *x.shape[1:]))
    if diagonals.offsets.tolist() == [0] and height == width == data.shape[1]:
        return scaled_rows, (), (dtype,)
    bands: list[Band] = []
    for number, offset in enumerate(diagonals.offsets.tolist()):
        column = max(offset, 0)
        count, row = min(height + offset, width, data.shape[1]) - column, column - offset
        if count > 0:
            first, other = (column, row) if transposed else (row, column)
            bands.append((number, first, count, column, other))
    return banded_product, (), (dtype, rows, tuple(bands))


def dense_product(matrix: Sparse, x: Array, transposed: bool = False) -> Array:
    """A matrix, or its transpose, times an array of one axis or two whose shape fits."""
    data, structure = matrix._stored()
    is_banded = type(structure) is Diagonals and len(structure.offsets) <= _MAX_BANDS
    if not is_banded and (transposed is not matrix._is_flipped or type(structure) is not Pattern):
        data, structure = matrix._csr(transposed, False)
    recipes, key = structure.derived(_OP, dict), (data._layout, x._layout, transposed)
    recipe = recipes.get(key)
    if recipe is None:
        if len(recipes) >= _MAX_RECIPES:
            recipes.clear()
        recipe = _by_diagonals(structure, *key) if is_banded else _by_rows(structure, *key[:2])
        recipes[key] = recipe
    return compute(_OP, recipe[0], data, *recipe[1], x, *recipe[2])


def matmul(a: Any, b: Any) -> Any:
    """For operands whose shapes fit. Two sparse ones give CSC if the first is that, or else CSR."""
    if type(b) is Array:
        return dense_product(a, b)
    if type(a) is Array:
        return dense_product(b, a, True) if a.ndim == 1 else dense_product(b, a.T, True).T
    dtype = _common_dtype(a._data._layout, b._data._layout)
    if a.format == "csc":
        return a._of(*sparse_product(b._csr(True), a._csr(True), dtype), True)
    return a._of(*sparse_product(a._csr(), b._csr(), dtype))
