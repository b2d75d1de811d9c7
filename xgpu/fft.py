"""The Fourier transform extension of the standard, with NumPy's two-dimensional functions."""

import typing as _typing

from xgpu._api.signal.fourier import fft as fft
from xgpu._api.signal.fourier import fft2 as fft2
from xgpu._api.signal.fourier import fftfreq as fftfreq
from xgpu._api.signal.fourier import fftn as fftn
from xgpu._api.signal.fourier import fftshift as fftshift
from xgpu._api.signal.fourier import hfft as hfft
from xgpu._api.signal.fourier import ifft as ifft
from xgpu._api.signal.fourier import ifft2 as ifft2
from xgpu._api.signal.fourier import ifftn as ifftn
from xgpu._api.signal.fourier import ifftshift as ifftshift
from xgpu._api.signal.fourier import ihfft as ihfft
from xgpu._api.signal.fourier import irfft as irfft
from xgpu._api.signal.fourier import irfft2 as irfft2
from xgpu._api.signal.fourier import irfftn as irfftn
from xgpu._api.signal.fourier import rfft as rfft
from xgpu._api.signal.fourier import rfft2 as rfft2
from xgpu._api.signal.fourier import rfftfreq as rfftfreq
from xgpu._api.signal.fourier import rfftn as rfftn

if not _typing.TYPE_CHECKING:
    __all__ = [name for name in dir() if name[0] != "_"]
