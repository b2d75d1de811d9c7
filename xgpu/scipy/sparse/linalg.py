"""Iterative solvers of sparse systems, least squares and eigenvalue problems."""

import typing as _typing

from xgpu._scipy.modules import publish as _publish
from xgpu._scipy.sparse_linalg.direct import SuperLU, factorized, spilu, splu  # noqa: F401
from xgpu._scipy.sparse_linalg.eigenvalues import eigsh
from xgpu._scipy.sparse_linalg.gmres import gmres
from xgpu._scipy.sparse_linalg.least_squares import lsmr, lsqr
from xgpu._scipy.sparse_linalg.lobpcg import lobpcg
from xgpu._scipy.sparse_linalg.operators import LinearOperator, aslinearoperator
from xgpu._scipy.sparse_linalg.recurrences import bicgstab, cg, minres
from xgpu._scipy.sparse_linalg.singular_values import norm, svds

__all__ = [
    "LinearOperator",
    "aslinearoperator",
    "bicgstab",
    "cg",
    "eigsh",
    "gmres",
    "lobpcg",
    "lsmr",
    "lsqr",
    "minres",
    "norm",
    "svds",
]

if _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> _typing.Any: ...  # Any other name is SciPy's.


_publish(__name__)
