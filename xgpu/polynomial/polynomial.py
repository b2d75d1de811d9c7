"""Power series, whose coefficients start from the constant."""

from xgpu._api.polynomials.series import polycompanion, polyval, polyvalfromroots, polyvander

__all__ = ["polycompanion", "polyval", "polyvalfromroots", "polyvander"]
