"""Matrices that a few vectors define, and products and systems with them."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.checks import broadcast, integer, normalize_axis, one_of
from xgpu._api.linalg.matrices import LinAlgError, require_matrices
from xgpu._api.operands import as_array, as_arrays, compute, promoted
from xgpu._api.replayed import replayed_on_device
from xgpu._engine.replay import replaying
from xgpu._primitives.linalg.structured import windows, with_subdiagonal
from xgpu._scipy.linalg.arguments import floats

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _replayed(function: _Function) -> _Function:
    """For one that reads no values. Its repeated calls skip its Python, on the host too."""
    return replaying(function, Array)


def _vectors(op: str, *values: Any) -> list[Array]:
    """In one dtype, with the same batch axes."""
    arrays = promoted(op, *values)
    if all(x.ndim == 1 for x in arrays):
        return arrays
    arrays = [xp.atleast_1d(x) for x in arrays]
    batch = broadcast(op, *[x.shape[:-1] for x in arrays])
    return [xp.broadcast_to(x, (*batch, x.shape[-1])) for x in arrays]


def _windows(op: str, rows: int, columns: int, step: int, *parts: Array, lead: int = 0) -> Array:
    first, shape = parts[0], (*parts[0].shape[:-1], rows, columns)
    if 0 in shape:
        return xp.empty(shape, dtype=first.dtype, device=first.device)
    first, *others = [x for x in parts if x.size]
    return compute(op, windows, first, shape, step, lead, *others)


@_replayed
def toeplitz(c: Any, r: Any = None) -> Array:
    """The matrix with constant diagonals, first column `c` and first row `r`, or `conj(c)`."""
    c, r = _hermitian(c) if r is None else _vectors("toeplitz", c, r)
    return _windows("toeplitz", c.shape[-1], r.shape[-1], -1, r[..., :0:-1], c)


def _hermitian(c: Any) -> list[Array]:
    (c,) = _vectors("toeplitz", c)
    return [c, xp.conj(c) if c.dtype.kind == "c" else c]


@_replayed
def circulant(c: Any) -> Array:
    """The matrix whose columns are `c`, each rolled one place further."""
    (c,) = _vectors("circulant", c)
    return _windows("circulant", c.shape[-1], c.shape[-1], -1, c[..., 1:], c)


@_replayed
def hankel(c: Any, r: Any = None) -> Array:
    """The matrix with constant antidiagonals, first column `c` and last row `r`, or zeros."""
    c, *last = [x.ravel() for x in promoted("hankel", *([c] if r is None else [c, r]))]
    return _windows("hankel", c.size, (last or [c])[0].size, 1, c, *[x[1:] for x in last])


@replayed_on_device
def convolution_matrix(a: Any, n: int, mode: str = "full") -> Array:
    """The matrix whose product with a vector `v` of length `n` is `convolve(a, v, mode)`."""
    op = "convolution_matrix"
    if (n := integer(op, "n", n)) < 1:
        raise ValueError(f"{op}: n must be a positive integer, not {n}")
    (a,) = _vectors(op, a)
    if not a.shape[-1]:
        raise ValueError(f"{op}: len(a) must be at least 1")
    one_of(op, "mode", mode, ("full", "valid", "same"))
    short, long = sorted((n, a.shape[-1]))
    dropped = {"full": 0, "same": short - 1, "valid": 2 * (short - 1)}[mode]
    rows = short + long - 1 - dropped
    return _windows(op, rows, n, -1, a, lead=n - 1 - dropped // 2)


def companion(a: Any) -> Array:
    """The matrix whose eigenvalues are the roots of the polynomial `a`, highest power first."""
    op = "companion"
    (a,) = _vectors(op, a)
    if a.shape[-1] < 2:
        raise ValueError(f"{op}: a needs at least 2 coefficients, not shape {a.shape}")
    if not a[..., 0].all():
        raise ValueError(f"{op}: the first coefficient of a must not be zero")
    first_row = -a[..., 1:] / (1.0 * a[..., :1])
    return compute(op, with_subdiagonal, first_row, first_row.dtype.type(1))


@_replayed
def leslie(f: Any, s: Any) -> Array:
    """The matrix of a population, with fecundities `f` in its first row and survivals `s` below."""
    op = "leslie"
    f, s = _vectors(op, f, s)
    if f.shape[-1] != s.shape[-1] + 1 or not s.shape[-1]:
        raise ValueError(f"{op}: s must be one shorter than f, and not empty: {s.shape}, {f.shape}")
    return compute(op, with_subdiagonal, f, s)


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
