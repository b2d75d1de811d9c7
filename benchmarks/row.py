"""What a benchmark row is, and the data that rows share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np

from benchmarks.libraries import Library, Package


@dataclass(frozen=True)
class Row:
    name: str
    """Selects it on the command line."""
    title: str
    inputs: Callable[[float], list[np.ndarray]]
    """The inputs, with about this fraction of their full size."""
    work: Callable[..., Any]
    """Takes the namespace and the inputs, and gives a result or a tuple of them."""
    target: float | None = None
    """The least ratio of the fastest eager peer's time to xgpu's that we aim for."""
    summary: Callable[..., list[np.ndarray]] = lambda *results: list(results)
    """From the results as ndarrays, what all libraries must agree on."""
    tolerance: float = 1e-4
    """Of the difference from the reference, relative by norm."""
    traffic: float | None = None
    """The least bytes that the work must move, as a multiple of its inputs' bytes."""
    operations: Callable[..., float] | None = None
    """The floating-point operations, from the inputs."""
    takes_library: bool = False
    """`work` gets the `Library` and the ndarrays, and moves them itself."""
    traceable: Callable[..., Any] | None = None
    """The work in a form that a library with a `jit` can trace, where there is one."""
    imports: tuple[str, ...] = ()
    """The modules that `work` imports, which the time of a first call leaves out."""
    too_slow: tuple[str, ...] = ()
    """The names of the peers that would take minutes, and are left out."""
    takes_scipy: bool = False
    """`work` gets the library's SciPy after its namespace. Peers that have none are left out."""
    prepare: Callable[..., tuple[Any, ...]] | None = None
    """Takes what `work` would, and gives the operands that it takes instead. It is not timed."""

    def runs_on(self, library: Library) -> bool:
        if library.name in self.too_slow or (self.takes_scipy and not library.scipy):
            return False
        return library.jit is None or self.traceable is not None

    def bind(self, library: Library, inputs: list[np.ndarray]) -> Callable[[], tuple[Any, ...]]:
        first = library if self.takes_library else library.xp
        arrays = inputs if self.takes_library else [library.put(array) for array in inputs]
        work = partial(self.work, first)
        if self.takes_scipy:
            work = partial(work, Package(library.scipy))
        if self.prepare:
            arrays = list(self.prepare(*work.args, *arrays))
        if library.jit:
            work = library.jit(partial(self.traceable, first))

        def run() -> tuple[Any, ...]:
            result = work(*arrays)
            results = tuple(result) if isinstance(result, tuple) else (result,)
            library.evaluate(*[x for x in results if not isinstance(x, np.ndarray)])
            return results

        return run


@lru_cache(maxsize=4)
def _pool(seed: int) -> np.ndarray:
    return np.random.default_rng(seed).standard_normal(2**24 + 43, np.float32)


def normal(shape: tuple[int, ...], dtype: str = "float32", seed: int = 0) -> np.ndarray:
    """Seeded normal values. They repeat after a prime count, which is quicker to generate."""
    if np.dtype(dtype).kind == "c":
        pairs = normal((*shape, 2), np.finfo(dtype).dtype.name, seed)
        return pairs.view(dtype)[..., 0]
    return np.resize(_pool(seed), shape).astype(dtype, copy=False)


def arrays(*shapes: tuple[int, ...], dtype: str = "float32") -> Callable[[float], list[np.ndarray]]:
    """Normal inputs. A fraction shrinks the extents above 1,000, equal ones equally."""
    long_axes = max(sum(extent > 1000 for extent in shape) for shape in shapes)

    def inputs(fraction: float) -> list[np.ndarray]:
        factor = fraction ** (1 / max(1, long_axes))
        return [
            normal(tuple(max(1, round(n * factor)) if n > 1000 else n for n in shape), dtype, seed)
            for seed, shape in enumerate(shapes)
        ]

    return inputs
