"""Adds maps to a draft: expressions that are stored, or run for their scatters."""

from typing import Any

from xgpu._compiler.draft import Sweep, add
from xgpu._compiler.expression import Node, Scatter, cast
from xgpu._compiler.view import Target, View, checked_size
from xgpu._runtime.dtypes import DType, Shape


def assign(out: View, node: Node) -> None:
    """Store an expression of the same dtype.

    It may read `out` itself, or parts of the storage that `out` does not cover.
    """
    if 0 not in out.shape:
        add(out.target, Sweep(out.shape, [(out, node)]))


def stored(target: Target, node: Node, shape: Shape) -> View:
    """An expression as a new C-contiguous view."""
    out = View.empty(target, shape, node.dtype)
    assign(out, node)
    return out


def scatter(node: Scatter, shape: Shape) -> None:
    if checked_size(shape):
        add(node.table.target, Sweep(shape, (), scatter=node))


def copy(view: View, dtype: DType | None = None) -> View:
    return stored(view.target, view if dtype is None else cast(view, dtype), view.shape)


def is_packed(view: View) -> bool:
    """Whether a view is C-contiguous and aligned for wide access."""
    return view.is_contiguous and view.offset % 4 == 0


def contiguous(view: View) -> View:
    return view if is_packed(view) else copy(view)


def reshape(view: View, shape: Shape) -> View:
    """A view where the strides allow one; otherwise a copy."""
    reshaped = view.reshaped(shape)
    return reshape(copy(view), shape) if reshaped is None else reshaped


def full(target: Target, shape: Shape, value: Any, dtype: DType) -> View:
    return stored(target, dtype.type(value), shape)
