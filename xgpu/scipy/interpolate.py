"""Interpolation on grids, and splines of one variable."""

import typing as _typing

from xgpu._scipy.interpolate.fitting import (
    Akima1DInterpolator,
    CubicHermiteSpline,
    CubicSpline,
    PchipInterpolator,
    make_interp_spline,
)
from xgpu._scipy.interpolate.grids import RegularGridInterpolator, interpn
from xgpu._scipy.interpolate.splines import BSpline, PPoly
from xgpu._scipy.modules import publish as _publish

__all__ = [
    "Akima1DInterpolator",
    "BSpline",
    "CubicHermiteSpline",
    "CubicSpline",
    "PPoly",
    "PchipInterpolator",
    "RegularGridInterpolator",
    "interpn",
    "make_interp_spline",
]

if _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> _typing.Any: ...  # Any other name is SciPy's.


_publish(__name__)
