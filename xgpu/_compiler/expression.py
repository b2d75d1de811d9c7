"""Expression trees over views, which the map and reduce kernels evaluate."""

from __future__ import annotations

import copy
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from xgpu._compiler.launch import Operand, atomics, reads, writes
from xgpu._compiler.view import View
from xgpu._runtime.dtypes import BOOL, INT32, NAMES, DType, Shape


@dataclass(slots=True, eq=False)
class Call:
    """A function of the WGSL library, by its full name."""

    function: str
    dtype: DType
    arguments: tuple[Node, ...]


@dataclass(slots=True, eq=False)
class Position:
    """The int32 `start + sum(coordinate * stride)`; the strides belong to the last axes."""

    strides: Shape
    start: int = 0
    dtype: DType = INT32


@dataclass(slots=True, eq=False)
class Gather:
    """The element that lies the int32 `position` elements from the offset of `source`."""

    source: View
    position: Node

    @property
    def dtype(self) -> DType:
        return self.source.dtype


@dataclass(slots=True, eq=False)
class Scatter:
    """Where `condition` holds, applies the accessor `method` of `target` at `position`.

    The method is "store", or an atomic one such as "atomic_max".
    """

    target: View
    position: Node
    value: Node
    condition: Node = np.True_
    method: str = "store"
    dtype: DType = BOOL


Node: TypeAlias = View | np.generic | Call | Position | Gather | Scatter
"""A view is broadcast to the shape that the expression is evaluated over."""


def call(name: str, *arguments: Node, dtype: DType | None = None) -> Call:
    """`name` for the dtype of the last argument, which is also the result's unless given."""
    operand = arguments[-1].dtype
    return Call(f"{name}_{NAMES[operand]}", operand if dtype is None else dtype, arguments)


def compare(name: str, *arguments: Node) -> Call:
    return call(name, *arguments, dtype=BOOL)


def cast(node: Node, dtype: DType) -> Node:
    if node.dtype == dtype:
        return node
    return Call(f"{NAMES[dtype]}_from_{NAMES[node.dtype]}", dtype, (node,))


def coordinate(axis: int, start: int = 0) -> Position:
    """`start` plus the index along a negative axis."""
    return Position((1,) + (0,) * (-1 - axis), start)


class Step(NamedTuple):
    kind: str
    dtype: str
    name: str
    arguments: tuple[int, ...] = ()


class Program:
    """An expression as a list of steps. Equal subexpressions and equal views are one step."""

    def __init__(self, root: Node, shape: Shape) -> None:
        self.shape = shape
        self.dtype = root.dtype
        self.leaves: dict[str, View | Position] = {}
        """What is walked with strides."""
        self.tables: dict[str, Operand] = {}
        """What is gathered from or scattered to."""
        self.scalars: dict[str, np.generic] = {}
        self._numbers: dict[Hashable, int] = {}
        self._steps: list[Step] = []
        self._visit(root)
        self.steps = tuple(self._steps)

    def _add(self, key: Hashable, step: Step) -> int:
        number = self._numbers.setdefault(key, len(self._steps))
        if number == len(self._steps):
            self._steps.append(step)
        return number

    def _visit(self, node: Node) -> int:
        number = self._numbers.get(id(node))
        if number is None:
            number = self._numbers[id(node)] = self._number(node)
        return number

    def _number(self, node: Node) -> int:
        dtype = NAMES[node.dtype]
        if isinstance(node, Call):
            step = Step("call", dtype, node.function, tuple(map(self._visit, node.arguments)))
            return self._add(step, step)
        if isinstance(node, View):
            view = node.broadcast_to(self.shape)
            key = id(view.storage), view.layout
            name = f"x{len(self.leaves)}"
            if key not in self._numbers:
                self.leaves[name] = view
            return self._add(key, Step("load", dtype, name))
        if isinstance(node, np.generic):
            step = Step("scalar", dtype, f"scalar{len(self.scalars)}")
            self.scalars[step.name] = node
        elif isinstance(node, Position):
            step = Step("position", dtype, f"x{len(self.leaves)}")
            padding = (0,) * (len(self.shape) - len(node.strides))
            self.leaves[step.name] = Position(padding + node.strides, node.start)
        elif isinstance(node, Gather):
            arguments = (self._visit(node.position),)
            step = Step("gather", dtype, self._table(reads(node.source)), arguments)
        else:
            visited = tuple(map(self._visit, (node.position, node.value, node.condition)))
            access = writes if node.method == "store" else atomics
            step = Step(node.method, dtype, self._table(access(node.target)), visited)
        return self._add(step, step)

    def _table(self, operand: Operand) -> str:
        name = f"table{len(self.tables)}"
        self.tables[name] = operand
        return name

    def sliced(self, axis: int, start: int, stop: int) -> Program:
        """The same program over part of one axis."""
        part = copy.copy(self)
        part.shape = (*self.shape[:axis], stop - start, *self.shape[axis + 1 :])
        part.leaves = {
            name: leaf.slice(axis, start, stop)
            if isinstance(leaf, View)
            else Position(leaf.strides, leaf.start + start * leaf.strides[axis])
            for name, leaf in self.leaves.items()
        }
        return part

    def views(self) -> list[View]:
        """Every view that is bound, in the order of the kernel's operands."""
        walked = [leaf for leaf in self.leaves.values() if isinstance(leaf, View)]
        return walked + [operand.view for operand in self.tables.values()]

    def signature(self) -> tuple[Any, ...]:
        """All that a prepared launch depends on, apart from which views share storage."""
        leaves = [
            (leaf.strides, leaf.offset if isinstance(leaf, View) else leaf.start)
            for leaf in self.leaves.values()
        ]
        tables = [operand.view.layout for operand in self.tables.values()]
        return self.steps, self.shape, *leaves, *tables
