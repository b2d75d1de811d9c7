"""Turns a solver's formulas into products, and the stages between them.

A step's stages keep the state as it is once its `status` is no longer 0. So steps that are queued
after the last one change nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache, partial
from types import SimpleNamespace
from typing import Any, NamedTuple

from xgpu._primitives.krylov.stages import Line, Pass, stage
from xgpu._runtime.dtypes import DType
from xgpu._scipy.sparse_linalg.formulas import Notes, Value, is_zero, mask, where

State = SimpleNamespace
Operator = Callable[[Value], Value]
IDENTITY, DIAGONAL, GENERAL = "identity", "diagonal", "general"
_SUMS = ("dot", "norm")


class Method(NamedTuple):
    """Two functions that change a state, and take the operators by their names.

    Both set the scalar `status`, which is 0 until the solver is to stop, and `excess`, the factor
    by which its error is still too large. The vectors between two products have one length.
    """

    start: Callable[..., None]
    step: Callable[..., None]
    results: tuple[str, ...] = ("x",)
    """The vectors that are kept after the last step. The others become zeros."""


class Program(NamedTuple):
    """Each action adds its results to a list, which starts with the pack and the vectors."""

    actions: list[tuple[Any, list[int]]]
    """A stage or the name of an operator, and where its arguments are."""
    state: list[int]
    """Where the next pack and vectors are."""


class Compiled(NamedTuple):
    start: Program
    step: Program
    vectors: list[str]
    scalars: list[str]
    """In the order of their slots. Those that `start` is given come first."""
    slots: int


def _reached(roots: Iterable[Value], stops: Callable[[Value], bool]) -> list[Value]:
    """Each value once, after its arguments."""
    found: dict[Value, None] = {}

    def visit(x: Value) -> None:
        if x not in found:
            for argument in () if stops(x) else x.arguments:
                visit(argument)
            found[x] = None

    for root in roots:
        visit(root)
    return list(found)


def _lines(
    roots: Sequence[Value], leaves: Mapping[Value, tuple[str, int]]
) -> tuple[tuple[Line, ...], list[int]]:
    """With the number of each root's line."""
    numbers = {x: number for number, x in enumerate(_reached(roots, leaves.__contains__))}
    lines = []
    for x in numbers:
        arguments = tuple([numbers[a] for a in x.arguments if x not in leaves]) or (x.label,)
        source = leaves.get(x)
        line = (source[0], x.dtype, source[1:]) if source else (x.operation, x.dtype, arguments)
        lines.append(Line(*line))
    return tuple(lines), [numbers[x] for x in roots]


class _Compiler:
    """For one function. `old` and `new` are the state before it and after."""

    def __init__(self, notes: Notes, old: dict[str, Value], new: dict[str, Value]) -> None:
        self.notes, self.old, self.new = notes, old, new
        self.vectors = [name for name, x in new.items() if x.is_vector]
        self.scalars = [name for name in new if name not in self.vectors]
        self.slots = len(self.scalars)
        self.live = _reached(new.values(), lambda _: False)
        self.stores: dict[int, dict[Value, Value]] = {}
        """For each pass, the vectors that it stores, each with its form once the solver stops."""
        self.sums: dict[int, list[Value]] = {}
        for x in self.live:
            if x.operation in _SUMS:
                self.sums.setdefault(x.ready - 1, []).append(x)

    def _stage_of(self, time: int) -> int:
        return sum([product.ready <= time for product in self.notes.products])

    def place_stores(self, frozen: Callable[[Value], Value]) -> None:
        """Only what outlives its stage is stored. A later pass computes the rest again."""
        kept, read_nearby = dict.fromkeys(self.new.values()), set[Value]()
        for user in self.live:
            own = self._stage_of(user.ready - (user.operation in _SUMS))
            kept |= {x: None for x in user.arguments if self._stage_of(x.ready) < own}
            read_nearby |= {x for x in user.arguments if self._stage_of(x.ready) == own}
        made = [x for x in kept if x.is_vector and x.operation not in ("variable", "product")]
        times = [*self.sums, *[x.ready for x in made]]
        for x in made:
            # A vector that can wait joins the last pass, which usually reads the same ones.
            last = max([t for t in times if self._stage_of(t) == self._stage_of(x.ready)])
            self.stores.setdefault(x.ready if x in read_nearby else last, {})[x] = frozen(x)

    def _roots(self, time: int) -> list[Value]:
        return [*self.stores.get(time, {}).values(), *self.sums.get(time, ())]

    def _tallied(self, times: Sequence[int]) -> dict[int, list[Value]]:
        """For each tally, the scalars that it must leave for later kernels, besides the state."""
        wanted, tallied, last = dict[Value, None](), {}, max(self.sums)
        for time in reversed(times):
            roots = self._roots(time)
            if time in self.sums:
                tallied[time] = [x for x in wanted if x.ready == time + 1]
                if time == last:
                    tallied[time] += [x for x in wanted if x.operation == "variable"]
                    roots += [self.new[name] for name in self.scalars]
                roots += tallied[time]

            def is_known(x: Value, time: int = time) -> bool:
                if x.is_vector:
                    return any(x in own for t, own in self.stores.items() if t < time)
                return x.operation == "variable" or 0 < x.ready <= time

            wanted |= {x: None for x in _reached(roots, is_known) if is_known(x) > x.is_vector}
        return tallied

    def program(self) -> Program:
        times = sorted({*self.stores, *self.sums})
        tallied = self._tallied(times)
        slots = {self.old[name]: n for n, name in enumerate(self.scalars) if name in self.old}
        places = {x: n for n, x in enumerate([x for x in self.old.values() if x.is_vector], 1)}
        actions: list[tuple[Any, list[int]]] = []
        pack, count = 0, 1 + len(places)
        for number, product in enumerate([*self.notes.products, None]):
            if own := [time for time in times if self._stage_of(time) == number]:
                roots = [x for time in own for x in self._roots(time)]
                read = _reached(roots, (places | slots).__contains__)
                given = [x for x in read if x in places]
                vectors = list(given)
                passes = tuple([self._pass(t, vectors, slots, tallied.get(t, [])) for t in own])
                made = range(len(given), len(vectors))
                arguments = [pack, *[places[x] for x in given]]
                actions.append((stage(passes, tuple(made), len(given)), arguments))
                places |= {vectors[n]: place for place, n in enumerate(made, count + 1)}
                pack, count = count, count + 1 + len(made)
            if product is not None:
                actions.append((product.label, [places[product.arguments[0]]]))
                places[product], count = count, count + 1
        return Program(actions, [pack, *[places[self.new[name]] for name in self.vectors]])

    def _pass(
        self, time: int, vectors: list[Value], slots: dict[Value, int], tallied: list[Value]
    ) -> Pass:
        """Adds what it stores to `vectors`, and what it tallies to `slots`."""
        stores, sums = self.stores.get(time, {}), self.sums.get(time, [])
        leaves = {x: ("slot", slot) for x, slot in slots.items()}
        leaves |= {x: ("vector", number) for number, x in enumerate(vectors)}
        lines, roots = _lines(self._roots(time), leaves)
        changed = dict(enumerate(tallied, self.slots))
        self.slots += len(tallied)
        slots |= {x: slot for slot, x in changed.items()}
        if time == max(self.sums):
            pairs = enumerate([(self.old.get(name), self.new[name]) for name in self.scalars])
            changed |= {slot: new for slot, (old, new) in pairs if new is not old}
        leaves |= {x: ("sum", number) for number, x in enumerate(sums)}
        tally, numbers = _lines(list(changed.values()), leaves)
        vectors += stores
        first, writes = len(stores), tuple(zip(changed, numbers, strict=True))
        return Pass(lines, tuple(roots[:first]), tuple(roots[first:]), tally, writes)


def _traced(
    function: Callable[..., None],
    notes: Notes,
    variables: Mapping[str, tuple[DType, bool]],
    kinds: Sequence[tuple[str, str]],
) -> tuple[dict[str, Value], dict[str, Value]]:
    """The state before a function, and after it."""
    old = {name: notes.value("variable", *form, label=name) for name, form in variables.items()}
    forms: dict[str, Callable[[str, Value], Value]] = {
        IDENTITY: lambda _, x: x,
        DIAGONAL: lambda name, x: old[name] * x,
        GENERAL: notes.product,
    }
    state = State(**old)
    function(state, **{name: partial(forms[kind], name) for name, kind in kinds})
    return old, {
        name: x if isinstance(x, Value) else notes.cast(x, notes.real)
        for name, x in vars(state).items()
    }


@lru_cache(maxsize=256)
def compiled(
    method: Method,
    dtype: DType,
    vectors: tuple[str, ...],
    scalars: tuple[str, ...],
    kinds: tuple[tuple[str, str], ...],
) -> Compiled:
    """For the variables that `start` is given, and the kind of each operator.

    A diagonal operator is among the vectors. The state gains `steps`, which counts those that were
    taken, and `first_excess`.
    """
    notes = Notes(dtype)
    given = dict.fromkeys(vectors, (dtype, True)) | dict.fromkeys(scalars, (notes.real, False))
    old, new = _traced(method.start, notes, given, kinds)
    new |= {"steps": notes.cast(0, notes.real), "first_excess": new["excess"]}
    start = _Compiler(notes, old, new)
    start.place_stores(lambda x: x)

    notes = Notes(dtype)
    old, new = _traced(
        method.step, notes, {k: (x.dtype, x.is_vector) for k, x in new.items()}, kinds
    )
    assert all(x.dtype == old[name].dtype for name, x in new.items()), "a variable changed its type"
    runs = is_zero(old["status"])
    new["steps"] += 1
    for name, x in new.items():
        new[name] = x if x.is_vector or x is old[name] else where(runs, x, old[name])
    kept = {new[name]: old[name] for name in method.results if name in old}
    step = _Compiler(notes, old, new)
    step.place_stores(lambda x: where(runs, x, kept[x]) if x in kept else mask(runs, x))
    programs = start.program(), step.program()
    return Compiled(*programs, step.vectors, step.scalars, max(start.slots, step.slots))
