"""Convolution, filters, resampling and spectra."""

import typing as _typing

from xgpu._scipy.modules import publish as _publish
from xgpu._scipy.signal.convolution import (
    choose_conv_method,
    convolve,
    convolve2d,
    correlate,
    correlate2d,
    fftconvolve,
    oaconvolve,
)
from xgpu._scipy.signal.peaks import find_peaks, peak_prominences, peak_widths
from xgpu._scipy.signal.recursive import filtfilt, lfilter, sosfilt, sosfiltfilt
from xgpu._scipy.signal.resampling import decimate, hilbert, resample, resample_poly, upfirdn
from xgpu._scipy.signal.smoothing import medfilt, medfilt2d, savgol_filter, wiener
from xgpu._scipy.signal.spectra import coherence, csd, istft, periodogram, spectrogram, stft, welch
from xgpu._scipy.signal.trends import detrend
from xgpu._scipy.signal.waveforms import chirp, gausspulse, sawtooth, square, sweep_poly

__all__ = [
    "chirp",
    "choose_conv_method",
    "coherence",
    "convolve",
    "convolve2d",
    "correlate",
    "correlate2d",
    "csd",
    "decimate",
    "detrend",
    "fftconvolve",
    "filtfilt",
    "find_peaks",
    "gausspulse",
    "hilbert",
    "istft",
    "lfilter",
    "medfilt",
    "medfilt2d",
    "oaconvolve",
    "peak_prominences",
    "peak_widths",
    "periodogram",
    "resample",
    "resample_poly",
    "savgol_filter",
    "sawtooth",
    "sosfilt",
    "sosfiltfilt",
    "spectrogram",
    "square",
    "stft",
    "sweep_poly",
    "upfirdn",
    "welch",
    "wiener",
]

if _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> _typing.Any: ...  # Any other name is SciPy's.


_publish(
    __name__,
    designs="""
    abcd_normalize bessel besselap bilinear bilinear_zpk buttap butter buttord cheb1ap cheb1ord
    cheb2ap cheb2ord cheby1 cheby2 check_COLA check_NOLA cont2discrete correlation_lags ellip
    ellipap ellipord findfreqs firls firwin firwin2 firwin_2d freqs freqs_zpk freqz freqz_sos
    freqz_zpk gammatone get_window group_delay iircomb iirdesign iirfilter iirnotch iirpeak invres
    invresz kaiser_atten kaiser_beta kaiserord lfilter_zi lfiltic lp2bp lp2bp_zpk lp2bs lp2bs_zpk
    lp2hp lp2hp_zpk lp2lp lp2lp_zpk max_len_seq minimum_phase normalize remez residue residuez
    savgol_coeffs sos2tf sos2zpk sosfilt_zi sosfreqz ss2tf ss2zpk tf2sos tf2ss tf2zpk unique_roots
    unit_impulse zpk2sos zpk2ss zpk2tf
    """,
)
