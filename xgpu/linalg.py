"""The linear algebra extension of the standard, with NumPy's `kron`."""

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
    "cross",
    "diagonal",
    "kron",
    "matmul",
    "matrix_transpose",
    "outer",
    "tensordot",
    "trace",
    "vecdot",
]
