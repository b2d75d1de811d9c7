"""The linear algebra extension of the standard, with the rest of NumPy's and some of SciPy's."""

import typing as _typing

from xgpu._api.linalg.dot_products import multi_dot as multi_dot
from xgpu._api.linalg.eigenvalues import EigResult as EigResult
from xgpu._api.linalg.eigenvalues import eig as eig
from xgpu._api.linalg.eigenvalues import eigvals as eigvals
from xgpu._api.linalg.exponential import expm as expm
from xgpu._api.linalg.factored_solvers import *
from xgpu._api.linalg.least_squares import lstsq as lstsq
from xgpu._api.linalg.least_squares import pinv as pinv
from xgpu._api.linalg.matrices import LinAlgError as LinAlgError
from xgpu._api.linalg.norms import matrix_norm as matrix_norm
from xgpu._api.linalg.norms import norm as norm
from xgpu._api.linalg.norms import vector_norm as vector_norm
from xgpu._api.linalg.products import cross as cross
from xgpu._api.linalg.products import diagonal as diagonal
from xgpu._api.linalg.products import kron as kron
from xgpu._api.linalg.products import matmul as matmul
from xgpu._api.linalg.products import matrix_transpose as matrix_transpose
from xgpu._api.linalg.products import outer as outer
from xgpu._api.linalg.products import tensordot as tensordot
from xgpu._api.linalg.products import trace as trace
from xgpu._api.linalg.products import vecdot as vecdot
from xgpu._api.linalg.qr import QRResult as QRResult
from xgpu._api.linalg.qr import qr as qr
from xgpu._api.linalg.rank import cond as cond
from xgpu._api.linalg.rank import matrix_rank as matrix_rank
from xgpu._api.linalg.solvers import *
from xgpu._api.linalg.spectral import *
from xgpu._api.linalg.tensors import tensorinv as tensorinv
from xgpu._api.linalg.tensors import tensorsolve as tensorsolve

if not _typing.TYPE_CHECKING:
    __all__ = [name for name in dir() if name[0] != "_"]
