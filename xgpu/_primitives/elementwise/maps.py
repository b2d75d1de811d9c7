"""Functions of corresponding elements, into a new array or an existing one."""

import operator
from collections.abc import Callable, Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np

from xgpu._compiler.expression import Node, call, cast, compare
from xgpu._compiler.sweeps import assign, stored
from xgpu._compiler.view import Target, View, common_shape, memory_order
from xgpu._engine.primitive import cast_host, primitive
from xgpu._runtime.dtypes import BOOL, UINT64, DType, NDArray, Shape

COMPARISONS = {
    "equal": operator.eq,
    "not_equal": operator.ne,
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
}


def _compare_across_signs(name: str, a: Node, b: Node) -> Node:
    """A signed integer against a uint64, exactly; their common dtype is a float."""
    signed_first = a.dtype.kind == "i"
    when_negative = COMPARISONS[name](*((-1, 0) if signed_first else (0, -1)))
    negative = compare("signbit", a if signed_first else b)
    unsigned = compare(name, cast(a, UINT64), cast(b, UINT64))
    if when_negative:
        return call("logical_or", negative, unsigned)
    return call("logical_and", call("logical_not", negative), unsigned)


class Formula(NamedTuple):
    """A function of the WGSL library, and NumPy's, with the dtypes that they take and give."""

    name: str
    inputs: tuple[DType, ...]
    dtype: DType
    ufunc: Callable[..., Any]

    def node(self, operands: Sequence[Node]) -> Node:
        if self.name in COMPARISONS and self.inputs[0] != self.inputs[1]:
            return _compare_across_signs(self.name, *operands)
        return call(self.name, *map(cast, operands, self.inputs), dtype=self.dtype)

    def on_host(self, operands: Sequence[Any]) -> NDArray:
        return np.asarray(self.ufunc(*map(cast_host, operands, self.inputs)))


def empty_like(target: Target, dtype: DType, operands: Sequence[Any]) -> View:
    """In the order in which all full-sized operands lie in memory, or else in C order."""
    views = [x for x in operands if isinstance(x, View)]
    shape = common_shape(*[view.shape for view in views])
    whole = [view for view in views if view.shape == shape and not view.is_broadcast]
    orders = {tuple(memory_order(view.strides, range(len(shape)))) for view in whole}
    if len(orders) != 1 or 0 in shape or any(view.is_contiguous for view in whole):
        return View.empty(target, shape, dtype)
    (order,) = orders
    out = View.empty(target, tuple([shape[axis] for axis in order]), dtype)
    return out.permute([order.index(axis) for axis in range(len(shape))])


def _stored_like(target: Target, node: Node, operands: Sequence[Any]) -> View:
    out = empty_like(target, node.dtype, operands)
    assign(out, node)
    return out


def mapped(*arguments: Any) -> View:
    """The operands, then the target and the formula."""
    *operands, target, formula = arguments
    return _stored_like(target, formula.node(operands), operands)


def host_mapped(*arguments: Any) -> NDArray:
    return arguments[-1].on_host(arguments[:-2])


def map_in_place(*arguments: Any) -> None:
    out, formula = arguments[0], arguments[-1]
    assign(out, cast(formula.node(arguments[:-2]), out.dtype))


def apart(out: NDArray, x: Any) -> Any:
    """`x`, copied if a write to `out` could change it.

    NumPy's assignments miss an overlap with a mask, an index, or a vector of another stride.
    """
    return x.copy() if np.may_share_memory(out, x) else x


def host_map_in_place(*arguments: Any) -> None:
    arguments[0][...] = host_mapped(*arguments)


def map_into(out: View, mask: View | None, _: str, *arguments: Any) -> None:
    values = cast(arguments[-1].node(arguments[:-2]), out.dtype)
    assign(out, values if mask is None else call("where", cast(mask, BOOL), values, out))


def host_map_into(out: NDArray, mask: NDArray | None, _: str, *arguments: Any) -> None:
    values = apart(out, cast_host(host_mapped(*arguments), out.dtype))
    np.copyto(out, values, where=True if mask is None else mask.astype(BOOL))


def _host_convert(x: NDArray, dtype: DType) -> NDArray:
    return (x.real if x.dtype.kind == "c" and dtype.kind not in "bc" else x).astype(dtype)


@primitive(_host_convert)
def convert(x: View, dtype: DType) -> View:
    return _stored_like(x.target, cast(x, dtype), [x])


def host_write(out: NDArray, source: Any) -> None:
    out[...] = apart(out, cast_host(source, out.dtype))


@primitive(host_write, writes=1)
def write(out: View, source: Node) -> None:
    """`source` may have more axes than `out`, if the first have extent 1."""
    if isinstance(source, View) and source.ndim > out.ndim:
        source = source.permute(range(source.ndim - out.ndim, source.ndim))
    assign(out, cast(source, out.dtype))


def _host_write_where(out: NDArray, mask: NDArray, source: Any) -> None:
    np.copyto(out, apart(out, cast_host(source, out.dtype)), where=apart(out, mask))


@primitive(_host_write_where, writes=1)
def write_where(out: View, mask: View, source: Node) -> None:
    assign(out, call("where", mask, cast(source, out.dtype), out))


def _host_fill(_: object, shape: Shape, value: np.generic) -> NDArray:
    filled = np.empty(shape, value.dtype)
    filled[...] = value
    return filled


@primitive(_host_fill, size=lambda _, shape, value: prod(shape))
def fill(target: Target, shape: Shape, value: Node) -> View:
    return stored(target, value, shape)
