"""Matrices that a few vectors define, and products and systems with them."""

from typing import Any

import numpy as np

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.checks import broadcast, integer, normalize_axis, one_of
from xgpu._api.linalg.matrices import LinAlgError, require_matrices
from xgpu._api.operands import as_array, as_arrays, promoted
from xgpu._api.replayed import replayed_on_device
from xgpu._scipy.linalg.arguments import floats


def _vectors(op: str, *values: Any) -> list[Array]:
    """In one dtype, with the same batch axes."""
    arrays = [xp.atleast_1d(x) for x in promoted(op, *values)]
    batch = broadcast(op, *[x.shape[:-1] for x in arrays])
    return [xp.broadcast_to(x, (*batch, x.shape[-1])) for x in arrays]


def _windows(values: Array, rows: int, columns: int, *, backwards: bool) -> Array:
    """Matrices whose row i starts at `values[i]`, or runs `backwards` to it."""
    if not rows * columns:
        shape = (*values.shape[:-1], rows, columns)
        return xp.empty(shape, dtype=values.dtype, device=values.device)
    windows = xp.lib.stride_tricks.sliding_window_view(values, columns, axis=-1)
    return (windows[..., ::-1] if backwards else windows).copy(order="C")


@replayed_on_device
def toeplitz(c: Any, r: Any = None) -> Array:
    """The matrix with constant diagonals, first column `c` and first row `r`, or `conj(c)`."""
    c, r = _hermitian(c) if r is None else _vectors("toeplitz", c, r)
    values = xp.concat([r[..., :0:-1], c], axis=-1)
    return _windows(values, c.shape[-1], r.shape[-1], backwards=True)


def _hermitian(c: Any) -> list[Array]:
    (c,) = _vectors("toeplitz", c)
    return [c, xp.conj(c) if c.dtype.kind == "c" else c]


@replayed_on_device
def circulant(c: Any) -> Array:
    """The matrix whose columns are `c`, each rolled one place further."""
    (c,) = _vectors("circulant", c)
    return _windows(xp.concat([c[..., 1:], c], axis=-1), c.shape[-1], c.shape[-1], backwards=True)


@replayed_on_device
def hankel(c: Any, r: Any = None) -> Array:
    """The matrix with constant antidiagonals, first column `c` and last row `r`, or zeros."""
    c, r = promoted("hankel", c, xp.zeros_like(c) if r is None else r)
    return _windows(xp.concat([c.ravel(), r.ravel()[1:]]), c.size, r.size, backwards=False)


@replayed_on_device
def convolution_matrix(a: Any, n: int, mode: str = "full") -> Array:
    """The matrix whose product with a vector `v` of length `n` is `convolve(a, v, mode)`."""
    op = "convolution_matrix"
    if integer(op, "n", n) < 1:
        raise ValueError(f"{op}: n must be a positive integer, not {n}")
    (a,) = _vectors(op, a)
    if not a.shape[-1]:
        raise ValueError(f"{op}: len(a) must be at least 1")
    one_of(op, "mode", mode, ("full", "valid", "same"))
    short, long = sorted((n, a.shape[-1]))
    dropped = {"full": 0, "same": short - 1, "valid": 2 * (short - 1)}[mode]
    rows = short + long - 1 - dropped
    padded = xp.pad(a, [*[(0, 0)] * (a.ndim - 1), (n - 1, n - 1)])
    return _windows(padded[..., dropped // 2 :][..., : rows + n - 1], rows, n, backwards=True)


def _with_subdiagonal(first_row: Array, subdiagonal: Array) -> Array:
    n = first_row.shape[-1]
    is_on = xp.eye(n - 1, n, dtype=bool, device=first_row.device)
    rest = xp.where(is_on, subdiagonal[..., None], xp.zeros_like(subdiagonal, shape=()))
    return xp.concat([first_row[..., None, :], rest], axis=-2)


def companion(a: Any) -> Array:
    """The matrix whose eigenvalues are the roots of the polynomial `a`, highest power first."""
    op = "companion"
    (a,) = _vectors(op, a)
    if a.shape[-1] < 2:
        raise ValueError(f"{op}: a needs at least 2 coefficients, not shape {a.shape}")
    if not a[..., 0].all():
        raise ValueError(f"{op}: the first coefficient of a must not be zero")
    first_row = -a[..., 1:] / (1.0 * a[..., :1])
    return _with_subdiagonal(first_row, xp.ones_like(first_row[..., 1:]))


@replayed_on_device
def leslie(f: Any, s: Any) -> Array:
    """The matrix of a population, with fecundities `f` in its first row and survivals `s` below."""
    op = "leslie"
    f, s = _vectors(op, f, s)
    if f.shape[-1] != s.shape[-1] + 1 or not s.shape[-1]:
        raise ValueError(f"{op}: s must be one shorter than f, and not empty: {s.shape}, {f.shape}")
    return _with_subdiagonal(f, s)


def fiedler(a: Any) -> Array:
    """The matrix of `abs(a[i] - a[j])`."""
    (a,) = _vectors("fiedler", a)
    return xp.abs(a[..., None] - a[..., None, :])


@replayed_on_device
def block_diag(*arrs: Any) -> Array:
    """The matrices one after another along the diagonal, with zeros elsewhere."""
    op = "block_diag"
    blocks = [xp.atleast_2d(x) for x in promoted(op, *(arrs or [[]]))]
    batch = broadcast(op, *[x.shape[:-2] for x in blocks])
    ends = np.cumsum([x.shape[-2:] for x in blocks], axis=0).tolist()
    result = xp.zeros((*batch, *ends[-1]), dtype=blocks[0].dtype, device=blocks[0].device)
    for x, (row, column) in zip(blocks, ends, strict=True):
        result[..., row - x.shape[-2] : row, column - x.shape[-1] : column] = x
    return result


@replayed_on_device
def diagsvd(s: Any, M: int, N: int) -> Array:
    """The M by N matrix with the singular values `s` on its diagonal."""
    (s,) = _vectors("diagsvd", s)
    if s.shape[-1] != min(M, N):
        raise ValueError(f"diagsvd: s has length {s.shape[-1]}, not that of {M} or {N}")
    is_on = xp.eye(M, N, dtype=bool, device=s.device)
    return xp.where(is_on, s[..., None] if M <= N else s[..., None, :], 0)


@replayed_on_device
def khatri_rao(a: Any, b: Any) -> Array:
    """The Kronecker product of each column of `a` with the same column of `b`."""
    op = "khatri_rao"
    a, b = as_arrays(op, a, b)
    for x in a, b:
        require_matrices(op, x.shape)
    if a.shape[-1] != b.shape[-1]:
        raise ValueError(f"{op}: the numbers of columns differ: {a.shape} and {b.shape}")
    products = a[..., :, None, :] * b[..., None, :, :]
    return products.reshape(*products.shape[:-3], a.shape[-2] * b.shape[-2], a.shape[-1])


def solve_circulant(
    c: Any,
    b: Any,
    singular: str = "raise",
    tol: float | None = None,
    caxis: int = -1,
    baxis: int = 0,
    outaxis: int = 0,
) -> Array:
    """The solution of `circulant(c) @ x == b` by Fourier transforms, along the named axes.

    An eigenvalue up to `tol` raises `LinAlgError`, or is left out if `singular` is "lstsq".
    """
    op = "solve_circulant"
    one_of(op, "singular", singular, ("raise", "lstsq"))
    c, b = (xp.atleast_1d(x) for x in floats(op, False, c, b))
    c = xp.moveaxis(c, normalize_axis(op, caxis, c.ndim), -1)
    b = xp.moveaxis(b, normalize_axis(op, baxis, b.ndim), -1)
    n = c.shape[-1]
    if b.shape[-1] != n:
        raise ValueError(f"{op}: c has length {n}, and b {b.shape[-1]}")
    if not b.size:
        return xp.moveaxis(c * b, -1, outaxis)
    there, back = (xp.fft.fft, xp.fft.ifft) if c.dtype.kind == "c" else (xp.fft.rfft, xp.fft.irfft)
    eigenvalues = there(c)
    sizes = xp.abs(eigenvalues)
    least = sizes.max(axis=-1, keepdims=True) * (n * np.finfo(float).eps) if tol is None else tol
    vanishes = sizes <= least
    if singular == "raise" and vanishes.any():
        raise LinAlgError(f"{op}: the matrix is nearly singular")
    return xp.moveaxis(back(xp.where(vanishes, 0, there(b) / eigenvalues), n), -1, outaxis)


def bandwidth(a: Any) -> tuple[Any, Any]:
    """How many diagonals below and above the main one reach the last that is not all zeros."""
    a = as_array("bandwidth", a)
    require_matrices("bandwidth", a.shape)
    rows, columns = (xp.arange(n, dtype=xp.int32, device=a.device) for n in a.shape[-2:])
    depths = xp.where(a != 0, rows[:, None] - columns, 0)
    widths = xp.stack([x.max(axis=(-2, -1), initial=0) for x in (depths, -depths)]).astype(int)
    below, above = widths.tolist() if a.ndim == 2 else widths
    return below, above
