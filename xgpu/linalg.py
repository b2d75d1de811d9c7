"""The linear algebra extension of the standard, with the rest of NumPy's."""

from xgpu._api.linalg.eigenvalues import EigResult, eig, eigvals
from xgpu._api.linalg.factorisations import (
    SlogdetResult,
    cholesky,
    det,
    inv,
    matrix_power,
    slogdet,
    solve,
)
from xgpu._api.linalg.least_squares import lstsq, pinv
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
from xgpu._api.linalg.qr import QRResult, qr
from xgpu._api.linalg.rank import cond, matrix_rank
from xgpu._api.linalg.spectral import (
    EighResult,
    SVDResult,
    eigh,
    eigvalsh,
    svd,
    svdvals,
)
from xgpu._api.linalg.tensors import tensorinv, tensorsolve

__all__ = [
    "EigResult",
    "EighResult",
    "LinAlgError",
    "QRResult",
    "SVDResult",
    "SlogdetResult",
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
    "tensorinv",
    "tensorsolve",
    "trace",
    "vecdot",
    "vector_norm",
]
