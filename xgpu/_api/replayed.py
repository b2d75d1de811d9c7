"""The functions and methods whose calls are replayed, by name.

What each does follows from the layouts of its arrays, from its other arguments, and from tests that
it computes only to read them. One that looks at values in any other way can be replayed only on a
device, where every read is seen. None may warn, or keep any state.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from xgpu._api.array import Array
from xgpu._engine.replay import replaying, replaying_on_device

_Function = TypeVar("_Function", bound=Callable[..., Any])

_NAMES = """
    arange empty empty_like eye full full_like identity linspace ones ones_like zeros zeros_like
    astype copy flatten tril triu
    append column_stack concat concatenate dstack hstack pad roll stack tile vstack
    all amax amin any argmax argmin count_nonzero max mean min prod ptp std sum var
    angle argsort clip cumprod cumsum diff isclose round sort where
    cross gradient inner kron norm outer tensordot trace vdot vecdot vector_norm
    bartlett blackman hamming hanning indices geomspace kaiser logspace meshgrid polyval tri vander
    block diag diagflat packbits repeat resize unpackbits
    i0 isneginf isposinf nan_to_num select sinc log_softmax logsumexp softmax
    average corrcoef cov cumulative_prod cumulative_sum ediff1d median minmax trapezoid unwrap
    nanargmax nanargmin nancumprod nancumsum nanmax nanmean nanmedian nanmin nanprod nanstd nansum
    nanvar argpartition digitize isin lexsort partition top_k
    fftfreq rfftfreq
    fft fft2 fftn fftshift ifft ifft2 ifftn ifftshift irfft irfft2 irfftn rfft rfft2 rfftn
"""
_VIEWS = frozenset({"expand_dims", "imag", "moveaxis", "reshape", "swapaxes"})
_ON_DEVICE = """
    convolve correlate delete det einsum insert interp matrix_norm matrix_power nanpercentile
    nanquantile percentile quantile searchsorted slogdet
"""
REPLAYED_ON_DEVICE = frozenset(_ON_DEVICE.split())
REPLAYED = _VIEWS.union(_NAMES.split())


def replayed_on_device(function: _Function) -> _Function:
    """For a function of `xgpu.scipy`, or a private one, that could be named above."""
    return replaying_on_device(function, Array)


def quickened(function: Any, name: str, bare: Any = None) -> Any:
    if name in REPLAYED_ON_DEVICE:
        return replaying_on_device(function, Array)
    if name not in REPLAYED:
        return function
    views = (bare or function) if name in _VIEWS else None
    return replaying(function, Array, ignores_first=name.endswith("_like"), views=views)
