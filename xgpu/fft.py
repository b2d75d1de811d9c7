"""The Fourier transform extension of the standard, with NumPy's two-dimensional functions."""

from xgpu._api.signal.fourier import *
from xgpu._api.signal.fourier import __all__ as __all__
