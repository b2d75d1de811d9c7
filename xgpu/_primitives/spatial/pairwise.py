"""The distances between all pairs of points, from their differences."""

from collections.abc import Hashable
from math import inf
from typing import Any, NamedTuple

import numpy as np

from xgpu._compiler.draft import THREADS
from xgpu._compiler.expression import (
    Node,
    Scalar,
    call,
    cast,
    compare,
    constant,
    coordinate,
    lookup,
    put,
)
from xgpu._compiler.launch import launch, reads, writes
from xgpu._compiler.sweeps import contiguous, copy, scatter, stored
from xgpu._compiler.view import View, ceil_div
from xgpu._engine.primitive import primitive
from xgpu._runtime.adapters import compiles_slowly, emulates
from xgpu._runtime.dtypes import FLOAT32, INT32, NAMES, UINT32, DType, NDArray
from xgpu._runtime.errors import Refusal, Refused

# A thread's loops are bounded, so longer points are split into ranges of coordinates.
_MAX_TERMS = 8192
# They are split too while there are too few workgroups, down to this length.
_TARGET_GROUPS, _MIN_TERMS = 1024, 128
_STAGED_AXES = 8
# Their terms take much code, and more time than their loads.
_COSTLY = ("minkowski", "scaled minkowski", "canberra", "jensenshannon", "mahalanobis")
_NORMS = {1.0: "cityblock", 2.0: "sqeuclidean", inf: "chebyshev"}


class Metric(NamedTuple):
    name: str
    """As in SciPy, but "cosine" takes unit vectors, "jensenshannon" takes distributions, and
    "hamming" only counts. "scaled minkowski" forms no power that could leave float32's range."""
    root: bool = False
    """Whether to take the root of a sum of powers."""
    axes: str | None = None
    """What is given for each axis: "weights" (a matrix for "mahalanobis"), or "periods"."""

    def constants(self, x: View) -> dict[str, Hashable]:
        """What wgsl/spatial/metric.wgsl needs, for points such as these."""
        types: dict[str, Hashable] = {
            "T": NAMES[x.dtype],
            "is_emulated": emulates(x.target.info, x.dtype),
        }
        return types | {"metric": self.name, "root": self.root, "axes": self.axes}


def norm_of(p: float, dtype: DType) -> Metric:
    """The Minkowski distance of order `p`."""
    name = _NORMS.get(p, "scaled minkowski" if dtype == FLOAT32 else "minkowski")
    return Metric(name, name in ("sqeuclidean", "minkowski"))


def _by_axis(points: View, dtype: DType) -> View:
    is_ready = points.dtype == dtype and points.strides[0] == 1
    return points.mT if is_ready else copy(points.mT, dtype)


def _side(x: View, metric: Metric, rows: int, columns: int) -> int:
    """How many rows and columns a thread takes, or 0 if tiles would gain nothing."""
    info = x.target.info
    if metric.name in _COSTLY or min(rows, columns) < 16 or emulates(info, x.dtype):
        return 0
    return 2 if compiles_slowly(info, x.dtype) else 4


def _host_pairwise(
    a: NDArray, b: NDArray | None, metric: Metric, exponent: Any, axes: NDArray | None
) -> NDArray:
    from scipy.spatial import distance

    name = metric.name.removeprefix("scaled ")
    options: dict[str, Any] = {} if axes is None else {"VI" if name == "mahalanobis" else "w": axes}
    options |= {"p": float(exponent)} if name == "minkowski" else {}
    if name in ("sqeuclidean", "cosine"):
        name = "euclidean" if metric.root else "sqeuclidean"
    found = (
        distance.pdist(a, name, **options) if b is None else distance.cdist(a, b, name, **options)
    )
    if metric.name == "hamming":
        found = np.rint(found * a.shape[1]) if axes is None else found * axes.sum()
    return np.minimum(found / 2, 2) if metric.name == "cosine" else found


def _pairs(a: Any, b: Any, *_: Any) -> int:
    other = a if b is None else b
    return max(a.size, other.size, a.shape[0] * other.shape[0])


@primitive(_host_pairwise, size=_pairs)
def pairwise(a: View, b: View | None, metric: Metric, exponent: Scalar, axes: View | None) -> View:
    """From each row of `a` to each of `b`, in the dtype of `exponent`, which `axes` has too.

    Without `b`, from each row of `a` to each later one, as a vector.
    """
    dtype, (rows, dimensions), condensed = exponent.dtype, a.shape, b is None
    columns = rows if b is None else b.shape[0]
    out = View.empty(a.target, (rows * (rows - 1) // 2,) if condensed else (rows, columns), dtype)
    if not out.size:
        return out
    a = _by_axis(a, dtype)
    b = a if b is None else _by_axis(b, dtype)
    rows -= condensed
    side = _side(a, metric, rows, columns)
    across = ceil_div(columns, 16 * side or 1)
    groups = ceil_div(rows, 16 * side) * across if side else ceil_div(rows * columns, THREADS)
    terms = dimensions + 1 if metric.name == "mahalanobis" else 1
    length = max(ceil_div(_MIN_TERMS, terms), dimensions // ceil_div(_TARGET_GROUPS, groups))
    length = min(length, max(1, _MAX_TERMS // terms))
    parts = max(1, ceil_div(dimensions, length))
    if parts > _MAX_TERMS:
        raise Refused(Refusal.TOO_LARGE, f"the points have {dimensions:,} coordinates")
    totals = View.empty(a.target, (parts, 2, out.size), dtype) if parts > 1 else out
    constants = metric.constants(a) | {"rounds": False, "condensed": condensed}
    constants |= {"split": parts > 1, "side": side, "depth": _STAGED_AXES}
    given = {"a": reads(a), "b": reads(b)} | (
        {} if axes is None else {"axes": reads(contiguous(axes))}
    )
    parameters = {"rows": rows, "columns": columns, "size": out.size, "dimensions": dimensions}
    parameters |= {"a_pitch": a.strides[0], "b_pitch": b.strides[0], "across": across}
    parameters |= {"groups": groups, "range": length, "parts": parts}
    launch(
        "spatial/pairwise",
        constants | {"phase": "tiles" if side else "pairs"},
        given | {"out": writes(totals)},
        parameters,
        groups=groups * parts,
        scalars={"exponent": exponent},
        cost=totals.nbytes + out.nbytes * dimensions * terms * (1 if side else 16) // 8,
    )
    if parts > 1:
        launch(
            "spatial/pairwise",
            constants | {"phase": "join"},
            {"totals": reads(totals), "out": writes(out)},
            parameters,
            groups=ceil_div(out.size, THREADS),
            scalars={"exponent": exponent},
        )
    return out


def _condensed_position(row: Node, column: Node, order: int) -> Node:
    """Of an element above the diagonal."""
    row, one = cast(row, UINT32), np.uint32(1)
    twice = call("multiply", row, call("subtract", constant(2 * order - 3, UINT32), row))
    before = call("subtract", call("bitwise_right_shift", twice, one), one)
    return call("add", cast(before, INT32), column)


def _host_square(condensed: NDArray, order: int) -> NDArray:
    square, above = np.zeros((order, order), condensed.dtype), ~np.tri(order, dtype=bool)
    square[above] = square.T[above] = condensed
    return square


@primitive(_host_square, size=lambda condensed, order: order * order)
def square_form(condensed: View, order: int) -> View:
    """The symmetric matrix with a zero diagonal that has these elements above it, row by row."""
    i, j = coordinate(-2), coordinate(-1)
    at = _condensed_position(call("minimum", i, j), call("maximum", i, j), order)
    element, zero = lookup(contiguous(condensed), at), condensed.dtype.type(0)
    chosen = call("where", compare("equal", i, j), zero, element)
    return stored(condensed.target, chosen, (order, order))


@primitive(lambda square: square[~np.tri(len(square), dtype=bool)])
def condensed_form(square: View) -> View:
    """The elements above the diagonal of a matrix that has some, row by row."""
    order, i, j = square.shape[0], coordinate(-2), coordinate(-1)
    out = View.empty(square.target, (order * (order - 1) // 2,), square.dtype)
    scatter(put(out, _condensed_position(i, j, order), square, compare("less", i, j)), square.shape)
    return out
