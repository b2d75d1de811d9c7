"""What this chapter gives the namespace."""

from xgpu._api.linalg.einsum import einsum
from xgpu._api.linalg.products import cross, matmul, matrix_transpose, tensordot, vecdot

__all__ = ["cross", "einsum", "matmul", "matrix_transpose", "tensordot", "vecdot"]
