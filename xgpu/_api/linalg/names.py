"""What this chapter gives the namespace."""

from xgpu._api.linalg.blas import inner, vdot
from xgpu._api.linalg.dot_products import cross, dot, matvec, outer, trace, vecmat
from xgpu._api.linalg.einsum import einsum, einsum_path
from xgpu._api.linalg.products import kron, matmul, matrix_transpose, tensordot, vecdot

__all__ = [
    "cross",
    "dot",
    "einsum",
    "einsum_path",
    "inner",
    "kron",
    "matmul",
    "matrix_transpose",
    "matvec",
    "outer",
    "tensordot",
    "trace",
    "vdot",
    "vecdot",
    "vecmat",
]
