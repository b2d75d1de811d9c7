"""Fourier transforms."""

from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.row import Row, arrays, normal


def rows_of(count: int, n: int, dtype: str) -> Callable[[float], list[np.ndarray]]:
    """A fraction shrinks the batch, and so keeps the factors of the length."""
    return lambda fraction: [normal((max(1, round(count * fraction)), n), dtype)]


def fft(xp: Any, a: Any) -> Any:
    return xp.fft.fft(a)


def fft_row(name: str, count: int, n: int, dtype: str, target: float | None = None) -> Row:
    title = f"`fft`, {count} rows of {n} {dtype}"
    return Row(name, title, rows_of(count, n, dtype), fft, target, traffic=2)


ROWS = [
    fft_row("fft", 4096, 4096, "complex64", 0.5),
    fft_row("fft_256", 65536, 256, "complex64"),
    fft_row("fft_1000", 16384, 1000, "complex64"),
    fft_row("fft_65536", 256, 65536, "complex64"),
    fft_row("fft_prime", 4096, 2003, "complex64"),
    fft_row("fft_complex128", 2048, 4096, "complex128"),
    Row(
        "fft_long",
        "`fft`, one row of 2^24 complex64",
        arrays((2**24,), dtype="complex64"),
        fft,
        traffic=2,
    ),
    Row(
        "fft_real",
        "`rfft`, 4096 rows of 4096",
        rows_of(4096, 4096, "float32"),
        lambda xp, a: xp.fft.rfft(a),
        traffic=2,
    ),
    Row(
        "fft_real_long",
        "`rfft`, one row of 2^24",
        arrays((2**24,)),
        lambda xp, a: xp.fft.rfft(a),
        traffic=2,
    ),
    Row(
        "fft_real_inverse",
        "`irfft`, 4096 rows of 4096",
        lambda fraction: [np.fft.rfft(*rows_of(4096, 4096, "float32")(fraction))],
        lambda xp, a: xp.fft.irfft(a),
        traffic=2,
    ),
    Row(
        "fft_2d",
        "`fftn`, 4096 x 4096 complex64",
        arrays((4096, 4096), dtype="complex64"),
        lambda xp, a: xp.fft.fftn(a),
        traffic=2,
    ),
]
