"""Graphs that are given as sparse or dense matrices."""

import typing as _typing

from xgpu._scipy.modules import publish as _publish
from xgpu._scipy.sparse.graphs import connected_components, laplacian

__all__ = ["connected_components", "laplacian"]

if _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> _typing.Any: ...  # Any other name is SciPy's.


_publish(__name__)
