"""Factorisations, solvers and special matrices."""

import typing as _typing

from xgpu._scipy.linalg.banded import solve_banded, solveh_banded
from xgpu._scipy.linalg.decompositions import (
    cholesky,
    eig,
    eigh,
    eigvals,
    eigvalsh,
    lu,
    null_space,
    orth,
    polar,
    qr,
    svd,
    svdvals,
)
from xgpu._scipy.linalg.solvers import det, inv, lstsq, norm, pinv, pinvh, solve
from xgpu._scipy.linalg.structured import (
    bandwidth,
    block_diag,
    circulant,
    companion,
    convolution_matrix,
    diagsvd,
    fiedler,
    hankel,
    khatri_rao,
    leslie,
    solve_circulant,
    toeplitz,
)
from xgpu._scipy.modules import publish as _publish
from xgpu.linalg import cho_factor, cho_solve, expm, lu_factor, lu_solve, solve_triangular

__all__ = [
    "bandwidth",
    "block_diag",
    "cho_factor",
    "cho_solve",
    "cholesky",
    "circulant",
    "companion",
    "convolution_matrix",
    "det",
    "diagsvd",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "expm",
    "fiedler",
    "hankel",
    "inv",
    "khatri_rao",
    "leslie",
    "lstsq",
    "lu",
    "lu_factor",
    "lu_solve",
    "norm",
    "null_space",
    "orth",
    "pinv",
    "pinvh",
    "polar",
    "qr",
    "solve",
    "solve_banded",
    "solve_circulant",
    "solve_triangular",
    "solveh_banded",
    "svd",
    "svdvals",
    "toeplitz",
]

if _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> _typing.Any: ...  # Any other name is SciPy's.


_publish(__name__, designs="dft hadamard helmert hilbert invhilbert invpascal pascal")
