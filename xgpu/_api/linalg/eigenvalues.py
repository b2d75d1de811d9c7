"""Eigenvalues and eigenvectors of matrices that need not be Hermitian."""

from typing import Any, NamedTuple

import numpy as np

from xgpu._api.arithmetic.elementwise import isfinite
from xgpu._api.array import Array
from xgpu._api.linalg.failures import checked
from xgpu._api.linalg.matrices import square_matrices
from xgpu._api.numpy_forms import numpy_form_of
from xgpu._api.statistics import reductions
from xgpu._primitives.linalg.decompositions import general_eigenpairs

# From 2.5 on, NumPy's own results are always complex too.
_NUMPY_GIVES_REALS = np.lib.NumpyVersion(np.__version__) < "2.5.0.dev0"


class EigResult(NamedTuple):
    """What `eig` gives: `eigenvalues`, and `eigenvectors` as columns."""

    eigenvalues: Array
    eigenvectors: Array


def _eigenpairs(op: str, a: Any, *, vectors: bool, may_be_real: bool = False) -> tuple[Array, ...]:
    x = square_matrices(op, a)

    def problem(page: int) -> str:
        finite = reductions.all(isfinite(x[np.unravel_index(page, x.shape[:-2])]))
        return "has eigenvalues that did not converge" if finite else "contains infs or NaNs"

    results = checked(op, problem, general_eigenpairs, x, vectors)
    if may_be_real and x.dtype.kind == "f" and not reductions.any(results[0].imag):
        return tuple(part.real.copy() for part in results)
    return results


def eig(a: Any) -> EigResult:
    """The eigenvalues of the square matrices `a`, in no set order, and eigenvectors as columns.

    Both are always complex, as the standard has it; through `np.linalg` before NumPy 2.5, they are
    real where they all can be. The complex eigenvalues of a real matrix are in exact conjugate
    pairs, with the positive imaginary part first. Each vector has length 1, and a real largest
    component. Raises `LinAlgError` if a matrix is not finite, or its iteration does not converge.
    Orders above 64 run on the host, as `UNSUPPORTED`.

    >>> print(xp.linalg.eig([[0, -2], [2, 0]]).eigenvalues)
    [0.+2.j 0.-2.j]
    """
    return EigResult(*_eigenpairs("eig", a, vectors=True))


def eigvals(a: Any) -> Array:
    """The eigenvalues of `eig` alone, for the square matrices `a`. They too are always complex."""
    return _eigenpairs("eigvals", a, vectors=False)[0]


@numpy_form_of(eig)
def _numpy_eig(a: Any) -> EigResult:
    return EigResult(*_eigenpairs("eig", a, vectors=True, may_be_real=_NUMPY_GIVES_REALS))


@numpy_form_of(eigvals)
def _numpy_eigvals(a: Any) -> Array:
    return _eigenpairs("eigvals", a, vectors=False, may_be_real=_NUMPY_GIVES_REALS)[0]


def characteristic_roots(op: str, a: Array) -> Array:
    """`eigvals` on behalf of `op`, but real if the matrix and all its eigenvalues are."""
    return _eigenpairs(op, a, vectors=False, may_be_real=True)[0]
