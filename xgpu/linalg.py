"""The linear algebra extension of the standard, with the rest of NumPy's and some of SciPy's."""

from xgpu._api.linalg.dot_products import multi_dot
from xgpu._api.linalg.eigenvalues import EigResult, eig, eigvals
from xgpu._api.linalg.exponential import expm
from xgpu._api.linalg.factored_solvers import (
    cho_factor,
    cho_solve,
    lu_factor,
    lu_solve,
    solve_triangular,
)
from xgpu._api.linalg.least_squares import lstsq, pinv
from xgpu._api.linalg.matrices import LinAlgError
from xgpu._api.linalg.norms import matrix_norm, norm, vector_norm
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
from xgpu._api.linalg.solvers import SlogdetResult, cholesky, det, inv, matrix_power, slogdet, solve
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
    "cho_factor",
    "cho_solve",
    "cholesky",
    "cond",
    "cross",
    "det",
    "diagonal",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "expm",
    "inv",
    "kron",
    "lstsq",
    "lu_factor",
    "lu_solve",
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
    "solve_triangular",
    "svd",
    "svdvals",
    "tensordot",
    "tensorinv",
    "tensorsolve",
    "trace",
    "vecdot",
    "vector_norm",
]
