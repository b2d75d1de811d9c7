"""QR, and the thin SVD of a tall matrix, which starts with one."""

from typing import Any

import numpy as np

from benchmarks.row import Row, arrays

X = (1_000_000, 100)
SUMMARY_ROWS = 1000


def thin_svd(xp: Any, a: Any) -> Any:
    return xp.linalg.svd(a, full_matrices=False)


def svd_summary(u: np.ndarray, s: np.ndarray, vh: np.ndarray) -> list[np.ndarray]:
    """What does not depend on the signs of the vectors, or on their mixing in a cluster."""
    rows = u[:: len(u) // SUMMARY_ROWS + 1]
    return [s, (rows * s) @ vh, rows @ vh]


def qr_summary(q: np.ndarray, r: np.ndarray) -> list[np.ndarray]:
    """The factors that have a positive diagonal in R."""
    signs = np.sign(np.diagonal(r, axis1=-2, axis2=-1).real)
    return [q * signs[..., None, :], r * signs[..., None]]


def svd_row(name: str, title: str, dtype: str, target: float | None) -> Row:
    return Row(name, title, arrays(X, dtype=dtype), thin_svd, target, svd_summary, tolerance=1e-3)


def qr_row(name: str, title: str, shape: tuple[int, ...], dtype: str = "float32") -> Row:
    inputs = arrays(shape, dtype=dtype)
    return Row(name, title, inputs, lambda xp, a: xp.linalg.qr(a), None, qr_summary, tolerance=1e-3)


ROWS = [
    svd_row("svd-tall", "thin SVD of X", "float32", 1),
    svd_row("svd-tall-f64", "thin SVD of X, float64", "float64", None),
    qr_row("qr-tall", "`qr` of X", X),
    qr_row("qr-tall-f64", "`qr` of X, float64", X, "float64"),
    qr_row("qr-narrow", "`qr` of 9,999,991 x 7", (9_999_991, 7)),
    qr_row("qr-2048", "`qr` 2048", (2048, 2048)),
    qr_row("qr-4096", "`qr` 4096", (4096, 4096)),
    # The peers form Q one page at a time, so a million pages would take them minutes.
    qr_row("qr-pages-4", "`qr` of 5,000 4x4 pages", (5_000, 4, 4)),
    qr_row("qr-pages-32", "`qr` of 2,000 32x32 pages", (2_000, 32, 32)),
]
