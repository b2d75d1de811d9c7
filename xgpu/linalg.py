"""The linear algebra extension of the standard, with some of NumPy's additions."""

from xgpu._api.linalg.factorisations import cholesky, det, inv, matrix_power, slogdet, solve
from xgpu._api.linalg.matrices import LinAlgError
from xgpu._api.linalg.norms import matrix_norm, norm, vector_norm
from xgpu._api.linalg.numpy_products import multi_dot
from xgpu._api.linalg.products import (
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
from xgpu._api.linalg.pseudoinverse import cond, lstsq, matrix_rank, pinv
from xgpu._api.linalg.qr import qr
from xgpu._api.linalg.spectral import eig, eigh, eigvals, eigvalsh, svd, svdvals

__all__ = [
    "LinAlgError",
    "cholesky",
    "cond",
    "cross",
    "det",
    "diagonal",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "inv",
    "kron",
    "lstsq",
    "matmul",
    "matrix_norm",
    "matrix_power",
    "matrix_rank",
    "matrix_transpose",
    "multi_dot",
    "norm",
    "outer",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "svd",
    "svdvals",
    "tensordot",
    "trace",
    "vecdot",
    "vector_norm",
]
