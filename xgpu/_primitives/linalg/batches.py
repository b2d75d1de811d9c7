"""Batches of matrices: how they are laid out, cut into parts, and given to a template."""

from collections.abc import Callable, Hashable, Mapping
from math import prod
from typing import Any

from xgpu._compiler.draft import Access, Parameter
from xgpu._compiler.launch import atomics, launch
from xgpu._compiler.splitting import runs
from xgpu._compiler.sweeps import reshape
from xgpu._compiler.view import Target, View, ceil_div
from xgpu._primitives.elementwise.maps import write
from xgpu._runtime.dtypes import NAMES, DType, Shape, real_dtype

# A workspace may be many times its matrices, and must stay within the limit on elements.
_MAX_PART_ELEMENTS = 1 << 26


def launch_linalg(
    name: str,
    dtype: DType,
    constants: Mapping[str, Hashable],
    accesses: Mapping[str, Access],
    parameters: Mapping[str, Parameter],
    failed: View | None = None,
    **options: Any,
) -> None:
    """Launch wgsl/linalg/`name`.wgsl, trusted, with the element type T and its real type R."""
    constants = {"T": NAMES[dtype], "R": NAMES[real_dtype(dtype)], **constants}
    if failed is not None:
        constants["marks"], accesses = failed.ndim > 0, {**accesses, "failed": atomics(failed)}
    launch(f"linalg/{name}", constants, accesses, parameters, trusted=True, **options)


def stride_parameters(name: str, batch: View) -> dict[str, int]:
    return dict(zip((f"{name}_batch", f"{name}_row", f"{name}_column"), batch.strides, strict=True))


def as_batch(view: View) -> View:
    """The same matrices with exactly one batch axis."""
    return reshape(view, (prod(view.shape[:-2]), *view.shape[-2:]))


def block(view: View, rows: tuple[int, int | None], columns: tuple[int, int | None]) -> View:
    return view.slice(-2, *rows).slice(-1, *columns)


def workspace(target: Target, shape: Shape, dtype: DType) -> View:
    """New matrices whose rows are padded, so that each starts aligned for wide access."""
    batch, rows, columns = shape
    padded = View.empty(target, (batch, rows, 4 * ceil_div(columns, 4)), dtype)
    return padded.slice(-1, 0, columns)


def column_workspace(a: View, columns: int) -> View:
    """As many matrices and rows as `a` has, with contiguous columns."""
    return workspace(a.target, (prod(a.shape[:-2]), columns, a.shape[-2]), a.dtype).mT


def shared_as_columns(a: View, b: View) -> View:
    """Right-hand sides, with the batch axes along which `a` is broadcast moved behind the rows."""
    extents, rank = (1,) * (b.ndim - a.ndim) + a.shape[:-2], b.ndim - 2
    shared = [axis for axis in range(rank) if extents[axis] == 1]
    own = [axis for axis in range(rank) if extents[axis] != 1]
    return b.permute([*own, rank, *shared, rank + 1])


def in_parts(function: Callable[..., Any], a: View, *others: View, growth: int = 1) -> Any:
    """`function(a, *others)`: a view, or a tuple of them, with the batch axes of its operands.

    It gets the matrices of `a` in C order, in parts of which `growth` times fit one buffer.
    """
    segment = a.target.segment_bytes
    element_bytes = max(growth * a.dtype.itemsize, segment // _MAX_PART_ELEMENTS)
    if a.size * element_bytes <= segment or max(a.shape[:-2], default=1) == 1:
        return function(a, *others)
    # Counted from the end, the axis is the same in every operand.
    axis = next(axis for axis in range(-a.ndim, -2) if a.shape[axis] > 1)
    extent, position = a.shape[axis], max(x.ndim for x in (a, *others)) + axis
    wholes: list[View] = []
    for start, stop in runs(a.target, extent, a.size // extent * element_bytes):
        parts = [
            x.slice(axis, start, stop) if x.ndim >= -axis and x.shape[axis] > 1 else x
            for x in (a, *others)
        ]
        result = in_parts(function, *parts, growth=growth)
        results = [result] if isinstance(result, View) else result
        wholes = wholes or [
            View.empty(a.target, (*x.shape[:position], extent, *x.shape[position + 1 :]), x.dtype)
            for x in results
        ]
        for whole, x in zip(wholes, results, strict=True):
            write(whole.slice(position, start, stop), x)
    return wholes[0] if isinstance(result, View) else tuple(wholes)
