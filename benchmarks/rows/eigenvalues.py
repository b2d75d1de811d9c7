"""`eig` of many small pages."""

import numpy as np

from benchmarks.row import Row, arrays


def summary(values: np.ndarray, vectors: np.ndarray) -> list[np.ndarray]:
    """What does not depend on the order of the eigenvalues, or on the phases of the vectors."""
    return [np.sort(values.real), np.sort(values.imag), np.linalg.norm(vectors, axis=-1)]


def row(name: str, dtype: str) -> Row:
    return Row(
        name,
        "`eig` of 100,000 8 x 8 pages" + ("" if dtype == "float32" else f", {dtype}"),
        arrays((100_000, 8, 8), dtype=dtype),
        lambda xp, a: xp.linalg.eig(a),
        target=20,
        summary=summary,
        tolerance=1e-3,
        # On an H100 it takes 0.8 ms for each page.
        too_slow=("CuPy",),
    )


ROWS = [row("eig-pages-8", "float32"), row("eig-pages-8-f64", "float64")]
