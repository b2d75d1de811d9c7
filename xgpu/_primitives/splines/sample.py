"""The values of a B-spline at fractional positions."""

from collections.abc import Hashable
from functools import cache
from math import comb, factorial, prod
from typing import Any, NamedTuple

import numpy as np

from xgpu._compiler.draft import THREADS, Access
from xgpu._compiler.expression import Scalar
from xgpu._compiler.launch import launch, reads, writes
from xgpu._compiler.sweeps import contiguous
from xgpu._compiler.view import View, ceil_div
from xgpu._engine.primitive import primitive
from xgpu._runtime.dtypes import FLOAT32, FLOAT64, NAMES, DType, NDArray, Shape
from xgpu._runtime.errors import Refusal, Refused

# A thread's loops are bounded.
_MAX_TAPS = 30_000
# These move no position, so one that is given in float32 is exact as it is.
_UNFOLDED = ("constant", "nearest", "grid-constant")


class Spline(NamedTuple):
    order: int
    mode: str
    margin: int
    """How many coefficients lie before position 0, on each axis that the spline runs along."""


@cache
def _pieces(order: int) -> tuple[tuple[float, ...], ...]:
    """Each tap's weight times `order!`, as a polynomial in the fraction, highest power first."""

    def coefficient(tap: int, power: int) -> float:
        knots = range(order - tap + 1)
        terms = [
            (-1) ** j * comb(order + 1, j) * (order - tap - j) ** (order - power) for j in knots
        ]
        return float(comb(order, power) * sum(terms))

    powers = range(order, -1, -1)
    return tuple([tuple([coefficient(tap, k) for k in powers]) for tap in range(order + 1)])


def _sample(
    x: View,
    spline: Spline,
    shape: Shape,
    axes: Shape,
    positions: DType,
    constants: dict[str, Hashable],
    scalars: dict[str, Scalar],
    **given: Access,
) -> View:
    taps = (spline.order + 1) ** len(axes)
    if taps > _MAX_TAPS:
        raise Refused(Refusal.TOO_LARGE, f"each value of the spline has {taps:,} terms")
    out = View.empty(x.target, shape, x.dtype)
    launch(
        "splines/sample",
        {
            **spline._asdict(),
            **constants,
            "T": NAMES[x.dtype],
            "C": NAMES[positions],
            "rank": x.ndim,
            "axes": axes,
            "pieces": _pieces(spline.order),
            "divisor": factorial(spline.order),
        },
        {"x": reads(x), **given, "out": writes(out)},
        {
            "size": out.size,
            "extent": x.shape,
            "stride": x.strides,
            "out_extent": () if given else shape,
        },
        groups=ceil_div(out.size, THREADS),
        scalars=scalars,
        cost=out.nbytes * (2 + taps // 2),
    )
    return out


def _host_at(x: NDArray, spline: Spline, cval: Any, given: NDArray) -> NDArray:
    from scipy import ndimage

    at = given.astype(FLOAT64) + spline.margin
    return np.asarray(ndimage.map_coordinates(x, at, None, spline.order, spline.mode, cval, False))


@primitive(_host_at)
def spline_at(x: View, spline: Spline, cval: Scalar, given: View) -> View:
    """At the positions along the first axis of `given`. `x` has elements, and `cval` its dtype."""
    is_exact = spline.order % 2 and spline.mode in _UNFOLDED
    positions = FLOAT32 if is_exact and x.dtype == given.dtype == FLOAT32 else FLOAT64
    constants: dict[str, Hashable] = {"source": "given", "G": NAMES[given.dtype]}
    axes, table = tuple(range(x.ndim)), reads(contiguous(given))
    shape = given.shape[1:]
    return _sample(x, spline, shape, axes, positions, constants, {"cval": cval}, given=table)


def _host_mapped(
    x: NDArray, spline: Spline, cval: Any, shape: Shape, axes: Shape, source: str, *numbers: Any
) -> NDArray:
    extents, rows = [shape[axis] for axis in axes], np.reshape(numbers, (len(axes), -1))
    grid, at = np.indices(extents, FLOAT64, sparse=True), np.empty((len(axes), *extents))
    for k, row in enumerate(rows):
        if source == "scaled":
            at[k] = (grid[k] + row[0] + row[1]) * row[2] + row[3]
        else:
            at[k] = sum([index * step for index, step in zip(grid, row, strict=False)], row[-1])
    out, last = np.empty(shape, x.dtype), range(-len(axes), 0)
    sources, results = np.moveaxis(x, axes, last), np.moveaxis(out, axes, last)
    for plane in np.ndindex(results.shape[: -len(axes)]):
        results[plane] = _host_at(sources[plane], spline, cval, at)
    return out


@primitive(_host_mapped, size=lambda x, spline, cval, shape, *_: max(x.size, prod(shape)))
def spline_mapped(
    x: View, spline: Spline, cval: Scalar, shape: Shape, axes: Shape, source: str, *numbers: Scalar
) -> View:
    """At positions that follow from the indices of the result, by a row of float64 for each axis.

    For the source "matrix", a row is a factor for each of `axes`, and an offset. For "scaled", it
    is `a, b, c, d`, and the position is `(index + a + b) * c + d`.
    """
    scalars = {"cval": cval} | {f"m{k}": number for k, number in enumerate(numbers)}
    return _sample(x, spline, shape, axes, FLOAT64, {"source": source}, scalars)
