"""Distances between points, and searches for their neighbours."""

import typing as _typing

from xgpu._scipy.modules import publish as _publish
from xgpu._scipy.spatial.distances import distance_matrix, minkowski_distance
from xgpu._scipy.spatial.kdtree import KDTree, cKDTree
from xgpu.scipy.spatial import distance as distance

__all__ = ["KDTree", "cKDTree", "distance_matrix", "minkowski_distance"]

if _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> _typing.Any: ...  # Any other name is SciPy's.


_publish(__name__)
