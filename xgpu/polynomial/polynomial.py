"""Power series, whose coefficients start from the constant."""

from xgpu._api.polynomials.series import *
from xgpu._api.polynomials.series import __all__ as __all__
