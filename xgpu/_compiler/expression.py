"""Expressions over views: what the generated kernels compute."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from xgpu._compiler.symbols import Symbol
from xgpu._compiler.user.function import Function
from xgpu._compiler.view import View
from xgpu._runtime.dtypes import BOOL, FLOAT16, FLOAT32, INT32, NAMES, DType, Shape


class Term:
    """A node that is not a view or a constant. Terms are equal only to themselves."""

    __slots__ = ()
    dtype: DType
    arguments: tuple[Node, ...]


Node: TypeAlias = View | np.generic | Term
"""A view is broadcast to the shape that the expression is computed over."""


@dataclass(slots=True, eq=False)
class Variable(Term):
    """A scalar operand, whose value is given each time that the plan runs."""

    number: int
    """Those that `constant` makes count back from the last."""
    dtype: DType
    arguments: tuple[Node, ...] = ()


Scalar: TypeAlias = Variable | np.generic


@dataclass(slots=True, eq=False)
class Call(Term):
    """A function of the WGSL library, by its full name."""

    function: str
    dtype: DType
    arguments: tuple[Node, ...]


@dataclass(slots=True, eq=False)
class UserCall(Term):
    """A user's function, whose results are fields. Its dtype is the widest that it touches."""

    function: Function
    dtype: DType
    arguments: tuple[Node, ...]


@dataclass(slots=True, eq=False)
class Position(Term):
    """The int32 `start + sum(coordinate * stride)`; the strides belong to the last axes."""

    strides: Shape
    start: int = 0
    dtype: DType = INT32
    arguments: tuple[Node, ...] = ()

    def strides_over(self, shape: Shape) -> Shape:
        return (0,) * (len(shape) - len(self.strides)) + self.strides


@dataclass(slots=True, eq=False)
class Lookup(Term):
    """The element that lies an int32 position from the offset of `table`.

    A position outside the table gives an arbitrary element of it.
    """

    table: View
    dtype: DType
    arguments: tuple[Node, ...]


@dataclass(slots=True, eq=False)
class Pick(Term):
    """An element of `table` whose last axes are indexed by int32 arguments that are in range.

    Its other axes are broadcast, as a view's are. Unlike a lookup, this can be fused with the
    work that makes the table.
    """

    table: View
    dtype: DType
    arguments: tuple[Node, ...]

    def parts(self, shape: Shape) -> tuple[View, Shape, Shape]:
        """The view with every index at zero, and the extents and strides that are indexed."""
        table, count = self.table, self.table.ndim - len(self.arguments)
        origin = table.permute(range(count)).broadcast_to(shape)
        return origin, table.shape[count:], table.strides[count:]

    def as_lookup(self, shape: Shape) -> Lookup:
        origin, _, strides = self.parts(shape)
        return lookup(self.table, stepped(Position(origin.strides), self.arguments, strides))


@dataclass(slots=True, eq=False)
class Scatter(Term):
    """Applies the accessor `method` of `table` at a position, to a value, under a condition.

    The method is "store", or an atomic one such as "atomic_max".
    """

    table: View
    method: str
    arguments: tuple[Node, ...]
    dtype: DType = BOOL


@dataclass(slots=True, eq=False)
class Fold(Term):
    """Combines its arguments, as the fields of one record, over the reduced axes of a sweep.

    wgsl/reduce/folds.wgsl has the operations.
    """

    operation: str
    arguments: tuple[Node, ...]
    dtype: DType = BOOL

    def fields(self) -> list[Node]:
        return [Field(index, x.dtype, (self,)) for index, x in enumerate(self.arguments)]


@dataclass(slots=True, eq=False)
class Field(Term):
    """One field of the result of a fold, or of a user's function."""

    index: int
    dtype: DType
    arguments: tuple[Node, ...]


@dataclass(slots=True, eq=False)
class Handed(Term):
    """The values that another kernel hands to the sweep that ends it."""

    dtype: DType
    arguments: tuple[Node, ...] = ()


# What float32 would get wrong, or has no need to do. wgsl/types/half.wgsl has these.
_OWN_TO_FLOAT16 = frozenset({"where", "nextafter", "spacing", "axpy", "rank"})


def call(name: str, *arguments: Node, dtype: DType | None = None) -> Node:
    """`name` for the dtype of the last argument, which is also the result's unless given.

    Of float16, it is the float32 function with its result rounded.
    """
    operand = arguments[-1].dtype
    result = operand if dtype is None else dtype
    if operand == FLOAT16 and name not in _OWN_TO_FLOAT16:
        wide = [cast(x, FLOAT32) if x.dtype == FLOAT16 else x for x in arguments]
        return cast(call(name, *wide, dtype=FLOAT32 if result == FLOAT16 else result), result)
    return Call(f"{name}_{NAMES[operand]}", result, arguments)


def compare(name: str, *arguments: Node) -> Node:
    return call(name, *arguments, dtype=BOOL)


def cast(node: Node, dtype: DType) -> Node:
    if node.dtype == dtype:
        return node
    return Call(f"{NAMES[dtype]}_from_{NAMES[node.dtype]}", dtype, (node,))


def constant(value: int, dtype: DType) -> Scalar:
    """An integer that follows from extents or strides, wrapped or rounded to a dtype.

    Unlike `dtype.type(value)`, this lets one generic plan serve all its values.
    """
    symbol: Any = value
    if type(symbol) is not Symbol:
        return np.int64(value).astype(dtype)
    scalars = symbol.tape.scalars
    scalars.append(symbol.tape.line("{}({}, {})", _bytes_of, symbol, dtype))
    return Variable(-len(scalars), dtype)


def _bytes_of(value: int, dtype: DType) -> bytes:
    return np.int64(value).astype(dtype).tobytes().ljust(4, b"\0")


def coordinate(axis: int, start: int = 0) -> Position:
    """`start` plus the index along a negative axis."""
    return Position((1,) + (0,) * (-1 - axis), start)


def stepped(start: Node, indices: Sequence[Node], strides: Sequence[int]) -> Node:
    """A position plus each index times its stride, modulo 2^32."""
    for index, stride in zip(indices, strides, strict=True):
        start = call("mad", index, constant(stride, INT32), start)
    return start


def lookup(table: View, position: Node) -> Lookup:
    return Lookup(table, table.dtype, (position,))


def pick(table: View, *indices: Node) -> Pick:
    return Pick(table, table.dtype, indices)


def put(
    table: View, position: Node, value: Node, condition: Node = np.True_, method: str = "store"
) -> Scatter:
    return Scatter(table, method, (position, value, condition))


def nodes_of(roots: Iterable[Node]) -> list[Node]:
    """Each node once, after its arguments. Fused expressions are too deep for recursion."""
    found: dict[int, Node] = {}
    unvisited = [*roots][::-1]
    while unvisited:
        node = unvisited[-1]
        missing = [x for x in getattr(node, "arguments", ()) if id(x) not in found]
        if missing:
            unvisited += reversed(missing)
        else:
            found.setdefault(id(unvisited.pop()), node)
    return list(found.values())


def changed(term: Any, **fields: Any) -> Any:
    """`dataclasses.replace`, in a fifth of the time."""
    return type(term)(*[fields.get(name, getattr(term, name)) for name in term.__slots__])


def rebuilt(roots: Sequence[Node], change: Callable[[Node], Node]) -> list[Node]:
    """The expressions with `change` applied to each node, after its arguments."""
    done: dict[int, Node] = {}
    for node in nodes_of(roots):
        new = node
        if isinstance(node, Term) and node.arguments:
            new = changed(node, arguments=tuple([done[id(x)] for x in node.arguments]))
        done[id(node)] = change(new)
    return [done[id(root)] for root in roots]


def view_of(node: Node) -> View | None:
    """What a node reads or writes."""
    return node if isinstance(node, View) else getattr(node, "table", None)


def sliced(roots: Sequence[Node], shape: Shape, axis: int, start: int, stop: int) -> list[Node]:
    """Expressions with no picks, over part of one axis of their shape."""

    def change(node: Node) -> Node:
        if isinstance(node, View):
            return node.broadcast_to(shape).slice(axis, start, stop)
        if isinstance(node, Position) and len(shape) - axis <= len(node.strides):
            return Position(node.strides, node.start + start * node.strides[axis - len(shape)])
        return node

    return rebuilt(roots, change)


def permuted(roots: Sequence[Node], shape: Shape, axes: Sequence[int]) -> list[Node]:
    """Expressions with no picks, over these axes of their shape. The others stay at zero."""

    def change(node: Node) -> Node:
        if isinstance(node, View):
            return node.broadcast_to(shape).permute(axes)
        if isinstance(node, Position):
            strides = node.strides_over(shape)
            return Position(tuple([strides[axis] for axis in axes]), node.start)
        return node

    return rebuilt(roots, change)
