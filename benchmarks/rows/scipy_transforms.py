"""SciPy's transforms, each at a small and a large size."""

from collections.abc import Callable
from typing import Any

from benchmarks.row import Row, arrays

_SHAPES = {"small": (256, 256), "large": (4096, 4096)}
_WORK: dict[str, Callable[..., Any]] = {
    "rfft2": lambda xp, sp, x: sp.fft.rfft2(x),
    "dctn": lambda xp, sp, x: sp.fft.dctn(x, norm="ortho"),
    "idct": lambda xp, sp, x: sp.fft.idct(x),
}

ROWS = [
    Row(
        f"scipy-{name}-{size}",
        f"scipy.fft.{name}, {shape[0]} x {shape[1]}",
        arrays(shape),
        work,
        0.5,
        takes_scipy=True,
    )
    for name, work in _WORK.items()
    for size, shape in _SHAPES.items()
]
