"""Fourier, cosine and sine transforms."""

import typing as _typing

from xgpu._scipy.fft.fourier import (
    fft,
    fft2,
    fftfreq,
    fftn,
    hfft,
    hfft2,
    hfftn,
    ifft,
    ifft2,
    ifftn,
    ihfft,
    ihfft2,
    ihfftn,
    irfft,
    irfft2,
    irfftn,
    rfft,
    rfft2,
    rfftfreq,
    rfftn,
)
from xgpu._scipy.fft.trigonometric import dct, dctn, dst, dstn, idct, idctn, idst, idstn
from xgpu._scipy.modules import publish as _publish
from xgpu.fft import fftshift, ifftshift

__all__ = [
    "dct",
    "dctn",
    "dst",
    "dstn",
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "hfft2",
    "hfftn",
    "idct",
    "idctn",
    "idst",
    "idstn",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ihfft",
    "ihfft2",
    "ihfftn",
    "irfft",
    "irfft2",
    "irfftn",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
]

if _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> _typing.Any: ...  # Any other name is SciPy's.


_publish(__name__, designs="fhtoffset next_fast_len prev_fast_len")
