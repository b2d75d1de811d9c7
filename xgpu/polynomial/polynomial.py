"""Power series, whose coefficients start from the constant."""

from xgpu._api.polynomials.series import (
    polycompanion,
    polyfromroots,
    polyval,
    polyval2d,
    polyval3d,
    polyvalfromroots,
    polyvalnd,
    polyvander,
)

__all__ = [
    "polycompanion",
    "polyfromroots",
    "polyval",
    "polyval2d",
    "polyval3d",
    "polyvalfromroots",
    "polyvalnd",
    "polyvander",
]
