"""The linear algebra extension of the standard, with NumPy's `kron`."""

from xgpu._api.linalg.pseudoinverse import cond, lstsq, matrix_rank, pinv
from xgpu._api.linalg.spectral import eig, eigh, eigvals, eigvalsh, svd, svdvals
from xgpu._api.products import (
    cross,
    diagonal,
    kron,
    matmul,
    matrix_transpose,
    outer,
    tensordot,
    trace,
    vecdot,
)

__all__ = [
    "cond",
    "cross",
    "diagonal",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "kron",
    "lstsq",
    "matmul",
    "matrix_rank",
    "matrix_transpose",
    "outer",
    "pinv",
    "svd",
    "svdvals",
    "tensordot",
    "trace",
    "vecdot",
]
