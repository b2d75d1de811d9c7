"""Whole jobs that use SciPy, with the same code on `xgpu.scipy` and `cupyx.scipy`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.programs import science
from benchmarks.row import Row


def row(
    inputs: Callable[[float], list[np.ndarray]], work: Callable[..., Any], tolerance: float = 1e-3
) -> Row:
    """Each is a long chain of float32 steps, in which the libraries round differently."""
    name = f"scipy-{work.__name__}"
    return Row(
        name, name, inputs, work, 2, tolerance=tolerance, too_slow=("NumPy",), takes_scipy=True
    )


ROWS = [
    row(science.make_nuclei, science.nuclei),
    row(science.make_fem, science.fem),
    # CuPy's answer is 1.4e-3 from xgpu's, which is within 3e-5 of SciPy's in float64.
    row(science.make_eeg, science.eeg, tolerance=3e-3),
    row(science.make_tomography, science.tomography),
    row(science.make_topics, science.topics),
]
