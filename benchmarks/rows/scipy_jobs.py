"""Whole jobs that use SciPy, with the same code on `xgpu.scipy` and `cupyx.scipy`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.programs import science
from benchmarks.row import Row


def row(inputs: Callable[[float], list[np.ndarray]], work: Callable[..., Any]) -> Row:
    """Each is a long chain of float32 steps, in which the libraries round differently."""
    name = f"scipy-{work.__name__}"
    return Row(name, name, inputs, work, 2, tolerance=1e-3, too_slow=("NumPy",), takes_scipy=True)


ROWS = [
    row(science.make_nuclei, science.nuclei),
    row(science.make_eeg, science.eeg),
    row(science.make_tomography, science.tomography),
    row(science.make_topics, science.topics),
]
