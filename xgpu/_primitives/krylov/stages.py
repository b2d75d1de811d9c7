"""What a solver does between two products, as one primitive.

A stage takes a pack, which is one short array with all of the solver's scalars, and some vectors.
It passes over the vectors a few times. A pass that takes sums ends with a tally: one small kernel
that finishes the sums, and makes a new pack. So no scalar has to reach the host.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from xgpu._compiler.binding import bindings_of
from xgpu._compiler.draft import Rows, Sweep, add
from xgpu._compiler.expression import Fold, Node, Position, call, cast, compare, nodes_of
from xgpu._compiler.rows import grid_of
from xgpu._compiler.sweeps import assign
from xgpu._compiler.view import View
from xgpu._engine.primitive import Primitive
from xgpu._primitives.reduce.folds import reduce
from xgpu._runtime.dtypes import DType, NDArray, complex_dtype, real_dtype


class Line(NamedTuple):
    """An operation on earlier lines; or a "vector", "slot" or "sum" by number; or a "constant"."""

    operation: str
    dtype: DType
    arguments: tuple[Any, ...]


class Pass(NamedTuple):
    lines: tuple[Line, ...]
    stores: tuple[int, ...]
    """The lines that become the next vectors, after those given and those stored before."""
    sums: tuple[int, ...]
    """The lines that are a "dot" or a "norm"."""
    tally: tuple[Line, ...]
    slots: tuple[tuple[int, int], ...]
    """Each slot of the pack that changes, with a line of the tally."""


def _nodes(
    lines: Sequence[Line], pack: View, vectors: Sequence[View], sums: Sequence[Node]
) -> list[Node]:
    """The expression of each line. That of a sum is its term."""
    nodes: list[Node] = []
    for operation, dtype, arguments in lines:
        node: Node
        if operation == "constant":
            node = dtype.type(arguments[0])
        elif operation == "slot":
            node = cast(pack.select(0, arguments[0]), dtype)
        elif operation in ("vector", "sum"):
            node = (vectors if operation == "vector" else sums)[arguments[0]]
        else:
            node = _applied(operation, dtype, *[nodes[number] for number in arguments])
        nodes.append(node)
    return nodes


def _applied(operation: str, dtype: DType, *given: Node) -> Node:
    zero = given[-1].dtype.type(0)
    if operation == "cast":
        return cast(given[0], dtype)
    if operation == "mask":
        return call("where", *given, zero)
    if operation == "divide":
        return call("where", compare("equal", given[1], zero), zero, call("divide", *given))
    if operation == "dot":
        return call("multiply", call("conj", given[0]) if dtype.kind == "c" else given[0], given[1])
    if operation == "norm":
        return call("scaled_square", *given, dtype=complex_dtype(dtype))
    return call(operation, *given, dtype=dtype)


def _finished(fold: Fold, total: Node) -> Node:
    if fold.operation == "add":
        return total
    return call("scaled_root", total, dtype=real_dtype(total.dtype))


def _sweep(
    shape: tuple[int], stores: list[tuple[View, Node]], folds: Sequence[Fold], pack: View
) -> list[View]:
    """Makes the stores, and gives the partial results of each fold."""
    target, rows = pack.target, Rows((0,), True)
    roots = [*[node for _, node in stores], *folds]
    read = [node for node in nodes_of(roots) if isinstance(node, View)]
    splits = grid_of(shape, rows).splits
    partials = [View.empty(target, (splits,), fold.arguments[0].dtype) for fold in folds]
    used = [*read, *[out for out, _ in stores], *partials]
    if shape[0] > 1 and bindings_of(used) <= target.info.max_storage_buffers:
        pairs = zip(partials, folds, strict=True)
        sums = [(out.select(0, 0).broadcast_to(shape), fold.fields()[0]) for out, fold in pairs]
        add(target, Sweep(shape, [*stores, *sums], rows if folds else None))
        return partials
    for out, node in stores:
        assign(out, node)
    return [reduce(target, x.operation, x.arguments[0], shape, (0,)).expand(0) for x in folds]


def _tally(each: Pass, pack: View, folds: Sequence[Fold], partials: Sequence[View]) -> View:
    """A row of threads to each slot, of which each sums all the partial results for itself."""
    terms: Sequence[Node] = partials
    if partials[0].size == 1:
        # A map would hold the code four times over, and be slow to compile. So add a zero.
        is_first = compare("equal", Position((1,)), np.int32(0))
        terms = [call("where", is_first, x, x.dtype.type(0)) for x in partials]
    pairs = zip(folds, terms, strict=True)
    totals = [_finished(fold, Fold(fold.operation, (term,)).fields()[0]) for fold, term in pairs]
    nodes, place = _nodes(each.tally, pack, (), totals), Position((1, 0))
    node: Node = pack.expand(1)
    for slot, number in each.slots:
        is_here = compare("equal", place, np.int32(slot))
        node = call("where", is_here, cast(nodes[number], pack.dtype), node)
    out, shape = (
        View.empty(pack.target, pack.shape, pack.dtype),
        (pack.size, max(partials[0].size, 2)),
    )
    add(pack.target, Sweep(shape, [(out.expand(1).broadcast_to(shape), node)], Rows((1,), True)))
    return out


def _on_device(
    passes: tuple[Pass, ...], results: tuple[int, ...], pack: View, *given: View
) -> tuple[View, ...]:
    vectors, shape = list(given), (given[0].size,)
    for each in passes:
        nodes = _nodes(each.lines, pack, vectors, ())
        stores = [(View.empty(pack.target, shape, pack.dtype), nodes[n]) for n in each.stores]
        folds = [
            Fold("add" if each.lines[n].operation == "dot" else "scaled_add", (nodes[n],))
            for n in each.sums
        ]
        partials = _sweep(shape, stores, folds, pack)
        vectors += [out for out, _ in stores]
        if folds:
            pack = _tally(each, pack, folds, partials)
    return pack, *[vectors[number] for number in results]


def host_norm(x: NDArray) -> float:
    """The length of a vector, whose squares may be out of range."""
    squares = np.vdot(x, x).item().real
    if 1e-25 < squares < math.inf:
        return math.sqrt(squares)
    largest = abs(x).max(initial=0)
    return float(largest * np.linalg.norm(x / largest) if 0 < largest < math.inf else largest)


# On the host, scalars are Python's numbers, which are several times quicker than NumPy's.
_HOST_FORMS = {
    "constant": "{}",
    "vector": "vector{}",
    "sum": "sum{}",
    "cast": "{}",
    "add": "{} + {}",
    "subtract": "{} - {}",
    "multiply": "{} * {}",
    "divide": "{0} / {1} if {1} else 0.0",
    "negative": "-{}",
    "abs": "abs({})",
    "real": "{}.real",
    "sqrt": "math.sqrt({0}) if {0} >= 0 else math.nan",
    "hypot": "math.hypot({}, {})",
    "frexp_mantissa": "math.frexp({})[0]",
    "minimum": "min({}, {})",
    "maximum": "max({}, {})",
    "less": "{} < {}",
    "less_equal": "{} <= {}",
    "equal": "{} == {}",
    "isfinite": "math.isfinite({})",
    "logical_and": "{} and {}",
    "logical_or": "{} or {}",
    "logical_not": "not {}",
    "where": "{1} if {0} else {2}",
    "mask": "{1} if {0} else np.zeros_like({1})",
    "dot": "np.vdot({}, {}).item()",
    "norm": "host_norm({})",
}
_HOST_SLOTS = {"c": "slots[{}]", "f": "slots[{}].real", "b": "slots[{}] != 0"}


def _host_lines(lines: Sequence[Line]) -> list[str]:
    text = []
    for number, (operation, dtype, arguments) in enumerate(lines):
        is_leaf = operation in ("constant", "vector", "slot", "sum")
        form = _HOST_SLOTS[dtype.kind] if operation == "slot" else _HOST_FORMS[operation]
        names = arguments if is_leaf else [f"v{x}" for x in arguments]
        text.append(f"v{number} = {form.format(*names)}")
    return text


def _on_host(passes: Sequence[Pass], results: Sequence[int], count: int) -> Callable[..., Any]:
    """The same lines as a function of NumPy's arrays, for `count` vectors."""
    text = [f"def stage(pack, {', '.join([f'vector{n}' for n in range(count)])}):"]
    text.append("slots = pack.tolist()")
    for each in passes:
        text += _host_lines(each.lines)
        text += [f"vector{new} = v{n}" for new, n in enumerate(each.stores, count)]
        text += [f"sum{index} = v{n}" for index, n in enumerate(each.sums)]
        text += _host_lines(each.tally)
        text += [f"slots[{slot}] = v{n}" for slot, n in each.slots]
        count += len(each.stores)
    text.append(f"return np.array(slots, pack.dtype), {', '.join([f'vector{n}' for n in results])}")
    scope: dict[str, Any] = {"np": np, "math": math, "host_norm": host_norm}
    exec("\n    ".join(text), scope)
    return scope["stage"]


def stage(passes: tuple[Pass, ...], results: tuple[int, ...], count: int) -> Primitive[..., Any]:
    """From a pack and `count` vectors of one length, to a pack and the vectors in `results`."""
    on_device = partial(_on_device, passes, results)
    return Primitive(on_device, _on_host(passes, results, count), name="stage")
