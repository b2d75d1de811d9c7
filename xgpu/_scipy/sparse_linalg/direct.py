"""SciPy's sparse factorisations, whose solves take the fallback path too."""

import functools
from collections.abc import Callable
from typing import Any

import scipy.sparse.linalg

from xgpu._scipy.on_host import falling_back


class SuperLU:
    """SciPy's factors, on the host. `solve` takes and gives xgpu arrays."""

    def __init__(self, factors: Any) -> None:
        self._factors = factors
        self.solve = falling_back(factors.solve)

    def __getattr__(self, name: str) -> Any:
        return falling_back(getattr)(vars(self).get("_factors"), name)

    def __dir__(self) -> list[str]:
        return dir(self._factors)


def _wrapping(theirs: Callable[..., Any], wrap: Callable[[Any], Any]) -> Callable[..., Any]:
    run = falling_back(theirs)

    def call(*arguments: Any, **options: Any) -> Any:
        return wrap(run(*arguments, **options))

    return functools.wraps(theirs)(call)


splu = _wrapping(scipy.sparse.linalg.splu, SuperLU)
spilu = _wrapping(scipy.sparse.linalg.spilu, SuperLU)
factorized = _wrapping(scipy.sparse.linalg.factorized, falling_back)
