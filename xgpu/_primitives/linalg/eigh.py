"""Chooses between Jacobi rotations and the reduction to tridiagonal form."""

from xgpu._compiler.view import View
from xgpu._primitives.linalg import jacobi
from xgpu._primitives.linalg.tridiagonal.pages import by_reduction


def eigh(a: View, vectors: bool) -> tuple[View, ...]:
    """The ascending eigenvalues of Hermitian pages, and with `vectors` also those."""
    # Rotations win while they need no dispatch for each step, as the reduction does.
    if jacobi.fits_workgroups(a, hermitian=True, vectors=vectors):
        return jacobi.diagonalize(a, hermitian=True, vectors=vectors)
    return by_reduction(a, vectors)
