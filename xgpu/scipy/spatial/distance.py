"""Matrices of distances."""

import typing as _typing

from xgpu._scipy.modules import publish as _publish
from xgpu._scipy.spatial.distances import cdist, pdist, squareform

__all__ = ["cdist", "pdist", "squareform"]

if _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> _typing.Any: ...  # Any other name is SciPy's.


_publish(__name__)
