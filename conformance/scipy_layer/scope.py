"""Which of SciPy's test files run, and which functions must be on the device in them."""

import importlib
import inspect
import re
from typing import Any

FILES = {
    "ndimage": "datatypes filters fourier interpolation measurements morphology splines",
    "signal": "peak_finding result_type savitzky_golay signaltools spectral upfirdn waveforms",
    "special": "basic boxcox cdflib cdft_asymptotic data digamma erfinv exponential_integrals "
    "gamma gammainc loggamma logit logsumexp ndtr ndtri_exp pdtr bdtr trig zeta",
    "fft": "basic helper multithreading real_transforms",
    "linalg": "basic batch decomp decomp_cholesky decomp_lu decomp_polar matfuncs special_matrices",
    "sparse.linalg": "iterative minres lsqr lsmr interface norm arpack svds lobpcg",
}
# In scope whether or not a module lists them, so that losing one fails its tests.
_PROMISED = {
    "signal": """
        convolve correlate convolve2d correlate2d fftconvolve oaconvolve lfilter sosfilt filtfilt
        sosfiltfilt resample resample_poly upfirdn decimate hilbert detrend medfilt wiener
        savgol_filter periodogram welch csd coherence spectrogram stft istft find_peaks chirp
        gausspulse sawtooth square sweep_poly""",
    "special": """
        gamma gammaln gammainc gammaincc gammaincinv gammainccinv beta betaln betainc betaincinv
        erf erfc erfcx erfinv erfcinv digamma polygamma zeta ndtr ndtri log_ndtr stdtr chdtr chdtrc
        fdtr fdtrc j0 j1 y0 y1 i0 i1 k0 k1 i0e i1e k0e k1e jv iv exp1 expi ellipk ellipe entr
        rel_entr kl_div logsumexp softmax""",
    "fft": "fft ifft rfft irfft fftn ifftn rfftn irfftn dct idct dst idst dctn idctn dstn idstn",
    "linalg": """
        solve inv det lstsq pinv norm eig eigh svd qr cholesky expm lu lu_factor lu_solve cho_factor
        cho_solve solve_triangular solve_banded solveh_banded toeplitz circulant hankel
        block_diag""",
    "sparse.linalg": "cg bicgstab gmres minres lsqr lsmr eigsh svds lobpcg norm",
}
_CALLING_BACK = {"generic_filter", "generic_filter1d", "geometric_transform", "vectorized_filter"}
_CALLING_BACK |= {"labeled_comprehension", "generic_laplace", "generic_gradient_magnitude"}


def names_in_scope(module: str) -> set[str]:
    ours = importlib.import_module(f"xgpu.scipy.{module}")
    theirs = importlib.import_module(f"scipy.{module}")
    promised = set(_PROMISED.get(module, "").split())
    if module == "ndimage":
        promised = set(theirs.__all__) - _CALLING_BACK - ours._designs
    values = {name: getattr(theirs, name, None) for name in promised.union(ours.__all__)}
    values.pop("aslinearoperator", None)  # SciPy's own solvers must get SciPy's own operators.
    return {name for name, x in values.items() if callable(x) and not inspect.isclass(x)}


def option_out_of_scope(name: str, given: dict[str, Any]) -> str | None:
    """The algorithm that these arguments ask for, if `xgpu.linalg` does not have it."""
    if name in ("eig", "eigvals") and given.get("b") is not None:
        return "eig of two matrices"
    if name == "eig" and given.get("left"):
        return "left eigenvectors"
    if name == "qr" and (given.get("pivoting") or given.get("mode") == "raw"):
        return "pivoted or raw QR"
    return None


def expects_reuse(statement: str) -> bool:
    """Whether it asserts that `overwrite_a` and its like, which only permit a write, cause one."""
    return bool(
        re.match(r"\d+: assert .*[=!]= (\w+_inplace|overwrite_\w+|np.shares_mem)", statement)
    )
