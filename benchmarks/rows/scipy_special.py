"""The families of `scipy.special`, each on a small array and a large one."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from benchmarks.row import Row

_ROW_COUNTS = {"small": 64, "large": 16384}
_WIDTH = 1024


def _rows(name: str, title: str, work: Callable[..., Any], *ends: float) -> Iterator[Row]:
    """`work` takes the module and an array for each of `ends`, uniform up to there."""
    for size, count in _ROW_COUNTS.items():

        def inputs(fraction: float, count: int = count) -> list[np.ndarray]:
            rng, shape = np.random.default_rng(0), (max(1, round(count * fraction)), _WIDTH)
            return [(end * rng.uniform(0.01, 0.99, shape)).astype(np.float32) for end in ends]

        yield Row(
            f"scipy-{name}-{size}",
            f"{title}, {count} x {_WIDTH}",
            inputs,
            lambda xp, sp, *arrays: work(sp.special, *arrays),
            0.5,
            too_slow=("NumPy",) if size == "large" else (),
            takes_scipy=True,
        )


ROWS = [
    *_rows("gamma", "gammaln + digamma", lambda s, x: s.gammaln(x) + s.digamma(x), 20),
    *_rows("ndtri", "ndtri", lambda s, p: s.ndtri(p), 1),
    *_rows("gammainc", "gammainc", lambda s, a, x: s.gammainc(a, x), 20, 20),
    *_rows("betainc", "betainc", lambda s, a, b, x: s.betainc(a, b, x), 20, 20, 1),
    *_rows("bessel", "j0 + i1e", lambda s, x: s.j0(x) + s.i1e(x), 20),
    *_rows("logsumexp", "logsumexp of rows", lambda s, x: s.logsumexp(x, axis=1), 20),
]
