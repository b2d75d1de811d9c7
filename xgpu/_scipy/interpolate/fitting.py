"""Splines through given points. SciPy fits those through few, and those with unusual ends."""

import operator
from functools import partial
from typing import Any

import numpy as np
from scipy import interpolate as theirs

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.checks import normalize_axis
from xgpu._engine.tensors import SMALL_SIZE
from xgpu._scipy.interpolate.knots import doubles
from xgpu._scipy.interpolate.splines import BSpline, PPoly
from xgpu._scipy.linalg.banded import solve_banded

_PLAIN_ENDS = ("not-a-knot", "natural", "clamped")
# As in SciPy, weights under this share of the largest count as zero.
_AKIMA_CUTOFF = 1e-9


def _is_large(*values: Any) -> bool:
    return any(type(x) is Array and x.size > SMALL_SIZE for x in values)


def _samples(
    op: str, x: Any, y: Any, axis: int, check_finite: bool = True
) -> tuple[Array, Array, int]:
    """Checked, with the points along the first axis of `y`."""
    x, y = doubles(op, x, y), doubles(op, y, x)
    axis = normalize_axis(op, axis, y.ndim)
    if x.dtype.kind == "c" or x.shape != (y.shape[axis],) or x.size < 2:
        raise ValueError(
            f"{op}: `x` must be real, and have an element for each of 2 or more along axis {axis} "
            f"of `y`: the shapes are {x.shape} and {y.shape}"
        )
    is_usable = xp.isfinite(x).all() & (x[1:] > x[:-1]).all()
    if not (is_usable & xp.isfinite(y).all() if check_finite else is_usable):
        raise ValueError(f"{op}: `x` must be strictly increasing, and `x` and `y` finite")
    return x, xp.moveaxis(y, axis, 0), axis


def _chords(x: Array, y: Array) -> tuple[Array, Array]:
    """The width and the mean slope of each interval."""
    widths = xp.diff(x).reshape((-1,) + (1,) * (y.ndim - 1))
    return widths, xp.diff(y, axis=0) / widths


def _hermite(x: Array, y: Array, slopes: Array) -> Array:
    """The coefficients of the cubics that have these values and slopes at their ends."""
    widths, means = _chords(x, y)
    before, after = slopes[:-1] - means, slopes[1:] - means
    cubic, square = (before + after) / widths / widths, -(2 * before + after) / widths
    return xp.stack([cubic, square, slopes[:-1], y[:-1]])


def _end_slope(kind: str, widths: Array, means: Array) -> tuple[Any, Any]:
    """The slope at an end is the first of these less the second times the next slope.

    The intervals are counted from that end.
    """
    if kind == "not-a-knot":
        near, far = widths[0] / (widths[0] + widths[1]), widths[1] / (widths[0] + widths[1])
        return (near + 2) * means[0] + near * near / far * means[1], 1 / far
    return (1.5 * means[0], 0.5) if kind == "natural" else (0 * means[0], 0)


def _solved(below: Array, diagonal: Array, above: Array, sides: Array) -> Array:
    """By cyclic reduction, for a tridiagonal system whose diagonal is twice the rest of its row.

    Each step squares the coupling of the unknowns, so after six it is less than rounding.
    """
    for step in (1, 2, 4, 8, 16, 32):
        below, above, sides = below / diagonal, above / diagonal, sides / diagonal
        up, down = partial(xp.roll, shift=step, axis=0), partial(xp.roll, shift=-step, axis=0)
        diagonal = 1 - below * up(above) - above * down(below)
        sides = sides - below * up(sides) - above * down(sides)
        below, above = -below * up(below), -above * down(above)
    return sides / diagonal


def _smooth_slopes(x: Array, y: Array, ends: tuple[str, str]) -> Array:
    """Those that make the second derivative continuous."""
    widths, means = _chords(x, y)
    spans = widths[:-1] + widths[1:]
    below, diagonal, above = widths[1:] / spans, xp.full_like(spans, 2), widths[:-1] / spans
    sides = 3 * (below * means[:-1] + above * means[1:])
    first, last = _end_slope(ends[0], widths, means), _end_slope(ends[1], widths[::-1], means[::-1])
    for row, outer, (constant, factor) in ((0, below, first), (-1, above, last)):
        sides[row] -= outer[row] * constant
        diagonal[row] -= outer[row] * factor
        outer[row] = 0
    inner = _solved(below, diagonal, above, sides)
    return xp.concat([first[0] - first[1] * inner[:1], inner, last[0] - last[1] * inner[-1:]])


def _monotonic_end(widths: Array, means: Array) -> Array:
    """The slope of the parabola through the first three points, held to what keeps the shape."""
    slope = ((2 * widths[0] + widths[1]) * means[0] - widths[0] * means[1]) / (
        widths[0] + widths[1]
    )
    overshoots = (xp.sign(means[0]) != xp.sign(means[1])) & (abs(slope) > 3 * abs(means[0]))
    bounded = xp.where(overshoots, 3 * means[0], slope)
    return xp.where(xp.sign(slope) == xp.sign(means[0]), bounded, 0)[None]


def _monotonic_slopes(x: Array, y: Array) -> Array:
    """Fritsch and Butland's: a weighted harmonic mean of the two chords, or zero at an extreme."""
    widths, means = _chords(x, y)
    before, after = 2 * widths[1:] + widths[:-1], widths[1:] + 2 * widths[:-1]
    harmonic = (before + after) / (before / means[:-1] + after / means[1:])
    inner = xp.where(xp.sign(means[:-1]) * xp.sign(means[1:]) > 0, harmonic, 0)
    first, last = _monotonic_end(widths, means), _monotonic_end(widths[::-1], means[::-1])
    return xp.concat([first, inner, last])


def _akima_slopes(x: Array, y: Array, is_modified: bool) -> Array:
    """A mean of the two chords, each weighted by how much those on the other side differ."""
    means = _chords(x, y)[1]
    for _ in range(2):
        means = xp.concat([2 * means[:1] - means[1:2], means, 2 * means[-1:] - means[-2:-1]])
    changes = abs(xp.diff(means, axis=0))
    if is_modified:
        changes = changes + abs(means[1:] + means[:-1]) / 2
    total, before, after = changes[2:] + changes[:-2], means[1:-2], means[2:-1]
    weighted = before + changes[:-2] / total * (after - before)
    return xp.where(total > _AKIMA_CUTOFF * total.max(), weighted, (means[3:] + means[:-3]) / 2)


def _is_fitted_here(x: Any, y: Any) -> bool:
    """For the interpolants that take only real values."""
    return _is_large(x, y) and np.size(x) > 3 and not np.iscomplexobj(y)


class CubicHermiteSpline(PPoly, theirs.CubicHermiteSpline):  # type: ignore[misc]
    """The piecewise cubic that has the values `y` and the slopes `dydx` at `x`, along `axis`."""

    def __init__(
        self, x: Any, y: Any, dydx: Any, axis: int = 0, extrapolate: bool | str | None = None
    ) -> None:
        op = "CubicHermiteSpline"
        if not _is_large(x, y, dydx):
            self._fit(op, theirs.CubicHermiteSpline, x, y, dydx, axis, extrapolate)
            return
        if np.shape(dydx) != np.shape(y):
            raise ValueError(f"{op}: the shapes of `y` and `dydx` must be identical")
        x, y, axis = _samples(op, x, doubles(op, y, dydx), axis)
        slopes = _samples(op, x, dydx, axis)[1]
        self._hold(_hermite(x, y, slopes), x.copy(), extrapolate is None or extrapolate, axis)


class CubicSpline(CubicHermiteSpline, theirs.CubicSpline):  # type: ignore[misc]
    """The piecewise cubic through `y` at `x`, along `axis`, with a continuous second derivative.

    Large arrays are fitted on the device if each end is "not-a-knot", "natural" or "clamped".
    """

    def __init__(
        self,
        x: Any,
        y: Any,
        axis: int = 0,
        bc_type: Any = "not-a-knot",
        extrapolate: bool | str | None = None,
    ) -> None:
        op, ends = "CubicSpline", (bc_type, bc_type) if isinstance(bc_type, str) else bc_type
        is_plain = isinstance(ends, tuple | list) and len(ends) == 2
        is_plain = is_plain and all(isinstance(end, str) and end in _PLAIN_ENDS for end in ends)
        if not (is_plain and _is_large(x, y) and np.size(x) > 3):
            self._fit(op, theirs.CubicSpline, x, y, axis, bc_type, extrapolate)
            return
        x, y, axis = _samples(op, x, y, axis)
        c = _hermite(x, y, _smooth_slopes(x, y, ends))
        self._hold(c, x.copy(), extrapolate is None or extrapolate, axis)


class PchipInterpolator(CubicHermiteSpline, theirs.PchipInterpolator):  # type: ignore[misc]
    """The piecewise cubic through `y` at `x` that is monotonic wherever the points are."""

    def __init__(self, x: Any, y: Any, axis: int = 0, extrapolate: bool | None = None) -> None:
        op = "PchipInterpolator"
        if not _is_fitted_here(x, y):
            self._fit(op, theirs.PchipInterpolator, x, y, axis, extrapolate)
            return
        x, y, axis = _samples(op, x, y, axis)
        c = _hermite(x, y, _monotonic_slopes(x, y))
        self._hold(c, x.copy(), extrapolate is None or extrapolate, axis)


class Akima1DInterpolator(CubicHermiteSpline, theirs.Akima1DInterpolator):  # type: ignore[misc]
    """The piecewise cubic through `y` at `x` with Akima's slopes, or for "makima" modified ones."""

    def __init__(
        self,
        x: Any,
        y: Any,
        axis: int = 0,
        *,
        method: str = "akima",
        extrapolate: bool | None = None,
    ) -> None:
        op = "Akima1DInterpolator"
        if not (_is_fitted_here(x, y) and method in ("akima", "makima")):
            fit = partial(theirs.Akima1DInterpolator, method=method, extrapolate=extrapolate)
            self._fit(op, fit, x, y, axis)
            return
        x, y, axis = _samples(op, x, y, axis)
        c = _hermite(x, y, _akima_slopes(x, y, method == "makima"))
        self._hold(c, x.copy(), extrapolate or False, axis)


def _collocated(x: Array, y: Array, k: int) -> tuple[Array, Array]:
    """The knots and the coefficients of the not-a-knot spline of degree `k`."""
    inner, skipped = x if k % 2 else (x[1:] + x[:-1]) / 2, (k + 1) // 2
    t = xp.concat([x[:1].repeat(k + 1), inner[skipped:-skipped], x[-1:].repeat(k + 1)])
    if k == 1:
        return t, y.copy()
    # At point i only the B-splines within `reach` of the i-th are not zero. So a sum of all that
    # are `width` apart has the value of one of them there, and `width` such sums give the band.
    n, reach, width = x.size, k - 1, 2 * k - 1
    columns, diagonals = (xp.arange(count, dtype=xp.int32, device=x.device) for count in (n, width))
    sums = BSpline.construct_fast(t, (columns % width)[:, None] == diagonals, k)(x)
    rows = (columns + diagonals[:, None] - reach).clip(0, n - 1)
    band = sums[rows, columns % width]
    c = solve_banded((reach, reach), band, y.reshape(n, -1), check_finite=False)
    return t, c.reshape(y.shape)


def make_interp_spline(
    x: Any,
    y: Any,
    k: int = 3,
    t: Any = None,
    bc_type: Any = None,
    axis: int = 0,
    check_finite: bool = True,
) -> BSpline:
    """The `BSpline` of degree `k` through `y` at `x`, along `axis`.

    Large arrays are fitted on the device if `k` is positive, with the default knots and ends.
    """
    op = "make_interp_spline"
    is_plain = t is None and (bc_type is None or (type(bc_type) is str and bc_type == "not-a-knot"))
    if not (is_plain and _is_large(x, y) and 0 < operator.index(k) < np.size(x) and np.size(y)):
        arguments = x, y, k, t, bc_type, axis, check_finite
        return object.__new__(BSpline)._fit(op, theirs.make_interp_spline, *arguments)
    x, y, axis = _samples(op, x, y, axis, check_finite)
    return BSpline.construct_fast(*_collocated(x, y, int(k)), int(k), axis=axis)
