"""What this chapter gives the namespace."""

from xgpu._api.polynomials.fitting import polyfit, vander
from xgpu._api.polynomials.poly1d import poly1d
from xgpu._api.polynomials.poly_functions import (
    poly,
    polyadd,
    polyder,
    polydiv,
    polyint,
    polymul,
    polysub,
    polyval,
    roots,
)

__all__ = [
    "poly",
    "poly1d",
    "polyadd",
    "polyder",
    "polydiv",
    "polyfit",
    "polyint",
    "polymul",
    "polysub",
    "polyval",
    "roots",
    "vander",
]
