"""What the LU, Cholesky and substitution kernels share: the host's half of elimination.wgsl."""

from collections.abc import Hashable
from math import prod

from xgpu._compiler.sweeps import reshape
from xgpu._compiler.view import Target, View, ceil_div
from xgpu._runtime.dtypes import NAMES, DType, Shape, real_dtype


def element_types(dtype: DType) -> dict[str, Hashable]:
    return {"T": NAMES[dtype], "R": NAMES[real_dtype(dtype)]}


def stride_parameters(name: str, pages: View) -> dict[str, int]:
    return dict(zip((f"{name}_page", f"{name}_row", f"{name}_column"), pages.strides, strict=True))


def as_pages(view: View) -> View:
    """The same matrices with exactly one batch axis."""
    return reshape(view, (prod(view.shape[:-2]), *view.shape[-2:]))


def block(view: View, rows: tuple[int, int | None], columns: tuple[int, int | None]) -> View:
    return view.slice(-2, *rows).slice(-1, *columns)


def workspace(target: Target, shape: Shape, dtype: DType) -> View:
    """New pages whose rows are padded, so that each starts aligned for wide access."""
    pages, rows, columns = shape
    padded = View.empty(target, (pages, rows, 4 * ceil_div(columns, 4)), dtype)
    return padded.slice(-1, 0, columns)


def column_workspace(a: View, columns: int) -> View:
    """As many pages and rows as `a` has, with contiguous columns."""
    return workspace(a.target, (prod(a.shape[:-2]), columns, a.shape[-2]), a.dtype).mT


def with_shared_pages_as_columns(a: View, b: View) -> View:
    """Right-hand sides, with the batch axes along which `a` is broadcast moved behind the rows."""
    extents, rank = (1,) * (b.ndim - a.ndim) + a.shape[:-2], b.ndim - 2
    shared = [axis for axis in range(rank) if extents[axis] == 1]
    own = [axis for axis in range(rank) if extents[axis] != 1]
    return b.permute([*own, rank, *shared, rank + 1])
