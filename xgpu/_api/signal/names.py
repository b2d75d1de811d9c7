"""What this chapter gives the namespace."""

from xgpu._api.signal.filtering import convolve, correlate
from xgpu._api.signal.interpolation import interp
from xgpu._api.signal.windows import bartlett, blackman, hamming, hanning, kaiser

__all__ = [
    "bartlett",
    "blackman",
    "convolve",
    "correlate",
    "hamming",
    "hanning",
    "interp",
    "kaiser",
]
