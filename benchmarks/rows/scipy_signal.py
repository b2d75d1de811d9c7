"""Each family of `scipy.signal`, at a small and a large size."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from benchmarks.row import Row, arrays


@cache
def _bandpass(xp: Any, output: str) -> Any:
    """Designed once, as a program would."""
    from scipy import signal

    order = 4 if output == "sos" else 1
    return xp.asarray(np.float32(signal.butter(order, [0.02, 0.2], "bandpass", output=output)))


def _rows(
    name: str, work: Callable[..., Any], small: list[Any], large: list[Any], tolerance: float = 1e-4
) -> list[Row]:
    return [
        Row(
            f"scipy-{name}-{size}",
            f"{name} of {' and '.join(' x '.join(map(str, shape)) for shape in shapes)}",
            arrays(*shapes),
            work,
            0.5,
            tolerance=tolerance,
            too_slow=("NumPy",) if size == "large" else (),
            takes_scipy=True,
        )
        for size, shapes in [("small", small), ("large", large)]
    ]


_LINE, _LONG_LINE, _CHANNELS = [(1 << 15,)], [(1 << 24,)], [(64, 1 << 18)]
_ON_LINES: dict[str, Callable[..., Any]] = {
    "resample-poly": lambda xp, sp, x: sp.signal.resample_poly(x, 3, 4, axis=-1),
    "hilbert": lambda xp, sp, x: sp.signal.hilbert(x),
    "detrend": lambda xp, sp, x: sp.signal.detrend(x),
    "welch": lambda xp, sp, x: sp.signal.welch(x)[1],
    "stft": lambda xp, sp, x: sp.signal.stft(x)[2],
}
ROWS = [
    # CuPy's answer is 3e-4 from xgpu's, which is within 1e-5 of SciPy's in float64.
    *_rows(
        "sosfiltfilt",
        lambda xp, sp, x: sp.signal.sosfiltfilt(_bandpass(xp, "sos"), x),
        _LINE,
        _CHANNELS,
        tolerance=1e-3,
    ),
    *[row for name, work in _ON_LINES.items() for row in _rows(name, work, _LINE, _CHANNELS)],
    *_rows(
        "lfilter", lambda xp, sp, x: sp.signal.lfilter(*_bandpass(xp, "ba"), x), _LINE, _LONG_LINE
    ),
    *_rows(
        "convolve2d",
        lambda xp, sp, x, taps: sp.signal.convolve2d(x, taps, "same"),
        [(256, 256), (5, 5)],
        [(4096, 4096), (9, 9)],
    ),
    *_rows(
        "fftconvolve",
        lambda xp, sp, x, taps: sp.signal.fftconvolve(x, taps, "same"),
        [(256, 256), (31, 31)],
        [(4000, 4000), (63, 63)],
    ),
]
