"""`eigh` and `svd` of one square matrix, and of many small pages."""

import numpy as np

from benchmarks.row import Row, arrays


def eigh_summary(values: np.ndarray, vectors: np.ndarray) -> list[np.ndarray]:
    """What does not depend on the signs of the vectors, or on their mixing in a cluster."""
    return svd_summary(vectors, values, vectors.conj().mT)


def svd_summary(u: np.ndarray, s: np.ndarray, vh: np.ndarray) -> list[np.ndarray]:
    return [s, (u * s[..., None, :]) @ vh]


def row(
    function: str,
    name: str,
    shape: tuple[int, ...],
    dtype: str = "float32",
    target: float | None = None,
) -> Row:
    def inputs(fraction: float) -> list[np.ndarray]:
        (a,) = arrays(shape, dtype=dtype)(fraction)
        return [a + a.conj().mT if function == "eigh" else a]

    n = shape[-1]
    size = f"of {shape[0]:,} {n} x {n} pages" if len(shape) == 3 else f"{n}"
    return Row(
        f"{function}-{name}",
        f"`{function}` {size}" + ("" if dtype == "float32" else f", {dtype}"),
        inputs,
        lambda xp, a: getattr(xp.linalg, function)(a),
        target=target,
        summary=eigh_summary if function == "eigh" else svd_summary,
        tolerance=1e-3,
    )


_OTHER_CASES = [
    ("100", (100, 100)),
    ("2048-f64", (2048, 2048), "float64"),
    ("pages-3", (20_000, 3, 3)),
    ("pages-32", (5_000, 32, 32)),
]

ROWS = [
    row("eigh", "2048", (2048, 2048), target=0.6),
    row("eigh", "2048-c64", (2048, 2048), "complex64"),
    row("eigh", "pages-256", (100, 256, 256)),
    row("svd", "2048", (2048, 2048)),
    *[row(function, *case) for function in ("eigh", "svd") for case in _OTHER_CASES],
]
