"""A sweep as numbered steps over strided operands, for wgsl/elementwise/expression.wgsl."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from xgpu._compiler.draft import OPERATIONS_PER_COST, Access, Parameter, Sweep
from xgpu._compiler.effort import EMULATED_OPERATIONS, operation_count
from xgpu._compiler.expression import (
    Call,
    Field,
    Fold,
    Handed,
    Lookup,
    Node,
    Position,
    Scalar,
    Scatter,
    UserCall,
    Variable,
    nodes_of,
)
from xgpu._compiler.user.module import Module
from xgpu._compiler.view import View, collapse, contiguous_strides
from xgpu._runtime.dtypes import NAMES, Shape

# A complex step may be several elementary functions.
_STEP_COSTS = {"complex64": 16, "complex128": 16}
# With more operands than this, those with equal strides share their parameters. With fewer, one
# kernel serves whatever their strides are.
_MAX_SEPARATE_WALKS = 5
_DOUBLES = ("float64", "complex128")
_LONG_OPERATIONS = 48


class Instruction(NamedTuple):
    kind: str
    dtype: str
    name: str
    arguments: tuple[int, ...] = ()


class Leaf(NamedTuple):
    """What is walked with strides: a view, a position, or a table at a position."""

    view: View | None
    strides: Shape
    start: int = 0
    last: int | None = None
    """The position in a table at which the others are cut off."""


class Part(NamedTuple):
    """Steps that run together on one quad, or with one lane on its first element."""

    name: str
    steps: tuple[tuple[int, Instruction], ...]
    results: tuple[int, ...]
    stores: tuple[tuple[str, int], ...]
    lanes: int

    def is_long(self, int64: bool) -> bool:
        """Whether its code is so long that a loop over the four lanes adds little time."""
        counts = [
            operation_count(step.name, int64, True)
            * (EMULATED_OPERATIONS if not int64 and step.dtype in _DOUBLES else 1)
            for _, step in self.steps
            if step.kind == "call"
        ]
        has_users_code = any(step.kind == "user" for _, step in self.steps)
        return sum(counts) >= _LONG_OPERATIONS or has_users_code


def _table(view: View) -> tuple[View, int, int]:
    """A table from an aligned element, where the view's offset is in it, and its last position."""
    low, high = view.span() if view.size else (view.offset, view.offset)
    low &= -4
    return View(view.base, view.dtype, (high - low + 1,), (1,), low), view.offset - low, high - low


class Program:
    """Equal subexpressions and equal views are one step."""

    def __init__(self, sweep: Sweep) -> None:
        self.shape = sweep.shape
        self.steps: list[Instruction] = []
        self.leaves: dict[str, Leaf] = {}
        self.tables: dict[str, Access] = {}
        self.scalars: dict[str, Scalar] = {}
        self.parameters: dict[str, Parameter] = {}
        self.modules: dict[Module, None] = {}
        self.user_operations = 0
        self._numbers: dict[Hashable, int] = {}
        self._walks: dict[Hashable, list[object]] = {}
        self._of_nodes: dict[int, int] = {}
        roots = sweep.roots
        for node in nodes_of(roots):
            if not isinstance(node, Position):
                self._of_nodes[id(node)] = self._number(node)
        self.roots = [self._argument(root) for root in roots]
        self.outs = {f"y{index}": out for index, (out, _) in enumerate(sweep.stores)}
        self.stores = tuple(zip(self.outs, self.roots, strict=False))

    def _add(self, key: Hashable, step: Instruction) -> int:
        number = self._numbers.setdefault(key, len(self.steps))
        if number == len(self.steps):
            self.steps.append(step)
        return number

    def _leaf(self, dtype: str, leaf: Leaf) -> int:
        view, name = leaf.view, f"x{len(self.leaves)}"
        # Walks are compared and not hashed, since they may hold symbols.
        source, walk = (view and view.base, dtype), (view and view.offset, *leaf[1:])
        walks = self._walks.setdefault(source, [])
        if walk not in walks:
            walks.append(walk)
            self.leaves[name] = leaf
        key = source, walks.index(walk)
        return self._add(key, Instruction("position" if view is None else "load", dtype, name))

    def _argument(self, node: Node) -> int:
        """A position is a step only once it is used, since a lookup may absorb it."""
        if isinstance(node, Position):
            return self._leaf("int32", Leaf(None, node.strides_over(self.shape), node.start))
        return self._of_nodes[id(node)]

    def _number(self, node: Node) -> int:
        dtype = NAMES[node.dtype]
        if isinstance(node, View):
            view = node.broadcast_to(self.shape)
            return self._leaf(dtype, Leaf(view, view.strides))
        if isinstance(node, np.generic | Variable):
            step = Instruction("scalar", dtype, f"scalar{len(self.scalars)}")
            self.scalars[step.name] = node
            return self._add(step, step)
        if isinstance(node, Lookup) and isinstance(position := node.arguments[0], Position):
            table, start, last = _table(node.table)
            return self._leaf(
                dtype, Leaf(table, position.strides_over(self.shape), start + position.start, last)
            )
        arguments = tuple(map(self._argument, node.arguments))
        name = f"table{len(self.tables)}"
        if isinstance(node, Call):
            step = Instruction("call", dtype, node.function, arguments)
        elif isinstance(node, UserCall):
            step = Instruction("user", dtype, node.function.call, arguments)
            self.modules[node.function.module] = None
            self.user_operations += node.function.effort.operations
        elif isinstance(node, Field) and isinstance(returned := node.arguments[0], UserCall):
            step = Instruction("call", dtype, returned.function.result(node.index), arguments)
        elif isinstance(node, Lookup):
            table, start, last = _table(node.table)
            self.tables[name] = Access(table, "read", False)
            self.parameters |= {f"{name}_start": start, f"{name}_last": last}
            step = Instruction("lookup", dtype, name, arguments)
        elif isinstance(node, Scatter):
            mode = "write" if node.method == "store" else "atomic"
            self.tables[name] = Access(node.table, mode, False)
            step = Instruction(node.method, dtype, name, arguments)
        elif isinstance(node, Fold):
            step = Instruction("fold", dtype, node.operation, arguments)
        elif isinstance(node, Field):
            step = Instruction("field", dtype, str(node.index), arguments)
        else:
            assert isinstance(node, Handed)
            step = Instruction("held", dtype, "handed")
        return self._add(step, step)

    def part(
        self,
        name: str,
        results: Iterable[int],
        stores: Sequence[tuple[str, int]] = (),
        held: Iterable[int] = (),
        lanes: int = 4,
    ) -> Part:
        """What it takes to compute some steps, when those in `held` are computed already."""
        results = tuple(dict.fromkeys([*results, *[number for _, number in stores]]))
        needed, known, steps = set(results), set(held), []
        for number in range(max(needed), -1, -1):
            if number in needed:
                step = self.steps[number]
                if number in known:
                    step = Instruction("held", step.dtype, f"held{number}")
                needed.update(step.arguments)
                steps.append((number, step))
        return Part(name, tuple(reversed(steps)), results, tuple(stores), lanes)


class Space:
    """The constants, accesses and parameters of a program that is laid over slow and fast axes."""

    def __init__(
        self,
        program: Program,
        slow: Sequence[int],
        fast: Sequence[int],
        pitch: int = 1,
        narrow: Iterable[str] = (),
    ) -> None:
        walked = program.leaves | {n: Leaf(out, out.strides) for n, out in program.outs.items()}
        strides = [leaf.strides for leaf in walked.values()]
        slow_shape, slow_strides = _collapse_axes(program.shape, strides, slow)
        fast_shape, fast_strides = _collapse_axes(program.shape, strides, fast)
        if not fast_shape:
            fast_shape, fast_strides = (1,), [(1,)] * len(walked)
        ragged = len(fast_shape) > 1 and (pitch > 1 or fast_shape[-1] % 4 != 0)

        self.slow_count, self.fast_count = prod(slow_shape), prod(fast_shape)
        self.parameters: dict[str, Parameter] = {
            "slow_count": self.slow_count,
            "fast_count": self.fast_count,
            "slow_extent": slow_shape[1:],
            "fast_extent": fast_shape[1:],
            **program.parameters,
        }
        self.accesses: dict[str, Access] = {}
        walks: dict[Hashable, tuple[str, str]] = {}
        pairs = list(zip(slow_strides, fast_strides, strict=True))
        operands = []
        for (name, leaf), (outer, inner) in zip(walked.items(), pairs, strict=True):
            view = leaf.view
            aligned = view is not None and pitch == 1 and name not in narrow
            aligned = aligned and not any(n % 4 for n in (view.offset, leaf.start, *outer))  # type: ignore[union-attr]
            pattern = _pattern(fast_shape, inner, aligned, ragged)
            kind = {"flat": "run", "run": "run", "constant": "constant"}.get(pattern, "strided")
            key = pairs.index((outer, inner)) if len(walked) > _MAX_SEPARATE_WALKS else name
            walk, _ = walks.setdefault(key, (name, kind))
            self.parameters[f"{walk}_stride"] = outer + inner if kind == "strided" else outer
            if view is None or leaf.last is not None:
                self.parameters[f"{name}_start"] = leaf.start
            if leaf.last is not None:
                self.parameters[f"{name}_last"] = leaf.last
            if view is not None:
                mode = "write" if name in program.outs else "read"
                self.accesses[name] = Access(view, mode, pattern in ("flat", "wide"))
            operands.append((name, (walk, pattern, leaf.last is not None)))
        self.accesses |= program.tables

        self.constants: dict[str, Hashable] = {
            "walks": tuple(walks.values()),
            "operands": tuple(operands),
            "slow_rank": len(slow_shape),
            "fast_rank": len(fast_shape),
            "ragged": ragged,
            "pitch": pitch,
            "modules": tuple(program.modules),
        }
        moved = {access.view.base: access.view.dtype.itemsize for access in self.accesses.values()}
        work = sum(_STEP_COSTS.get(step.dtype, 1) for step in program.steps if step.arguments)
        work += program.user_operations // OPERATIONS_PER_COST
        self.cost = self.slow_count * self.fast_count * (sum(moved.values()) + work)


def _collapse_axes(
    shape: Shape, strides: list[Shape], axes: Sequence[int]
) -> tuple[Shape, list[Shape]]:
    return collapse([shape[a] for a in axes], [[steps[a] for a in axes] for steps in strides])


def _pattern(shape: Shape, strides: Shape, aligned: bool, ragged: bool) -> str:
    """How the four elements of a quad lie in an operand."""
    if strides == contiguous_strides(shape):
        return "flat" if aligned else "run"
    if not any(strides):
        return "constant"
    if not ragged and strides[-1] == 0:
        return "repeated"
    if not ragged and strides[-1] == 1 and aligned and not any(s % 4 for s in strides[:-1]):
        return "wide"
    return "strided"
