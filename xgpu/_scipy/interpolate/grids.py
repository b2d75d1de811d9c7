"""Interpolation of values on a rectilinear grid."""

from itertools import accumulate, pairwise
from math import nan, prod
from types import GenericAlias
from typing import Any

import numpy as np
from scipy import interpolate as theirs

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.operands import common_device, compute
from xgpu._primitives.splines.piecewise import on_grid
from xgpu._scipy.interpolate.knots import doubles, positions, readable
from xgpu._scipy.on_host import falling_back
from xgpu._scipy.operands import constant_array, host_values, numbers

_ON_DEVICE = ("linear", "nearest")
_SPLINES = (
    "slinear",
    "cubic",
    "quintic",
    "pchip",
    "slinear_legacy",
    "cubic_legacy",
    "quintic_legacy",
)
_OP = "RegularGridInterpolator"


def _require_method(method: str) -> None:
    if method not in _ON_DEVICE + _SPLINES:
        raise ValueError(f"{_OP}: Method '{method}' is not defined")


def _ends(values: Array, rank: int) -> list[tuple[int, int]]:
    """Of each axis among the knots."""
    return list(pairwise(accumulate(values.shape[:rank], initial=0)))


def _ascending(axes: list[Array], values: Array) -> tuple[Array, Array]:
    """The knots of all the axes, and the values, with the axes that fall turned round."""
    if not 0 < len(axes) <= values.ndim:
        raise ValueError(
            f"{_OP}: There are {len(axes)} point arrays, but values has {values.ndim} dimensions"
        )
    for i, (axis, extent) in enumerate(zip(axes, values.shape, strict=False)):
        if axis.ndim != 1 or not axis.size:
            raise ValueError(
                f"{_OP}: The points in dimension {i} must be 1-dimensional, and not empty"
            )
        if axis.size != extent:
            raise ValueError(
                f"{_OP}: There are {axis.size} points and {extent} values in dimension {i}"
            )
    knots = doubles(_OP, xp.concat(axes))
    known = readable(knots)
    for i, (start, stop) in enumerate(_ends(values, len(axes))):
        earlier, later = known[start : stop - 1], known[start + 1 : stop]
        if not (earlier < later).all():
            if not (earlier > later).all():
                raise ValueError(
                    f"{_OP}: The points in dimension {i} must be strictly ascending or descending"
                )
            knots[start:stop], values = axes[i][::-1], xp.flip(values, axis=i)
    return knots, values


class RegularGridInterpolator:
    """A function of `len(points)` coordinates that has these `values` at the nodes of a grid.

    Each array of `points` rises or falls. `values` may have further axes. The methods "linear" and
    "nearest" run on the device, and the splines are fallbacks. `bounds_error` makes each call wait
    for the device. Without it, a point outside gets `fill_value`, or for None is extrapolated.
    """

    __class_getitem__ = classmethod(GenericAlias)  # type: ignore[var-annotated]
    _fitted: Any = None
    """SciPy's interpolator, if the method is a spline's."""

    def __init__(
        self,
        points: Any,
        values: Any,
        method: str = "linear",
        bounds_error: bool = True,
        fill_value: Any = nan,
        *,
        solver: Any = None,
        solver_args: dict[str, Any] | None = None,
    ) -> None:
        _require_method(method)
        self.method, self.bounds_error, self.fill_value = method, bounds_error, fill_value
        self._solver, points = {"solver": solver, "solver_args": solver_args}, tuple(points)
        with common_device(_OP, values, *points):
            table, axes = numbers(_OP, values), [positions(_OP, axis) for axis in points]
        table = table if table.dtype.kind in "fc" else doubles(_OP, table)
        self._rank, (self._knots, self.values) = len(axes), _ascending(axes, table)
        if fill_value is not None and not np.can_cast(
            host_values(fill_value).dtype, table.dtype, "same_kind"
        ):
            raise ValueError(
                f"{_OP}: fill_value must be either 'None' or of a type compatible with values"
            )
        if method in _SPLINES:
            self._fitted = self._scipys(points, values)
        elif solver is not None or solver_args:
            raise ValueError(f"{_OP}: method {method!r} does not accept the 'solver' argument")

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_fitted"}

    @property
    def grid(self) -> tuple[Array, ...]:
        """The points along each axis, ascending."""
        return tuple([self._knots[start:stop] for start, stop in _ends(self.values, self._rank)])

    def _scipys(self, points: Any, values: Any) -> Any:
        fit = falling_back(theirs.RegularGridInterpolator)
        return fit(points, values, self.method, **self._solver)

    def _by_scipy(self, xi: Any, method: str, nu: Any) -> Array:
        fitted = self._fitted or self._scipys(self.grid, self.values)
        if self.method in _SPLINES:
            self._fitted = fitted
        fitted.bounds_error, fitted.fill_value = self.bounds_error, self.fill_value

        def evaluate(xi: Any) -> Any:
            return fitted(xi, method, nu=nu)

        evaluate.__name__ = _OP
        with self._knots.device:
            return falling_back(evaluate)(xi)

    def _coordinates(self, xi: Any) -> Array:
        """With a point along the last axis."""
        if isinstance(xi, tuple) and len(xi) > 1:
            each = [positions(_OP, x, self._knots) for x in xi]
            x = xp.stack(xp.broadcast_arrays(*each), axis=-1)
        else:
            x = positions(_OP, xi[0] if isinstance(xi, tuple) and xi else xi, self._knots)
            x = x.reshape(-1, self._rank) if x.ndim == 1 and x.size % self._rank == 0 else x
        if x.shape[-1:] != (self._rank,):
            raise ValueError(
                f"{_OP}: The requested sample points xi have dimension {prod(x.shape[-1:])} but "
                f"this RegularGridInterpolator has dimension {self._rank}"
            )
        return x

    def __call__(self, xi: Any, method: str | None = None, *, nu: Any = None) -> Array:
        """The values at points that lie along the last axis, or at a tuple of their coordinates."""
        method = self.method if method is None else method
        _require_method(method)
        if method in _SPLINES:
            return self._by_scipy(xi, method, nu)
        if nu is not None:
            raise ValueError(f"{_OP}: Can only compute derivatives for splines, not for {method!r}")
        x, knots, values = (
            self._coordinates(xi),
            self._knots,
            numbers(_OP, self.values, self._knots),
        )
        others, fill, checks = values.shape[self._rank :], None, bool(self.bounds_error)
        if not checks and self.fill_value is not None:
            given = host_values(self.fill_value)
            given = np.broadcast_to(given, others) if given.size > 1 else given
            dtype = (
                values.dtype if method == "nearest" else np.promote_types(values.dtype, knots.dtype)
            )
            fill = constant_array(_OP, given.ravel(), knots.device, dtype)
        rows = x if x.ndim == 2 else x.reshape(prod(x.shape[:-1]), self._rank)
        found = compute(_OP, on_grid, rows, knots, values, fill, method, checks)
        if checks and (axis := int(found[1])) < self._rank:
            raise ValueError(f"{_OP}: One of the requested xi is out of bounds in dimension {axis}")
        return found[0] if x.ndim == 2 else found[0].reshape(x.shape[:-1] + others)


def interpn(
    points: Any,
    values: Any,
    xi: Any,
    method: str = "linear",
    bounds_error: bool = True,
    fill_value: Any = nan,
) -> Array:
    """The values of a `RegularGridInterpolator` at `xi`."""
    if method not in _ON_DEVICE:
        return falling_back(theirs.interpn)(points, values, xi, method, bounds_error, fill_value)
    with common_device("interpn", values, *points, *(xi if isinstance(xi, tuple) else [xi])):
        return RegularGridInterpolator(points, values, method, bounds_error, fill_value)(xi)
