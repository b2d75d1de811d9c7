"""The values of piecewise polynomials on any knots: along a line, or linear on a grid."""

from math import prod
from typing import Any

import numpy as np

from xgpu._compiler.draft import THREADS
from xgpu._compiler.launch import atomics, launch, reads, writes
from xgpu._compiler.splitting import Walk
from xgpu._compiler.sweeps import contiguous, full, reshape
from xgpu._compiler.view import View, ceil_div
from xgpu._engine.primitive import primitive
from xgpu._runtime.dtypes import FLOAT64, NAMES, UINT32, NDArray
from xgpu._runtime.errors import Refusal, Refused

# A thread's loops are bounded.
_MAX_TERMS = 1 << 15


def _require_short(terms: int) -> None:
    if terms > _MAX_TERMS:
        raise Refused(Refusal.TOO_LARGE, f"each value of the interpolant has {terms:,} terms")


def _in_double(x: NDArray) -> NDArray:
    return np.require(x, np.promote_types(x.dtype, FLOAT64), ["C", "W"])


def _host_piecewise(
    x: NDArray, knots: NDArray, c: NDArray, degree: int | None, nu: int, extrapolate: bool | str
) -> NDArray:
    from scipy.interpolate import BSpline, PPoly

    knots, c = _in_double(knots), _in_double(c)
    if degree is None:
        return PPoly.construct_fast(c, knots)(x, nu, extrapolate)
    return BSpline.construct_fast(knots, c, degree)(x, nu, extrapolate)


def _piecewise_size(x: Any, knots: Any, c: Any, degree: int | None, *_: Any) -> int:
    return x.size * max(1, prod(c.shape[1 + (degree is None) :]))


@primitive(_host_piecewise, size=_piecewise_size)
def piecewise(
    x: View, knots: View, c: View, degree: int | None, nu: int, extrapolate: bool | str
) -> View:
    """SciPy's `BSpline` of a degree, or with none its `PPoly`, for which `nu` is 0.

    The result has the axes of `x` and then the other axes of `c`, and the dtype of `c`, which has
    the precision of `knots`.
    """
    others = c.shape[1 + (degree is None) :]
    _require_short(c.shape[0] if degree is None else degree * degree)
    out, first = View.empty(x.target, x.shape + others, c.dtype), degree or 0
    launch(
        "splines/piecewise",
        {"T": NAMES[knots.dtype], "X": NAMES[x.dtype], "V": NAMES[c.dtype]}
        | {"degree": degree, "is_periodic": extrapolate == "periodic"},
        {name: reads(contiguous(view)) for name, view in (("x", x), ("knots", knots), ("c", c))}
        | {"out": writes(out)},
        {"size": out.size, "width": prod(others), "rows": c.shape[0], "nu": nu}
        | {
            "first": first,
            "count": knots.size - 2 * first,
            "extrapolates": int(extrapolate is True),
        },
        groups=ceil_div(out.size, THREADS),
        cost=16 * out.nbytes,
        walk=Walk({"out": THREADS} | ({} if others else {"x": THREADS})),
    )
    return out


def _host_on_grid(
    x: NDArray, knots: NDArray, values: NDArray, fill: NDArray | None, method: str, checks: bool
) -> Any:
    from scipy.interpolate import RegularGridInterpolator

    axes = np.split(knots, np.cumsum(values.shape[: x.shape[1]])[:-1])
    found = RegularGridInterpolator(axes, values, method, False, None)(x)
    is_inside = (x >= [axis[0] for axis in axes]) & (x <= [axis[-1] for axis in axes])
    if fill is not None:
        is_filled = ~is_inside.all(1) & ~np.isnan(x).any(1)
        found[is_filled] = fill.reshape(values.shape[len(axes) :]) if fill.size > 1 else fill[0]
    first_outside = np.append(is_inside.all(0), False).argmin().astype(UINT32)
    return (found, first_outside) if checks else (found,)


def _grid_size(x: Any, knots: Any, values: Any, *_: Any) -> int:
    return max(x.size, knots.size, x.shape[0] * prod(values.shape[x.shape[1] :]))


@primitive(_host_on_grid, size=_grid_size)
def on_grid(
    x: View, knots: View, values: View, fill: View | None, method: str, checks: bool
) -> tuple[View, ...]:
    """The "nearest" or "linear" interpolant at each row of `x`.

    `knots` has the grid's ascending axes, one after another. `fill` has the result's dtype, and one
    element or one for each value at a node. With `checks`, a second result is the first axis on
    which a point is outside the grid, or else the number of axes.
    """
    (count, rank), target = x.shape, x.target
    _require_short(1 if method == "nearest" else 1 << rank)
    extents, others = values.shape[:rank], values.shape[rank:]
    dtype = values.dtype if method == "nearest" else np.promote_types(values.dtype, knots.dtype)
    out, values = (
        View.empty(target, (count, *others), dtype),
        reshape(values, (*extents, prod(others))),
    )
    accesses = {"x": reads(x), "knots": reads(contiguous(knots)), "values": reads(values)}
    results, beyond = [out], None
    if checks:
        results.append(full(target, (), rank, UINT32))
        accesses["outside"], beyond = atomics(results[1]), "note"
    elif fill is not None:
        accesses["fill"], beyond = reads(contiguous(fill)), "fill"
    launch(
        "splines/grid",
        {"T": NAMES[knots.dtype], "X": NAMES[x.dtype], "S": NAMES[values.dtype], "V": NAMES[dtype]}
        | {"rank": rank, "method": method, "beyond": beyond},
        accesses | {"out": writes(out)},
        {
            "size": out.size,
            "width": prod(others),
            "extent": extents,
            "stride": values.strides,
            "x_stride": x.strides,
            "fill_stride": int(fill is not None and fill.size > 1),
        },
        groups=ceil_div(out.size, THREADS),
        cost=out.size * (16 << rank),
    )
    return tuple(results)
