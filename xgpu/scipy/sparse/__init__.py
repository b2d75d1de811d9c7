"""Sparse matrices and arrays in the formats CSR, CSC, COO and DIA."""

import typing as _typing

from xgpu._scipy.modules import publish as _publish
from xgpu._scipy.sparse.classes import (
    coo_array,
    coo_matrix,
    csc_array,
    csc_matrix,
    csr_array,
    csr_matrix,
    dia_array,
    dia_matrix,
    sparray,
    spmatrix,
)

__all__ = [
    "coo_array",
    "coo_matrix",
    "csc_array",
    "csc_matrix",
    "csr_array",
    "csr_matrix",
    "dia_array",
    "dia_matrix",
    "sparray",
    "spmatrix",
]

if _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> _typing.Any: ...  # Any other name is SciPy's.


_publish(__name__)
